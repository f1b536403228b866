"""The recorded traces against what an independent reader, or the simulated device, says of them."""

from collections import Counter

import support
from support import row, rows, trace

TICK_NS = 80
# The first tracer times only the last of the launches that share an event.
UNTIMED = {"ze-habits": {"first", "second"}}
WITHOUT_RESULTS = {"ze-no-profile", "ze-zeroed-structs", "ze-killed"}


class Recordings(support.TestCase):
    def test_host_functions_to_the_nanosecond(self) -> None:
        for name in support.trace_names(".expected.json"):
            with self.subTest(name):
                report = self.functions(trace(name), "e.calls:ei.time")
                self.assertEqual(
                    {
                        function: {
                            "calls": values["e.calls"],
                            "exclusive_ns": values["e.time"],
                            "inclusive_ns": values["i.time"],
                        }
                        for function, values in rows(report, "host").items()
                    },
                    support.read_json(f"{name}.expected.json")["host_functions"],
                )

    def test_energy_is_that_of_the_cards_and_is_conserved(self) -> None:
        for name in support.trace_names(".expected.json"):
            counters = support.read_json(f"{name}.expected.json")["measured_joules"]
            if not counters:
                continue
            with self.subTest(name):
                report = self.functions(trace(name), "e.energy")
                total = report["total"]["e.energy"]
                cards = sum(joules for key, joules in counters.items() if "tile" not in key)
                self.assertNear(total, cards, 0.001)
                microjoules = sum(round(each["e.energy"] * 1e6) for each in report["rows"])
                self.assertEqual(microjoules, round(total * 1e6))

    def test_operations_against_the_truth(self) -> None:
        for name in sorted(set(support.trace_names(".truth.tsv")) - WITHOUT_RESULTS):
            with self.subTest(name):
                calls, busy_ns = Counter(), Counter()
                for ran in support.truth(name):
                    if ran["name"] not in UNTIMED.get(name, ()):
                        calls[ran["name"]] += int(ran["count"])
                        busy_ns[ran["name"]] += int(ran["busy_ns"])
                report = self.functions(trace(name), "e.calls:e.time", "-name", "mangled")
                for function, values in rows(report, "device").items():
                    # The truth cuts long names, and does not tell copies apart by their memory.
                    short = function[:215].partition("(")[0]
                    self.assertIn(short, calls)
                    calls[short] -= values["e.calls"]
                    busy_ns[short, "ours"] += values["e.time"]
                    busy_ns[short, "slack"] += values["e.calls"] * TICK_NS
                self.assertEqual(calls, dict.fromkeys(calls, 0))
                for function in calls:
                    ours, slack = busy_ns[function, "ours"], busy_ns[function, "slack"]
                    self.assertNear(ours, busy_ns[function], 0.005, slack)

    def test_operations_have_the_names_that_iprof_gives(self) -> None:
        theirs = set(support.read_json("ze-basic.tally.json")["device"]["data"]) - {"Total"}
        self.assertEqual(set(rows(self.functions(trace("ze-basic"), "e.calls"), "device")), theirs)
        habits = rows(self.functions(trace("ze-habits"), "e.calls"), "device")
        self.assertLessEqual({"sweep_l42", "_ZTS9cut"}, set(habits))

    def test_region_copies_have_bytes_and_residency_calls_none(self) -> None:
        report = self.functions(trace("ze-habits"), "i.bytes")
        self.assertEqual(
            row(report, "zeCommandListAppendMemoryCopyRegion", "host")["i.bytes"], 2 * 3072
        )
        self.assertEqual(row(report, "zeContextMakeMemoryResident")["i.bytes"], 0)

    def test_untimed_operations_are_reported_and_are_no_damage(self) -> None:
        count = sum(
            int(r["count"]) for r in support.truth("ze-habits") if r["name"] in ("first", "second")
        )
        result = self.thapi("-header", trace("ze-habits"))
        self.assertIn(f"{count} device operations are untimed", result.out)
        self.assertFalse(self.functions(trace("ze-habits"), "e.time")["incomplete"])

    def test_joules_of_a_kernel_and_of_a_phase(self) -> None:
        for name in ("energy-phases", "ctf2-phases"):
            report = self.functions(trace(name), "e.energy:e.power:i.wall:i.wallenergy")
            self.assertNear(row(report, "dgemm")["e.energy"], 900, 0.05)
            self.assertNear(row(report, "dgemm")["e.power"], 300, 0.05)
            self.assertNear(row(report, "app:solve")["i.wallenergy"], 2435, 0.01)
            solve = support.read_json(f"{name}.expected.json")["host_functions"]["app:solve"]
            self.assertEqual(row(report, "app:solve")["i.wall"], solve["inclusive_ns"])
            self.assertLess(report["total"]["i.wallenergy"], report["total"]["e.energy"])

    def test_card_row_is_what_the_cards_draw_beyond_their_tiles(self) -> None:
        counters = support.read_json("energy-phases.expected.json")["measured_joules"]
        beyond = sum(-joules if "tile" in key else joules for key, joules in counters.items())
        report = self.functions(trace("energy-phases"), "e.energy")
        self.assertNear(row(report, "<card>")["e.energy"], beyond, 0.005)
        self.assertNotIn(
            "<card>", rows(self.functions(trace("energy-card-only"), "e.energy"), "other")
        )

    def test_what_a_recording_lacks_is_said(self) -> None:
        for name, words in [
            ("ze-zeroed-structs", "unpatched LTTng-UST"),
            ("ze-no-profile", "none was timed"),
            ("energy-counter-falls", "fell"),
            ("ze-killed", "unfinished"),
        ]:
            with self.subTest(name):
                result = self.thapi("-header", "-functions", trace(name))
                self.assertIn(words, result.out)
                self.assertEqual(result.err.count(words), 1)

    def test_killed_run_keeps_what_finished(self) -> None:
        report = self.functions(trace("ze-killed"), "e.calls:e.time")
        theirs = support.read_json("ze-killed.tally.json")["device"]["data"]["relax"]
        relax = row(report, "relax")
        self.assertEqual((relax["e.calls"], relax["e.time"]), (theirs["call"], theirs["time"]))
        self.assertTrue(report["incomplete"])

    def test_program_that_called_nothing(self) -> None:
        self.assertEqual(self.report("-functions", trace("empty"))["rows"], [])
        self.assertIn("empty", self.thapi("-overview", trace("empty")).out)
        self.assertEqual(self.report("-calltree", trace("empty"))["rows"], [])
