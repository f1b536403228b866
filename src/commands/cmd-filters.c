/* cmd-filters.c: the commands that narrow what reports cover, and that change names. */
#include "base/diagnose.h"
#include "commands/command.h"
#include "query/keys.h"
#include "query/plan.h"

static bool is_none(const char *word)
{
    return g_ascii_strcasecmp(word, "none") == 0 || g_ascii_strcasecmp(word, "all") == 0;
}

/* Fails if an open experiment lacks what the query needs. */
static bool check_query(const Analyzer *analyzer, const Query *query, GError **error)
{
    g_autoptr(Plan) plan = plan_new(query, error);
    for (size_t i = 0; plan && i < analyzer->experiments->list.length; i++)
        if (!plan_check(plan, analyzer->experiments->list.at[i], error))
            return false;
    return plan != NULL;
}

bool filter_check(const Analyzer *analyzer, const char *filter, GError **error)
{
    g_autoptr(Expr) expr =
        key_expression_parse(filter, (const char *const *)analyzer->settings.definitions, error);
    if (expr && expr_type(expr) != EXPR_INTEGER)
        return FAIL(error, _("a filter must be a condition, such as name =~ \"gemm\""));
    Query query = settings_query(&analyzer->settings, filter);
    return expr && check_query(analyzer, &query, error);
}

COMMAND(cmd_filters)
{
    const char *filter = arguments->words[0];
    if (!filter)
        return show_setting(analyzer, arguments,
                            analyzer->settings.filter ? analyzer->settings.filter : "none", error);
    if (is_none(filter) || g_ascii_strcasecmp(filter, "true") == 0 || g_str_equal(filter, "1"))
        filter = NULL;
    else if (!filter_check(analyzer, filter, error))
        return false;
    setting_assign(&analyzer->settings.filter, filter);
    return true;
}

static bool parse_bound(const char *text, int64_t unset, int64_t *bound, GError **error)
{
    *bound = unset;
    return !*text || integer_parse(text, -INT32_MAX, INT32_MAX, bound, error);
}

static bool check_frame(Analyzer *analyzer, const char *name, GError **error)
{
    g_autoptr(GString) filter = g_string_new("kind == \"host\" && name == ");
    expr_append_string(filter, name);
    Query query = settings_query(&analyzer->settings, filter->str);
    query.range = (TimeRange){0};
    g_autoptr(Tree) tree = query_run(analyzer->experiments, &query, error);
    if (!tree || tree->nodes.at[0].total.of[SUM_CALLS] > 0)
        return tree != NULL;
    double number = 0;
    if (quantity_parse(name, UNIT_NANOSECONDS, &number, NULL))
        return FAIL(error, _("a window has two ends, as in 'timerange %s end'"), name);
    return analyzer_check_function(analyzer, name, error) &&
           FAIL(error, _("'%s' is no call or phase; 'filters' can select it by name"), name);
}

/* Reads NAME, NAME[N] or NAME[FIRST:END], as Python counts. */
static bool parse_frame_range(Analyzer *analyzer, const char *word, TimeRange *range,
                              GError **error)
{
    const char *bracket = g_str_has_suffix(word, "]") ? strrchr(word, '[') : NULL;
    if (bracket && (bracket[1] == ']' || bracket[1 + strspn(bracket + 1, "-0123456789: ")] != ']'))
        bracket = NULL;
    g_autofree char *name = bracket ? g_strndup(word, (size_t)(bracket - word)) : g_strdup(word);
    g_autofree char *inside = bracket ? g_strndup(bracket + 1, strlen(bracket) - 2) : g_strdup(":");
    g_auto(GStrv) bounds = g_strsplit(inside, ":", 2);
    if (!parse_bound(g_strstrip(bounds[0]), 0, &range->first, error) ||
        (bounds[1] && !parse_bound(g_strstrip(bounds[1]), INT64_MAX, &range->end, error)) ||
        (analyzer->mode == RUN_NORMALLY && !check_frame(analyzer, name, error)))
        return false;
    if (!bounds[1])
        range->end = range->first == -1 ? INT64_MAX : range->first + 1;
    range->frame = g_steal_pointer(&name);
    return true;
}

