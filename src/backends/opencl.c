/* opencl.c: OpenCL calls, and the commands that they enqueue. */
#include "backends/result-names.h"
#include "backends/sizes.h"
#include "backends/submissions.h"

extern const Backend opencl_backend;

/* The trace has no UUIDs, so a card is known by its turn among the devices of its process. */
typedef struct {
    uint32_t number;
    int32_t tile;
    const char *model;
} ClDevice;

typedef struct {
    Loader *loader;
    Submissions submissions;
    HandleMap kernels; /* To functions. */
    HandleMap queues;  /* To places. */
    HandleMap device_index;
    VECTOR(ClDevice) devices;
    IndexVector device_counts; /* By process. */
} OpenCl;

typedef struct {
    Call call;
    OpenCl *cl;
    Size size;
    Field queue, kernel, global_size, local_size;
    uint32_t function; /* Of an operation that is named after the call. */
} Enqueue;

static ClDevice *device_of(OpenCl *cl, const Track *track, uint64_t handle)
{
    uint32_t index = handle_get(&cl->device_index, track->process, handle);
    if (index != NO_INDEX)
        return &cl->devices.at[index];
    handle_set(&cl->device_index, track->process, handle, (uint32_t)cl->devices.length);
    vector_extend(cl->device_counts, (size_t)track->process + 1);
    return vector_push(cl->devices,
                       (ClDevice){cl->device_counts.at[track->process]++, WHOLE_CARD, NULL});
}

static void on_device_name(void *closure, const Event *event)
{
    const RuleClass *class = closure;
    device_of(class->state, rule_track(class, event), rule_number(class, event, 0))->model =
        event_interned_text(event, class->fields[1]);
}

/* The parts of a card are its tiles; the parts of a tile stay that tile. */
ON_CALL_SUCCESS(on_device_divided)
{
    const ClDevice whole = *device_of(class->state, track, kept[0]);
    size_t count = MIN(event_length(exit, class->fields[0]), rule_number(class, exit, 1));
    for (size_t i = 0; i < count; i++) {
        ClDevice *part = device_of(class->state, track, event_element(exit, class->fields[0], i));
        *part = whole;
        if (whole.tile == WHOLE_CARD)
            part->tile = (int32_t)i;
    }
}

ON_CALL_SUCCESS(on_queue_created)
{
    OpenCl *cl = class->state;
    HostFacts *facts = &cl->loader->profile->facts;
    const ClDevice *device = device_of(cl, track, kept[0]);
    uint32_t card = loader_numbered_device(cl->loader, &opencl_backend, device->number);
    if (card != NO_INDEX && device->model)
        facts->devices.at[card].model = device->model;
    handle_set(&cl->queues, track->process, rule_number(class, exit, 0),
               facts_place(facts, card, device->tile));
}

static void on_kernel_info(void *closure, const Event *event)
{
    const RuleClass *class = closure;
    OpenCl *cl = class->state;
    handle_set(&cl->kernels, rule_track(class, event)->process, rule_number(class, event, 0),
               loader_kernel(cl->loader, &opencl_backend, event_text(event, class->fields[1])));
}

ON_CALL_SUCCESS(on_kernel_cloned)
{
    OpenCl *cl = class->state;
    handle_set(&cl->kernels, track->process, rule_number(class, exit, 0),
               handle_get(&cl->kernels, track->process, kept[0]));
}

/* Without a local size the driver chooses the groups, and the launch stays unknown. */
static void describe_launch(const Enqueue *enqueue, const Event *event, Launch *launch)
{
    size_t dimensions =
        MIN(event_length(event, enqueue->global_size), event_length(event, enqueue->local_size));
    for (size_t i = 0; i < G_N_ELEMENTS(launch->groups) && dimensions > 0; i++) {
        uint32_t items =
            i < dimensions ? (uint32_t)event_element(event, enqueue->local_size, i) : 1;
        uint64_t all = i < dimensions ? event_element(event, enqueue->global_size, i) : 1;
        launch->group_size[i] = items;
        launch->groups[i] = items ? (uint32_t)((all + items - 1) / items) : 0;
    }
}

