/* command.h: the command table. Dispatch, help, completion, the reference and the rc check read it.
 */
#pragma once
#include "commands/analyzer.h"

typedef struct Command Command;

typedef struct {
    const Command *command;
    const char *const *words; /* The arguments; NULL-terminated. */
    size_t count;
} Arguments;

typedef enum {
    NEEDS_TRACE = 1 << 0, /* The traces are loaded before it runs. */
    IS_SETTING =
        1 << 1, /* With arguments it only changes the settings, and so can be checked dry. */
    IN_RC = 1 << 2,
    TAKES_REST = 1 << 3, /* In a script its last argument is the rest of the line. */
    USES_METRICS =
        1 << 4, /* What it needs follows from the metrics, the filter and the time range. */
    IS_EVERYDAY = 1 << 5,
    IS_OPTION = 1 << 6,     /* Alone on the command line, it leaves the overview and the shell. */
    KEEPS_IF_ROOM = 1 << 7, /* It does without its `keep` on a huge host. */
} CommandTrait;

typedef enum {
    COMPLETE_NOTHING,
    COMPLETE_PATH,
    COMPLETE_METRICS,
    COMPLETE_SORT,
    COMPLETE_FUNCTION,
    COMPLETE_KEY,
    COMPLETE_INDEX,
    COMPLETE_COUNTER,
    COMPLETE_COMMAND,
} Completion;

enum { MANY = 1000 };

struct Command {
    const char *name;
    const char *usage; /* Its arguments. */
    const char *help;  /* One line; translatable. */
    bool (*run)(Analyzer *analyzer, const Arguments *arguments, GError **error);
    unsigned least_arguments, most_arguments;
    unsigned traits;
    unsigned keep; /* Of Keep: what it always needs, so that the first load can keep it. */
    Completion completion;
    const char *const *choices; /* Words to complete, NULL-terminated; or NULL. */
    const char *alias;
    const char *details; /* More for `help COMMAND`; translatable, or NULL. */
    int variant;         /* For rows that share `run`. */
};

/* Each file of commands has one such table, which ends with a NULL name. */
typedef struct {
    const char *title; /* Translatable. */
    const Command *commands;
} CommandGroup;

/* Ends with a NULL title. */
extern const CommandGroup command_groups[];

/* A word stands for a command, and an index table's name for `indxobj` and its argument. */
typedef struct {
    const Command *command;
    const char *implied; /* Or NULL. */
} Resolved;

/* Ignores case and takes a unique prefix. An error lists the candidates, or offers the nearest. */
bool command_resolve(const Settings *settings, const char *word, Resolved *resolved,
                     GError **error);

/* Returns "NAME USAGE". */
char *command_synopsis(const Command *command);

/* Checks the number of arguments and where the command stands, loads if need be, and runs it. */
bool command_run(Analyzer *analyzer, Resolved resolved, const char *const *words, GError **error);

#define COMMAND(name)                                                                            \
    static bool name(Analyzer *analyzer G_GNUC_UNUSED, const Arguments *arguments G_GNUC_UNUSED, \
                     GError **error G_GNUC_UNUSED)

/* Prints a report of one setting, for a command that is given no argument. */
bool show_setting(Analyzer *analyzer, const Arguments *arguments, const char *value,
                  GError **error);

/* Adds the inquiry's table under the title "WHAT sorted by metric: ...". */
Table *add_sorted_table(Report *report, const Inquiry *inquiry, const char *what, GError **error);

/* Returns the names of all functions, sorted. */
char **analyzer_function_names(Analyzer *analyzer, GError **error);

/* Fails, and offers the nearest name, unless some function has this one. */
bool analyzer_check_function(Analyzer *analyzer, const char *name, GError **error);

/* What the overview keeps. */
#define OVERVIEW_KEEP KEEP_ACTIVITY

/* Fails unless the text is a condition that the open traces can answer. */
bool filter_check(const Analyzer *analyzer, const char *filter, GError **error);
