"""Tables written by Spark, Impala, Dremio, BigQuery and others, from ../shared/tables.

They were all moved, and some record remote locations. The connections have no extension that could reach one.
"""

import re
import shutil

import duckdb
import pytest

import lakedex
from support import fetch, literal, quoted
from support.public import FOLDER, TABLES

# DuckDB's Parquet reader refuses these two.
READABLE = [name for name in TABLES if not name.endswith(("hadoop_lz4_compressed", "byte_stream_split_extended_gzip"))]

# What the tests of the projects that wrote them expect, for tables that come with no file of expected rows.
UPSTREAM_ROWS = {
    "duckdb_bigquery": ["1 Alice 2024-01-01 10:00:00", "2 Bob 2024-02-01 11:30:00"],
    "duckdb_equality_deletes": ["4 d 2025-01-04", "5 e 2025-01-05"],
    "duckdb_equality_cross_partition": ["0 999 p0-k999", "1 100 p1-k100", "1 888 p1-k888"],
    "duckdb_v1_deprecated_fields": ["1 alpha 10", "2 beta 20", "3 alpha"],
    "duckdb_partition_timestamptz": ["2023-05-15 14:30:45+00 12345 click", "2023-08-22 09:15:20+00 67890 purchase"],
    "impala_eq_and_pos_deletes": [
        "1 str1 2020-12-01",
        "333333 str3 2024-01-25",
        "4 str4 2024-01-26",
        "5 str5 2024-01-27",
    ],
    "impala_equality_nulls": ["1 str1", "4 str4", "str5"],
    "impala_migrated_partitions": [f"{n} true 1 11 1.1 2.222 123.321 2022-02-22 impala" for n in (1, 2)],
}

pytestmark = pytest.mark.skipif(not TABLES, reason="needs the public tables in ../shared/tables")


@pytest.fixture
def lake(lake):
    lakedex.load(lake.con)  # which lends the ORC reader
    return lake


def copy_of(name, tmp_path):
    return shutil.copytree(FOLDER / TABLES[name]["path"], tmp_path / "table") / (TABLES[name].get("metadata") or "")


def column_types(con, scan):
    return {row[0]: row[1] for row in con.execute(f"DESCRIBE FROM {scan}").fetchall()}


@pytest.mark.parametrize("name", READABLE)
def test_rows_are_those_that_other_readers_saw(lake, tmp_path, name):
    entry, scan = TABLES[name], f"lakedex_scan({literal(copy_of(name, tmp_path))})"
    assert lake.con.execute(f"SELECT count(*) FROM {scan}").fetchone() == (entry["rows"],)
    lake.con.execute(f"CREATE TABLE ours AS SELECT COLUMNS(*)::VARCHAR FROM {scan}")
    assert lake.con.execute("SELECT count(*) FROM ours").fetchone() == (entry["rows"],)
    for version, count in entry.get("rows_by_version", {}).items():
        assert lake.con.execute(f"SELECT count(*) FROM {scan[:-1]}, snapshot := {version})").fetchone() == (count,)
    if entry["format"] == "hudi" and entry.get("upstream_result", {}).get("columns"):
        columns, rows = (entry["upstream_result"][part] for part in ("columns", "rows"))
        assert lake.con.execute(f"SELECT {', '.join(columns)} FROM {scan} ORDER BY ALL").fetchall() == list(
            map(tuple, rows)
        )
    if entry.get("expected"):
        casts = ", ".join(f"{quoted(column)}::{kind}::VARCHAR" for column, kind in column_types(lake.con, scan).items())
        theirs = f"SELECT {casts} FROM read_parquet({literal(FOLDER / entry['expected'])})"
        if name == "iceberg/impala_nested_orc":
            # The expected rows have an empty map where the ORC file, and Impala's Parquet twin of it, have NULL.
            nulls = f"SELECT id FROM {scan} WHERE nested_struct.g IS NULL AND nested_struct IS NOT NULL ORDER BY id"
            assert lake.con.execute(nulls).fetchall() == [(4,), (7,)]
            lake.con.execute("DELETE FROM ours WHERE id IN ('4', '7')")
        assert lake.con.execute(f"FROM ours EXCEPT ALL {theirs} LIMIT 3").fetchall() == []
    elif entry["name"] in UPSTREAM_ROWS:
        lines = lake.con.execute("SELECT concat_ws(' ', *COLUMNS(*)) FROM ours ORDER BY 1").fetchall()
        assert [line for (line,) in lines] == UPSTREAM_ROWS[entry["name"]]


