"""Comparing runs, the verdict of diff, and budgets."""

from collections import Counter
from pathlib import Path

import support
from ctfwriter import MS, S, Trace
from support import row, rows, trace, walk
from zewriter import Node, Program


class Runs(support.TestCase):
    def calls(self, name: str, times: dict[str, int], hosts: str = "a", pid: int = 100) -> Path:
        """Each host runs phases of the given milliseconds, times its number."""
        written = Trace(self.folder / name)
        for number, host in enumerate(hosts, 1):
            thread = written.host(host).thread(pid)
            for phase, duration in times.items():
                with thread.phase(f"app:{phase}"):
                    thread.wait(duration * number * MS)
        return written.write()

    def pair(self) -> tuple[Path, Path]:
        return (
            self.calls("before", {"big": 1000, "faster": 400, "slower": 10, "gone": 50}),
            self.calls("after", {"big": 1001, "faster": 100, "slower": 30, "new": 70}, "b", 200),
        )


class Compare(Runs):
    def test_json_has_plain_values_in_every_mode_and_marks_new_and_gone_rows(self) -> None:
        pair = self.pair()
        for mode in ("on", "delta", "ratio"):
            report = self.report("-compare", mode, "-metrics", "e.time", "-functions", *pair)
            self.assertEqual(report["total"]["e.time"], [1460 * MS, 1201 * MS])
            self.assertEqual(
                {name: (each["e.time"], each.get("status")) for name, each in rows(report).items()},
                {
                    "app:big": ([1000 * MS, 1001 * MS], None),
                    "app:faster": ([400 * MS, 100 * MS], None),
                    "app:slower": ([10 * MS, 30 * MS], None),
                    "app:gone": ([50 * MS, None], "gone"),
                    "app:new": ([None, 70 * MS], "new"),
                },
            )
            order = "big faster gone slower new" if mode == "on" else "faster new gone slower big"
            self.assertEqual(list(rows(report)), [f"app:{name}" for name in order.split()])

    def test_text_shows_differences_and_ratios(self) -> None:
        pair = self.pair()
        for mode, cell in (("on", "100 ms"), ("delta", "-300 ms"), ("ratio", "0.250")):
            out = self.thapi("-compare", mode, "-metrics", "e.time", "-functions", *pair).out
            self.assertRegex(out, rf"400 ms .*{cell} .*app:faster")

    def test_every_view_has_the_values_of_each_run_alone(self) -> None:
        views = (
            "-functions -calltree -calltree inverted -calltree by device -phases -tiles -seconds"
        )
        views += " -hierarchy device,function -callers-callees -csingle dgemm -fsummary"
        pair = trace("energy-phases"), trace("energy-phases-after")
        both = self.reports("-compare", "delta", *views.split(), *pair)
        for run, path in enumerate(pair):
            for compared, alone in zip(both, self.reports(*views.split(), path), strict=True):
                with self.subTest(run=run, view=alone["report"]):
                    nodes = {(at, node.get("kind")): node for at, node in walk(compared["rows"])}
                    for at, node in walk(alone["rows"]):
                        for key in (key for key in node if key[1] in ".%"):
                            self.assertEqual(
                                nodes[at, node.get("kind")][key][run], node[key], (at, key)
                            )

    def test_hosts_processes_and_threads_match_by_number(self) -> None:
        before = self.calls("before", {"work": 10}, "ab", 100)
        after = self.calls("after", {"work": 20}, "bc", 200)
        commands = "-compare on -metrics e.time -hosts -processes -threads -table host,function"
        for report in self.reports(*commands.split(), before, after):
            self.assertEqual(
                [each["e.time"] for each in report["rows"]],
                [[20 * MS, 40 * MS], [10 * MS, 20 * MS]],
            )

    def test_reports_with_no_column_per_run_name_their_run(self) -> None:
        pair = self.pair()
        for command in ("-advise", "-imbalance"):
            out = self.thapi("-compare", "on", command, *pair).out
            self.assertRegex(out, "(?s)#1: before.*#2: after")

    def test_off_sums_and_says_so(self) -> None:
        pair = self.pair()
        self.assertEqual(row(self.report("-functions", *pair), "app:faster")["e.time"], 500 * MS)
        self.assertIn("sum", self.thapi("-functions", *pair).out.splitlines()[0])


