/* sampler.h: the process that reads the counters for a team. Being apart from the command and its
 * parent, it can change its environment, and a driver can crash or hang it, without harm. */
#pragma once
#include "sample/team.h"

#include <sys/types.h>

enum { STATUS_FAILED = 1, STATUS_USAGE = 2 };

typedef struct {
    int64_t period_ns;
    const char *output;       /* Or NULL. */
    const char *const *specs; /* NULL-terminated. With none, all counters are read. */
    const char *powercap_root;
} SamplerOptions;

/* Returns once the first samples are taken, or it is clear that none will be; `sampler` is then the
 * process or 0. A result other than 0 is an exit status: the options cannot be followed, the user
 * has been told, and the command must not run. */
int sampler_start(const SamplerOptions *options, const Team *team, pid_t *sampler);

/* Waits for the process to end, and warns if it did not end well. */
void sampler_await(pid_t sampler);
