#include "sample/sampler.h"

#include "base/diagnose.h"
#include "sample/command.h"
#include "sample/summary.h"
#include "sample/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

/* No sample waits this long to be written. */
#define FLUSH_NS (NS_PER_SECOND / 2)

/* A counter that fails for less than this loses nothing worth a message. */
#define PATIENCE_NS NS_PER_SECOND

/* A driver that hangs delays the command, or our exit, by no more than these. */
enum { MOST_START_SECONDS = 60, MOST_END_SECONDS = 10 };

typedef struct {
    int64_t failing_since_ns; /* Or 0. */
    bool is_lost, was_reported;
} Health;

typedef struct {
    const SamplerOptions *options;
    const Team *team;
    Probes probes;
    Tally *tallies; /* By probe. */
    Health *health; /* Likewise. */
    Writer *writer; /* NULL if there is no trace, or no room for it. */

    GMutex lock;
    GCond ending;
    bool must_end;
} Sampler;

static void write_record(Sampler *sampler, int64_t time_ns, const Record *record)
{
    if (sampler->writer)
        writer_add(sampler->writer, time_ns, record);
}

static void flush(Sampler *sampler)
{
    g_autoptr(GError) error = NULL;
    if (sampler->writer && !writer_flush(sampler->writer, &error)) {
        say_warning(_("%s; the trace ends here, and the command goes on"), error->message);
        g_clear_pointer(&sampler->writer, writer_free);
    }
}

static void note_failure(Sampler *sampler, size_t index, ProbeStatus status, int64_t time_ns,
                         const char *cause)
{
    Health *health = &sampler->health[index];
    CounterId id = sampler->probes.probes.at[index].id;
    if (health->failing_since_ns == 0)
        health->failing_since_ns = time_ns;
    if (status == PROBE_LOST) {
        for (size_t i = 0; i < sampler->probes.probes.length; i++)
            if (sampler->probes.probes.at[i].id.device == id.device)
                sampler->health[i].is_lost = sampler->tallies[i].is_cut = true;
        say_warning(_("GPU %u was lost, and is no longer sampled; the command goes on"), id.device);
    } else if (time_ns - health->failing_since_ns >= PATIENCE_NS) {
        g_autofree char *name = health->was_reported ? NULL : summary_name(&id);
        if (name) /* TRANSLATORS: a counter such as energy, a device, and a cause. */
            say_warning(_("cannot read the %s counter of %s: %s"), counter_kinds[id.kind].name,
                        name, cause);
        health->was_reported = sampler->tallies[index].is_cut = true;
    }
}

static void take_samples(Sampler *sampler)
{
    for (size_t i = 0; i < sampler->probes.probes.length; i++) {
        const Probe *probe = &sampler->probes.probes.at[i];
        if (sampler->health[i].is_lost)
            continue;
        Sample sample;
        ProbeStatus status = probe->read(probe->source, &sample);
        int64_t time_ns = writer_now_ns();
        if (status != PROBE_READ) {
            note_failure(sampler, i, status, time_ns, sample.cause);
            continue;
        }
        sampler->health[i].failing_since_ns = 0;
        sampler->tallies[i].is_cut = false;
        write_record(sampler, time_ns, &sample.record);
        if (counter_kinds[probe->id.kind].unit == UNIT_JOULES)
            tally_add(&sampler->tallies[i], &sampler->probes.facts.counters.at[i], time_ns,
                      &sample);
    }
}

static void write_beginning(Sampler *sampler)
{
    int64_t time_ns = writer_now_ns();
    Record record;
    record_begin(&record, RECORD_BEGIN);
    record_add_u64(&record, (uint64_t)sampler->options->period_ns);
    write_record(sampler, time_ns, &record);
    uint32_t device = NO_INDEX;
    FOR_EACH (probe, sampler->probes.probes) {
        if (probe->id.device != device && probe->id.device != NO_INDEX)
            write_record(sampler, time_ns, &sampler->probes.cards.at[probe->id.device]);
        device = probe->id.device;
        write_record(sampler, time_ns, &probe->properties);
    }
}

static void write_end(Sampler *sampler)
{
    uint32_t lost = 0;
    for (size_t i = 0; i < sampler->probes.probes.length; i++)
        lost +=
            sampler->tallies[i].is_cut && sampler->probes.probes.at[i].id.kind != COUNTER_FREQUENCY;
    Record record;
    record_begin(&record, RECORD_END);
    record_add_u32(&record, lost);
    write_record(sampler, writer_now_ns(), &record);
    flush(sampler);
}

static void *watch_team(void *data)
{
    Sampler *sampler = data;
    team_outlast(sampler->team);
    alarm(MOST_END_SECONDS);
    g_mutex_lock(&sampler->lock);
    sampler->must_end = true;
    g_cond_signal(&sampler->ending);
    g_mutex_unlock(&sampler->lock);
    return NULL;
}

/* Returns false, at once, when the team has gone. GLib's monotonic clock is the writer's. */
static bool sleep_until(Sampler *sampler, int64_t deadline_ns)
{
    g_mutex_lock(&sampler->lock);
    while (!sampler->must_end &&
           g_cond_wait_until(&sampler->ending, &sampler->lock, deadline_ns / 1000 + 1))
        continue;
    bool goes_on = !sampler->must_end;
    g_mutex_unlock(&sampler->lock);
    return goes_on;
}

