"""What ten times the rows, files, columns, commits or indexes cost."""

from __future__ import annotations

import os
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

import pyarrow.parquet as pq

from bench.engines import INDEX, build_index_sql, indexed, lakedex_scan, timed
from bench.iceberg import TableWriter
from bench.new_process import Outcome, run_in_new_process
from bench.queries import Keys, indexed_time
from bench.report import duration, megabytes, times
from bench.rows import keyed_rows, serial_range
from bench.scenarios.context import Context
from bench.tables import new_table
from lakedex import Lakedex
from lakedex._arguments import literal

_OWN_ROWS = 1000
_DISTINCT_FILES = 20
_MEMORY_LIMIT = "2GB"
_COLUMNS = ("Build", "First lookup", "One key", "Whole row", "Refresh")


@dataclass(frozen=True)
class _Size:
    files: int = 20
    rows_per_file: int = 1000
    columns: int = 4
    commits: int = 1
    indexes: int = 1


_SIZES = {
    "rows": _Size(rows_per_file=2_500_000),
    "files": _Size(files=20_000, rows_per_file=20, commits=20),
    "columns": _Size(files=100, rows_per_file=100, columns=1000),
    "commits": _Size(files=5000, rows_per_file=20, commits=5000),
    "indexes": _Size(indexes=500),
}
_GROWING = {"rows": ("files",), "commits": ("commits", "files")}
# For these there is ten times as much to read. The rest may take twice as long.
_MAY_GROW = {
    "rows": ("Build", "First lookup"),
    "files": ("Build", "First lookup", "Refresh"),
    "columns": ("Build", "First lookup", "One key", "Whole row", "Refresh"),
    "commits": ("Build", "First lookup", "Refresh"),
    "indexes": ("Build", "First lookup", "Refresh", "Maintain all", "List"),
}


def growth(context: Context, of: str) -> None:
    base, growing = _SIZES[of], _GROWING.get(of, (of,))
    scaled = ("rows_per_file",) if of == "rows" else growing
    small = replace(base, **{name: max(20, round(getattr(base, name) * context.scale)) for name in scaled})
    large = replace(small, **{name: getattr(small, name) * 10 for name in growing})
    context.report.text(
        f"{_describe(large)}. The baseline: {_describe(small)}. Data files past the first {_DISTINCT_FILES} are hard "
        f"links. Builds have `memory_limit = '{_MEMORY_LIMIT}'`, and the memory is a new process's peak."
    )
    before, after = (_measure(size, context.scratch / "lake") for size in (small, large))
    for label, figures in (("1x", before), ("10x", after)):
        others = (duration(figures[work].seconds) for work in _COLUMNS[1:])
        context.report.row(("Size", *_COLUMNS), (label, _text(figures["Build"]), *others))
    for work in after:
        # Sorting takes a little more than in proportion.
        most = 13 if work in _MAY_GROW[of] else 2
        ratio = after[work].seconds / before[work].seconds
        holds = ratio <= most and after[work].peak_bytes <= most * before[work].peak_bytes
        with context.report.details(when=work in _COLUMNS):
            context.report.target(work, _text(before[work]), _text(after[work]), times(ratio), f"≤{most}x", holds)


def _describe(size: _Size) -> str:
    return (
        f"{size.files * size.rows_per_file:,} rows of {size.columns:,} columns in {size.files:,} files; "
        f"commits: {size.commits:,}; indexes: {size.indexes:,}"
    )


def _text(outcome: Outcome) -> str:
    return duration(outcome.seconds) + (f", {megabytes(outcome.peak_bytes)}" if outcome.peak_bytes else "")


def _measure(size: _Size, folder: Path) -> dict[str, Outcome]:
    writer, home, keys = _write(size, folder / "table"), folder / "home", Keys(range(_OWN_ROWS))
    _add_other_indexes(size.indexes - 1, folder)
    setup = f"SET memory_limit = '{_MEMORY_LIMIT}'; SET temp_directory = {literal(folder / 'spill')}"
    figures = {"Build": run_in_new_process(build_index_sql(writer.root), home, setup)}
    source, first = lakedex_scan(writer.metadata_file), keys.one()
    figures["First lookup"] = run_in_new_process(first.on(source), home)
    first.check(source, figures["First lookup"].rows)
    with indexed(home) as con:
        figures["One key"] = Outcome(indexed_time(con, source, keys.one), 0, [])
        figures["Whole row"] = Outcome(indexed_time(con, source, keys.whole_row), 0, [])
        if size.indexes > 1:
            dex = Lakedex(con)
            figures["Maintain all"] = Outcome(timed(lambda: [dex.maintain_index(i.name) for i in dex.indexes()]), 0, [])
    writer.commit([writer.data_file(keyed_rows(serial_range(_OWN_ROWS, 1), size.columns))])
    figures["Refresh"] = run_in_new_process(f"CALL lakedex_refresh_index('{INDEX}')", home)
    if size.indexes > 1:
        figures["List"] = run_in_new_process("SELECT count(*) FROM lakedex_indexes()", home)
    shutil.rmtree(folder)
    return figures


def _write(size: _Size, root: Path) -> TableWriter:
    """Only the keys of its first file are looked up."""
    own = keyed_rows(serial_range(0, _OWN_ROWS), size.columns)
    writer = new_table(root, own.schema)
    writer.add_snapshot([writer.data_file(own)])
    firsts = range(2 * _OWN_ROWS, 2 * _OWN_ROWS + _DISTINCT_FILES * size.rows_per_file, size.rows_per_file)
    entries = [writer.data_file(keyed_rows(serial_range(first, size.rows_per_file), size.columns)) for first in firsts]
    entries += [entries[n % _DISTINCT_FILES].hard_linked(writer.data_folder) for n in range(len(entries), size.files)]
    for commit in range(size.commits):
        writer.add_snapshot(entries[commit :: size.commits])
    writer.publish()
    return writer


def _add_other_indexes(count: int, folder: Path) -> None:
    """Each is of a table of its own."""
    pq.write_table(keyed_rows(serial_range(0, 10), columns=4), folder / "other.parquet")
    with indexed(folder / "home") as con:
        for number in range(count):
            os.link(folder / "other.parquet", folder / f"{number}.parquet")
            Lakedex(con).create_index(f"other_{number}", folder / f"{number}.parquet", keys="id")
