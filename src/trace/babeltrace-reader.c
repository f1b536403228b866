/* babeltrace-reader.c: reads a recording through the stock libbabeltrace2. */
#include "base/cancel.h"
#include "base/parallel.h"
#include "trace/babeltrace-fields.h"
#include "trace/description.h"
#include "trace/folder.h"

#include <errno.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(bt_graph, bt_graph_put_ref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(bt_value, bt_value_put_ref)

typedef struct {
    int64_t end_ns;
    uint64_t stream_class;
} OpenGap;

typedef struct {
    const Recording *recording;
    const EventSink *sink;
    ReadSummary *summary;
    GHashTable *translations; /* By event class. */
    VECTOR(OpenGap) gaps;
    GPtrArray *temporaries; /* In order of creation. */
} Graphing;

/* An unpatched babeltrace2 cuts a text field at its first zero byte, and THAPI records structs in
 * such fields. Declaring their bytes as plain integers keeps them whole. */
static char *declare_text_as_bytes(const Description *description)
{
    g_autoptr(GRegex) text =
        g_regex_new("(\\binteger\\s*\\{[^}]*?\\bencoding\\s*=\\s*)\\w+", G_REGEX_RAW, 0, NULL);
    g_autofree char *changed =
        g_regex_replace(text, description->text->str, -1, 0, "\\1none", 0, NULL);
    /* Plain metadata must begin thus, which that in the packets of old tracers does not. */
    return g_strconcat("/* CTF 1.8 */\n", changed, NULL);
}

static const char *add_temporary(Graphing *graphing, char *path)
{
    temporary_register(path);
    g_ptr_array_add(graphing->temporaries, path);
    return path;
}

static bool fail_to_prepare(const char *path, GError **error)
{
    return FAIL(error, _("cannot write %s: %s"), path, g_strerror(errno));
}

/* Makes a folder with the changed metadata and links to the streams. */
static bool mirror_folder(Graphing *graphing, const char *folder, const char *metadata,
                          bt_value *inputs, GError **error)
{
    char *made = g_dir_make_tmp("thapi-print-XXXXXX", error);
    if (!made)
        return false;
    const char *mirror = add_temporary(graphing, made);
    bt_value_array_append_string_element(inputs, mirror);
    if (!g_file_set_contents(add_temporary(graphing, g_build_filename(mirror, "metadata", NULL)),
                             metadata, -1, error))
        return false;
    g_auto(StreamFiles) files = {0};
    folder_list_streams(folder, &files);
    FOR_EACH (file, files) {
        if (file->indexed_size > file->size)
            losses_add(&graphing->summary->losses,
                       file->size ? LOSS_STREAM_CUT : LOSS_STREAM_MISSING, 1, file->path);
        if (!file_has_magic(file->path))
            continue;
        g_autofree char *target = realpath(file->path, NULL);
        const char *link =
            add_temporary(graphing, g_build_filename(mirror, strrchr(file->path, '/'), NULL));
        if (!target || symlink(target, link) != 0)
            return fail_to_prepare(link, error);
    }
    return true;
}

static int64_t time_of(const bt_clock_snapshot *snapshot)
{
    int64_t time_ns = 0;
    bt_clock_snapshot_get_ns_from_origin(snapshot, &time_ns);
    return CLAMP(time_ns, 0, INT64_MAX / 2);
}

static void tell_gap(const Graphing *graphing, bool opens, int64_t time_ns, uint64_t stream_class)
{
    if (graphing->sink->gap)
        graphing->sink->gap(graphing->sink->data, opens, time_ns, stream_class);
}

static void close_gaps_before(Graphing *graphing, int64_t time_ns)
{
    for (size_t i = graphing->gaps.length; i-- > 0;) {
        if (graphing->gaps.at[i].end_ns < time_ns) {
            tell_gap(graphing, false, graphing->gaps.at[i].end_ns,
                     graphing->gaps.at[i].stream_class);
            vector_remove(graphing->gaps, i);
        }
    }
}

static void open_gap(Graphing *graphing, const bt_stream_class *class, int64_t begin_ns,
                     int64_t end_ns)
{
    close_gaps_before(graphing, begin_ns);
    tell_gap(graphing, true, begin_ns, bt_stream_class_get_id(class));
    vector_push(graphing->gaps, (OpenGap){end_ns, bt_stream_class_get_id(class)});
}

static void on_discarded_events(Graphing *graphing, const bt_message *message)
{
    const bt_stream_class *class =
        bt_stream_borrow_class_const(bt_message_discarded_events_borrow_stream_const(message));
    uint64_t count = 1;
    bt_message_discarded_events_get_count(message, &count);
    losses_add(&graphing->summary->losses, LOSS_EVENTS, count,
               graphing->recording->folders->pdata[0]);
    if (bt_stream_class_discarded_events_have_default_clock_snapshots(class))
        open_gap(
            graphing, class,
            time_of(
                bt_message_discarded_events_borrow_beginning_default_clock_snapshot_const(message)),
            time_of(bt_message_discarded_events_borrow_end_default_clock_snapshot_const(message)));
}

