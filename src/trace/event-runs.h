/* event-runs.h: lets hosts share the work of locating their event classes. The metadata of a job's
 * hosts differs in its head, and then has the same megabyte of event declarations. */
#pragma once
#include "trace/description.h"

/* If a known run of declarations begins at `at`, adds them and returns its end. Else NULL. */
const char *event_run_recall(Description *description, const char *at);

/* Remembers the text [start, end), which declares the description's events from `first` on. */
void event_run_remember(const Description *description, size_t first, const char *start,
                        const char *end);
