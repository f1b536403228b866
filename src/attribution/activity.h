/* activity.h: the pass that says what the host was doing while its tiles had nothing to do, and how
 * much device time lay hidden behind other work. Needs all of KEEP_SPANS. */
#pragma once
#include "profile/profile.h"

typedef struct Activity Activity;

Activity *activity_new(const Profile *profile);
void activity_free(Activity *activity);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Activity, activity_free)

/* Visits the stretches of all threads over all the time in which tiles are watched. */
void activity_visit_stretches(const Activity *activity, StretchVisitor visit, void *data);

uint32_t activity_root_cell(const Activity *activity, uint32_t thread);

/* Adds a thread's share of the idle time and joules in [from, to) of the tiles that it submits to,
 * and the time in which its process had nothing running. */
void activity_charge(Activity *activity, uint32_t thread, int64_t from_ns, int64_t to_ns,
                     Measures *into);

/* Adds the tile time in [from, to) that no operation given earlier has taken. They come in order
 * of start. `until_ns` holds a time for each place, at first 0. */
void activity_occupy(const HostFacts *facts, int64_t *until_ns, uint32_t place, int64_t from_ns,
                     int64_t to_ns, Measures *into);

/* Adds all of it to the totals, and KEEP_ACTIVITY to the profile. */
void activity_add_totals(Profile *profile);
