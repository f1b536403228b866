/* snapshot-format.h: what the writer and the reader of snapshots agree on. */
#pragma once
#include "experiment/pack.h"

#define ZLIB_CONST
#include <zlib.h>

#define SNAPSHOT_MAGIC "THAPISNP"

enum { SNAPSHOT_VERSION = 1, GZIP_WINDOW_BITS = 16 + MAX_WBITS };

/* Little-endian. Each host follows, in order of name: its size in 8 bytes, and a PROFILE_TYPE. */
typedef struct {
    char magic[sizeof SNAPSHOT_MAGIC - 1];
    uint32_t version, host_count;
} SnapshotHead;
