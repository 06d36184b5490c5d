"""TPC-H on Spark, with only the indexes that the advisor recommends."""

from __future__ import annotations

import statistics
import time
from typing import TYPE_CHECKING

from bench.chart import speedup_chart
from bench.engines import BenchError, timed
from bench.report import duration, megabytes, times
from bench.scenarios.context import Context
from bench.scenarios.spark import final_plan, session
from lakedex import Lakedex
from testbed import tpc

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_SCALE, _RUNS, _MUST = 3, 2, 1.5
_HEADER = ("Query", "Spark alone", "lakedex", "Faster", "Shuffles alone", "With lakedex")
_INDEX_HEADER = ("Index", "Layout", "Included columns", "Estimated", "Size", "Build")


def tpch(context: Context) -> None:
    scale, report = _SCALE * context.scale, context.report
    folder, queries = tpc.generate("tpch", scale, context.scratch.parent / f"tpch-{scale:g}"), tpc.queries_of("tpch")
    budget = sum(path.stat().st_size for path in folder.rglob("*.parquet"))
    with session(context) as spark:
        report.text(
            f"TPC-H at scale {scale:g}: {megabytes(budget)} of Parquet files, on Spark {spark.version}. A time is the "
            f"least of {_RUNS} runs, with and without indexes in turn."
        )
        for table in folder.iterdir():
            spark.read.parquet(str(table)).createOrReplaceTempView(table.name)
        start = time.perf_counter()
        advice = Lakedex(spark).advise(queries, budget, engine="spark")
        advising = time.perf_counter() - start
        sizes: list[int] = []
        building = 0.0
        for one in advice:
            start = time.perf_counter()
            sizes.append(one.create().bytes)
            elapsed = time.perf_counter() - start
            building += elapsed
            shape = (one.definition.get("layout", "sketches"), str(len(one.definition.get("include", ()))))
            figures = (megabytes(one.estimated_bytes), megabytes(sizes[-1]), duration(elapsed))
            with report.details():
                report.row(_INDEX_HEADER, (one.name, *shape, *figures))
        with report.details():
            rows = [_compare(context, spark, number, query) for number, query in enumerate(queries, 1)]
    speedups = [baseline / ours for baseline, ours in rows]
    mean = statistics.geometric_mean(speedups)
    report.target("Geometric mean", "", "", times(mean), f"{_MUST:g}x", mean >= _MUST)
    report.measured("The best and the worst query", f"{times(max(speedups))}, {times(min(speedups))}")
    report.measured("All queries", duration(sum(row[1] for row in rows)), duration(sum(row[0] for row in rows)))
    report.measured("Advice", duration(advising))
    report.measured(f"Building {len(advice)} indexes", duration(building))
    report.size_within(f"Their size, for {megabytes(budget)} of data", sum(sizes), budget)
    title = f"TPC-H at scale {scale:g} on Spark: speedup by query, geometric mean {times(mean)}"
    report.charts["spark-tpch.svg"] = speedup_chart(title, speedups)


def _compare(context: Context, spark: SparkSession, number: int, query: str) -> tuple[float, float]:
    """Its times without and with indexes."""
    dex = Lakedex(spark)
    answers: list[list[tuple[object, ...]]] = []
    shuffles: list[int] = []

    def once(is_indexed: bool) -> float:
        (dex.enable if is_indexed else dex.disable)()
        frames = []

        def run() -> None:
            frames.append(spark.sql(query))
            answers.append([tuple(row) for row in frames[0].collect()])

        elapsed = timed(run)
        shuffles.append(final_plan(frames[0]).count("Exchange hashpartitioning"))
        return elapsed

    baseline, ours = map(min, zip(*[(once(False), once(True)) for _ in range(_RUNS)], strict=True))
    if not all(tpc.are_equal(answers[0], answer) for answer in answers[1:]):
        raise BenchError(f"lakedex changes the answer to query {number}")
    cells = (duration(baseline), duration(ours), times(baseline / ours), *map(str, shuffles[:2]))
    context.report.row(_HEADER, (str(number), *cells))
    return baseline, ours
