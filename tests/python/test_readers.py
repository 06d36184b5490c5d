"""Which scans of plain files lakedex takes from DuckDB's readers, and which it leaves to them."""

import re

import duckdb
import pytest

from support import Lake, fetch, literal, load_official, people, plain_connection
from support.other_tables import Delta

COLUMNS = "range AS n, range * 7919 % 80021 AS id, 'name-' || range AS name, md5(range::VARCHAR) AS pad"
FORMATS = {"parquet": "read_parquet", "csv": "read_csv", "json": "read_json"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory, module_lake, plain):
    root = tmp_path_factory.mktemp("readers")
    for kind in FORMATS:
        for file in range(8):
            (root / kind / f"p={file % 4}").mkdir(parents=True, exist_ok=True)
            rows = f"SELECT {COLUMNS} FROM range({file * 5000}, {file * 5000 + 5000})"
            plain.execute(f"COPY ({rows}) TO {literal(root / kind / f'p={file % 4}' / f'{file}.{kind}')}")
        module_lake.create(kind, root / kind, ["id"], ["name"])
    return root


def plan_of(con, sql):
    return con.execute(f"EXPLAIN {sql}").fetchone()[1]


def words_of(plan):
    """Without the estimates, some of which DuckDB makes only for its own EXPLAIN."""
    return re.findall(r"\w+", re.sub(r"~[\d,]+ rows?", "", plan))


def assert_served(lake, sql, index, reads=0):
    expected = fetch(lake.plain, sql)
    assert expected.rows
    lake.check_answer(sql, expected, uses=index, reads=reads)
    assert lake.indexes_run(sql) == [index]


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize(
    "call",
    [
        "'@/*/*.#', filename := true",
        "'@/*/*.#', filename := 'origin', union_by_name := true",
        "'@/*/*.#', hive_partitioning := false",
        "'@/*/*.#', hive_types := {p: 'VARCHAR'}, filename := true",
        "'@/p=0/*.#', filename := true",
        "'@/p=0/0.#'",
        "['@/p=1/*.#', '@/p=0/*.#'], filename := true",
        "['@/p=0/4.#', '@/p=0/0.#']",
    ],
)
def test_options_parts_and_lists(module_lake, folder, kind, call):
    scan = f"{FORMATS[kind]}({call.replace('@', str(folder / kind)).replace('#', kind)})"
    some = "7919, " + ", ".join(str(n * 7919 % 80021) for n in range(2, 40_000, 5000))
    assert_served(module_lake, f"SELECT * EXCLUDE (n, pad) FROM {scan} WHERE id IN ({some})", kind)


def test_row_numbers_and_names_are_those_of_the_files(module_lake, folder):
    scan = f"read_parquet('{folder}/parquet/*/*.parquet', file_row_number := true, filename := true)"
    assert_served(module_lake, f"FROM {scan} WHERE id = 7919", "parquet", reads=1)
    where = "id < 50 AND file_row_number > 100 AND filename LIKE '%/p=1/%'"
    assert_served(module_lake, f"SELECT filename, file_row_number, p FROM {scan} WHERE {where}", "parquet")


def test_a_quote_in_a_columns_name_stays_text(lake, tmp_path):
    (tmp_path / "odd").mkdir()
    for name, values in {"a": "1,5", "b": "2,5.5"}.items():
        (tmp_path / "odd" / f"{name}.csv").write_text(f"id,it's\n{values}\n")
    lake.create("i", tmp_path / "odd", ["id"], ['"it\'s"'])
    lake.set(force=True)
    assert_served(lake, f"FROM read_csv('{tmp_path}/odd/*.csv', union_by_name := true) WHERE id = 1", "i")


def test_lines_of_json(module_lake, folder):
    assert_served(module_lake, f"SELECT name FROM read_ndjson('{folder}/json/*/*.json') WHERE id = 7919", "json")


