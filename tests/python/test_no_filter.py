"""min, max, top-N and whole scans from an index, and the choice by cost."""

import pytest

from support import crowd, fetch, people
from support.other_tables import Files

SIZE = 30_000


@pytest.fixture
def large(lake, new_table):
    table = new_table()
    table.append(crowd(0, SIZE), {"id": [None, None], "name": ["null-a", "null-b"]})
    lake.create("i", table, ["id"], ["name"])
    return table


ENDS = [
    "SELECT min(id) FROM @t",
    "SELECT max(id), min(id) FROM @t",
    "SELECT max(id) FROM @t WHERE id < 20000",
    "SELECT id, name FROM @t ORDER BY id LIMIT 3",
    "SELECT name FROM @t ORDER BY id DESC, name LIMIT 5 OFFSET 1100",
    "SELECT id, name FROM @t ORDER BY id DESC NULLS FIRST, name LIMIT 4",
    "SELECT id FROM @t WHERE id > 15000 ORDER BY id LIMIT 10",
    "SELECT id FROM @t WHERE id IS NOT NULL ORDER BY id NULLS FIRST LIMIT 10",
]


@pytest.mark.parametrize("sql", ENDS)
def test_ends_read_a_few_blocks(lake, large, sql):
    plan = lake.check_query(large, sql, ordered=True, reads=0)
    assert plan.bytes < lake.describe().bytes / 8


@pytest.mark.parametrize("how", ["position", "equality"])
def test_ends_see_deletes_appends_and_all_runs(lake, large, how):
    large.append(people([-5, SIZE + 5]))
    lake.refresh()
    large.delete("id", [-5, *range(1500), *range(SIZE - 1500, SIZE)], how)
    large.append(people([1502, SIZE - 1502]))
    for sql in ENDS:
        lake.check_query(large, sql, ordered=True)


def test_whole_rows_of_the_top_are_fetched(lake, table):
    lake.create("i", table, ["id"])
    lake.check_query(table, "FROM @t ORDER BY id DESC LIMIT 2", ordered=True, reads=2)


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT max(id) FROM @t WHERE name LIKE '%77'",
        "SELECT max(id) FROM @t WHERE id % 1000 = 1",
        "SELECT max(id) FROM @t WHERE id IN (5, 9, 13)",
        "SELECT max(id) FROM @t WHERE id < 5 OR name = 'name-20'",
        "SELECT max(id) FILTER (id < 9), min(id) FROM @t",
        "SELECT max(id), count(*) FROM @t",
        "SELECT max(id), max(name) FROM @t",
        "SELECT id % 2, max(id) FROM @t GROUP BY ALL ORDER BY ALL",
        "SELECT id FROM @t WHERE name LIKE '%77' ORDER BY id LIMIT 3",
        "SELECT id FROM @t ORDER BY -id LIMIT 3",
        "SELECT id FROM @t ORDER BY id::VARCHAR DESC LIMIT 3",
        f"SELECT id FROM @t WHERE id > {SIZE - 3} OR id IS NULL ORDER BY id LIMIT 10",
        f"SELECT id FROM @t ORDER BY id LIMIT 10 OFFSET {SIZE - 3}",
    ],
)
def test_queries_that_need_more_than_the_ends(lake, large, sql):
    lake.set(force=True)
    lake.check_query(large, sql, ordered=True)


def test_a_collation_has_other_ends(lake, new_table):
    table = new_table()
    table.append({"id": [1, 2, 3], "name": ["B", "a", "c"]})
    lake.create("i", table, ["name"])
    lake.check_query(table, "SELECT name FROM @t ORDER BY name COLLATE nocase LIMIT 1", uses=None)
    for con in (lake.con, lake.plain):
        con.execute("SET default_collation = nocase")
    try:
        lake.check_query(table, "SELECT min(name) FROM @t", uses=None)
    finally:
        lake.plain.execute("RESET default_collation")


