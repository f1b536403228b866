/* driver.c: a Level Zero driver whose cards play a known power curve. The loader takes it through
 * ZE_ENABLE_ALT_DRIVERS. Under the loader's own name, it stands in for a loader with zesInit.
 *
 * TEST_ZE_CARDS  how many cards, each of two tiles
 * TEST_ZE_IDLE   the watts that each tile always draws
 * TEST_ZE_CURVE  SECONDS:WATTS,...: what the first tile draws on top; the Nth draws N times that
 * TEST_ZE_START  a file that comes to hold the CLOCK_MONOTONIC second at which the curve starts
 * TEST_ZE_QUIRK  see has_quirk() below
 *
 * A card draws 1.25 times what its tiles do. */
#include <level_zero/ze_ddi.h>
#include <level_zero/zes_ddi.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { MOST_CARDS = 8, TILES = 2, MOST_STEPS = 32, MEGAHERTZ = 1600 };

/* A card's power domains. Unlike on Intel's cards, the tiles come first. */
enum { OF_TILE_0, OF_TILE_1, OF_CARD, OF_PACKAGE, DOMAINS };

/* The handle of a card, or of one of its domains. */
typedef struct {
    unsigned card, domain;
} Object;

static struct {
    Object objects[MOST_CARDS][DOMAINS];
    unsigned cards, step_count;
    struct {
        double seconds, watts;
    } steps[MOST_STEPS];
    double idle_watts, start_s;
    const char *start_path, *quirk;
    bool has_sysman, is_standalone;
} driver;

static const char *setting(const char *name, const char *fallback)
{
    const char *value = getenv(name);
    return value ? value : fallback;
}

/* From the beginning:
 *   denied      reading energy needs a permission
 *   no-zesinit  zesInit is unsupported
 *   tiles-only  no card has a counter of its own
 *   nested      a card has a second, smaller counter of its own
 *   slow        counters move every 100 ms
 * Once the curve has started:
 *   lose        card 0 is lost
 *   crash, hang the driver does so */
static bool has_quirk(const char *name)
{
    return strcmp(driver.quirk, name) == 0;
}

static void read_settings(void)
{
    driver.cards = (unsigned)strtoul(setting("TEST_ZE_CARDS", "2"), NULL, 10) % (MOST_CARDS + 1);
    driver.idle_watts = strtod(setting("TEST_ZE_IDLE", "0"), NULL);
    driver.start_path = getenv("TEST_ZE_START");
    driver.quirk = setting("TEST_ZE_QUIRK", "");
    char *at = (char *)setting("TEST_ZE_CURVE", "");
    for (driver.step_count = 0; *at && driver.step_count < MOST_STEPS; driver.step_count++) {
        driver.steps[driver.step_count].seconds = strtod(at + (*at == ','), &at);
        driver.steps[driver.step_count].watts = strtod(at + (*at == ':'), &at);
    }
    for (unsigned card = 0; card < MOST_CARDS; card++)
        for (unsigned domain = 0; domain < DOMAINS; domain++)
            driver.objects[card][domain] = (Object){card, domain};
}

static bool has_started(void)
{
    FILE *file = driver.start_s == 0 && driver.start_path ? fopen(driver.start_path, "re") : NULL;
    if (file) {
        char line[64];
        if (fgets(line, sizeof line, file) && strchr(line, '\n'))
            driver.start_s = strtod(line, NULL);
        fclose(file);
    }
    return driver.start_s != 0;
}

static double tile_joules(unsigned card, unsigned tile, double now_s)
{
    double joules = 0;
    double left_s = driver.start_s != 0 ? now_s - driver.start_s : 0;
    for (unsigned i = 0; i < driver.step_count && left_s > 0; i++) {
        double seconds = driver.steps[i].seconds;
        joules += driver.steps[i].watts * (left_s < seconds ? left_s : seconds);
        left_s -= seconds;
    }
    return driver.idle_watts * now_s + joules * (card * TILES + tile + 1);
}

static double domain_joules(const Object *object, double now_s)
{
    if (object->domain < TILES)
        return tile_joules(object->card, object->domain, now_s);
    double of_tiles = tile_joules(object->card, 0, now_s) + tile_joules(object->card, 1, now_s);
    return of_tiles * (object->domain == OF_CARD ? 1.25 : 1.1);
}