def test_the_index_of_a_part_and_that_of_the_whole_both_serve(folder, module_lake):
    module_lake.create("part", folder / "parquet/p=1", ["n"], ["name"])
    try:
        for _ in range(2):
            for index, where in {"part": "n = 5001", "parquet": "id BETWEEN 0 AND 40"}.items():
                assert_served(module_lake, f"SELECT name FROM '{folder}/parquet/p=1/*.parquet' WHERE {where}", index)
    finally:
        module_lake.delete("part")


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize(
    "sql",
    [
        "SELECT count(*) FROM @t",
        "FROM @t LIMIT 10 OFFSET 30000",
        "FROM @t ORDER BY n DESC LIMIT 10",
        "FROM @t WHERE p = 2 ORDER BY n, id LIMIT 10",
        "SELECT count(*) FROM (FROM @t USING SAMPLE 10 ROWS)",
        "SELECT max(pad) FROM @t WHERE id > 10",
        "SELECT max(pad) FROM @t WHERE id % 2 = 0 AND n IN (1, 2, 3, 4, 5, 6, 7)",
        "SELECT max(a.pad) FROM @t a JOIN @t b ON a.n = b.n + 1",
        "WITH t AS (FROM @t) SELECT max(pad) FROM t UNION ALL SELECT pad FROM t WHERE id = 7919",
    ],
)
def test_a_query_that_no_index_serves_has_the_plan_that_it_has_without_lakedex(module_lake, folder, kind, sql):
    scan = f"'{folder}/{kind}/*/*.{kind}'"
    sql, lookup = sql.replace("@t", scan), f"SELECT name FROM {scan} WHERE id = 7919"
    # Both after a query that an index served, and after one that none did.
    assert module_lake.indexes_run(lookup) == [kind]
    for _ in range(2):
        assert plan_of(module_lake.con, sql) == plan_of(module_lake.plain, sql)
    explained = module_lake.check_answer(sql, fetch(module_lake.plain, sql), uses=None)
    assert words_of(explained.plan) == words_of(explained.plan_without) == words_of(plan_of(module_lake.plain, sql))
    assert module_lake.why_not(sql)[kind] in ("NO_KEY_FILTER", "LACKS_COLUMN")


def test_each_scan_of_a_statement_is_decided_by_itself(module_lake, folder):
    scan = f"'{folder}/parquet/*/*.parquet'"
    sql = f"SELECT name FROM {scan} WHERE id = 7919 UNION ALL (SELECT pad FROM {scan} WHERE id > 5 ORDER BY n LIMIT 1)"
    explained = module_lake.check_answer(sql, fetch(module_lake.plain, sql), uses="parquet")
    assert words_of(explained.plan) == words_of(plan_of(module_lake.con, sql))
    assert len(re.findall("LAKEDEX.SCAN", explained.plan.upper())) == 1


def test_a_join_that_an_index_serves_in_part_is_planned_once(module_lake, folder):
    scan = f"'{folder}/parquet/*/*.parquet'"
    sql = f"SELECT a.name, b.pad FROM {scan} a JOIN {scan} b ON a.name = b.name WHERE a.id = 7919 AND b.id > 5"
    explained = module_lake.check_answer(sql, fetch(module_lake.plain, sql), uses="parquet")
    assert words_of(explained.plan) == words_of(plan_of(module_lake.con, sql))
    assert len(re.findall("LAKEDEX.SCAN", explained.plan.upper())) == 2


def test_equal_subplans_that_no_index_serves_still_run_once(module_lake, folder):
    groups = f"(SELECT id % 7 AS g, max(pad) AS m FROM '{folder}/parquet/*/*.parquet' WHERE id > 5 GROUP BY g)"
    sql = f"SELECT a.g, b.g FROM {groups} a JOIN {groups} b ON a.m >= b.m"
    scans = re.findall(r"Projections:\W+id\W+pad", plan_of(module_lake.plain, sql))
    assert len(scans) == (1 if duckdb.__version__.startswith("1.") else 2)  # DuckDB 2 runs both by itself
    assert plan_of(module_lake.con, sql) == plan_of(module_lake.plain, sql)
    module_lake.check_answer(sql, fetch(module_lake.plain, sql), uses=None)


def test_keys_that_have_many_rows_each_are_not_taken_for_unique(lake, tmp_path):
    path = tmp_path / "sales.parquet"
    lake.plain.execute(f"COPY (SELECT range % 2000 AS day, range AS n FROM range(600000)) TO {literal(path)}")
    lake.create("i", path, ["day"])
    for days, index in [(2, "i"), (1500, None)]:
        sql = f"SELECT sum(n) FROM {literal(path)} WHERE day IN {tuple(range(days))}"
        lake.check_answer(sql, fetch(lake.plain, sql), uses=index)


def test_each_execution_of_a_prepared_statement_is_decided_anew(module_lake, folder):
    sql = f"SELECT count(pad) FROM '{folder}/parquet/*/*.parquet' WHERE id < $1"
    module_lake.con.execute(f"PREPARE below AS {sql}")
    for limit, used in [(3, ["parquet"]), (80_000, []), (3, ["parquet"])]:
        expected = fetch(module_lake.plain, sql, [limit]).rows
        assert fetch(module_lake.con, f"EXECUTE below({limit})").rows == expected
        assert fetch(module_lake.con, sql, [limit]).rows == expected
        assert module_lake.indexes_run(sql, [limit]) == used


