"""Damage and failures cost speed, or fail the query. They never cost rows."""

from pathlib import Path

import pytest

import lakedex
from support import flip_bit
from support.spark import final_plan, indexes_in
from testbed.spark import LAKEDEX_EXTENSION

LOOKUP = "SELECT name FROM {} WHERE id = 7"


@pytest.mark.parametrize(
    "harm", [lambda leaf: leaf.write_bytes(leaf.read_bytes()[::-1]), Path.unlink], ids=["garbled", "gone"]
)
def test_a_bad_leaf_gives_one_warning_and_the_tables_rows(lake, harm):
    table = lake.table()
    lake.dex.create_index("i", table, "id", "name")
    lake.set({"sql.files.ignoreCorruptFiles": True, "sql.files.ignoreMissingFiles": True})
    harm(next(lake.home.rglob("*.parquet")))
    for _ in range(2):
        lake.check(LOOKUP.format(table), expected=[("name-7",)])
    (warning,) = lake.warnings()
    assert "verify_index" in warning
    assert lake.dex.verify_index("i", repair=True).repaired
    lake.check(LOOKUP.format(table), "i", expected=[("name-7",)])


def test_a_leaf_that_goes_bad_after_planning_fails_the_query(lake):
    table = lake.table("parquet", "SELECT id, sha2(string(id), 512) AS name FROM range(0, 20000, 1, 1)")
    lake.dex.create_index("i", table, "id", "name")
    lake.set({"sql.files.ignoreCorruptFiles": True, "sql.files.ignoreMissingFiles": True})
    first, second = (lake.sql(f"SELECT max(name) FROM {table} WHERE id >= 0") for _ in range(2))
    for query in (first, second):
        query._jdf.queryExecution().executedPlan()
    leaf = next(lake.home.rglob("*.parquet"))
    flip_bit(leaf, leaf.stat().st_size // 2)
    with pytest.raises(Exception, match=r"is damaged\. Verify the index"):
        first.collect()
    leaf.unlink()
    with pytest.raises(Exception, match=r"is missing\. Verify the index"):
        second.collect()


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ({"lakedex.home": "nowhere://home"}, "nowhere"),
        ({"lakedex.cacheSize": "plenty"}, "plenty"),
        ({"lakedex.home": "unlinked:/home"}, "NoSuchMethodError"),
    ],
)
def test_a_failure_in_the_rule_leaves_the_plan(lake, setting, cause):
    lake.spark._jsc.hadoopConfiguration().set("fs.unlinked.impl", "example.UnlinkedFileSystem")
    table = lake.table()
    lake.dex.create_index("i", table, "id", "name")
    lake.set(setting)
    for _ in range(2):
        lake.check(LOOKUP.format(table), expected=[("name-7",)])
    (warning,) = lake.warnings()
    assert cause in warning


def test_a_home_without_an_atomic_create_is_refused(lake):
    lake.spark._jsc.hadoopConfiguration().set("fs.careless.impl", "example.CarelessFileSystem")
    lake.set({"lakedex.home": f"careless:{lake.home}"})
    with pytest.raises(lakedex.UnsupportedError, match="cannot create a file only if it is absent"):
        lake.dex.create_index("i", lake.table(), "id")


def test_an_unknown_spark_keeps_its_plans(lake):
    table = lake.table("parquet")
    lake.dex.create_index("i", table, "id", "name")
    query = LOOKUP.format(f"parquet.`{lake.root(table)}`")
    with lake.session_with("example.ExtensionsForAnotherSpark") as other:
        for _ in range(2):
            rows = other.sql(query)
            assert (rows.collect(), indexes_in(final_plan(rows))) == ([("name-7",)], [])
    (warning,) = lake.warnings()
    assert "is for Spark 2.4" in warning
    with lake.session_with(LAKEDEX_EXTENSION) as other:
        assert indexes_in(final_plan(other.sql(query))) == ["i"]
