"""Reads a table with `lakedex_scan`, as Arrow."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from lakedex._errors import UsageError, translated_errors
from lakedex._readers.sql import Sql, Term, identifier

if TYPE_CHECKING:
    import pyarrow as pa
    from duckdb import DuckDBPyConnection

_SETTINGS = tuple(f"lakedex_{name}" for name in ("enabled", "force", "only", "exclude", "guess_version"))
_ASK_SETTINGS = "SELECT " + ", ".join(f"current_setting('{name}')" for name in _SETTINGS)
_BATCH_ROWS = 16_384


class TableReader:
    """Each read has a cursor of its own, with the settings that the connection had at first."""

    def __init__(self, con: DuckDBPyConnection, source: str, snapshot: int | None) -> None:
        if isinstance(snapshot, bool) or not isinstance(snapshot, int | None):
            raise UsageError(f"snapshot_id must be an integer, not {type(snapshot).__name__}.")
        self._con = con
        self._scan = Sql(
            f"system.main.lakedex_scan(?{'' if snapshot is None else f', snapshot := {snapshot}'})", [source]
        )
        with translated_errors():
            (self._settings,) = con.execute(_ASK_SETTINGS).fetchall()
            described = con.execute(f"FROM {self._scan.text} LIMIT 0", self._scan.values).description or []
        self.columns = {column[0]: Term(Sql(identifier(column[0])), column[1]) for column in described}

    def schema(self, columns: Sequence[str]) -> pa.Schema:
        with self.batches(columns, None, 0) as batches:
            return batches.schema

    @contextmanager
    def batches(self, columns: Sequence[str], where: Sql | None, limit: int | None) -> Iterator[pa.RecordBatchReader]:
        """As in Iceberg's Arrow types, zoned times are in UTC, and UUIDs are bytes."""
        query = Sql.format(
            f"SELECT {{}} FROM {{}} WHERE {{}}{'' if limit is None else f' LIMIT {limit}'}",
            Sql(", ".join(map(self._selected, columns))),
            self._scan,
            where or Sql("true"),
        )
        with translated_errors(), self._con.cursor() as cursor:
            (defaults,) = cursor.execute(f"SET TimeZone = 'UTC'; {_ASK_SETTINGS}").fetchall()
            for name, value, default in zip(_SETTINGS, self._settings, defaults, strict=True):
                if value != default:
                    cursor.execute(f"SET {name} = ?", [value])
            yield cursor.execute(query.text, query.values).to_arrow_reader(_BATCH_ROWS)

    def _selected(self, name: str) -> str:
        column = identifier(name)
        has_uuid = "UUID" in str(self.columns[name].type)
        return f"replace_type({column}, NULL::UUID, NULL::BLOB) AS {column}" if has_uuid else column
