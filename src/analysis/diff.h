/* diff.h: did a change help? */
#pragma once
#include "analysis/aligned.h"

/* Adds the verdict on the question's two runs: wall time, joules and watts, before and after. */
bool diff_add_verdict(Report *report, const Question *question, unsigned recorded, GError **error);
