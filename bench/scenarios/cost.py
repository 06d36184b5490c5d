"""Queries that an index helps little or not at all, and must not slow down."""

from __future__ import annotations

import numpy as np

from bench.engines import Connection, build_index, indexed, lakedex_scan
from bench.queries import alternating
from bench.report import duration, times
from bench.rows import ID_SPACE, ids_of, keyed_rows, serial_range
from bench.scenarios.context import Context
from bench.tables import new_table
from lakedex import Lakedex

_STALE_FILES = 100
_ROWS_PER_STALE_FILE = 20_000


def unselective(context: Context, shape: str) -> None:
    table = context.table(shape)
    context.report.text(f"{table}. The baseline is the same query with indexes off.")
    with indexed(context.home) as con:
        build_index(con, table.root)
        Lakedex(con).create_index("sketch", table.root, kind="skipping", sketches={"id": ["minmax", "bloom"]})
        _compare(context, con, lakedex_scan(table.root))


def neglected(context: Context) -> None:
    root, rows = context.scratch / "table", max(100, round(_ROWS_PER_STALE_FILE * context.scale))
    context.report.text(
        f"{_STALE_FILES} files of {rows:,} rows, of which the index covers two. "
        "The baseline is the same query with indexes off."
    )
    writer = new_table(root, keyed_rows(serial_range(0, 1), 8).schema)
    with indexed(context.home) as con:
        for file in range(_STALE_FILES):
            writer.commit([writer.data_file(keyed_rows(serial_range(file * rows, rows), 8))])
            if file == 1:
                build_index(con, root)
        _compare(context, con, lakedex_scan(root))


def _compare(context: Context, con: Connection, source: str) -> None:
    many = f"(SELECT range * 997 AS k FROM range({ID_SPACE // 997}))"
    queries = {
        "One key": f"SELECT name FROM {source} WHERE id = {ids_of(np.array([7]))[0]}",
        "90% of the keys, covered": f"SELECT max(amount) FROM {source} WHERE id > {ID_SPACE // 10}",
        "Half of the keys, another column": f"SELECT sum(c1) FROM {source} WHERE id > {ID_SPACE // 2}",
        "1% of the keys, another column": f"SELECT sum(c1) FROM {source} WHERE id < {ID_SPACE // 100}",
        "0.001% of the keys, another column": f"SELECT sum(c1) FROM {source} WHERE id < {ID_SPACE // 100_000}",
        "A filter on an included column": f"SELECT max(name) FROM {source} WHERE amount < 10",
        "A scan of the key": f"SELECT sum(id) FROM {source}",
        "A count": f"SELECT count(*) FROM {source}",
        "A join with 2 million keys": f"SELECT sum(c1) FROM {source} JOIN {many} ON id = k",
    }
    ratios = []
    with con.cursor() as off, context.report.details():
        off.execute("SET lakedex_enabled = false; SET enable_progress_bar = false")
        for work, sql in queries.items():
            baseline, elapsed = alternating(off, con, sql, sql, runs=9)
            holds = elapsed <= max(1.1 * baseline, baseline + 0.0005)
            ratios.append(elapsed / baseline)
            cells = duration(baseline), duration(elapsed), times(ratios[-1])
            context.report.target(work, *cells, "≤1.1x or +0.5 ms", holds)
    context.report.measured(f"The worst ratio of {len(ratios)} queries", times(max(ratios)))
