/* objects.c: follows the devices, command lists, kernels and memory that handles stand for. */
#include "backends/ze/ze.h"

#include <level_zero/ze_api.h>

uint32_t ze_device_of_uuid(HostFacts *facts, const uint8_t uuid[DEVICE_ID_BYTES], int32_t *tile)
{
    uint8_t card[DEVICE_ID_BYTES] = {0};
    memcpy(card, uuid, DEVICE_ID_BYTES - 1);
    *tile = uuid[DEVICE_ID_BYTES - 1] - 1;
    return facts_device(facts, card);
}

static uint32_t device_of(ZeProcess *process, uint64_t handle)
{
    size_t known = process->devices.length;
    uint32_t device = ZE_FIND_OR_ADD(process->device_index, process->devices, handle);
    if (G_UNLIKELY(device >= known))
        process->devices.at[device].place = NO_INDEX;
    return device;
}

static void on_device(void *closure, const Event *event)
{
    const ZeClass *class = closure;
    HostFacts *facts = &class->ze->loader->profile->facts;
    ZeProcess *process = ze_process(class->ze, source_track(&class->call.source, event));
    ze_device_properties_t properties;
    if (!event_struct(event, class->fields[1], &properties, sizeof properties))
        return;
    if (properties.timerResolution == 0) {
        class->ze->has_zeroed_structs |= properties.vendorId == 0;
        return;
    }
    uint32_t index = device_of(process, event_u64(event, class->fields[0]));
    ZeDevice *device = &process->devices.at[index];
    double resolution = (double)properties.timerResolution;
    device_clock_init(&device->clock,
                      properties.stype == ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2 ? 1e9 / resolution
                                                                                  : resolution,
                      properties.kernelTimestampValidBits);
    int32_t tile = WHOLE_CARD;
    uint32_t card = ze_device_of_uuid(facts, properties.uuid.id, &tile);
    device->place = facts_place(facts, card, tile);
    if (card != NO_INDEX) {
        properties.name[sizeof properties.name - 1] = '\0';
        facts->devices.at[card].model = g_intern_string(properties.name);
    }
}

static void on_device_timer(void *closure, const Event *event)
{
    const ZeClass *class = closure;
    ZeProcess *process = ze_process(class->ze, source_track(&class->call.source, event));
    uint32_t device = device_of(process, event_u64(event, class->fields[0]));
    device_clock_add_pair(&process->devices.at[device].clock,
                          (ClockPair){event->time_ns, event_u64(event, class->fields[1])});
}

/* What a successful call does to a process's objects. `kept` are the arguments of its entry. */
typedef void (*Effect)(const ZeClass *class, ZeProcess *process, const uint64_t *kept,
                       const Event *exit);

static ALWAYS_INLINE void leave_with(Effect effect, const ZeClass *class, const Event *exit)
{
    Track *track = source_track(&class->call.source, exit);
    const Frame *frame = call_succeeding(&class->call, track, exit);
    if (frame)
        effect(class, ze_process(class->ze, track), frame->arguments, exit);
    call_leave(&class->call, track, exit);
}

/* Defines the handler of an exit, and begins the definition of its effect. */
#define ON_SUCCESS(handler)                                                                      \
    static void handler##_effect(const ZeClass *, ZeProcess *, const uint64_t *, const Event *); \
    static void handler(void *closure, const Event *event)                                       \
    {                                                                                            \
        leave_with(handler##_effect, closure, event);                                            \
    }                                                                                            \
    static void handler##_effect(const ZeClass *class G_GNUC_UNUSED, ZeProcess *process,         \
                                 const uint64_t *kept, const Event *exit G_GNUC_UNUSED)

static ZeList *empty_list(ZeProcess *process, uint64_t handle)
{
    size_t known = process->lists.length;
    uint32_t index = ZE_FIND_OR_ADD(process->list_index, process->lists, handle);
    ZeList *list = &process->lists.at[index];
    if (index >= known)
        list->device = NO_INDEX;
    FOR_EACH (command, list->commands)
        if (process->slots.at[command->slot].resident_list == index)
            process->slots.at[command->slot].resident.length = 0;
    list->commands.length = 0;
    return list;
}

