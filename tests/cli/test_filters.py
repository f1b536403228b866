"""Filters, selections, time ranges, and the user's own names and metrics."""

import support
from ctfwriter import MS, Trace
from support import row, rows, trace
from terminal import Terminal


class Steps(support.TestCase):
    """Two hosts of two processes. Each makes four steps: step n sends n × 8 KiB for n ms, and then
    takes 1 ms more. The second host starts 100 ms late."""

    def setUp(self) -> None:
        super().setUp()
        written = Trace(self.folder / "steps")
        for late, host in enumerate(("left", "right")):
            for pid in (10, 20):
                thread = written.host(host).thread(pid)
                thread.wait(late * 100 * MS)
                for step in range(1, 5):
                    with thread.phase("app:step"):
                        thread.mpi("MPI_Send", step * MS, step * 1024)
                        thread.wait(MS)
        self.path = written.write()

    def sends(self, *commands: object) -> tuple[int, float]:
        """The calls and the milliseconds of MPI_Send."""
        found = rows(self.functions(self.path, "e+calls:e.time", *commands)).get("MPI_Send")
        return (found["e.calls"], found["e.time"] / MS) if found else (0, 0)


class Filters(Steps):
    def test_expressions(self) -> None:
        for condition, expected in (
            ("duration > 2.5ms", (8, 28)),
            ('duration > 1.5ms && name =~ "Sen" && bytes >= 24KiB', (8, 28)),
            ("host == 1 || host == 2 && pid == 10", (12, 30)),
            ('host == "right" && start < 103ms', (4, 6)),
            ("1 + 2 * 3 == 7 && THRID IN (1,4)", (8, 20)),
            ('under("step")', (16, 40)),
            ('FNAME("app:.*") SOME IN STACK && PID == 20 && EXPID == 1', (8, 20)),
            ('FNAME("step") SOME IN STACK', (0, 0)),
            ('LEAF IN FNAME("MPI_.*") && TSTAMP >= 100ms', (8, 20)),
            ('phase == "app:step" && backend == "mpi" && kind == "host"', (16, 40)),
            ("device == 0 || device != 0", (0, 0)),
            ("!(device == 0)", (16, 40)),
        ):
            self.assertEqual(self.sends("-filters", condition), expected, condition)

    def test_a_dropped_ancestor_stays_with_nothing_of_its_own(self) -> None:
        report = self.functions(self.path, "ei.time", "-filters", 'name == "MPI_Send"')
        step = row(report, "app:step")
        self.assertEqual((step["e.time"], step["i.time"]), (0, 40 * MS))

    def test_the_title_states_the_filter_and_an_empty_result_says_so(self) -> None:
        out = self.thapi("-filters", "pid == 7", "-functions", self.path).out
        self.assertIn("pid == 7", out.splitlines()[0])
        self.assertIn("Nothing matches", out)

    def test_a_bad_expression_points_at_the_place_and_the_old_filter_stays(self) -> None:
        for text, place, cause in (
            ("pid == 10 && nme == 1", "nme", "did you mean 'name'"),
            ("pid = 10", "=", "=="),
            ("duration > 4MiB", ">", "units"),
            ('name =~ "("', '"', "bad regular expression"),
        ):
            script = (
                f"onerror continue\nfilters pid == 20\nfilters {text}\nprintmode json\nfunctions"
            )
            result = self.thapi(self.path, input=script, status=1)
            self.assertIn(cause, result.err)
            lines = result.err.splitlines()
            (at,) = (i for i, line in enumerate(lines) if line.strip() == "^")
            self.assertTrue(lines[at - 1][lines[at].index("^") :].startswith(place), result.err)
            self.assertEqual(row(result.reports[0], "MPI_Send")["e.calls"], 8)

    def test_nesting_beyond_the_limit_is_refused(self) -> None:
        for text in ("(" * 5000 + "1" + ")" * 5000, "!" * 5000 + "1"):
            result = self.thapi("-filters", text, "-functions", self.path, status=None)
            self.assertIn("limit of", result.err)
            self.assertEqual(result.out, "")

    def test_the_shell_gives_the_digits_of_a_script(self) -> None:
        lines = ["printmode csv", "filters duration > 2.5ms", "timerange 5ms 105ms", "calltree"]
        terminal = Terminal(["-", self.path], self.folder, support.environment(self.home))
        self.addCleanup(terminal.close)
        terminal.expect()
        shown = [terminal.enter(line) for line in lines][-1]
        self.assertIn(self.thapi(self.path, input="\n".join(lines)).out.replace("\r", ""), shown)


