"""Whole rows of the events table in Polars, PyIceberg and delta-rs, beside each library's own scan."""

from __future__ import annotations

import os
import statistics
import time
from collections.abc import Callable

import numpy as np
import polars as pl
import pyarrow as pa
from deltalake import DeltaTable, QueryBuilder, convert_to_deltalake
from pyiceberg.expressions import In
from pyiceberg.table import StaticTable

from bench.engines import BenchError, indexed
from bench.events import Events, event_ids_of
from bench.iceberg import newest_metadata
from bench.queries import Keys
from bench.scenarios.context import Context
from lakedex import Lakedex
from lakedex._arguments import literal

_RUNS, _OWN_RUNS = 31, 3


def libraries(context: Context) -> None:
    table = context.tables.events()
    keys, events = Keys(range(table.rows), 0), Events(table.rows)
    iceberg, folder = StaticTable.from_metadata(str(newest_metadata(table.root))), context.scratch / "delta"
    folder.mkdir()
    for path in table.root.rglob("*.parquet"):
        os.link(path, folder / path.name)
    convert_to_deltalake(folder)
    delta = DeltaTable(folder)

    def median(read: Callable[[list[str]], object], count: int, runs: int) -> float:
        seconds = []
        for _ in range(runs + 1):
            serials = np.array(keys.draw(count))
            wanted, start = event_ids_of(serials).to_pylist(), time.perf_counter()
            rows = read(wanted)
            seconds.append(time.perf_counter() - start)
            if _checked_values(pa.table(rows)) != _checked_values(events.rows(serials)):
                raise BenchError(f"Other rows came for {wanted}")
        return statistics.median(seconds[1:])

    def on_polars(frame: Callable[[], pl.LazyFrame]) -> Callable[[list[str]], object]:
        key = pl.col("event_id")
        return lambda ids: frame().filter(key.is_in(ids) if len(ids) > 1 else key == ids[0]).collect()

    def on_delta(ids: list[str]) -> object:
        sql = f"SELECT * FROM t WHERE event_id IN ({', '.join(map(literal, ids))})"
        return QueryBuilder().register("t", delta).execute(sql).read_all()

    def among(ids: list[str]) -> In:
        return In(term="event_id", values=ids)  # type: ignore[call-arg,arg-type,unused-ignore]

    with indexed(context.home) as con:
        dex = Lakedex(con)
        dex.create_index("of_iceberg", iceberg, "event_id")
        dex.create_index("of_delta", delta, "event_id")
        own_polars, our_polars = on_polars(lambda: pl.scan_iceberg(iceberg)), on_polars(lambda: dex.to_polars(iceberg))
        for work, count, theirs, ours in (
            ("Polars, `==`", 1, own_polars, our_polars),
            ("Polars, `is_in` of two keys", 2, own_polars, our_polars),
            (
                "PyIceberg",
                1,
                lambda ids: iceberg.scan(among(ids)).to_arrow(),
                lambda ids: dex.scan(iceberg, among(ids)),
            ),
            ("delta-rs", 1, on_delta, lambda ids: dex.scan(delta, among(ids))),
        ):
            context.report.faster(work, median(theirs, count, _OWN_RUNS), median(ours, count, _RUNS), 30)


def _checked_values(rows: pa.Table) -> list[tuple[object, ...]]:
    return sorted(zip(*(rows[name].to_pylist() for name in ("event_id", "tags", "message")), strict=True))
