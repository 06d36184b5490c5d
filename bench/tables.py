"""The measured tables. Each is made on first use, and kept."""

from __future__ import annotations

import math
import os
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyiceberg.catalog.memory import InMemoryCatalog
from pyiceberg.table import Table
from pyiceberg.transforms import DayTransform

from bench.events import Events
from bench.iceberg import TableWriter, newest_metadata
from bench.rows import FIRST_DAY, Integers, Visits, keyed_rows, serial_range
from bench.source_lines import write_lines

_FILES_PER_COMMIT = 25
_ORIGINAL_FILES = "original-metadata-files.txt"  # written last, so it also marks a table as complete

LONG_COLUMNS = 1000
LONG_ROWS_PER_FILE = 20
_LONG_COMMITS_PER_DAY = 20
_LONG_FILES_PER_COMMIT = 20
_LONG_OWN_FILES_PER_DAY = 2


@dataclass(frozen=True)
class CachedTable:
    root: Path
    files: int
    rows_per_file: int
    columns: int

    @property
    def rows(self) -> int:
        return self.files * self.rows_per_file

    def __str__(self) -> str:
        return f"{self.rows:,} rows of {self.columns:,} columns in {self.files:,} files"

    @contextmanager
    def changed(self) -> Iterator[TableWriter]:
        """A writer whose commits are taken back afterwards, or by the next run if this one is killed."""
        try:
            yield TableWriter(self.root, self.root / "changes")
        finally:
            _restore(self.root)


@dataclass(frozen=True)
class DaysTable(CachedTable):
    days: int
    visits: Visits


@dataclass(frozen=True)
class LongTable(CachedTable):
    commits: int
    unique_serials: Integers
    """The rows that occur once."""