@pytest.mark.parametrize("name", [name for name in READABLE if TABLES[name]["rows"]])
def test_index_gives_the_rows_of_a_full_scan(lake, tmp_path, name):
    source = copy_of(name, tmp_path)
    scan = f"lakedex_scan({literal(source)})"
    types = {column: kind for column, kind in column_types(lake.con, scan).items() if kind != "VARIANT"}
    keys = [
        quoted(column) for column, kind in types.items() if not kind.startswith(("STRUCT", "MAP")) and "[" not in kind
    ]
    if not keys:
        with pytest.raises((duckdb.InvalidInputException, duckdb.NotImplementedException), match="key"):
            lake.create("i", source, [quoted(next(iter(types)))])
        return
    selected = ", ".join(map(quoted, types))
    lake.con.execute(f"CREATE TABLE whole AS SELECT {selected} FROM {scan}")
    lake.set(force=True)
    for key in dict.fromkeys([keys[0], keys[-1]]):
        lake.create("i", source, [key], [quoted(column) for column in types if quoted(column) != key], replace=True)
        (value,) = lake.con.execute(f"SELECT min({key})::VARCHAR FROM whole").fetchone()
        where = f"{key} IS NULL" if value is None else f"{key} = {literal(value)}"
        query = f"SELECT COLUMNS(*)::VARCHAR FROM (SELECT {selected} FROM @t WHERE {where})"
        expected = fetch(lake.con, query.replace("@t", "whole"))
        assert expected.rows
        lake.check_answer(query.replace("@t", scan), expected)
    assert lake.verify().problems == []


# Their manifests give other sizes than the files have, so the engine's reader takes over.
MISSTATED_SIZES = {
    f"iceberg/duckdb_{name}"
    for name in ("partition_evolution", "name_mapping_readded", "partition_binary", "partition_timestamptz")
}


@pytest.mark.parametrize("name", [name for name in READABLE if TABLES[name]["rows"]])
def test_fetched_rows_are_those_of_a_full_scan(lake, tmp_path, name):
    source = copy_of(name, tmp_path)
    scan = f"lakedex_scan({literal(source)})"
    types = column_types(lake.con, scan)
    keys = [quoted(column) for column, kind in types.items() if not re.search(r"STRUCT|MAP|VARIANT|\[", kind)]
    lake.con.execute(f"CREATE TABLE whole AS FROM {scan}")
    lake.set(force=True)
    for key in keys[:1]:
        lake.create("i", source, [key])
        for (value,) in lake.con.execute(f"SELECT unnest([min({key}), max({key})])::VARCHAR FROM whole").fetchall():
            where = f"{key} IS NULL" if value is None else f"{key} = {literal(value)}"
            query = f"SELECT COLUMNS(*)::VARCHAR FROM (FROM @t WHERE {where})"
            plan = lake.check_answer(query.replace("@t", scan), fetch(lake.con, query.replace("@t", "whole")))
            assert ("cannot find" in plan.text) <= (name in MISSTATED_SIZES)
        assert lake.verify().problems == []


@pytest.mark.parametrize("name", [name for name in READABLE if TABLES[name]["rows"]])
def test_a_search_index_of_all_columns_gives_those_rows_too(lake, tmp_path, name):
    source = copy_of(name, tmp_path)
    scan = f"lakedex_scan({literal(source)})"
    types = {quoted(column): kind for column, kind in column_types(lake.con, scan).items() if "GEOMETRY" not in kind}
    lake.con.execute(f"CREATE TABLE whole AS FROM {scan}")
    lake.set(force=True)
    lake.search("i", source, list(types))
    assert lake.verify().problems == []
    for key in [key for key, kind in types.items() if not re.search(r"STRUCT|MAP|VARIANT|\[", kind)][:3]:
        for (value,) in lake.con.execute(f"SELECT max({key})::VARCHAR FROM whole HAVING count({key}) > 0").fetchall():
            query = f"SELECT COLUMNS(*)::VARCHAR FROM (FROM @t WHERE {key} = {literal(value)})"
            lake.check_answer(query.replace("@t", scan), fetch(lake.con, query.replace("@t", "whole")))


def test_compacted_logs_stand_in_for_missing_commits(lake, tmp_path):
    root = copy_of("delta/compacted-log-files-table", tmp_path)
    sql = f"FROM lakedex_scan({literal(root)})"
    expected = fetch(lake.con, sql)
    for version in range(16):
        (root / "_delta_log" / f"{version:020}.json").unlink()
    with lake.reopened() as fresh:
        assert fetch(fresh.con, sql) == expected
