"""LTTng's traces of instrumented functions, and the ways to name them."""

import re
import shutil
import subprocess
from pathlib import Path

import support
from ctfwriter import Trace
from support import row, rows, trace, walk

CYG = "lttng_ust_cyg_profile:"


def recorded_calls() -> dict[str, int]:
    table = support.read_tsv(trace("cyg-profile.calls.tsv"))
    return {each["function"]: int(each["calls"]) for each in table}


class Names(support.TestCase):
    def calls(self, *commands: object) -> dict[str, int]:
        report = self.functions(trace("cyg-profile"), "e+calls", *commands)
        return {name: each["e.calls"] for name, each in rows(report).items()}

    def listing(self, *options: str) -> Path:
        command = [self.require("nm"), *options, trace("cyg-profile.bin")]
        (self.folder / "nm.txt").write_bytes(subprocess.check_output(command))
        return self.folder / "nm.txt"

    def test_addpath_and_pathmap_find_a_moved_program(self) -> None:
        folder = trace("cyg-profile.bin").parent
        self.assertEqual(self.calls("-addpath", folder), recorded_calls())
        self.assertEqual(self.calls("-pathmap", "/usr/local/bin", folder), recorded_calls())

    def test_missing_program_gives_addresses_and_says_so(self) -> None:
        calls = self.calls()
        self.assertTrue(all(re.fullmatch("0x[0-9a-f]+", name) for name in calls))
        self.assertEqual(sorted(calls.values()), sorted(recorded_calls().values()))
        self.assertIn("cyg-profile.bin", self.thapi("-functions", trace("cyg-profile")).err)

    def test_another_build_is_not_used(self) -> None:
        shutil.copyfile(support.PROGRAM, self.folder / "cyg-profile.bin")
        result = self.thapi("-addpath", self.folder, "-functions", trace("cyg-profile"))
        self.assertIn("another build", result.err)

    def test_each_format_of_nm(self) -> None:
        for options in ([], ["-S"], ["-A"], ["-l"], ["-C", "-n"], ["-P"]):
            with self.subTest(options):
                self.assertEqual(self.calls("-symbols", self.listing(*options)), recorded_calls())

    def test_listing_saved_on_windows(self) -> None:
        path = self.listing()
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
        self.assertEqual(self.calls("-symbols", path), recorded_calls())

    def test_file_that_is_no_listing_is_refused(self) -> None:
        (self.folder / "notes").write_text("nothing to see\n")
        result = self.thapi("-symbols", "notes", "-functions", trace("cyg-profile"), status=1)
        self.assertIn("names no function", result.err)


class Generated(support.TestCase):
    def setUp(self) -> None:
        super().setUp()
        self.trace = Trace(self.folder / "run")
        self.thread = self.trace.host().thread()
        (self.folder / "nm.txt").write_text("0000000000001000 T outer\n0000000000002000 t inner\n")

    def table(self) -> support.Json:
        return self.functions(self.trace.write(), "e+calls:i.time", "-symbols", "nm.txt")

    def test_longjmp_ends_the_functions_that_it_leaves(self) -> None:
        with self.thread.calling(CYG + "func", {"addr": 0x1000}, {"addr": 0x1000}):
            self.thread.emit(CYG + "func_entry", addr=0x2000)
            self.thread.wait(10)
        self.thread.wait(1000)
        report = self.table()
        self.assertEqual(row(report, "inner")["i.time"], 10)
        self.assertFalse(report["incomplete"])

    def test_binary_that_is_placed_after_its_functions_ran(self) -> None:
        self.thread.call(CYG + "func", 10, {"addr": 0x7001000}, {"addr": 0x7001000})
        self.thread.emit("lttng_ust_statedump:bin_info", baddr=0x7000000, memsz=0x9000, path="gone")
        self.thread.call(CYG + "func", 10, {"addr": 0x7001000}, {"addr": 0x7001000})
        self.assertEqual(row(self.table(), "outer")["e.calls"], 2)


class Public(support.TestCase):
    """Trace Compass's test traces, with the call stacks that its own tests state."""

    def test_call_stacks_of_glxgears(self) -> None:
        path = trace("glxgears-cyg-profile")
        first = self.report("-limit", 1, "-events", path)
        begin_ns = first["epoch_time"] - first["time"]
        stacks = {
            1378850463770000000: ("0x40472b", "0x403b14", "0x401b23"),
            1378850463804899057: ("0x40472b", "0x4045c8", "0x404412", "0x40392b"),
        }
        for time_ns, stack in stacks.items():
            instant = f"{time_ns - begin_ns}ns", f"{time_ns - begin_ns + 1}ns"
            tree = self.report("-timerange", *instant, "-calltree", path)
            deepest = max((path for path, _ in walk(tree["rows"])), key=len)
            self.assertEqual(tuple(name for name in deepest if name != "<Total>"), stack)

    def test_fast_trace_has_a_call_for_each_entry(self) -> None:
        path, listing = trace("glxgears-cyg-profile-fast"), trace("cyg-profile-mapping.txt")
        report = self.functions(path, "e+calls", "-symbols", listing)
        self.assertEqual(report["total"]["e.calls"], len(self.reports("-events", "_entry", path)))
        self.assertEqual(row(report, "main")["e.calls"], 1)
