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


@pytest.mark.parametrize("builder", ["spark", "duckdb"])
def test_an_engine_keeps_the_runs_of_the_other_and_erases_from_them(lake, builder):
    lake.set(WRITE_LEGACY)
    rows = "SELECT /*+ COALESCE(1) */ id, DATE '1500-01-01' AS at, concat('name-', id) AS name FROM range(3)"
    table = lake.table("delta TBLPROPERTIES ('delta.enableDeletionVectors' = 'true')", rows)
    root, query = lake.root(table), "SELECT name FROM {} t WHERE id > 0"
    with lake.duckdb() as con:
        duck = lakedex.Lakedex(con)
        owner, other = (lake.dex, duck) if builder == "spark" else (duck, lake.dex)
        owner.create_index("i", root, "id", ['"at"', "name"])
        assert not other.optimize_index("i", "full").changed
        lake.sql(f"DELETE FROM {table} WHERE id = 1")
        assert [found.matches for found in other.audit(root, "name = 'name-1'")] == [1]
        assert other.purge_index("i", dry_run=True).rows == other.purge_table(root)[0].rows == 1
        assert [found.matches for found in other.audit(root, "name = 'name-1'")] == [0]
        assert (owner.describe_index("i").covered_files, other.describe_index("i").covered_files) == (1, 0)
        assert owner.verify_index("i").problems == []
        if builder == "spark":
            lake.check(query.format(table), "i", expected=[("name-2",)])
        else:
            assert duckdb_rows(con, query.format(f"lakedex_scan({literal(root)})")) == ([("name-2",)], ["i"])


def test_duckdb_keeps_and_purges_what_only_spark_reads_of_plain_files(lake):
    """INT96 has a time zone only in Spark, and the engines' parsers of CSV differ."""
    lake.set({"sql.parquet.outputTimestampType": "INT96"})
    rows = "SELECT TIMESTAMP '2020-01-01' AS at, id FROM range(0, 2, 1, 2)"
    for using in ("parquet", "csv"):
        table = lake.table(using, rows)
        lake.dex.create_index(using, table, "at", "id")
        min(lake.root(table).glob("part-*")).unlink()
        lake.sql(f"REFRESH TABLE {table}")
        with lake.duckdb() as con:
            duck = lakedex.Lakedex(con)
            assert using == "csv" or not duck.optimize_index(using, "full").changed
            assert duck.purge_table(lake.root(table))[0].changed
        assert lake.dex.describe_index(using).rows == 1
        lake.check(f"SELECT id FROM {table} WHERE at = TIMESTAMP '2020-01-01'", using, expected=[(1,)])
