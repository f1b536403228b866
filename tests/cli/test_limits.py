"""The stated limits, and what a command that cannot finish leaves behind."""

import os
import resource
import signal
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import support
from ctfwriter import Thread, Trace
from support import row, trace

MIB = 1 << 20
STACK_DEPTH, NAME_BYTES, LINE_BYTES, METADATA_BYTES = 16384, MIB, MIB, 64 * MIB
SCRIPT_NESTING, EXPRESSION_NESTING = 32, 200

WRITERS = [
    "-export perfetto out",
    "-export spans out",
    "-export folded out",
    "-flamegraph out",
    "-report out",
    "-save out",
    "-outfile out -events",
    "-appendfile out -events",
]


def limit(kind: int, most: int) -> Callable[[], None]:
    return lambda: resource.setrlimit(kind, (most, most))


class Case(support.TestCase):
    def written(self, name: str, record: Callable[[Thread], object], repeats: int = 1) -> Path:
        written = Trace(self.folder / name, packetized=False, cpus=1)
        record(written.host().thread())
        written.host().repeat(0, repeats)
        return written.write()


class Limits(Case):
    """Each is tried at its value, and past it."""

    options: dict[str, object] = {}

    def accept(self, *words: object) -> support.Json:
        return self.report(*words, **self.options)

    def refuse(self, cause: str, *words: object) -> None:
        result = self.thapi(*words, status=1, **self.options)
        self.assertIn(cause, result.err)
        self.assertEqual((result.err.count("error:"), result.out), (1, ""))
        self.assertLess(len(result.err), 1000)

    def test_stack_depth(self) -> None:
        def nested(depth: int) -> Path:
            def record(thread: Thread) -> None:
                for step in [thread.begin_phase] * depth + [thread.end_phase] * depth:
                    step("app:deep")
                    thread.wait(1)

            return self.written(str(depth), record)

        report = self.accept("-metrics", "e.calls", "-functions", nested(STACK_DEPTH))
        self.assertEqual(row(report, "app:deep")["e.calls"], STACK_DEPTH)
        self.refuse(f"limit of {STACK_DEPTH}", "-functions", nested(STACK_DEPTH + 1))

    def test_name_length(self) -> None:
        def named(size: int) -> Path:
            return self.written(str(size), lambda t: t.begin_phase("a:".ljust(size, "x")))

        self.assertEqual(
            len(self.accept("-functions", named(NAME_BYTES))["rows"][0]["name"]), NAME_BYTES
        )
        self.refuse(f"limit of {NAME_BYTES} bytes", "-functions", named(NAME_BYTES + 1))

    def test_line_length(self) -> None:
        script, cause = self.folder / "script", f"limit of {LINE_BYTES} bytes"
        script.write_text("version #".ljust(LINE_BYTES, "x") + "\n")
        self.accept("-script", script)
        for text in ("x" * (LINE_BYTES + 1), ("x" * 1024 + "\\\n") * 1025):
            script.write_text(text)
            self.refuse(cause, "-script", script)
        script.write_text("x" * (LINE_BYTES + 1))
        for command in ("-rankmap", "-symbols"):
            self.refuse(cause, command, script, "-functions", trace("ze-basic"))

    def test_line_that_never_ends(self) -> None:
        with subprocess.Popen(["sh", "-c", "yes | tr -d '\\n'"], stdout=subprocess.PIPE) as source:
            result = self.thapi(trace("ze-basic"), stdin=source.stdout, status=1, **self.options)
        self.assertIn(f"limit of {LINE_BYTES} bytes", result.err)

    def test_script_nesting(self) -> None:
        (self.folder / "1").write_text("version\n")
        for depth in range(2, SCRIPT_NESTING + 2):
            (self.folder / str(depth)).write_text(f"script {depth - 1}\n")
        self.accept("-script", SCRIPT_NESTING)
        self.refuse(f"limit of {SCRIPT_NESTING}", "-script", SCRIPT_NESTING + 1)

    def test_expression_nesting(self) -> None:
        half, cause = EXPRESSION_NESTING // 2 - 1, f"limit of {EXPRESSION_NESTING}"
        self.accept("-filters", "(" * half + "1" + ")" * half, "-functions", trace("ze-basic"))
        for opening in ("(", "!", "- ", "1?1:", "1+"):
            for command in (["-filters"], ["-metric_define", "m"], ["-indxobj_define", "M"]):
                self.refuse(cause, *command, opening * 20000 + "1", trace("ze-basic"))

    def test_metadata_size(self) -> None:
        path = self.written("run", lambda thread: thread.mpi("MPI_Wait", 10))
        (metadata,) = path.rglob("metadata")
        with open(metadata, "a") as file:
            file.write("//".ljust(METADATA_BYTES - file.tell()))
        self.assertFalse(self.accept("-functions", path)["incomplete"])
        for size in (METADATA_BYTES + 1, 1 << 36):
            os.truncate(metadata, size)
            self.refuse("limit of 64 MiB", "-functions", path)


