/* rank-map.h: the ranks of processes, for traces that do not record them. */
#pragma once
#include "base/common.h"

/* Reads rows of host, pid and rank, separated by blanks, commas or semicolons, with comments and a
 * heading allowed. Returns a table for experiments_map_ranks(). */
GHashTable *rank_map_read(const char *path, GError **error);
