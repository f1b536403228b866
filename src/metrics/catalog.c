#include "base/diagnose.h"
#include "metrics/metric.h"

typedef struct {
    const Metric *metric;
    Flavor flavor; /* FLAVOR_STATIC to take the column's. */
} Operand;

struct Formula {
    char *name, *text;
    Expr *expr;
    Evaluator *evaluator;
    VECTOR(Operand) operands;
    unsigned cost; /* Operands, with those of the metrics that they define. */
};

struct Catalog {
    VECTOR(Metric *) defined;
    VECTOR(Metric *) replaced; /* Other definitions may still use them. */
};

enum { MOST_OPERANDS = 1000 };

Catalog *catalog_new(void)
{
    return g_new0(Catalog, 1);
}

static void defined_metric_free(Metric *metric)
{
    evaluator_free(metric->formula->evaluator);
    expr_free(metric->formula->expr);
    vector_free(metric->formula->operands);
    g_free(metric->formula->name);
    g_free(metric->formula->text);
    g_free(metric->formula);
    g_free(metric);
}

void catalog_free(Catalog *catalog)
{
    if (!catalog)
        return;
    FOR_EACH (metric, catalog->defined)
        defined_metric_free(*metric);
    FOR_EACH (metric, catalog->replaced)
        defined_metric_free(*metric);
    vector_free(catalog->defined);
    vector_free(catalog->replaced);
    g_free(catalog);
}

size_t catalog_size(const Catalog *catalog)
{
    size_t count = 0;
    base_metrics(&count);
    return count + catalog->defined.length;
}

/* The defined ones come before the static ones. */
const Metric *catalog_at(const Catalog *catalog, size_t index)
{
    size_t count = 0;
    const Metric *base = base_metrics(&count);
    while (base[count - 1].flavors == FLAVOR_STATIC)
        count--;
    if (index >= count && index - count < catalog->defined.length)
        return catalog->defined.at[index - count];
    return &base[index < count ? index : index - catalog->defined.length];
}

const Metric *catalog_find(const Catalog *catalog, const char *name)
{
    FOR_EACH (metric, catalog->defined)
        if (g_ascii_strcasecmp((*metric)->name, name) == 0)
            return *metric;
    return base_metric_named(name);
}

bool catalog_fail_as_unknown(const Catalog *catalog, const char *name, GError **error)
{
    Suggestion suggestion = {.word = name};
    for (size_t i = 0; i < catalog_size(catalog); i++)
        suggestion_offer(&suggestion, catalog_at(catalog, i)->name);
    g_set_error(error, THAPI_ERROR, ERROR_FAILED, _("unknown metric '%s' (metric_list lists them)"),
                name);
    return error_suggest(error, &suggestion);
}

typedef struct {
    const Catalog *catalog;
    Metric *metric;
} Definition;

static bool bind_operand(const char *name, ExprName *meaning, void *data, GError **error)
{
    const Definition *definition = data;
    Formula *formula = definition->metric->formula;
    const char *letter = name[0] && name[1] == '.' ? strchr("eia", g_ascii_tolower(name[0])) : NULL;
    Operand operand = {catalog_find(definition->catalog, letter ? name + 2 : name),
                       letter ? 1U << (2 - strlen(letter + 1)) : FLAVOR_STATIC};
    if (!operand.metric)
        return catalog_fail_as_unknown(definition->catalog, letter ? name + 2 : name, error);
    if (operand.metric->flavors == FLAVOR_STATIC ||
        (letter && !(operand.metric->flavors & operand.flavor)))
        return FAIL(error, _("'%s' is no number that a row has"), name);
    formula->cost += 1 + (operand.metric->formula ? operand.metric->formula->cost : 0);
    if (formula->cost > MOST_OPERANDS)
        return FAIL_WITH(error, ERROR_LIMIT,
                         _("the definition uses more metrics than the limit of %d"), MOST_OPERANDS);
    *meaning = (ExprName){.id = (uint32_t)formula->operands.length,
                          .type = EXPR_INTEGER,
                          .unit = operand.metric->unit,
                          .varies = true};
    vector_push(formula->operands, operand);
    definition->metric->needs |= operand.metric->needs;
    definition->metric->wants |= operand.metric->wants;
    return true;
}

typedef struct {
    const Formula *formula;
    Flavor flavor;
    const MetricRow *row;
} Use;

static ExprValue resolve_operand(uint32_t name_id, const void *subject)
{
    const Use *use = subject;
    const Operand *operand = &use->formula->operands.at[name_id];
    Flavor flavor = operand->flavor ? operand->flavor : use->flavor;
    Value value = metric_value(operand->metric, flavor, use->row);
    if (!value_is_number(value))
        return expr_absent();
    return expr_real(value_number(value) / (operand->metric->unit == UNIT_NANOSECONDS ? 1e9 : 1));
}

Value formula_value(const Metric *metric, Flavor flavor, const MetricRow *row)
{
    const Formula *formula = metric->formula;
    const Use use = {formula, flavor, row};
    g_autofree ExprValue *slots = g_new0(ExprValue, expr_slot_count(formula->expr));
    if (slots)
        expr_fold(formula->evaluator, &use, slots);
    ExprValue value = expr_finish(formula->evaluator, &use, slots);
    if (value.type == EXPR_ABSENT)
        return value_absent();
    return metric->unit == UNIT_NANOSECONDS
               ? value_integer(round_bounded(expr_as_real(value) * 1e9))
               : value_real(expr_as_real(value));
}

bool name_check(const char *name, GError **error)
{
    bool is_word = g_ascii_isalpha(*name);
    for (const char *at = name; *at; at++)
        is_word &= g_ascii_isalnum(*at) || *at == '_';
    return is_word ||
           FAIL(error, _("'%s' is no name: begin with a letter, and use letters, digits and _"),
                name);
}

bool catalog_define(Catalog *catalog, const char *name, const char *expression, GError **error)
{
    static const char *const reserved[] = {"any", "all", "default", NULL};
    g_autofree char *lower = g_ascii_strdown(name, -1);
    if (!name_check(name, error))
        return false;
    if (base_metric_named(name) || g_strv_contains(reserved, lower))
        return FAIL(error, _("the name '%s' is taken"), name);
    Metric *metric = g_new0(Metric, 1);
    Formula *formula = metric->formula = g_new0(Formula, 1);
    metric->name = metric->title = formula->name = g_strdup(name);
    metric->help = formula->text = g_strdup(expression);
    metric->flavors = FLAVOR_EXCLUSIVE | FLAVOR_INCLUSIVE | FLAVOR_ATTRIBUTED;
    formula->expr = expr_parse(
        expression, &(ExprScope){bind_operand, &(Definition){catalog, metric}, true}, error);
    if (!formula->expr || (expr_type(formula->expr) != EXPR_INTEGER &&
                           !FAIL(error, _("a metric must be a number")))) {
        defined_metric_free(metric);
        return false;
    }
    metric->unit = expr_unit(formula->expr);
    formula->evaluator = evaluator_new(formula->expr, resolve_operand);
    FOR_EACH (earlier, catalog->defined) {
        if (g_ascii_strcasecmp((*earlier)->name, name) == 0) {
            vector_push(catalog->replaced, *earlier);
            *earlier = metric;
            return true;
        }
    }
    vector_push(catalog->defined, metric);
    return true;
}
