/* plan.h: a query, compiled once for all hosts and threads. */
#pragma once
#include "query/keys.h"
#include "query/query.h"

typedef struct {
    const char *name; /* Interned. */
    const Key *key;   /* NULL if it is defined... */
    Expr *expr;       /* ...by this. */
    bool varies;
} Grouping;

typedef struct {
    const Query *query;
    Expr *filter; /* Or NULL. */
    Renames *renames;
    VECTOR(Grouping) groupings;
    int64_t step_ns;
    bool by_time;     /* A grouping cuts records at each step. */
    bool needs_spans; /* Totals cannot answer it. */
    unsigned keep;    /* Of Keep. */
    unsigned needs;   /* Of Recorded. */
} Plan;

Plan *plan_new(const Query *query, GError **error);
void plan_free(Plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_free)

/* Fails, and says how to record more, if the experiment lacks what the plan needs. */
bool plan_check(const Plan *plan, const Experiment *experiment, GError **error);
