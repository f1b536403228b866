/* analyzer.h: the state that commands act on, and the ways in which they ask and answer. */
#pragma once
#include "base/output.h"
#include "commands/settings.h"

typedef enum {
    RUN_NORMALLY,
    RUN_FROM_RC, /* Only defaults are set, leniently, and no trace is loaded. */
    RUN_DRY,     /* Settings are checked, to learn what the load must keep; nothing else happens. */
} RunMode;

typedef struct {
    Settings settings;
    Experiments *experiments;
    char **paths; /* The traces to load when one is first needed. */
    bool has_loaded;
    unsigned keep, optional; /* Of Keep: what later commands will need, and what they may. */
    QualifierRules rules;    /* Of metrics; empty until needed. */

    RunMode mode;
    bool is_quiet; /* No confirmations or warnings. */
    bool is_interactive;
    unsigned script_depth;
    const char *scripts[MAX_SCRIPT_NESTING]; /* The real paths of those that are running. */
    bool is_error_located;                   /* The pending error names its file and line. */
    size_t commands_run;

    char *output_path; /* NULL for standard output. */
    OutputMode output_mode;
    Output *output; /* Open from `outfile` to its first report; a device or pipe stays open. */

    bool has_printed; /* To the current output, so a blank line goes before the next text. */

    bool should_quit, has_failed, is_over_budget;
} Analyzer;

Analyzer *analyzer_new(void);
void analyzer_free(Analyzer *analyzer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Analyzer, analyzer_free)

/* Loads the traces, unless that is done; fails if none is open. Does nothing outside RUN_NORMALLY.
 */
bool analyzer_load(Analyzer *analyzer, GError **error);

/* Opens more traces, or others, and says what they lack. */
bool analyzer_open(Analyzer *analyzer, const char *const *paths, bool replace, GError **error);

/* Call when the open experiments have changed. */
void analyzer_forget_rules(Analyzer *analyzer);

/* Warns of each experiment, from index `first` on, in which no process has a rank. */
void analyzer_check_ranks(const Analyzer *analyzer, size_t first);

/* Reads specs against the open traces; before any are loaded, as if they had everything. */
SpecContext analyzer_spec_context(Analyzer *analyzer);

/* Prints a confirmation to standard error. */
void analyzer_confirm(const Analyzer *analyzer, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Returns a report that names the experiments; with `is_filtered`, the selection too. */
Report *analyzer_new_report(const Analyzer *analyzer, const char *name, bool is_filtered);

/* Prints to the current output in the current mode, through $PAGER if it is long. */
bool analyzer_print(Analyzer *analyzer, const Report *report, GError **error);

/* For commands that stream: returns the current output, to be given back to analyzer_end_output().
 * With `is_done` false, that undoes what was written to a file, and returns false. */
Output *analyzer_begin_output(Analyzer *analyzer, GError **error);
bool analyzer_end_output(Analyzer *analyzer, bool is_done, GError **error);

/* Opens a file that a command writes, unless it lies in a trace. */
Output *analyzer_open_file(const Analyzer *analyzer, const char *path, OutputMode mode,
                           GError **error);

PrintStyle analyzer_print_style(const Analyzer *analyzer);

/* What the settings ask for, ready for metric_table_add(). Change `request` as needed. */
typedef struct {
    TableRequest request;
    MetricList columns, sort_keys;
    unsigned recorded;
    char *filter;
    Run *runs;
} Inquiry;

/* For the function list: SHAPE_PATHS and VIEW_FUNCTIONS. An inquiry must not be copied. */
void inquiry_init(Inquiry *inquiry, Analyzer *analyzer);

/* Takes the derived columns and sort, and VIEW_TREE; for DERIVE_INDEX, SHAPE_GROUPS too. */
void inquiry_derive(Inquiry *inquiry, Analyzer *analyzer, Derivation derivation);

/* Compares the experiments, whatever `compare` says. */
void inquiry_compare(Inquiry *inquiry, CompareMode mode);

void inquiry_clear(Inquiry *inquiry);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Inquiry, inquiry_clear)
