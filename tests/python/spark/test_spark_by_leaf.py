"""Large scans and upkeep, which the driver plans by leaf or by key range. `driverPages` makes small tables count."""

import json

import pytest

import lakedex
from support import literal
from support.folders import flip_bit
from support.spark import people

KEYS = """
    IF(id % 50 = 0, NULL, concat(element_at(array('é', 'z', '😀'), int(id % 3) + 1), id % 2)) AS word,
    element_at(array(double('NaN'), -0.0D, 0.0D, -1.5D, NULL), int(id % 5) + 1) AS real,
    CAST(hash(id) % 100 AS decimal(38, 0)) * 1000000000000000000 AS wide"""


@pytest.fixture(autouse=True)
def by_leaf(lake):
    lake.set({"lakedex.driverPages": 0})


def shuffled_bytes(lake, work):
    context = lake.spark.sparkContext._jsc.sc()

    def total():
        context.listenerBus().waitUntilEmpty()
        return context.statusStore().executorSummary("driver").totalShuffleWrite()

    before = total()
    work()
    return total() - before


def newest_entry(lake):
    return json.loads(max(lake.home.glob("indexes/*/log/*.json")).read_text())


@pytest.mark.parametrize("layout", ["sorted", "hash", "zorder"])
def test_an_index_through_its_life(lake, layout):
    table = lake.table("iceberg-v2-deletes", people(0, 6000), partitioned_by="city")
    keys = ["id", "amount"] if layout == "zorder" else "id"
    lake.dex.create_index("i", table, keys, "name", layout=layout, buckets=3 if layout == "hash" else None)
    lake.sql(f"INSERT INTO {table} {people(3000, 7000)}")
    lake.dex.refresh_index("i")
    lake.sql(f"DELETE FROM {table} WHERE id % 7 = 0")
    assert newest_entry(lake)["requires"] == ["own-directories"]

    def check():
        assert "by leaf" in lake.check(f"SELECT id, name, city FROM {table} WHERE id BETWEEN 1500 AND 4500", "i")
        lake.check_with_duckdb("SELECT name FROM {} WHERE id IN (7, 8, 4000)", table, "i", names(8, 4000, 4000))

    check()
    assert (shuffled_bytes(lake, lambda: lake.dex.optimize_index("i", "full")) > 0) == (layout == "zorder")
    assert shuffled_bytes(lake, lambda: lake.dex.purge_index("i")) == 0
    check()
    lake.set({"lakedex.batchRows": 5000})
    with lake.duckdb() as con:
        assert lakedex.Lakedex(con).verify_index("i").problems == lake.dex.verify_index("i").problems == []
        (entries,) = con.execute(f"SELECT count(*) FROM {literal(lake.home / '**/*.parquet')}").fetchone()
    assert entries == lake.spark.table(table).count()
    if layout == "hash":
        plan = lake.check(f"SELECT a.name, b.name FROM {table} a JOIN {table} b USING (id)", "i")
        assert "by leaf" in plan and "Exchange" not in plan


def names(*ids):
    return [(f"name-{id}",) for id in ids]


def test_a_merge_by_key_range_keeps_every_entry_in_order(lake):
    """DuckDB's leaves are small, so that its runs have several."""
    rows = f"SELECT id, {KEYS} FROM range({{}}, {{}}, 1, 1)"
    table = lake.table("parquet", rows.format(0, 130_000))
    with lake.duckdb() as con:
        duck = lakedex.Lakedex(con)
        duck.create_index("i", lake.root(table), ["word", "real", "wide"], "id")
        lake.sql(f"INSERT INTO {table} {rows.format(130_000, 390_000)}")
        duck.refresh_index("i")
        assert shuffled_bytes(lake, lambda: lake.dex.optimize_index("i", "full")) == 0
        assert duck.verify_index("i").problems == []
        (run,) = newest_entry(lake)["body"]["runs"]
        leaves = sorted(lake.home.rglob(f"{run['stem']}-*.parquet"), key=lambda leaf: int(leaf.stem.split("-")[-1]))
        assert len(leaves) > 1
        stored = f"SELECT word, real + 0 AS real, wide FROM read_parquet({[str(leaf) for leaf in leaves]})"
        con.execute("SET threads = 1")
        assert con.execute(f"SELECT list(t) = list(t ORDER BY word, real, wide) FROM ({stored}) t").fetchone() == (
            True,
        )


def test_executors_apply_equality_deletes(lake):
    rows = "SELECT id, concat('n', id % 9) AS name, decimal(id % 4) AS d, id % 3 * 1.0D AS x FROM range({}, {}, 1, 1)"
    table = lake.table(rows=rows.format(0, 3000))
    lake.dex.create_index("i", table, "id", ["name", "d", "x"])
    for deleted in ("SELECT id FROM range(0, 3000, 7)", "SELECT 'n1' AS name, decimal(1) AS d, 1.0D AS x"):
        lake.spark._jvm.example.EqualityDeletes.commit(lake.spark._jsparkSession, table, deleted)
    lake.sql(f"REFRESH TABLE {table}")
    lake.sql(f"INSERT INTO {table} {rows.format(0, 10)}")
    lake.dex.refresh_index("i")
    ids = [id for id in range(3000) if id % 7 and id % 36 != 1] + list(range(10))
    plan = lake.check(f"SELECT id FROM {table} WHERE id >= 0", "i", expected=[(id,) for id in ids])
    assert "data files: 0, by leaf" in plan


def test_damage(lake):
    table = lake.table("parquet", people(0, 3000))
    lake.dex.create_index("i", table, "id", "name")
    query, leaf = f"SELECT max(name) FROM {table} WHERE id >= 0", next(lake.home.rglob("*.parquet"))
    flip_bit(leaf, leaf.stat().st_size // 2)
    with pytest.raises(Exception, match=r"is damaged\. Verify the index"):
        lake.sql(query).collect()
    (problem,) = lake.dex.verify_index("i").problems
    assert leaf.name in problem
    leaf.unlink()
    lake.check(query, expected=[("name-999",)])
    assert lake.dex.verify_index("i", repair=True).repaired
    assert "by leaf" in lake.check(query, "i")
