"""Polars, PyIceberg and delta-rs get their own scans' rows through an index, and other readers get the files."""

import datetime as dt
import json
import os
import subprocess
import sys
import uuid
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake
from polars import col
from polars.testing import assert_frame_equal
from pyiceberg import expressions as iceberg
from pyiceberg.catalog import load_catalog

import lakedex
from support import people

FILES, ROWS = 3, 90
NAN = float("nan")
START = dt.datetime(2026, 1, 1, tzinfo=dt.timezone.utc)


def rows_of(file):
    """The first file has the multiples of 3. No bound rules a file out."""
    ids = range(file, ROWS, FILES)
    return pa.table(
        {
            "id": pa.array(ids, pa.int32()),
            "name": [None if i == 30 else f"it's {{{i:03}}} of those?" for i in ids],
            "price": pa.array([Decimal(i) / 4 for i in ids], pa.decimal128(9, 2)),
            "ratio": pa.array([NAN if i == 33 else i / 10 for i in ids], pa.float32()),
            "at": [START + dt.timedelta(seconds=i) for i in ids],
            "until": [dt.date.max if i == 36 else dt.date(2026, 1, 1) + dt.timedelta(i) for i in ids],
            "tags": [[f"tag-{i}", "all"] for i in ids],
            "owner": [{"number": i * 2, "label": f"owner-{i}"} for i in ids],
            "flag": [i % 2 == 0 for i in ids],
        }
    )


@pytest.fixture(scope="module")
def catalog(tmp_path_factory):
    made = load_catalog("local", uri="sqlite://", warehouse=f"file://{tmp_path_factory.mktemp('warehouse')}")
    made.create_namespace("db")
    return made


@pytest.fixture(scope="module")
def shop(catalog):
    table = catalog.create_table("db.shop", rows_of(0).schema)
    for file in range(FILES):
        table.append(rows_of(file))
    return table


@pytest.fixture(scope="module")
def dex(module_lake, shop):
    made = lakedex.Lakedex(module_lake.con)
    made.create_index("by_id", shop, "id")
    made.create_index("find", shop, ["name", "price", "at", "until", "tags", "owner"], text="name")
    module_lake.set(force=True)
    return made


@contextmanager
def only_the_first_file(table):
    """A scan of any other would fail."""
    paths = (task.file.file_path.removeprefix("file://") for task in table.scan().plan_files())
    others = {path: Path(path).read_bytes() for path in paths if pq.read_table(path)["id"][0].as_py() != 0}
    for path in others:
        os.remove(path)
    try:
        yield
    finally:
        for path, content in others.items():
            Path(path).write_bytes(content)


SERVED_ON_POLARS = [
    col("id") == 6,
    pl.lit(6) == col("id"),
    col("id").is_in([6, 9, 1000]),
    col("id").is_in(pl.Series([6, None]).implode(), nulls_equal=True),
    col("id").cast(pl.Int64).is_between(6, 6),
    (col("id") > 5) & (col("id") < 7) & (col("name").str.len_chars() > 1),
    pl.any_horizontal(col("id") == 6, col("name") == "it's {009} of those?"),
    col("id").eq_missing(6) & col("flag"),
    col("price") == Decimal("1.5"),
    col("at") == START + dt.timedelta(seconds=6),
    col("until") == dt.date.max,
    col("tags").list.contains("tag-6"),
    col("tags").list.first() == "tag-6",
    col("tags").list.eval(pl.element().is_in(["tag-6", "tag-9"])).list.any(),
    col("owner").struct.field("number") == 12,
    col("name").str.contains("'s {006} of", literal=True),
    col("name").str.contains(r"(?i)IT'S \{006\} of.*"),
    col("name").str.starts_with("it's {006} "),
    col("name").str.ends_with("{006} of those?"),
    col("name").str.contains_any(["s {006} of", "s {009} of"]),
]
OTHERS_ON_POLARS = [
    col("ratio") > 8,
    col("ratio") == 0.1,
    col("ratio") == 0.7,
    col("ratio") == NAN,
    col("ratio").is_between(8, float("inf")),
    col("ratio").fill_null(NAN) > 8,
    col("ratio").is_in([NAN, 0.5]),
    col("name").is_null() | ~col("flag"),
    col("name") != "it's {006} of those?",
    ~col("id").is_in([6]),
    (col("id") == 6) | (col("id") % 7 == 0),
    col("name").str.contains(r"\d{3}"),
    col("tags").list.get(-1) == "all",
    col("at").dt.second() == 6,
]


