"""Iceberg v2 commits that PyIceberg cannot make, or not quickly enough: delete files, and thousands of commits.

PyIceberg still computes the statistics and encodes every Avro record.
"""

from __future__ import annotations

import io
import json
import os
import time
import uuid
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg.avro.encoder import BinaryEncoder
from pyiceberg.avro.file import AvroOutputFile
from pyiceberg.io.pyarrow import (
    PyArrowFileIO,
    compute_statistics_plan,
    data_file_statistics_from_parquet_metadata,
    parquet_path_to_id_mapping,
    schema_to_pyarrow,
)
from pyiceberg.manifest import (
    DataFile,
    DataFileContent,
    FileFormat,
    ManifestContent,
    ManifestEntry,
    ManifestEntryStatus,
    ManifestFile,
    construct_partition_summaries,
    data_file_with_partition,
    manifest_entry_schema_with_data_file,
    read_manifest_list,
    write_manifest_list,
)
from pyiceberg.schema import Schema
from pyiceberg.table.metadata import TableMetadataUtil
from pyiceberg.typedef import Record
from pyiceberg.types import LongType, NestedField, StringType

IO = PyArrowFileIO()
_SYNC_MARKER_BYTES = 16
_POSITION_DELETE_SCHEMA = Schema(
    NestedField(2147483546, "file_path", StringType(), required=True),
    NestedField(2147483545, "pos", LongType(), required=True),
)


def newest_metadata(root: Path) -> Path:
    return max((root / "metadata").glob("*.metadata.json"))


@dataclass(frozen=True)
class Entry:
    """A manifest entry, encoded."""

    avro: bytes
    file: DataFile
    status: ManifestEntryStatus

    def hard_linked(self, folder: Path) -> Entry:
        """An entry for a new hard link to the same file, without encoding the statistics again."""
        original = Path(self.file.file_path)
        link = folder / f"{uuid.uuid4()}.parquet"
        assert len(bytes(link)) == len(bytes(original))
        os.link(original, link)
        return Entry(self.avro.replace(bytes(original), bytes(link), 1), self.file, self.status)


class _ParquetWriter:
    def __init__(self, schema: Schema, properties: dict[str, str]) -> None:
        self._arrow_schema = schema_to_pyarrow(schema)
        self._plan = compute_statistics_plan(schema, properties)
        self._field_ids = parquet_path_to_id_mapping(schema)

    def write(self, folder: Path, rows: pa.Table, **fields: Any) -> DataFile:
        folder.mkdir(parents=True, exist_ok=True)
        path = folder / f"{uuid.uuid4()}.parquet"
        pq.write_table(rows.cast(self._arrow_schema), path, compression="zstd", store_schema=False)
        statistics = data_file_statistics_from_parquet_metadata(pq.read_metadata(path), self._plan, self._field_ids)
        return DataFile.from_args(
            file_path=str(path),
            file_format=FileFormat.PARQUET,
            file_size_in_bytes=path.stat().st_size,
            **statistics.to_serialized_dict(),
            **fields,
        )


