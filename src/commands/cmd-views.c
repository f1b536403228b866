/* cmd-views.c: the tables and trees, all views of the one weighted tree. */
#include "analysis/calls.h"
#include "base/diagnose.h"
#include "commands/command.h"
#include "query/keys.h"

static bool print_view(Analyzer *analyzer, const char *name, const Inquiry *inquiry,
                       const char *what, GError **error)
{
    g_autoptr(Report) report = analyzer_new_report(analyzer, name, true);
    return add_sorted_table(report, inquiry, what, error) &&
           analyzer_print(analyzer, report, error);
}

static bool begin_path_view(Analyzer *analyzer, const Arguments *arguments, Derivation derivation,
                            Inquiry *inquiry, GError **error)
{
    inquiry_init(inquiry, analyzer);
    inquiry_derive(inquiry, analyzer, derivation);
    return recorded_check(inquiry->recorded, RECORDED_NESTING, arguments->command->name, error);
}

static const char *check_key(const Analyzer *analyzer, const char *name, GError **error)
{
    const char *key =
        key_check_grouping(name, (const char *const *)analyzer->settings.definitions, error);
    if (g_strcmp0(key, "rank") == 0 && !analyzer->experiments->ranks)
        analyzer_check_ranks(analyzer, 0);
    return key;
}

static bool parse_keys(const Analyzer *analyzer, const char *list, Query *query, GError **error)
{
    g_auto(GStrv) names = g_strsplit_set(list, ", \t", -1);
    size_t count = 0;
    for (char **name = names; *name; name++) {
        if (!**name)
            continue;
        if (count == MAX_GROUPING_KEYS)
            return FAIL_WITH(error, ERROR_LIMIT, _("there are more keys than the limit of %d"),
                             MAX_GROUPING_KEYS);
        const char *key = check_key(analyzer, *name, error);
        if (!key)
            return false;
        if (g_strv_contains(query->keys, key))
            return FAIL(error, _("%s is given twice"), key);
        query->keys[count++] = key;
    }
    return count > 0 || FAIL(error, _("expected grouping keys, such as host,device,function"));
}

COMMAND(cmd_functions)
{
    g_auto(Inquiry) inquiry = {0};
    inquiry_init(&inquiry, analyzer);
    return print_view(analyzer, "functions", &inquiry, _("Functions"), error);
}

static const char *const tree_words[] = {"inverted", "by", NULL};

COMMAND(cmd_calltree)
{
    int word = arguments->count > 0 ? choice_parse(arguments->words[0], tree_words, error) : -2;
    g_auto(Inquiry) inquiry = {0};
    if (word == -1 || !begin_path_view(analyzer, arguments, word == 0 ? DERIVE_PANELS : DERIVE_TREE,
                                       &inquiry, error))
        return false;
    if (arguments->count > 0 && arguments->count != (size_t)word + 1)
        return FAIL(error, _("write 'calltree', 'calltree inverted' or 'calltree by KEY'"));
    if (word == 0)
        inquiry.request.question.view = VIEW_INVERTED;
    if (word == 1 &&
        !parse_keys(analyzer, arguments->words[1], &inquiry.request.question.query, error))
        return false;
    return print_view(analyzer, "calltree", &inquiry,
                      word == 0 ? _("Inverted call tree") : _("Call tree"), error);
}

static bool has_own_columns(const Settings *settings)
{
    return settings->metrics || settings->default_metrics;
}

COMMAND(cmd_phases)
{
    g_auto(Inquiry) inquiry = {0};
    if (!begin_path_view(analyzer, arguments, DERIVE_TREE, &inquiry, error))
        return false;
    inquiry.request.question.query.shape = SHAPE_PHASES;
    if (!has_own_columns(&analyzer->settings) && !analyzer->settings.call_metrics) {
        metric_list_offer(&inquiry.columns, "wall", FLAVOR_INCLUSIVE, inquiry.recorded);
        metric_list_offer(&inquiry.columns, "wallenergy", FLAVOR_INCLUSIVE, inquiry.recorded);
    }
    return print_view(analyzer, "phases", &inquiry, _("Phases"), error);
}

COMMAND(cmd_panels)
{
    g_auto(Inquiry) inquiry = {0};
    if (!begin_path_view(analyzer, arguments, DERIVE_PANELS, &inquiry, error))
        return false;
    for (size_t i = 0; i < arguments->count; i++)
        if (!analyzer_check_function(analyzer, arguments->words[i], error))
            return false;
    inquiry.request.question.view = VIEW_PANELS;
    inquiry.request.question.chain = arguments->count ? arguments->words : NULL;
    inquiry.request.layout = LAYOUT_PANELS;
    g_autoptr(Report) report = analyzer_new_report(analyzer, arguments->command->name, true);
    const Table *table = add_sorted_table(report, &inquiry, _("Callers and callees"), error);
    if (table && table->rows.length == 1 && arguments->count > 1 && !report->selection)
        return FAIL(error, _("no call path has these functions one after another"));
    return table && analyzer_print(analyzer, report, error);
}

