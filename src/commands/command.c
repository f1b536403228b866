#include "commands/command.h"

#include "base/diagnose.h"
#include "query/keys.h"

extern const Command summary_commands[], compare_commands[], counter_commands[], picture_commands[],
    view_commands[], metric_commands[], filter_commands[], output_commands[], trace_commands[],
    record_commands[], script_commands[];

const CommandGroup command_groups[] = {
    {N_("Summaries"), summary_commands},
    {N_("Tables and trees"), view_commands},
    {N_("Calls and events as recorded"), record_commands},
    {N_("Comparing runs"), compare_commands},
    {N_("Counters"), counter_commands},
    {N_("Metrics and sorting"), metric_commands},
    {N_("Filters and names"), filter_commands},
    {N_("Output"), output_commands},
    {N_("Pictures and exports"), picture_commands},
    {N_("Traces"), trace_commands},
    {N_("Scripts and help"), script_commands},
    {0},
};

typedef struct {
    const char *word;
    Resolved exact, prefixed;
    size_t prefix_count;
    GString *candidates;
    Suggestion suggestion;
} Search;

static void offer(Search *search, const char *name, Resolved resolved)
{
    if (!name)
        return;
    suggestion_offer(&search->suggestion, name);
    if (g_ascii_strcasecmp(search->word, name) == 0 && !search->exact.command)
        search->exact = resolved;
    if (!*search->word || g_ascii_strncasecmp(search->word, name, strlen(search->word)) != 0 ||
        (search->prefixed.command == resolved.command && !resolved.implied))
        return;
    search->prefixed = resolved;
    search->prefix_count++;
    g_string_append_printf(search->candidates, search->candidates->len ? ", %s" : "%s", name);
}

bool command_resolve(const Settings *settings, const char *word, Resolved *resolved, GError **error)
{
    g_autoptr(GString) candidates = g_string_new(NULL);
    Search search = {.word = word, .candidates = candidates, .suggestion.word = word};
    const Command *index = NULL;
    for (const CommandGroup *group = command_groups; group->title; group++) {
        for (const Command *command = group->commands; command->name; command++) {
            offer(&search, command->name, (Resolved){command});
            offer(&search, command->alias, (Resolved){command});
            index = g_str_equal(command->name, "indxobj") ? command : index;
        }
    }
    /* Index tables do not make the abbreviation of a command ambiguous. */
    Resolved only = search.prefix_count == 1 ? search.prefixed : (Resolved){0};
    for (const IndexTable *table = index_tables; table->name; table++)
        offer(&search, table->name, (Resolved){index, table->name});
    for (char **defined = settings->definitions; defined && *defined; defined += 2)
        offer(&search, *defined, (Resolved){index, g_intern_string(*defined)});
    *resolved = search.exact.command       ? search.exact
                : only.command             ? only
                : search.prefix_count == 1 ? search.prefixed
                                           : (Resolved){0};
    if (resolved->command)
        return true;
    if (search.prefix_count > 1)
        return FAIL_WITH(error, ERROR_USAGE, _("the command '%s' is ambiguous: %s"), word,
                         candidates->str);
    g_set_error(error, THAPI_ERROR, ERROR_USAGE, _("unknown command '%s' (help lists them)"), word);
    return error_suggest(error, &search.suggestion);
}

char *command_synopsis(const Command *command)
{
    return g_strconcat(command->name, *command->usage ? " " : "", command->usage, NULL);
}

/* Notes what the first load should keep for a command, so that it need not read a host again. */
static void predict_needs(Analyzer *analyzer, const Arguments *arguments)
{
    const Command *command = arguments->command;
    *(command->traits & KEEPS_IF_ROOM ? &analyzer->optional : &analyzer->keep) |= command->keep;
    if (!(command->traits & USES_METRICS))
        return;
    g_auto(Inquiry) inquiry = {0};
    inquiry_init(&inquiry, analyzer);
    Query *query = &inquiry.request.question.query;
    query->wants = metric_list_wants(&inquiry.columns);
    analyzer->keep |= query_needs(query);
    for (size_t i = 0; arguments->words[i] && (command->completion == COMPLETE_KEY ||
                                               command->completion == COMPLETE_INDEX);
         i++) {
        g_auto(GStrv) names = g_strsplit(arguments->words[i], ",", -1);
        for (char **name = names; *name; name++) {
            query->keys[0] = index_table_key(*name);
            analyzer->keep |= query_needs(query);
            /* These show utilization. */
            if (g_str_has_prefix(query->keys[0], "host_") || g_str_equal(*name, "seconds"))
                analyzer->keep |= KEEP_ACTIVITY;
        }
    }
}