def test_a_statement_that_is_planned_twice_writes_once(module_lake, folder):
    con = module_lake.con
    con.execute("CREATE TEMP SEQUENCE numbers; CREATE TEMP TABLE copied (pad VARCHAR, number BIGINT)")
    con.execute(f"INSERT INTO copied SELECT pad, nextval('numbers') FROM '{folder}/parquet/*/*.parquet' WHERE id >= 0")
    assert con.execute("SELECT count(*), max(number) FROM copied").fetchall() == [(40_000, 40_000)]


@pytest.mark.parametrize(
    ("call", "index", "words"),
    [
        ("'@/*/*.parquet', binary_as_string := true", "parquet", "the option 'binary_as_string'"),
        ("['@/p=0/0.parquet', '@/p=0/*.parquet']", "parquet", "name a file twice"),
    ],
)
def test_why_not_names_what_keeps_a_call_with_the_reader(module_lake, folder, call, index, words):
    sql = f"SELECT name FROM read_parquet({call.replace('@', str(folder / 'parquet'))}) WHERE id = 7919"
    module_lake.check_answer(sql, fetch(module_lake.plain, sql), uses=None)
    reason = next(one for one in module_lake.call("why_not", sql) if one.index == index)
    assert reason.code == "OWN_READER"
    assert words in reason.message


def test_why_not_names_the_index_of_the_table_whose_files_are_read(lake, indexed):
    (reason,) = lake.call("why_not", f"FROM '{indexed.root}/data/*.parquet' WHERE id = 7")
    assert reason.code == "NO_INDEX"
    assert "The index 'i' is of the iceberg source" in reason.message


@pytest.mark.official
def test_the_latest_rows_of_a_delta_table_are_read_first(lake, tmp_path):
    table = Delta(tmp_path / "orders")
    table.append(*(people(range(start, start + 5000)) for start in range(0, 120_000, 5000)))
    lake.create("i", table, ["name"])
    load_official(lake.con, ["delta"]).execute("SET threads = 1")
    scan, latest = table.official_scan(), "FROM @t ORDER BY id DESC LIMIT 10"
    lake.check_query(table, latest, uses=None, scan=scan, ordered=True)
    some, whole = (lake.explain(sql.replace("@t", scan), profile=True).bytes_read for sql in (latest, "FROM @t"))
    assert 0 < some < whole / 10


@pytest.mark.official
class TestAttachedDelta:
    @pytest.fixture
    def table(self, tmp_path, lake):
        made = Delta(tmp_path / "orders")
        made.append(people(range(0, 3000, 2)), people(range(1, 3000, 2)))
        lake.create("i", made, ["id"], ["name"])
        load_official(lake.con, ["delta"])
        return made

    def check(self, lake: Lake, table, scan, snapshot=None, count=1):
        lake.check(table, "id = 7", "id, name", scan=scan, snapshot=snapshot, count=count)
        assert lake.indexes_run(f"SELECT name FROM {scan} WHERE id = 7") == ["i"]

    def test_it_reads_the_version_that_duckdb_has_chosen(self, lake, table):
        for name, option in {"newest": "", "pinned": ", PIN_SNAPSHOT true", "first": ", VERSION 0"}.items():
            lake.con.execute(f"ATTACH {literal(table.root)} AS {name} (TYPE delta{option}); FROM {name} LIMIT 1")
        table.append(people([7]))
        self.check(lake, table, "newest", count=2)
        self.check(lake, table, "pinned", snapshot=1)
        self.check(lake, table, "first", snapshot=0, count=0)
        self.check(lake, table, "newest AT (VERSION => 1)", snapshot=1)

    def test_a_transaction_keeps_its_version(self, lake, table):
        lake.con.execute(f"ATTACH {literal(table.root)} AS orders (TYPE delta); BEGIN; FROM orders LIMIT 1")
        table.append(people([7]))
        self.check(lake, table, "orders", snapshot=1)
        lake.con.execute("COMMIT")
        self.check(lake, table, "orders", count=2)

    def test_an_insert_may_read_through_the_index(self, lake, table):
        with load_official(plain_connection(), ["delta"]) as official:
            for con in (official, lake.con):
                con.execute(f"ATTACH {literal(table.root)} AS orders (TYPE delta)")
            lake.con.execute("INSERT INTO orders FROM orders WHERE id = 7")
            sql = "FROM orders WHERE id = 7"
            assert len(fetch(official, sql).rows) == 2
            lake.check_answer(sql, fetch(official, sql))
