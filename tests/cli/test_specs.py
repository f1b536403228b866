"""Metric and sort specs, and qualifiers."""

import re

import support
from support import row, trace


class Specs(support.TestCase):
    def test_every_recorded_case(self) -> None:
        cases = support.read_tsv(support.PACKED / "spec-cases.tsv")
        self.assertGreater(len(cases), 100)
        for case in cases:
            with self.subTest(case["commands"]):
                lines = ["onerror continue", "printmode json", "metrics e.%time:i.%time"]
                lines += [*case["commands"].split("; "), "metrics"]
                result = self.thapi(trace("energy-phases"), input="\n".join(lines), status=None)
                report = result.reports[-1]
                leading_key = re.match(r"[^:]+(:[^:]+=[^:]+)*", report["sort"])[0]
                self.assertEqual(
                    ("error" if "error:" in result.err else "ok", report["metrics"], leading_key),
                    (case["outcome"], case["metrics"], case["sort"]),
                )

    def test_default_has_what_the_trace_has(self) -> None:
        for name, present, absent in [
            (
                "energy-phases",
                {"e.%time", "i.time", "e+calls", "e.%energy", "e.power"},
                {"e+errors"},
            ),
            ("ze-basic", {"e.%time", "i.time", "e+calls", "e+errors"}, {"e.%energy", "e.power"}),
        ]:
            columns = set(self.report("-metrics", trace(name))["metrics"].split(":"))
            self.assertLessEqual(present, columns)
            self.assertFalse(absent & columns)

    def test_metric_that_was_not_recorded_says_how_to_record_it(self) -> None:
        result = self.thapi("-metrics", "e.energy", "-functions", trace("ze-basic"), status=1)
        self.assertIn("iprof -s --no-analysis", result.err)
        self.assertEqual(result.out, "")

    def test_mistake_is_pointed_at_with_the_nearest_word(self) -> None:
        result = self.thapi("-metrics", "i.time:e.enrgy", trace("energy-phases"), status=None)
        self.assertNotEqual(result.status, 0)
        self.assertIn("'energy'", result.err)
        *_, spec, caret = result.err.splitlines()
        self.assertIn(spec[caret.index("^") :], ("enrgy", "e.enrgy"))

    def test_qualifiers_narrow_one_column_each(self) -> None:
        spec = "e.calls:device=0:tile=0:e.calls:device=1:e.calls:backend=itt:e.calls"
        report = self.functions(trace("energy-phases"), spec)
        keys = ["e.calls:device=0:tile=0", "e.calls:device=1", "e.calls:backend=itt", "e.calls"]
        self.assertEqual([row(report, "dgemm")[key] for key in keys], [3, 3, 0, 6])
        self.assertEqual([row(report, "fft3d")[key] for key in keys], [0, 0, 0, 3])
        self.assertEqual([row(report, "app:factor")[key] for key in keys], [0, 0, 3, 3])

    def test_host_qualifier(self) -> None:
        report = self.functions(trace("job-2hosts"), "e.time:host=node0:e.time:host=node1")
        for host in ("node0", "node1"):
            ran = [
                r
                for r in support.truth("job-2hosts")
                if (r["host"], r["name"]) == (host, "stencil")
            ]
            busy_ns = sum(int(each["busy_ns"]) for each in ran)
            self.assertNear(row(report, "stencil")[f"e.time:host={host}"], busy_ns, 0.005)

    def test_metric_list_gives_the_valid_values_of_qualifiers(self) -> None:
        out = self.thapi("-metric_list", trace("energy-phases")).out
        self.assertIn("device=0,1 (optional):tile=0,1 (optional)", out)

    def test_rows_follow_the_keys_and_then_the_name(self) -> None:
        for spec, key in [
            ("e.calls", lambda r: (-r["e.calls"], r["name"])),
            ("e.calls:i.time", lambda r: (-r["e.calls"], -r["i.time"], r["name"])),
            ("-i.time", lambda r: r["i.time"]),
            ("name", lambda r: r["name"].encode()),
        ]:
            rows = self.functions(trace("ze-basic"), "e.calls:i.time", "-sort", spec)["rows"]
            self.assertGreater(len(rows), 20)
            self.assertEqual([key(r) for r in rows], sorted(key(r) for r in rows), spec)

    def test_absent_values_sort_last_either_way(self) -> None:
        for spec in ("e.power", "-e.power"):
            rows = self.functions(trace("energy-phases"), "e.power", "-sort", spec)["rows"]
            absent = [each["e.power"] is None for each in rows]
            self.assertEqual((absent[0], absent[-1], absent), (False, True, sorted(absent)))