static void on_discarded_packets(Graphing *graphing, const bt_message *message)
{
    const bt_stream_class *class =
        bt_stream_borrow_class_const(bt_message_discarded_packets_borrow_stream_const(message));
    uint64_t count = 1;
    bt_message_discarded_packets_get_count(message, &count);
    losses_add(&graphing->summary->losses, LOSS_PACKETS, count,
               graphing->recording->folders->pdata[0]);
    if (bt_stream_class_discarded_packets_have_default_clock_snapshots(class))
        open_gap(
            graphing, class,
            time_of(bt_message_discarded_packets_borrow_beginning_default_clock_snapshot_const(
                message)),
            time_of(bt_message_discarded_packets_borrow_end_default_clock_snapshot_const(message)));
}

static void on_packet_edge(Graphing *graphing, const bt_message *message, bool begins)
{
    const bt_packet *packet = begins ? bt_message_packet_beginning_borrow_packet_const(message)
                                     : bt_message_packet_end_borrow_packet_const(message);
    const bt_stream_class *class =
        bt_stream_borrow_class_const(bt_packet_borrow_stream_const(packet));
    if (begins && bt_stream_class_packets_have_beginning_default_clock_snapshot(class))
        read_summary_cover(
            graphing->summary,
            time_of(bt_message_packet_beginning_borrow_default_clock_snapshot_const(message)));
    if (!begins && bt_stream_class_packets_have_end_default_clock_snapshot(class))
        read_summary_cover(
            graphing->summary,
            time_of(bt_message_packet_end_borrow_default_clock_snapshot_const(message)));
}

static void on_event(Graphing *graphing, const bt_message *message)
{
    const bt_event *event = bt_message_event_borrow_event_const(message);
    const bt_event_class *class = bt_event_borrow_class_const(event);
    Translation *translation = g_hash_table_lookup(graphing->translations, class);
    if (!translation) {
        translation = translation_new(class, graphing->sink);
        g_hash_table_insert(graphing->translations, (void *)class, translation);
    }
    int64_t time_ns = 0;
    if (bt_message_event_borrow_stream_class_default_clock_class_const(message)) {
        time_ns = time_of(bt_message_event_borrow_default_clock_snapshot_const(message));
        read_summary_cover(graphing->summary, time_ns);
    }
    close_gaps_before(graphing, time_ns);
    translation_deliver(translation, event, time_ns);
    if (++graphing->summary->events % 4096 == 0)
        progress_advance(UINT64_C(4096) * 32); /* The library does not say; this is typical. */
}

static void on_message(Graphing *graphing, const bt_message *message)
{
    bt_message_type type = bt_message_get_type(message);
    if (type == BT_MESSAGE_TYPE_EVENT)
        on_event(graphing, message);
    else if (type == BT_MESSAGE_TYPE_PACKET_BEGINNING || type == BT_MESSAGE_TYPE_PACKET_END)
        on_packet_edge(graphing, message, type == BT_MESSAGE_TYPE_PACKET_BEGINNING);
    else if (type == BT_MESSAGE_TYPE_DISCARDED_EVENTS)
        on_discarded_events(graphing, message);
    else if (type == BT_MESSAGE_TYPE_DISCARDED_PACKETS)
        on_discarded_packets(graphing, message);
}

static bt_graph_simple_sink_component_consume_func_status consume(bt_message_iterator *iterator,
                                                                  void *data)
{
    Graphing *graphing = data;
    bt_message_array_const messages = NULL;
    uint64_t count = 0;
    bt_message_iterator_next_status status = bt_message_iterator_next(iterator, &messages, &count);
    if (status == BT_MESSAGE_ITERATOR_NEXT_STATUS_END)
        return BT_GRAPH_SIMPLE_SINK_COMPONENT_CONSUME_FUNC_STATUS_END;
    if (status != BT_MESSAGE_ITERATOR_NEXT_STATUS_OK)
        return BT_GRAPH_SIMPLE_SINK_COMPONENT_CONSUME_FUNC_STATUS_ERROR;
    for (uint64_t i = 0; i < count; i++) {
        on_message(graphing, messages[i]);
        bt_message_put_ref(messages[i]);
    }
    return cancel_requested() || (graphing->sink->stop && *graphing->sink->stop)
               ? BT_GRAPH_SIMPLE_SINK_COMPONENT_CONSUME_FUNC_STATUS_END
               : BT_GRAPH_SIMPLE_SINK_COMPONENT_CONSUME_FUNC_STATUS_OK;
}

