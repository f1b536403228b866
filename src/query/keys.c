#include "query/keys.h"

#include "base/diagnose.h"

/* Marks the id of a name whose text is asked for. */
enum { AS_TEXT = 1 << 16 };

static const char *keep_text(const Subject *subject, char *text)
{
    const char *kept = g_string_chunk_insert_const(subject->texts, text);
    g_free(text);
    return kept;
}

static const Thread *thread_of(const Subject *subject)
{
    return subject->cell->thread == NO_INDEX
               ? NULL
               : &subject->profile->facts.threads.at[subject->cell->thread];
}

static const Process *process_of(const Subject *subject)
{
    const Thread *thread = thread_of(subject);
    return thread ? &subject->profile->facts.processes.at[thread->process] : NULL;
}

static const Place *place_of(const Subject *subject)
{
    return subject->cell->place == NO_INDEX
               ? NULL
               : &subject->profile->facts.places.at[subject->cell->place];
}

static const Function *function_of(const Subject *subject)
{
    return &subject->profile->functions.at[subject->cell->function];
}

/* Defines the value of a key, which is absent unless `condition` holds. */
#define NUMBER(name, condition, number)                                       \
    static ExprValue name(const Subject *subject)                             \
    {                                                                         \
        return (condition) ? expr_integer((int64_t)(number)) : expr_absent(); \
    }

#define TEXT(name, text)                          \
    static ExprValue name(const Subject *subject) \
    {                                             \
        return expr_text(text);                   \
    }

static int64_t start_of(const Subject *subject)
{
    return subject->is_frame ? subject->span->call_start_ns : subject->span->start_ns;
}

static int64_t end_of(const Subject *subject)
{
    return subject->is_frame ? subject->span->call_end_ns : subject->span->end_ns;
}

static int64_t device_number(const Subject *subject)
{
    return subject->profile->facts.devices.at[place_of(subject)->device].number;
}

/* Orders cards and tiles over all hosts. */
static int64_t card_order(const Subject *subject)
{
    return ((int64_t)subject->host->number << 32) + (device_number(subject) << 8);
}

static bool is_on_lane(const Subject *subject)
{
    return place_of(subject) && function_of(subject)->role != ROLE_CARD;
}

static int64_t floor_divide(int64_t a, int64_t b)
{
    return a / b - (a % b < 0);
}

NUMBER(experiment_value, true, subject->experiment_number)
NUMBER(host_value, true, subject->host->number)
NUMBER(process_value, process_of(subject),
       subject->host->first_process + process_of(subject)->order)
NUMBER(rank_value, process_of(subject) && process_of(subject)->rank != NO_RANK,
       process_of(subject)->rank)
NUMBER(thread_value, thread_of(subject), subject->host->first_thread + thread_of(subject)->order)
NUMBER(pid_value, process_of(subject), process_of(subject)->pid)
NUMBER(tid_value, thread_of(subject), thread_of(subject)->tid)
NUMBER(device_value, place_of(subject), device_number(subject))
NUMBER(tile_value, place_of(subject) && place_of(subject)->tile != WHOLE_CARD,
       place_of(subject)->tile)
NUMBER(host_device_value, place_of(subject), card_order(subject))
NUMBER(host_tile_value, is_on_lane(subject), card_order(subject) + place_of(subject)->tile + 1)
NUMBER(result_value,
       function_of(subject)->kind == KIND_HOST && function_of(subject)->role != ROLE_PHASE,
       subject->cell->result)
NUMBER(failed_value, true, subject->cell->own.of[SUM_ERRORS] > 0)
NUMBER(second_value, true,
       floor_divide(subject->time_ns - subject->experiment->origin_ns, subject->step_ns))
NUMBER(start_value, true, start_of(subject) - subject->experiment->origin_ns)
NUMBER(end_value, true, end_of(subject) - subject->experiment->origin_ns)
NUMBER(duration_value, subject->is_frame || subject->span->counts & COUNTS_DURATION,
       end_of(subject) - start_of(subject))
NUMBER(bytes_value, subject->span->counts &COUNTS_BYTES,
       subject->profile->details.at[subject->span->detail].bytes)
TEXT(backend_value, *function_of(subject)->backend ? function_of(subject)->backend : NULL)
TEXT(kind_value, kind_name(function_of(subject)->kind))
TEXT(name_value, subject->name)
TEXT(phase_value, subject->phase)

static ExprValue stack_value(const Subject *subject)
{
    return (ExprValue){.type = EXPR_LIST, .list = subject->stack};
}

