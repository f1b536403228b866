#include "commands/script.h"

#include "base/cancel.h"
#include "base/diagnose.h"
#include "base/lines.h"

#define BLANKS " \t"

/* The text of the system's thapirc, for when none is installed. */
extern const char builtin_thapirc[];

/* Returns the end of the quoted text that begins at `at`, or NULL if it is not closed. */
static const char *skip_quoted(const char *at)
{
    char quote = *at;
    for (at++; *at != quote; at++) {
        if (!*at)
            return NULL;
        at += at[0] == '\\' && (at[1] == '\\' || (at[1] == quote && quote == '"'));
    }
    return at + 1;
}

/* A backslash quotes only a blank or a double quote, so regular expressions are written as they
 * are. */
static char *take_word(const char **at, GError **error)
{
    GString *word = g_string_new(NULL);
    const char *start = *at;
    if (*start == '"' || *start == '\'') {
        *at = skip_quoted(start);
        if (!*at) {
            g_set_error(error, THAPI_ERROR, ERROR_FAILED, _("the quote is not closed"));
            error_point_at(error, start, 0);
            return g_string_free(word, TRUE);
        }
        for (const char *c = start + 1; c + 1 < *at; c++) {
            if (c[0] == '\\' && c[1] == '\\')
                g_string_append_c(word, *c++);
            else
                c += c[0] == '\\' && c[1] == '"' && *start == '"';
            g_string_append_c(word, *c);
        }
    }
    for (; **at && !strchr(BLANKS, **at); ++*at) {
        *at += (*at)[0] == '\\' && (*at)[1] == ' ';
        g_string_append_c(word, **at);
    }
    return g_string_free(word, FALSE);
}

static bool is_at_end(const char **at)
{
    *at += strspn(*at, BLANKS);
    return !**at || **at == '#';
}

/* The rest of a line, less its comment. If it is one quoted word, as er_print wants it, that word.
 */
static char *take_rest(const char **at)
{
    const char *start = *at;
    const char *after = *start == '"' || *start == '\'' ? skip_quoted(start) : NULL;
    if (after && is_at_end(&after))
        return take_word(at, NULL);
    while (**at && !(**at == '#' && strchr(BLANKS, (*at)[-1]))) {
        const char *closed = **at == '"' || **at == '\'' ? skip_quoted(*at) : NULL;
        *at = closed ? closed : *at + 1;
    }
    return g_strchomp(g_strndup(start, (size_t)(*at - start)));
}

bool script_run_line(Analyzer *analyzer, const char *line, GError **error)
{
    if (is_at_end(&line))
        return true;
    Resolved resolved;
    g_autofree char *name = take_word(&line, error);
    if (!name ||
        !command_resolve(&analyzer->settings, name + MIN(strspn(name, "-"), 2), &resolved, error))
        return false;
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    while (!is_at_end(&line)) {
        bool is_rest = resolved.command->traits & TAKES_REST &&
                       words->len + 1 == resolved.command->most_arguments;
        char *word = is_rest ? take_rest(&line) : take_word(&line, error);
        if (!word)
            return false;
        g_ptr_array_add(words, word);
    }
    g_ptr_array_add(words, NULL);
    return command_run(analyzer, resolved, (const char *const *)words->pdata, error);
}

bool script_goes_on(Analyzer *analyzer, GError **error)
{
    bool is_final = error_is(*error, ERROR_CANCELLED) || error_is(*error, ERROR_PIPE_CLOSED) ||
                    (error_is(*error, ERROR_LIMIT) && analyzer->script_depth > 1);
    if (analyzer->mode == RUN_NORMALLY && (is_final || !analyzer->settings.goes_on_after_errors))
        return false;
    if (analyzer->mode == RUN_FROM_RC && !analyzer->is_quiet)
        say_warning("%s", (*error)->message);
    if (analyzer->mode == RUN_NORMALLY) {
        say_error(*error);
        analyzer->has_failed = true;
    }
    g_clear_error(error);
    return true;
}

