#include "report/flame-graph.h"

#include "base/escape.h"
#include "report/picture.h"
#include "report/print.h"

enum { ROW_PIXELS = 22, LEGEND_PIXELS = 30, TITLE_PIXELS = 62, FOOT_PIXELS = 40 };
enum { SWATCH_PIXELS = 17, LETTER_PIXELS = 7 };

/* A tenth of a pixel on a wide screen. Leaving out what is narrower bounds the size. */
#define LEAST_WIDTH 5e-5

typedef struct {
    const Table *table;
    size_t column;
    const HeatScale *heat;
    FlameFrame *frames;
} Graph;

static double value_of(const Graph *graph, size_t row, size_t run)
{
    return value_number(*table_value(graph->table, row, graph->column, run));
}

static int graph_height(const Graph *graph)
{
    uint32_t levels = 1;
    for (size_t i = 1; i < graph->table->rows.length; i++)
        if (graph->frames[i].width >= LEAST_WIDTH)
            levels = MAX(levels, graph->table->rows.at[i].depth + 2);
    return LEGEND_PIXELS + (int)levels * ROW_PIXELS;
}

static int heat_of(const Graph *graph, size_t row)
{
    const char *status = graph->table->rows.at[row].status;
    if (status)
        return g_str_equal(status, "new") ? 4 : -4;
    return heat_of_change(graph->heat, value_of(graph, row, 0),
                          value_of(graph, row, graph->table->run_count - 1));
}

static void append_tooltip(GString *out, const Graph *graph, size_t index)
{
    const Row *row = &graph->table->rows.at[index];
    Unit unit = graph->table->columns.at[graph->column].unit;
    double before = value_of(graph, index, 0);
    double after = value_of(graph, index, graph->table->run_count - 1);
    markup_printf(out, "<title>%s\n%s", row->name, quantity_text(before, unit).text);
    if (graph->table->run_count == 1) {
        markup_printf(out, ", %s",
                      quantity_text(graph->frames[index].width * 100, UNIT_PERCENT).text);
    } else {
        markup_printf(out, " → %s", quantity_text(after, unit).text);
        if (row->status)
            markup_printf(out, ", %s", _(row->status));
        else if (before > 0)
            markup_printf(out, ", %s%s", after > before ? "+" : "",
                          quantity_text((after - before) / before * 100, UNIT_PERCENT).text);
    }
    g_string_append(out, "</title>");
}

/* A frame is an svg element, which clips its label at any size and zoom. */
static void append_frame(GString *out, const Graph *graph, size_t index)
{
    const Row *row = &graph->table->rows.at[index];
    const FlameFrame *frame = &graph->frames[index];
    bool is_compared = graph->table->run_count > 1;
    int heat = is_compared ? heat_of(graph, index) : 0;
    int level = index == 0 ? 0 : (int)row->depth + 1;
    if (is_compared)
        markup_printf(out, "<svg class=\"frame heat%d %s\"", heat, row->status ? row->status : "");
    else
        markup_printf(out, "<svg class=\"frame %s\"", row->kind ? row->kind : "other");
    markup_printf(out, " x=\"%g%%\" y=\"%d\" width=\"%g%%\" height=\"%d\">", frame->left * 100,
                  LEGEND_PIXELS + level * ROW_PIXELS, frame->width * 100, ROW_PIXELS);
    append_tooltip(out, graph, index);
    /* The mark says what the colour does, for those who cannot tell colours apart. */
    markup_printf(
        out, "<rect width=\"100%%\" height=\"100%%\"/><text x=\"6\" y=\"15\">%s%s</text></svg>\n",
        heat > 0   ? "▲ "
        : heat < 0 ? "▼ "
                   : "",
        row->name);
}

/* Returns where the next one goes. */
static int append_swatch(GString *out, int x, const char *class, const char *label)
{
    markup_printf(out,
                  "<g class=\"%s\"><rect x=\"%d\" y=\"6\" width=\"12\" height=\"12\"/>"
                  "<text x=\"%d\" y=\"16\">%s</text></g>",
                  class, x, x + SWATCH_PIXELS, label);
    return x + (*label ? 2 * SWATCH_PIXELS + LETTER_PIXELS * (int)text_width(label) : 13);
}