static void on_enqueue(void *closure, const Event *event)
{
    const Enqueue *enqueue = closure;
    OpenCl *cl = enqueue->cl;
    Track *track = source_track(&enqueue->call.source, event);
    size_measure(&enqueue->size, event, call_enter(&enqueue->call, track, event));
    Operation *operation = &submissions_draft(&cl->submissions, track)->operation;
    uint32_t kernel = field_exists(enqueue->kernel) ? handle_get(&cl->kernels, track->process,
                                                                 event_u64(event, enqueue->kernel))
                                                    : NO_INDEX;
    operation->function = kernel != NO_INDEX ? kernel : enqueue->function;
    operation->place = handle_get(&cl->queues, track->process, event_u64(event, enqueue->queue));
    describe_launch(enqueue, event, &operation->detail.launch);
}

/* A command that has already finished gives its result before this. */
static void on_profiling(void *closure, const Event *event)
{
    const RuleClass *class = closure;
    Submissions *submissions = &((OpenCl *)class->state)->submissions;
    Recorder *recorder = class->call.source.recorder;
    Track *track = rule_track(class, event);
    EventSlot *slot = submissions_slot(submissions, track, rule_number(class, event, 0));
    submissions_tie(submissions, recorder, track, slot);
    if (slot->waiting.token && slot->early.seen_ns > 0 &&
        slot->early.seen_ns >= slot->waiting.operation.submit_ns)
        submissions_complete(recorder, slot, &slot->early);
    slot->early.seen_ns = 0;
}

enum { EVENT, QUEUED, START, END, FIRST_STATUS, LAST_STATUS = FIRST_STATUS + 3 };

/* The device's clock is unrelated to the host's, so only its differences are used. */
static void on_result(void *closure, const Event *event)
{
    const RuleClass *class = closure;
    EventSlot *slot = submissions_slot(&((OpenCl *)class->state)->submissions,
                                       rule_track(class, event), rule_number(class, event, EVENT));
    uint64_t delay_ns = rule_number(class, event, START) - rule_number(class, event, QUEUED);
    uint64_t duration_ns = rule_number(class, event, END) - rule_number(class, event, START);
    Timing timing = {.is_known = duration_ns < LONGEST_DURATION_NS,
                     .delay_ns = delay_ns < LONGEST_DURATION_NS ? (int64_t)delay_ns : 0,
                     .duration_ns = (int64_t)duration_ns,
                     .seen_ns = event->time_ns};
    for (size_t status = FIRST_STATUS; status <= LAST_STATUS; status++)
        timing.is_known &= rule_number(class, event, status) == 0;
    if (slot->waiting.token)
        submissions_complete(class->call.source.recorder, slot, &timing);
    else
        slot->early = timing;
}

static const EventRule rules[] = {
    {"event_profiling", on_profiling, {"event"}},
    {"event_profiling_results",
     on_result,
     {"event", "queued", "start", "end", "event_command_exec_status", "queued_status",
      "start_status", "end_status"}},
    {"device_name", on_device_name, {"device", "name[]"}},
    {"kernel_info", on_kernel_info, {"kernel", "function_name[]"}},
    {"clCloneKernel_entry", NULL, {"source_kernel"}},
    {"clCloneKernel_exit", on_kernel_cloned, {"kernel"}},
    {"clCreateSubDevices*_entry", NULL, {"in_device"}},
    {"clCreateSubDevices_exit", on_device_divided, {"out_devices_vals[]", "num_devices_ret_val"}},
    {"clCreateSubDevicesEXT_exit", on_device_divided, {"out_devices_vals[]", "num_devices_val"}},
    {"clCreateCommandQueue*_entry", NULL, {"device"}},
    {"clCreateCommandQueue*_exit", on_queue_created, {"command_queue"}},
    {0},
};

static const SizeRule size_rules[] = {
    {"clEnqueue*", {"size"}},
    {"clEnqueue*BufferRect", {"region_vals[]"}},
    {"clEnqueue*Image*"}, /* Its region counts pixels. */
    {0},
};

