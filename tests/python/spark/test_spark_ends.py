"""Top-N queries, min and max read only the ends of a sorted index."""

import re

import pytest

ROWS = (
    "SELECT IF(id % 1000 = 7, NULL, id) AS id, concat('name-', id) AS name, id % 10 AS digit FROM range(0, 9000, 1, 2)"
)


def entries_read(lake, query):
    frame = lake.sql(query)
    leaves = frame._jdf.queryExecution().optimizedPlan().collectLeaves()
    (scan,) = (leaves.apply(i) for i in range(leaves.size()) if re.match("IndexScan", leaves.apply(i).nodeName()))
    return scan.read().rows()


@pytest.mark.parametrize("using", ["iceberg-v2-deletes", "delta"])
def test_the_ends_of_a_changed_table(lake, using):
    table = lake.table(using, ROWS)
    lake.dex.create_index("i", table, "id", "name")
    lake.sql(f"INSERT INTO {table} VALUES (-5, 'least', 0), (8995, 'again', 0)")
    if using != "delta":
        lake.sql(f"DELETE FROM {table} WHERE id < 3 AND id >= 0 OR id > 8996")
    for query in [
        "SELECT id, name FROM {} ORDER BY id DESC, name LIMIT 3",
        "SELECT id FROM {} ORDER BY id LIMIT 12",
        "SELECT name, id AS k FROM {} ORDER BY k NULLS LAST LIMIT 2 OFFSET 3",
        "SELECT * FROM {} WHERE id < 5000 AND id <> 4999 ORDER BY id DESC LIMIT 2",
        "SELECT min(id), max(id) + 1 FROM {} WHERE id IS NOT NULL",
    ]:
        lake.check(query.format(table), "i")
        assert entries_read(lake, query.format(table)) < 25, query


def test_other_filters_and_aggregates_see_every_row(lake):
    table = lake.table("parquet", ROWS)
    lake.dex.create_index("i", table, "id", ["name", "digit"])
    for query in [
        "SELECT id FROM {} WHERE digit = 5 ORDER BY id DESC LIMIT 3",
        "SELECT id FROM {} WHERE id % 100 = 5 ORDER BY id DESC LIMIT 3",
        "SELECT id FROM {} ORDER BY -id DESC LIMIT 3",
        "SELECT max(id), count(*) FROM {}",
        "SELECT max(id) FILTER (WHERE digit = 1) FROM {}",
        "SELECT max(id), min(name) FROM {}",
        "SELECT max(id) FROM {} GROUP BY digit",
    ]:
        lake.check(query.format(table), "i")
    lake.set({"lakedex.force": False})
    lake.check(f"SELECT max(id) FROM {table}", "i", expected=[(8999,)])
    lake.check(f"SELECT max(digit) FROM {table}", expected=[(9,)])
