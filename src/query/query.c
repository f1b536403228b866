#include "query/query.h"

#include "attribution/gauges.h"
#include "base/parallel.h"
#include "query/messages.h"
#include "query/selection.h"

typedef struct {
    Experiments *experiments;
    size_t experiment;
    const Plan *plan;
    VECTOR(Host *) hosts;
    Tree **trees; /* By worker. */
} Run;

unsigned query_needs(const Query *query)
{
    g_autoptr(Plan) plan = plan_new(query, NULL);
    return plan ? plan->keep : 0;
}

static Selection *select_host(Experiments *experiments, size_t experiment, Host *host,
                              const Plan *plan, unsigned keep, GError **error)
{
    if (!host_acquire(experiments, host, keep, error))
        return NULL;
    Selection *selection = selection_new(plan, experiments, experiment, host);
    unsigned *recorded = &selection->tree->nodes.at[0].self.recorded;
    *recorded = host_facts(host)->recorded;
    if (plan->query->backends && !g_strv_contains(plan->query->backends, "sampling"))
        *recorded &= ~(unsigned)(RECORDED_ENERGY | RECORDED_FREQUENCY | RECORDED_CPU_ENERGY);
    return selection;
}

static bool fold_host(size_t index, unsigned worker, void *data, GError **error)
{
    Run *run = data;
    Host *host = run->hosts.at[index];
    g_autoptr(Selection) selection =
        select_host(run->experiments, run->experiment, host, run->plan, run->plan->keep, error);
    bool is_folded = selection && fold_records(selection, error);
    if (is_folded) {
        fold_walls(selection);
        if (run->plan->query->wants & WANT_ACTIVITY)
            fold_capacities(selection);
        if (run->trees[worker])
            tree_merge(run->trees[worker], selection->tree, SIDE_BY_SIDE);
        else
            run->trees[worker] = g_steal_pointer(&selection->tree);
    }
    host_release(run->experiments, host);
    return is_folded && tree_check_size(run->trees[worker], error);
}

/* Takes both trees, of which either may be NULL, and returns their sum. */
static Tree *combine(Tree *a, Tree *b, Concurrency concurrency)
{
    if (!a || !b)
        return a ? a : b;
    tree_merge(a, b, concurrency);
    tree_free(b);
    return a;
}

/* Returns the unfinished tree of this rank's hosts of one experiment. */
static Tree *fold_own_hosts(Experiments *experiments, size_t experiment, const Query *query,
                            GError **error)
{
    g_autoptr(Plan) plan = plan_new(query, error);
    if (!plan || !plan_check(plan, experiments->list.at[experiment], error))
        return NULL;
    unsigned jobs = experiments->options.jobs;
    g_autofree Tree **trees = g_new0(Tree *, jobs);
    Run run = {experiments, experiment, plan, .trees = trees};
    uint64_t bytes = 0;
    FOR_EACH (host, experiments->list.at[experiment]->hosts) {
        if (host->owner == OWN_HOST) {
            vector_push(run.hosts, host);
            bytes += plan->keep & ~host->profile->kept ? host->source.bytes : 0;
        }
    }
    progress_begin(bytes);
    bool is_folded = parallel_for(run.hosts.length, jobs, fold_host, &run, error);
    progress_end();
    vector_free(run.hosts);
    g_autoptr(Tree) tree = NULL;
    for (unsigned i = 0; i < jobs; i++)
        tree = combine(tree, trees[i], SIDE_BY_SIDE);
    return !is_folded ? NULL : tree ? g_steal_pointer(&tree) : tree_new();
}

static void merge_reply(void *tree, GVariant *reply)
{
    g_autoptr(Tree) part = tree_unpack(reply);
    tree_merge(tree, part, SIDE_BY_SIDE);
}

/* The same with the hosts of the ranks below this one. */
static Tree *fold_hosts(Experiments *experiments, size_t experiment, const Query *query,
                        GError **error)
{
    GError *failure = NULL;
    g_autoptr(Tree) tree = fold_own_hosts(experiments, experiment, query, &failure);
    bool is_folded = cluster_collect(experiments, merge_reply, tree, failure, error);
    return is_folded && tree_check_size(tree, error) ? g_steal_pointer(&tree) : NULL;
}

static GVariant *serve_query(Experiments *experiments, GVariant *arguments, GError **error)
{
    g_autoptr(GPtrArray) lists = g_ptr_array_new_with_free_func(g_free);
    Query query = query_unpack(arguments, lists);
    g_autoptr(Tree) tree = fold_hosts(experiments, (size_t)query.experiment, &query, error);
    return tree ? tree_pack(tree) : NULL;
}

const Task query_task = {"query", serve_query};

static bool is_asked(const Query *query, size_t experiment)
{
    return query->experiment == ALL_EXPERIMENTS || (size_t)query->experiment == experiment;
}

static double sampled_ns(const Experiment *experiment)
{
    int64_t most_ns = 0;
    FOR_EACH (host, experiment->hosts)
        FOR_EACH (counter, host_facts(host)->counters)
            if (counter->id.kind == COUNTER_ENERGY)
                most_ns = MAX(most_ns, counter->covered_ns);
    return (double)most_ns;
}

