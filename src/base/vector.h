/* vector.h: typed arrays that grow. Unlike GArray they are checked by the compiler, appended to
 * inline, and may pass 2^32 bytes. A zeroed vector is empty. */
#pragma once
#include "base/common.h"

#include <stdlib.h>

#define VECTOR(Type)             \
    struct {                     \
        Type *at;                \
        size_t length, capacity; \
    }

/* Returns `items` moved to a block that holds at least `wanted`, and updates `capacity`. */
void *vector_grow(void *items, size_t *capacity, size_t wanted, size_t item_size);

#define vector_reserve(v, wanted)                                                              \
    (G_UNLIKELY((wanted) > (v).capacity)                                                       \
         ? (void)((v).at =                                                                     \
                      vector_grow((v).at, &(v).capacity, wanted, sizeof(__typeof__(*(v).at)))) \
         : (void)0)

/* Appends an item that the caller must fill, and returns its address. */
#define vector_append(v) (vector_reserve(v, (v).length + 1), &(v).at[(v).length++])

/* Appends a value, which may be a compound literal, and returns the new item's address. */
#define vector_push(v, ...)                          \
    __extension__({                                  \
        __typeof__(*(v).at) pushed_ = (__VA_ARGS__); \
        __typeof__((v).at) slot_ = vector_append(v); \
        *slot_ = pushed_;                            \
        slot_;                                       \
    })

/* Lengthens the vector with zeroed items, if it is shorter than `wanted`. */
#define vector_extend(v, wanted)                                                                  \
    do {                                                                                          \
        size_t wanted_ = (wanted);                                                                \
        if (wanted_ > (v).length) {                                                               \
            vector_reserve(v, wanted_);                                                           \
            memset((v).at + (v).length, 0, (wanted_ - (v).length) * sizeof(__typeof__(*(v).at))); \
            (v).length = wanted_;                                                                 \
        }                                                                                         \
    } while (0)

#define vector_remove(v, index)                                    \
    ((v).length--, memmove((v).at + (index), (v).at + (index) + 1, \
                           ((v).length - (index)) * sizeof(__typeof__(*(v).at))))

#define vector_last(v) ((v).at[(v).length - 1])
#define vector_bytes(v) ((v).length * sizeof(__typeof__(*(v).at)))
#define vector_free(v) (g_free((v).at), (v).at = NULL, (v).length = (v).capacity = 0)
#define vector_sort(v, compare) \
    ((v).length > 1 ? qsort((v).at, (v).length, sizeof(__typeof__(*(v).at)), compare) : (void)0)

/* Declares `item` as a pointer to each element in turn. The vector must not grow meanwhile. */
#define FOR_EACH(item, v) \
    for (__typeof__(*(v).at) *item = (v).at; (item) && (item) < (v).at + (v).length; (item)++)

typedef VECTOR(uint32_t) IndexVector;
