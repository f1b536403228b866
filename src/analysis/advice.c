#include "analysis/evidence.h"

#include "analysis/aligned.h"
#include "query/views.h"

enum { LOOP_STEPS = 1024, SHORTEST_LOOP_STEP_NS = 100000, FEWEST_REPEATS = 10 };

static void note_leaf(void *data, uint32_t node)
{
    Evidence *evidence = data;
    const Tree *tree = evidence->tree;
    const Label *label = tree_label_of(tree, node);
    if (label->key != function_key() || (label->kind == KIND_OTHER && label->role != ROLE_UNTRACED))
        return;
    uint32_t phase = tree->nodes.at[node].parent;
    uint32_t thread = tree->nodes.at[phase].parent;
    vector_push(evidence->leaves,
                (Leaf){tree_label_of(tree, tree->nodes.at[thread].parent),
                       tree_label_of(tree, phase), label, thread, &tree->nodes.at[node].self});
}

static void pass(void *data G_GNUC_UNUSED, uint32_t node G_GNUC_UNUSED)
{
}

static void sum_functions(Evidence *evidence)
{
    const Tree *tree = evidence->tree;
    g_autofree int64_t *exposed_ns = g_new0(int64_t, tree->labels.length + 1);
    g_autofree const Label **process = g_new0(const Label *, tree->labels.length + 1);
    vector_extend(evidence->functions, tree->labels.length);
    FOR_EACH (leaf, evidence->leaves) {
        size_t index = (size_t)(leaf->function - tree->labels.at);
        Use *use = &evidence->functions.at[index];
        use->label = leaf->function;
        measures_add(&use->own, leaf->own, false);
        exposed_ns[index] = (process[index] == leaf->process ? exposed_ns[index] : 0) +
                            measure(leaf->own, SUM_EXPOSED_NS);
        process[index] = leaf->process;
        use->exposed_ns = MAX(use->exposed_ns, exposed_ns[index]);
    }
    FOR_EACH_CHILD (node, tree, 0) {
        evidence->processes += !tree_label_of(tree, node)->is_none;
        FOR_EACH_CHILD (thread, tree, node)
            evidence->submitters += tree->nodes.at[thread].total.of[SUM_DEVICE_NS] > 0;
    }
}

static bool is_setup(const Use *use)
{
    return use->label && (use->label->role == ROLE_ALLOCATE || use->label->role == ROLE_BUILD);
}

/* The kernel that runs most often marks the program's loop; with no kernels, the commonest launch.
 */
static const Use *find_loop_marker(const Evidence *evidence)
{
    const Role roles[] = {ROLE_KERNEL, ROLE_SUBMIT};
    const Use *marker = NULL;
    for (size_t i = 0; !marker && i < G_N_ELEMENTS(roles); i++)
        FOR_EACH (use, evidence->functions)
            if (use->label && use->label->role == roles[i] &&
                (!marker || use->own.of[SUM_CALLS] > marker->own.of[SUM_CALLS]))
                marker = use;
    return marker;
}

/* Sets `range` to the steps of time between the marker's first and its last. */
static bool find_loop(Experiments *experiments, Query query, const Evidence *evidence,
                      const Use *marker, TimeRange *range, GError **error)
{
    g_autoptr(GString) named = g_string_new("name == ");
    expr_append_string(named, marker->label->text);
    g_autofree char *filter = filter_and(query.filter, named->str);
    query.filter = filter;
    query.keys[0] = "second";
    query.step_ns = MAX(evidence->wall_ns / LOOP_STEPS, SHORTEST_LOOP_STEP_NS);
    g_autoptr(Tree) steps = query_run(experiments, &query, error);
    if (!steps)
        return false;
    *range = (TimeRange){true, INT64_MAX, INT64_MIN};
    FOR_EACH_CHILD (node, steps, 0) {
        int64_t start_ns = tree_label_of(steps, node)->number * query.step_ns;
        range->from_ns = MIN(range->from_ns, start_ns + query.step_ns);
        range->to_ns = MAX(range->to_ns, start_ns);
    }
    return true;
}

/* Tells set-up in the loop from that before it. This takes spans, so it is done only when set-up
 * costs enough to matter. */
