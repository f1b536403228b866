#include "report/page.h"

#include "report/flame-graph.h"
#include "report/picture.h"

extern const char page_report_html[], page_report_css[], page_tables_js[], page_timeline_js[];

typedef struct {
    const Page *page;
    GString *links, *sections;
} Writer;

/* Leaves the header open, for controls. */
static void begin_section(Writer *writer, const char *id, const char *title)
{
    markup_printf(writer->links, "<a href=\"#%s\">%s</a>", id, title);
    markup_printf(writer->sections, "<section id=\"%s\">\n<header><h2>%s</h2>", id, title);
}

static void append_search(GString *out, const char *id)
{
    markup_printf(out,
                  "<input id=\"%s-search\" type=\"search\" placeholder=\"%s\" aria-label=\"%s\">",
                  id, _("Search"), _("Search"));
}

static void add_blocks(Writer *writer, const char *id, const char *title, const Report *report)
{
    if (!report)
        return;
    begin_section(writer, id, title);
    page_append_blocks(g_string_append(writer->sections, "</header>\n"), report);
    g_string_append(writer->sections, "</section>\n");
}

static void add_overviews(Writer *writer)
{
    GPtrArray *overviews = writer->page->overviews;
    begin_section(writer, "overview", _("Overview"));
    g_string_append(writer->sections, "</header>\n<div class=\"runs\">");
    for (guint i = 0; i < overviews->len; i++) {
        page_append_blocks(g_string_append(writer->sections, "<div>\n"), overviews->pdata[i]);
        g_string_append(writer->sections, "</div>");
    }
    g_string_append(writer->sections, "</div>\n</section>\n");
}

static void add_timelines(Writer *writer)
{
    GPtrArray *timelines = writer->page->timelines;
    if (timelines->len == 0)
        return;
    begin_section(writer, "timeline", _("Timeline"));
    g_string_append(writer->sections, "</header>\n");
    for (guint i = 0; i < timelines->len; i++) {
        const Timeline *timeline = timelines->pdata[i];
        if (writer->page->overviews->len > 1)
            markup_printf(writer->sections, "<h3>%s</h3>\n", timeline->name);
        page_append_timeline(writer->sections, timeline);
    }
    g_string_append(writer->sections, "</section>\n");
}

/* The sort metric is offered even if there is none of it. */
static bool is_offered(const Table *flames, size_t column)
{
    bool has_any = column == 0;
    for (size_t run = 0; run < flames->run_count; run++)
        has_any |= value_number(*table_value(flames, 0, column, run)) > 0;
    return has_any;
}

static void add_flames(Writer *writer)
{
    const Table *flames = writer->page->flames;
    GString *out = writer->sections;
    if (!flames)
        return;
    g_autoptr(GString) graphs = g_string_new(NULL);
    begin_section(writer, "flamegraph", _("Flame graph"));
    markup_printf(out, "<select id=\"flame-metric\" aria-label=\"%s\">", _("Metric"));
    for (size_t i = 0; i < flames->columns.length; i++) {
        const Column *column = &flames->columns.at[i];
        if (!is_offered(flames, i))
            continue;
        markup_printf(out, "<option value=\"%s\">%s %s</option>", column->key, column->heading,
                      column->below ? column->below : "");
        markup_printf(graphs, "<div data-metric=\"%s\"%s>", column->key, i > 0 ? " hidden" : "");
        flame_graph_append(graphs, flames, i, writer->page->heat);
        g_string_append(graphs, "</div>\n");
    }
    append_search(g_string_append(out, "</select>"), "flame");
    g_string_append(g_string_append(out, "</header>\n"), graphs->str);
    markup_printf(out,
                  "<p id=\"flame-status\" class=\"quiet\" role=\"status\">%s</p>\n</section>\n",
                  _(FLAME_HINT));
}

static void add_table(Writer *writer, const char *id, const char *title, const Table *table)
{
    GString *out = writer->sections;
    if (!table)
        return;
    begin_section(writer, id, title);
    if (table->layout == LAYOUT_TREE)
        markup_printf(out,
                      "<button data-unfold=\"true\">%s</button>"
                      "<button data-unfold=\"false\">%s</button>",
                      _("Unfold all"), _("Fold all"));
    append_search(out, id);
    page_append_table(g_string_append(out, "</header>\n"), table);
    markup_printf(out, "<p class=\"quiet no-match\" hidden>%s</p>\n</section>\n",
                  _("Nothing matches the search."));
}

/* The page's policy lets only the script with this digest run. */
static char *digest_of(const char *script)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    guint8 digest[32];
    gsize size = sizeof digest;
    g_checksum_update(checksum, (const guchar *)script, -1);
    g_checksum_get_digest(checksum, digest, &size);
    return g_base64_encode(digest, size);
}

/* Replaces each {{NAME}} of the template. `slots` holds pairs of a name and markup. */
static void fill_template(GString *out, const char *template, const char *const *slots)
{
    for (const char *mark = NULL; (mark = strstr(template, "{{"));) {
        const char *const *slot = slots;
        while (!g_str_has_prefix(mark, slot[0]))
            slot += 2;
        g_string_append(g_string_append_len(out, template, mark - template), slot[1]);
        template = mark + strlen(slot[0]);
    }
    g_string_append(out, template);
}

void page_append(GString *out, const Page *page)
{
    g_autoptr(GString) links = g_string_new(NULL);
    g_autoptr(GString) sections = g_string_new(NULL);
    Writer writer = {page, links, sections};
    add_blocks(&writer, "comparison", _("Comparison"), page->comparison);
    add_overviews(&writer);
    add_timelines(&writer);
    add_flames(&writer);
    add_blocks(&writer, "advice", _("Advice"), page->advice);
    add_table(&writer, "functions", _("Functions"), page->functions);
    add_table(&writer, "calltree", _("Call tree"), page->calltree);

    g_autofree char *subject = picture_subject(page->about, true);
    g_autoptr(GString) title = g_string_new(NULL);
    markup_printf(title, "%s", subject);
    g_autofree char *style = g_strconcat(page_colours_css, page_flames_css, page_report_css, NULL);
    g_autofree char *script =
        g_strconcat(page_labels_js, page_tables_js, page_timeline_js, page_flames_js, NULL);
    g_autofree char *digest = digest_of(script);
    /* TRANSLATORS: the code of your language, such as "de". */
    const char *language = _("en");
    fill_template(out, page_report_html,
                  (const char *const[]){"{{language}}", language, "{{title}}", title->str,
                                        "{{program}}", PACKAGE_STRING, "{{style}}", style,
                                        "{{links}}", links->str, "{{sections}}", sections->str,
                                        "{{script}}", script, "{{digest}}", digest});
}
