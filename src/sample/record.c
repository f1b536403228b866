#include "sample/record.h"

#define U32(name) "\t\tuint32_t _" name ";\n"
#define U64(name) "\t\tuint64_t _" name ";\n"
#define HANDLE(name) "\t\thandle_t _" name ";\n"
#define TEXT(name) "\t\tstring _" name ";\n"
/* Plain bytes, where THAPI has text: a stock babeltrace2 cuts text at its first zero. */
#define STRUCT(name) \
    U64("_" name "_val_length") "\t\tuint8_t _" name "_val[__" name "_val_length];\n"

static const struct {
    const char *name, *fields;
} declarations[RECORD_KIND_COUNT] = {
    [RECORD_CARD] = {"lttng_ust_ze_sampling:deviceProperties",
                     HANDLE("hDevice") U32("deviceIdx") STRUCT("pDeviceProperties")},
    [RECORD_POWER_DOMAIN] = {"lttng_ust_ze_sampling:powerProperties",
                             HANDLE("hDevice") HANDLE("hPowers") STRUCT("pPowerProperties")},
    [RECORD_ENERGY] = {"lttng_ust_ze_sampling:gpu_energy",
                       HANDLE("hDevice") HANDLE("hPowers") U32("domainIdx")
                           STRUCT("pEnergyCounter")},
    [RECORD_FREQUENCY_DOMAIN] = {"lttng_ust_ze_sampling:freqProperties",
                                 HANDLE("hDevice") HANDLE("hFrequency") STRUCT("pFreqProperties")},
    [RECORD_FREQUENCY] = {"lttng_ust_ze_sampling:gpu_frequency",
                          HANDLE("hDevice") HANDLE("hFrequency") U32("domainIdx")
                              STRUCT("pFreqState")},
    [RECORD_BEGIN] = {"thapi_sample:begin", U64("period_ns")},
    [RECORD_END] = {"thapi_sample:end", U32("counters_lost")},
    [RECORD_CPU_ZONE] = {"thapi_sample:cpu_zone", U32("zone") TEXT("package") TEXT("domain")},
    [RECORD_CPU_ENERGY] = {"thapi_sample:cpu_energy", U32("zone") U64("energy_uj")},
};

void record_begin(Record *record, RecordKind kind)
{
    record->kind = kind;
    record->size = 0;
}

static void add_bytes(Record *record, const void *bytes, size_t size)
{
    g_assert(size <= RECORD_MOST_BYTES - record->size);
    memcpy(record->payload + record->size, bytes, size);
    record->size += size;
}

void record_add_u32(Record *record, uint32_t value)
{
    add_bytes(record, &value, sizeof value);
}

void record_add_u64(Record *record, uint64_t value)
{
    add_bytes(record, &value, sizeof value);
}

void record_add_handle(Record *record, const void *handle)
{
    record_add_u64(record, (uintptr_t)handle);
}

void record_add_text(Record *record, const char *text)
{
    add_bytes(record, text, strlen(text) + 1);
}

void record_add_struct(Record *record, const void *value, size_t size)
{
    record_add_u64(record, size);
    add_bytes(record, value, size);
}

void record_declare_all(GString *metadata)
{
    for (unsigned kind = 0; kind < RECORD_KIND_COUNT; kind++)
        g_string_append_printf(metadata,
                               "\nevent {\n\tname = \"%s\";\n\tid = %u;\n\tstream_id = 0;\n"
                               "\tfields := struct {\n%s\t};\n};\n",
                               declarations[kind].name, kind, declarations[kind].fields);
}
