"""Idle blame, queue time, utilization, imbalance, advice and the overview."""

import unicodedata
from collections.abc import Callable
from pathlib import Path

import support
from ctfwriter import MS, S, US, Trace
from support import Json, row, rows, trace
from zewriter import Node, Program

BASELINE_WATTS = 2 * 100 + 40  # Of a card with two tiles.


class Generated(support.TestCase):
    def setUp(self) -> None:
        super().setUp()
        self.count = 0
        self.begin()

    def begin(self, **options: int) -> None:
        self.count += 1
        self.written = Trace(self.folder / f"run{self.count}")
        self.node = Node(self.written.host(), **options)

    def program(self, pid: int = 100, call_ns: int = US) -> Program:
        """It starts when the counters have seen the card idle."""
        app = Program(self.node, pid, call_ns=call_ns)
        app.thread.wait(200 * MS)
        return app

    def end(self, *apps: Program, **options: object) -> Path:
        for app in apps:
            app.finish()
        self.node.sample(end_ns=self.node.host.last_ns() + 200 * MS, **options)
        return self.written.write()

    @staticmethod
    def run_kernel(app: Program, duration_ns: int, watts: float = 0, name: str = "k") -> None:
        for queue in app.lists:
            app.launch(queue, name, duration_ns, watts)
        for queue in app.lists:
            app.synchronize(queue)


class Metrics(Generated):
    def test_checkpoints_idle_three_tiles(self) -> None:
        found = row(
            self.functions(trace("energy-phases"), "i.idletime:i.idleenergy"), "app:checkpoint"
        )
        self.assertNear(found["i.idletime"], 3 * 3 * 200 * MS, 0.005)
        self.assertNear(found["i.idleenergy"], 180, 0.005)

    def test_idle_time_is_split_among_the_threads_that_submit(self) -> None:
        app = self.program()
        other, bystander = app.spawn(101), app.spawn(102)
        for each in (app, other):
            each.command_list()
            self.run_kernel(each, 100 * MS)
        with app.thread.phase("app:write"):
            app.thread.wait(400 * MS)
        bystander.thread.mpi("MPI_Barrier", 600 * MS)
        report = self.functions(self.end(app, other), "e.idletime:e.idleenergy")
        self.assertNear(row(report, "app:write")["e.idletime"], 200 * MS, 0.001)
        self.assertNear(row(report, "app:write")["e.idleenergy"], 20, 0.001)
        self.assertEqual(row(report, "MPI_Barrier")["e.idletime"], 0)
        self.assertGreater(row(report, "<untraced>")["e.idletime"], 200 * MS)

    def test_idle_energy_sums_to_that_of_the_used_tiles(self) -> None:
        used = 'name == "<idle>" && !(device == 1 && tile == 1)'
        blamed = self.functions(trace("energy-phases"), "e.idleenergy")["total"]["e.idleenergy"]
        idle = self.functions(trace("energy-phases"), "e.energy", "-filters", used)["total"]
        self.assertAlmostEqual(blamed, idle["e.energy"], 6)

    def test_queue_time_runs_from_the_append_to_the_start(self) -> None:
        app = self.program()
        queue = app.command_list()
        app.kernel("second")
        app.launch(queue, "first", 100 * MS)
        app.launch(queue, "second", MS)
        report = self.functions(self.end(app), "ei.queuetime")
        self.assertNear(row(report, "second")["e.queuetime"], 100 * MS, 0, 2 * US)
        self.assertNear(
            row(report, "zeCommandListAppendLaunchKernel")["i.queuetime"], 100 * MS, 0, 4 * US
        )

    def test_overlapping_operations_count_once_and_hide_copies(self) -> None:
        app = self.program()
        first, second, copies = (app.command_list() for _ in range(3))
        app.launch(first, "a", 300 * MS)
        app.launch(second, "b", 200 * MS)
        app.copy(copies, app.allocate("Host"), app.allocate(), 1 << 30, 400 * MS)
        app.thread.wait(S)
        overview, tiles = self.reports("-overview", "-tiles", self.end(app))
        self.assertNear(overview["utilization"], 40, 0.001)
        self.assertNear(overview["hidden_copying"], 75, 0.001)
        self.assertNear(row(tiles, "node0 device 0 tile 0")["e.utilization"], 40, 0.001)
        self.assertEqual(row(tiles, "node0 device 0 tile 1")["e.utilization"], 0)