static bool count_setup_in_loop(Experiments *experiments, Query query, unsigned recorded,
                                Evidence *evidence, GError **error)
{
    const Use *marker = find_loop_marker(evidence);
    Measures setup = {0};
    FOR_EACH (use, evidence->functions)
        if (is_setup(use))
            measures_add(&setup, &use->own, false);
    if (!marker || !(recorded & RECORDED_SPANS) || setup.of[SUM_CALLS] < FEWEST_REPEATS ||
        (double)measure(&setup, SUM_HOST_NS) < LEAST_SHARE / 2 * (double)evidence->wall_ns)
        return true;
    TimeRange loop;
    query.keys[1] = NULL;
    query.wants = 0;
    if (!find_loop(experiments, query, evidence, marker, &loop, error))
        return false;
    if (loop.from_ns >= loop.to_ns)
        return true;
    query.keys[0] = "function";
    query.range = loop;
    g_autoptr(Tree) within = query_run(experiments, &query, error);
    if (!within)
        return false;
    FOR_EACH (use, evidence->functions) {
        uint32_t node = is_setup(use) ? id_map_get(&within->child_index,
                                                   id_pair(0, tree_label(within, use->label)))
                                      : NO_INDEX;
        if (node != NO_INDEX)
            use->calls_in_loop =
                MIN(within->nodes.at[node].self.of[SUM_CALLS], use->own.of[SUM_CALLS]);
    }
    return true;
}

static bool is_card_used(const HostFacts *facts, uint32_t device)
{
    FOR_EACH (place, facts->places)
        if (place->device == device && place->is_used)
            return true;
    return false;
}

static void note_host(Evidence *evidence, const HostFacts *facts)
{
    FOR_EACH (place, facts->places) {
        bool is_lane = place_is_lane(facts, place);
        bool is_unused = is_lane ? !place->is_used : !is_card_used(facts, place->device);
        evidence->baseline_watts += place->baseline_watts;
        evidence->unused_watts += is_unused ? place->baseline_watts : 0;
        evidence->tiles += is_lane;
        evidence->unused_tiles += is_lane && is_unused;
    }
    FOR_EACH (counter, facts->counters)
        if (counter->id.kind == COUNTER_FREQUENCY)
            evidence->highest_mhz = MAX(evidence->highest_mhz, counter->highest);
}

/* Summed experiments ran one after another, so their baseline is their mean. */
static void note_hosts(Evidence *evidence, const Experiments *experiments, const Query *query)
{
    double count = 0;
    for (size_t i = 0; i < experiments->list.length; i++) {
        if (query->experiment != ALL_EXPERIMENTS && (size_t)query->experiment != i)
            continue;
        count++;
        FOR_EACH (host, experiments->list.at[i]->hosts)
            note_host(evidence, host_facts(host));
    }
    evidence->baseline_watts /= MAX(count, 1);
    evidence->unused_watts /= MAX(count, 1);
}

void advise(Verdicts *verdicts, const char *subject, Stake stake, char *command,
            const char *evidence_format, ...)
{
    const Evidence *evidence = verdicts->evidence;
    double saved_uj = stake.dynamic_uj + evidence->baseline_watts * stake.wall_ns / 1e3;
    if (!verdicts->is_always_told && stake.wall_ns <= LEAST_SHARE * (double)evidence->wall_ns &&
        (!evidence->has_energy || saved_uj <= LEAST_SHARE * (double)evidence->wall_uj)) {
        g_free(command);
        return;
    }
    va_list arguments;
    va_start(arguments, evidence_format);
    char *text = g_strdup_vprintf(evidence_format, arguments);
    va_end(arguments);
    vector_push(
        *verdicts->findings,
        (Finding){verdicts->rule, g_strdup(subject), text, _(verdicts->remedy), command,
                  round_bounded(stake.wall_ns),
                  evidence->has_energy ? value_joules(round_bounded(saved_uj)) : value_absent()});
}

static int compare_findings(const void *left, const void *right)
{
    const Finding *a = left;
    const Finding *b = right;
    int order = COMPARE(value_number(b->saved_joules), value_number(a->saved_joules));
    order = order ? order : COMPARE(b->saved_ns, a->saved_ns);
    order = order ? order : strcmp(a->rule, b->rule);
    order = order ? order : strcmp(a->subject, b->subject);
    return order ? order : strcmp(a->evidence, b->evidence);
}

