"""Joules per kernel: against the truth of recordings, and of generated runs that are hard to fit."""

import itertools
import random
from collections import Counter

import support
from ctfwriter import MS, Trace
from support import read_json, row, rows, trace, truth
from zewriter import Node, Program

METRICS = "e.energy:e.dynenergy:e.energyerr"


def summed_error(estimated, true):
    return sum(abs(estimated[name] - true[name]) for name in true) / sum(true.values())


class Recordings(support.TestCase):
    LIMITS = {
        "job-2hosts": 0.02,
        "energy-phases": 0.02,
        "energy-phases-after": 0.02,
        "energy-mixed": 0.02,
        "energy-card-only": 0.02,
        "energy-counter-falls": 0.02,
        "energy-slow-counter": 0.05,
    }

    def error_of(self, name, model):
        report = self.functions(trace(name), METRICS, "-energy_model", model, "-name", "mangled")
        estimated, true = Counter(), Counter()
        for operation, values in rows(report, "device").items():
            estimated[operation.split("(")[0]] += values["e.dynenergy"]
        for line in truth(name):
            true[line["name"]] += float(line["joules_above_idle"])
        return summed_error(estimated, true)

    def test_fit_is_near_the_truth(self):
        for name, limit in self.LIMITS.items():
            with self.subTest(name):
                self.assertLessEqual(self.error_of(name, "fit"), limit)

    def test_share_cannot_tell_short_kernels_apart(self):
        self.assertGreater(self.error_of("energy-mixed", "share"), 0.3)

    def test_every_microjoule_of_the_cards_is_in_a_row(self):
        for name, model in itertools.product(self.LIMITS, ("fit", "share")):
            with self.subTest(name, model=model):
                report = self.functions(trace(name), METRICS, "-energy_model", model)
                counters = read_json(name + ".expected.json")["measured_joules"]
                cards = sum(round(j * 1e6) for key, j in counters.items() if "tile" not in key)
                self.assertEqual(sum(round(r["e.energy"] * 1e6) for r in report["rows"]), cards)
                self.assertEqual(round(report["total"]["e.energy"] * 1e6), cards)

    def test_phases_cost_what_ran_under_them(self):
        """The node idles at 480 W; app:factor runs two dgemm of 200 W for 1.5 s."""
        report = self.functions(trace("energy-phases"), "i.wallenergy")
        self.assertNear(row(report, "app:factor")["i.wallenergy"], 1.5 * 880, 0.002)
        self.assertNear(row(report, "app:checkpoint")["i.wallenergy"], 0.6 * 480, 0.004)

    def test_total_power_does_not_depend_on_the_grouping(self):
        line = ("-metrics", "e.power", "-functions", "-seconds", "-hierarchy", "device,second")
        whole, *grouped = self.reports(*line, trace("energy-phases"))
        for report in grouped:
            self.assertNear(report["total"]["e.power"], whole["total"]["e.power"], 1e-6)

    def test_header_gives_baselines_and_fit(self):
        header = self.report("-header", trace("energy-mixed"))
        for place in header["baselines"]:
            self.assertNear(place["watts"], 40 if place["tile"] is None else 100, 0.02)
        self.assertGreater(header["explained"], 99)
        self.assertGreater(header["coverage"], 99)

    def test_a_host_does_not_depend_on_the_others(self):
        alone = self.functions(trace("job-2hosts") / "node1", METRICS)
        kept = self.functions(trace("job-2hosts"), METRICS, "-filters", 'host=="node1"')
        self.assertEqual(alone["rows"], kept["rows"])


def true_joules(node):
    """Energy and joules above idle by name. Each instant's baseline is shared equally, and a cap
    scales all that runs alike."""
    energy, above = Counter(), Counter()
    for tile in range(node.tiles):
        edges = []
        for operation in node.operations:
            if operation.tile == tile:
                edges += [(operation.start_ns, 1, operation.command)]
                edges += [(operation.end_ns, -1, operation.command)]
        edges.sort(key=lambda edge: edge[:2])
        running = []
        for (time_ns, step, command), (next_ns, _, _) in zip(edges, edges[1:]):
            running.append(command) if step > 0 else running.remove(command)
            wanted = sum(one.watts for one in running)
            for one in running:
                watts = one.watts * min(1, (node.cap_watts - node.idle_watts) / wanted)
                above[one.name] += watts * (next_ns - time_ns) / 1e9
                watts += node.idle_watts / len(running)
                energy[one.name] += watts * (next_ns - time_ns) / 1e9
    return energy, above


