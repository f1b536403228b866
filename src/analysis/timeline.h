/* timeline.h: one experiment over time, in a fixed number of steps: phases, power and activity. */
#pragma once
#include "query/query.h"

enum { TIMELINE_STEPS = 600, TIMELINE_PHASE_LEVELS = 4 };

/* A tile; in a run that uses many, a host or all of them. */
typedef struct {
    const char *name;
    size_t tile_count;
    double busy[TIMELINE_STEPS]; /* From 0 to 1. Operations that overlap count once. */
} TimelineLane;

typedef struct {
    const char *name;
    int64_t from_ns, step_ns; /* Since the experiment's origin. */
    size_t step_count;        /* 0 if nothing lies in the time range. */
    /* By nesting: the phase that has most of the step, or NULL. Equal names are one pointer. */
    const char *phases[TIMELINE_PHASE_LEVELS][TIMELINE_STEPS];
    size_t level_count;
    double watts[TIMELINE_STEPS], dynamic_watts[TIMELINE_STEPS];
    double most_watts; /* 0 without energy. */
    VECTOR(TimelineLane) lanes;
    GStringChunk *texts;
} Timeline;

/* The query names one experiment, which must have RECORDED_TIMES and RECORDED_SPANS. */
Timeline *timeline_new(Experiments *experiments, const Query *query, GError **error);
void timeline_free(Timeline *timeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Timeline, timeline_free)