static ExprValue launch_value(const Subject *subject)
{
    static const Launch unknown;
    const Launch *launch = &subject->profile->details.at[subject->span->detail].launch;
    uint32_t made = id_map_get(subject->text_index, subject->span->detail);
    if (made != NO_INDEX)
        return expr_text(subject->made_texts->pdata[made]);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%ux%ux%u groups", launch->groups[0], launch->groups[1],
                    launch->groups[2]);
    if (launch->group_size[0])
        g_string_append_printf(text, " of %ux%ux%u", launch->group_size[0], launch->group_size[1],
                               launch->group_size[2]);
    if (launch->simd_width)
        g_string_append_printf(text, ", SIMD%u", launch->simd_width);
    const char *kept = keep_text(subject, g_string_free(text, FALSE));
    kept = memcmp(launch, &unknown, sizeof unknown) == 0 ? NULL : kept;
    id_map_set(subject->text_index, subject->span->detail, subject->made_texts->len);
    g_ptr_array_add(subject->made_texts, (char *)kept);
    return expr_text(kept);
}

static const char *experiment_text(const Subject *subject, int64_t group G_GNUC_UNUSED)
{
    return subject->experiment->name;
}

static const char *host_text(const Subject *subject, int64_t group G_GNUC_UNUSED)
{
    return subject->profile->facts.name;
}

static const char *process_text(const Subject *subject, int64_t group G_GNUC_UNUSED)
{
    const Process *process = process_of(subject);
    return keep_text(
        subject, process->rank != NO_RANK
                     ? g_strdup_printf("rank %" PRId64, process->rank)
                     : g_strdup_printf("%s:%" PRId64, subject->profile->facts.name, process->pid));
}

static const char *thread_text(const Subject *subject, int64_t group)
{
    return keep_text(subject, g_strdup_printf("%s thread %" PRId64, process_text(subject, group),
                                              thread_of(subject)->tid));
}

static const char *host_device_text(const Subject *subject, int64_t group G_GNUC_UNUSED)
{
    return keep_text(subject, g_strdup_printf("%s device %" PRId64, subject->profile->facts.name,
                                              device_number(subject)));
}

static const char *host_tile_text(const Subject *subject, int64_t group)
{
    int32_t tile = place_of(subject)->tile;
    const char *device = host_device_text(subject, group);
    return tile == WHOLE_CARD ? device
                              : keep_text(subject, g_strdup_printf("%s tile %d", device, tile));
}

static const char *result_text(const Subject *subject, int64_t group)
{
    const Backend *backend = backend_named(function_of(subject)->backend);
    const char *name =
        group != 0 && backend && backend->result_name ? backend->result_name((int32_t)group) : NULL;
    return name ? name : keep_text(subject, g_strdup_printf("%" PRId64, group));
}

/* A group is named by its greatest value. */
static int64_t power_above(int64_t value, int64_t base)
{
    int64_t power = value > 0;
    while (power < value && power <= INT64_MAX / base)
        power *= base;
    return power;
}

static int64_t duration_group(int64_t value)
{
    return power_above(value, 10);
}

static int64_t size_group(int64_t value)
{
    return power_above(value, 4);
}

/* Writes a power exactly, in the largest unit that divides it, and the same in every locale. */
static char *power_text(int64_t power, int64_t factor, const char *const *units)
{
    for (; power >= factor && units[1]; units++)
        power /= factor;
    return g_strdup_printf("%" PRId64 "%s", power, *units);
}

static const char *range_text(const Subject *subject, int64_t group, int64_t base, int64_t factor,
                              const char *const *units)
{
    g_autofree char *low = power_text(group / base, factor, units);
    g_autofree char *high = power_text(group, factor, units);
    return keep_text(subject,
                     group <= 1 ? g_strdup(high) : g_strdup_printf("%s < n <= %s", low, high));
}

static const char *duration_text(const Subject *subject, int64_t group)
{
    return range_text(subject, group, 10, 1000, (const char *const[]){"ns", "us", "ms", "s", NULL});
}

static const char *size_text(const Subject *subject, int64_t group)
{
    return range_text(subject, group, 4, 1024,
                      (const char *const[]){"B", "KiB", "MiB", "GiB", "TiB", NULL});
}

#define IN_TIME (RECORDED_TIMES | RECORDED_SPANS)

