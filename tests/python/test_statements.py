"""What explain, why_not, what_if and advise take: parameters, statements around a SELECT, and scripts."""

import datetime
import re
from decimal import Decimal

import duckdb
import numpy as np
import pytest

import lakedex
from support import Table, literal

ROWS = 200_000
AROUND = [
    "CREATE TABLE made AS {}",
    "CREATE OR REPLACE TEMP TABLE kept AS {}",
    "CREATE VIEW made AS {}",
    "INSERT INTO kept {}",
    "WITH found AS ({}) INSERT INTO kept FROM found",
    "COPY ({}) TO @file",
    "PREPARE made AS {}",
    "EXPLAIN ANALYZE {}",
]


@pytest.fixture(scope="module")
def dex(tmp_path_factory, module_lake):
    """The view `t` has an index on `id`, and none on its other columns."""
    table = Table(tmp_path_factory.mktemp("t"), {"id": "long", "name": "string", "day": "date", "code": "long"})
    for ids in np.split(np.random.default_rng(0).permutation(ROWS), 8):
        days = (ids // 20).astype("datetime64[D]")
        table.append({"id": ids, "name": [f"name-{key * 7919}" for key in ids], "day": days, "code": ids * 3})
    module_lake.create("i", table, ["id"], ["name"])
    module_lake.con.execute(f"CREATE VIEW t AS FROM {table.scan()}; CREATE TABLE kept AS SELECT 'one' AS name")
    return lakedex.Lakedex(module_lake.con)


@pytest.mark.parametrize("around", AROUND)
def test_only_the_select_of_a_statement_is_planned_or_run(dex, module_lake, tmp_path, around):
    def statement(where):
        return around.format(f"SELECT name FROM t WHERE {where}").replace("@file", literal(tmp_path / "rows.csv"))

    plan = dex.explain(statement("id = $1"), profile=True, parameters=[7])
    assert plan.indexes_used == ["i"] and plan.bytes_read > 0
    assert [reason.code for reason in dex.why_not(statement("code = 21"))] == ["NO_KEY_FILTER"]
    assert [one.definition["keys"] for one in dex.advise(statement("code = ?"))] == [["code"]]
    assert module_lake.con.execute("SHOW TABLES").fetchall() == [("kept",), ("t",)]
    assert module_lake.con.execute("FROM kept").fetchall() == [("one",)]
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("where", "values", "written"),
    [
        ("id = ? AND name = ?", [7, "it's $1 or ?"], "id = 7 AND name = 'it''s $1 or ?'"),
        ("id > $2 AND id < $1 AND name <> '$1' -- $3?", (9, -5), "id > -5 AND id < 9 AND name <> '$1'"),
        ("id = $Key OR id = $value", {"key": 1, "value": 90_000}, "id = 1 OR id = 90000"),
        ("id = ? AND day = ?", ["7", datetime.date(1970, 1, 1)], "id = 7 AND day = DATE '1970-01-01'"),
        ("id < ? AND code < ?", [5, Decimal("7.5")], "id < 5 AND code < 7.5"),
        ("id IN ?", [[1, 90_000]], "id IN [1, 90000]"),
        ("id = ?", [None], "id = NULL"),
    ],
)
def test_given_values_are_planned_as_if_written(dex, where, values, written):
    given, expected = dex.explain(f"FROM t WHERE {where}", parameters=values), dex.explain(f"FROM t WHERE {written}")
    assert (given.plan, given.data_files) == (expected.plan, expected.data_files)


@pytest.mark.parametrize(
    ("where", "values"),
    [
        ("id = $1 AND name > $2", "(7, 'a')"),
        ("id IN (?, ?)", "[7, 8]"),
        ("id = $k", "{k: 7}"),
        ("id = $k", "MAP {'k': 7}"),
        ("id = ?", "7"),
    ],
)
def test_values_in_sql(dex, module_lake, where, values):
    call = f"lakedex_explain({literal(f'FROM t WHERE {where}')}, profile := true, parameters := {values})"
    ((used, text),) = module_lake.con.execute(f"SELECT indexes_used, text FROM {call}").fetchall()
    assert used == ["i"] and "planned with" not in text


@pytest.mark.parametrize(
    ("where", "key"),
    [
        ("code = $1", "code"),
        ("? = name LIMIT ?", "name"),
        ("code IN (?, ?, ?)", "code"),
        ("code IN $codes", "code"),
        ("day BETWEEN ? AND ?", "day"),
        ("day < $end AND day >= $start", "day"),
        ("code > ?", "code"),
    ],
)
def test_advice_without_values(dex, where, key):
    advice = dex.advise(f"SELECT id FROM t WHERE {where}", budget=1e9)
    assert advice.skipped == []
    assert [one.definition.get("keys") or one.definition["text"] for one in advice] == [[key]]
    assert advice[0].query_texts == [f"SELECT id FROM t WHERE {where}"]


@pytest.mark.parametrize("pattern", ["?", "'%' || ? || '%'"])
def test_a_pattern_without_a_value_looks_for_one_of_the_columns(dex, pattern):
    assert re.match(
        r"It was planned with \$1 = \('%' \|\| 'name-\d+' ", dex.explain(f"FROM t WHERE name LIKE {pattern}").text
    )


