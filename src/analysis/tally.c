#include "analysis/tally.h"

#include "analysis/metric-table.h"

typedef enum { SECTION_HOST, SECTION_DEVICE, SECTION_TRAFFIC } Section;

static const char *const section_names[] = {"host", "device", "traffic"};

/* Amounts are nanoseconds, or bytes in SECTION_TRAFFIC. */
typedef struct {
    uint64_t calls, errors;
    uint64_t measured, amount; /* The calls that succeeded and whose amount is known; its sum. */
    uint64_t most, least_inverted;
} Sums;

typedef struct {
    Section section;
    int level; /* 0 for device operations, which share one table. */
    const Label *label;
    Sums sums;
} Entry;

typedef VECTOR(Entry) Entries;

static void sums_add(Sums *into, const Sums *from)
{
    into->calls += from->calls;
    into->errors += from->errors;
    into->measured += from->measured;
    into->amount += from->amount;
    into->most = MAX(into->most, from->most);
    into->least_inverted = MAX(into->least_inverted, from->least_inverted);
}

/* A failed call counts, but has no part in the times. One that never returned is left out. */
static Sums times_of(const Measures *own, Kind kind)
{
    const uint64_t *of = own->of;
    if (of[SUM_ERRORS] > 0)
        return (Sums){of[SUM_CALLS], of[SUM_ERRORS]};
    return (Sums){of[kind == KIND_HOST ? SUM_FINISHED : SUM_CALLS],
                  0,
                  of[SUM_FINISHED],
                  of[SUM_FINISHED_NS],
                  of[MOST_NS],
                  of[LEAST_NS_INVERTED]};
}

static Sums traffic_of(const Measures *own)
{
    const uint64_t *of = own->of;
    return (Sums){of[SUM_TRANSFERS],       0, of[SUM_TRANSFERS], of[SUM_TRAFFIC], of[MOST_BYTES],
                  of[LEAST_BYTES_INVERTED]};
}

static int level_of(const TallyRequest *request, const char *name)
{
    for (size_t i = 0; request->levels && request->levels[i]; i++)
        if (*request->levels[i] && g_str_equal(request->query.backends[i], name))
            return (int)g_ascii_strtoll(request->levels[i], NULL, 10);
    const Backend *backend = backend_named(name);
    return backend ? backend->level : 0;
}

/* The traffic of a call and that of the operation named after it are one row. */
static void add_traffic(Entries *entries, GHashTable *by_name, Entry entry)
{
    char *key = g_strjoin(" ", entry.label->backend, entry.label->text, NULL);
    size_t known = GPOINTER_TO_SIZE(g_hash_table_lookup(by_name, key));
    if (known)
        sums_add(&entries->at[known - 1].sums, &entry.sums);
    else
        vector_push(*entries, entry);
    g_hash_table_insert(by_name, key, GSIZE_TO_POINTER(known ? known : entries->length));
}

/* Returns the number of calls that were left out as unfinished. */
static uint64_t collect(Entries *entries, const Tree *tree, const TallyRequest *request)
{
    g_autofree Sums *times = g_new0(Sums, tree->labels.length + 1);
    g_autofree Sums *traffic = g_new0(Sums, tree->labels.length + 1);
    g_autoptr(GHashTable) traffic_rows =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    uint64_t unfinished = 0;
    for (uint32_t index = 1; index < tree->nodes.length; index++) {
        const Node *node = &tree->nodes.at[index];
        const Label *label = tree_label_of(tree, index);
        if (!label->backend || label->kind == KIND_OTHER)
            continue;
        const Sums own_times = times_of(&node->self, label->kind);
        const Sums own_traffic = traffic_of(&node->self);
        sums_add(&times[node->label], &own_times);
        sums_add(&traffic[node->label], &own_traffic);
        unfinished += node->self.of[SUM_CALLS] - own_times.calls;
    }
    for (size_t i = 0; i < tree->labels.length; i++) {
        const Label *label = &tree->labels.at[i];
        int level = label->backend ? level_of(request, label->backend) : 0;
        if (times[i].calls > 0 && label->kind == KIND_HOST)
            vector_push(*entries, (Entry){SECTION_HOST, level, label, times[i]});
        else if (times[i].calls > 0)
            vector_push(*entries, (Entry){SECTION_DEVICE, 0, label, times[i]});
        if (traffic[i].calls > 0)
            add_traffic(entries, traffic_rows, (Entry){SECTION_TRAFFIC, level, label, traffic[i]});
    }
    return unfinished;
}

/* As in iprof, the levels nearest to the program come first. */
static int compare_tables(const Entry *a, const Entry *b)
{
    return a->section != b->section ? COMPARE(a->section, b->section) : COMPARE(b->level, a->level);
}

static int compare_entries(const void *left, const void *right)
{
    const Entry *a = left;
    const Entry *b = right;
    int order = compare_tables(a, b);
    order = order ? order : COMPARE(b->sums.amount, a->sums.amount);
    return order ? order : label_compare(a->label, b->label);
}

enum { AT_NAME, AT_AMOUNT, AT_SHARE, AT_CALLS, AT_AVERAGE, AT_MIN, AT_MAX, AT_ERRORS, AT_MORE };

static void fill_values(Value *values, const Sums *sums, const Sums *total)
{
    values[AT_CALLS] = value_integer((int64_t)sums->calls);
    values[AT_ERRORS] = value_integer((int64_t)sums->errors);
    values[AT_AMOUNT] = value_integer((int64_t)sums->amount);
    values[AT_SHARE] = value_real(100 * (double)sums->amount / (double)total->amount);
    if (sums->measured == 0)
        return;
    values[AT_AVERAGE] = value_real((double)sums->amount / (double)sums->measured);
    values[AT_MIN] = value_integer((int64_t)~sums->least_inverted);
    values[AT_MAX] = value_integer((int64_t)sums->most);
}

