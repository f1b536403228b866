#include "report/events.h"

#include "base/cancel.h"
#include "base/escape.h"
#include "base/units.h"
#include "report/event-fields.h"

/* A line that must wait for its turn. */
typedef struct {
    int64_t time_ns;
    size_t offset, size;
} HeldLine;

/* The listing of one host. A reader delivers one recording at a time, so only the largest is
 * streamed, and the lines of the others are held until their turn. So are those of the saved forms,
 * which are in no order. */
typedef struct {
    EventListing *listing;
    const Recording *recording;
    int64_t origin_ns;
    GString *host; /* Escaped. */
    GString *text, *fields, *held_text;
    VECTOR(HeldLine) held;
    size_t next_held;
    bool is_streaming, stop;
    uint64_t seen, seen_before; /* Events of this recording; before a second reader took over. */
    GPtrArray *classes;
    GError *error;
} HostListing;

typedef struct {
    HostListing *host;
    GString *name; /* Escaped. */
    Field pid, tid, time;
    FieldWriter *writer;
} ListedClass;

static void listed_class_free(void *data)
{
    ListedClass *class = data;
    g_string_free(class->name, TRUE);
    field_writer_free(class->writer);
    g_free(class);
}

static GString *escaped(const EventListing *listing, GString *out, const char *text)
{
    if (listing->mode == PRINT_CSV)
        escape_csv(out, text, listing->delimiter);
    else if (listing->mode == PRINT_JSON)
        escape_json(out, text);
    else if (listing->mode == PRINT_MARKDOWN)
        escape_markdown(out, text);
    else if (listing->mode == PRINT_HTML)
        escape_markup(out, text);
    else
        escape_terminal(out, text);
    return out;
}

/* The saved forms have no clock, but a field. */
static Field time_field(const EventClass *class)
{
    const FieldInfo *field = event_class_find(class, "ts");
    return field && field->is_context ? event_class_number(class, "ts") : (Field){0};
}

static int64_t time_of(const Event *event, Field time)
{
    return event->time_ns ? event->time_ns : (int64_t)(event_u64(event, time) & INT64_MAX);
}

static void append_string(GString *out, const GString *text)
{
    g_string_append_len(out, text->str, (gssize)text->len);
}

static void append_id(GString *out, const Event *event, Field id, const char *absent)
{
    if (field_exists(id))
        append_unsigned(out, event_u64(event, id));
    else
        g_string_append(out, absent);
}

static void append_json_line(GString *out, const ListedClass *class, const Event *event,
                             int64_t time_ns)
{
    g_string_append(out, "{\"report\": \"events\", \"format\": 1");
    if (time_ns) {
        append_integer(g_string_append(out, ", \"time\": "), time_ns - class->host->origin_ns);
        append_integer(g_string_append(out, ", \"epoch_time\": "), time_ns);
    } else {
        g_string_append(out, ", \"time\": null, \"epoch_time\": null");
    }
    append_string(g_string_append(out, ", \"host\": "), class->host->host);
    append_id(g_string_append(out, ", \"pid\": "), event, class->pid, "null");
    append_id(g_string_append(out, ", \"tid\": "), event, class->tid, "null");
    append_string(g_string_append(out, ", \"name\": "), class->name);
    field_writer_append(class->writer, event, g_string_append(out, ", \"fields\": {"));
    g_string_append(out, "}}\n");
}

static void append_text_line(GString *out, const ListedClass *class, const Event *event,
                             int64_t time_ns)
{
    if (time_ns)
        append_fixed(out, time_ns - class->host->origin_ns, 9);
    else
        g_string_append_c(out, '-');
    g_string_append_c(out, ' ');
    append_string(out, class->host->host);
    g_string_append_c(out, ':');
    append_id(out, event, class->pid, "-");
    g_string_append_c(out, '/');
    append_id(out, event, class->tid, "-");
    g_string_append_c(out, ' ');
    append_string(out, class->name);
    g_string_append_c(out, ' ');
    size_t bare = out->len;
    field_writer_append(class->writer, event, out);
    if (out->len == bare)
        out->str[bare - 1] = '\n';
    else
        g_string_append_c(out, '\n');
}

/* What comes before, between and after the cells of a row. */
typedef struct {
    const char *open, *close;
    char between[sizeof "</td><td>"];
} RowMarks;

static RowMarks row_marks(const EventListing *listing)
{
    return listing->mode == PRINT_HTML       ? (RowMarks){"<tr><td>", "</td></tr>\n", "</td><td>"}
           : listing->mode == PRINT_MARKDOWN ? (RowMarks){"| ", " |\n", " | "}
                                             : (RowMarks){"", "\n", {listing->delimiter}};
}

