"""The wide table's data files, as a Delta table and as plain Parquet."""

from __future__ import annotations

import os
from pathlib import Path

from deltalake import convert_to_deltalake

from bench.engines import BenchError, build_index, indexed, lakedex_scan, stock
from bench.queries import Keys, alternating, first_lookup, indexed_time, median_time
from bench.report import duration
from bench.scenarios.context import Context
from lakedex._arguments import literal
from lakedex._official import load_reader


def delta(context: Context) -> None:
    root = _linked_files(context)
    convert_to_deltalake(root)
    # The conversion copies the files' field ids into the schema, with which delta_scan reads every column as NULL.
    (commit,) = (root / "_delta_log").glob("*.json")
    commit.write_text(commit.read_text().replace("parquet.field.id", "former.field.id"))
    _measure(context, root, "delta_scan", literal(root), must=200)


def parquet(context: Context) -> None:
    root = _linked_files(context)
    _measure(context, root, "read_parquet", literal(root / "*.parquet"), must=100)


def _linked_files(context: Context) -> Path:
    root = context.scratch / "table"
    root.mkdir()
    for path in (context.tables.wide().root / "data").glob("*.parquet"):
        os.link(path, root / path.name)
    return root


def _measure(context: Context, root: Path, reader: str, argument: str, must: float) -> None:
    table, report, official = context.tables.wide(), context.report, f"{reader}({argument})"
    keys = Keys(range(table.rows))
    report.text(f"{table}. The baseline is `{reader}` without lakedex.")
    with stock() as plain, indexed(context.home) as con:
        if not (load_reader(plain, "delta") and load_reader(con, "delta")):
            raise BenchError("The baseline is DuckDB's delta extension. In DuckDB, run: INSTALL delta")
        theirs, ours = (f"SELECT sum(c1) FROM {source}" for source in (official, lakedex_scan(root)))
        report.within("`lakedex_scan` with no index", *alternating(plain, con, theirs, ours, runs=5), 1.1)
        build_index(con, root)
        baseline = median_time(plain, official, keys.one)
        for name, source in (("lakedex_scan", lakedex_scan(root)), (reader, official)):
            with report.details(when=source != official):
                report.faster(f"One key, `{name}`", baseline, indexed_time(con, source, keys.one), must)
    report.measured("First lookup", duration(first_lookup(context.home, lakedex_scan(root), keys.one)[0]))
