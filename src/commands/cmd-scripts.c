/* cmd-scripts.c: the commands that control a script or the shell, and help. */
#include "base/diagnose.h"
#include "commands/script.h"
#include "query/keys.h"

COMMAND(cmd_script)
{
    return script_run_file(analyzer, arguments->words[0],
                           analyzer->mode == RUN_DRY ? NULL : error) ||
           analyzer->mode == RUN_DRY;
}

static const char *const error_policies[] = {"stop", "continue", NULL};

COMMAND(cmd_onerror)
{
    int policy = choice_parse(arguments->words[0], error_policies, error);
    if (policy >= 0)
        analyzer->settings.goes_on_after_errors = policy;
    return policy >= 0;
}

COMMAND(cmd_quit)
{
    analyzer->should_quit = true;
    return true;
}

/* The command line has acted on it before any command runs. */
COMMAND(cmd_norc)
{
    return (analyzer->script_depth == 0 && !analyzer->is_interactive) ||
           FAIL(error, _("norc is for the command line"));
}

COMMAND(cmd_version)
{
    static const char *const features[] = {
        "ctf1.8",      "ctf2",
#ifdef HAVE_BABELTRACE
        "babeltrace2",
#endif
#ifdef HAVE_MPI
        "mpi",
#endif
#ifdef HAVE_SAMPLER
        "sampler",
#endif
        NULL,
    };
    g_autoptr(Report) report = report_new("version");
    g_autofree char *list = g_strjoinv(", ", (char **)features);
    g_autoptr(GString) names = g_string_new(NULL);
    size_t count = 0;
    const Backend *const *backends = backends_all(&count);
    for (size_t i = 0; i < count; i++)
        if (backend_named(backends[i]->name) == backends[i] &&
            (backends[i]->call_roles || backends[i]->only_samples || backends[i]->saved_id))
            g_string_append_printf(names, names->len ? ", %s" : "%s", backends[i]->name);
    report_add_line(report, TONE_PLAIN, "%s", PACKAGE_STRING);
    report_add_field(report, "version", NULL, value_text(PACKAGE_VERSION), UNIT_TEXT);
    report_add_field(report, "features", _("Built with"), value_text(list), UNIT_TEXT);
    report_add_field(report, "backends", _("Back ends"), value_text(names->str), UNIT_TEXT);
    report_add_line(report, TONE_PLAIN, "%s",
                    _("Licence: GNU GPL version 3 or later. There is no warranty."));
    return analyzer_print(analyzer, report, error);
}

static Table *add_help_table(Report *report, const char *key, const char *title)
{
    Table *table = report_add_table(report, key, title);
    table->is_compact = true;
    table_add_column(table, (Column){"name", NULL, UNIT_TEXT, COLUMN_NAME});
    table_add_column(table, (Column){"usage", "", UNIT_TEXT});
    table_add_column(table, (Column){"help", "", UNIT_TEXT});
    table_add_column(table, (Column){"group", NULL, UNIT_TEXT});
    table_add_column(table, (Column){"alias", NULL, UNIT_TEXT});
    table_add_column(table, (Column){"details", NULL, UNIT_TEXT});
    table_add_column(table, (Column){"in_rc", NULL, UNIT_NONE});
    return table;
}

static void add_help_row(Table *table, const char *group, const Command *command, bool for_people)
{
    const Value values[] = {value_absent(),
                            value_text(report_take(table->report, command_synopsis(command))),
                            value_text(for_people ? _(command->help) : command->help),
                            value_text(group),
                            value_text(command->alias),
                            value_text(command->details),
                            value_boolean(command->traits & IN_RC)};
    memcpy(table_add_row(table, (Row){.name = command->name}), values, sizeof values);
}

static void add_all_help(Report *report, bool for_people)
{
    report_add_line(report, TONE_PLAIN, "%s",
                    _("Usage: thapi-print [-COMMAND ARGS]... [TRACE]..."));
    report_add_line(report, TONE_PLAIN, "%s",
                    _("With no command it prints the overview and starts a shell. Commands take "
                      "any unique prefix."));
    Table *table = add_help_table(report, "rows", _("Everyday commands"));
    for (const CommandGroup *group = command_groups; group->title; group++)
        for (const Command *command = group->commands; command->name; command++)
            if (command->traits & IS_EVERYDAY || !for_people)
                add_help_row(table, group->title, command, for_people);
    const char *title = NULL;
    for (const CommandGroup *group = command_groups; for_people && group->title; group++) {
        for (const Command *command = group->commands; command->name; command++) {
            if (command->traits & IS_EVERYDAY)
                continue;
            if (g_strcmp0(title, group->title) != 0)
                table = add_help_table(report, NULL, _(title = group->title));
            add_help_row(table, group->title, command, true);
        }
    }
    g_autoptr(GString) names = g_string_new(NULL);
    for (const IndexTable *index = index_tables; index->name; index++)
        g_string_append_printf(names, names->len ? ", %s" : "%s", index->name);
    report_add_blank_line(report);
    report_add_line(report, TONE_PLAIN, _("Index tables: %s"), names->str);
    report_add_line(report, TONE_PLAIN, "%s", _("'help COMMAND' says more."));
}

COMMAND(cmd_help)
{
    g_autoptr(Report) report = report_new("help");
    bool for_people = settings_are_for_people(&analyzer->settings);
    Resolved resolved;
    if (arguments->count == 0) {
        add_all_help(report, for_people);
    } else if (!command_resolve(&analyzer->settings, arguments->words[0], &resolved, error)) {
        return false;
    } else if (!for_people) {
        add_help_row(add_help_table(report, "rows", NULL), NULL, resolved.command, false);
    } else {
        const Command *command = resolved.command;
        g_autofree char *synopsis = command_synopsis(command);
        report->most_width = 100;
        report_add_line(report, TONE_TITLE, "%s", resolved.implied ? resolved.implied : synopsis);
        report_add_line(report, TONE_PLAIN, "%s.", _(command->help));
        if (command->details)
            report_add_line(report, TONE_PLAIN, "%s", _(command->details));
        if (command->alias)
            report_add_line(report, TONE_PLAIN, _("Also: %s"), command->alias);
    }
    return analyzer_print(analyzer, report, error);
}

const Command script_commands[] = {
    {"script", "FILE", N_("Run the commands of a file, one per line"), cmd_script, 1, 1, IS_SETTING,
     .completion = COMPLETE_PATH},
    {"onerror", "stop | continue", N_("Stop at the first command that fails, or go on"),
     cmd_onerror, 1, 1, IS_SETTING | IN_RC, .choices = error_policies},
    {"norc", "", N_("Read no rc file"), cmd_norc, .traits = IS_OPTION},
    {"help", "[COMMAND]", N_("List the commands, or explain one"), cmd_help, 0, 1,
     .completion = COMPLETE_COMMAND, .alias = "h"},
    {"version", "", N_("Print the version, and what this build has"), cmd_version},
    {"quit", "", N_("Leave the program"), cmd_quit, .traits = IS_SETTING, .alias = "exit"},
    {0},
};