class Diff(Runs):
    def test_it_shows_what_the_truth_shows(self) -> None:
        names = "energy-phases", "energy-phases-after"
        report = self.report("-diff", *map(trace, names))
        nodes = {at[-1]: node for at, node in walk(report["rows"])}
        for run, name in enumerate(names):
            busy: Counter[str] = Counter()
            for each in support.truth(name):
                busy[each["name"]] += int(each["busy_ns"])
            for kernel in ("dgemm", "stream_triad", "ilu0"):
                self.assertEqual(nodes[kernel]["a.devtime"][run], busy[kernel] or None)
            self.assertNear(nodes["app:solve"]["i.wallenergy"][run], (2435, 2235)[run], 0.003)
        heat = [nodes[name]["heat"] for name in ("dgemm", "stream_triad", "ilu0", "app:checkpoint")]
        self.assertEqual(heat, [-1, 1, 4, -4])

    def test_a_run_compared_with_itself_shows_no_change(self) -> None:
        path = trace("job-2hosts")
        report = self.report("-diff", path, path)
        self.assertEqual({node["heat"] for _, node in walk(report["rows"])}, {0})
        self.assertEqual((report["energy_above_idle"], report["energy_from_length"]), (0, 0))
        self.assertEqual(report["warnings"], [])
        self.assertEqual(self.thapi("-diff", path, path).out.count("no change"), 3)

    def test_the_change_of_energy_is_split(self) -> None:
        paths = []
        for seconds, watts in ((2, 100), (1, 300)):
            written = Trace(self.folder / f"run{seconds}")
            node = Node(written.host())
            app = Program(node)
            app.thread.wait(200 * MS)
            app.launch(app.command_list(), "k", seconds * S, watts)
            app.finish()
            node.sample(end_ns=3 * S)
            paths.append(written.write())
        report = self.report("-diff", *paths)
        expected = {
            "wall_before": 2 * S,
            "wall_after": S,
            "energy_before": 680,
            "energy_after": 540,
        }
        expected |= {"power_before": 340, "power_after": 540}
        for key, value in (
            expected | {"energy_from_length": -240, "energy_above_idle": 100}
        ).items():
            self.assertNear(report[key], value, 0.002)

    def test_heat_follows_its_formula(self) -> None:
        after = [1049, 1050, 1366, 1367, 1683, 1684, 1999, 2000, 9000, 951, 950, 633, 1]
        paths = (
            self.calls("before", {str(each): 1000 for each in after}),
            self.calls("after", {str(each): each for each in after}),
        )
        for scale, expected in (
            ([], [0, 1, 1, 2, 2, 3, 3, 4, 4, 0, -1, -2, -3]),
            (["-heat", 40, 70], [0, 0, 0, 0, 3, 3, 4, 4, 4, 0, 0, 0, -4]),
        ):
            found = rows(self.report(*scale, "-diff", *paths))
            self.assertEqual([found[f"app:{each}"]["heat"] for each in after], expected)

    def test_two_parts_of_one_experiment(self) -> None:
        report = self.report(
            "-diff", "host == 1", "host == 2", self.calls("run", {"work": 10}, "ab")
        )
        self.assertEqual((report["wall_before"], report["wall_after"]), (10 * MS, 20 * MS))
        self.assertEqual(row(report, "app:work")["a.hosttime"], [10 * MS, 20 * MS])

    def test_the_energy_of_parts_of_a_host_is_not_put_down_to_their_length(self) -> None:
        parts = 'phase == "app:factor"', 'phase == "app:update"'
        report = self.report("-diff", *parts, trace("energy-phases"))
        self.assertIsNone(report["energy_from_length"])
        hosts = self.report("-diff", "host == 1", "host == 2", trace("job-2hosts"))
        self.assertNear(
            hosts["energy_from_length"],
            480 * (hosts["wall_after"] - hosts["wall_before"]) / S,
            0,
            0.5,
        )

    def test_it_warns_when_the_runs_are_not_alike(self) -> None:
        for before, after, expected in (
            ("energy-phases", "job-2hosts", {"hosts", "processes"}),
            ("ze-basic", "ze-minimal-mode", {"mode"}),
            ("ze-basic", "ze-basic-aggreg", {"form"}),
            ("ze-basic", "ze-killed", {"incomplete"}),
        ):
            report = self.report("-diff", trace(before), trace(after))
            self.assertLessEqual(expected, set(report["warnings"]))

    def test_it_needs_two_things_to_compare(self) -> None:
        self.assertIn("two experiments", self.thapi("-diff", trace("ze-basic"), status=1).err)


