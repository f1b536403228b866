"""iprof's saved forms: interval and aggreg."""

import support
from ctfwriter import MS, S
from savedwriter import ITT, MPI, Saved, uuid_sum
from support import row, rows, trace, walk

RECORDED = ["ze-basic", "cuda", "job-2hosts"]
CARD = bytes.fromhex("8680d60b2f000011") + bytes(8)
WRAP_NS = 80 * (2**32 - 1)


def values(report: support.Json, *keys: str) -> dict[tuple[str, str], list[object]]:
    return {
        (each["kind"], each["name"]): [each[key] for key in keys]
        for each in report["rows"]
        if each["kind"] != "other"
    }


def tile(card: bytes, number: int) -> int:
    return uuid_sum(card[:15] + bytes([number + 1]))


class Interval(support.TestCase):
    def setUp(self) -> None:
        super().setUp()
        self.saved = Saved(self.folder / "run")

    def test_functions_are_those_of_the_raw_trace(self) -> None:
        keys = "e.calls", "e.time", "i.time", "e.errors", "e.bytes", "i.max"
        for name in [*RECORDED, "energy-phases"]:
            with self.subTest(name):
                raw = self.functions(trace(name), ":".join(keys))
                saved = self.functions(trace(f"{name}-interval"), ":".join(keys))
                self.assertEqual(values(saved, *keys), values(raw, *keys))
                self.assertFalse(saved["incomplete"])

    def test_energies_are_those_of_the_raw_trace(self) -> None:
        for name in ("energy-phases", "job-2hosts"):
            raw = self.functions(trace(name), "e.energy:e.energyerr")
            saved = self.functions(trace(f"{name}-interval"), "e.energy")
            self.assertNear(saved["total"]["e.energy"], raw["total"]["e.energy"], 0.002)
            for each in raw["rows"]:
                with self.subTest(trace=name, row=each["name"]):
                    other = row(saved, each["name"], each["kind"])
                    # The short operations of job-2hosts are uncertain in the raw trace too.
                    slack = each["e.energyerr"] if name == "job-2hosts" else 0
                    self.assertNear(other["e.energy"], each["e.energy"], 0.02, slack)

    def test_operations_hang_from_the_root_and_calls_nest(self) -> None:
        tree = self.report("-calltree", trace("job-2hosts-interval"))
        nodes = {tuple(n for n in p if n != "<Total>"): node for p, node in walk(tree["rows"])}
        self.assertEqual({len(p) for p, node in nodes.items() if node.get("kind") == "device"}, {1})
        self.assertTrue(any("MPI_Allreduce" in path[:-1] for path in nodes))

    def test_recorded_operation_that_is_a_wrap_late_is_moved_back(self) -> None:
        whole = self.functions(trace("ze-basic"), "e.devtime")["total"]
        early = self.functions(trace("ze-basic-interval"), "e.devtime", "-timerange", "0", "1s")
        self.assertEqual(early["total"], whole)

    def test_late_operation_is_moved_back_in_a_run_of_many_wraps(self) -> None:
        self.saved.call("zeInit", 0, 100)
        self.saved.operation("other", S, 80 * 7)
        self.saved.operation("late", 400 * S + WRAP_NS, 80 * 1000)
        self.saved.call("zeEventHostReset", 450 * S, 100)
        self.saved.operation("on_time", 900 * S, 80)
        self.saved.call("zeEventHostReset", 1000 * S, 100)
        path = self.saved.write()
        for name, second, time in (("late", 400, 80_000), ("on_time", 900, 80)):
            report = self.functions(path, "e.time", "-timerange", second, second + 1)
            self.assertEqual(row(report, name)["e.time"], time)

    def test_phases_that_overlap_keep_their_durations(self) -> None:
        self.saved.call("a:first {cells=256, 3}", 0, 100, ITT)
        self.saved.call("b:second", 60, 100, ITT)
        self.saved.call("MPI_Send", 70, 50, MPI)
        self.saved.traffic("MPI_Send", 70, 64, MPI)
        report = self.functions(self.saved.write(), "i.max:e.time:e+bytes")
        self.assertEqual(
            {
                name: found
                for (_, name), found in values(report, "i.max", "e.time", "e.bytes").items()
            },
            {"a:first": [100, 60, 0], "b:second": [100, 50, 0], "MPI_Send": [50, 50, 64]},
        )

    def test_failed_operation_has_no_time(self) -> None:
        self.saved.operation("kernel", 0, 800)
        self.saved.operation("kernel", 1000, 123456, err=1)
        kernel = row(self.functions(self.saved.write(), "e+calls:e.time"), "kernel")
        self.assertEqual((kernel["e.calls"], kernel["e.time"]), (2, 800))

    def sampled(self, card: bytes) -> support.Json:
        self.saved.call("zeInit", 0, S)
        self.saved.operation("kernel", 200 * MS, 400 * MS, tile(card, 1))
        for step in range(10):
            busy = 200 if 2 <= step < 6 else 0
            for domain, watts in enumerate((240 + busy, 100, 100 + busy)):
                self.saved.power(card, domain, step * 100 * MS, watts)
        report = self.functions(self.saved.write(), "e.energy")
        self.assertNear(report["total"]["e.energy"], 240 + 200 * 0.4, 0.005)
        return report

    def test_operations_are_joined_with_the_sampled_tile(self) -> None:
        self.assertNear(row(self.sampled(CARD), "kernel")["e.energy"], 300 * 0.4, 0.005)

    def test_energy_that_cannot_be_joined_is_unattributed(self) -> None:
        report = self.sampled(CARD[:9] + b"\x55" + CARD[10:])
        self.assertFalse(row(report, "kernel")["e.energy"])
        joules = sum(
            r["e.energy"] for r in report["rows"] if r["name"] == "<unattributed>"
        )
        self.assertEqual(joules, report["total"]["e.energy"])

    def test_samples_are_counters(self) -> None:
        for counter in ("frequency", "engine", "membandwidth", "fabric"):
            with self.subTest(counter):
                means = []
                for name in ("energy-phases", "energy-phases-interval"):
                    series = self.report("-series", counter, trace(name))["series"]
                    means.append(sum((b - a) * v for s in series for a, b, v in s["points"]))
                self.assertNear(means[1], means[0], 0.01)

    def test_network_counter_counts_from_its_first_reading(self) -> None:
        self.saved.call("MPI_Init", 0, S, MPI)
        for ts, value in ((100 * MS, 7), (500 * MS, 10)):
            self.saved.sample("nic", ts, interface_name="cxi0", counter="nacks", value=value)
        (series,) = self.report("-series", "cxi:counter=nacks", self.saved.write())["series"]
        self.assertEqual(series["points"], [[0, 100 * MS, 7], [100 * MS, 500 * MS, 3]])


