/* appends.c: describes the command that an append adds to a list. */
#include "backends/ze/ze.h"

#include <level_zero/ze_api.h>

typedef struct {
    Call call;
    Ze *ze;
    Field list, kernel, groups, source, target, size, region;
    bool is_operation;
    /* Its operation's function, by the kinds of memory; NO_INDEX until one is needed. */
    uint32_t functions[MEMORY_KIND_COUNT][MEMORY_KIND_COUNT];
} Append;

/* A copy is named for where its pointers lie, source first. */
static uint32_t name_operation(const Append *append, MemoryKind source, MemoryKind target)
{
    g_autoptr(GString) name = g_string_new(call_name(&append->call));
    if (field_exists(append->source) && field_exists(append->target))
        g_string_append_printf(name, "(%c2%c)", MEMORY_LETTERS[source], MEMORY_LETTERS[target]);
    else if (field_exists(append->target))
        g_string_append_printf(name, "(%c)", MEMORY_LETTERS[target]);
    return loader_function(append->ze->loader, &ze_backend, KIND_DEVICE, name->str, name->len);
}

static uint32_t function_of(Append *append, MemoryKind source, MemoryKind target)
{
    uint32_t *function = &append->functions[source][target];
    if (G_UNLIKELY(*function == NO_INDEX))
        *function = name_operation(append, source, target);
    return *function;
}

static ALWAYS_INLINE Operation *begin_append(Append *append, Track *track, ZeProcess *process,
                                             const Event *event)
{
    const Frame *frame = call_enter(&append->call, track, event);
    ZeThread *thread = ze_thread(append->ze, track);
    thread->token = frame->token;
    thread->list = id_map_get(&process->list_index, event_u64(event, append->list));
    thread->command.operation =
        (Operation){.launcher = frame->cell, .function = NO_INDEX, .submit_ns = event->time_ns};
    return &thread->command.operation;
}

static void on_launch(void *closure, const Event *event)
{
    Append *append = closure;
    Track *track = source_track(&append->call.source, event);
    ZeProcess *process = ze_process(append->ze, track);
    Operation *operation = begin_append(append, track, process, event);
    uint32_t kernel = id_map_get(&process->kernel_index, event_u64(event, append->kernel));
    if (G_LIKELY(kernel != NO_INDEX)) {
        operation->function = process->kernels.at[kernel].function;
        operation->detail.launch = process->kernels.at[kernel].launch;
    }
    if (G_UNLIKELY(operation->function == NO_INDEX))
        operation->function = function_of(append, 0, 0);
    event_struct(event, append->groups, operation->detail.launch.groups, sizeof(ze_group_count_t));
}

static void on_other_append(void *closure, const Event *event)
{
    Append *append = closure;
    Track *track = source_track(&append->call.source, event);
    ZeProcess *process = ze_process(append->ze, track);
    Operation *operation = begin_append(append, track, process, event);
    if (!append->is_operation)
        return;
    MemoryKind source = field_exists(append->source)
                            ? memory_map_kind(&process->memory, event_u64(event, append->source))
                            : 0;
    MemoryKind target = field_exists(append->target)
                            ? memory_map_kind(&process->memory, event_u64(event, append->target))
                            : 0;
    operation->function = function_of(append, source, target);
    ze_copy_region_t region;
    if (field_exists(append->size))
        operation->detail.bytes = event_u64(event, append->size);
    else if (event_struct(event, append->region, &region, sizeof region))
        operation->detail.bytes = (uint64_t)region.width * region.height * MAX(region.depth, 1);
    else
        return;
    /* The call holds the bytes until it turns out to have made an operation. */
    operation->counts = COUNTS_BYTES | COUNTS_TRAFFIC;
    track->top->counts |= operation->counts;
    track->top->bytes = operation->detail.bytes;
}

Binding ze_bind_append(Ze *ze, const Call *call, const EventClass *class)
{
    Append append = {.call = *call,
                     .ze = ze,
                     .list = event_class_number(class, "hCommandList"),
                     .kernel = event_class_number(class, "hKernel"),
                     .is_operation = event_class_find(class, "hSignalEvent") != NULL};
    if (!field_exists(append.list) || !(append.is_operation || field_exists(append.kernel) ||
                                        g_str_has_suffix(call_name(call), "SignalEvent")))
        return (Binding){0};
    memset(append.functions, 0xFF, sizeof append.functions);
    append.groups = event_class_run(
        class, event_class_find(class, "groupCounts") ? "groupCounts" : "pLaunchFuncArgs_val");
    append.size = event_class_number(class, "size");
    append.region = event_class_run(class, "dstRegion_val");
    if (field_exists(append.size) || field_exists(append.region)) {
        append.source = event_class_number(class, "srcptr");
        append.target = event_class_number(class, field_exists(append.source) ? "dstptr" : "ptr");
    }
    return call_bind_with(ze->loader, field_exists(append.kernel) ? on_launch : on_other_append,
                          &append, sizeof append);
}
