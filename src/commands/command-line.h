/* command-line.h: the whole of the program, for each of its `main`s. */
#pragma once
#include "commands/analyzer.h"

typedef enum {
    STATUS_SUCCESS,
    STATUS_FAILED,
    STATUS_USAGE,
    STATUS_OVER_BUDGET,
    STATUS_INTERRUPTED = 130,
} ExitStatus;

/* Sets up the locale, translation and signals. */
void program_init(void);

/* Checks the whole line, then runs it. `words` are the arguments, NULL-terminated. */
ExitStatus command_line_run(Analyzer *analyzer, const char *const *words);
