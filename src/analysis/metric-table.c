#include "analysis/metric-table.h"

#include "base/cancel.h"
#include "query/keys.h"

/* Which value a column of the table shows. */
typedef struct {
    const MetricColumn *column; /* NULL for a key of a flat table. */
    bool is_share;
} Shown;

typedef struct {
    const TableRequest *request;
    Aligned *aligned;
    Table *table;
    VECTOR(Shown) sources;
    const MetricColumn *weight; /* For percent_limit, or NULL. */
    bool shows_energy;
} Builder;

/* A sibling with its first sort key at hand. */
typedef struct {
    uint32_t node;
    Value key;
} Ranked;

typedef VECTOR(Ranked) Siblings;

int heat_of_change(const HeatScale *scale, double before, double after)
{
    if (before == after)
        return 0;
    double percent = before == 0 ? INFINITY : fabs(after - before) / fabs(before) * 100;
    if (percent < scale->least_percent)
        return 0;
    int level = (int)MIN(4, 1 + floor(3 * (percent - scale->least_percent) /
                                      (scale->most_percent - scale->least_percent)));
    return after > before ? level : -level;
}

Row row_of_label(const Label *label, uint32_t depth)
{
    if (!label)
        return (Row){.name = "<Total>"};
    bool is_function = label->backend != NULL;
    return (Row){.name = label->text,
                 .kind = is_function ? kind_name(label->kind) : NULL,
                 .backend = is_function && *label->backend ? label->backend : NULL,
                 .group = is_function || label->key == function_key() ? NULL
                                                                      : key_public_name(label->key),
                 .relation = is_function && label->key != function_key() ? label->key : NULL,
                 .depth = depth};
}

bool energy_is_uncertain(const Node *node)
{
    return node->self.of[SUM_ENERGY_ERROR_UJ] > 0 &&
           measure(&node->self, SUM_ENERGY_ERROR_UJ) >= measure(&node->self, SUM_ENERGY_UJ) / 20;
}

static void add_metric_columns(Builder *builder, const MetricColumn *metric)
{
    Report *report = builder->table->report;
    bool is_static = metric->flavor == FLAVOR_STATIC;
    bool is_name = metric->metric == base_metric_named("name");
    g_autoptr(GString) qualifiers = g_string_new(NULL);
    qualifiers_append(qualifiers, &metric->qualifiers);
    builder->shows_energy |= metric->metric->needs & RECORDED_ENERGY && !metric->metric->wants;
    for (int is_share = !metric->shows_value;
         is_share <= metric->shows_share && !(is_name && builder->request->is_flat); is_share++) {
        table_add_column(
            builder->table,
            (Column){.key = report_take(report, metric_column_key(metric, is_share)),
                     .heading = is_share ? report_printf(report, "%s %%", _(metric->metric->title))
                                         : report_keep(report, _(metric->metric->title)),
                     .unit = is_share ? UNIT_PERCENT : metric->metric->unit,
                     .role = is_name    ? COLUMN_NAME
                             : is_share ? COLUMN_SHARE
                                        : COLUMN_VALUE,
                     .above = metric->metric->is_own ? NULL : flavor_abbreviation(metric->flavor),
                     .below = qualifiers->len ? report_keep(report, qualifiers->str + 1) : NULL,
                     .is_per_run = !is_static});
        vector_push(builder->sources, (Shown){metric, is_share});
    }
}

static void add_columns(Builder *builder)
{
    const TableRequest *request = builder->request;
    for (const char *const *key = request->question.query.keys; request->is_flat && *key; key++) {
        const char *name = report_keep(builder->table->report, *key);
        table_add_column(builder->table, (Column){name, name, UNIT_TEXT});
        vector_push(builder->sources, (Shown){0});
    }
    FOR_EACH (column, *request->columns)
        add_metric_columns(builder, column);
}

/* Under `delta` and `ratio` the largest change comes first; under `on`, the baseline's order. */
static Value sort_value(const Builder *builder, uint32_t node, const MetricColumn *key)
{
    const Aligned *aligned = builder->aligned;
    MetricColumn whole = *key;
    /* Panels are in the order of the function list. */
    if (builder->request->layout == LAYOUT_PANELS && aligned->nodes.at[node].parent == 0 &&
        key->flavor == FLAVOR_ATTRIBUTED)
        whole.flavor = FLAVOR_EXCLUSIVE;
    Value first = aligned_value(aligned, node, 0, &whole, false);
    if (builder->request->compare < COMPARE_DELTA || aligned->run_count == 1 ||
        key->flavor == FLAVOR_STATIC)
        return first;
    double change = 0;
    for (size_t run = 1; run < aligned->run_count; run++)
        change = MAX(change, fabs(value_number(aligned_value(aligned, node, run, &whole, false)) -
                                  value_number(first)));
    return value_real(change);
}

