"""Call trees, panels, groupings and hierarchies: their sums, contents and print modes."""

import csv
import functools
import io
import random
from collections import Counter
from pathlib import Path

import support
from ctfwriter import MS, US, Trace
from support import Json, row, rows, trace, walk
from zewriter import Node, Program

ADDITIVE = (
    "hosttime devtime calls errors bytes energy dynenergy idletime idleenergy queuetime".split()
)
ATTRIBUTED = ADDITIVE[:-1]
KEYS = (
    "experiment host process rank thread device tile backend kind function phase second duration"
    " size result launch"
).split()
SEEDS = range(4)
ALL_COLUMNS = ":".join(f"ei.{metric}" for metric in ADDITIVE)


def run_at_random(app: Program, chance: random.Random) -> None:
    """Phases that recur and that overlap across domains, around calls, kernels and copies."""
    queues = [app.command_list(chance.randrange(2), chance.choice([0, 1, None])) for _ in range(2)]
    memory = app.allocate()
    open_phases: dict[str, list[str]] = {"app": [], "lib": []}
    for _ in range(90):
        action, domain, queue = (
            chance.randrange(10),
            chance.choice(["app", "lib"]),
            chance.choice(queues),
        )
        if action < 2:
            open_phases[domain].append(f"{domain}:{chance.choice('ab')}")
            app.thread.begin_phase(open_phases[domain][-1])
        elif action < 4 and open_phases[domain]:
            app.thread.end_phase(open_phases[domain].pop())
        elif action < 6:
            kernel = chance.randrange(1, 4)
            app.launch(
                queue, f"k{kernel}", chance.randrange(90 * MS), 50 * kernel, groups=(kernel, 1, 1)
            )
        elif action == 6:
            app.copy(queue, 64, memory, 1 << chance.randrange(24), chance.randrange(9 * MS), 20)
        elif action == 7:
            app.synchronize(queue)
        elif action == 8:
            app.call("zeCommandListClose", result=chance.choice([0, 0x78000004]))
        else:
            with app.thread.calling("lttng_ust_mpi:MPI_Barrier"):
                app.call("zeInit")
        app.thread.wait(chance.randrange(20 * MS))
    app.finish()
    for phases in open_phases.values():
        while phases:
            app.thread.end_phase(phases.pop())


