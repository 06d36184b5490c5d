"""Measures lakedex against its speed targets, and prints Markdown.

Every query asks for other keys, and every answer is checked. The exit status is 1 if a scenario fails or an answer is
wrong; a missed target is only reported.
"""

from __future__ import annotations

import argparse
import os
import platform
import re
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import duckdb

import lakedex
from bench.blocks import BLOCKS, Scenarios
from bench.engines import BenchError
from bench.publish import PAGE, publish
from bench.report import Report
from bench.scenarios.context import Context
from bench.tables import Tables

ROOT = Path(__file__).parents[1]


def main(arguments: Sequence[str] | None = None) -> int:
    args = _parse(arguments)
    data, machine, engine = args.data.resolve(), _machine(), f"DuckDB {duckdb.__version__}"
    data.mkdir(parents=True, exist_ok=True)
    # PyIceberg writes no version hint, and no commit fails here.
    os.environ["LAKEDEX_GUESS_VERSION"] = "1"
    print(f"# lakedex {lakedex.__version__} on {engine}\n\nThis machine is {machine}.")
    if args.scale != 1:
        print(f"\nA trial at scale {args.scale:g}. The targets are meant for scale 1.")
    reports, failed = [], []
    for block, scenarios in args.blocks.items():
        report = Report(machine, engine)
        failures = _run(scenarios, report, data, args.scale)
        if args.publish and not failures:
            publish(ROOT, block, report)
            report.text(f"Published as the block `{block}` of {PAGE}.")
        else:
            for name, svg in report.charts.items():
                (data / name).write_text(svg, encoding="utf-8")
                report.text(f"The chart is {data / name}.")
        reports.append(report)
        failed += failures
    held, missed = sum(each.held for each in reports), [work for each in reports for work in each.missed]
    print(f"\n## Summary\n\n{held} of {held + len(missed)} targets held.")
    if shortfalls := [f"- Missed: {work}" for work in missed] + [f"- Failed: {name}" for name in failed]:
        print("", *shortfalls, sep="\n")
    return 1 if failed else 0


def _run(scenarios: Scenarios, report: Report, data: Path, scale: float) -> list[str]:
    """Returns the names of those that failed."""
    failed = []
    for name, scenario in scenarios.items():
        report.section(name)
        with tempfile.TemporaryDirectory(prefix="scratch-", dir=data) as scratch:
            try:
                scenario(Context(Tables(data, scale), report, scale, Path(scratch)))
            except (BenchError, lakedex.Error, duckdb.Error) as error:
                failed.append(name)
                report.text(f"**Failed:** {error}")
    return failed


def _machine() -> str:
    model = re.search(r"^model name\s*: (.+)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 1e9
    return f"{model[1] if model else platform.machine()}, {os.cpu_count()} cores, {memory:.0f} GB"


def _parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    names = [name for scenarios in BLOCKS.values() for name in scenarios]
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument(
        "scenarios",
        nargs="*",
        metavar="SCENARIO",
        help=f"a name, or half of one such as `stale` or `wide` (default: all): {', '.join(names)}",
    )
    parser.add_argument("--scale", type=float, default=1.0, help="the tables' share of their full size; try 0.01")
    parser.add_argument(
        "--data",
        type=Path,
        default=Path(os.environ.get("LAKEDEX_BENCH_DATA") or "build/bench-data"),
        help="where the tables are kept, about 12 GB (default: LAKEDEX_BENCH_DATA, else build/bench-data)",
    )
    parser.add_argument(
        "--publish",
        action="store_true",
        help=f"write the results into {PAGE} and the README. Scenarios that share a block there all run",
    )
    args = parser.parse_args(arguments)
    if not 0 < args.scale <= 10:
        parser.error("--scale must be above 0 and at most 10")
    if args.publish and args.scale != 1:
        parser.error("--publish needs the tables' full size, so leave out --scale")
    selected: set[str] = set()
    for word in args.scenarios or names:
        matches = {word} if word in names else {name for name in names if word in name.split("-")}
        if not matches:
            parser.error(f"no scenario {word!r}; there are: {', '.join(names)}")
        selected |= matches
    args.blocks = {
        block: {name: run for name, run in scenarios.items() if args.publish or name in selected}
        for block, scenarios in BLOCKS.items()
        if selected & scenarios.keys()
    }
    return args


if __name__ == "__main__":
    sys.exit(main())
