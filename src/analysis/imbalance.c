#include "analysis/imbalance.h"

#include "analysis/metric-table.h"
#include "query/views.h"

typedef enum { WORK, WAITING, OTHER_CALLS, STARTUP } Category;

static const char *const categories[] = {N_("work"), N_("waiting"), N_("calls"), N_("start-up")};

/* One function over the members, which are taken in order. */
typedef struct {
    const Label *label;
    double on_member, least, most, sum;
    const Label *least_by, *most_by;
    size_t members_seen; /* Of the first members, those that have it: the next one lacks it. */
    uint32_t open;       /* Occurrences on the path being walked. */
    bool is_on_member;
    double excess;
} Spread;

typedef struct {
    const Tree *tree;
    const MetricColumn *column;
    Spread *spreads;     /* By label. */
    IndexVector present; /* The labels on the current member. */
} Survey;

static Category category_of(const Label *label)
{
    if (label->kind != KIND_HOST || label->role == ROLE_PHASE || label->role == ROLE_INSTRUMENTED)
        return WORK;
    if (label->role == ROLE_WAIT || label->role == ROLE_POLL || label->role == ROLE_MESSAGE)
        return WAITING;
    return label->role == ROLE_STARTUP || label->role == ROLE_BUILD ? STARTUP : OTHER_CALLS;
}

/* Recursion counts once in an inclusive value. */
static void enter_node(void *data, uint32_t index)
{
    Survey *survey = data;
    const Node *node = &survey->tree->nodes.at[index];
    Spread *spread = &survey->spreads[node->label];
    spread->label = tree_label_of(survey->tree, index);
    if (spread->open++ > 0 || spread->label->kind == KIND_OTHER)
        return;
    if (!spread->is_on_member)
        vector_push(survey->present, node->label);
    spread->is_on_member = true;
    spread->on_member += value_number(metric_value(survey->column->metric, survey->column->flavor,
                                                   &(MetricRow){node, spread->label, false}));
}

static void leave_node(void *data, uint32_t index)
{
    Survey *survey = data;
    survey->spreads[survey->tree->nodes.at[index].label].open--;
}

static void survey_member(Survey *survey, uint32_t member, size_t number)
{
    const Label *label = tree_label_of(survey->tree, member);
    survey->present.length = 0;
    tree_walk_below(survey->tree, member, enter_node, leave_node, survey);
    FOR_EACH (index, survey->present) {
        Spread *spread = &survey->spreads[*index];
        if (!spread->least_by || spread->on_member < spread->least) {
            spread->least = spread->on_member;
            spread->least_by = label;
        }
        if (!spread->most_by || spread->on_member > spread->most) {
            spread->most = spread->on_member;
            spread->most_by = label;
        }
        spread->sum += spread->on_member;
        spread->members_seen += spread->members_seen == number;
        spread->on_member = 0;
        spread->is_on_member = false;
    }
}

static int compare_members(const void *a, const void *b, void *tree)
{
    return label_compare(tree_label_of(tree, *(const uint32_t *)a),
                         tree_label_of(tree, *(const uint32_t *)b));
}

static int compare_spreads(const void *left, const void *right)
{
    const Spread *a = left;
    const Spread *b = right;
    if (!a->most_by || !b->most_by)
        return COMPARE(!a->most_by, !b->most_by);
    int order = COMPARE(category_of(a->label), category_of(b->label));
    order = order ? order : COMPARE(b->excess, a->excess);
    order = order ? order : COMPARE(b->most, a->most);
    return order ? order : label_compare(a->label, b->label);
}

static Value in_unit(double value, Unit unit, bool is_mean)
{
    return unit == UNIT_NANOSECONDS || (!is_mean && (unit == UNIT_COUNT || unit == UNIT_BYTES))
               ? value_integer(round_bounded(value))
               : value_real(value);
}

