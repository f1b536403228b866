"""The shell, and output to a terminal, through a real pseudo-terminal."""

import os
import re
from pathlib import Path

import support
from ctfwriter import Trace
from support import trace
from terminal import CTRL_A, CTRL_C, CTRL_D, CTRL_U, TAB, UP, Terminal

COLOUR = rb"\x1b\[[0-9;]*m"


class Shell(support.TestCase):
    def start(
        self, *words: object, env: dict[str, str] | None = None, **options: object
    ) -> Terminal:
        terminal = Terminal(
            list(words), self.folder, support.environment(self.home, **env or {}), **options
        )
        self.addCleanup(terminal.close)
        return terminal

    def shell(self) -> Terminal:
        terminal = self.start("-", trace("energy-phases"))
        terminal.expect()
        return terminal

    def test_overview_comes_first_and_quit_ends(self) -> None:
        terminal = self.start(trace("energy-phases"))
        self.assertIn("app:solve", terminal.expect())
        self.assertIn("zeInit", terminal.enter("functions"))
        terminal.type("quit\r")
        self.assertEqual(terminal.finish()[0], 0)

    def test_lone_dash_starts_it_after_the_commands(self) -> None:
        terminal = self.start("-metrics", "i.max", "-", trace("energy-phases"))
        self.assertNotIn("app:solve", terminal.expect())
        self.assertIn("i.max:name", terminal.enter("metrics"))

    def test_with_only_its_output_redirected_it_prints_the_overview_and_exits(self) -> None:
        with open(self.folder / "out", "w") as out:
            self.assertEqual(self.start(trace("energy-phases"), stdout=out).finish()[0], 0)
        self.assertEqual(
            (self.folder / "out").read_text(), self.thapi("-overview", trace("energy-phases")).out
        )

    def test_error_costs_nothing(self) -> None:
        terminal = self.shell()
        terminal.enter("metrics i.time")
        self.assertIn("did you mean 'energy'", terminal.enter("metrics e.enrgy"))
        self.assertIn("i.time:name", terminal.enter("metrics"))
        terminal.type(CTRL_D)
        self.assertEqual(terminal.finish()[0], 0)

    def test_line_is_edited_and_history_is_kept_between_runs(self) -> None:
        terminal = self.shell()
        self.assertIn("i.max:name", terminal.enter(f"i.max{CTRL_A}metrics "))
        terminal.type(CTRL_D)
        terminal.finish()
        self.assertIn("i.max:name", self.shell().enter(UP))

    def test_tab_completes(self) -> None:
        (self.folder / "my-script").touch()
        terminal = self.shell()
        for typed, completed in [
            ("printm", "printmode"),
            ("printmode mark", "markdown"),
            ("help experiment_l", "experiment_list"),
            ("metrics e.ener", "e.energy"),
            ("metrics e.%time:i.wallen", "e.%time:i.wallenergy"),
            ("metrics e.energy:til", "e.energy:tile="),
            ("sort e.pow", "e.power"),
            ("script my-", "my-script"),
            ("fsingle stream_", "stream_triad"),
            ("fsingle app:che", "app:checkpoint"),
        ]:
            terminal.type(typed + TAB)
            terminal.expect(re.escape(completed))
            terminal.enter(CTRL_U)

    def test_two_tabs_list_the_candidates(self) -> None:
        terminal = self.shell()
        terminal.type("metric" + TAB + TAB)
        terminal.expect(r"(?s)metric_list.*metrics")

    def test_ctrl_c_drops_the_line(self) -> None:
        terminal = self.shell()
        terminal.type("qui")
        terminal.expect("qui")
        terminal.type(CTRL_C)
        terminal.expect()
        self.assertIn("dgemm", terminal.enter("functions"))

    def test_ctrl_c_stops_the_command_and_not_the_program(self) -> None:
        os.mkfifo(self.folder / "endless")
        terminal = self.shell()
        terminal.type("script endless\r")
        with open(self.folder / "endless", "w", buffering=1) as script:
            script.write("version\n")
            terminal.expect(r"thapi-print \d")
            terminal.type(CTRL_C)
            terminal.expect()
        self.assertIn("dgemm", terminal.enter("functions"))

    def endless_trace(self) -> Path:
        """Two billion events, in hosts that share one stream."""
        written = Trace(self.folder / "one", packetized=False, index=False, cpus=1)
        thread = written.host().thread()
        for _ in range(1000):
            thread.mpi("MPI_Wait", 10)
        written.host().repeat(0, 1000)
        written.write()
        metadata = (written.host().folder / "metadata").read_text()
        for number in range(1000):
            host = self.folder / "endless" / f"host{number}"
            host.mkdir(parents=True)
            (host / "metadata").write_text(metadata.replace("node0", host.name))
            (host / "stream_0").symlink_to(written.host().folder / "blocking-channel_0")
        return self.folder / "endless"

    def test_long_load_shows_progress_and_ctrl_c_keeps_the_old_trace(self) -> None:
        terminal = self.start("-jobs", "1", "-", trace("energy-phases"))
        terminal.expect()
        self.assertNotIn(b"%", terminal.raw)
        terminal.type(f"open_exp {self.endless_trace()}\r")
        terminal.expect(r"\d+%")
        terminal.type(CTRL_C)
        terminal.expect()
        self.assertIn("dgemm", terminal.enter("functions"))

    def test_table_fits_the_width_and_shortens_names_in_the_middle(self) -> None:
        line = ["-name", "mangled", "-metrics", "e.time", "-functions", trace("ze-basic")]
        _, text = self.start(*line, columns=50).finish()
        table = text[text.index("<Total>") :]
        self.assertLessEqual(max(map(len, table.splitlines())), 50)
        self.assertRegex(table, r"_ZTSZZ4main\S*…\S*EEEE_")

    def test_colour_unless_it_is_refused(self) -> None:
        for env, has_colour in [({}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False)]:
            terminal = self.start("-overview", "-functions", trace("energy-phases"), env=env)
            terminal.finish()
            self.assertEqual(bool(re.search(COLOUR, terminal.raw)), has_colour, env)

    def test_long_report_goes_through_the_pager(self) -> None:
        terminal = self.start(
            "-", trace("mpi"), trace("ze-full-mode"), env={"PAGER": "sed s/^/paged/"}
        )
        terminal.expect()
        self.assertRegex(terminal.enter("functions"), r"paged.*MPI_Init")
