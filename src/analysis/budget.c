#include "analysis/budget.h"

#include "analysis/metric-table.h"

static bool is_word(const char *word, const char *wanted)
{
    return word && g_ascii_strcasecmp(word, wanted) == 0;
}

static bool is_share(const Budget *budget)
{
    return !budget->column.shows_value;
}

static Unit unit_of(const Budget *budget)
{
    return is_share(budget) ? UNIT_PERCENT : budget->column.metric->unit;
}

bool budget_parse(const char *const *words, Budget *budget, GError **error)
{
    const char *pattern = words[0] && is_word(words[1], "max") ? *words++ : NULL;
    size_t count = g_strv_length((char **)words);
    if (!is_word(words[0], "max") || (count != 2 && !(count == 4 && is_word(words[2], "over"))))
        return FAIL(error, _("write budget METRIC [REGEX] max VALUE [over FLOOR]"));
    if (budget->column.flavor == FLAVOR_STATIC)
        return FAIL(error, _("'%s' is no number that a row has"), budget->column.metric->name);
    bool has_sign = *words[1] == '+' || *words[1] == '-';
    budget->limit_text = words[1];
    budget->is_percent =
        g_str_has_suffix(words[1], "%") && (has_sign || unit_of(budget) != UNIT_PERCENT);
    budget->is_change = has_sign || budget->is_percent;
    if (count == 4 && !budget->is_change)
        return FAIL(error, _("a floor goes with a limit on the change, such as +5%%"));
    return quantity_parse(words[1], budget->is_percent ? UNIT_PERCENT : unit_of(budget),
                          &budget->limit, error) &&
           (count == 2 || quantity_parse(words[3], unit_of(budget), &budget->floor, error)) &&
           (!pattern || (budget->names = pattern_compile(pattern, true, error)));
}

void budget_clear(Budget *budget)
{
    g_clear_pointer(&budget->names, g_regex_unref);
}

static Value measured(const Budget *budget, const Aligned *aligned, uint32_t node, size_t run)
{
    Value value = aligned_value(aligned, node, run, &budget->column, false);
    if (!is_share(budget) || !value_is_number(value))
        return value;
    return value_real(value_number(value) * 100 /
                      value_number(aligned_value(aligned, 0, run, &budget->column, false)));
}

static bool is_incomplete(const Question *question, size_t run)
{
    return losses_have_damage(
        &question->experiments->list.at[question->runs[run].experiment]->losses);
}

/* A row that a run lacks cost nothing there; a value that a run lacks is unknown. */
static Check check_row(const Budget *budget, const Question *question, const Aligned *aligned,
                       uint32_t node)
{
    size_t last = aligned->run_count - 1;
    Check check = {row_of_label(aligned->nodes.at[node].label, 0),
                   budget->is_change ? measured(budget, aligned, node, 0) : value_absent(),
                   measured(budget, aligned, node, last)};
    if (is_incomplete(question, last) || (budget->is_change && is_incomplete(question, 0)))
        check.fault = N_("the trace is incomplete");
    else if ((aligned_node(aligned, node, last) && !value_is_number(check.after)) ||
             (budget->is_change && aligned_node(aligned, node, 0) &&
              !value_is_number(check.before)))
        check.fault = N_("it was not measured");
    double change = value_number(check.after) - value_number(check.before);
    double allowed =
        budget->is_percent ? budget->limit * fabs(value_number(check.before)) / 100 : budget->limit;
    check.passes = !check.fault && (change <= allowed || fabs(change) < budget->floor);
    return check;
}

static int compare_checks(const void *left, const void *right)
{
    const Row *a = &((const Check *)left)->row;
    const Row *b = &((const Check *)right)->row;
    int order = strcmp(a->name, b->name);
    order = order ? order : g_strcmp0(a->kind, b->kind);
    return order ? order : g_strcmp0(a->backend, b->backend);
}

bool budget_check(const Budget *budget, const Question *question, Report *texts, Checks *checks,
                  GError **error)
{
    if (budget->is_change && question->run_count < 2)
        return FAIL(error, _("the limit %s is on a change, which needs two experiments"),
                    budget->limit_text);
    MetricColumn column = budget->column;
    Question asked = *question;
    if (!budget->is_change) {
        asked.runs += asked.run_count - 1;
        asked.run_count = 1;
    }
    g_autoptr(Aligned) aligned =
        aligned_new(&asked, (const MetricList *[]){&(MetricList){&column, 1, 1}, NULL}, error);
    for (uint32_t node = 0; aligned && node < aligned->nodes.length; node++) {
        const Label *label = aligned->nodes.at[node].label;
        if (budget->names ? label && g_regex_match(budget->names, label->text, 0, NULL) : !label) {
            Check *check = vector_push(*checks, check_row(budget, &asked, aligned, node));
            check->row.name = report_keep(texts, check->row.name);
        }
    }
    vector_sort(*checks, compare_checks);
    return aligned &&
           (checks->length > 0 ||
            FAIL(error,
                 _("the budget's regular expression matches the whole name of no function")));
}

static const char *number_text(Report *report, const Budget *budget, Value value)
{
    return value_is_number(value)
               ? report_keep(report, quantity_text(value_number(value), unit_of(budget)).text)
               : "-";
}

static void add_line(Report *report, const Budget *budget, const Check *check, const char *key,
                     Value percent)
{
    const char *value = number_text(report, budget, check->after);
    if (budget->is_change)
        value = report_printf(
            report, "%s -> %s%s", number_text(report, budget, check->before), value,
            value_is_number(percent) ? report_printf(report, " (%+.1f%%)", percent.real) : "");
    report_add_line(report, check->passes ? TONE_GOOD : TONE_BAD, "%s %s %s: %s, max %s%s%s",
                    check->passes ? "PASS" : "FAIL", key, check->row.name, value,
                    budget->limit_text, check->fault ? "; " : "",
                    check->fault ? _(check->fault) : "");
}

void budget_add_checks(Report *report, const Budget *budget, const Check *checks, size_t count,
                       bool as_fields)
{
    static const char *const keys[] = {"result", "pass",     "metric",   "name",
                                       "kind",   "value",    "baseline", "change_percent",
                                       "limit",  "limit_is", "fault"};
    const char *key = report_take(report, metric_column_key(&budget->column, is_share(budget)));
    Table *table = as_fields ? NULL : report_add_table(report, "rows", NULL);
    for (size_t i = 0; table && i < G_N_ELEMENTS(keys); i++)
        table_add_column(table, (Column){keys[i]});
    for (const Check *check = checks; check < checks + count; check++) {
        Value percent =
            budget->is_change
                ? value_real((value_number(check->after) / value_number(check->before) - 1) * 100)
                : value_absent();
        const Value values[G_N_ELEMENTS(keys)] = {value_text(check->passes ? "PASS" : "FAIL"),
                                                  value_boolean(check->passes),
                                                  value_text(key),
                                                  value_text(check->row.name),
                                                  value_text(check->row.kind),
                                                  check->after,
                                                  check->before,
                                                  percent,
                                                  value_real(budget->limit),
                                                  value_text(budget->is_percent  ? "percent"
                                                             : budget->is_change ? "change"
                                                                                 : "value"),
                                                  value_text(check->fault)};
        add_line(report, budget, check, key, percent);
        if (table)
            memcpy(table_add_row(table, (Row){0}), values, sizeof values);
        for (size_t i = 0; !table && i < G_N_ELEMENTS(keys); i++)
            report_add_field(report, keys[i], NULL, values[i], UNIT_NONE);
    }
}
