"""Joins whose other side gives an index its keys when the query runs."""

import os

import pytest

from support import ANY, Table, crowd, people, struct_of

pytestmark = pytest.mark.slow

KEYS = "(SELECT range * 7919 % 300000 AS k FROM range(60))"
# The last of these come long after a scan could have started.
SLOW_KEYS = "(SELECT DISTINCT range // 50000 * 7919 % 300000 AS k FROM range(3000000) LIMIT 60)"
LATEST = "(SELECT id, name FROM @t QUALIFY row_number() OVER (PARTITION BY id ORDER BY name DESC) = 1)"
WITH_NULL = f"(FROM {KEYS} UNION ALL SELECT NULL)"


@pytest.fixture(scope="module")
def table(tmp_path_factory, module_lake):
    made = Table(tmp_path_factory.mktemp("joins"), {"id": "long", "name": "string", "city": "string"})
    made.append(crowd(0, 100_000), crowd(100_000, 100_000), crowd(200_000, 100_000), {"id": [None], "name": ["none"]})
    module_lake.create("i", made, ["id"], ["name"])
    return made


def share_read(lake, table, sql):
    plan = lake.explain(sql.replace("@t", table.scan()), profile=True)
    assert (plan.indexes_used, plan.data_files) == (["i"], [])
    return plan.bytes_read / lake.describe().bytes


@pytest.mark.parametrize(
    "sql",
    [
        f"SELECT name FROM @t JOIN {KEYS} ON id = k",
        f"SELECT name FROM {KEYS} JOIN @t ON k::INT = id",
        f"SELECT k, name FROM {WITH_NULL} LEFT JOIN @t ON id = k",
        f"SELECT k, name FROM @t RIGHT JOIN {KEYS} ON id = k AND name LIKE '%1'",
        f"SELECT name FROM @t SEMI JOIN {KEYS} ON id = k",
        f"SELECT name FROM @t WHERE id IN {WITH_NULL}",
        f"SELECT k FROM (SELECT k + 200000 AS k FROM {KEYS}) WHERE NOT EXISTS (FROM @t WHERE k = id)",
        f"SELECT name FROM @t JOIN {WITH_NULL} ON id IS NOT DISTINCT FROM k",
        f"SELECT n FROM (SELECT id AS key, upper(name) AS n FROM @t WHERE name > '') JOIN {KEYS} ON key = k",
        f"SELECT name FROM @t WHERE id = ANY({[*range(0, 300_000, 5_000)]})",
        f"SELECT name FROM @t WHERE (id, name) IN (SELECT k, 'name-' || k FROM {KEYS})",
        "SELECT name FROM @t WHERE (id, name) IN ((5, 'name-5'), (250000, 'name-250000'), (7, 'other'))",
        f"SELECT name FROM @t WHERE (id, name) IN {tuple((i, f'name-{i}') for i in range(0, 300_000, 30_000))}",
        "SELECT name FROM @t WHERE (id, name) = (5, 'name-5')",
        f"SELECT name FROM @t JOIN {KEYS} ON id = k::DOUBLE",
        f"SELECT name FROM @t JOIN {KEYS} ON id::VARCHAR = k::VARCHAR",
        f"SELECT n FROM (SELECT id, max(name) AS n FROM @t GROUP BY id) JOIN {KEYS} ON id = k",
        f"SELECT n FROM (SELECT name, id, count(*) AS n FROM @t GROUP BY ALL) JOIN {SLOW_KEYS} ON id = k",
        f"SELECT name FROM (SELECT DISTINCT id, name FROM @t) SEMI JOIN {SLOW_KEYS} ON id = k",
        f"SELECT n FROM (SELECT id, rank() OVER (PARTITION BY id ORDER BY name) AS n FROM @t) JOIN {KEYS} ON id = k",
        f"SELECT name FROM {LATEST} WHERE id IN {SLOW_KEYS}",
        f"FROM (SELECT id, name FROM @t UNION ALL SELECT id, max(name) FROM @t GROUP BY 1) JOIN {KEYS} ON id = k",
        f"SELECT name FROM {LATEST} JOIN {KEYS} a ON id = a.k JOIN {SLOW_KEYS} b ON id = b.k",
    ],
)
def test_the_keys_select_blocks(module_lake, table, sql):
    module_lake.check_query(table, sql, reads=0)
    assert share_read(module_lake, table, sql) < 0.25


