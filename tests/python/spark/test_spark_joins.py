"""Joins of two hash indexes."""

import pytest

from support.spark import people


def shuffles(plan):
    return plan.count("Exchange hashpartitioning")


@pytest.fixture
def tables(lake):
    left = lake.table("iceberg-v2-deletes", f"({people(0, 200)}) UNION ALL SELECT NULL, 'nobody', 0, ''")
    right = lake.table("parquet", people(100, 300))
    for name, table in (("l", left), ("r", right)):
        lake.dex.create_index(name, table, "id", "name", layout="hash", buckets=4)
    lake.set({"lakedex.force": False})
    return left, right


def test_every_kind_of_join_needs_no_shuffle(lake, tables):
    for kind in ("INNER", "LEFT", "FULL", "LEFT SEMI", "LEFT ANTI"):
        columns = "a.name" if " " in kind else "a.name, b.name"
        query = f"SELECT {columns} FROM {tables[0]} a {kind} JOIN {tables[1]} b ON b.id = a.id"
        assert shuffles(lake.check(query, "l", "r")) == 0


def test_only_uncovered_rows_are_shuffled(lake, tables):
    left, right = tables
    query = f"SELECT a.name, b.name FROM {left} a JOIN {right} b USING (id)"
    lake.sql(f"DELETE FROM {left} WHERE id = 150")
    lake.sql(f"INSERT INTO {left} VALUES (250, 'late', 0, ''), (151, 'twin', 0, '')")
    assert shuffles(lake.check(query, "l", "r")) == 1
    lake.check(f"{query} WHERE length(a.name) > 5", "l", "r")  # the shuffle turns out empty
    lake.dex.refresh_index("l")
    assert shuffles(lake.check(query, "l", "r")) == 0


def test_other_numbers_of_buckets_shuffle_one_side(lake, tables):
    lake.dex.create_index("r", tables[1], "id", "name", layout="hash", buckets=3, replace=True)
    query = f"SELECT a.name, b.name FROM {tables[0]} a JOIN {tables[1]} b USING (id)"
    assert shuffles(lake.check(query, "l", "r")) == 1


def test_an_index_that_lacks_a_column_is_left_out(lake, tables):
    query = f"SELECT a.city, b.name FROM {tables[0]} a JOIN {tables[1]} b USING (id)"
    assert shuffles(lake.check(query, "r")) == 1


def test_buckets_last_through_a_broadcast_join_and_a_grouping(lake, tables):
    query = f"""SELECT /*+ BROADCAST(c) */ a.id, max(b.name), count(*) FROM {tables[0]} a
        JOIN range(7) c ON c.id = length(a.name) - 3 JOIN {tables[1]} b ON a.id = b.id GROUP BY a.id"""
    assert shuffles(lake.check(query, "l", "r")) == 0


def test_subqueries_need_no_shuffle(lake, tables):
    query = f"SELECT name FROM {tables[0]} a WHERE {{}}"
    for condition in (
        f"NOT EXISTS (SELECT 1 FROM {tables[1]} b WHERE b.id = a.id)",
        f"id IN (SELECT id FROM {tables[1]} GROUP BY id HAVING max(name) > 'name-15')",
    ):
        assert shuffles(lake.check(query.format(condition), "l", "r")) == 0


def test_null_keys_come_first_in_their_bucket(lake):
    table = lake.table("parquet", "SELECT nullif(id % 50, 7) AS key, id FROM range(0, 3000, 1, 2)")
    lake.dex.create_index("i", table, "key", "id", layout="hash", buckets=2)
    plan = lake.check(f"SELECT key, id, count(*) OVER (PARTITION BY key) FROM {table}", "i")
    assert (shuffles(plan), plan.count("Sort ")) == (0, 0)
    rows = lake.sql(f"SELECT key, count(*) OVER (PARTITION BY key) FROM {table}").collect()
    assert [row.key for row in rows[:60]] == [None] * 60


def test_a_selective_index_beats_buckets(lake):
    table = lake.table("parquet", "SELECT id, id % 1000 AS day FROM range(0, 110000, 1, 1)")
    lake.dex.create_index("by_id", table, "id", "day", layout="hash", buckets=2)
    lake.dex.create_index("by_day", table, "day", "id")
    for condition, index in (("day = 5", "by_day"), ("day > 5", "by_id")):
        lake.check(f"SELECT count(*) FROM (SELECT id FROM {table} WHERE {condition} GROUP BY id)", index)


def test_a_broadcast_join_stays(lake, tables):
    join = f"a.name, b.name FROM {tables[0]} a JOIN {tables[1]} b USING (id)"
    assert "BroadcastHashJoin" in lake.check(f"SELECT /*+ BROADCAST(b) */ {join}")
    lake.set({"sql.autoBroadcastJoinThreshold": "10m"})
    assert "BroadcastHashJoin" in lake.check(f"SELECT {join}")


def test_a_self_join_on_two_keys(lake):
    table = lake.table()
    lake.dex.create_index("i", table, ["city", "id"], "name", layout="hash", buckets=3)
    query = f"SELECT a.name, b.name FROM {table} a JOIN {table} b ON a.id = b.id AND a.city = b.city"
    assert shuffles(lake.check(query, "i")) == 0


def test_a_promoted_key_is_not_taken_to_hash_alike(lake):
    left, right = lake.table(rows="SELECT int(id) AS id FROM range(50)"), lake.table(rows="SELECT id FROM range(50)")
    for name, table in (("l", left), ("r", right)):
        lake.dex.create_index(name, table, "id", layout="hash", buckets=4)
    lake.sql(f"ALTER TABLE {left} ALTER COLUMN id TYPE bigint")
    lake.set({"lakedex.force": False})
    lake.check(f"SELECT count(*) FROM {left} JOIN {right} USING (id)", "r", expected=[(50,)])
    lake.check(f"SELECT id FROM {left} WHERE id = 7", "l", expected=[(7,)])


def test_dynamic_partition_pruning_stays(lake):
    table = lake.table("parquet", partitioned_by="city")
    lake.dex.create_index("i", table, "id", "city", layout="hash", buckets=2)
    lake.set({"lakedex.force": False})
    query = f"""SELECT /*+ BROADCAST(c) */ a.id, count(*) FROM {table} a
        JOIN (SELECT concat('city-', id) AS city FROM range(5) WHERE id < 2) c USING (city) GROUP BY a.id"""
    assert "dynamicpruning" in lake.check(query)
