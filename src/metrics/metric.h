/* metric.h: the base metrics, and those that the user defines from them. */
#pragma once
#include "base/value.h"
#include "expr/expr.h"
#include "query/query.h"

typedef enum {
    FLAVOR_STATIC = 0,
    FLAVOR_EXCLUSIVE = 1 << 0,
    FLAVOR_INCLUSIVE = 1 << 1,
    FLAVOR_ATTRIBUTED = 1 << 2,
} Flavor;

/* Returns 'e', 'i' or 'a'. */
char flavor_letter(Flavor flavor);

/* The row that a metric is asked about. */
typedef struct {
    const Node *node;
    const Label *label; /* NULL for <Total>. */
    bool is_whole;      /* <Total>, or a whole host, device, tile or time. */
} MetricRow;

typedef struct Metric Metric;
typedef struct Formula Formula;

struct Metric {
    const char *name;
    const char *title, *help; /* Translatable. */
    Unit unit;
    unsigned flavors;
    bool is_additive; /* It has shares of <Total>. */
    bool is_own;      /* It is of a row's own calls, whatever its flavor. */
    unsigned needs;   /* Of Recorded. */
    unsigned wants;   /* Of Want. */
    Measure measure;
    /* NULL for one that is simply `measure`. */
    Value (*value)(const Metric *metric, const Measures *measures, const MetricRow *row);
    Formula *formula; /* Of a defined one. */
};

Value metric_value(const Metric *metric, Flavor flavor, const MetricRow *row);

/* Returns what (of Recorded) a trace must have. */
unsigned metric_needs(const Metric *metric, Flavor flavor);

/* Ignores case. Returns NULL if there is none. */
const Metric *base_metric_named(const char *name);
const Metric *base_metrics(size_t *count);

/* The base metrics and the defined ones. */
typedef struct Catalog Catalog;

Catalog *catalog_new(void);
void catalog_free(Catalog *catalog);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Catalog, catalog_free)

size_t catalog_size(const Catalog *catalog);
const Metric *catalog_at(const Catalog *catalog, size_t index);
const Metric *catalog_find(const Catalog *catalog, const char *name);

/* Sets an error that offers the nearest name. Returns false. */
bool catalog_fail_as_unknown(const Catalog *catalog, const char *name, GError **error);

/* Adds a metric, or replaces an earlier definition. Its operands are in seconds, joules and bytes,
 * and take the flavor of the column unless they have their own, as in i.time. */
bool catalog_define(Catalog *catalog, const char *name, const char *expression, GError **error);

Value formula_value(const Metric *metric, Flavor flavor, const MetricRow *row);

/* Whether a user may call something so. */
bool name_check(const char *name, GError **error);