@pytest.mark.parametrize(
    "sql",
    [
        f"SELECT count(*), count(k) FROM @t LEFT JOIN {KEYS} ON id = k",
        f"SELECT count(*), count(k) FROM @t FULL JOIN {KEYS} ON id = k",
        f"SELECT count(*) FROM @t ANTI JOIN {KEYS} ON id = k",
        f"SELECT count(*) FROM @t WHERE id NOT IN {KEYS}",
        f"SELECT count(*) FROM @t WHERE id IN {KEYS} OR id % 1000 = 1",
        f"SELECT count(*) FROM @t JOIN {KEYS} ON id + 1 = k",
        f"SELECT n FROM (SELECT max(id) AS top, count(*) AS n FROM @t GROUP BY id // 2) JOIN {KEYS} ON top = k",
        f"FROM (SELECT id, count(*) FROM @t GROUP BY ROLLUP (id)) JOIN {WITH_NULL} ON id IS NOT DISTINCT FROM k",
        f"SELECT n FROM (SELECT id, count(*) OVER (PARTITION BY id // 7) AS n FROM @t) JOIN {KEYS} ON id = k",
        f"SELECT id FROM (SELECT DISTINCT ON (id // 2) id FROM @t ORDER BY id) JOIN {KEYS} ON id = k",
        f"SELECT k, n FROM (SELECT id, row_number() OVER (ORDER BY id) AS n FROM @t) JOIN {KEYS} ON id = k",
        f"SELECT name FROM @t WHERE EXISTS (FROM {KEYS} WHERE k = id)",
        f"SELECT k, (SELECT max(name) FROM @t WHERE id = k) AS n FROM {KEYS}",
        "SELECT count(*) FROM @t JOIN range(0, 300000, 3) ON id = range",
        "WITH RECURSIVE r(k) AS (SELECT 1::BIGINT UNION ALL SELECT id * 3 FROM r JOIN @t ON id = k) FROM r",
    ],
)
@pytest.mark.parametrize("force", [False, True])
def test_rows_without_a_match_are_kept_where_they_count(module_lake, table, sql, force):
    module_lake.set(force=force)
    try:
        module_lake.check_query(table, sql, uses="i" if force else ANY)
    finally:
        module_lake.set(force=False)


@pytest.mark.parametrize("rows", [LATEST, "(SELECT DISTINCT id FROM @t)", "(SELECT id, count(*) FROM @t GROUP BY id)"])
def test_each_round_of_a_recursion_has_its_own_keys(module_lake, table, rows):
    """DuckDB's own scans lose rows here, so they cannot be the model."""
    sql = f"WITH RECURSIVE r(k) AS (SELECT 1::BIGINT UNION ALL SELECT id * 9 FROM {rows} JOIN r ON id = k) FROM r"
    found = module_lake.con.execute(sql.replace("@t", table.scan())).fetchall()
    assert sorted(found) == [(9**power,) for power in range(7)]


@pytest.mark.parametrize("enabled", [False, True])
def test_a_join_does_not_filter_the_rows_that_a_limit_picks_from(module_lake, table, enabled):
    with module_lake.reopened() as lake:
        lake.set(enabled=enabled)
        top = f"(SELECT id FROM {table.scan()} WHERE id > -1 ORDER BY id DESC LIMIT 100000)"
        found = lake.con.execute(f"SELECT k FROM {top} JOIN {KEYS} ON id = k ORDER BY k").fetchall()
    assert found == [(k,) for k in sorted(n * 7919 % 300000 for n in range(60)) if k >= 200000]


def test_any_of_a_parameter_takes_new_keys_each_time(module_lake, table):
    con = module_lake.con
    con.execute(f"PREPARE any_of AS SELECT id FROM {table.scan()} WHERE id = ANY($1) AND city IS NULL ORDER BY id")
    for keys in ([*range(0, 300_000, 3_000)], [*range(1, 300_000, 4_000)], []):
        assert con.execute(f"EXECUTE any_of({keys}::BIGINT[])").fetchall() == [(key,) for key in keys]
    assert module_lake.indexes_run(f"FROM {table.scan()} WHERE id = ANY(?)", [[*range(60), 299_999]]) == ["i"]


def test_many_keys_in_leaves_that_the_system_has_not_cached(module_lake, table):
    leaves = list(module_lake.home.rglob("*.parquet"))
    assert leaves
    for leaf in leaves:
        with leaf.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    module_lake.check_query(table, f"SELECT name FROM @t JOIN {KEYS} ON id = k", reads=0)


def test_a_profile_names_the_files_that_the_keys_led_to(module_lake, table):
    sql = "SELECT * FROM @t JOIN (SELECT range * 100 + 200000 * (range % 2) AS k FROM range(60)) ON id = k"
    assert "before a join gives its keys" in module_lake.check_query(table, sql).text
    run = module_lake.explain(sql.replace("@t", table.scan()), profile=True)
    assert sorted(run.data_files) == sorted(str(table.data_files[n].path) for n in (0, 2))


def test_hybrid_scan_and_sketches(lake, new_table):
    table = new_table()
    table.append(*(people(range(part, 2000, 10)) for part in range(10)))
    sql = "SELECT * FROM @t JOIN (SELECT range * 10 + 3 AS k FROM range(60)) ON id = k"
    lake.sketch("s", table, {"id": "bloom"})
    table.append(people([13]))
    table.delete("id", [23], "equality")
    lake.check_query(table, sql, uses="s", count=60)
    assert len(lake.explain(sql.replace("@t", table.scan()), profile=True).data_files) <= 4


@pytest.mark.parametrize("layout", ["sorted", "hash", "zorder"])
def test_nested_and_string_keys(lake, new_table, layout):
    table = new_table({"who": struct_of(name="string", score="double")})
    scores = [float("nan"), -0.0, 1.5]
    table.append({"who": [{"name": f"Ñ{i}", "score": scores[i % 3]} for i in range(3000)]})
    lake.create("i", table, ["who.name", "who.score"], layout=layout)
    other = "(SELECT 'Ñ' || range AS n, ['NaN'::DOUBLE, 0][range % 2 + 1] AS s FROM range(60))"
    lake.check_query(table, f"SELECT n, who.score FROM @t JOIN {other} ON who.name = n AND who.score = s", count=20)
