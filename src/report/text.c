/* text.c: er_print's layout, with readable units, fitted to a terminal. */
#include "base/escape.h"
#include "report/print.h"

#define BOLD "\033[1m"
#define DIM "\033[2m"
#define RESET "\033[0m"

enum {
    GAP = 2,
    HEADING_LINES = 4,
    LEAST_TEXT_WIDTH = 16,
    LEAST_BAR_WIDTH = 6,
    MOST_BAR_WIDTH = 30
};

typedef struct {
    GString *out;
    size_t width; /* Or 0. */
    bool has_colour;
    GString *scratch, *safe;
} Page;

/* One run of one column, as printed. */
typedef struct {
    const Column *column;
    size_t index, run;
    const char *heading[HEADING_LINES];
    size_t number_width, suffix_width, width;
} Strip;

typedef struct {
    Page *page;
    const Table *table;
    VECTOR(Strip) strips;
    bool *goes_on;  /* By row: it has a later sibling. */
    GString *stems; /* Two characters per level above the row being printed. */
} Grid;

static const char *tone_colour(Tone tone)
{
    return tone == TONE_TITLE   ? BOLD
           : tone == TONE_QUIET ? DIM
           : tone == TONE_BAD   ? "\033[1;31m"
           : tone == TONE_GOOD  ? "\033[32m"
                                : NULL;
}

/* Red and blue, which the colour-blind can tell apart. */
static const char *heat_colour(int heat)
{
    static const char *const colours[] = {
        "\033[1;38;5;27m", "\033[38;5;33m",  "\033[38;5;39m",  "\033[38;5;110m",  NULL,
        "\033[38;5;174m",  "\033[38;5;209m", "\033[38;5;202m", "\033[1;38;5;196m"};
    return colours[CLAMP(heat, -4, 4) + 4];
}

static void begin_line(const Page *page, const char *colour)
{
    if (page->has_colour && colour)
        g_string_append(page->out, colour);
}

static void end_line(const Page *page, const char *colour)
{
    GString *out = page->out;
    size_t length = out->len;
    while (length > 0 && out->str[length - 1] == ' ')
        length--;
    g_string_append(g_string_truncate(out, length), page->has_colour && colour ? RESET "\n" : "\n");
}

static const char *make_safe(const Page *page, const char *text)
{
    escape_terminal(g_string_truncate(page->safe, 0), text);
    return page->safe->str;
}

/* Breaks at blanks, and indents what follows a break. */
static void print_wrapped(const Page *page, const char *text, const char *colour)
{
    g_auto(GStrv) words = g_strsplit(make_safe(page, text), " ", -1);
    size_t indent = MIN(strspn(text, " ") + GAP, page->width / 2);
    size_t used = 0;
    begin_line(page, colour);
    for (char **word = words; *word; word++) {
        size_t width = page->width ? MIN(text_width(*word), page->width - indent) : SIZE_MAX;
        if (word > words && page->width && used + 1 + width > page->width) {
            end_line(page, colour);
            begin_line(page, colour);
            text_append_blanks(page->out, used = indent);
        } else if (word > words) {
            text_append_blanks(page->out, 1);
            used++;
        }
        text_append_shortened(page->out, *word, width);
        used += width;
    }
    end_line(page, colour);
}

static size_t prefix_width(const Table *table, size_t row)
{
    size_t depth = table->rows.at[row].depth;
    if (table->layout == LAYOUT_PANELS)
        return 1;
    if (table->layout != LAYOUT_TREE)
        return 0;
    return table->is_compact ? 2 * depth : 2 * (depth + 1 + (table->has_total && row > 0));
}

static const char *name_text(const Grid *grid, size_t index)
{
    const Row *row = &grid->table->rows.at[index];
    make_safe(grid->page, row_display_name(row, grid->page->scratch));
    g_string_append(grid->page->safe, row->is_uncertain ? UNCERTAIN_MARK : "");
    if (row->status)
        g_string_append_printf(grid->page->safe, " (%s)", _(row->status));
    return grid->page->safe->str;
}

