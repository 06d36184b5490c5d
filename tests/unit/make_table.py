"""Writes the Iceberg table of the C++ tests. The core reads no Parquet, so each Parquet file gets a copy as text."""

import shutil
import sys
from pathlib import Path

import pyarrow.parquet as pq

from support import Table, spread


def rows(ids):
    return {"id": list(ids), "amount": [i * 10 for i in ids]}


def as_text(table):
    return "".join("\t".join(map(str, row.values())) + "\n" for row in table.to_pylist())


def main(root):
    shutil.rmtree(root, ignore_errors=True)
    table = Table(root, {"id": "long", "amount": "long"})

    def record(stage):
        (root / f"{stage}.version").write_text((root / "metadata" / "version-hint.text").read_text())
        (root / f"{stage}.expected").write_text(as_text(table.rows()))

    table.append(*map(rows, spread(range(60), 3)))
    record("first")
    table.append(*map(rows, spread(range(60, 100), 2)))
    record("appended")
    table.delete("id", [3, 4, 61])
    table.delete("id", [5, 62], how="equality")
    (root / "dropped.name").write_text(str(table.data_files[0].path.relative_to(root)))
    table.drop_files(table.data_files[:1])
    record("deleted")

    # The tests move the hint between stages, and a reader goes past one that names a file vN.
    for path in list(root.glob("metadata/v*.metadata.json")):
        path.rename(path.with_name(path.name.removeprefix("v")))
    for path in root.rglob("*.parquet"):
        stored = pq.read_table(path)
        ids = "\t".join(field.metadata[b"PARQUET:field_id"].decode() for field in stored.schema)
        Path(f"{path}.text").write_text(f"{ids}\n{as_text(stored)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
