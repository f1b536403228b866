#include "base/diagnose.h"

#include "base/escape.h"

#include <locale.h>
#include <stdio.h>

enum { LONGEST_COMPARED = 63, CONTEXT_COLUMNS = 60 };

void messages_init(void)
{
    const char *folder = g_getenv("TEXTDOMAINDIR");
    setlocale(LC_ALL, "");
    bindtextdomain(PACKAGE, folder && *folder ? folder : LOCALEDIR);
    bind_textdomain_codeset(PACKAGE, "UTF-8");
    textdomain(PACKAGE);
}

/* Counts insertions, deletions, replacements and swaps of neighbours. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    uint8_t cost[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1] = {{0}};
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = (uint8_t)(i + j);
                continue;
            }
            int best =
                cost[i - 1][j - 1] + (g_ascii_tolower(a[i - 1]) != g_ascii_tolower(b[j - 1]));
            best = MIN(best, MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = (uint8_t)best;
        }
    }
    return cost[a_length][b_length];
}

void suggestion_offer(Suggestion *suggestion, const char *candidate)
{
    size_t length = strlen(suggestion->word);
    size_t candidate_length = strlen(candidate);
    if (length == 0 || length > LONGEST_COMPARED || candidate_length > LONGEST_COMPARED)
        return;
    size_t near = 1 + length / 4;
    size_t distance = edit_distance(suggestion->word, length, candidate, candidate_length);
    if (length >= 3 && g_ascii_strncasecmp(suggestion->word, candidate, length) == 0)
        distance = MIN(distance, near);
    if (distance <= near && (!suggestion->nearest || distance < suggestion->distance)) {
        suggestion->nearest = candidate;
        suggestion->distance = distance;
    }
}

static void replace_message(GError *error, char *message)
{
    g_free(error->message);
    error->message = message;
}

bool error_suggest(GError **error, const Suggestion *suggestion)
{
    if (error && *error && suggestion->nearest)
        replace_message(*error, g_strdup_printf(_("%s; did you mean '%s'?"), (*error)->message,
                                                suggestion->nearest));
    return false;
}

bool error_point_at(GError **error, const char *text, size_t offset)
{
    if (!error || !*error)
        return false;
    size_t from = offset > CONTEXT_COLUMNS ? offset - CONTEXT_COLUMNS : 0;
    g_autofree char *before = g_strndup(text + from, offset - from);
    g_autofree char *after = g_strndup(text + offset, CONTEXT_COLUMNS);
    g_autoptr(GString) shown = g_string_new(from > 0 ? "..." : "");
    escape_terminal(shown, before);
    int column = (int)text_width(shown->str);
    escape_terminal(shown, after);
    replace_message(
        *error, g_strdup_printf("%s\n    %s\n    %*s^", (*error)->message, shown->str, column, ""));
    return false;
}

int choice_parse(const char *word, const char *const *choices, GError **error)
{
    Suggestion suggestion = {.word = word};
    int found = -1;
    int matches = 0;
    for (int i = 0; choices[i]; i++) {
        if (g_ascii_strcasecmp(word, choices[i]) == 0)
            return i;
        if (*word && g_ascii_strncasecmp(word, choices[i], strlen(word)) == 0 && matches++ == 0)
            found = i;
        suggestion_offer(&suggestion, choices[i]);
    }
    if (matches == 1)
        return found;
    g_autofree char *list = g_strjoinv(", ", (char **)choices);
    g_set_error(error, THAPI_ERROR, ERROR_FAILED, _("'%s' is not one of %s"), word, list);
    error_suggest(error, &suggestion);
    return -1;
}

/* Only the lines that error_point_at() indents stay lines: a name cannot forge a message. */
static void print_message(const char *severity, const char *message)
{
    g_autoptr(GString) out = g_string_new(NULL);
    g_auto(GStrv) lines = g_strsplit(message, "\n    ", -1);
    if (severity)
        g_string_printf(out, "%s: %s: ", g_get_prgname(), severity);
    for (char **line = lines; *line; line++) {
        escape_terminal(out, *line);
        g_string_append(out, line[1] ? "\n    " : "\n");
    }
    fputs(out->str, stderr);
}

void say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    print_message(NULL, message);
}

void say_warning(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    print_message(_("warning"), message);
}

void say_error(const GError *error)
{
    print_message(_("error"), error->message);
}
