"""Finding traces: folders, links, strays, chunks and indexes. None of this is damage."""

import os
import shutil
from pathlib import Path

import support
from ctfwriter import Trace
from support import row, trace

STREAMS = "node0/ust/uid/1001/64-bit"


def packets_of(stream: Path, size: int) -> list[bytes]:
    data = stream.read_bytes()
    return [data[start : start + size] for start in range(0, len(data), size)]


class Layout(support.TestCase):
    def assert_reads_as(self, path: Path, original: Path) -> None:
        result = self.thapi("-printmode", "json", "-functions", path)
        (report,) = result.reports
        self.assertEqual(report["rows"], self.report("-functions", original)["rows"])
        self.assertFalse(report["incomplete"])
        self.assertNotIn("warning", result.err)

    def test_trace_is_named_by_its_root_or_any_folder_below(self) -> None:
        for below in ("node0", "node0/ust", STREAMS, STREAMS + "/"):
            self.assert_reads_as(Path(f"{trace('ze-basic')}/{below}"), trace("ze-basic"))

    def test_with_no_trace_the_newest_opens(self) -> None:
        for variable, root in (("HOME", self.home), ("THAPI_HOME", self.folder)):
            for name, age in (("ze-basic", 100), ("ze-drift", 300), ("ze-habits", 200)):
                copy = shutil.copytree(trace(name), root / "thapi-traces" / f"{variable}-{name}")
                os.utime(copy, (age, age))
            result = self.thapi("-printmode", "json", "-functions", env={variable: str(root)})
            self.assertEqual(result.reports[0]["experiments"], [f"{variable}-ze-drift"])
            self.assertIn(f"{variable}-ze-drift", result.err)

    def test_strays_and_hosts_with_no_trace(self) -> None:
        copy = self.copy_of("ze-basic")
        streams = copy / STREAMS
        (copy / "node1").mkdir()
        (copy / "thapi_metadata.yaml").unlink()
        (streams / "notes.txt").write_text("not a stream\n")
        (streams / "core_1").write_bytes(bytes(5000))
        (streams / "empty").touch()
        shutil.copy(streams / "blocking-channel_0", streams / ".nfs0001")
        os.mkfifo(streams / "pipe_0")
        self.assert_reads_as(copy, trace("ze-basic"))

    def test_links_are_followed_and_each_folder_counts_once(self) -> None:
        root = self.folder / "links"
        root.mkdir()
        for name, target in [
            ("one", trace("ze-basic") / "node0"),
            ("again", trace("ze-basic") / "node0"),
            ("up", root),
            ("itself", "itself"),
            ("dangling", "nowhere"),
        ]:
            (root / name).symlink_to(target)
        self.assert_reads_as(root, trace("ze-basic"))

    def test_host_is_named_by_its_metadata_and_a_copy_counts_once(self) -> None:
        copy = self.copy_of("ze-basic")
        (copy / "node0").rename(copy / "renamed")
        shutil.copytree(copy / "renamed", copy / "backup")
        self.assert_reads_as(copy, trace("ze-basic"))
        self.functions(copy, "e.time:host=node0")

    def test_index_may_be_missing_stale_or_cut(self) -> None:
        for name, change in [
            ("missing", shutil.rmtree),
            ("empty", lambda index: [os.truncate(each, 0) for each in index.iterdir()]),
            ("cut", lambda index: [os.truncate(each, 40) for each in index.iterdir()]),
            (
                "stale",
                lambda index: shutil.copytree(
                    trace("ze-full-mode") / STREAMS / "index", index, dirs_exist_ok=True
                ),
            ),
        ]:
            with self.subTest(name):
                copy = self.copy_of("ze-basic")
                change(copy / STREAMS / "index")
                self.assert_reads_as(copy, trace("ze-basic"))

    def test_calls_span_rotated_chunks_which_may_overlap(self) -> None:
        whole = Trace(self.folder / "whole", packet_bytes=256, index=False, cpus=1)
        thread = whole.host().thread()
        with thread.phase("app:run"):
            for step in range(100):
                thread.mpi("MPI_Send", step, count=step)
        whole.write()
        packets = packets_of(whole.host().folder / "blocking-channel_0", 256)
        for name, part in [("9", packets[:5]), ("10", packets[5:12]), ("11", packets[10:])]:
            chunk = self.folder / "chunks/node0/archives" / name / "ust/uid/1000/64-bit"
            chunk.mkdir(parents=True)
            shutil.copy(whole.host().folder / "metadata", chunk)
            (chunk / "blocking-channel_0").write_bytes(b"".join(part))
        self.assert_reads_as(self.folder / "chunks", whole.path)
        self.assertEqual(row(self.report("-functions", whole.path), "app:run")["i.time"], 4950)

    def test_nothing_is_written_inside_a_trace(self) -> None:
        copy = self.copy_of("energy-phases")

        def state() -> dict[Path, int]:
            return {path: path.stat().st_mtime_ns for path in (copy, *copy.rglob("*"))}

        before = state()
        for reader in ("direct", "babeltrace"):
            self.thapi("-reader", reader, "-overview", "-functions", copy, status=None)
        self.assertEqual(state(), before)
