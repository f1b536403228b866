"""Runs thapi-sample through the real Level Zero loader, with the driver of tests/driver/.

A curve has an end, and the command outlasts it, so the joules do not depend on the scheduler.
"""

import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import support

SAMPLE = support.BUILD / "thapi-sample"
DRIVER = support.BUILD / "tests/driver/libze_test.so"

CURVE = "0.1:100,0.6:300,0.1:50"
TILE_J = 0.1 * 100 + 0.6 * 300 + 0.1 * 50  # Of the first tile; the Nth draws N times as much.
CARDS_J = [1.25 * (1 + 2) * TILE_J, 1.25 * (3 + 4) * TILE_J]
RANGE_UJ = 262_143_328_850

# Starts the driver's curve, and lasts a little longer than argv[1] seconds.
PLAY = """
import sys, time
with open("start", "w") as file:
    print(time.monotonic(), file=file)
time.sleep(float(sys.argv[1]) + 0.15)
"""


def play(seconds: float = 0.8) -> list[str]:
    return [sys.executable, "-c", PLAY, str(seconds)]


def hold(name: str, status: int = 0) -> list[str]:
    """A command that makes NAME.runs, and ends once its input does."""
    return ["sh", "-c", f": > {name}.runs; cat > /dev/null; exit {status}"]


def summary(text: str) -> dict[str, list[float]]:
    """Joules, mean watts and peak watts by device."""
    found = re.findall(r"^(\S.*?) +([\d.]+) J +([\d.]+) W(?: +([\d.]+) W)?", text, re.MULTILINE)
    return {name: [float(value) for value in values if value] for name, *values in found}


class SampleCase(support.TestCase):
    def setUp(self) -> None:
        super().setUp()
        self.env = {
            "ZE_ENABLE_ALT_DRIVERS": str(DRIVER),
            "TEST_ZE_CURVE": CURVE,
            "TEST_ZE_START": str(self.folder / "start"),
            "TMPDIR": str(self.home),
        }
        self.sampler = [str(SAMPLE), "--powercap", str(self.folder / "powercap")]

    def sample(self, *arguments: object, **options: Any) -> support.Result:
        env = self.env | options.pop("env", {})
        return self.thapi(*self.sampler[1:], *arguments, program=SAMPLE, env=env, **options)

    def start(self, *arguments: str, preexec_fn: Any = None, **env: str) -> subprocess.Popen[str]:
        process = subprocess.Popen(
            [*self.sampler, *arguments],
            cwd=self.folder,
            env=support.environment(self.home, **self.env | env),
            stdin=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
            preexec_fn=preexec_fn,
        )
        self.addCleanup(process.communicate)
        self.addCleanup(lambda: process.poll() is None and os.killpg(process.pid, signal.SIGKILL))
        self.addCleanup(setattr, process, "stdin", None)
        self.addCleanup(process.stdin.close)
        return process

    def start_held(self, name: str, *options: str, status: int = 0, **env: str) -> Any:
        process = self.start(*options, *hold(name, status), **env)
        self.wait_for((self.folder / f"{name}.runs").exists)
        return process

    def finish(self, process: subprocess.Popen[str], status: int = 0) -> str:
        """Ends a held command, and returns what went to standard error."""
        process.stdin.close()
        self.assertEqual(process.wait(support.TIMEOUT_S), status)
        return process.stderr.read()

    def wait_for(self, condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + support.TIMEOUT_S
        while not condition():
            self.assertLess(time.monotonic(), deadline, "it never happened")
            time.sleep(0.01)

    def zone(self, path: str, name: str, energy_uj: int = 0) -> Path:
        """Makes a zone as the kernel does, and returns its counter."""
        folder = self.folder / "powercap" / path
        folder.mkdir(parents=True)
        if "/" in path:
            (self.folder / "powercap" / folder.name).symlink_to(folder)
        (folder / "name").write_text(f"{name}\n")
        (folder / "max_energy_range_uj").write_text(f"{RANGE_UJ}\n")
        (folder / "energy_uj").write_text(f"{energy_uj}\n")
        return folder / "energy_uj"

    def streams(self) -> list[Path]:
        return sorted(self.folder.glob("S/*/*/stream"))

    def events(self, name: str) -> list[tuple[int, int]]:
        """The monotonic time and the process of each such event in S, as babeltrace2 reads it."""
        text = self.thapi("--clock-cycles", "S", program=self.require("babeltrace2")).out
        found = re.findall(rf"^\[(\d+)\] .*:{name}: {{ vpid = (\d+)", text, re.MULTILINE)
        return [(int(time_ns), int(pid)) for time_ns, pid in found]

    def energy(self, *arguments: object) -> support.Json:
        return self.report("-metrics", "e.energy", "-functions", *arguments)

    def series(self, spec: str) -> list[support.Json]:
        return self.report("-series", spec, "S")["series"]

    def joules(self, spec: str) -> float:
        return sum(point[2] for each in self.series(spec) for point in each["points"])
