#include "experiment/host.h"

#include "attribution/activity.h"
#include "attribution/unions.h"

/* Returns NO_RANK if the table lacks the process. */
static int64_t mapped_rank(GHashTable *ranks, const HostFacts *facts, const Process *process)
{
    if (!ranks)
        return NO_RANK;
    g_autofree char *host = g_ascii_strdown(facts->name, -1);
    g_autofree char *key = g_strdup_printf("%s %" PRId64, host, process->pid);
    return (int64_t)GPOINTER_TO_SIZE(g_hash_table_lookup(ranks, key)) - 1;
}

void host_map_ranks(HostFacts *facts, GHashTable *old_ranks, GHashTable *ranks)
{
    FOR_EACH (process, facts->processes)
        if (process->rank == NO_RANK || process->rank == mapped_rank(old_ranks, facts, process))
            process->rank = mapped_rank(ranks, facts, process);
}

/* Totals that passes work out from spans, and that outlast them. */
enum { DERIVED = KEEP_ACTIVITY | KEEP_WALLS };

/* Returns what must be read for `keep`. */
static unsigned sources_of(unsigned keep)
{
    if (keep & DERIVED)
        keep |= KEEP_SPANS;
    return (keep & KEEP_FRAMES ? keep | KEEP_PHASES : keep) & ~(unsigned)DERIVED;
}

static bool has_sources(const Profile *profile, unsigned keep)
{
    return (sources_of(keep) & ~profile->kept) == 0;
}

static void derive(Profile *profile, unsigned keep)
{
    if (keep & KEEP_ACTIVITY)
        activity_add_totals(profile);
    if (keep & KEEP_WALLS)
        unions_save_walls(profile);
}

Profile *host_load(Experiments *experiments, Host *host, unsigned keep, unsigned optional,
                   GError **error)
{
    const LoadOptions *options = &experiments->options;
    size_t room = options->cache_bytes - MIN(options->cache_bytes, experiments->cached_bytes);
    if (room == 0)
        optional &= KEEP_HISTOGRAMS;
    const LoaderOptions reading = {options->reader, sources_of(keep), sources_of(optional), room,
                                   &options->symbols};
    Profile *profile =
        loader_load(host->source.name, host->source.recordings.at, host->source.recordings.length,
                    &reading, &host->hindsight, error);
    if (!profile)
        return NULL;
    losses_merge(&profile->facts.losses, &host->source.losses);
    host_map_ranks(&profile->facts, NULL, experiments->ranks);
    energy_attribute(profile, options->energy_model);
    if (has_sources(profile, DERIVED))
        derive(profile, keep | optional);
    /* Who asks for idle time mostly goes on to the spans; a snapshot needs none. */
    unsigned wanted = keep & KEEP_WALLS ? keep & ~(unsigned)DERIVED : keep;
    profile_drop_spans(profile, profile->kept & sources_of(wanted | optional));
    return profile;
}

static void set_cached_bytes(Experiments *experiments, Host *host)
{
    size_t bytes = host->profile ? profile_cache_bytes(host->profile) : 0;
    experiments->cached_bytes += bytes - host->cached_bytes;
    host->cached_bytes = bytes;
}

/* Rank 0 reads another rank's host only to stream its records, and cannot keep them all. */
static void keep_only_facts(Profile *profile)
{
    profile_drop_spans(profile, 0);
    FOR_EACH (cell, profile->cells)
        measures_clear(&cell->own);
    vector_free(profile->cells);
    profile_add_root(profile, NO_INDEX);
    profile->kept = 0;
}

void host_release(Experiments *experiments, Host *host)
{
    if (host->owner != OWN_HOST && host->profile)
        keep_only_facts(host->profile);
    set_cached_bytes(experiments, host);
    if (experiments->cached_bytes > experiments->options.cache_bytes && host->profile) {
        profile_drop_spans(host->profile, 0);
        set_cached_bytes(experiments, host);
    }
}

void host_install(Experiments *experiments, Host *host, Profile *profile)
{
    profile_free(host->profile);
    host->profile = profile;
    host_release(experiments, host);
}

Profile *host_acquire(Experiments *experiments, Host *host, unsigned keep, GError **error)
{
    Profile *profile = host->profile;
    if (host_facts(host)->form == FORM_AGGREG) /* It has no times, and so nothing more to give. */
        return profile;
    unsigned lacking = keep & ~profile->kept;
    if (has_sources(profile, lacking)) {
        derive(profile, lacking);
    } else if (host->source.recordings.length > 0) {
        profile = host_load(experiments, host, keep | (profile->kept & KEEP_HISTOGRAMS),
                            profile->kept, error);
        if (!profile)
            return NULL;
        profile_free(host->profile);
        host->profile = profile;
    }
    return profile;
}

void host_clear(Host *host)
{
    g_clear_pointer(&host->profile, profile_free);
    hindsight_clear(&host->hindsight);
    trace_host_clear(&host->source);
}
