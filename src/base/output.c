#include "base/output.h"

#include "base/cancel.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

struct Output {
    FILE *stream;
    char *name;      /* As the user knows it. */
    char *target;    /* The file that `temporary` becomes. */
    char *temporary; /* NULL when writing in place. */
    off_t undo_size; /* The size of a file before it was appended to, or -1. */
    bool is_pager;
};

static bool fail_to_write(const Output *output, int cause, GError **error)
{
    if (cause == EINTR && !cancel_check(error))
        return false;
    return FAIL_WITH(error, cause == EPIPE ? ERROR_PIPE_CLOSED : ERROR_FAILED,
                     _("cannot write %s: %s"), output->name, g_strerror(cause));
}

static Output *output_new(const char *name)
{
    Output *output = g_new0(Output, 1);
    output->name = g_strdup(name);
    output->undo_size = -1;
    return output;
}

/* Follows links, dangling ones too, so that the file is replaced and the link stays. */
static char *resolve_links(const char *path)
{
    char *current = g_strdup(path);
    for (int hops = 0; hops < 40; hops++) {
        g_autofree char *next = g_file_read_link(current, NULL);
        if (!next)
            break;
        g_autofree char *folder = g_path_get_dirname(current);
        g_free(current);
        current = g_path_is_absolute(next) ? g_strdup(next) : g_build_filename(folder, next, NULL);
    }
    return current;
}

static int open_temporary(Output *output, const char *path, const struct stat *existing)
{
    if (existing && access(path, W_OK) != 0)
        return -1;
    output->target = resolve_links(path);
    g_autofree char *folder = g_path_get_dirname(output->target);
    g_autofree char *temporary = g_build_filename(folder, ".thapi-print-XXXXXX", NULL);
    int fd = g_mkstemp_full(temporary, O_WRONLY | O_CLOEXEC, 0666);
    if (fd < 0)
        return -1;
    temporary_register(temporary);
    output->temporary = g_steal_pointer(&temporary);
    if (existing)
        fchmod(fd, existing->st_mode & 07777);
    return fd;
}

/* Returns our own stream if `file` is where it goes, as /dev/stdout is. */
static FILE *standard_stream_of(const struct stat *file)
{
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
        struct stat own;
        if (fstat(fd, &own) == 0 && own.st_dev == file->st_dev && own.st_ino == file->st_ino)
            return fd == STDOUT_FILENO ? stdout : stderr;
    }
    return NULL;
}

static FILE *open_stream(Output *output, const char *path, OutputMode mode)
{
    struct stat file;
    bool exists = stat(path, &file) == 0;
    if (!exists && errno != ENOENT)
        return NULL;
    if (exists && standard_stream_of(&file))
        return standard_stream_of(&file);
    bool in_place = exists && (!S_ISREG(file.st_mode) || mode == OUTPUT_APPEND);
    int fd = in_place ? open(path, O_WRONLY | O_APPEND | O_CLOEXEC)
                      : open_temporary(output, path, exists ? &file : NULL);
    if (fd >= 0 && in_place && S_ISREG(file.st_mode)) {
        output->undo_size = file.st_size;
        temporary_register_tail(path, file.st_size);
    }
    return fd < 0 ? NULL : fdopen(fd, "w");
}

Output *output_open(const char *path, OutputMode mode, GError **error)
{
    if (g_str_equal(path, "-") || g_str_equal(path, "--")) {
        Output *standard = output_new(path[1] ? _("standard error") : _("standard output"));
        standard->stream = path[1] ? stderr : stdout;
        return standard;
    }
    g_autoptr(Output) output = output_new(path);
    output->stream = open_stream(output, path, mode);
    if (!output->stream) {
        fail_to_write(output, errno, error);
        return NULL;
    }
    return g_steal_pointer(&output);
}

Output *output_open_pager(const char *command, GError **error)
{
    g_autoptr(Output) output = output_new(command);
    output->is_pager = true;
    fflush(stdout);
    output->stream = popen(command, "we"); /* NOLINT(cert-env33-c): $PAGER is a shell command. */
    if (!output->stream) {
        fail_to_write(output, errno, error);
        return NULL;
    }
    return g_steal_pointer(&output);
}

FILE *output_stream(const Output *output)
{
    return output->stream;
}

bool output_is_file(const Output *output)
{
    return output->temporary || output->undo_size >= 0;
}

bool output_check(Output *output, GError **error)
{
    return ferror(output->stream) ? fail_to_write(output, errno, error) : cancel_check(error);
}

bool output_drain(Output *output, GString *text, GError **error)
{
    fwrite(text->str, 1, text->len, output->stream);
    g_string_truncate(text, 0);
    return output_check(output, error);
}

/* Returns false, with errno set, if the last buffered bytes could not be written. */
static bool close_stream(Output *output)
{
    FILE *stream = g_steal_pointer(&output->stream);
    if (!stream)
        return true;
    if (output->is_pager)
        return pclose(stream) != -1;
    if (stream != stdout && stream != stderr)
        return fclose(stream) == 0;
    bool written = fflush(stream) == 0;
    clearerr(stream);
    return written;
}

bool output_commit(Output *output, GError **error)
{
    if (!output_check(output, error))
        return false;
    if (!close_stream(output) ||
        (output->temporary && rename(output->temporary, output->target) != 0))
        return fail_to_write(output, errno, error);
    if (output_is_file(output))
        temporary_forget(output->temporary ? output->temporary : output->name);
    g_clear_pointer(&output->temporary, g_free);
    output->undo_size = -1;
    return true;
}

void output_free(Output *output)
{
    if (!output)
        return;
    close_stream(output);
    if (output->temporary)
        temporary_remove(output->temporary);
    if (output->undo_size >= 0 && truncate(output->name, output->undo_size) != 0)
        g_printerr(_("cannot undo the writes to %s: %s\n"), output->name, g_strerror(errno));
    if (output->undo_size >= 0)
        temporary_forget(output->name);
    g_free(output->temporary);
    g_free(output->target);
    g_free(output->name);
    g_free(output);
}