class TableWriter:
    """Adds commits to the table at `root`. New data and delete files go under `data_folder`."""

    def __init__(self, root: Path, data_folder: Path) -> None:
        self.root, self.data_folder = root, data_folder
        self.metadata_file = newest_metadata(root)
        self.version = int(self.metadata_file.name.partition("-")[0])
        self._metadata = json.loads(self.metadata_file.read_bytes())
        parsed = TableMetadataUtil.parse_obj(self._metadata)
        self._schema, self._spec = parsed.schema(), parsed.spec()
        snapshot = parsed.current_snapshot()
        self.manifests = list(read_manifest_list(IO.new_input(snapshot.manifest_list))) if snapshot else []
        self._has_empty_manifest = True
        self._data_writer = _ParquetWriter(self._schema, {})
        self._next_snapshot_id = _new_snapshot_id()
        self._headers: dict[ManifestContent, bytes] = {}
        for content in ManifestContent:
            self._headers[content], self._entry_writer = self._manifest_header(content)

    def data_file(self, rows: pa.Table, day: int | None = None) -> Entry:
        """`day` is the partition, in days since 1970."""
        partition = Record() if day is None else Record(day)
        file = self._data_writer.write(self.folder_of(day), rows, content=DataFileContent.DATA, partition=partition)
        return self._added(file)

    def claiming(self, entry: Entry, rows: int, size: int) -> Entry:
        """An entry that gives other figures for the same file."""
        fields = ("content", "file_path", "file_format", "partition")
        same = {field: getattr(entry.file, field) for field in fields}
        return self._added(DataFile.from_args(record_count=rows, file_size_in_bytes=size, **same))

    def folder_of(self, day: int | None) -> Path:
        return self.data_folder if day is None else self.data_folder / f"day={day}"

    def position_deletes(self, paths: Sequence[str], positions: Sequence[int]) -> Entry:
        """Deletes the same positions from each of the data files."""
        rows = pa.table(
            {"file_path": [path for path in sorted(paths) for _ in positions], "pos": list(positions) * len(paths)}
        )
        writer = _ParquetWriter(_POSITION_DELETE_SCHEMA, {"write.metadata.metrics.default": "full"})
        return self._added(
            writer.write(self.data_folder, rows, content=DataFileContent.POSITION_DELETES, partition=Record())
        )

    def equality_deletes(self, rows: pa.Table) -> Entry:
        schema = self._schema.select(*rows.column_names)
        file = _ParquetWriter(schema, {}).write(
            self.data_folder,
            rows,
            content=DataFileContent.EQUALITY_DELETES,
            partition=Record(),
            equality_ids=[field.field_id for field in schema.fields],
        )
        return self._added(file)

    def commit(self, add: Sequence[Entry], drop: Sequence[ManifestFile] = (), operation: str = "append") -> None:
        """One commit that adds files, and removes all files of the manifests in `drop`."""
        self.add_snapshot(add, drop, operation)
        self.publish()

    def add_snapshot(self, add: Sequence[Entry], drop: Sequence[ManifestFile] = (), operation: str = "append") -> None:
        """Like `commit`, but writes only manifests. The manifest list and the metadata wait for `publish`."""
        metadata, snapshot_id = self._metadata, self._next_snapshot_id
        sequence = metadata["last-sequence-number"] = metadata["last-sequence-number"] + 1
        data = [entry for entry in add if entry.file.content == DataFileContent.DATA]
        deletes = [entry for entry in add if entry.file.content != DataFileContent.DATA]
        removed = [self._removed(entry) for manifest in drop for entry in manifest.fetch_manifest_entry(IO)]
        groups = ((data, ManifestContent.DATA), (deletes, ManifestContent.DELETES), (removed, ManifestContent.DATA))
        if drop or self._has_empty_manifest:
            dropped = {manifest.manifest_path for manifest in drop}
            self.manifests = [
                old
                for old in self.manifests
                if old.manifest_path not in dropped and (old.added_files_count or old.existing_files_count)
            ]
        self._has_empty_manifest = bool(removed)
        self.manifests[:0] = [self._manifest(entries, content, sequence) for entries, content in groups if entries]
        now = metadata["last-updated-ms"] = max(time.time_ns() // 1_000_000, metadata["last-updated-ms"] + 1)
        parent = metadata.get("current-snapshot-id")
        metadata.setdefault("snapshots", []).append(
            {
                "snapshot-id": snapshot_id,
                **({} if parent in (None, -1) else {"parent-snapshot-id": parent}),
                "sequence-number": sequence,
                "timestamp-ms": now,
                "manifest-list": str(self.root / "metadata" / f"snap-{snapshot_id}-0-{uuid.uuid4()}.avro"),
                "summary": _summary(operation, data, deletes, removed),
                "schema-id": self._schema.schema_id,
            }
        )
        metadata.setdefault("snapshot-log", []).append({"snapshot-id": snapshot_id, "timestamp-ms": now})
        metadata["current-snapshot-id"] = snapshot_id
        metadata["refs"] = {"main": {"snapshot-id": snapshot_id, "type": "branch"}}
        self.version += 1
        self._next_snapshot_id = _new_snapshot_id()

    def expire_snapshots(self, keep: int) -> None:
        for field in ("snapshots", "snapshot-log"):
            del self._metadata[field][:-keep]

    def publish(self) -> None:
        snapshot = self._metadata["snapshots"][-1]
        with write_manifest_list(
            2,
            IO.new_output(snapshot["manifest-list"]),
            snapshot["snapshot-id"],
            snapshot.get("parent-snapshot-id"),
            snapshot["sequence-number"],
            "deflate",
        ) as manifest_list:
            manifest_list.add_manifests(self.manifests)
        self.metadata_file = self.metadata_path(self.version)
        self.metadata_file.write_text(json.dumps(self._metadata, separators=(",", ":")))

    def metadata_path(self, version: int) -> Path:
        return self.root / "metadata" / f"{version:05}-{uuid.uuid4()}.metadata.json"

    def _added(self, file: DataFile) -> Entry:
        return self._encoded(ManifestEntry.from_args(status=ManifestEntryStatus.ADDED, data_file=file))

    def _removed(self, entry: ManifestEntry) -> Entry:
        entry.status, entry.snapshot_id = ManifestEntryStatus.DELETED, self._next_snapshot_id
        return self._encoded(entry)

    def _encoded(self, entry: ManifestEntry) -> Entry:
        buffer = io.BytesIO()
        self._entry_writer.write(BinaryEncoder(buffer), entry)
        return Entry(buffer.getvalue(), entry.data_file, entry.status)

    def _manifest_header(self, content: ManifestContent) -> tuple[bytes, Any]:
        """The bytes that start every manifest of this content, and the encoder of its entries."""
        file_type = data_file_with_partition(self._spec.partition_type(self._schema), 2)
        properties = {
            "schema": self._schema.model_dump_json(),
            "partition-spec": json.dumps([field.model_dump(mode="json") for field in self._spec.fields]),
            "partition-spec-id": str(self._spec.spec_id),
            "format-version": "2",
            "content": content.name.lower(),
            "avro.codec": "deflate",
        }
        path = self.root / "metadata" / f"{uuid.uuid4()}.header"
        entry_schema = manifest_entry_schema_with_data_file(2, file_type)
        empty = AvroOutputFile[ManifestEntry](
            IO.new_output(str(path)), entry_schema, "manifest_entry", None, properties
        )
        with empty:
            pass
        header = path.read_bytes()
        path.unlink()
        return header, empty.writer

    def _manifest(self, entries: Sequence[Entry], content: ManifestContent, sequence: int) -> ManifestFile:
        header, path = self._headers[content], self.root / "metadata" / f"{uuid.uuid4()}-m0.avro"
        deflate = zlib.compressobj(1, wbits=-zlib.MAX_WBITS)
        with path.open("wb") as file:
            file.write(header)
            encoder = BinaryEncoder(file)
            encoder.write_int(len(entries))
            encoder.write_bytes(deflate.compress(b"".join(entry.avro for entry in entries)) + deflate.flush())
            file.write(header[-_SYNC_MARKER_BYTES:])
        counts = {}
        for status in ManifestEntryStatus:
            rows = [entry.file.record_count for entry in entries if entry.status == status]
            counts[f"{status.name.lower()}_files_count"] = len(rows)
            counts[f"{status.name.lower()}_rows_count"] = sum(rows)
        return ManifestFile.from_args(
            2,
            manifest_path=str(path),
            manifest_length=path.stat().st_size,
            partition_spec_id=self._spec.spec_id,
            content=content,
            sequence_number=sequence,
            min_sequence_number=sequence,
            added_snapshot_id=self._next_snapshot_id,
            partitions=construct_partition_summaries(self._spec, self._schema, [e.file.partition for e in entries]),
            **counts,
        )


def _new_snapshot_id() -> int:
    return uuid.uuid4().int >> 65


def _summary(operation: str, data: list[Entry], deletes: list[Entry], removed: list[Entry]) -> dict[str, str]:
    counts = {
        "added-data-files": len(data),
        "added-records": sum(entry.file.record_count for entry in data),
        "added-files-size": sum(entry.file.file_size_in_bytes for entry in data + deletes),
        "added-delete-files": len(deletes),
        "deleted-data-files": len(removed),
    }
    return {"operation": operation} | {name: str(count) for name, count in counts.items() if count}
