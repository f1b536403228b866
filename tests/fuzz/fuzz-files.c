/* fuzz-files.c: the targets for what is recorded: metadata, streams and snapshots. */
#include "commands/script.h"
#include "experiment/snapshot-format.h"
#include "fuzz.h"
#include "trace/layout.h"

#include <sys/stat.h>

/* Between the files of a trace. seeds.py has the same. */
#define SEPARATOR "\n<next file>\n"

static void try_layout(const Type *const *structs, size_t count, const uint8_t *data, size_t size)
{
    g_autoptr(Layout) layout = layout_compile(structs, count, NULL);
    Event event;
    const uint8_t *end =
        layout ? layout_measure(layout, data, data + size, (uintptr_t)data, &event) : NULL;
    g_assert(!end || (end >= data && end <= data + size));
}

void fuzz_metadata(const uint8_t *data, size_t size)
{
    g_autoptr(GString) bytes = g_string_new_len((const char *)data, (gssize)size);
    g_string_append(bytes, "Fields are read 8 bytes at a time.");
    const uint8_t *padded = (const uint8_t *)bytes->str;
    description_free(
        description_parse(g_string_new_len(bytes->str, (gssize)size), DESCRIBE_HEAD, NULL));
    g_autoptr(Description) description =
        description_parse(g_string_new_len(bytes->str, (gssize)size), DESCRIBE_ALL, NULL);
    if (!description)
        return;
    FOR_EACH (stream, description->streams) {
        HeaderForm form;
        header_form_compile(stream->event_header, &form, NULL);
        try_layout((const Type *[]){description->packet_header, stream->packet_context}, 2, padded,
                   size);
    }
    const Type *context = description->streams.at[0].event_context;
    FOR_EACH (event, description->events) {
        EventTypes types;
        if (description_event_types(description, event, &types))
            try_layout((const Type *[]){context, types.context, types.payload}, 3, padded, size);
    }
}

/* The first byte of an input chooses the questions, so that each run is short. */
static void ask_questions(const char *path, uint8_t choice)
{
    static const char *const questions[] = {
        "overview",
        "header\ntally\nunfinished",
        "metrics ei%all\nprintmode json\nfunctions",
        "metrics e.time:i.min:i.max:i.mean:i.p95:i.wall:e.bytes\nfunctions\ncalltree inverted",
        "calltree\nphases\ncallers-callees",
        "advise\nimbalance",
        "timerange 1ms 200ms\nfunctions\nseconds",
        "counters\nseries power\nseries frequency\nseries energy 10ms",
        "tiles\nthreads\nranks\ndurations\nsizes\nresults\nlaunches",
        "export perfetto out",
        "export spans out\nexport folded out\nflamegraph out.svg",
        "events",
        "save out\nadd_exp out\ndiff",
        "filters duration > 1us && under(\"e\")\nprintmode csv\nfunctions",
        "energy_model share\nhost_list\nprocess_list\nthread_list\ndevice_list\nfsummary",
        "report out.html",
    };
    g_autoptr(Analyzer) analyzer = analyzer_of(path);
    if (!analyzer_load(analyzer, NULL))
        return;
    g_auto(GStrv) lines = g_strsplit(questions[choice % G_N_ELEMENTS(questions)], "\n", -1);
    for (char **line = lines; *line; line++) {
        g_autoptr(GError) error = NULL;
        bool is_run = script_run_line(analyzer, *line, &error);
        g_assert(is_run == !error);
    }
}

static const uint8_t *end_of_file(const uint8_t *at, const uint8_t *end)
{
    const uint8_t *found = memmem(at, (size_t)(end - at), SEPARATOR, strlen(SEPARATOR));
    return found ? found : end;
}

void fuzz_streams(const uint8_t *data, size_t size)
{
    static const char *const paths[] = {"in/metadata", "in/index/s0.idx", "in/s0", "in/s1",
                                        "in/s2",       "in/s3",           "in/s4", "in/s5"};
    if (size == 0 || mkdir("in", 0700) != 0 || mkdir("in/index", 0700) != 0)
        return;
    for (size_t i = 0, at = 1; i < G_N_ELEMENTS(paths) && at < size; i++) {
        size_t length = (size_t)(end_of_file(data + at, data + size) - data) - at;
        if (length > 0)
            write_file(paths[i], data + at, length);
        at += length + strlen(SEPARATOR);
    }
    ask_questions("in", data[0]);
}

void mutate_streams(uint8_t *data, size_t size, GRand *random)
{
    static const uint64_t extremes[] = {0,         1,         UINT64_MAX,    INT64_MAX,
                                        INT64_MIN, INT32_MAX, INT64_MAX / 2, UINT32_MAX};
    size_t first = (size_t)(end_of_file(data, data + size) - data) % MAX(size, 1);
    if (size - first <= 2 * sizeof(uint64_t))
        return;
    int32_t last = (int32_t)(size - sizeof(uint64_t));
    uint8_t *at = data + g_rand_int_range(random, (int32_t)first, last);
    const uint8_t *other = data + g_rand_int_range(random, (int32_t)first, last);
    size_t width = (size_t)1 << g_rand_int_range(random, 0, 4);
    uint64_t extreme = extremes[g_rand_int(random) % G_N_ELEMENTS(extremes)];
    uint32_t way = g_rand_int(random) % 8;
    if (way == 0)
        data[0] = (uint8_t)g_rand_int(random);
    else if (way < 3)
        memmove(at, other, width);
    else if (way < 6)
        memcpy(at, &extreme, g_rand_boolean(random) ? width : sizeof extreme);
    else
        *at = (uint8_t)g_rand_int(random);
}

/* The input is compressed here, or gzip's checksum would refuse every change. */
void fuzz_snapshots(const uint8_t *data, size_t size)
{
    if (size == 0)
        return;
    gzFile file = gzopen("in", "wb0");
    g_assert(file);
    gzwrite(file, data + 1, (unsigned)size - 1);
    gzclose(file);
    ask_questions("in", data[0]);
}
