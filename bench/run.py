#!/usr/bin/env python3
"""Runs the benchmark, and prints the Markdown tables of doc/performance.md.

    bench/run.py                     everything
    bench/run.py loading scaling     those tables
    bench/run.py --quick -k large    one try of each row whose title holds "large"

THAPI_BUILD names the build folder.
"""

import argparse
import os
import platform
import re
import sys
from collections.abc import Iterator
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "cli"))
import figures  # noqa: E402
import support  # noqa: E402
from measure import Cost, Unavailable, measure  # noqa: E402

PATIENCE_S = 1.5
MB = 10**6


def duration(seconds: float) -> str:
    if seconds >= 1:
        return f"{seconds:.2f} s"
    return f"{seconds * 1e3:.{0 if seconds >= 0.01 else 1}f} ms"


def times_faster(ratio: float) -> str:
    return f"{ratio:,.{0 if ratio >= 100 else 1}f}× faster"


def judge(row: figures.Row, cost: Cost, reference: Cost) -> str:
    goals = []
    if row.faster:
        goals.append((f"{row.faster:g}× faster", cost.seconds * row.faster <= reference.seconds))
    if row.slower:
        goals.append((f"{row.slower:g}× as long", cost.seconds <= reference.seconds * row.slower))
    if row.peak_mb:
        goals.append((f"{row.peak_mb:g} MB", cost.peak_bytes <= row.peak_mb * MB))
    if row.file_mb:
        name, most_mb = row.file_mb
        size_mb = (support.scratch() / name).stat().st_size / MB
        goals.append((f"a file of {most_mb:g} MB (it has {size_mb:.2f})", size_mb <= most_mb))
    return "; ".join(f"{goal}: {'met' if is_met else '**missed**'}" for goal, is_met in goals)


def compared_rows(table: figures.Table, text: str, patience_s: float) -> Iterator[list[str]]:
    for row in (row for row in table.rows if text in row.title):
        try:
            cost, reference = measure(row.run, patience_s), measure(row.reference, patience_s)
        except Unavailable as cause:
            print(f"skipped {row.title}: {cause}", file=sys.stderr)
            continue
        ratio = max(cost.seconds, 1e-4) / reference.seconds
        yield [
            row.title,
            duration(cost.seconds),
            duration(reference.seconds),
            f"{ratio:.3g}× as long" if ratio > 1 or row.slower else times_faster(1 / ratio),
            f"{cost.peak_bytes / MB:.0f} MB",
            judge(row, cost, reference),
        ]


def command_cell(command: str, trace: str) -> str:
    """The least and greatest time over the print modes, and the highest peak."""
    line, *second = command.split(" VERSUS")
    costs = {}
    for mode in figures.MODES:
        try:
            costs[mode] = measure(
                figures.ours(f"-printmode {mode} {line}", trace, *[trace] * len(second)), 0
            )
        except Unavailable as cause:
            print(f"skipped {line} on {trace} as {mode}: {cause}", file=sys.stderr)
            break
    if not costs:
        return "-"
    times = [cost.seconds for cost in costs.values()]
    peak = max(cost.peak_bytes for cost in costs.values())
    return f"{duration(min(times))} to {duration(max(times))}, {peak / MB:.0f} MB"


def command_rows(text: str) -> Iterator[list[str]]:
    for command in (command for command in figures.COMMANDS if text in command):
        cells = [command_cell(command, trace) for trace in figures.INPUTS]
        yield [f"`{command.removesuffix(' VERSUS')}`", *cells]


def print_table(title: str, headings: list[str], rows: Iterator[list[str]]) -> None:
    for number, row in enumerate(rows):
        if number == 0:
            print(f"\n### {title}\n\n| {' | '.join(headings)} |\n|{'---|' * len(headings)}")
        print(f"| {' | '.join(row)} |", flush=True)


def machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    name = model[1] if model else platform.machine()
    return f"{len(os.sched_getaffinity(0))} cores of {name}, Linux {platform.release()}"


def main() -> None:
    known = [table.name for table in figures.TABLES] + ["commands"]
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=" ".join(known))
    parser.add_argument("-k", default="", metavar="TEXT", help="only rows with this in their title")
    parser.add_argument("--quick", action="store_true", help="one try of each run")
    options = parser.parse_args()
    for name in set(options.tables) - set(known):
        parser.error(f"no table is named {name}")
    chosen = options.tables or known

    print(f"Measured on {machine()}.")
    for table in (table for table in figures.TABLES if table.name in chosen):
        headings = ["", "Time", table.reference, "Ratio", "Peak", "Goal"]
        rows = compared_rows(table, options.k, 0 if options.quick else PATIENCE_S)
        print_table(table.title, headings, rows)
    if "commands" in chosen:
        headings = ["Command", *(f"`{name}`" for name in figures.INPUTS)]
        print_table("Every command, over all print modes", headings, command_rows(options.k))


if __name__ == "__main__":
    main()
