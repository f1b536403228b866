/* picture.h: what the flame graph and the HTML report share. */
#pragma once
#include "analysis/report.h"

/* Returns what a picture is of: the experiments, and the selection in force. */
char *picture_subject(const Report *report, bool is_compared);

/* As printf, but `format` is markup and the arguments are text, which it escapes. It knows %s, %d,
 * and %g for a coordinate; these read the same in every locale. */
void markup_printf(GString *out, const char *format, ...) G_GNUC_PRINTF(2, 3);
