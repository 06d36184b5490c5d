"""Finds DuckDB's own extensions on this machine. Nothing is downloaded."""

from __future__ import annotations

import importlib.util
from pathlib import Path
from typing import TYPE_CHECKING

from lakedex._arguments import literal

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


_NEEDS = {"iceberg": ("avro", "iceberg"), "delta": ("delta",)}


def load_reader(con: DuckDBPyConnection, table_format: str) -> bool:
    """Makes `iceberg_scan` or `delta_scan` available, if DuckDB or pip (duckdb-extension-NAME) has installed it."""
    installed = {
        name for (name,) in con.execute("SELECT extension_name FROM duckdb_extensions() WHERE installed").fetchall()
    }
    found = {
        name: name if name in installed else packaged_extension(name) for name in ("httpfs", *_NEEDS[table_format])
    }
    if not all(found[name] for name in _NEEDS[table_format]):
        return False
    for extension in filter(None, found.values()):
        con.execute(f"LOAD {literal(extension)}")
    return True


def load_packaged(con: DuckDBPyConnection, name: str) -> None:
    """Loads pip's copy of httpfs or azure, if there is one. DuckDB loads its own when a URL needs it."""
    if packaged := packaged_extension(name):
        con.execute(f"LOAD {literal(packaged)}")


def packaged_extension(name: str) -> str | None:
    """The file in the package duckdb-extension-NAME, if pip has installed that for this version of DuckDB."""
    import duckdb

    package = importlib.util.find_spec(f"duckdb_extension_{name}")
    if package is None or package.origin is None:
        return None
    file = Path(package.origin).parent / "extensions" / f"v{duckdb.__version__}" / f"{name}.duckdb_extension"
    return str(file) if file.exists() else None
