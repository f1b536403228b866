/* cuda.c: the CUDA driver and runtime. Only the driver's tracer times operations. */
#include "backends/result-names.h"
#include "backends/sizes.h"
#include "backends/submissions.h"

extern const Backend cuda_backend;

enum { NOT_READY = 600, STREAM_LEGACY = 1, STREAM_PER_THREAD = 2 };

/* A stream. A context is known by its default stream. */
typedef struct {
    uint32_t place;
    int64_t free_ns; /* When its last timed operation ended. */
} Stream;

typedef struct {
    Loader *loader;
    Submissions submissions;
    HandleMap kernels;                /* To functions. */
    HandleMap devices;                /* To cards, where the trace has their UUIDs. */
    HandleMap contexts, stream_index; /* To streams. */
    IdMap thread_streams;             /* From (thread, context) to a per-thread default stream. */
    VECTOR(Stream) streams;
    VECTOR(IndexVector) context_stacks; /* By thread. */
} Cuda;

/* The start of CUlaunchConfig. */
typedef struct {
    uint32_t grid[3], block[3], shared_bytes;
    uint64_t stream;
} LaunchConfig;

/* A call that may submit an operation. */
typedef struct {
    Call call;
    Cuda *cuda;
    Size size;
    Field stream, kernel, config, grid[3], block[3];
    bool is_per_thread; /* Stream 0 is the thread's own. */
    uint32_t function;  /* Of an operation that is named after the call. */
} Task;

static uint32_t add_stream(Cuda *cuda, uint32_t place)
{
    vector_push(cuda->streams, (Stream){.place = place});
    return (uint32_t)cuda->streams.length - 1;
}

static uint32_t place_of(const Cuda *cuda, uint32_t stream)
{
    return stream == NO_INDEX ? NO_INDEX : cuda->streams.at[stream].place;
}

static IndexVector *contexts_of(Cuda *cuda, const Track *track)
{
    vector_extend(cuda->context_stacks, (size_t)track->thread + 1);
    return &cuda->context_stacks.at[track->thread];
}

static uint32_t current_context(Cuda *cuda, const Track *track)
{
    const IndexVector *stack = contexts_of(cuda, track);
    return stack->length ? vector_last(*stack) : NO_INDEX;
}

static void push_context(Cuda *cuda, const Track *track, uint64_t handle)
{
    IndexVector *stack = contexts_of(cuda, track);
    vector_push(*stack, handle_get(&cuda->contexts, track->process, handle));
}

static void pop_context(Cuda *cuda, const Track *track)
{
    IndexVector *stack = contexts_of(cuda, track);
    stack->length -= stack->length > 0;
}

static void add_context(Cuda *cuda, const Track *track, uint64_t handle, uint64_t device)
{
    uint32_t card = handle_get(&cuda->devices, track->process, device);
    if (card == NO_INDEX)
        card = loader_numbered_device(cuda->loader, &cuda_backend, device);
    uint32_t place = facts_place(&cuda->loader->profile->facts, card, WHOLE_CARD);
    uint32_t known = handle_get(&cuda->contexts, track->process, handle);
    if (known == NO_INDEX || place_of(cuda, known) != place)
        handle_set(&cuda->contexts, track->process, handle, add_stream(cuda, place));
}

static void on_device(void *closure, const Event *event)
{
    const RuleClass *class = closure;
    Cuda *cuda = class->state;
    HostFacts *facts = &cuda->loader->profile->facts;
    uint8_t uuid[DEVICE_ID_BYTES];
    uint32_t card = event_struct(event, class->fields[1], uuid, sizeof uuid)
                        ? facts_device(facts, uuid)
                        : NO_INDEX;
    handle_set(&cuda->devices, rule_track(class, event)->process, rule_number(class, event, 0),
               card);
    if (card != NO_INDEX)
        facts->devices.at[card].model = event_interned_text(event, class->fields[2]);
}

ON_CALL_SUCCESS(on_context_retained)
{
    add_context(class->state, track, rule_number(class, exit, 0), kept[0]);
}

ON_CALL_SUCCESS(on_context_created)
{
    add_context(class->state, track, rule_number(class, exit, 0), kept[0]);
    push_context(class->state, track, rule_number(class, exit, 0));
}

ON_CALL_SUCCESS(on_context_set)
{
    pop_context(class->state, track);
    if (kept[0])
        push_context(class->state, track, kept[0]);
}

ON_CALL_SUCCESS(on_context_pushed)
{
    push_context(class->state, track, kept[0]);
}