/* Numbers sort from the largest, and texts from the least. What is absent comes last either way. */
static int compare_values(Value a, Value b, bool is_reversed)
{
    if (a.type == VALUE_ABSENT || b.type == VALUE_ABSENT)
        return COMPARE(a.type == VALUE_ABSENT, b.type == VALUE_ABSENT);
    int order = a.type == VALUE_TEXT      ? strcmp(a.text, b.text)
                : a.type == VALUE_INTEGER ? COMPARE(b.integer, a.integer)
                                          : COMPARE(b.real, a.real);
    return is_reversed ? -order : order;
}

static int compare_siblings(const void *left, const void *right, void *data)
{
    const Builder *builder = data;
    const Ranked *a = left;
    const Ranked *b = right;
    const Label *a_label = builder->aligned->nodes.at[a->node].label;
    const Label *b_label = builder->aligned->nodes.at[b->node].label;
    const MetricList *keys = builder->request->sort_keys;
    if (a_label->key != b_label->key) /* Callers come before callees. */
        return -strcmp(a_label->key, b_label->key);
    FOR_EACH (key, *keys) {
        int order = 0;
        if (key->flavor == FLAVOR_STATIC && g_str_equal(key->metric->name, "name"))
            order = key->is_reversed ? label_compare(b_label, a_label)
                                     : label_compare(a_label, b_label);
        else if (key == keys->at)
            order = compare_values(a->key, b->key, key->is_reversed);
        else
            order = compare_values(sort_value(builder, a->node, key),
                                   sort_value(builder, b->node, key), key->is_reversed);
        if (order != 0)
            return order;
    }
    return label_compare(a_label, b_label);
}

static bool is_minor(const Builder *builder, uint32_t node)
{
    for (size_t run = 0; run < builder->aligned->run_count; run++) {
        double total =
            value_number(aligned_value(builder->aligned, 0, run, builder->weight, false));
        if (fabs(value_number(aligned_value(builder->aligned, node, run, builder->weight, false))) *
                100 >=
            builder->request->percent_limit * total)
            return false;
    }
    return true;
}

/* Pushes the children so that the first is on top; minor ones are one row, which comes last. */
static void push_children(Builder *builder, uint32_t parent, Siblings *stack)
{
    Aligned *aligned = builder->aligned;
    const MetricList *keys = builder->request->sort_keys;
    size_t first = stack->length;
    IndexVector minor = {0};
    FOR_EACH_CHILD (child, aligned, parent) {
        if (builder->weight && is_minor(builder, child))
            vector_push(minor, child);
        else
            vector_push(*stack, (Ranked){child, keys->length ? sort_value(builder, child, keys->at)
                                                             : value_absent()});
    }
    if (stack->length > first + 1)
        g_qsort_with_data(stack->at + first, (int)(stack->length - first), sizeof(Ranked),
                          compare_siblings, builder);
    if (minor.length > 0)
        vector_push(*stack, (Ranked){.node = aligned_add_sum(
                                         aligned, "<other>", minor.at, minor.length,
                                         builder->request->question.view == VIEW_FUNCTIONS)});
    vector_free(minor);
    for (size_t low = first, high = stack->length; low + 1 < high; low++, high--) {
        Ranked swapped = stack->at[low];
        stack->at[low] = stack->at[high - 1];
        stack->at[high - 1] = swapped;
    }
}

static Value cell_value(const Builder *builder, const Shown *source, uint32_t node, size_t run)
{
    const Aligned *aligned = builder->aligned;
    uint32_t parent = aligned->nodes.at[node].parent;
    bool in_panel = builder->request->layout == LAYOUT_PANELS && node != 0;
    if (in_panel && parent != 0 && source->column->flavor != FLAVOR_ATTRIBUTED &&
        source->column->flavor != FLAVOR_STATIC)
        return value_absent();
    Value value = aligned_value(aligned, node, run, source->column, in_panel && parent == 0);
    if (!source->is_share || !value_is_number(value))
        return value;
    /* In a panel, shares are of the function's inclusive value. */
    uint32_t whole =
        in_panel && source->column->flavor == FLAVOR_ATTRIBUTED ? (parent == 0 ? node : parent) : 0;
    double base = value_number(aligned_value(aligned, whole, run, source->column, false));
    return value_real(base == 0 ? 0 : value_number(value) * 100 / base);
}

static void put_keys(const Builder *builder, uint32_t node, uint32_t depth)
{
    Table *table = builder->table;
    for (size_t level = depth + 1; level-- > 0; node = builder->aligned->nodes.at[node].parent) {
        const Label *label = builder->aligned->nodes.at[node].label;
        bool is_number = label->has_number && g_ascii_isdigit(label->text[*label->text == '-']) &&
                         !label->text[1 + strspn(label->text + 1, "0123456789")];
        *table_value(table, table->rows.length - 1, level, 0) =
            is_number ? value_integer(label->number)
                      : value_text(report_keep(table->report, label->text));
    }
}

