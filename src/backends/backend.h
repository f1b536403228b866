/* backend.h: a back end turns the events of one traced API or saved form into the model.
 * It sees each event class once, and answers with a handler and the fields that it needs. */
#pragma once
#include "profile/recorder.h"
#include "trace/reader.h"

typedef struct Backend Backend;
typedef struct Loader Loader;

/* Where the names of instrumented functions are found. Each is NULL or NULL-terminated. */
typedef struct {
    char **path_maps; /* Pairs of an old and a new prefix. */
    char **search_folders;
    char **listings; /* Files that nm wrote. */
} SymbolSources;

/* What an earlier reading of a host showed too late. A back end that adds to it calls
 * loader_read_again(). It is kept with the host, so later readings need no second pass. */
typedef struct {
    bool results_in_order; /* Level Zero gave one result per append. */
    IdMap marks;           /* The ITT event starts, by number, that have no end. */
    TraceForm form;        /* In a saved form, raw calls are mere leftovers. */
    GArray *mappings;      /* Binaries that were placed only after their functions ran. */
} Hindsight;

/* The context of every event of a raw trace. */
typedef struct {
    Recorder *recorder;
    Field pid, tid;
    uint32_t
        pair_offset; /* Of both, if they are 32 bits each and adjoin in part 0; else NO_INDEX. */
} Source;

static ALWAYS_INLINE Track *source_track(const Source *source, const Event *event)
{
    uint64_t key = G_LIKELY(source->pair_offset != NO_INDEX)
                       ? load_u64(event->parts[0].data + source->pair_offset)
                       : track_key((uint32_t)event_u64(event, source->pid),
                                   (uint32_t)event_u64(event, source->tid));
    return recorder_keyed_track(source->recorder, key);
}

const char *event_interned_text(const Event *event, Field field);

/* The role of the functions whose names match a glob pattern. */
typedef struct {
    const char *pattern;
    Role role;
} RoleRule;

/* The result of a failed call in a saved form, which does not keep the code. */
#define RESULT_NOT_SAVED INT32_MIN

struct Backend {
    const char *name;             /* In iprof's spelling. */
    int saved_id;                 /* The `backend` field of the saved forms, or 0. */
    int level;                    /* iprof prints one table per level. */
    const char *const *providers; /* NULL-terminated. */
    bool is_form;      /* It reads what iprof saved of the others, so users never name it. */
    bool only_samples; /* It has no calls, so losing its events breaks no frame. */

    /* The field of an exit that holds a status, if that is a 32-bit integer, and the one value
     * besides 0 that is no failure. */
    const char *result_fields[2];
    int32_t benign_result;
    /* Optional. Returns the symbolic name of a result, or NULL. */
    const char *(*result_name)(int32_t result);

    const RoleRule *call_roles, *operation_roles; /* Each is NULL or ends with a NULL pattern. */
    /* Optional, NULL-terminated. Globs for what iprof lists as traffic though it moves nothing. */
    const char *const *moves_nothing;

    /* The state of one host begins as `state_size` zero bytes. All functions are optional. */
    size_t state_size;
    /* `name` is the event's, after the provider. Without this, entries and exits are plain calls.
     */
    Binding (*bind)(void *state, Loader *loader, const EventClass *class, const char *name);
    void (*gap)(void *state, Loader *loader);    /* At each edge of a gap, before frames are cut. */
    void (*finish)(void *state, Loader *loader); /* After the last event of the host. */
    void (*clear)(void *state);
};

/* The table. Both return NULL for one that is not in it. */
const Backend *backend_named(const char *name);
const Backend *backend_with_saved_id(int64_t id);
const Backend *const *backends_all(size_t *count);

/* Returns the back end for an event's full name, or NULL. */
const Backend *backend_of_event(const char *event_name);

/* `backend` may be NULL. */
Role backend_role(const Backend *backend, Kind kind, const char *name);

/* Returns the Counts of a function's traffic. `backend` may be NULL. */
unsigned backend_traffic_counts(const Backend *backend, const char *name);

/* The reading of one host. */
struct Loader {
    Recorder *recorder;
    Profile *profile;
    Hindsight *hindsight;
    const SymbolSources *symbols;
    bool must_read_again;
    GHashTable *states; /* By Backend. */
    GPtrArray *closures;
    GString *joined_name;
    bool has_raw_calls, has_raw_samples;
    IdMap call_streams; /* By stream class: whether it declares more than samples. */
};

typedef struct {
    ReaderKind reader;
    unsigned keep;     /* Of Keep. */
    unsigned optional; /* More of it, to give up... */
    size_t most_bytes; /* ...if spans pass this size. */
    const SymbolSources *symbols;
} LoaderOptions;

/* Reads the recordings into a finished profile. One that cannot be read at all is a loss. */
Profile *loader_load(const char *host_name, const Recording *recordings, size_t count,
                     const LoaderOptions *options, Hindsight *hindsight, GError **error);

/* Returns a zeroed block that lives as long as the reading. */
void *loader_alloc(Loader *loader, size_t size);
#define loader_new(loader, Type) ((Type *)loader_alloc(loader, sizeof(Type)))

Source loader_source(Loader *loader, const EventClass *class);

/* Returns a function of the back end, with the role that its rules give. */
uint32_t loader_function(Loader *loader, const Backend *backend, Kind kind, const char *name,
                         size_t size);

/* The same for a kernel. Returns NO_INDEX for an empty name. */
uint32_t loader_kernel(Loader *loader, const Backend *backend, Bytes name);

/* Returns the phase named `first`, `separator` and `second`. `backend` must be interned. */
uint32_t loader_phase(Loader *loader, const char *backend, Bytes first, char separator,
                      Bytes second);

/* Returns the card that a back end knows only by its number in a process, or NO_INDEX. */
uint32_t loader_numbered_device(Loader *loader, const Backend *backend, uint64_t number);

/* Makes the host one in a saved form. */
void loader_set_form(Loader *loader, TraceForm form);

void loader_read_again(Loader *loader);
void hindsight_clear(Hindsight *hindsight);
