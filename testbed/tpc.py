"""TPC-H and TPC-DS as folders of Parquet files, made by DuckDB's own generators."""

from __future__ import annotations

import math
import shutil
from collections.abc import Sequence
from pathlib import Path

import duckdb

from lakedex._arguments import literal
from lakedex._official import packaged_extension

_GENERATORS = {"tpch": "dbgen", "tpcds": "dsdgen"}


def _with_generator(suite: str) -> duckdb.DuckDBPyConnection:
    generator = packaged_extension(suite)
    if generator is None:
        raise RuntimeError(f"The generator is missing. Run: pip install duckdb-extension-{suite}=={duckdb.__version__}")
    con = duckdb.connect(config={"autoinstall_known_extensions": False})
    con.execute("SET enable_progress_bar = false")
    return con.execute(f"LOAD {literal(generator)}")


def queries_of(suite: str) -> list[str]:
    with _with_generator(suite) as con:
        return [text for (text,) in con.execute(f"SELECT query FROM {suite}_queries() ORDER BY query_nr").fetchall()]


def generate(suite: str, scale: float, folder: Path) -> Path:
    """Makes a folder for each table, unless they are there."""
    if folder.exists():
        return folder
    partial = folder.with_name(folder.name + "-partial")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir(parents=True)
    with _with_generator(suite) as con:
        con.execute(f"CALL {_GENERATORS[suite]}(sf = {scale})")
        for (table,) in con.execute("SHOW TABLES").fetchall():
            con.execute(f"COPY {table} TO {literal(partial / table)} (FORMAT parquet, FILE_SIZE_BYTES '64MB')")
    return partial.rename(folder)


def add_views(con: duckdb.DuckDBPyConnection, folder: Path) -> None:
    for table in folder.iterdir():
        con.execute(f"CREATE OR REPLACE VIEW {table.name} AS FROM read_parquet({literal(table / '*.parquet')})")


def are_equal(left: Sequence[Sequence[object]], right: Sequence[Sequence[object]]) -> bool:
    """Sums of doubles depend on the order of the rows, and so does the order of ties."""

    def is_close(one: object, other: object) -> bool:
        if isinstance(one, float) and isinstance(other, float):
            return math.isclose(one, other, rel_tol=1e-9) or (math.isnan(one) and math.isnan(other))
        return one == other

    def order(row: Sequence[object]) -> list[str]:
        return [f"{value:.6g}" if isinstance(value, float) else repr(value) for value in row]

    pairs = zip(sorted(left, key=order), sorted(right, key=order), strict=False)
    return len(left) == len(right) and all(is_close(*values) for rows in pairs for values in zip(*rows, strict=True))