ON_CALL_SUCCESS(on_context_popped)
{
    pop_context(class->state, track);
}

ON_CALL_SUCCESS(on_context_destroyed)
{
    Cuda *cuda = class->state;
    if (current_context(cuda, track) == handle_get(&cuda->contexts, track->process, kept[0]))
        pop_context(cuda, track);
}

ON_CALL_SUCCESS(on_stream_created)
{
    Cuda *cuda = class->state;
    handle_set(&cuda->stream_index, track->process, rule_number(class, exit, 0),
               add_stream(cuda, place_of(cuda, current_context(cuda, track))));
}

static void on_kernel_sought(void *closure, const Event *event)
{
    const RuleClass *class = closure;
    const Cuda *cuda = class->state;
    call_enter(&class->call, rule_track(class, event), event)->arguments[0] =
        loader_kernel(cuda->loader, &cuda_backend, event_text(event, class->fields[0]));
}

ON_CALL_SUCCESS(on_kernel_found)
{
    Cuda *cuda = class->state;
    handle_set(&cuda->kernels, track->process, rule_number(class, exit, 0), (uint32_t)kept[0]);
}

ON_CALL_SUCCESS(on_function_of_kernel)
{
    Cuda *cuda = class->state;
    handle_set(&cuda->kernels, track->process, rule_number(class, exit, 0),
               handle_get(&cuda->kernels, track->process, kept[0]));
}

static uint32_t stream_of(const Task *task, const Track *track, uint64_t handle)
{
    Cuda *cuda = task->cuda;
    uint32_t stream = handle > STREAM_PER_THREAD
                          ? handle_get(&cuda->stream_index, track->process, handle)
                          : NO_INDEX;
    if (stream != NO_INDEX)
        return stream;
    uint32_t context = current_context(cuda, track);
    if (handle == STREAM_LEGACY || (handle == 0 && !task->is_per_thread))
        return context;
    if (handle > STREAM_PER_THREAD) { /* Its creation was not traced. */
        stream = add_stream(cuda, place_of(cuda, context));
        handle_set(&cuda->stream_index, track->process, handle, stream);
        return stream;
    }
    stream = id_map_get(&cuda->thread_streams, id_pair(track->thread, context));
    if (stream == NO_INDEX) {
        stream = add_stream(cuda, place_of(cuda, context));
        id_map_set(&cuda->thread_streams, id_pair(track->thread, context), stream);
    }
    return stream;
}

/* A copy of the runtime calls one of the driver, and the bytes count once. */
static void take_bytes_from_caller(const Profile *profile, Frame *frame)
{
    Frame *caller = frame - 1;
    if (caller->counts >= COUNTS_BYTES && profile_function_of(profile, caller->cell)->backend ==
                                              profile_function_of(profile, frame->cell)->backend)
        caller->counts &= ~(unsigned)(COUNTS_BYTES | COUNTS_TRAFFIC | COUNTS_UNSIZED);
}

static void on_task(void *closure, const Event *event)
{
    const Task *task = closure;
    Cuda *cuda = task->cuda;
    Track *track = source_track(&task->call.source, event);
    Frame *frame = call_enter(&task->call, track, event);
    if (task->size.counts) {
        size_measure(&task->size, event, frame);
        take_bytes_from_caller(cuda->loader->profile, frame);
    }
    LaunchConfig config = {.stream = event_u64(event, task->stream)};
    if (!event_struct(event, task->config, &config, sizeof config)) {
        for (size_t i = 0; i < G_N_ELEMENTS(config.grid); i++) {
            config.grid[i] = (uint32_t)event_u64(event, task->grid[i]);
            config.block[i] = (uint32_t)event_u64(event, task->block[i]);
        }
    }
    Submission *draft = submissions_draft(&cuda->submissions, track);
    uint32_t kernel = field_exists(task->kernel) ? handle_get(&cuda->kernels, track->process,
                                                              event_u64(event, task->kernel))
                                                 : NO_INDEX;
    draft->queue = stream_of(task, track, config.stream);
    draft->operation.function = kernel != NO_INDEX ? kernel : task->function;
    draft->operation.place = place_of(cuda, draft->queue);
    memcpy(draft->operation.detail.launch.groups, config.grid, sizeof config.grid);
    memcpy(draft->operation.detail.launch.group_size, config.block, sizeof config.block);
}

