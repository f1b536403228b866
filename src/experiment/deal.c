#include "experiment/deal.h"

#include "base/parallel.h"
#include "experiment/host.h"
#include "experiment/pack.h"

/* A host's number, owner, name, size, losses and recordings. */
#define SOURCE_TYPE "(uuayt" LOSSES_TYPE "a(aayt))"

typedef struct {
    Experiments *experiments;
    unsigned keep, optional;
    VECTOR(Host *) hosts;
} Load;

static int compare_sizes(const void *left, const void *right)
{
    const Host *a = *(Host *const *)left;
    const Host *b = *(Host *const *)right;
    return a->source.bytes != b->source.bytes ? COMPARE(b->source.bytes, a->source.bytes)
                                              : strcmp(a->source.name, b->source.name);
}

/* The largest come first, since a large host that starts last would run alone. */
static void list_hosts(Load *load, const ExperimentVector *found)
{
    FOR_EACH (experiment, *found)
        FOR_EACH (host, (*experiment)->hosts)
            if (!(*experiment)->is_snapshot)
                vector_push(load->hosts, host);
    vector_sort(load->hosts, compare_sizes);
}

static bool load_host(size_t index, unsigned worker G_GNUC_UNUSED, void *data, GError **error)
{
    const Load *load = data;
    Host *host = load->hosts.at[index];
    if (host->owner != OWN_HOST)
        return true;
    Profile *profile = host_load(load->experiments, host, load->keep, load->optional, error);
    if (profile)
        host_install(load->experiments, host, profile);
    return profile != NULL;
}

/* Frees the list of hosts, and returns the failure, if any. */
static GError *load_own_hosts(Load *load)
{
    GError *failure = NULL;
    uint64_t bytes = 0;
    FOR_EACH (host, load->hosts)
        bytes += (*host)->owner == OWN_HOST ? (*host)->source.bytes : 0;
    progress_begin(bytes);
    parallel_for(load->hosts.length, load->experiments->options.jobs, load_host, load, &failure);
    progress_end();
    vector_free(load->hosts);
    return failure;
}

/* Each host in turn goes to the rank that has the least to read. */
static void choose_owners(const Load *load, unsigned rank_count)
{
    const uint64_t metadata_bytes = 1 << 18; /* So that hosts with no events spread too. */
    g_autofree uint64_t *dealt_bytes = g_new0(uint64_t, rank_count);
    FOR_EACH (host, load->hosts) {
        unsigned least = 0;
        for (unsigned rank = 1; rank < rank_count; rank++)
            least = dealt_bytes[rank] < dealt_bytes[least] ? rank : least;
        (*host)->owner = least;
        dealt_bytes[least] += (*host)->source.bytes + metadata_bytes;
    }
}

static GVariant *pack_source(const Host *host, uint32_t number)
{
    GVariantBuilder recordings = BUILDER("a(aayt)");
    FOR_EACH (recording, host->source.recordings)
        g_variant_builder_add(
            &recordings, "(*t)",
            g_variant_new_bytestring_array((const char *const *)recording->folders->pdata,
                                           recording->folders->len),
            recording->bytes);
    return g_variant_new("(uu^ayt*a*)", number, host->owner, host->source.name, host->source.bytes,
                         losses_pack(&host->source.losses), &recordings);
}

static void unpack_source(GVariant *packed, Host *host)
{
    g_autoptr(GVariant) losses = NULL;
    g_autoptr(GVariantIter) recordings = NULL;
    g_variant_get(packed, "(uu^ayt*a*)", &host->number, NULL, &host->source.name,
                  &host->source.bytes, &losses, &recordings);
    losses_unpack(losses, &host->source.losses, NULL);
    uint64_t bytes = 0;
    for (char **paths = NULL; g_variant_iter_loop(recordings, "(^aayt)", &paths, &bytes);) {
        GPtrArray *folders = g_ptr_array_new_with_free_func(g_free);
        for (char **path = paths; *path; path++)
            g_ptr_array_add(folders, g_strdup(*path));
        vector_push(host->source.recordings, (Recording){folders, bytes});
    }
}

static GVariant *pack_sources(Experiments *experiments, const ExperimentVector *found)
{
    GVariantBuilder all = BUILDER("a(uaya" SOURCE_TYPE ")");
    FOR_EACH (experiment, *found) {
        GVariantBuilder sources = BUILDER("a" SOURCE_TYPE);
        FOR_EACH (host, (*experiment)->hosts)
            if (host->owner != OWN_HOST)
                g_variant_builder_add_value(
                    &sources, pack_source(host, (uint32_t)(host - (*experiment)->hosts.at) + 1));
        (*experiment)->id = ++experiments->last_id;
        g_variant_builder_add(&all, "(u^aya*)", (*experiment)->id, (*experiment)->name, &sources);
    }
    return g_variant_builder_end(&all);
}

/* Returns an experiment of the hosts that were dealt to this rank. */
static Experiment *unpack_sources(GVariant *packed, unsigned rank)
{
    Experiment *experiment = g_new0(Experiment, 1);
    g_autoptr(GVariantIter) sources = NULL;
    g_variant_get(packed, "(u^aya*)", &experiment->id, &experiment->name, &sources);
    for (GVariant *source = NULL; g_variant_iter_loop(sources, "*", &source);) {
        unsigned owner = 0;
        g_variant_get_child(source, 1, "u", &owner);
        if (owner == rank)
            unpack_source(source, vector_push(experiment->hosts, (Host){0}));
    }
    return experiment;
}