bool advice_find(Experiments *experiments, const Query *query, unsigned recorded,
                 Findings *findings, GError **error)
{
    if (!recorded_check(recorded, RECORDED_NESTING | RECORDED_TIMES, "advise", error))
        return false;
    Query detailed = *query;
    memcpy(detailed.keys, (const char *[]){"process", "thread", "phase", "function", NULL},
           5 * sizeof *detailed.keys);
    detailed.shape = SHAPE_GROUPS;
    detailed.wants = recorded & RECORDED_DEVICE ? WANT_ACTIVITY : 0;
    g_autoptr(Tree) tree = query_run(experiments, &detailed, error);
    if (!tree)
        return false;
    Evidence evidence = {.tree = tree,
                         .wall_ns = measure(&tree->nodes.at[0].self, NODE_WALL_NS),
                         .wall_uj = measure(&tree->nodes.at[0].self, NODE_WALL_UJ),
                         .has_energy = recorded & RECORDED_ENERGY};
    tree_walk(tree, note_leaf, pass, &evidence);
    sum_functions(&evidence);
    note_hosts(&evidence, experiments, query);
    bool is_known = count_setup_in_loop(experiments, detailed, recorded, &evidence, error);
    for (const Rule *rule = advice_rules; is_known && rule->name; rule++)
        rule->judge(
            &(Verdicts){&evidence, rule->name, rule->remedy, rule->is_always_told, findings},
            &evidence);
    vector_sort(*findings, compare_findings);
    vector_free(evidence.leaves);
    vector_free(evidence.functions);
    return is_known;
}

void findings_clear(Findings *findings)
{
    FOR_EACH (finding, *findings) {
        g_free(finding->subject);
        g_free(finding->evidence);
        g_free(finding->command);
    }
    vector_free(*findings);
}

void findings_add_table(Report *report, const char *key, const Findings *findings, size_t count)
{
    Table *table = report_add_table(report, key, NULL);
    table_add_column(table, (Column){"name", NULL, UNIT_TEXT, COLUMN_NAME});
    table_add_column(table, (Column){"rule", NULL, UNIT_TEXT});
    table_add_column(table, (Column){"time", NULL, UNIT_NANOSECONDS});
    table_add_column(table, (Column){"energy", NULL, UNIT_JOULES});
    table_add_column(table, (Column){"evidence", NULL, UNIT_TEXT});
    table_add_column(table, (Column){"try", NULL, UNIT_TEXT});
    table_add_column(table, (Column){"command", NULL, UNIT_TEXT});
    FOR_EACH (finding, *findings) {
        const Value values[] = {value_absent(),
                                value_text(finding->rule),
                                value_integer(finding->saved_ns),
                                finding->saved_joules,
                                value_text(report_keep(report, finding->evidence)),
                                value_text(finding->remedy),
                                value_text(report_keep(report, finding->command))};
        memcpy(table_add_row(table, (Row){.name = finding->subject}), values, sizeof values);
    }
    table_limit(table, count);
}

char *finding_saving_text(const Finding *finding)
{
    double joules = value_number(finding->saved_joules);
    if (finding->saved_ns == 0 && joules == 0)
        return g_strdup("-");
    return g_strconcat(
        finding->saved_ns ? quantity_text((double)finding->saved_ns, UNIT_NANOSECONDS).text : "",
        finding->saved_ns && joules != 0 ? ", " : "",
        joules != 0 ? quantity_text(joules, UNIT_JOULES).text : "", NULL);
}

void findings_add_all(Report *report, const Findings *findings, size_t limit)
{
    size_t count = limit ? MIN(limit, findings->length) : findings->length;
    report->most_width = 100;
    report_add_title(report, findings->length
                                 ? _("Findings, by the most that fixing them could save")
                                 : _("No finding: little is at stake under any rule."));
    for (size_t i = 0; i < count; i++) {
        const Finding *finding = &findings->at[i];
        g_autofree char *saving = finding_saving_text(finding);
        report_add_blank_line(report);
        report_add_line(report, TONE_TITLE, "%zu. %s", i + 1, finding->evidence);
        if (!g_str_equal(saving, "-"))
            report_add_line(report, TONE_PLAIN, _("   At stake: %s"), saving);
        report_add_line(report, TONE_PLAIN, _("   Try: %s"), finding->remedy);
        report_add_line(report, TONE_QUIET, _("   See: %s"), finding->command);
    }
    if (count < findings->length)
        report_add_line(report, TONE_QUIET,
                        ngettext("%zu more row is hidden by limit.",
                                 "%zu more rows are hidden by limit.", findings->length - count),
                        findings->length - count);
    findings_add_table(report, "rows", findings, count);
}

bool advice_fill(Report *report, Experiments *experiments, const Query *query, unsigned recorded,
                 GError **error)
{
    g_auto(Findings) findings = {0};
    if (!advice_find(experiments, query, recorded, &findings, error))
        return false;
    findings_add_all(report, &findings, 0);
    return true;
}
