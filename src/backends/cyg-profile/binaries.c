/* binaries.c: finds the ELF file of a mapping, and reads its symbols. */
#include "backends/cyg-profile/symbols.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEBUG_FOLDER "/usr/lib/debug"

/* From the least to the most that one file can give. */
typedef enum { FOUND_NOTHING, FOUND_OTHER_BUILD, FOUND_EXPORTS, FOUND_ALL } Found;

static bool is_same_build(Elf *elf, const Mapping *mapping)
{
    const void *id = NULL;
    ssize_t size = dwelf_elf_gnu_build_id(elf, &id);
    return mapping->build_id_size == 0 || (size == (ssize_t)mapping->build_id_size &&
                                           memcmp(id, mapping->build_id, (size_t)size) == 0);
}

/* LTTng gives as a binary's base the place of its first loaded segment. */
static uint64_t first_segment_address(Elf *elf)
{
    size_t count = 0;
    elf_getphdrnum(elf, &count);
    GElf_Phdr segment;
    for (int i = 0; (size_t)i < count && gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD)
            return segment.p_vaddr;
    return 0;
}

static Found read_elf(SymbolTable *table, Elf *elf)
{
    Found found = FOUND_EXPORTS;
    uint64_t base = first_segment_address(elf);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) ||
            (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
            continue;
        if (header.sh_type == SHT_SYMTAB)
            found = FOUND_ALL;
        Elf_Data *data = elf_getdata(section, NULL);
        GElf_Sym symbol;
        for (int i = 0; data && i < INT_MAX && gelf_getsym(data, i, &symbol); i++) {
            const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
            if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF && name &&
                *name)
                symbol_table_add(table, symbol.st_value - base, name,
                                 GELF_ST_BIND(symbol.st_info) == STB_GLOBAL);
        }
    }
    return found;
}

/* The path comes from a trace, so it may be a device or a pipe, which is not even opened. */
static Found read_file(SymbolTable *table, const Mapping *mapping, const char *path)
{
    struct stat status;
    int file = stat(path, &status) == 0 && S_ISREG(status.st_mode)
                   ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)
                   : -1;
    if (file < 0)
        return FOUND_NOTHING;
    Elf *elf = elf_begin(file, ELF_C_READ, NULL);
    Found found = !elf || elf_kind(elf) != ELF_K_ELF ? FOUND_NOTHING
                  : is_same_build(elf, mapping)      ? read_elf(table, elf)
                                                     : FOUND_OTHER_BUILD;
    elf_end(elf);
    close(file);
    return found;
}

static void add_mapped_paths(GPtrArray *paths, const char *path, char **maps)
{
    for (; maps && maps[0] && maps[1]; maps += 2) {
        size_t length = strlen(maps[0]);
        while (length > 0 && maps[0][length - 1] == '/')
            length--;
        if (strncmp(path, maps[0], length) == 0 && (path[length] == '/' || path[length] == '\0'))
            g_ptr_array_add(paths, g_build_filename(maps[1], path + length, NULL));
    }
}

/* Returns the places of the binary, and then those of its debug file, as gdb knows them. */
static GPtrArray *candidate_paths(const Mapping *mapping, const SymbolSources *sources)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *name = g_path_get_basename(mapping->path);
    add_mapped_paths(paths, mapping->path, sources ? sources->path_maps : NULL);
    for (char **folder = sources ? sources->search_folders : NULL; folder && *folder; folder++) {
        g_ptr_array_add(paths, g_build_filename(*folder, name, NULL));
        g_ptr_array_add(paths, g_build_filename(*folder, mapping->path, NULL));
    }
    g_ptr_array_add(paths, g_strdup(mapping->path));
    for (guint i = 0, count = paths->len; i < count && mapping->debug_link; i++) {
        g_autofree char *folder = g_path_get_dirname(paths->pdata[i]);
        g_ptr_array_add(paths, g_build_filename(folder, mapping->debug_link, NULL));
        g_ptr_array_add(paths, g_build_filename(folder, ".debug", mapping->debug_link, NULL));
        g_ptr_array_add(paths, g_build_filename(DEBUG_FOLDER, folder, mapping->debug_link, NULL));
    }
    if (mapping->build_id_size > 0) {
        GString *path = g_string_new(DEBUG_FOLDER "/.build-id/");
        for (size_t i = 0; i < mapping->build_id_size; i++)
            g_string_append_printf(path, "%s%02x", i == 1 ? "/" : "", mapping->build_id[i]);
        g_ptr_array_add(paths, g_string_free(g_string_append(path, ".debug"), FALSE));
    }
    return paths;
}

bool symbols_read_binary(SymbolTable *table, const Mapping *mapping, const SymbolSources *sources,
                         GError **error)
{
    /* libelf is thread-safe only if built to be. */
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    g_autoptr(GPtrArray) paths = candidate_paths(mapping, sources);
    Found best = FOUND_NOTHING;
    const char *best_path = mapping->path;
    pthread_mutex_lock(&lock);
    elf_version(EV_CURRENT);
    for (guint i = 0; i < paths->len && best != FOUND_ALL; i++) {
        Found found = read_file(table, mapping, paths->pdata[i]);
        if (found > best) {
            best = found;
            best_path = paths->pdata[i];
        }
    }
    pthread_mutex_unlock(&lock);
    /* Not translated: these become the detail of a loss, which JSON and snapshots hold. */
    if (best == FOUND_NOTHING)
        return FAIL(error, "'%s' is not found", best_path);
    if (best == FOUND_OTHER_BUILD)
        return FAIL(error, "'%s' is another build than the one that was traced", best_path);
    return best == FOUND_ALL || FAIL(error, "'%s' is stripped", best_path);
}
