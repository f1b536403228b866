#include "experiment/experiment.h"

#include "base/parallel.h"
#include "experiment/deal.h"
#include "experiment/host.h"
#include "experiment/join.h"
#include "experiment/snapshot.h"

#include <unistd.h>

Experiments *experiments_new(void)
{
    const size_t most_cache_bytes = (size_t)4 << 30;
    Experiments *experiments = g_new0(Experiments, 1);
    size_t memory_bytes = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    experiments->options = (LoadOptions){.jobs = parallel_cpu_count(),
                                         .cache_bytes = MIN(memory_bytes / 8, most_cache_bytes)};
    return experiments;
}

void experiment_free(Experiment *experiment)
{
    if (!experiment)
        return;
    FOR_EACH (host, experiment->hosts)
        host_clear(host);
    vector_free(experiment->hosts);
    losses_clear(&experiment->losses);
    g_free(experiment->path);
    g_free(experiment->name);
    g_free(experiment);
}

static void discard(Experiments *experiments, Experiment *experiment)
{
    FOR_EACH (host, experiment->hosts)
        host_install(experiments, host, NULL);
    experiment_free(experiment);
}

static void discard_all(Experiments *experiments, ExperimentVector *found)
{
    FOR_EACH (experiment, *found)
        discard(experiments, *experiment);
    vector_free(*found);
}

void experiments_drop(Experiments *experiments, size_t index)
{
    discard(experiments, experiments->list.at[index]);
    vector_remove(experiments->list, index);
    deal_announce(experiments);
}

void load_options_clear(LoadOptions *options)
{
    g_clear_pointer(&options->symbols.path_maps, g_strfreev);
    g_clear_pointer(&options->symbols.search_folders, g_strfreev);
    g_clear_pointer(&options->symbols.listings, g_strfreev);
}

void experiments_free(Experiments *experiments)
{
    if (!experiments)
        return;
    discard_all(experiments, &experiments->list);
    g_clear_pointer(&experiments->ranks, g_hash_table_unref);
    load_options_clear(&experiments->options);
    g_free(experiments);
}

void experiment_summarize(Experiment *experiment)
{
    bool is_raw = true;
    losses_clear(&experiment->losses);
    experiment->origin_ns = 0;
    experiment->recorded = experiment->mode = experiment->process_count = experiment->thread_count =
        0;
    FOR_EACH (host, experiment->hosts) {
        const HostFacts *facts = host_facts(host);
        host->number = (uint32_t)(host - experiment->hosts.at) + 1;
        host->first_process = experiment->process_count + 1;
        host->first_thread = experiment->thread_count + 1;
        experiment->process_count += (uint32_t)facts->processes.length;
        experiment->thread_count += (uint32_t)facts->threads.length;
        experiment->recorded |= facts->recorded;
        experiment->mode |= facts->mode;
        is_raw &= facts->form == FORM_RAW;
        if (facts->begin_ns && (!experiment->origin_ns || facts->begin_ns < experiment->origin_ns))
            experiment->origin_ns = facts->begin_ns;
        losses_merge(&experiment->losses, &facts->losses);
    }
    /* A raw trace with no calls in it lacks nothing that another iprof flag would record. */
    if (!(experiment->recorded & ~(unsigned)RECORDED_SPANS) && is_raw)
        experiment->recorded |= RECORDED_NESTING | RECORDED_TIMES | RECORDED_SUBMISSION;
}

static Experiment *find_experiment(const Experiments *experiments, const char *path, GError **error)
{
    g_autoptr(Experiment) experiment = g_new0(Experiment, 1);
    g_autofree char *last_step = g_path_get_basename(path);
    g_autofree char *absolute = last_step[strspn(last_step, ".")] ? NULL : realpath(path, NULL);
    experiment->path = g_strdup(path);
    experiment->name = g_path_get_basename(absolute ? absolute : path);
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        if (!snapshot_read(path, experiment, error))
            return NULL;
        FOR_EACH (host, experiment->hosts)
            host_map_ranks(&host->profile->facts, NULL, experiments->ranks);
        return g_steal_pointer(&experiment);
    }
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_DIR)) {
        g_set_error(error, THAPI_ERROR, ERROR_FAILED, _("%s is not a trace folder"), path);
        return NULL;
    }
    g_auto(TraceHosts) found = {0};
    if (!trace_find(path, experiments->options.jobs, &found, error))
        return NULL;
    FOR_EACH (host, found)
        vector_push(experiment->hosts, (Host){.source = *host});
    found.length = 0;
    return g_steal_pointer(&experiment);
}