static Table *make_table(Report *report, const Spread *spreads, size_t count, size_t members,
                         Unit unit)
{
    Table *table = report_add_table(report, "rows", NULL);
    table_add_column(table, (Column){"category", NULL, UNIT_TEXT});
    table_add_column(table, (Column){NULL, "", UNIT_TEXT});
    table_add_column(table, (Column){"min", _("Least"), unit});
    table_add_column(table, (Column){"mean", _("Mean"), unit});
    table_add_column(table, (Column){"max", _("Greatest"), unit});
    table_add_column(table, (Column){"excess", _("Excess"), unit});
    table_add_column(table, (Column){"min_at", _("Least on"), UNIT_TEXT});
    table_add_column(table, (Column){"max_at", _("Greatest on"), UNIT_TEXT});
    table_add_column(table, (Column){"name", _("Name"), UNIT_TEXT, COLUMN_NAME});
    for (const Spread *spread = spreads; spread < spreads + count && spread->most_by; spread++) {
        const char *category = categories[category_of(spread->label)];
        Value *values = table_add_row(table, row_of_label(spread->label, 0));
        values[0] = value_text(category);
        values[1] = value_text(_(category));
        values[2] = in_unit(spread->least, unit, false);
        values[3] = in_unit(spread->sum / (double)members, unit, true);
        values[4] = in_unit(spread->most, unit, false);
        values[5] = in_unit(spread->excess, unit, true);
        values[6] = value_text(report_keep(report, spread->least_by->text));
        values[7] = value_text(report_keep(report, spread->most_by->text));
    }
    return table;
}

Table *imbalance_add(Report *report, Experiments *experiments, const Query *query, const char *key,
                     const MetricColumn *column, GError **error)
{
    const Metric *metric = column->metric;
    bool needs_paths = column->flavor == FLAVOR_INCLUSIVE && metric->is_additive && !metric->is_own;
    g_autofree char *qualified = metric_column_filter(column);
    g_autofree char *filter = filter_and(query->filter, qualified);
    Query by_member = *query;
    memcpy(by_member.keys, (const char *[]){key, needs_paths ? NULL : "function", NULL},
           3 * sizeof *by_member.keys);
    by_member.shape = needs_paths ? SHAPE_PATHS : SHAPE_GROUPS;
    by_member.wants = metric->wants;
    by_member.filter = filter;
    g_autoptr(Tree) tree = query_run(experiments, &by_member, error);
    if (!tree)
        return NULL;
    IndexVector members = {0};
    FOR_EACH_CHILD (node, tree, 0)
        if (!tree_label_of(tree, node)->is_none)
            vector_push(members, node);
    g_qsort_with_data(members.at, (int)members.length, sizeof(uint32_t), compare_members, tree);
    g_autofree Spread *spreads = g_new0(Spread, tree->labels.length + 1);
    Survey survey = {tree, column, spreads};
    for (size_t i = 0; i < members.length; i++)
        survey_member(&survey, members.at[i], i);
    for (Spread *spread = spreads; spread < spreads + tree->labels.length; spread++) {
        /* A member that never calls a function counts as zero. */
        if (spread->most_by && spread->members_seen < members.length && spread->least >= 0) {
            spread->least = 0;
            spread->least_by = tree_label_of(tree, members.at[spread->members_seen]);
        }
        spread->excess = spread->most - spread->sum / (double)MAX(members.length, 1);
    }
    qsort(spreads, tree->labels.length, sizeof *spreads, compare_spreads);
    g_autofree char *metric_key = metric_column_key(column, false);
    report_add_field(report, "metric", NULL, value_text(metric_key), UNIT_TEXT);
    report_add_field(report, "members", NULL, value_integer((int64_t)members.length), UNIT_COUNT);
    if (members.length == 1)
        report_add_line(report, TONE_QUIET, _("Only %s is there, so nothing is uneven."),
                        tree_label_of(tree, members.at[0])->text);
    Table *table = make_table(report, spreads, tree->labels.length, members.length, metric->unit);
    vector_free(members);
    vector_free(survey.present);
    return table;
}