static bool parse_window(const char *const *words, TimeRange *range, GError **error)
{
    double from_ns = 0;
    double to_ns = INFINITY;
    if (!quantity_parse(words[0], UNIT_NANOSECONDS, &from_ns, error) ||
        (g_ascii_strcasecmp(words[1], "end") != 0 &&
         !quantity_parse(words[1], UNIT_NANOSECONDS, &to_ns, error)))
        return false;
    range->from_ns = round_bounded(from_ns);
    range->to_ns = round_bounded(to_ns);
    return range->from_ns < range->to_ns || FAIL(error, _("the range must end after it begins"));
}

COMMAND(cmd_timerange)
{
    Settings *settings = &analyzer->settings;
    if (arguments->count == 0)
        return show_setting(analyzer, arguments,
                            settings->range_text ? settings->range_text : "none", error);
    Query query = {.range.is_set = arguments->count == 2 || !is_none(arguments->words[0])};
    TimeRange *range = &query.range;
    if (range->is_set &&
        !(check_query(analyzer, &query, error) &&
          (arguments->count == 2 ? parse_window(arguments->words, range, error)
                                 : parse_frame_range(analyzer, arguments->words[0], range, error))))
        return false;
    g_autofree char *text = range->is_set ? g_strjoinv(" ", (char **)arguments->words) : NULL;
    g_free((char *)settings->range.frame);
    settings->range = *range;
    setting_assign(&settings->range_text, text);
    return true;
}

/* Returns the groups of one key, without any filter. */
static Tree *list_members(Analyzer *analyzer, SelectKind kind, const char *filter, GError **error)
{
    Query query = {
        .experiment = ALL_EXPERIMENTS, .keys = {"experiment", select_key(kind)}, .filter = filter};
    return query_run(analyzer->experiments, &query, error);
}

static bool check_member(const Tree *members, SelectKind kind, const char *name, int64_t first,
                         int64_t last, GError **error)
{
    for (uint32_t node = 1; members && node < members->nodes.length; node++) {
        const Label *label = tree_label_of(members, node);
        if (members->nodes.at[node].parent != 0 && !label->is_none &&
            (name ? g_str_equal(label->text, name)
                  : label->number >= first && label->number <= last))
            return true;
    }
    g_autofree char *number = g_strdup_printf("%" PRId64, first);
    return !members || FAIL(error, _("there is no %s %s; %s_list lists them"), select_key(kind),
                            name ? name : number, select_key(kind));
}

static bool add_member(GString *filter, const Tree *members, SelectKind kind, const char *item,
                       GError **error)
{
    const char *key = select_key(kind);
    g_auto(GStrv) ends = g_strsplit(item, "-", 2);
    int64_t first = 0;
    int64_t last = 0;
    if (*item && item[strspn(item, "-0123456789")] && kind != SELECT_DEVICE) {
        g_string_append_printf(filter, "%s == ", key);
        expr_append_string(filter, item);
        return check_member(members, kind, item, 0, 0, error);
    }
    if (!integer_parse(*item ? ends[0] : "", 0, INT32_MAX, &first, error) ||
        !integer_parse(ends[1] ? ends[1] : ends[0], first, INT32_MAX, &last, error))
        return false;
    g_string_append_printf(filter, "%s >= %" PRId64 " && %s <= %" PRId64, key, first, key, last);
    return check_member(members, kind, NULL, first, last, error);
}

/* Reads er_print's [EXPERIMENT:]LIST, with groups joined by +. */
static char *parse_selection(const Tree *members, SelectKind kind, const char *text, GError **error)
{
    g_autoptr(GString) filter = g_string_new(NULL);
    g_auto(GStrv) groups = g_strsplit(*text ? text : ",", "+", -1);
    for (char **group = groups; *group; group++) {
        char *list = *group;
        size_t digits = strspn(list, "0123456789");
        g_string_append(filter, filter->len ? " || " : "");
        if (digits > 0 && list[digits] == ':')
            g_string_append_printf(filter, "experiment == %.*s && ", (int)digits, list);
        if ((digits > 0 && list[digits] == ':') || g_str_has_prefix(list, "all:"))
            list = strchr(list, ':') + 1;
        g_auto(GStrv) items = g_strsplit(*list ? list : ",", ",", -1);
        g_string_append_c(filter, '(');
        for (char **item = items; *item; item++) {
            g_string_append(filter, item > items ? " || " : "");
            if (is_none(g_strstrip(*item)))
                g_string_append(filter, "true");
            else if (!add_member(filter, members, kind, *item, error))
                return NULL;
        }
        g_string_append_c(filter, ')');
    }
    return g_strdup(filter->str);
}

