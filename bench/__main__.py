"""Measures lakedex against its speed targets, and prints Markdown.

Every query asks for other keys, and every answer is checked. The exit status is 1 if a scenario fails or an answer is
wrong; a missed target is only reported.
"""

from __future__ import annotations

import argparse
import os
import platform
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import duckdb

import lakedex
from bench.engines import BenchError
from bench.report import Report
from bench.scenarios import (
    build,
    changes,
    cost,
    formats,
    growth,
    history,
    kinds,
    lookup,
    peers,
    remote,
    soak,
    spark,
    spark_tpch,
    workloads,
)
from bench.scenarios.context import Context
from bench.tables import Tables

_ON_BOTH_TABLES = (
    lookup.lookup,
    peers.peers,
    build.build,
    changes.stale,
    changes.upserts,
    changes.compacted,
    cost.unselective,
)
SCENARIOS: dict[str, Callable[[Context], None]] = {
    **{f"{run.__name__}-{shape}": partial(run, shape=shape) for run in _ON_BOTH_TABLES for shape in ("wide", "tall")},
    "days": lookup.days,
    "skipping": kinds.skipping,
    "layouts": kinds.layouts,
    "join": kinds.join,
    "unfiltered": kinds.unfiltered,
    "neglected": cost.neglected,
    "tpch": partial(workloads.workload, suite="tpch"),
    "tpcds": partial(workloads.workload, suite="tpcds"),
    "long": history.long,
    "log": history.log,
    **{f"growth-{of}": partial(growth.growth, of=of) for of in ("rows", "files", "columns", "commits", "indexes")},
    "soak": soak.soak,
    "s3": remote.s3,
    "delta": formats.delta,
    "parquet": formats.parquet,
    "spark-wide": partial(spark.lookup, shape="wide"),
    "spark-tall": partial(spark.lookup, shape="tall"),
    "spark-planning": spark.planning,
    "spark-join": spark.join,
    "spark-workload": spark_tpch.tpch,
}


def main() -> int:
    args = _parse()
    data, report, failed = args.data.resolve(), Report(), []
    data.mkdir(parents=True, exist_ok=True)
    # PyIceberg writes no version hint, and no commit fails here.
    os.environ["LAKEDEX_GUESS_VERSION"] = "1"
    print(f"# lakedex {lakedex.__version__} on DuckDB {duckdb.__version__}")
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 1e9
    report.text(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, {memory:.0f} GB of memory.")
    if args.scale != 1:
        report.text(f"A trial at scale {args.scale:g}. The targets are meant for scale 1.")
    for name in args.scenarios:
        report.section(name)
        with tempfile.TemporaryDirectory(prefix="scratch-", dir=data) as scratch:
            try:
                SCENARIOS[name](Context(Tables(data, args.scale), report, args.scale, Path(scratch)))
            except (BenchError, lakedex.Error, duckdb.Error) as error:
                failed.append(name)
                report.text(f"**Failed:** {error}")
    report.section("Summary")
    report.text(f"{report.held} of {report.held + len(report.missed)} targets held.")
    if shortfalls := [f"- Missed: {work}" for work in report.missed] + [f"- Failed: {name}" for name in failed]:
        report.text("\n".join(shortfalls))
    return 1 if failed else 0


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument(
        "scenarios",
        nargs="*",
        metavar="SCENARIO",
        help=f"a name, or half of one such as `stale` or `wide` (default: all): {', '.join(SCENARIOS)}",
    )
    parser.add_argument("--scale", type=float, default=1.0, help="the tables' share of their full size; try 0.01")
    parser.add_argument(
        "--data",
        type=Path,
        default=Path(os.environ.get("LAKEDEX_BENCH_DATA") or "build/bench-data"),
        help="where the tables are kept, about 7 GB (default: LAKEDEX_BENCH_DATA, else build/bench-data)",
    )
    args = parser.parse_args()
    if not 0 < args.scale <= 10:
        parser.error("--scale must be above 0 and at most 10")
    selected: list[str] = []
    for word in args.scenarios:
        matches = [name for name in SCENARIOS if word == name or word in name.split("-")]
        if not matches:
            parser.error(f"no scenario {word!r}; there are: {', '.join(SCENARIOS)}")
        selected += matches
    args.scenarios = list(dict.fromkeys(selected or SCENARIOS))
    return args


if __name__ == "__main__":
    sys.exit(main())
