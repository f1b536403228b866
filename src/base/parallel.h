/* parallel.h: runs independent pieces of work on threads, with a progress bar. */
#pragma once
#include "base/common.h"

/* Does piece `index` as worker number `worker`. */
typedef bool (*Work)(size_t index, unsigned worker, void *data, GError **error);

/* Returns the number of CPUs that this process may run on. */
unsigned parallel_cpu_count(void);

/* Does pieces 0 to `count` - 1 on up to `jobs` threads, the caller's among them. Stops at a
 * failure, and gives the error of the first piece that failed. */
bool parallel_for(size_t count, unsigned jobs, Work work, void *data, GError **error);

/* Whether the running parallel_for() leaves enough of its jobs unused for each piece to take one.
 */
bool parallel_has_spare_jobs(void);

/* One bar per process, drawn on a terminal once the work has taken a second. Any thread may
 * advance it. */
void progress_begin(uint64_t total_bytes);
void progress_advance(uint64_t bytes);
void progress_end(void);
