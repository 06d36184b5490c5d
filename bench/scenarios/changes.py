"""Lookups and refreshes after the table has changed."""

from __future__ import annotations

import itertools
import random
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from bench.engines import INDEX, BenchError, Connection, build_index, iceberg_scan, indexed, lakedex_scan, stock, timed
from bench.iceberg import IO, TableWriter
from bench.queries import Keys, Query, by_key, indexed_time, median_time, run_checked
from bench.report import duration
from bench.rows import keyed_rows, serial_range
from bench.scenarios.context import Context
from lakedex import Lakedex

_UPSERT_COMMITS = 200
_ROWS_PER_UPSERT = 10
_FILES_PER_COMPACTED_FILE = 4


def stale(context: Context, shape: str) -> None:
    table, report = context.table(shape), context.report
    report.text(
        f"{table}. Every 100th row is deleted by position, and 1% are appended. "
        "The baseline is `iceberg_scan` without lakedex; for the refresh, the build."
    )
    with indexed(context.home) as con, table.changed() as writer:
        built = build_index(con, table.root)
        paths = [entry.data_file.file_path for each in writer.manifests for entry in each.fetch_manifest_entry(IO)]
        writer.commit([writer.position_deletes(paths, range(0, table.rows_per_file, 100))], operation="delete")
        appended = serial_range(table.rows, table.rows // 100)
        for part in np.array_split(appended, max(1, table.files // 100)):
            writer.commit([writer.data_file(keyed_rows(part, table.columns))])

        def query_for(serial: int) -> Query:
            return by_key(serial, deleted=serial < table.rows and serial % 100 == 0)

        keys = Keys(range(table.rows + len(appended)))
        for serial in (100, table.rows):  # one deleted row and one appended, whichever keys are drawn
            run_checked(con, lakedex_scan(table.root), query_for(serial))
        _one_key(context, con, writer, "no refresh", lambda: query_for(*keys.draw(1)), must=25)
        report.within("Refresh", built, _refresh(con), 0.1, repeated=True)
        refreshed = indexed_time(con, lakedex_scan(table.root), lambda: query_for(*keys.draw(1)))
        with report.details():
            report.measured("One key, refreshed, `lakedex_scan`", duration(refreshed))


def upserts(context: Context, shape: str) -> None:
    table = context.table(shape)
    commits = max(2, round(_UPSERT_COMMITS * context.scale**0.5))
    context.report.text(
        f"{table}. {commits} commits each replace {_ROWS_PER_UPSERT} rows, with a data file and an equality delete "
        "file. Every other lookup is of a replaced row. The baseline is `iceberg_scan` without lakedex."
    )
    with indexed(context.home) as con, table.changed() as writer:
        build_index(con, table.root)
        raised_by: dict[int, int] = {}
        chooser = random.Random(1)
        for commit in range(1, commits + 1):
            serials = chooser.sample(range(table.rows), _ROWS_PER_UPSERT)
            raised_by |= dict.fromkeys(serials, commit)
            rows = keyed_rows(np.array(serials), table.columns, raised_by=commit)
            writer.commit([writer.data_file(rows), writer.equality_deletes(rows.select(["id"]))], operation="overwrite")
        context.report.measured("Refresh", duration(_refresh(con)))
        pools = itertools.cycle((Keys(list(raised_by)), Keys(range(table.rows))))

        def next_query() -> Query:
            (serial,) = next(pools).draw(1)
            return by_key(serial, raised_by.get(serial, 0))

        _one_key(context, con, writer, "refreshed", next_query, must=25)


def compacted(context: Context, shape: str) -> None:
    table = context.table(shape)
    keys = Keys(range(table.rows))
    context.report.text(
        f"{table}. Half of the files are rewritten, {_FILES_PER_COMPACTED_FILE} into one. "
        "The baseline is `iceberg_scan` without lakedex; for the refresh, the build."
    )
    with indexed(context.home) as con, table.changed() as writer:
        built = build_index(con, table.root)
        half = writer.manifests[::2]
        paths = [entry.data_file.file_path for each in half for entry in each.fetch_manifest_entry(IO)]
        groups = (paths[at : at + _FILES_PER_COMPACTED_FILE] for at in range(0, len(paths), _FILES_PER_COMPACTED_FILE))
        merged = [writer.data_file(pa.concat_tables(map(pq.read_table, group))) for group in groups]
        writer.commit(merged, drop=half, operation="replace")
        _one_key(context, con, writer, "no refresh", keys.one, must=1)
        context.report.within("Refresh", built, _refresh(con), 0.6, repeated=True)
        refreshed = indexed_time(con, lakedex_scan(table.root), keys.one)
        with context.report.details():
            context.report.measured("One key, refreshed, `lakedex_scan`", duration(refreshed))


def _one_key(
    context: Context, con: Connection, writer: TableWriter, state: str, next_query: Callable[[], Query], must: float
) -> None:
    official = iceberg_scan(writer.metadata_file)
    with stock() as plain:
        baseline = median_time(plain, official, next_query)
    with context.report.details():
        elapsed = indexed_time(con, lakedex_scan(writer.root), next_query)
        context.report.faster(f"One key, {state}, `lakedex_scan`", baseline, elapsed, must)
    context.report.faster(f"One key, {state}", baseline, indexed_time(con, official, next_query), must)


def _refresh(con: Connection) -> float:
    dex = Lakedex(con)
    elapsed = timed(lambda: dex.refresh_index(INDEX))
    if (coverage := dex.describe_index(INDEX).coverage) != 1:
        raise BenchError(f"After a refresh, the index's coverage is {coverage}.")
    return elapsed
