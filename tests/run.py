#!/usr/bin/env python3
"""Runs the unit tests and the end-to-end tests, several files at a time.

    tests/run.py                    everything
    tests/run.py shell unit         tests/cli/test_shell.py, and the unit tests
    tests/run.py shell -k history   the tests of that file whose names hold "history"

THAPI_BUILD names the build folder. The last line is "N passed, N failed, N skipped".
"""

import argparse
import json
import os
import re
import signal
import subprocess
import sys
import time
import unittest
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import asdict, dataclass
from pathlib import Path

CLI = Path(__file__).resolve().parent / "cli"
sys.dont_write_bytecode = True
sys.path.insert(0, str(CLI))
import support  # noqa: E402

UNIT = "unit"


@dataclass
class Outcome:
    passed: int = 0
    failed: int = 0
    skipped: int = 0
    details: str = ""

    def __str__(self) -> str:
        return f"{self.passed} passed, {self.failed} failed, {self.skipped} skipped"


class CountingResult(unittest.TestResult):
    passed = 0

    def addSuccess(self, test: unittest.TestCase) -> None:
        self.passed += 1


def run_here(name: str, pattern: str) -> Outcome:
    loader = unittest.TestLoader()
    loader.testNamePatterns = [f"*{pattern}*"]
    result = CountingResult()
    loader.loadTestsFromName(f"test_{name}").run(result)
    failures = result.failures + result.errors
    details = [f"FAIL: {test}\n{trace}\n" for test, trace in failures]
    details += [f"SKIP: {test}: {reason}\n" for test, reason in result.skipped]
    return Outcome(result.passed, len(failures), len(result.skipped), "".join(details))


def run_file(name: str, pattern: str) -> Outcome:
    result = support.scratch() / f"{name}.json"
    command = [sys.executable, __file__, name, "-k", pattern, "--result", str(result)]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, check=False)
    if done.returncode != 0:
        return Outcome(failed=1, details=f"FAIL: {name} ended with status {done.returncode}\n")
    return Outcome(**json.loads(result.read_text()))


def run_unit() -> Outcome:
    program = support.BUILD / "tests" / UNIT / UNIT
    if not program.exists():
        return Outcome(skipped=1, details=f"SKIP: {program} is not built\n")
    done = subprocess.run([program], capture_output=True, errors="replace", check=False)
    counts = re.search(r"Checks: (\d+), Failures: (\d+), Errors: (\d+)", done.stdout)
    checks, failures, errors = map(int, counts.groups()) if counts else (0, 0, 0)
    failed = failures + errors or int(done.returncode != 0 or not counts)
    return Outcome(
        checks - failures - errors, failed, 0, done.stdout + done.stderr if failed else ""
    )


def run_timed(name: str, pattern: str) -> tuple[str, Outcome, float]:
    start = time.monotonic()
    outcome = run_unit() if name == UNIT else run_file(name, pattern)
    return name, outcome, time.monotonic() - start


def main() -> int:
    known = [path.stem.removeprefix("test_") for path in sorted(CLI.glob("test_*.py"))] + [UNIT]
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help=" ".join(known))
    parser.add_argument("-k", default="", metavar="TEXT", help="only tests with this in their name")
    parser.add_argument(
        "-j", type=int, default=len(os.sched_getaffinity(0)), help="files at a time"
    )
    parser.add_argument("--result", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    names = [Path(name).stem.removeprefix("test_") for name in options.names] or known
    for name in set(names) - set(known):
        parser.error(f"no tests are named {name}")
    if options.result:
        options.result.write_text(json.dumps(asdict(run_here(names[0], options.k))))
        return 0

    # Under nohup or "&" these are ignored, which the programs under test would inherit.
    for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)
    os.environ["THAPI_UNPACKED"] = str(support.unpacked())
    total = Outcome()
    with ThreadPoolExecutor(options.j) as pool:
        for future in as_completed([pool.submit(run_timed, name, options.k) for name in names]):
            name, outcome, seconds = future.result()
            print(f"{outcome.details}{name}: {outcome} in {seconds:.1f} s", flush=True)
            total.passed += outcome.passed
            total.failed += outcome.failed
            total.skipped += outcome.skipped
    print(total)
    return int(total.failed > 0)


if __name__ == "__main__":
    sys.exit(main())
