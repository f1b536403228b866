"""Snapshots: they answer as their traces do, and a file that is not sound is refused."""

import gzip
import random
import shutil
import struct
from pathlib import Path

import support
from ctfwriter import MS
from jobwriter import job
from support import row, trace

HEAD = struct.Struct("<8sII")
REPORTS = """
overview
functions
calltree
calltree inverted
callers-callees
tally
hosts
threads
tiles
imbalance
imbalance host
advise
phases
counters
budget e.time max 1h
metrics e.calls:i.min:i.max:i.median:i.p95:e.bytes:e.errors
functions
metrics i.wall
functions
calltree
phases
metrics e.time:e.calls
filters host == 1 && kind == "host"
functions
"""


class Snapshots(support.TestCase):
    def save(self, path: Path, *commands: object) -> Path:
        """The snapshot has the name of its trace, so that reports can be compared whole."""
        self.thapi(*commands, "-save", path.name, path)
        return self.folder / path.name

    def refused(self, data: bytes) -> str:
        (self.folder / "bad").write_bytes(data)
        result = self.thapi("-functions", "bad", status=1)
        self.assertEqual(result.out, "")
        return result.err

    def content(self) -> bytes:
        return gzip.decompress(self.save(trace("energy-phases")).read_bytes())

    def test_reports_are_those_of_the_trace(self) -> None:
        names = "job-2hosts energy-mixed energy-card-only ze-habits ze-killed cuda cyg-profile "
        names += "cxi empty job-2hosts-interval job-2hosts-aggreg"
        for path in (job(), *map(trace, names.split())):
            with self.subTest(path.name):
                run = {"input": "onerror continue\n" + REPORTS, "status": None}
                expected = self.reports("-", path, **run)
                found = self.reports("-", self.save(path), **run)
                self.assertGreater(len(expected), 10)
                for ours, theirs in zip(found, expected, strict=True):
                    self.assertEqual(ours, theirs)

    def test_diff_and_budget_take_a_snapshot_as_baseline(self) -> None:
        before, after = job(), job("slower", kernel_ns=30 * MS)
        commands = ("-diff", "-budget", "i.wallenergy", "app:solve", "max", "+5%")
        expected = self.reports(*commands, before, after, status=3)
        for second in (after, self.save(after)):
            self.assertEqual(self.reports(*commands, self.save(before), second, status=3), expected)

    def test_wall_that_the_snapshot_cannot_know_is_absent(self) -> None:
        saved = self.save(job())

        def wall(path: Path, name: str, *commands: str) -> int | None:
            return row(self.functions(path, "i.wall", *commands), name)["i.wall"]

        self.assertIsNone(wall(saved, "app:solve", "-filters", "pid == 101"))
        self.assertIsNone(wall(saved, "app:solve", "-filters", "pid == 100"))
        self.assertIsNone(wall(saved, "both", "-rename", "app:(solve|exchange)", "both"))
        one_host = ("app:solve", "-host_select", "2")
        self.assertEqual(wall(saved, *one_host), wall(job(), *one_host))
        totals = [self.functions(saved, "i.wall", "-filters", f)["total"] for f in ("1", "tile==0")]
        self.assertEqual([total["i.wall"] is None for total in totals], [False, True])

    def test_same_trace_gives_same_bytes(self) -> None:
        expected = self.save(job()).read_bytes()
        moved = shutil.copytree(job(), self.folder / "elsewhere" / "job")
        self.assertEqual(self.save(moved).read_bytes(), expected)
        for options in (("-jobs", 5), ("-cache", 0), ("-seconds",), ("-name", "long", "-calltree")):
            self.assertEqual(self.save(job(), *options).read_bytes(), expected, options)
        self.thapi(job(), input="functions\nsave late\n")
        self.thapi("-save", "again", "late")
        self.assertEqual((self.folder / "again").read_bytes(), expected)

    def test_version_1_opens(self) -> None:
        report = self.functions(support.PACKED / "version-1.snapshot", "e.calls:e.energy:i.wall")
        self.assertEqual(row(report, "stencil")["e.calls"], 80)
        self.assertNear(row(report, "stencil")["e.energy"], 810, 0.01)
        self.assertNear(row(report, "app:timestep")["i.wall"], 1400 * MS, 0.01)

    def test_commands_that_need_spans_say_so(self) -> None:
        saved = self.save(job())
        for command in (
            "-seconds",
            "-events",
            "-diff pid==100 pid==101",
            "-series power",
            "-timerange 0 1s -functions",
            "-filters duration>1ms -functions",
            "-export spans out.csv",
            "-functions -energy_model share",
        ):
            self.assertIn("snapshot", self.thapi(*command.split(), saved, status=1).err, command)

    def test_snapshot_is_no_optional_argument(self) -> None:
        self.assertEqual(self.report("-header", self.save(job()).name)["form"], "snapshot of raw")

    def test_filter_is_not_applied_and_save_says_so(self) -> None:
        result = self.thapi("-host_select", "1", "-save", "part", job())
        self.assertIn("not applied: host_select", result.err)
        self.assertEqual((self.folder / "part").read_bytes(), self.save(job()).read_bytes())

    def test_one_of_several_experiments_must_be_named(self) -> None:
        both = (trace("mpi"), job())
        self.assertIn("several", self.thapi("-save", "one", *both, status=1).err)
        self.assertEqual(list(self.folder.iterdir()), [])
        self.thapi("-save", "one", "2", *both)
        self.assertEqual((self.folder / "one").read_bytes(), self.save(job()).read_bytes())

    def test_rank_map_applies_before_and_after_saving(self) -> None:
        (self.folder / "map").write_text("node3 101 77\n")
        self.thapi("-rankmap", "map", "-save", "mapped", job())
        for arguments in (("mapped",), ("-rankmap", "map", self.save(job()))):
            row(self.report(*arguments, "-processes"), "rank 77")

    def test_failed_write_is_an_error(self) -> None:
        self.assertIn("cannot write", self.thapi("-save", "/dev/full", job(), status=1).err)

    def test_cut_file_is_refused(self) -> None:
        data = self.save(job()).read_bytes()
        between_hosts = data.rindex(data[:10])
        for size in (2, 15, 40, len(data) // 2, between_hosts, len(data) - 1):
            self.assertIn("cut short", self.refused(data[:size]), size)

    def test_other_files_are_refused(self) -> None:
        for data in (b"", b"text\n", gzip.compress(b"some other compressed text")):
            self.assertIn("neither a trace folder nor a snapshot", self.refused(data))

    def test_newer_version_is_refused(self) -> None:
        self.assertIn("version 2", self.refused(gzip.compress(HEAD.pack(b"THAPISNP", 2, 1))))

    def test_damage_is_refused(self) -> None:
        content = self.content()
        data = gzip.compress(content)
        twice = HEAD.pack(b"THAPISNP", 1, 2) + 2 * content[HEAD.size :]
        for bad in (data[:-8] + bytes(8), gzip.compress(content + b"\0"), gzip.compress(twice)):
            self.assertIn("damaged", self.refused(bad))

    def test_amounts_too_large_to_add_are_refused(self) -> None:
        content = self.content()
        dgemm = row(self.functions(trace("energy-phases"), "i.max"), "dgemm")
        longest = struct.pack("<q", dgemm["i.max"])
        for amount in (2**63 - 1, -(2**63)):
            changed = content.replace(longest, struct.pack("<q", amount))
            self.assertIn("'measures'", self.refused(gzip.compress(changed)))

    def test_bomb_is_refused(self) -> None:
        start = gzip.compress(HEAD.pack(b"THAPISNP", 1, 1) + struct.pack("<Q", 1 << 30))
        self.assertIn("limit", self.refused(start + gzip.compress(bytes(1 << 20)) * 1024))

    def test_names_of_a_later_release(self) -> None:
        content = self.content()
        (self.folder / "later").write_bytes(gzip.compress(content.replace(b"queue_ns", b"novel_ns")))
        self.assertEqual(row(self.functions(Path("later"), "e.calls"), "dgemm")["e.calls"], 6)
        self.assertIn("newer", self.refused(gzip.compress(content.replace(b"kernel\0", b"novels\0"))))

    def test_changed_bytes_never_crash(self) -> None:
        content, chance = self.content(), random.Random(1)
        statuses = set()
        for _ in range(60):
            changed = bytearray(content)
            for _ in range(3):
                changed[chance.randrange(len(content))] = chance.choice((0, 1, 0x7F, 0xFF))
            (self.folder / "changed").write_bytes(gzip.compress(changed, 1))
            result = self.thapi("-overview", "-fsummary", "-tally", "-tiles", "changed", status=None)
            statuses.add(result.status)
        self.assertEqual(statuses, {0, 1})
