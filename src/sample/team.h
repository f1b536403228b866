/* team.h: the thapi-sample processes that share one sampler on a host.
 * They meet through locks on one file. The kernel drops the locks of a process that dies, so
 * nothing is ever stale. */
#pragma once
#include "base/common.h"

typedef struct {
    int fd;
    char *path; /* NULL for a team of one. */
} Team;

/* Whether an MPI launcher started this process. */
bool team_is_launched(void);

/* Joins the processes of this user that write to `output` or, if that is NULL, that the same
 * launcher started. Others cannot join until team_admit(). */
bool team_join(Team *team, const char *output, GError **error);
bool team_has_sampler(const Team *team);
void team_admit(const Team *team);

/* Returns whether this was the last member, in which case the sampler has ended. */
bool team_leave(Team *team);

/* For the sampler, which is a child of a member. Claiming fails if there is one already. */
bool team_claim_sampling(const Team *team);

/* Returns once the last member has left. Whoever comes later begins a new team. */
void team_outlast(const Team *team);