class Generated(support.TestCase):
    SEEDS = range(8)

    def record(self, seed, work, lead_ms=400, noise=0.0, update_ms=0, sample=None, **node_options):
        """Runs `work`, and returns the trace and the truth."""
        recording = Trace(self.folder / f"run{seed}")
        node = Node(recording.host(), **node_options)
        program = Program(node)
        chance = random.Random(seed)
        program.thread.wait(lead_ms * MS)
        work(program, chance)
        program.finish()
        drawn = {tile: node._joules_of(0, tile) for tile in range(node.tiles)}
        offset_ns = chance.randrange(max(update_ms * MS, 1))

        def joules(card, tile, time_ns):
            if update_ms:
                time_ns = max(0, time_ns - (time_ns + offset_ns) % (update_ms * MS))
            return drawn[tile](time_ns) + chance.gauss(0, noise)

        end_ns = recording.host().last_ns() + lead_ms * MS
        node.sample(joules=joules, end_ns=end_ns, **(sample or {}))
        return recording.write(), true_joules(node)

    def judge(self, work, **options):
        """Returns the worst error of `fit`, after holding it to `share` and to `energyerr`."""
        within, count, worst = 0, 0, 0.0
        for seed in self.SEEDS:
            path, (energy, above) = self.record(seed, work, **options)
            fit, share = (
                rows(self.functions(path, METRICS, "-energy_model", model), "device")
                for model in ("fit", "share")
            )
            errors = [
                summed_error({name: model[name]["e.dynenergy"] for name in above}, above)
                for model in (fit, share)
            ]
            self.assertLessEqual(errors[0], 1.2 * errors[1] + 0.01)
            worst = max(worst, errors[0])
            count += len(energy)
            within += sum(
                abs(fit[name]["e.energy"] - joules) <= 2 * fit[name]["e.energyerr"]
                for name, joules in energy.items()
            )
        self.assertGreaterEqual(within, 0.9 * count)
        return worst

    @staticmethod
    def mix(program, chance, queues, kernels=8, rounds=60, pause=True):
        """Rounds of short kernels, each round of a few of them."""
        watts = {f"k{number}": chance.uniform(30, 250) for number in range(kernels)}
        for _ in range(rounds):
            for queue in queues:
                chosen = chance.sample(sorted(watts), 3)
                for name in chance.choices(chosen, k=chance.randrange(10, 30)):
                    program.launch(queue, name, chance.randrange(MS // 2, 4 * MS), watts[name])
            for queue in queues:
                program.synchronize(queue)
            program.thread.wait(chance.randrange(10 * MS) * pause)

    def one_queue(self, program, chance, **options):
        self.mix(program, chance, [program.command_list()], **options)

    def two_queues(self, program, chance):
        self.mix(program, chance, [program.command_list(), program.command_list()])

    def test_noisy_counters(self):
        self.assertLess(self.judge(self.one_queue, noise=0.05), 0.02)

    def test_overlapping_kernels(self):
        self.assertLess(self.judge(self.two_queues, noise=0.02), 0.02)

    def test_power_cap_on_overlapping_kernels(self):
        self.judge(self.two_queues, cap_watts=330)

    def test_hard_power_cap(self):
        self.judge(self.two_queues, cap_watts=220)

    def test_card_without_tile_counters(self):
        def both_tiles(program, chance):
            self.mix(program, chance, [program.command_list(tile=tile) for tile in (0, 1)])

        self.assertLess(self.judge(both_tiles, sample={"tile_counters": False}, card_watts=0), 0.02)

    def test_counter_that_moves_slowly(self):
        self.assertLess(self.judge(self.one_queue, update_ms=100), 0.05)

    def test_counter_that_moves_off_the_beat_of_its_readings(self):
        self.assertLess(self.judge(self.one_queue, update_ms=130), 0.05)

    def test_no_idle_window(self):
        self.assertLess(self.judge(self.one_queue, lead_ms=0), 0.05)

    def test_more_kernels_than_windows(self):
        self.judge(lambda program, chance: self.one_queue(program, chance, kernels=400))

    @staticmethod
    def pairs(program, chance):
        """Four pairs, whose two kernels always run in the same proportion."""
        queue = program.command_list()
        watts = [chance.uniform(30, 250) for _ in range(8)]
        for _ in range(40):
            pair = chance.randrange(4)
            for _, member in itertools.product(range(40), (2 * pair, 2 * pair + 1)):
                program.launch(queue, f"k{member}", (1 + member % 3) * MS // 2, watts[member])
            program.synchronize(queue)

    def test_entangled_kernels(self):
        self.judge(self.pairs, noise=0.02)

    def test_text_marks_only_entangled_kernels(self):
        entangled, _ = self.record(0, self.pairs, noise=0.1)
        separable, _ = self.record(1, self.one_queue)
        self.assertIn("k0 ~", self.thapi("-functions", entangled).out)
        self.assertNotIn("~", self.thapi("-functions", separable).out)

    def test_operation_on_a_whole_card_spans_its_tiles_and_counts_once(self):
        def work(program, _chance):
            queue = program.command_list(tile=None)
            program.launch(queue, "wide", 1000 * MS, 300)
            program.synchronize(queue)

        path, _ = self.record(0, work)
        wide = row(self.functions(path, "e.energy:e.power:e.time:e+calls"), "wide")
        self.assertEqual((wide["e.calls"], wide["e.time"]), (1, 1000 * MS))
        self.assertNear(wide["e.energy"], 300 + 2 * 100, 0.001)
        self.assertNear(wide["e.power"], 500, 0.001)
