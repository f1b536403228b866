#include "sample/command.h"

#include "base/diagnose.h"
#include "base/units.h"
#include "trace/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STATUS_CANNOT_RUN = 126, STATUS_NOT_FOUND = 127, STATUS_SIGNALLED = 128 };

static const int passed_signals[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGUSR1,
                                     SIGUSR2, SIGALRM, SIGXCPU, SIGURG,  SIGCONT};

void command_prepare(Inheritance *inheritance)
{
    /* If SIGCHLD were ignored, there would be no exit status to wait for. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inheritance->on_child);
    sigprocmask(SIG_SETMASK, NULL, &inheritance->mask);

    /* No file of ours may take the number of a closed standard stream. */
    int fd = 0;
    while (fd >= 0 && fd <= STDERR_FILENO)
        fd = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (fd >= 0)
        close(fd);
}

void command_release_descriptors(void)
{
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (null >= 0) {
        dup2(null, STDIN_FILENO);
        dup2(null, STDOUT_FILENO);
        close(null);
    }
    /* Our own descriptors close on exec, so those that do not were inherited. */
    g_autoptr(GPtrArray) names = folder_names("/proc/self/fd");
    for (guint i = 0; names && i < names->len; i++) {
        int64_t fd = 0;
        if (integer_parse(names->pdata[i], STDERR_FILENO + 1, INT_MAX, &fd, NULL) &&
            fcntl((int)fd, F_GETFD) == 0)
            close((int)fd);
    }
}

static int fail_to_run(const char *name, int cause)
{
    g_autoptr(GError) error =
        g_error_new(THAPI_ERROR, ERROR_FAILED, _("cannot run %s: %s"), name, g_strerror(cause));
    say_error(error);
    return cause == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
}

/* The terminal's keys signal the whole process group, and so may the command itself. */
static bool has_reached(pid_t command, const siginfo_t *signal)
{
    if (signal->si_code == SI_KERNEL)
        return (signal->si_signo == SIGINT || signal->si_signo == SIGQUIT) &&
               getpgid(command) == getpgrp();
    return signal->si_pid == command;
}

int command_run(char *const *argv, const Inheritance *inheritance)
{
    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    for (size_t i = 0; i < G_N_ELEMENTS(passed_signals); i++)
        sigaddset(&awaited, passed_signals[i]);
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
        sigaddset(&awaited, number);
    sigprocmask(SIG_BLOCK, &awaited, NULL);

    pid_t command = fork();
    if (command < 0)
        return fail_to_run(argv[0], errno);
    if (command == 0) {
        sigaction(SIGCHLD, &inheritance->on_child, NULL);
        sigprocmask(SIG_SETMASK, &inheritance->mask, NULL);
        execvp(argv[0], argv);
        _exit(fail_to_run(argv[0], errno));
    }
    command_release_descriptors();

    int status = 0;
    while (waitpid(command, &status, WNOHANG) == 0) {
        siginfo_t signal;
        if (sigwaitinfo(&awaited, &signal) > 0 && signal.si_signo != SIGCHLD &&
            !has_reached(command, &signal))
            kill(command, signal.si_signo);
    }
    return WIFSIGNALED(status) ? STATUS_SIGNALLED + WTERMSIG(status) : WEXITSTATUS(status);
}
