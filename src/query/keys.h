/* keys.h: the table of the names by which records are grouped and filtered. */
#pragma once
#include "experiment/experiment.h"
#include "expr/expr.h"

/* One record, as far as a name may ask about it. */
typedef struct {
    const Experiment *experiment;
    uint32_t experiment_number;
    const Host *host;
    const Profile *profile;
    const Cell *cell;
    const Span *span; /* NULL while only what does not vary is asked. */
    bool is_frame;
    int64_t time_ns; /* Its start, or that of the part of it that is being grouped. */
    int64_t step_ns;
    const char *name, *phase;
    const ExprList *stack;
    GStringChunk *texts; /* For texts made on the way... */
    IdMap *text_index;   /* ...which `made_texts` holds by what they were made from. */
    GPtrArray *made_texts;
} Subject;

typedef enum {
    KEY_GROUPS = 1 << 0,
    KEY_VARIES = 1 << 1,    /* Within one call path, so it needs spans. */
    KEY_IS_WHOLE = 1 << 2,  /* See Label. */
    KEY_BY_NUMBER = 1 << 3, /* Runs are compared by its number, not its text. */
    KEY_HIDDEN = 1 << 4,    /* For index tables and analyses; users do not name it. */
} KeyTrait;

typedef struct {
    const char *name;
    const char *alias; /* er_print's, or NULL. */
    const char *help;  /* Translatable. */
    unsigned traits;
    ExprType type;
    Unit unit;
    unsigned needs; /* Of Recorded. */
    ExprValue (*value)(const Subject *subject);
    /* Optional: the group of a value, and the text of a group. */
    int64_t (*group)(int64_t value);
    const char *(*text)(const Subject *subject, int64_t group);
    bool compares_with_text; /* In a filter it may be compared with that text. */
} Key;

const Key *keys_all(size_t *count);

/* Ignores case. Returns NULL if there is none. */
const Key *key_named(const char *name);

/* Returns the expression that `definitions`, pairs of a name and an expression, give, or NULL. */
const char *key_definition(const char *const *definitions, const char *name);

/* Returns the interned name of a key that groups, a defined one too, or NULL with an error. */
const char *key_check_grouping(const char *name, const char *const *definitions, GError **error);

/* Parses a filter, or the definition of a key. Evaluate it with key_resolve() on a Subject. */
Expr *key_expression_parse(const char *text, const char *const *definitions, GError **error);
ExprValue key_resolve(uint32_t name_id, const void *subject);

/* Returns what (of Recorded) the names in an expression need. */
unsigned key_expression_needs(const Expr *expr);

/* An index table: the grouping by one key, under its plural. */
typedef struct {
    const char *name, *key;
} IndexTable;

/* Ends with a NULL name. */
extern const IndexTable index_tables[];

/* Returns the key of an index table; for any other name, that name. */
const char *index_table_key(const char *name);

/* Returns the key that users know for a hidden one, such as device for host_device. */
const char *key_public_name(const char *name);
