/* output.h: writes a file whole or not at all. A device or a pipe is written in place. */
#pragma once
#include "base/common.h"

#include <stdio.h>

typedef struct Output Output;

typedef enum { OUTPUT_REPLACE, OUTPUT_APPEND } OutputMode;

/* The path "-" is standard output and "--" standard error. */
Output *output_open(const char *path, OutputMode mode, GError **error);

/* Starts `command` through the shell and writes to its input. */
Output *output_open_pager(const char *command, GError **error);

FILE *output_stream(const Output *output);

/* Whether it is a regular file, rather than a device or a pipe. */
bool output_is_file(const Output *output);

/* Returns false once a write has failed or Ctrl-C was pressed. Long writers call it. */
bool output_check(Output *output, GError **error);

/* Writes and empties `text`, then checks as above. */
bool output_drain(Output *output, GString *text, GError **error);

/* The same, but only once `text` is worth a write. */
static inline bool output_drain_if_full(Output *output, GString *text, GError **error)
{
    return text->len < 60000 || output_drain(output, text, error);
}

/* Makes what was written the file's content. Freeing an output without this undoes the writes. */
bool output_commit(Output *output, GError **error);
void output_free(Output *output);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Output, output_free)
