/* test-reader.c: the reader interface, on the example trace. */
#include "trace/find.h"
#include "unit.h"

#define EXAMPLE SOURCE_DIR "/examples/energy-phases"

/* A sum over all events and fields, so the order of simultaneous events does not matter. */
typedef struct {
    GPtrArray *closures;
    uint64_t events, digest;
    int64_t last_ns;
    bool is_out_of_order;
} Seen;

typedef struct {
    Seen *seen;
    const EventClass *class;
} SeenClass;

static void on_event(void *closure, const Event *event)
{
    const SeenClass *bound = closure;
    uint64_t digest = g_str_hash(bound->class->name) + (uint64_t)event->time_ns;
    for (size_t i = 0; i < bound->class->field_count; i++) {
        Field field = bound->class->fields[i].place;
        Bytes bytes = event_bytes(event, field);
        digest = digest * 31 + (field.is_run ? bytes.size : event_u64(event, field));
        for (size_t at = 0; at < bytes.size; at++)
            digest = digest * 31 + bytes.data[at];
    }
    Seen *seen = bound->seen;
    seen->events++;
    seen->digest += digest;
    seen->is_out_of_order |= event->time_ns < seen->last_ns;
    seen->last_ns = event->time_ns;
}

static Binding bind(void *data, const EventClass *class)
{
    SeenClass *bound = g_new(SeenClass, 1);
    *bound = (SeenClass){data, class};
    g_ptr_array_add(bound->seen->closures, bound);
    for (size_t i = 0; i < class->field_count; i++)
        event_class_want(class, &class->fields[i]);
    return (Binding){on_event, bound};
}

static Seen read_example(ReaderKind reader)
{
    g_auto(TraceHosts) hosts = {0};
    g_autoptr(GPtrArray) closures = g_ptr_array_new_with_free_func(g_free);
    Seen seen = {.closures = closures};
    ReadSummary summary = {0};
    ck_assert(trace_find(EXAMPLE, 1, &hosts, NULL));
    ck_assert_uint_eq(hosts.length, 1);
    ck_assert_str_eq(hosts.at[0].name, "node0");
    ck_assert(recording_read(hosts.at[0].recordings.at, reader,
                             &(EventSink){.bind = bind, .data = &seen}, &summary, NULL));
    ck_assert(!losses_have_damage(&summary.losses));
    ck_assert_uint_eq(summary.events, seen.events);
    ck_assert_int_ge(summary.end_ns, seen.last_ns);
    seen.closures = NULL;
    return seen;
}

START_TEST(all_events_come_in_time_order)
{
    Seen seen = read_example(READER_DIRECT);
    ck_assert_uint_eq(seen.events, 4778); /* As babeltrace2 -c sink.utils.counter counts. */
    ck_assert(!seen.is_out_of_order);
}
END_TEST

#ifdef HAVE_BABELTRACE
START_TEST(both_readers_give_the_same_fields)
{
    ck_assert_uint_eq(read_example(READER_DIRECT).digest, read_example(READER_BABELTRACE).digest);
}
END_TEST
#endif

void add_reader_tests(TCase *tcase)
{
    tcase_add_test(tcase, all_events_come_in_time_order);
#ifdef HAVE_BABELTRACE
    tcase_add_test(tcase, both_readers_give_the_same_fields);
#endif
}
