/* cluster.h: several processes as one analyzer. Rank 0 asks; each request passes down a binomial
 * tree of ranks, and the replies merge on their way up. Every rank replies to every request, if
 * only with an error, so none is left waiting. Without a transport there is only rank 0. */
#pragma once
#include "experiment/experiment.h"

/* Both calls block, and messages between two ranks keep their order. */
struct Transport {
    unsigned rank, size;
    void (*send)(unsigned rank, GBytes *message);
    GBytes *(*receive)(unsigned rank);
};

typedef struct {
    const char *name;
    /* On any rank but 0: does its share, calls cluster_collect() or cluster_gather() once, whatever
     * happens, and returns the floating reply for itself and those below it. NULL is a failure. */
    GVariant *(*serve)(Experiments *experiments, GVariant *arguments, GError **error);
} Task;

/* Sets the other ranks to a task, under rank 0's options. Rank 0 then does its own share, and
 * collects. Consumes a floating reference. */
void cluster_ask(const Experiments *experiments, const Task *task, GVariant *arguments);

/* Waits for the ranks below this one, and merges their replies. `failure` is that of this rank's
 * own share, or NULL, and is taken. Of several errors, that of the lowest rank is given. */
bool cluster_collect(const Experiments *experiments, void (*merge)(void *data, GVariant *reply),
                     void *data, GError *failure, GError **error);

/* The same for replies that are lists of values, which it adds to `items`. */
bool cluster_gather(const Experiments *experiments, GPtrArray *items, GError *failure,
                    GError **error);

/* Returns an empty list for cluster_gather(), and such a list as a reply. */
GPtrArray *cluster_new_items(void);
GVariant *cluster_pack_items(const GPtrArray *items);

/* Serves until rank 0 calls cluster_dismiss(). `tasks` is NULL-terminated. */
void cluster_serve(Experiments *experiments, const Task *const *tasks);
void cluster_dismiss(Experiments *experiments);
