/* sysman.c: the energy and frequency of GPUs, through the Level Zero loader. */
#include "backends/ze/ze.h"
#include "base/bounds.h"
#include "sample/probe.h"

#include <dlfcn.h>
#include <level_zero/zes_api.h>

#define LOADER "libze_loader.so.1"

enum { MOST_HANDLES = MAX_DEVICES }; /* Of one kind. */

/* zes_device_ext_properties_t, which headers before 1.7 of the specification lack. */
enum { STRUCTURE_TYPE_DEVICE_EXT_PROPERTIES = 0x2d };
typedef struct {
    uint32_t stype;
    void *next;
    ze_device_uuid_t uuid;
    uint32_t type, flags;
} DeviceExtension;

/* zesInit, zesDriverGet and zesDeviceGet have the signatures of the core's functions. */
typedef struct {
    __typeof__(zeInit) *init;
    __typeof__(zeDriverGet) *get_drivers;
    __typeof__(zeDeviceGet) *get_devices;
} Entry;

typedef struct {
    void *loader;
    Probes *probes;
    bool is_standalone;  /* Begun by zesInit. */
    const char *failure; /* The first reason why an energy counter is missing. */
} Search;

/* The loader's function of this name, or NULL. */
#define FIND(search, function) ((__typeof__(function) *)dlsym((search)->loader, #function))

#define CALL(function, ...) \
    ((function) ? (function)(__VA_ARGS__) : ZE_RESULT_ERROR_UNSUPPORTED_FEATURE)

