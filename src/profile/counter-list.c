#include "profile/counter-list.h"

#include "base/diagnose.h"
#include "base/escape.h"

enum { OF_HOST, OF_DEVICE, OF_TILE, OF_LABEL, QUALIFIER_COUNT = OF_LABEL + COUNTER_LABELS };

/* What each qualifier reads for one counter. A value is NULL where it has none. */
typedef struct {
    const char *values[QUALIFIER_COUNT];
    char device[12], tile[12];
} Identity;

/* Returns NULL past the kind's labels. */
static const char *qualifier_name(CounterKind kind, size_t index)
{
    static const char *const common[OF_LABEL] = {"host", "device", "tile"};
    return index < OF_LABEL ? common[index] : counter_kinds[kind].labels[index - OF_LABEL];
}

static void identify(Identity *identity, const HostFacts *host, const CounterId *id)
{
    *identity = (Identity){.values[OF_HOST] = host->name};
    if (id->device != NO_INDEX) {
        g_snprintf(identity->device, sizeof identity->device, "%" PRIu32,
                   host->devices.at[id->device].number);
        g_snprintf(identity->tile, sizeof identity->tile, "%" PRId32, id->tile);
        identity->values[OF_DEVICE] = identity->device;
        identity->values[OF_TILE] = id->tile == WHOLE_CARD ? NULL : identity->tile;
    }
    memcpy(&identity->values[OF_LABEL], id->labels, sizeof id->labels);
}

/* Leaves `rules` empty if no host has the kind. */
static void collect_rules(HostList hosts, CounterKind kind, QualifierRules *rules)
{
    FOR_EACH (host, hosts) {
        FOR_EACH (counter, (*host)->counters) {
            if (counter->id.kind != kind)
                continue;
            Identity identity;
            identify(&identity, *host, &counter->id);
            for (size_t i = 0; i < QUALIFIER_COUNT; i++) {
                const char *name = qualifier_name(kind, i);
                bool applies = counter->id.device != NO_INDEX || (i != OF_DEVICE && i != OF_TILE);
                if (name && applies)
                    qualifier_rules_add(rules, name, identity.values[i])->is_mandatory =
                        g_strcmp0(name, counter_kinds[kind].mandatory_label) == 0;
            }
        }
    }
}

static void add_listing(HostList hosts, CounterKind kind, CounterListing listing,
                        CounterListings *out)
{
    collect_rules(hosts, kind, &listing.rules);
    if (listing.rules.length > 0)
        vector_push(*out, listing);
}

void counter_list(HostList hosts, CounterListings *out)
{
    for (CounterKind kind = 0; kind < COUNTER_KIND_COUNT; kind++) {
        const CounterInfo *info = &counter_kinds[kind];
        add_listing(hosts, kind, (CounterListing){info->name, info->help, info->unit}, out);
        if (info->rate_name)
            add_listing(hosts, kind, (CounterListing){info->rate_name, info->rate_help, UNIT_WATTS},
                        out);
    }
}

void counter_listings_clear(CounterListings *listings)
{
    FOR_EACH (listing, *listings)
        qualifier_rules_clear(&listing->rules);
    vector_free(*listings);
}

void counter_listings_append_text(GString *out, const CounterListings *listings)
{
    int name_width = 0;
    int unit_width = 0;
    FOR_EACH (listing, *listings) {
        name_width = MAX(name_width, (int)strlen(listing->name));
        unit_width = MAX(unit_width, (int)strlen(unit_symbol(listing->unit)));
    }
    FOR_EACH (listing, *listings) {
        g_autofree char *qualifiers = qualifier_rules_describe(&listing->rules, true);
        g_string_append_printf(out, "%-*s  %-*s  %s\n    ", name_width, listing->name, unit_width,
                               unit_symbol(listing->unit), _(listing->help));
        escape_terminal(out, qualifiers);
        g_string_append_c(out, '\n');
    }
}

static bool fail_as_unknown(const char *name, HostList hosts, GError **error)
{
    g_auto(CounterListings) listings = {0};
    counter_list(hosts, &listings);
    Suggestion suggestion = {.word = name};
    g_autoptr(GString) names = g_string_new(NULL);
    FOR_EACH (listing, listings) {
        g_string_append_printf(names, names->len ? ", %s" : "%s", listing->name);
        suggestion_offer(&suggestion, listing->name);
    }
    if (listings.length == 0)
        return FAIL(error, _("unknown counter '%s', and no counter was sampled"), name);
    g_set_error(error, THAPI_ERROR, ERROR_FAILED, _("unknown counter '%s'; the valid ones are %s"),
                name, names->str);
    return error_suggest(error, &suggestion);
}

static bool fail_as_missing(const char *name, CounterKind kind, GError **error)
{
    const char *recorder = kind == COUNTER_CPU_ENERGY ? "thapi-sample -o DIR"
                           : kind == COUNTER_CXI      ? "iprof -s -b cxi --no-analysis"
                                                      : "iprof -s --no-analysis";
    return FAIL(error, _("there is no %s counter here; '%s' records it where the hardware has one"),
                name, recorder);
}

/* Sets the spec's kind, and the rules for its qualifiers. */
static bool parse_name(const char *name, HostList hosts, CounterSpec *spec, QualifierRules *rules,
                       GError **error)
{
    for (CounterKind kind = 0; kind < COUNTER_KIND_COUNT; kind++) {
        const CounterInfo *info = &counter_kinds[kind];
        bool is_rate = info->rate_name && g_ascii_strcasecmp(name, info->rate_name) == 0;
        if (is_rate || g_ascii_strcasecmp(name, info->name) == 0) {
            *spec = (CounterSpec){kind, is_rate};
            collect_rules(hosts, kind, rules);
            return rules->length > 0 ||
                   fail_as_missing(is_rate ? info->rate_name : info->name, kind, error);
        }
    }
    return fail_as_unknown(name, hosts, error);
}

bool counter_spec_parse(const char *text, HostList hosts, CounterSpec *spec, GError **error)
{
    g_auto(QualifierRules) rules = {0};
    CounterSpec parsed = {0};
    const char *at = text;
    for (bool is_name = true; is_name || *at++ == ':'; is_name = false) {
        at += strspn(at, " \t");
        size_t length = strcspn(at, ":");
        /* A value may have colons, as the CXI counter rh:nacks does. */
        for (size_t more; !is_name && at[length] == ':'; length += more) {
            more = 1 + strcspn(at + length + 1, ":=");
            if (at[length + more] == '=')
                break;
        }
        g_autofree char *token = g_strchomp(g_strndup(at, length));
        if (is_name ? !parse_name(token, hosts, &parsed, &rules, error)
                    : !qualifiers_add(&parsed.qualifiers, &rules, token, error))
            return error_point_at(error, text, (size_t)(at - text));
        at += length;
    }
    if (!qualifiers_check_mandatory(&parsed.qualifiers, &rules, error))
        return error_point_at(error, text, strlen(text));
    *spec = parsed;
    return true;
}

bool counter_spec_selects(const CounterSpec *spec, const HostFacts *host, const Counter *counter)
{
    if (counter->id.kind != spec->kind)
        return false;
    Identity identity;
    identify(&identity, host, &counter->id);
    for (size_t i = 0; i < QUALIFIER_COUNT; i++) {
        const char *name = qualifier_name(spec->kind, i);
        const char *wanted = name ? qualifiers_get(&spec->qualifiers, name) : NULL;
        if (wanted && g_strcmp0(wanted, identity.values[i]) != 0)
            return false;
    }
    return true;
}
