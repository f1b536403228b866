#include "profile/profile.h"

enum { MOST_DETAILS = 1 << 24 };

const char *kind_name(Kind kind)
{
    return kind == KIND_HOST ? "host" : kind == KIND_DEVICE ? "device" : "other";
}

Profile *profile_new(const char *host_name)
{
    Profile *profile = g_new0(Profile, 1);
    profile->facts.name = g_strdup(host_name);
    profile->names = g_string_chunk_new(1024);
    profile_detail(profile, &(Detail){0});
    profile_add_root(profile, NO_INDEX);
    return profile;
}

void profile_free(Profile *profile)
{
    if (!profile)
        return;
    profile_drop_spans(profile, 0);
    FOR_EACH (cell, profile->cells)
        measures_clear(&cell->own);
    facts_clear(&profile->facts);
    vector_free(profile->functions);
    vector_free(profile->cells);
    vector_free(profile->saved_walls);
    vector_free(profile->details);
    g_string_chunk_free(profile->names);
    id_map_clear(&profile->function_index);
    id_map_clear(&profile->child_index);
    id_map_clear(&profile->variant_index);
    id_map_clear(&profile->detail_index);
    g_free(profile);
}

uint32_t profile_function(Profile *profile, Kind kind, const char *backend, const char *name,
                          size_t size, Role role)
{
    size = strnlen(name, size);
    uint64_t key = id_from_bytes(name, size, (uintptr_t)backend + kind);
    for (uint32_t found; (found = id_map_get(&profile->function_index, key)) != NO_INDEX; key++) {
        const Function *function = &profile->functions.at[found];
        if (function->kind == kind && function->backend == backend &&
            strncmp(function->name, name, size) == 0 && function->name[size] == '\0')
            return found;
    }
    id_map_set(&profile->function_index, key, (uint32_t)profile->functions.length);
    vector_push(profile->functions,
                (Function){.name = g_string_chunk_insert_len(profile->names, name, (gssize)size),
                           .backend = backend,
                           .kind = kind,
                           .role = role});
    return (uint32_t)profile->functions.length - 1;
}

static uint32_t other_function(Profile *profile, const char *backend, const char *name, Role role)
{
    return profile_function(profile, KIND_OTHER, g_intern_static_string(backend), name,
                            strlen(name), role);
}

uint32_t profile_add_root(Profile *profile, uint32_t thread)
{
    uint32_t function = other_function(profile, "", "<untraced>", ROLE_UNTRACED);
    vector_push(
        profile->cells,
        (Cell){.parent = NO_INDEX, .function = function, .thread = thread, .place = NO_INDEX});
    return (uint32_t)profile->cells.length - 1;
}

uint32_t profile_rest_cell(Profile *profile, const char *name, Role role, uint32_t place)
{
    uint32_t cell =
        profile_child(profile, 0, other_function(profile, "sampling", name, role), place);
    return profile_variant(profile, cell, place, 0);
}

static uint32_t add_cell(Profile *profile, uint32_t parent, uint32_t function, uint32_t place,
                         int32_t result)
{
    Cell *cell = vector_append(profile->cells);
    const Cell *above = &profile->cells.at[parent];
    *cell = (Cell){.parent = parent,
                   .function = function,
                   .thread = above->thread,
                   .place = place,
                   .depth = above->depth + 1,
                   .result = result};
    return (uint32_t)profile->cells.length - 1;
}

uint32_t profile_add_child(Profile *profile, uint32_t parent, uint32_t function, uint32_t place)
{
    uint32_t cell = add_cell(profile, parent, function, place, 0);
    id_map_set(&profile->child_index, id_pair(parent, function), cell);
    return cell;
}

uint32_t profile_find_variant(Profile *profile, uint32_t cell, uint32_t place, int32_t result)
{
    uint32_t parent = profile->cells.at[cell].parent;
    uint32_t function = profile->cells.at[cell].function;
    uint64_t key = id_pair(cell, place ^ (uint32_t)result << 16);
    for (uint32_t found; (found = id_map_get(&profile->variant_index, key)) != NO_INDEX; key++) {
        const Cell *variant = &profile->cells.at[found];
        if (variant->place == place && variant->result == result && variant->parent == parent &&
            variant->function == function)
            return found;
    }
    uint32_t added = add_cell(profile, parent, function, place, result);
    id_map_set(&profile->variant_index, key, added);
    return added;
}

uint32_t profile_detail(Profile *profile, const Detail *detail)
{
    uint64_t key = id_from_bytes(detail, sizeof *detail, 0);
    for (uint32_t found; (found = id_map_get(&profile->detail_index, key)) != NO_INDEX; key++)
        if (memcmp(&profile->details.at[found], detail, sizeof *detail) == 0)
            return found;
    if (profile->details.length == MOST_DETAILS)
        return NO_INDEX;
    id_map_set(&profile->detail_index, key, (uint32_t)profile->details.length);
    vector_push(profile->details, *detail);
    return (uint32_t)profile->details.length - 1;
}

