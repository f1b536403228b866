"""Sampled counters: their list, their series, and the metrics that come from them."""

import csv
import io
import re
from pathlib import Path

import support
from ctfwriter import MS, S, Trace
from support import Json, row, rows, trace
from terminal import Terminal
from zewriter import Node, Program


def amount(series: list[Json]) -> float:
    return sum(point[2] for each in series for point in each["points"])


class Series(support.TestCase):
    def stepped(self) -> Path:
        """Tile 0 draws 100 W for a second, and 300 W at 1,200 MHz for the next."""
        written = Trace(self.folder / "stepped")
        node = Node(written.host())
        app = Program(node)
        queue = app.command_list()
        app.kernel("k")
        app.thread.wait_until(S - app.call_ns)
        app.launch(queue, "k", S, 200)
        app.finish()
        node.sample(end_ns=2 * S, mhz=lambda card, tile, now: 1200 if now >= S else 300)
        return written.write()

    def points(self, *arguments: object) -> list[list[float]]:
        (series,) = self.report(*arguments)["series"]
        return series["points"]

    def test_energy_over_the_cards_sums_to_the_total(self) -> None:
        for name in ("energy-phases", "energy-counter-falls", "energy-card-only", "job-2hosts"):
            commands = ["-series", "energy", "-series", "energy", "333ms", "-functions"]
            *reports, functions = self.reports(*commands, trace(name))
            for report in reports:
                cards = [each for each in report["series"] if each["tile"] is None]
                self.assertAlmostEqual(amount(cards), functions["total"]["e.energy"], 4, name)

    def test_each_counter_has_the_joules_that_another_reader_found(self) -> None:
        expected = support.read_json("job-2hosts.expected.json")["measured_joules"]
        series = self.report("-series", "energy", trace("job-2hosts"))["series"]
        self.assertEqual(len(series), len(expected))
        for each in series:
            name = f"{each['host']} card {each['device']}"
            name += "" if each["tile"] is None else f" tile {each['tile']}"
            self.assertAlmostEqual(amount([each]), expected[name], 4)

    def test_steps_average_levels_and_add_amounts(self) -> None:
        path = self.stepped()
        for counter, values in (
            ("power", [100, 250, 300]),
            ("energy", [80, 200, 120]),
            ("frequency", [300, 975, 1200]),
        ):
            self.assertEqual(
                self.points("-series", f"{counter}:tile=0", "800ms", path),
                [[i * 800 * MS, min((i + 1) * 800 * MS, 2 * S), v] for i, v in enumerate(values)],
            )

    def test_timerange_clips_windows(self) -> None:
        self.assertEqual(
            self.points(
                "-timerange", "980ms", "1010ms", "-series", "energy:tile=0", self.stepped()
            ),
            [[980 * MS, S, 2], [S, 1010 * MS, 3]],
        )

    def test_a_phase_clips_it_to_about_the_wall_energy_of_the_phase(self) -> None:
        commands = ["-metrics", "i.wallenergy", "-functions", "-timerange", "app:factor"]
        functions, report = self.reports(*commands, "-series", "energy", trace("energy-phases"))
        cards = [each for each in report["series"] if each["tile"] is None]
        self.assertNear(amount(cards), row(functions, "app:factor")["i.wallenergy"], 0.01)

    def test_it_follows_the_selection_of_hosts_and_devices(self) -> None:
        commands = ["-host_select", "node1", "-device_select", 1, "-series", "power"]
        series = self.report(*commands, trace("job-2hosts"))["series"]
        self.assertEqual(
            [(each["host"], each["device"], each["tile"], each["unit"]) for each in series],
            [("node1", 1, tile, "W") for tile in (None, 0, 1)],
        )

    def test_csv_has_a_row_per_point(self) -> None:
        out = self.thapi("-printmode", "csv", "-series", "power:tile=0", self.stepped()).out
        found = [(int(r["start_ns"]), float(r["value"])) for r in csv.DictReader(io.StringIO(out))]
        self.assertEqual(found, [(i * 50 * MS, 100 if i < 20 else 300) for i in range(40)])

    def test_a_terminal_gets_a_chart_of_its_width(self) -> None:
        words = ["-series", "power:tile=0", self.stepped()]
        terminal = Terminal(words, self.folder, support.environment(self.home), columns=72)
        self.addCleanup(terminal.close)
        status, text = terminal.finish()
        self.assertEqual(status, 0)
        self.assertIn("mean 200 W", text)
        chart = [line.split("|")[1] for line in text.splitlines() if "|" in line]
        self.assertEqual((chart[0], chart[-1]), (" " * 30 + "█" * 30, "█" * 60))
        self.assertLessEqual(max(map(len, text.splitlines())), 72)

    def test_bad_qualifiers_list_the_valid_ones(self) -> None:
        for spec, hint in (
            ("power:device=7", "0,1"),
            ("power:card=0", "host, device, tile"),
            ("power:device=0:device=1", "0,1"),
            ("pwer", "did you mean 'power'"),
        ):
            self.assertIn(hint, self.thapi("-series", spec, trace("energy-phases"), status=1).err)
        self.assertIn("iprof -s", self.thapi("-series", "power", trace("ze-basic"), status=1).err)

    def test_every_listed_counter_has_a_series_in_its_unit(self) -> None:
        for name, some in (("energy-phases", {"energy", "power", "frequency"}), ("cxi", {"cxi"})):
            counters = rows(self.report("-counters", trace(name)))
            self.assertLessEqual(some, set(counters))
            for counter, listed in counters.items():
                needed = re.search(r":(\w+)=(\S+) \(mandatory\)", listed["qualifiers"])
                specs = (
                    [f"{counter}:{needed[1]}={v}" for v in needed[2].split(",")]
                    if needed
                    else [counter]
                )
                for spec in specs:
                    series = self.report("-series", spec, trace(name))["series"]
                    self.assertEqual({each["unit"] for each in series}, {listed["unit"]})

    def test_frequency_and_edp_of_a_kernel(self) -> None:
        kernel = row(self.functions(self.stepped(), "e.frequency:e.edp"), "k")
        self.assertEqual((kernel["e.frequency"], kernel["e.edp"]), (1200, 300))

    def test_watts_of_seconds_and_of_experiments_do_not_add_up(self) -> None:
        path = self.stepped()
        seconds, nested = self.reports("-seconds", "-hierarchy", "tile,second", path)
        self.assertEqual(seconds["total"]["e.power"], (240 + 440) / 2)
        self.assertEqual(row(nested, "0")["e.power"], (100 + 300) / 2)
        hosts, experiments = self.reports("-hosts", "-experiments", path, path)
        for each in (hosts["total"], *hosts["rows"], experiments["total"], *experiments["rows"]):
            self.assertEqual(each["e.power"], (240 + 440) / 2)
