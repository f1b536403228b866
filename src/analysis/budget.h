/* budget.h: checks a metric against a limit, for continuous integration. */
#pragma once
#include "analysis/aligned.h"

typedef struct {
    MetricColumn column;
    GRegex *names;   /* NULL for <Total>. */
    bool is_change;  /* The limit is on the change from the first run to the last... */
    bool is_percent; /* ...in percent of the first. */
    double limit, floor;
    const char *limit_text;
} Budget;

typedef struct {
    Row row;
    Value before, after;
    const char *fault; /* Translatable: why it fails whatever its value; or NULL. */
    bool passes;
} Check;

typedef VECTOR(Check) Checks;

/* Reads "[REGEX] max VALUE [over FLOOR]" for `budget->column`. It borrows the words. */
bool budget_parse(const char *const *words, Budget *budget, GError **error);
void budget_clear(Budget *budget);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Budget, budget_clear)

/* Checks the last run of the question. The checks are in order of name, and borrow from `texts`. */
bool budget_check(const Budget *budget, const Question *question, Report *texts, Checks *checks,
                  GError **error);

/* Adds a PASS or FAIL line and a row of a table for each; or, for one alone in JSON, its fields. */
void budget_add_checks(Report *report, const Budget *budget, const Check *checks, size_t count,
                       bool as_fields);