@pytest.mark.parametrize("test", SERVED_ON_POLARS, ids=range(len(SERVED_ON_POLARS)))
def test_a_filter_of_polars_reaches_the_index(dex, shop, test):
    expected = pl.DataFrame(shop.scan().to_arrow()).filter(test)
    with only_the_first_file(shop):
        assert_frame_equal(dex.to_polars(shop).filter(test).collect(), expected, check_row_order=False)
    assert len(expected) > 0


@pytest.mark.parametrize("test", OTHERS_ON_POLARS, ids=range(len(OTHERS_ON_POLARS)))
def test_other_filters_of_polars(dex, shop, test):
    expected = pl.DataFrame(shop.scan().to_arrow()).filter(test)
    assert_frame_equal(dex.to_polars(shop).filter(test).collect(), expected, check_row_order=False)
    assert len(expected) > 0


@pytest.mark.parametrize("engine", ["in-memory", "streaming"])
def test_queries_give_what_polars_own_scan_gives(dex, shop, engine):
    for query in [
        lambda rows: rows.select(pl.len()),
        lambda rows: rows.head(4).select(pl.len()),
        lambda rows: rows.filter(col("id") > 50).sort("id").head(3),
        lambda rows: rows.filter(col("id") == 1000).select("name"),
        lambda rows: rows.head(ROWS).filter(col("id") == 7).select("tags", "owner"),
        lambda rows: rows.filter(col("id") < 3).join(rows.select("id", "name"), on="id").sort("id"),
    ]:
        ours, theirs = (query(rows).collect(engine=engine) for rows in (dex.to_polars(shop), pl.scan_iceberg(shop)))
        assert_frame_equal(ours, theirs)


def sorted_rows(rows):
    return sorted(map(repr, rows.to_pylist()))


SERVED_ON_PYICEBERG = [
    "id = 6",
    "id IN (6, 9, 1000)",
    "NOT (id != 6 OR flag = false)",
    "id = 6 OR price = 2.25",
    "at = '2026-01-01T00:00:06+00:00'",
    "until = '9999-12-31'",
    "owner.number = 12",
    iceberg.StartsWith("name", "it's {006} "),
    iceberg.And(iceberg.In("id", [6, 9]), iceberg.NotIn("name", ["a", "b"])),
]


@pytest.mark.parametrize("test", SERVED_ON_PYICEBERG, ids=range(len(SERVED_ON_PYICEBERG)))
def test_a_filter_of_pyiceberg_reaches_the_index(dex, shop, test):
    expected = sorted_rows(shop.scan(test).to_arrow())
    with only_the_first_file(shop):
        assert sorted_rows(dex.scan(shop, test)) == expected != []


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"row_filter": "false"},
        {"row_filter": "ratio > 8"},
        {"row_filter": "ratio IN (0.1, 0.7) OR ratio >= 8.7"},
        {"row_filter": "ratio IS NAN OR name IS NULL"},
        {"row_filter": "NOT (ratio > 1)"},
        {"row_filter": "name NOT IN ('a', 'b')"},
        {"row_filter": "id < 5", "selected_fields": ("owner.label", "name")},
        {"row_filter": "ID = 5", "selected_fields": ("NAME",), "case_sensitive": False},
        {"row_filter": "ratio IS NAN", "limit": 1},
        {"row_filter": "id = 6", "limit": 0},
    ],
    ids=str,
)
def test_scans_give_what_pyicebergs_give(dex, shop, arguments):
    ours, theirs = dex.scan(shop, **arguments), shop.scan(**arguments).to_arrow()
    assert ours.column_names == theirs.column_names and sorted_rows(ours) == sorted_rows(theirs)