static void on_profiling(void *closure, const Event *event)
{
    const RuleClass *class = closure;
    Submissions *submissions = &((Cuda *)class->state)->submissions;
    Track *track = rule_track(class, event);
    submissions_tie(submissions, class->call.source.recorder, track,
                    submissions_slot(submissions, track, rule_number(class, event, 0)));
}

/* A result has a duration but no start. The operations of one stream cannot overlap, so each is
 * taken to begin when it is submitted or when the one before it ends. */
static void on_result(void *closure, const Event *event)
{
    const RuleClass *class = closure;
    Cuda *cuda = class->state;
    EventSlot *slot = submissions_slot(&cuda->submissions, rule_track(class, event),
                                       rule_number(class, event, 0));
    uint64_t status = rule_number(class, event, 1);
    if (!slot->waiting.token || status == NOT_READY)
        return;
    double duration_ns = event_real(event, class->fields[2]) * 1e6;
    Timing timing = {.is_known = status == 0 && duration_ns >= 0 &&
                                 duration_ns < (double)LONGEST_DURATION_NS,
                     .seen_ns = event->time_ns};
    Stream unknown = {0};
    Stream *stream =
        slot->waiting.queue == NO_INDEX ? &unknown : &cuda->streams.at[slot->waiting.queue];
    timing.duration_ns = timing.is_known ? (int64_t)duration_ns : 0;
    timing.delay_ns = MAX(0, stream->free_ns - slot->waiting.operation.submit_ns);
    int64_t end_ns = submissions_complete(class->call.source.recorder, slot, &timing);
    stream->free_ns = MAX(stream->free_ns, end_ns);
}

static const EventRule rules[] = {
    {"event_profiling", on_profiling, {"hStart"}},
    {"event_profiling_results", on_result, {"hStart", "status", "milliseconds"}},
    {"device", on_device, {"device", "uuid[]", "name[]"}},

    {"cuDevicePrimaryCtxRetain*_entry", NULL, {"dev"}},
    {"cuDevicePrimaryCtxRetain*_exit", on_context_retained, {"pctx_val"}},
    {"cuCtxCreate*_entry", NULL, {"dev"}},
    {"cuCtxCreate*_exit", on_context_created, {"pctx_val"}},
    {"cuCtxSetCurrent*_entry", NULL, {"ctx"}},
    {"cuCtxSetCurrent*_exit", on_context_set},
    {"cuCtxPushCurrent*_entry", NULL, {"ctx"}},
    {"cuCtxPushCurrent*_exit", on_context_pushed},
    {"cuCtxPopCurrent*_exit", on_context_popped},
    {"cuCtxDestroy*_entry", NULL, {"ctx"}},
    {"cuCtxDestroy*_exit", on_context_destroyed},
    {"cuStreamCreate*_exit", on_stream_created, {"phStream_val"}},

    {"cuModuleGetFunction_entry", on_kernel_sought, {"name_val[]"}},
    {"cuModuleGetFunction_exit", on_kernel_found, {"hfunc_val"}},
    {"cuLibraryGetKernel_entry", on_kernel_sought, {"name_val[]"}},
    {"cuLibraryGetKernel_exit", on_kernel_found, {"pKernel_val"}},
    {"cuKernelGetFunction_entry", NULL, {"kernel"}},
    {"cuKernelGetFunction_exit", on_function_of_kernel, {"pFunc_val"}},
    {0},
};

static const SizeRule size_rules[] = {
    {"cuMemcpy*", {"ByteCount"}},
    {"cuMemcpy*", {"pCopy_val[]"}},
    {"cudaMemcpy2D*", {"width", "height"}},
    {"cudaMemcpy3D*", {"p_val[]"}},
    {"cudaMemcpy*Batch*"},
    {"cudaMemcpy*", {"count"}},
    {"cuMemcpy*"},
    {"cudaMemcpy*"},
    {0},
};

static Binding bind_task(Cuda *cuda, const Call *call, const EventClass *class)
{
    static const char *const grid[] = {"gridDimX", "gridDimY", "gridDimZ"};
    static const char *const block[] = {"blockDimX", "blockDimY", "blockDimZ"};
    const char *name = call_name(call);
    Task task = {
        .call = *call,
        .cuda = cuda,
        .size = size_describe(size_rules, &cuda_backend, call, class),
        .stream = event_class_number(class, "hStream"),
        .kernel = event_class_number(class, "f"),
        .config = event_class_run(class, "config_val"),
        .is_per_thread = g_str_has_suffix(name, "_ptsz") || g_str_has_suffix(name, "_ptds"),
        .function = loader_function(cuda->loader, &cuda_backend, KIND_DEVICE, name, strlen(name))};
    for (size_t i = 0; i < G_N_ELEMENTS(grid); i++) {
        task.grid[i] = event_class_number(class, grid[i]);
        task.block[i] = event_class_number(class, block[i]);
    }
    return call_bind_with(cuda->loader, on_task, &task, sizeof task);
}

