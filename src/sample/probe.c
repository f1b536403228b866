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

void probes_find(Probes *probes, const char *powercap_root)
{
    g_autoptr(GError) of_gpus = NULL;
    g_autoptr(GError) of_cpus = NULL;
    probes->facts.name = g_strdup(g_get_host_name());
    if (!sysman_find(probes, &of_gpus))
        say_warning(_("GPU energy is missing: %s"), of_gpus->message);
    if (!rapl_find(probes, powercap_root, &of_cpus))
        say_warning(_("CPU energy is missing: %s"), of_cpus->message);
}

bool probes_select(Probes *probes, const char *const *specs, GError **error)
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
