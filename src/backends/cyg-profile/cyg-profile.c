/* cyg-profile.c: LTTng's traces of functions built with -finstrument-functions. */
#include "backends/cyg-profile/symbols.h"
#include "backends/rules.h"

/* The fast tracer's exits do not say which function ends, so all its frames share a token. */
#define FAST_TOKEN id_pair(UINT32_MAX - 2, 0)

extern const Backend cyg_profile_backend;

/* A file, whichever processes map it. */
typedef struct {
    Mapping first;
    SymbolTable table;
    GError *fault;
    bool lacks_names;
} Binary;

typedef struct {
    uint32_t pid;
    uint64_t address;
} Address;

typedef struct {
    Loader *loader;
    HandleMap functions; /* By address. */
    GArray *mappings;
    VECTOR(Binary) binaries;
    VECTOR(Address) unplaced; /* In no binary that was known when they ran. */
    SymbolTable listed;
    bool has_unnamed;
} CygProfile;

static const Mapping *find_mapping(const GArray *mappings, Address address)
{
    for (guint i = mappings ? mappings->len : 0; i-- > 0;) {
        const Mapping *mapping = &g_array_index(mappings, Mapping, i);
        if (mapping->pid == address.pid && address.address - mapping->base < mapping->size)
            return mapping;
    }
    return NULL;
}

static Binary *binary_of(CygProfile *cyg, const Mapping *mapping)
{
    FOR_EACH (binary, cyg->binaries)
        if (binary->first.path == mapping->path &&
            memcmp(binary->first.build_id, mapping->build_id, sizeof mapping->build_id) == 0)
            return binary;
    Binary *binary = vector_push(cyg->binaries, (Binary){.first = *mapping});
    symbols_read_binary(&binary->table, mapping, cyg->loader->symbols, &binary->fault);
    return binary;
}

/* A listing has the addresses of a fixed binary, and the offsets of one that may be moved. */
static const char *find_name(CygProfile *cyg, Address address)
{
    const Mapping *mapping = find_mapping(cyg->mappings, address);
    if (!mapping) {
        vector_push(cyg->unplaced, address);
        mapping = find_mapping(cyg->loader->hindsight->mappings, address);
    }
    const char *name = symbol_table_find(&cyg->listed, address.address);
    if (name || !mapping) {
        cyg->has_unnamed |= !name;
        return name;
    }
    Binary *binary = binary_of(cyg, mapping);
    name = symbol_table_find(&binary->table, address.address - mapping->base);
    if (!name)
        name = symbol_table_find(&cyg->listed, address.address - mapping->base);
    binary->lacks_names |= !name;
    return name;
}

static uint32_t add_function(CygProfile *cyg, const Track *track, uint64_t address)
{
    char number[sizeof "0x0123456789abcdef"];
    g_snprintf(number, sizeof number, "0x%" PRIx64, address);
    int64_t pid = cyg->loader->profile->facts.processes.at[track->process].pid;
    const char *name = find_name(cyg, (Address){(uint32_t)pid, address});
    name = name ? name : number;
    uint32_t function =
        loader_function(cyg->loader, &cyg_profile_backend, KIND_HOST, name, strlen(name));
    handle_set(&cyg->functions, track->process, address, function);
    return function;
}

static ALWAYS_INLINE uint32_t function_at(const RuleClass *class, const Track *track,
                                          const Event *event)
{
    CygProfile *cyg = class->state;
    uint64_t address = rule_number(class, event, 0);
    uint32_t function = handle_get(&cyg->functions, track->process, address);
    return G_LIKELY(function != NO_INDEX) ? function : add_function(cyg, track, address);
}

static void on_entry(void *closure, const Event *event)
{
    const RuleClass *class = closure;
    Track *track = rule_track(class, event);
    uint32_t function = function_at(class, track, event);
    recorder_enter(class->call.source.recorder, track, function, call_token(function),
                   event->time_ns);
}

static void on_exit_event(void *closure, const Event *event)
{
    const RuleClass *class = closure;
    Recorder *recorder = class->call.source.recorder;
    Track *track = rule_track(class, event);
    uint64_t token = call_token(function_at(class, track, event));
    /* A longjmp skips the exits of the functions that it leaves. */
    if (G_UNLIKELY(track->top->token != token) && !recorder->open_gaps && track_find(track, token))
        while (track->top->token != token &&
               profile_function_of(recorder->profile, track->top->cell)->role == ROLE_INSTRUMENTED)
            recorder_leave(recorder, track, track->top->token, event->time_ns, 0, false);
    recorder_leave(recorder, track, token, event->time_ns, 0, false);
}

static void on_fast_entry(void *closure, const Event *event)
{
    const RuleClass *class = closure;
    Track *track = rule_track(class, event);
    recorder_enter(class->call.source.recorder, track, function_at(class, track, event), FAST_TOKEN,
                   event->time_ns);
}

static void on_fast_exit(void *closure, const Event *event)
{
    const RuleClass *class = closure;
    recorder_leave(class->call.source.recorder, rule_track(class, event), FAST_TOKEN,
                   event->time_ns, 0, false);
}

