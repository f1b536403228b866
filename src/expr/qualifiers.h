/* qualifiers.h: the NAME=VALUE tokens that narrow a metric or a counter, as in power:device=0. */
#pragma once
#include "base/common.h"
#include "base/vector.h"

typedef struct {
    const char *name;  /* Static. */
    GPtrArray *values; /* The valid values, as text. NULL while any value must be accepted. */
    bool is_mandatory;
    GHashTable *known; /* The same as a set, since hosts are thousands. */
} QualifierRule;

/* The qualifiers that one metric or counter takes, in the order in which they are written. */
typedef VECTOR(QualifierRule) QualifierRules;

/* Declares a qualifier if it is new, and adds `value` to its valid ones unless that is NULL. */
QualifierRule *qualifier_rules_add(QualifierRules *rules, const char *name, const char *value);
void qualifier_rules_add_number(QualifierRules *rules, const char *name, int64_t value);
void qualifier_rules_clear(QualifierRules *rules);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(QualifierRules, qualifier_rules_clear)

/* Returns such as "device=0,1 (optional):tile=0,1 (optional)". With `for_people` the words in
 * parentheses are translated and long lists are cut. */
char *qualifier_rules_describe(const QualifierRules *rules, bool for_people);

enum { MAX_QUALIFIERS = 6 };

/* The qualifiers given, in the order of their rules. All strings are interned, so this is a
 * plain value; a zeroed one has none. */
typedef struct {
    const char *names[MAX_QUALIFIERS];
    const char *values[MAX_QUALIFIERS];
} Qualifiers;

/* Adds a NAME=VALUE token. An unknown, repeated or invalid one is an error that lists the valid. */
bool qualifiers_add(Qualifiers *given, const QualifierRules *rules, const char *token,
                    GError **error);
bool qualifiers_check_mandatory(const Qualifiers *given, const QualifierRules *rules,
                                GError **error);

/* Returns NULL if `name` was not given. */
const char *qualifiers_get(const Qualifiers *given, const char *name);
bool qualifiers_equal(const Qualifiers *a, const Qualifiers *b);

/* Appends ":NAME=VALUE" for each. */
void qualifiers_append(GString *out, const Qualifiers *given);
