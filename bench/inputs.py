"""The traces of the benchmark. Each is made at its first use, and kept in the build folder."""

import os
import random
import re
import shutil
import sys
import tarfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import support
from ctfwriter import MS, PERIOD_NS, US, Thread, Trace, f32, s32
from savedwriter import Saved
from zewriter import Node, Program

FOLDER = support.BUILD / "bench" / "inputs"
BLOCK_NS = 1 << 30  # Where the repeated block of a generated trace begins.
SEED = 1


def application(
    path: Path,
    repeats: int,
    threads: int = 4,
    steps: int = 250,
    names: int = 12,
    cpus: int = 2,
    kernel_ns: int = 4 * US,
    sampled: bool = False,
    ctf: int = 1,
) -> None:
    """Each thread takes `steps` of ten kernels, a copy and a wait, in a phase: 59 events."""
    dice = random.Random(SEED)
    trace = Trace(path, ctf=ctf, cpus=cpus)
    node = Node(trace.host(), cards=2)
    main = Program(node)
    kernels = [f"_ZN3app{len(str(n)) + 6}kernel{n}IfEEvPT_m" for n in range(names)]
    watts = {kernel: dice.uniform(30, 250) for kernel in kernels}
    for kernel in kernels:
        main.kernel(kernel)
    source, target = main.allocate("Host"), main.allocate("Device")
    turn = 0
    for number in range(threads):
        app = main.spawn(1000 + number)
        queue = app.command_list(card=number // 2 % 2, tile=number % 2)
        app.thread.wait_until(BLOCK_NS)
        for _ in range(steps):
            with app.thread.phase("app:step"):
                chosen = [kernels[(turn := turn + 1) % names] for _ in range(10)]
                for kernel in dice.sample(chosen, len(chosen)):
                    app.call_ns = dice.randrange(500, 1500)
                    app.launch(queue, kernel, dice.randrange(1, 2 * kernel_ns), watts[kernel])
                app.copy(queue, source, target, 4096 << dice.randrange(4), 2 * US, 45)
                app.synchronize(queue)
        assert app.thread.now < BLOCK_NS + PERIOD_NS, "the steps do not fit in the block"
        app.thread.wait_until(BLOCK_NS + PERIOD_NS)
        app.finish()
    trace.host().repeat(BLOCK_NS, repeats)
    if sampled:
        node.sample()
    trace.write()


def calls(path: Path, step: Callable[[Thread, int], None], steps: int, repeats: int) -> None:
    """One thread, which takes numbered steps."""
    trace = Trace(path)
    thread = trace.host().thread()
    for number in range(steps):
        step(thread, number)
        thread.wait(100)
    trace.host().repeat(0, repeats)
    trace.write()


def nested_phases(depth: int, thread: Thread, _: int) -> None:
    for level in range(depth):
        thread.begin_phase(f"app:level{level % 7}")
        thread.wait(100)
    for level in reversed(range(depth)):
        thread.end_phase(f"app:level{level % 7}")


def mpi_call(thread: Thread, number: int) -> None:
    thread.mpi(("MPI_Send", "MPI_Recv", "MPI_Allreduce")[number % 3], 900, 1 << number % 16)


def hip_call(thread: Thread, number: int) -> None:
    thread.call("lttng_ust_hip:hipMemcpy", 900, {"sizeBytes": number}, {"hipResult": s32(0)})


def cuda_launch(thread: Thread, number: int) -> None:
    profiling = "lttng_ust_cuda_profiling:event_profiling"
    with thread.calling("lttng_ust_cuda:cuLaunchKernel", {"f": 1}, {"cuResult": s32(0)}):
        thread.emit(profiling, hStart=number % 64)
        thread.wait(900)
    thread.emit(profiling + "_results", hStart=number % 64, milliseconds=f32(0.0005))


def opencl_enqueue(thread: Thread, number: int) -> None:
    profiling = "lttng_ust_opencl_profiling:event_profiling"
    with thread.calling("lttng_ust_opencl:clEnqueueReadBuffer", {"size": number}):
        thread.emit(profiling, event=number % 64)
        thread.wait(900)
    thread.emit(profiling + "_results", event=number % 64, queued=0, start=100, end=600)


def omp_region(thread: Thread, number: int) -> None:
    for endpoint in (1, 2):
        thread.emit(
            "lttng_ust_ompt:ompt_callback_target_emi", kind=1 + number % 4, endpoint=endpoint
        )
        thread.wait(900)


def interval_form(path: Path) -> None:
    saved = Saved(path)
    for number in range(500_000):
        saved.call("zeCommandListAppendLaunchKernel", number * 10 * US, US)
        saved.operation(f"kernel{number % 200}", (number * 10 + 1) * US, 8 * US)
    saved.write()


def torch_operator(thread: Thread, number: int) -> None:
    fields = {"name": f"aten::op{number % 200}", "overload_name": ""}
    thread.call("lttng_ust_pytorch:op", 900, fields, fields)


def instrumented_function(thread: Thread, number: int) -> None:
    fields = {"addr": 0x400000 + number % 200 * 64, "call_site": 0x400000}
    thread.call("lttng_ust_cyg_profile:func", 900, fields, fields)


def large(path: Path) -> None:
    """The recording of 2.3 million events, or a generated trace of that size."""
    archive = support.EXTERNAL / "traces" / "bench.tar.xz"
    if not archive.exists():
        print(f"{archive} is absent; a generated trace stands in for it", file=sys.stderr)
        application(path, repeats=40)
        return
    with tarfile.open(archive) as members:
        members.extraction_filter = getattr(tarfile, "data_filter", None)
        members.extractall(path)
    for entry in (path / "bench").iterdir():
        entry.rename(path / entry.name)
    (path / "bench").rmdir()


def replicated(name: str, count: int, path: Path) -> None:
    """The hosts of an input over and over under new names, with links for their streams."""
    hosts = sorted(entry for entry in find(name).iterdir() if entry.is_dir())
    for number in range(count):
        copy = path / f"x{number:05}"
        shutil.copytree(hosts[number % len(hosts)], copy, copy_function=os.link)
        for metadata in copy.rglob("metadata"):
            text = metadata.read_bytes()
            metadata.unlink()
            # Metadata packets state their own size, so the line keeps its length.
            line = f'hostname="{copy.name}";'.encode()
            pattern = rb'\thostname = "[^"]*";'
            metadata.write_bytes(re.sub(pattern, lambda old: line.ljust(len(old[0])), text, 1))


def recorded(name: str, path: Path) -> None:
    shutil.copytree(support.trace(name), path)


# Any other name is that of a recording in tests/traces.
MAKERS: dict[str, Callable[[Path], None]] = {
    "large": large,
    "large-8": partial(replicated, "large", 8),
    **{f"hosts-{n}": partial(replicated, "job-2hosts", n) for n in (32, 100, 1000)},
    "events-2M": partial(application, repeats=40),
    "events-20M": partial(application, repeats=400),
    "events-2M-ctf2": partial(application, repeats=40, ctf=2),
    "events-2M-sampled": partial(application, repeats=40, kernel_ns=MS, sampled=True),
    **{
        f"names-{n}": partial(application, repeats=2, names=n, steps=n // 40)
        for n in (10_000, 100_000)
    },
    **{f"threads-{n}": partial(application, repeats=20, threads=n, steps=2) for n in (100, 1000)},
    **{
        f"streams-{n}": partial(application, repeats=24, threads=n, cpus=n, steps=4)
        for n in (42, 416)
    },
    **{
        f"depth-{n}": partial(calls, step=partial(nested_phases, n), steps=20, repeats=50)
        for n in (100, 1000)
    },
    "mpi-1M": partial(calls, step=mpi_call, steps=10_000, repeats=50),
    "hip-1M": partial(calls, step=hip_call, steps=10_000, repeats=50),
    "cuda-1M": partial(calls, step=cuda_launch, steps=5000, repeats=50),
    "opencl-1M": partial(calls, step=opencl_enqueue, steps=5000, repeats=50),
    "omp-1M": partial(calls, step=omp_region, steps=10_000, repeats=50),
    "interval-1M": interval_form,
    "pytorch-1M": partial(calls, step=torch_operator, steps=10_000, repeats=50),
    "functions-1M": partial(calls, step=instrumented_function, steps=10_000, repeats=50),
    "hour": partial(
        application, repeats=838, steps=272, names=10_000, kernel_ns=1400 * US, sampled=True
    ),
}


def find(name: str) -> Path:
    path = FOLDER / name
    if not path.exists():
        print(f"making {path}", file=sys.stderr)
        unfinished = FOLDER / f"{name}.part"
        shutil.rmtree(unfinished, ignore_errors=True)
        FOLDER.mkdir(parents=True, exist_ok=True)
        MAKERS.get(name, partial(recorded, name))(unfinished)
        unfinished.rename(path)
        os.sync()  # So that writing it back does not slow a measurement.
    return path