static Binding bind(void *state, Loader *loader, const EventClass *class, const char *name)
{
    static const char *const tasks[] = {"cuLaunch", "cuGraphLaunch", "cuMemcpy", "cuMemset",
                                        "cuMemPrefetch"};
    Cuda *cuda = state;
    Call call = {0};
    cuda->loader = loader;
    CallEdge edge = call_describe(&call, loader, &cuda_backend, class, name);
    Binding binding = rules_bind(rules, cuda, &call, loader, class, name);
    if (binding.handler || edge == NOT_A_CALL)
        return binding;
    for (size_t i = 0; i < G_N_ELEMENTS(tasks) && edge == CALL_ENTRY; i++)
        if (g_str_has_prefix(name, tasks[i]))
            return bind_task(cuda, &call, class);
    return size_bind(size_rules, &cuda_backend, loader, &call, class);
}

static void abandon(void *state, Loader *loader)
{
    submissions_abandon(&((Cuda *)state)->submissions, loader->recorder);
}

static void clear(void *state)
{
    Cuda *cuda = state;
    submissions_clear(&cuda->submissions);
    handle_map_clear(&cuda->kernels);
    handle_map_clear(&cuda->devices);
    handle_map_clear(&cuda->contexts);
    handle_map_clear(&cuda->stream_index);
    id_map_clear(&cuda->thread_streams);
    vector_free(cuda->streams);
    FOR_EACH (stack, cuda->context_stacks)
        vector_free(*stack);
    vector_free(cuda->context_stacks);
}

const Backend cuda_backend = {
    .name = "cuda",
    .saved_id = 3,
    .level = 1,
    .providers = (const char *const[]){"lttng_ust_cuda", "lttng_ust_cuda_profiling",
                                       "lttng_ust_cuda_properties", "lttng_ust_cudart", NULL},
    .result_fields = {"cuResult", "cudaResult"},
    .benign_result = NOT_READY,
    .result_name = cuda_result_name,
    .call_roles = (const RoleRule[]){{"cu*Synchronize*", ROLE_WAIT},
                                     {"cu*StreamQuery*", ROLE_POLL},
                                     {"cu*EventQuery*", ROLE_POLL},
                                     {"cu*Graph*Node*", ROLE_CALL},
                                     {"cu*Memcpy*Async*", ROLE_SUBMIT},
                                     {"cu*Memcpy*", ROLE_WAIT},
                                     {"cu*Memset*", ROLE_SUBMIT},
                                     {"cu*MemPrefetch*", ROLE_SUBMIT},
                                     {"cu*Launch*", ROLE_SUBMIT},
                                     {"cuMem*Alloc*", ROLE_ALLOCATE},
                                     {"cuMemFree*", ROLE_ALLOCATE},
                                     {"cudaMalloc*", ROLE_ALLOCATE},
                                     {"cudaHostAlloc", ROLE_ALLOCATE},
                                     {"cudaFree*", ROLE_ALLOCATE},
                                     {"cuModuleLoad*", ROLE_BUILD},
                                     {"cuLibraryLoad*", ROLE_BUILD},
                                     {"cuLink*", ROLE_BUILD},
                                     {"cuInit", ROLE_STARTUP},
                                     {"cuGetProcAddress*", ROLE_STARTUP},
                                     {"cuDeviceGet*", ROLE_STARTUP},
                                     {"cuDevicePrimaryCtxRe*", ROLE_STARTUP},
                                     {"cuCtxCreate*", ROLE_STARTUP},
                                     {"cuCtxDestroy*", ROLE_STARTUP},
                                     {"__cuda*egister*", ROLE_STARTUP},
                                     {0}},
    .operation_roles = (const RoleRule[]){{"cuMemcpy*", ROLE_COPY},
                                          {"cuMemset*", ROLE_OPERATION},
                                          {"cuMemPrefetch*", ROLE_OPERATION},
                                          {"cuLaunchHostFunc*", ROLE_OPERATION},
                                          {0}},
    .state_size = sizeof(Cuda),
    .bind = bind,
    .gap = abandon,
    .finish = abandon,
    .clear = clear,
};
