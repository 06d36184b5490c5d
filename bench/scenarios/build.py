"""The time, size and memory of building an index."""

from __future__ import annotations

from pathlib import Path

from bench.engines import INDEX, build_index, build_index_sql, iceberg_scan, indexed, lakedex_scan, stock, timed
from bench.iceberg import newest_metadata
from bench.new_process import run_in_new_process
from bench.queries import Keys, require_index, run_checked
from bench.report import duration, megabytes
from bench.scenarios.context import Context
from bench.tables import CachedTable
from lakedex import Lakedex
from lakedex._arguments import literal

_ROUNDS = 2


def build(context: Context, shape: str) -> None:
    table, report, copy = context.table(shape), context.report, context.scratch / "sorted.parquet"
    report.text(f"{table}. The baseline is `COPY (… ORDER BY id)` of the same columns; best of {_ROUNDS} each.")
    by_hand, ours = [], []
    for number in range(_ROUNDS):
        by_hand.append(_sort_and_copy(table, copy))
        with indexed(context.scratch / f"home-{number}") as con:
            ours.append(build_index(con, table.root))
            size = Lakedex(con).describe_index(INDEX).bytes
    _check(context.scratch / "home-0", table)
    report.within("Build", min(by_hand), min(ours), 1.3)
    report.measured("Size", megabytes(size), baseline=megabytes(copy.stat().st_size))

    outcome = run_in_new_process(
        build_index_sql(table.root),
        context.home,
        setup=f"SET memory_limit = '500MB'; SET temp_directory = {literal(context.scratch / 'spill')}",
    )
    _check(context.home, table)
    report.measured("With little memory", f"{duration(outcome.seconds)}, {megabytes(outcome.peak_bytes)}")


def _sort_and_copy(table: CachedTable, copy: Path) -> float:
    rows = f"SELECT id, name, amount FROM {iceberg_scan(newest_metadata(table.root))} ORDER BY id"
    with stock() as plain:
        return timed(lambda: plain.execute(f"COPY ({rows}) TO {literal(copy)}"))


def _check(home: Path, table: CachedTable) -> None:
    source, query = lakedex_scan(table.root), Keys(range(table.rows)).range()
    with indexed(home) as con:
        run_checked(con, source, query)
        require_index(con, query.on(source))
