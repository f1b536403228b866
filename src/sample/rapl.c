/* rapl.c: the energy of CPU packages and their memory, from the kernel's powercap tree.
 * A zone intel-rapl:N is named package-P or package-P-die-D, and a subzone intel-rapl:N:M may be
 * named dram. The rest would count twice: core and uncore lie within a package, psys holds the
 * packages, and intel-rapl-mmio shows them again. */
#include "sample/probe.h"
#include "trace/folder.h"

#include <errno.h>

#define ZONE_PREFIX "intel-rapl:"
#define PACKAGE_PREFIX "package-"

enum { MOST_LINE_BYTES = 64 };

typedef struct {
    uint32_t number;
    uint64_t range_uj, last_uj, total_uj;
    char path[]; /* Of energy_uj. */
} Zone;

/* Sets errno on failure. */
static bool read_line(const char *path, char line[MOST_LINE_BYTES])
{
    gssize size = file_read_at(path, 0, line, MOST_LINE_BYTES - 1);
    if (size < 0)
        return false;
    line[size] = '\0';
    line[strcspn(line, "\n")] = '\0';
    return true;
}

static bool read_number(const char *path, uint64_t most, uint64_t *value)
{
    char line[MOST_LINE_BYTES];
    if (!read_line(path, line))
        return false;
    if (g_ascii_string_to_unsigned(line, 10, 0, most, value, NULL))
        return true;
    errno = ENODATA;
    return false;
}

static ProbeStatus read_zone(void *source, Sample *sample)
{
    Zone *zone = source;
    uint64_t now_uj = 0;
    if (!read_number(zone->path, zone->range_uj, &now_uj)) {
        sample->cause = g_strerror(errno);
        return PROBE_FAILED;
    }
    zone->total_uj += now_uj - zone->last_uj + (now_uj < zone->last_uj ? zone->range_uj : 0);
    zone->last_uj = now_uj;
    sample->energy_uj = zone->total_uj;
    sample->stamp_us = 0;
    record_begin(&sample->record, RECORD_CPU_ENERGY);
    record_add_u32(&sample->record, zone->number);
    record_add_u64(&sample->record, zone->total_uj);
    return PROBE_READ;
}

/* Only the first failure is kept. */
static void note_failure(GError **first, const char *path, const char *cause)
{
    if (*first)
        return;
    if (g_str_equal(cause, g_strerror(EACCES)))
        g_set_error(first, THAPI_ERROR, ERROR_FAILED,
                    _("no permission to read %s; as a rule only root may"), path);
    else
        g_set_error(first, THAPI_ERROR, ERROR_FAILED, _("cannot read %s: %s"), path, cause);
}

static void add_zone(Probes *probes, const char *folder, const char *package, const char *domain,
                     GError **failure)
{
    g_autofree char *range_path = g_build_filename(folder, "max_energy_range_uj", NULL);
    g_autofree char *path = g_build_filename(folder, "energy_uj", NULL);
    uint64_t range_uj = 0;
    if (!read_number(range_path, UINT64_MAX, &range_uj)) {
        note_failure(failure, range_path, g_strerror(errno));
        return;
    }
    Zone *zone = g_malloc0(sizeof *zone + strlen(path) + 1);
    zone->number = (uint32_t)probes->probes.length;
    zone->range_uj = range_uj;
    g_stpcpy(zone->path, path);
    Probe probe = {{COUNTER_CPU_ENERGY,
                    NO_INDEX,
                    WHOLE_CARD,
                    {g_intern_string(package), g_intern_string(domain)}},
                   read_zone,
                   zone};
    record_begin(&probe.properties, RECORD_CPU_ZONE);
    record_add_u32(&probe.properties, zone->number);
    record_add_text(&probe.properties, package);
    record_add_text(&probe.properties, domain);
    const char *cause = probes_add(probes, &probe);
    if (cause)
        note_failure(failure, path, cause);
}

static bool read_zone_name(const char *folder, char name[MOST_LINE_BYTES])
{
    g_autofree char *path = g_build_filename(folder, "name", NULL);
    return read_line(path, name);
}

/* Returns the folder in `parent` of the memory subzone of `zone`, or NULL. */
static char *find_memory(const char *parent, const char *zone)
{
    g_autoptr(GPtrArray) entries = folder_names(parent);
    g_autofree char *prefix = g_strconcat(zone, ":", NULL);
    for (guint i = 0; entries && i < entries->len; i++) {
        g_autofree char *folder = g_build_filename(parent, entries->pdata[i], NULL);
        char name[MOST_LINE_BYTES];
        if (g_str_has_prefix(entries->pdata[i], prefix) && read_zone_name(folder, name) &&
            g_str_equal(name, "dram"))
            return g_steal_pointer(&folder);
    }
    return NULL;
}

bool rapl_find(Probes *probes, const char *powercap_root, GError **error)
{
    g_autoptr(GPtrArray) entries = folder_names(powercap_root);
    if (!entries && errno != ENOENT)
        return FAIL(error, _("cannot read %s: %s"), powercap_root, g_strerror(errno));
    size_t known = probes->probes.length;
    GError *failure = NULL;
    for (guint i = 0; entries && i < entries->len; i++) {
        const char *zone = entries->pdata[i];
        g_autofree char *folder = g_build_filename(powercap_root, zone, NULL);
        char name[MOST_LINE_BYTES];
        if (!g_str_has_prefix(zone, ZONE_PREFIX) || !read_zone_name(folder, name) ||
            !g_str_has_prefix(name, PACKAGE_PREFIX))
            continue;
        const char *package = name + strlen(PACKAGE_PREFIX);
        add_zone(probes, folder, package, "package", &failure);
        /* A subzone lies in its zone, and the class folder has a link to it. */
        g_autofree char *memory = find_memory(folder, zone);
        if (!memory)
            memory = find_memory(powercap_root, zone);
        if (memory)
            add_zone(probes, memory, package, "dram", &failure);
    }
    if (failure) {
        g_propagate_error(error, failure);
        return false;
    }
    return probes->probes.length > known ||
           FAIL(error, _("there is no RAPL zone in %s"), powercap_root);
}
