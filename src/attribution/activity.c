#include "attribution/activity.h"

#include "attribution/meters.h"

typedef struct {
    Ramp idle_ns, idle_uj;
    uint32_t thread_count; /* That submit to it. */

} Tile;

/* A thread's part in a tile. */
typedef struct {
    uint32_t place, turn;
    size_t time_hint, energy_hint;
} Share;

typedef struct {
    uint32_t root;
    VECTOR(Share) shares;
    size_t busy_hint;
} Submitter;

struct Activity {
    const Profile *profile;
    int64_t from_ns, to_ns;
    VECTOR(Tile) tiles; /* By place. */
    VECTOR(Submitter) threads;
    VECTOR(Ramp) busy; /* By process: while any of its operations runs. */
};

static bool covers(const Place *outer, const Place *lane)
{
    return outer == lane || (outer->tile == WHOLE_CARD && outer->device == lane->device);
}

static void add_shares(Activity *activity, const Cell *cell)
{
    const HostFacts *facts = &activity->profile->facts;
    Submitter *thread = &activity->threads.at[cell->thread];
    FOR_EACH (lane, facts->places) {
        uint32_t place = (uint32_t)(lane - facts->places.at);
        bool is_new = covers(&facts->places.at[cell->place], lane) && place_is_lane(facts, lane);
        for (size_t i = 0; is_new && i < thread->shares.length; i++)
            is_new = thread->shares.at[i].place != place;
        if (is_new)
            vector_push(thread->shares,
                        (Share){.place = place, .turn = activity->tiles.at[place].thread_count++});
    }
}

/* A tile is watched from the first call or sample to the last. */
static void find_idle_time(Activity *activity, uint32_t place, const IndexVector *operations)
{
    const Profile *profile = activity->profile;
    const Counter *meter = meter_of_place(&profile->facts, &profile->facts.places.at[place]);
    int64_t from_ns =
        meter ? MIN(meter->start_ns, profile->facts.first_call_ns) : profile->facts.first_call_ns;
    int64_t to_ns =
        meter ? MAX(meter->end_ns, profile->facts.last_call_ns) : profile->facts.last_call_ns;
    Ramp *idle = &activity->tiles.at[place].idle_ns;
    activity->from_ns = MIN(activity->from_ns, from_ns);
    activity->to_ns = MAX(activity->to_ns, to_ns);
    FOR_EACH (operation, *operations) {
        const Span *span = &profile->operations.at[*operation];
        ramp_unite(idle, from_ns, MIN(span->start_ns, to_ns));
        from_ns = MAX(from_ns, span->end_ns);
    }
    ramp_unite(idle, from_ns, to_ns);
}

static uint32_t process_of(const Profile *profile, const Span *span)
{
    return profile->facts.threads.at[profile->cells.at[span->cell].thread].process;
}

Activity *activity_new(const Profile *profile)
{
    const HostFacts *facts = &profile->facts;
    Activity *activity = g_new(Activity, 1);
    *activity = (Activity){
        .profile = profile, .from_ns = facts->first_call_ns, .to_ns = facts->last_call_ns};
    vector_extend(activity->tiles, facts->places.length);
    vector_extend(activity->threads, facts->threads.length);
    vector_extend(activity->busy, facts->processes.length);
    FOR_EACH (cell, profile->cells) {
        if (cell->thread != NO_INDEX && cell->parent == NO_INDEX)
            activity->threads.at[cell->thread].root = (uint32_t)(cell - profile->cells.at);
        if (cell->thread != NO_INDEX && cell->place != NO_INDEX)
            add_shares(activity, cell);
    }
    g_auto(Lanes) lanes = {0};
    lanes_build(profile, &lanes);
    for (uint32_t place = 0; place < facts->places.length; place++)
        if (activity->tiles.at[place].thread_count > 0)
            find_idle_time(activity, place, &lanes.at[place]);
    FOR_EACH (rest, profile->rests)
        if (profile_function_of(profile, rest->cell)->role == ROLE_IDLE)
            ramp_add(&activity->tiles.at[profile->cells.at[rest->cell].place].idle_uj,
                     rest->start_ns, rest->end_ns, rest->energy_uj);
    FOR_EACH (span, profile->operations)
        ramp_unite(&activity->busy.at[process_of(profile, span)], span->start_ns, span->end_ns);
    return activity;
}

void activity_free(Activity *activity)
{
    if (!activity)
        return;
    FOR_EACH (tile, activity->tiles) {
        vector_free(tile->idle_ns);
        vector_free(tile->idle_uj);
    }
    FOR_EACH (thread, activity->threads)
        vector_free(thread->shares);
    FOR_EACH (busy, activity->busy)
        vector_free(*busy);
    vector_free(activity->tiles);
    vector_free(activity->threads);
    vector_free(activity->busy);
    g_free(activity);
}

void activity_visit_stretches(const Activity *activity, StretchVisitor visit, void *data)
{
    profile_visit_stretches(activity->profile, activity->from_ns, activity->to_ns, visit, data);
}

uint32_t activity_root_cell(const Activity *activity, uint32_t thread)
{
    return activity->threads.at[thread].root;
}

/* The n turns' values of (amount + turn) / n add up to the amount, so equal shares lose nothing. */
static ALWAYS_INLINE int64_t share_between(const Ramp *ramp, int64_t from_ns, int64_t to_ns,
                                           size_t *hint, uint32_t turn, uint32_t turns)
{
    int64_t before = ramp_at(ramp, from_ns, hint);
    int64_t after = ramp_at(ramp, to_ns, hint);
    return turns == 1 ? after - before : (after + turn) / turns - (before + turn) / turns;
}

