/* sizes.h: finds in the entry of a call how many bytes it moves. */
#pragma once
#include "backends/calls.h"

/* The bytes are the product of the fields, of which one that ends in [] holds an extent. A rule
 * applies if the call has all its fields; one with none says that the size is unknown. A table ends
 * with a NULL pattern. */
typedef struct {
    const char *pattern; /* A glob for the function's name. */
    const char *fields[2];
} SizeRule;

typedef struct {
    Field factors[2];
    unsigned counts; /* 0 for a call that moves nothing. */
} Size;

Size size_describe(const SizeRule *rules, const Backend *backend, const Call *call,
                   const EventClass *class);

/* Gives the bytes to the call's frame. */
void size_measure(const Size *size, const Event *entry, Frame *frame);

/* Binds a described call of which only the bytes are needed. */
Binding size_bind(const SizeRule *rules, const Backend *backend, Loader *loader, const Call *call,
                  const EventClass *class);