/* Plugins are loaded once and kept. */
static const bt_plugin *find_plugin(const char *name, const bt_plugin **kept)
{
    if (!*kept)
        bt_plugin_find(name, BT_TRUE, BT_TRUE, BT_TRUE, BT_TRUE, BT_FALSE, kept);
    return *kept;
}

static bool build_graph(bt_graph *graph, const bt_value *parameters, Graphing *graphing)
{
    static const bt_plugin *ctf;
    static const bt_plugin *utils;
    const bt_component_source *source = NULL;
    const bt_component_filter *muxer = NULL;
    const bt_component_sink *sink = NULL;
    if (!find_plugin("ctf", &ctf) || !find_plugin("utils", &utils) ||
        bt_graph_add_source_component(
            graph, bt_plugin_borrow_source_component_class_by_name_const(ctf, "fs"), "source",
            parameters, BT_LOGGING_LEVEL_NONE, &source) != 0 ||
        bt_graph_add_filter_component(
            graph, bt_plugin_borrow_filter_component_class_by_name_const(utils, "muxer"), "muxer",
            NULL, BT_LOGGING_LEVEL_NONE, &muxer) != 0 ||
        bt_graph_add_simple_sink_component(graph, "sink", NULL, consume, NULL, graphing, &sink) !=
            0)
        return false;
    /* The muxer adds an input port each time one is connected. */
    for (uint64_t i = 0; i < bt_component_source_get_output_port_count(source); i++)
        if (bt_graph_connect_ports(
                graph, bt_component_source_borrow_output_port_by_index_const(source, i),
                bt_component_filter_borrow_input_port_by_index_const(muxer, i), NULL) != 0)
            return false;
    return bt_graph_connect_ports(
               graph, bt_component_filter_borrow_output_port_by_index_const(muxer, 0),
               bt_component_sink_borrow_input_port_by_index_const(sink, 0), NULL) == 0;
}

static bool fail_with_cause(const Recording *recording, GError **error)
{
    const bt_error *failure = bt_current_thread_take_error();
    const char *cause = failure && bt_error_get_cause_count(failure) > 0
                            ? bt_error_cause_get_message(bt_error_borrow_cause_by_index(failure, 0))
                            : _("its ctf and utils plugins are not installed");
    g_set_error(error, THAPI_ERROR, ERROR_FAILED, _("babeltrace2 cannot read %s: %s"),
                (const char *)recording->folders->pdata[0], cause);
    if (failure)
        bt_error_release(failure);
    return false;
}

static bool run(Graphing *graphing, const Description *description, GError **error)
{
    const Recording *recording = graphing->recording;
    g_autofree char *metadata = declare_text_as_bytes(description);
    g_autoptr(bt_value) parameters = bt_value_map_create();
    bt_value *inputs = NULL;
    bt_value_map_insert_empty_array_entry(parameters, "inputs", &inputs);
    for (guint i = 0; i < recording->folders->len; i++)
        if (!mirror_folder(graphing, recording->folders->pdata[i], metadata, inputs, error))
            return false;
    g_autoptr(bt_graph) graph = bt_graph_create(0);
    if (!build_graph(graph, parameters, graphing) || bt_graph_run(graph) != BT_GRAPH_RUN_STATUS_OK)
        return fail_with_cause(recording, error);
    close_gaps_before(graphing, INT64_MAX);
    return cancel_check(error);
}

bool babeltrace_read(const Recording *recording, const EventSink *sink, ReadSummary *summary,
                     GError **error)
{
    /* The library's reference counts are plain integers. */
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    g_autoptr(Description) description =
        description_read(recording->folders->pdata[0], DESCRIBE_ALL, error);
    if (!description)
        return false;
    if (description->is_ctf2)
        return FAIL(error, _("babeltrace2 cannot read %s: %s"),
                    (const char *)recording->folders->pdata[0],
                    _("only the direct reader reads CTF 2"));
    FOR_EACH (event, description->events)
        if (sink->declare)
            sink->declare(sink->data, event->stream_class, event->name);

    Graphing graphing = {
        .recording = recording,
        .sink = sink,
        .summary = summary,
        .translations = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)translation_free),
        .temporaries = g_ptr_array_new_with_free_func(g_free)};
    pthread_mutex_lock(&lock);
    bool is_read = run(&graphing, description, error);
    pthread_mutex_unlock(&lock);
    for (guint i = graphing.temporaries->len; i-- > 0;)
        temporary_remove(graphing.temporaries->pdata[i]);
    g_ptr_array_unref(graphing.temporaries);
    g_hash_table_unref(graphing.translations);
    vector_free(graphing.gaps);
    return is_read;
}