class Aggreg(support.TestCase):
    def test_functions_are_those_of_the_raw_trace(self) -> None:
        keys = "e.calls", "e.errors", "e.bytes", "e.devtime"
        for name in RECORDED:
            with self.subTest(name):
                raw = self.functions(trace(name), ":".join(keys))
                saved = self.functions(trace(f"{name}-aggreg"), ":".join(keys))
                self.assertEqual(values(saved, *keys), values(raw, *keys))

    def test_operations_have_their_back_end(self) -> None:
        for name, backend in (("cuda", "cuda"), ("ze-basic", "ze")):
            operations = rows(self.functions(trace(f"{name}-aggreg"), "i.time"), "device")
            self.assertEqual({each["backend"] for each in operations.values()}, {backend})

    def test_figures_that_contradict_each_other_are_damage(self) -> None:
        saved = Saved(self.folder / "run")
        for name, least, most, total in [
            ("sound", 1, 5, 9),
            ("above", 1, 5, 18),
            ("below", 1, 5, 4),
            ("huge", 1, 2**63, 2**63 + 2),
        ]:
            context = {"vpid": 1, "vtid": 1, "name": name, "min": least, "max": most}
            saved.emit(
                "aggreg:host", context | {"total": total, "count": 3}, backend=MPI, err_count=0
            )
        report = self.functions(saved.write(), "i.time:e.calls")
        self.assertTrue(report["incomplete"])
        self.assertEqual((report["total"]["i.time"], report["total"]["e.calls"]), (9, 12))

    def test_default_columns(self) -> None:
        report = self.report("-functions", trace("cuda-aggreg"))
        saved = support.read_json("cuda.tally.json")["host"]["1"]["data"]["cuStreamSynchronize"]
        found = row(report, "cuStreamSynchronize")
        self.assertEqual(
            [found[key] for key in ("i.time", "e.calls", "i.max")],
            [saved[key] for key in ("time", "call", "max")],
        )
        self.assertAlmostEqual(found["i.mean"], saved["time"] / saved["call"], delta=1)

    def test_what_it_lacks_is_an_error_that_names_the_flag(self) -> None:
        asked = ["-metrics", "e.energy"], ["-metrics", "i.median"], ["-timerange", "0", "1"]
        for commands in [*asked, ["-unfinished"]]:
            with self.subTest(commands):
                result = self.thapi(*commands, "-functions", trace("cuda-aggreg"), status=1)
                self.assertIn("iprof -", result.err)