/* An experiment of which nothing can be read is an error, and not merely incomplete. */
static bool check_readable(const Experiment *experiment, GError **error)
{
    const Loss *lost = &experiment->losses.of[LOSS_HOST];
    FOR_EACH (host, experiment->hosts)
        if (host_facts(host)->events > 0 || host_facts(host)->losses.of[LOSS_HOST].count == 0)
            return true;
    return FAIL(error, _("no trace in %s can be read: %s"), experiment->path,
                lost->detail ? lost->detail : "");
}

static bool load_all(Experiments *experiments, const ExperimentVector *found, unsigned keep,
                     unsigned optional, GError **error)
{
    bool is_loaded = deal_and_load(experiments, found, keep, optional, error);
    for (size_t i = 0; is_loaded && i < found->length; i++) {
        experiment_summarize(found->at[i]);
        is_loaded = check_readable(found->at[i], error);
    }
    return is_loaded;
}

/* What is left of a trace of samples, once its hosts have joined others, stays an experiment. */
static void join_samples(ExperimentVector *found)
{
    g_autofree bool *is_samples = g_new0(bool, found->length + 1);
    for (size_t i = 0; found->length > 1 && i < found->length; i++)
        is_samples[i] = experiment_has_only_samples(found->at[i]);
    for (size_t i = found->length; i-- > 0;) {
        Experiment *samples = found->at[i];
        g_autofree bool *joined = g_new0(bool, samples->hosts.length);
        for (size_t j = 0; is_samples[i] && j < found->length; j++)
            if (!is_samples[j] && found->at[j])
                experiment_join_samples(found->at[j], samples, joined);
        for (size_t host = samples->hosts.length; host-- > 0;) {
            if (joined[host]) {
                host_clear(&samples->hosts.at[host]);
                vector_remove(samples->hosts, host);
            }
        }
        if (samples->hosts.length == 0)
            g_clear_pointer(&found->at[i], experiment_free);
    }
    for (size_t i = found->length; i-- > 0;)
        if (!found->at[i])
            vector_remove(*found, i);
}

/* Returns an experiment of the same recordings, none of them loaded. */
static Experiment *copy_sources(const Experiment *original)
{
    Experiment *copy = g_new0(Experiment, 1);
    copy->path = g_strdup(original->path);
    copy->name = g_strdup(original->name);
    FOR_EACH (host, original->hosts) {
        TraceHost *source =
            &vector_push(copy->hosts, (Host){.source = {.name = g_strdup(host->source.name),
                                                        .bytes = host->source.bytes}})
                 ->source;
        losses_merge(&source->losses, &host->source.losses);
        FOR_EACH (recording, host->source.recordings)
            vector_push(source->recordings,
                        (Recording){g_ptr_array_ref(recording->folders), recording->bytes});
    }
    return copy;
}

/* Samples added later must join hosts that are loaded already, so those are then read afresh. */
static bool must_rejoin(const Experiments *experiments, const ExperimentVector *found)
{
    bool has_samples = false;
    FOR_EACH (experiment, experiments->list) {
        if ((*experiment)->is_snapshot)
            return false;
        has_samples = has_samples || experiment_has_only_samples(*experiment);
    }
    for (size_t i = 0; experiments->list.length > 0 && i < found->length; i++)
        has_samples = has_samples || experiment_has_only_samples(found->at[i]);
    return has_samples;
}