static GVariant *serve_load(Experiments *experiments, GVariant *arguments, GError **error)
{
    Load load = {experiments};
    ExperimentVector found = {0};
    g_autoptr(GVariantIter) all = NULL;
    g_variant_get(arguments, "(uua*)", &load.keep, &load.optional, &all);
    for (GVariant *packed = NULL; g_variant_iter_loop(all, "*", &packed);)
        vector_push(found, unpack_sources(packed, experiments->transport->rank));
    list_hosts(&load, &found);
    GError *failure = load_own_hosts(&load);
    g_autoptr(GPtrArray) items = cluster_new_items();
    FOR_EACH (experiment, found) {
        vector_push(experiments->list, *experiment);
        FOR_EACH (host, (*experiment)->hosts)
            if (!failure)
                g_ptr_array_add(items, g_variant_ref_sink(g_variant_new(
                                           "(uu*)", (unsigned)(experiment - found.at), host->number,
                                           facts_pack(host_facts(host)))));
    }
    vector_free(found);
    return cluster_gather(experiments, items, failure, error) ? cluster_pack_items(items) : NULL;
}

const Task load_task = {"load", serve_load};

bool deal_and_load(Experiments *experiments, const ExperimentVector *found, unsigned keep,
                   unsigned optional, GError **error)
{
    Load load = {experiments, keep, optional};
    list_hosts(&load, found);
    if (experiments->transport) {
        choose_owners(&load, experiments->transport->size);
        cluster_ask(experiments, &load_task,
                    g_variant_new("(uu*)", keep, optional, pack_sources(experiments, found)));
    }
    g_autoptr(GPtrArray) items = cluster_new_items();
    bool is_loaded = cluster_gather(experiments, items, load_own_hosts(&load), error);
    for (guint i = 0; is_loaded && i < items->len; i++) {
        unsigned experiment = 0;
        unsigned number = 0;
        g_autoptr(GVariant) facts = NULL;
        g_variant_get(items->pdata[i], "(uu*)", &experiment, &number, &facts);
        Host *host = &found->at[experiment]->hosts.at[number - 1];
        host->profile = facts_unpack(facts, error);
        is_loaded = host->profile != NULL;
        if (!is_loaded)
            g_prefix_error(error, "%s: ", host->source.name);
    }
    return is_loaded;
}

typedef struct {
    uint32_t first_process, first_thread;
} Numbering;

static GVariant *pack_rank_map(GHashTable *ranks)
{
    GVariantBuilder rows = BUILDER("a(ayt)");
    GHashTableIter each;
    void *rank = NULL;
    if (ranks)
        g_hash_table_iter_init(&each, ranks);
    for (void *key = NULL; ranks && g_hash_table_iter_next(&each, &key, &rank);)
        g_variant_builder_add(&rows, "(^ayt)", key, (uint64_t)GPOINTER_TO_SIZE(rank));
    return g_variant_builder_end(&rows);
}

static GHashTable *unpack_rank_map(GVariantIter *rows)
{
    GHashTable *ranks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    uint64_t rank = 0;
    for (char *key = NULL; g_variant_iter_next(rows, "(^ayt)", &key, &rank);)
        g_hash_table_insert(ranks, key, GSIZE_TO_POINTER(rank));
    return ranks;
}

/* Moves an announced experiment to its place in the list, and numbers its hosts. */
static void place_experiment(Experiments *experiments, size_t place, GVariant *packed)
{
    Experiment **list = experiments->list.at;
    unsigned id = 0;
    g_variant_get_child(packed, 0, "u", &id);
    size_t old_place = place;
    while (list[old_place]->id != id)
        old_place++;
    Experiment *experiment = list[old_place];
    list[old_place] = list[place];
    list[place] = experiment;

    g_autoptr(GVariant) numbers = NULL;
    g_variant_get(packed, "(uxu*)", NULL, &experiment->origin_ns, &experiment->recorded, &numbers);
    gsize count = 0;
    const Numbering *numbering = g_variant_get_fixed_array(numbers, &count, sizeof *numbering);
    FOR_EACH (host, experiment->hosts) {
        host->first_process = numbering[host->number - 1].first_process;
        host->first_thread = numbering[host->number - 1].first_thread;
    }
}

static GVariant *serve_announcement(Experiments *experiments, GVariant *arguments, GError **error)
{
    g_autoptr(GVariantIter) open = NULL;
    g_autoptr(GVariantIter) rank_map = NULL;
    g_variant_get(arguments, "(a*a*)", &open, &rank_map);
    size_t count = 0;
    for (GVariant *packed = NULL; g_variant_iter_loop(open, "*", &packed);)
        place_experiment(experiments, count++, packed);
    while (experiments->list.length > count)
        experiments_drop(experiments, count);
    experiments_map_ranks(experiments, unpack_rank_map(rank_map));
    g_autoptr(GPtrArray) none = cluster_new_items();
    return cluster_gather(experiments, none, NULL, error) ? cluster_pack_items(none) : NULL;
}

const Task announce_task = {"announce", serve_announcement};

void deal_announce(Experiments *experiments)
{
    if (!experiments->transport || experiments->transport->rank != 0)
        return;
    GVariantBuilder open = BUILDER("a(uxua(uu))");
    FOR_EACH (experiment, experiments->list) {
        VECTOR(Numbering) numbering = {0};
        FOR_EACH (host, (*experiment)->hosts)
            vector_push(numbering, (Numbering){host->first_process, host->first_thread});
        g_variant_builder_add(&open, "(uxu*)", (*experiment)->id, (*experiment)->origin_ns,
                              (*experiment)->recorded, pack_vector("a(uu)", numbering));
    }
    cluster_ask(experiments, &announce_task,
                g_variant_new("(a**)", &open, pack_rank_map(experiments->ranks)));
    g_autoptr(GPtrArray) none = cluster_new_items();
    cluster_gather(experiments, none, NULL, NULL);
}
