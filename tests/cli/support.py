"""What the end-to-end tests share: running the programs, and finding recorded traces.

    class Functions(support.TestCase):
        def test_dgemm_runs_six_times(self) -> None:
            report = self.report("-metrics", "e+calls", "-functions", trace("energy-phases"))
            self.assertEqual(row(report, "dgemm")["e.calls"], 6)
"""

import atexit
import csv
import functools
import json
import os
import re
import shutil
import subprocess
import tarfile
import tempfile
import unittest
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("THAPI_BUILD", ROOT / "build")).resolve()
PROGRAM = BUILD / "thapi-print"
PACKED = ROOT / "tests" / "traces"
# Recordings that are too large, or not ours, to keep with the project.
EXTERNAL = Path(os.environ.get("THAPI_EXTERNAL", ROOT.parent / "shared"))
TIMEOUT_S = 120  # Only a hang takes this long.
SANITIZER_STATUS = 99

Json = dict[str, Any]


@functools.cache
def is_sanitized() -> bool:
    return bool(re.search(r"^CFLAGS = .*-fsanitize", (BUILD / "Makefile").read_text(), re.M))


@functools.cache
def scratch() -> Path:
    """A folder that lasts as long as this process."""
    folder = tempfile.mkdtemp(prefix="thapi-test-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


@functools.cache
def unpacked() -> Path:
    """The folder of the project's own traces, which the files of one run share."""
    if "THAPI_UNPACKED" in os.environ:
        return Path(os.environ["THAPI_UNPACKED"])
    for archive in PACKED.glob("*.tar.xz"):
        with tarfile.open(archive) as members:
            members.extraction_filter = getattr(tarfile, "data_filter", None)
            members.extractall(scratch() / "traces")
    return scratch() / "traces"


def trace(name: str) -> Path:
    """A recorded trace, or a file beside one, such as "ze-basic.tally.json". Never change it.
    Skips the test if it is an external one that is absent."""
    for folder in (unpacked(), EXTERNAL / "traces", EXTERNAL / "public"):
        if (folder / name).exists():
            return folder / name
    raise unittest.SkipTest(f"{name} is not under {EXTERNAL}")


def trace_names(beside: str = "") -> list[str]:
    """The project's own traces; with `beside`, those that have such a file, as ".truth.tsv"."""
    folders = (path for path in unpacked().iterdir() if path.is_dir())
    return sorted(path.name for path in folders if Path(f"{path}{beside}").exists())


def read_json(name: str) -> Json:
    return json.loads(trace(name).read_text(encoding="utf-8"))


def read_tsv(path: Path) -> list[dict[str, str]]:
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def truth(name: str) -> list[dict[str, str]]:
    """What the devices of a trace really ran."""
    return read_tsv(trace(f"{name}.truth.tsv"))


def environment(home: Path, **changes: str) -> dict[str, str]:
    """An environment with none of the user's settings."""
    kept = (
        "PATH",
        "LD_LIBRARY_PATH",
        "G_SLICE",
        "ASAN_OPTIONS",
        "LSAN_OPTIONS",
        "UBSAN_OPTIONS",
        "TSAN_OPTIONS",
    )
    values = {name: os.environ[name] for name in kept if name in os.environ}
    for name in kept[3:]:
        values[name] = f"{values.get(name, '')}:exitcode={SANITIZER_STATUS}"
    values["LSAN_OPTIONS"] += f":print_suppressions=0:suppressions={ROOT / 'tests' / 'leaks.supp'}"
    values["TSAN_OPTIONS"] += f":suppressions={ROOT / 'tests' / 'races.supp'}"
    fixed = {"HOME": str(home), "LC_ALL": "C.UTF-8", "TZ": "UTC", "G_DEBUG": "fatal-criticals"}
    return values | fixed | changes


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def reports(self) -> list[Json]:
        """The output of the JSON print mode."""
        return [json.loads(line) for line in self.out.split("\n") if line]


def rows(report: Json, kind: str | None = None) -> dict[str, Json]:
    """A report's rows by name; with `kind`, only the "host", "device" or "other" ones."""
    chosen = [each for each in report["rows"] if kind is None or each["kind"] == kind]
    by_name = {each["name"]: each for each in chosen}
    assert len(by_name) == len(chosen), "rows share a name: give a kind"
    return by_name


def row(report: Json, name: str, kind: str | None = None) -> Json:
    found = [r for r in report["rows"] if r["name"] == name and kind in (None, r.get("kind"))]
    assert len(found) == 1, f"{len(found)} rows {name!r} in {[r['name'] for r in report['rows']]}"
    return found[0]


def walk(nodes: list[Json], above: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Json]]:
    """Each node of a tree, with its path of names."""
    for node in nodes:
        path = (*above, node["name"])
        yield path, node
        yield from walk(node.get("children", []), path)


class TestCase(unittest.TestCase):
    """Each test has an empty `folder`, in which programs run, and an empty `home`."""

    maxDiff = 4000

    def setUp(self) -> None:
        root = Path(tempfile.mkdtemp(dir=scratch()))
        self.addCleanup(shutil.rmtree, root, ignore_errors=True)
        self.folder, self.home = root / "work", root / "home"
        self.folder.mkdir()
        self.home.mkdir()

    def thapi(
        self,
        *arguments: object,
        status: int | None = 0,
        input: str | bytes | None = None,
        env: dict[str, str] | None = None,
        program: Path | str = PROGRAM,
        **options: Any,
    ) -> Result:
        """Runs the program, and checks its status; None accepts any that is no crash. `options`
        are those of subprocess.run."""
        defaults = {"cwd": self.folder, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        if input is None:
            defaults["stdin"] = subprocess.DEVNULL
        words = [str(word) for word in (program, *arguments)]
        done = subprocess.run(
            words,
            input=input.encode() if isinstance(input, str) else input,
            env=environment(self.home, **env or {}),
            timeout=TIMEOUT_S,
            check=False,
            **defaults | options,
        )
        out, err = ((x or b"").decode(errors="surrogateescape") for x in (done.stdout, done.stderr))
        allowed = (0, 1, 2, 3) if status is None else (status,)
        self.assertIn(done.returncode, allowed, f"exit status of {' '.join(words)}\n{err[-3000:]}")
        return Result(done.returncode, out, err)

    def reports(self, *arguments: object, **options: Any) -> list[Json]:
        """The JSON reports of a command line."""
        return self.thapi("-printmode", "json", *arguments, **options).reports

    def report(self, *arguments: object, **options: Any) -> Json:
        """The one JSON report of a command line."""
        (report,) = self.reports(*arguments, **options)
        return report

    def functions(self, path: Path, metrics: str, *arguments: object) -> Json:
        """The function table of a trace, after the commands in `arguments`."""
        return self.report("-metrics", metrics, *arguments, "-functions", path)

    def copy_of(self, name: str) -> Path:
        """A copy of a recorded trace that the test may damage."""
        copy = Path(tempfile.mkdtemp(dir=self.folder)) / name
        shutil.copytree(trace(name), copy, copy_function=shutil.copyfile)
        for path in (copy, *copy.rglob("*")):
            path.chmod(0o755 if path.is_dir() else 0o644)
        return copy

    def require(self, program: Path | str) -> str:
        """The path of a program, or skips the test."""
        return shutil.which(program) or self.skipTest(f"{program} is not there")

    def assertNear(self, value: float, expected: float, share: float, slack: float = 0) -> None:
        """Checks that a value is within a share (0.01 for 1%) of the expected one, plus `slack`."""
        self.assertAlmostEqual(value, expected, delta=abs(expected) * share + slack)
