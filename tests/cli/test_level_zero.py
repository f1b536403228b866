"""Device operations under each generation of the tracer, on generated traces."""

import itertools
import random
from collections import Counter

import support
from ctfwriter import MS, S, US, Trace
from support import row, rows
from zewriter import FIRST, LATER, Node, Program


class LevelZero(support.TestCase):
    def begin(self, tracer: str = LATER, ctf: int = 1, **device: float) -> Program:
        self.trace = Trace(self.folder / f"run{len(list(self.folder.iterdir()))}", ctf=ctf)
        self.node = Node(self.trace.host(), **device)
        return Program(self.node, tracer=tracer)

    def operations(self, metric: str = "e.time") -> dict[str, tuple[int, int]]:
        report = self.functions(self.trace.write(), f"e.calls:{metric}")
        return {name: (r["e.calls"], r[metric]) for name, r in rows(report, "device").items()}

    def launch_three_on_one_event(self, app: Program) -> None:
        queue, event = app.command_list(), app.new_handle()
        for name, duration_ns in [("first", 8 * MS), ("second", 16 * MS), ("third", 24 * MS)]:
            app.launch(queue, name, duration_ns, event=event)
        app.synchronize(queue)
        app.finish()

    def test_later_tracers_time_each_kernel_that_shares_an_event(self) -> None:
        for ctf in (1, 2):
            self.launch_three_on_one_event(self.begin(LATER, ctf))
            self.assertEqual(
                self.operations(),
                {"first": (1, 8 * MS), "second": (1, 16 * MS), "third": (1, 24 * MS)},
            )

    def test_later_results_that_come_outside_any_call(self) -> None:
        """The default mode does not record the polling call in which they come."""
        for seed in range(10):
            dice = random.Random(seed)
            app = self.begin()
            queue, event, expected = app.command_list(), app.new_handle(), {}
            for number in range(8):
                expected[f"k{number}"] = (1, dice.choice((1 * US, 50 * MS)) + number)
                app.launch(queue, f"k{number}", expected[f"k{number}"][1], event=event)
                app.thread.wait(dice.choice((0, 1 * MS)))
                if number == 7 or dice.random() < 0.3:
                    app.thread.wait_until(queue.free_ns)
                    app.report(queue)
            self.assertEqual(self.operations(), expected, seed)

    def test_list_that_is_executed_again_before_its_results_come(self) -> None:
        app = self.begin()
        queue, event = app.command_list(immediate=False), app.new_handle()
        app.launch(queue, "a", 1 * MS, event=event)
        app.launch(queue, "b", 10 * MS, event=event)
        for phase in ("app:x", "app:y", "app:y"):
            with app.thread.phase(phase):
                app.execute(queue)
        app.synchronize(queue)
        self.assertEqual(self.operations(), {"a": (3, 3 * MS), "b": (3, 30 * MS)})
        report = self.functions(self.trace.path, "i.devtime")
        self.assertEqual(
            [row(report, p)["i.devtime"] for p in ("app:x", "app:y")], [11 * MS, 22 * MS]
        )

    def test_first_tracer_times_only_the_last(self) -> None:
        self.launch_three_on_one_event(self.begin(FIRST))
        self.assertEqual(self.operations(), {"third": (1, 24 * MS)})
        self.assertIn("2 device operations are untimed", self.thapi("-header", self.trace.path).out)

    def test_each_execution_of_a_list_belongs_to_its_own_phase(self) -> None:
        for tracer in (FIRST, LATER):
            app = self.begin(tracer, tick_ns=80, drift_ppm=1315)
            queue = app.command_list(immediate=False)
            app.launch(queue, "k", 0)
            for turn in range(6):
                queue.commands[0].duration_ns = (turn + 1) * 10 * MS
                with app.thread.phase(("app:even", "app:odd")[turn % 2]):
                    app.execute(queue)
                app.synchronize(queue)
                app.thread.wait(200 * S)  # The device's clock wraps every 344 s.
            app.finish()
            report = self.functions(self.trace.write(), "i.devtime")
            self.assertNear(row(report, "app:even")["i.devtime"], (10 + 30 + 50) * MS, 0.002)
            self.assertNear(row(report, "app:odd")["i.devtime"], (20 + 40 + 60) * MS, 0.002)

    def test_copies_are_named_for_their_memory_and_count_bytes_per_execution(self) -> None:
        app = self.begin()
        device, host = app.allocate("Device"), app.allocate("Host")
        lists = [app.command_list(immediate=False) for _ in range(2)]
        app.copy(lists[0], host + 64, device, 100, 1 * US)
        app.copy(lists[1], device, 0x1000, 7, 1 * US)
        for executed in (lists, lists[:1], lists[:1]):
            app.execute(*executed)
        app.finish()
        copy = "zeCommandListAppendMemoryCopy"
        self.assertEqual(
            self.operations("e.bytes"), {f"{copy}(H2D)": (3, 300), f"{copy}(D2M)": (1, 7)}
        )

    def test_kernel_keeps_the_name_that_its_handle_had_at_the_append(self) -> None:
        app = self.begin(FIRST)
        queue = app.command_list()
        for name, duration_ns in [("old", 1 * MS), ("new", 2 * MS)]:
            app.kernel(name, handle=0x1234)
            app.launch(queue, name, duration_ns)
        app.kernel("never run", handle=0x1234)
        app.finish()
        self.assertEqual(self.operations(), {"old": (1, 1 * MS), "new": (1, 2 * MS)})

    def test_statuses_of_results(self) -> None:
        app = self.begin(FIRST)
        queue = app.command_list()
        app.launch(queue, "late", 1 * MS)
        app.launch(queue, "timeless", 2 * MS)
        late, timeless = queue.unreported
        app.result(late, status=1)
        app.thread.wait(5 * MS)
        app.result(late)
        app.result(timeless, timestamp_status=0x78000003)
        self.assertEqual(self.operations(), {"late": (1, 1 * MS), "timeless": (1, None)})

    def test_kernels_that_the_tracer_cannot_time_draw_a_warning(self) -> None:
        app = self.begin()
        app.launch(app.command_list(), "k", 1 * MS, timed=False)
        result = self.thapi("-functions", self.trace.write())
        self.assertIn("zeCommandListAppendLaunchKernelWithArguments", result.err)

    def test_operation_on_a_whole_card_counts_once_with_the_joules_of_its_tiles(self) -> None:
        app = self.begin()
        queue = app.command_list(tile=None)
        app.thread.wait(1 * S)
        app.launch(queue, "k", 2 * S, watts=300)
        app.synchronize(queue)
        self.node.sample(end_ns=4 * S)
        calls, joules = self.operations("e.energy")["k"]
        self.assertEqual(calls, 1)
        self.assertNear(joules, 2 * (2 * 100 + 300), 0.001)

    def test_operations_land_at_their_time_under_a_clock_that_drifts(self) -> None:
        """The kernel is replayed long after the last clock pair, and its result comes wraps later. Misplaced, it would get
        the joules of an idle tile."""
        for drift_ppm in (-1315, 1315):
            app = self.begin(FIRST, tick_ns=80, drift_ppm=drift_ppm, first_tick=2**32 - 10**6)
            replayed = app.command_list(immediate=False)
            app.launch(replayed, "k", 1 * S, watts=200)
            app.thread.wait(1 * S)
            app.launch(app.command_list(), "early", 1 * MS)
            app.thread.wait_until(1000 * S)
            app.execute(replayed)
            app.thread.wait(800 * S)
            app.finish()
            self.node.sample(period_ns=500 * MS)
            self.assertNear(self.operations("e.energy")["k"][1], 300, 0.02)

    def test_random_programs(self) -> None:
        """Two processes with the same handles, on a clock that drifts and soon wraps."""
        for seed, tracer in itertools.product(range(6), (FIRST, LATER)):
            dice = random.Random(seed)
            apps = [
                self.begin(
                    tracer, 1 + seed % 2, tick_ns=80, drift_ppm=-900, first_tick=2**32 - 9999
                )
            ]
            apps.append(Program(self.node, pid=200, tracer=tracer))
            for app in apps:
                direct, replayed = app.command_list(tile=0), app.command_list(
                    tile=1, immediate=False
                )
                for _ in range(3):
                    app.launch(replayed, dice.choice("abc"), dice.randrange(1 * MS))
                for _ in range(60):
                    app.launch(direct, dice.choice("cdef"), dice.randrange(1 * MS))
                    if dice.random() < 0.3:
                        app.synchronize(direct)
                    if dice.random() < 0.3:
                        app.execute(replayed)
                        app.synchronize(replayed)
                app.finish()
            calls, busy_ns = Counter(), Counter()
            for operation in self.node.operations:
                calls[operation.command.name] += 1
                busy_ns[operation.command.name] += operation.command.duration_ns
            with self.subTest(seed=seed, tracer=tracer):
                found = self.operations()
                self.assertEqual({name: count for name, (count, _) in found.items()}, calls)
                for name, (count, time_ns) in found.items():
                    self.assertNear(time_ns, busy_ns[name], 0.001, slack=80 * count)
