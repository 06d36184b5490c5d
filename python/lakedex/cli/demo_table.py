"""The demo's table. This is the only module that needs the `demo` extra."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyiceberg.catalog.sql import SqlCatalog

_FILES = 4
# PyIceberg puts as many in one row group.
_ROWS_PER_FILE = 1_000_000
_ACTIONS = ("view", "search", "add to cart", "pay")
# Multiplying by a number coprime to the modulus gives each row its own id, far from its neighbours'.
_ID_MULTIPLIER, _ID_MODULUS = 618_033_989, 1_000_000_000


class DemoTable:
    """An Iceberg table of events under `folder`, written with PyIceberg's defaults. It is empty until `fill`."""

    def __init__(self, folder: str) -> None:
        self.rows = self.files = 0
        schema = self._next_rows(0).schema
        self.columns = len(schema)
        catalog = SqlCatalog("demo", uri=f"sqlite:///{folder}/catalog.db", warehouse=folder)
        catalog.create_namespace("lake")
        self._table = catalog.create_table("lake.events", schema)
        self.root = self._table.location()

    @staticmethod
    def id_of(row: int) -> int:
        return int(_ids(row, 1)[0])

    def size(self) -> int:
        return sum(file.stat().st_size for file in Path(self.root, "data").iterdir())

    def fill(self) -> None:
        self._append([_ROWS_PER_FILE] * _FILES)

    def append_row(self) -> int:
        """Commits one more row, and returns its id."""
        self._append([1])
        return self.id_of(self.rows - 1)

    def _append(self, rows_per_file: list[int]) -> None:
        with self._table.transaction() as transaction:
            for count in rows_per_file:
                transaction.append(self._next_rows(count))
                self.rows += count
                self.files += 1
        # The hint names the current metadata file, so that a reader with no catalog need not guess.
        version = Path(self._table.metadata_location).name.removesuffix(".metadata.json")
        Path(self.root, "metadata", "version-hint.text").write_text(version)

    def _next_rows(self, count: int) -> pa.Table:
        random = np.random.default_rng(self.rows)

        def numbered(text: str, distinct: int) -> pa.Array:
            return pc.binary_join_element_wise(text, pc.cast(random.integers(0, distinct, count), pa.string()), "")

        seconds = np.arange(self.rows, self.rows + count).astype("timedelta64[s]")
        return pa.table(
            {
                "id": _ids(self.rows, count),
                "time": np.datetime64("2025-01-01", "us") + seconds,
                "customer": numbered("customer ", 10**6),
                "action": pa.array(_ACTIONS).take(random.integers(0, len(_ACTIONS), count)),
                "page": numbered("/item/", 10**8),
                "amount": random.integers(100, 50_000, count) / 100,
                "session": numbered("s-", 10**12),
            }
        )


def _ids(first_row: int, count: int) -> NDArray[np.int64]:
    return (np.arange(count, dtype=np.int64) + first_row + 1) * _ID_MULTIPLIER % _ID_MODULUS
