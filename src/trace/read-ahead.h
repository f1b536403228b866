/* read-ahead.h: a thread that reads a stream's next block while the last is being decoded. */
#pragma once
#include "base/common.h"

/* Part of a file. BLOCK_SLACK_BYTES zero bytes follow its data. A zeroed one is empty. */
typedef struct {
    uint8_t *data;
    size_t capacity, size;
    const char *path;
    uint64_t offset;
} FileBlock;

enum { BLOCK_SLACK_BYTES = 32 };

/* Fills the block with up to `size` bytes; with fewer if the file ends or cannot be read. */
void file_block_read(FileBlock *block, const char *path, uint64_t offset, size_t size);

typedef struct ReadAhead ReadAhead;

/* Has a block for each of `count` streams. Returns NULL if no thread can be had. */
ReadAhead *read_ahead_new(size_t count);
void read_ahead_free(ReadAhead *ahead);

/* Waits for the stream's last request, and returns its block, which the caller may swap. */
FileBlock *read_ahead_take(ReadAhead *ahead, size_t stream);

/* The stream's block must have been taken. `path` must outlive the thread. */
void read_ahead_request(ReadAhead *ahead, size_t stream, const char *path, uint64_t offset,
                        size_t size);
