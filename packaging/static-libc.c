/* static-libc.c: for `make static` only. To look up a user, glibc loads modules of the running
 * system, which crash a static program if that has another glibc. GLib and readline look users up
 * only for a home folder, so here there is one user, whose home is / unless $HOME says otherwise.
 */
#include <pwd.h>
#include <stddef.h>
#include <unistd.h>

static struct passwd user(uid_t uid)
{
    return (struct passwd){"user", "", uid, getgid(), "", "/", "/bin/sh"};
}

/* NOLINTBEGIN: the names and types are glibc's. */
int getpwuid_r(uid_t uid, struct passwd *entry, char *buffer, size_t size, struct passwd **found)
{
    (void)buffer, (void)size;
    *entry = user(uid);
    *found = entry;
    return 0;
}

int getpwnam_r(const char *name, struct passwd *entry, char *buffer, size_t size,
               struct passwd **found)
{
    (void)name, (void)entry, (void)buffer, (void)size;
    *found = NULL;
    return 0;
}

struct passwd *getpwuid(uid_t uid)
{
    static struct passwd entry;
    entry = user(uid);
    return &entry;
}

struct passwd *getpwnam(const char *name)
{
    (void)name;
    return NULL;
}

struct passwd *getpwent(void)
{
    return NULL;
}

void setpwent(void)
{
}
void endpwent(void)
{
}
/* NOLINTEND */
