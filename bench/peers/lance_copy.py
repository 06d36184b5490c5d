"""Lance's own copy of a table."""

from __future__ import annotations

import shutil
from pathlib import Path

from bench.engines import stock
from bench.tables import CachedTable
from lakedex._arguments import literal


def lance_copy(table: CachedTable, *keys: str) -> Path:
    """Of all columns, with a B-tree on each key. It is kept, like the table."""
    import lance

    copy = table.root.with_name(f"{table.root.name}.lance")
    if len(list(copy.glob("_indices/*"))) < len(keys):
        shutil.rmtree(copy, ignore_errors=True)
        with stock() as con:
            batches = con.execute(f"FROM read_parquet({literal(table.root / 'data/*.parquet')})").to_arrow_reader(8192)
            dataset = lance.write_dataset(batches, str(copy))
        for key in keys:
            dataset.create_scalar_index(key, "BTREE")
    return copy
