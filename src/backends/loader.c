/* loader.c: runs the back ends over the recordings of one host. */
#include "backends/calls.h"

#define PROVIDER_PREFIX "lttng_ust_"

/* Events whose being declared shows how a host was traced. */
static const struct {
    const char *name;
    TracingMode mode;
} mode_signs[] = {
    {"lttng_ust_ze_sampling:gpu_energy", MODE_SAMPLING},
    {"lttng_ust_ze_profiling:event_profiling", MODE_PROFILING},
    {"lttng_ust_cuda_profiling:event_profiling", MODE_PROFILING},
    {"lttng_ust_opencl_profiling:event_profiling", MODE_PROFILING},
    {"lttng_ust_ze:zeKernelCreate_entry", MODE_LEVEL_ZERO},
    {"lttng_ust_ze:zeCommandQueueSynchronize_entry", MODE_WAITS},
    {"lttng_ust_ze:zeKernelSetArgumentValue_entry", MODE_SETTERS},
};

const char *event_interned_text(const Event *event, Field field)
{
    Bytes bytes = event_text(event, field);
    g_autofree char *text = g_strndup((const char *)bytes.data, bytes.size);
    return g_intern_string(text);
}

void *loader_alloc(Loader *loader, size_t size)
{
    void *block = g_malloc0(size);
    g_ptr_array_add(loader->closures, block);
    return block;
}

Source loader_source(Loader *loader, const EventClass *class)
{
    loader->profile->facts.recorded |= RECORDED_NESTING | RECORDED_TIMES | RECORDED_SUBMISSION;
    Field pid = event_class_number(class, "vpid");
    Field tid = event_class_number(class, "vtid");
    bool adjoin = pid.width == 4 && tid.width == 4 && pid.part == 0 && tid.part == 0 &&
                  tid.offset == pid.offset + 4;
    return (Source){loader->recorder, pid, tid, adjoin ? pid.offset : NO_INDEX};
}

uint32_t loader_function(Loader *loader, const Backend *backend, Kind kind, const char *name,
                         size_t size)
{
    size_t known = loader->profile->functions.length;
    uint32_t index = recorder_function(loader->recorder, kind, g_intern_string(backend->name), name,
                                       size, ROLE_CALL);
    Function *function = &loader->profile->functions.at[index];
    if (index >= known)
        function->role = backend_role(backend, kind, function->name);
    return index;
}

uint32_t loader_kernel(Loader *loader, const Backend *backend, Bytes name)
{
    return name.size
               ? loader_function(loader, backend, KIND_DEVICE, (const char *)name.data, name.size)
               : NO_INDEX;
}

uint32_t loader_phase(Loader *loader, const char *backend, Bytes first, char separator,
                      Bytes second)
{
    GString *name = loader->joined_name;
    size_t size = first.size + 1 + second.size;
    if (size > name->len)
        g_string_set_size(name, size);
    memcpy(name->str, first.data, first.size);
    name->str[first.size] = separator;
    memcpy(name->str + first.size + 1, second.data, second.size);
    return recorder_function(loader->recorder, KIND_HOST, backend, name->str, size, ROLE_PHASE);
}

uint32_t loader_numbered_device(Loader *loader, const Backend *backend, uint64_t number)
{
    /* Cards are numbered in order of id, so the lower ones must be there too. */
    uint8_t id[DEVICE_ID_BYTES] = {UINT8_MAX, UINT8_MAX, (uint8_t)backend->saved_id};
    uint32_t device = NO_INDEX;
    for (unsigned lower = 0; lower <= number && number <= UINT8_MAX; lower++) {
        id[3] = (uint8_t)lower;
        device = facts_device(&loader->profile->facts, id);
    }
    return device;
}

void loader_set_form(Loader *loader, TraceForm form)
{
    loader->profile->facts.form = loader->hindsight->form = MAX(loader->hindsight->form, form);
    if (loader->has_raw_calls || (loader->has_raw_samples && form == FORM_AGGREG))
        loader_read_again(loader);
}

void loader_read_again(Loader *loader)
{
    loader->must_read_again = loader->recorder->stop = true;
}

void hindsight_clear(Hindsight *hindsight)
{
    id_map_clear(&hindsight->marks);
    g_clear_pointer(&hindsight->mappings, g_array_unref);
}

