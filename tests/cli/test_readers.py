"""The direct reader beside libbabeltrace2, the layouts of CTF, and traces of unusual shape."""

import itertools
import re
import resource
from pathlib import Path

import support
from ctfwriter import MS, S, Trace
from support import row, trace
from zewriter import Node, Program

REPORTS = ["-printmode", "json", "-overview", "-metrics", "any", "-functions"]


def write_program(trace: Trace) -> Path:
    """Has over 31 event classes, pauses that wrap either timestamp, and moves between CPUs."""
    node = Node(trace.host())
    app = Program(node)
    queue = app.command_list()
    for step, pause_ns in enumerate([1, 100 * MS, 200 * MS, 3 * S, 5 * S] * 4):
        app.thread.wait(1)
        app.thread.cpu = step % trace.cpus
        with app.thread.phase("app:step"):
            app.launch(queue, "k", 30 * MS, watts=100)
            app.synchronize(queue)
            app.thread.mpi(f"MPI_Function{step}", pause_ns)
    node.sample(period_ns=500 * MS)
    return trace.write()


def edit_metadata(root: Path, old: str, new: str) -> None:
    for metadata in root.rglob("metadata"):
        assert old in metadata.read_text()
        metadata.write_text(metadata.read_text().replace(old, new))


class Readers(support.TestCase):
    def setUp(self) -> None:
        super().setUp()
        self.has_babeltrace = "#define HAVE_BABELTRACE" in (support.BUILD / "config.h").read_text()

    def need_babeltrace(self) -> None:
        if not self.has_babeltrace:
            self.skipTest("this build has no libbabeltrace2")

    def assert_readers_agree(self, path: Path) -> None:
        self.need_babeltrace()
        direct = self.thapi("-reader", "direct", *REPORTS, path).reports
        self.assertEqual(self.thapi("-reader", "babeltrace", *REPORTS, path).reports, direct)

    def test_both_readers_agree_on_every_recording(self) -> None:
        for name in support.trace_names():
            if not name.startswith("ctf2"):
                with self.subTest(name):
                    self.assert_readers_agree(trace(name))

    def test_both_readers_agree_on_the_public_traces(self) -> None:
        for name in ("glxgears-cyg-profile", "glxgears-cyg-profile-fast"):
            self.assert_readers_agree(trace(name))

    def test_both_readers_agree_on_the_large_recording(self) -> None:
        self.thapi("-xf", trace("bench.tar.xz"), program="tar")
        self.assert_readers_agree(self.folder / "bench")
        expected = support.read_json("bench.expected.json")["host_functions"]
        found = support.rows(self.functions(self.folder / "bench", "e.time"), "host")
        self.assertEqual(
            {name: each["e.time"] for name, each in found.items()},
            {name: each["exclusive_ns"] for name, each in expected.items()},
        )

    def test_every_layout_gives_the_same_reports(self) -> None:
        reports = []
        for number, (ctf, header, packetized, packet_bytes) in enumerate(
            itertools.product((1, 2), ("large", "compact"), (True, False), (1 << 20, 256))
        ):
            folder = self.folder / str(number) / "run"
            path = write_program(
                Trace(folder, ctf, header, packetized, cpus=3, packet_bytes=packet_bytes)
            )
            with self.subTest(ctf=ctf, header=header, packetized=packetized, packet=packet_bytes):
                reports.append(self.thapi("-reader", "direct", *REPORTS, path).reports[-1])
                self.assertEqual(reports[-1], reports[0])
                if ctf == 1 and self.has_babeltrace:
                    self.assert_readers_agree(path)
        pauses_ns = 4 * (1 + 300 * MS + 8 * S)
        self.assertEqual(
            sum(r["e.time"] for r in reports[0]["rows"] if r["backend"] == "mpi"), pauses_ns
        )

    def test_header_says_which_reader_ran(self) -> None:
        self.need_babeltrace()
        self.assertIn("direct", self.thapi("-header", trace("ze-basic")).out)
        forced = self.thapi("-reader", "babeltrace", "-header", trace("ze-basic")).out
        self.assertIn("babeltrace", forced)
        self.assertNotIn("direct", forced)

    def trace_with(self, old: str, new: str) -> Path:
        written = Trace(self.folder / "run", packetized=False, index=False)
        for name in ("a", "b", "c"):
            written.host(name).thread().call("lttng_ust_new:newCall", 1000, {"x": 1})
        edit_metadata(written.write(), old, new)
        return written.path

    def test_feature_that_the_direct_reader_lacks_goes_through_babeltrace(self) -> None:
        self.need_babeltrace()
        field = "integer { size = 64; align = 8; signed = 0; encoding = none; base = 10; } _x;"
        path = self.trace_with(field, f"struct {{ {field} }} _outer;")
        temporary = self.folder / "tmp"
        temporary.mkdir()
        report = self.report("-jobs", "3", "-functions", path, env={"TMPDIR": str(temporary)})
        self.assertEqual((row(report, "newCall")["e.time"], report["incomplete"]), (3000, False))
        self.assertEqual(list(temporary.iterdir()), [])
        self.assertIn("babeltrace", self.thapi("-header", path).out)
        self.assertIn(
            "nested structures", self.thapi("-reader", "direct", "-functions", path, status=1).err
        )

    def test_clock_of_another_frequency(self) -> None:
        self.need_babeltrace()
        path = self.trace_with("freq = 1000000000", "freq = 2000000000")
        self.assertEqual(row(self.report("-functions", path), "newCall")["e.time"], 1500)

    def test_error_names_the_feature_if_both_readers_fail(self) -> None:
        written = Trace(self.folder / "run", ctf=2, packetized=False)
        written.host().thread().call("lttng_ust_new:newCall", 1000, {"x": "text"})
        edit_metadata(written.write(), "null-terminated-string", "variable-length-unsigned-integer")
        self.assertIn("variable-length", self.thapi("-functions", written.path, status=1).err)

    def test_hundreds_of_streams_merge_in_order_with_few_descriptors(self) -> None:
        written = Trace(self.folder / "run", cpus=416, packet_bytes=512)
        thread = written.host().thread()
        for step in range(1000):
            for suffix, stride in (("_entry", 7), ("_exit", 11)):
                thread.cpu = step * stride % 416
                thread.emit("lttng_ust_mpi:MPI_Wait" + suffix)
                thread.wait(10)
        limit = lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))  # noqa: E731
        report = self.report("-functions", written.write(), preexec_fn=limit)
        self.assertEqual((row(report, "MPI_Wait")["e.time"], report["incomplete"]), (10_000, False))

    def test_event_larger_than_any_buffer(self) -> None:
        written = Trace(self.folder / "run")
        thread = written.host().thread()
        for size in (100, 3 << 20, 160 * 1024 - 100, 100):
            thread.call("lttng_ust_ze:zeModuleCreate", 5, {"desc_val": b"\1" * size})
        report = self.report("-functions", written.write())
        self.assertEqual(
            (row(report, "zeModuleCreate")["e.time"], report["incomplete"]), (20, False)
        )

    def test_event_with_a_zeroed_struct_is_no_damage(self) -> None:
        written = Trace(self.folder / "run")
        thread = written.host().thread(pid=0, tid=0)
        for _ in range(3):
            thread.call("lttng_ust_ze:zeInit", 5, {"desc_val": bytes(400)}, {"zeResult": 0})
        report = self.report("-functions", written.write())
        self.assertEqual((row(report, "zeInit")["e.time"], report["incomplete"]), (15, False))

    def test_number_of_jobs_changes_no_report(self) -> None:
        written = Trace(self.folder / "run")
        for number in range(9):
            node = Node(written.host(f"node{number}"))
            app = Program(node)
            app.launch(
                app.command_list(), f"k{number % 4}", (number + 1) * 37 * MS, watts=number * 11.1
            )
            app.finish()
            node.sample()
        path = written.write()
        outputs = {self.thapi("-jobs", jobs, *REPORTS, path).out for jobs in (1, 2, 7)}
        self.assertEqual(len(outputs), 1)

    def test_memory_does_not_grow_with_the_length_of_a_trace(self) -> None:
        if support.is_sanitized():
            self.skipTest("a sanitizer has memory of its own")
        written = Trace(self.folder / "run")
        app = Program(Node(written.host()))
        queue = app.command_list()
        app.thread.wait_until(1 * S)
        for _ in range(1000):
            with app.thread.phase("app:step"):
                app.launch(queue, "k", 1000)
                app.synchronize(queue)
        written.host().repeat(1 * S, 500)
        timer = self.require(support.BUILD / "bench" / "timed")
        *_, peak_kib = self.thapi(
            support.PROGRAM, "-functions", written.write(), program=timer
        ).out.split()
        self.assertLess(int(peak_kib) * 1024, 20e6)
