#include "metrics/metric-list.h"

void metric_list_clear(MetricList *list)
{
    vector_free(*list);
}

const char *metric_list_default_spec(unsigned recorded)
{
    if (!(recorded & RECORDED_NESTING))
        return recorded & RECORDED_ERRORS ? "i.time:e+calls:e+errors:i.mean:i.max:name"
                                          : "i.time:e+calls:i.mean:i.max:name";
    return recorded & RECORDED_ERRORS
               ? "e.%time:i.time:e+calls:e+errors:e.%energy:e.dynenergy:e.power:name"
               : "e.%time:i.time:e+calls:e.%energy:e.dynenergy:e.power:name";
}

void sort_keys_default(const MetricList *columns, MetricList *keys)
{
    const Flavor order[] = {FLAVOR_ATTRIBUTED, FLAVOR_EXCLUSIVE, FLAVOR_INCLUSIVE};
    for (size_t i = 0; i < G_N_ELEMENTS(order); i++) {
        FOR_EACH (column, *columns) {
            if (column->flavor == order[i]) {
                vector_push(*keys, *column);
                return;
            }
        }
    }
    vector_push(*keys, (MetricColumn){.metric = base_metric_named("name"), .shows_value = true});
}

void metric_qualifier_rules(const HostList *hosts, QualifierRules *rules)
{
    static const char *const names[] = {"host", "device", "tile", "backend"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        QualifierRule *rule = qualifier_rules_add(rules, names[i], NULL);
        if (!hosts)
            g_clear_pointer(&rule->values, g_ptr_array_unref);
    }
    for (size_t i = 0; hosts && i < hosts->length; i++) {
        const HostFacts *host = hosts->at[i];
        qualifier_rules_add(rules, "host", host->name);
        FOR_EACH (place, host->places) {
            qualifier_rules_add_number(rules, "device", host->devices.at[place->device].number);
            if (place->tile != WHOLE_CARD)
                qualifier_rules_add_number(rules, "tile", place->tile);
        }
        FOR_EACH (backend, host->backends)
            qualifier_rules_add(rules, "backend", *backend);
    }
}

static char *write_column(const MetricColumn *column, const char *visibility)
{
    GString *text = g_string_new(column->is_reversed ? "-" : "");
    if (column->flavor != FLAVOR_STATIC)
        g_string_append(g_string_append_c(text, flavor_letter(column->flavor)), visibility);
    g_string_append(text, column->metric->name);
    qualifiers_append(text, &column->qualifiers);
    return g_string_free(text, FALSE);
}

char *metric_column_spec(const MetricColumn *column)
{
    g_autofree char *visibility = g_strconcat(!column->shows_value                 ? ""
                                              : column->metric->unit == UNIT_COUNT ? "+"
                                                                                   : ".",
                                              column->shows_share ? "%" : "", NULL);
    return write_column(column, visibility);
}

char *metric_column_key(const MetricColumn *column, bool is_share)
{
    MetricColumn forward = *column;
    forward.is_reversed = false;
    return write_column(&forward, is_share ? "%" : ".");
}

char *metric_list_spec(const MetricList *list)
{
    GString *spec = g_string_new(NULL);
    FOR_EACH (column, *list) {
        g_autofree char *one = metric_column_spec(column);
        g_string_append_printf(spec, spec->len ? ":%s" : "%s", one);
    }
    return g_string_free(spec, FALSE);
}

const char *flavor_abbreviation(Flavor flavor)
{
    return flavor == FLAVOR_EXCLUSIVE    ? _("Excl.")
           : flavor == FLAVOR_INCLUSIVE  ? _("Incl.")
           : flavor == FLAVOR_ATTRIBUTED ? _("Attr.")
                                         : "";
}

char *metric_column_title(const MetricColumn *column)
{
    const char *title = _(column->metric->title);
    GString *text = g_string_new(NULL);
    if (column->flavor == FLAVOR_STATIC || column->metric->is_own)
        g_string_append(text, title);
    else
        g_string_printf(text,
                        column->flavor == FLAVOR_EXCLUSIVE   ? _("Exclusive %s")
                        : column->flavor == FLAVOR_INCLUSIVE ? _("Inclusive %s")
                                                             : _("Attributed %s"),
                        title);
    qualifiers_append(text, &column->qualifiers);
    return g_string_free(text, FALSE);
}