@pytest.fixture
def wide(lake, new_table):
    table = new_table({"id": "long", "name": "string"} | {f"c{n}": "int" for n in range(60)})
    table.append(*({"id": range(part, 400, 10), "name": ["x"] * 40} for part in range(10)))
    lake.create("i", table, ["id"], ["name"])
    return table


def test_a_scan_of_covered_columns_uses_a_cheaper_index(lake, wide):
    lake.check_query(wide, "SELECT name, sum(id) FROM @t GROUP BY name", reads=0)
    lake.check(wide, "name = 'x'", "id", reads=0)
    lake.check_query(wide, "SELECT count(*) FROM @t", uses=None)
    lake.check_query(wide, "SELECT name FROM @t LIMIT 3", uses=None)
    (reason,) = lake.call("why_not", f"SELECT name, c1 FROM {wide.scan()}")
    assert reason.code == "NO_KEY_FILTER"
    assert "lacks column `c1`: include it" in reason.message


def test_a_fetch_of_most_rows_is_left_to_the_table(lake, new_table):
    table = new_table()
    table.append(crowd(0, 200_000))
    lake.create("i", table, ["id"])
    lake.check(table, "id > 10", "max(name)", uses=None)
    (reason,) = lake.call("why_not", f"SELECT name FROM {table.scan()} WHERE id > 10")
    assert reason.code == "LACKS_COLUMN"
    assert "lacks column `name`: include it" in reason.message
    lake.set(force=True)
    lake.check(table, "id > 10", "max(name)", reads=1)


def test_a_secondary_index_gives_files_and_positions_by_itself(lake, table):
    lake.create("i", table, ["id"])
    table.delete("id", [8])
    query = f"SELECT id, filename, file_row_number FROM {table.scan()} WHERE id IN (7, 8, 9)"
    files = [str(file.path) for file in table.data_files]
    assert sorted(lake.con.execute(query).fetchall()) == [(7, files[1], 2), (9, files[0], 3)]
    plan = lake.explain(query, profile=True)
    assert (plan.indexes_used, plan.data_files) == (["i"], [])


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT id, ordinality FROM @t WITH ORDINALITY WHERE id = 5",
        "FROM (SELECT id, row_number() OVER () AS n FROM @t WHERE id < 50) WHERE n < 5",
        "SELECT id, lag(id) OVER (), sum(id) OVER (ROWS 1 PRECEDING) FROM @t WHERE id < 50",
        "SELECT a.id, b.range FROM (FROM @t WHERE id < 50) a POSITIONAL JOIN range(50) b",
        "WITH c AS MATERIALIZED (SELECT id FROM @t WHERE id < 50) SELECT id, row_number() OVER () FROM c",
    ],
)
def test_rows_that_are_numbered_keep_the_tables_order(lake, plain, tmp_path, sql):
    table = Files(tmp_path / "files")
    table.append(crowd(0, 3000))
    lake.create("i", table, ["id"], ["name"])
    lake.set(force=True)
    query = sql.replace("@t", table.scan())
    lake.check_answer(query, fetch(plain, sql.replace("@t", f"read_parquet({table.glob()})")), uses=None)
    assert lake.why_not(query) == {"i": "ROW_ORDER"}
    lake.check_query(table, "SELECT id, count(*) OVER (), row_number() OVER (ORDER BY id) FROM @t WHERE id < 50")


@pytest.mark.parametrize(
    "sample", ["50% (system)", "50% (system, 3)", "10% (bernoulli, 3)", "reservoir(9) REPEATABLE (3)"]
)
def test_a_sample_that_follows_the_order_of_rows_reads_the_table(lake, indexed, sample):
    lake.set(force=True)
    for join in ("", "JOIN range(100) ON id = range"):
        assert lake.why_not(f"SELECT id FROM {indexed.scan()} {join} USING SAMPLE {sample}") == {"i": "ROW_ORDER"}
    lake.check_query(indexed, "SELECT count(id) FROM @t USING SAMPLE 9 ROWS")