class LimitsInLittleMemory(Limits):
    """As under `ulimit -v 400000`."""

    options = {"preexec_fn": limit(resource.RLIMIT_AS, 400000 << 10)}

    def setUp(self) -> None:
        super().setUp()
        if support.is_sanitized():
            self.skipTest("a sanitizer reserves terabytes of addresses")

    def test_running_out_is_an_error_and_leaves_no_file(self) -> None:
        path = self.written("run", lambda t: [t.mpi("MPI_Wait", 10) for _ in range(1000)], 4000)
        small = limit(resource.RLIMIT_AS, 80 * MIB)
        self.thapi("-functions", path, preexec_fn=small)
        result = self.thapi("-export", "perfetto", "out", path, status=1, preexec_fn=small)
        self.assertIn("out of memory", result.err)
        self.assertEqual(os.listdir(self.folder), ["run"])


class Leftovers(Case):
    """Programs run in `place`, where `out` has old content. Their temporary folder is `home`."""

    def setUp(self) -> None:
        super().setUp()
        self.place = self.folder / "place"
        self.place.mkdir()
        (self.place / "out").write_text("old")
        self.env = {"TMPDIR": str(self.home)}

    def assert_nothing_changed(self) -> None:
        self.assertEqual((os.listdir(self.place), os.listdir(self.home)), (["out"], []))
        self.assertEqual((self.place / "out").read_bytes()[:100], b"old")

    def long_trace(self) -> Path:
        return self.written("run", lambda t: [t.mpi("MPI_Wait", 10) for _ in range(1000)], 500)

    def stop(self, words: list[object], has_begun: Callable[[], object], number: int) -> None:
        """Sends a signal to the program while it is held at a point where `has_begun`."""
        with subprocess.Popen(
            [str(word) for word in (support.PROGRAM, *words)],
            cwd=self.place,
            env=support.environment(self.home, **self.env),
            stdin=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
        ) as process:
            while True:
                process.send_signal(signal.SIGSTOP)
                self.assertIsNone(process.returncode, "it ended before it had begun")
                os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
                if has_begun():
                    break
                process.send_signal(signal.SIGCONT)
                time.sleep(0.001)
            process.send_signal(number)
            process.send_signal(signal.SIGCONT)
            _, err = process.communicate(timeout=support.TIMEOUT_S)
        self.assertEqual(process.returncode, 130 if number == signal.SIGINT else -number, err)
        self.assert_nothing_changed()

    def need_babeltrace(self) -> None:
        if "babeltrace" not in self.thapi("-version").out:
            self.skipTest("this build has no babeltrace2")

    def test_full_disk_during_an_export(self) -> None:
        full = limit(resource.RLIMIT_FSIZE, 100)
        for line in WRITERS:
            with self.subTest(line):
                words = [*line.split(), trace("ze-basic")]
                result = self.thapi(*words, status=1, cwd=self.place, env=self.env, preexec_fn=full)
                self.assertIn("cannot write out", result.err)
                self.assert_nothing_changed()

    def test_full_disk_during_a_load(self) -> None:
        self.need_babeltrace()
        words = ["-reader", "babeltrace", "-outfile", "out", "-functions", trace("ze-basic")]
        full = limit(resource.RLIMIT_FSIZE, 100)
        result = self.thapi(*words, status=1, cwd=self.place, env=self.env, preexec_fn=full)
        self.assertIn("File too large", result.err)
        self.assert_nothing_changed()

    def test_closed_pipe_during_an_export(self) -> None:
        reading, writing = os.pipe()
        os.close(reading)
        self.addCleanup(os.close, writing)
        for line in WRITERS:
            with self.subTest(line):
                words = [*line.replace(" out", " /dev/stdout").split(), "-save", "new"]
                self.thapi(*words, trace("ze-basic"), cwd=self.place, env=self.env, stdout=writing)
                self.assert_nothing_changed()

    def test_signal_during_an_export(self) -> None:
        def has_written() -> bool:
            return sum(file.stat().st_size for file in self.place.iterdir()) > len("old")

        path = self.long_trace()
        for line in ("-export perfetto out", "-export spans out", "-appendfile out -events"):
            for number in (signal.SIGINT, signal.SIGTERM):
                with self.subTest(line, signal=number):
                    (self.place / "out").write_text("old")
                    self.stop([*line.split(), path], has_written, number)

    def test_signal_during_a_load(self) -> None:
        self.need_babeltrace()
        words = ["-reader", "babeltrace", "-outfile", "out", "-functions", self.long_trace()]
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            with self.subTest(signal=number):
                self.stop(words, lambda: list(self.home.glob("*/blocking*")), number)
