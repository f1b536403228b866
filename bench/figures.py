"""What the benchmark measures. A new command is one line of COMMANDS; a new figure is one Row."""

from dataclasses import dataclass, replace

from measure import Run

PROGRAM = "$BUILD/thapi-print -norc"


@dataclass(frozen=True)
class Row:
    """A run beside the one that it is judged against. Each goal is optional."""

    title: str
    run: Run
    reference: Run
    faster: float | None = None  # It is at least so many times faster than the reference.
    slower: float | None = None  # It takes at most so many times as long.
    peak_mb: float | None = None
    file_mb: tuple[str, float] | None = None  # A file that it writes, and its greatest size.


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    reference: str
    rows: list[Row]


def ours(commands: str, *traces: str) -> Run:
    return Run(f"{PROGRAM} {commands}", traces)


def load(trace: str) -> Run:
    return ours("-functions", trace)


def decoding(trace: str, times: int = 1) -> Run:
    return Run("babeltrace2 -o dummy", (trace,), times)


def loading(title: str, trace: str, **goals: float) -> Row:
    return Row(title, load(trace), decoding(trace), **goals)


def tenfold(what: str, few: str, many: str, **goals: float) -> Row:
    return Row(what, load(many), load(few), slower=12, **goals)


def answer(commands: str, faster: float, settings: str = "") -> Row:
    title = f"`{settings} {commands}`".replace("` ", "`", 1)
    return Row(
        title, Run(f"{PROGRAM} {settings}", ("large",), again=commands), decoding("large"), faster
    )


def beside_load(commands: str, trace: str = "large") -> Row:
    return Row(f"`{commands}` on `{trace}`", ours(commands, trace), load(trace), slower=3)


VIEWS = [
    "-calltree",
    "-calltree inverted",
    "-calltree by thread",
    "-phases",
    "-callers-callees",
    "-csingle zeCommandListAppendLaunchKernel",
    "-fsummary",
    "-fsingle zeCommandListAppendLaunchKernel",
    "-threads",
    "-seconds",
    "-hierarchy host,device,function",
    "-table function,duration",
]

# Each is run in every print mode on each input. A command that ends in " VERSUS" gets a second trace.
COMMANDS = [
    "-overview",
    "-functions",
    "-metrics e.time:median:p95 -functions",
    "-header",
    "-metric_list",
    "-experiment_list",
    "-tally",
    "-unfinished",
    "-backends",
    "-limit 100000 -events",
    *VIEWS,
    "-hosts",
    "-imbalance",
    "-advise",
    "-counters",
    "-series power",
    "-budget i.wall max 1h",
    "-compare delta -functions VERSUS",
    "-diff VERSUS",
]
MODES = ["text", "csv", "json", "markdown", "html"]
INPUTS = ["energy-phases", "large", "hosts-32"]

RECORDINGS = ["cuda", "opencl", "hip", "omp-full", "mpi", "itt", "cxi", "cyg-profile"]

