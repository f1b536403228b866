#include "trace/event-runs.h"

#include <pthread.h>
#include <stdatomic.h>

enum { LEAST_EVENTS = 32, MOST_RUNS = 64, MOST_BYTES = 8 << 20 };

typedef struct {
    char *text;
    size_t size;
    EventDeclaration *events; /* Their texts lie in `text`. */
    size_t event_count;
} Run;

/* A run never changes once it is counted, so reading takes no lock. Runs last for the process. */
static Run runs[MOST_RUNS];
static atomic_size_t run_count;
static size_t held_bytes;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static const Run *find_run(const char *at, size_t size)
{
    for (size_t i = 0, count = run_count; i < count; i++)
        if (runs[i].size <= size && memcmp(runs[i].text, at, runs[i].size) == 0)
            return &runs[i];
    return NULL;
}

const char *event_run_recall(Description *description, const char *at)
{
    const GString *text = description->text;
    const Run *run = find_run(at, (size_t)(text->str + text->len - at));
    if (!run)
        return NULL;
    for (size_t i = 0; i < run->event_count; i++)
        vector_push(description->events, run->events[i])->text =
            at + (run->events[i].text - run->text);
    return at + run->size;
}

static Run copy_run(const EventDeclaration *events, size_t count, const char *start, size_t size)
{
    Run run = {g_strndup(start, size), size, g_new(EventDeclaration, count), count};
    for (size_t i = 0; i < count; i++) {
        run.events[i] = events[i];
        run.events[i].name = g_strdup(events[i].name);
        run.events[i].text = run.text + (events[i].text - start);
    }
    return run;
}

void event_run_remember(const Description *description, size_t first, const char *start,
                        const char *end)
{
    size_t count = description->events.length - first;
    size_t size = (size_t)(end - start);
    if (count < LEAST_EVENTS)
        return;
    pthread_mutex_lock(&lock);
    if (run_count < MOST_RUNS && held_bytes + size <= MOST_BYTES && !find_run(start, size)) {
        runs[run_count] = copy_run(description->events.at + first, count, start, size);
        held_bytes += size;
        run_count++;
    }
    pthread_mutex_unlock(&lock);
}
