/* cmd-summaries.c: the commands that sum a run up. */
#include "commands/command.h"

const Command summary_commands[] = {
    {0},
};