static void on_declared(void *data, uint64_t stream_class, const char *name)
{
    Loader *loader = data;
    for (size_t i = 0; i < G_N_ELEMENTS(mode_signs); i++)
        if (g_str_equal(name, mode_signs[i].name))
            loader->profile->facts.mode |= mode_signs[i].mode;
    if (id_map_get(&loader->call_streams, stream_class) != true) {
        const Backend *backend = backend_of_event(name);
        id_map_set(&loader->call_streams, stream_class, !backend || !backend->only_samples);
    }
}

static void *state_of(Loader *loader, const Backend *backend)
{
    void *state = g_hash_table_lookup(loader->states, backend);
    if (!state) {
        state = loader_alloc(loader, MAX(1, backend->state_size));
        g_hash_table_insert(loader->states, (Backend *)backend, state);
    }
    return state;
}

/* THAPI names a call's status after its provider, as in hipResult. */
static Binding bind_unknown(Loader *loader, const EventClass *class, const char *name)
{
    const char *provider =
        class->name +
        (g_str_has_prefix(class->name, PROVIDER_PREFIX) ? strlen(PROVIDER_PREFIX) : 0);
    g_autofree char *backend_name = g_strndup(provider, strcspn(provider, ":"));
    /* The exits of a back end that we know rely on what its own entries keep. */
    if (backend_named(backend_name))
        return (Binding){0};
    g_autofree char *result_field = g_strconcat(backend_name, "Result", NULL);
    const Backend backend = {.name = backend_name, .result_fields = {result_field}};
    Call call;
    return call_describe(&call, loader, &backend, class, name) ? call_bind(loader, &call)
                                                               : (Binding){0};
}

/* Beside a saved form lies a raw trace of the events that iprof had no use for. Nor have we, but
 * for the samples of another recorder, where there are times to set them against. */
static bool is_leftover(Loader *loader, const Backend *backend)
{
    bool is_sample = backend && backend->only_samples;
    if (backend && backend->is_form)
        return false;
    if (loader->hindsight->form > (is_sample ? FORM_INTERVAL : FORM_RAW))
        return true;
    *(is_sample ? &loader->has_raw_samples : &loader->has_raw_calls) = true;
    return false;
}

static Binding on_class(void *data, const EventClass *class)
{
    Loader *loader = data;
    const Backend *backend = backend_of_event(class->name);
    const char *colon = strchr(class->name, ':');
    const char *name = colon ? colon + 1 : class->name;
    if (is_leftover(loader, backend))
        return (Binding){0};
    if (!backend)
        return bind_unknown(loader, class, name);
    if (backend->bind)
        return backend->bind(state_of(loader, backend), loader, class, name);
    Call call;
    return call_describe(&call, loader, backend, class, name) ? call_bind(loader, &call)
                                                              : (Binding){0};
}

typedef enum { AT_GAP, AT_FINISH, AT_CLEAR } Moment;

static void tell_backends(Loader *loader, Moment moment)
{
    size_t count = 0;
    const Backend *const *backends = backends_all(&count);
    for (size_t i = 0; i < count; i++) {
        void *state = g_hash_table_lookup(loader->states, backends[i]);
        if (state && moment == AT_GAP && backends[i]->gap)
            backends[i]->gap(state, loader);
        if (state && moment == AT_FINISH && backends[i]->finish)
            backends[i]->finish(state, loader);
        if (state && moment == AT_CLEAR && backends[i]->clear)
            backends[i]->clear(state);
    }
}

static void on_gap(void *data, bool opens, int64_t time_ns, uint64_t stream_class)
{
    Loader *loader = data;
    /* The sampler has a channel of its own, and its counters are cumulative. */
    if (id_map_get(&loader->call_streams, stream_class) == false)
        return;
    tell_backends(loader, AT_GAP);
    recorder_gap(loader->recorder, opens, time_ns);
}

typedef struct {
    const char *host_name;
    const Recording *recordings;
    size_t count;
    const LoaderOptions *options;
    Hindsight *hindsight;
    ReaderKind *readers; /* By recording: the one to use. */
    GError **lacks;      /* By recording: what the direct reader lacks. */
} Job;

