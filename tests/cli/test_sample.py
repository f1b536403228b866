"""What thapi-sample measures, and what thapi-print makes of it."""

import os
import shlex
import socket
import time
from pathlib import Path
from unittest import mock

import ctfmetadata
import support
from ctfwriter import BOOT_NS, MS, S, Trace
from samplecase import CARDS_J, DRIVER, RANGE_UJ, TILE_J, SampleCase, play, summary
from support import row
from zewriter import Node, Program

HOST = socket.gethostname()


class Gpus(SampleCase):
    def check_curve(self, **env: str) -> support.Result:
        result = self.sample("-o", "S", "--", *play(), env=env)
        self.assertNear(summary(result.err)["All GPUs"][0], sum(CARDS_J), 1e-4)
        self.assertNear(self.energy("S")["total"]["e.energy"], sum(CARDS_J), 1e-4)
        return result

    def test_joules_and_peak_match_the_curve(self) -> None:
        table = summary(self.check_curve().err)
        for card, joules in enumerate(CARDS_J):
            self.assertNear(table[f"GPU {card}"][0], joules, 1e-4)
            self.assertNear(self.joules(f"energy:device={card}:tile=1"), (2 * card + 2) * TILE_J, 1e-4)
        self.assertNear(table["GPU 0 tile 0"][2], 300, 0.01)
        self.assertFalse(self.energy("S")["incomplete"])
        self.assertEqual({p[2] for p in self.series("frequency:device=1:tile=1")[0]["points"]}, {1500})
        self.assertEqual(len(self.events("powerProperties")), 6)
        by_library = self.report("-reader", "babeltrace", "-functions", "S")
        self.assertEqual(by_library, self.report("-functions", "S"))

    def test_a_counter_that_was_not_asked_for_is_not_missed(self) -> None:
        self.assertIn("CPU energy is missing", self.sample("true").err)
        self.assertNotIn("CPU", self.sample("-e", "energy", "true").err)

    def test_mean_power(self) -> None:
        table = summary(self.sample("sleep", "2", env={"TEST_ZE_IDLE": "100"}).err)
        self.assertNear(table["GPU 1"][1], 250, 0.1)

    def test_a_rank_masked_to_one_tile_samples_all_cards(self) -> None:
        self.check_curve(ZE_AFFINITY_MASK="0.1")

    def test_of_nested_domains_the_largest_counts(self) -> None:
        self.check_curve(TEST_ZE_QUIRK="nested")

    def test_tiles_add_up_where_cards_have_no_counter(self) -> None:
        result = self.sample(*play(), env={"TEST_ZE_QUIRK": "tiles-only"})
        self.assertNear(summary(result.err)["All GPUs"][0], 10 * TILE_J, 1e-4)

    def test_a_slow_counter_makes_no_false_peak(self) -> None:
        result = self.sample("sleep", "0.6", env={"TEST_ZE_QUIRK": "slow", "TEST_ZE_IDLE": "100"})
        self.assertLess(summary(result.err)["GPU 0 tile 0"][2], 201)

    def standalone_loader(self) -> dict[str, str]:
        (self.home / "libze_loader.so.1").symlink_to(DRIVER)
        return {"LD_LIBRARY_PATH": str(self.home)}

    def test_zesinit_is_used_where_the_loader_has_it(self) -> None:
        self.check_curve(**self.standalone_loader())
        self.assertNotIn(b"\x86\x80\0\0", self.streams()[0].read_bytes()[:800], "a core vendorId")

    def test_a_driver_without_zesinit_is_begun_by_zeinit(self) -> None:
        self.check_curve(**self.standalone_loader(), TEST_ZE_QUIRK="no-zesinit")


