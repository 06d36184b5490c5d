"""Whole rows by page, from the files that Spark writes and from others."""

import pyarrow.parquet as pq
import pytest

import lakedex
from support import fetch, literal, plain_connection
from support.pages import assert_by_page, varied_rows

ROWS = """
SELECT id * 7919 % 60000 AS id, md5(string(id)) AS text, int(id % 3) AS part, IF(id % 7 = 0, NULL, id / 8D) AS amount,
  id % 2 = 0 AS flag, decimal(id) / 3 AS price, date'1400-01-01' + int(id) AS day, timestamp_seconds(id * 1000) AS seen,
  IF(id % 5 = 0, NULL, sequence(id, id + id % 4)) AS tags,
  map('k', array(named_struct('a', id, 'b', string(id)))) AS ids,
  named_struct('city', concat('city-', id % 9), 'spot', named_struct('x', id, 'y', md5(string(-id)))) AS place
FROM range(0, 60000, 1, 1)
"""
WHERE = "id IN (0, 7, 7919, 31337, 59999)"


@pytest.fixture(autouse=True)
def old_calendar(lake):
    """A file says in its footer which calendar it has, and an excerpt must say the same."""
    lake.set({"sql.parquet.datetimeRebaseModeInWrite": "LEGACY"})


def check_fetch(lake, query):
    assert "by page" in lake.check(query, "i")
    assert_by_page(lake.dex.explain(query))


@pytest.mark.parametrize("using", ["iceberg-v2-deletes", "delta-vectors", "parquet"])
def test_whole_rows_and_parts_of_them(lake, using):
    table = lake.table(using, ROWS, partitioned_by="part")
    lake.dex.create_index("i", table, "id")
    if using != "parquet":
        lake.sql(f"DELETE FROM {table} WHERE id = 7")
    lake.sql(f"INSERT INTO {table} SELECT * FROM {table} WHERE id = 0")
    for select in ("*", "place.spot.y, part", "ids['k'], tags[1]"):
        check_fetch(lake, f"SELECT {select} FROM {table} WHERE {WHERE}")
    check_fetch(lake, f"SELECT count(*), max(text), sum(size(tags)) FROM {table} WHERE id < 2500")
    profile = lake.dex.explain(f"SELECT text FROM {table} WHERE id = 31337", profile=True)
    assert 0 < profile.bytes_read < profile.bytes
    assert lake.dex.verify_index("i").ok and not lake.warnings()


def test_renamed_and_added_columns(lake):
    for using in ("iceberg", "delta TBLPROPERTIES ('delta.columnMapping.mode' = 'name')"):
        table = lake.table(using, ROWS)
        lake.dex.create_index("i", table, "id", replace=True)
        lake.sql(f"ALTER TABLE {table} RENAME COLUMN text TO body")
        lake.sql(f"ALTER TABLE {table} ADD COLUMNS (text string, place.zip int)")
        for select in ("*", "text", "place.zip"):
            check_fetch(lake, f"SELECT {select} FROM {table} WHERE {WHERE}")


@pytest.mark.parametrize(("codec", "version"), [("snappy", "v1"), ("zstd", "v2"), ("lz4", "v2")])
def test_both_engines_fetch_from_spark_s_files(lake, codec, version):
    folder = lake.folder / "files"
    options = {"compression": codec, "parquet.writer.version": version, "parquet.page.row.count.limit": 3000}
    lake.sql(ROWS).drop("day", "seen").write.options(**options).parquet(str(folder))
    lake.dex.create_index("i", str(folder), "id")
    check_fetch(lake, f"SELECT * FROM parquet.`{folder}` WHERE {WHERE}")
    if codec == "lz4":
        return  # DuckDB does not read Hadoop's frames.
    query = f"FROM read_parquet({literal(folder / '*.parquet')}) WHERE {WHERE}"
    with lake.duckdb() as con, plain_connection() as plain:
        assert fetch(con, query) == fetch(plain, query)
        assert_by_page(lakedex.Lakedex(con).explain(query))


def test_files_of_pyarrow_with_maps_from_duckdb(lake):
    path = lake.folder / "files" / "one.parquet"
    path.parent.mkdir()
    pq.write_table(varied_rows(6000).drop_columns("seen"), path, data_page_size=2000, write_batch_size=64)
    with lake.duckdb() as con:
        lakedex.Lakedex(con).create_index("i", path.parent, "id")
    check_fetch(lake, f"SELECT * FROM parquet.`{path.parent}` WHERE id < 300")
