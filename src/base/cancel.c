#include "base/cancel.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

typedef struct Temporary {
    struct Temporary *_Atomic older;
    int64_t kept_size; /* Or -1, to remove it. */
    char path[];
} Temporary;

static atomic_bool interrupted;
static atomic_bool dying;
static Temporary *_Atomic newest_temporary;
static pthread_mutex_t temporaries_lock = PTHREAD_MUTEX_INITIALIZER;

static bool undo(const Temporary *file)
{
    if (file->kept_size >= 0)
        return truncate(file->path, file->kept_size) == 0;
    return unlink(file->path) == 0 || rmdir(file->path) == 0;
}

/* Runs in signal handlers, so it takes no lock. */
static void remove_temporaries(void)
{
    dying = true;
    for (const Temporary *file = newest_temporary; file; file = file->older)
        undo(file);
}

static void on_interrupt(int number G_GNUC_UNUSED)
{
    interrupted = true;
}

static void on_termination(int number)
{
    remove_temporaries();
    signal(number, SIG_DFL);
    raise(number);
}

/* GLib reports a failed allocation or thread as a fatal message. */
static void on_fatal_message(const char *domain G_GNUC_UNUSED, GLogLevelFlags level G_GNUC_UNUSED,
                             const char *message, void *data G_GNUC_UNUSED)
{
    remove_temporaries();
    fprintf(stderr, _("%s: error: out of memory or another resource (%s)\n"), g_get_prgname(),
            message);
    _exit(1);
}

static void handle_unless_ignored(int number, void (*handler)(int))
{
    struct sigaction action = {0};
    sigaction(number, NULL, &action);
    if (action.sa_handler != SIG_IGN) /* No SA_RESTART: a blocked read must return. */
        sigaction(number, &(struct sigaction){.sa_handler = handler}, NULL);
}

void cancel_install(void)
{
    handle_unless_ignored(SIGINT, on_interrupt);
    handle_unless_ignored(SIGTERM, on_termination);
    handle_unless_ignored(SIGHUP, on_termination);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL | G_LOG_FLAG_RECURSION,
                      on_fatal_message, NULL);
}

bool cancel_requested(void)
{
    return atomic_load_explicit(&interrupted, memory_order_relaxed);
}

void cancel_reset(void)
{
    interrupted = false;
}

bool cancel_check(GError **error)
{
    return !cancel_requested() || FAIL_WITH(error, ERROR_CANCELLED, _("interrupted"));
}

void temporary_register(const char *path)
{
    temporary_register_tail(path, -1);
}

void temporary_register_tail(const char *path, int64_t size)
{
    size_t path_size = strlen(path) + 1;
    Temporary *file = g_malloc(sizeof *file + path_size);
    file->kept_size = size;
    memcpy(file->path, path, path_size);
    pthread_mutex_lock(&temporaries_lock);
    file->older = newest_temporary;
    newest_temporary = file;
    pthread_mutex_unlock(&temporaries_lock);
}

void temporary_forget(const char *path)
{
    pthread_mutex_lock(&temporaries_lock);
    Temporary *_Atomic *link = &newest_temporary;
    Temporary *file = NULL;
    while ((file = *link) && strcmp(file->path, path) != 0)
        link = &file->older;
    if (file)
        *link = file->older;
    pthread_mutex_unlock(&temporaries_lock);
    if (!dying) /* Else a handler may be reading it. */
        g_free(file);
}

void temporary_remove(const char *path)
{
    remove(path);
    temporary_forget(path);
}