COMMAND(cmd_select)
{
    SelectKind kind = (SelectKind)arguments->command->variant;
    const char *list = is_none(arguments->words[0]) ? NULL : arguments->words[0];
    g_autoptr(Tree) members = NULL;
    if (list && analyzer->mode == RUN_NORMALLY &&
        !(members = list_members(analyzer, kind, NULL, error)))
        return false;
    g_autofree char *filter = list ? parse_selection(members, kind, list, error) : NULL;
    if (list && !(filter && filter_check(analyzer, filter, error)))
        return false;
    setting_assign(&analyzer->settings.selects[kind].list, list);
    setting_assign(&analyzer->settings.selects[kind].filter, filter);
    return true;
}

static int compare_members(const void *left, const void *right, void *data)
{
    const Tree *tree = data;
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    int order = label_compare(tree_label_of(tree, tree->nodes.at[a].parent),
                              tree_label_of(tree, tree->nodes.at[b].parent));
    return order ? order : label_compare(tree_label_of(tree, a), tree_label_of(tree, b));
}

COMMAND(cmd_select_list)
{
    SelectKind kind = (SelectKind)arguments->command->variant;
    g_autoptr(Tree) all = list_members(analyzer, kind, NULL, error);
    g_autoptr(Tree) selected =
        all ? list_members(analyzer, kind, analyzer->settings.selects[kind].filter, error) : NULL;
    if (!selected)
        return false;
    g_autoptr(Report) report = analyzer_new_report(analyzer, arguments->command->name, false);
    Table *table = report_add_table(report, "rows", NULL);
    table_add_column(table, (Column){"experiment", _("Experiment"), UNIT_COUNT});
    table_add_column(table, (Column){"number", _("Number"), UNIT_COUNT});
    table_add_column(table, (Column){"selected", _("Selected"), UNIT_NONE});
    table_add_column(table, (Column){"name", _("Name"), UNIT_TEXT, COLUMN_NAME});
    IndexVector members = {0};
    for (uint32_t node = 1; node < all->nodes.length; node++)
        if (all->nodes.at[node].parent != 0 && !tree_label_of(all, node)->is_none)
            vector_push(members, node);
    g_qsort_with_data(members.at, (int)members.length, sizeof(uint32_t), compare_members, all);
    FOR_EACH (node, members) {
        const Label *experiment = tree_label_of(all, all->nodes.at[*node].parent);
        const Label *label = tree_label_of(all, *node);
        uint32_t parent =
            id_map_get(&selected->child_index, id_pair(0, tree_label(selected, experiment)));
        Value *values = table_add_row(table, row_of_label(label, 0));
        values[0] = value_integer(experiment->number);
        values[1] = value_integer(label->number);
        values[2] =
            value_boolean(id_map_get(&selected->child_index,
                                     id_pair(parent, tree_label(selected, label))) != NO_INDEX);
    }
    vector_free(members);
    return analyzer_print(analyzer, report, error);
}

COMMAND(cmd_describe)
{
    g_autoptr(Report) report = report_new("describe");
    Table *table = report_add_table(report, "rows", _("Names in filters"));
    bool for_people = settings_are_for_people(&analyzer->settings);
    table_add_column(table, (Column){"name", _("Name"), UNIT_TEXT, COLUMN_NAME});
    table_add_column(table, (Column){"alias", _("Also"), UNIT_TEXT});
    table_add_column(table, (Column){"groups", _("Key"), UNIT_NONE});
    table_add_column(table, (Column){"help", _("Meaning"), UNIT_TEXT});
    static const Key operators[] = {
        {"under(\"R\")",
         .help = N_("True if a name on the stack, the record's own included, matches R")},
        {"FNAME(\"R\")",
         .help =
             N_("Stands for each name that R matches whole, as in FNAME(\"main\") SOME IN STACK")},
        {"=~", "!~", N_("A text matches a regular expression, or does not")},
        {"IN", .help = N_("All of the left are in the list on the right, such as (1,2)")},
        {"SOME IN", .help = N_("At least one of the left is in the list")},
        {"ORDERED IN", .help = N_("The left is an unbroken run in the list, caller first")},
    };
    size_t count = 0;
    const Key *keys = keys_all(&count);
    for (size_t i = 0; i < count + G_N_ELEMENTS(operators); i++) {
        const Key *key = i < count ? &keys[i] : &operators[i - count];
        if (key->traits & KEY_HIDDEN)
            continue;
        Value *values = table_add_row(table, (Row){.name = key->name});
        values[1] = value_text(g_str_equal(key->name, "pid") ? "PID" : key->alias);
        values[2] = value_boolean(key->traits & KEY_GROUPS);
        values[3] = value_text(for_people ? _(key->help) : key->help);
    }
    for (char **defined = analyzer->settings.definitions; defined && *defined; defined += 2) {
        Value *values = table_add_row(table, (Row){.name = defined[0]});
        values[2] = value_boolean(true);
        values[3] = value_text(defined[1]);
    }
    return analyzer_print(analyzer, report, error);
}