static const Key keys[] = {
    {"experiment", "EXPID", N_("Number of the experiment, or its name"), KEY_GROUPS | KEY_IS_WHOLE,
     EXPR_INTEGER, .value = experiment_value, .text = experiment_text, .compares_with_text = true},
    {"host", NULL, N_("Number of the host, or its name"), KEY_GROUPS | KEY_IS_WHOLE | KEY_BY_NUMBER,
     EXPR_INTEGER, .value = host_value, .text = host_text, .compares_with_text = true},
    {"process", NULL, N_("Number of the process, or its name"), KEY_GROUPS | KEY_BY_NUMBER,
     EXPR_INTEGER, .value = process_value, .text = process_text, .compares_with_text = true},
    {"rank", NULL, N_("MPI rank, from the trace or from rankmap"), KEY_GROUPS, EXPR_INTEGER,
     .value = rank_value},
    {"thread", "THRID", N_("Number of the thread, or its name"), KEY_GROUPS | KEY_BY_NUMBER,
     EXPR_INTEGER, .value = thread_value, .text = thread_text, .compares_with_text = true},
    {"device", NULL, N_("Index of the card on its host"), KEY_GROUPS | KEY_IS_WHOLE, EXPR_INTEGER,
     .value = device_value},
    {"tile", NULL, N_("Index of the tile on its card"), KEY_GROUPS | KEY_IS_WHOLE, EXPR_INTEGER,
     .value = tile_value},
    {"backend", NULL, N_("The traced API, such as ze or mpi"), KEY_GROUPS, EXPR_TEXT,
     .value = backend_value},
    {"kind", NULL, N_("host, device or other"), KEY_GROUPS, EXPR_TEXT, .value = kind_value},
    {"function", NULL, N_("Name of the call, phase or operation"), KEY_GROUPS, EXPR_TEXT,
     .value = name_value},
    {"phase", NULL, N_("Name of the innermost phase"), KEY_GROUPS, EXPR_TEXT,
     .needs = RECORDED_NESTING, .value = phase_value},
    {"second", NULL, N_("Second of the run; in a filter, the one in which a record starts"),
     KEY_GROUPS | KEY_VARIES | KEY_IS_WHOLE, EXPR_INTEGER, .needs = IN_TIME, .value = second_value},
    {"duration", NULL, N_("Whole duration; grouped by powers of ten"), KEY_GROUPS | KEY_VARIES,
     EXPR_INTEGER, UNIT_NANOSECONDS, IN_TIME, duration_value, duration_group, duration_text},
    {"size", NULL, N_("Bytes moved; grouped by powers of four"), KEY_GROUPS | KEY_VARIES,
     EXPR_INTEGER, UNIT_BYTES, IN_TIME, bytes_value, size_group, size_text},
    {"result", NULL, N_("Status that a call returned, or its name"), KEY_GROUPS, EXPR_INTEGER,
     .needs = RECORDED_SUBMISSION, .value = result_value, .text = result_text,
     .compares_with_text = true},
    {"launch", NULL, N_("Group count, group size and SIMD width of a kernel"),
     KEY_GROUPS | KEY_VARIES, EXPR_TEXT, .needs = IN_TIME, .value = launch_value},
    {"failed", NULL, N_("1 for a call that failed, else 0"), KEY_GROUPS, EXPR_INTEGER,
     .value = failed_value},
    {"pid", NULL, N_("Process id"), KEY_GROUPS, EXPR_INTEGER, .value = pid_value},
    {"tid", "LWPID", N_("Thread id"), KEY_GROUPS, EXPR_INTEGER, .value = tid_value},
    {"name", "LEAF", N_("Name of the call, phase or operation"), 0, EXPR_TEXT, .value = name_value},
    {"start", "TSTAMP", N_("Start, from the beginning of the experiment"), KEY_VARIES, EXPR_INTEGER,
     UNIT_NANOSECONDS, IN_TIME, start_value},
    {"end", NULL, N_("End, from the beginning of the experiment"), KEY_VARIES, EXPR_INTEGER,
     UNIT_NANOSECONDS, IN_TIME, end_value},
    {"bytes", NULL, N_("Bytes moved"), KEY_VARIES, EXPR_INTEGER, UNIT_BYTES, IN_TIME, bytes_value},
    {"STACK", NULL, N_("Names on the call stack, the record's own last"), 0, EXPR_LIST,
     .needs = RECORDED_NESTING, .value = stack_value},
    {"host_device", NULL, NULL, KEY_GROUPS | KEY_IS_WHOLE | KEY_BY_NUMBER | KEY_HIDDEN,
     EXPR_INTEGER, .value = host_device_value, .text = host_device_text},
    {"host_tile", NULL, NULL, KEY_GROUPS | KEY_IS_WHOLE | KEY_BY_NUMBER | KEY_HIDDEN, EXPR_INTEGER,
     .value = host_tile_value, .text = host_tile_text},
};

