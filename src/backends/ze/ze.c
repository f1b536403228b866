/* ze.c: the Level Zero back end: which file handles which event. */
#include "backends/ze/ze.h"

static Binding bind(void *state, Loader *loader, const EventClass *class, const char *name)
{
    Ze *ze = state;
    Call call = {0};
    ze->loader = loader;
    CallEdge edge = call_describe(&call, loader, &ze_backend, class, name);
    Binding binding = rules_bind(ze_object_rules, ze, &call, loader, class, name);
    if (!binding.handler)
        binding = rules_bind(ze_result_rules, ze, &call, loader, class, name);
    if (!binding.handler && edge == CALL_ENTRY)
        binding = ze_bind_append(ze, &call, class);
    return binding.handler || edge == NOT_A_CALL ? binding : call_bind(loader, &call);
}

static void gap(void *state, Loader *loader G_GNUC_UNUSED)
{
    ze_abandon_pending(state);
}

static void finish(void *state, Loader *loader)
{
    Ze *ze = state;
    HostFacts *facts = &loader->profile->facts;
    ze_abandon_pending(ze);
    if (ze->has_zeroed_structs && facts->losses.of[LOSS_ZEROED_STRUCTS].count == 0)
        losses_add(&facts->losses, LOSS_ZEROED_STRUCTS, 1, NULL);
    losses_add(&facts->losses, LOSS_NO_KERNEL_TIMED,
               ze->has_kernels && !ze->has_timed_kernels && !ze->has_zeroed_structs, NULL);
}

static void clear(void *state)
{
    Ze *ze = state;
    FOR_EACH (process, ze->processes) {
        FOR_EACH (list, process->lists)
            vector_free(list->commands);
        FOR_EACH (slot, process->slots) {
            vector_free(slot->pending);
            vector_free(slot->resident);
        }
        id_map_clear(&process->device_index);
        id_map_clear(&process->list_index);
        id_map_clear(&process->kernel_index);
        id_map_clear(&process->slot_index);
        vector_free(process->devices);
        vector_free(process->lists);
        vector_free(process->kernels);
        vector_free(process->slots);
        memory_map_clear(&process->memory);
    }
    vector_free(ze->processes);
    vector_free(ze->threads);
}

const Backend ze_backend = {
    .name = "ze",
    .saved_id = 1,
    .level = 1,
    .providers = (const char *const[]){"lttng_ust_ze", "lttng_ust_ze_profiling",
                                       "lttng_ust_ze_properties", "lttng_ust_zes", "lttng_ust_zet",
                                       "lttng_ust_zel", "lttng_ust_zer", "lttng_ust_zex", NULL},
    .result_fields = {"zeResult"},
    .benign_result = 1, /* Not ready. */
    .result_name = ze_result_name,
    .call_roles = (const RoleRule[]){{"*Synchronize", ROLE_WAIT},
                                     {"*QueryStatus", ROLE_POLL},
                                     {"zeCommandListAppend*", ROLE_SUBMIT},
                                     {"*ExecuteCommandLists", ROLE_SUBMIT},
                                     {"*AppendCommandLists*", ROLE_SUBMIT},
                                     {"zeMemAlloc*", ROLE_ALLOCATE},
                                     {"zeMemFree*", ROLE_ALLOCATE},
                                     {"zeModuleCreate", ROLE_BUILD},
                                     {"ze*Init*", ROLE_STARTUP},
                                     {"zeDriverGet*", ROLE_STARTUP},
                                     {"zeDeviceGet*", ROLE_STARTUP},
                                     {"zeContextCreate*", ROLE_STARTUP},
                                     {"zeContextDestroy", ROLE_STARTUP},
                                     {0}},
    .operation_roles = (const RoleRule[]){{"ze*Copy*(M2[DS])", ROLE_PAGEABLE_COPY},
                                          {"ze*Copy*([DS]2M)", ROLE_PAGEABLE_COPY},
                                          {"ze*CommandListAppend*Copy*", ROLE_COPY},
                                          {"zeCommandListAppendLaunch*", ROLE_KERNEL},
                                          {"ze*CommandList*Append*", ROLE_OPERATION},
                                          {0}},
    .moves_nothing = (const char *const[]){"zeContextMakeMemoryResident", "zeContextEvictMemory",
                                           "zeCommandListAppendMemoryPrefetch*", NULL},
    .state_size = sizeof(Ze),
    .bind = bind,
    .gap = gap,
    .finish = finish,
    .clear = clear,
};
