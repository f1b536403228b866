"""Runs the examples of the README and the manual, and generates doc/reference.md.

In a code block, fenced or indented, a line that begins with "$ " is a command; a backslash continues
it. The lines up to the next command are its standard output, where "..." stands for any lines. It
must succeed. A `python` block is a command too, and the `text` block after it is its output.
The commands of a page share a folder, which holds examples/ and each recording under its name.

    THAPI_UPDATE=1 tests/run.py manual      rewrites the outputs that differ, and the reference
"""

import os
import re
import subprocess
import sys
import unittest
from dataclasses import dataclass

import support
from support import BUILD, ROOT

UPDATES = bool(os.environ.get("THAPI_UPDATE"))
HOW_TO_UPDATE = "if the new text is right: THAPI_UPDATE=1 tests/run.py manual"
PAGES = [ROOT / "README.md", *sorted((ROOT / "doc").glob("*.md"))]
ELLIPSIS = "..."


@dataclass
class Example:
    command: str
    indent: str
    start: int  # Its output is these lines of the page.
    end: int
    is_python: bool = False


def shell_examples(lines):
    fenced, at = False, 0
    while at < len(lines):
        fenced ^= lines[at].startswith("```")
        prompt = re.match(r"()\$ (.*)" if fenced else r"( {4,})\$ (.*)", lines[at])
        at += 1
        if not prompt:
            continue
        indent, command = prompt.groups()
        while command.endswith("\\"):
            command += "\n" + lines[at]
            at += 1
        start = end = at
        while at < len(lines) and not lines[at].startswith(("```", f"{indent}$ ")):
            if lines[at] and not lines[at].startswith(indent):
                break
            at += 1
            end = at if lines[at - 1] else end
        yield Example(command, indent, start, end)


def python_examples(lines):
    for at in (at for at, line in enumerate(lines) if line == "```python"):
        close = lines.index("```", at)
        start = lines.index("```text", close) + 1
        yield Example("\n".join(lines[at + 1 : close]), "", start, lines.index("```", start), True)


def matches(shown, output):
    pattern = "".join(
        r"(?:.*\n)*" if line.strip() == ELLIPSIS else re.escape(line) + r"\n" for line in shown
    )
    return re.fullmatch(pattern, "".join(f"{line}\n" for line in output)) is not None


def abridged(output, shown):
    """The output, with as many of its first and last lines as the page showed."""
    gaps = [at for at, line in enumerate(shown) if line.strip() == ELLIPSIS]
    if not gaps:
        return output
    return [*output[: gaps[0]], ELLIPSIS, *output[len(output) - (len(shown) - gaps[-1] - 1) :]]


class Examples(support.TestCase):
    def output_of(self, example):
        path = {"PATH": f"{BUILD}:{os.environ['PATH']}"}
        if example.is_python:
            result = self.thapi("-c", example.command, program=self.pandas_python(), env=path)
        else:
            result = self.thapi("-o", "pipefail", "-c", example.command, program="bash", env=path)
        return [line.rstrip() for line in result.out.rstrip().splitlines()]

    def pandas_python(self):
        for python in filter(os.path.exists, (sys.executable, "/usr/bin/python3")):
            if subprocess.run([python, "-c", "import pandas"], capture_output=True).returncode == 0:
                return python
        self.skipTest("pandas is not there")

    def check_page(self, page, find):
        for name in support.trace_names():
            (self.folder / name).symlink_to(support.trace(name))
        (self.folder / "examples").symlink_to(ROOT / "examples")
        lines = page.read_text(encoding="utf-8").splitlines()
        changes = []
        for example in find(lines):
            with self.subTest(f"{page.name}:{example.start}"):
                if "thapi-print-mpi" in example.command:
                    self.require(BUILD / "thapi-print-mpi")
                shown = [line[len(example.indent) :] for line in lines[example.start : example.end]]
                output = self.output_of(example)
                if not matches(shown, output):
                    changes.append((example, abridged(output, shown)))
                    if not UPDATES:
                        self.assertEqual(shown, changes[-1][1], HOW_TO_UPDATE)
        for example, output in reversed(changes):
            lines[example.start : example.end] = [(example.indent + x).rstrip() for x in output]
        if UPDATES and changes:
            page.write_text("\n".join(lines) + "\n", encoding="utf-8")


for page in PAGES:
    for find in (shell_examples, python_examples):
        if any(find(page.read_text(encoding="utf-8").splitlines())):
            name = f"test_{find.__name__}_of_{page.stem}"
            setattr(Examples, name, lambda self, page=page, find=find: self.check_page(page, find))


class Convention(unittest.TestCase):
    def test_commands_are_found_in_both_kinds_of_block(self):
        page = "$ no\n```console\n$ a \\\n  b\nx\n\ny\n$ c\n```\n\n    $ d\n    z\n\nText"
        lines = page.splitlines()
        found = [(each.command, lines[each.start : each.end]) for each in shell_examples(lines)]
        self.assertEqual(found, [("a \\\n  b", ["x", "", "y"]), ("c", []), ("d", ["    z"])])

    def test_only_an_ellipsis_skips_lines(self):
        self.assertTrue(matches(["a", "...", "d"], list("abcd")))
        self.assertFalse(matches(["a", "...", "c"], list("abcd")))
        self.assertFalse(matches(["a"], list("ab")))


