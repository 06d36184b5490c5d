"""Nested values and substrings of the events table, beside DuckDB alone, Lance and ClickHouse."""

from __future__ import annotations

from bench.event_queries import INDEXES
from bench.iceberg import newest_metadata
from bench.peers import search as peers
from bench.peers.lance_copy import lance_copy
from bench.report import duration, megabytes
from bench.scenarios.context import Context
from bench.search_queries import SEARCHES


def search(context: Context) -> None:
    table, report = context.tables.events(), context.report
    report.text(f"{table}. Each peer runs in a process of its own.")
    lance_copy(table, *INDEXES)
    metadata = newest_metadata(table.root)
    figures = {peer: peers.search(peer, metadata, context.scratch / peer, table.rows) for peer in peers.PEERS}
    for work, one in SEARCHES.items():
        cells = (duration(each.seconds[work]) for each in figures.values())
        report.row(("", *figures), (one.label, *cells))
    for column in figures["lakedex"].builds:
        builds = (each.builds.get(column) for each in figures.values())
        cells = (f"{megabytes(build[0])}, {duration(build[1])}" if build else "" for build in builds)
        report.row(("", *figures), (f"The index of `{column}`, and its build", *cells))
    alone, ours = figures["DuckDB"].seconds, figures["lakedex"].seconds
    report.headline = (
        f"In an Iceberg table of {table.rows:,} rows, DuckDB finds a rare substring in "
        f"**{duration(alone['substring'])}**, and with the index in **{duration(ours['substring'])}**.\n"
        f"For a field in a map of lists, the times are **{duration(alone['field'])}** "
        f"and **{duration(ours['field'])}**."
    )
