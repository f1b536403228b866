#include "analysis/diff.h"

#include "analysis/header.h"

/* Below this, in percent, two runs are called the same. */
#define LEAST_CHANGE 0.5

static void add_pair(Report *report, const char *key, const char *label, const double values[2],
                     Unit unit)
{
    for (size_t run = 0; run < 2; run++)
        report_add_field(report, report_printf(report, "%s_%s", key, run ? "after" : "before"),
                         NULL,
                         unit == UNIT_NANOSECONDS ? value_integer(round_bounded(values[run]))
                                                  : value_real(values[run]),
                         unit);
    double percent = values[0] == values[1] ? 0 : (values[1] - values[0]) * 100 / values[0];
    const char *change = values[0] == values[1] ? _("no change")
                         : isfinite(percent)    ? report_printf(report, "%+.1f%%", percent)
                                                : _("new");
    Tone tone = fabs(percent) < LEAST_CHANGE || unit == UNIT_WATTS ? TONE_PLAIN
                : percent < 0                                      ? TONE_GOOD
                                                                   : TONE_BAD;
    report_add_line(report, tone, "%s %s -> %s  (%s)", label, quantity_text(values[0], unit).text,
                    quantity_text(values[1], unit).text, change);
}

static void add_warning(Report *report, GPtrArray *warnings, const char *name, const char *sentence)
{
    g_ptr_array_add(warnings, (char *)name);
    report_add_line(report, TONE_BAD, _("Warning: %s"), sentence);
}

static void add_warnings(Report *report, const Experiment *before, const Experiment *after)
{
    g_autoptr(GPtrArray) warnings = g_ptr_array_new();
    g_autofree char *mode_before = tracing_mode_text(before->mode);
    g_autofree char *mode_after = tracing_mode_text(after->mode);
    if (before->hosts.length != after->hosts.length)
        add_warning(report, warnings, "hosts",
                    report_printf(report, _("the runs differ in hosts: %zu and %zu."),
                                  before->hosts.length, after->hosts.length));
    if (before->process_count != after->process_count)
        add_warning(report, warnings, "processes",
                    report_printf(report, _("the runs differ in processes: %u and %u."),
                                  before->process_count, after->process_count));
    if (!g_str_equal(mode_before, mode_after))
        add_warning(report, warnings, "mode",
                    report_printf(report, _("the runs differ in tracing mode: '%s' and '%s'."),
                                  mode_before, mode_after));
    if ((before->recorded ^ after->recorded) & RECORDED_NESTING)
        add_warning(report, warnings, "form",
                    _("only one trace has call paths, so their rows do not match."));
    if (losses_have_damage(&before->losses) || losses_have_damage(&after->losses))
        add_warning(report, warnings, "incomplete",
                    _("a trace is incomplete, and may look cheaper than its run was."));
    report_add_list(report, "warnings", (const char *const *)warnings->pdata, warnings->len);
}

static const char *signed_joules(Report *report, double joules)
{
    return report_printf(report, "%s%s", joules > 0 ? "+" : "",
                         quantity_text(joules, UNIT_JOULES).text);
}

/* What is not above idle is baseline, which follows the length of the run. */
static void add_energy(Report *report, const Measures *const totals[2], const double wall_ns[2],
                       bool is_filtered)
{
    double joules[2];
    double watts[2];
    for (size_t run = 0; run < 2; run++) {
        joules[run] = (double)measure(totals[run], NODE_WALL_UJ) / 1e6;
        watts[run] = wall_ns[run] > 0 ? joules[run] * 1e9 / wall_ns[run] : 0;
    }
    int64_t above_uj = measure(totals[1], SUM_DYNAMIC_UJ) - measure(totals[0], SUM_DYNAMIC_UJ);
    int64_t length_uj =
        measure(totals[1], NODE_WALL_UJ) - measure(totals[0], NODE_WALL_UJ) - above_uj;
    /* In a part of a host, the cards' other joules are those of the records left out, too. */
    bool is_split = true;
    for (size_t run = 0; is_filtered && run < 2; run++)
        is_split &= totals[run]->of[SUM_REST_NS] > 0 && totals[run]->of[SUM_HOST_NS] > 0;
    add_pair(report, "energy", _("Energy:    "), joules, UNIT_JOULES);
    report_add_field(report, "energy_from_length", NULL,
                     is_split ? value_joules(length_uj) : value_absent(), UNIT_JOULES);
    report_add_field(report, "energy_above_idle", NULL, value_joules(above_uj), UNIT_JOULES);
    if (!is_split)
        report_add_line(report, TONE_PLAIN, _("  above idle, in the kept operations: %s"),
                        signed_joules(report, (double)above_uj / 1e6));
    else if (length_uj != 0 || above_uj != 0)
        report_add_line(report, TONE_PLAIN,
                        wall_ns[1] > wall_ns[0] ? _("  of which: longer run %s, above idle %s")
                                                : _("  of which: shorter run %s, above idle %s"),
                        signed_joules(report, (double)length_uj / 1e6),
                        signed_joules(report, (double)above_uj / 1e6));
    add_pair(report, "power", _("Mean power:"), watts, UNIT_WATTS);
}

bool diff_add_verdict(Report *report, const Question *question, unsigned recorded, GError **error)
{
    Question whole = *question;
    bool is_filtered = question->query.filter || question->runs[0].filter;
    whole.query.shape = SHAPE_GROUPS;
    whole.query.wants = is_filtered ? WANT_WALL : 0;
    whole.view = VIEW_TREE;
    g_autoptr(Aligned) aligned = aligned_new(&whole, (const MetricList *[]){NULL}, error);
    if (!aligned)
        return false;
    const Measures *const totals[2] = {&aligned_node(aligned, 0, 0)->self,
                                       &aligned_node(aligned, 0, 1)->self};
    if ((totals[0]->recorded | totals[1]->recorded) & WALL_IS_UNKNOWN)
        return recorded_check(0, RECORDED_SPANS, _("a diff of parts of hosts"), error);
    const double wall_ns[2] = {(double)measure(totals[0], NODE_WALL_NS),
                               (double)measure(totals[1], NODE_WALL_NS)};
    recorded &= totals[0]->recorded & totals[1]->recorded;
    report_add_line(report, TONE_TITLE, _("From %s to %s, first call to last"),
                    question->runs[0].name, question->runs[1].name);
    if (recorded & RECORDED_TIMES)
        add_pair(report, "wall", _("Wall time: "), wall_ns, UNIT_NANOSECONDS);
    if (recorded & RECORDED_ENERGY)
        add_energy(report, totals, wall_ns, is_filtered);
    const Experiment *const *list = (const Experiment *const *)question->experiments->list.at;
    add_warnings(report, list[question->runs[0].experiment], list[question->runs[1].experiment]);
    return true;
}
