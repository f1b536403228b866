/* main.c: chooses a target by THAPI_FUZZ, and keeps it inside a scratch folder. run.py starts it.
 */
#include "commands/command.h"
#include "fuzz.h"

#include <ftw.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    const char *name;
    void (*run)(const uint8_t *data, size_t size);
    void (*mutate)(uint8_t *data, size_t size, GRand *random); /* Optional. */
} Target;

static const Target targets[] = {
    {"metadata", fuzz_metadata},
    {"streams", fuzz_streams, mutate_streams},
    {"snapshots", fuzz_snapshots, mutate_streams},
    {"specs", fuzz_specs},
    {"expressions", fuzz_expressions},
    {"scripts", fuzz_scripts},
};

static const Target *target;
static char *sound_trace, *scratch;

Analyzer *analyzer_of(const char *path)
{
    Analyzer *analyzer = analyzer_new();
    analyzer->experiments->options.jobs = 1;
    analyzer->experiments->options.reader = READER_DIRECT;
    setting_append(&analyzer->paths, path);
    return analyzer;
}

bool run_command(Analyzer *analyzer, const char *name, ...)
{
    const char *words[4] = {0};
    va_list arguments;
    va_start(arguments, name);
    for (size_t i = 0; (words[i] = va_arg(arguments, const char *)); i++)
        continue;
    va_end(arguments);
    g_autoptr(GError) error = NULL;
    Resolved resolved;
    command_resolve(&analyzer->settings, name, &resolved, &error);
    g_assert_no_error(error);
    bool is_run = command_run(analyzer, resolved, words, &error);
    g_assert(is_run == !error);
    return is_run;
}

void write_file(const char *path, const void *data, size_t size)
{
    FILE *file = fopen(path, "we");
    if (!file || fwrite(data, 1, size, file) != size || fclose(file) != 0)
        g_error("cannot write %s", path);
}

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
                        int type G_GNUC_UNUSED, struct FTW *place)
{
    return place->level > 0 ? remove(path) : 0;
}

int LLVMFuzzerInitialize(int *argc G_GNUC_UNUSED, char ***argv G_GNUC_UNUSED)
{
    for (size_t i = 0; i < G_N_ELEMENTS(targets); i++)
        if (g_strcmp0(g_getenv("THAPI_FUZZ"), targets[i].name) == 0)
            target = &targets[i];
    const char *work = g_getenv("THAPI_FUZZ_WORK");
    if (!target || !work) {
        g_printerr("Start this program through tests/fuzz/run.py.\n");
        exit(2);
    }
    sound_trace = g_build_filename(work, SOUND_TRACE, NULL);
    /* Two levels deep, so that ".." is ours too. */
    g_autofree char *own = g_build_filename(work, "XXXXXX", NULL);
    scratch = g_build_filename(g_mkdtemp(own), "scratch", NULL);
    if (mkdir(scratch, 0700) != 0 || chdir(scratch) != 0 || !freopen("/dev/null", "r", stdin))
        g_error("cannot prepare %s", scratch);
    g_setenv("HOME", scratch, TRUE);
    g_setenv("TMPDIR", scratch, TRUE);
    g_unsetenv("THAPI_HOME");
    g_unsetenv("PAGER");
    g_set_prgname(PACKAGE);
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (symlink(sound_trace, SOUND_TRACE) != 0)
        g_error("cannot link to %s", sound_trace);
    target->run(data, size);
    nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    if (!target->mutate || seed % 4 == 0)
        return LLVMFuzzerMutate(data, size, most);
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    target->mutate(data, size, random);
    return size;
}