bool experiments_open(Experiments *experiments, const char *const *paths, bool replace,
                      unsigned keep, unsigned optional, GError **error)
{
    ExperimentVector found = {0};
    for (; *paths; paths++) {
        if (!*vector_push(found, find_experiment(experiments, *paths, error))) {
            found.length--;
            discard_all(experiments, &found);
            return false;
        }
    }
    if (!replace && must_rejoin(experiments, &found)) {
        size_t old_count = experiments->list.length;
        vector_extend(found, found.length + old_count);
        for (size_t i = found.length; i-- > 0;)
            found.at[i] =
                i < old_count ? copy_sources(experiments->list.at[i]) : found.at[i - old_count];
        replace = true;
    }
    join_samples(&found);
    bool is_loaded = load_all(experiments, &found, keep, optional, error);
    if (!is_loaded || replace)
        discard_all(experiments, is_loaded ? &experiments->list : &found);
    FOR_EACH (experiment, found)
        vector_push(experiments->list, *experiment);
    vector_free(found);
    deal_announce(experiments);
    return is_loaded;
}

bool experiments_reload(Experiments *experiments, unsigned keep, unsigned optional, GError **error)
{
    ExperimentVector fresh = {0};
    FOR_EACH (experiment, experiments->list)
        if (!(*experiment)->is_snapshot)
            vector_push(fresh, copy_sources(*experiment));
    bool is_loaded = load_all(experiments, &fresh, keep, optional, error);
    for (size_t i = 0, next = 0; is_loaded && next < fresh.length; i++) {
        Experiment *old = experiments->list.at[i];
        if (!old->is_snapshot) {
            experiments->list.at[i] = fresh.at[next];
            fresh.at[next++] = old;
        }
    }
    discard_all(experiments, &fresh);
    deal_announce(experiments);
    return is_loaded;
}

void experiments_map_ranks(Experiments *experiments, GHashTable *ranks)
{
    FOR_EACH (experiment, experiments->list)
        FOR_EACH (host, (*experiment)->hosts)
            host_map_ranks(&host->profile->facts, experiments->ranks, ranks);
    g_clear_pointer(&experiments->ranks, g_hash_table_unref);
    experiments->ranks = ranks;
    deal_announce(experiments);
}

unsigned experiments_recorded(const Experiments *experiments)
{
    unsigned recorded = 0;
    FOR_EACH (experiment, experiments->list)
        recorded |= (*experiment)->recorded;
    return recorded;
}

bool experiments_are_incomplete(const Experiments *experiments)
{
    FOR_EACH (experiment, experiments->list)
        if (losses_have_damage(&(*experiment)->losses))
            return true;
    return false;
}

HostList experiments_hosts(const Experiments *experiments)
{
    VECTOR(const HostFacts *) all = {0};
    FOR_EACH (experiment, experiments->list)
        FOR_EACH (host, (*experiment)->hosts)
            vector_push(all, host_facts(host));
    return (HostList){all.at, all.length};
}

bool recorded_check(unsigned recorded, unsigned needed, const char *what, GError **error)
{
    static const struct {
        Recorded bit;
        const char *lack;
    } lacks[] = {
        {RECORDED_ENERGY, N_("energy counters, which this trace lacks; record them with iprof -s "
                             "--no-analysis, or with thapi-sample")},
        {RECORDED_FREQUENCY,
         N_("frequency samples, which this trace lacks; record them with iprof -s --no-analysis")},
        {RECORDED_CPU_ENERGY,
         N_("CPU energy counters, which this trace lacks; record them with thapi-sample")},
        {RECORDED_NESTING | RECORDED_TIMES,
         N_("single calls and their times, which the aggreg form lacks; record them with iprof "
            "--no-analysis or iprof -l")},
        {RECORDED_DEVICE, N_("timed device operations, which this trace lacks; record them with "
                             "iprof --no-analysis, without --no-profile")},
        {RECORDED_SUBMISSION, N_("the call that submitted each operation, which saved forms lack; "
                                 "record it with iprof --no-analysis")},
        {RECORDED_SPANS,
         N_("the spans of single calls, which a snapshot lacks; open the trace itself")},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(lacks); i++)
        if (needed & ~recorded & lacks[i].bit)
            /* TRANSLATORS: the first %s is a metric or command, the second what it needs. */
            return FAIL(error, _("%s needs %s"), what, _(lacks[i].lack));
    return true;
}

bool path_names_trace(const char *path)
{
    if (!g_file_test(path, G_FILE_TEST_IS_DIR))
        return file_is_snapshot(path);
    /* A folder that is written as a path is meant as one, even if it holds no trace. */
    g_auto(TraceHosts) hosts = {0};
    return strchr(path, '/') || trace_find(path, 1, &hosts, NULL);
}