static void measure_cell(const Grid *grid, Strip *strip, size_t row)
{
    const Value *value = table_value(grid->table, row, strip->index, strip->run);
    if (strip->column->role == COLUMN_NAME) {
        size_t width = prefix_width(grid->table, row) + text_width(name_text(grid, row));
        strip->width = MAX(strip->width, width);
    } else if (value->type == VALUE_TEXT) {
        size_t width = text_width(make_safe(grid->page, value->text));
        strip->width = MAX(strip->width, width);
    } else if (strip->column->role != COLUMN_BAR) {
        Readable readable = table_readable(grid->table, row, strip->index, strip->run);
        strip->number_width = MAX(strip->number_width, text_width(readable.number));
        strip->suffix_width =
            MAX(strip->suffix_width, *readable.suffix ? 1 + strlen(readable.suffix) : 0);
    }
}

static void add_strips(Grid *grid)
{
    const Table *table = grid->table;
    FOR_EACH (column, table->columns) {
        for (size_t run = 0; column->heading && run < column_run_count(table, column); run++) {
            bool is_share =
                column->role == COLUMN_SHARE && grid->strips.length > 0 &&
                column[-1].role == COLUMN_VALUE &&
                g_strcmp0(column[-1].key ? column[-1].key + 2 : NULL, column->key + 2) == 0;
            Strip strip = {column,
                           (size_t)(column - table->columns.at),
                           run,
                           {column->is_per_run && table->runs
                                ? report_printf(table->report, "#%zu", run + 1)
                                : NULL,
                            is_share ? NULL : column->above, is_share ? "%" : column->heading,
                            is_share ? NULL : column->below}};
            for (size_t row = 0; row < table->rows.length; row++)
                measure_cell(grid, &strip, row);
            strip.width = MAX(strip.width, strip.number_width + strip.suffix_width);
            for (size_t line = 0; line < HEADING_LINES; line++)
                if (strip.heading[line])
                    strip.width =
                        MAX(strip.width, text_width(make_safe(grid->page, strip.heading[line])));
            vector_push(grid->strips, strip);
        }
    }
}

/* Narrows the widest texts until the table fits, and gives a bar what is left. */
static void fit_strips(Grid *grid)
{
    size_t width = grid->page->width ? grid->page->width : SIZE_MAX / 2;
    size_t used = 0;
    FOR_EACH (strip, grid->strips)
        used += GAP + (strip->column->role == COLUMN_BAR ? LEAST_BAR_WIDTH : strip->width);
    for (used -= MIN(used, GAP); used > width;) {
        Strip *widest = NULL;
        FOR_EACH (strip, grid->strips)
            if (strip->column->unit == UNIT_TEXT &&
                strip->width > (widest ? widest->width : LEAST_TEXT_WIDTH))
                widest = strip;
        if (!widest)
            break;
        size_t cut = MIN(used - width, MAX(1, (widest->width - LEAST_TEXT_WIDTH) / 4));
        widest->width -= cut;
        used -= cut;
    }
    FOR_EACH (strip, grid->strips)
        if (strip->column->role == COLUMN_BAR)
            strip->width = MIN(MOST_BAR_WIDTH, LEAST_BAR_WIDTH + width - MIN(width, used));
}

static void print_aligned(const Page *page, const char *safe, size_t width, bool is_left,
                          bool is_last)
{
    size_t padding = width - MIN(width, text_width(safe));
    text_append_blanks(page->out, is_left ? 0 : padding);
    text_append_shortened(page->out, safe, width);
    text_append_blanks(page->out, is_left && !is_last ? padding : 0);
}

static void print_headings(const Grid *grid)
{
    for (size_t line = 0; line < HEADING_LINES; line++) {
        bool is_needed = false;
        FOR_EACH (strip, grid->strips)
            is_needed |= strip->heading[line] && *strip->heading[line];
        if (!is_needed)
            continue;
        begin_line(grid->page, grid->table->is_compact ? BOLD : DIM);
        FOR_EACH (strip, grid->strips) {
            text_append_blanks(grid->page->out, strip > grid->strips.at ? GAP : 0);
            print_aligned(grid->page,
                          make_safe(grid->page, strip->heading[line] ? strip->heading[line] : ""),
                          strip->width, strip->column->unit == UNIT_TEXT, false);
        }
        end_line(grid->page, DIM);
    }
}

