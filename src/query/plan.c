#include "query/plan.h"

static bool add_grouping(Plan *plan, const char *name, GError **error)
{
    const char *const *definitions = plan->query->definitions;
    Grouping grouping = {.name = key_check_grouping(name, definitions, error)};
    if (!grouping.name)
        return false;
    grouping.key = key_named(grouping.name);
    if (!grouping.key) {
        grouping.expr = key_expression_parse(key_definition(definitions, name), definitions, error);
        if (!grouping.expr)
            return false;
    }
    grouping.varies = grouping.key ? grouping.key->traits & KEY_VARIES : expr_varies(grouping.expr);
    plan->needs |= grouping.key ? grouping.key->needs : key_expression_needs(grouping.expr);
    plan->needs_spans |= grouping.varies;
    plan->by_time |= g_str_equal(grouping.name, "second");
    vector_push(plan->groupings, grouping);
    return true;
}

static unsigned choose_keep(const Plan *plan)
{
    unsigned wants = plan->query->wants;
    unsigned keep = plan->needs_spans || wants & WANT_WALL ? KEEP_SPANS : 0;
    if (wants & WANT_PHASE_WALL)
        keep |= KEEP_PHASES | KEEP_SAMPLES;
    if (wants & WANT_QUANTILES && !plan->needs_spans)
        keep |= KEEP_HISTOGRAMS;
    return wants & WANT_ACTIVITY ? keep | KEEP_ACTIVITY : keep;
}

Plan *plan_new(const Query *query, GError **error)
{
    g_autoptr(Plan) plan = g_new0(Plan, 1);
    plan->query = query;
    plan->step_ns = query->step_ns > 0 ? query->step_ns : NS_PER_SECOND;
    plan->renames = renames_compile(query->renames, error);
    if (!plan->renames)
        return NULL;
    if (query->filter) {
        plan->filter = key_expression_parse(query->filter, query->definitions, error);
        if (!plan->filter)
            return NULL;
        plan->needs = key_expression_needs(plan->filter);
        plan->needs_spans = expr_varies(plan->filter);
    }
    for (const char *const *name = query->keys; *name; name++)
        if (!add_grouping(plan, *name, error))
            return NULL;
    if (query->range.is_set) {
        plan->needs_spans = true;
        plan->needs |= RECORDED_TIMES | RECORDED_SPANS;
    }
    plan->keep = choose_keep(plan);
    return g_steal_pointer(&plan);
}

void plan_free(Plan *plan)
{
    if (!plan)
        return;
    FOR_EACH (grouping, plan->groupings)
        expr_free(grouping->expr);
    vector_free(plan->groupings);
    expr_free(plan->filter);
    renames_free(plan->renames);
    g_free(plan);
}

bool plan_check(const Plan *plan, const Experiment *experiment, GError **error)
{
    const char *what = plan->query->range.is_set ? "timerange" : _("the filter");
    FOR_EACH (grouping, plan->groupings)
        if ((grouping->key ? grouping->key->needs : key_expression_needs(grouping->expr)) &
            ~experiment->recorded)
            what = grouping->name;
    return recorded_check(experiment->recorded, plan->needs, what, error);
}
