#include "commands/command-line.h"

#include "base/cancel.h"
#include "base/diagnose.h"
#include "commands/script.h"
#include "commands/shell.h"

#include <unistd.h>

typedef struct {
    Resolved resolved;
    char **words;
} Step;

typedef struct {
    VECTOR(Step) steps;
    bool has_command, wants_shell, skips_rc;
} Line;

static void line_clear(Line *line)
{
    FOR_EACH (step, line->steps)
        g_strfreev(step->words);
    vector_free(line->steps);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Line, line_clear)

void program_init(void)
{
    messages_init();
    g_set_prgname(PACKAGE);
    cancel_install();
}

/* Returns the word without its one or two dashes, or NULL if it has none. */
static const char *without_dashes(const char *word)
{
    size_t dashes = MIN(strspn(word, "-"), 2);
    return dashes > 0 && word[dashes] ? word + dashes : NULL;
}

static bool is_optional_argument(const Settings *settings, const Command *command, const char *word)
{
    const char *name = without_dashes(word);
    Resolved resolved;
    if (g_str_equal(word, "-") || g_str_equal(word, "--"))
        return false;
    if (!name)
        return !path_names_trace(word);
    /* `-sort -name` sorts, and an unknown command is no argument. */
    if (command->completion == COMPLETE_SORT && word[1] != '-' &&
        (catalog_find(settings->catalog, name) || strpbrk(name, ".+%:")))
        return true;
    return !command_resolve(settings, name, &resolved, NULL) && !g_ascii_isalpha(*name);
}

/* Takes a command and its arguments, and leaves `at` on the last of them. */
static bool take_step(Analyzer *checker, const char *const **at, Line *line, GError **error)
{
    Resolved resolved;
    if (!command_resolve(&checker->settings, without_dashes(**at), &resolved, error))
        return false;
    const Command *command = resolved.command;
    size_t count = 0;
    for (const char *const *word = *at + 1;
         *word && !resolved.implied && count < command->most_arguments; word++, count++)
        if (count >= command->least_arguments &&
            !is_optional_argument(&checker->settings, command, *word))
            break;
    if (count < command->least_arguments && !resolved.implied) {
        g_autofree char *synopsis = command_synopsis(command);
        return FAIL_WITH(error, ERROR_USAGE, _("an argument is missing; usage: %s"), synopsis);
    }
    Step *step = vector_push(line->steps, (Step){resolved, g_new0(char *, count + 1)});
    for (size_t i = 0; i < count; i++)
        step->words[i] = g_strdup(*++*at);
    line->has_command |= !(command->traits & IS_OPTION);
    return true;
}

/* Settings are tried on an analyzer of their own, so that a mistake costs no load. A wrong usage
 * anywhere comes before a wrong value. */
static bool check_line(Analyzer *analyzer, const char *const *words, Line *line, GError **error)
{
    g_autoptr(Analyzer) checker = analyzer_new();
    g_autoptr(GError) mistake = NULL;
    bool is_foreseeable = true;
    checker->mode = RUN_DRY;
    checker->is_quiet = true;
    if (!line->skips_rc)
        script_run_rc_files(checker);
    for (bool has_commands = true; *words; words++) {
        if (has_commands && g_str_equal(*words, "--")) {
            has_commands = false;
        } else if (has_commands && g_str_equal(*words, "-")) {
            line->wants_shell = true;
        } else if (!has_commands || !without_dashes(*words)) {
            setting_append(&analyzer->paths, *words);
        } else if (take_step(checker, &words, line, error)) {
            const Step *step = &vector_last(line->steps);
            is_foreseeable &=
                !checker->settings.goes_on_after_errors && !checker->should_quit && !mistake;
            command_run(checker, step->resolved, (const char *const *)step->words,
                        is_foreseeable ? &mistake : NULL);
        } else {
            return false;
        }
    }
    analyzer->keep = checker->keep;
    analyzer->optional = checker->optional;
    if (mistake)
        g_propagate_error(error, g_error_new_literal(THAPI_ERROR, ERROR_FAILED, mistake->message));
    return !mistake;
}

static bool run_steps(Analyzer *analyzer, const Line *line, GError **error)
{
    FOR_EACH (step, line->steps) {
        if (analyzer->should_quit)
            break;
        if (!(cancel_check(error) &&
              command_run(analyzer, step->resolved, (const char *const *)step->words, error)) &&
            !script_goes_on(analyzer, error))
            return false;
    }
    return true;
}

static bool run_line(Analyzer *analyzer, const Line *line, GError **error)
{
    bool reads_input = line->wants_shell || !line->has_command;
    bool is_piped = reads_input && !isatty(STDIN_FILENO);
    bool has_shell = reads_input && !is_piped && (line->wants_shell || isatty(STDOUT_FILENO));
    bool shows_overview = !line->has_command && !line->wants_shell;
    if (has_shell)
        analyzer->optional |= KEEP_SPANS | KEEP_HISTOGRAMS;
    if (shows_overview && !is_piped)
        analyzer->optional |= OVERVIEW_KEEP;
    if (!line->skips_rc)
        script_run_rc_files(analyzer);
    if (!run_steps(analyzer, line, error))
        return false;
    /* A trace that cannot be read is an error, whatever the commands. */
    if (analyzer->paths && !analyzer->has_loaded && !analyzer->should_quit && !is_piped &&
        (has_shell || !analyzer->has_printed) && !analyzer_load(analyzer, error))
        return false;
    size_t commands_run = analyzer->commands_run;
    if (is_piped && !analyzer->should_quit && !script_run_file(analyzer, "-", error))
        return false;
    /* Empty input, as under a batch scheduler, is no script. */
    if (shows_overview && analyzer->commands_run == commands_run && !analyzer->has_failed &&
        !script_run_line(analyzer, "overview", error))
        return false;
    if (has_shell && !analyzer->should_quit)
        shell_run(analyzer);
    return true;
}

ExitStatus command_line_run(Analyzer *analyzer, const char *const *words)
{
    g_autoptr(GError) error = NULL;
    g_auto(Line) line = {0};
    for (const char *const *word = words; *word && !g_str_equal(*word, "--"); word++) {
        Resolved resolved = {0};
        if (without_dashes(*word) &&
            command_resolve(&analyzer->settings, without_dashes(*word), &resolved, NULL))
            line.skips_rc |= g_str_equal(resolved.command->name, "norc");
    }
    bool is_checked = check_line(analyzer, words, &line, &error);
    if (is_checked && (run_line(analyzer, &line, &error) || error_is(error, ERROR_PIPE_CLOSED)))
        return analyzer->has_failed       ? STATUS_FAILED
               : analyzer->is_over_budget ? STATUS_OVER_BUDGET
                                          : STATUS_SUCCESS;
    say_error(error);
    if (error_is(error, ERROR_CANCELLED))
        return STATUS_INTERRUPTED;
    return is_checked || !error_is(error, ERROR_USAGE) ? STATUS_FAILED : STATUS_USAGE;
}
