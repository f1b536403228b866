/* spec.c: reads metric specs and sort specs, which share their elements. */
#include "base/diagnose.h"
#include "metrics/metric-list.h"

#define VISIBILITY ".+%!"

/* FLAVORS VISIBILITY NAME, and the qualifiers after it. */
typedef struct {
    size_t offset;
    Flavor flavors[3];
    size_t flavor_count;
    bool shows_value, shows_share, is_hidden, is_reversed;
    const Metric *metric; /* NULL for `any`. */
    Qualifiers qualifiers;
} Element;

typedef struct {
    const char *spec;
    const SpecContext *context;
    bool is_sort;
    VECTOR(Element) elements;
    bool is_skipping; /* The last element was left out, so its qualifiers are too. */
} Reading;

static void reading_clear(Reading *reading)
{
    vector_free(reading->elements);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reading, reading_clear)

static bool add_flavor(const Reading *reading, Element *element, char letter, GError **error)
{
    Flavor flavor = letter == 'e'   ? FLAVOR_EXCLUSIVE
                    : letter == 'i' ? FLAVOR_INCLUSIVE
                                    : FLAVOR_ATTRIBUTED;
    if (letter == 'a' && !reading->context->is_attributed)
        return FAIL(error,
                    _("the flavor a is for call paths: see cmetrics; here there are e and i"));
    if (!strchr("eia", letter))
        return FAIL(error, _("unknown flavor '%c'; there are e (exclusive) and i (inclusive)"),
                    letter);
    for (size_t i = 0; i < element->flavor_count; i++)
        if (element->flavors[i] == flavor)
            return true;
    element->flavors[element->flavor_count++] = flavor;
    return true;
}

/* Moves `at` to the place of a mistake. */
static bool parse_element(const Reading *reading, const char **at, Element *element, GError **error)
{
    element->is_reversed = reading->is_sort && **at == '-';
    *at += element->is_reversed;
    const char *visibility = *at;
    while (g_ascii_isalpha(*visibility))
        visibility++;
    if (!*visibility || !strchr(VISIBILITY, *visibility) || visibility - *at > 3)
        visibility = *at;
    for (; *at < visibility; ++*at)
        if (!add_flavor(reading, element, g_ascii_tolower(**at), error))
            return false;
    for (; **at && strchr(VISIBILITY, **at); ++*at) {
        element->shows_value |= **at == '.' || **at == '+';
        element->shows_share |= **at == '%';
        element->is_hidden |= **at == '!';
    }
    element->shows_value |= !element->shows_share;
    const char *name = *at;
    while (g_ascii_isalnum(**at) || **at == '_')
        ++*at;
    if (**at)
        return FAIL(error,
                    *at > name && strchr(", \t;", **at)
                        ? _("unexpected '%c'; elements are separated by ':'")
                        : _("unexpected '%c'; an element is such as e.time"),
                    **at);
    *at = name;
    if (!*name)
        return FAIL(error, _("expected the name of a metric, as in e.time"));
    if (g_ascii_strcasecmp(name, "default") == 0)
        return FAIL(error, _("'default' must be the whole spec"));
    element->metric = catalog_find(reading->context->catalog, name);
    if (element->metric || g_ascii_strcasecmp(name, "any") == 0 ||
        g_ascii_strcasecmp(name, "all") == 0)
        return true;
    return catalog_fail_as_unknown(reading->context->catalog, name, error);
}

static bool parse_token(Reading *reading, const char **at, size_t offset, GError **error)
{
    if (!strchr(*at, '=')) {
        Element element = {.offset = offset};
        reading->is_skipping = !parse_element(reading, at, &element, error);
        if (!reading->is_skipping)
            vector_push(reading->elements, element);
        return !reading->is_skipping;
    }
    if (reading->is_skipping)
        return true;
    Element *last = reading->elements.length ? &vector_last(reading->elements) : NULL;
    if (!last || (last->metric && last->metric->flavors == FLAVOR_STATIC))
        return FAIL(error, _("a qualifier must follow a metric, as in e.energy:device=0"));
    if (qualifiers_add(&last->qualifiers, reading->context->rules, *at, error))
        return true;
    reading->elements.length--;
    reading->is_skipping = true;
    return false;
}

/* Records a mistake. Returns whether reading may go on. */
static bool tolerate(const Reading *reading, GError *mistake, size_t offset, GError **error)
{
    error_point_at(&mistake, reading->spec, offset);
    if (error && !*error)
        *error = mistake;
    else
        g_error_free(mistake);
    return reading->context->is_lenient;
}

static bool read_elements(Reading *reading, GError **error)
{
    g_autofree char *copy = g_strdup(reading->spec);
    for (char *rest = copy, *token; (token = strsep(&rest, ":"));) {
        token += strspn(token, " \t");
        const char *at = g_strchomp(token);
        GError *mistake = NULL;
        if (*at && !parse_token(reading, &at, (size_t)(token - copy), &mistake) &&
            !tolerate(reading, mistake, (size_t)(at - copy), error))
            return false;
    }
    return true;
}

static unsigned flavors_here(const SpecContext *context, const Metric *metric)
{
    if (!context->is_attributed)
        return metric->flavors & ~(unsigned)FLAVOR_ATTRIBUTED;
    return metric->flavors |
           (metric->flavors & FLAVOR_INCLUSIVE && !metric->is_own ? FLAVOR_ATTRIBUTED : 0);
}