/* Summed experiments ran one after another, so each adds its watts for its share of the time. */
static void weigh_power(const Experiments *experiments, size_t index, Tree *part)
{
    double all_ns = 0;
    FOR_EACH (experiment, experiments->list)
        all_ns += sampled_ns(*experiment);
    double share = sampled_ns(experiments->list.at[index]) / MAX(all_ns, 1);
    FOR_EACH (node, part->nodes) {
        Measures *both[] = {&node->self, &node->total};
        for (size_t i = 0; i < G_N_ELEMENTS(both); i++)
            both[i]->of[SUM_MEAN_NW] =
                (uint64_t)round_bounded((double)measure(both[i], SUM_MEAN_NW) * share);
    }
}

Tree *query_run(Experiments *experiments, const Query *query, GError **error)
{
    g_autoptr(Tree) tree = NULL;
    for (size_t i = 0; i < experiments->list.length; i++) {
        if (!is_asked(query, i))
            continue;
        if (experiments->transport)
            cluster_ask(experiments, &query_task, query_pack(query, i));
        Tree *part = fold_hosts(experiments, i, query, error);
        if (!part)
            return NULL;
        if (experiments->list.at[i]->hosts.length > 1)
            tree_sort(part);
        if (query->experiment == ALL_EXPERIMENTS && experiments->list.length > 1 &&
            !g_strv_contains(query->keys, "experiment"))
            weigh_power(experiments, i, part);
        tree = combine(tree, part, ONE_AFTER_ANOTHER);
    }
    if (!tree)
        tree = tree_new();
    if (query->wants & (WANT_WALL | WANT_PHASE_WALL))
        tree_forget_unknown_walls(tree);
    tree_finish(tree);
    return g_steal_pointer(&tree);
}

static bool visit_spans(Selection *selection, bool is_frame, const RecordVisitor *visitor,
                        GError **error)
{
    const Profile *profile = selection->profile;
    const Spans *spans = is_frame ? &profile->frames : &profile->operations;
    int64_t origin_ns = selection->subject.experiment->origin_ns;
    size_t hint = 0;
    for (size_t i = 0, next_slice = 0; i < spans->length; i++) {
        const Span *span = &spans->at[i];
        size_t slice_count = 0;
        const EnergySlice *slices =
            is_frame ? NULL : operation_slices(profile, i, &next_slice, &slice_count);
        if ((!is_frame && !(span->counts & COUNTS_CALL)) ||
            selection->views[span->cell].owner != span->cell ||
            !selection_keeps(selection, span, is_frame))
            continue;
        bool is_instant = selection_has_instant(selection, span->start_ns, &hint) &&
                          span->start_ns == span->end_ns;
        Slice slice = {span->start_ns, span->start_ns, hint};
        for (; is_instant || selection_next_slice(selection, &slice, span->end_ns);
             is_instant = false) {
            uint32_t node = selection_node(selection, span->cell, span, is_frame, slice.from_ns);
            Record record = {selection->subject.host,
                             &profile->cells.at[span->cell],
                             span,
                             selection->tree,
                             node,
                             is_frame,
                             slice.from_ns - origin_ns,
                             slice.to_ns - origin_ns};
            record.begins_here = slice.from_ns == span->start_ns;
            record.bytes = record.begins_here ? profile->details.at[span->detail].bytes : 0;
            if (!is_frame) {
                record.submit_ns = span->submit_ns - origin_ns;
                record.energy_uj =
                    operation_joules(span, slices, slice_count, slice.from_ns, slice.to_ns)
                        .energy_uj;
            }
            if (!visitor->record(visitor->data, &record, error))
                return false;
        }
    }
    return true;
}

static bool visit_host(Experiments *experiments, size_t experiment, Host *host, const Plan *plan,
                       const RecordVisitor *visitor, GError **error)
{
    unsigned keep = visitor->record || plan->query->range.frame ? KEEP_SPANS : KEEP_SAMPLES;
    g_autoptr(Selection) selection = select_host(experiments, experiment, host, plan, keep, error);
    bool is_visited = selection &&
                      (!visitor->begin_host ||
                       visitor->begin_host(visitor->data, experiments->list.at[experiment], host,
                                           &selection->range, error)) &&
                      (!visitor->record || (visit_spans(selection, true, visitor, error) &&
                                            visit_spans(selection, false, visitor, error)));
    host_release(experiments, host);
    return is_visited;
}

bool query_visit(Experiments *experiments, const Query *query, const RecordVisitor *visitor,
                 GError **error)
{
    Query by_path = *query;
    by_path.keys[0] = NULL;
    by_path.shape = SHAPE_PATHS;
    g_autoptr(Plan) plan = plan_new(&by_path, error);
    for (size_t i = 0; plan && i < experiments->list.length; i++) {
        Experiment *experiment = experiments->list.at[i];
        if (!is_asked(query, i))
            continue;
        if (!recorded_check(experiment->recorded, RECORDED_TIMES | RECORDED_SPANS,
                            _("this command"), error) ||
            !plan_check(plan, experiment, error))
            return false;
        FOR_EACH (host, experiment->hosts)
            if (!visit_host(experiments, i, host, plan, visitor, error))
                return false;
    }
    return plan != NULL;
}
