/* cmd-traces.c: the commands that open traces, and that say how they are read. */
#include "analysis/header.h"
#include "backends/cyg-profile/symbols.h"
#include "base/diagnose.h"
#include "commands/command.h"
#include "experiment/pack.h"
#include "experiment/rank-map.h"
#include "experiment/snapshot.h"

#include <unistd.h>

/* Returns the index of the experiment with this number, name or path; else -1. */
static int find_experiment(const Analyzer *analyzer, const char *word, GError **error)
{
    const Experiments *experiments = analyzer->experiments;
    int64_t number = 0;
    if (integer_parse(word, 1, (int64_t)experiments->list.length, &number, NULL))
        return (int)number - 1;
    g_autofree char *real_word = realpath(word, NULL);
    for (size_t i = 0; i < experiments->list.length; i++) {
        g_autofree char *real_path = realpath(experiments->list.at[i]->path, NULL);
        if (g_str_equal(experiments->list.at[i]->name, word) ||
            (real_word && g_strcmp0(real_word, real_path) == 0))
            return (int)i;
    }
    g_set_error(error, THAPI_ERROR, ERROR_FAILED,
                _("no open experiment is '%s'; experiment_list lists them"), word);
    return -1;
}

COMMAND(cmd_header)
{
    const char *word = arguments->count && g_ascii_strcasecmp(arguments->words[0], "all") != 0
                           ? arguments->words[0]
                           : NULL;
    int only = word ? find_experiment(analyzer, word, error) : ALL_EXPERIMENTS;
    if (word && only < 0)
        return false;
    for (size_t i = 0; i < analyzer->experiments->list.length; i++) {
        const Experiment *experiment = analyzer->experiments->list.at[i];
        if (word && i != (size_t)only)
            continue;
        g_autoptr(Report) report = report_new("header");
        report->experiments = report_keep_list(report, (const char *const *)&experiment->name, 1);
        header_fill(report, experiment, &analyzer->experiments->options);
        if (!analyzer_print(analyzer, report, error))
            return false;
    }
    return true;
}

COMMAND(cmd_experiment_list)
{
    if ((!analyzer->has_loaded && !analyzer_load(analyzer, error)))
        return false;
    g_autoptr(Report) report = analyzer_new_report(analyzer, "experiment_list", false);
    Table *table = report_add_table(report, "rows", NULL);
    table_add_column(table, (Column){"id", _("Number"), UNIT_COUNT});
    table_add_column(table, (Column){"hosts", _("Hosts"), UNIT_COUNT});
    table_add_column(table, (Column){"processes", _("Processes"), UNIT_COUNT});
    table_add_column(table, (Column){"name", _("Experiment"), UNIT_TEXT, COLUMN_NAME});
    table_add_column(table, (Column){"path", _("Path"), UNIT_TEXT});
    FOR_EACH (experiment, analyzer->experiments->list) {
        Value *values = table_add_row(table, (Row){.name = (*experiment)->name});
        values[0] = value_integer((int64_t)table->rows.length);
        values[1] = value_integer((int64_t)(*experiment)->hosts.length);
        values[2] = value_integer((*experiment)->process_count);
        values[4] = value_text((*experiment)->path);
    }
    return analyzer_print(analyzer, report, error);
}

COMMAND(cmd_open)
{
    bool replace = arguments->command->variant;
    if (!replace && !analyzer->has_loaded && analyzer->paths && !analyzer_load(analyzer, error))
        return false;
    return analyzer_open(analyzer, arguments->words, replace, error);
}

COMMAND(cmd_drop)
{
    int index = find_experiment(analyzer, arguments->words[0], error);
    if (index >= 0) {
        experiments_drop(analyzer->experiments, (size_t)index);
        analyzer_forget_rules(analyzer);
    }
    return index >= 0;
}

COMMAND(cmd_save)
{
    const char *path = arguments->words[0];
    if (arguments->count == 1 && analyzer->experiments->list.length > 1)
        return FAIL(error, _("a snapshot holds one experiment, and several are open; name one, as "
                             "in: save FILE 1"));
    int index = arguments->count > 1 ? find_experiment(analyzer, arguments->words[1], error) : 0;
    g_autoptr(Output) output =
        index < 0 ? NULL : analyzer_open_file(analyzer, path, OUTPUT_REPLACE, error);
    if (!output)
        return false;
    if (isatty(fileno(output_stream(output))))
        return FAIL(error, _("a snapshot is not text; save it to a file"));
    if (!snapshot_write(analyzer->experiments, (size_t)index, output, error) ||
        !output_commit(output, error))
        return false;
    g_autofree char *selection = settings_selection(&analyzer->settings);
    if (selection)
        say_warning(_("a snapshot holds the whole experiment, so this was not applied: %s"),
                    selection);
    analyzer_confirm(analyzer, _("Saved %s to %s"), analyzer->experiments->list.at[index]->name,
                     path);
    return true;
}

