#include "base/vector.h"

void *vector_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
    *capacity = MAX(wanted, MAX(*capacity * 2, 4));
    return g_realloc_n(items, *capacity, item_size);
}
