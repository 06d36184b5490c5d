"""TPC-H and TPC-DS, with only the indexes that the advisor recommends."""

from __future__ import annotations

import statistics
import time
from collections.abc import Sequence
from pathlib import Path

from bench.chart import speedup_chart
from bench.engines import BenchError, Connection, indexed, stock, timed
from bench.report import duration, megabytes, times
from bench.scenarios.context import Context
from lakedex import Advice, Lakedex
from testbed import tpc

_RUNS = 5
_SUITES = {"tpch": ("TPC-H", 3, 2.0), "tpcds": ("TPC-DS", 1, 1.5)}
_HEADER = ("Query", "Baseline", "lakedex", "Faster", "Without pruning")


def workload(context: Context, suite: str) -> None:
    (title, full_scale, must), report = _SUITES[suite], context.report
    scale = full_scale * context.scale
    folder, queries = tpc.generate(suite, scale, context.scratch.parent / f"{suite}-{scale:g}"), tpc.queries_of(suite)
    budget = sum(path.stat().st_size for path in folder.rglob("*.parquet"))
    report.text(
        f"{title} at scale {scale:g}: {megabytes(budget)} of Parquet files. The baseline is `read_parquet` without "
        f'lakedex. A time is the least of {_RUNS} runs. "Without pruning" is the speedup from indexes with the same '
        "columns whose order no query can use: what their encoding alone gives."
    )
    with stock() as plain, indexed(context.home) as con, indexed(context.scratch / "unordered") as unordered:
        for connection in (plain, con, unordered):
            tpc.add_views(connection, folder)
        start = time.perf_counter()
        advice = Lakedex(con).advise(queries, budget)
        advising = time.perf_counter() - start
        sizes: list[int] = []
        building = timed(lambda: sizes.extend(one.create().bytes for one in advice))
        _build_unordered(unordered, advice, folder, context.scratch / "numbered")

        rows = [_times(number, query, (plain, con, unordered)) for number, query in enumerate(queries, 1)]
    with report.details():
        for number, (baseline, ours, encoded) in enumerate(rows, 1):
            cells = duration(baseline), duration(ours), times(baseline / ours), times(baseline / encoded)
            report.row(_HEADER, (str(number), *cells))
    speedups = [baseline / ours for baseline, ours, _ in rows]
    mean = statistics.geometric_mean(speedups)
    report.target("Geometric mean", "", "", times(mean), f"{must:g}x", mean >= must)
    report.measured("The same without pruning", times(statistics.geometric_mean(row[0] / row[2] for row in rows)))
    if suite == "tpch":
        report.target("The best query", "", "", times(max(speedups)), "10x", max(speedups) >= 10)
    else:
        report.measured("The best query", times(max(speedups)))
    report.target("The worst query", "", "", times(min(speedups)), "0.9x", min(speedups) >= 0.9)
    report.measured("All queries", duration(sum(row[1] for row in rows)), duration(sum(row[0] for row in rows)))
    report.target("Advice", "", duration(advising), "", "≤60 s", advising < 60)
    report.measured(f"Building {len(advice)} indexes", duration(building))
    report.size_within(f"Their size, for {megabytes(budget)} of data", sum(sizes), budget)
    close = sum(abs(one.estimated_bytes / size - 1) <= 0.3 for one, size in zip(advice, sizes, strict=True))
    report.target("Size estimates within 30%", "", f"{close} of {len(sizes)}", "", "all", close == len(sizes))
    heading = f"{title} at scale {scale:g}: speedup by query, geometric mean {times(mean)}"
    report.charts[f"{suite}.svg"] = speedup_chart(heading, speedups)


def _build_unordered(con: Connection, advice: Advice, folder: Path, copies: Path) -> None:
    """Indexes copies of the tables by a column that no query has, and that leaves the rows in their order."""
    for table in folder.iterdir():
        (copies / table.name).mkdir(parents=True)
        for path in table.iterdir():
            con.execute(
                "COPY (SELECT *, 0 AS nothing FROM read_parquet($1)) TO $2",
                [str(path), str(copies / table.name / path.name)],
            )
    tpc.add_views(con, copies)
    for one in advice:
        if keys := one.definition.get("keys"):
            source = copies / Path(one.definition["source"]).relative_to(folder)
            Lakedex(con).create_index(one.name, source, "nothing", [*keys, *one.definition["include"]])


def _times(number: int, query: str, connections: Sequence[Connection]) -> list[float]:
    if not tpc.are_equal(*(con.execute(query).fetchall() for con in connections[:2])):
        raise BenchError(f"lakedex changes the answer to query {number}")

    def once(con: Connection) -> float:
        return timed(lambda: con.execute(query).fetchall())

    rounds = [[once(con) for con in connections] for _ in range(_RUNS)]
    return [min(each) for each in zip(*rounds, strict=True)]