static void print_bar(const Page *page, Value value, size_t width)
{
    static const char *const eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    size_t length = (size_t)round_bounded(CLAMP(value_number(value), 0, 1) * (double)width * 8);
    bool is_unicode = text_is_unicode();
    for (size_t i = 0; i < (length + (is_unicode ? 0 : 4)) / 8; i++)
        g_string_append(page->out, is_unicode ? "█" : "#");
    g_string_append(page->out, is_unicode ? eighths[length % 8] : "");
}

/* A tree too deep for the page loses the left of its stems. */
static void print_name(const Grid *grid, const Strip *strip, size_t index)
{
    const Table *table = grid->table;
    const Row *row = &table->rows.at[index];
    size_t prefix = prefix_width(table, index);
    size_t shown = grid->page->width
                       ? MIN(prefix, strip->width - MIN(strip->width, LEAST_TEXT_WIDTH / 2))
                       : prefix;
    GString *stems = grid->stems;
    if (table->layout == LAYOUT_TREE && !table->is_compact) {
        g_string_append(g_string_truncate(stems, prefix - 2), "+-");
        g_string_append(grid->page->out, stems->str + prefix - shown);
        g_string_append(g_string_truncate(stems, prefix - 2), grid->goes_on[index] ? "| " : "  ");
    } else if (table->layout == LAYOUT_PANELS) {
        g_string_append(grid->page->out, row->depth == 0 ? "*" : " ");
    } else {
        text_append_blanks(grid->page->out, shown);
    }
    print_aligned(grid->page, name_text(grid, index), strip->width - shown, true,
                  strip == &vector_last(grid->strips));
}

static void print_row(const Grid *grid, size_t index)
{
    const Page *page = grid->page;
    const Table *table = grid->table;
    bool stands_out = (table->has_total && index == 0) ||
                      (table->layout == LAYOUT_PANELS && table->rows.at[index].depth == 0);
    const char *colour = stands_out ? BOLD : heat_colour(table->rows.at[index].heat);
    begin_line(page, colour);
    FOR_EACH (strip, grid->strips) {
        const Value *value = table_value(table, index, strip->index, strip->run);
        text_append_blanks(page->out, strip > grid->strips.at ? GAP : 0);
        if (strip->column->role == COLUMN_NAME) {
            print_name(grid, strip, index);
        } else if (strip->column->role == COLUMN_BAR) {
            print_bar(page, *value, strip->width);
        } else if (value->type == VALUE_TEXT ||
                   (strip->column->unit == UNIT_TEXT && value->type == VALUE_ABSENT)) {
            print_aligned(page, value->type == VALUE_TEXT ? make_safe(page, value->text) : "",
                          strip->width, strip->column->unit == UNIT_TEXT,
                          strip == &vector_last(grid->strips));
        } else {
            Readable readable = table_readable(table, index, strip->index, strip->run);
            text_append_blanks(page->out,
                               strip->width - strip->suffix_width - text_width(readable.number));
            g_string_append(g_string_append(g_string_append(page->out, readable.number),
                                            *readable.suffix ? " " : ""),
                            readable.suffix);
            text_append_blanks(page->out, strip->suffix_width -
                                              (*readable.suffix ? 1 + strlen(readable.suffix) : 0));
        }
    }
    end_line(page, colour);
}

/* A panel reads from the callers, through the function, to the callees. */
static void print_panels(const Grid *grid)
{
    const Table *table = grid->table;
    for (size_t panel = table->has_total, next = 0; panel < table->rows.length; panel = next) {
        g_string_append(grid->page->out, panel > table->has_total ? "\n" : "");
        print_headings(grid);
        for (next = panel + 1;
             next < table->rows.length && g_strcmp0(table->rows.at[next].relation, "callers") == 0;
             next++)
            print_row(grid, next);
        print_row(grid, panel);
        for (; next < table->rows.length && table->rows.at[next].depth > 0; next++)
            print_row(grid, next);
    }
}

