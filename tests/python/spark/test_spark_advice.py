"""The advisor, on queries as Spark plans them."""

import pytest

from support.spark import people


@pytest.fixture
def lake(lake):
    lake.set({"lakedex.force": False})
    return lake


@pytest.mark.parametrize("using", ["iceberg", "delta", "csv"])
def test_advice_for_a_lookup_is_built_and_used(lake, using):
    table = lake.table(using, people(0, 60_000, 4))
    lake.sql(f"CREATE OR REPLACE TEMP VIEW named AS SELECT id AS `the id`, name FROM {table}")
    query = "SELECT name FROM named WHERE `the id` = 7 AND name != ';'"
    advice = lake.dex.advise([f"SELEKT 1; -- it's;\n{query};\nDROP TABLE {table}; -- done", lake.sql("SELECT 1")], 1e9)
    assert [skipped.number for skipped in advice.skipped] == [1, 3, 4]
    assert "SELEKT" in advice.skipped[0].problem
    (one,) = advice
    assert (one.queries, one.query_texts) == ([2], [f"-- it's;\n{query}"])
    (built,) = advice.create()
    lake.check(query, one.name, expected=[("name-7",)])
    if using != "csv":  # nothing counts its rows
        assert lake.dex.advise(query, 1e9) == []
        assert built.bytes == pytest.approx(one.estimated_bytes, rel=0.3)


def test_advice_for_a_join_spares_its_shuffles(lake):
    left, right = lake.table("parquet", people(0, 30_000)), lake.table(rows=people(0, 30_000))
    query = f"SELECT max(a.name), sum(b.amount) FROM {left} a JOIN {right} b USING (id)"
    assert lake.dex.advise(query, 1000) == []
    advice = lake.dex.advise(query, 1e9, engine="spark")
    assert [(one.definition["layout"], one.definition["buckets"]) for one in advice] == [("hash", 8)] * 2
    assert "hashpartitioning" not in lake.check(query, *(one.create().name for one in advice))


def test_what_if(lake):
    table = lake.table("parquet", people(0, 60_000, 4))
    query = f"SELECT name FROM {table} WHERE id = 7"
    forecast = lake.dex.what_if(lake.sql(query), table, "id", "name", name="maybe")
    assert (forecast.indexes_used, forecast.data_files, forecast.files_without) == (["maybe"], [], 4)
    assert forecast.estimated_speedup > 1
    useless = lake.dex.what_if(query, table, "city")
    assert (useless.indexes_used, len(useless.data_files)) == ([], 4)
    assert "NO_KEY_FILTER" in useless.text
    assert lake.dex.indexes().count() == 0
    assert lake.dex.create_index("i", table, "id", "name").bytes == pytest.approx(forecast.estimated_bytes, rel=0.3)


def test_the_size_of_a_list(lake):
    table = lake.table("parquet", "SELECT id, array(rand(1), rand(2)) AS pair FROM range(40000)")
    forecast = lake.dex.what_if(f"SELECT pair FROM {table} WHERE id = 7", table, "id", "pair")
    assert lake.dex.create_index("i", table, "id", "pair").bytes == pytest.approx(forecast.estimated_bytes, rel=0.3)
