/* test-description.c: metadata, from its text to the places of an event's fields. */
#include "trace/cursor.h"
#include "unit.h"

#define JSON_INTEGER(kind, bits)                                                               \
    "{'type':'fixed-length-" kind "-integer','length':" #bits ",'byte-order':'little-endian'," \
    "'alignment':8}"

/* Both describe one event: a signed byte, a string, and bytes after their count. */
static const char *const texts[] = {
    "/* CTF 1.8 */\n"
    "typealias integer { size = 16; align = 8; signed = false; } := unsigned short;\n"
    "trace { major = 1; minor = 8; byte_order = le; };\n"
    "env { hostname = 'node}0'; }; // event { in a comment\n"
    "clock { name = c; freq = 1000000000; offset_s = 0x10; };\n"
    "stream { id = 0; };\n"
    "event { name = 'p:e'; id = 7; stream_id = 0; fields := struct {\n"
    "    integer { size = 8; signed = 1; } _small; string _text; unsigned short __n;\n"
    "    integer { size = 8; encoding = UTF8; } _blob[ __n ]; }; };\n",

    "\x1e{'type':'preamble','version':2}\n"
    "\x1e{'type':'trace-class','environment':{'hostname':'node}0'}}\n"
    "\x1e{'type':'clock-class','id':'c','frequency':1000000000,"
    "'offset-from-origin':{'seconds':16}}\n"
    "\x1e{'type':'data-stream-class'}\n"
    "\x1e{'type':'event-record-class','id':7,'name':'p:e','payload-field-class':"
    "{'type':'structure','member-classes':["
    "{'name':'small','field-class':" JSON_INTEGER(
        "signed",
        8) "},"
           "{'name':'text','field-class':{'type':'null-terminated-string'}},"
           "{'name':'_n','field-class':" JSON_INTEGER(
               "unsigned",
               16) "},"
                   "{'name':'blob','field-class':{'type':'dynamic-length-blob',"
                   "'length-field-location':{'origin':'event-record-payload','path':['_n']}}}]}}\n",
};

enum { EVENT_BYTES = 9 };
static const uint8_t event_data[EVENT_BYTES + 8] = {0xFE, 'h', 'i', 0, 3, 0, 1, 0, 2};

static GString *metadata(size_t index)
{
    GString *text = g_string_new(texts[index]);
    g_strdelimit(text->str, "'", '"');
    return text;
}

static Layout *layout_of_first_event(Description *description)
{
    if (!description || description->streams.length == 0 || description->events.length == 0)
        return NULL;
    return layout_of_event(description, description->streams.at, description->events.at, NULL);
}

START_TEST(both_versions_give_one_description)
{
    g_autoptr(Description) description = description_parse(metadata(_i), DESCRIBE_ALL, NULL);
    ck_assert(!description->is_damaged);
    ck_assert_pstr_eq(description->hostname, "node}0");
    ck_assert_int_eq(description->clock_offset_s, 16);
    ck_assert_uint_eq(description->events.length, 1);
    ck_assert_uint_eq(description->events.at[0].id, 7);

    g_autoptr(Layout) layout = layout_of_first_event(description);
    EventClass class = layout_class(layout, "p:e");
    Event event;
    ck_assert_ptr_eq(layout_measure(layout, event_data, event_data + EVENT_BYTES, 0, &event),
                     event_data + EVENT_BYTES);
    ck_assert_int_eq(event_i64(&event, event_class_number(&class, "small")), -2);
    ck_assert_uint_eq(event_bytes(&event, event_class_run(&class, "text")).size, 2);
    ck_assert_uint_eq(event_bytes(&event, event_class_run(&class, "blob")).size, 3);
    ck_assert_uint_eq(event_u64(&event, event_class_number(&class, "nosuch")), 0);
    ck_assert(!field_exists(event_class_number(&class, "text")));
}
END_TEST

START_TEST(cut_event_is_never_whole)
{
    g_autoptr(Description) description = description_parse(metadata(_i), DESCRIBE_ALL, NULL);
    g_autoptr(Layout) layout = layout_of_first_event(description);
    Event event;
    for (size_t size = 0; size < EVENT_BYTES; size++)
        ck_assert_ptr_null(layout_measure(layout, event_data, event_data + size, 0, &event));
}
END_TEST

START_TEST(cut_metadata_never_gives_part_of_an_event)
{
    for (size_t size = 0; size < strlen(texts[_i]); size++) {
        g_autoptr(Description) description =
            description_parse(g_string_truncate(metadata(_i), size), DESCRIBE_ALL, NULL);
        g_autoptr(Layout) layout = layout_of_first_event(description);
        ck_assert_msg(!layout || layout->fields.length == 4, "cut at %zu", size);
    }
}
END_TEST

START_TEST(garbled_metadata_gives_a_description_or_an_error)
{
    static const char noise[] = "{}[];:=,\"\\/*09-x \x1e";
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    for (int i = 0; i < 200; i++) {
        GString *text = metadata(i % G_N_ELEMENTS(texts));
        for (int count = g_rand_int_range(random, 1, 4); count > 0; count--)
            text->str[g_rand_int_range(random, 0, (int)text->len)] =
                noise[g_rand_int_range(random, 0, sizeof noise)];
        g_autoptr(GError) error = NULL;
        g_autoptr(Description) description = description_parse(text, DESCRIBE_ALL, &error);
        ck_assert((description == NULL) == (error != NULL));
        layout_free(layout_of_first_event(description));
    }
}
END_TEST

START_TEST(short_timestamp_wraps_only_when_it_falls)
{
    const uint64_t mask = (1U << 27) - 1;
    ck_assert_uint_eq(extend_cycles(5 * (mask + 1) + 9, 9, mask), 5 * (mask + 1) + 9);
    ck_assert_uint_eq(extend_cycles(5 * (mask + 1) + 9, mask, mask), 5 * (mask + 1) + mask);
    ck_assert_uint_eq(extend_cycles(5 * (mask + 1) + 9, 8, mask), 6 * (mask + 1) + 8);
}
END_TEST

void add_description_tests(TCase *tcase)
{
    ADD_CASES(tcase, both_versions_give_one_description, texts);
    ADD_CASES(tcase, cut_event_is_never_whole, texts);
    ADD_CASES(tcase, cut_metadata_never_gives_part_of_an_event, texts);
    ADD_PROPERTY(tcase, garbled_metadata_gives_a_description_or_an_error);
    tcase_add_test(tcase, short_timestamp_wraps_only_when_it_falls);
}
