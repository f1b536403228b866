#include "sample/probe.h"

#include "base/diagnose.h"

const char *probes_add(Probes *probes, const Probe *probe)
{
    Sample sample;
    if (probe->read(probe->source, &sample) != PROBE_READ) {
        g_free(probe->source);
        return sample.cause;
    }
    vector_push(probes->probes, *probe);
    facts_add_counter(&probes->facts, probe->id);
    return NULL;
}

static bool select_probes(Probes *probes, const char *const *specs, GError **error)
{
    HostFacts *facts = &probes->facts;
    const HostFacts *host = facts;
    g_autofree bool *is_wanted = g_new0(bool, probes->probes.length);
    for (const char *const *text = specs; *text; text++) {
        CounterSpec spec;
        if (!counter_spec_parse(*text, (HostList){&host, 1}, &spec, error))
            return false;
        bool selects_any = false;
        for (size_t i = 0; i < probes->probes.length; i++)
            if (counter_spec_selects(&spec, facts, &facts->counters.at[i]))
                is_wanted[i] = selects_any = true;
        if (!selects_any)
            return FAIL(error, _("no counter has all the qualifiers of '%s'"), *text);
    }
    for (size_t i = probes->probes.length; i-- > 0;) {
        if (!is_wanted[i]) {
            g_free(probes->probes.at[i].source);
            vector_remove(probes->probes, i);
            vector_remove(facts->counters, i);
        }
    }
    return true;
}

bool probes_have(const Probes *probes, CounterKind kind)
{
    FOR_EACH (probe, probes->probes)
        if (probe->id.kind == kind)
            return true;
    return false;
}

bool probes_find(Probes *probes, const char *powercap_root, const char *const *specs,
                 GError **error)
{
    g_autoptr(GError) of_gpus = NULL;
    g_autoptr(GError) of_cpus = NULL;
    probes->facts.name = g_strdup(g_get_host_name());
    sysman_find(probes, &of_gpus);
    rapl_find(probes, powercap_root, &of_cpus);
    bool must_select = specs[0] && probes->probes.length > 0;
    bool has_selected = must_select && select_probes(probes, specs, error);
    /* Whoever got the counters that they named need not hear of the others. */
    if (of_gpus && (!has_selected || probes_have(probes, COUNTER_ENERGY)))
        say_warning(_("GPU energy is missing: %s"), of_gpus->message);
    if (of_cpus && (!has_selected || probes_have(probes, COUNTER_CPU_ENERGY)))
        say_warning(_("CPU energy is missing: %s"), of_cpus->message);
    return has_selected || !must_select;
}

void probes_append_listing(GString *out, const Probes *probes)
{
    const HostFacts *host = &probes->facts;
    g_auto(CounterListings) listings = {0};
    counter_list((HostList){&host, 1}, &listings);
    counter_listings_append_text(out, &listings);
}

void probes_clear(Probes *probes)
{
    FOR_EACH (probe, probes->probes)
        g_free(probe->source);
    vector_free(probes->probes);
    vector_free(probes->cards);
    facts_clear(&probes->facts);
}
