"""The advisor's estimate for each query, beside what following its advice then gains."""

from __future__ import annotations

import statistics
from collections.abc import Callable, Sequence

import numpy as np
import pyarrow.parquet as pq
from deltalake import convert_to_deltalake

from bench.engines import BenchError, Connection, iceberg_scan, indexed, stock, timed
from bench.events import Events, event_ids_of, tokens_of
from bench.iceberg import newest_metadata
from bench.report import duration, times
from bench.rows import ID_SPACE, ids_of, keyed_rows, serial_range
from bench.scenarios.context import Context
from bench.tables import Tables
from lakedex import Lakedex
from lakedex._arguments import literal
from lakedex._official import load_reader
from testbed import tpc

_MOST_RUNS, _FEWEST_RUNS, _SECONDS_PER_QUERY = 21, 3, 0.3
_HEADER = ("Query", "Baseline", "lakedex", "Faster", "Estimated")


def events(context: Context) -> None:
    table = Tables(context.scratch.parent, context.scale / 4).events()
    row, rows = np.array([table.rows // 3]), Events(table.rows)
    event, user = event_ids_of(row)[0], rows.users_of(row)[0]
    queries = [
        f"FROM t WHERE event_id = '{event}'",
        f"SELECT action, ts FROM t WHERE user_id = {user}",
        f"FROM t WHERE user_id = {user} ORDER BY ts",
        f"SELECT action, count(*) FROM t WHERE user_id BETWEEN {user} AND {user + table.rows // 800} GROUP BY ALL",
        f"SELECT event_id FROM t WHERE list_contains(tags, '{rows.playlists_of(row)[0]}')",
        f"SELECT ts, message FROM t WHERE message LIKE '%{tokens_of(row)[0]}%'",
        f"SELECT ts, lag(action) OVER (PARTITION BY user_id ORDER BY ts) FROM t WHERE user_id < {table.rows // 80}",
        "SELECT ts, action FROM t ORDER BY user_id DESC LIMIT 20",
        "SELECT region, count(DISTINCT user_id) FROM t GROUP BY ALL",
        "SELECT count(*) FROM t WHERE ts BETWEEN '2025-01-01 01:00' AND '2025-01-01 02:00'",
    ]
    _compare(context, queries, _as_view(iceberg_scan(newest_metadata(table.root))))


def wide(context: Context) -> None:
    table = context.tables.wide()
    # Without an index each takes seconds.
    _compare(context, _keyed_queries(table.rows)[::4], _as_view(iceberg_scan(newest_metadata(table.root))))


def files(context: Context, reader: str) -> None:
    root, rows_per_file, count = context.scratch / "table", max(1000, round(100_000 * context.scale)), 40
    root.mkdir()
    for file in range(count):
        pq.write_table(keyed_rows(serial_range(file * rows_per_file, rows_per_file), 8), root / f"{file}.parquet")
    if reader == "delta_scan":
        convert_to_deltalake(root)
    source = f"{reader}({literal(root if reader == 'delta_scan' else root / '*.parquet')})"
    _compare(context, _keyed_queries(count * rows_per_file), _as_view(source))


def tpch(context: Context) -> None:
    folder = tpc.generate("tpch", context.scale, context.scratch.parent / f"tpch-{context.scale:g}")
    _compare(context, tpc.queries_of("tpch"), lambda con: tpc.add_views(con, folder))


def _keyed_queries(rows: int) -> list[str]:
    one, *some = ids_of(serial_range(1, 101) * (rows // 102))
    return [
        f"SELECT name, amount FROM t WHERE id = {one}",
        f"SELECT name, c1, c2, c3 FROM t WHERE name = 'user-{one}'",
        f"SELECT name FROM t WHERE id IN ({', '.join(map(str, some))})",
        f"SELECT sum(amount) FROM t WHERE id < {ID_SPACE // 1000}",
        f"SELECT name, amount FROM t WHERE id < {ID_SPACE // 10} ORDER BY name",
        f"SELECT max(md5(name)), count(DISTINCT amount) FROM t WHERE id < {ID_SPACE // 20}",
        f"SELECT name FROM t JOIN (VALUES ({some[0]}), ({some[1]})) keys(id) USING (id)",
        f"SELECT name, (SELECT count(DISTINCT range % 50000) FROM range(3000000)) FROM t WHERE id = {one}",
        f"SELECT name FROM t WHERE id < {ID_SPACE // 2} LIMIT 10",
        "SELECT min(id), max(id) FROM t",
        "SELECT c1 % 7, sum(c2) FROM t GROUP BY ALL",
    ]


def _as_view(source: str) -> Callable[[Connection], object]:
    return lambda con: con.execute(f"CREATE VIEW t AS FROM {source}")


def _compare(context: Context, queries: Sequence[str], prepare: Callable[[Connection], object]) -> None:
    with stock() as plain, indexed(context.home) as con:
        for connection in (plain, con):
            if not load_reader(connection, "delta"):
                raise BenchError("The baseline is DuckDB's delta extension. In DuckDB, run: INSTALL delta")
            prepare(connection)
        advice = Lakedex(con).advise(queries)
        if advice.skipped:
            raise BenchError(f"The advisor left out {advice.skipped}")
        advice.create()
        errors = []
        for query, estimate in zip(queries, advice.estimates, strict=True):
            baseline, ours = _times(query, plain, con)
            errors.append(estimate.estimated_speedup / (baseline / ours))
            with context.report.details():
                cells = duration(baseline), duration(ours), times(baseline / ours), times(estimate.estimated_speedup)
                context.report.row(_HEADER, (str(estimate.number), *cells))
    close = sum(0.5 <= error <= 2 for error in errors)
    context.report.target("Estimates within 2x", "", f"{close} of {len(errors)}", "", "all", close == len(errors))
    context.report.measured("Estimate over gain: least, greatest", f"{times(min(errors))}, {times(max(errors))}")


def _times(query: str, *connections: Connection) -> list[float]:
    answers = [con.execute(query).to_arrow_table() for con in connections]
    # Which rows a LIMIT keeps is open, and long answers take too long to compare by value.
    by_value = "LIMIT" not in query and len(answers[0]) < 10_000
    rows = ([tuple(row.values()) for row in answer.to_pylist()] for answer in answers)
    if len(answers[0]) != len(answers[1]) or (by_value and not tpc.are_equal(*rows)):
        raise BenchError(f"lakedex changes the answer to {query}")

    def median(con: Connection) -> float:
        runs: list[float] = []
        while len(runs) < _FEWEST_RUNS or (len(runs) < _MOST_RUNS and sum(runs) < _SECONDS_PER_QUERY):
            runs.append(timed(lambda: con.execute(query).to_arrow_table()))
        return statistics.median(runs)

    return [median(con) for con in connections]
