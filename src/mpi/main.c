/* main.c: thapi-print-mpi. Rank 0 is thapi-print, and the other ranks serve it. */
#include "commands/command-line.h"
#include "experiment/deal.h"
#include "experiment/snapshot.h"
#include "mpi/transport.h"

#include <unistd.h>

static const Task *const tasks[] = {&load_task, &announce_task, &query_task, &snapshot_task, NULL};

/* The defaults suit a process that has its node to itself. */
static void share_node(LoadOptions *options, unsigned neighbours)
{
    unsigned cpus = (unsigned)sysconf(_SC_NPROCESSORS_ONLN);
    options->jobs = CLAMP(cpus / neighbours, 1, options->jobs);
    options->cache_bytes /= neighbours;
}

int main(int argc, char **argv)
{
    unsigned neighbours = 1;
    const Transport transport = transport_start(&argc, &argv, &neighbours);
    program_init();
    g_autoptr(Analyzer) analyzer = analyzer_new();
    Experiments *experiments = analyzer->experiments;
    ExitStatus status = STATUS_SUCCESS;
    experiments->transport = &transport;
    if (transport.rank == 0) {
        share_node(&experiments->options, neighbours);
        status = command_line_run(analyzer, (const char *const *)argv + 1);
        cluster_dismiss(experiments);
    } else {
        cluster_serve(experiments, tasks);
    }
    transport_stop();
    return (int)status;
}
