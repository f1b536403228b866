/* header.h: how an experiment was recorded and read, and what it lacks. */
#pragma once
#include "analysis/report.h"
#include "experiment/experiment.h"

void header_fill(Report *report, const Experiment *experiment, const LoadOptions *options);

/* Returns such as "default, sampling", untranslated. */
char *tracing_mode_text(unsigned mode);