/* Fills in the flavors that an element without any stands for. */
static Element with_flavors(const SpecContext *context, Element element, const Metric *metric)
{
    unsigned has = flavors_here(context, metric);
    bool is_implied = element.flavor_count == 0;
    if (has == FLAVOR_STATIC) {
        element.flavors[0] = FLAVOR_STATIC;
        element.flavor_count = 1;
    }
    for (unsigned flavor = FLAVOR_EXCLUSIVE; is_implied && flavor <= FLAVOR_ATTRIBUTED;
         flavor <<= 1)
        if (has & flavor && (flavor == FLAVOR_ATTRIBUTED || !(has & FLAVOR_ATTRIBUTED)))
            element.flavors[element.flavor_count++] = flavor;
    return element;
}

static bool add_column(const SpecContext *context, const Element *element, MetricColumn column,
                       MetricList *mentioned, GError **error)
{
    const Metric *metric = column.metric;
    bool is_name = metric == base_metric_named("name");
    bool is_static = column.flavor == FLAVOR_STATIC;
    if (!is_static && !(flavors_here(context, metric) & column.flavor))
        return !element->metric ||
               FAIL(error, _("%s has no flavor %c; write %c.%s"), metric->name,
                    flavor_letter(column.flavor), metric->flavors & FLAVOR_INCLUSIVE ? 'i' : 'e',
                    metric->name);
    unsigned needs = metric_needs(metric, column.flavor);
    /* `time` means the flavors that the trace has, if it has any. */
    bool may_skip = !element->metric || context->is_lenient ||
                    (element->flavor_count == 0 && !(metric->needs & ~context->recorded));
    if (needs & ~context->recorded) {
        g_autofree char *key = metric_column_key(&column, false);
        return may_skip || recorded_check(context->recorded, needs, key, error);
    }
    bool is_shown = !element->is_hidden || is_name;
    column.shows_share = is_shown && element->shows_share && metric->is_additive;
    column.shows_value = is_shown && (element->shows_value || !column.shows_share);
    size_t length = mentioned->length;
    metric_list_add(mentioned, column);
    if (mentioned->length > length || (is_static && !element->metric) || is_name ||
        context->is_lenient)
        return true;
    g_autofree char *key = metric_column_key(&column, false);
    return FAIL(error, _("%s is given twice"), key);
}

static bool expand(const SpecContext *context, const Element *element, MetricList *mentioned,
                   GError **error)
{
    for (size_t i = 0; i < (element->metric ? 1 : catalog_size(context->catalog)); i++) {
        const Metric *metric = element->metric ? element->metric : catalog_at(context->catalog, i);
        Element whole = with_flavors(context, *element, metric);
        for (size_t j = 0; j < whole.flavor_count; j++) {
            MetricColumn column = {.metric = metric, .flavor = whole.flavors[j]};
            if (column.flavor != FLAVOR_STATIC)
                column.qualifiers = element->qualifiers;
            if (!add_column(context, element, column, mentioned, error))
                return false;
        }
    }
    return true;
}

bool metric_list_parse(const char *spec, const SpecContext *context, MetricList *list,
                       GError **error)
{
    g_auto(Reading) reading = {.spec = spec, .context = context};
    g_auto(MetricList) mentioned = {0};
    if (!read_elements(&reading, error))
        return false;
    FOR_EACH (element, reading.elements) {
        GError *mistake = NULL;
        if (!expand(context, element, &mentioned, &mistake) &&
            !tolerate(&reading, mistake, element->offset, error))
            return false;
    }
    FOR_EACH (column, mentioned)
        if (column->shows_value || column->shows_share)
            vector_push(*list, *column);
    if (list->length == 0 && !context->is_lenient)
        return FAIL(error, _("the spec '%s' shows no column"), spec);
    metric_list_add(list, (MetricColumn){.metric = base_metric_named("name"), .shows_value = true});
    return true;
}

/* Without qualifiers, a key prefers the column that has none. */
static const MetricColumn *find_column(const Element *key, const MetricList *columns)
{
    static const Qualifiers none;
    bool any_flavor =
        key->flavor_count == 0 || (key->metric && key->metric->flavors == FLAVOR_STATIC);
    for (int is_loose = 0; is_loose <= qualifiers_equal(&key->qualifiers, &none); is_loose++)
        for (size_t i = 0; i < MAX(key->flavor_count, 1); i++)
            FOR_EACH (column, *columns)
                if ((!key->metric || column->metric == key->metric) &&
                    (any_flavor || column->flavor == key->flavors[i]) &&
                    (is_loose || !key->metric ||
                     qualifiers_equal(&column->qualifiers, &key->qualifiers)))
                    return column;
    return NULL;
}

static bool add_key(const SpecContext *context, const Element *key, const MetricList *columns,
                    MetricList *keys, GError **error)
{
    const MetricColumn *column = key->is_hidden ? NULL : find_column(key, columns);
    if (column) {
        vector_push(*keys, *column)->is_reversed = key->is_reversed;
        return true;
    }
    if (key->is_hidden)
        return FAIL(error, _("a sort key cannot be hidden"));
    if (context->is_lenient)
        return true;
    if (key->metric &&
        !recorded_check(context->recorded, key->metric->needs, key->metric->name, error))
        return false;
    g_autofree char *spec = metric_list_spec(columns);
    return FAIL(error, _("this sort key is not among the columns, which are %s"), spec);
}

bool sort_keys_parse(const char *spec, const SpecContext *context, const MetricList *columns,
                     MetricList *keys, GError **error)
{
    g_auto(Reading) reading = {.spec = spec, .context = context, .is_sort = true};
    if (!read_elements(&reading, error))
        return false;
    FOR_EACH (element, reading.elements) {
        GError *mistake = NULL;
        if (!add_key(context, element, columns, keys, &mistake) &&
            !tolerate(&reading, mistake, element->offset, error))
            return false;
    }
    return keys->length > 0 || context->is_lenient ||
           FAIL(error, _("the spec '%s' names no sort key"), spec);
}