class Selections(Steps):
    def test_they_combine_with_each_other_and_with_the_filter(self) -> None:
        for commands, expected in (
            (["-thread_select", "1,3-4"], (12, 30)),
            (["-host_select", "right", "-process_select", "1-3"], (4, 10)),
            (["-process_select", "left:20"], (4, 10)),
            (["-filters", "duration > 3ms", "-host_select", 1], (2, 8)),
            (["-host_select", 1, "-filters", "duration > 3ms", "-filters", "none"], (8, 20)),
            (["-thread_select", "1:1+1:2"], (8, 20)),
            (["-thread_select", 2, "-thread_select", "all"], (16, 40)),
        ):
            self.assertEqual(self.sends(*commands), expected, commands)

    def test_lists_show_numbers_and_what_is_selected(self) -> None:
        listed = self.report("-process_select", "2-3", "-process_list", self.path)["rows"]
        self.assertEqual(
            [(each["number"], each["name"], each["selected"]) for each in listed],
            [
                (1, "left:10", False),
                (2, "left:20", True),
                (3, "right:10", True),
                (4, "right:20", False),
            ],
        )

    def test_bad_lists_are_errors(self) -> None:
        for text in ("abc", "3-2", "2-", "9", "1,,2"):
            self.assertIn(
                "error", self.thapi(self.path, input=f"thread_select {text}", status=1).err
            )

    def test_a_rank_map_names_processes(self) -> None:
        (self.folder / "ranks").write_text("host,pid,rank\nleft,10,3\nright,20,0\n")
        commands = ["-rankmap", "ranks", "-metrics", "e.time", "-ranks", "-processes"]
        ranks, processes = self.reports(*commands, self.path)
        self.assertEqual(
            sorted(each["e.time"] for each in ranks["rows"]), [14 * MS, 14 * MS, 28 * MS]
        )
        self.assertEqual(set(rows(processes)), {"rank 0", "rank 3", "left:20", "right:10"})
        self.assertEqual(self.sends("-rankmap", "ranks", "-filters", "rank == 3"), (4, 10))

    def test_lack_of_ranks_draws_a_warning(self) -> None:
        (self.folder / "ranks").write_text("left,11,3\n")
        for options in ([], ["-rankmap", "ranks"]):
            self.assertEqual(self.thapi(*options, "-ranks", self.path).err.count("has a rank"), 1)

    def test_the_time_of_a_hidden_back_end_falls_to_its_caller(self) -> None:
        report = self.functions(self.path, "e.time", "-backends", "itt")
        self.assertEqual(
            {name: each["e.time"] for name, each in rows(report).items()}, {"app:step": 56 * MS}
        )


class TimeRanges(Steps):
    def test_times_are_clipped_and_calls_count_where_they_begin(self) -> None:
        # On the first host the sends take [0, 1), [2, 4), [5, 8) and [9, 13) ms.
        self.assertEqual(self.sends("-timerange", "3ms", "9ms"), (2, 2 * (1 + 3)))
        self.assertEqual(self.sends("-timerange", "0.009", "10ms"), (2, 2))
        self.assertEqual(self.sends("-timerange", 1, 2, "-timerange", "none"), (16, 40))

    def test_occurrences_of_a_frame_on_each_host(self) -> None:
        for suffix, steps in (
            ("", [1, 2, 3, 4]),
            ("[2:]", [3, 4]),
            ("[:1]", [1]),
            ("[1:3]", [2, 3]),
            ("[1]", [2]),
            ("[-1]", [4]),
            ("[:-1]", [1, 2, 3]),
            ("[7:]", []),
        ):
            self.assertEqual(
                self.sends("-timerange", f"app:step{suffix}"), (4 * len(steps), 4 * sum(steps))
            )

    def test_the_joules_of_a_phase_are_its_wall_energy(self) -> None:
        commands = ["-metrics", "e.energy:i.wallenergy", "-functions", "-timerange", "app:timestep"]
        whole, clipped = self.reports(*commands, "-functions", trace("job-2hosts"))
        self.assertNear(
            clipped["total"]["e.energy"], row(whole, "app:timestep")["i.wallenergy"], 0.02
        )

    def test_mistakes_name_their_cause(self) -> None:
        for words, cause in (
            ("app:solv", "did you mean 'app:solve'"),
            ("dgemm", "no call or phase"),
            ("1.5", "two ends"),
            ("2 1", "must end after"),
        ):
            self.assertIn(
                cause, self.thapi(trace("energy-phases"), input=f"timerange {words}", status=1).err
            )


class Definitions(Steps):
    def test_rename_merges_rows_before_recursion_is_counted(self) -> None:
        report = self.functions(
            trace("energy-phases"), "e+calls:i.time", "-rename", "^(app):.*", r"\1"
        )
        expected = support.read_json("energy-phases.expected.json")["host_functions"]
        phases = [each for name, each in expected.items() if name.startswith("app:")]
        self.assertEqual(row(report, "app")["e.calls"], sum(each["calls"] for each in phases))
        outermost = sum(expected[name]["inclusive_ns"] for name in ("app:setup", "app:solve"))
        self.assertEqual(row(report, "app")["i.time"], outermost)

    def test_filters_see_the_new_names(self) -> None:
        commands = ["-rename", "MPI_", "", "-filters", 'name == "Send"']
        self.assertEqual(
            row(self.functions(self.path, "e+calls", *commands), "Send")["e.calls"], 16
        )

    def test_a_defined_metric_works_wherever_a_base_metric_does(self) -> None:
        (self.home / ".thapirc").write_text(
            "metric_define rate bytes / hosttime\nrename app: my:\n"
        )
        commands = "-metrics ei.rate -sort i.rate -functions -calltree -hosts"
        commands += " -budget e.rate MPI_Send max 9MB/s"
        functions, tree, hosts, budget = self.reports(*commands.split(), self.path)
        sending, stepping = 10 * 8192 / 0.010, 10 * 8192 / 0.014
        self.assertEqual(list(rows(functions)), ["MPI_Send", "my:step"])
        for value, expected in (
            (row(functions, "MPI_Send")["e.rate"], sending),
            (row(functions, "my:step")["i.rate"], stepping),
            (row(tree, "my:step")["a.rate"], stepping),
            (row(hosts, "left")["e.rate"], stepping),
            (budget["value"], sending),
        ):
            self.assertNear(value, expected, 1e-9)

    def test_a_defined_index_is_a_table_a_key_and_a_name_in_filters(self) -> None:
        define = ["-indxobj_define", "tenth", "start / 100ms"]
        self.assertEqual(self.sends(*define, "-filters", "tenth == 1"), (8, 20))
        table = self.report(*define, "-metrics", "e+calls", "-tenth", self.path)
        self.assertEqual([each["e.calls"] for each in table["rows"]], [16, 16])
        self.assertIn("tenth", rows(self.report(*define, "-describe", self.path)))