/* Deadlines are whole periods after `start_ns`. Those that have passed are skipped. */
static void sample_periodically(Sampler *sampler, int64_t start_ns)
{
    int64_t period_ns = sampler->options->period_ns;
    for (int64_t flushed_ns = start_ns;; take_samples(sampler)) {
        int64_t now_ns = writer_now_ns();
        int64_t deadline_ns = now_ns + period_ns - (now_ns - start_ns) % period_ns;
        if (deadline_ns - flushed_ns >= FLUSH_NS) {
            flush(sampler);
            flushed_ns = now_ns;
        }
        if (!sleep_until(sampler, deadline_ns))
            return;
    }
}

/* A late rank cannot be told from a second run, so under a launcher samples may be added. */
static bool open_trace(Sampler *sampler, GError **error)
{
    const char *root = sampler->options->output;
    const char *host = sampler->probes.facts.name;
    if (writer_has_recorded(root, host)) {
        if (!team_is_launched())
            return FAIL(error,
                        _("%s already holds samples of %s; remove it or name another folder"), root,
                        host);
        say_warning(_("%s already holds samples of %s; these are added to them"), root, host);
    }
    g_autoptr(GError) cause = NULL;
    sampler->writer = writer_open(root, host, &cause);
    if (g_error_matches(cause, G_FILE_ERROR, G_FILE_ERROR_NOSPC))
        say_warning(_("%s; the command runs without a trace"), cause->message);
    else if (cause)
        return FAIL(error, "%s", cause->message);
    return true;
}

/* Returns as sampler_start(). */
static int prepare(Sampler *sampler)
{
    const SamplerOptions *options = sampler->options;
    g_autoptr(GError) error = NULL;
    if (!probes_find(&sampler->probes, options->powercap_root, options->specs, &error)) {
        say_error(error);
        return STATUS_USAGE;
    }
    if (sampler->probes.probes.length == 0) {
        say_warning(_("there is no counter to sample, so the command runs unmeasured"));
        return 0;
    }
    if (options->output && !open_trace(sampler, &error)) {
        say_error(error);
        return STATUS_FAILED;
    }
    sampler->tallies = g_new0(Tally, sampler->probes.probes.length);
    sampler->health = g_new0(Health, sampler->probes.probes.length);
    return 0;
}

/* Signals to the job must not end the sampling before the commands. SIGALRM is our own limit. */
static void shield_from_signals(void)
{
    sigset_t blocked;
    sigfillset(&blocked);
    static const int exempt[] = {SIGALRM, SIGTSTP, SIGSEGV, SIGBUS, SIGFPE, SIGILL};
    for (size_t i = 0; i < G_N_ELEMENTS(exempt); i++)
        sigdelset(&blocked, exempt[i]);
    sigprocmask(SIG_SETMASK, &blocked, NULL);
    signal(SIGALRM, SIG_DFL);
}

/* Sends its verdict, one byte, once the command may start. */
static void run(Sampler *sampler, int verdict_fd)
{
    shield_from_signals();
    command_release_descriptors();
    alarm(MOST_START_SECONDS);
    uint8_t verdict = (uint8_t)prepare(sampler);
    int64_t start_ns = writer_now_ns();
    if (verdict == 0) {
        write_beginning(sampler);
        take_samples(sampler);
        flush(sampler);
    }
    alarm(0);
    /* If the parent has died, others may still need the samples. */
    if ((write(verdict_fd, &verdict, 1) != 1 && errno != EPIPE) || verdict != 0)
        return;
    if (sampler->probes.probes.length == 0) {
        team_outlast(sampler->team); /* So that no other member tries, and says so again. */
        return;
    }

    GThread *watcher = g_thread_new("team", watch_team, sampler);
    sample_periodically(sampler, start_ns);
    g_thread_join(watcher);
    take_samples(sampler);
    int64_t duration_ns = writer_now_ns() - start_ns;
    write_end(sampler);
    g_autoptr(GString) summary = g_string_new(NULL);
    summary_append(summary, &sampler->probes.facts, sampler->tallies, duration_ns);
    fputs(summary->str, stderr);
}

int sampler_start(const SamplerOptions *options, const Team *team, pid_t *sampler)
{
    int ends[2] = {-1, -1};
    *sampler = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (*sampler == 0) {
        close(ends[0]);
        if (team_claim_sampling(team))
            run(&(Sampler){options, team}, ends[1]);
        _exit(0); /* A driver's exit handlers have nothing to do for us. */
    }
    if (*sampler < 0)
        say_warning(_("cannot start the sampler: %s"), g_strerror(errno));
    close(ends[1]);
    uint8_t verdict = 0;
    if (*sampler < 0 || read(ends[0], &verdict, 1) != 1 || verdict != 0) {
        sampler_await(*sampler);
        *sampler = 0;
    }
    close(ends[0]);
    return verdict;
}

void sampler_await(pid_t sampler)
{
    int status = 0;
    if (sampler <= 0 || waitpid(sampler, &status, 0) != sampler || status == 0)
        return;
    if (!WIFSIGNALED(status))
        say_warning(_("sampling ended early, with status %d"), WEXITSTATUS(status));
    else if (WTERMSIG(status) == SIGALRM)
        say_warning(_("sampling was given up: the driver or the disk does not answer"));
    else
        say_warning(_("sampling ended early: %s"), g_strsignal(WTERMSIG(status)));
}
