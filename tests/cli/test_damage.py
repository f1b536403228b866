"""Traces that lost something: each whole event loads, the loss is named, and no number is made up."""

import os
import random
from bisect import bisect_right
from collections.abc import Iterator
from pathlib import Path

import support
from ctfwriter import MS, PACKET_HEADER, SAMPLES, S, Trace
from support import row, rows, trace
from zewriter import Node, Program

STREAMS = "ust/uid/1001/64-bit"
CALLS, PACKET_BYTES, HEADER_BYTES, CONTEXT_BYTES = 60, 256, 6, 8


def write_numbered_calls(written: Trace) -> Path:
    """Call n, of its own function, lasts 1000 + n. Returns the one stream."""
    thread = written.host().thread()
    for number in range(CALLS):
        thread.call(
            f"lttng_ust_new:f{number}", 1000 + number, {"x": 2**64 - 1}, {"y": 2**64 - 1}
        )
        thread.wait(7)
    written.write()
    return written.host().folder / "blocking-channel_0"


def durations(count: int) -> dict[str, int]:
    """Those of its first calls."""
    return {f"f{number}": 1000 + number for number in range(count)}


def ends_of_calls(stream: Path) -> list[int]:
    """The offset at which each exit ends; all events of write_numbered_calls() have one size."""
    data, size, ends = stream.read_bytes(), HEADER_BYTES + CONTEXT_BYTES + 8, []
    for start in range(0, len(data), PACKET_BYTES):
        content = PACKET_HEADER.unpack_from(data, start)[6] // 8
        ends += range(start + PACKET_HEADER.size + size, start + content + 1, size)
    return ends[1::2]


def damaged(data: bytes, dice: random.Random) -> bytes:
    at = dice.randrange(min(len(data), dice.choice((100, 5000, len(data)))))
    size = dice.choice((1, 1, 4, 8, 64, 4096))
    patch = dice.choice((bytes(size), b"\xff" * size, dice.randbytes(size)))
    return dice.choice(
        (data[:at], data[:at] + patch + data[at + size :], data[:at] + data[at + size :])
    )


