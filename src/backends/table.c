/* table.c: the back ends that we know. */
#include "backends/backend.h"

#include <fnmatch.h>

extern const Backend ze_backend, ze_sampling_backend, powercap_backend, opencl_backend,
    cuda_backend, hip_backend, omp_backend, mpi_backend, cxi_backend, itt_backend, pytorch_backend,
    cyg_profile_backend, saved_backend;

static const Backend *const backends[] = {
    &ze_backend,      &ze_sampling_backend, &powercap_backend, &opencl_backend, &cuda_backend,
    &hip_backend,     &omp_backend,         &mpi_backend,      &cxi_backend,    &itt_backend,
    &pytorch_backend, &cyg_profile_backend, &saved_backend,
};

const Backend *const *backends_all(size_t *count)
{
    *count = G_N_ELEMENTS(backends);
    return backends;
}

const Backend *backend_named(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(backends); i++)
        if (!backends[i]->is_form && g_str_equal(backends[i]->name, name))
            return backends[i];
    return NULL;
}

const Backend *backend_with_saved_id(int64_t id)
{
    for (size_t i = 0; id != 0 && i < G_N_ELEMENTS(backends); i++)
        if (backends[i]->saved_id == id)
            return backends[i];
    return NULL;
}

const Backend *backend_of_event(const char *event_name)
{
    size_t length = strcspn(event_name, ":");
    for (size_t i = 0; i < G_N_ELEMENTS(backends); i++)
        for (const char *const *provider = backends[i]->providers; *provider; provider++)
            if (strncmp(*provider, event_name, length) == 0 && (*provider)[length] == '\0')
                return backends[i];
    return NULL;
}

Role backend_role(const Backend *backend, Kind kind, const char *name)
{
    const RoleRule *rule = !backend              ? NULL
                           : kind == KIND_DEVICE ? backend->operation_roles
                                                 : backend->call_roles;
    for (; rule && rule->pattern; rule++)
        if (fnmatch(rule->pattern, name, 0) == 0)
            return rule->role;
    return kind == KIND_DEVICE ? ROLE_KERNEL : ROLE_CALL;
}

unsigned backend_traffic_counts(const Backend *backend, const char *name)
{
    for (const char *const *pattern = backend ? backend->moves_nothing : NULL; pattern && *pattern;
         pattern++)
        if (fnmatch(*pattern, name, 0) == 0)
            return COUNTS_TRAFFIC;
    return COUNTS_TRAFFIC | COUNTS_BYTES;
}
