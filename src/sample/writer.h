/* writer.h: writes records as a CTF 1.8 trace that is whole whenever the process dies. */
#pragma once
#include "sample/record.h"

typedef struct Writer Writer;

/* The clock of all records: CLOCK_MONOTONIC, as in LTTng. */
int64_t writer_now_ns(void);

/* Whether `root` holds a recording of the host. */
bool writer_has_recorded(const char *root, const char *host);

/* Begins a new recording under `root`/`host`. Errors here and below are of G_FILE_ERROR. */
Writer *writer_open(const char *root, const char *host, GError **error);

/* Keeps the record until the next flush. Times must not fall. */
void writer_add(Writer *writer, int64_t time_ns, const Record *record);

/* After a failure the trace holds the packets that fitted, and the writer can only be freed. */
bool writer_flush(Writer *writer, GError **error);

void writer_free(Writer *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Writer, writer_free)
