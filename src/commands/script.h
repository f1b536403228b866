/* script.h: commands as lines of text: scripts, piped input, rc files and the shell's input. */
#pragma once
#include "commands/command.h"

/* Runs one line. An empty one, or a comment, does nothing. */
bool script_run_line(Analyzer *analyzer, const char *line, GError **error);

/* Runs a file, or standard input for "-". An error names the file and the line. */
bool script_run_file(Analyzer *analyzer, const char *path, GError **error);

/* Runs the system's thapirc, then ~/.thapirc, then ./.thapirc. Mistakes draw warnings. */
void script_run_rc_files(Analyzer *analyzer);

/* Deals with a failed command as `onerror` says. Returns true, having printed and cleared the
 * error, if the next command may run. */
bool script_goes_on(Analyzer *analyzer, GError **error);