static void append_row(GString *out, const ListedClass *class, const Event *event, int64_t time_ns)
{
    const HostListing *host = class->host;
    const RowMarks marks = row_marks(host->listing);
    g_string_append(out, marks.open);
    if (time_ns)
        append_integer(out, time_ns - host->origin_ns);
    append_string(g_string_append(out, marks.between), host->host);
    append_id(g_string_append(out, marks.between), event, class->pid, "");
    append_id(g_string_append(out, marks.between), event, class->tid, "");
    append_string(g_string_append(out, marks.between), class->name);
    field_writer_append(class->writer, event, g_string_truncate(host->fields, 0));
    escaped(host->listing, g_string_append(out, marks.between), host->fields->str);
    g_string_append(out, marks.close);
}

static void append_line(GString *out, const ListedClass *class, const Event *event, int64_t time_ns)
{
    PrintMode mode = class->host->listing->mode;
    (mode == PRINT_TEXT   ? append_text_line
     : mode == PRINT_JSON ? append_json_line
                          : append_row)(out, class, event, time_ns);
}

static void count_line(HostListing *host)
{
    EventListing *listing = host->listing;
    host->stop = ++listing->lines >= listing->most_lines ||
                 !output_drain_if_full(listing->output, host->text, &host->error);
}

static void release_held(HostListing *host, int64_t until_ns)
{
    while (host->next_held < host->held.length && !host->stop &&
           host->held.at[host->next_held].time_ns <= until_ns) {
        const HeldLine *line = &host->held.at[host->next_held++];
        g_string_append_len(host->text, host->held_text->str + line->offset, (gssize)line->size);
        count_line(host);
    }
}

static void on_event(void *closure, const Event *event)
{
    const ListedClass *class = closure;
    HostListing *host = class->host;
    int64_t time_ns = time_of(event, class->time);
    if (host->stop || ++host->seen <= host->seen_before ||
        (time_ns && (time_ns - host->origin_ns < host->listing->from_ns ||
                     time_ns - host->origin_ns >= host->listing->to_ns)))
        return;
    if (!host->is_streaming || !event->time_ns) {
        size_t offset = host->held_text->len;
        append_line(host->held_text, class, event, time_ns);
        vector_push(host->held, (HeldLine){time_ns, offset, host->held_text->len - offset});
        return;
    }
    release_held(host, time_ns);
    if (!host->stop) {
        append_line(host->text, class, event, time_ns);
        count_line(host);
    }
}

static Binding on_class(void *data, const EventClass *class)
{
    HostListing *host = data;
    const EventListing *listing = host->listing;
    g_autofree char *name = g_utf8_make_valid(class->name, -1);
    if (listing->names && !g_regex_match(listing->names, name, 0, NULL))
        return (Binding){0};
    ListedClass *listed = g_new(ListedClass, 1);
    *listed = (ListedClass){host,
                            escaped(listing, g_string_new(NULL), class->name),
                            event_class_number(class, "vpid"),
                            event_class_number(class, "vtid"),
                            time_field(class),
                            field_writer_new(class, listing->mode == PRINT_JSON)};
    g_ptr_array_add(host->classes, listed);
    return (Binding){on_event, listed};
}

static bool attempt(ReaderKind reader, void *data, GError **error)
{
    HostListing *host = data;
    ReadSummary summary = {0};
    host->seen_before = host->seen;
    host->seen = 0;
    bool is_read = recording_read(host->recording, reader,
                                  &(EventSink){.bind = on_class, .data = host, .stop = &host->stop},
                                  &summary, error);
    if (is_read)
        losses_merge(&host->listing->losses, &summary.losses);
    losses_clear(&summary.losses);
    return is_read;
}

static int compare_held(const void *left, const void *right)
{
    const HeldLine *a = left;
    const HeldLine *b = right;
    return a->time_ns != b->time_ns ? COMPARE(a->time_ns, b->time_ns)
                                    : COMPARE(a->offset, b->offset);
}

/* A recording that cannot be read is a loss, as it is to every other command. */
static void read_recording(HostListing *host, const Recording *recording, bool is_streaming)
{
    g_autoptr(GError) cause = NULL;
    host->recording = recording;
    host->is_streaming = is_streaming;
    host->seen = 0;
    if (host->stop || reader_try(host->listing->reader, attempt, host, &cause))
        return;
    if (error_is(cause, ERROR_CANCELLED) && !host->error) {
        host->error = g_steal_pointer(&cause);
        host->stop = true;
    } else {
        losses_add(&host->listing->losses, LOSS_HOST, 1, cause->message);
    }
}

