#include "trace/reader.h"

bool recording_read(const Recording *recording, ReaderKind reader, const EventSink *sink,
                    ReadSummary *summary, GError **error)
{
    if (reader != READER_BABELTRACE)
        return direct_read(recording, sink, summary, error);
#ifdef HAVE_BABELTRACE
    return babeltrace_read(recording, sink, summary, error);
#else
    return FAIL(error, _("this build has no babeltrace2"));
#endif
}

bool reader_try(ReaderKind wanted, bool (*attempt)(ReaderKind reader, void *data, GError **error),
                void *data, GError **error)
{
    if (wanted != READER_ANY)
        return attempt(wanted, data, error);
    g_autoptr(GError) lack = NULL;
    if (attempt(READER_DIRECT, data, &lack))
        return true;
    if (!error_is(lack, ERROR_UNSUPPORTED)) {
        g_propagate_error(error, g_steal_pointer(&lack));
        return false;
    }
    if (attempt(READER_BABELTRACE, data, error))
        return true;
    g_prefix_error(error, "%s; ", lack->message);
    return false;
}

void read_summary_cover(ReadSummary *summary, int64_t time_ns)
{
    summary->begin_ns = summary->begin_ns ? MIN(summary->begin_ns, time_ns) : time_ns;
    summary->end_ns = MAX(summary->end_ns, time_ns);
}
