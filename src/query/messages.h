/* messages.h: queries and unfinished trees as they travel between ranks of one build. */
#pragma once
#include "query/query.h"

/* Packs the query as one for a single experiment. */
GVariant *query_pack(const Query *query, size_t experiment);

/* The query's texts lie in `packed`. Its lists are added to `lists`, to be freed with g_free(). */
Query query_unpack(GVariant *packed, GPtrArray *lists);

GVariant *tree_pack(const Tree *tree);
Tree *tree_unpack(GVariant *packed);