char *metric_column_filter(const MetricColumn *column)
{
    GString *filter = g_string_new(NULL);
    for (size_t i = 0; i < MAX_QUALIFIERS; i++) {
        const char *name = column->qualifiers.names[i];
        if (!name)
            continue;
        g_string_append_printf(filter, filter->len ? " && %s == " : "%s == ", name);
        if (g_str_equal(name, "device") || g_str_equal(name, "tile"))
            g_string_append(filter, column->qualifiers.values[i]);
        else
            expr_append_string(filter, column->qualifiers.values[i]);
    }
    return g_string_free(filter, filter->len == 0);
}

bool metric_columns_are_same(const MetricColumn *a, const MetricColumn *b)
{
    return a->metric == b->metric && a->flavor == b->flavor &&
           qualifiers_equal(&a->qualifiers, &b->qualifiers);
}

void metric_list_add(MetricList *list, MetricColumn column)
{
    FOR_EACH (known, *list)
        if (metric_columns_are_same(known, &column))
            return;
    vector_push(*list, column);
}

void metric_list_offer(MetricList *list, const char *name, Flavor flavor, unsigned recorded)
{
    const Metric *metric = base_metric_named(name);
    size_t length = list->length;
    if (!(metric_needs(metric, flavor) & ~recorded))
        metric_list_add(list,
                        (MetricColumn){.metric = metric, .flavor = flavor, .shows_value = true});
    for (size_t i = length;
         list->length > length && i > 0 && list->at[i - 1].flavor == FLAVOR_STATIC; i--) {
        MetricColumn added = list->at[i];
        list->at[i] = list->at[i - 1];
        list->at[i - 1] = added;
    }
}

unsigned metric_list_wants(const MetricList *list)
{
    unsigned wants = 0;
    FOR_EACH (column, *list)
        wants |= column->metric->wants;
    return wants;
}

/* Returns false for a column that has no place in the derived list. */
static bool derive_column(MetricColumn *column, Derivation derivation, unsigned recorded)
{
    const Metric *metric = column->metric;
    if (column->flavor == FLAVOR_STATIC)
        return derivation != DERIVE_INDEX || metric == base_metric_named("name");
    if (metric->is_own)
        return derivation != DERIVE_PANELS;
    if (derivation == DERIVE_INDEX)
        column->flavor = metric_needs(metric, FLAVOR_EXCLUSIVE) & ~recorded ? FLAVOR_INCLUSIVE
                                                                            : FLAVOR_EXCLUSIVE;
    else if (metric->flavors & FLAVOR_INCLUSIVE)
        column->flavor = FLAVOR_ATTRIBUTED;
    return derivation != DERIVE_PANELS || column->flavor == FLAVOR_ATTRIBUTED;
}

void metric_list_derive(const MetricList *from, Derivation derivation, unsigned recorded,
                        MetricList *into)
{
    bool has_number = false;
    FOR_EACH (original, *from) {
        MetricColumn column = *original;
        has_number |= derive_column(&column, derivation, recorded) && column.flavor;
    }
    FOR_EACH (original, *from) {
        MetricColumn column = *original;
        if (!derive_column(&column, derivation, recorded)) {
            if (has_number || column.flavor == FLAVOR_STATIC)
                continue;
            /* Time stands in, rather than names alone. */
            column = (MetricColumn){.metric = base_metric_named("time"),
                                    .flavor = FLAVOR_ATTRIBUTED,
                                    .shows_value = true};
        }
        if (column.flavor == FLAVOR_ATTRIBUTED && column.metric == base_metric_named("time")) {
            column.metric = base_metric_named("hosttime");
            metric_list_add(into, column);
            column.metric = base_metric_named("devtime");
        }
        metric_list_add(into, column);
    }
}

void sort_keys_derive(const MetricList *from, Derivation derivation, unsigned recorded,
                      MetricList *into)
{
    FOR_EACH (original, *from) {
        MetricColumn key = *original;
        if (derive_column(&key, derivation, recorded))
            vector_push(*into, key);
    }
}