const IndexTable index_tables[] = {
    {"experiments", "experiment"},
    {"hosts", "host"},
    {"processes", "process"},
    {"ranks", "rank"},
    {"threads", "thread"},
    {"devices", "host_device"},
    {"tiles", "host_tile"},
    {"kinds", "kind"},
    {"seconds", "second"},
    {"durations", "duration"},
    {"sizes", "size"},
    {"results", "result"},
    {"launches", "launch"},
    {0},
};

const Key *keys_all(size_t *count)
{
    *count = G_N_ELEMENTS(keys);
    return keys;
}

const Key *key_named(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (g_ascii_strcasecmp(keys[i].name, name) == 0 ||
            (keys[i].alias && g_ascii_strcasecmp(keys[i].alias, name) == 0))
            return &keys[i];
    return NULL;
}

static const char *const *find_definition(const char *const *definitions, const char *name)
{
    for (; definitions && *definitions; definitions += 2)
        if (g_ascii_strcasecmp(*definitions, name) == 0)
            return definitions;
    return NULL;
}

const char *key_definition(const char *const *definitions, const char *name)
{
    const char *const *found = find_definition(definitions, name);
    return found ? found[1] : NULL;
}

static bool suggest_key(const char *name, const char *const *definitions, unsigned traits,
                        GError **error)
{
    Suggestion suggestion = {.word = name};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if ((keys[i].traits & (traits | KEY_HIDDEN)) == traits)
            suggestion_offer(&suggestion, keys[i].name);
    for (; definitions && *definitions; definitions += 2)
        suggestion_offer(&suggestion, *definitions);
    return error_suggest(error, &suggestion);
}

const char *key_check_grouping(const char *name, const char *const *definitions, GError **error)
{
    const Key *key = key_named(name);
    const char *const *defined = find_definition(definitions, name);
    if (key && key->traits & KEY_GROUPS)
        return g_intern_static_string(key->name);
    if (key && key->value == name_value)
        return g_intern_static_string("function");
    if (defined)
        return g_intern_string(*defined);
    g_set_error(error, THAPI_ERROR, ERROR_FAILED,
                _("unknown grouping key '%s' (describe lists them)"), name);
    suggest_key(name, definitions, KEY_GROUPS, error);
    return NULL;
}

static bool bind_key(const char *name, ExprName *meaning, void *data, GError **error)
{
    const char *const *definitions = data;
    const Key *key = key_named(key_public_name(index_table_key(name))); /* As er_print's Seconds. */
    meaning->definition = key ? NULL : key_definition(definitions, name);
    if (meaning->definition)
        return true;
    if (!key || key->traits & KEY_HIDDEN) {
        g_set_error(error, THAPI_ERROR, ERROR_FAILED,
                    _("unknown name '%s' (text goes in quotes; describe lists the names)"), name);
        return suggest_key(name, definitions, 0, error);
    }
    uint32_t id = (uint32_t)(key - keys);
    *meaning = (ExprName){
        id, key->type, key->unit, key->traits & KEY_VARIES, key->compares_with_text, id | AS_TEXT};
    return true;
}

Expr *key_expression_parse(const char *text, const char *const *definitions, GError **error)
{
    return expr_parse(text, &(ExprScope){.bind = bind_key, .data = (void *)definitions}, error);
}

ExprValue key_resolve(uint32_t name_id, const void *subject)
{
    const Key *key = &keys[name_id % AS_TEXT];
    if (G_LIKELY(name_id < AS_TEXT))
        return key->value(subject);
    ExprValue value = key->value(subject);
    return value.type == EXPR_ABSENT ? value : expr_text(key->text(subject, value.integer));
}

unsigned key_expression_needs(const Expr *expr)
{
    unsigned needs = 0;
    for (uint32_t id = 0; id < G_N_ELEMENTS(keys); id++)
        if (expr_uses(expr, id) || expr_uses(expr, id | AS_TEXT))
            needs |= keys[id].needs;
    return needs;
}

const char *index_table_key(const char *name)
{
    for (const IndexTable *table = index_tables; table->name; table++)
        if (g_ascii_strcasecmp(table->name, name) == 0)
            return table->key;
    return name;
}

const char *key_public_name(const char *name)
{
    const Key *key = g_str_has_prefix(name, "host_") ? key_named(name) : NULL;
    return key && key->traits & KEY_HIDDEN ? name + strlen("host_") : name;
}
