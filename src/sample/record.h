/* record.h: the events that thapi-sample writes, and their payloads. */
#pragma once
#include "base/common.h"

typedef enum {
    /* As THAPI's sampler writes them. */
    RECORD_CARD,
    RECORD_POWER_DOMAIN,
    RECORD_ENERGY,
    RECORD_FREQUENCY_DOMAIN,
    RECORD_FREQUENCY,
    /* Our own, which backends/powercap.c reads. */
    RECORD_BEGIN,
    RECORD_END,
    RECORD_CPU_ZONE,
    RECORD_CPU_ENERGY,
    RECORD_KIND_COUNT,
} RecordKind;

enum { RECORD_MOST_BYTES = 1024 };

typedef struct {
    RecordKind kind;
    size_t size;
    uint8_t payload[RECORD_MOST_BYTES];
} Record;

/* Begin a record, then add its fields in the order in which record.c declares them. */
void record_begin(Record *record, RecordKind kind);
void record_add_u32(Record *record, uint32_t value);
void record_add_u64(Record *record, uint64_t value);
void record_add_handle(Record *record, const void *handle);
void record_add_text(Record *record, const char *text);
void record_add_struct(Record *record, const void *value, size_t size);

/* Appends the TSDL of every kind of record. An event's id is its kind. */
void record_declare_all(GString *metadata);
