/* A move happened between the last reading that lacked it and the first that had it. A device
 * updates on a beat, so a line through the neighbouring moves takes out the jitter of the readings.
 * That leaves one unknown for the host, the lag, which is the one that the power model fits best.
 */
#include "attribution/lag.h"

#include "attribution/estimator.h"

enum {
    NEIGHBOURS = 16,
    TRIAL_FUNCTIONS = 32,
    COARSE_STEPS = 6,
    REFINEMENTS = 4,
    TRIAL_WINDOWS = 4096
};

typedef struct {
    int64_t earliest_ns, latest_ns;
    int64_t smooth_ns;
    bool follows_gap;
} Move;

typedef struct {
    Counter *counter;
    Move *moves; /* By window. */
    size_t count;
} SlowCounter;

typedef VECTOR(SlowCounter) SlowCounters;

/* The first tracers repeat each reading at once, which the counter has left out. */
static bool is_slow(const Counter *counter)
{
    size_t waits = 0;
    FOR_EACH (window, counter->windows)
        waits += counter->id.kind == COUNTER_ENERGY &&
                 counter->unchanged_ns.at[window - counter->windows.at] > window->start_ns;
    return counter->windows.length >= 4 && waits * 10 > counter->windows.length;
}

static int64_t smooth(const Window *windows, size_t count, size_t index)
{
    double n = 0, sum_x = 0, sum_y = 0, sum_xx = 0,
           sum_xy = 0; /* NOLINT(readability-isolate-declaration) */
    for (size_t i = index - MIN(index, NEIGHBOURS); i < MIN(count, index + NEIGHBOURS + 1); i++) {
        double x = (double)i - (double)index;
        double y = (double)(windows[i].end_ns - windows[index].end_ns);
        n++;
        sum_x += x;
        sum_y += y;
        sum_xx += x * x;
        sum_xy += x * y;
    }
    return windows[index].end_ns +
           round_bounded((sum_y * sum_xx - sum_x * sum_xy) / (n * sum_xx - sum_x * sum_x));
}

static SlowCounter describe(Counter *counter)
{
    const Window *windows = counter->windows.at;
    SlowCounter slow = {counter, g_new(Move, counter->windows.length), counter->windows.length};
    for (size_t i = 0; i < slow.count; i++)
        slow.moves[i] = (Move){counter->unchanged_ns.at[i] + 1, windows[i].end_ns,
                               smooth(windows, slow.count, i),
                               i == 0 || windows[i].start_ns != windows[i - 1].end_ns};
    return slow;
}

/* `lag` is a share of the time between two readings. */
static void shift(const SlowCounter *slow, double lag)
{
    Window *windows = slow->counter->windows.at;
    for (size_t i = 0; i < slow->count; i++) {
        const Move *move = &slow->moves[i];
        int64_t moved_ns =
            move->smooth_ns - round_bounded(lag * (double)(move->latest_ns - move->earliest_ns));
        windows[i].end_ns = CLAMP(moved_ns, move->earliest_ns, move->latest_ns);
    }
    for (size_t i = 0; i < slow->count; i++) {
        int64_t previous_ns = i > 0 ? windows[i - 1].end_ns : 0;
        /* A first reading shows the move one beat before the next. */
        if (!slow->moves[i].follows_gap)
            windows[i].start_ns = previous_ns;
        else if (i + 1 < slow->count && !slow->moves[i + 1].follows_gap)
            windows[i].start_ns =
                MAX(previous_ns, MIN(2 * windows[i].end_ns - windows[i + 1].end_ns,
                                     slow->moves[i].earliest_ns - 1));
        else
            windows[i].start_ns = MAX(previous_ns, MIN(windows[i].start_ns, windows[i].end_ns - 1));
    }
}

typedef struct {
    Profile *profile;
    const Lanes *lanes;
    Meters *meters;
    SlowCounters counters;
    double best_lag, best_misfit;
} Search;

static void try_lag(Search *search, double lag)
{
    g_auto(Estimate) estimate = {0};
    FOR_EACH (slow, search->counters) {
        shift(slow, lag);
        slow->counter->windows.length = MIN(slow->count, TRIAL_WINDOWS);
    }
    estimate_powers(search->profile, search->lanes, search->meters, TRIAL_FUNCTIONS, &estimate);
    if (estimate.misfit < search->best_misfit) {
        search->best_misfit = estimate.misfit;
        search->best_lag = lag;
    }
}

void lag_correct(Profile *profile, const Lanes *lanes, Meters *meters)
{
    Search search = {
        .profile = profile, .lanes = lanes, .meters = meters, .best_misfit = G_MAXDOUBLE};
    FOR_EACH (counter, profile->facts.counters)
        if (is_slow(counter))
            vector_push(search.counters, describe(counter));
    if (search.counters.length == 0)
        return;
    try_lag(&search, 0.5);
    double step = 1.0 / COARSE_STEPS;
    for (int i = 0; i <= COARSE_STEPS; i++)
        try_lag(&search, i * step);
    for (int i = 0; i < REFINEMENTS; i++) {
        double centre = search.best_lag;
        step /= 2;
        try_lag(&search, centre - step);
        try_lag(&search, centre + step);
    }
    FOR_EACH (slow, search.counters) {
        shift(slow, search.best_lag);
        slow->counter->windows.length = slow->count;
        counter_summarize(slow->counter);
        g_free(slow->moves);
    }
    vector_free(search.counters);
}
