#include "commands/shell.h"

#include "base/cancel.h"
#include "base/diagnose.h"
#include "commands/script.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#define _FUNCTION_DEF /* NOLINT: keeps readline from declaring an obsolete type Function. */
#include <readline/history.h>
#include <readline/readline.h>

#define PROMPT "(thapi-print) "

enum { HISTORY_LINES = 1000 };

/* readline's callbacks take no data. */
static struct {
    Analyzer *analyzer;
    GPtrArray *matches;
    char *line;
    bool has_line;
} shell;

static char *next_match(const char *text G_GNUC_UNUSED, int state)
{
    return (guint)state < shell.matches->len ? strdup(shell.matches->pdata[state]) : NULL;
}

static char **complete(const char *text, int start, int end G_GNUC_UNUSED)
{
    g_autofree char *before = g_strndup(rl_line_buffer, (size_t)start);
    bool joins = false;
    g_autoptr(GPtrArray) matches = complete_word(shell.analyzer, before, text, &joins);
    if (!matches)
        return NULL;
    shell.matches = matches;
    rl_attempted_completion_over = 1;
    rl_completion_suppress_append = joins;
    /* readline quotes only what it takes for file names. */
    for (guint i = 0; i < matches->len; i++)
        rl_filename_completion_desired |= strchr(matches->pdata[i], ' ') != NULL;
    return rl_completion_matches(text, next_match);
}

static void on_line(char *line)
{
    shell.line = line;
    shell.has_line = true;
    rl_callback_handler_remove();
}

/* Returns NULL at the end of input. Ctrl-C gives an empty line. */
static char *read_line(void)
{
    sigset_t interrupt;
    sigset_t before;
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    pthread_sigmask(SIG_BLOCK, &interrupt,
                    &before); /* So that none comes between check and wait. */
    cancel_reset();
    shell.has_line = false;
    rl_callback_handler_install(PROMPT, on_line);
    while (!shell.has_line) {
        int ready = ppoll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, NULL, &before);
        if (cancel_requested() || (ready < 0 && errno != EINTR)) {
            rl_free_line_state();
            rl_callback_sigcleanup();
            rl_replace_line("", 1);
            fputs("^C\n", rl_outstream);
            on_line(cancel_requested() ? strdup("") : NULL);
        } else if (ready > 0) {
            rl_callback_read_char();
        }
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    cancel_reset();
    return shell.line;
}

/* Each line is saved at once, so that shells side by side lose nothing. */
static void remember(const char *line, const char *path)
{
    const HIST_ENTRY *last =
        history_length > 0 ? history_get(history_base + history_length - 1) : NULL;
    if (!line[strspn(line, " \t")] || (last && g_str_equal(last->line, line)))
        return;
    add_history(line);
    if (append_history(1, path) != 0)
        write_history(path);
}

void shell_run(Analyzer *analyzer)
{
    g_autofree char *history = g_build_filename(g_get_home_dir(), ".thapi_history", NULL);
    shell.analyzer = analyzer;
    analyzer->is_interactive = true;
    rl_readline_name = PACKAGE;
    rl_catch_signals = 0;
    rl_outstream = isatty(STDOUT_FILENO) ? stdout : stderr;
    rl_attempted_completion_function = complete;
    rl_completer_word_break_characters = " \t";
    rl_completer_quote_characters = "\"'";
    rl_filename_quote_characters = " \t#";
    history_truncate_file(history, HISTORY_LINES);
    read_history(history);
    while (!analyzer->should_quit) {
        g_autofree char *line = read_line();
        g_autoptr(GError) error = NULL;
        if (!line) {
            fputc('\n', rl_outstream);
            break;
        }
        remember(line, history);
        if (!script_run_line(analyzer, line, &error) && !error_is(error, ERROR_PIPE_CLOSED))
            say_error(error);
    }
}