class Imbalance(Generated):
    def test_the_kernel_of_the_overloaded_rank_comes_before_its_victims(self) -> None:
        found = self.report("-imbalance", trace("job-2hosts"))["rows"]
        self.assertEqual(found[0]["name"], "stencil")
        busy = [int(r["busy_ns"]) for r in support.truth("job-2hosts") if r["name"] == "stencil"]
        for key, expected in (("min", min(busy)), ("mean", sum(busy) / 4), ("max", max(busy))):
            self.assertNear(found[0][key], expected, 0.001)
        own = self.report("-filters", 'name == "stencil"', "-processes", trace("job-2hosts"))
        self.assertEqual(found[0]["max_at"], own["rows"][0]["name"])
        names = [each["name"] for each in found]
        self.assertLess(names.index("halo_pack"), names.index("MPI_Allreduce"))
        self.assertLess(names.index("MPI_Allreduce"), names.index("MPI_Init"))

    def test_a_process_that_never_calls_a_function_counts_as_zero(self) -> None:
        apps = [self.program(pid) for pid in (100, 101, 102)]
        for app in apps:
            app.command_list()
        self.run_kernel(apps[0], 10 * MS)
        self.run_kernel(apps[2], 50 * MS)
        found = row(self.report("-imbalance", self.end(*apps)), "k")
        self.assertEqual(
            [found[key] for key in ("min", "mean", "max", "min_at", "max_at")],
            [0, 20 * MS, 50 * MS, "node0:101", "node0:102"],
        )


