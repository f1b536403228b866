"""The function table in each print mode, and the overview."""

import csv
import html
import io
import re
import unicodedata
from pathlib import Path

import support
from ctfwriter import MS, Trace
from support import row, rows, trace
from zewriter import Node, Program

PRINTABLE = [
    'a,"b";c',
    "a|b*c`d_[e](f)\\",
    "</script><img src=x onerror=alert(1)>&amp;",
    "é漢字",
    "%s%n",
]
FORMULAS = ["=1+1", "@SUM(A1)", "-2+3"]
CONTROLS = ["red\x1b[31m", "two\nlines\r", "bad\udcff", "turn\u202earound"]


def width(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(each) in "WF") for each in text)


class PrintModes(support.TestCase):
    def awkward_trace(self) -> Path:
        written = Trace(self.folder / "run")
        app = Program(Node(written.host("host\x1b[2J")))
        queue = app.command_list()
        for name in PRINTABLE + FORMULAS + CONTROLS:
            with app.thread.phase(f"app:{name}"):
                app.launch(queue, name, 1 * MS)
        app.synchronize(queue)
        return written.write()

    def table(self, mode: str, path: Path, metrics: str = "e.%time:e.calls") -> str:
        return self.thapi("-printmode", mode, "-metrics", metrics, "-functions", path).out

    def test_no_mode_lets_a_control_character_or_a_bad_byte_through(self) -> None:
        path = self.awkward_trace()
        for mode in ("text", "csv", "json", "markdown", ";"):
            result = self.thapi(
                "-printmode", mode, "-overview", "-header", "-functions", "-metric_list", path
            )
            self.assertIn("red", result.out)
            self.assertNotRegex(result.out + result.err, "[\x00-\x09\x0b-\x1f\u202e\udc80-\udcff]")
            self.assertNotRegex(result.out, "\nlines")

    def test_json_gives_names_back_as_they_were(self) -> None:
        found = rows(self.report("-functions", self.awkward_trace()), "device")
        self.assertLessEqual(set(PRINTABLE + FORMULAS + CONTROLS) - {"bad\udcff"}, set(found))

    def test_delimited_names_stay_text(self) -> None:
        path = self.awkward_trace()
        for mode, delimiter in [("csv", ","), (";", ";"), ("|", "|"), ("\t", "\t")]:
            lines = csv.DictReader(
                io.StringIO(self.table(mode, path)), delimiter=delimiter, strict=True
            )
            names = {line["name"] for line in lines}
            self.assertLessEqual(set(PRINTABLE) | {"'" + name for name in FORMULAS}, names)

    def test_markdown_names_stay_text(self) -> None:
        lines = [
            line
            for line in self.table("markdown", self.awkward_trace()).split("\n")
            if line[:1] == "|"
        ]
        cells = [re.findall(r"((?:\\.|[^|\\])*)\|", line[1:]) for line in lines]
        self.assertEqual({len(each) for each in cells}, {len(cells[0])})
        self.assertNotIn("<img", "".join(lines))
        names = {html.unescape(re.sub(r"\\(.)", r"\1", each[-1].strip())) for each in cells}
        self.assertLessEqual(set(PRINTABLE + FORMULAS), names)

    def test_csv_has_the_keys_and_values_of_json(self) -> None:
        metrics = "e.%time:e.calls:e.%energy:e.power"
        report = self.functions(trace("energy-phases"), metrics)
        total, *lines = csv.DictReader(
            io.StringIO(self.table("csv", trace("energy-phases"), metrics))
        )
        self.assertEqual(total["name"], "<Total>")
        for line, expected in zip([total, *lines], [report["total"], *report["rows"]], strict=True):
            for key in ("e.time", "e.calls", "e.energy", "e.power"):
                self.assertEqual(float(line[key]) if line[key] else None, expected[key])

    def test_json_follows_its_format(self) -> None:
        report = self.functions(trace("energy-phases"), "e.%time:e.power")
        head = {key: report[key] for key in ("report", "format", "experiments", "incomplete")}
        self.assertEqual(
            head,
            {
                "report": "functions",
                "format": 1,
                "experiments": ["energy-phases"],
                "incomplete": False,
            },
        )
        dgemm = row(report, "dgemm")
        self.assertEqual(
            (dgemm["kind"], dgemm["backend"], type(dgemm["e.time"])), ("device", "ze", int)
        )
        self.assertEqual(
            report["total"]["e.time"], sum(each["e.time"] or 0 for each in report["rows"])
        )
        self.assertNear(dgemm["e%time"], 100 * dgemm["e.time"] / report["total"]["e.time"], 1e-6)
        self.assertIsNone(row(report, "zeInit")["e.power"])

    def test_total_stays_first_and_the_last_line_counts_hidden_rows(self) -> None:
        count = len(self.report("-functions", trace("ze-basic"))["rows"])
        line = ["-metrics", "e.time", "-sort", "-e.time", "-limit", "3", "-functions"]
        *_, total, _, _, _, last = filter(
            None, self.thapi(*line, trace("ze-basic")).out.splitlines()
        )
        self.assertIn("<Total>", total)
        self.assertRegex(last, rf"\b{count - 3}\b")

    def test_text_has_readable_units(self) -> None:
        table = self.table("text", trace("energy-phases"), "e.time:e.calls")
        self.assertRegex(table, r"3\.00 +s +6 +dgemm\n")

    def test_confirmations_stay_off_standard_output(self) -> None:
        self.assertEqual(
            self.thapi("-metrics", "e.time", "-sort", "name", "-limit", "1", trace("ze-basic")).out,
            "",
        )


class Overview(support.TestCase):
    def test_it_fits_one_screen_for_every_recording(self) -> None:
        for name in support.trace_names():
            with self.subTest(name):
                lines = self.thapi("-overview", trace(name)).out.splitlines()
                self.assertLessEqual(len(lines), 40)
                self.assertLessEqual(max(map(width, lines)), 100)
                self.assertNotRegex("\n".join(lines), r"\b(nan|inf|null)\b")

    def test_it_has_phases_kernels_calls_and_both_totals_of_energy(self) -> None:
        out = self.thapi("-overview", trace("energy-phases")).out
        for pattern in (
            "app:solve .* 2,43\\d J",
            "dgemm",
            "zeCommandListHostSynchronize",
            "3,091 J",
        ):
            self.assertRegex(out, pattern)

    def test_it_leaves_out_what_the_trace_lacks(self) -> None:
        self.assertNotRegex(self.thapi("-overview", trace("mpi")).out, r"Energy|Power|Phase|Device")

    def test_it_leads_with_damage_or_failed_calls(self) -> None:
        for name, word in [("ze-killed", "unfinished"), ("ze-basic", "failed")]:
            out = self.thapi("-overview", trace(name)).out
            self.assertIn(
                word, out.lower().partition("host call")[0].partition("device operation ")[0]
            )
