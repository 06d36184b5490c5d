"""Plain files, through Spark's own readers."""

import pytest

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


@pytest.mark.parametrize(("kind", "text"), [("csv", "1,a\nx,b\n"), ("json", '{"id": 1}\n{"id": "x"}\n')])
def test_a_malformed_line_is_refused(lake, kind, text):
    folder = lake.folder / "files"
    folder.mkdir()
    (folder / f"a.{kind}").write_text(text)
    table = lake.spark.read.schema("id int, name string").format(kind).load(str(folder))
    with pytest.raises(lakedex.StorageError, match=rf"a\.{kind}' has a malformed record.*x.*Correct the file"):
        lake.dex.create_index("i", table, "id", "name")
    assert lake.dex.indexes().count() == 0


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
