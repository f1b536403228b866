/* experiment.h: the open traces, their hosts, and the cache of spans. */
#pragma once
#include "attribution/energy.h"
#include "backends/backend.h"
#include "profile/counter-list.h"
#include "trace/find.h"

#include <stdatomic.h>

typedef struct Transport Transport;

enum { OWN_HOST = 0 };

typedef struct {
    TraceHost source; /* It has no recordings in a snapshot. */
    Profile *profile;
    Hindsight hindsight;
    uint32_t number;                      /* From 1, in order of name. */
    uint32_t first_process, first_thread; /* The numbers of its first ones. */
    size_t cached_bytes;
    unsigned owner; /* OWN_HOST; or the other rank that has it, and then we have only its facts. */
} Host;

typedef struct {
    char *path, *name;
    VECTOR(Host) hosts;
    bool is_snapshot;
    unsigned id; /* By which other ranks know it. */

    /* Over all hosts. */
    int64_t origin_ns; /* The earliest event or packet. */
    unsigned recorded, mode;
    uint32_t process_count, thread_count;
    Losses losses;
} Experiment;

typedef VECTOR(Experiment *) ExperimentVector;

/* How traces are read. Changing any but the first two needs experiments_reload(). */
typedef struct {
    unsigned jobs;
    size_t cache_bytes;
    ReaderKind reader;
    EnergyModel energy_model;
    SymbolSources symbols;
} LoadOptions;

void load_options_clear(LoadOptions *options);

typedef struct {
    LoadOptions options;
    GHashTable *ranks; /* "HOST PID" to rank + 1, or NULL. */
    ExperimentVector list;
    atomic_size_t cached_bytes;
    const Transport *transport; /* To the other ranks, or NULL; see cluster.h. */
    unsigned last_id;
} Experiments;

Experiments *experiments_new(void);
void experiments_free(Experiments *experiments);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Experiments, experiments_free)

/* Loads traces and snapshots, and adds them after the others; with `replace`, instead of them. A
 * trace that holds only samples joins the hosts of the same name and time. On failure nothing
 * changes. `keep` is what queries will need, and `optional` what they may; both are of Keep. */
bool experiments_open(Experiments *experiments, const char *const *paths, bool replace,
                      unsigned keep, unsigned optional, GError **error);
void experiments_drop(Experiments *experiments, size_t index);

/* Reads all hosts again under changed options. On failure the old profiles stay. */
bool experiments_reload(Experiments *experiments, unsigned keep, unsigned optional, GError **error);

/* Takes the table. Ranks that a trace gives stay as they are. */
void experiments_map_ranks(Experiments *experiments, GHashTable *ranks);

static inline const HostFacts *host_facts(const Host *host)
{
    return &host->profile->facts;
}

/* Returns the host's profile with all of `keep`, for which it may read the host again. One thread
 * at a time may hold a host. Release it afterwards, so that the cache keeps to its budget. */
Profile *host_acquire(Experiments *experiments, Host *host, unsigned keep, GError **error);
void host_release(Experiments *experiments, Host *host);

/* Over all experiments. */
unsigned experiments_recorded(const Experiments *experiments);
bool experiments_are_incomplete(const Experiments *experiments);

/* The facts of all hosts. Free with g_free() of `at`; valid until the next query. */
HostList experiments_hosts(const Experiments *experiments);

/* Returns false, with an error that says how to record it, if no experiment has all of `needed`. */
bool recorded_check(unsigned recorded, unsigned needed, const char *what, GError **error);

void experiment_free(Experiment *experiment);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Experiment, experiment_free)

/* Numbers the loaded hosts and sums up their facts. */
void experiment_summarize(Experiment *experiment);

/* Whether a word of the command line is a trace or a snapshot, rather than an argument. */
bool path_names_trace(const char *path);