class Tables:
    """`scale` is the share of each table's full size."""

    def __init__(self, folder: Path, scale: float) -> None:
        self._folder, self._scale = folder, scale

    def wide(self) -> CachedTable:
        return self._keyed("wide", files=400, rows_per_file=4_000, columns=1000)

    def tall(self) -> CachedTable:
        return self._keyed("tall", files=200, rows_per_file=250_000, columns=8)

    def events(self) -> CachedTable:
        """As PyIceberg writes by default: zstd, one row group in each file, and no page index."""
        files, rows_per_file = 16, max(1000, round(1_000_000 * self._scale))
        events = Events(files * rows_per_file)
        schema = events.rows(serial_range(0, 1)).schema

        def make(root: Path) -> None:
            with _create(root, schema).transaction() as transaction:
                for file in range(files):
                    transaction.append(events.rows(serial_range(file * rows_per_file, rows_per_file)))

        return CachedTable(self._cached("events", make), files, rows_per_file, len(schema))

    def source_lines(self) -> Path:
        """A folder of Parquet files."""
        folder = self._root("source-lines")
        if not folder.exists():
            unfinished = folder.with_name(f"{folder.name}.tmp")
            shutil.rmtree(unfinished, ignore_errors=True)
            print(f"Making the table {folder} ...", file=sys.stderr, flush=True)
            write_lines(unfinished, self._scale)
            unfinished.rename(folder)
        return folder

    def days(self) -> DaysTable:
        """Partitioned by day(ts); `user_id` is a UUID string that recurs every day."""
        days, files_per_day, rows_per_file = 90, 4, max(100, round(50_000 * self._scale))
        visits = Visits(users=3 * rows_per_file + 1, rows_per_day=files_per_day * rows_per_file)

        def make(root: Path) -> None:
            writer = new_table(root, visits.rows(serial_range(0, 1)).schema, by_day=True)
            for day in range(days):
                serials = serial_range(day * visits.rows_per_day, visits.rows_per_day)
                parts = np.split(serials, files_per_day)
                writer.commit([writer.data_file(visits.rows(part), FIRST_DAY + day) for part in parts])

        return DaysTable(self._cached("days", make), days * files_per_day, rows_per_file, 4, days, visits)

    def long(self) -> LongTable:
        """A manifest per commit, with statistics for all 1,000 columns of every file.

        Written in full it would take hours and over 20 GB, so these parts are synthetic:
        - Of a day's 400 data files, two have rows of their own, and only their keys are looked up. The others are
          hard links to a third, so their manifest entries compress better than real ones.
        - The metadata lists every snapshot, but only the last one's manifest list exists.
        - Earlier metadata files are hard links to the first. They are there so that the folder is as slow to list.
        """
        days = max(1, round(250 * self._scale))
        commits, distinct_per_day = days * _LONG_COMMITS_PER_DAY, _LONG_OWN_FILES_PER_DAY + 1
        serials = serial_range(0, days * distinct_per_day * LONG_ROWS_PER_FILE).reshape(days, distinct_per_day, -1)

        def make(root: Path) -> None:
            writer = _new_long_table(root)
            first_metadata = writer.metadata_file
            for day, parts in enumerate(serials, FIRST_DAY):
                entries = [writer.data_file(keyed_rows(part, LONG_COLUMNS, day), day) for part in parts]
                links = _LONG_COMMITS_PER_DAY * _LONG_FILES_PER_COMMIT - len(entries)
                entries += [entries[-1].hard_linked(writer.folder_of(day)) for _ in range(links)]
                for commit in range(_LONG_COMMITS_PER_DAY):
                    os.link(first_metadata, writer.metadata_path(writer.version + 1))
                    writer.add_snapshot(entries[commit::_LONG_COMMITS_PER_DAY])
            newest_metadata(root).unlink()
            writer.publish()

        root, files = self._cached("long", make), commits * _LONG_FILES_PER_COMMIT
        unique = serials[:, :_LONG_OWN_FILES_PER_DAY].ravel()
        return LongTable(root, files, LONG_ROWS_PER_FILE, LONG_COLUMNS, commits, unique)

    def short(self) -> LongTable:
        """The long table's columns and partitions, in ten files."""
        files = 10
        serials = serial_range(0, files * LONG_ROWS_PER_FILE)

        def make(root: Path) -> None:
            writer = _new_long_table(root)
            for day, part in enumerate(np.split(serials, files), FIRST_DAY):
                writer.commit([writer.data_file(keyed_rows(part, LONG_COLUMNS, day), day)])

        return LongTable(self._cached("short", make), files, LONG_ROWS_PER_FILE, LONG_COLUMNS, files, serials)

    def _keyed(self, name: str, files: int, rows_per_file: int, columns: int) -> CachedTable:
        """Written by PyIceberg alone, which gives each appended file its own manifest."""
        side = math.sqrt(self._scale)
        files, rows_per_file = max(4, round(files * side)), 100 * max(1, round(rows_per_file * side / 100))

        def make(root: Path) -> None:
            table = _create(root, keyed_rows(serial_range(0, 1), columns).schema)
            for first in range(0, files, _FILES_PER_COMMIT):
                with table.transaction() as transaction:
                    for file in range(first, min(files, first + _FILES_PER_COMMIT)):
                        transaction.append(keyed_rows(serial_range(file * rows_per_file, rows_per_file), columns))

        return CachedTable(self._cached(name, make), files, rows_per_file, columns)

    def _root(self, name: str) -> Path:
        return self._folder / (name if self._scale == 1 else f"{name}-{self._scale:g}")

    def _cached(self, name: str, make: Callable[[Path], None]) -> Path:
        root = self._root(name)
        marker = root / _ORIGINAL_FILES
        if marker.exists():
            _restore(root)
            return root
        print(f"Making the table {root} ...", end="", file=sys.stderr, flush=True)
        start = time.perf_counter()
        shutil.rmtree(root, ignore_errors=True)
        make(root)
        marker.with_suffix(".tmp").write_text("\n".join(os.listdir(root / "metadata")))
        marker.with_suffix(".tmp").rename(marker)
        print(f" {time.perf_counter() - start:.0f} s", file=sys.stderr)
        return root


def new_table(root: Path, schema: pa.Schema, by_day: bool = False) -> TableWriter:
    table = _create(root, schema)
    if by_day:
        table.update_spec().add_field("ts", DayTransform(), "day").commit()
    return TableWriter(root, root / "data")


def _new_long_table(root: Path) -> TableWriter:
    return new_table(root, keyed_rows(serial_range(0, 1), LONG_COLUMNS, FIRST_DAY).schema, by_day=True)


def _create(root: Path, schema: pa.Schema) -> Table:
    catalog = InMemoryCatalog("bench", warehouse=str(root))
    catalog.create_namespace("bench")
    return catalog.create_table("bench.table", schema, location=str(root))


def _restore(root: Path) -> None:
    original = set((root / _ORIGINAL_FILES).read_text().splitlines())
    for name in set(os.listdir(root / "metadata")) - original:
        (root / "metadata" / name).unlink()
    shutil.rmtree(root / "changes", ignore_errors=True)