/* Keeps the rows of one name. */
static void keep_named(Table *table, const char *name)
{
    size_t width = table->columns.length * table->run_count;
    size_t kept = 1;
    for (size_t row = 1; row < table->rows.length; row++) {
        if (g_str_equal(table->rows.at[row].name, name)) {
            memmove(table_value(table, kept, 0, 0), table_value(table, row, 0, 0),
                    width * sizeof(Value));
            table->rows.at[kept++] = table->rows.at[row];
        }
    }
    table->rows.length = kept;
}

#define SUMMARY_SPEC "!cpuenergy:!utilization:.%any"

COMMAND(cmd_summary)
{
    const char *name = arguments->words[0];
    g_auto(Inquiry) inquiry = {0};
    SpecContext context = analyzer_spec_context(analyzer);
    if (name && !analyzer_check_function(analyzer, name, error))
        return false;
    inquiry_init(&inquiry, analyzer);
    /* Idle blame must be worked out afresh for each filter on single calls, which takes longer than
     * all the rest. */
    bool skips_idle = query_needs(&inquiry.request.question.query) &&
                      !(metric_list_wants(&inquiry.columns) & WANT_IDLE);
    inquiry.columns.length = 0;
    context.is_lenient = true;
    metric_list_parse(skips_idle ? "!idletime:!idleenergy:" SUMMARY_SPEC : SUMMARY_SPEC, &context,
                      &inquiry.columns, NULL);
    inquiry.request.question.only_name = name;
    inquiry.request.layout = LAYOUT_BLOCKS;
    inquiry.request.percent_limit = 0;
    inquiry.request.limit = name ? 0 : inquiry.request.limit;
    g_autoptr(Report) report = analyzer_new_report(analyzer, arguments->command->name, true);
    Table *table = add_sorted_table(report, &inquiry, _("Functions"), error);
    if (table && name) {
        table->title = _("Function");
        keep_named(table, name);
        if (!calls_add_details(report, analyzer->experiments, &inquiry.request.question.query, name,
                               error))
            return false;
    }
    return table && analyzer_print(analyzer, report, error);
}

COMMAND(cmd_hierarchy)
{
    g_auto(Inquiry) inquiry = {0};
    inquiry_init(&inquiry, analyzer);
    inquiry_derive(&inquiry, analyzer, DERIVE_INDEX);
    inquiry.request.is_flat = arguments->command->variant;
    inquiry.request.layout = inquiry.request.is_flat ? LAYOUT_ROWS : LAYOUT_TREE;
    return parse_keys(analyzer, arguments->words[0], &inquiry.request.question.query, error) &&
           print_view(analyzer, arguments->command->name, &inquiry,
                      inquiry.request.is_flat ? _("Table") : _("Hierarchy"), error);
}

/* Unless the user chose the columns, the tables of places and times show how busy those were. */
static void add_index_defaults(const Analyzer *analyzer, const char *key, Inquiry *inquiry)
{
    bool is_second = g_str_equal(key, "second");
    if (has_own_columns(&analyzer->settings))
        return;
    if (is_second || g_str_has_prefix(key, "host_"))
        metric_list_offer(&inquiry->columns, "utilization", FLAVOR_EXCLUSIVE, inquiry->recorded);
    if (is_second || g_str_equal(key, "host"))
        metric_list_offer(&inquiry->columns, "cpuenergy", FLAVOR_EXCLUSIVE, inquiry->recorded);
}

COMMAND(cmd_index)
{
    const char *key = check_key(analyzer, index_table_key(arguments->words[0]), error);
    if (!key)
        return false;
    const char *name = key;
    for (const IndexTable *table = index_tables; table->name; table++)
        name = g_str_equal(table->key, key) ? table->name : name;
    g_auto(Inquiry) inquiry = {0};
    inquiry_init(&inquiry, analyzer);
    inquiry_derive(&inquiry, analyzer, DERIVE_INDEX);
    inquiry.request.question.query.keys[0] = key;
    add_index_defaults(analyzer, key, &inquiry);
    g_autofree char *what = g_strdup_printf(_("Objects (%s)"), name);
    return print_view(analyzer, name, &inquiry, what, error);
}

