#include "experiment/join.h"

static Binding bind_nothing(void *data G_GNUC_UNUSED, const EventClass *class G_GNUC_UNUSED)
{
    return (Binding){0};
}

static void note_calls(void *data, uint64_t stream_class G_GNUC_UNUSED, const char *name)
{
    bool *has_calls = data;
    const Backend *backend = *has_calls ? NULL : backend_of_event(name);
    *has_calls = !backend || !backend->only_samples;
}

bool experiment_has_only_samples(const Experiment *experiment)
{
    const bool at_once = true;
    bool has_calls = experiment->is_snapshot;
    FOR_EACH (host, experiment->hosts) {
        for (size_t i = 0; i < host->source.recordings.length && !has_calls; i++) {
            ReadSummary summary = {0};
            EventSink sink = {
                .declare = note_calls, .bind = bind_nothing, .data = &has_calls, .stop = &at_once};
            has_calls |= !recording_read(&host->source.recordings.at[i], READER_DIRECT, &sink,
                                         &summary, NULL);
            losses_clear(&summary.losses);
        }
    }
    return !has_calls;
}

static void find_times(const Recording *recordings, size_t count, ReadSummary *summary)
{
    for (size_t i = 0; i < count; i++)
        recording_read(&recordings[i], READER_DIRECT, &(EventSink){.bind = bind_nothing}, summary,
                       NULL);
    losses_clear(&summary->losses);
}

static bool join_host(TraceHost *host, const TraceHost *samples)
{
    ReadSummary own = {0};
    size_t own_count = host->recordings.length;
    find_times(host->recordings.at, own_count, &own);
    FOR_EACH (recording, samples->recordings) {
        ReadSummary theirs = {0};
        find_times(recording, 1, &theirs);
        if (theirs.begin_ns < own.end_ns && own.begin_ns < theirs.end_ns) {
            vector_push(host->recordings,
                        (Recording){g_ptr_array_ref(recording->folders), recording->bytes});
            host->bytes += recording->bytes;
        }
    }
    return host->recordings.length > own_count;
}

bool experiment_join_samples(Experiment *experiment, const Experiment *samples, bool *joined)
{
    bool any = false;
    size_t next = 0; /* Both lists are in order of name. */
    FOR_EACH (host, experiment->hosts) {
        while (next < samples->hosts.length &&
               strcmp(samples->hosts.at[next].source.name, host->source.name) < 0)
            next++;
        if (next < samples->hosts.length &&
            g_str_equal(samples->hosts.at[next].source.name, host->source.name) &&
            join_host(&host->source, &samples->hosts.at[next].source))
            any = joined[next] = true;
    }
    return any;
}
