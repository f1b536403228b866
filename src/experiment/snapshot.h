/* snapshot.h: the totals of an experiment as one file. doc/scale.md gives the format. */
#pragma once
#include "base/output.h"
#include "experiment/cluster.h"

/* Writes one experiment. The same trace gives the same bytes, however it was loaded. */
bool snapshot_write(Experiments *experiments, size_t experiment, Output *output, GError **error);
extern const Task snapshot_task;

/* These add the loaded hosts to an empty experiment; some, even if they fail. */
bool snapshot_read(const char *path, Experiment *experiment, GError **error);
bool snapshot_parse(const void *bytes, size_t size, Experiment *experiment, GError **error);

/* Whether a file begins as a snapshot does. */
bool file_is_snapshot(const char *path);