/* These events come from a thread of the tracer, which is not to show as one of the program. */
static Address base_of(const RuleClass *class, const Event *event)
{
    return (Address){(uint32_t)event_u64(event, class->call.source.pid),
                     rule_number(class, event, 0)};
}

static void on_mapped(void *closure, const Event *event)
{
    const RuleClass *class = closure;
    CygProfile *cyg = class->state;
    Address base = base_of(class, event);
    const Mapping mapping = {base.pid, base.address, rule_number(class, event, 1),
                             event_interned_text(event, class->fields[2])};
    const Mapping *earlier = find_mapping(cyg->mappings, base);
    if (earlier && earlier->base == mapping.base && earlier->path == mapping.path)
        return;
    g_array_append_val(cyg->mappings, mapping);
    /* It may lie where another binary did. */
    uint32_t process = id_map_get(&cyg->loader->recorder->process_index, base.pid);
    if (process < cyg->functions.length)
        id_map_clear(&cyg->functions.at[process]);
}

static void on_build_id(void *closure, const Event *event)
{
    const RuleClass *class = closure;
    const CygProfile *cyg = class->state;
    Mapping *mapping = (Mapping *)find_mapping(cyg->mappings, base_of(class, event));
    Bytes id = event_bytes(event, class->fields[1]);
    if (mapping && id.size <= sizeof mapping->build_id) {
        memcpy(mapping->build_id, id.data, id.size);
        mapping->build_id_size = id.size;
    }
}

static void on_debug_link(void *closure, const Event *event)
{
    const RuleClass *class = closure;
    const CygProfile *cyg = class->state;
    Mapping *mapping = (Mapping *)find_mapping(cyg->mappings, base_of(class, event));
    if (mapping)
        mapping->debug_link = event_interned_text(event, class->fields[1]);
}

static const EventRule rules[] = {
    {"*_fast:func_entry", on_fast_entry, {"addr"}},
    {"*_fast:func_exit", on_fast_exit},
    {"*:func_entry", on_entry, {"addr"}},
    {"*:func_exit", on_exit_event, {"addr"}},
    {"*:bin_info", on_mapped, {"baddr", "memsz", "path[]"}},
    {"*:load", on_mapped, {"baddr", "memsz", "path[]"}},
    {"*:dl*open", on_mapped, {"baddr", "memsz", "path[]"}},
    {"*:build_id", on_build_id, {"baddr", "build_id[]"}},
    {"*:debug_link", on_debug_link, {"baddr", "filename[]"}},
    {0},
};

static void start(CygProfile *cyg, Loader *loader)
{
    cyg->loader = loader;
    cyg->mappings = g_array_new(FALSE, FALSE, sizeof(Mapping));
    for (char **path = loader->symbols ? loader->symbols->listings : NULL; path && *path; path++) {
        g_autoptr(GError) error = NULL;
        if (!symbols_read_listing(&cyg->listed, *path, &error))
            losses_add(&loader->profile->facts.losses, LOSS_SYMBOLS, 1, error->message);
    }
}

static Binding bind(void *state, Loader *loader, const EventClass *class,
                    const char *name G_GNUC_UNUSED)
{
    CygProfile *cyg = state;
    if (!cyg->loader)
        start(cyg, loader);
    return rules_bind(rules, cyg, &(Call){0}, loader, class, class->name);
}

static void finish(void *state, Loader *loader)
{
    CygProfile *cyg = state;
    Losses *losses = &loader->profile->facts.losses;
    /* A session that starts while the program runs places the binaries late. */
    FOR_EACH (address, cyg->unplaced) {
        if (!loader->hindsight->mappings && find_mapping(cyg->mappings, *address)) {
            loader->hindsight->mappings = g_array_ref(cyg->mappings);
            loader_read_again(loader);
        }
    }
    FOR_EACH (binary, cyg->binaries)
        losses_add(losses, LOSS_SYMBOLS, binary->lacks_names,
                   binary->fault ? binary->fault->message : binary->first.path);
    losses_add(losses, LOSS_SYMBOLS, cyg->has_unnamed, "the trace does not say which it is");
}

static void clear(void *state)
{
    CygProfile *cyg = state;
    FOR_EACH (binary, cyg->binaries) {
        symbol_table_clear(&binary->table);
        g_clear_error(&binary->fault);
    }
    vector_free(cyg->binaries);
    vector_free(cyg->unplaced);
    g_array_unref(cyg->mappings);
    handle_map_clear(&cyg->functions);
    symbol_table_clear(&cyg->listed);
}

const Backend cyg_profile_backend = {
    .name = "cyg_profile",
    .providers =
        (const char *const[]){"lttng_ust_cyg_profile", "lttng_ust_cyg_profile_fast",
                              "lttng_ust_statedump", "lttng_ust_lib", "lttng_ust_dl", NULL},
    .call_roles = (const RoleRule[]){{"*", ROLE_INSTRUMENTED}, {0}},
    .state_size = sizeof(CygProfile),
    .bind = bind,
    .finish = finish,
    .clear = clear,
};
