"""flamegraph and report: what they hold, and how they behave in a browser."""

import re
from pathlib import Path
from xml.etree import ElementTree

import support
from browser import Browser
from ctfwriter import MS, Trace
from support import trace
from zewriter import Node, Program

HOSTILE = ["</script><img src=x onerror=alert(1)>", "]]><!--&amp;\"'", "{{script}}%s"]
SVG = "{http://www.w3.org/2000/svg}"
TITLE = "e.querySelector('title').textContent.split('\\n')[0]"


class Pictures(support.TestCase):
    def make(self, command: str, *arguments: object) -> Path:
        """Runs the command after the others; the arguments that are paths are traces."""
        file = self.folder / ("flames.svg" if command == "flamegraph" else "report.html")
        traces = [word for word in arguments if isinstance(word, Path)]
        self.thapi(*(word for word in arguments if word not in traces), f"-{command}", file, *traces)
        return file

    def launches(self, names: list[str], folder: str = "run") -> Path:
        written = Trace(self.folder / folder)
        app = Program(Node(written.host()))
        queue = app.command_list()
        for name in names:
            with app.thread.phase(f"app:{name}"):
                app.launch(queue, name, MS)
                app.synchronize(queue)
        return written.write()


class Files(Pictures):
    def frames(self, *arguments: object) -> dict[str, dict[str, str]]:
        """The attributes of the first frame of each name."""
        found = {}
        for frame in ElementTree.parse(self.make("flamegraph", *arguments)).iter(f"{SVG}svg"):
            if frame.get("class", "").startswith("frame"):
                found.setdefault(frame.find(f"{SVG}title").text.split("\n")[0], frame.attrib)
        return found

    def sections(self, *arguments: object) -> list[str]:
        return re.findall('<section id="(.*?)"', self.make("report", *arguments).read_text())

    def test_frames_are_as_wide_as_the_sort_metric(self) -> None:
        for metric, share in (("e.time", 3 / 9.12), ("e.energy", 900 / 3090.53)):
            frames = self.frames("-sort", metric, trace("energy-phases"))
            self.assertNear(float(frames["dgemm"]["width"][:-1]), 100 * share, 0.002)
            self.assertEqual("<idle>" in frames, metric == "e.energy")
        frames = self.frames("-filters", 'name == "fft3d"', trace("energy-phases"))
        self.assertEqual({frame["width"] for frame in frames.values()}, {"100%"})

    def test_two_runs_are_coloured_by_heat(self) -> None:
        frames = self.frames(trace("energy-phases"), trace("energy-phases-after"))
        # dgemm takes 34% less time, and stream_triad 30% more.
        expected = {"dgemm": "heat-1", "stream_triad": "heat1", "fft3d": "heat0"}
        expected |= {"ilu0": "heat4 new", "app:checkpoint": "heat-4 gone"}
        self.assertEqual({name: frames[name]["class"][6:].strip() for name in expected}, expected)

    def test_a_metric_that_does_not_add_up_is_refused(self) -> None:
        result = self.thapi("-sort", "e.power", "-flamegraph", "f.svg", trace("energy-phases"), status=1)
        self.assertIn("power does not add up", result.err)
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_report_leaves_out_what_the_trace_lacks(self) -> None:
        whole = ["overview", "timeline", "flamegraph", "advice", "functions", "calltree"]
        self.assertEqual(self.sections(trace("job-2hosts")), whole)
        self.assertEqual(self.sections("-sort", "name", trace("job-2hosts")), whole)
        self.assertEqual(self.sections(trace("ze-basic"), trace("ze-drift")), ["comparison", *whole])
        self.assertEqual(self.sections(trace("job-2hosts-aggreg")), ["overview", "functions"])
        self.thapi("-save", "snapshot", trace("job-2hosts"))
        self.assertEqual(self.sections(self.folder / "snapshot"), whole[:1] + whole[2:])
        self.assertIn("1 host, 1 process", self.make("report", trace("ze-basic")).read_text())
        self.assertNotIn('class="power"', self.make("report", trace("ze-basic")).read_text())

    def test_size_of_a_report_does_not_follow_the_events(self) -> None:
        few, many = (
            self.make("report", self.launches(["a", "b"] * count, f"run{count}")).stat().st_size
            for count in (500, 5000)
        )
        self.assertLess(many, few * 1.5)


