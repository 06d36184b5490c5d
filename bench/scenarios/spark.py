"""Spark on this machine's cores: lookups, planning, a join and builds."""

from __future__ import annotations

import statistics
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from bench.engines import INDEX, BenchError, build_index_sql, timed
from bench.iceberg import newest_metadata
from bench.new_process import run_in_new_process
from bench.queries import Keys, Query
from bench.report import duration, megabytes
from bench.scenarios.context import Context
from bench.tables import CachedTable
from lakedex import Lakedex
from testbed import spark as testbed

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

_INCLUDED = ["name", "amount"]
_BASELINE_RUNS, _INDEXED_RUNS = 5, 101
_BUILD_ROUNDS = {"wide": 2, "tall": 1}
_JOIN_ROWS, _JOIN_BUCKETS, _JOIN_RUNS = 10_000_000, 16, 3


def lookup(context: Context, shape: str) -> None:
    table, report = context.table(shape), context.report
    with session(context) as spark:
        report.text(f"{table}, on Spark {spark.version}. The build's baseline is `ORDER BY id` written as Parquet.")
        dex, view, copy = Lakedex(spark), _view(spark, table), context.scratch / "sorted"
        rows = spark.sql(f"SELECT id, name, amount FROM {view} ORDER BY id")
        by_hand, ours = [], []
        for _ in range(_BUILD_ROUNDS[shape]):
            by_hand.append(timed(lambda: rows.write.mode("overwrite").parquet(str(copy))))
            ours.append(timed(lambda: dex.create_index(INDEX, table.root, "id", _INCLUDED, replace=True)))
        report.within("Build", min(by_hand), min(ours), 1.3)
        copied = sum(file.stat().st_size for file in copy.iterdir())
        size = dex.describe_index(INDEX).bytes
        report.measured("Size", megabytes(size), baseline=megabytes(copied))

        keys = Keys(range(table.rows))
        baseline = _median(_BASELINE_RUNS, lambda: _look_up(spark, view, keys.one(), is_indexed=False))
        dex.enable()
        report.faster("One key", baseline, _median(_INDEXED_RUNS, lambda: _look_up(spark, view, keys.one())), 20)


def planning(context: Context) -> None:
    wide, long, report = context.tables.wide(), context.tables.long(), context.report
    report.text(f"From the SQL text to the physical plan. The long table has {long}, and {long.commits:,} commits.")
    cases = {"wide": (wide, Keys(range(wide.rows))), "long": (long, Keys(long.unique_serials.tolist()))}
    peaks = {}
    for name, (table, _) in cases.items():
        peaks[name] = run_in_new_process(build_index_sql(table.root), context.scratch / name).peak_bytes
    with session(context) as spark:
        Lakedex(spark).enable()

        def plan(name: str, view: str) -> float:
            spark.conf.set("spark.lakedex.home", str(context.scratch / name))
            sql = cases[name][1].one().on(view)
            return timed(lambda: spark.sql(sql)._jdf.queryExecution().executedPlan())

        views = {name: _view(spark, table) for name, (table, _) in cases.items()}
        first = {name: plan(name, view) for name, view in views.items()}
        rounds = [[plan(name, view) for name, view in views.items()] for _ in range(2 * _INDEXED_RUNS)]
        on_wide, on_long = map(statistics.median, zip(*rounds[_INDEXED_RUNS:], strict=True))
        _look_up(spark, views["long"], cases["long"][1].one())
    report.within("Planning on the long table, beside the wide", on_wide, on_long, 2)
    report.measured("The first plan on the long table", duration(first["long"]))
    report.measured("Its index's metadata", megabytes(_metadata_bytes(context.scratch / "long")))
    with report.details():
        report.measured("Peak memory of DuckDB building it", *map(megabytes, (peaks["long"], peaks["wide"])))


