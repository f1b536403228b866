"""The programs under a real French locale, which has a catalogue and a decimal comma."""

import csv
import functools
import io
import re
import subprocess
import unicodedata
from pathlib import Path
from xml.etree import ElementTree

import support
from ctfwriter import MS, Trace
from support import BUILD, ROOT, trace

CATALOGUE = ROOT / "po/fr.po"
BEFORE, AFTER = ROOT / "examples/energy-phases", ROOT / "examples/energy-phases-after"
# Plain, accented, with a combining accent, and two columns to a character.
NAMES = ("plain", "résolution_générale", "de\u0301but", "行列の積")
REPORTS = """overview; advise; imbalance; functions; calltree; calltree inverted; calltree by host
    phases; callers-callees; csingle dgemm; fsummary; fsingle dgemm; hierarchy host,device,function
    table duration,function; threads; indxobj_list; tally; unfinished; events Launch
    series power 0.25; counters; metrics; sort; metric_list; cmetrics; csort; cmetric_list
    indx_metric_list; filters; timerange; describe; host_list; process_list; thread_list
    device_list; header; experiment_list; backends; energy_model; version
    budget e.energy dgemm max 1000.5J"""
COMPARISONS = """overview; diff; budget i.wall max +5.5% over 0.5ms; compare on; functions
    compare delta; functions; compare ratio; functions; calltree; advise"""


def script(commands: str) -> str:
    return "".join(f"{command.strip()}\n" for command in re.split("[;\n]", commands))


def width(text: str) -> int:
    wide = sum(unicodedata.east_asian_width(each) in "WF" for each in text)
    return len(text) + wide - sum(bool(unicodedata.combining(each)) for each in text)


@functools.cache
def french() -> dict[str, str]:
    """The environment of a French user. Nothing needs to be installed for it."""
    folder = support.scratch() / "locale"
    messages = folder / "fr/LC_MESSAGES"
    messages.mkdir(parents=True)
    subprocess.run(["localedef", "-i", "fr_FR", "-f", "UTF-8", folder / "fr_FR.UTF-8"], check=True)
    subprocess.run(["msgfmt", "-o", messages / "thapi-print.mo", CATALOGUE], check=True)
    return {"LC_ALL": "fr_FR.UTF-8", "LOCPATH": str(folder), "TEXTDOMAINDIR": str(folder)}


class Catalogue(support.TestCase):
    def test_formats_and_plurals_match_the_originals(self) -> None:
        self.thapi("--check", "-o", "fr.mo", CATALOGUE, program=self.require("msgfmt"))

    def test_every_message_of_the_sources_is_translated(self) -> None:
        makevars = (ROOT / "po/Makevars").read_text()
        options = re.findall(r"^XGETTEXT_OPTIONS = (.*)", makevars, re.M)[0].split()
        sources = ("-D", ROOT, "-f", ROOT / "po/POTFILES.in")
        self.thapi(*options, *sources, "-o", "now.pot", program=self.require("xgettext"))
        # doc/extending.md says how to bring the catalogue up to date.
        self.thapi("--no-fuzzy-matching", CATALOGUE, "now.pot", program="msgcmp")


