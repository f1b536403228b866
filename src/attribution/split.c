#include "attribution/split.h"

#include "attribution/gauges.h"

#include <math.h>

/* Under a power cap the counters cannot say which of two overlapping operations was held back. This
 * share of the joules that they get for the overlap is in doubt. */
#define CAP_DOUBT 0.8

/* A claim on a window's joules: a piece of an operation, or a stretch in which a lane is idle. */
typedef struct {
    const Piece *piece; /* NULL if idle. */
    uint32_t cell;
    int64_t start_ns, end_ns;
    double share_ns;   /* Each instant counts once, divided among what runs in it. */
    double weight;     /* For the joules above the baseline. */
    int64_t energy_uj; /* What it got. */
} Claim;

/* How unsure a cell's joules are. */
typedef struct {
    double of_power, of_misfit;
} Doubt;

typedef struct {
    int64_t time_ns;
    size_t claim;
} Ending;

typedef struct {
    Profile *profile;
    const Estimate *estimate;
    const Meter *meter;
    IndexVector idle_cells; /* By lane. */
    VECTOR(Claim) claims;
    VECTOR(Ending) endings;
    double *window_weight;    /* By function; 0 between windows. */
    VECTOR(Doubt) doubts;     /* By cell. */
    VECTOR(int64_t) ended_uj; /* By step of the shape within one window. */
} Split;

void split_add_rest(Profile *profile, uint32_t cell, int64_t start_ns, int64_t end_ns,
                    int64_t energy_uj, int64_t dynamic_uj)
{
    Span rest = {.start_ns = start_ns,
                 .end_ns = end_ns,
                 .energy_uj = energy_uj,
                 .dynamic_uj = dynamic_uj,
                 .cell = cell};
    rest_measure(profile, &rest, start_ns, end_ns, &profile->cells.at[cell].own);
    if (profile->kept & KEEP_OPERATIONS)
        vector_push(profile->rests, rest);
}

/* Shares the time of overlapping claims, which are in order of start, by sweeping over their starts
 * and ends with the share that one running claim has earned so far. */
static void share_overlaps(Split *split, size_t first)
{
    Claim *claims = split->claims.at;
    size_t next = first;
    int64_t now_ns = claims[first].start_ns;
    double earned_ns = 0;
    split->endings.length = 0; /* Of the running claims, the soonest last. */
    while (next < split->claims.length || split->endings.length > 0) {
        bool starts = next < split->claims.length &&
                      (split->endings.length == 0 ||
                       claims[next].start_ns < vector_last(split->endings).time_ns);
        int64_t time_ns = starts ? claims[next].start_ns : vector_last(split->endings).time_ns;
        if (split->endings.length > 0)
            earned_ns += (double)(time_ns - now_ns) / (double)split->endings.length;
        now_ns = time_ns;
        if (!starts) {
            claims[split->endings.at[--split->endings.length].claim].share_ns += earned_ns;
            continue;
        }
        claims[next].share_ns = -earned_ns;
        Ending *slot = vector_append(split->endings);
        for (; slot > split->endings.at && slot[-1].time_ns < claims[next].end_ns; slot--)
            *slot = slot[-1];
        *slot = (Ending){claims[next].end_ns, next};
        next++;
    }
}

static ALWAYS_INLINE void claim_idle(Split *split, uint32_t lane, int64_t start_ns, int64_t end_ns)
{
    if (end_ns > start_ns)
        *vector_append(split->claims) = (Claim){NULL,   split->idle_cells.at[lane],  start_ns,
                                                end_ns, (double)(end_ns - start_ns), 0};
}

static const Piece *claim_lane(Split *split, const Window *window, uint32_t lane,
                               const Piece *piece, const Piece *end)
{
    size_t first = split->claims.length;
    int64_t busy_until_ns = window->start_ns;
    bool overlaps = false;
    for (; piece < end && piece->lane == lane; piece++) {
        claim_idle(split, lane, busy_until_ns, piece->start_ns);
        overlaps |= piece->start_ns < busy_until_ns;
        busy_until_ns = MAX(busy_until_ns, piece->end_ns);
        double length_ns = (double)(piece->end_ns - piece->start_ns);
        *vector_append(split->claims) =
            (Claim){piece, piece->cell, piece->start_ns, piece->end_ns, length_ns};
    }
    claim_idle(split, lane, busy_until_ns, window->end_ns);
    if (overlaps)
        share_overlaps(split, first);
    return piece;
}

