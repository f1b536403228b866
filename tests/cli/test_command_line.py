"""The command line, bad input, and exit statuses."""

import os
import resource
import signal

import support
from support import rows, trace


class CommandLine(support.TestCase):
    def assert_one_error(
        self, *arguments: object, status: int, words: str, **options: object
    ) -> None:
        result = self.thapi(*arguments, status=status, **options)
        self.assertEqual(result.err.count("error:"), 1, result.err)
        self.assertIn(words, result.err)
        self.assertEqual(result.out, "")

    def test_words_take_any_case_prefix_and_one_dash_or_two(self) -> None:
        expected = self.thapi("-functions", trace("ze-basic")).out
        for word in ("--functions", "-FUNCTIONS", "-func"):
            self.assertEqual(self.thapi(word, trace("ze-basic")).out, expected)
        self.assertEqual(self.thapi(trace("ze-basic"), "-functions").out, expected)

    def test_commands_run_from_left_to_right(self) -> None:
        first, second = self.reports(
            "-limit", "2", "-functions", "-limit", "5", "-functions", trace("ze-basic")
        )
        self.assertEqual((len(first["rows"]), len(second["rows"])), (2, 5))
        out = self.thapi("-functions", "-printmode", "json", "-functions", trace("ze-basic")).out
        self.assertEqual([line[:1] == "{" for line in out.splitlines()].count(True), 1)

    def test_optional_argument_is_not_a_trace_or_a_command(self) -> None:
        kinds = [
            r["report"] for r in self.reports("-metrics", "-functions", "-sort", trace("ze-basic"))
        ]
        self.assertEqual(kinds[:2], ["metrics", "functions"])
        self.assertEqual(self.report("-sort", "-name", "-sort", trace("ze-basic"))["sort"], "-name")

    def test_two_dashes_end_the_commands(self) -> None:
        (self.folder / "-odd").symlink_to(trace("ze-basic"))
        self.assertIn("zeInit", rows(self.report("-functions", "--", "-odd"), "host"))

    def test_bad_usage_is_found_before_anything_runs(self) -> None:
        for last, words in [
            ("-fuctions", "'functions'"),
            ("-metr", "metric_list"),
            ("-script", "script"),
        ]:
            self.assert_one_error(trace("ze-basic"), "-functions", last, status=2, words=words)

    def test_trace_that_cannot_be_read(self) -> None:
        (self.folder / "bare").mkdir()
        (self.folder / "text").write_text("hello\n")
        for name in ("nosuch", "bare", "text"):
            self.assert_one_error("-functions", name, status=1, words=name)
        self.assert_one_error("-functions", status=1, words="thapi-traces")

    def test_bad_argument_stops_the_line(self) -> None:
        for command, argument in [
            ("-limit", "abc"),
            ("-limit", "2x"),
            ("-metrics", "e.nosuch"),
            ("-sort", "e.nosuch"),
            ("-printmode", "xml"),
            ("-name", "tiny"),
            ("-reader", "fast"),
            ("-jobs", "many"),
            ("-help", "nosuch"),
        ]:
            with self.subTest(command):
                result = self.thapi(command, argument, "-functions", trace("ze-basic"), status=None)
                self.assertIn(result.status, (1, 2))
                self.assertEqual((result.out, result.err.count("error:")), ("", 1))
                self.assertIn(argument, result.err)

    def test_full_disk(self) -> None:
        with open("/dev/full", "w") as full:
            for command in ("-functions", "-help", "-version"):
                self.assert_one_error(
                    command, trace("ze-basic"), status=1, words="No space", stdout=full
                )
        self.assert_one_error(
            "-outfile", "/dev/full", "-functions", trace("ze-basic"), status=1, words="No space"
        )

    def test_failed_write_leaves_the_old_file(self) -> None:
        def limit_files() -> None:
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))

        for command in ("-outfile", "-appendfile"):
            (self.folder / "out").write_text("old")
            self.assert_one_error(
                command,
                "out",
                "-functions",
                trace("ze-basic"),
                status=1,
                words="out",
                preexec_fn=limit_files,
            )
            self.assertEqual({p.name: p.read_text() for p in self.folder.iterdir()}, {"out": "old"})

    def test_closed_pipe_is_no_fault(self) -> None:
        reading, writing = os.pipe()
        os.close(reading)
        self.addCleanup(os.close, writing)
        self.assertEqual(self.thapi("-functions", trace("ze-basic"), stdout=writing).err, "")

    def test_reports_go_to_the_outfile(self) -> None:
        table = self.thapi("-functions", trace("ze-basic")).out
        (self.folder / "a").write_text("gone")
        (self.folder / "b").write_text("kept\n")
        line = "-outfile a -functions -functions -appendfile b -functions -outfile - -functions"
        self.assertEqual(self.thapi(*line.split(), trace("ze-basic")).out.strip(), table.strip())
        self.assertEqual((self.folder / "a").read_text().split(), table.split() * 2)
        self.assertEqual((self.folder / "b").read_text().split(), ["kept", *table.split()])
        self.assert_one_error(
            "-outfile", "no/such", "-functions", trace("ze-basic"), status=1, words="no/such"
        )

    def test_help_and_version_need_no_trace(self) -> None:
        whole, one = self.thapi("--help").out, self.thapi("-help", "sort").out
        for command in ("overview", "functions", "metrics", "sort", "printmode", "script", "quit"):
            self.assertIn(command, whole)
        self.assertIn("sort", one)
        self.assertNotIn("printmode", one)
        self.assertRegex(self.thapi("--version").out, r"^thapi-print \d+\.\d+")

    def test_experiments_are_added_dropped_and_replaced(self) -> None:
        script = f"""printmode json
            add_exp {trace("ze-drift")}
            functions
            drop_exp 1
            functions
            open_exp {trace("ze-habits")}
            functions
            onerror continue
            open_exp nosuch
            functions
            experiment_list"""
        *tables, listing = self.thapi(trace("ze-basic"), input=script, status=None).reports
        self.assertEqual(
            [table["experiments"] for table in tables],
            [["ze-basic", "ze-drift"], ["ze-drift"], ["ze-habits"], ["ze-habits"]],
        )
        self.assertIn("ze-habits", str(listing["rows"]))