def test_an_earlier_snapshot(dex, shop):
    first = shop.history()[0].snapshot_id
    assert dex.scan(shop, "id IN (6, 7)", ("id",), snapshot_id=first).to_pylist() == [{"id": 6}]
    assert len(dex.to_polars(shop, snapshot_id=first).collect()) == ROWS // FILES
    assert dex.files(shop, "id = 7", snapshot=first) == []


def test_uuids(dex, catalog):
    keys = [uuid.UUID(int=i << 120) for i in (1, 200)]
    table = catalog.create_table("db.keys", pa.schema({"key": pa.uuid()}))
    table.append(pa.table({"key": pa.array([key.bytes for key in keys], pa.uuid())}))
    dex.create_index("by_key", table, "key")
    assert dex.scan(table, f"key = '{keys[1]}'").to_pylist() == [{"key": keys[1]}]
    assert dex.to_polars(table).filter(col("key") > keys[0].bytes).collect().rows() == [(keys[1].bytes,)]


@pytest.mark.parametrize(
    "arguments", [{"row_filter": "absent = 1"}, {"row_filter": "id ="}, {"row_filter": 7}, {"selected_fields": ["no"]}]
)
def test_wrong_arguments(dex, shop, arguments):
    with pytest.raises(lakedex.UsageError, match="row_filter and selected_fields"):
        dex.scan(shop, **arguments)


def test_a_delta_table_is_read_at_its_version_and_indexed_at_its_newest(lake, tmp_path):
    dex, root = lakedex.Lakedex(lake.con), tmp_path / "a 100% table"
    write_deltalake(root, rows_of(0))
    older = DeltaTable(root)
    write_deltalake(root, rows_of(1), mode="append")
    assert dex.create_index("i", older, "id").files == 2
    for table in (older, DeltaTable(root)):
        expected = table.to_pyarrow_dataset().to_table(filter=pc.field("id").isin([6, 7]))
        assert sorted_rows(dex.scan(table, "id IN (6, 7)", ("id", "name"))) == sorted_rows(expected.select([0, 1]))
        assert len(dex.to_polars(table).filter(col("id").is_in([6, 7])).collect()) == len(expected)
    assert [pq.read_table(path)["id"][0].as_py() for path in dex.files(table, "id = 7")] == [1]


@pytest.mark.parametrize(
    "where", ["name LIKE '%{006} of%'", "list_contains(tags, 'tag-6')", "owner.number = 12", "price = 1.5 OR id = 9"]
)
def test_files_of_a_search(dex, shop, where):
    assert [pq.read_table(path)["id"][0].as_py() for path in dex.files(shop, where)] == [0]


def test_files_are_those_with_a_match_and_those_that_no_index_covers(lake, indexed):
    dex = lakedex.Lakedex(lake.con)
    lake.search("find", indexed, ["name"])

    def ids_in(where):
        return [pq.read_table(path)["id"].to_pylist() for path in dex.files(indexed.root, where)]

    for where in ("id = 7", "id IN (7, 10, 5000)", "name = 'name-297' AND amount >= 0"):
        (ids,) = ids_in(where)
        assert {7, 297} & set(ids), where
    assert len(ids_in("id = 7 OR id = 8")) == 2 and len(ids_in("city <> ''")) == 3
    indexed.append(people([0, 1000]))
    assert len(ids_in("id = 7")) == 2 and ids_in("id = 500") == [[0, 1000]]
    dex.disable()
    assert len(ids_in("id = 7")) == 4
    command = [sys.executable, "-m", "lakedex", "files", indexed.root, "--where", "id = 7", "--home", lake.home]
    listed = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    assert len(listed) == 2 and listed == json.loads(subprocess.check_output([*command, "--json"]))
    with pytest.raises(lakedex.UsageError, match="absent"):
        dex.files(indexed.root, "absent = 1")


def test_files_does_not_guess_a_version(no_guessing, lake, shop):
    with pytest.raises(lakedex.UsageError, match="Only its catalog knows"):
        lakedex.Lakedex(lake.con).files(shop.location(), "id = 7")