static void add_row(Builder *builder, uint32_t node, uint32_t depth)
{
    const Aligned *aligned = builder->aligned;
    const TableRequest *request = builder->request;
    Table *table = builder->table;
    size_t last = aligned->run_count - 1;
    Row row = row_of_label(aligned->nodes.at[node].label, request->is_flat ? 0 : depth);
    const Node *before = aligned_node(aligned, node, 0);
    row.status = !before ? N_("new") : !aligned_node(aligned, node, last) ? N_("gone") : NULL;
    row.is_uncertain = builder->shows_energy && row.kind && before && energy_is_uncertain(before);
    if (request->heat && request->sort_keys->length > 0)
        row.heat = row.status
                       ? (before ? -4 : 4)
                       : heat_of_change(request->heat,
                                        value_number(aligned_value(aligned, node, 0,
                                                                   request->sort_keys->at, false)),
                                        value_number(aligned_value(aligned, node, last,
                                                                   request->sort_keys->at, false)));
    if (request->is_flat)
        row.group = row.kind = row.backend = NULL;
    if (request->layout == LAYOUT_PANELS && depth == 0 && request->question.chain)
        row.name = report_take(table->report, g_strjoinv(" > ", (char **)request->question.chain));
    table_add_row(table, row);
    FOR_EACH (source, builder->sources) {
        size_t column = (size_t)(source - builder->sources.at);
        for (size_t run = 0; source->column && table->columns.at[column].role != COLUMN_NAME &&
                             run < (source->column->flavor ? table->run_count : 1);
             run++)
            *table_value(table, table->rows.length - 1, column, run) =
                cell_value(builder, source, node, run);
    }
    if (request->is_flat && node != 0)
        put_keys(builder, node, depth);
}

static size_t count_rows(const Builder *builder, uint32_t node, uint32_t depth)
{
    const Aligned *aligned = builder->aligned;
    if (builder->request->layout == LAYOUT_PANELS)
        return depth == 0;
    return !builder->request->is_flat || aligned->nodes.at[node].first_child == NO_INDEX;
}

static bool add_rows(Builder *builder, GError **error)
{
    const TableRequest *request = builder->request;
    Siblings stack = {0};
    VECTOR(uint32_t) path = {0};
    size_t counted = 0;
    push_children(builder, 0, &stack);
    while (stack.length > 0 && !cancel_requested()) {
        uint32_t node = stack.at[--stack.length].node;
        while (path.length > 0 && vector_last(path) != builder->aligned->nodes.at[node].parent)
            path.length--;
        uint32_t depth = (uint32_t)path.length;
        size_t count = count_rows(builder, node, depth);
        counted += count;
        if (request->limit && counted > request->limit)
            builder->table->hidden_count += count;
        else if (count || !request->is_flat)
            add_row(builder, node, depth);
        vector_push(path, node);
        push_children(builder, node, &stack);
    }
    vector_free(stack);
    vector_free(path);
    return cancel_check(error);
}

/* Shares are of the first sort key or column that has them. */
static const MetricColumn *choose_weight(const TableRequest *request)
{
    const MetricList *lists[] = {request->sort_keys, request->columns};
    for (size_t i = 0;
         request->percent_limit > 0 && request->layout != LAYOUT_PANELS && i < G_N_ELEMENTS(lists);
         i++)
        FOR_EACH (column, *lists[i])
            if (column->metric->is_additive)
                return column;
    return NULL;
}

Table *metric_table_add(Report *report, const char *key, const TableRequest *request,
                        GError **error)
{
    g_autoptr(Aligned) aligned =
        aligned_new(&request->question,
                    (const MetricList *[]){request->columns, request->sort_keys, NULL}, error);
    if (!aligned)
        return NULL;
    Table *table = report_add_table(report, key, NULL);
    table->layout = request->layout;
    table->has_total = true;
    table->is_plain_data = request->is_flat;
    table->has_heat = request->heat != NULL;
    table->run_count = aligned->run_count;
    if (request->question.runs) {
        g_autofree const char **names = g_new(const char *, table->run_count);
        for (size_t run = 0; run < table->run_count; run++)
            names[run] = request->question.runs[run].name;
        table->compare = request->compare;
        table->runs = report_keep_list(report, names, table->run_count);
    }
    Builder builder = {request, aligned, table, .weight = choose_weight(request)};
    add_columns(&builder);
    add_row(&builder, 0, 0);
    if (request->is_flat)
        *table_value(table, 0, 0, 0) = value_text("<Total>");
    bool is_built = add_rows(&builder, error);
    vector_free(builder.sources);
    return is_built ? table : NULL;
}