/* Applies a changed option to what is loaded already. */
static bool reload(Analyzer *analyzer, GError **error)
{
    return experiments_reload(analyzer->experiments, analyzer->keep, analyzer->optional, error);
}

static const char *const readers[] = {"auto", "direct", "babeltrace", NULL};

COMMAND(cmd_reader)
{
    LoadOptions *options = &analyzer->experiments->options;
    ReaderKind old = options->reader;
    int reader = choice_parse(arguments->words[0], readers, error);
    if (reader < 0)
        return false;
    options->reader = (ReaderKind)reader;
    if (options->reader == old || reload(analyzer, error))
        return true;
    options->reader = old;
    return false;
}

static const char *const energy_models[] = {"fit", "share", NULL};

COMMAND(cmd_energy_model)
{
    LoadOptions *options = &analyzer->experiments->options;
    EnergyModel old = options->energy_model;
    if (arguments->count == 0)
        return show_setting(analyzer, arguments, energy_models[old], error);
    int model = choice_parse(arguments->words[0], energy_models, error);
    if (model < 0)
        return false;
    FOR_EACH (experiment, analyzer->experiments->list)
        if ((EnergyModel)model != old &&
            !recorded_check((*experiment)->recorded, RECORDED_SPANS, "energy_model", error))
            return false;
    options->energy_model = (EnergyModel)model;
    if (options->energy_model == old || reload(analyzer, error))
        return true;
    options->energy_model = old;
    return false;
}

COMMAND(cmd_jobs)
{
    int64_t jobs = 0;
    if (!integer_parse(arguments->words[0], 1, MAX_JOBS, &jobs, error))
        return false;
    analyzer->experiments->options.jobs = (unsigned)jobs;
    return true;
}

COMMAND(cmd_cache)
{
    double bytes = 0;
    if (!quantity_parse(arguments->words[0], UNIT_BYTES, &bytes, error))
        return false;
    if (bytes < 0)
        return FAIL(error, _("a size cannot be negative"));
    analyzer->experiments->options.cache_bytes = (size_t)round_bounded(bytes);
    return true;
}

enum { PATH_MAPS, SEARCH_FOLDERS, LISTINGS };

COMMAND(cmd_symbol_source)
{
    SymbolSources *sources = &analyzer->experiments->options.symbols;
    int variant = arguments->command->variant;
    char ***list = variant == PATH_MAPS        ? &sources->path_maps
                   : variant == SEARCH_FOLDERS ? &sources->search_folders
                                               : &sources->listings;
    g_auto(SymbolTable) listed = {0};
    if (variant == LISTINGS && !symbols_read_listing(&listed, arguments->words[0], error))
        return false;
    for (size_t i = 0; i < arguments->count; i++)
        setting_append(list, arguments->words[i]);
    if (reload(analyzer, error))
        return true;
    for (size_t i = 0; i < arguments->count; i++)
        g_clear_pointer(&(*list)[g_strv_length(*list) - 1], g_free);
    return false;
}

COMMAND(cmd_rankmap)
{
    GHashTable *ranks = rank_map_read(arguments->words[0], error);
    if (!ranks)
        return false;
    experiments_map_ranks(analyzer->experiments, ranks);
    analyzer_check_ranks(analyzer, 0);
    return true;
}

static GPtrArray *present_backends(const Analyzer *analyzer)
{
    HostFacts all = {0};
    FOR_EACH (experiment, analyzer->experiments->list)
        FOR_EACH (host, (*experiment)->hosts)
            FOR_EACH (backend, host_facts(host)->backends)
                facts_note_backend(&all, *backend);
    GPtrArray *names = g_ptr_array_new();
    FOR_EACH (backend, all.backends)
        g_ptr_array_add(names, (char *)*backend);
    facts_clear(&all);
    return names;
}

static bool show_backends(Analyzer *analyzer, const GPtrArray *present, GError **error)
{
    const char *const *kept = (const char *const *)analyzer->settings.backends;
    g_autoptr(Report) report = analyzer_new_report(analyzer, "backends", false);
    Table *table = report_add_table(report, "rows", NULL);
    table_add_column(table, (Column){"name", _("Back end"), UNIT_TEXT, COLUMN_NAME});
    table_add_column(table, (Column){"shown", _("Shown"), UNIT_NONE});
    for (guint i = 0; i < present->len; i++)
        table_add_row(table, (Row){.name = present->pdata[i]})[1] =
            value_boolean(!kept || g_strv_contains(kept, present->pdata[i]));
    return analyzer_print(analyzer, report, error);
}

