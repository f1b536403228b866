#include "trace/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define INDEX_MAGIC UINT32_C(0xC1F1DCC1)
#define INDEX_SUFFIX ".idx"

/* LTTng's index is big-endian: this header, then an entry per packet. Newer entries are longer. */
typedef struct {
    uint32_t magic, major, minor, entry_size;
} IndexHeader;

gssize file_read_at(const char *path, uint64_t offset, void *into, size_t size)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return -1;
    size_t done = 0;
    ssize_t got = 1;
    while (done < size && (got > 0 || (got < 0 && errno == EINTR))) {
        got = pread(fd, (char *)into + done, size - done, (off_t)(offset + done));
        done += (size_t)MAX(got, 0);
    }
    int cause = errno;
    close(fd);
    errno = cause;
    return got < 0 ? -1 : (gssize)done;
}

bool file_has_magic(const char *path)
{
    uint32_t magic = 0;
    return file_read_at(path, 0, &magic, sizeof magic) == sizeof magic &&
           (magic == PACKET_MAGIC || GUINT32_SWAP_LE_BE(magic) == PACKET_MAGIC);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

GPtrArray *folder_names(const char *path)
{
    DIR *folder = opendir(path);
    if (!folder)
        return NULL;
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder))
        if (entry->d_name[0] != '.')
            g_ptr_array_add(names, g_strdup(entry->d_name));
    closedir(folder);
    g_ptr_array_sort(names, compare_names);
    return names;
}

static bool read_entry(const char *path, uint64_t size, uint64_t number, IndexEntry *entry)
{
    uint64_t words[sizeof *entry / sizeof(uint64_t)];
    size_t wanted = MIN(size, sizeof words);
    memset(words, 0xFF, sizeof words);
    if (file_read_at(path, sizeof(IndexHeader) + number * size, words, wanted) != (gssize)wanted)
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        words[i] = GUINT64_FROM_BE(words[i]);
    memcpy(entry, words, sizeof *entry);
    return entry->content_bits <= entry->packet_bits;
}

static void read_index(const char *path, StreamFile *file)
{
    struct stat status;
    IndexHeader header;
    IndexEntry first;
    IndexEntry last;
    file->has_index = true;
    if (stat(path, &status) != 0 ||
        file_read_at(path, 0, &header, sizeof header) != sizeof header ||
        GUINT32_FROM_BE(header.magic) != INDEX_MAGIC ||
        GUINT32_FROM_BE(header.entry_size) < offsetof(IndexEntry, instance))
        return;
    uint64_t entry_size = GUINT32_FROM_BE(header.entry_size);
    uint64_t count = ((uint64_t)status.st_size - sizeof header) / entry_size;
    if (count == 0 || !read_entry(path, entry_size, 0, &first) ||
        !read_entry(path, entry_size, count - 1, &last))
        return;
    file->indexed_size = last.offset + last.packet_bits / 8;
    file->indexed_first_cycles = first.begin_cycles;
    file->indexed_class = first.stream_class;
    file->last_indexed = last;
}

static void add_indexed_streams(const char *folder, GHashTable *places, StreamFiles *files)
{
    g_autofree char *index_folder = g_build_filename(folder, "index", NULL);
    g_autoptr(GPtrArray) names = folder_names(index_folder);
    for (guint i = 0; names && i < names->len; i++) {
        char *name = names->pdata[i];
        if (!g_str_has_suffix(name, INDEX_SUFFIX))
            continue;
        g_autofree char *index_path = g_build_filename(index_folder, name, NULL);
        name[strlen(name) - strlen(INDEX_SUFFIX)] = '\0';
        size_t after = GPOINTER_TO_SIZE(g_hash_table_lookup(places, name));
        read_index(index_path,
                   after ? &files->at[after - 1]
                         : vector_push(*files,
                                       (StreamFile){.path = g_build_filename(folder, name, NULL)}));
    }
}

void folder_list_streams(const char *folder, StreamFiles *files)
{
    g_autoptr(GPtrArray) names = folder_names(folder);
    g_autoptr(GHashTable) places = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *path = g_build_filename(folder, names->pdata[i], NULL);
        struct stat status;
        if (g_str_equal(names->pdata[i], "metadata") || stat(path, &status) != 0 ||
            !S_ISREG(status.st_mode))
            continue;
        vector_push(*files,
                    (StreamFile){.path = g_steal_pointer(&path), .size = (uint64_t)status.st_size});
        g_hash_table_insert(places, names->pdata[i], GSIZE_TO_POINTER(files->length));
    }
    add_indexed_streams(folder, places, files);
}

void stream_files_clear(StreamFiles *files)
{
    FOR_EACH (file, *files)
        g_free(file->path);
    vector_free(*files);
}