class Rules(Generated):
    def findings(self, path: Path, rule: str) -> list[Json]:
        return [each for each in self.report("-advise", path)["rows"] if each["rule"] == rule]

    def check(self, rule: str, path: Path, name: str, time_ns: float, joules: float = 0) -> Json:
        """`joules` are those beyond the baseline of the time saved."""
        (found,) = self.findings(path, rule)
        self.assertEqual(found["name"], name)
        self.assertNear(found["time"], time_ns, 0.01)
        self.assertNear(found["energy"], joules + BASELINE_WATTS * time_ns / S, 0.015)
        self.thapi(path, input=found["command"])
        self.begin()
        return found

    def silent(self, rule: str, path: Path) -> None:
        self.assertEqual(self.findings(path, rule), [])
        self.begin()

    def loop(
        self, count: int, body: Callable[[Program], object], call_ns: int = US, **options: object
    ) -> Path:
        app = self.program(call_ns=call_ns)
        app.command_list()
        self.device, self.pinned = app.allocate(), app.allocate("Host")
        for _ in range(count):
            body(app)
        return self.end(app, **options)

    def test_tune(self) -> None:
        self.check("tune", self.loop(1, lambda app: self.run_kernel(app, S, 150)), "k", S, 150)
        self.silent(
            "tune", self.loop(1, lambda app: (self.run_kernel(app, MS), app.thread.wait(S)))
        )

    def test_hidden_work_saves_only_its_joules_above_idle(self) -> None:
        app = self.program()
        app.launch(app.command_list(tile=0), "long", S, 100)
        app.launch(app.command_list(tile=1), "hidden", 400 * MS, 200)
        found = {each["name"]: each for each in self.findings(self.end(app), "tune")}
        self.assertEqual(found["hidden"]["time"], 0)
        self.assertNear(found["hidden"]["energy"], 80, 0.02)
        self.assertNear(found["long"]["time"], 600 * MS, 0.001)

    def pause(self, app: Program, duration_ns: int) -> None:
        with app.thread.phase("app:write"):
            app.thread.wait(duration_ns)

    def test_idle_phase(self) -> None:
        def step(pause_ns: int) -> Path:
            return self.loop(
                3, lambda app: (self.run_kernel(app, 200 * MS), self.pause(app, pause_ns))
            )

        self.check("idle_phase", step(100 * MS), "app:write", 300 * MS)
        self.silent("idle_phase", step(MS))

    def test_waiting_for_a_kernel_that_has_no_times_is_no_idle_phase(self) -> None:
        def body(app: Program) -> None:
            self.run_kernel(app, 100 * MS)
            with app.thread.phase("app:solve"):
                app.launch(app.lists[0], "untimed", S, timed=False)
                app.synchronize(app.lists[0])

        self.silent("idle_phase", self.loop(1, body))

    def ranks(self, *work: tuple[int, int]) -> Path:
        """Each runs a kernel, then writes, and then waits for the others."""
        apps = [self.program(100 + rank) for rank in range(len(work))]
        for tile, (app, (kernel_ns, pause_ns)) in enumerate(zip(apps, work)):
            app.command_list(tile=tile)
            self.run_kernel(app, kernel_ns)
            self.pause(app, pause_ns)
        end_ns = max(app.thread.now for app in apps) + US
        for app in apps:
            with app.thread.phase("app:exchange"):
                app.thread.mpi("MPI_Barrier", end_ns - app.thread.now)
        return self.end(*apps)

    def test_the_phase_of_the_rank_that_holds_up_the_others_is_blamed(self) -> None:
        self.check("idle_phase", self.ranks((S, 500 * MS), (S, US)), "app:write", 500 * MS)

    def test_host_work_hidden_behind_another_rank_saves_nothing(self) -> None:
        self.silent("idle_phase", self.ranks((500 * MS, 400 * MS), (S, US)))

    def test_idle_host_counts_no_time_before_the_first_call_or_after_the_last(self) -> None:
        self.check(
            "idle_host",
            self.loop(2, lambda app: (app.thread.wait(150 * MS), self.run_kernel(app, S))),
            "<none>",
            300 * MS,
        )
        self.silent("idle_host", self.loop(2, lambda app: self.run_kernel(app, 100 * MS)))

    def test_unused(self) -> None:
        self.check("unused", self.loop(1, lambda app: self.run_kernel(app, S)), "<idle>", 0, 100)
        self.begin(cards=2)
        (found,) = self.findings(self.loop(1, lambda app: self.run_kernel(app, S)), "unused")
        self.assertNear(found["energy"], 100 + BASELINE_WATTS, 0.01)
        self.begin()
        self.silent("unused", self.ranks((S, 0), (S, 0)))

    def test_imbalance(self) -> None:
        self.check("imbalance", self.ranks((400 * MS, 0), (S, 0)), "node0:101", 300 * MS)
        self.silent("imbalance", self.ranks((950 * MS, 0), (S, 0)))

    def test_a_process_that_only_looks_at_the_devices_is_no_imbalance(self) -> None:
        self.program(50).call("zeInit")
        self.silent("imbalance", self.ranks((S, 0), (S, 0)))

    def test_tiny_kernels(self) -> None:
        def launches(duration_ns: int) -> Path:
            return self.loop(1000, lambda app: app.launch(app.lists[0], "k", duration_ns), 50 * US)

        self.check("tiny_kernels", launches(10 * US), "k", 1000 * 40 * US)
        self.silent("tiny_kernels", launches(30 * US))

    def test_wait_per_launch(self) -> None:
        each = self.loop(200, lambda app: self.run_kernel(app, MS), 100 * US)
        self.check("wait_per_launch", each, "zeCommandListHostSynchronize", 200 * 100 * US)
        once = self.loop(200, lambda app: app.launch(app.lists[0], "k", MS), 100 * US)
        self.silent("wait_per_launch", once)

    def copies(self, count: int, size: int, duration_ns: int, pinned: bool = True) -> Path:
        def copy(app: Program) -> None:
            app.copy(
                app.lists[0], self.pinned if pinned else 64, self.device, size, duration_ns, 50
            )

        return self.loop(count, copy)

    def test_pageable_copies(self) -> None:
        name = "zeCommandListAppendMemoryCopy(M2D)"
        self.check("pageable_copies", self.copies(2, 1 << 30, S, pinned=False), name, S, 50)
        self.silent("pageable_copies", self.copies(2, 1 << 30, S))

    def test_small_copies(self) -> None:
        name = "zeCommandListAppendMemoryCopy(H2D)"
        self.check("small_copies", self.copies(500, 256, MS), name, 500 * MS, 25)
        self.silent("small_copies", self.copies(500, 1 << 20, MS))

    def test_repeated_setup(self) -> None:
        for name in ("zeMemFree", "zeModuleCreate"):
            for calls_per_step in (1, 0):
                app = self.program()
                app.command_list()
                for step in range(50):
                    for _ in range(calls_per_step if step else 60):
                        app.thread.call(f"lttng_ust_ze:{name}", 2 * MS)
                    self.run_kernel(app, 10 * MS)
                if calls_per_step:
                    self.check("repeated_setup", self.end(app), name, 49 * 2 * MS)
                else:
                    self.silent("repeated_setup", self.end(app))

    def test_polling(self) -> None:
        def polls(count: int) -> Callable[[Program], None]:
            def body(app: Program) -> None:
                app.launch(app.lists[0], "k", 50 * MS)
                for _ in range(count):
                    app.call("zeEventQueryStatus", result=1)
                app.synchronize(app.lists[0])

            return body

        found = self.check("polling", self.loop(2, polls(499), 100 * US), "zeEventQueryStatus", 0)
        self.assertIn("1000 times for 2 operations", found["evidence"].replace(",", ""))
        self.silent("polling", self.loop(2, polls(3), 100 * US))

    def test_failed_calls(self) -> None:
        def closes(result: int) -> Path:
            return self.loop(
                3, lambda app: [app.call("zeCommandListClose", result=r) for r in (0, result)]
            )

        found = self.check("failed_calls", closes(0x78000004), "zeCommandListClose", 0)
        self.assertIn("3 of 6 calls", found["evidence"])
        self.silent("failed_calls", closes(0))

    def test_throttled(self) -> None:
        def hot(card: int, tile: int, now: int) -> float:
            return 1200 if now > 200 * MS else 1600

        path = self.loop(1, lambda app: self.run_kernel(app, 2 * S), mhz=hot)
        self.check("throttled", path, "frequency", 500 * MS)

    def test_a_clock_that_slows_only_while_idle_is_not_throttled(self) -> None:
        def thrifty(card: int, tile: int, now: int) -> float:
            return 1600 if any(o.start_ns <= now < o.end_ns for o in self.node.operations) else 300

        path = self.loop(
            20, lambda app: (self.run_kernel(app, 30 * MS), app.thread.wait(43 * MS)), mhz=thrifty
        )
        self.assertNear(row(self.functions(path, "e.frequency"), "k")["e.frequency"], 1600, 1e-6)
        self.silent("throttled", path)


class Recordings(support.TestCase):
    def test_checkpoint_is_first_among_the_phases(self) -> None:
        found = self.report("-advise", trace("energy-phases"))["rows"]
        first = next(each for each in found if each["name"].startswith("app:"))
        self.assertEqual(first["name"], "app:checkpoint")
        self.assertNear(first["time"], 600 * MS, 0.005)
        self.assertNear(first["energy"], 288, 0.005)
        self.assertEqual(found, sorted(found, key=lambda each: -each["energy"]))

    def test_a_kernel_ranks_above_hidden_copies_that_use_as_many_joules(self) -> None:
        found = rows(self.report("-advise", trace("energy-mixed")))
        copies = found["zeCommandListAppendMemoryCopy(D2H)"]
        self.assertGreater(found["halo_pack"]["energy"], 3 * copies["energy"])

    def test_the_overview_fits_a_screen(self) -> None:
        for name in support.trace_names():
            with self.subTest(name):
                lines = self.thapi("-overview", trace(name)).out.splitlines()
                self.assertIn(len(lines), range(2, 41))
                for line in lines:
                    wide = sum(unicodedata.east_asian_width(letter) in "WF" for letter in line)
                    self.assertLessEqual(len(line) + wide, 100, line)
