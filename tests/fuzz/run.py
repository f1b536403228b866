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
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "cli"))
import seeds  # noqa: E402
import support  # noqa: E402

FOLDER = support.BUILD / "tests" / "fuzz"
SHORT_RUNS = 500


def start(target: str, *arguments: object, **options: object) -> subprocess.CompletedProcess:
    work = str(support.scratch())
    env = support.environment(support.scratch(), THAPI_FUZZ=target, THAPI_FUZZ_WORK=work)
    env["G_SLICE"] = "always-malloc"
    env["UBSAN_OPTIONS"] += ":print_stacktrace=1"
    command = [FOLDER / "fuzz", f"-timeout={support.TIMEOUT_S}", *map(str, arguments)]
    return subprocess.run(command, env=env, check=False, **options)


def fuzz(target: str, seconds: int | None) -> bool:
    make_seeds, longest = seeds.TARGETS[target]
    corpus = (FOLDER if seconds else support.scratch()) / f"corpus-{target}"
    corpus.mkdir(exist_ok=True)
    for number, seed in enumerate(make_seeds(support.scratch())):
        (corpus / f"seed-{number}").write_bytes(seed)
    extent = [f"-max_total_time={seconds}"] if seconds else ["-seed=1", f"-runs={SHORT_RUNS}"]
    log = FOLDER / f"{target}.log"
    with open(log, "wb") as file:
        flags = [f"-max_len={longest}", "-close_fd_mask=3", f"-artifact_prefix={FOLDER}/{target}-"]
        flags.append("-detect_leaks=0")  # Not after each input, which is slow, but at the end.
        status = start(target, *extent, *flags, corpus, stderr=file).returncode
    text = log.read_text(errors="replace")
    done = re.search(r"^Done \d+ runs.*", text, re.MULTILINE)
    if status != 0 or not done:
        print(f"FAIL: fuzz {target}\n{text[-6000:]}", flush=True)
        return False
    print(f"fuzz {target}: {done[0]}", flush=True)
    return True


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=" ".join(seeds.TARGETS))
    parser.add_argument("--seconds", type=int, help="how long each runs")
    parser.add_argument("--replay", type=Path, metavar="FILE", help="run only this input")
    parser.add_argument("-j", type=int, default=len(os.sched_getaffinity(0)), help="at a time")
    options = parser.parse_args()
    targets = options.targets or list(seeds.TARGETS)
    for name in set(targets) - set(seeds.TARGETS):
        parser.error(f"no target is named {name}")
    seeds.write_sound_trace(support.scratch() / "trace")
    if options.replay:
        return start(targets[0], options.replay.resolve()).returncode
    seeds.write_sound_trace(support.scratch() / "compact", ctf=2, header="compact")
    support.unpacked()
    with ThreadPoolExecutor(options.j) as pool:
        passed = sum(pool.map(lambda target: fuzz(target, options.seconds), targets))
    print(f"{passed} passed, {len(targets) - passed} failed, 0 skipped")
    return int(passed < len(targets))


if __name__ == "__main__":
    sys.exit(main())
