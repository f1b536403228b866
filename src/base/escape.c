#include "base/escape.h"

/* Appends the form that a special character takes. */
typedef void (*Replacer)(GString *out, char special);

static bool is_unsafe(gunichar c)
{
    return c < 0x20 || (c >= 0x7F && c < 0xA0) || (c >= 0x2028 && c <= 0x202E) ||
           (c >= 0x2066 && c <= 0x2069) || c == 0xFFFE || c == 0xFFFF;
}

static void escape(GString *out, const char *text, const char *specials, Replacer replace,
                   bool json)
{
    while (*text) {
        const char *run = text;
        const char *special = text + strcspn(text, specials);
        while (text < special) {
            if (*text >= 0x20 && *text < 0x7F) {
                text++;
                continue;
            }
            gunichar c = g_utf8_get_char_validated(text, -1);
            bool valid = c < (gunichar)-2;
            const char *next = valid ? g_utf8_next_char(text) : text + 1;
            if (!valid || is_unsafe(c)) {
                g_string_append_len(out, run, text - run);
                if (valid && (json || c > 0x7F))
                    g_string_append_printf(out, "\\u%04x", c);
                else
                    g_string_append_printf(out, json ? "\\\\x%02x" : "\\x%02x", (uint8_t)*text);
                run = next;
            }
            text = next;
        }
        g_string_append_len(out, run, text - run);
        if (*text && replace)
            replace(out, *text++);
    }
}

void escape_terminal(GString *out, const char *text)
{
    escape(out, text, "", NULL, false);
}

static void replace_in_json(GString *out, char special)
{
    g_string_append(out, special == '"' ? "\\\"" : special == '\\' ? "\\\\" : "\\u003c");
}

void escape_json(GString *out, const char *text)
{
    g_string_append_c(out, '"');
    /* Only "</" and "<!" mean anything inside a script element: other names stay readable. */
    bool has_tag = strstr(text, "</") || strstr(text, "<!");
    escape(out, text, has_tag ? "\"\\<" : "\"\\", replace_in_json, true);
    g_string_append_c(out, '"');
}

static void replace_in_markup(GString *out, char special)
{
    if (special == '<' || special == '>' || special == '&')
        g_string_append(out, special == '<' ? "&lt;" : special == '>' ? "&gt;" : "&amp;");
    else
        g_string_append(out, special == '"' ? "&quot;" : "&#39;");
}

void escape_markup(GString *out, const char *text)
{
    escape(out, text, "<>&\"'", replace_in_markup, false);
}

static void replace_in_markdown(GString *out, char special)
{
    if (strchr("<>&", special))
        replace_in_markup(out, special);
    else
        g_string_append_c(g_string_append_c(out, '\\'), special);
}

void escape_markdown(GString *out, const char *text)
{
    escape(out, text, "<>&\\`*_[]|~$", replace_in_markdown, false);
}

static void double_quote(GString *out, char special)
{
    g_string_append_c(g_string_append_c(out, special), special);
}

void escape_csv(GString *out, const char *text, char delimiter)
{
    bool formula = *text && strchr("=+-@", text[strspn(text, " ")]);
    bool quoted = formula || strchr(text, delimiter) || strchr(text, '"') || delimiter == '\\';
    if (quoted)
        g_string_append(out, formula ? "\"'" : "\"");
    escape(out, text, "\"", double_quote, false);
    if (quoted)
        g_string_append_c(out, '"');
}

static size_t char_width(const char *at)
{
    if ((uint8_t)*at < 0x80)
        return 1;
    gunichar c = g_utf8_get_char(at);
    return g_unichar_iszerowidth(c) ? 0 : g_unichar_iswide(c) ? 2 : 1;
}

size_t text_width(const char *text)
{
    size_t width = 0;
    for (; *text && (uint8_t)*text < 0x80; text++)
        width++;
    for (; *text; text = g_utf8_next_char(text))
        width += char_width(text);
    return width;
}

void text_append_shortened(GString *out, const char *text, size_t width)
{
    const char *ellipsis = text_is_unicode() ? "…" : "...";
    size_t rest = text_width(text);
    if (rest <= width) {
        g_string_append(out, text);
        return;
    }
    size_t room = width - MIN(width, text_width(ellipsis));
    size_t head = 0;
    const char *at = text;
    for (; head + char_width(at) <= (room + 1) / 2; at = g_utf8_next_char(at))
        head += char_width(at);
    g_string_append(g_string_append_len(out, text, at - text), ellipsis);
    for (rest -= head; rest > room - head; at = g_utf8_next_char(at))
        rest -= char_width(at);
    g_string_append(out, at);
}

void text_append_blanks(GString *out, size_t count)
{
    g_string_set_size(out, out->len + count);
    memset(out->str + out->len - count, ' ', count);
}

bool text_is_unicode(void)
{
    return g_get_charset(NULL);
}

char *escape_shortened(const char *text, size_t width)
{
    g_autoptr(GString) safe = g_string_new(NULL);
    GString *shortened = g_string_new(NULL);
    escape_terminal(safe, text);
    text_append_shortened(shortened, safe->str, width);
    return g_string_free(shortened, FALSE);
}