class Cpus(SampleCase):
    def setUp(self) -> None:
        super().setUp()
        moves = {  # The counter's first and last readings.
            self.zone("intel-rapl:0", "package-0", RANGE_UJ - 30_000_000): 50_000_000,
            self.zone("intel-rapl:0/intel-rapl:0:0", "core"): 60_000_000,
            self.zone("intel-rapl:0/intel-rapl:0:1", "dram", RANGE_UJ - 1_000_000): 6_000_000,
            self.zone("intel-rapl:1", "package-1", 5_000_000): 45_000_000,
            self.zone("intel-rapl:2", "psys"): 900_000_000,
            self.zone("intel-rapl-mmio:0", "package-0"): 80_000_000,
        }
        self.draw = "".join(
            f"echo {last} > new; mv new {shlex.quote(str(path))}; " for path, last in moves.items()
        )

    def test_joules_across_a_wrap(self) -> None:
        result = self.sample("-o", "S", "sh", "-c", self.draw + shlex.join(play()))
        joules = {name: values[0] for name, values in summary(result.err).items() if "CPU" in name}
        expected = {"CPU 0 package": 80, "CPU 0 dram": 7, "CPU 1 package": 40, "All CPUs": 127}
        self.assertEqual(joules, expected)
        self.assertNear(self.joules("cpuenergy"), 127, 1e-6)
        self.assertNear(self.joules("cpuenergy:package=0:domain=dram"), 7, 1e-6)
        self.assertNear(self.energy("S")["total"]["e.energy"], sum(CARDS_J), 1e-4)

    def test_a_host_without_gpus_is_reported(self) -> None:
        result = self.sample("-o", "S", "sh", "-c", self.draw, env={"TEST_ZE_CARDS": "0"})
        self.assertIn("GPU energy is missing: Level Zero found no GPU", result.err)
        self.assertRegex(self.thapi("-overview", "S").out, r"CPU.*127|127.*CPU")
        for command in ("-hosts", "-seconds"):
            lines = self.report(command, "S")["rows"]
            cells = [line[key] for line in lines for key in line if key.endswith(".cpuenergy")]
            self.assertNear(sum(filter(None, cells)), 127, 1e-6)

    def test_list_is_what_counters_prints(self) -> None:
        listed = self.sample("--list").out
        self.assertIn("package=0,1 (optional):domain=dram,package (optional)", listed)
        self.sample("-o", "S", "sh", "-c", self.draw + shlex.join(play(0)))
        self.assertIn(listed, self.thapi("-counters", "S").out)

    def test_only_the_chosen_counters_are_sampled(self) -> None:
        specs = ["-e", "power:device=1:tile=0", "-e", "CPUenergy : domain=dram"]
        result = self.sample("-o", "S", *specs, "sh", "-c", self.draw + shlex.join(play(0)))
        self.assertEqual(list(summary(result.err)), ["GPU 1 tile 0", "CPU 0 dram"])
        self.assertEqual(self.events("gpu_frequency"), [])
        self.assertEqual([(s["device"], s["tile"]) for s in self.series("energy:tile=0")], [(1, 0)])

    def test_zones_that_only_root_may_read(self) -> None:
        for path in self.folder.glob("powercap/*/energy_uj"):
            path.chmod(0)
        words = [*self.sampler, "true"]
        if os.geteuid() == 0:
            words = [self.require("setpriv"), "--bounding-set=-dac_override,-dac_read_search", *words]
        result = self.thapi(*words[1:], program=words[0], env=self.env)
        self.assertRegex(result.err, "CPU energy is missing: no permission to read .*energy_uj")


class Joining(SampleCase):
    KERNELS = {"hot": (600 * MS, 250), "cool": (600 * MS, 50)}  # Their time, and watts above idle.

    def record(self, with_samples: bool) -> Path:
        """Samples the kernels' curve into S, and returns a trace that has them at that time."""
        curve = ",".join(f"{ns / S}:{watts}" for ns, watts in self.KERNELS.values())
        env = {"TEST_ZE_CARDS": "1", "TEST_ZE_IDLE": "100", "TEST_ZE_CURVE": "0.3:0," + curve}
        self.sample("-o", "S", *play(1.7), env=env)
        start_s = float((self.folder / "start").read_text()) + time.time() - time.monotonic()
        trace = Trace(self.folder / "T")
        node = Node(trace.host(HOST), cards=1, tiles=2)
        app = Program(node)
        queue = app.command_list(tile=0)
        app.thread.wait_until(round((start_s % 1 + 0.3) * S))
        for name, (duration_ns, _) in self.KERNELS.items():
            app.launch(queue, name, duration_ns)
        app.synchronize(queue)
        app.finish()
        if with_samples:
            node.sample(period_ns=400 * MS)
        with mock.patch.object(ctfmetadata, "EPOCH_S", int(start_s) - BOOT_NS // S):
            return trace.write()

    def check_kernels(self, trace: Path) -> None:
        report = self.energy(trace, "S")
        for name, (duration_ns, watts) in self.KERNELS.items():
            self.assertNear(row(report, name)["e.energy"], (100 + watts) * duration_ns / S, 0.05)

    def test_kernels_get_their_joules(self) -> None:
        trace = self.record(with_samples=False)
        self.check_kernels(trace)
        self.assertEqual(self.energy(trace, "S")["total"], self.energy("S")["total"])

    def test_the_denser_counter_is_used_and_nothing_counts_twice(self) -> None:
        self.check_kernels(self.record(with_samples=True))  # Those samples show only idle power.

    def test_samples_of_another_time_are_not_joined(self) -> None:
        self.sample("-o", "S", "sleep", "0.1", env={"TEST_ZE_IDLE": "100"})
        trace = Trace(self.folder / "T")
        app = Program(Node(trace.host(HOST)))
        app.launch(app.command_list(), "early", S)
        app.finish()
        report = self.energy(trace.write(), "S")
        self.assertEqual(report["experiments"], ["T", "S"])
        self.assertFalse(row(report, "early")["e.energy"])
