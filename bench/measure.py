"""Times whole processes."""

import functools
import shlex
import shutil
import subprocess
from dataclasses import dataclass, replace

import inputs
import support

TIMER = support.BUILD / "bench" / "timed"


class Unavailable(Exception):
    """The program, or the command in it, is missing from this machine or build."""


@dataclass(frozen=True)
class Run:
    """A command line, run with the paths of `traces` after it. $NEW is a folder to be made."""

    line: str
    traces: tuple[str, ...] = ()
    times: int = 1  # It stands for so many runs, one after another.
    again: str = ""  # If set, what counts is only the cost of these commands when added at the end.
    on_cpu: bool = False  # What counts is its time on a CPU.


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_bytes: int


@functools.lru_cache(maxsize=2)
def _cached_path(name: str) -> str:
    """The path of an input, which this reads into the page cache."""
    block = bytearray(1 << 20)
    for path in (path for path in inputs.find(name).rglob("*") if path.is_file()):
        with open(path, "rb", buffering=0) as file:
            while file.readinto(block):
                pass
    return str(inputs.find(name))


def _words(run: Run) -> list[str]:
    words = shlex.split(run.line.replace("$BUILD", shlex.quote(str(support.BUILD))))
    for word in words:
        if (word == words[0] or word.startswith(str(support.BUILD))) and not shutil.which(word):
            raise Unavailable(f"no {word.rpartition('/')[2]}")
    return words + [_cached_path(name) for name in run.traces]


def _once(words: list[str]) -> Cost:
    folder = support.scratch()
    shutil.rmtree(folder / "new", ignore_errors=True)
    done = subprocess.run(
        [TIMER, *("new" if word == "$NEW" else word for word in words)],
        cwd=folder,
        env=support.environment(folder),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        errors="replace",
        check=False,
    )
    if done.returncode != 0:
        cause = done.stderr.strip().partition("\n")[0]
        raise Unavailable(f"status {done.returncode}: {cause}")
    seconds, cpu_seconds, peak_kib = done.stdout.split()
    return Cost(float(seconds), float(cpu_seconds), int(peak_kib) * 1024)


@functools.cache
def measure(run: Run, patience_s: float) -> Cost:
    """The fastest of three to ten tries, which go on for `patience_s`; one try if that is 0."""
    if run.again:
        turns = 20
        first = measure(Run(f"{run.line} {run.again}", run.traces), patience_s)
        many = measure(Run(run.line + f" {run.again}" * (turns + 1), run.traces), patience_s)
        return replace(many, seconds=max(many.seconds - first.seconds, 0) / turns)
    if run.on_cpu:
        cost = measure(replace(run, on_cpu=False), patience_s)
        return replace(cost, seconds=cost.cpu_seconds)
    if run.times > 1:
        cost = measure(replace(run, times=1), patience_s)
        return replace(cost, seconds=cost.seconds * run.times)
    words = _words(run)
    costs = [_once(words)]
    least = 3 if patience_s else 1
    while len(costs) < least or (
        len(costs) < 10 and sum(cost.seconds for cost in costs) < patience_s
    ):
        costs.append(_once(words))
    fastest = min(costs, key=lambda cost: cost.seconds)
    return replace(fastest, peak_bytes=max(cost.peak_bytes for cost in costs))
