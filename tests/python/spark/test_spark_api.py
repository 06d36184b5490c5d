"""The calls in Python and Scala, and Hyperspace's."""

import pytest

import lakedex
from lakedex.hyperspace import (
    BloomFilterSketch,
    DataSkippingIndexConfig,
    Hyperspace,
    IndexConfig,
    MinMaxSketch,
    ZOrderCoveringIndexConfig,
)
from support.spark import people


@pytest.mark.parametrize("program", ["lakedexApi", "hyperspaceApi"])
def test_scala(lake, program):
    """The programs assert what each call gives."""
    folder = str(lake.folder / "files")
    lake.sql(people()).write.parquet(folder)
    lake.set({"lakedex.enabled": False, "lakedex.force": False, "hyperspace.index.numBuckets": 200})
    getattr(lake.spark._jvm.example.Programs, program)(lake.spark._jsparkSession, folder)
    assert lake.dex.indexes().count() == 2


def test_hyperspace_in_python(lake, capsys):
    table, hs = lake.table(), Hyperspace(lake.spark)
    lake.set({"lakedex.home": "", "hyperspace.system.path": lake.folder / "old", "hyperspace.index.numBuckets": 5})
    lake.set({"lakedex.force": False})
    frame = lake.spark.table(table)
    hs.createIndex(frame, IndexConfig("hashed", ["id"], ["name"]))
    hs.createIndex(frame, ZOrderCoveringIndexConfig("curved", ["amount", "city"], ["name"]))
    hs.createIndex(frame, DataSkippingIndexConfig("sketched", MinMaxSketch("id"), BloomFilterSketch("name", 0.01, 9)))
    listed = hs.index("HASHED").first()
    assert (listed.indexedColumns, listed.includedColumns, listed.numBuckets) == (["id"], ["name"], 5)
    assert listed.indexLocation.startswith(str(lake.folder / "old"))
    for condition, index in {"id = 2": "hashed", "amount = 3": "curved", "name = 'name-2'": "sketched"}.items():
        lake.check(f"SELECT name FROM {table} WHERE {condition}", index, expected=[("name-2",)])
    hs.whyNot(frame.filter("id = 2"), "curved")
    assert capsys.readouterr().out.startswith("curved: NO_KEY_FILTER")
    hs.refreshIndex("hashed")
    hs.optimizeIndex("hashed")
    hs.cancel("hashed")
    assert [version.operation for version in lake.dex.history("hashed")] == ["create", "refresh"]


def test_records_equal_duckdbs(lake):
    table = lake.table()
    lake.dex.create_index("i", table, "id", "name", layout="hash", buckets=2)
    lake.dex.create_index("s", table, kind="skipping", sketches={"name": ["bloom", "minmax"]})
    with lake.duckdb() as con:
        duck = lakedex.Lakedex(con)
        for name in "is":
            assert lake.dex.describe_index(name) == duck.describe_index(name)
            assert lake.dex.history(name) == duck.history(name)
        assert lake.dex.status() == duck.status()
        assert lake.dex.analyze(table, "id") == duck.analyze(lake.root(table), "id")
        assert [row.asDict() for row in lake.dex.indexes(table).collect()] == list(map(vars, duck.indexes()))


def test_explain_works_while_disabled(lake):
    table = lake.table()
    lake.dex.create_index("i", table, "id", "name")
    query = f"SELECT name FROM {table} WHERE id = 7"
    with lake.disabled():
        explained = lake.dex.explain(query, profile=True)
        assert [(reason.index, reason.code) for reason in lake.dex.why_not(query)] == [("i", "DISABLED")]
    assert (explained.indexes_used, explained.data_files, explained.files_without) == (["i"], [], 3)
    assert 0 < explained.bytes_read <= explained.bytes < explained.bytes_without
    assert "LakedexScan" in explained.plan and "LakedexScan" not in explained.plan_without
    assert "Operators only with indexes: LakedexScan i\n" in explained.text
    (reason,) = lake.dex.why_not("SELECT 1")
    assert reason.code == "NO_INDEX" and str(lake.home) in reason.message


def test_quoted_columns_and_chosen_partitions(lake):
    table = lake.table(rows="SELECT id AS `odd.name`, id % 3 AS part FROM range(30)", partitioned_by="part")
    assert lake.dex.create_index("i", table, "`odd.name`", partitions="part IN (0, 1 + 0)").files == 2
    assert "data files: 1" in lake.check(f"SELECT part FROM {table} WHERE `odd.name` < 9", "i")


def test_errors_name_the_cause(lake):
    table, dex = lake.table(), lake.dex
    for kind, message, call in (
        (lakedex.NotFoundError, "no index named", lambda: dex.refresh_index("absent")),
        (lakedex.NotFoundError, "no table", lambda: dex.create_index("i", "lake.db.absent", "id")),
        (lakedex.NotFoundError, "absent", lambda: dex.create_index("i", lake.folder / "absent", "id")),
        (lakedex.UsageError, "Did you mean", lambda: dex.create_index("i", table, "nmae")),
        (lakedex.UsageError, "without filters", lambda: dex.create_index("i", lake.spark.table(table).limit(1), "id")),
        (lakedex.UsageError, "buckets", lambda: dex.create_index("i", table, "id", layout="hash", buckets="many")),
        (lakedex.UsageError, "source must be", lambda: dex.create_index("i", 5, "id")),
        (lakedex.UsageError, "mode", lambda: dex.refresh_index("i", "fast")),
        (lakedex.UsageError, "absent", lambda: dex.explain("SELECT * FROM absent")),
        (lakedex.UsageError, "this one writes", lambda: dex.explain(f"DELETE FROM {table}", profile=True)),
        (lakedex.UnsupportedError, "lower", lambda: dex.create_index("i", table, "lower(name)")),
        (lakedex.UnsupportedError, "needs DuckDB", dex.usage),
        (lakedex.UnsupportedError, "no record of usage", dex.advise),
        (lakedex.UsageError, "advises for Spark", lambda: dex.advise("SELECT 1", engine="duckdb")),
        (lakedex.UsageError, "negative", lambda: dex.advise("SELECT 1", -1)),
        (lakedex.UsageError, "reads no table", lambda: dex.what_if("SELECT 1", table, "id")),
        (lakedex.UnsupportedError, "only for 3.5, 4.", lambda: lakedex.spark_jar("3.1.2")),
    ):
        with pytest.raises(kind, match=message):
            call()
    assert dex.indexes().count() == 0


@pytest.mark.parametrize("name", ["lake.db.nope", "default.nope", "nope"])
def test_a_missing_table_is_named(lake, name):
    with pytest.raises(lakedex.NotFoundError, match=f"catalogs have no table '{name}'"):
        lake.dex.create_index("i", name, "id")


@pytest.mark.parametrize("using", ["iceberg", "delta"])
def test_a_purge_counts_and_an_audit_proves_it(lake, using):
    table = lake.table(using, "SELECT id, concat('name-', id) AS name FROM range(0, 20, 1, 2)")
    lake.dex.create_index("i", table, "id")
    assert [found.matches for found in lake.dex.audit(table, "name = 'name-7'")] == [1]
    lake.sql(f"DELETE FROM {table} WHERE id IN (7, 8)")
    assert "purge" in lake.dex.status()[0].due
    assert [change.rows for change in lake.dex.purge_table(table)] == [2]
    assert [found.matches for found in lake.dex.audit(table, "name = 'name-7'")] == [0]