static ALWAYS_INLINE void give_to_operation(Profile *profile, const Piece *piece, int64_t energy_uj,
                                            int64_t dynamic_uj)
{
    Span *span = &profile->operations.at[piece->operation];
    Measures *own = &profile->cells.at[piece->cell].own;
    measure_add(own, SUM_ENERGY_UJ, energy_uj);
    measure_add(own, SUM_DYNAMIC_UJ, dynamic_uj);
    if (piece->start_ns == span->start_ns && piece->end_ns == span->end_ns) {
        span->energy_uj += energy_uj;
        span->dynamic_uj += dynamic_uj;
    } else if (profile->kept & KEEP_OPERATIONS) {
        vector_push(profile->slices, (EnergySlice){piece->operation, piece->start_ns, piece->end_ns,
                                                   energy_uj, dynamic_uj});
    }
}

/* A function that is alone in a window gets its measured joules, whatever its power. One that
 * shares it gets too much or too little if its power is off, and may own more or less of what the
 * model fails to explain. */
static void note_doubts(Split *split, double total_weight, double dynamic_uj)
{
    double misfit_uj = fabs(dynamic_uj - total_weight / 1e3);
    FOR_EACH (claim, split->claims) {
        if (!claim->piece)
            continue;
        uint32_t function = split->profile->cells.at[claim->cell].function;
        double exposure = MIN(1, 8 * (1 - split->window_weight[function] / total_weight));
        Doubt *doubt = &split->doubts.at[claim->cell];
        doubt->of_power += exposure * split->estimate->of_function[function].deviation *
                           (double)(claim->end_ns - claim->start_ns) / 1e3;
        double overlapped = 1 - claim->share_ns / (double)(claim->end_ns - claim->start_ns);
        doubt->of_misfit +=
            exposure *
            (misfit_uj + CAP_DOUBT * split->estimate->saturation * overlapped * dynamic_uj) *
            claim->weight / total_weight;
    }
    FOR_EACH (claim, split->claims)
        split->window_weight[split->profile->cells.at[claim->cell].function] = 0;
}

/* Adds, at each step of the shape within the window, what the claims have drawn by then less what
 * an even draw would have. */
static void note_shape(Split *split, const Window *window)
{
    EnergyShape *shape = &split->profile->facts.shape;
    int64_t first = (window->start_ns - shape->start_ns) / shape->step_ns + 1;
    int64_t first_ns = shape->start_ns + first * shape->step_ns;
    size_t count = (size_t)((window->end_ns - 1 - shape->start_ns) / shape->step_ns + 1 - first);
    int64_t *lead_uj = shape->lead_uj.at + first;
    double per_step = 1 / (double)shape->step_ns;
    split->ended_uj.length = 0;
    vector_extend(split->ended_uj, count + 1);
    FOR_EACH (claim, split->claims) {
        size_t step = claim->start_ns <= first_ns
                          ? 0
                          : MIN(count, (size_t)((double)(claim->start_ns - first_ns) * per_step));
        for (int64_t time_ns = first_ns + (int64_t)step * shape->step_ns;
             step < count && time_ns < claim->end_ns; step++, time_ns += shape->step_ns)
            if (time_ns > claim->start_ns)
                lead_uj[step] += prorate(claim->energy_uj, time_ns - claim->start_ns,
                                         claim->end_ns - claim->start_ns);
        split->ended_uj.at[step] += claim->energy_uj;
    }
    int64_t ended_uj = 0;
    for (size_t step = 0; step < count; step++) {
        ended_uj += split->ended_uj.at[step];
        lead_uj[step] +=
            ended_uj - prorate((int64_t)window->value,
                               first_ns + (int64_t)step * shape->step_ns - window->start_ns,
                               window->end_ns - window->start_ns);
    }
}

static void begin_shape(EnergyShape *shape, const Meters *meters)
{
    enum { STEPS_PER_WINDOW = 32 };
    int64_t end_ns = 0;
    size_t most_windows = 1;
    shape->start_ns = INT64_MAX;
    FOR_EACH (meter, *meters) {
        shape->start_ns = MIN(shape->start_ns, meter->counter->start_ns);
        end_ns = MAX(end_ns, meter->counter->end_ns);
        most_windows = MAX(most_windows, meter->counter->windows.length);
    }
    shape->step_ns = (end_ns - shape->start_ns) / (int64_t)(most_windows * STEPS_PER_WINDOW) + 1;
    vector_extend(shape->lead_uj, most_windows * STEPS_PER_WINDOW + 2);
}