/* A back end that we know may be absent, so that one list serves many traces. */
static bool check_backend(const char *name, GPtrArray *present, GError **error)
{
    if (backend_named(name) || g_ptr_array_find_with_equal_func(present, name, g_str_equal, NULL))
        return true;
    Suggestion suggestion = {.word = name, .nearest = g_str_equal(name, "opencl") ? "cl" : NULL};
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < present->len; i++) {
        suggestion_offer(&suggestion, present->pdata[i]);
        g_string_append_printf(names, i ? ",%s" : "%s", (const char *)present->pdata[i]);
    }
    g_set_error(error, THAPI_ERROR, ERROR_FAILED, _("unknown back end '%s'; this trace has %s"),
                name, names->str);
    return error_suggest(error, &suggestion);
}

COMMAND(cmd_backends)
{
    g_autoptr(GPtrArray) present = present_backends(analyzer);
    if (arguments->count == 0)
        return show_backends(analyzer, present, error);
    g_autofree char *list = g_ascii_strdown(arguments->words[0], -1);
    g_auto(GStrv) items = g_strsplit_set(g_str_equal(list, "all") ? "" : list, ", ", -1);
    g_auto(GStrv) names = NULL;
    g_auto(GStrv) levels = NULL;
    for (char **item = items; *item; item++) {
        char *level = *item;
        const char *name = strsep(&level, ":");
        int64_t number = 0;
        if (!*name)
            continue;
        if ((analyzer->mode == RUN_NORMALLY && !check_backend(name, present, error)) ||
            (level && !integer_parse(level, 0, INT16_MAX, &number, error)))
            return false;
        setting_append(&names, name);
        setting_append(&levels, level ? level : "");
    }
    g_strfreev(analyzer->settings.backends);
    g_strfreev(analyzer->settings.levels);
    analyzer->settings.backends = g_steal_pointer(&names);
    analyzer->settings.levels = g_steal_pointer(&levels);
    return true;
}

#define OPTION (IS_SETTING | IN_RC | IS_OPTION)

const Command trace_commands[] = {
    {"header", "[EXPERIMENT]", N_("Say how a trace was recorded and read, and what it lacks"),
     cmd_header, 0, 1, NEEDS_TRACE},
    {"experiment_list", "", N_("List the open experiments"), cmd_experiment_list,
     .alias = "exp_list"},
    {"open_exp", "TRACE", N_("Open a trace in place of the open ones"), cmd_open, 1, 1,
     .completion = COMPLETE_PATH, .variant = true},
    {"add_exp", "TRACE", N_("Open one more trace"), cmd_open, 1, 1, .completion = COMPLETE_PATH},
    {"drop_exp", "EXPERIMENT", N_("Close an experiment, given by number, name or path"), cmd_drop,
     1, 1, NEEDS_TRACE, .completion = COMPLETE_PATH},
    {"save", "FILE [EXPERIMENT]", N_("Write the totals as a snapshot, which opens like a trace"),
     cmd_save, 1, 2, NEEDS_TRACE, KEEP_SNAPSHOT, COMPLETE_PATH,
     .details = N_("A snapshot holds one whole experiment, with names as recorded: filters, the "
                   "time range and renames are not applied. It has no single calls, so commands "
                   "that need those need the trace.")},
    {"backends", "[LIST | all]",
     N_("List the back ends, or keep only some, such as ze,mpi,sampling"), cmd_backends, 0, 1,
     NEEDS_TRACE | IS_SETTING | IN_RC | TAKES_REST,
     .details = N_("A hidden frame's time falls to its caller. Energy needs 'sampling'. NAME:LEVEL "
                   "groups the tables of tally.")},
    {"rankmap", "FILE", N_("Take MPI ranks from rows of host, pid and rank"), cmd_rankmap, 1, 1,
     IS_OPTION, .completion = COMPLETE_PATH},
    {"energy_model", "[fit | share]", N_("Split joules by fitted powers, or by busy time alone"),
     cmd_energy_model, 0, 1, IS_SETTING | IN_RC, .choices = energy_models},
    {"pathmap", "OLD NEW", N_("Find the binaries of a function trace under another prefix"),
     cmd_symbol_source, 2, 2, IN_RC | IS_OPTION, .completion = COMPLETE_PATH, .variant = PATH_MAPS},
    {"addpath", "DIR", N_("Look for the binaries of a function trace in a folder too"),
     cmd_symbol_source, 1, 1, IN_RC | IS_OPTION, .completion = COMPLETE_PATH,
     .variant = SEARCH_FOLDERS},
    {"symbols", "FILE", N_("Name the functions of a function trace from an nm listing"),
     cmd_symbol_source, 1, 1, IS_OPTION, .completion = COMPLETE_PATH, .variant = LISTINGS},
    {"reader", "auto | direct | babeltrace", N_("Choose the reader of CTF"), cmd_reader, 1, 1,
     OPTION, .choices = readers},
    {"jobs", "N", N_("Load N hosts at a time"), cmd_jobs, 1, 1, OPTION},
    {"cache", "SIZE", N_("Keep at most this much of single calls in memory between commands"),
     cmd_cache, 1, 1, OPTION},
    {0},
};
