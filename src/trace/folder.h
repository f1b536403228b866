/* folder.h: the files of one CTF folder, and what LTTng's index says of them. */
#pragma once
#include "base/vector.h"

#define PACKET_MAGIC UINT32_C(0xC1FC1FC1)

/* Reads up to `size` bytes and closes the file again: a host has hundreds of streams, and a
 * process has few descriptors. Returns the count, or -1 with errno set. */
gssize file_read_at(const char *path, uint64_t offset, void *into, size_t size);

bool file_has_magic(const char *path);

/* Returns the names in a folder in byte order, less dot files; NULL with errno set on failure. */
GPtrArray *folder_names(const char *path);

/* What the index says of a packet. A number that old indexes lack is all ones. */
typedef struct {
    uint64_t offset, packet_bits, content_bits, begin_cycles, end_cycles, discarded, stream_class;
    uint64_t instance, sequence;
} IndexEntry;

typedef struct {
    char *path;
    uint64_t size; /* 0 for a stream that only the index names. */
    bool has_index;
    /* From the index, if it has a whole entry; else 0. */
    uint64_t indexed_size, indexed_first_cycles, indexed_class;
    IndexEntry last_indexed;
} StreamFile;

typedef VECTOR(StreamFile) StreamFiles;

/* Adds each file that may be a stream, and each that the index names. */
void folder_list_streams(const char *folder, StreamFiles *files);
void stream_files_clear(StreamFiles *files);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StreamFiles, stream_files_clear)