class InBrowser(Pictures):
    @classmethod
    def setUpClass(cls) -> None:
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def open(self, command: str, *arguments: object) -> Browser:
        self.opened = self.make(command, *arguments)
        self.browser.open(self.opened)
        return self.browser

    def tearDown(self) -> None:
        self.assertEqual(self.browser.complaints, [])
        self.assertEqual(self.browser.requests, [self.opened.as_uri()])

    def widths(self) -> dict[str, float]:
        """Of the frames that are displayed, as shares of the graph."""
        share = "e.querySelector('rect').getBoundingClientRect().width"
        found = dict(self.browser.each(".frame:not(.outside)", f"[{TITLE}, {share}]"))
        return {name: width / found["<Total>"] for name, width in found.items()}

    def names(self, section: str) -> list[str]:
        return self.browser.each(f"#{section} .name span")

    def test_flame_graph_zooms_and_searches(self) -> None:
        for command in ("flamegraph", "report"):
            page = self.open(command, trace("energy-phases"))
            page.click(".frame", "app:update")
            self.assertNotIn("dgemm", self.widths())
            self.assertNear(self.widths()["app:update"], 1, 0.001)
            # Under app:update: 1.2 s on the host, and 1.2, 0.9 and 0.377 s on devices.
            self.assertNear(self.widths()["fft3d"], 0.9 / 3.677, 0.01)
            page.press("Escape")
            self.assertNear(self.widths()["dgemm"], 3 / 9.12, 0.01)
            page.press("ArrowDown", "ArrowDown", "ArrowRight", "Enter")
            self.assertNear(self.widths()["app:update"], 1, 0.001)
            page.press("Escape")

            page.type("#flame-search", "DGEMM|fft")
            self.assertEqual(page.each(".frame.match", TITLE), ["dgemm", "fft3d"])
            self.assertRegex(page.each("#flame-status")[0], r"Matched: 42\.[78]")
            page.type("#flame-search", "copy(d2h")
            self.assertEqual(page.each(".frame.match", TITLE), ["zeCommandListAppendMemoryCopy(D2H)"])

    def test_report_offers_a_choice_of_metric(self) -> None:
        page = self.open("report", trace("energy-phases"))
        page.focus("#flame-metric")
        page.press("ArrowDown", "ArrowDown", "ArrowDown")
        self.assertEqual(page.each("[data-metric]", "e.dataset.metric"), ["a.energy"])
        self.assertNear(self.widths()["dgemm"], 900 / 3090.53, 0.01)

    def test_function_table_sorts_and_searches(self) -> None:
        page = self.open("report", trace("energy-phases"))
        page.click('#functions [data-key="e.energy"] button')
        self.assertEqual(self.names("functions")[:5], ["<Total>", "<idle>", "dgemm", "<card>", "fft3d"])
        page.click('#functions [data-key="e.power"] button')
        page.press("Enter")  # Reverses it; what has no power still comes last.
        self.assertEqual(self.names("functions")[:2], ["<Total>", "<card>"])
        page.type("#functions-search", "APP:S")
        page.click('#functions [data-key="name"] button')
        self.assertEqual(self.names("functions"), ["<Total>", "app:setup", "app:solve"])

    def test_call_tree_folds_and_searches(self) -> None:
        page = self.open("report", trace("energy-phases"))
        page.click('#calltree [aria-label="app:factor"]')
        self.assertEqual({"dgemm", "fft3d"} & set(self.names("calltree")), {"fft3d"})
        page.click("#calltree button", "Fold all")
        self.assertNotIn("app:update", self.names("calltree"))
        page.type("#calltree-search", "dgemm")
        path = ["<Total>", "app:solve", "app:factor", "zeCommandListAppendLaunchKernel", "dgemm"]
        self.assertEqual(self.names("calltree"), path)

    def test_timeline_reads_out_power_and_phases_within_the_range(self) -> None:
        # Two of the three used tiles add 200 W each to the 480 W of idle cards.
        for narrowed, keys in (((), ["ArrowRight"] * 190), (("-timerange", "1.4s", "1.6s"), ["Home"])):
            page = self.open("report", *narrowed, trace("energy-phases"))
            page.focus(".timeline")
            page.press(*keys, "ArrowRight")
            self.assertRegex(
                page.each("#timeline [role=status]")[0],
                r"^1\.\d+ s · 880 W · tiles (66\.67|100\.00)% busy · app:solve > app:factor$",
            )
        self.assertEqual(page.each(".timeline .label")[2:4], ["device 0 tile 0", "device 1 tile 0"])
        self.assertNotIn("fft3d", self.names("functions"))

    def test_comparison_names_what_changed(self) -> None:
        page = self.open("report", trace("energy-phases"), trace("energy-phases-after"))
        self.assertEqual(self.names("comparison")[1], "dgemm")
        self.assertIn("ilu0 ▲ new", page.each("#calltree .name"))
        self.assertEqual(len(page.each(".timeline")), 2)

    def test_names_stay_text(self) -> None:
        path = self.launches(HOSTILE, "<img src=x>")
        for command in ("flamegraph", "report"):
            page = self.open(command, path)
            page.click(".frame.device", "onerror")
            self.assertTrue(page.each("#flame-status")[0].startswith(f"{HOSTILE[0]}: 1.00 ms"))
            page.press("Escape")
            self.assertCountEqual(page.each(".frame.device", TITLE), HOSTILE)
            self.assertEqual(page.value("document.querySelectorAll('img, script').length"), 1)
        self.assertLessEqual(set(HOSTILE), set(self.names("functions")))

    def test_report_has_a_dark_scheme_and_fits_a_phone(self) -> None:
        page = self.open("report", trace("job-2hosts"))
        paper = "getComputedStyle(e).backgroundColor"
        self.assertEqual(page.each("#overview", paper), ["rgb(255, 255, 255)"])
        page.open(self.opened, "dark", width=400)
        self.assertEqual(page.each("#overview", paper), ["rgb(26, 30, 37)"])
        self.assertEqual(page.value("document.documentElement.scrollWidth"), 400)
