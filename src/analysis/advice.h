/* advice.h: findings, ranked by what fixing them would save.
 * Joules used are not joules saved: a saving is the joules above idle, plus the whole job's
 * baseline times the wall time at stake. Work that is hidden behind other work saves no wall time.
 */
#pragma once
#include "analysis/report.h"
#include "query/query.h"

typedef struct {
    const char *rule;
    char *subject;
    char *evidence;
    const char *remedy; /* Translated. */
    char *command;      /* Shows more. */
    int64_t saved_ns;
    Value saved_joules; /* Absent without energy counters. */
} Finding;

typedef VECTOR(Finding) Findings;

/* Fills an empty list, the greatest saving first. The query gives the filter and the names. */
bool advice_find(Experiments *experiments, const Query *query, unsigned recorded,
                 Findings *findings, GError **error);
void findings_clear(Findings *findings);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Findings, findings_clear)

/* Adds the first `count` findings as a table that only programs see. */
void findings_add_table(Report *report, const char *key, const Findings *findings, size_t count);

/* Returns such as "600 ms, 288 J". */
char *finding_saving_text(const Finding *finding);

/* Fills the report of `advise`. */
bool advice_fill(Report *report, Experiments *experiments, const Query *query, unsigned recorded,
                 GError **error);

/* The same with at most `limit` findings, unless that is 0. */
void findings_add_all(Report *report, const Findings *findings, size_t limit);
