"""The other kinds of index and of query: sketches, layouts, joins, and scans with no filter."""

from __future__ import annotations

import random
import statistics

import numpy as np

from bench.engines import INDEX, build_index, iceberg_scan, indexed, lakedex_scan, stock
from bench.iceberg import newest_metadata
from bench.queries import Keys, alternating, indexed_time, median_time, require_index, same_rows
from bench.report import duration
from bench.rows import ID_SPACE, ids_of
from bench.scenarios.context import Context
from lakedex import Lakedex

_RANGES_PER_KEY = 20
_JOINED_KEYS = 1000
_JOINS = 5


def skipping(context: Context) -> None:
    table, report = context.tables.wide(), context.report
    official, keys = iceberg_scan(newest_metadata(table.root)), Keys(range(table.rows))
    report.text(f"{table}, with a Bloom filter on `id`. The baseline is `iceberg_scan` without lakedex.")
    with stock() as plain, indexed(context.home) as con:
        built = Lakedex(con).create_index(INDEX, table.root, kind="skipping", sketches={"id": "bloom"})
        baseline, elapsed = median_time(plain, official, keys.one), indexed_time(con, official, keys.one)
        report.faster("One key through Bloom filters", baseline, elapsed, 20, repeated=True)
    table_bytes = sum(path.stat().st_size for path in (table.root / "data").glob("*.parquet"))
    report.size_within("Their size, beside 1% of the table", built.bytes, table_bytes / 100)


def layouts(context: Context) -> None:
    table, report, draw = context.tables.wide(), context.report, random.Random(0)
    source, keys = lakedex_scan(table.root), Keys(range(table.rows))
    report.text(f"{table}. First a z-order index on `id` and `amount`, then a hash index on `id`.")
    with stock() as plain, indexed(context.home) as con:
        dex = Lakedex(con)
        dex.create_index(INDEX, table.root, keys=["id", "amount"], layout="zorder")
        select = f"SELECT count(id), max(amount) FROM {source}"
        whole = dex.explain(select, profile=True).bytes_read or 0
        for key, span in (("id", ID_SPACE), ("amount", 1000)):
            lows = [draw.randrange(span * 99 // 100) for _ in range(_RANGES_PER_KEY)]
            queries = [f"{select} WHERE {key} >= {low} AND {key} < {low + span // 100}" for low in lows]
            same_rows(plain, con, queries[0].replace(source, iceberg_scan(newest_metadata(table.root))), queries[0])
            require_index(con, queries[0])
            share = statistics.mean(dex.explain(sql, profile=True).bytes_read or 0 for sql in queries) / whole
            report.target(f"Z-order: a 1% range of `{key}`", "", "", f"{share:.1%} of the index", "≤20%", share <= 0.2)

        dex.create_index(INDEX, table.root, keys="id", include=["name", "amount"], layout="hash", replace=True)
        report.measured("One key in a hash layout", duration(indexed_time(con, source, keys.one)))
        leaves = max(len(dex.explain(keys.one().on(source)).index_files) for _ in range(_RANGES_PER_KEY))
        report.target("The most leaves that it opens", "", str(leaves), "", "1", leaves == 1)


def join(context: Context) -> None:
    table = context.tables.tall()
    official, keys = iceberg_scan(newest_metadata(table.root)), Keys(range(table.rows))
    context.report.text(f"{table}, joined to a DuckDB table. The baseline is `iceberg_scan` without lakedex.")
    with stock() as plain, indexed(context.home) as con:
        build_index(con, table.root)
        for work, rest in (("Inner join", "JOIN wanted ON id = k"), ("`IN (subquery)`", "WHERE id IN (FROM wanted)")):
            sql, times = f"SELECT name, amount FROM {official} {rest} ORDER BY name", []
            for _ in range(_JOINS):
                wanted = ids_of(np.array(keys.draw(_JOINED_KEYS))).tolist()
                for connection in (plain, con):
                    connection.execute("CREATE OR REPLACE TABLE wanted AS SELECT unnest(?) AS k", [wanted])
                times.append(alternating(plain, con, sql, sql, runs=1))
            require_index(con, sql)
            baseline, elapsed = (statistics.median(side) for side in zip(*times, strict=True))
            context.report.faster(f"{work} with {_JOINED_KEYS:,} keys", baseline, elapsed, 10)


def unfiltered(context: Context) -> None:
    table = context.tables.wide()
    official = iceberg_scan(newest_metadata(table.root))
    context.report.text(f"{table}. The baseline is `iceberg_scan` without lakedex.")
    with stock() as plain, indexed(context.home) as con:
        build_index(con, table.root)
        for work, sql in {
            "`min` and `max` of the key": f"SELECT min(id), max(id) FROM {official}",
            "`ORDER BY id LIMIT 10`": f"SELECT id, name FROM {official} ORDER BY id LIMIT 10",
            "A scan of covered columns": f"SELECT count(name), max(amount) FROM {official}",
        }.items():
            require_index(con, sql)
            context.report.faster(work, *alternating(plain, con, sql, sql, runs=5), 50)
