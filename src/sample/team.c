#include "sample/team.h"

#include "base/diagnose.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Each is one byte of the file. */
typedef enum {
    LOCK_DOOR,    /* Held by a process that joins or leaves. */
    LOCK_MEMBERS, /* Shared by the members. The sampler gets it once they are gone. */
    LOCK_SAMPLER,
} Lock;

/* The variable that shows a launcher, and those that tell one launch on a host from another. */
static const struct {
    const char *sign, *launch[2];
} launchers[] = {
    {"PALS_RANKID", {"PALS_APID"}},
    {"PMIX_RANK", {"PMIX_NAMESPACE"}},
    {"SLURM_STEP_ID", {"SLURM_JOB_ID", "SLURM_STEP_ID"}},
    {"PMI_RANK"},
    {"PMI_ID"},
    {"OMPI_COMM_WORLD_RANK"},
};

/* Returns a name for the launch that this process is part of, or NULL. */
static char *name_launch(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(launchers); i++) {
        const char *const *names = launchers[i].launch;
        if (!g_getenv(launchers[i].sign))
            continue;
        if (!names[0] || !g_getenv(names[0]))
            return g_strdup_printf("%d", (int)getppid());
        return g_strjoin(" ", g_getenv(names[0]), names[1] ? g_getenv(names[1]) : NULL, NULL);
    }
    return NULL;
}

bool team_is_launched(void)
{
    g_autofree char *launch = name_launch();
    return launch != NULL;
}

/* Returns NULL if the process has nobody to meet. */
static char *meeting_place(const char *output)
{
    g_autofree char *purpose = NULL;
    if (output) {
        g_mkdir_with_parents(output, 0777); /* The sampler reports a failure. */
        char *real = realpath(output, NULL);
        purpose = g_strdup(real ? real : output);
        free(real);
    } else if (!(purpose = name_launch())) {
        return NULL;
    }
    /* Hosts may share their temporary folder. */
    g_autofree char *key = g_strjoin("\n", g_get_host_name(), purpose, NULL);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, key, -1);
    return g_strdup_printf("%s/thapi-sample-%u-%.24s.lock", g_get_tmp_dir(), geteuid(), digest);
}

static bool control(const Team *team, int request, Lock lock, short *type)
{
    struct flock range = {.l_type = *type, .l_whence = SEEK_SET, .l_start = lock, .l_len = 1};
    while (fcntl(team->fd, request, &range) != 0)
        if (errno != EINTR)
            return false;
    *type = range.l_type;
    return true;
}

/* Waits for the lock; F_UNLCK gives it up. */
static bool set_lock(const Team *team, Lock lock, short type)
{
    return control(team, F_SETLKW, lock, &type);
}

static bool is_held_by_another(const Team *team, Lock lock)
{
    short type = F_WRLCK;
    return control(team, F_GETLK, lock, &type) && type != F_UNLCK;
}

static bool enter(const Team *team)
{
    return set_lock(team, LOCK_DOOR, F_WRLCK) && set_lock(team, LOCK_MEMBERS, F_RDLCK);
}

/* A team that ends removes its file, perhaps while others wait for its locks. */
static bool is_current(const Team *team)
{
    struct stat ours;
    struct stat named;
    return team->path && fstat(team->fd, &ours) == 0 && lstat(team->path, &named) == 0 &&
           ours.st_dev == named.st_dev && ours.st_ino == named.st_ino;
}

static void disband(const Team *team)
{
    if (is_current(team))
        unlink(team->path);
}

/* Sets errno on failure. */
static bool open_and_enter(Team *team)
{
    team->fd = open(team->path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (team->fd < 0)
        return false;
    struct stat status;
    bool is_ours = fstat(team->fd, &status) == 0 && status.st_uid == geteuid();
    if (is_ours && enter(team))
        return true;
    int cause = is_ours ? errno : EPERM; /* Another user could hold the locks for ever. */
    close(team->fd);
    errno = cause;
    return false;
}

bool team_join(Team *team, const char *output, GError **error)
{
    *team = (Team){-1, meeting_place(output)};
    while (team->path) {
        if (!open_and_enter(team)) {
            if (team_is_launched())
                say_warning(_("cannot lock %s, so this process samples by itself: %s"), team->path,
                            g_strerror(errno));
            g_clear_pointer(&team->path, g_free);
        } else if (is_current(team)) {
            return true;
        } else {
            close(team->fd);
        }
    }
    team->fd = memfd_create("thapi-sample", MFD_CLOEXEC);
    return (team->fd >= 0 && enter(team)) ||
           FAIL(error, _("cannot make a lock: %s"), g_strerror(errno));
}

bool team_has_sampler(const Team *team)
{
    return is_held_by_another(team, LOCK_SAMPLER);
}

void team_admit(const Team *team)
{
    set_lock(team, LOCK_DOOR, F_UNLCK);
}

bool team_leave(Team *team)
{
    set_lock(team, LOCK_DOOR, F_WRLCK);
    bool is_last = !is_held_by_another(team, LOCK_MEMBERS);
    set_lock(team, LOCK_MEMBERS, F_UNLCK);
    if (is_last) {
        set_lock(team, LOCK_SAMPLER, F_WRLCK);
        disband(team);
    }
    close(team->fd);
    g_clear_pointer(&team->path, g_free);
    return is_last;
}

bool team_claim_sampling(const Team *team)
{
    return control(team, F_SETLK, LOCK_SAMPLER, &(short){F_WRLCK});
}

void team_outlast(const Team *team)
{
    if (set_lock(team, LOCK_MEMBERS, F_WRLCK))
        disband(team);
}