static void sort_held(HostListing *host)
{
    if (host->next_held < host->held.length)
        qsort(host->held.at + host->next_held, host->held.length - host->next_held,
              sizeof(HeldLine), compare_held);
}

bool events_list(EventListing *listing, const TraceHost *trace, int64_t origin_ns, GError **error)
{
    g_autoptr(GString) name = escaped(listing, g_string_new(NULL), trace->name);
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GString) fields = g_string_new(NULL);
    g_autoptr(GString) held_text = g_string_new(NULL);
    g_autoptr(GPtrArray) classes = g_ptr_array_new_with_free_func(listed_class_free);
    HostListing host = {.listing = listing,
                        .origin_ns = origin_ns,
                        .host = name,
                        .text = text,
                        .fields = fields,
                        .held_text = held_text,
                        .classes = classes,
                        .stop = listing->lines >= listing->most_lines};
    const Recording *largest = trace->recordings.at;
    FOR_EACH (recording, trace->recordings)
        largest = recording->bytes > largest->bytes ? recording : largest;
    FOR_EACH (recording, trace->recordings)
        if (recording != largest)
            read_recording(&host, recording, false);
    sort_held(&host);
    if (trace->recordings.length > 0)
        read_recording(&host, largest, true);
    sort_held(&host);
    release_held(&host, INT64_MAX);
    vector_free(host.held);
    losses_merge(&listing->losses, &trace->losses);
    if (!host.error)
        return output_drain(listing->output, text, error);
    g_propagate_error(error, host.error);
    return false;
}

/* Finds the earliest event or packet. With a clock that is the first, so the read stops there. */
typedef struct {
    const Recording *recording;
    ReadSummary summary;
    GPtrArray *closures;
    bool stop;
} Peek;

typedef struct {
    Peek *peek;
    Field time;
} PeekedClass;

static void on_peeked_event(void *closure, const Event *event)
{
    const PeekedClass *class = closure;
    int64_t time_ns = time_of(event, class->time);
    if (time_ns)
        read_summary_cover(&class->peek->summary, time_ns);
    class->peek->stop = event->time_ns != 0 || !field_exists(class->time);
}

static Binding on_peeked_class(void *data, const EventClass *class)
{
    Peek *peek = data;
    PeekedClass *peeked = g_new(PeekedClass, 1);
    *peeked = (PeekedClass){peek, time_field(class)};
    g_ptr_array_add(peek->closures, peeked);
    return (Binding){on_peeked_event, peeked};
}

static bool attempt_peek(ReaderKind reader, void *data, GError **error)
{
    Peek *peek = data;
    peek->stop = false;
    return recording_read(peek->recording, reader,
                          &(EventSink){.bind = on_peeked_class, .data = peek, .stop = &peek->stop},
                          &peek->summary, error);
}

int64_t events_find_origin(const TraceHosts *hosts, ReaderKind reader)
{
    g_autoptr(GPtrArray) closures = g_ptr_array_new_with_free_func(g_free);
    Peek peek = {.closures = closures};
    for (size_t i = 0; i < hosts->length && !cancel_requested(); i++) {
        FOR_EACH (recording, hosts->at[i].recordings) {
            peek.recording = recording;
            reader_try(reader, attempt_peek, &peek, NULL);
        }
    }
    losses_clear(&peek.summary.losses);
    return peek.summary.begin_ns;
}

bool events_begin(EventListing *listing, GError **error)
{
    if (listing->mode == PRINT_TEXT || listing->mode == PRINT_JSON)
        return true;
    const RowMarks marks = row_marks(listing);
    g_autofree char *headings =
        g_strjoin(marks.between, "time", "host", "pid", "tid", "name", "fields", NULL);
    g_autoptr(GString) text = g_string_new(listing->mode == PRINT_HTML ? "<table>\n" : "");
    g_string_append_printf(text, "%s%s%s", marks.open, headings, marks.close);
    if (listing->mode == PRINT_MARKDOWN)
        g_string_append(text, "|--:|---|--:|--:|---|---|\n");
    return output_drain(listing->output, text, error);
}

bool events_end(EventListing *listing, GError **error)
{
    g_autoptr(GString) text = g_string_new(listing->mode == PRINT_HTML ? "</table>\n" : "");
    return output_drain(listing->output, text, error);
}
