"""Makes the live table, and changes it once it reads a line. It prints a line when ready, and for each commit."""

from __future__ import annotations

import sys
import time
from collections import deque
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg.manifest import ManifestFile

from bench.iceberg import Entry
from bench.live.schedule import SECONDS_PER_COMMIT, Schedule
from bench.rows import Integers, keyed_rows, serial_range, serials_of
from bench.soak.writer import publish_with_hint
from bench.tables import new_table

COLUMNS, PARTS, FILES_PER_PART = 8, 4, 4


@dataclass
class _Part:
    """Files that are compacted together."""

    serials: dict[str, Integers] = field(default_factory=dict)
    """By path, in the order of the rows."""
    manifests: list[ManifestFile] = field(default_factory=list)
    delete_manifests: list[ManifestFile] = field(default_factory=list)
    deleted: list[int] = field(default_factory=list)


class LiveWriter:
    def __init__(self, root: Path, schedule: Schedule) -> None:
        self._schedule = schedule
        self._table = new_table(root, keyed_rows(serial_range(0, 1), COLUMNS).schema)
        self._parts = deque(_Part() for _ in range(PARTS))
        for part, serials in zip(self._parts, np.array_split(serial_range(0, schedule.rows), PARTS), strict=True):
            self._add(part, keyed_rows(serials, COLUMNS), FILES_PER_PART)
        publish_with_hint(self._table)

    def commit(self, number: int) -> None:
        if self._schedule.compacts(number):
            self._compact()
        elif len(appended := self._schedule.appended(number)):
            self._add(self._parts[0], keyed_rows(appended, COLUMNS), 1)
        else:
            self._delete(self._schedule.deleted(number))
        publish_with_hint(self._table)

    def _add(self, part: _Part, rows: pa.Table, files: int, replaced: _Part | None = None) -> None:
        entries = []
        for places in np.array_split(np.arange(len(rows)), files):
            some = rows.slice(places[0], len(places))
            entries.append(self._table.data_file(some))
            part.serials[entries[-1].file.file_path] = serials_of(some["id"].to_numpy())
        self._table.add_snapshot(entries, replaced.manifests if replaced else (), "replace" if replaced else "append")
        part.manifests.append(self._table.manifests[0])

    def _delete(self, serials: Integers) -> None:
        """A snapshot for each part, so that a compaction can drop its delete manifests."""
        for part in self._parts:
            entries: list[Entry] = [
                self._table.position_deletes([path], positions)
                for path, own in part.serials.items()
                if (positions := np.flatnonzero(np.isin(own, serials)).tolist())
            ]
            if entries:
                self._table.add_snapshot(entries, operation="delete")
                part.delete_manifests.append(self._table.manifests[0])
                part.deleted += serials.tolist()

    def _compact(self) -> None:
        old = self._parts.popleft()
        rows = pa.concat_tables(map(pq.read_table, old.serials))
        live = rows.filter(~np.isin(np.concatenate(list(old.serials.values())), old.deleted))
        dropped = {manifest.manifest_path for manifest in old.delete_manifests}
        self._table.manifests = [each for each in self._table.manifests if each.manifest_path not in dropped]
        self._parts.append(_Part())
        self._add(self._parts[-1], live, FILES_PER_PART, old)


def _main(root: Path, rows: int, commits: int) -> None:
    writer = LiveWriter(root, Schedule(rows))
    print(flush=True)
    sys.stdin.readline()
    start = time.monotonic()
    for number in range(commits):
        time.sleep(max(0.0, start + number * SECONDS_PER_COMMIT - time.monotonic()))
        writer.commit(number)
        print(flush=True)


if __name__ == "__main__":
    _main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