static void print_blocks(const Grid *grid)
{
    const Table *table = grid->table;
    const Page *page = grid->page;
    size_t label_width = 0;
    FOR_EACH (strip, grid->strips)
        label_width =
            MAX(label_width, text_width(strip->column->heading) + 1 +
                                 text_width(strip->column->above ? strip->column->above : ""));
    for (size_t row = table->has_total; row < table->rows.length; row++) {
        g_string_append(page->out, row > table->has_total ? "\n" : "");
        print_wrapped(page, table->rows.at[row].name, BOLD);
        g_string_truncate(page->out, page->out->len - 1);
        FOR_EACH (strip, grid->strips) {
            const Column *column = strip->column;
            if (column->role == COLUMN_NAME)
                continue;
            if (column->role == COLUMN_VALUE && strip->run == 0) {
                g_string_printf(page->scratch, "%s %s", column->above ? column->above : "",
                                column->heading);
                g_string_append(page->out, "\n  ");
                print_aligned(page, make_safe(page, page->scratch->str), label_width, false, false);
                g_string_append_c(page->out, ':');
            }
            value_append_readable(g_string_truncate(page->scratch, 0),
                                  *table_value(table, row, strip->index, strip->run), column->unit);
            g_string_append_printf(page->out, column->role == COLUMN_SHARE ? "  (%s)" : " %10s",
                                   make_safe(page, page->scratch->str));
        }
        end_line(page, NULL);
    }
}

static bool *find_siblings(const Table *table)
{
    bool *goes_on = g_new0(bool, table->rows.length + 1);
    VECTOR(size_t) last = {0}; /* By depth. */
    for (size_t row = table->has_total; row < table->rows.length; row++) {
        size_t depth = table->rows.at[row].depth;
        if (depth < last.length)
            goes_on[last.at[depth]] = true;
        last.length = MIN(last.length, depth);
        vector_push(last, row);
    }
    vector_free(last);
    return goes_on;
}

static void print_table(Page *page, const Table *table)
{
    g_autofree char *title = table_full_title(table);
    g_autofree char *footnote = table_footnote(table);
    g_autofree bool *goes_on = find_siblings(table);
    g_autoptr(GString) stems = g_string_new(NULL);
    Grid grid = {.page = page, .table = table, .goes_on = goes_on, .stems = stems};
    if (title) {
        print_wrapped(page, title, BOLD);
        for (size_t run = 0; table->runs && run < table->run_count; run++)
            print_wrapped(page, report_printf(table->report, "#%zu: %s", run + 1, table->runs[run]),
                          NULL);
        g_string_append(page->out, table->is_compact ? "" : "\n");
    }
    add_strips(&grid);
    fit_strips(&grid);
    if (table->layout == LAYOUT_PANELS) {
        print_panels(&grid);
    } else if (table->layout == LAYOUT_BLOCKS) {
        print_blocks(&grid);
    } else {
        print_headings(&grid);
        for (size_t row = 0; row < table->rows.length; row++)
            print_row(&grid, row);
    }
    g_auto(GStrv) notes = g_strsplit(footnote ? footnote : "", "\n", -1);
    for (char **note = notes; *note; note++)
        print_wrapped(page, *note, DIM);
    vector_free(grid.strips);
}

static void print_field(const Page *page, const Block *field, size_t label_width)
{
    g_autoptr(GString) line = g_string_new(field->label);
    g_string_append_c(line, ':');
    text_append_blanks(line, 1 + label_width - text_width(field->label));
    value_append_readable(line, field->value, field->unit);
    print_wrapped(page, line->str, NULL);
}

void print_text(const Report *report, const PrintStyle *style, GString *out)
{
    g_autoptr(GString) scratch = g_string_new(NULL);
    g_autoptr(GString) safe = g_string_new(NULL);
    size_t width = style->width && report->most_width ? MIN(style->width, report->most_width)
                                                      : MAX(style->width, report->most_width);
    Page page = {out, width ? MAX(width, 2 * LEAST_TEXT_WIDTH) : 0, style->has_colour, scratch,
                 safe};
    size_t label_width = 0;
    FOR_EACH (block, report->blocks)
        if (block->kind == BLOCK_FIELD && block->label)
            label_width = MAX(label_width, text_width(block->label));
    size_t start = out->len;
    FOR_EACH (block, report->blocks) {
        if (block->kind == BLOCK_FIELD && block->label) {
            print_field(&page, block, label_width);
        } else if (block->kind == BLOCK_LINE) {
            print_wrapped(&page, block->value.text, tone_colour(block->tone));
        } else if (block->kind == BLOCK_TABLE && table_is_for_people(block->table)) {
            g_string_append(out, out->len > start &&
                                         !g_str_has_suffix(out->str + MAX(out->len, 2) - 2, "\n\n")
                                     ? "\n"
                                     : "");
            print_table(&page, block->table);
        }
    }
}
