"""The meaning of each metric, on generated traces whose values follow by arithmetic."""

import support
from ctfwriter import MS, S, US, Trace, s32
from support import row, rows
from zewriter import Node, Program


class Metrics(support.TestCase):
    def setUp(self) -> None:
        super().setUp()
        self.trace = Trace(self.folder / "run")

    def values(self, metrics: str) -> dict[str, list[object]]:
        """Each row's values in the order of `metrics`, which names one column per element."""
        if not self.trace.path.exists():
            self.trace.write()
        report = self.functions(self.trace.path, metrics)
        found = {"<Total>": report["total"]} | rows(report)
        return {name: [each[key] for key in metrics.split(":")] for name, each in found.items()}

    def test_frames_nest_across_back_ends_and_recursion_counts_once(self) -> None:
        thread = self.trace.host().thread()
        with thread.phase("app:step"):
            thread.wait(1)
            with thread.phase("app:step"), thread.calling("lttng_ust_mpi:MPI_Allreduce"):
                thread.wait(20)
                thread.call("lttng_ust_ze:zeEventHostSynchronize", 300)
        self.assertEqual(
            self.values("e.time:i.time:e.calls:i.calls"),
            {
                "<Total>": [321, 321, 4, 4],
                "app:step": [1, 321, 2, 4],
                "MPI_Allreduce": [20, 320, 1, 2],
                "zeEventHostSynchronize": [300, 300, 1, 1],
            },
        )

    def test_tasks_of_two_domains_may_overlap(self) -> None:
        thread = self.trace.host().thread()
        for step, name, then_ns in [
            (thread.begin_phase, "a:x", 1),
            (thread.begin_phase, "b:y", 20),
            (thread.end_phase, "a:x", 300),
            (thread.end_phase, "b:y", 0),
        ]:
            step(name)
            thread.wait(then_ns)
        values = self.values("e.time:i.time:e.calls:i.max")
        self.assertEqual((values["a:x"], values["b:y"]), ([1, 21, 1, 21], [320, 320, 1, 320]))

    def test_itt_start_with_no_end_is_nobodys_parent(self) -> None:
        thread = self.trace.host().thread()
        for number, name in enumerate(("mark", "span")):
            thread.emit("lttng_ust_itt:__itt_event_create", ittResult=s32(number), name_val=name)
            thread.emit("lttng_ust_itt:__itt_event_start", event=s32(number))
        thread.mpi("MPI_Barrier", 50)
        thread.emit("lttng_ust_itt:__itt_event_end", event=s32(1))
        values = self.values("i.time:e.calls")
        self.assertEqual((values["mark"], values["span"]), ([0, 1], [50, 1]))
        self.assertFalse(self.report("-functions", self.trace.path)["incomplete"])

    def test_device_time_is_no_part_of_its_launchers_time(self) -> None:
        app = Program(Node(self.trace.host()))
        queue = app.command_list()
        app.kernel("k")
        with app.thread.phase("app:launch"):
            app.launch(queue, "k", 7 * MS)
        app.synchronize(queue)
        values = self.values("i.time:i.hosttime:i.devtime:e.devtime")
        self.assertEqual(values["app:launch"], [app.call_ns, app.call_ns, 7 * MS, 0])
        self.assertEqual(values["k"], [7 * MS, 0, 7 * MS, 7 * MS])
        self.assertEqual(values["<Total>"][0], app.thread.now + 7 * MS)

    def test_failed_call_counts_but_moves_no_bytes(self) -> None:
        thread = self.trace.host().thread()
        thread.mpi("MPI_Send", 10, count=4)
        thread.call(
            "lttng_ust_mpi:MPI_Send", 5, {"count": 9, "datatype": 0x4C00080B}, {"mpiResult": 6}
        )
        for result in (0, 1, 0x70000001):  # 1 is "not ready".
            thread.call("lttng_ust_ze:zeEventQueryStatus", 1, {}, {"zeResult": s32(result)})
        values = self.values("e.calls:e.errors:e.time:e.bytes")
        self.assertEqual(values["MPI_Send"], [2, 1, 15, 32])
        self.assertEqual(values["zeEventQueryStatus"], [3, 1, 3, 0])

    def test_statistics_of_durations(self) -> None:
        for number in range(100):
            self.trace.host(f"node{number % 2}").thread(pid=number).mpi(
                "MPI_Wait", (number + 1) * US
            )
        *exact, median, p95 = self.values("i.min:i.max:i.mean:i.median:i.p95")["MPI_Wait"]
        self.assertEqual(exact, [1 * US, 100 * US, 50_500])
        self.assertNear(median, 50.5 * US, 0.01, slack=0.5 * US)
        self.assertNear(p95, 95 * US, 0.01)

    def test_wall_is_the_union_over_threads_and_the_greatest_over_hosts(self) -> None:
        for host, tid, start, length in [
            ("a", 1, 0, 30),
            ("a", 2, 20, 30),
            ("a", 3, 90, 10),
            ("b", 1, 0, 45),
        ]:
            thread = self.trace.host(host).thread(tid=tid)
            thread.wait(start)
            with thread.phase("app:work"):
                thread.wait(length)
        values = self.values("i.time:i.wall")
        self.assertEqual((values["app:work"], values["<Total>"]), ([115, 60], [115, 100]))

    def test_energy_of_a_kernel_that_fills_whole_windows(self) -> None:
        node = Node(self.trace.host())
        app = Program(node, call_ns=0)
        queue = app.command_list()
        app.thread.wait(1 * S)
        with app.thread.phase("app:solve"):
            app.launch(queue, "k", 2 * S, watts=150)
            app.synchronize(queue)
        node.sample(end_ns=4 * S, twice=True)
        values = self.values("e.energy:i.energy:e.power:i.wallenergy")
        for name, column, expected in [
            ("k", 0, 2 * 250),
            ("k", 2, 250),
            ("<idle>", 0, (2 + 4) * 100),
            ("<card>", 0, 4 * 40),
            ("app:solve", 0, 0),
            ("app:solve", 1, 2 * 250),
            ("app:solve", 3, 2 * (250 + 100 + 40)),
            ("<Total>", 0, 4 * 240 + 2 * 150),
            ("<Total>", 2, 240 + 2 * 150 / 4),
        ]:
            self.assertNear(values[name][column], expected, 1e-6)

    def test_time_that_no_counter_covers_gets_no_joules(self) -> None:
        node = Node(self.trace.host(), tiles=1)
        app = Program(node, call_ns=0)
        queue = app.command_list()
        app.thread.wait(1 * S)
        app.launch(queue, "k", 3 * S, watts=150)
        app.synchronize(queue)
        node.sample(end_ns=2 * S)
        joules, watts = self.values("e.energy:e.power")["k"]
        self.assertNear(joules, 250, 1e-6)
        self.assertNear(watts, 250, 1e-6)
        self.assertIn("sampling stopped", self.thapi("-functions", self.trace.path).err)

    def test_counters_that_never_move_give_no_energy(self) -> None:
        node = Node(self.trace.host(), card_watts=0)
        Program(node).call("zeInit")
        node.sample(end_ns=1 * S, joules=lambda card, tile, time_ns: 0)
        self.assertNotIn("energy", self.report("-metrics", self.trace.write())["metrics"])

    def test_several_experiments_are_summed(self) -> None:
        self.trace.host().thread().mpi("MPI_Wait", 5)
        other = Trace(self.folder / "other", session="other")
        other.host().thread().mpi("MPI_Wait", 70)
        report = self.report("-functions", self.trace.write(), other.write())
        self.assertEqual(report["experiments"], ["run", "other"])
        self.assertEqual(row(report, "MPI_Wait")["e.time"], 75)

    def test_rows_that_read_alike_merge(self) -> None:
        app = Program(Node(self.trace.host()))
        queue = app.command_list()
        app.launch(queue, "_Z4axpyf", 1 * MS)
        app.launch(queue, "_Z4axpyd", 2 * MS)
        app.synchronize(queue)
        path = self.trace.write()
        for form, expected in [
            ("short", {"axpy": 3 * MS}),
            ("long", {"axpy(float)": 1 * MS, "axpy(double)": 2 * MS}),
            ("mangled", {"_Z4axpyf": 1 * MS, "_Z4axpyd": 2 * MS}),
        ]:
            found = rows(self.functions(path, "e.time", "-name", form), "device")
            self.assertEqual({name: each["e.time"] for name, each in found.items()}, expected)
