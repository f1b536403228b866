#include "base/vector.h"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LEAST_HUGE_BYTES = 4 << 20 };

/* Faulting spans in page by page costs as much as making them. The advice covers the block's whole
 * mapping, which realloc() could not move if it were split. */
static void prefer_huge_pages(void *block)
{
    size_t offset = (uintptr_t)block % (size_t)sysconf(_SC_PAGESIZE);
    madvise((char *)block - offset, offset + malloc_usable_size(block), MADV_HUGEPAGE);
}

void *vector_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
    *capacity = MAX(wanted, MAX(*capacity * 2, 4));
    items = g_realloc_n(items, *capacity, item_size);
    if (*capacity * item_size >= LEAST_HUGE_BYTES)
        prefer_huge_pages(items);
    return items;
}
