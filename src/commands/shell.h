/* shell.h: the interactive shell. */
#pragma once
#include "commands/analyzer.h"

/* Reads commands until `quit` or the end of input. */
void shell_run(Analyzer *analyzer);

/* Returns the words that may stand for `word`, which follows `before` on the line; NULL if paths
 * should be offered. `joins` is set if more must follow the word without a blank. */
GPtrArray *complete_word(Analyzer *analyzer, const char *before, const char *word, bool *joins);