static const char *title_of(Report *report, const Entry *first, const Entry *end)
{
    g_autoptr(GPtrArray) backends = g_ptr_array_new();
    for (const Entry *entry = first; entry < end; entry++)
        if (!g_ptr_array_find(backends, entry->label->backend, NULL))
            g_ptr_array_add(backends, (char *)entry->label->backend);
    g_ptr_array_add(backends, NULL);
    g_autofree char *names = g_strjoinv(", ", (char **)backends->pdata);
    /* TRANSLATORS: %s is a list of back ends, such as "cl, ze". */
    return first->section == SECTION_HOST ? report_printf(report, _("Calls of %s"), names)
           : first->section == SECTION_DEVICE
               ? report_printf(report, _("Device profiling of %s"), names)
               : report_printf(report, _("Explicit memory traffic of %s"), names);
}

static Table *add_table_for_people(Report *report, const char *title, bool is_traffic,
                                   bool has_errors)
{
    Unit unit = is_traffic ? UNIT_BYTES : UNIT_NANOSECONDS;
    const Column columns[AT_MORE] = {
        [AT_NAME] = {NULL, _("Name"), UNIT_TEXT, COLUMN_NAME},
        [AT_AMOUNT] = {NULL, is_traffic ? _("Byte") : _("Time"), unit},
        [AT_SHARE] = {NULL, is_traffic ? _("Byte(%)") : _("Time(%)"), UNIT_PERCENT},
        [AT_CALLS] = {NULL, _("Calls"), UNIT_COUNT},
        [AT_AVERAGE] = {NULL, _("Average"), unit},
        [AT_MIN] = {NULL, _("Min"), unit},
        [AT_MAX] = {NULL, _("Max"), unit},
        [AT_ERRORS] = {NULL, has_errors ? _("Error") : NULL, UNIT_COUNT},
    };
    Table *table = report_add_table(report, NULL, title);
    table->has_total = table->is_compact = true;
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        table_add_column(table, columns[i]);
    return table;
}

enum { AT_BYTES = AT_MORE, AT_SECTION, AT_LEVEL };

/* Programs get the rows of all tables as one. */
static Table *add_table_for_programs(Report *report)
{
    static const Column columns[] = {
        [AT_NAME] = {"name", NULL, UNIT_TEXT, COLUMN_NAME},
        [AT_AMOUNT] = {"time"},
        [AT_SHARE] = {"percent"},
        [AT_CALLS] = {"calls"},
        [AT_AVERAGE] = {"average"},
        [AT_MIN] = {"min"},
        [AT_MAX] = {"max"},
        [AT_ERRORS] = {"errors"},
        [AT_BYTES] = {"bytes"},
        [AT_SECTION] = {"section", NULL, UNIT_TEXT},
        [AT_LEVEL] = {"level"},
    };
    Table *table = report_add_table(report, "rows", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        table_add_column(table, columns[i]);
    return table;
}

static void export_entry(Table *table, const Entry *entry, const Sums *total)
{
    Value *values = table_add_row(table, row_of_label(entry->label, 0));
    fill_values(values, &entry->sums, total);
    values[AT_SECTION] = value_text(section_names[entry->section]);
    if (entry->section != SECTION_DEVICE)
        values[AT_LEVEL] = value_integer(entry->level);
    if (entry->section == SECTION_TRAFFIC) {
        values[AT_BYTES] = values[AT_AMOUNT];
        values[AT_AMOUNT] = value_absent();
    }
}

static void add_tables(Table *exported, const Entry *first, const Entry *end, size_t limit)
{
    Sums total = {0};
    for (const Entry *entry = first; entry < end; entry++)
        sums_add(&total, &entry->sums);
    Table *shown = add_table_for_people(exported->report, title_of(exported->report, first, end),
                                        first->section == SECTION_TRAFFIC, total.errors > 0);
    fill_values(table_add_row(shown, (Row){"<Total>"}), &total, &total);
    for (const Entry *entry = first; entry < end; entry++) {
        if (limit && (size_t)(entry - first) >= limit) {
            shown->hidden_count++;
            exported->hidden_count++;
            continue;
        }
        fill_values(table_add_row(shown, (Row){entry->label->text}), &entry->sums, &total);
        export_entry(exported, entry, &total);
    }
}

bool tally_fill(Report *report, Experiments *experiments, const TallyRequest *request,
                GError **error)
{
    Query query = request->query;
    query.keys[0] = "failed";
    query.keys[1] = NULL;
    query.shape = SHAPE_PATHS;
    g_autoptr(Tree) tree = query_run(experiments, &query, error);
    if (!tree)
        return false;
    Entries entries = {0};
    uint64_t unfinished = collect(&entries, tree, request);
    vector_sort(entries, compare_entries);
    Table *exported = add_table_for_programs(report);
    for (size_t first = 0, end = 0; first < entries.length; first = end) {
        while (end < entries.length && compare_tables(&entries.at[first], &entries.at[end]) == 0)
            end++;
        add_tables(exported, entries.at + first, entries.at + end, request->limit);
    }
    if (entries.length == 0)
        report_add_line(report, TONE_PLAIN, _("There are no finished calls to sum up."));
    if (unfinished > 0)
        report_add_line(report, TONE_BAD,
                        ngettext("%s call that has no end is left out.",
                                 "%s calls that have no end are left out.", unfinished),
                        quantity_text((double)unfinished, UNIT_COUNT).text);
    vector_free(entries);
    return true;
}
