"""Whole workloads that no index serves, with lakedex and without it."""

from __future__ import annotations

import re
import statistics
from collections.abc import Mapping, Sequence
from pathlib import Path

from deltalake import write_deltalake

from bench.engines import BenchError, Connection, iceberg_scan, indexed, stock, timed
from bench.iceberg import newest_metadata
from bench.report import duration, times
from bench.scenarios.context import Context
from bench.tables import new_table
from lakedex import Lakedex
from lakedex._arguments import literal
from lakedex._official import load_reader
from testbed import tpc

_RUNS = 5
_SCALES = {"tpch": 1.0, "tpcds": 0.3}
_FILES = 8
_ROWS_PER_FILE = {"parquet": 250_000, "iceberg": 250_000, "delta": 250_000, "csv": 5_000}
_OTHER_INDEXES = 200
_VISITS = """SELECT (hash(range) >> 2)::BIGINT AS visit_id, (hash(range, 1) % 300000)::BIGINT AS visitor,
  TIMESTAMP '2025-07-01' + to_seconds(range) AS at_time, (range // 20000)::INTEGER AS site,
  (hash(range, 2) % 200)::INTEGER AS region, (hash(range, 3) % 2000)::INTEGER AS width,
  (hash(range, 4) % 50 = 0)::INTEGER AS campaign, 'https://shop.example/item/' || hash(range, 5) % 90000 AS url,
  CASE WHEN hash(range, 6) % 8 = 0 THEN 'words ' || hash(range, 7) % 20000 ELSE '' END AS phrase,
  md5(range::VARCHAR) AS title FROM range({}, {})"""
# The shapes of ClickBench's queries, and some with which people look at a new table.
_VISIT_QUERIES = (
    "SELECT count(*) FROM visits",
    "SELECT count(*) FROM visits WHERE campaign <> 0",
    "SELECT sum(campaign), count(*), avg(width) FROM visits",
    "SELECT count(DISTINCT visitor) FROM visits",
    "SELECT min(at_time), max(at_time) FROM visits",
    "SELECT region, count(DISTINCT visitor) AS n FROM visits GROUP BY 1 ORDER BY n DESC, 1 LIMIT 10",
    "SELECT phrase, count(*) AS n FROM visits WHERE phrase <> '' GROUP BY 1 ORDER BY n DESC, 1 LIMIT 10",
    "SELECT visitor FROM visits WHERE visitor = 4711",
    "SELECT count(*) FROM visits WHERE url LIKE '%/777%'",
    "FROM visits WHERE url LIKE '%/777%' ORDER BY at_time LIMIT 10",
    "SELECT phrase FROM visits WHERE phrase <> '' ORDER BY at_time LIMIT 10",
    "SELECT visit_id, count(*) AS n, avg(width) FROM visits GROUP BY 1 ORDER BY n DESC, 1 LIMIT 10",
    "SELECT url, count(*) AS n FROM visits WHERE site = 3 GROUP BY 1 ORDER BY n DESC, 1 LIMIT 10 OFFSET 1000",
    "SELECT date_trunc('hour', at_time), count(*) FROM visits WHERE site IN (2, 5) GROUP BY 1",
    "FROM visits ORDER BY at_time DESC LIMIT 10",
    "FROM visits LIMIT 10",
    "FROM visits LIMIT 10 OFFSET 150000",
    "SELECT count(title) FROM (FROM visits USING SAMPLE 10 ROWS)",
)


def suite(context: Context, name: str) -> None:
    scale = _SCALES[name] * context.scale
    folder, queries = tpc.generate(name, scale, context.scratch.parent / f"{name}-{scale:g}"), tpc.queries_of(name)
    context.report.text(f"Scale {scale:g}. Each table has an index on one of the columns that the queries name least.")
    words = re.findall(r"\w+", " ".join(queries).lower())
    with stock() as plain, indexed(context.home) as con:
        for connection in (plain, con):
            tpc.add_views(connection, folder)
        for table in folder.iterdir():
            Lakedex(con).create_index(table.name, table, min(con.table(table.name).columns, key=words.count))
        _compare(context, plain, con, queries)


