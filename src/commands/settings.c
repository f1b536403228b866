#include "commands/settings.h"

void settings_init(Settings *settings)
{
    *settings = (Settings){.catalog = catalog_new(), .delimiter = ',', .heat = {5, 100}};
}

void settings_clear(Settings *settings)
{
    char *texts[] = {settings->metrics,      settings->sort,         settings->default_metrics,
                     settings->default_sort, settings->call_metrics, settings->call_sort,
                     settings->filter,       settings->range_text,   (char *)settings->range.frame};
    char **lists[] = {settings->renames, settings->definitions, settings->backends,
                      settings->levels};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        g_strfreev(lists[i]);
    for (SelectKind kind = 0; kind < SELECT_COUNT; kind++) {
        g_free(settings->selects[kind].list);
        g_free(settings->selects[kind].filter);
    }
    catalog_free(settings->catalog);
}

void setting_assign(char **setting, const char *value)
{
    char *copy = g_strdup(value);
    g_free(*setting);
    *setting = copy;
}

void setting_append(char ***list, const char *value)
{
    size_t length = *list ? g_strv_length(*list) : 0;
    *list = g_renew(char *, *list, length + 2);
    (*list)[length] = g_strdup(value);
    (*list)[length + 1] = NULL;
}

static SpecContext leniently(const SpecContext *context, bool is_attributed)
{
    SpecContext lenient = *context;
    lenient.is_lenient = true;
    lenient.is_attributed = is_attributed;
    return lenient;
}

void settings_columns(const Settings *settings, const SpecContext *context, MetricList *columns)
{
    const SpecContext lenient = leniently(context, false);
    const char *spec = settings->metrics ? settings->metrics : settings->default_metrics;
    if (spec)
        metric_list_parse(spec, &lenient, columns, NULL);
    /* Defaults of which this trace has nothing give way to our own. */
    if (!spec || (columns->length == 1 && g_ascii_strcasecmp(spec, "name") != 0)) {
        columns->length = 0;
        metric_list_parse(metric_list_default_spec(context->recorded), &lenient, columns, NULL);
    }
}

void settings_sort(const Settings *settings, const SpecContext *context, const MetricList *columns,
                   MetricList *keys)
{
    const SpecContext lenient = leniently(context, false);
    /* The aggreg form has no exclusive time, and its calls are a poor order. */
    const char *specs[] = {settings->sort, settings->default_sort,
                           context->recorded & RECORDED_NESTING || settings->metrics ? NULL
                                                                                     : "i.time"};
    for (size_t i = 0; i < G_N_ELEMENTS(specs) && keys->length == 0; i++)
        if (specs[i])
            sort_keys_parse(specs[i], &lenient, columns, keys, NULL);
    if (keys->length == 0)
        sort_keys_default(columns, keys);
}

void settings_derive(const Settings *settings, const SpecContext *context, Derivation derivation,
                     MetricList *columns, MetricList *keys)
{
    const SpecContext attributed = leniently(context, true);
    g_auto(MetricList) listed = {0};
    g_auto(MetricList) sorted = {0};
    g_auto(MetricList) chosen = {0};
    bool is_of_paths = derivation != DERIVE_INDEX;
    settings_columns(settings, context, &listed);
    settings_sort(settings, context, &listed, &sorted);
    if (is_of_paths && settings->call_metrics) {
        metric_list_parse(settings->call_metrics, &attributed, &chosen, NULL);
        FOR_EACH (column, chosen) {
            if (column->flavor == FLAVOR_ATTRIBUTED)
                metric_list_derive(&(MetricList){column, 1, 1}, derivation, context->recorded,
                                   columns);
            else
                metric_list_add(columns, *column);
        }
    } else {
        metric_list_derive(&listed, derivation, context->recorded, columns);
    }
    if (is_of_paths && settings->call_sort) {
        g_auto(MetricList) sortable = {0};
        settings_sortable(columns, &sortable);
        sort_keys_parse(settings->call_sort, &attributed, &sortable, keys, NULL);
    }
    if (keys->length == 0 && chosen.length > 0 && !settings->sort)
        sort_keys_default(&chosen, keys);
    if (keys->length == 0)
        sort_keys_derive(&sorted, derivation, context->recorded, keys);
    if (keys->length == 0)
        sort_keys_default(columns, keys);
}

void settings_sortable(const MetricList *columns, MetricList *sortable)
{
    FOR_EACH (column, *columns)
        vector_push(*sortable, *column);
    metric_list_add(sortable, (MetricColumn){.metric = base_metric_named("time"),
                                             .flavor = FLAVOR_ATTRIBUTED,
                                             .shows_value = true});
}

const char *select_key(SelectKind kind)
{
    static const char *const keys[SELECT_COUNT] = {"host", "process", "thread", "device"};
    return keys[kind];
}

char *settings_filter(const Settings *settings)
{
    char *filter = g_strdup(settings->filter);
    for (SelectKind kind = 0; kind < SELECT_COUNT; kind++) {
        g_autofree char *earlier = filter;
        filter = filter_and(earlier, settings->selects[kind].filter);
    }
    return filter;
}

static void add_clause(GString *text, const char *command, const char *suffix, const char *argument)
{
    if (argument)
        g_string_append_printf(text, "%s%s%s %s", text->len ? "; " : "", command, suffix, argument);
}

char *settings_selection(const Settings *settings)
{
    GString *text = g_string_new(NULL);
    g_autofree char *backends = settings->backends ? g_strjoinv(",", settings->backends) : NULL;
    add_clause(text, "filters", "", settings->filter);
    for (SelectKind kind = 0; kind < SELECT_COUNT; kind++)
        add_clause(text, select_key(kind), "_select", settings->selects[kind].list);
    add_clause(text, "timerange", "", settings->range_text);
    add_clause(text, "backends", "", backends);
    return g_string_free(text, text->len == 0);
}

Query settings_query(const Settings *settings, const char *filter)
{
    return (Query){.experiment = ALL_EXPERIMENTS,
                   .shape = SHAPE_PATHS,
                   .filter = filter,
                   .range = settings->range,
                   .style = settings->style,
                   .renames = (const char *const *)settings->renames,
                   .definitions = (const char *const *)settings->definitions,
                   .backends = (const char *const *)settings->backends};
}