ON_SUCCESS(on_list_created)
{
    uint32_t device = device_of(process, kept[0]);
    ZeList *list = empty_list(process, event_u64(exit, class->fields[0]));
    list->device = device;
    list->is_immediate = class->variant;
}

ON_SUCCESS(on_list_emptied)
{
    empty_list(process, kept[0]);
}

ON_SUCCESS(on_list_cloned)
{
    ZeList *clone = empty_list(process, event_u64(exit, class->fields[0]));
    uint32_t original = id_map_get(&process->list_index, kept[0]);
    if (original == NO_INDEX || clone == &process->lists.at[original])
        return;
    clone->device = process->lists.at[original].device;
    clone->is_immediate = false;
    FOR_EACH (command, process->lists.at[original].commands)
        vector_push(clone->commands, *command);
}

static ZeKernel *kernel_of(ZeProcess *process, uint64_t handle)
{
    size_t known = process->kernels.length;
    uint32_t index = ZE_FIND_OR_ADD(process->kernel_index, process->kernels, handle);
    if (index >= known)
        process->kernels.at[index].function = NO_INDEX;
    return &process->kernels.at[index];
}

static uint32_t kernel_named(const ZeClass *class, const Event *event)
{
    Bytes name = event_text(event, class->fields[0]);
    if (name.size == 0)
        return NO_INDEX;
    return recorder_function(class->call.source.recorder, KIND_DEVICE,
                             class->ze->loader->profile->functions.at[class->call.function].backend,
                             (const char *)name.data, name.size, ROLE_KERNEL);
}

static void on_kernel_creating(void *closure, const Event *event)
{
    const ZeClass *class = closure;
    Frame *frame = call_enter(&class->call, source_track(&class->call.source, event), event);
    frame->arguments[0] = kernel_named(class, event);
    frame->arguments[1] = 0;
}

/* This comes inside the call that creates the kernel. */
static void on_kernel_properties(void *closure, const Event *event)
{
    const ZeClass *class = closure;
    Track *track = source_track(&class->call.source, event);
    ze_kernel_properties_t properties;
    if (event_struct(event, class->fields[0], &properties, sizeof properties))
        track->top->arguments[1] = properties.maxSubgroupSize;
}

ON_SUCCESS(on_kernel_created)
{
    class->ze->has_kernels = true;
    *kernel_of(process, event_u64(exit, class->fields[0])) =
        (ZeKernel){.function = (uint32_t)kept[0], .launch.simd_width = (uint32_t)kept[1]};
}

ON_SUCCESS(on_kernel_named)
{
    uint32_t function = kernel_named(class, exit);
    if (function != NO_INDEX)
        kernel_of(process, kept[0])->function = function;
}

ON_SUCCESS(on_group_size_set)
{
    Launch *launch = &kernel_of(process, kept[0])->launch;
    for (size_t i = 0; i < G_N_ELEMENTS(launch->group_size); i++)
        launch->group_size[i] = (uint32_t)kept[i + 1];
}

ON_SUCCESS(on_allocated)
{
    uint64_t size = field_exists(class->fields[1]) ? event_u64(exit, class->fields[1]) : kept[0];
    memory_map_add(&process->memory,
                   (MemoryRange){event_u64(exit, class->fields[0]), size, class->variant});
}

ON_SUCCESS(on_freed)
{
    memory_map_remove(&process->memory, kept[0]);
}

/* iprof lists these as traffic, though they copy nothing. */
static void on_residency(void *closure, const Event *event)
{
    const ZeClass *class = closure;
    Frame *frame = call_enter(&class->call, source_track(&class->call.source, event), event);
    frame->counts |= COUNTS_TRAFFIC;
    frame->bytes = event_u64(event, class->fields[0]);
}

