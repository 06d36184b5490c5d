"""The index inside views, CTEs, subqueries, joins, aggregates and relations."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from support import ANY, PEOPLE, Table, fetch, literal, people, spread


@pytest.fixture(scope="module")
def tables(module_lake, tmp_path_factory):
    customers = Table(tmp_path_factory.mktemp("customers"), PEOPLE)
    customers.append(*map(people, spread(range(3000), 3)))
    module_lake.create("i", customers, ["id"], ["name", "amount", "city"])
    customers.delete("id", [0, 9])
    customers.append(people([7, 3000]))
    orders = Table(tmp_path_factory.mktemp("orders"), {"number": "int", "customer": "long"})
    orders.append({"number": range(1000), "customer": [None if n == 3 else n * 7 % 400 for n in range(1000)]})
    module_lake.create("by_number", orders, ["number"], ["customer"])
    return {"t": customers, "orders": orders}


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT name AS id, id AS name FROM @t AS c WHERE c.id = 7",
        "SELECT b FROM @t AS renamed(a, b) WHERE a = 7",
        "SELECT id FROM @t AS swapped(name, id) WHERE name = 7",
        "SELECT id, id, name, id + 1 FROM @t WHERE id = 7",
        "SELECT 1 FROM @t WHERE id < 20",
        "SELECT count(*) FROM @t WHERE id < 20",
        "SELECT min(id), max(id), sum(amount), count(DISTINCT name) FROM @t WHERE id < 20",
        "SELECT city, count(*) FROM @t WHERE id < 200 GROUP BY city HAVING min(id) < 4",
        "SELECT id, count(*) FROM @t GROUP BY id HAVING id = 7",
        "SELECT DISTINCT name FROM @t WHERE id IN (7, 8)",
        "SELECT id, rank() OVER (PARTITION BY city ORDER BY id) FROM @t WHERE id < 20",
        "FROM (SELECT id AS key, upper(name) AS loud FROM @t) WHERE key = 7",
        "WITH c AS (FROM @t) FROM c WHERE id = 7",
        "WITH c AS MATERIALIZED (FROM @t WHERE id < 20) FROM c WHERE id = 7 UNION ALL FROM c WHERE city = 'Lima'",
        "WITH c AS NOT MATERIALIZED (FROM @t) FROM c WHERE id = 7 UNION ALL FROM c WHERE id > 2995",
        "WITH c AS NOT MATERIALIZED (FROM @t) SELECT a.name, b.city FROM c a, c b WHERE a.id = 7 AND b.id = 11",
        "FROM (FROM @t UNION ALL FROM @t) WHERE id = 7",
        "SELECT id FROM @t WHERE id < 20 EXCEPT SELECT id FROM @t WHERE id BETWEEN 5 AND 15",
        "SELECT (SELECT name FROM @t WHERE id = 8) AS found, EXISTS (FROM @t WHERE id = 9) AS deleted",
        "SELECT a.name, b.name FROM @t a JOIN @t b ON a.id = b.id + 1 WHERE a.id < 12 AND b.id < 12",
        "FROM range(12) r LEFT JOIN (FROM @t WHERE id < 10) c ON c.id = r.range",
        "WITH RECURSIVE r(n) AS (SELECT 1::BIGINT UNION SELECT id + 1 FROM @t, r WHERE id = n AND id < 20) FROM r",
        "SELECT count(*) FROM (FROM @t WHERE id < 2500 LIMIT 2100)",
    ],
)
def test_index_is_used_inside(module_lake, tables, sql):
    module_lake.check_query(tables["t"], sql)


@pytest.mark.parametrize(
    "tail", ["ORDER BY id LIMIT 3", "ORDER BY id DESC LIMIT 3 OFFSET 2", "ORDER BY name DESC LIMIT 5", "ORDER BY ALL"]
)
def test_order_and_limit(module_lake, tables, tail):
    module_lake.check_query(tables["t"], f"FROM @t WHERE id < 2500 {tail}", ordered=True)


@pytest.mark.parametrize(
    "sql",
    [
        "WITH c AS (FROM @t) FROM c WHERE id = 7 UNION ALL FROM c WHERE id = 2001",
        "WITH c AS (FROM @t) FROM c WHERE id = 7 UNION ALL FROM c WHERE city = 'Lima'",
        "WITH c AS (FROM @t) SELECT (SELECT count(*) FROM c) AS n, (SELECT name FROM c WHERE id = 8) AS found",
        "FROM (SELECT id, row_number() OVER (ORDER BY id) FROM @t) WHERE id = 10",
        "FROM (FROM @t ORDER BY id DESC LIMIT 5) WHERE id < 2998",
        "SELECT min(id), max(id), count(*), count(id) FROM @t",
        "FROM @t ORDER BY id LIMIT 3",
        "FROM @t WHERE id = (SELECT max(customer) FROM @orders)",
        "FROM @t WHERE id IN (SELECT customer FROM @orders WHERE number < 5)",
        "FROM @t WHERE id NOT IN (SELECT customer FROM @orders WHERE number > 5) AND id < 420",
        "FROM @t c WHERE EXISTS (FROM @orders WHERE customer = c.id AND number < 60)",
        "FROM @t c ANTI JOIN @orders o ON o.customer = c.id WHERE c.id < 420",
        "FROM @orders o LEFT JOIN @t c ON o.customer = c.id WHERE number < 10",
        "FROM @orders o FULL JOIN @t c ON o.customer = c.id WHERE c.id IS NULL",
        "FROM @orders o JOIN @t c ON o.customer IS NOT DISTINCT FROM c.id WHERE number < 10",
        "FROM @t JOIN (VALUES (7), (9), (2001)) v(id) USING (id)",
        "FROM @t JOIN (SELECT range * 13 AS id FROM range(200)) USING (id)",
        "FROM range(5) r, LATERAL (SELECT name FROM @t WHERE id = r.range * 3)",
    ],
)
@pytest.mark.parametrize("force", [False, True], ids=["by cost", "forced"])
def test_query_is_exact_whichever_way_it_is_planned(module_lake, tables, sql, force):
    module_lake.set(force=force)
    try:
        plan = module_lake.check_query(tables, sql, uses=ANY)
    finally:
        module_lake.set(force=False)
    assert "i" in plan.indexes_used or not force


def test_join_of_two_indexed_tables(module_lake, tables):
    sql = "SELECT number, name FROM @orders JOIN @t ON customer = id WHERE number < 30 AND id < 100"
    module_lake.check_query(tables, sql, uses=["by_number", "i"])


def test_bare_limit_uses_no_index(module_lake, tables):
    module_lake.check_query(tables["t"], "SELECT count(*) FROM (SELECT name FROM @t LIMIT 5)", uses=None)


def test_view_and_macro(module_lake, tables):
    table = tables["t"]
    module_lake.con.execute(f"CREATE VIEW customers AS FROM {table.scan()}")
    module_lake.con.execute("CREATE MACRO any_table(path) AS TABLE FROM lakedex_scan(path)")
    module_lake.check(table, "id = 7", scan="customers", count=2)
    module_lake.check(table, "id = 7", scan=f"any_table({literal(table.root)})", count=2)


def test_relation(module_lake, tables):
    relation = module_lake.con.table_function("lakedex_scan", [str(tables["t"].root)]).filter("id = 8").select("name")
    assert relation.fetchall() == [("name-8",)]
    assert "Index: i" in relation.explain()


def test_source_as_a_parameter(module_lake, tables):
    query, parameters = "SELECT name FROM lakedex_scan(?) WHERE id = ?", [str(tables["t"].root), 8]
    expected = fetch(module_lake.plain, "SELECT 'name-8' AS name")
    module_lake.check_answer(query, expected, parameters=parameters)


def test_statements_that_write(module_lake, tables, tmp_path):
    con, query = module_lake.con, f"SELECT id FROM {tables['t'].scan()} WHERE id BETWEEN 8 AND 10"
    assert module_lake.indexes_run(f"CREATE TABLE found AS {query}") == ["i"]
    con.execute(f"INSERT INTO found {query}; COPY ({query}) TO {literal(tmp_path / 'found.parquet')}")
    both = f"FROM found UNION ALL FROM {literal(tmp_path / 'found.parquet')}"
    assert sorted(con.execute(both).fetchall()) == [(8,)] * 3 + [(10,)] * 3


def test_cursors_query_at_once(module_lake, tables):
    query = f"SELECT name FROM {tables['t'].scan()} WHERE id = ?"

    def look_up(keys):
        with module_lake.con.cursor() as cursor:
            assert "Index: i" in cursor.execute(f"EXPLAIN ANALYZE {query}", [keys[0]]).fetchone()[1]
            return [cursor.execute(query, [key]).fetchall() for key in keys]

    shares = spread(range(10, 3000, 17), 4)
    with ThreadPoolExecutor(len(shares)) as pool:
        assert list(pool.map(look_up, shares)) == [[[(f"name-{key}",)] for key in keys] for keys in shares]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("id < 50", "id < 50"),
        ("id < 50", "id < 51"),
        ("id IN (1, 2, 3, 4, 5, 6, 7)", "id IN (1, 2, 3, 4, 5, 6, 8)"),
        ("id = 1 OR name = 'name-2'", "id = 1 OR name = 'name-3'"),
    ],
)
def test_like_subqueries_share_a_scan_only_if_their_rows_are_equal(lake, indexed, one, other):
    lake.set(force=True)
    first, second = (
        f"(SELECT id % 3 AS k, sum(amount) AS n FROM @t WHERE {where} GROUP BY k)" for where in (one, other)
    )
    plan = lake.check_query(indexed, f"FROM {first} a FULL JOIN {second} b USING (k)")
    assert ("CTE_SCAN" in plan.plan or "CTE Scan" in plan.plan) == (one == other)