static void append_legend(GString *out, const Graph *graph)
{
    int x = 0;
    g_string_append(out, "<g class=\"legend\">");
    if (graph->table->run_count == 1) {
        x = append_swatch(out, x, "host", _("Host"));
        x = append_swatch(out, x, "device", _("Device"));
        append_swatch(out, x, "other", _("Other"));
    } else {
        const char *labels[] = {_("▼ less"), _("unchanged"), _("▲ more")};
        for (int heat = -4; heat <= 4; heat++) {
            g_autofree char *class = g_strdup_printf("heat%d", heat);
            x = append_swatch(out, x, class,
                              heat == -1 || heat == 0 || heat == 4 ? labels[1 + COMPARE(heat, 0)]
                                                                   : "");
        }
        append_swatch(out, x, "heat-4 gone", _("gone, at its old width"));
    }
    g_string_append(out, "</g>\n");
}

static void append_graph(GString *out, const Graph *graph)
{
    markup_printf(out,
                  "<svg class=\"flames\" width=\"100%%\" height=\"%d\" tabindex=\"0\" "
                  "role=\"application\" aria-label=\"%s\" data-matched=\"%s\">\n",
                  graph_height(graph), _("Flame graph"), _("Matched:"));
    if (graph->frames[0].width > 0)
        append_legend(out, graph);
    else
        markup_printf(out, "<text y=\"16\">%s</text>", _("There is nothing of this metric."));
    for (size_t i = 0; i < graph->table->rows.length; i++)
        if (graph->frames[i].width >= LEAST_WIDTH)
            append_frame(out, graph, i);
    g_string_append(out, "</svg>\n");
}

void flame_graph_append(GString *out, const Table *table, size_t column, const HeatScale *heat)
{
    g_autofree FlameFrame *frames = flame_layout(table, column);
    append_graph(out, &(Graph){table, column, heat, frames});
}

void flame_graph_document(GString *out, const Table *table, const HeatScale *heat)
{
    g_autofree FlameFrame *frames = flame_layout(table, 0);
    g_autofree char *subject = picture_subject(table->report, table->run_count > 1);
    const Graph graph = {table, 0, heat, frames};
    const Column *metric = table->columns.at;
    int bottom = TITLE_PIXELS + graph_height(&graph);
    markup_printf(out,
                  "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                  "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"flame-document\" "
                  "width=\"100%%\" height=\"%d\">\n<title>%s</title>\n",
                  bottom + FOOT_PIXELS, subject);
    g_string_append_printf(out, "<style><![CDATA[\n%s%s]]></style>\n", page_colours_css,
                           page_flames_css);
    markup_printf(out,
                  "<rect class=\"paper\" width=\"100%%\" height=\"100%%\"/>\n"
                  "<text class=\"heading\" x=\"1%%\" y=\"28\">%s %s</text>\n"
                  "<text class=\"quiet\" x=\"1%%\" y=\"48\">%s</text>\n"
                  "<foreignObject x=\"74%%\" y=\"10\" width=\"25%%\" height=\"36\">"
                  "<input xmlns=\"http://www.w3.org/1999/xhtml\" id=\"flame-search\" "
                  "type=\"search\" placeholder=\"%s\" aria-label=\"%s\"/></foreignObject>\n"
                  "<svg x=\"1%%\" y=\"%d\" width=\"98%%\">\n",
                  metric->heading, metric->below ? metric->below : "", subject, _("Search"),
                  _("Search"), TITLE_PIXELS);
    append_graph(out, &graph);
    markup_printf(
        out, "</svg>\n<text id=\"flame-status\" class=\"quiet\" x=\"1%%\" y=\"%d\">%s</text>\n",
        bottom + FOOT_PIXELS / 2, _(FLAME_HINT));
    g_string_append_printf(out, "<script><![CDATA[\n%s%s]]></script>\n</svg>\n", page_labels_js,
                           page_flames_js);
}
