/* main.c: thapi-sample runs a command, and records energy counters until it ends. */
#include "base/diagnose.h"
#include "base/output.h"
#include "sample/command.h"
#include "sample/probe.h"
#include "sample/sampler.h"

#include <getopt.h>

#define DEFAULT_PERIOD_NS (NS_PER_SECOND / 100)
#define LEAST_PERIOD_NS (NS_PER_SECOND / 1000)
/* A RAPL counter can wrap in a few minutes, and must be read between two wraps. */
#define MOST_PERIOD_NS (60 * NS_PER_SECOND)

typedef enum { DO_RUN, DO_LIST, DO_HELP, DO_VERSION } Action;

typedef struct {
    Action action;
    SamplerOptions sampler;
    char **command;
} Request;

static const char *usage(void)
{
    return _("Usage: thapi-sample [OPTION]... [--] COMMAND [ARGUMENT]...\n"
             "       thapi-sample --list\n"
             "Run COMMAND, and report the energy that this host's GPUs and CPUs drew meanwhile.\n"
             "\n"
             "  -p, --period TIME   time between samples, from 1ms to 60s (default 10ms)\n"
             "  -o, --output DIR    write the samples as a CTF trace, for thapi-print\n"
             "  -e, --event COUNTER[:QUALIFIERS]\n"
             "                      sample only this, as in energy:device=0; may be repeated\n"
             "  -l, --list          list the counters that can be read, with their qualifiers\n"
             "      --powercap DIR  where the RAPL zones are (default /sys/class/powercap)\n"
             "  -h, --help          print this help\n"
             "      --version       print the version\n"
             "\n"
             "The exit status is that of COMMAND.\n");
}

static bool parse_period(const char *text, int64_t *period_ns, GError **error)
{
    double value = 0;
    if (!quantity_parse(text, UNIT_NANOSECONDS, &value, error)) {
        g_prefix_error(error, _("in the period: "));
        return false;
    }
    *period_ns = round_bounded(value);
    return (*period_ns >= LEAST_PERIOD_NS && *period_ns <= MOST_PERIOD_NS) ||
           FAIL(error, _("the period must be from 1ms to 60s, not %s"), text);
}

/* `specs` has room for every argument. */
static bool parse_arguments(int argc, char **argv, const char **specs, Request *request,
                            GError **error)
{
    static const struct option options[] = {
        {"period", required_argument, NULL, 'p'},   {"output", required_argument, NULL, 'o'},
        {"event", required_argument, NULL, 'e'},    {"list", no_argument, NULL, 'l'},
        {"powercap", required_argument, NULL, 'R'}, {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},        {0},
    };
    *request = (Request){DO_RUN, {DEFAULT_PERIOD_NS, NULL, specs, "/sys/class/powercap"}};
    for (;;) {
        const char *word = argv[optind];
        switch (getopt_long(argc, argv, "+:p:o:e:lh", options, NULL)) {
        case 'p':
            if (!parse_period(optarg, &request->sampler.period_ns, error))
                return false;
            break;
        case 'o':
            if (!*optarg)
                return FAIL(error, _("the option %s needs a value"), word);
            request->sampler.output = optarg;
            break;
        case 'e':
            *specs++ = optarg;
            break;
        case 'R':
            request->sampler.powercap_root = optarg;
            break;
        case 'l':
            request->action = DO_LIST;
            break;
        case 'h':
            request->action = DO_HELP;
            return true;
        case 'V':
            request->action = DO_VERSION;
            return true;
        case ':':
            return FAIL(error, _("the option %s needs a value"), word);
        case -1:
            request->command = argv + optind;
            if (request->action == DO_LIST)
                return optind == argc || FAIL(error, _("--list runs no command"));
            return optind < argc || FAIL(error, _("no command to run; see --help"));
        default:
            return FAIL(error, _("unknown option %s; see --help"), word);
        }
    }
}

static bool append_listing(GString *text, const SamplerOptions *options, GError **error)
{
    g_auto(Probes) probes = {0};
    if (!probes_find(&probes, options->powercap_root, options->specs, error))
        return false;
    if (probes.probes.length == 0)
        return FAIL(error, _("there is no counter to sample"));
    probes_append_listing(text, &probes);
    return true;
}

static bool print_information(const Request *request, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (request->action != DO_LIST)
        g_string_assign(text, request->action == DO_HELP ? usage() : "thapi-sample " VERSION "\n");
    else if (!append_listing(text, &request->sampler, error))
        return false;
    g_autoptr(Output) output = output_open("-", OUTPUT_REPLACE, error);
    return output && output_drain(output, text, error) && output_commit(output, error);
}

static int run_sampled(const Request *request)
{
    Inheritance inheritance;
    command_prepare(&inheritance);
    Team team;
    g_autoptr(GError) error = NULL;
    if (!team_join(&team, request->sampler.output, &error)) {
        say_warning(_("cannot start the sampler: %s"), error->message);
        return command_run(request->command, &inheritance);
    }
    pid_t sampler = 0;
    int status = team_has_sampler(&team) ? 0 : sampler_start(&request->sampler, &team, &sampler);
    if (status == 0) {
        team_admit(&team);
        status = command_run(request->command, &inheritance);
    }
    if (team_leave(&team)) {
        sampler_await(sampler);
    } else if (status == 0) {
        /* A launcher may kill what a rank leaves behind, so stay with the sampler. But it must
         * learn of a failure at once: the other ranks may be waiting for this one. */
        sigprocmask(SIG_SETMASK, &inheritance.mask, NULL);
        sampler_await(sampler);
    }
    return status;
}

int main(int argc, char **argv)
{
    messages_init();
    g_set_prgname("thapi-sample");

    g_autofree const char **specs = g_new0(const char *, (size_t)argc + 1);
    g_autoptr(GError) error = NULL;
    Request request;
    if (!parse_arguments(argc, argv, specs, &request, &error)) {
        say_error(error);
        return STATUS_USAGE;
    }
    if (request.action == DO_RUN)
        return run_sampled(&request);
    if (print_information(&request, &error))
        return 0;
    say_error(error);
    return STATUS_FAILED;
}