static ALWAYS_INLINE double weigh(Split *split, const Claim *claim)
{
    uint32_t function = split->profile->cells.at[claim->cell].function;
    double length_ns = (double)(claim->end_ns - claim->start_ns);
    /* A function of no power still takes what nothing else explains. */
    double weight = (length_ns - split->estimate->saturation * (length_ns - claim->share_ns)) *
                    MAX(split->estimate->of_function[function].watts, 1e-6);
    split->window_weight[function] += weight;
    return weight;
}

static void split_window(void *data, const Window *window, const Pieces *pieces)
{
    Split *split = data;
    split->claims.length = 0;
    const Piece *piece = pieces->at;
    for (uint32_t lane = 0; lane < split->meter->places.length; lane++)
        piece = claim_lane(split, window, lane, piece, piece ? pieces->at + pieces->length : NULL);
    double total_share = 0;
    double total_weight = 0;
    FOR_EACH (claim, split->claims) {
        claim->weight = claim->piece         ? weigh(split, claim)
                        : pieces->length > 0 ? 0
                                             : claim->share_ns;
        total_share += claim->share_ns;
        total_weight += claim->weight;
    }
    double baseline_uj =
        MIN(window->value, floor(split->meter->baseline_watts *
                                 (double)(window->end_ns - window->start_ns) / 1e3));
    double dynamic_uj = window->value - baseline_uj;

    /* Rounding the running sums, which end at the totals, loses nothing. */
    double share = 0;
    double weight = 0;
    int64_t given_baseline_uj = 0;
    int64_t given_dynamic_uj = 0;
    FOR_EACH (claim, split->claims) {
        share += claim->share_ns;
        weight += claim->weight;
        int64_t baseline_part =
            (int64_t)(baseline_uj * (share / total_share) + 0.5) - given_baseline_uj;
        int64_t dynamic_part =
            (int64_t)(dynamic_uj * (weight / total_weight) + 0.5) - given_dynamic_uj;
        given_baseline_uj += baseline_part;
        given_dynamic_uj += dynamic_part;
        claim->energy_uj = baseline_part + dynamic_part;
        if (claim->piece)
            give_to_operation(split->profile, claim->piece, baseline_part + dynamic_part,
                              dynamic_part);
        else
            split_add_rest(split->profile, claim->cell, claim->start_ns, claim->end_ns,
                           baseline_part + dynamic_part, dynamic_part);
    }
    if (pieces->length > 0) {
        note_doubts(split, total_weight, dynamic_uj);
        note_shape(split, window);
    }
}

static int compare_slices(const void *left, const void *right)
{
    const EnergySlice *a = left;
    const EnergySlice *b = right;
    return a->operation != b->operation ? COMPARE(a->operation, b->operation)
                                        : COMPARE(a->start_ns, b->start_ns);
}

void split_windows(Profile *profile, const Lanes *lanes, const Meters *meters,
                   const Estimate *estimate)
{
    const char *idle_name = profile->facts.has_unjoined_counters ? "<unattributed>" : "<idle>";
    profile_rest_cell(profile, idle_name, ROLE_IDLE,
                      meters->at[0].places.at[0]); /* Its function is needed below. */
    Split split = {.profile = profile,
                   .estimate = estimate,
                   .window_weight = g_new0(double, profile->functions.length)};
    vector_extend(split.doubts, profile->cells.length);
    begin_shape(&profile->facts.shape, meters);
    FOR_EACH (meter, *meters) {
        split.meter = meter;
        split.idle_cells.length = 0;
        FOR_EACH (place, meter->places)
            vector_push(split.idle_cells, profile_rest_cell(profile, idle_name, ROLE_IDLE, *place));
        meter_visit_windows(meter, profile, lanes, split_window, &split);
    }
    FOR_EACH (doubt, split.doubts)
        measure_add(&profile->cells.at[doubt - split.doubts.at].own, SUM_ENERGY_ERROR_UJ,
                    round_bounded(hypot(doubt->of_power, doubt->of_misfit)));
    vector_sort(profile->slices, compare_slices);
    g_free(split.window_weight);
    vector_free(split.doubts);
    vector_free(split.ended_uj);
    vector_free(split.idle_cells);
    vector_free(split.claims);
    vector_free(split.endings);
}