static Binding bind(void *state, Loader *loader, const EventClass *class, const char *name)
{
    OpenCl *cl = state;
    Call call = {0};
    cl->loader = loader;
    CallEdge edge = call_describe(&call, loader, &opencl_backend, class, name);
    Binding binding = rules_bind(rules, cl, &call, loader, class, name);
    if (binding.handler || edge == NOT_A_CALL)
        return binding;
    if (edge == CALL_EXIT || !g_str_has_prefix(name, "clEnqueue"))
        return call_bind(loader, &call);
    const Enqueue enqueue = {.call = call,
                             .cl = cl,
                             .size = size_describe(size_rules, &opencl_backend, &call, class),
                             .queue = event_class_number(class, "command_queue"),
                             .kernel = event_class_number(class, "kernel"),
                             .global_size = event_class_run(class, "global_work_size_vals"),
                             .local_size = event_class_run(class, "local_work_size_vals"),
                             .function =
                                 loader_function(loader, &opencl_backend, KIND_DEVICE,
                                                 call_name(&call), strlen(call_name(&call)))};
    return call_bind_with(loader, on_enqueue, &enqueue, sizeof enqueue);
}

static void abandon(void *state, Loader *loader)
{
    submissions_abandon(&((OpenCl *)state)->submissions, loader->recorder);
}

static void clear(void *state)
{
    OpenCl *cl = state;
    submissions_clear(&cl->submissions);
    handle_map_clear(&cl->kernels);
    handle_map_clear(&cl->queues);
    handle_map_clear(&cl->device_index);
    vector_free(cl->devices);
    vector_free(cl->device_counts);
}

const Backend opencl_backend = {
    .name = "cl",
    .saved_id = 2,
    .level = 1,
    .providers =
        (const char *const[]){"lttng_ust_opencl", "lttng_ust_opencl_profiling",
                              "lttng_ust_opencl_arguments", "lttng_ust_opencl_devices", NULL},
    .result_fields = {"errcode_ret_val"},
    .benign_result = -2, /* Device not available. */
    .result_name = opencl_result_name,
    .call_roles = (const RoleRule[]){{"clFinish", ROLE_WAIT},
                                     {"clWaitForEvents", ROLE_WAIT},
                                     {"clGetEventInfo", ROLE_POLL},
                                     {"clEnqueue*", ROLE_SUBMIT},
                                     {"clFlush", ROLE_SUBMIT},
                                     {"clCreateBuffer*", ROLE_ALLOCATE},
                                     {"clCreateImage*", ROLE_ALLOCATE},
                                     {"clReleaseMemObject", ROLE_ALLOCATE},
                                     {"clSVM*", ROLE_ALLOCATE},
                                     {"cl*MemAllocINTEL", ROLE_ALLOCATE},
                                     {"clMem*FreeINTEL", ROLE_ALLOCATE},
                                     {"clBuildProgram", ROLE_BUILD},
                                     {"clCompileProgram", ROLE_BUILD},
                                     {"clLinkProgram", ROLE_BUILD},
                                     {"clGetPlatform*", ROLE_STARTUP},
                                     {"clGetDevice*", ROLE_STARTUP},
                                     {"clCreateContext*", ROLE_STARTUP},
                                     {"clReleaseContext", ROLE_STARTUP},
                                     {0}},
    .operation_roles = (const RoleRule[]){{"clEnqueueRead*", ROLE_COPY},
                                          {"clEnqueueWrite*", ROLE_COPY},
                                          {"clEnqueueCopy*", ROLE_COPY},
                                          {"clEnqueue*Memcpy*", ROLE_COPY},
                                          {"clEnqueueNDRange*", ROLE_KERNEL},
                                          {"clEnqueueTask", ROLE_KERNEL},
                                          {"clEnqueue*", ROLE_OPERATION},
                                          {0}},
    .moves_nothing = (const char *const[]){"clEnqueueMemAdvise*", NULL},
    .state_size = sizeof(OpenCl),
    .bind = bind,
    .gap = abandon,
    .finish = abandon,
    .clear = clear,
};
