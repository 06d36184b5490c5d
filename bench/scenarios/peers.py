"""lakedex beside all else that finds rows by key, and beside the limit."""

from __future__ import annotations

from pathlib import Path

from bench.engines import build_index, iceberg_scan, indexed, stock
from bench.iceberg import newest_metadata
from bench.peers.lance_copy import lance_copy
from bench.peers.measure import RATE_HEADER, Figures, measure
from bench.queries import Keys, require_index
from bench.report import duration, megabytes
from bench.scenarios.context import Context
from lakedex._arguments import literal

_WORKS = {"one": "One key", "hundred": "100 keys", "range": "0.1% range", "whole_row": "`SELECT *`"}
_COVERED = ("one", "hundred", "range")
_TIMES_THE_LIMIT = {"one": 2, "hundred": 3, "range": 2}
_HEADER = ("", *_WORKS.values(), "Cold", *RATE_HEADER, "Memory")


def peers(context: Context, shape: str) -> None:
    table, report = context.table(shape), context.report
    metadata, copy = newest_metadata(table.root), lance_copy(table, "id")
    small_groups, large_groups = (_sorted_copy(metadata, context.scratch, rows) for rows in (16_384, 122_880))
    with indexed(context.home) as con:
        build_index(con, table.root)
        for work in _WORKS:
            require_index(con, getattr(Keys(range(table.rows)), work)().on(iceberg_scan(metadata)))
    report.text(f"{table}. Each peer runs in a process of its own, and its memory is that process's peak.")
    figures: dict[str, Figures] = {}
    for label, peer, prepared, works in (
        ("DuckDB", "iceberg_scan", metadata, (*_WORKS,)),
        ("ClickHouse", "clickhouse", metadata, ("one",)),
        ("Polars", "polars", metadata, ("one",)),
        ("Sorted copy, small groups", "sorted", small_groups, _COVERED),
        ("Sorted copy, large groups", "sorted", large_groups, _COVERED),
        ("Lance B-tree", "lance", copy, (*_WORKS,)),
        ("lakedex", "lakedex", context.home, (*_WORKS,)),
        ("In-memory index", "memory", large_groups, _COVERED),
    ):
        one = figures[label] = measure(peer, metadata, prepared, table.rows, works, shape)
        warm = (duration(one.warm[work]) if work in works else "" for work in _WORKS)
        cold = "" if peer == "memory" else duration(one.cold)
        report.row(_HEADER, (label, *warm, cold, *one.rates(), megabytes(one.peak_bytes)))
    ours, lance, limit = (figures[label].warm for label in ("lakedex", "Lance B-tree", "In-memory index"))
    with report.details():
        for work in _WORKS if shape == "wide" else _COVERED:
            report.faster(f"{_WORKS[work]}, beside Lance", lance[work], ours[work], 1)
        for work, most in _TIMES_THE_LIMIT.items():
            report.within(f"{_WORKS[work]}, beside the in-memory index", limit[work], ours[work], most)


def _sorted_copy(metadata: Path, folder: Path, rows_per_group: int) -> Path:
    copy = folder / f"sorted-{rows_per_group}.parquet"
    rows = f"SELECT id, name, amount FROM {iceberg_scan(metadata)} ORDER BY id"
    with stock() as con:
        con.execute(f"COPY ({rows}) TO {literal(copy)} (ROW_GROUP_SIZE {rows_per_group})")
    return copy