def visits(context: Context, kind: str) -> None:
    root, rows = context.scratch / "visits", max(100, round(_ROWS_PER_FILE[kind] * context.scale))
    context.report.text(f"{_FILES} files of {rows:,} rows, with an index on a key that the queries do not filter.")
    with stock() as plain, indexed(context.home) as con:
        scan = _write_visits(plain, kind, root, rows)
        for connection in (plain, con):
            if kind == "delta" and not load_reader(connection, "delta"):
                raise BenchError("The baseline is DuckDB's delta extension. In DuckDB, run: INSTALL delta")
            connection.execute(f"CREATE VIEW visits AS FROM {scan}")
        Lakedex(con).create_index("by_visit", root, "visit_id")
        # As in real work, lookups come between the other queries.
        _compare(context, plain, con, _VISIT_QUERIES, between="FROM visits WHERE visit_id = 7")


def crowded(context: Context) -> None:
    count = max(2, round(_OTHER_INDEXES * context.scale))
    context.report.text(f"Tables of 1,000 rows. One has no index, one has {count // 2}, and {count // 2} have one.")
    with stock() as plain, indexed(context.home) as con:
        paths = [context.scratch / f"{number}.parquet" for number in range(count // 2 + 2)]
        for path in paths:
            plain.execute(f"COPY ({_VISITS.format(0, 1000)}) TO {literal(path)}")
        for number, path in enumerate([paths[1]] * (count // 2) + paths[2:]):
            Lakedex(con).create_index(f"index_{number}", path, "visit_id")
        works = {
            "No table": "SELECT 1",
            "The table with no index": f"SELECT max(title) FROM {literal(paths[0])} WHERE visitor < 9000",
            "The table with many": f"SELECT max(title) FROM {literal(paths[1])} WHERE visitor < 9000",
        }
        _report_each(context, {work: _least_times(plain, con, sql, 20 * _RUNS) for work, sql in works.items()})


def _write_visits(con: Connection, kind: str, root: Path, rows: int) -> str:
    """Returns the call that reads them."""
    batches = (con.sql(_VISITS.format(file * rows, (file + 1) * rows)) for file in range(_FILES))
    if kind == "iceberg":
        tables = [batch.to_arrow_table() for batch in batches]
        writer = new_table(root, tables[0].schema)
        writer.commit([writer.data_file(table) for table in tables])
        return iceberg_scan(newest_metadata(root))
    root.mkdir()
    for file, batch in enumerate(batches):
        if kind == "delta":
            write_deltalake(root, batch.to_arrow_table(), mode="append")
        else:
            con.execute(f"COPY ({batch.sql_query()}) TO {literal(root / f'{file}.{kind}')}")
    return f"delta_scan({literal(root)})" if kind == "delta" else literal(root / f"*.{kind}")


def _least_times(plain: Connection, con: Connection, sql: str, runs: int, between: str = "") -> tuple[float, float]:
    expected, found = plain.execute(sql).fetchall(), con.execute(sql).fetchall()
    is_open = "LIMIT" in sql.upper() and "ORDER BY" not in sql.upper()  # DuckDB reads a Delta log's files backwards
    if len(found) != len(expected) or not (is_open or tpc.are_equal(expected, found)):
        raise BenchError(f"lakedex changes the answer to {sql}")

    def once(connection: Connection) -> float:
        if between and connection is con:
            con.execute(between).fetchall()
        return timed(lambda: connection.execute(sql).fetchall())

    pairs = [(once(plain), once(con)) for _ in range(runs)]
    return min(pair[0] for pair in pairs), min(pair[1] for pair in pairs)


def _report_each(context: Context, results: Mapping[str, tuple[float, float]]) -> None:
    for work, (baseline, ours) in results.items():
        holds = ours <= max(1.1 * baseline, baseline + 0.0005)
        context.report.target(
            work, duration(baseline), duration(ours), times(ours / baseline), "≤1.1x or +0.5 ms", holds
        )


def _compare(context: Context, plain: Connection, con: Connection, queries: Sequence[str], between: str = "") -> None:
    results = {f"Query {n}": _least_times(plain, con, sql, _RUNS, between) for n, sql in enumerate(queries, 1)}
    with context.report.details():
        _report_each(context, results)
    ratios = [ours / baseline for baseline, ours in results.values()]
    context.report.measured(
        f"The time of {len(ratios)} queries, geometric mean", times(statistics.geometric_mean(ratios))
    )
    context.report.measured("The worst of them", times(max(ratios)))