/* Returns the next line, joined with those that a backslash continues; NULL at the end. */
static const char *read_command(LineReader *reader, GString *joined, GError **error)
{
    g_string_truncate(joined, 0);
    for (char *line; (line = line_reader_next(reader, error));) {
        bool is_comment = joined->len == 0 && line[strspn(line, BLANKS)] == '#';
        bool goes_on = !is_comment && g_str_has_suffix(g_strchomp(line), "\\");
        g_string_append_len(joined, line, (gssize)(strlen(line) - goes_on));
        if (joined->len > MAX_LINE_BYTES) {
            g_set_error(error, THAPI_ERROR, ERROR_LIMIT,
                        _("the line is longer than the limit of %d bytes"), MAX_LINE_BYTES);
            line_reader_locate(reader, error);
            return NULL;
        }
        if (!goes_on)
            return joined->str;
    }
    return joined->len > 0 && !*error ? joined->str : NULL;
}

static bool run_lines(Analyzer *analyzer, LineReader *reader, GError **error)
{
    g_autoptr(GString) joined = g_string_new(NULL);
    GError *failure = NULL;
    for (const char *line;
         !failure && !analyzer->should_quit && (line = read_command(reader, joined, &failure));) {
        if (cancel_check(&failure) && script_run_line(analyzer, line, &failure))
            continue;
        /* An error from a nested script names its own place. */
        if (!analyzer->is_error_located && !error_is(failure, ERROR_CANCELLED))
            line_reader_locate(reader, &failure);
        analyzer->is_error_located = !script_goes_on(analyzer, &failure);
    }
    if (failure)
        g_propagate_error(error, failure);
    return !failure;
}

static bool is_running(const Analyzer *analyzer, const char *path)
{
    for (size_t i = 0; path && i < analyzer->script_depth; i++)
        if (g_strcmp0(analyzer->scripts[i], path) == 0)
            return true;
    return false;
}

bool script_run_file(Analyzer *analyzer, const char *path, GError **error)
{
    /* Reading a pipe in a dry run would leave nothing for the real one. */
    if (analyzer->mode == RUN_DRY && !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return true;
    g_autofree char *real_path = realpath(path, NULL);
    if (is_running(analyzer, real_path))
        return FAIL(error, _("the script %s runs itself"), path);
    if (analyzer->script_depth >= MAX_SCRIPT_NESTING)
        return FAIL_WITH(error, ERROR_LIMIT, _("scripts are nested deeper than the limit of %d"),
                         MAX_SCRIPT_NESTING);
    g_auto(LineReader) reader = {0};
    if (!line_reader_open(&reader, path, error))
        return false;
    analyzer->scripts[analyzer->script_depth++] = real_path;
    bool is_run = run_lines(analyzer, &reader, error);
    analyzer->is_error_located &= --analyzer->script_depth > 0;
    return is_run;
}

void script_run_rc_files(Analyzer *analyzer)
{
    g_autofree char *own = g_build_filename(g_get_home_dir(), ".thapirc", NULL);
    g_autofree char *real_own = realpath(own, NULL);
    g_autofree char *real_local = realpath(".thapirc", NULL);
    const char *paths[] = {SYSCONFDIR "/thapirc", own,
                           g_strcmp0(real_own, real_local) != 0 ? "./.thapirc" : NULL};
    RunMode mode = analyzer->mode;
    analyzer->mode = RUN_FROM_RC;
    if (!g_file_test(paths[0], G_FILE_TEST_EXISTS)) {
        g_auto(GStrv) lines = g_strsplit(builtin_thapirc, "\n", -1);
        for (char **line = lines; *line; line++)
            script_run_line(analyzer, *line, NULL);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        GError *failure = NULL;
        if (paths[i] && g_file_test(paths[i], G_FILE_TEST_IS_REGULAR) &&
            !script_run_file(analyzer, paths[i], &failure))
            script_goes_on(analyzer, &failure);
    }
    analyzer->mode = mode;
    analyzer->commands_run = 0;
}
