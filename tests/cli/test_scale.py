"""Many hosts: no report depends on the threads, the cache or the ranks that made it."""

import resource
import shutil
import tempfile
from pathlib import Path

import support
from ctfwriter import MS, Trace
from jobwriter import job
from support import row, trace

MPI_PROGRAM = support.BUILD / "thapi-print-mpi"
VIEWS = """
overview
advise
header
functions
calltree
calltree inverted
calltree by rank
callers-callees
phases
fsummary
fsingle dgemm
tally
unfinished
hosts
processes
threads
tiles
seconds
sizes
table experiment,host,function
imbalance
imbalance host
counters
series power
budget e.time max 1h
"""
SCRIPT = f"""
onerror continue
{VIEWS}
printmode json
{VIEWS}
flamegraph flames.svg
report page.html
export spans spans.csv
export perfetto timeline.json
export folded stacks.txt
save job.snapshot
limit 40
events
limit 0
metrics i.wall:i.wallenergy:i.p95:e.idletime:e.energy:tile=1
functions
rename only_on_. only
name long
indxobj_define odd host%2
indxobj odd
filters thread > 3 && process != 6
calltree
timerange app:solve[1:]
hosts
timerange 20ms 90ms
backends ze,itt,sampling
functions
"""


class ScaleCase(support.TestCase):
    def outcome(self, *arguments: object, ranks: int = 0, input: str = "") -> dict[str, object]:
        """All that a run prints, returns and writes."""
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        options = {"input": input, "status": None, "cwd": folder}
        if ranks:
            arguments = ("-n", ranks, self.require(MPI_PROGRAM), *arguments)
            # The plugins of hwloc, which MPI loads, leak where no suppression can name them.
            options["env"] = {"HWLOC_PLUGINS_PATH": str(self.home)}
            options["program"] = self.require("mpiexec")
        result = self.thapi(*arguments, **options)
        files = {path.name: path.read_bytes() for path in folder.iterdir()}
        return {"status": result.status, "err": result.err, "out": result.out} | files

    def assert_same(self, found: dict[str, object], expected: dict[str, object]) -> None:
        self.assertEqual(found.keys(), expected.keys(), found["err"])
        for part in expected:
            self.assertEqual(found[part], expected[part], part)

    def whole_script(self) -> dict[str, object]:
        expected = self.outcome("-jobs", 1, job(), input=SCRIPT)
        self.assertEqual(expected["status"], 0, expected["err"])
        return expected


class OneNode(ScaleCase):
    def test_no_report_depends_on_jobs_or_cache(self) -> None:
        expected = self.whole_script()
        for options in (("-jobs", 4), ("-cache", 0), ("-jobs", 3, "-cache", "40KB")):
            with self.subTest(options):
                self.assert_same(self.outcome(*options, job(), input=SCRIPT), expected)

    def test_there_may_be_more_hosts_than_open_files(self) -> None:
        written = Trace(self.folder / "wide")
        for number in range(200):
            written.host(f"node{number}").thread().mpi("MPI_Barrier", MS)

        def limit() -> None:
            resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))

        report = self.report("-jobs", 4, "-functions", written.write(), preexec_fn=limit)
        self.assertEqual(row(report, "MPI_Barrier")["e.calls"], 200)

    def test_hosts_share_only_the_declarations_that_are_alike(self) -> None:
        written = Trace(self.folder / "alike")
        for number, (count, last) in enumerate([(40, "a"), (40, "a"), (40, "b"), (60, "a")]):
            thread = written.host(f"node{number}").thread()
            for name in [*range(39), last, *range(40, count)]:
                thread.mpi(f"MPI_{name}", MS)
        report = self.report("-jobs", 1, "-functions", written.write())
        calls = {name: row(report, f"MPI_{name}")["e.calls"] for name in (0, "a", "b", 59)}
        self.assertEqual(calls, {0: 4, "a": 3, "b": 1, 59: 1})


class Ranks(ScaleCase):
    def assert_as_on_one_node(self, *arguments: object, input: str = "") -> dict[str, object]:
        expected = self.outcome(*arguments, input=input)
        self.assert_same(self.outcome(*arguments, ranks=3, input=input), expected)
        return expected

    def test_every_report_is_that_of_one_node(self) -> None:
        expected = self.whole_script()
        for ranks in (1, 2, 3, 7):
            with self.subTest(ranks):
                self.assert_same(self.outcome(job(), ranks=ranks, input=SCRIPT), expected)

    def test_more_ranks_than_hosts_in_each_form(self) -> None:
        for name in ("job-2hosts", "job-2hosts-interval", "job-2hosts-aggreg", "ze-killed"):
            with self.subTest(name):
                self.assert_as_on_one_node(trace(name), input="onerror continue" + VIEWS)

    def test_experiments_come_and_go(self) -> None:
        self.thapi("-save", "base", job())
        (self.folder / "map").write_text("node3 101 77\nnode4 101 78\n")
        show = "table experiment,process\nfunctions"
        steps = [
            f"add_exp {job('slower', kernel_ns=30 * MS)}",
            "diff\ncompare delta",
            "rankmap ../map",
            "energy_model share",
            "add_exp nowhere",
            "drop_exp 1\ncompare off",
            "add_exp ../base\nsave again 2",
            "reader direct",
            f"open_exp {trace('job-2hosts')}",
            "drop_exp 1",
        ]
        script = "".join(f"{step}\n{show}\n" for step in ["onerror continue", *steps])
        self.assertIn("rank 78", self.assert_as_on_one_node(job(), input=script)["out"])

    def test_symbol_sources_reach_the_owner(self) -> None:
        folder = trace("cyg-profile.bin").parent
        both = (trace("job-2hosts"), trace("cyg-profile"))
        named = self.assert_as_on_one_node("-addpath", folder, "-functions", *both)
        self.assertNotEqual(named["out"], self.outcome("-functions", *both)["out"])

    def test_unreadable_hosts_make_the_report_incomplete(self) -> None:
        copy = shutil.copytree(job(), self.folder / "job")
        next((copy / "node4").rglob("metadata")).write_text("garbled")
        stream = max((copy / "node5").rglob("blocking-channel_?"), key=lambda p: p.stat().st_size)
        stream.write_bytes(stream.read_bytes()[:1000])
        result = self.assert_as_on_one_node("-printmode", "json", "-header", "-hosts", copy)
        self.assertIn('"incomplete": true', result["out"])

    def test_error_on_another_rank_is_reported_once(self) -> None:
        written = Trace(self.folder / "deep")
        for name, count in (("large", 60000), ("small", 1), ("tiny", 1)):
            thread = written.host(name).thread()
            for _ in range(count):
                thread.mpi("MPI_Barrier", 10)
        thread = written.host("faulty").thread()
        for _ in range(17000):
            thread.begin_phase("a:b")
        script = f"onerror continue\nadd_exp {written.write()}\nhosts\n"
        result = self.assert_as_on_one_node(job(), input=script)
        self.assertEqual((result["status"], result["err"].count("faulty: ")), (1, 1))
        self.assertIn("node8", result["out"])

    def test_exit_status_is_that_of_one_node(self) -> None:
        for status, arguments in [
            (0, ("-version",)),
            (1, ("-functions", Path("nowhere"))),
            (2, ("-nosuch",)),
            (3, ("-budget", "e.time", "max", "1ns", job())),
        ]:
            self.assertEqual(self.assert_as_on_one_node(*arguments)["status"], status)
