/* tally.h: iprof's summary: calls by level of back end, device operations, and memory traffic. */
#pragma once
#include "analysis/report.h"
#include "query/query.h"

typedef struct {
    Query query; /* Its keys and shape are ignored. */
    /* NULL, or by back end of the query: the level that the user gave it, or "". */
    const char *const *levels;
    size_t limit; /* Of the rows of each table; or 0. */
} TallyRequest;

bool tally_fill(Report *report, Experiments *experiments, const TallyRequest *request,
                GError **error);
