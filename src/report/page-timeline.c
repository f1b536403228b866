/* page-timeline.c: a timeline as rows of SVG over one axis of time. */
#include "base/escape.h"
#include "report/page.h"
#include "report/picture.h"

enum { PHASE_PIXELS = 22, POWER_PIXELS = 150, LANE_PIXELS = 22, AXIS_PIXELS = 22 };
enum { TIME_TICKS = 8, POWER_TICKS = 5, LEAST_LABELLED_STEPS = 14 };

/* Returns the least of 1, 2, 5, 10, 20... that cuts `extent` into at most `count` parts. */
static double tick_size(double extent, int count)
{
    double least = extent / count;
    double power = pow(10, floor(log10(least)));
    return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

static double percent_at(const Timeline *timeline, double steps)
{
    return steps * 100 / (double)timeline->step_count;
}

static void begin_row(GString *out, const char *class, const char *label, int height)
{
    markup_printf(out,
                  "<div class=\"label\">%s</div><svg class=\"%s\" width=\"100%%\" height=\"%d\">",
                  label, class, height);
}

static void append_phases(GString *out, const Timeline *timeline)
{
    begin_row(out, "phases", _("Phases"), (int)timeline->level_count * PHASE_PIXELS);
    for (size_t level = 0; level < timeline->level_count; level++) {
        const char *const *phases = timeline->phases[level];
        for (size_t step = 0, end = 0; step < timeline->step_count; step = end) {
            while (end < timeline->step_count && phases[end] == phases[step])
                end++;
            if (phases[step])
                markup_printf(
                    out,
                    "<svg x=\"%g%%\" y=\"%d\" width=\"%g%%\" height=\"%d\"><title>%s</title>"
                    "<rect width=\"100%%\" height=\"100%%\"/>"
                    "<text x=\"5\" y=\"15\">%s</text></svg>\n",
                    percent_at(timeline, (double)step), (int)level * PHASE_PIXELS,
                    percent_at(timeline, (double)(end - step)), PHASE_PIXELS, phases[step],
                    end - step >= LEAST_LABELLED_STEPS ? phases[step] : "");
        }
    }
    g_string_append(out, "</svg>\n");
}

/* Fills the row up to each step's value; `top` is the value of its upper edge. */
static void append_area(GString *out, const Timeline *timeline, const char *class,
                        const double *values, double top)
{
    enum { LEVELS = 1000 };
    int last = LEVELS;
    markup_printf(out,
                  "<svg viewBox=\"0 0 %d %d\" preserveAspectRatio=\"none\"><path class=\"%s\" "
                  "d=\"M0 %d",
                  (int)timeline->step_count, LEVELS, class, LEVELS);
    for (size_t step = 0; step < timeline->step_count; step++) {
        int level = LEVELS - (int)ceil(CLAMP(values[step] / top, 0, 1) * LEVELS);
        if (level != last)
            markup_printf(out, "H%dV%d", (int)step, level);
        last = level;
    }
    markup_printf(out, "H%dV%d\"/></svg>", (int)timeline->step_count, LEVELS);
}

static void append_power(GString *out, const Timeline *timeline)
{
    double tick = tick_size(timeline->most_watts, POWER_TICKS);
    double top = timeline->most_watts * 1.1;
    double baseline[TIMELINE_STEPS] = {0};
    for (size_t step = 0; step < timeline->step_count; step++)
        baseline[step] = timeline->watts[step] - timeline->dynamic_watts[step];
    markup_printf(out,
                  "<div class=\"label\">%s<small><i class=\"device\"></i>%s</small>"
                  "<small><i class=\"other\"></i>%s</small></div>"
                  "<svg class=\"power\" width=\"100%%\" height=\"%d\">",
                  _("Power"), _("above idle"), _("baseline"), POWER_PIXELS);
    append_area(out, timeline, "watts", timeline->watts, top);
    append_area(out, timeline, "baseline", baseline, top);
    for (int i = 1; i * tick < top; i++) {
        double y = POWER_PIXELS * (1 - i * tick / top);
        markup_printf(out,
                      "<line x2=\"100%%\" y1=\"%g\" y2=\"%g\"/><text x=\"4\" y=\"%g\">%s</text>", y,
                      y, y + 13, quantity_text(i * tick, UNIT_WATTS).text);
    }
    g_string_append(out, "</svg>\n");
}

/* Has the digits to tell apart times that differ by `grain_ns`, however late they are. */
static void append_time(GString *out, const Timeline *timeline, int64_t time_ns, int64_t grain_ns)
{
    int64_t end_ns = timeline->from_ns + (int64_t)timeline->step_count * timeline->step_ns;
    unsigned decimals = end_ns >= NS_PER_SECOND ? 9 : 6;
    const char *unit = decimals == 9 ? " s" : " ms";
    for (; decimals > 0 && grain_ns >= 10; decimals--, grain_ns /= 10)
        time_ns /= 10;
    append_fixed(out, time_ns, decimals);
    g_string_append(out, unit);
}

static void append_axis(GString *out, const Timeline *timeline)
{
    int64_t extent_ns = (int64_t)timeline->step_count * timeline->step_ns;
    int64_t tick_ns = round_bounded(tick_size((double)extent_ns, TIME_TICKS));
    tick_ns = MAX(1, tick_ns);
    begin_row(out, "axis", "", AXIS_PIXELS);
    for (int64_t time_ns = (timeline->from_ns + tick_ns - 1) / tick_ns * tick_ns;
         time_ns < timeline->from_ns + extent_ns; time_ns += tick_ns) {
        double x = (double)(time_ns - timeline->from_ns) * 100 / (double)extent_ns;
        markup_printf(out, "<line x1=\"%g%%\" x2=\"%g%%\" y2=\"5\"/><text x=\"%g%%\" y=\"18\">", x,
                      x, x);
        append_time(out, timeline, time_ns, tick_ns);
        g_string_append(out, "</text>");
    }
    g_string_append(out, "</svg>\n");
}

/* Phases are left to the script, which finds them in the picture. */
static void describe_step(GString *text, const Timeline *timeline, size_t step)
{
    double busy = 0;
    size_t tile_count = 0;
    append_time(text, timeline, timeline->from_ns + (int64_t)step * timeline->step_ns,
                timeline->step_ns);
    if (timeline->watts[step] > 0)
        g_string_append_printf(text, " · %s",
                               quantity_text(timeline->watts[step], UNIT_WATTS).text);
    FOR_EACH (lane, timeline->lanes) {
        busy += lane->busy[step] * (double)lane->tile_count;
        tile_count += lane->tile_count;
    }
    if (tile_count > 0)
        g_string_append_printf(g_string_append(text, " · "), _("tiles %s busy"),
                               quantity_text(busy * 100 / (double)tile_count, UNIT_PERCENT).text);
}

void page_append_timeline(GString *out, const Timeline *timeline)
{
    g_autoptr(GString) steps = g_string_new(NULL);
    for (size_t step = 0; step < timeline->step_count; step++)
        describe_step(g_string_append(steps, step ? "|" : ""), timeline, step);
    markup_printf(out,
                  "<div class=\"timeline\" tabindex=\"0\" role=\"application\" aria-label=\"%s\" "
                  "data-steps=\"%s\">\n",
                  _("Timeline"), steps->str);
    if (timeline->level_count > 0)
        append_phases(out, timeline);
    if (timeline->most_watts > 0)
        append_power(out, timeline);
    FOR_EACH (lane, timeline->lanes) {
        begin_row(out, "lane", lane->name, LANE_PIXELS);
        append_area(out, timeline, "busy", lane->busy, 1);
        g_string_append(out, "</svg>\n");
    }
    append_axis(out, timeline);
    markup_printf(
        out,
        "<div class=\"cursor\" hidden></div></div>\n<p class=\"quiet\" role=\"status\">%s</p>\n",
        _("Point, or use the arrow keys, to read values. A device's row is filled as far "
          "as it is busy."));
}
