/* hip.c: HIP calls and the bytes of their copies. THAPI records no device times for them. */
#include "backends/result-names.h"
#include "backends/sizes.h"

extern const Backend hip_backend;

static const SizeRule size_rules[] = {
    {"hipMemcpy*", {"sizeBytes"}},
    {"hipMemcpy*", {"width", "height"}},
    {"hip*Memcpy[23P]*", {"pCopy_val[]"}},
    {"hipMemcpy3D*", {"p_val[]"}},
    {"hipMemcpy*Batch*"},
    {"hipMemcpy*", {"count"}},
    {"hipMemcpy*"},
    {0},
};

static Binding bind(void *state G_GNUC_UNUSED, Loader *loader, const EventClass *class,
                    const char *name)
{
    Call call;
    return call_describe(&call, loader, &hip_backend, class, name)
               ? size_bind(size_rules, &hip_backend, loader, &call, class)
               : (Binding){0};
}

const Backend hip_backend = {
    .name = "hip",
    .saved_id = 6,
    .level = 1,
    .providers = (const char *const[]){"lttng_ust_hip", NULL},
    .result_fields = {"hipResult"},
    .benign_result = 600, /* Not ready. */
    .result_name = hip_result_name,
    .call_roles = (const RoleRule[]){{"hip*Synchronize*", ROLE_WAIT},
                                     {"hipStreamQuery*", ROLE_POLL},
                                     {"hipEventQuery", ROLE_POLL},
                                     {"hipMemcpy*Async*", ROLE_SUBMIT},
                                     {"hipMemcpy*", ROLE_WAIT},
                                     {"hipMemset*", ROLE_SUBMIT},
                                     {"hip*Launch*", ROLE_SUBMIT},
                                     {"hip*Malloc*", ROLE_ALLOCATE},
                                     {"hipHostAlloc", ROLE_ALLOCATE},
                                     {"hipFree*", ROLE_ALLOCATE},
                                     {"hipHostFree", ROLE_ALLOCATE},
                                     {"hipModuleLoad*", ROLE_BUILD},
                                     {"hiprtc*", ROLE_BUILD},
                                     {"hipInit", ROLE_STARTUP},
                                     {"hipGetDeviceCount", ROLE_STARTUP},
                                     {"__hip*egister*", ROLE_STARTUP},
                                     {0}},
    .bind = bind,
};