def test_an_explanation_names_the_values_that_it_assumed(dex):
    plan = dex.explain("FROM t WHERE id = $1 AND code > $2", parameters={"2": -1})
    assert plan.indexes_used == ["i"] and len(plan.data_files) == 1
    assert re.match(r"It was planned with \$1 = CAST\('\d+' AS BIGINT\)\. Give parameters", plan.text)
    with pytest.raises(lakedex.Error, match=r"planned with \$1"):
        dex.explain("FROM read_parquet($1)")


def test_what_if_takes_them_too(dex):
    (source,) = (index.source for index in dex.indexes())
    forecast = dex.what_if("CREATE TABLE x AS SELECT id FROM t WHERE code = ?", source, "code", "id", parameters=[21])
    assert forecast.indexes_used == ["what_if"]
    with pytest.raises(lakedex.UsageError, match="one query, not 2"):
        dex.what_if("FROM t; FROM t", source, "code")


SCRIPT = """SET threads = 1;
    CREATE VIEW "My View"(key, label) AS SELECT id, name, code FROM t; -- the next ones use it
    CREATE VIEW inner_view AS FROM "my view";
    SELECT label FROM inner_view WHERE key = 7;
    DROP TABLE kept;
    SELECT key FROM "My View" WHERE code = 21;"""


@pytest.mark.parametrize("profile", [False, True])
def test_a_script_gets_one_report(dex, module_lake, profile):
    plan = dex.explain(SCRIPT, profile)
    assert re.findall(r"^Statement (\d)", plan.text, re.MULTILINE) == ["4", "6"]
    assert plan.indexes_used == ["i"] and plan.data_files
    (reason,) = dex.why_not(SCRIPT)
    assert (reason.code, reason.message[:12]) == ("NO_KEY_FILTER", "Statement 6:")
    assert module_lake.con.execute("SHOW TABLES").fetchall() == [("kept",), ("t",)]


def test_a_table_that_a_script_fills_is_known_to_its_later_statements(dex):
    script = "CREATE TABLE few(key) AS SELECT 7; CREATE TABLE copy AS FROM t; FROM t JOIN few ON id = key; "
    parts = dex.explain(script + "FROM copy WHERE id = 7").text.split("Statement ")[1:]
    assert ["Index: i" in part for part in parts] == [False, False, True, False]


def test_a_value_without_a_parameter_is_refused(dex):
    with pytest.raises(lakedex.UsageError, match=r"No statement has the parameter \$y"):
        dex.why_not("FROM t WHERE id = $x", parameters={"y": 2})


def test_advice_on_a_script_follows_its_views(dex):
    advice = dex.advise(SCRIPT)
    assert [query.number for query in advice.skipped] == [1, 5]
    assert [(one.number, one.indexes) for one in advice.estimates] == [(4, []), (6, [advice[0].name])]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"query": "-- nothing"}, "no query to explain"),
        ({"query": "FROM t;\0 FROM t"}, "NUL byte"),
        ({"query": "FROM t; SELECT nope FROM t"}, "Statement 2: .*nope"),
        ({"query": "DELETE FROM kept", "profile": True}, "runs only a SELECT"),
        ({"query": "SELECT ?", "parameters": "7"}, "list or a dict"),
    ],
)
def test_errors(dex, arguments, message):
    with pytest.raises(lakedex.Error, match=message):
        dex.explain(**arguments)


def test_a_parameter_with_two_values(module_lake):
    with pytest.raises(duckdb.InvalidInputException, match=r"\$a has two values"):
        module_lake.con.execute("FROM lakedex_why_not('SELECT $a', parameters := MAP {'a': 1, 'A': 2})")


@pytest.mark.parametrize(
    ("query", "options", "reason"),
    [
        ("SELECT name FROM t WHERE id = 7", {}, "'i' serves it already"),
        ("SELECT sum(code) FROM t", {}, "reads every row"),
        ("SELECT sum(code) FROM t WHERE code % 1000 = 7", {}, "No index can search"),
        ("SELECT id FROM t WHERE code = 21", {"budget": 1000}, "budget has no room"),
        ("SELECT id, (SELECT count(DISTINCT range) FROM range(9000000)) FROM t WHERE code = 21", {}, "no index spares"),
    ],
)
def test_the_advisor_says_why_it_cannot_help(dex, query, options, reason):
    (estimate,) = dex.advise(query, **options).estimates
    assert re.search(reason, estimate.reason) and estimate.estimated_speedup < 1.2


def test_an_estimate_counts_the_work_above_the_scan(dex):
    narrow, sorting = "SELECT name FROM t WHERE code = 21", "SELECT md5(name) FROM t WHERE code < 60000 ORDER BY 1"
    advice = dex.advise([narrow, sorting])
    first, second = advice.estimates
    assert (first.text, first.indexes, first.reason) == (narrow, [advice[0].name], None)
    assert first.estimated_speedup > second.estimated_speedup > 1
    (bare,) = dex.advise("SELECT name FROM t WHERE code < 60000").estimates
    assert bare.estimated_speedup > second.estimated_speedup


def test_the_advisor_says_that_too_many_rows_match(dex, module_lake, tmp_path):
    path, columns = (
        literal(tmp_path / "wide.parquet"),
        ", ".join(f"hash(range + {n}) % 9973 AS c{n}" for n in range(70)),
    )
    module_lake.con.execute(f"COPY (SELECT {columns} FROM range(50_000)) TO {path}")
    (estimate,) = dex.advise(f"SELECT max(COLUMNS(*)) FROM {path} WHERE c0 > 5000").estimates
    assert re.search(r"about [45]\d(\.\d)?% of the rows", estimate.reason)