class Budgets(Runs):
    def passes(self, budget: str, *paths: Path) -> bool:
        result = self.thapi("-budget", *budget.split(), *paths, status=None)
        self.assertEqual(
            (result.status, result.out[:4]),
            (3, "FAIL") if result.status else (0, "PASS"),
            result.err,
        )
        return result.status == 0

    def test_limits_on_values(self) -> None:
        for budget, expected in (
            ("e.energy dgemm max 901J", True),
            ("e.energy dgemm max 0.899kJ", False),
            ("e.energy max 3100", True),
            ("e.energy max 3000", False),
            ("e+calls dgemm max 6", True),
            ("e+calls dgemm max 5", False),
            ("e+calls:device=1 dgemm max 3", True),
            ("e%energy dgemm max 30%", True),
            ("e%energy dgemm max 29%", False),
            ("i.wall app:solve max 3.4s", True),
            ("i.wall max 4s", False),
        ):
            self.assertEqual(self.passes(budget, trace("energy-phases")), expected, budget)

    def test_limits_on_changes(self) -> None:
        pair = self.pair()
        for budget, expected in (
            ("i.wall app:slower max +200%", True),
            ("i.wall app:slower max +199%", False),
            ("i.wall app:slower max +5% over 21ms", True),
            ("i.wall app:slower max +5% over 20ms", False),
            ("i.wall app:slower max +19ms", False),
            ("i.wall app:slower max 30ms", True),
            ("i.wall app:faster max -75%", True),
            ("i.wall app:faster max -80% over 10ms", False),
            ("i.wall app:new max +5%", False),
            ("i.wall app:gone max +5%", True),
        ):
            self.assertEqual(self.passes(budget, *pair), expected, budget)

    def test_all_budgets_of_a_script_are_checked_row_by_row(self) -> None:
        script = "printmode json\nbudget e.time 'app:(big|slower)' max 20ms\nbudget e.time max 2s\n"
        checks = self.thapi(self.pair()[0], input=script, status=3).reports
        self.assertEqual(
            [(each["result"], each["name"], each["value"]) for each in checks],
            [
                ("FAIL", "app:big", S),
                ("PASS", "app:slower", 10 * MS),
                ("PASS", "<Total>", 1460 * MS),
            ],
        )

    def test_an_incomplete_trace_fails(self) -> None:
        self.assertFalse(self.passes("e.time max 1000s", trace("ze-killed")))
        self.assertFalse(self.passes("e.time max +1000s", trace("ze-killed"), trace("ze-basic")))

    def test_mistakes_are_errors_and_not_passes(self) -> None:
        for budget, cause in (
            ("e.time gemm max 1s", "no function"),
            ("e.time max +5%", "two experiments"),
            ("e.time max 5J", "5J"),
            ("e.time:e.energy max 5", "one metric"),
            ("e.time max 1s over 1ms", "floor"),
            ("e.time dgemm min 1s", "max VALUE"),
        ):
            result = self.thapi(trace("energy-phases"), input=f"budget {budget}", status=1)
            self.assertIn(cause, result.err)
            self.assertEqual(result.out, "")
