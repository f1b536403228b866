/* cxi.h: tells the counters of network cards apart, in raw traces and in the interval form. */
#pragma once
#include "backends/backend.h"

typedef struct {
    Field sampler, interface, counter, value;
} CxiFields;

CxiFields cxi_fields(const EventClass *class);

/* Returns the event's counter among those of `facts`, which it adds if `index` lacks it. */
Counter *cxi_counter(IdMap *index, HostFacts *facts, const CxiFields *fields, const Event *event);