class French(support.TestCase):
    def setUp(self) -> None:
        super().setUp()
        self.require("msgfmt")
        self.require("localedef")
        if not Path("/usr/share/i18n/locales/fr_FR").exists():
            self.skipTest("the sources of locales are not there")

    def french(self, *arguments: object, **options: object) -> support.Result:
        return self.thapi(*arguments, env=french(), **options)

    def assert_same_as_in_c(self, *arguments: object, **options: object) -> str:
        plain = self.thapi(*arguments, env={"LC_ALL": "C"}, **options).out
        self.assertNotEqual(plain, "")
        lines = zip(
            self.french(*arguments, **options).out.split("\n"), plain.split("\n"), strict=True
        )
        self.assertEqual([(ours, theirs) for ours, theirs in lines if ours != theirs], [])
        return plain

    def test_reports_are_french_with_a_decimal_comma(self) -> None:
        out = self.french("-metrics", "e.energy:e.time", "-functions", BEFORE).out
        self.assertIn("Fonctions, tri par la métrique", out)
        self.assertRegex(out, "Énergie +Temps +Nom")
        self.assertRegex(out, r"3,00 s +dgemm")
        self.assertIn("3\N{NO-BREAK SPACE}091 J", out)
        ratios = self.french("-compare", "ratio", "-functions", BEFORE, AFTER).out
        self.assertIn("x >99,999", ratios)
        self.assertNotRegex(ratios, r"\d\.\d")

    def test_help_and_errors_are_french_and_commands_are_not(self) -> None:
        self.assertRegex(self.french("-help").out, "overview +Résumer l’exécution")
        err = self.french("-metrics", "e.enrgy", BEFORE, status=None).err
        self.assertRegex(err, r"erreur.*métrique «\senrgy\s» inconnue.*«\senergy\s»")

    def test_sampler_is_french(self) -> None:
        out = self.french("--help", program=BUILD / "thapi-sample").out
        self.assertIn("--period DURÉE", out)

    def test_plurals(self) -> None:
        self.assertIn("1 hôte,", self.french("-overview", BEFORE).out)
        self.assertIn("2 hôtes", self.french("-overview", trace("job-2hosts")).out)

    def test_columns_line_up(self) -> None:
        written = Trace(self.folder / "names")
        thread = written.host().thread()
        for number, name in enumerate(NAMES):
            with thread.phase(f"app:{name}"):
                thread.wait(1500 * MS * 10**number)
        path = written.write()

        def ends(line: str) -> list[int]:
            return [width(line[: cell.end()]) for cell in re.finditer("[^ ]+( [^ ]+)*", line)]

        # The names come first, so that every later column depends on their width.
        out = self.french("-metrics", "name:i+calls:i+max:i+median", "-functions", path).out
        heading = next(line for line in out.splitlines() if "Médiane" in line)
        for name in NAMES:
            (line,) = (line for line in out.splitlines() if name in line)
            self.assertEqual(ends(line)[1:], ends(heading)[1:], out)

    def test_labels_line_up(self) -> None:
        verdict = re.findall(r"^(.*:\s+)\d.* -> ", self.french("-diff", BEFORE, AFTER).out, re.M)
        self.assertEqual([width(label) for label in verdict], [width(verdict[0])] * 3)
        header = self.french("-header", BEFORE).out
        labels = re.findall(r"^((?:Expérience|Hôtes|Processus|Événements lus):\s+)", header, re.M)
        self.assertEqual([width(label) for label in labels], [width(labels[0])] * 4)

    def test_csv_and_json_are_the_same(self) -> None:
        damaged = self.copy_of("energy-phases")
        stream = max(damaged.rglob("*channel*_[0-9]"), key=lambda path: path.stat().st_size)
        stream.write_bytes(stream.read_bytes()[: stream.stat().st_size * 2 // 3])
        cases = [(REPORTS, [BEFORE]), (COMPARISONS, [BEFORE, AFTER])]
        cases += [("overview; header; unfinished; tally; advise; functions", [damaged])]
        cases += [("header; functions", [trace("cyg-profile")])]  # Its binary is not there.
        for mode in ("csv", "json", ";"):
            for commands, traces in cases:
                with self.subTest(mode=mode, traces=traces):
                    words = ("-printmode", mode, "-script", "-", *traces)
                    self.assert_same_as_in_c(*words, input=script(commands))

    def test_numbers_are_read_with_a_point(self) -> None:
        for commands in (
            "timerange 0.5 1.75",
            "filters duration > 0.45s",
            "percent_limit 2.5",
            "metric_define half energy*0.5; metrics e.half:e.%energy:device=0; sort e.half",
            "indxobj_define part duration > 0.45s; part",
        ):
            with self.subTest(commands):
                words = ("-printmode", "csv", "-script", "-", BEFORE)
                out = self.assert_same_as_in_c(*words, input=script(f"{commands}; functions"))
                self.assertNotEqual(out, self.thapi(*words, input="functions\n").out)

    def test_a_decimal_comma_is_refused(self) -> None:
        for words in (("-timerange", "0,5", "end"), ("-filters", "duration > 0,5s")):
            status = self.thapi(*words, "-functions", BEFORE, status=None).status
            self.assertNotEqual(status, 0)
            self.assertEqual(self.french(*words, "-functions", BEFORE, status=status).out, "")

    def test_budgets_count_the_fraction(self) -> None:
        for limit, status in (("0.95kJ", 0), ("0.85kJ", 3)):  # dgemm takes 900 J.
            self.french("-budget", "e.energy", "dgemm", "max", limit, BEFORE, status=status)

    def test_exports_are_the_same(self) -> None:
        spans = self.assert_same_as_in_c("-export", "spans", "-", BEFORE)
        self.assertEqual(len({len(fields) for fields in csv.reader(io.StringIO(spans))}), 1)
        self.assert_same_as_in_c("-sort", "e.energy", "-export", "folded", "-", BEFORE)
        for words in (("-export", "perfetto"), ("-save",)):
            self.thapi(*words, "plain", BEFORE)
            self.french(*words, "french", BEFORE)
            plain, ours = ((self.folder / name).read_bytes() for name in ("plain", "french"))
            self.assertTrue(plain == ours, words)

    def test_pictures_are_french_and_their_geometry_is_not(self) -> None:
        def fractions(name: str) -> set[str]:
            """Whole numbers may differ: a legend follows the length of its words."""
            text = (self.folder / name).read_text(encoding="utf-8")
            values = re.findall(r' (?:[xy][12]?|width|height|d|style|data-value)="(.*?)"', text)
            return {value for value in values if re.search(r"\d[.,]\d", value)}

        for traces in ([BEFORE], [BEFORE, AFTER]):
            self.thapi("-flamegraph", "c.svg", "-report", "c.html", *traces)
            self.french("-flamegraph", "fr.svg", "-report", "fr.html", *traces)
            ElementTree.parse(self.folder / "fr.svg")
            for ending in ("svg", "html"):
                self.assertIn("Cliquez", (self.folder / f"fr.{ending}").read_text(encoding="utf-8"))
                self.assertRegex(str(fractions(f"fr.{ending}")), r"\d\.\d")
                self.assertEqual(fractions(f"fr.{ending}"), fractions(f"c.{ending}"))
        self.assertIn('lang="fr"', (self.folder / "fr.html").read_text(encoding="utf-8"))
