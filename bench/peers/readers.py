"""How each peer answers a query. Each imports its package only when it is opened, so that memory is its own."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeAlias

import pyarrow as pa

from bench.engines import Connection, iceberg_scan, indexed, stock
from bench.queries import Fetch, Query, through
from lakedex._arguments import literal

Opened: TypeAlias = Callable[[], Fetch]
"""Gives each thread its way to query."""


def _duckdb(con: Connection, source: str) -> Opened:
    return lambda: through(con.cursor(), source)


def _iceberg_scan(metadata: Path, _prepared: Path) -> Opened:
    return _duckdb(stock(), iceberg_scan(metadata))


def _lakedex(metadata: Path, home: Path) -> Opened:
    return _duckdb(indexed(home), iceberg_scan(metadata))


def _sorted_copy(_metadata: Path, copy: Path) -> Opened:
    return _duckdb(stock().execute("SET GLOBAL parquet_metadata_cache = true"), f"read_parquet({literal(copy)})")


def _in_memory(_metadata: Path, copy: Path) -> Opened:
    return _duckdb(stock().execute(f"CREATE TABLE t AS FROM {literal(copy)}; CREATE INDEX art ON t (id)"), "t")


def through_lance(address: str, storage_options: dict[str, str] | None = None) -> Fetch:
    import lance

    dataset = lance.dataset(address, storage_options=storage_options)

    def fetch(query: Query) -> pa.Table:
        return dataset.to_table(columns=None if query.select == "*" else query.select.split(", "), filter=query.where)

    return fetch


def _lance(_metadata: Path, copy: Path) -> Opened:
    fetch = through_lance(str(copy))
    return lambda: fetch


def _polars(metadata: Path, _prepared: Path) -> Opened:
    import polars

    def fetch(query: Query) -> pa.Table:
        wanted = polars.scan_iceberg(str(metadata)).filter(polars.sql_expr(query.where))
        return wanted.select(query.select.split(", ")).collect().to_arrow()

    return lambda: fetch


def _clickhouse(metadata: Path, _prepared: Path) -> Opened:
    from chdb import session

    # It reads only files under its working folder.
    os.chdir(metadata.parents[2])

    def fetch(connection: session.Session, query: Query) -> pa.Table:
        return connection.query(query.on(f"icebergLocal({literal(metadata.parents[1])})"), "ArrowTable")

    return lambda: partial(fetch, session.Session())


READERS: dict[str, Callable[[Path, Path], Opened]] = {
    "iceberg_scan": _iceberg_scan,
    "clickhouse": _clickhouse,
    "polars": _polars,
    "sorted": _sorted_copy,
    "lance": _lance,
    "memory": _in_memory,
    "lakedex": _lakedex,
}
"""Each takes the table's metadata file, and what was prepared for the peer."""
