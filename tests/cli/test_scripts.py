"""Scripts, piped input and rc files."""

import support
from support import trace

BOM = "\ufeff"


class Scripts(support.TestCase):
    def script(self, text: str, name: str = "script") -> str:
        (self.folder / name).write_bytes(text.encode())
        return name

    def test_line_ends_marks_comments_and_continuations(self) -> None:
        expected = self.thapi(
            "-metrics", "e.time:i.time", "-limit", "3", "-functions", trace("ze-basic")
        ).out
        text = "metrics e.time:\\\ni.time # two columns\n\n  # a comment\n-limit '3'\n\tfunctions"
        for saved in (
            text,
            text + "\n",
            text.replace("\n", "\r\n"),
            BOM + text.replace("\n", "\r\n"),
        ):
            self.assertEqual(
                self.thapi("-script", self.script(saved), trace("ze-basic")).out, expected
            )
            self.assertEqual(self.thapi(trace("ze-basic"), input=saved).out, expected)

    def test_piped_input_gets_no_prompt_and_no_overview(self) -> None:
        result = self.thapi(trace("ze-basic"), input="printmode json\nlimit 1\nfunctions\n")
        self.assertEqual([report["report"] for report in result.reports], ["functions"])

    def test_first_error_stops_a_script_and_is_located(self) -> None:
        name = self.script("printmode json\nfunctions\nlimit x\nfunctions\n")
        result = self.thapi("-script", name, "-functions", trace("ze-basic"), status=1)
        self.assertEqual(len(result.reports), 1)
        self.assertIn("script:3", result.err)

    def test_onerror_continue_goes_on_but_the_status_tells(self) -> None:
        text = "onerror continue\nprintmode json\nnosuch\nfunctions\n"
        self.assertEqual(len(self.thapi(trace("ze-basic"), input=text, status=1).reports), 1)

    def test_surplus_argument_and_unclosed_quote_are_errors(self) -> None:
        for line in ("functions extra", "limit 1 2", 'metrics "e.time'):
            self.assertEqual(self.thapi(trace("ze-basic"), input=line, status=1).out, "")

    def test_quit_at_any_depth_ends_the_program(self) -> None:
        self.script("functions\nquit\nfunctions\n", "inner")
        name = self.script("script inner\nfunctions\n")
        self.assertEqual(len(self.reports("-script", name, "-functions", trace("ze-basic"))), 1)

    def test_script_that_runs_itself(self) -> None:
        self.script("script one\n", "other")
        for text in (
            "script one\n",
            "script other\n",
            "onerror continue\nscript one\nscript one\n",
        ):
            result = self.thapi("-script", self.script(text, "one"), trace("ze-basic"), status=1)
            self.assertLessEqual(result.err.count("error:"), text.count("script"))
            self.assertLess(len(result.err), 500)

    def test_script_that_cannot_be_read(self) -> None:
        (self.folder / "wide").write_bytes("functions\n".encode("utf-16"))
        for name, words in [("nosuch", "No such file"), (".", "directory"), ("wide", "UTF-16")]:
            self.assertIn(words, self.thapi("-script", name, trace("ze-basic"), status=1).err)


class RcFiles(support.TestCase):
    def settings(self, *arguments: object) -> tuple[str, str, str]:
        result = self.thapi(*arguments, "-printmode", "json", "-metrics", trace("ze-basic"))
        return result.reports[0]["metrics"], result.reports[0]["sort"], result.err

    def test_later_file_and_later_line_win(self) -> None:
        (self.home / ".thapirc").write_text("limit 2\ndmetrics i.time\n")
        (self.folder / ".thapirc").write_text("limit 9\nlimit 4\n")
        report = self.report("-functions", trace("ze-basic"))
        self.assertEqual((len(report["rows"]), list(report["total"])), (4, ["i.time"]))

    def test_norc_skips_them_wherever_it_stands(self) -> None:
        plain = self.thapi("-functions", trace("ze-basic")).out
        (self.home / ".thapirc").write_text("limit 2\n")
        self.assertEqual(self.thapi("-functions", "-norc", trace("ze-basic")).out, plain)

    def test_saved_on_windows(self) -> None:
        (self.home / ".thapirc").write_bytes(
            f"{BOM}dmetrics e.calls:i.time\r\ndsort i.time\r\n".encode()
        )
        self.assertEqual(self.settings(), ("e+calls:i.time:name", "i.time", ""))

    def test_what_the_trace_lacks_is_skipped_in_silence(self) -> None:
        for prefix in ("d", ""):
            text = (
                f"{prefix}metrics e.energy:device=7:e.time:i.time\n{prefix}sort e.energy:i.time\n"
            )
            (self.home / ".thapirc").write_text(text)
            self.assertEqual(self.settings(), ("e.time:i.time:name", "i.time", ""))

    def test_misspelling_draws_a_warning_with_its_place(self) -> None:
        (self.home / ".thapirc").write_text("# mine\ndmetrics e.tmie:i.time\nlimt 3\n")
        metrics, _, warnings = self.settings()
        self.assertEqual(metrics, "i.time:name")
        self.assertRegex(warnings, r"\.thapirc:2.*tmie")
        self.assertRegex(warnings, r"\.thapirc:3.*limt")

    def test_default_means_the_users_default(self) -> None:
        (self.home / ".thapirc").write_text("dmetrics i.time\n")
        self.assertEqual(
            self.settings("-metrics", "e.calls", "-metrics", "default")[0], "i.time:name"
        )

    def test_rc_file_only_sets_defaults(self) -> None:
        (self.folder / "more").write_text("outfile written\nfunctions\n")
        (self.folder / ".thapirc").write_text(
            "outfile written\nappendfile written\nscript more\nfunctions\nquit\n"
        )
        self.assertEqual(self.settings()[2].count("warning"), 5)
        self.assertFalse((self.folder / "written").exists())