static void on_memory_properties(void *closure, const Event *event)
{
    const ZeClass *class = closure;
    ze_memory_allocation_properties_t properties = {0};
    event_struct(event, class->fields[0], &properties, sizeof properties);
    ze_thread(class->ze, source_track(&class->call.source, event))->probed_kind =
        properties.type == ZE_MEMORY_TYPE_HOST     ? MEMORY_HOST
        : properties.type == ZE_MEMORY_TYPE_DEVICE ? MEMORY_DEVICE
        : properties.type == ZE_MEMORY_TYPE_SHARED ? MEMORY_SHARED
                                                   : MEMORY_PAGEABLE;
}

static void on_memory_range(void *closure, const Event *event)
{
    const ZeClass *class = closure;
    const Track *track = source_track(&class->call.source, event);
    MemoryRange range = {event_u64(event, class->fields[0]), event_u64(event, class->fields[1]),
                         ze_thread(class->ze, track)->probed_kind};
    if (range.kind != MEMORY_PAGEABLE)
        memory_map_add(&ze_process(class->ze, track)->memory, range);
}

const ZeRule ze_object_rules[] = {
    {"device", on_device, {"hDevice", "pDeviceProperties_val[]"}},
    {"subdevice", on_device, {"hSubDevice", "pDeviceProperties_val[]"}},
    {"device_timer", on_device_timer, {"hDevice", "deviceTimestamp"}},

    {"zeCommandListCreate_entry", NULL, {"hDevice"}},
    {"zeCommandListCreate_exit", on_list_created, {"phCommandList_val"}, false},
    {"zeCommandListCreateImmediate_entry", NULL, {"hDevice"}},
    {"zeCommandListCreateImmediate_exit", on_list_created, {"phCommandList_val"}, true},
    {"zeCommandListCreateCloneExp_entry", NULL, {"hCommandList"}},
    {"zeCommandListCreateCloneExp_exit", on_list_cloned, {"phClonedCommandList_val"}},
    {"zeCommandListReset_entry", NULL, {"hCommandList"}},
    {"zeCommandListReset_exit", on_list_emptied},
    {"zeCommandListDestroy_entry", NULL, {"hCommandList"}},
    {"zeCommandListDestroy_exit", on_list_emptied},

    {"zeKernelCreate_entry", on_kernel_creating, {"desc__pKernelName_val[]"}},
    {"kernel", on_kernel_properties, {"pKernelProperties_val[]"}},
    {"zeKernelCreate_exit", on_kernel_created, {"phKernel_val"}},
    {"zeKernelGetName_entry", NULL, {"hKernel"}},
    {"zeKernelGetName_exit", on_kernel_named, {"pName_val[]"}},
    {"zeKernelSetGroupSize_entry", NULL, {"hKernel", "groupSizeX", "groupSizeY", "groupSizeZ"}},
    {"zeKernelSetGroupSize_exit", on_group_size_set},

    {"zeMemAlloc*_entry", NULL, {"size"}},
    {"zeMemAllocDevice_exit", on_allocated, {"pptr_val"}, MEMORY_DEVICE},
    {"zeMemAllocHost_exit", on_allocated, {"pptr_val"}, MEMORY_HOST},
    {"zeMemAllocShared_exit", on_allocated, {"pptr_val"}, MEMORY_SHARED},
    {"zeModuleGetGlobalPointer_entry", NULL},
    {"zeModuleGetGlobalPointer_exit", on_allocated, {"pptr_val", "pSize_val"}, MEMORY_SHARED},
    {"zeMemFree*_entry", NULL, {"ptr"}},
    {"zeMemFree*_exit", on_freed},
    {"zeMemCloseIpcHandle_entry", NULL, {"ptr"}},
    {"zeMemCloseIpcHandle_exit", on_freed},
    {"memory_info_properties", on_memory_properties, {"pMemAllocProperties_val[]"}},
    {"memory_info_range", on_memory_range, {"base", "size"}},
    {"zeContextMakeMemoryResident_entry", on_residency, {"size"}},
    {"zeContextEvictMemory_entry", on_residency, {"size"}},
    {"zeCommandListAppendMemoryPrefetch_entry", on_residency, {"size"}},
    {0},
};