static const char *const name_styles[] = {"short", "long", "mangled", NULL};

COMMAND(cmd_name)
{
    if (arguments->count == 0)
        return show_setting(analyzer, arguments, name_styles[analyzer->settings.style], error);
    int style = choice_parse(arguments->words[0], name_styles, error);
    if (style >= 0)
        analyzer->settings.style = (NameStyle)style;
    return style >= 0;
}

COMMAND(cmd_rename)
{
    Settings *settings = &analyzer->settings;
    if (arguments->count == 1 && is_none(arguments->words[0])) {
        g_clear_pointer(&settings->renames, g_strfreev);
        return true;
    }
    if (arguments->count == 1)
        return FAIL(error, _("an argument is missing; usage: %s"), "rename REGEX REPLACEMENT");
    g_autoptr(Renames) checked = renames_compile(arguments->words, error);
    for (size_t i = 0; checked && i < arguments->count; i++)
        setting_append(&settings->renames, arguments->words[i]);
    return checked != NULL;
}

#define SELECTS (NEEDS_TRACE | IS_SETTING | TAKES_REST)

const Command filter_commands[] = {
    {"filters", "[EXPR | none]", N_("Keep only the records for which an expression holds"),
     cmd_filters, 0, 1, SELECTS | IS_EVERYDAY, .completion = COMPLETE_KEY,
     .details = N_("Expressions have C's operators and precedence, strings, =~ for a regular "
                   "expression, and units: "
                   "filters duration > 1.5ms && name =~ \"gemm\" && under(\"app:solve\"). "
                   "'describe' lists the names.")},
    {"timerange", "[FROM TO | NAME[A:B] | none]",
     N_("Clip reports to a window of time, or to while a frame is open"), cmd_timerange, 0, 2,
     NEEDS_TRACE | IS_SETTING | IS_EVERYDAY, .completion = COMPLETE_FUNCTION,
     .details = N_("Times count from the start of the experiment, in seconds unless they have a "
                   "unit; TO may be 'end'. "
                   "Occurrences count from 0 on each thread: timerange app:timestep[2:] skips the "
                   "first two.")},
    {"describe", "", N_("List the names that filters and groupings can use"), cmd_describe},
    {"host_select", "LIST", N_("Keep these hosts: all, or numbers, ranges and names"), cmd_select,
     1, 1, SELECTS, .variant = SELECT_HOST},
    {"process_select", "LIST", N_("Keep these processes, such as 1,3-4"), cmd_select, 1, 1, SELECTS,
     .variant = SELECT_PROCESS},
    {"thread_select", "LIST", N_("Keep these threads, such as 1,3-4"), cmd_select, 1, 1, SELECTS,
     .variant = SELECT_THREAD},
    {"device_select", "LIST", N_("Keep these devices, such as 0,2-3"), cmd_select, 1, 1, SELECTS,
     .variant = SELECT_DEVICE},
    {"host_list", "", N_("List the hosts and their numbers"), cmd_select_list,
     .traits = NEEDS_TRACE, .variant = SELECT_HOST},
    {"process_list", "", N_("List the processes and their numbers"), cmd_select_list,
     .traits = NEEDS_TRACE, .variant = SELECT_PROCESS},
    {"thread_list", "", N_("List the threads and their numbers"), cmd_select_list,
     .traits = NEEDS_TRACE, .variant = SELECT_THREAD},
    {"device_list", "", N_("List the devices and their numbers"), cmd_select_list,
     .traits = NEEDS_TRACE, .variant = SELECT_DEVICE},
    {"name", "[short | long | mangled]", N_("Choose the form of C++ names"), cmd_name, 0, 1,
     IS_SETTING | IN_RC, .choices = name_styles},
    {"rename", "REGEX REPLACEMENT | none",
     N_("Change names, and merge the rows that then read alike"), cmd_rename, 1, 2,
     IS_SETTING | IN_RC,
     .details =
         N_("Rules apply in order, to every match; \\1 is the first group: rename '<.*>' '<>'.")},
    {0},
};