static int compare_starts(const void *left, const void *right, void *data G_GNUC_UNUSED)
{
    return COMPARE(((const Span *)left)->start_ns, ((const Span *)right)->start_ns);
}

/* Results mostly come soon after their operations, so insertion takes linear time. It gives way to
 * a merge sort once it has moved too much. Both keep the order of ties. */
static void sort_by_start(Spans *spans)
{
    size_t moves_left = 32 * spans->length;
    for (size_t i = 1; i < spans->length; i++) {
        if (spans->at[i - 1].start_ns <= spans->at[i].start_ns)
            continue;
        Span span = spans->at[i];
        size_t j = i;
        for (; j > 0 && spans->at[j - 1].start_ns > span.start_ns; j--)
            spans->at[j] = spans->at[j - 1];
        spans->at[j] = span;
        if (i - j > moves_left) {
            g_qsort_with_data(spans->at, (int)spans->length, sizeof span, compare_starts, NULL);
            return;
        }
        moves_left -= i - j;
    }
}

void profile_finish(Profile *profile)
{
    HostFacts *facts = &profile->facts;
    FOR_EACH (cell, profile->cells) {
        const Function *function = &profile->functions.at[cell->function];
        if (function->kind != KIND_OTHER)
            facts_note_backend(facts, function->backend);
        if (cell->own.of[SUM_ERRORS])
            facts->recorded |= RECORDED_ERRORS;
        if (function->kind == KIND_DEVICE && cell->own.of[SUM_FINISHED])
            facts->recorded |= RECORDED_DEVICE;
        if (function->kind == KIND_DEVICE && cell->place != NO_INDEX)
            facts->places.at[cell->place].is_used = true;
    }
    facts_finish(facts);
    FOR_EACH (counter, facts->counters)
        facts_note_backend(facts, counter->id.kind == COUNTER_CXI ? "cxi" : "sampling");
    sort_by_start(&profile->operations);
    sort_by_start(&profile->frames); /* Those of several recordings are out of order. */
}

size_t profile_cache_bytes(const Profile *profile)
{
    size_t bytes = vector_bytes(profile->frames) + vector_bytes(profile->operations) +
                   vector_bytes(profile->rests) + vector_bytes(profile->slices) +
                   vector_bytes(profile->facts.shape.lead_uj);
    FOR_EACH (counter, profile->facts.counters)
        bytes += vector_bytes(counter->windows);
    return bytes;
}

void profile_drop_spans(Profile *profile, unsigned keep)
{
    if (!(keep & (KEEP_PHASES | KEEP_FRAMES)))
        vector_free(profile->frames);
    if (!(keep & KEEP_OPERATIONS)) {
        vector_free(profile->operations);
        vector_free(profile->rests);
        vector_free(profile->slices);
    }
    FOR_EACH (counter, profile->facts.counters)
        if (!(keep & KEEP_SAMPLES))
            counter_drop_windows(counter);
    if (!(keep & KEEP_SAMPLES))
        vector_free(profile->facts.shape.lead_uj);
    profile->kept &= keep | ~(unsigned)KEEP_SPANS;
}

typedef struct {
    IndexVector open;
    int64_t since_ns;
} ThreadWalk;

static ALWAYS_INLINE void walk_to(ThreadWalk *walk, uint32_t thread, int64_t time_ns,
                                  StretchVisitor visit, void *data)
{
    if (time_ns > walk->since_ns) {
        visit(data, thread, walk->open.length ? vector_last(walk->open) : NO_INDEX, walk->since_ns,
              time_ns);
        walk->since_ns = time_ns;
    }
}

static ALWAYS_INLINE void close_down_to(const Profile *profile, ThreadWalk *walk, uint32_t thread,
                                        size_t depth, StretchVisitor visit, void *data)
{
    for (; walk->open.length > depth; walk->open.length--)
        walk_to(walk, thread, profile->frames.at[vector_last(walk->open)].end_ns, visit, data);
}

void profile_visit_stretches(const Profile *profile, int64_t from_ns, int64_t to_ns,
                             StretchVisitor visit, void *data)
{
    uint32_t thread_count = (uint32_t)profile->facts.threads.length;
    g_autofree ThreadWalk *walks = g_new0(ThreadWalk, thread_count + 1);
    for (uint32_t thread = 0; thread < thread_count; thread++)
        walks[thread].since_ns = from_ns;
    FOR_EACH (span, profile->frames) {
        const Cell *cell = &profile->cells.at[span->cell];
        ThreadWalk *walk = &walks[cell->thread];
        close_down_to(profile, walk, cell->thread, cell->depth - 1, visit, data);
        walk_to(walk, cell->thread, span->start_ns, visit, data);
        walk->since_ns = span->start_ns;
        vector_push(walk->open, (uint32_t)(span - profile->frames.at));
    }
    for (uint32_t thread = 0; thread < thread_count; thread++) {
        close_down_to(profile, &walks[thread], thread, 0, visit, data);
        walk_to(&walks[thread], thread, to_ns, visit, data);
        vector_free(walks[thread].open);
    }
}