def table(headings, rows):
    lines = [headings, ["---"] * len(headings), *rows]
    cells = ([(cell or "").replace("|", "\\|") for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def code(text):
    return f"`{text}`" if text else ""


def prose(text):
    return re.sub(r"[<*\\\[]", r"\\\g<0>", text)


class Reference(support.TestCase):
    def commands(self):
        groups = {}
        for each in self.report("-help")["rows"]:
            meaning = prose(" ".join(filter(None, [each["help"] + ".", each["details"]])))
            meaning += f" Also {code(each['alias'])}." if each["alias"] else ""
            cells = [code(each["usage"]), meaning, "yes" if each["in_rc"] else ""]
            groups.setdefault(each["group"], []).append(cells)
        for group, rows in groups.items():
            yield f"### {group}"
            yield table(["Command", "Effect", "In rc files"], rows)

    def metrics(self):
        """metric_list gives those of a trace, and no recording has the energy of a CPU."""
        zone = self.folder / "powercap/intel-rapl:0"
        zone.mkdir(parents=True)
        for name, text in {"name": "package-0", "max_energy_range_uj": 999, "energy_uj": 1}.items():
            (zone / name).write_text(f"{text}\n")
        draw = f"sleep 0.1; printf 9 1<>{zone}/energy_uj; sleep 0.1"
        sample = ("--powercap", zone.parent, "-o", "cpu", "--", "sh", "-c", draw)
        self.thapi(*sample, program=BUILD / "thapi-sample")
        rows = self.report("-metric_list", support.trace("energy-phases"))["rows"]
        names = [each["name"] for each in rows]
        at = names.index("power") + 1
        rows[at:at] = [
            x for x in self.report("-metric_list", "cpu")["rows"] if x["name"] not in names
        ]
        defined = re.findall(
            r'(?m)^    {"(\w+)",', (ROOT / "src/metrics/base-metrics.c").read_text()
        )
        self.assertLessEqual({"time", *defined}, {each["name"] for each in rows})
        return table(
            ["Metric", "Flavors", "Unit", "Meaning"],
            [[code(x["name"]), " ".join(x["flavors"]), x["unit"], prose(x["help"])] for x in rows],
        )

    def reference(self):
        names = self.report("-describe", support.trace("energy-phases"))["rows"]
        yield "# Reference"
        yield (
            "These are the program's own tables, as `help`, `metric_list`, `describe` and "
            "`indxobj_list` print them.\n[The language](language.md) has the model and the syntax "
            "of specs and expressions.\n`THAPI_UPDATE=1 tests/run.py manual` writes this page."
        )
        yield "## Commands"
        yield from self.commands()
        yield "## Metrics"
        yield "Flavors are `e` exclusive, `i` inclusive and `a` attributed. Units are those of JSON."
        yield self.metrics()
        for title, groups in (("Keys, for groupings and filters", True), ("Filters only", False)):
            yield f"## {title}"
            rows = [x for x in names if x["groups"] == groups]
            yield table(
                ["Name", "Also", "Meaning"],
                [[code(x["name"]), code(x["alias"]), prose(x["help"])] for x in rows],
            )
        yield "## Index tables"
        rows = self.report("-indxobj_list")["rows"]
        yield table(
            ["Command", "Groups by"], [[code(x["name"]), code(x["groups_by"])] for x in rows]
        )

    def test_reference_is_that_of_the_program(self):
        page, text = ROOT / "doc/reference.md", "\n\n".join(self.reference()) + "\n"
        if UPDATES:
            page.write_text(text, encoding="utf-8")
        self.assertEqual(page.read_text(encoding="utf-8"), text, HOW_TO_UPDATE)

    def test_every_limit_is_stated(self):
        bounds = re.findall(r"(MAX_\w+) = (.*),", (ROOT / "src/base/bounds.h").read_text())
        page = (ROOT / "doc/language.md").read_text(encoding="utf-8")
        stated = re.findall(r"\| ([\d,]+) \| `(MAX_\w+)` \|", page)
        self.assertEqual(
            {name: int(value.replace(",", "")) for value, name in stated},
            {name: eval(re.sub(r"(?<=\d)U", "", value)) for name, value in bounds},
        )

    def test_links_lead_somewhere(self):
        for page in PAGES:
            for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", page.read_text(encoding="utf-8")):
                with self.subTest(f"{page.name}: {link}"):
                    name, _, anchor = link.partition("#")
                    target = page.parent / name if name else page
                    self.assertTrue(target.exists())
                    if anchor:
                        titles = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
                        anchors = (re.sub(r"[^\w -]", "", title.lower()) for title in titles)
                        self.assertIn(anchor, [each.replace(" ", "-") for each in anchors])

    def test_readme_lists_every_page(self):
        readme = PAGES[0].read_text(encoding="utf-8")
        self.assertEqual(
            [page.name for page in PAGES[1:] if f"(doc/{page.name})" not in readme], []
        )
