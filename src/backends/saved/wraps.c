/* wraps.c: moves back the Level Zero operations that iprof put whole clock wraps late.
 *
 * An operation was written when its result came, so it ended before the next call of its process
 * did. A wrap is 2^32 - 1 ticks. The form does not say how long a tick is, but it is a whole number
 * of nanoseconds that divides every duration. */
#include "backends/saved/saved.h"

#define TICKS_PER_WRAP INT64_C(0xFFFFFFFF)

/* Clocks drift, so this much is not taken for lateness. */
#define SLACK_NS NS_PER_SECOND

enum { SHORTEST_TICK_NS = 10, LONGEST_TICK_NS = 1000 };

static int64_t common_divisor(int64_t a, int64_t b)
{
    while (b != 0) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* Takes the longest tick with which the operation lands within the run. */
static void move_back(SavedOperation *operation, int64_t divisor, int64_t begin_ns, int64_t seen_ns)
{
    int64_t late_ns = operation->start_ns - seen_ns - SLACK_NS;
    for (int64_t tick_ns = MIN(divisor, LONGEST_TICK_NS); tick_ns >= SHORTEST_TICK_NS; tick_ns--) {
        int64_t wrap_ns = tick_ns * TICKS_PER_WRAP;
        int64_t start_ns = operation->start_ns - (late_ns / wrap_ns + 1) * wrap_ns;
        if (divisor % tick_ns == 0 && start_ns >= begin_ns) {
            operation->start_ns = start_ns;
            return;
        }
    }
}

static bool has_ticks(const Saved *saved, const SavedOperation *operation)
{
    return operation->is_timed && saved->devices.at[operation->device].backend == SAVED_ZE;
}

void saved_undo_wraps(Saved *saved)
{
    int64_t divisor = 0;
    FOR_EACH (operation, saved->operations)
        if (has_ticks(saved, operation))
            divisor = common_divisor(operation->duration_ns, divisor);

    /* By process: the end of its next Level Zero call, or else of all that the host did. */
    g_autofree int64_t *seen_ns = g_new(int64_t, saved->facts->processes.length + 1);
    for (size_t i = 0; i < saved->facts->processes.length; i++)
        seen_ns[i] = saved->end_ns;
    const Function *functions = saved->loader->profile->functions.at;
    size_t later_calls = saved->calls.length;
    for (size_t i = saved->operations.length; i-- > 0 && saved->end_ns > 0;) {
        SavedOperation *operation = &saved->operations.at[i];
        while (later_calls > operation->calls_before) {
            const SavedCall *call = &saved->calls.at[--later_calls];
            if (functions[call->function].backend == saved->backend_names[SAVED_ZE])
                seen_ns[saved_process(saved, call->thread)] = call->end_ns;
        }
        int64_t limit_ns = seen_ns[saved_process(saved, operation->thread)];
        if (has_ticks(saved, operation) && operation->start_ns > limit_ns + SLACK_NS)
            move_back(operation, divisor, saved->begin_ns, limit_ns);
    }
}
