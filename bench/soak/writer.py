"""Changes a table at random, and says in a journal what each commit will do before it does it."""

from __future__ import annotations

import json
import random
from collections import deque
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyiceberg.manifest import ManifestFile

from bench.iceberg import Entry, TableWriter
from bench.rows import ids_of, keyed_rows, serial_range
from bench.tables import new_table

JOURNAL = "journal.jsonl"
HINT = "metadata/version-hint.text"
STEADY_ROWS = 100_000
"""The serial numbers below it never change."""
CHANGING_ROWS = 2_000
_COLUMNS = 5
_CHANGES_PER_COMPACTION = 40
_KEPT_VERSIONS = 300


def publish_with_hint(table: TableWriter) -> None:
    """The hint changes in one step, so a reader never meets half a metadata file."""
    table.expire_snapshots(keep=10)
    table.publish()
    (table.root / "staged").write_text(table.metadata_file.name)
    (table.root / "staged").replace(table.root / HINT)


class SoakWriter:
    def __init__(self, root: Path) -> None:
        self.root, self._random = root, random.Random(0)
        self._table = new_table(root, keyed_rows(serial_range(0, 1), _COLUMNS).schema)
        # By serial number: the row's file, its position there, and by how much its amount was raised.
        self._live: dict[int, tuple[str, int, int]] = {}
        self._old_metadata: deque[Path] = deque()
        parts = np.split(serial_range(0, STEADY_ROWS), 10)
        self._commit([self._table.data_file(keyed_rows(part, _COLUMNS)) for part in parts], {})
        self._steady: list[ManifestFile] = list(self._table.manifests)

    def change(self) -> None:
        version = self._table.version
        serials = self._random.sample(range(STEADY_ROWS, STEADY_ROWS + CHANGING_ROWS), 10)
        absent = {serial: version for serial in serials if serial not in self._live}
        action = self._random.choice(["append", "delete", "upsert"])
        if version % _CHANGES_PER_COMPACTION == 0:
            self.compact()
        elif action == "delete" and self._live:
            serial = self._random.choice(list(self._live))
            path, position, _ = self._live.pop(serial)
            self._commit([self._table.position_deletes([path], [position])], {serial: None}, "delete")
        elif action == "append" and absent:
            self._commit([self._file_of(absent)], dict(absent))
        else:
            raised = dict.fromkeys(serials, version)
            deletes = self._table.equality_deletes(pa.table({"id": ids_of(np.array(serials))}))
            self._commit([self._file_of(raised), deletes], dict(raised), "overwrite")

    def compact(self) -> None:
        """Rewrites the changing rows, and drops all delete files."""
        self._table.manifests = list(self._steady)
        raised = {serial: by for serial, (_, _, by) in self._live.items()}
        self._commit([self._file_of(raised)] if raised else [], {}, "replace")

    def _file_of(self, raised: dict[int, int]) -> Entry:
        entry = self._table.data_file(keyed_rows(np.array(list(raised)), _COLUMNS, None, np.array([*raised.values()])))
        for position, (serial, by) in enumerate(raised.items()):
            self._live[serial] = entry.file.file_path, position, by
        return entry

    def _commit(self, entries: list[Entry], effect: dict[int, int | None], operation: str = "append") -> None:
        with (self.root / JOURNAL).open("a") as journal:
            journal.write(json.dumps([self._table.version + 1, list(effect.items())]) + "\n")
        self._old_metadata.append(self._table.metadata_file)
        self._table.add_snapshot(entries, operation=operation)
        publish_with_hint(self._table)
        if len(self._old_metadata) > _KEPT_VERSIONS:
            self._old_metadata.popleft().unlink()
