#include "base/escape.h"
#include "unit.h"

#include <json.h>

static void escape_comma_separated(GString *out, const char *text)
{
    escape_csv(out, text, ',');
}

static const struct {
    void (*escape)(GString *out, const char *text);
    const char *text, *escaped;
} escapes[] = {
    {escape_terminal, "é\033[2J\n\xff", "é\\x1b[2J\\x0a\\xff"},
    {escape_terminal, "a\xe2\x80\xa8z\xc2\x9b", "a\\u2028z\\u009b"},
    {escape_json, "a\"\\\n<b>", "\"a\\\"\\\\\\u000a<b>\""},
    {escape_json, "</script>", "\"\\u003c/script>\""},
    {escape_markup, "<a b='\"'>&", "&lt;a b=&#39;&quot;&#39;&gt;&amp;"},
    {escape_markdown, "a|b*<i>[x]", "a\\|b\\*&lt;i&gt;\\[x\\]"},
    {escape_comma_separated, "plain name", "plain name"},
    {escape_comma_separated, "a,\"b\"", "\"a,\"\"b\"\"\""},
    {escape_comma_separated, "=1+1", "\"'=1+1\""},
    {escape_comma_separated, " @x", "\"' @x\""},
};

START_TEST(special_characters_are_replaced)
{
    g_autoptr(GString) out = g_string_new(NULL);
    escapes[_i].escape(out, escapes[_i].text);
    ck_assert_str_eq(out->str, escapes[_i].escaped);
}
END_TEST

static char *random_text(GRand *random, bool is_valid)
{
    static const char *const pieces[] = {"a", " ",  "\"", "\\", "<",  "/",    "!",    "&",   ",",
                                         "é", "漢", "\n", "\r", "\t", "\033", "\xff", "\xc3"};
    GString *text = g_string_new(NULL);
    int choices = (int)G_N_ELEMENTS(pieces) - (is_valid ? 2 : 0);
    for (int count = g_rand_int_range(random, 0, 24); count > 0; count--)
        g_string_append(text, pieces[g_rand_int_range(random, 0, choices)]);
    return g_string_free(text, FALSE);
}

START_TEST(any_bytes_become_one_line_of_valid_text)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    for (size_t i = 0; i < 100; i++) {
        g_autofree char *text = random_text(random, false);
        g_autoptr(GString) out = g_string_new(NULL);
        escapes[i % G_N_ELEMENTS(escapes)].escape(out, text);
        ck_assert(g_utf8_validate(out->str, -1, NULL));
        ck_assert_ptr_null(strpbrk(out->str, "\n\r\t\033"));
    }
}
END_TEST

START_TEST(a_json_parser_gets_the_text_back)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    for (int i = 0; i < 50; i++) {
        g_autofree char *text = random_text(random, true);
        g_autoptr(GString) out = g_string_new(NULL);
        escape_json(out, text);
        json_object *parsed = json_tokener_parse(out->str);
        ck_assert_pstr_eq(json_object_get_string(parsed), text);
        ck_assert_ptr_null(strstr(out->str, "</"));
        json_object_put(parsed);
    }
}
END_TEST

START_TEST(shortened_text_fits_and_keeps_both_ends)
{
    const char *text = "a漢字e\xcc\x81-long-kernel-漢z";
    ck_assert_uint_eq(text_width(text), 22);
    for (size_t width = 5; width < 25; width++) {
        g_autoptr(GString) out = g_string_new(NULL);
        text_append_shortened(out, text, width);
        ck_assert_uint_le(text_width(out->str), width);
        ck_assert(g_str_has_prefix(out->str, "a") && g_str_has_suffix(out->str, "z"));
        ck_assert_int_eq(g_str_equal(out->str, text), width >= 22);
    }
}
END_TEST

void add_escape_tests(TCase *tcase)
{
    ADD_CASES(tcase, special_characters_are_replaced, escapes);
    ADD_PROPERTY(tcase, any_bytes_become_one_line_of_valid_text);
    ADD_PROPERTY(tcase, a_json_parser_gets_the_text_back);
    tcase_add_test(tcase, shortened_text_fits_and_keeps_both_ends);
}