bool command_run(Analyzer *analyzer, Resolved resolved, const char *const *words, GError **error)
{
    const Command *command = resolved.command;
    const char *const implied[] = {resolved.implied, words[0], NULL};
    Arguments arguments = {command, resolved.implied ? implied : words,
                           g_strv_length((char **)(resolved.implied ? implied : words))};
    if (arguments.count < command->least_arguments || arguments.count > command->most_arguments) {
        g_autofree char *synopsis =
            resolved.implied ? g_strdup(resolved.implied) : command_synopsis(command);
        return FAIL_WITH(error, ERROR_USAGE,
                         arguments.count < command->least_arguments
                             ? _("an argument is missing; usage: %s")
                             : _("too many arguments; usage: %s"),
                         synopsis);
    }
    if (analyzer->mode == RUN_FROM_RC && (!(command->traits & IN_RC) || arguments.count == 0))
        return FAIL(error, _("an rc file can only set defaults, which '%s' does not"),
                    command->name);
    if (analyzer->mode == RUN_DRY && (!(command->traits & IS_SETTING) ||
                                      (arguments.count == 0 && command->most_arguments > 0))) {
        predict_needs(analyzer, &arguments);
        return true;
    }
    analyzer->commands_run++;
    if (command->traits & NEEDS_TRACE && !analyzer_load(analyzer, error))
        return false;
    return command->run(analyzer, &arguments, error);
}

bool show_setting(Analyzer *analyzer, const Arguments *arguments, const char *value, GError **error)
{
    const char *name = arguments->command->name;
    g_autoptr(Report) report = report_new(name);
    report_add_field(report, name, name, value_text(value), UNIT_TEXT);
    return analyzer_print(analyzer, report, error);
}

Table *add_sorted_table(Report *report, const Inquiry *inquiry, const char *what, GError **error)
{
    Table *table = metric_table_add(report, "rows", &inquiry->request, error);
    if (!table)
        return NULL;
    const MetricColumn *key = inquiry->sort_keys.at;
    g_autofree char *title = metric_column_title(key);
    bool is_by_change = table->compare >= COMPARE_DELTA && key->flavor != FLAVOR_STATIC;
    /* TRANSLATORS: such as "Functions sorted by metric: Exclusive Time". */
    table->title = report_printf(report,
                                 is_by_change ? _("%s sorted by change in metric: %s%s")
                                              : _("%s sorted by metric: %s%s"),
                                 what, title, key->is_reversed ? _(", reversed") : "");
    if (report->selection && table->rows.length == 1 &&
        inquiry->request.question.query.shape != SHAPE_PHASES) {
        report_add_line(report, TONE_PLAIN, "%s", _("Nothing matches the filter."));
        say_warning(_("nothing matches: %s"), report->selection);
    }
    return table;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

char **analyzer_function_names(Analyzer *analyzer, GError **error)
{
    Query query = settings_query(&analyzer->settings, NULL);
    query.shape = SHAPE_GROUPS;
    query.keys[0] = "function";
    query.range = (TimeRange){0};
    g_autoptr(Tree) tree = query_run(analyzer->experiments, &query, error);
    if (!tree)
        return NULL;
    char **names = g_new0(char *, tree->nodes.length);
    for (uint32_t node = 1; node < tree->nodes.length; node++)
        names[node - 1] = g_strdup(tree_label_of(tree, node)->text);
    qsort(names, tree->nodes.length - 1, sizeof *names, compare_names);
    return names;
}

bool analyzer_check_function(Analyzer *analyzer, const char *name, GError **error)
{
    g_auto(GStrv) names = analyzer_function_names(analyzer, error);
    if (!names || g_strv_contains((const char *const *)names, name))
        return names != NULL;
    Suggestion suggestion = {.word = name};
    for (char **known = names; *known; known++)
        suggestion_offer(&suggestion, *known);
    for (char **known = names; *known && !suggestion.nearest; known++)
        suggestion.nearest = *name && strstr(*known, name) ? *known : NULL;
    g_set_error(error, THAPI_ERROR, ERROR_FAILED, _("no function is named '%s'"), name);
    return error_suggest(error, &suggestion);
}
