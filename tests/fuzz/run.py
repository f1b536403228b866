#!/usr/bin/env python3
"""Runs the fuzzers of the build in THAPI_BUILD.

    tests/fuzz/run.py                        a short seeded run of each
    tests/fuzz/run.py streams --seconds 600  a long run, which adds to the kept inputs
    tests/fuzz/run.py streams --replay FILE  one input, with all that it prints

Inputs that fail, and those of long runs, stay in the build's folder tests/fuzz/.
The last line is "N passed, N failed, 0 skipped".
"""

import argparse
import os
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "cli"))
import seeds  # noqa: E402
import support  # noqa: E402

FOLDER = support.BUILD / "tests" / "fuzz"
SHORT_RUN = ["-seed=1", "-runs=500"]


def start(target: str, *arguments: object, **options: object) -> subprocess.CompletedProcess:
    work = str(support.scratch())
    env = support.environment(support.scratch(), THAPI_FUZZ=target, THAPI_FUZZ_WORK=work)
    env["G_SLICE"] = "always-malloc"
    env["UBSAN_OPTIONS"] += ":print_stacktrace=1"
    command = [FOLDER / "fuzz", f"-timeout={support.TIMEOUT_S}", *map(str, arguments)]
    return subprocess.run(command, env=env, check=False, **options)


def plant(target: str, parent: Path) -> Path:
    corpus = parent / f"corpus-{target}"
    corpus.mkdir(exist_ok=True)
    for number, seed in enumerate(seeds.TARGETS[target][0](support.scratch())):
        (corpus / f"seed-{number}").write_bytes(seed)
    return corpus


def fuzz(target: str, corpus: Path, seconds: int) -> bool:
    """A long run goes on after a fault."""
    flags = [f"-max_len={seeds.TARGETS[target][1]}", f"-artifact_prefix={FOLDER}/{target}-"]
    flags += ["-close_fd_mask=3", "-print_final_stats=1"]
    flags += ["-detect_leaks=0"]  # Not after each input, which is slow, but at the end.
    log, begin = FOLDER / f"{target}.log", time.monotonic()
    runs = faults = spent = 0
    while spent < seconds or not (runs or faults):
        extent = [f"-max_total_time={seconds - spent}"] if seconds else SHORT_RUN
        with open(log, "wb") as file:
            status = start(target, *extent, *flags, corpus, stderr=file).returncode
        text = log.read_text(errors="replace")
        count = sum(map(int, re.findall(r"number_of_executed_units: (\d+)", text)))
        runs, spent = runs + count, round(time.monotonic() - begin)
        if status != 0 or count == 0:
            faults += 1
            report = re.sub(r"(?m)^(#\d|\tNEW_FUNC).*\n", "", text)
            print(f"FAIL: fuzz {target}\n{report[-8000:]}", flush=True)
    print(f"fuzz {target}: {runs} runs in {spent} s, {faults} faults", flush=True)
    return faults == 0


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=" ".join(seeds.TARGETS))
    parser.add_argument("--seconds", type=int, default=0, help="how long each runs")
    parser.add_argument("--replay", type=Path, metavar="FILE", help="run only this input")
    parser.add_argument("-j", type=int, default=len(os.sched_getaffinity(0)), help="at a time")
    options = parser.parse_args()
    targets = options.targets or list(seeds.TARGETS)
    for name in set(targets) - set(seeds.TARGETS):
        parser.error(f"no target is named {name}")
    seeds.sound_trace(support.scratch() / "trace").write()
    if options.replay:
        return start(targets[0], options.replay.resolve()).returncode
    seeds.sound_trace(support.scratch() / "compact", ctf=2, header="compact").write()
    corpora = [plant(name, FOLDER if options.seconds else support.scratch()) for name in targets]
    with ThreadPoolExecutor(options.j) as pool:
        passed = sum(pool.map(fuzz, targets, corpora, [options.seconds] * len(targets)))
    print(f"{passed} passed, {len(targets) - passed} failed, 0 skipped")
    return int(passed < len(targets))


if __name__ == "__main__":
    sys.exit(main())
