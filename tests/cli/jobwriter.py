"""Writes a job of several hosts with MPI, phases, kernels and energy."""

import functools
from pathlib import Path

import support
from ctfwriter import MS, Host, Trace
from zewriter import Node, Program


def run_host(host: Host, number: int, steps: int, kernel_ns: int) -> None:
    """Two processes, of which only the first tells its rank. Their phases overlap in part."""
    node = Node(host)
    for tile in range(2):
        app = Program(node, pid=100 + tile)
        app.thread.wait((1 + number % 3 + 7 * tile) * MS)
        if tile == 0:
            app.thread.mpi_rank(2 * number)
        queue, memory = app.command_list(tile=tile), app.allocate()
        for step in range(steps):
            with app.thread.phase("app:step"):
                with app.thread.phase("app:solve"):
                    app.launch(queue, "_Z5dgemmPd", kernel_ns * (1 + tile), watts=150)
                    app.launch(queue, f"only_on_{number % 3}", 3 * MS, watts=50)
                    app.synchronize(queue)
                with app.thread.phase("app:exchange"):
                    app.copy(queue, memory, 0x1000, 4096 << step, 2 * MS)
                    app.thread.mpi("MPI_Allreduce", (30 - 20 * tile) * MS, count=8)
        with app.thread.phase("app:exchange"):
            app.thread.mpi("MPI_Barrier", 5 * MS)
        app.finish()
    node.sample(period_ns=10 * MS)


@functools.cache
def job(name: str = "job", hosts: int = 9, kernel_ns: int = 20 * MS) -> Path:
    """Hosts differ in size, and every third is alike, so that rows tie. Never change it."""
    trace = Trace(support.scratch() / name)
    for number in range(hosts):
        run_host(trace.host(f"node{number}"), number, 2 + number % 3, kernel_ns)
    return trace.write()
