/* metric-list.h: the columns of a report and its order, from specs such as "e.%time:i.time". */
#pragma once
#include "expr/qualifiers.h"
#include "metrics/metric.h"

typedef struct {
    const Metric *metric;
    Flavor flavor;
    bool shows_value, shows_share;
    bool is_reversed; /* As a sort key. */
    Qualifiers qualifiers;
} MetricColumn;

/* Columns, or sort keys. A zeroed one is empty. */
typedef VECTOR(MetricColumn) MetricList;

void metric_list_clear(MetricList *list);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MetricList, metric_list_clear)

/* What a spec is read against. */
typedef struct {
    const Catalog *catalog;
    const QualifierRules *rules;
    unsigned recorded;
    bool is_attributed; /* For call paths: the flavor `a` is allowed, and is the default. */
    /* What the trace lacks is skipped. So is a mistake, of which the first is left in `error`
     * though the call succeeds. */
    bool is_lenient;
} SpecContext;

/* These fill an empty list. An error points at the place, and offers the nearest valid word. */
bool metric_list_parse(const char *spec, const SpecContext *context, MetricList *list,
                       GError **error);
bool sort_keys_parse(const char *spec, const SpecContext *context, const MetricList *columns,
                     MetricList *keys, GError **error);

/* The columns, and the one key, that apply when the user has set none. */
const char *metric_list_default_spec(unsigned recorded);
void sort_keys_default(const MetricList *columns, MetricList *keys);

/* Declares the qualifiers of metrics, with the values that the hosts have; any value if `hosts` is
 * NULL. */
void metric_qualifier_rules(const HostList *hosts, QualifierRules *rules);

/* Returns the canonical spec. */
char *metric_list_spec(const MetricList *list);
char *metric_column_spec(const MetricColumn *column);

/* Returns the key of the value, or of the share, in exported data: "e.time", "e%time". */
char *metric_column_key(const MetricColumn *column, bool is_share);

/* Returns such as "Exclusive Time", translated. */
char *metric_column_title(const MetricColumn *column);
const char *flavor_abbreviation(Flavor flavor);

/* Returns the filter that the qualifiers stand for, or NULL if there are none. */
char *metric_column_filter(const MetricColumn *column);

bool metric_columns_are_same(const MetricColumn *a, const MetricColumn *b);

/* Appends a column unless the list has it. */
void metric_list_add(MetricList *list, MetricColumn column);

/* Appends a base metric's value, if it is recorded and the list lacks it, before the name. */
void metric_list_offer(MetricList *list, const char *name, Flavor flavor, unsigned recorded);

/* Returns what (of Want) a query must work out. */
unsigned metric_list_wants(const MetricList *list);

typedef enum {
    DERIVE_TREE,   /* Call trees: `a`, and time as its two halves. */
    DERIVE_PANELS, /* The same, less what cannot be attributed to a caller. */
    DERIVE_INDEX,  /* Groups: `e`. */
} Derivation;

/* These fill an empty list. Where two columns become one, the first's place and visibility stay. */
void metric_list_derive(const MetricList *from, Derivation derivation, unsigned recorded,
                        MetricList *into);
void sort_keys_derive(const MetricList *from, Derivation derivation, unsigned recorded,
                      MetricList *into);
