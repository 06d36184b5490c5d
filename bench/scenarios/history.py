"""Tables and indexes with thousands of commits."""

from __future__ import annotations

import itertools
import statistics
from dataclasses import dataclass
from pathlib import Path

from bench.engines import INDEX, build_index, build_index_sql, indexed, lakedex_scan, timed
from bench.new_process import Outcome, run_in_new_process
from bench.queries import Keys, by_key, first_lookup, indexed_time, run_checked
from bench.report import duration
from bench.rows import FIRST_DAY, keyed_rows, serial_range
from bench.scenarios.context import Context
from bench.tables import LongTable, new_table
from lakedex import Lakedex

_FURTHER_COMMITS = 14
_LOG_VERSIONS = 5000
_LOG_TABLE_ROWS = 10_000


@dataclass(frozen=True)
class _Figures:
    build: Outcome
    warm: float
    first: float
    peak_bytes: int
    after_commit: float
    after_commit_guessed: float
    refresh: float
    refresh_bytes: int


def long(context: Context) -> None:
    table, wide, report = context.tables.long(), context.tables.wide(), context.report
    report.text(
        f"{table}, from {table.commits:,} commits, partitioned by day (`Tables.long` says what is synthetic). "
        "The baseline is lakedex on a table of 10 such files; for the new process, lakedex on the wide table."
    )
    with indexed(context.home) as con:
        build_index(con, wide.root)
    wide_first, _ = first_lookup(context.home, lakedex_scan(wide.root), Keys(range(wide.rows)).one)
    few = _measure(context.tables.short(), context.scratch / "short")
    many = _measure(table, context.scratch / "long")
    report.measured("Build", duration(many.build.seconds), baseline=duration(few.build.seconds))
    report.size_within("Peak memory of the build", many.build.peak_bytes, 2e9)
    report.within("One key, warm", few.warm, many.warm, 2)
    for how, elapsed in (("metadata file", many.after_commit), ("folder", many.after_commit_guessed)):
        report.within(f"After a commit, by the {how}", few.warm, elapsed, 20, repeated=True)
    report.measured("After a commit, on the table of 10 files", duration(few.after_commit))
    report.within("First lookup, beside that on the wide table", wide_first, many.first, 10, repeated=True)
    report.size_within("Peak memory of that process", many.peak_bytes, 300e6)
    report.measured("Refresh of one file", duration(many.refresh), baseline=duration(few.refresh))
    report.size_within("Bytes that it writes", many.refresh_bytes, 1e6)


def log(context: Context) -> None:
    versions, report = max(10, round(_LOG_VERSIONS * context.scale)), context.report
    report.text(
        f"An index with {versions:,} versions, one per commit of a small table that keeps replacing a file. "
        "The baseline is the same index at version 1."
    )
    rows = keyed_rows(serial_range(0, _LOG_TABLE_ROWS), columns=8)
    writer, keys = new_table(context.scratch / "table", rows.schema), Keys(range(_LOG_TABLE_ROWS))
    writer.commit([writer.data_file(rows)])
    with indexed(context.home) as con:
        dex, refreshes = Lakedex(con), []
        build_index(con, writer.root)

        def next_version(number: int) -> int:
            replaced = [manifest for manifest in writer.manifests if manifest.added_rows_count == 1]
            added = writer.data_file(keyed_rows(serial_range(_LOG_TABLE_ROWS + number, 1), columns=8))
            # Old metadata goes, as table maintenance would remove it: the index's history alone is to grow.
            previous = writer.metadata_file
            writer.expire_snapshots(keep=1)
            writer.commit([added], replaced, operation="overwrite")
            previous.unlink()
            refreshes.append(timed(lambda: dex.refresh_index(INDEX)))
            return dex.optimize_index(INDEX).version if number % 10 == 9 else dex.describe_index(INDEX).version

        def lookups() -> tuple[float, float]:
            source = lakedex_scan(writer.metadata_file)
            return indexed_time(con, source, keys.one), first_lookup(context.home, source, keys.one)[0]

        next_version(0)
        young = lookups()
        for number in itertools.count(1):
            if next_version(number) >= versions:
                break
        old = lookups()
        report.within("One key, warm", young[0], old[0], 2)
        report.within("First lookup", young[1], old[1], 2)
        early, late = (duration(statistics.median(part)) for part in (refreshes[:10], refreshes[-10:]))
        report.measured("Refresh of one file", late, baseline=early)
        report.measured("`history`", duration(timed(lambda: dex.history(INDEX))))


def _measure(table: LongTable, home: Path) -> _Figures:
    source, keys = lakedex_scan(table.root), Keys(table.unique_serials.tolist())
    build = run_in_new_process(build_index_sql(table.root), home)
    with indexed(home) as con, table.changed() as writer:
        dex = Lakedex(con)
        warm = indexed_time(con, source, keys.one)
        first, peak_bytes = first_lookup(home, source, keys.one)
        after_commit, refreshes, written = [], [], []
        for number in range(_FURTHER_COMMITS):
            serials, day = serial_range(table.rows + number * table.rows_per_file, table.rows_per_file), FIRST_DAY + 365
            writer.commit([writer.data_file(keyed_rows(serials, table.columns, day), day)])
            by_folder = number % 2 == 1
            after_commit.append(
                run_checked(con, source if by_folder else lakedex_scan(writer.metadata_file), keys.one())
            )
            before = _files_under(home)
            refreshes.append(timed(lambda: dex.refresh_index(INDEX)))
            written.append(sum(size for _, size, _ in _files_under(home) - before))
            run_checked(con, source, by_key(int(serials[0])))
    return _Figures(
        build,
        warm,
        first,
        peak_bytes,
        statistics.median(after_commit[::2]),
        statistics.median(after_commit[1::2]),
        statistics.median(refreshes),
        max(written),
    )


def _files_under(folder: Path) -> set[tuple[Path, int, int]]:
    return {(path, path.stat().st_size, path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()}