/* Gives `available` handles, `stride` objects apart. */
static ze_result_t enumerate(Object *first, unsigned available, size_t stride, uint32_t *count,
                             void *handles)
{
    if (*count == 0 || *count > available)
        *count = available;
    for (uint32_t i = 0; handles && i < *count; i++)
        ((void **)handles)[i] = first + i * stride;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t init(ze_init_flags_t flags)
{
    (void)flags;
    read_settings();
    driver.has_sysman = strcmp(setting("ZES_ENABLE_SYSMAN", ""), "1") == 0;
    if (getenv("ZE_AFFINITY_MASK"))
        driver.cards = 1;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t init_standalone(uint32_t flags)
{
    read_settings();
    if (has_quirk("no-zesinit"))
        return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
    driver.has_sysman = driver.is_standalone = flags == 0;
    return flags == 0 ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_INVALID_ENUMERATION;
}

static ze_result_t get_drivers(uint32_t *count, ze_driver_handle_t *handles)
{
    return enumerate(driver.objects[0], 1, 0, count, (void *)handles);
}

static ze_result_t get_devices(ze_driver_handle_t handle, uint32_t *count,
                               ze_device_handle_t *handles)
{
    (void)handle;
    return enumerate(driver.objects[0], driver.cards, DOMAINS, count, (void *)handles);
}

static ze_result_t get_card(zes_device_handle_t handle, zes_device_properties_t *properties)
{
    if (!driver.has_sysman)
        return ZE_RESULT_ERROR_UNINITIALIZED;
    if (properties->stype != ZES_STRUCTURE_TYPE_DEVICE_PROPERTIES)
        return ZE_RESULT_ERROR_INVALID_ARGUMENT;
    uint8_t serial = (uint8_t)(((Object *)handle)->card + 1);
    ze_device_uuid_t uuid = {{0x86, 0x80, 0xd6, 0x0b, 0, 0, serial}};
    properties->numSubdevices = TILES;
    /* After zesInit only zes_device_ext_properties_t has the UUID, right after its head. */
    zes_base_properties_t *extension = properties->pNext;
    if (!driver.is_standalone) {
        properties->core.type = ZE_DEVICE_TYPE_GPU;
        properties->core.vendorId = 0x8086;
        properties->core.uuid = uuid;
    } else if (extension && (unsigned)extension->stype == 0x2d) {
        memcpy(extension + 1, &uuid, sizeof uuid);
    }
    return ZE_RESULT_SUCCESS;
}

static ze_result_t get_power_domains(zes_device_handle_t card, uint32_t *count,
                                     zes_pwr_handle_t *handles)
{
    unsigned available = TILES + !has_quirk("tiles-only") + has_quirk("nested");
    return enumerate((Object *)card, available, 1, count, (void *)handles);
}

static ze_result_t get_power_domain(zes_pwr_handle_t handle, zes_power_properties_t *properties)
{
    unsigned domain = ((Object *)handle)->domain;
    properties->onSubdevice = domain < TILES;
    properties->subdeviceId = domain < TILES ? domain : 0;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t get_energy(zes_pwr_handle_t handle, zes_power_energy_counter_t *counter)
{
    const Object *object = (Object *)handle;
    if (has_quirk("denied"))
        return ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS;
    if (has_started()) {
        if (has_quirk("lose") && object->card == 0)
            return ZE_RESULT_ERROR_DEVICE_LOST;
        if (has_quirk("crash"))
            raise(SIGKILL);
        while (has_quirk("hang"))
            pause();
    }
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    uint64_t now_us = (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
    uint64_t moved_us = now_us - (has_quirk("slow") ? now_us % 100000 : 0);
    counter->timestamp = now_us;
    counter->energy = (uint64_t)((1000 + domain_joules(object, (double)moved_us / 1e6)) * 1e6);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t get_frequency_domains(zes_device_handle_t card, uint32_t *count,
                                         zes_freq_handle_t *handles)
{
    return enumerate((Object *)card, TILES, 1, count, (void *)handles);
}

static ze_result_t get_frequency_domain(zes_freq_handle_t handle, zes_freq_properties_t *properties)
{
    properties->type = ZES_FREQ_DOMAIN_GPU;
    properties->onSubdevice = true;
    properties->subdeviceId = ((Object *)handle)->domain;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t get_frequency(zes_freq_handle_t handle, zes_freq_state_t *state)
{
    state->actual = MEGAHERTZ - 100 * ((Object *)handle)->domain;
    return ZE_RESULT_SUCCESS;
}

/* The loader asks for each table by a function of this form, and insists on all of them. */
#define TABLE(api, Name, name, ...)                                             \
    ze_result_t api##Get##Name##ProcAddrTable(ze_api_version_t version,         \
                                              api##_##name##_dditable_t *table) \
    {                                                                           \
        (void)version;                                                          \
        __VA_ARGS__;                                                            \
        return ZE_RESULT_SUCCESS;                                               \
    }
#define EMPTY(api, Name)                                                               \
    ze_result_t api##Get##Name##Empty(void) __asm__(#api "Get" #Name "ProcAddrTable"); \
    ze_result_t api##Get##Name##Empty(void)                                            \
    {                                                                                  \
        return ZE_RESULT_SUCCESS;                                                      \
    }

/* Exports one of our functions under the name that a loader has for it. */
#define AS_LOADER(name, function) \
    extern __typeof__(function) as_##name __asm__(#name) __attribute__((alias(#function)));

/* clang-format off */
#ifdef ZES_MAX_UUID_SIZE /* The headers have zesInit. */
TABLE(zes, Global, global, table->pfnInit = init_standalone)
TABLE(zes, Driver, driver, table->pfnGet = get_drivers)
#define STANDALONE(assignment) assignment
#else
EMPTY(zes, Driver)
#define STANDALONE(assignment) (void)0
#endif

TABLE(ze, Global, global, table->pfnInit = init)
TABLE(ze, Driver, driver, table->pfnGet = get_drivers)
TABLE(ze, Device, device, table->pfnGet = get_devices)
TABLE(zes, Power, power, table->pfnGetProperties = get_power_domain,
      table->pfnGetEnergyCounter = get_energy)
TABLE(zes, Frequency, frequency, table->pfnGetProperties = get_frequency_domain,
      table->pfnGetState = get_frequency)
TABLE(zes, Device, device, table->pfnGetProperties = get_card,
      table->pfnEnumPowerDomains = get_power_domains,
      table->pfnEnumFrequencyDomains = get_frequency_domains,
      STANDALONE(table->pfnGet = get_devices))

EMPTY(ze, CommandList) EMPTY(ze, CommandQueue) EMPTY(ze, Context) EMPTY(ze, Event)
EMPTY(ze, EventPool) EMPTY(ze, Fence) EMPTY(ze, Image) EMPTY(ze, Kernel) EMPTY(ze, Mem)
EMPTY(ze, Module) EMPTY(ze, ModuleBuildLog) EMPTY(ze, PhysicalMem) EMPTY(ze, Sampler)
EMPTY(ze, VirtualMem)
EMPTY(zes, Diagnostics) EMPTY(zes, Engine) EMPTY(zes, FabricPort) EMPTY(zes, Fan)
EMPTY(zes, Firmware) EMPTY(zes, Led) EMPTY(zes, Memory) EMPTY(zes, PerformanceFactor)
EMPTY(zes, Psu) EMPTY(zes, Ras) EMPTY(zes, Scheduler) EMPTY(zes, Standby) EMPTY(zes, Temperature)
EMPTY(zet, CommandList) EMPTY(zet, Context) EMPTY(zet, Debug) EMPTY(zet, Device) EMPTY(zet, Kernel)
EMPTY(zet, Metric) EMPTY(zet, MetricGroup) EMPTY(zet, MetricQuery) EMPTY(zet, MetricQueryPool)
EMPTY(zet, MetricStreamer) EMPTY(zet, Module) EMPTY(zet, TracerExp)

AS_LOADER(zeInit, init)
AS_LOADER(zeDriverGet, get_drivers)
AS_LOADER(zeDeviceGet, get_devices)
AS_LOADER(zesInit, init_standalone)
AS_LOADER(zesDriverGet, get_drivers)
AS_LOADER(zesDeviceGet, get_devices)
AS_LOADER(zesDeviceGetProperties, get_card)
AS_LOADER(zesDeviceEnumPowerDomains, get_power_domains)
AS_LOADER(zesPowerGetProperties, get_power_domain)
AS_LOADER(zesPowerGetEnergyCounter, get_energy)
AS_LOADER(zesDeviceEnumFrequencyDomains, get_frequency_domains)
AS_LOADER(zesFrequencyGetProperties, get_frequency_domain)
AS_LOADER(zesFrequencyGetState, get_frequency)
    /* clang-format on */
