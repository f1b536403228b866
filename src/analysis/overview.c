#include "analysis/overview.h"

#include "analysis/advice.h"
#include "analysis/overview-tables.h"
#include "analysis/unfinished.h"
#include "base/escape.h"
#include "metrics/metric.h"

enum { WIDTH = 100, MOST_LINES = 40, MOST_WARNINGS = 4, MOST_FINDINGS = 3, MOST_ROWS = 8 };

/* Findings need every call of a host in memory at once, which is too much to take unasked past
 * this. */
#define MOST_EVENTS_FOR_FINDINGS 100000000

#define TIME(ns) quantity_text((double)(ns), UNIT_NANOSECONDS).text
#define JOULES(uj) quantity_text((double)(uj) / 1e6, UNIT_JOULES).text

typedef struct {
    Report *report;
    Experiments *experiments;
    Query query;
    unsigned recorded;
    Tree *functions, *phases, *tiles;

    Losses losses;
    GString *names;
    size_t runs, hosts, processes, tile_count, used_tiles;
    uint64_t most_events;
    int64_t sampled_ns;
} Overview;

static void overview_clear(Overview *overview)
{
    tree_free(overview->functions);
    tree_free(overview->phases);
    tree_free(overview->tiles);
    losses_clear(&overview->losses);
    g_string_free(overview->names, TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Overview, overview_clear)

static void count_experiment(Overview *overview, const Experiment *experiment)
{
    int64_t sampled_ns = 0;
    g_string_append_printf(overview->names, overview->runs++ ? " + %s" : "%s", experiment->name);
    losses_merge(&overview->losses, &experiment->losses);
    overview->hosts += experiment->hosts.length;
    overview->processes += experiment->process_count;
    FOR_EACH (host, experiment->hosts) {
        const HostFacts *facts = host_facts(host);
        overview->most_events = MAX(overview->most_events, facts->events);
        FOR_EACH (place, facts->places) {
            overview->tile_count += place_is_lane(facts, place);
            overview->used_tiles += place_is_lane(facts, place) && place->is_used;
        }
        FOR_EACH (counter, facts->counters)
            if (counter_kinds[counter->id.kind].unit == UNIT_JOULES)
                sampled_ns = MAX(sampled_ns, counter->covered_ns);
    }
    overview->sampled_ns += sampled_ns;
}

static Tree *ask(const Overview *overview, const char *key, Shape shape, unsigned wants,
                 GError **error)
{
    Query query = overview->query;
    query.keys[0] = key;
    query.keys[1] = NULL;
    query.shape = shape;
    query.wants = wants;
    return query_run(overview->experiments, &query, error);
}

/* Adds a sentence that takes one line, whatever its length. */
static void add_short_line(Report *report, Tone tone, const char *text)
{
    g_autofree char *line = escape_shortened(text, WIDTH);
    report_add_line(report, tone, "%s", line);
}

static void add_warnings(const Overview *overview)
{
    Report *report = overview->report;
    size_t count = 0;
    for (LossKind kind = 0; kind < LOSS_KIND_COUNT; kind++) {
        Loss loss = {overview->losses.of[kind].count};
        if (loss.count == 0 || ++count > MOST_WARNINGS)
            continue;
        g_autofree char *text = loss_describe(kind, &loss, true);
        report_add_line(report, loss_is_damage(kind) ? TONE_BAD : TONE_PLAIN,
                        loss_is_damage(kind) ? _("Incomplete: %s.") : _("Note: %s."), text);
    }
    const Tree *tree = overview->functions;
    const Label *worst = NULL;
    uint64_t most = 0;
    FOR_EACH_CHILD (node, tree, 0) {
        uint64_t errors = tree->nodes.at[node].self.of[SUM_ERRORS];
        if (errors > most ||
            (errors == most && worst && label_compare(tree_label_of(tree, node), worst) < 0)) {
            worst = tree_label_of(tree, node);
            most = errors;
        }
    }
    uint64_t errors = tree->nodes.at[0].total.of[SUM_ERRORS];
    report_add_field(report, "errors", NULL, value_integer((int64_t)errors), UNIT_COUNT);
    if (worst)
        add_short_line(report, TONE_BAD,
                       report_printf(report,
                                     ngettext("%s call failed: %s.",
                                              "%s calls failed, most often %s.", errors),
                                     quantity_text((double)errors, UNIT_COUNT).text, worst->text));
}

static void add_count(const Overview *overview, GString *line, const char *key, size_t count,
                      const char *text)
{
    report_add_field(overview->report, key, NULL, value_integer((int64_t)count), UNIT_COUNT);
    if (count > 0 && text)
        g_string_append(g_string_append(line, line->len ? ", " : ""), text);
}

static void add_title(const Overview *overview)
{
    Report *report = overview->report;
    g_autoptr(GString) counts = g_string_new(NULL);
    add_count(
        overview, counts, "hosts", overview->hosts,
        report_printf(report, ngettext("%zu host", "%zu hosts", overview->hosts), overview->hosts));
    add_count(overview, counts, "processes", overview->processes,
              report_printf(report, ngettext("%zu process", "%zu processes", overview->processes),
                            overview->processes));
    add_count(overview, counts, "tiles", overview->tile_count, NULL);
    add_count(overview, counts, "tiles_used", overview->used_tiles,
              report_printf(
                  report,
                  ngettext("%zu of %zu tile used", "%zu of %zu tiles used", overview->tile_count),
                  overview->used_tiles, overview->tile_count));
    add_short_line(report, TONE_TITLE,
                   report_printf(report, "%s%s: %s.%s", overview->names->str,
                                 overview->runs > 1 ? _(" (summed)") : "", counts->str,
                                 overview->recorded & RECORDED_ENERGY
                                     ? _(" Energy is that of the GPUs only.")
                                     : ""));
    if (report->selection)
        add_short_line(report, TONE_PLAIN, report_printf(report, "[%s]", report->selection));
}

static void add_totals(const Overview *overview)
{
    Report *report = overview->report;
    const Measures *total = &overview->functions->nodes.at[0].self;
    int64_t wall_ns = measure(total, NODE_WALL_NS);
    int64_t wall_uj = measure(total, NODE_WALL_UJ);
    bool has_energy = overview->recorded & RECORDED_ENERGY;
    bool has_cpu = overview->recorded & RECORDED_CPU_ENERGY;
    Value watts = has_energy ? metric_value(base_metric_named("power"), FLAVOR_EXCLUSIVE,
                                            &(MetricRow){overview->functions->nodes.at, NULL, true})
                             : value_absent();
    g_autoptr(GString) line = g_string_new(NULL);
    if (wall_ns > 0)
        g_string_append_printf(line, _("Program  %s"), TIME(wall_ns));
    if (wall_ns > 0 && has_energy)
        g_string_append_printf(
            line, "  %s  %s        ", JOULES(wall_uj),
            quantity_text((double)wall_uj * 1e3 / (double)wall_ns, UNIT_WATTS).text);
    if (has_energy)
        g_string_append_printf(line, _("Sampled  %s  %s"),
                               report->selection ? _("and kept") : TIME(overview->sampled_ns),
                               JOULES(measure(total, SUM_ENERGY_UJ)));
    if (has_energy && wall_ns == 0 && value_is_number(watts))
        g_string_append_printf(line, "  %s", quantity_text(value_number(watts), UNIT_WATTS).text);
    if (has_cpu)
        g_string_append_printf(line, _("%sCPUs  %s"), line->len ? "        " : "",
                               JOULES(measure(total, SUM_CPU_UJ)));
    if (line->len > 0)
        report_add_line(report, TONE_PLAIN, "%s", line->str);
    report_add_field(report, "wall", NULL,
                     overview->recorded & RECORDED_TIMES ? value_integer(wall_ns) : value_absent(),
                     UNIT_NANOSECONDS);
    report_add_field(report, "wallenergy", NULL,
                     has_energy ? value_joules(wall_uj) : value_absent(), UNIT_JOULES);
    report_add_field(report, "energy", NULL,
                     has_energy ? value_joules(measure(total, SUM_ENERGY_UJ)) : value_absent(),
                     UNIT_JOULES);
    report_add_field(report, "cpuenergy", NULL,
                     has_cpu ? value_joules(measure(total, SUM_CPU_UJ)) : value_absent(),
                     UNIT_JOULES);
}

static void add_energy_shares(const Overview *overview)
{
    enum { OPERATIONS, IDLE, UNUSED, CARDS, PART_COUNT };
    static const char *const keys[PART_COUNT] = {"operation_energy", "idle_energy", "unused_energy",
                                                 "card_energy"};
    const char *const names[PART_COUNT] = {_("operations"), _("idle tiles"), _("unused tiles"),
                                           _("cards beyond their tiles")};
    int64_t parts_uj[PART_COUNT] = {0};
    FOR_EACH_CHILD (node, overview->functions, 0) {
        Role role = tree_label_of(overview->functions, node)->role;
        parts_uj[role == ROLE_IDLE   ? IDLE
                 : role == ROLE_CARD ? CARDS
                                     : OPERATIONS] +=
            measure(&overview->functions->nodes.at[node].self, SUM_ENERGY_UJ);
    }
    FOR_EACH_CHILD (node, overview->tiles, 0) {
        const Measures *tile = &overview->tiles->nodes.at[node].self;
        if (tile->of[SUM_CALLS] == 0 && tile->of[SUM_DEVICE_NS] == 0 &&
            !tree_label_of(overview->tiles, node)->is_none && !overview->report->selection)
            parts_uj[UNUSED] += measure(tile, SUM_ENERGY_UJ);
    }
    parts_uj[IDLE] -= parts_uj[UNUSED];
    int64_t total_uj = measure(&overview->functions->nodes.at[0].self, SUM_ENERGY_UJ);
    g_autoptr(GString) shares = g_string_new(NULL);
    for (size_t i = 0; i < PART_COUNT; i++) {
        report_add_field(overview->report, keys[i], NULL, value_joules(parts_uj[i]), UNIT_JOULES);
        if (parts_uj[i] > 0 && total_uj > 0)
            g_string_append_printf(shares, "%s%s %.0f%%", shares->len ? ", " : "", names[i],
                                   (double)parts_uj[i] * 100 / (double)total_uj);
    }
    if (shares->len > 0 && overview->used_tiles > 0)
        report_add_line(overview->report, TONE_PLAIN, _("Of %s: %s"), JOULES(total_uj),
                        shares->str);
}

static void add_utilization(const Overview *overview)
{
    const Tree *tree = overview->functions;
    double copy_ns = 0;
    double exposed_ns = 0;
    FOR_EACH_CHILD (node, tree, 0) {
        Role role = tree_label_of(tree, node)->role;
        if (role == ROLE_COPY || role == ROLE_PAGEABLE_COPY) {
            copy_ns += (double)measure(&tree->nodes.at[node].self, SUM_DEVICE_NS);
            exposed_ns += (double)measure(&tree->nodes.at[node].self, SUM_EXPOSED_NS);
        }
    }
    Value busy = metric_value(base_metric_named("utilization"), FLAVOR_EXCLUSIVE,
                              &(MetricRow){tree->nodes.at, NULL, true});
    Value hidden = value_real(100 * (copy_ns - exposed_ns) / copy_ns);
    report_add_field(overview->report, "utilization", NULL, busy, UNIT_PERCENT);
    report_add_field(overview->report, "hidden_copying", NULL, hidden, UNIT_PERCENT);
    if (value_is_number(busy) && value_is_number(hidden))
        report_add_line(
            overview->report, TONE_PLAIN,
            _("Used tiles are busy %.0f%% of the time; kernels hide %.0f%% of the copying."),
            busy.real, hidden.real);
    else if (value_is_number(busy))
        report_add_line(overview->report, TONE_PLAIN, _("Used tiles are busy %.0f%% of the time."),
                        busy.real);
}

static size_t lines_of(const char *text)
{
    return 1 + (text_width(text) - (*text != '\0')) / WIDTH;
}

static size_t count_lines(const Report *report)
{
    size_t lines = 0;
    FOR_EACH (block, report->blocks)
        if (block->kind == BLOCK_LINE)
            lines += lines_of(block->value.text);
    return lines;
}

static const char *finding_sentence(Report *report, const Finding *finding)
{
    g_autofree char *saving = finding_saving_text(finding);
    return g_str_equal(saving, "-")
               ? finding->evidence
               : report_printf(report, _("%s At stake: %s."), finding->evidence, saving);
}

static size_t count_finding_lines(Report *report, const Findings *findings)
{
    size_t lines = 0;
    for (size_t i = 0; i < MIN(findings->length, MOST_FINDINGS); i++)
        lines += lines_of(finding_sentence(report, &findings->at[i]));
    return lines;
}

static void add_findings(Report *report, const Findings *findings)
{
    for (size_t i = 0; i < MIN(findings->length, MOST_FINDINGS); i++)
        report_add_line(report, TONE_PLAIN, "%s", finding_sentence(report, &findings->at[i]));
    findings_add_table(report, "findings", findings, MOST_FINDINGS);
}

static const char *choose_next_steps(unsigned recorded)
{
    if (!(recorded & RECORDED_NESTING))
        return "functions, tally, hosts, report FILE.html, help";
    if (recorded & RECORDED_ENERGY && recorded & RECORDED_SPANS)
        return "functions, calltree, advise, series power, report FILE.html, help";
    return "functions, calltree, advise, report FILE.html, help";
}

bool overview_fill(Report *report, Experiments *experiments, const Query *query, unsigned recorded,
                   GError **error)
{
    g_auto(Overview)
        overview = {report, experiments, *query, recorded, .names = g_string_new(NULL)};
    g_auto(Findings) findings = {0};
    for (size_t i = 0; i < experiments->list.length; i++)
        if (query->experiment == ALL_EXPERIMENTS || (size_t)query->experiment == i)
            count_experiment(&overview, experiments->list.at[i]);
    bool is_in_time = recorded & RECORDED_NESTING && recorded & RECORDED_TIMES;
    bool has_findings = is_in_time && overview.most_events <= MOST_EVENTS_FOR_FINDINGS;
    bool has_activity = has_findings && recorded & RECORDED_DEVICE;
    if (!(overview.functions = ask(&overview, "function", SHAPE_GROUPS,
                                   WANT_CPU | (has_activity ? WANT_ACTIVITY : 0), error)) ||
        (is_in_time &&
         !(overview.phases = ask(&overview, NULL, SHAPE_PHASES, WANT_PHASE_WALL, error))) ||
        (recorded & RECORDED_ENERGY &&
         !(overview.tiles = ask(&overview, "host_tile", SHAPE_GROUPS, 0, error))) ||
        (has_findings && !advice_find(experiments, query, recorded, &findings, error)))
        return false;
    report->most_width = WIDTH;
    if (!unfinished_add_finding(report, experiments, query, error))
        return false;
    add_warnings(&overview);
    add_title(&overview);
    add_totals(&overview);
    if (overview.tiles)
        add_energy_shares(&overview);
    if (has_activity)
        add_utilization(&overview);
    /* Each of the three tables takes two more lines, and so do the findings and the last line. */
    size_t taken = count_lines(report) + MAX(count_finding_lines(report, &findings), MOST_FINDINGS);
    size_t spare = MOST_LINES - MIN(MOST_LINES, taken + 3 * 2 + 2);
    if (!overview_add_tables(report, overview.phases, overview.functions, recorded,
                             CLAMP(spare / 3, 1, MOST_ROWS)))
        report_add_line(report, TONE_PLAIN, "%s",
                        report->selection ? _("Nothing matches the filter.")
                                          : _("The trace holds no calls."));
    report_add_blank_line(report);
    add_findings(report, &findings);
    report_add_line(report, TONE_QUIET, _("More: %s"), choose_next_steps(recorded));
    return true;
}