/* Asks a function for the number of handles, and then for the handles. Yields its result. */
#define ENUMERATE(count, handles, function, ...)                              \
    __extension__({                                                           \
        (count) = 0;                                                          \
        ze_result_t counted_ = CALL(function, ##__VA_ARGS__, &(count), NULL); \
        (count) = MIN(count, MOST_HANDLES);                                   \
        counted_ == ZE_RESULT_SUCCESS && (count) > 0                          \
            ? CALL(function, ##__VA_ARGS__, &(count), handles)                \
            : counted_;                                                       \
    })

typedef struct {
    zes_device_handle_t card;
    void *handle;
    uint32_t index;
    __typeof__(zesPowerGetEnergyCounter) *get_energy;
    __typeof__(zesFrequencyGetState) *get_frequency;
} Domain;

static const char *describe(ze_result_t result)
{
    if (result == ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS)
        return _("no permission");
    if (result == ZE_RESULT_ERROR_DEVICE_LOST)
        return _("the device was lost");
    const char *name = ze_result_name((int32_t)result);
    char number[16];
    g_snprintf(number, sizeof number, "%#x", (unsigned)result);
    return name ? name : g_intern_string(number);
}

static ProbeStatus finish_sample(const Domain *domain, ze_result_t result, RecordKind kind,
                                 const void *value, size_t size, Sample *sample)
{
    if (result != ZE_RESULT_SUCCESS) {
        sample->cause = describe(result);
        return result == ZE_RESULT_ERROR_DEVICE_LOST ? PROBE_LOST : PROBE_FAILED;
    }
    record_begin(&sample->record, kind);
    record_add_handle(&sample->record, domain->card);
    record_add_handle(&sample->record, domain->handle);
    record_add_u32(&sample->record, domain->index);
    record_add_struct(&sample->record, value, size);
    return PROBE_READ;
}

static ProbeStatus read_energy(void *source, Sample *sample)
{
    const Domain *domain = source;
    zes_power_energy_counter_t counter = {0};
    ze_result_t result = domain->get_energy(domain->handle, &counter);
    sample->energy_uj = counter.energy;
    sample->stamp_us = counter.timestamp;
    return finish_sample(domain, result, RECORD_ENERGY, &counter, sizeof counter, sample);
}

static ProbeStatus read_frequency(void *source, Sample *sample)
{
    const Domain *domain = source;
    zes_freq_state_t state = {.stype = ZES_STRUCTURE_TYPE_FREQ_STATE};
    ze_result_t result = domain->get_frequency(domain->handle, &state);
    return finish_sample(domain, result, RECORD_FREQUENCY, &state, sizeof state, sample);
}

/* Returns why the domain cannot be read, or NULL. */
static const char *add_domain(Search *search, Domain domain, CounterId id, const void *properties,
                              size_t size)
{
    bool is_energy = id.kind == COUNTER_ENERGY;
    domain.get_energy = FIND(search, zesPowerGetEnergyCounter);
    domain.get_frequency = FIND(search, zesFrequencyGetState);
    if (is_energy ? !domain.get_energy : !domain.get_frequency)
        return describe(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE);
    Domain *source = g_new(Domain, 1);
    *source = domain;
    Probe probe = {id, is_energy ? read_energy : read_frequency, source};
    record_begin(&probe.properties, is_energy ? RECORD_POWER_DOMAIN : RECORD_FREQUENCY_DOMAIN);
    record_add_handle(&probe.properties, domain.card);
    record_add_handle(&probe.properties, domain.handle);
    record_add_struct(&probe.properties, properties, size);
    return probes_add(search->probes, &probe);
}

static int32_t tile_of(ze_bool_t on_subdevice, uint32_t subdevice)
{
    return on_subdevice ? (int32_t)(subdevice & INT32_MAX) : WHOLE_CARD;
}

static void note_failure(Search *search, const char *cause)
{
    if (!search->failure)
        search->failure = cause;
}

static bool succeeded(Search *search, ze_result_t result)
{
    if (result != ZE_RESULT_SUCCESS)
        note_failure(search, describe(result));
    return result == ZE_RESULT_SUCCESS;
}

static void add_power_domains(Search *search, zes_device_handle_t card, uint32_t device)
{
    zes_pwr_handle_t handles[MOST_HANDLES];
    uint32_t count = 0;
    if (!succeeded(search,
                   ENUMERATE(count, handles, FIND(search, zesDeviceEnumPowerDomains), card)))
        return;
    for (uint32_t i = 0; i < count; i++) {
        zes_power_properties_t properties = {.stype = ZES_STRUCTURE_TYPE_POWER_PROPERTIES};
        if (!succeeded(search, CALL(FIND(search, zesPowerGetProperties), handles[i], &properties)))
            continue;
        CounterId id = {COUNTER_ENERGY, device,
                        tile_of(properties.onSubdevice, properties.subdeviceId)};
        note_failure(search, add_domain(search, (Domain){card, handles[i], i}, id, &properties,
                                        sizeof properties));
    }
}

static void add_frequency_domains(Search *search, zes_device_handle_t card, uint32_t device)
{
    zes_freq_handle_t handles[MOST_HANDLES];
    uint32_t count = 0;
    if (ENUMERATE(count, handles, FIND(search, zesDeviceEnumFrequencyDomains), card) !=
        ZE_RESULT_SUCCESS)
        return;
    for (uint32_t i = 0; i < count; i++) {
        zes_freq_properties_t properties = {.stype = ZES_STRUCTURE_TYPE_FREQ_PROPERTIES};
        if (CALL(FIND(search, zesFrequencyGetProperties), handles[i], &properties) !=
                ZE_RESULT_SUCCESS ||
            properties.type != ZES_FREQ_DOMAIN_GPU)
            continue;
        CounterId id = {COUNTER_FREQUENCY, device,
                        tile_of(properties.onSubdevice, properties.subdeviceId)};
        add_domain(search, (Domain){card, handles[i], i}, id, &properties, sizeof properties);
    }
}

static bool uuid_is_blank(const ze_device_uuid_t *uuid)
{
    return memcmp(uuid, &(ze_device_uuid_t){0}, sizeof *uuid) == 0;
}

static void add_card(Search *search, zes_device_handle_t card)
{
    HostFacts *facts = &search->probes->facts;
    uint32_t number = (uint32_t)facts->devices.length;
    DeviceExtension extension = {.stype = STRUCTURE_TYPE_DEVICE_EXT_PROPERTIES};
    zes_device_properties_t properties = {.stype = ZES_STRUCTURE_TYPE_DEVICE_PROPERTIES,
                                          .pNext = search->is_standalone ? &extension : NULL,
                                          .core.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
    if (!succeeded(search, CALL(FIND(search, zesDeviceGetProperties), card, &properties)))
        return;
    /* `core` is deprecated in favour of the extension, but is what readers of the trace use. */
    properties.pNext = NULL;
    if (uuid_is_blank(&properties.core.uuid))
        properties.core.uuid = extension.uuid;
    if (uuid_is_blank(&properties.core.uuid)) /* Cards must still differ. */
        memcpy(properties.core.uuid.id, &(uint32_t){number + 1}, sizeof number);
    uint32_t type = extension.type ? extension.type : (uint32_t)properties.core.type;
    int32_t tile = WHOLE_CARD;
    if ((type != 0 && type != ZE_DEVICE_TYPE_GPU) ||
        ze_device_of_uuid(facts, properties.core.uuid.id, &tile) != number)
        return; /* No GPU, or one that we have. */
    facts->devices.at[number].number = number;
    Record *record = vector_append(search->probes->cards);
    record_begin(record, RECORD_CARD);
    record_add_handle(record, card);
    record_add_u32(record, number);
    record_add_struct(record, &properties, sizeof properties);
    add_power_domains(search, card, number);
    add_frequency_domains(search, card, number);
}

static ze_result_t add_cards(Search *search, Entry entry, ze_init_flags_t flags)
{
    ze_driver_handle_t drivers[MOST_HANDLES];
    uint32_t driver_count = 0;
    ze_result_t result = CALL(entry.init, flags);
    if (result == ZE_RESULT_SUCCESS)
        result = ENUMERATE(driver_count, drivers, entry.get_drivers);
    for (uint32_t i = 0; result == ZE_RESULT_SUCCESS && i < driver_count; i++) {
        ze_device_handle_t cards[MOST_HANDLES];
        uint32_t count = 0;
        if (succeeded(search, ENUMERATE(count, cards, entry.get_devices, drivers[i])))
            for (uint32_t j = 0; j < count; j++)
                add_card(search, cards[j]);
    }
    return result;
}

bool sysman_find(Probes *probes, GError **error)
{
    /* A rank is often masked to one tile, but we want whole cards, and all of them. */
    g_unsetenv("ZE_AFFINITY_MASK");
    g_setenv("ZE_FLAT_DEVICE_HIERARCHY", "COMPOSITE", TRUE);
    g_unsetenv("ZES_ENABLE_SYSMAN");

    Search search = {dlopen(LOADER, RTLD_NOW | RTLD_LOCAL), probes, .is_standalone = true};
    if (!search.loader)
        return FAIL(error, _("cannot open the Level Zero loader: %s"), dlerror());
    Entry standalone = {dlsym(search.loader, "zesInit"), dlsym(search.loader, "zesDriverGet"),
                        dlsym(search.loader, "zesDeviceGet")};
    ze_result_t result = add_cards(&search, standalone, 0);
    if (result != ZE_RESULT_SUCCESS) { /* The loader or the driver is older than zesInit. */
        g_setenv("ZES_ENABLE_SYSMAN", "1", TRUE);
        search.is_standalone = false;
        Entry core = {FIND(&search, zeInit), FIND(&search, zeDriverGet),
                      FIND(&search, zeDeviceGet)};
        result = add_cards(&search, core, ZE_INIT_FLAG_GPU_ONLY);
    }

    if (result == ZE_RESULT_ERROR_UNINITIALIZED)
        return FAIL(error,
                    _("Level Zero found no driver, or no GPU that you have permission to use"));
    if (!succeeded(&search, result) || search.failure)
        return FAIL(error, _("Level Zero refused a request: %s"), search.failure);
    if (probes_have(probes, COUNTER_ENERGY))
        return true;
    return probes->cards.length > 0 ? FAIL(error, _("the driver offers no energy counter"))
                                    : FAIL(error, _("Level Zero found no GPU"));
}