void activity_charge(Activity *activity, uint32_t thread, int64_t from_ns, int64_t to_ns,
                     Measures *into)
{
    const HostFacts *facts = &activity->profile->facts;
    Submitter *submitter = &activity->threads.at[thread];
    FOR_EACH (share, submitter->shares) {
        const Tile *tile = &activity->tiles.at[share->place];
        measure_add(into, SUM_IDLE_NS,
                    share_between(&tile->idle_ns, from_ns, to_ns, &share->time_hint, share->turn,
                                  tile->thread_count));
        if (tile->idle_uj.length > 0)
            measure_add(into, SUM_IDLE_UJ,
                        share_between(&tile->idle_uj, from_ns, to_ns, &share->energy_hint,
                                      share->turn, tile->thread_count));
    }
    from_ns = MAX(from_ns, facts->first_call_ns);
    to_ns = MIN(to_ns, facts->last_call_ns);
    if (submitter->shares.length > 0 && from_ns < to_ns)
        measure_add(into, SUM_STALL_NS,
                    to_ns - from_ns -
                        share_between(&activity->busy.at[facts->threads.at[thread].process],
                                      from_ns, to_ns, &submitter->busy_hint, 0, 1));
}

static void occupy(int64_t *until_ns, int64_t from_ns, int64_t to_ns, Measures *into)
{
    measure_add(into, SUM_BUSY_NS, MAX(0, to_ns - MAX(from_ns, *until_ns)));
    *until_ns = MAX(*until_ns, to_ns);
}

void activity_occupy(const HostFacts *facts, int64_t *until_ns, uint32_t place, int64_t from_ns,
                     int64_t to_ns, Measures *into)
{
    if (place == NO_INDEX)
        return;
    if (place_is_lane(facts, &facts->places.at[place])) {
        occupy(&until_ns[place], from_ns, to_ns, into);
        return;
    }
    FOR_EACH (lane, facts->places)
        if (lane->tile != WHOLE_CARD && covers(&facts->places.at[place], lane))
            occupy(&until_ns[lane - facts->places.at], from_ns, to_ns, into);
}

typedef struct {
    int64_t end_ns;
    uint32_t cell, function;
} Running;

/* The kernels of one process, in time. */
typedef struct {
    VECTOR(Running) running;
    int64_t now_ns;
    Ramp busy;
    size_t hint;
} Kernels;

/* While all running kernels are of one function, the run waits for that function alone. */
static void advance(Profile *profile, Kernels *kernels, int64_t until_ns)
{
    while (kernels->running.length > 0 && kernels->now_ns < until_ns) {
        const Running *first = kernels->running.at;
        int64_t next_ns = until_ns;
        bool is_alone = true;
        FOR_EACH (kernel, kernels->running) {
            next_ns = MIN(next_ns, kernel->end_ns);
            is_alone &= kernel->function == first->function;
        }
        if (is_alone)
            measure_add(&profile->cells.at[first->cell].own, SUM_EXPOSED_NS,
                        next_ns - kernels->now_ns);
        kernels->now_ns = next_ns;
        size_t kept = 0;
        FOR_EACH (kernel, kernels->running)
            if (kernel->end_ns > next_ns)
                kernels->running.at[kept++] = *kernel;
        kernels->running.length = kept;
    }
    kernels->now_ns = until_ns;
}

/* Kernels are hidden by other kernels of their process, and all other operations by any kernel. */
static void add_exposed_time(Profile *profile)
{
    enum { MOST_RUNNING = 256 }; /* More than a device runs at once; it bounds the work. */
    VECTOR(Kernels) processes = {0};
    vector_extend(processes, profile->facts.processes.length);
    FOR_EACH (span, profile->operations) {
        if (span->end_ns == span->start_ns ||
            profile_function_of(profile, span->cell)->role != ROLE_KERNEL)
            continue;
        Kernels *kernels = &processes.at[process_of(profile, span)];
        advance(profile, kernels, span->start_ns);
        if (kernels->running.length < MOST_RUNNING)
            vector_push(kernels->running, (Running){span->end_ns, span->cell,
                                                    profile->cells.at[span->cell].function});
        ramp_unite(&kernels->busy, span->start_ns, span->end_ns);
    }
    FOR_EACH (span, profile->operations) {
        Kernels *kernels = &processes.at[process_of(profile, span)];
        if (profile_function_of(profile, span->cell)->role != ROLE_KERNEL)
            measure_add(
                &profile->cells.at[span->cell].own, SUM_EXPOSED_NS,
                span->end_ns - span->start_ns -
                    ramp_between(&kernels->busy, span->start_ns, span->end_ns, &kernels->hint));
    }
    FOR_EACH (kernels, processes) {
        advance(profile, kernels, INT64_MAX);
        vector_free(kernels->running);
        vector_free(kernels->busy);
    }
    vector_free(processes);
}

static void charge_totals(void *data, uint32_t thread, uint32_t span, int64_t from_ns,
                          int64_t to_ns)
{
    Activity *activity = data;
    const Profile *profile = activity->profile;
    uint32_t cell =
        span == NO_INDEX ? activity_root_cell(activity, thread) : profile->frames.at[span].cell;
    activity_charge(activity, thread, from_ns, to_ns, &profile->cells.at[cell].own);
}

void activity_add_totals(Profile *profile)
{
    g_autoptr(Activity) activity = activity_new(profile);
    g_autofree int64_t *until_ns = g_new0(int64_t, profile->facts.places.length + 1);
    activity_visit_stretches(activity, charge_totals, activity);
    FOR_EACH (span, profile->operations) {
        Cell *cell = &profile->cells.at[span->cell];
        activity_occupy(&profile->facts, until_ns, cell->place, span->start_ns, span->end_ns,
                        &cell->own);
    }
    add_exposed_time(profile);
    profile->kept |= KEEP_ACTIVITY;
}