/* Returns false for an error that ends the load. */
static bool read_recording(Loader *loader, const Job *job, size_t index, GError **error)
{
    HostFacts *facts = &loader->profile->facts;
    EventSink sink = {on_declared, on_class, on_gap, loader, &loader->recorder->stop};
    ReadSummary summary = {0};
    g_autoptr(GError) cause = NULL;
    id_map_clear(&loader->call_streams);
    recording_read(&job->recordings[index], job->readers[index], &sink, &summary, &cause);
    recorder_end_recording(loader->recorder, summary.end_ns);
    facts->events += summary.events;
    facts->by_babeltrace |= job->readers[index] == READER_BABELTRACE;
    if (summary.end_ns) {
        facts->begin_ns =
            facts->begin_ns ? MIN(facts->begin_ns, summary.begin_ns) : summary.begin_ns;
        facts->end_ns = MAX(facts->end_ns, summary.end_ns);
    }
    losses_merge(&facts->losses, &summary.losses);
    losses_clear(&summary.losses);

    if (error_is(cause, ERROR_CANCELLED)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    if (error_is(cause, ERROR_UNSUPPORTED) && job->readers[index] == READER_ANY) {
        job->readers[index] = READER_BABELTRACE;
        job->lacks[index] = g_steal_pointer(&cause);
        loader_read_again(loader);
    } else if (cause) {
        if (job->lacks[index])
            g_prefix_error(&cause, "%s; ", job->lacks[index]->message);
        losses_add(&facts->losses, LOSS_HOST, 1, cause->message);
    }
    return true;
}

/* Returns NULL with no error if the host must be read again. */
static Profile *attempt(const Job *job, GError **error)
{
    const LoaderOptions *options = job->options;
    g_autoptr(Profile) profile = profile_new(job->host_name);
    g_autoptr(Recorder) recorder = recorder_new(profile, options->keep | options->optional);
    recorder->optional = options->optional & ~options->keep & (KEEP_FRAMES | KEEP_PHASES);
    recorder->most_spans = options->most_bytes / sizeof(Span);
    /* Samples may be in another recording than the operations. */
    if (job->count > 1)
        recorder->keep |= KEEP_OPERATIONS;
    if (options->keep & (KEEP_FRAMES | KEEP_PHASES))
        recorder->optional = 0;
    else if (recorder->optional && !(options->keep & KEEP_OPERATIONS) && job->count == 1)
        recorder->optional |= KEEP_OPERATIONS;
    unsigned asked = recorder->keep;
    Loader loader = {.recorder = recorder,
                     .profile = profile,
                     .hindsight = job->hindsight,
                     .symbols = options->symbols,
                     .joined_name = g_string_new(NULL),
                     .states = g_hash_table_new(NULL, NULL),
                     .closures = g_ptr_array_new_with_free_func(g_free)};
    bool is_read = true;
    for (size_t i = 0; i < job->count && is_read && !recorder->stop; i++)
        is_read = read_recording(&loader, job, i, error);
    if (is_read && !recorder->stop)
        tell_backends(&loader, AT_FINISH);
    tell_backends(&loader, AT_CLEAR);
    g_hash_table_unref(loader.states);
    g_ptr_array_unref(loader.closures);
    g_string_free(loader.joined_name, TRUE);
    id_map_clear(&loader.call_streams);
    if (!is_read || loader.must_read_again || !recorder_finish(recorder, error))
        return NULL;
    if (profile->facts.form != FORM_AGGREG)
        profile->facts.recorded |= RECORDED_SPANS;
    /* Operations that were kept only from the first energy sample on serve no query. */
    profile->kept = (asked & ~recorder->given_up & ~(unsigned)KEEP_ACTIVITY) | KEEP_SAMPLES;
    return g_steal_pointer(&profile);
}

Profile *loader_load(const char *host_name, const Recording *recordings, size_t count,
                     const LoaderOptions *options, Hindsight *hindsight, GError **error)
{
    g_autofree ReaderKind *readers = g_new(ReaderKind, count + 1);
    g_autofree GError **lacks = g_new0(GError *, count + 1);
    for (size_t i = 0; i < count; i++)
        readers[i] = options->reader;
    const Job job = {host_name, recordings, count, options, hindsight, readers, lacks};
    GError *failure = NULL;
    Profile *profile = NULL;
    /* Each new attempt follows from something learned, which is learned only once. */
    while (!profile && !failure)
        profile = attempt(&job, &failure);
    for (size_t i = 0; i < count; i++)
        g_clear_error(&lacks[i]);
    if (failure)
        g_propagate_prefixed_error(error, failure, "%s: ", host_name);
    return profile;
}
