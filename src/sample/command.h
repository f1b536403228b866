/* command.h: runs the user's command as if thapi-sample were not between it and its parent. */
#pragma once
#include "base/common.h"

#include <signal.h>

/* What we inherited and must change, to give back to the command. */
typedef struct {
    sigset_t mask;
    struct sigaction on_child;
} Inheritance;

/* Call it first, before any file is opened or child is started. */
void command_prepare(Inheritance *inheritance);

/* Returns the exit status as a shell gives it. Signals are passed on while the command runs, and
 * stay blocked after it. */
int command_run(char *const *argv, const Inheritance *inheritance);

/* Closes the inherited descriptors but standard error. Pipes and launchers learn that the command
 * has ended when the last copy of a descriptor is closed. */
void command_release_descriptors(void);
