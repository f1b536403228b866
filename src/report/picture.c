#include "report/picture.h"

#include "base/escape.h"

char *picture_subject(const Report *report, bool is_compared)
{
    g_autofree char *names = g_strjoinv(is_compared ? " → " : " + ", (char **)report->experiments);
    GString *subject = g_string_new(names);
    if (report->selection)
        g_string_append_printf(subject, " [%s]", report->selection);
    if (report->is_incomplete)
        g_string_append(subject, _(" [incomplete trace]"));
    return g_string_free(subject, FALSE);
}

void markup_printf(GString *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    for (const char *mark = NULL; (mark = strchr(format, '%')); format = mark + 2) {
        char number[G_ASCII_DTOSTR_BUF_SIZE];
        g_string_append_len(out, format, mark - format);
        if (mark[1] == 's')
            escape_markup(out, va_arg(arguments, const char *));
        else if (mark[1] == 'd')
            append_integer(out, va_arg(arguments, int));
        else if (mark[1] == 'g')
            g_string_append(
                out, g_ascii_formatd(number, sizeof number, "%.8g", va_arg(arguments, double)));
        else
            g_string_append_c(out, '%');
    }
    va_end(arguments);
    g_string_append(out, format);
}
