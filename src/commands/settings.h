/* settings.h: what commands have set. Specs stay text, so that they follow the open traces. */
#pragma once
#include "analysis/metric-table.h"
#include "report/print.h"

typedef enum { SELECT_HOST, SELECT_PROCESS, SELECT_THREAD, SELECT_DEVICE, SELECT_COUNT } SelectKind;

typedef struct {
    char *list;   /* As the user wrote it, or NULL for all. */
    char *filter; /* What it stands for. */
} Select;

/* Texts are NULL while unset, and lists are NULL or NULL-terminated. */
typedef struct {
    Catalog *catalog;
    char *metrics, *sort;
    char *default_metrics, *default_sort;
    char *call_metrics, *call_sort;
    size_t limit;
    double percent_limit;
    NameStyle style;
    PrintMode mode;
    char delimiter;
    CompareMode compare;
    HeatScale heat;
    bool goes_on_after_errors;

    char *filter;
    Select selects[SELECT_COUNT];
    TimeRange range; /* It owns its `frame`. */
    char *range_text;
    char **renames, **definitions;
    char **backends;
    char **levels; /* By back end: the level of `tally` that the user gave it, or "". */
} Settings;

void settings_init(Settings *settings);
void settings_clear(Settings *settings);

/* Replaces a text with a copy of `value`, which may be NULL. */
void setting_assign(char **setting, const char *value);
void setting_append(char ***list, const char *value);

/* Fill empty lists with the columns and the sort in force. */
void settings_columns(const Settings *settings, const SpecContext *context, MetricList *columns);
void settings_sort(const Settings *settings, const SpecContext *context, const MetricList *columns,
                   MetricList *keys);

/* The same for a view of call paths or of groups. */
void settings_derive(const Settings *settings, const SpecContext *context, Derivation derivation,
                     MetricList *columns, MetricList *keys);

/* What call paths may be sorted by: their columns, and the sum of both halves of time. */
void settings_sortable(const MetricList *columns, MetricList *sortable);

/* Returns the filter joined with the selections, or NULL. */
char *settings_filter(const Settings *settings);

/* Returns the commands that narrow reports, for their titles, or NULL. */
char *settings_selection(const Settings *settings);

/* Returns the query of all call paths. It borrows `filter`, and the settings' texts. */
Query settings_query(const Settings *settings, const char *filter);

/* Whether the print mode is one whose text is translated. */
static inline bool settings_are_for_people(const Settings *settings)
{
    return settings->mode != PRINT_JSON && settings->mode != PRINT_CSV;
}

/* "host", "process", "thread" or "device". */
const char *select_key(SelectKind kind);