TABLES = [
    Table(
        "loading",
        "Loading, with `-functions`",
        "`babeltrace2 -o dummy`",
        [
            loading("Start-up: `ze-basic`", "ze-basic"),
            loading("`job-2hosts`", "job-2hosts", faster=5),
            loading("`large`", "large", faster=15, peak_mb=30),
            Row("`large` on 8 hosts", load("large-8"), decoding("large", 8), faster=25),
            loading("Generated, 2.4 million events", "events-2M", faster=15, peak_mb=30),
            Row("The same in CTF 2", load("events-2M-ctf2"), decoding("events-2M"), faster=15),
            loading("The same with energy samples", "events-2M-sampled"),
            loading("`energy-mixed`", "energy-mixed"),
            Row(
                "`large` through libbabeltrace2",
                ours("-reader babeltrace -functions", "large"),
                decoding("large"),
            ),
        ],
    ),
    Table(
        "scaling",
        "Ten times the input",
        "A tenth of it",
        [
            tenfold("24 million events", "events-2M", "events-20M", peak_mb=30),
            tenfold("100,000 kernel names", "names-10000", "names-100000"),
            tenfold("1,000 threads", "threads-100", "threads-1000"),
            tenfold("416 streams", "streams-42", "streams-416"),
            tenfold("Stacks 1,000 deep", "depth-100", "depth-1000"),
            tenfold("1,000 hosts", "hosts-100", "hosts-1000", peak_mb=300),
        ],
    ),
    Table(
        "backends",
        "Back ends and saved forms, with `-functions`",
        "`babeltrace2 -o dummy`",
        [
            *(loading(f"`{name}`", name) for name in RECORDINGS),
            loading("`job-2hosts-aggreg`", "job-2hosts-aggreg"),
            # babeltrace2 cannot merge this form's traces, of which only some have a clock.
            Row(
                "`job-2hosts-interval`, beside the raw trace",
                load("job-2hosts-interval"),
                decoding("job-2hosts"),
            ),
            *(
                loading(f"A million generated events: {name}", f"{name}-1M")
                for name in "cuda opencl hip omp mpi pytorch functions interval".split()
            ),
        ],
    ),
    Table(
        "answers",
        "One more command, once `large` is loaded",
        "`babeltrace2 -o dummy`",
        [
            answer("-functions", 50),
            answer("-sort i.time -functions", 50),
            answer("-metrics e.time:i.bytes:max -functions", 50),
            *(answer(view, 20) for view in VIEWS),
            answer("-functions", 20, "-filters 'duration > 2us && name =~ \"kernel\"'"),
            answer("-calltree", 20, "-filters 'duration > 2us && under(\"app\")'"),
            answer("-calltree", 20, "-timerange 0.1s 1s"),
        ],
    ),
    Table(
        "exports",
        "Streaming all of `large`",
        "babeltrace2",
        [
            Row(
                "`-events`, against printing them",
                ours("-events", "large"),
                Run("babeltrace2", ("large",)),
                faster=5,
            ),
            *(
                Row(f"`-export {form}`", ours(f"-export {form} -", "large"), decoding("large"), 2)
                for form in ("perfetto", "spans", "folded")
            ),
        ],
    ),
    Table(
        "analyses",
        "Analyses and files, load included",
        "The load alone",
        [
            replace(beside_load("-report report.html"), file_mb=("report.html", 2)),
            beside_load("-flamegraph flames.svg"),
            beside_load("-save run.snapshot"),
            beside_load("-metrics i.idletime:i.queuetime -functions"),
            beside_load("-metrics utilization -tiles"),
            beside_load("-imbalance"),
            beside_load("-advise"),
            beside_load("-advise", "events-2M-sampled"),
        ],
    ),
    Table(
        "energy",
        "Estimating the power of each kernel",
        "`-energy_model share`",
        [
            Row(
                "One hour, ten million operations, 10,000 names",
                ours("-energy_model fit -functions", "hour"),
                ours("-energy_model share -functions", "hour"),
                slower=1.3,
            )
        ],
    ),
    Table(
        "sampler",
        "CPU time of `thapi-sample`, the test driver's included",
        "The command",
        [
            Row(
                "Six cards every 10 ms",
                Run(
                    "env ZE_ENABLE_ALT_DRIVERS=$BUILD/tests/driver/libze_test.so "
                    "TEST_ZE_CARDS=6 TEST_ZE_IDLE=100 "
                    "$BUILD/thapi-sample -p 10ms -o $NEW -- sleep 5",
                    on_cpu=True,
                ),
                Run("sleep 5"),
                slower=0.01,
            )
        ],
    ),
    Table(
        "ranks",
        "`thapi-print-mpi -functions`",
        "`thapi-print -jobs 1`",
        [
            Row(
                "100 hosts on 2 ranks",
                Run("mpiexec -n 2 $BUILD/thapi-print-mpi -norc -jobs 1 -functions", ("hosts-100",)),
                ours("-jobs 1 -functions", "hosts-100"),
            )
        ],
    ),
]