def join(context: Context) -> None:
    rows = max(1000, round(_JOIN_ROWS * context.scale))
    context.report.text(f"Two Iceberg tables of {rows:,} rows, one to one; {_JOIN_BUCKETS} buckets and partitions.")
    with session(context) as spark:
        spark.conf.set("spark.sql.shuffle.partitions", _JOIN_BUCKETS)
        if context.scale < 1:
            spark.conf.set("spark.sql.autoBroadcastJoinThreshold", -1)
        dex = Lakedex(spark)
        for name in ("orders", "users"):
            spark.sql(
                f"CREATE TABLE lake.db.{name} USING iceberg AS SELECT id, concat('{name}-', id) AS name, "
                f"id % 100 AS amount FROM range({rows}) DISTRIBUTE BY hash(id, '{name}') SORT BY hash(id, '{name}', 1)"
            )
            dex.create_index(name, f"lake.db.{name}", "id", _INCLUDED, layout="hash", buckets=_JOIN_BUCKETS)

        def run(is_indexed: bool) -> float:
            query = spark.sql(
                "SELECT count(*), sum(o.amount - u.amount), sum(length(o.name) - length(u.name)) "
                "FROM lake.db.orders o JOIN lake.db.users u ON o.id = u.id"
            )
            answer: list[object] = []
            elapsed = timed(lambda: answer.extend(query.collect()[0]))
            if answer != [rows, 0, rows] or ("Exchange hashpartitioning" in final_plan(query)) == is_indexed:
                raise BenchError(f"The join gave {answer}, with the plan\n{final_plan(query)}")
            return elapsed

        baseline = _median(_JOIN_RUNS, lambda: run(is_indexed=False))
        dex.enable()
        context.report.faster("Join, with no shuffle", baseline, _median(_JOIN_RUNS, lambda: run(is_indexed=True)), 2)


@contextmanager
def session(
    context: Context, settings: Mapping[str, object] | None = None, more_jars: Sequence[Path] = ()
) -> Iterator[SparkSession]:
    """Each has a JVM of its own, since the heap and the class path are fixed when that starts."""
    usual = {"master": "local[*]", "driver.memory": "4g", "log.level": "ERROR"}
    try:
        spark = testbed.start(context.scratch, {**usual, **(settings or {})}, more_jars)
    except testbed.MissingRuntimeError as error:
        raise BenchError(f"Spark cannot run: {error}.") from None
    context.report.engine = f"Spark {spark.version}"
    try:
        yield spark
    finally:
        testbed.end(spark)


def _view(spark: SparkSession, table: CachedTable) -> str:
    """Loads the table once, as a catalog's cache does."""
    name = "".join(filter(str.isalnum, table.root.name))
    spark.read.format("iceberg").load(str(newest_metadata(table.root))).createOrReplaceTempView(name)
    return name


def _metadata_bytes(home: Path) -> int:
    """Of the home's one index that is in use."""
    folder = max((home / "indexes").iterdir(), key=lambda index: index.stat().st_mtime_ns)
    return sum(file.stat().st_size for file in folder.rglob("*.*") if file.suffix != ".parquet")


def final_plan(query: DataFrame) -> str:
    return str(query._jdf.queryExecution().executedPlan().toString()).split("== Initial Plan ==")[0]


def _look_up(spark: SparkSession, view: str, query: Query, is_indexed: bool = True) -> float:
    frames, rows = [], []

    def run() -> None:
        frames.append(spark.sql(query.on(view)))
        rows.extend(frames[0].collect())

    elapsed = timed(run)
    query.check(view, list(map(tuple, rows)))
    if (INDEX in final_plan(frames[0])) != is_indexed:
        raise BenchError(f"The index is {'not ' * is_indexed}used for {query.on(view)}")
    return elapsed


def _median(runs: int, run: Callable[[], float]) -> float:
    """After as many runs again, for the JVM to warm up."""
    return statistics.median([run() for _ in range(2 * runs)][runs:])
