"""Spark may shift dates before 1582 and timestamps before 1900 when it reads them. DuckDB never does."""

from datetime import date

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import lakedex
from support import literal

WRITE_LEGACY = {
    f"sql.{kind}RebaseModeInWrite": "LEGACY" for kind in ("parquet.datetime", "parquet.int96", "avro.datetime")
}
ANCIENT_DATE = "SELECT 1 AS id, DATE '1500-01-01' AS at"


def duckdb_rows(con, sql):
    """And the indexes that gave them, which must be those of the table itself."""
    rows = con.execute(sql).fetchall()
    duck = lakedex.Lakedex(con)
    duck.disable()
    assert rows == con.execute(sql).fetchall()
    duck.enable()
    return rows, duck.explain(sql).indexes_used


@pytest.mark.parametrize(
    ("using", "rows", "part"),
    [
        ("parquet", ANCIENT_DATE, "at"),
        ("avro", ANCIENT_DATE, "at"),
        ("orc", ANCIENT_DATE, "at"),
        ("delta", "SELECT 1 AS id, named_struct('t', TIMESTAMP '1500-01-01') AS at", "at.t"),
    ],
    ids=["parquet", "avro", "orc", "delta"],
)
def test_each_engine_gets_its_own_ancient_values(lake, using, rows, part):
    lake.set(WRITE_LEGACY)
    table = lake.table(using, rows)
    query = f"SELECT substr(CAST(t.{part} AS STRING), 1, 10) FROM {{}} t WHERE id = 1"
    on_spark, on_duckdb = query.format(table), query.format(f"lakedex_scan({literal(lake.root(table))})")
    with lake.duckdb() as con:
        duck = lakedex.Lakedex(con)
        duck.create_index("i", lake.root(table), "id", '"at"')
        lake.check(on_spark, expected=[("1500-01-01",)])
        assert "another calendar" in lake.dex.why_not(on_spark)[0].message
        assert duckdb_rows(con, on_duckdb) == ([("1500-01-10",)], ["i"])

        assert lake.dex.refresh_index("i").files == 1
        lake.check(on_spark, "i", expected=[("1500-01-01",)])
        assert duckdb_rows(con, on_duckdb) == ([("1500-01-10",)], ["i"])
        assert duck.verify_index("i").problems == lake.dex.verify_index("i").problems == []


def test_sketches_and_merged_runs_keep_their_calendar(lake):
    lake.set(WRITE_LEGACY)
    table = lake.table("parquet", ANCIENT_DATE)
    lake.dex.create_index("sorted", table, "at", "id")
    lake.dex.create_index("bloom", table, kind="skipping", sketches={"at": "bloom"})
    lake.sql(f"INSERT INTO {table} VALUES (2, DATE '2026-01-01')")
    query = f"SELECT id FROM lakedex_scan({literal(lake.root(table))}) t WHERE t.at = DATE '1500-01-10'"
    with lake.duckdb() as con:
        duck = lakedex.Lakedex(con)
        for name in ("sorted", "bloom"):
            lake.dex.refresh_index(name)
            assert duck.describe_index(name).covered_files == 1
            assert lake.dex.optimize_index(name, "full").changed
            assert (lake.dex.describe_index(name).covered_files, duck.describe_index(name).covered_files) == (2, 0)
        assert duckdb_rows(con, query)[0] == [(1,)]
        duck.refresh_index("bloom", "full")
        assert lake.dex.describe_index("bloom").covered_files == 0


def test_an_index_serves_only_its_own_rebase_mode(lake):
    """The mode decides for the files of other writers, and of Spark 2."""
    pq.write_table(pa.table({"id": [1], "at": [date(1500, 1, 10)]}), lake.folder / "a.parquet")
    query = f"SELECT string(at) FROM parquet.`{lake.folder}/a.parquet` WHERE id = 1"
    lake.set({"sql.parquet.datetimeRebaseModeInRead": "LEGACY"})
    lake.dex.create_index("i", lake.folder / "a.parquet", "id", "at")
    lake.check(query, "i", expected=[("1500-01-01",)])
    lake.set({"sql.parquet.datetimeRebaseModeInRead": "CORRECTED"})
    lake.check(query, expected=[("1500-01-10",)])


def test_iceberg_has_one_calendar(lake):
    table = lake.table(rows=ANCIENT_DATE)
    lake.dex.create_index("i", table, "at", "id")
    lake.check_with_duckdb("SELECT id FROM {} t WHERE t.at = DATE '1500-01-01'", table, "i", [(1,)])