COMMAND(cmd_index_list)
{
    g_autoptr(Report) report = report_new(arguments->command->name);
    Table *table = report_add_table(report, "rows", _("Index tables"));
    table_add_column(table, (Column){"name", _("Name"), UNIT_TEXT, COLUMN_NAME});
    table_add_column(table, (Column){"groups_by", _("Groups by"), UNIT_TEXT});
    for (const IndexTable *index = index_tables; index->name; index++)
        table_add_row(table, (Row){.name = index->name})[1] =
            value_text(g_str_equal(index->key, "host_tile")     ? "host,device,tile"
                       : g_str_equal(index->key, "host_device") ? "host,device"
                                                                : index->key);
    for (char **defined = analyzer->settings.definitions; defined && *defined; defined += 2)
        table_add_row(table, (Row){.name = defined[0]})[1] = value_text(defined[1]);
    return analyzer_print(analyzer, report, error);
}

COMMAND(cmd_index_define)
{
    Settings *settings = &analyzer->settings;
    const char *name = arguments->words[0];
    const char *earlier = key_definition((const char *const *)settings->definitions, name);
    Resolved resolved;
    if (earlier && g_str_equal(earlier, arguments->words[1]))
        return true;
    if (!name_check(name, error))
        return false;
    if (earlier || key_named(index_table_key(name)) ||
        (command_resolve(settings, name, &resolved, NULL) &&
         g_ascii_strcasecmp(resolved.command->name, name) == 0))
        return FAIL(error, _("the name '%s' is taken"), name);
    g_autoptr(Expr) expr = key_expression_parse(arguments->words[1],
                                                (const char *const *)settings->definitions, error);
    if (!expr)
        return false;
    if (expr_type(expr) != EXPR_INTEGER && expr_type(expr) != EXPR_TEXT)
        return FAIL(error, _("an index must be a number or a text"));
    setting_append(&settings->definitions, name);
    setting_append(&settings->definitions, arguments->words[1]);
    return true;
}

#define VIEW (NEEDS_TRACE | USES_METRICS)

const Command view_commands[] = {
    {"functions", "", N_("List calls, phases and operations"), cmd_functions,
     .traits = VIEW | IS_EVERYDAY},
    {"calltree", "[inverted | by KEY]",
     N_("Show the tree of call paths, with operations under their launchers"), cmd_calltree, 0, 2,
     VIEW | IS_EVERYDAY, .completion = COMPLETE_KEY, .choices = tree_words, .alias = "ctree",
     .details = N_("'inverted' starts from the leaves. 'by host', 'by process' or 'by thread' "
                   "gives a tree for each.")},
    {"phases", "", N_("Show the call tree with only the phases"), cmd_phases, .traits = VIEW,
     .keep = KEEP_PHASES | KEEP_SAMPLES},
    {"callers-callees", "", N_("Show the callers and callees of each function"), cmd_panels,
     .traits = VIEW, .alias = "gprof"},
    {"csingle", "NAME...",
     N_("Show the callers and callees of one function, or of a chain of calls"), cmd_panels, 1,
     MANY, VIEW, .completion = COMPLETE_FUNCTION},
    {"fsummary", "", N_("Show every metric of each function"), cmd_summary, .traits = VIEW,
     .keep = KEEP_ACTIVITY | KEEP_HISTOGRAMS},
    {"fsingle", "NAME",
     N_("Show every metric of one function, its durations and its slowest calls"), cmd_summary, 1,
     1, VIEW | TAKES_REST, KEEP_ACTIVITY | KEEP_HISTOGRAMS, COMPLETE_FUNCTION},
    {"hierarchy", "KEY,KEY...", N_("Nest rows by any keys"), cmd_hierarchy, 1, 1,
     VIEW | TAKES_REST | IS_EVERYDAY, .completion = COMPLETE_KEY,
     .details = N_("For example: hierarchy host,device,function. 'describe' lists the keys.")},
    {"table", "KEY,KEY...", N_("List each combination of keys as a flat row"), cmd_hierarchy, 1, 1,
     VIEW | TAKES_REST, .completion = COMPLETE_KEY, .variant = true},
    {"indxobj", "TYPE",
     N_("Group by one key; an index table's name, such as threads, is a command too"), cmd_index, 1,
     1, VIEW, .completion = COMPLETE_INDEX},
    {"indxobj_list", "", N_("List the index tables"), cmd_index_list},
    {"indxobj_define", "NAME EXPR", N_("Add a key and an index table that group by an expression"),
     cmd_index_define, 2, 2, IS_SETTING | IN_RC | TAKES_REST,
     .details = N_("For example: indxobj_define tenth start/100ms.")},
    {0},
};