class Damage(support.TestCase):
    def assert_loss(self, path: Path, words: str, metrics: str = "e.calls:ei.time") -> support.Json:
        """Checks that the loss is said once and is in the header. Returns the function table."""
        result = self.thapi(
            "-printmode", "json", "-metrics", metrics, "-header", "-functions", "-functions", path
        )
        self.assertEqual(result.err.count(words), 1, result.err)
        self.assertIn(words, result.out.partition("\n")[0])
        self.assertTrue(result.reports[-1]["incomplete"])
        return result.reports[-1]

    def test_stream_that_is_missing_empty_cut_or_zeroed(self) -> None:
        def zero_tail(path: Path) -> None:
            data = path.read_bytes()
            path.write_bytes(data[:3000].ljust(len(data), b"\0"))

        whole = rows(self.functions(trace("energy-phases"), "e.calls"), "host")
        for change, words in [
            (Path.unlink, "stream is missing or empty"),
            (lambda path: os.truncate(path, 0), "stream is missing or empty"),
            (lambda path: os.truncate(path, 3000), "stream is cut short"),
            (lambda path: os.truncate(path, 30), "stream is cut short"),
            (zero_tail, "stream is cut short"),
        ]:
            copy = self.copy_of("energy-phases")
            change(copy / "node0" / STREAMS / "blocking-channel_0")
            for name, each in rows(self.assert_loss(copy, words), "host").items():
                self.assertLessEqual(each["e.calls"], whole[name]["e.calls"])

    def test_cut_between_packets_shows_in_the_index(self) -> None:
        written = Trace(self.folder / "run", packet_bytes=PACKET_BYTES, cpus=1)
        os.truncate(write_numbered_calls(written), 3 * PACKET_BYTES)
        self.assert_loss(written.path, "stream is cut short")

    def test_one_host_without_usable_metadata(self) -> None:
        survivor = self.functions(trace("job-2hosts") / "node1", "e.calls:ei.time")["rows"]
        for change in (Path.unlink, lambda p: os.truncate(p, 0), lambda p: os.truncate(p, 700)):
            copy = self.copy_of("job-2hosts")
            change(copy / "node0" / STREAMS / "metadata")
            self.assertEqual(self.assert_loss(copy, "trace cannot be read")["rows"], survivor)

    def test_only_host_without_metadata_is_an_error(self) -> None:
        copy = self.copy_of("ze-basic")
        (copy / "node0" / STREAMS / "metadata").unlink()
        self.assertIn("metadata", self.thapi("-functions", copy, status=1).err)

    def test_cut_metadata_loses_only_what_it_fails_to_describe(self) -> None:
        for ctf in (1, 2):
            written = Trace(self.folder / f"run{ctf}", ctf=ctf, packet_bytes=PACKET_BYTES, cpus=1)
            metadata = write_numbered_calls(written).with_name("metadata")
            os.truncate(metadata, metadata.read_bytes().index(b"f40_entry"))
            found = rows(self.assert_loss(written.path, "metadata file is cut"))
            self.assertEqual(
                {name: each["e.time"] for name, each in found.items()},
                durations(40),
            )

    def test_unfinished_call_lasts_to_the_end_of_its_hosts_last_packet(self) -> None:
        written = Trace(self.folder / "run")
        thread = written.host().thread()
        thread.mpi("MPI_Wait", 10)
        thread.emit("lttng_ust_mpi:MPI_Wait_entry")
        written.host().end_ns = 5000
        written.host("other").thread().mpi("MPI_Barrier", 9000)
        wait = row(
            self.assert_loss(written.write(), "unfinished", "e.calls:e.time:i.max"), "MPI_Wait"
        )
        self.assertEqual((wait["e.calls"], wait["e.time"], wait["i.max"]), (2, 5000, 10))

    def gapped_traces(self) -> Iterator[tuple[Path, str]]:
        """Calls of 100 ns in a phase each, 1000 ns apart; a gap takes from within call 3 to within
        call 6."""
        for packet, words in ((False, "discarded 12 events"), (True, "1 packet is lost")):
            written = Trace(self.folder / f"run{packet}", packet_bytes=PACKET_BYTES)
            thread = written.host().thread()
            for step in range(30):
                thread.now = step * 1000
                with thread.phase("app:step"):
                    thread.mpi("MPI_Wait", 100)
            written.host().discard(3050, 6050, packet=packet)
            yield written.write(), words

    def test_no_entry_pairs_with_another_calls_exit_across_a_gap(self) -> None:
        for path, words in self.gapped_traces():
            wait = row(self.assert_loss(path, words, "e.calls:e.time:i.max"), "MPI_Wait")
            self.assertEqual((wait["e.calls"], wait["i.max"]), (27, 100))
            self.assertLessEqual(wait["e.time"], 27 * 100)

    def test_lost_exit_does_not_become_the_parent_of_the_rest(self) -> None:
        written = Trace(self.folder / "run")
        thread = written.host().thread()
        thread.emit("lttng_ust_ze:zeInit_entry")
        thread.now, thread.cpu = 100, 1
        thread.emit("lttng_ust_ze:zeInit_exit")
        thread.now, thread.cpu = 1000, 0
        for _ in range(50):
            thread.call("lttng_ust_ze:zeMemFree", 1000)
        written.host().discard(50, 500, cpu=1)
        report = self.assert_loss(written.write(), "discarded 1 event")
        self.assertLessEqual(row(report, "zeInit")["i.time"], 1000)
        self.assertEqual(row(report, "zeMemFree")["e.time"], 50_000)

    def test_gap_in_one_stream_is_a_gap_in_the_others(self) -> None:
        written = Trace(self.folder / "run")
        thread = written.host().thread()
        for thread.now, thread.cpu, edge in [
            (100, 0, "entry"),
            (200, 1, "exit"),
            (700, 1, "entry"),
            (800, 0, "exit"),
        ]:
            thread.emit(f"lttng_ust_mpi:MPI_Wait_{edge}")
        other = written.host().thread(tid=101, cpu=1)
        other.mpi("MPI_Barrier", 140)
        written.host().discard(150, 900, cpu=1)
        written.host().end_ns = 1000
        self.assertIsNone(
            row(self.assert_loss(written.write(), "discarded", "i.max"), "MPI_Wait")["i.max"]
        )

    def test_result_does_not_go_to_another_kernel_when_one_is_lost(self) -> None:
        written = Trace(self.folder / "run")
        app = Program(Node(written.host()))
        queue = app.command_list()
        for step in range(40):
            app.thread.wait_until((step + 1) * 100 * MS)
            app.launch(queue, *(("short", 1 * MS), ("long", 9 * MS))[step % 2])
            app.thread.cpu = int(step == 4)
            app.synchronize(queue)
            app.thread.cpu = 0
        written.write()
        (written.host().folder / "blocking-channel_1").unlink()
        report = self.assert_loss(written.path, "stream is missing", "e.calls:i.min:i.max")
        # The result that follows the lost one could be either kernel's.
        self.assertEqual(
            {
                name: (r["e.calls"], r["i.min"], r["i.max"])
                for name, r in rows(report, "device").items()
            },
            {"short": (19, 1 * MS, 1 * MS), "long": (19, 9 * MS, 9 * MS)},
        )

    def test_lost_samples_break_no_call_and_lose_no_joule(self) -> None:
        written = Trace(self.folder / "run")
        node = Node(written.host())
        written.host().thread().mpi("MPI_Wait", 2 * S)
        node.sample()
        written.host().discard(500 * MS, 900 * MS, cpu=1, channel=SAMPLES)
        report = self.assert_loss(written.write(), "discarded 24 events", "i.max:e.energy")
        self.assertEqual(row(report, "MPI_Wait")["i.max"], 2 * S)
        self.assertNear(report["total"]["e.energy"], 2 * 240, 1e-9)

    def test_events_that_the_tracer_discarded_are_counted(self) -> None:
        out = self.thapi("-header", trace("hello-lost")).out.replace(",", "")
        self.assertRegex(out, r"\b32300\b")
        self.assertIn("discarded 967700 events", out)

    def test_cut_never_changes_the_calls_that_ended_before_it(self) -> None:
        dice = random.Random(1)
        for ctf in (1, 2):
            written = Trace(self.folder / f"run{ctf}", ctf=ctf, packet_bytes=PACKET_BYTES, cpus=1)
            stream = write_numbered_calls(written)
            data, ends = stream.read_bytes(), ends_of_calls(stream)
            cuts = [*dice.sample(range(ends[0], ends[-2]), 30), ends[5], ends[9] - 1, 512, 513]
            for cut, is_zeroed in [(cut, is_zeroed) for cut in cuts for is_zeroed in (False, True)]:
                with self.subTest(ctf=ctf, cut=cut, is_zeroed=is_zeroed):
                    stream.write_bytes(data[:cut].ljust(len(data) * is_zeroed, b"\0"))
                    report = self.functions(written.path, "i.max")
                    self.assertTrue(report["incomplete"])
                    found = {r["name"]: r["i.max"] for r in report["rows"] if r["i.max"]}
                    # Zeros in the last fields of a packet cannot be told from values.
                    counts = {bisect_right(ends, cut), bisect_right(ends, cut + 16 * is_zeroed)}
                    self.assertIn(found, [durations(count) for count in counts])

    def test_packets_after_a_garbled_one_load(self) -> None:
        written = Trace(self.folder / "run", packet_bytes=PACKET_BYTES, cpus=1)
        stream = write_numbered_calls(written)
        data, ends = stream.read_bytes(), ends_of_calls(stream)
        spared = {f"f{n}": 1000 + n for n, end in enumerate(ends) if not 1024 < end < 1280 + 120}
        for offset in range(1024, 1024 + PACKET_HEADER.size + HEADER_BYTES, 4):
            with self.subTest(offset=offset - 1024):
                stream.write_bytes(data[:offset] + b"\xee" * 4 + data[offset + 4 :])
                result = self.thapi(
                    "-printmode", "json", "-metrics", "i.max", "-functions", written.path
                )
                found = {r["name"]: r["i.max"] for r in result.reports[0]["rows"] if r["i.max"]}
                self.assertLessEqual(spared.items(), found.items())
                self.assertLessEqual(found.items(), durations(CALLS).items())
                self.assertNotRegex(result.err, r"\d{6} (packets|events)")

    def test_index_corrects_the_counts_and_end_of_a_streams_only_packet(self) -> None:
        written = Trace(self.folder / "run", cpus=1)
        written.host().thread().emit("lttng_ust_mpi:MPI_Wait_entry")
        written.host().end_ns = 5000
        written.write()
        stream = written.host().folder / "blocking-channel_0"
        data = stream.read_bytes()
        for field in (5, 8, 9):  # The end, the number and the count of discarded events.
            header = list(PACKET_HEADER.unpack_from(data))
            header[field] += 777
            stream.write_bytes(PACKET_HEADER.pack(*header) + data[PACKET_HEADER.size :])
            result = self.thapi("-printmode", "json", "-functions", written.path)
            self.assertEqual(row(result.reports[0], "MPI_Wait")["e.time"], 5000)
            self.assertNotIn("777", result.err)

    def test_seeded_corruption_never_crashes_or_hangs(self) -> None:
        dice = random.Random(int(os.environ.get("THAPI_SEED", 1)))
        names = ["ze-basic", "ze-habits", "energy-phases", "ctf2-phases", "cuda", "opencl", "itt"]
        for name in [*names, "omp-full", "cyg-profile", "ze-basic-interval", "ze-basic-aggreg"]:
            copy = self.copy_of(name)
            files = sorted(
                path for path in copy.rglob("*") if path.is_file() and path.stat().st_size
            )
            for turn, path in enumerate(
                dice.choices(files, [min(f.stat().st_size, 9999) for f in files], k=25)
            ):
                with self.subTest(name, turn=turn, file=path.name):
                    data = path.read_bytes()
                    path.write_bytes(damaged(data, dice))
                    try:
                        result = self.thapi(
                            "-printmode",
                            "json",
                            "-overview",
                            "-metrics",
                            "any",
                            "-functions",
                            copy,
                            status=None,
                        )
                    finally:
                        path.write_bytes(data)
                    self.assertIn(result.status, (0, 1))
                    self.assertEqual(len(result.reports), 2 if result.status == 0 else 0)
