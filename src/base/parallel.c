#include "base/parallel.h"

#include "base/cancel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

typedef struct {
    Work work;
    void *data;
    size_t count;
    atomic_size_t next;
} Job;

typedef struct {
    Job *job;
    unsigned number;
    pthread_t thread;
    GError *error;
    size_t failed_index;
} Worker;

unsigned parallel_cpu_count(void)
{
    cpu_set_t cpus;
    if (sched_getaffinity(0, sizeof cpus, &cpus) != 0)
        return g_get_num_processors();
    return (unsigned)CPU_COUNT(&cpus);
}

static atomic_bool has_spare_jobs;

bool parallel_has_spare_jobs(void)
{
    return has_spare_jobs;
}

static void *run_worker(void *data)
{
    Worker *worker = data;
    Job *job = worker->job;
    for (size_t index = job->next++; index < job->count; index = job->next++) {
        if (!cancel_check(&worker->error) ||
            !job->work(index, worker->number, job->data, &worker->error)) {
            worker->failed_index = index;
            job->next = job->count;
        }
    }
    return NULL;
}

bool parallel_for(size_t count, unsigned jobs, Work work, void *data, GError **error)
{
    Job job = {.work = work, .data = data, .count = count};
    unsigned wanted = (unsigned)CLAMP(count, 1, MAX(jobs, 1));
    g_autofree Worker *workers = g_new0(Worker, wanted);
    for (unsigned i = 0; i < wanted; i++)
        workers[i] = (Worker){.job = &job, .number = i};
    /* Login nodes cap threads: go on with as many as there are. */
    unsigned started = 1;
    has_spare_jobs = jobs >= 2 * wanted;
    while (started < wanted &&
           pthread_create(&workers[started].thread, NULL, run_worker, &workers[started]) == 0)
        started++;
    run_worker(&workers[0]);

    Worker *first = NULL;
    for (unsigned i = 0; i < started; i++) {
        if (i > 0)
            pthread_join(workers[i].thread, NULL);
        if (workers[i].error && (!first || workers[i].failed_index < first->failed_index))
            first = &workers[i];
    }
    has_spare_jobs = false;
    if (first)
        g_propagate_error(error, g_steal_pointer(&first->error));
    for (unsigned i = 0; i < started; i++)
        g_clear_error(&workers[i].error);
    return first == NULL;
}

static struct {
    uint64_t total_bytes; /* 0 while no bar is wanted. */
    _Atomic uint64_t done_bytes;
    _Atomic int64_t next_draw_us;
    atomic_bool is_drawn;
} progress;

void progress_begin(uint64_t total_bytes)
{
    progress.total_bytes = isatty(STDERR_FILENO) ? total_bytes : 0;
    progress.done_bytes = 0;
    progress.next_draw_us = g_get_monotonic_time() + G_USEC_PER_SEC;
}

void progress_advance(uint64_t bytes)
{
    static const char full[] = "##############################";
    const int width = sizeof full - 1;
    if (progress.total_bytes == 0)
        return;
    uint64_t done = atomic_fetch_add(&progress.done_bytes, bytes) + bytes;
    int64_t now = g_get_monotonic_time();
    int64_t due = progress.next_draw_us;
    if (now < due ||
        !atomic_compare_exchange_strong(&progress.next_draw_us, &due, now + G_USEC_PER_SEC / 10))
        return;
    int percent = (int)MIN(100, (double)done * 100 / (double)progress.total_bytes);
    fprintf(stderr, "\r%s [%-*.*s] %3d%%", _("Loading"), width, percent * width / 100, full,
            percent);
    progress.is_drawn = true;
}

void progress_end(void)
{
    if (progress.is_drawn)
        fputs("\r\033[K", stderr);
    progress.is_drawn = false;
    progress.total_bytes = 0;
}
