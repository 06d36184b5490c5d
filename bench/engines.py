"""DuckDB with and without lakedex. Light on imports, since new processes are measured through it."""

from __future__ import annotations

import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

import duckdb

import lakedex
from lakedex._arguments import literal
from lakedex._official import load_reader

Connection: TypeAlias = duckdb.DuckDBPyConnection

INDEX = "by_key"


class BenchError(Exception):
    """A measurement cannot be made, or its answer is wrong."""


def stock() -> Connection:
    return _with_iceberg(duckdb.connect(config={"autoinstall_known_extensions": False}))


def indexed(home: Path | str) -> Connection:
    return _with_iceberg(lakedex.connect(config={"autoinstall_known_extensions": False}, home=home))


def iceberg_scan(metadata_file: Path | str) -> str:
    return f"iceberg_scan({literal(metadata_file)})"


def lakedex_scan(root: Path) -> str:
    return f"lakedex_scan({literal(root)})"


def timed(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def build_index(con: Connection, root: Path) -> float:
    """Creates the index on `id` that includes `name` and `amount`, and returns the time that took."""
    dex = lakedex.Lakedex(con)
    return timed(lambda: dex.create_index(INDEX, root, keys="id", include=["name", "amount"]))


def build_index_sql(root: Path) -> str:
    """The same as a statement, for another process."""
    return f"CALL lakedex_create_index('{INDEX}', {literal(root)}, keys := ['id'], include := ['name', 'amount'])"


def _with_iceberg(con: Connection) -> Connection:
    con.execute("SET enable_progress_bar = false")
    if not load_reader(con, "iceberg"):
        raise BenchError("The baseline is DuckDB's iceberg extension. In DuckDB, run: INSTALL avro; INSTALL iceberg")
    return con