@functools.cache
def random_trace(seed: int) -> Path:
    chance = random.Random(seed)
    written = Trace(support.scratch() / f"random{seed}")
    for host in range(1 + seed % 3):
        node = Node(written.host(f"node{host}"), cards=2)
        first = Program(node, 100)
        first.thread.wait(chance.randrange(200 * MS))
        first.thread.mpi_rank(host)
        apps = [first, Program(node, 200)]
        apps.append(apps[1].spawn(201))
        for app in apps:
            run_at_random(app, chance)
        node.sample(mhz=lambda card, tile, now: 1000 + now // MS % 600, tile_counters=seed != 3)
    return written.write()


def exact(values: Json, key: str) -> int:
    """Joules are whole microjoules. What was not measured adds nothing."""
    return round((values[key] or 0) * (1e6 if "energy" in key else 1))


def sums(parts: list[Json], flavor: str, metrics: list[str] = ADDITIVE) -> dict[str, int]:
    return {m: sum(exact(part, f"{flavor}.{m}") for part in parts) for m in metrics}


class Sums(support.TestCase):
    def each(self, *commands: object) -> list[tuple[int, list[Json]]]:
        return [
            (seed, self.reports("-metrics", ALL_COLUMNS, *commands, random_trace(seed)))
            for seed in SEEDS
        ]

    def test_callers_sum_to_the_inclusive_value_and_so_do_self_and_callees(self) -> None:
        for seed, (functions, panels) in self.each("-functions", "-callers-callees"):
            self.assertEqual(sums(functions["rows"], "e"), sums([functions["total"]], "e"))
            self.assertTrue(
                any(p["name"] == c["name"] for p in panels["rows"] for c in p["callers"])
            )
            for panel in panels["rows"]:
                with self.subTest(seed=seed, name=panel["name"]):
                    whole = sums([row(functions, panel["name"], panel["kind"])], "i")
                    self.assertEqual(
                        sums(panel["callers"], "a", ATTRIBUTED), {m: whole[m] for m in ATTRIBUTED}
                    )
                    self.assertEqual(
                        sums([panel, *panel.get("callees", [])], "a", ATTRIBUTED),
                        sums(panel["callers"], "a", ATTRIBUTED),
                    )

    def test_every_grouping_sums_to_the_total(self) -> None:
        commands = [word for key in KEYS for word in ("-indxobj", key)]
        for seed, (functions, *tables) in self.each("-functions", *commands, "-devices", "-tiles"):
            for table in tables:
                with self.subTest(seed=seed, table=table["report"]):
                    self.assertEqual(sums(table["rows"], "e"), sums([functions["total"]], "e"))

    def test_each_parent_of_a_hierarchy_is_the_sum_of_its_children(self) -> None:
        chance = random.Random(1)
        commands: list[object] = []
        for percent in (0, 0, 0, 0, 3, 20):
            keys = ",".join(chance.sample(KEYS, 3))
            commands += ["-percent_limit", percent, "-hierarchy", keys, "-table", keys]
        for seed, (functions, *reports) in self.each("-functions", *commands):
            for index, report in enumerate(reports):
                with self.subTest(
                    seed=seed, keys=commands[index // 2 * 6 + 3], view=report["report"]
                ):
                    self.assertEqual(sums(report["rows"], "e"), sums([functions["total"]], "e"))
                    for _, node in walk(report["rows"] if index % 2 == 0 else []):
                        if node.get("children"):
                            self.assertEqual(sums(node["children"], "e"), sums([node], "e"))

    def test_the_top_of_every_call_tree_sums_to_the_total(self) -> None:
        trees = "-calltree -calltree inverted -calltree by thread -percent_limit 10 -calltree"
        for seed, (functions, *reports) in self.each("-functions", *trees.split()):
            for report in reports:
                self.assertEqual(
                    sums(report["rows"], "a", ATTRIBUTED),
                    sums([functions["total"]], "e", ATTRIBUTED),
                    seed,
                )

    def assertPartsAddUp(self, command: str, parts: list[list[str]]) -> None:
        commands = [word for part in parts for word in (command, *part, "-functions")]
        for seed, (whole, *reports) in self.each("-functions", *commands):
            found = [each for report in reports for each in report["rows"]]
            self.assertGreater(sum(bool(report["rows"]) for report in reports), 1)
            for each in whole["rows"]:
                same = [r for r in found if (r["name"], r["kind"]) == (each["name"], each["kind"])]
                for flavor in "ei":
                    self.assertEqual(sums(same, flavor), sums([each], flavor), (seed, each["name"]))

    def test_a_filter_and_its_negation_sum_to_the_whole(self) -> None:
        for condition in (
            'under("app:a")',
            "thread == 1 || tile == 1",
            "duration > 5ms",
            'bytes >= 4KiB || phase =~ "lib"',
            "start < 700ms && end > 300ms",
            "second == 1",
        ):
            with self.subTest(condition):
                self.assertPartsAddUp("-filters", [[condition], [f"!({condition})"]])

    def test_adjoining_time_ranges_sum_to_the_whole(self) -> None:
        cuts = sorted(random.Random(2).sample(range(1, 1500 * MS), 5) + [500 * MS])
        ends = ["0", *(f"{cut}ns" for cut in cuts), "end"]
        self.assertPartsAddUp("-timerange", [list(pair) for pair in zip(ends, ends[1:])])

    def test_the_digits_do_not_depend_on_how_they_are_reached(self) -> None:
        views = ["functions", "calltree", "phases", "tiles", "threads", "hierarchy phase,function"]
        columns = f"{ALL_COLUMNS}:i.min:i.max:i.mean:i.median:i.wall:i.wallenergy:e.utilization"
        columns += ":e.frequency"
        script = "\n".join(["printmode json", f"metrics {columns}", *views, ""])
        for seed in SEEDS:
            path = random_trace(seed)
            (self.folder / "views").write_text(script)

            def answers(*words: object, **options: object) -> dict[object, object]:
                reports = self.thapi(*words, path, **options).reports
                return {
                    (view, place, node.get("kind"), key): value
                    for view, report in zip(views, reports, strict=True)
                    for place, node in [((), report["total"]), *walk(report["rows"])]
                    for key, value in node.items()
                    if key != "children"
                }

            expected = answers("-script", "views")
            for before in (["-filters", "start >= 0"], ["-timerange", 0, "end"], ["-cache", 0], []):
                with self.subTest(seed=seed, before=before):
                    found = (
                        answers(*before, "-script", "views") if before else answers(input=script)
                    )
                    changes = [
                        (key, expected.get(key), found.get(key))
                        for key in expected | found
                        if expected.get(key) != found.get(key)
                    ]
                    self.assertFalse(changes[:5])


class Paths(support.TestCase):
    def recursive(self) -> Path:
        """Twice, rec goes four deep, for 1 us at each level, and then waits for 10 us."""
        written = Trace(self.folder / "recursive")
        thread = written.host().thread()
        with thread.phase("app:alpha"):
            for _ in range(2):
                for _ in range(4):
                    thread.begin_phase("app:rec")
                    thread.wait(US)
                thread.mpi("MPI_Barrier", 10 * US)
                for _ in range(4):
                    thread.end_phase("app:rec")
        return written.write()

    @staticmethod
    def times(nodes: list[Json]) -> dict[str, int]:
        return {node["name"]: node["a.hosttime"] // US for node in nodes}

    def test_attributed_values_follow_the_innermost_occurrence(self) -> None:
        (panel,) = self.report("-csingle", "app:rec", self.recursive())["rows"]
        self.assertEqual(self.times(panel["callers"]), {"app:rec": 26, "app:alpha": 2})
        self.assertEqual(self.times([panel]), {"app:rec": 8})
        self.assertEqual(self.times(panel["callees"]), {"MPI_Barrier": 20, "app:rec": 0})

    def test_panel_of_a_chain(self) -> None:
        path = self.recursive()
        (panel,) = self.report("-csingle", "app:alpha", "app:rec", path)["rows"]
        self.assertEqual(self.times(panel["callers"]), {"<Total>": 28})
        self.assertEqual(self.times(panel["callees"]), {"app:rec": 26})
        self.assertIn(
            "no call path", self.thapi("-csingle", "app:rec", "app:alpha", path, status=1).err
        )

    def test_time_stands_in_when_no_column_can_be_attributed(self) -> None:
        (panel,) = self.report("-metrics", "i.wall", "-csingle", "app:rec", self.recursive())[
            "rows"
        ]
        self.assertEqual(self.times([panel]), {"app:rec": 8})

    def test_a_program_that_called_nothing_has_empty_trees(self) -> None:
        reports = self.reports("-calltree", "-phases", "-seconds", "-advise", trace("empty"))
        self.assertEqual([report["rows"] for report in reports], [[]] * 4)

    def test_inverted_tree_starts_from_the_leaves(self) -> None:
        tree = self.report("-calltree", "inverted", self.recursive())
        self.assertEqual(
            self.times(tree["rows"]), {"MPI_Barrier": 20, "app:rec": 8, "app:alpha": 0}
        )
        self.assertEqual(
            self.times(row(tree, "app:rec")["children"]), {"app:rec": 6, "app:alpha": 2}
        )

    def test_fsingle_counts_durations_and_lists_the_slowest(self) -> None:
        report = self.report("-fsingle", "app:rec", self.recursive())
        self.assertEqual(sum(each["calls"] for each in report["histogram"]), 8)
        self.assertEqual(
            [each["duration"] // US for each in report["slowest"]], [14, 14, 13, 13, 12]
        )
        self.assertEqual({each["start"] for each in report["slowest"][:2]}, {0, 14 * US})

    def test_calls_nest_across_back_ends_and_kernels_lie_under_their_launchers(self) -> None:
        nodes = dict(walk(self.report("-calltree", trace("job-2hosts"))["rows"]))
        inner = [
            path[2] for path in nodes if path[:2] == ("app:timestep", "MPI_Allreduce") and path[2:]
        ]
        self.assertTrue(inner and all(name.startswith("ze") for name in inner), inner)
        (launched,) = (path for path in nodes if path[-1] == "stencil")
        self.assertEqual(
            (launched[0], launched[-2]), ("app:timestep", "zeCommandListAppendLaunchKernel")
        )
        truth = [each for each in support.truth("job-2hosts") if each["name"] == "stencil"]
        joules = sum(float(each["joules_above_idle"]) for each in truth)
        self.assertNear(nodes[launched]["a.dynenergy"], joules, 0.02)

    def test_runs_of_a_replayed_list_alternate_between_phases(self) -> None:
        commands = ["-metrics", "e+calls", "-filters", 'name == "replayed"']
        commands += ["-indxobj_define", "at", "start", "-table", "at,process,phase"]
        runs = self.report(*commands, trace("ze-habits"))["rows"]
        for process in {run["process"] for run in runs}:
            phases = [
                r["phase"] for r in sorted(runs, key=lambda r: r["at"]) if r["process"] == process
            ]
            self.assertEqual(set(phases), {"app:even", "app:odd"})
            self.assertTrue(all(a != b for a, b in zip(phases, phases[1:])), phases)
        truth = [each for each in support.truth("ze-habits") if each["name"] == "replayed"]
        self.assertEqual(len(runs), sum(int(each["count"]) for each in truth))

    def test_phases_have_what_they_cost(self) -> None:
        nodes = dict(walk(self.report("-phases", trace("energy-phases"))["rows"]))
        self.assertTrue(all(name.startswith("app:") for path in nodes for name in path))
        self.assertNear(nodes["app:solve",]["i.wallenergy"], 2435, 0.005)


class Groups(support.TestCase):
    def test_durations_sizes_results_and_launches(self) -> None:
        written = Trace(self.folder / "groups")
        app = Program(Node(written.host()))
        queue, memory = app.command_list(), app.allocate()
        for size in (1024, 1025, 4096):
            app.copy(queue, 64, memory, size, 10 * US)
        app.launch(queue, "k", 10 * US + 1, groups=(8, 2, 1))
        app.finish()
        commands = ["-metrics", "e+calls", "-filters", 'kind == "device"']
        reports = self.reports(*commands, "-durations", "-sizes", "-launches", written.write())
        self.assertEqual(
            [{name: each["e.calls"] for name, each in rows(report).items()} for report in reports],
            [
                {"1us < n <= 10us": 3, "10us < n <= 100us": 1},
                {"256B < n <= 1KiB": 1, "1KiB < n <= 4KiB": 2, "<none>": 1},
                {"8x2x1 groups": 1, "<none>": 3},
            ],
        )

    def test_tiles_have_the_device_time_of_the_truth(self) -> None:
        expected: Counter[tuple[int, int]] = Counter()
        for each in support.truth("energy-phases"):
            expected[int(each["card"]), int(each["tile"])] += int(each["count"])
        commands = ["-metrics", "e+calls", "-filters", 'kind == "device"', "-table", "device,tile"]
        table = self.report(*commands, trace("energy-phases"))
        self.assertEqual({(r["device"], r["tile"]): r["e.calls"] for r in table["rows"]}, expected)

    def test_each_level_is_sorted_and_minor_rows_are_folded_last(self) -> None:
        commands = ["-metrics", "e.energy", "-percent_limit", 5, "-hierarchy", "device,function"]
        report = self.report(*commands, trace("energy-phases"))
        for device in (row(report, "0"), row(report, "1")):
            *major, _ = device["children"]
            joules = [each["e.energy"] for each in major]
            self.assertEqual(joules, sorted(joules, reverse=True))
            self.assertGreaterEqual(min(joules, default=1e9), report["total"]["e.energy"] / 20)
            self.assertNotIn("<other>", [each["name"] for each in major])
        self.assertEqual(row(report, "0")["children"][-1]["name"], "<other>")


VIEWS = (
    "calltree; calltree inverted; calltree by process; phases; callers-callees; csingle dgemm;"
    " fsummary; fsingle dgemm; hierarchy device,function; table device,function; indxobj function"
).split("; ")


class PrintModes(support.TestCase):
    def test_every_view_works_in_every_mode(self) -> None:
        for mode in ("text", "csv", "json", "markdown", "html", "|"):
            script = "".join(f"outfile {i}\n{view}\n" for i, view in enumerate(VIEWS))
            self.thapi(trace("energy-phases"), input=f"printmode {mode}\n{script}")
            for index, view in enumerate(VIEWS):
                with self.subTest(mode=mode, view=view):
                    text = (self.folder / str(index)).read_text()
                    self.assertIn("app:factor" if view == "phases" else "dgemm", text)
                    if mode == "csv":
                        self.assertEqual(len({len(r) for r in csv.reader(io.StringIO(text))}), 1)

    def test_limit_counts_rows_and_says_how_many_it_hid(self) -> None:
        path = trace("energy-phases")
        count = len(list(walk(self.report("-calltree", path)["rows"])))
        self.assertEqual(len(list(walk(self.report("-limit", 4, "-calltree", path)["rows"]))), 4)
        last = self.thapi("-limit", 4, "-calltree", path).out.splitlines()[-1]
        self.assertIn(f"{count - 4} more rows", last)

    def test_trees_follow_sort_unless_csort_overrides_it(self) -> None:
        commands = ["-metrics", "e.time:e+calls", "-sort", "calls", "-calltree"]
        commands += ["-cmetrics", "a.energy:a+calls", "-csort", "a.energy", "-calltree"]
        for report, key in zip(
            self.reports(*commands, trace("energy-phases")), ("a.calls", "a.energy")
        ):
            values = [each[key] for each in report["rows"]]
            self.assertEqual(values, sorted(values, reverse=True))
