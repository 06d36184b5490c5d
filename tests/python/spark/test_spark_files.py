"""Plain files, through Spark's own readers."""

import pyarrow as pa
import pytest
from pyarrow import orc

import lakedex
from support.spark import people

OPTIONS = {"csv": {"header": True, "inferSchema": True}}


@pytest.mark.parametrize("kind", ["parquet", "orc", "avro", "csv", "json"])
def test_appended_and_removed_files(lake, kind):
    folder, options = lake.folder / "files", OPTIONS.get(kind, {})

    def write(rows):
        lake.sql(rows).write.format(kind).options(**options).partitionBy("city").mode("append").save(str(folder))

    def table():
        return lake.spark.read.format(kind).options(**options).load(str(folder))

    def query():
        return table().filter("id % 100 < 5 AND id >= 0 AND city != 'city-2'").select("id", "name", "city")

    write(people(0, 20_000, 2))
    lake.dex.create_index("i", table(), "id", "name")
    assert "data files: 0" in lake.check(query, "i")
    min((folder / "city=city-1").glob("part-*")).unlink()
    write(people(20_000, 20_001, 1))
    assert "data files: 1" in lake.check(query, "i")
    assert lake.dex.refresh_index("i").files == 1
    assert "data files: 0" in lake.check(query, "i")
    assert lake.dex.verify_index("i").problems == []


def write_orc(folder, name, **columns):
    folder.mkdir(exist_ok=True)
    orc.write_table(pa.table({column: [value] for column, value in columns.items()}), folder / f"{name}.orc")


def test_orc_files_with_the_names_that_hive_made_up(lake):
    write_orc(folder := lake.folder / "files", "a", _col0=1, _col1=2)

    def query(schema):
        return lambda: lake.spark.read.schema(schema).orc(str(folder)).filter("_col1 > 0").select("_col0", "_col1")

    lake.dex.create_index("i", folder, "_col1", "_col0")
    lake.check(query("_col0 long, _col1 long"), "i", expected=[(1, 2)])
    lake.check(query("_col1 long, _col0 long"), expected=[(2, 1)])
    write_orc(folder, "b", _col0=3, _col1=4, _col2=5)
    wider = query("_col0 long, _col1 long, _col2 long")
    assert "data files: 1" in lake.check(wider, "i", expected=[(1, 2), (3, 4)])
    assert lake.dex.refresh_index("i").files == 1
    assert "data files: 0" in lake.check(wider, "i", expected=[(1, 2), (3, 4)])


def test_orc_files_with_and_without_names(lake):
    write_orc(folder := lake.folder / "files", "a", id=1, n=2)
    write_orc(folder, "b", _col0=3, _col1=4)
    table = lambda: lake.spark.read.schema("id long, n long").orc(str(folder)).filter("n > 0")  # noqa: E731
    lake.dex.create_index("i", folder, "n", "id")
    lake.check(table, expected=[(1, 2), (3, 4)])
    assert "by position" in lake.dex.why_not(table())[0].message
    with lake.duckdb() as con:
        assert lakedex.Lakedex(con).verify_index("i").problems == []


def test_orc_columns_that_are_matched_by_position(lake):
    write_orc(folder := lake.folder / "files", "a", id=1, n=2)

    def query():
        return lake.spark.read.schema("id long, n long").orc(str(folder)).filter("n > 0")

    lake.spark.conf.set("orc.force.positional.evolution", "true")
    try:
        lake.dex.create_index("i", folder, "n", "id")
        lake.check(query, "i", expected=[(1, 2)])
        write_orc(folder, "b", n=3, id=4)
        lake.dex.refresh_index("i")
        lake.check(query, expected=[(1, 2), (3, 4)])
    finally:
        lake.spark.conf.unset("orc.force.positional.evolution")
    lake.check(query, "i", expected=[(1, 2), (4, 3)])


def test_text_that_is_read_another_way_uses_no_index(lake):
    folder = lake.folder / "files"
    folder.mkdir()
    (folder / "a.csv").write_text("id,name\n1,NA\n2,b\n")
    options = {"header": True, "inferSchema": True}
    lake.dex.create_index("i", folder, "id", "name", format="csv", options=options)

    def query(**more):
        return lambda: lake.spark.read.options(**options, **more).csv(str(folder)).filter("id = 1")

    lake.check(query(), "i", expected=[(1, "NA")])
    lake.check(query(nullValue="NA"), expected=[(1, None)])


def test_globs_file_lists_and_given_schemas(lake):
    folder = lake.folder / "files"
    lake.sql(people()).write.parquet(str(folder))
    lake.dex.create_index("i", folder, "id", "name")
    some = [str(path) for path in sorted(folder.glob("*.parquet"))[:2]]
    for paths in ([str(folder / "*.parquet")], some):
        lake.check(lambda paths=paths: lake.spark.read.parquet(*paths).filter("id < 9").select("name"), "i")
    lake.set({"sql.caseSensitive": True})
    lake.check(lambda: lake.spark.read.schema("id long, NAME string").parquet(str(folder)).filter("id = 1"))


def test_a_default_value_is_not_taken_for_null(lake):
    table = lake.table("parquet")
    lake.sql(f"ALTER TABLE {table} ADD COLUMN rank int DEFAULT 5")
    lake.sql(f"INSERT INTO {table} VALUES (1, 'new', 0, '', 6)")
    lake.dex.create_index("i", lake.root(table), "id", "rank")
    lake.check(f"SELECT rank FROM {table} WHERE id = 1", expected=[(5,), (6,)])
