#include "base/bounds.h"
#include "base/lines.h"
#include "base/output.h"
#include "unit.h"

#include <unistd.h>

static char *file_holding(const char *content, gssize size)
{
    char *path = scratch_path("file");
    ck_assert(g_file_set_contents(path, content, size, NULL));
    return path;
}

static void assert_only_file_holds(const char *path, const char *expected)
{
    g_autofree char *content = NULL;
    g_autofree char *folder = g_path_get_dirname(path);
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    ck_assert(g_file_get_contents(path, &content, NULL, NULL));
    ck_assert_str_eq(content, expected);
    ck_assert_pstr_eq(g_dir_read_name(entries), "file");
    ck_assert_pstr_eq(g_dir_read_name(entries), NULL);
}

static const char *const savings[] = {"x\n\ny\n", "x\n\ny", "x\r\n\r\ny\r\n", "x\r\ry\r",
                                      "\xEF\xBB\xBFx\r\n\r\ny"};

START_TEST(every_line_end_reads_alike)
{
    g_autofree char *path = file_holding(savings[_i], -1);
    g_auto(LineReader) reader = {0};
    g_autoptr(GError) error = NULL;
    ck_assert(line_reader_open(&reader, path, NULL));
    ck_assert_pstr_eq(line_reader_next(&reader, &error), "x");
    ck_assert_pstr_eq(line_reader_next(&reader, &error), "");
    ck_assert_pstr_eq(line_reader_next(&reader, &error), "y");
    ck_assert_pstr_eq(line_reader_next(&reader, &error), NULL);
    ck_assert_uint_eq(reader.number, 3);
    ck_assert_ptr_null(error);
}
END_TEST

static void assert_refused(const char *content, gssize size, const char *cause)
{
    g_autofree char *path = file_holding(content, size);
    g_auto(LineReader) reader = {0};
    g_autoptr(GError) error = NULL;
    ck_assert(line_reader_open(&reader, path, NULL));
    ck_assert_ptr_null(line_reader_next(&reader, &error));
    assert_message_has(error, "file:1: ");
    assert_message_has(error, cause);
}

START_TEST(what_is_not_lines_of_text_is_refused)
{
    g_autofree char *endless = g_strnfill(MAX_LINE_BYTES + 1, 'x');
    assert_refused(endless, -1, "limit");
    assert_refused("\xFF\xFEx\0", 4, "UTF-16");
}
END_TEST

static const struct {
    OutputMode mode;
    bool commits;
    const char *content;
} writes[] = {
    {OUTPUT_REPLACE, true, "new"},
    {OUTPUT_REPLACE, false, "old"},
    {OUTPUT_APPEND, true, "oldnew"},
    {OUTPUT_APPEND, false, "old"},
};

START_TEST(file_is_written_whole_or_not_at_all)
{
    g_autofree char *path = file_holding("old", -1);
    Output *output = output_open(path, writes[_i].mode, NULL);
    fputs("new", output_stream(output));
    fflush(output_stream(output));
    if (writes[_i].commits)
        ck_assert(output_commit(output, NULL));
    output_free(output);
    assert_only_file_holds(path, writes[_i].content);
}
END_TEST

START_TEST(link_stays_and_its_file_is_replaced)
{
    g_autofree char *path = file_holding("old", -1);
    g_autofree char *link = scratch_path("link");
    ck_assert_int_eq(symlink(path, link), 0);
    g_autoptr(Output) output = output_open(link, OUTPUT_REPLACE, NULL);
    fputs("new", output_stream(output));
    ck_assert(output_commit(output, NULL));
    ck_assert(g_file_test(link, G_FILE_TEST_IS_SYMLINK));
    assert_only_file_holds(path, "new");
}
END_TEST

START_TEST(write_that_fails_at_the_end_is_an_error)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Output) output = output_open("/dev/full", OUTPUT_REPLACE, NULL);
    fputs("text", output_stream(output));
    ck_assert(!output_commit(output, &error));
    assert_message_has(error, "No space");
}
END_TEST

void add_file_tests(TCase *tcase)
{
    ADD_CASES(tcase, every_line_end_reads_alike, savings);
    tcase_add_test(tcase, what_is_not_lines_of_text_is_refused);
    ADD_CASES(tcase, file_is_written_whole_or_not_at_all, writes);
    tcase_add_test(tcase, link_stays_and_its_file_is_replaced);
    tcase_add_test(tcase, write_that_fails_at_the_end_is_an_error);
}
