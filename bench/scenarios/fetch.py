"""Whole rows of the events table through indexes of the key alone, beside Lance."""

from __future__ import annotations

import statistics
from pathlib import Path

from bench.chart import times_chart
from bench.engines import INDEX, iceberg_scan, indexed
from bench.event_queries import INDEXES, EventKeys, build_key_index
from bench.iceberg import newest_metadata
from bench.peers.first import first_row
from bench.peers.lance_copy import lance_copy
from bench.peers.measure import RATE_HEADER, measure
from bench.queries import require_index
from bench.report import Report, duration, megabytes, times
from bench.scenarios.context import Context
from bench.tables import CachedTable
from lakedex import Lakedex

_WARM = {"one": "A whole row", "two_columns": "Two columns", "user": "A user's 8 rows", "hundred": "100 rows"}
_WORKS = {**_WARM, "first": "First lookup"}
_MUST = {"one": 50, "two_columns": 100, "user": 30, "hundred": 10, "first": 15}
_HEADER = ("", *_WORKS.values(), "Cold", *RATE_HEADER, "Memory")
_PROFILES = 9


def fetch(context: Context) -> None:
    table, report = context.tables.events(), context.report
    metadata, copy = newest_metadata(table.root), lance_copy(table, *INDEXES)
    report.text(f"{table}. Each peer runs in a process of its own, and its memory is that process's peak.")
    with indexed(context.home) as con:
        builds = {key: build_key_index(con, metadata, key) for key in INDEXES}
        for work in _WARM:
            query = getattr(EventKeys(table.rows), work)()
            require_index(con, query.on(iceberg_scan(metadata)), INDEXES["user_id"] if work == "user" else INDEX)
    seconds = {}
    for label, peer, prepared in (
        ("DuckDB", "iceberg_scan", metadata),
        ("Lance B-tree", "lance", copy),
        ("lakedex", "lakedex", context.home),
    ):
        one = measure(peer, metadata, prepared, table.rows, (*_WARM,), "events")
        seconds[label] = one.warm | {"first": first_row(peer, metadata, prepared, table.rows)}
        durations = map(duration, (*seconds[label].values(), one.cold))
        report.row(_HEADER, (label, *durations, *one.rates(), megabytes(one.peak_bytes)))
    alone, lance, ours = seconds.values()
    with report.details():
        for work, name in _WORKS.items():
            report.faster(name, alone[work], ours[work], _MUST[work])
        report.within("A whole row, beside Lance", lance["one"], ours["one"], 2)
    _sizes(context, table, copy, builds)
    _headline(report, table, {label: each["one"] for label, each in seconds.items()})


def _sizes(context: Context, table: CachedTable, copy: Path, builds: dict[str, float]) -> None:
    report, keys, scan = context.report, EventKeys(table.rows), iceberg_scan(newest_metadata(table.root))
    with indexed(context.home) as con:
        dex = Lakedex(con)
        read = [dex.explain(keys.one().on(scan), profile=True).bytes_read or 0 for _ in range(_PROFILES)]
        indexes = {key: dex.describe_index(name) for key, name in INDEXES.items()}
    report.size_within("Bytes read for a whole row", statistics.median(read), 3e6)
    data = _size(table.root, "*.parquet")
    report.measured("The table", "", baseline=megabytes(data))
    report.measured("Lance's copy, with its indexes", "", baseline=megabytes(_size(copy, "*")))
    for key, index in indexes.items():
        report.measured(f"The index of `{key}`, and its build", f"{megabytes(index.bytes)}, {duration(builds[key])}")
    maps = max(_size(Path(index.location), "*.pages") for index in indexes.values())
    share = maps / data
    report.target("One index's page maps, beside the table", "", megabytes(maps), f"{share:.3%}", "<1%", share < 0.01)


def _size(folder: Path, pattern: str) -> int:
    return sum(path.stat().st_size for path in folder.rglob(pattern) if path.is_file())


def _headline(report: Report, table: CachedTable, seconds: dict[str, float]) -> None:
    alone, ours = seconds["DuckDB"], seconds["lakedex"]
    report.charts["fetch.svg"] = times_chart(f"A whole row by its key, from {table}", seconds, ours="lakedex")
    report.headline = (
        f"To find a whole row by its key in an Iceberg table with {table}, DuckDB takes **{duration(alone)}**.\n"
        f"With an index of the key alone, the same query takes **{duration(ours)}**, "
        f"which is {times(alone / ours)} faster.\n"
        "lakedex reads the row from the table's own files, and Lance from its copy of the table."
    )
