/* lines.h: reads the text files that users write. They are UTF-8; a byte-order mark and any of
 * the three line ends read like a clean file. */
#pragma once
#include "base/common.h"

#include <stdio.h>

typedef struct {
    FILE *stream;
    char *name;
    unsigned number; /* Of the line last read. */
    GString *line;
    bool after_return;
} LineReader;

/* The path "-" is standard input. */
bool line_reader_open(LineReader *reader, const char *path, GError **error);

/* Returns the next line without its end, valid until the next call. Returns NULL at the end of
 * the file, or with `error` set. */
char *line_reader_next(LineReader *reader, GError **error);

/* Puts "FILE:LINE: " before the error's message. Returns false. */
bool line_reader_locate(const LineReader *reader, GError **error);

void line_reader_close(LineReader *reader);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LineReader, line_reader_close)
