/* test-recorder.c: beginnings, ends and gaps to totals per call path. */
#include "base/bounds.h"
#include "profile/recorder.h"
#include "unit.h"

/* Plays one step per nanosecond: a small letter begins a frame and its capital ends it, [ and ] are
 * the edges of a gap, and a dot is a pause. p, q and r are phases. */
static Profile *play(const char *steps, GError **error)
{
    g_autoptr(Profile) profile = profile_new("host");
    g_autoptr(Recorder) recorder = recorder_new(profile, KEEP_FRAMES);
    Track *track = recorder_track(recorder, 1, 1);
    int64_t now_ns = 1;
    for (; *steps; steps++, now_ns++) {
        char name = g_ascii_tolower(*steps);
        if (*steps == '[' || *steps == ']')
            recorder_gap(recorder, *steps == '[', now_ns);
        else if (g_ascii_isupper(*steps))
            recorder_leave(recorder, track, (uint64_t)name, now_ns, 0, false);
        else if (g_ascii_islower(*steps))
            recorder_enter(recorder, track,
                           recorder_function(recorder, KIND_HOST, g_intern_string("test"), &name, 1,
                                             name >= 'p' ? ROLE_PHASE : ROLE_CALL),
                           (uint64_t)name, now_ns);
    }
    recorder_end_recording(recorder, now_ns);
    return recorder_finish(recorder, error) ? g_steal_pointer(&profile) : NULL;
}

/* Returns "PATH CALLS/EXCLUSIVE_NS" for each path, in order of first use. */
static char *describe(const Profile *profile)
{
    GString *text = g_string_new(NULL);
    FOR_EACH (cell, profile->cells) {
        if (cell->depth == 0)
            continue;
        gssize start = (gssize)text->len;
        for (const Cell *step = cell; step->depth > 0; step = &profile->cells.at[step->parent])
            g_string_insert(text, start, profile->functions.at[step->function].name);
        g_string_append_printf(text, " %" PRId64 "/%" PRId64 " ", measure(&cell->own, SUM_CALLS),
                               measure(&cell->own, SUM_HOST_NS));
    }
    return g_strchomp(g_string_free(text, FALSE));
}

static const struct {
    const char *steps, *totals;
    uint64_t unfinished, unmatched;
} stories[] = {
    {"pa.AaAP", "p 1/3 pa 2/3"},
    {"aaAA", "a 1/2 aa 1/1"},
    {"pqP.Q", "p 1/1 pq 1/1 q 0/2"},
    {"pqrPaAQR", "p 1/1 pq 1/1 pqr 1/1 q 0/0 qr 0/2 qra 1/1 r 0/1"},
    {"AbB", "b 1/1", 0, 1},
    {"pa..", "p 1/1 pa 1/3", 2, 0},
    {"a[..]AbB", "a 1/1 b 1/1", 1, 1},
    {"[abBbB]", "a 1/0 b 2/2", 1, 0},
};

START_TEST(story_gives_its_totals)
{
    g_autoptr(Profile) profile = play(stories[_i].steps, NULL);
    g_autofree char *totals = describe(profile);
    ck_assert_str_eq(totals, stories[_i].totals);
    ck_assert_uint_eq(profile->facts.losses.of[LOSS_UNFINISHED].count, stories[_i].unfinished);
    ck_assert_uint_eq(profile->facts.losses.of[LOSS_UNMATCHED].count, stories[_i].unmatched);
}
END_TEST

/* Frames begin and end in any order, so they overlap as well as nest. */
START_TEST(each_instant_and_each_call_counts_once)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    char steps[301] = {0};
    int open[3] = {0};
    int64_t calls = 0;
    int64_t busy_ns = 0;
    for (size_t i = 0; i + 1 < sizeof steps; i++) {
        int frame = g_rand_int_range(random, 0, 3);
        bool begins = g_rand_int_range(random, 0, 5) < 2;
        steps[i] = (char)((begins ? 'p' : 'P') + frame);
        open[frame] = MAX(0, open[frame] + (begins ? 1 : -1));
        calls += begins;
        busy_ns += open[0] + open[1] + open[2] > 0;
    }
    g_autoptr(Profile) profile = play(steps, NULL);
    Measures cells = {0};
    int64_t span_ns = 0;
    FOR_EACH (cell, profile->cells)
        measures_add(&cells, &cell->own, false);
    FOR_EACH (span, profile->frames)
        span_ns += span->self_ns;
    ck_assert_int_eq(measure(&cells, SUM_CALLS), calls);
    ck_assert_int_eq(measure(&cells, SUM_HOST_NS), busy_ns);
    ck_assert_int_eq(span_ns, busy_ns);
}
END_TEST

START_TEST(stack_may_reach_the_limit_but_not_pass_it)
{
    g_autofree char *steps = g_strnfill(MAX_STACK_DEPTH + 1, 'a');
    g_autoptr(GError) error = NULL;
    g_autoptr(Profile) deepest = play(steps + 1, NULL);
    ck_assert_ptr_nonnull(deepest);
    ck_assert_ptr_null(play(steps, &error));
    ck_assert(error_is(error, ERROR_LIMIT));
}
END_TEST

void add_recorder_tests(TCase *tcase)
{
    ADD_CASES(tcase, story_gives_its_totals, stories);
    ADD_PROPERTY(tcase, each_instant_and_each_call_counts_once);
    tcase_add_test(tcase, stack_may_reach_the_limit_but_not_pass_it);
}
