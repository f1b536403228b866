#include "base/lines.h"

#include "base/bounds.h"
#include "base/cancel.h"

#include <errno.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

static bool fail_to_read(const char *name, GError **error)
{
    int cause = errno;
    return cancel_check(error) && FAIL(error, _("cannot read %s: %s"), name, g_strerror(cause));
}

bool line_reader_open(LineReader *reader, const char *path, GError **error)
{
    bool is_standard = g_str_equal(path, "-");
    *reader = (LineReader){.stream = is_standard ? stdin : fopen(path, "re")};
    if (!reader->stream)
        return fail_to_read(path, error);
    reader->name = g_strdup(is_standard ? _("standard input") : path);
    reader->line = g_string_new(NULL);
    return true;
}

static bool check_byte(const LineReader *reader, int byte, GError **error)
{
    if (byte == '\0')
        return FAIL(error, _("this is not UTF-8 text; if it is UTF-16, save it as UTF-8"));
    if (reader->line->len >= MAX_LINE_BYTES)
        return FAIL_WITH(error, ERROR_LIMIT, _("the line is longer than the limit of %d bytes"),
                         MAX_LINE_BYTES);
    return true;
}

char *line_reader_next(LineReader *reader, GError **error)
{
    GString *line = g_string_truncate(reader->line, 0);
    int byte = getc(reader->stream);
    if (reader->after_return && byte == '\n')
        byte = getc(reader->stream);
    bool at_end = byte == EOF;
    reader->number += !at_end;
    for (; byte != EOF && byte != '\n' && byte != '\r'; byte = getc(reader->stream)) {
        if (!check_byte(reader, byte, error)) {
            line_reader_locate(reader, error);
            return NULL;
        }
        g_string_append_c(line, (char)byte);
    }
    reader->after_return = byte == '\r';
    if (ferror(reader->stream)) {
        fail_to_read(reader->name, error);
        return NULL;
    }
    if (at_end)
        return NULL;
    return line->str + (g_str_has_prefix(line->str, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
}

bool line_reader_locate(const LineReader *reader, GError **error)
{
    g_prefix_error(error, "%s:%u: ", reader->name, reader->number);
    return false;
}

void line_reader_close(LineReader *reader)
{
    if (reader->stream && reader->stream != stdin)
        fclose(reader->stream);
    if (reader->line)
        g_string_free(reader->line, TRUE);
    g_free(reader->name);
    *reader = (LineReader){0};
}
