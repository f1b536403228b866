/* objects.c: follows the devices, command lists, kernels and memory that handles stand for. */
#include "backends/ze/ze.h"

#include <level_zero/ze_api.h>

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
    const RuleClass *class = closure;
    HostFacts *facts = &ze_of(class)->loader->profile->facts;
    ZeProcess *process = ze_process(ze_of(class), rule_track(class, event));
    ze_device_properties_t properties;
    if (!event_struct(event, class->fields[1], &properties, sizeof properties))
        return;
    if (properties.timerResolution == 0) {
        ze_of(class)->has_zeroed_structs |= properties.vendorId == 0;
        return;
    }
    uint32_t index = device_of(process, rule_number(class, event, 0));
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
    const RuleClass *class = closure;
    ZeProcess *process = ze_process(ze_of(class), rule_track(class, event));
    uint32_t device = device_of(process, rule_number(class, event, 0));
    device_clock_add_pair(&process->devices.at[device].clock,
                          (ClockPair){event->time_ns, rule_number(class, event, 1)});
}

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

ON_CALL_SUCCESS(on_list_created)
{
    ZeProcess *process = ze_process(ze_of(class), track);
    uint32_t device = device_of(process, kept[0]);
    ZeList *list = empty_list(process, rule_number(class, exit, 0));
    list->device = device;
    list->is_immediate = class->variant;
}

ON_CALL_SUCCESS(on_list_emptied)
{
    ZeProcess *process = ze_process(ze_of(class), track);
    empty_list(process, kept[0]);
}

ON_CALL_SUCCESS(on_list_cloned)
{
    ZeProcess *process = ze_process(ze_of(class), track);
    ZeList *clone = empty_list(process, rule_number(class, exit, 0));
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

static uint32_t kernel_named(const RuleClass *class, const Event *event)
{
    Bytes name = event_text(event, class->fields[0]);
    if (name.size == 0)
        return NO_INDEX;
    return recorder_function(
        class->call.source.recorder, KIND_DEVICE,
        ze_of(class)->loader->profile->functions.at[class->call.function].backend,
        (const char *)name.data, name.size, ROLE_KERNEL);
}

static void on_kernel_creating(void *closure, const Event *event)
{
    const RuleClass *class = closure;
    Frame *frame = call_enter(&class->call, rule_track(class, event), event);
    frame->arguments[0] = kernel_named(class, event);
    frame->arguments[1] = 0;
}

/* This comes inside the call that creates the kernel. */
static void on_kernel_properties(void *closure, const Event *event)
{
    const RuleClass *class = closure;
    Track *track = rule_track(class, event);
    ze_kernel_properties_t properties;
    if (event_struct(event, class->fields[0], &properties, sizeof properties))
        track->top->arguments[1] = properties.maxSubgroupSize;
}

ON_CALL_SUCCESS(on_kernel_created)
{
    ZeProcess *process = ze_process(ze_of(class), track);
    ze_of(class)->has_kernels = true;
    *kernel_of(process, rule_number(class, exit, 0)) =
        (ZeKernel){.function = (uint32_t)kept[0], .launch.simd_width = (uint32_t)kept[1]};
}

ON_CALL_SUCCESS(on_kernel_named)
{
    ZeProcess *process = ze_process(ze_of(class), track);
    uint32_t function = kernel_named(class, exit);
    if (function != NO_INDEX)
        kernel_of(process, kept[0])->function = function;
}

ON_CALL_SUCCESS(on_group_size_set)
{
    ZeProcess *process = ze_process(ze_of(class), track);
    Launch *launch = &kernel_of(process, kept[0])->launch;
    for (size_t i = 0; i < G_N_ELEMENTS(launch->group_size); i++)
        launch->group_size[i] = (uint32_t)kept[i + 1];
}

ON_CALL_SUCCESS(on_allocated)
{
    ZeProcess *process = ze_process(ze_of(class), track);
    uint64_t size = field_exists(class->fields[1]) ? rule_number(class, exit, 1) : kept[0];
    memory_map_add(&process->memory,
                   (MemoryRange){rule_number(class, exit, 0), size, class->variant});
}

ON_CALL_SUCCESS(on_freed)
{
    ZeProcess *process = ze_process(ze_of(class), track);
    memory_map_remove(&process->memory, kept[0]);
}

/* iprof lists these as traffic, though they copy nothing. */
static void on_residency(void *closure, const Event *event)
{
    const RuleClass *class = closure;
    Frame *frame = call_enter(&class->call, rule_track(class, event), event);
    frame->counts |= COUNTS_TRAFFIC;
    frame->bytes = rule_number(class, event, 0);
}

static void on_memory_properties(void *closure, const Event *event)
{
    const RuleClass *class = closure;
    ze_memory_allocation_properties_t properties = {0};
    event_struct(event, class->fields[0], &properties, sizeof properties);
    ze_thread(ze_of(class), rule_track(class, event))->probed_kind =
        properties.type == ZE_MEMORY_TYPE_HOST     ? MEMORY_HOST
        : properties.type == ZE_MEMORY_TYPE_DEVICE ? MEMORY_DEVICE
        : properties.type == ZE_MEMORY_TYPE_SHARED ? MEMORY_SHARED
                                                   : MEMORY_PAGEABLE;
}

static void on_memory_range(void *closure, const Event *event)
{
    const RuleClass *class = closure;
    const Track *track = rule_track(class, event);
    MemoryRange range = {rule_number(class, event, 0), rule_number(class, event, 1),
                         ze_thread(ze_of(class), track)->probed_kind};
    if (range.kind != MEMORY_PAGEABLE)
        memory_map_add(&ze_process(ze_of(class), track)->memory, range);
}

const EventRule ze_object_rules[] = {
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
