/* export-spans.c: a CSV row per call or operation. */
#include "base/escape.h"
#include "report/export.h"
#include "report/raw.h"

/* Deep stacks have long paths, so the cache starts afresh at this size. */
enum { MOST_CACHED_BYTES = 1 << 26 };

typedef struct {
    size_t offset, size; /* In `prefixes`; the size is 0 while there is none. */
} Prefix;

typedef struct {
    Output *output;
    GString *text;
    bool names_experiments;
    const Experiment *experiment;
    /* The fields up to the path are the same for all records of a cell. */
    GString *prefixes;
    VECTOR(Prefix) by_cell;
} SpanWriter;

static void forget_prefixes(SpanWriter *writer)
{
    g_string_truncate(writer->prefixes, 0);
    writer->by_cell.length = 0;
}

static bool begin_host(void *data, const Experiment *experiment, const Host *host G_GNUC_UNUSED,
                       const Ramp *range G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    SpanWriter *writer = data;
    writer->experiment = experiment;
    forget_prefixes(writer);
    return true;
}

static void append_text(GString *out, const char *text)
{
    escape_csv(out, text, ',');
    g_string_append_c(out, ',');
}

static void append_number(GString *out, bool is_known, int64_t number)
{
    if (is_known)
        append_integer(out, number);
    g_string_append_c(out, ',');
}

static void append_path(GString *out, const Tree *paths, uint32_t node)
{
    IndexVector stack = {0};
    g_autoptr(GString) path = g_string_new(NULL);
    for (; node != 0; node = paths->nodes.at[node].parent)
        vector_push(stack, node);
    while (stack.length > 0) {
        g_string_append(path, tree_label_of(paths, stack.at[--stack.length])->text);
        g_string_append(path, stack.length > 0 ? " > " : "");
    }
    vector_free(stack);
    append_text(out, path->str);
}

static Prefix make_prefix(SpanWriter *writer, const Record *record)
{
    const HostFacts *facts = host_facts(record->host);
    const Cell *cell = record->cell;
    const Thread *thread = cell->thread == NO_INDEX ? NULL : &facts->threads.at[cell->thread];
    const Place *place = cell->place == NO_INDEX ? NULL : &facts->places.at[cell->place];
    const Label *label = tree_label_of(record->paths, record->node);
    GString *out = writer->prefixes;
    size_t offset = out->len;
    if (writer->names_experiments)
        append_text(out, writer->experiment->name);
    append_text(out, facts->name);
    append_number(out, thread, thread ? facts->processes.at[thread->process].pid : 0);
    append_number(out, thread, thread ? thread->tid : 0);
    append_number(out, thread, thread ? record->host->first_thread + thread->order : 0);
    append_number(out, place, place ? facts->devices.at[place->device].number : 0);
    append_number(out, place && place->tile != WHOLE_CARD, place ? place->tile : 0);
    append_text(out, kind_name(label->kind));
    append_text(out, label->text);
    append_path(out, record->paths, record->node);
    return (Prefix){offset, out->len - offset};
}

static bool write_record(void *data, const Record *record, GError **error)
{
    SpanWriter *writer = data;
    if (G_UNLIKELY(writer->prefixes->len > MOST_CACHED_BYTES))
        forget_prefixes(writer);
    vector_extend(writer->by_cell, (size_t)record->span->cell + 1);
    Prefix *prefix = &writer->by_cell.at[record->span->cell];
    if (G_UNLIKELY(prefix->size == 0))
        *prefix = make_prefix(writer, record);

    char *at = raw_begin(writer->text, prefix->size + (size_t)4 * RAW_NUMBER_BYTES);
    at = raw_bytes(at, writer->prefixes->str + prefix->offset, prefix->size);
    if (record->start_ns < 0)
        *at++ = '-';
    at = raw_unsigned(at, (uint64_t)ABS(record->start_ns));
    *at++ = ',';
    if (record->is_frame || record->span->counts & COUNTS_DURATION ||
        record->end_ns > record->start_ns)
        at = raw_unsigned(at, (uint64_t)(record->end_ns - record->start_ns));
    *at++ = ',';
    if (record->span->counts & COUNTS_BYTES)
        at = raw_unsigned(at, record->bytes);
    *at++ = ',';
    raw_end(writer->text, at);
    if (record_has_energy(record))
        append_fixed(writer->text, record->energy_uj, 6);
    g_string_append_c(writer->text, '\n');
    return output_drain_if_full(writer->output, writer->text, error);
}

bool export_spans(Experiments *experiments, const Query *query, Output *output, GError **error)
{
    g_autoptr(GString) text = g_string_new(experiments->list.length > 1 ? "experiment," : "");
    g_autoptr(GString) prefixes = g_string_new(NULL);
    SpanWriter writer = {output, text, text->len > 0, .prefixes = prefixes};
    g_string_append(text,
                    "host,pid,tid,thread,device,tile,kind,name,path,start,duration,bytes,joules\n");
    bool is_visited =
        query_visit(experiments, query, &(RecordVisitor){begin_host, write_record, &writer}, error);
    vector_free(writer.by_cell);
    return is_visited && output_drain(output, text, error);
}
