"""advise and what_if."""

import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest

import lakedex
from support import Table, files_under, struct_of
from support.other_tables import Files

pytestmark = pytest.mark.slow

FILES, ROWS = 12, 25_000
COLUMNS = {"id": "long", "name": "string", "x": "int", "y": "int", "kind": "string", "it's": "double"}


def events(file):
    rng = np.random.default_rng(file)
    ids = pa.array(np.arange(file * ROWS, (file + 1) * ROWS) * 7919 % (FILES * ROWS + 7))
    names = pc.binary_join_element_wise("Name", ids.cast(pa.string()), "-")
    return {
        "id": ids,
        "name": names,
        "x": pa.array(rng.integers(0, 100_000, ROWS), pa.int32()),
        "y": pa.array(rng.integers(0, 100_000, ROWS), pa.int32()),
        "kind": pa.array(rng.choice(list("abcdefghijklmnopqrst"), ROWS)),
        "it's": pa.array(rng.random(ROWS)),
    }


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    made = Table(tmp_path_factory.mktemp("advised") / "events", COLUMNS)
    made.append(*map(events, range(FILES)))
    return made


@pytest.fixture
def dex(lake):
    return lakedex.Lakedex(lake.con)


def on(table, *queries):
    return [query.replace("@t", table.scan()) for query in queries]


def test_queries_that_overlap_share_an_index(lake, dex, table):
    queries = ["SELECT name FROM @t WHERE id < 40", "SELECT count(*) FROM @t", "SELECT x FROM @t WHERE id < 50"]
    (one,) = dex.advise(on(table, *queries))
    assert (one.name, one.definition["keys"], one.queries) == ("events_by_id", ["id"], [1, 3])
    assert sorted(one.definition["include"]) == ["name", "x"]
    assert one.estimated_speedup > 2
    assert not lake.indexes()
    assert one.create().bytes == pytest.approx(one.estimated_bytes, rel=0.3)
    for query in queries[::2]:
        lake.check_query(table, query, uses=one.name, reads=0)
    assert dex.advise(on(table, *queries)) == []


def test_a_smaller_budget_gets_a_smaller_kind(lake, dex, table):
    query = 'SELECT name, "it\'s" FROM @t WHERE id = 7919'
    (roomy,), (tight,) = (dex.advise(on(table, query), budget) for budget in (1e9, 800_000))
    assert (roomy.definition["kind"], tight.definition["sketches"]) == ("covering", {"id": "bloom"})
    assert dex.advise(on(table, query), 1000) == []
    assert tight.create().bytes <= 800_000
    lake.check_query(table, query, uses=tight.name, reads=1)


def test_present_indexes_use_up_the_budget_and_their_names(lake, dex, table):
    used = lake.create("events_by_id", table, ["kind"], ["name"]).bytes
    queries = on(table, "SELECT x FROM @t WHERE id = 7919")
    assert dex.advise(queries, used + 1000) == []
    assert [one.name for one in dex.advise(queries, 3 * used)] == ["events_by_id_2"]


@pytest.mark.parametrize(
    ("query", "keys"),
    [
        ("SELECT name FROM @t JOIN range(50) ON id = range", ["id"]),
        ("SELECT a.name FROM @t a JOIN @t b ON a.id = b.x WHERE b.id = 7919", ["id"]),
        ("SELECT id FROM @t WHERE lower(name) = 'name-7919'", ["lower(name)"]),
        ('SELECT "it\'s" FROM @t ORDER BY "it\'s" DESC LIMIT 3', ['"it\'s"']),
        ("SELECT name FROM @t WHERE kind = 'c' AND x < 9000", ["kind", "x"]),
    ],
)
def test_where_keys_come_from(lake, dex, table, query, keys):
    one = dex.advise(on(table, query))[0]
    assert one.definition["keys"] == keys
    lake.con.execute(one.sql)
    assert lake.describe(one.name).bytes == pytest.approx(one.estimated_bytes, rel=0.3)
    lake.check_query(table, query, uses=one.name)


def test_ranges_on_either_of_two_keys_share_a_curve(lake, dex, table):
    queries = [f'SELECT max(name), sum("it\'s" * 1000)::INT FROM @t WHERE {key} BETWEEN 5000 AND 6000' for key in "xy"]
    (one,) = dex.advise(on(table, *queries), 9e6)
    assert (one.definition["layout"], sorted(one.definition["keys"])) == ("zorder", ["x", "y"])
    assert one.create().bytes == pytest.approx(one.estimated_bytes, rel=0.3)
    for query in queries:
        lake.check_query(table, query, uses=one.name, reads=0)


def test_spark_gets_buckets_for_a_large_join(dex, table):
    (one,) = dex.advise(on(table, "SELECT a.x, b.y FROM @t a JOIN @t b USING (id)"), engine="spark")
    assert (one.definition["layout"], one.definition["keys"]) == ("hash", ["id"])
    assert one.create().bytes == pytest.approx(one.estimated_bytes, rel=0.3)


def test_a_table_that_prunes_well_needs_nothing(dex, new_table):
    table = new_table({"id": "long"})
    table.append(*({"id": range(n * 2000, (n + 1) * 2000)} for n in range(20)))
    assert dex.advise(on(table, "FROM @t WHERE id = 5")) == []
    assert dex.advise(on(new_table(name="empty"), "FROM @t WHERE id = 5")) == []


def test_a_snapshot_whose_files_are_gone_is_skipped(dex, new_table):
    table = new_table(COLUMNS)
    table.append(*map(events, range(3)))
    query = f"SELECT name FROM {table.scan(table.snapshots[-1])} WHERE id = 7919"
    old = list(table.data_files)
    table.append(events(3))
    assert len(dex.advise(query)) == 1
    table.drop_files(old)
    advice = dex.advise(query)
    assert advice == []
    assert "mostly gone" in advice.skipped[0].problem


def test_the_size_of_a_column_that_follows_from_the_key(dex, tmp_path):
    table = Files(tmp_path / "files")
    for file in range(8):
        keys = np.random.default_rng(file).integers(0, 50_000, 60_000)
        table.append({"k": keys, "mail": [f"{key * 2654435761 % 2**32:x}@example.org" for key in keys]})
    forecast = dex.what_if(f"FROM {table.scan()} WHERE k = 5", table.root, "k", "mail")
    assert forecast.estimated_bytes == pytest.approx(dex.create_index("i", table.root, "k", "mail").bytes, rel=0.3)


@pytest.mark.parametrize("keys", [["day", "item"], ["colour", "size"]])
def test_the_size_for_a_table_that_repeats_a_long_pattern(dex, tmp_path, keys):
    row = np.arange(600_000)
    table = Files(tmp_path / "files")
    table.append({"day": row // 20_000, "item": row % 4000, "colour": row % 7, "size": row // 7 % 11, "n": row})
    forecast = dex.what_if(f"SELECT n FROM {table.scan()} WHERE {keys[0]} = 5", table.root, keys, "n")
    assert forecast.estimated_bytes == pytest.approx(dex.create_index("i", table.root, keys, "n").bytes, rel=0.3)


@pytest.mark.parametrize("column", ["huge", "items"])
def test_the_size_of_what_the_sample_does_not_show(dex, tmp_path, column):
    random = np.random.default_rng(0)
    table = Files(tmp_path / "files")
    for ids in random.permutation(200_000).reshape(4, -1):
        huge = [random.bytes(40_000) for _ in range(50)] + [b"short"] * (len(ids) - 50)
        items = pa.ListArray.from_arrays(np.arange(len(ids) + 1) * 12, random.random(len(ids) * 12))
        table.append({"id": ids, "huge": huge, "items": items})
    forecast = dex.what_if(f"SELECT {column} FROM {table.scan()} WHERE id = 5", table.root, "id", column)
    assert forecast.estimated_bytes == pytest.approx(dex.create_index("i", table.root, "id", column).bytes, rel=0.3)


def test_a_nested_field(lake, dex, new_table):
    table = new_table({"who": struct_of(id="long", name="string", x="int")})
    table.append(*({"who": pa.table(events(n)).select(["id", "name", "x"]).to_struct_array()} for n in range(4)))
    query = "SELECT who.name FROM @t WHERE who.id < 50"
    (one,) = dex.advise(on(table, query), 1e9)
    assert (one.definition["keys"], one.definition["include"]) == (["who.id"], ["who.name"])
    lake.check_query(table, query, uses=one.create().name, reads=0)


def test_what_cannot_be_planned_is_reported_and_skipped(lake, dex, table, tmp_path, caplog):
    script = """-- ; is in a comment
        SELEKT 1; SELECT name FROM @t WHERE name <> ';' AND id = 7919 /* ; */;;
        FROM nowhere; CREATE TABLE made (n INT); SELECT 1; FROM @t WHERE nope = ?; SELECT 'open"""
    (tmp_path / "queries.sql").write_bytes(b"\xef\xbb\xbf" + on(table, script)[0].replace("\n", "\r\n").encode())
    advice = dex.advise(tmp_path / "queries.sql")
    assert [one.queries for one in advice] == [[2]]
    causes = {1: "syntax error", 3: "nowhere", 4: "no SELECT", 5: "no table", 6: "nope", 7: "unterminated"}
    assert [query.number for query in advice.skipped] == list(causes)
    for query in advice.skipped:
        assert causes[query.number] in query.problem
    assert "leaves out query 3" in caplog.text
    assert lake.con.execute("SHOW TABLES").fetchall() == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"queries": "absent.sql"}, "absent.sql"),
        ({"queries": [1]}, "SQL text"),
        ({"budget": -5}, "negative"),
        ({"budget": "1GB"}, "number of bytes"),
        ({"engine": "other"}, "duckdb, spark"),
        ({"days": 0}, "at least 1"),
    ],
)
def test_wrong_arguments(dex, arguments, message):
    with pytest.raises(lakedex.UsageError, match=message):
        dex.advise(**arguments)


def test_the_command_keeps_odd_names_and_reader_options(lake, dex, tmp_path, home):
    table = Files(tmp_path / "o'dd $name", "csv")
    table.append(*(pa.table(events(n)).select(["id", "it's"]) for n in range(4)))
    scan = f"read_csv({table.glob()}, delim = ',')"
    (one,) = dex.advise(f'SELECT "it\'s" FROM {scan} WHERE id = 7919', 1e9)
    assert one.definition["options"] == {"delim": ","}
    program, *arguments = shlex.split(one.command)
    subprocess.run([Path(sys.executable).with_name(program), *arguments, "--home", home], check=True)
    lake.check_query(table, 'SELECT "it\'s" FROM @t WHERE id = 7919', scan=scan, uses=one.name, reads=0)


class TestWhatIf:
    @pytest.mark.parametrize(
        ("query", "options", "code"),
        [
            ("SELECT name FROM @t WHERE id = 7919", {"keys": "id", "include": "name"}, None),
            ("FROM @t WHERE id = 7919", {"keys": "id"}, None),
            ("FROM @t WHERE id = 7919", {"sketches": {"id": "bloom"}}, None),
            ("SELECT id FROM @t WHERE name = 'Name-7919'", {"keys": "name", "layout": "hash"}, None),
            ("SELECT x FROM @t WHERE y < 500", {"keys": ["x", "y"], "layout": "zorder"}, None),
            ("SELECT name FROM @t WHERE x = 5", {"keys": "id"}, "NO_KEY_FILTER"),
            ("SELECT name FROM @t WHERE id < 100000", {"keys": "id"}, "LACKS_COLUMN"),
            ("FROM @t WHERE x = 5", {"sketches": {"id": "bloom"}}, "NO_SKETCH"),
            ("FROM @t WHERE id = 7919 OR name = 'x'", {"sketches": {"id": "bloom", "name": "bloom"}}, None),
            ("FROM @t WHERE id = 7919 OR x = 5", {"sketches": {"id": "bloom"}}, "NO_SKETCH"),
        ],
    )
    def test_it_foretells_the_real_index(self, lake, dex, table, home, query, options, code):
        (sql,) = on(table, query)
        forecast = dex.what_if(sql, table.root, name="i", **options)
        assert not files_under(home)
        built = dex.create_index("i", table.root, **options)
        assert forecast.indexes_used == lake.check_query(table, query, uses=None if code else "i").indexes_used
        assert forecast.estimated_bytes == pytest.approx(built.bytes, rel=0.3)
        if code:
            assert f"i: {code}." in forecast.text
            assert lake.why_not(sql) == {"i": code}
        else:
            assert forecast.bytes < forecast.bytes_without / 4
            assert forecast.estimated_speedup > 1.2

    @pytest.mark.parametrize(
        "options",
        [
            {"keys": "id"},
            {"keys": "id", "include": "name"},
            {"keys": "id", "layout": "hash", "buckets": 8},
            {"keys": "id", "layout": "hash", "buckets": 8, "include": "name"},
            {"keys": ["id", "x"], "layout": "zorder", "include": "name"},
            {"sketches": {"id": "bloom"}},
            {"sketches": {"id": "minmax"}},
        ],
        ids=str,
    )
    def test_it_agrees_with_the_plan_from_one_row_to_all(self, lake, dex, table, options):
        filters = ["id = 7919", "id IN (7, 77, 777)", *(f"id < {end}" for end in (30, 1000, 150_000, 400_000)), "true"]
        queries = on(table, *(f"SELECT name FROM @t WHERE {one}" for one in filters))
        foretold = {query: dex.what_if(query, table.root, name="i", **options).indexes_used for query in queries}
        dex.create_index("i", table.root, **options)
        assert foretold == {query: lake.explain(query).indexes_used for query in queries}
        assert ["i"] in foretold.values()

    def test_it_prices_the_buckets_that_it_is_given(self, dex, table):
        (sql,) = on(table, "SELECT name FROM @t WHERE id BETWEEN 7000 AND 7010")
        few, many = (dex.what_if(sql, table.root, "id", "name", layout="hash", buckets=n) for n in (8, 200))
        assert few.bytes * 5 < many.bytes

    def test_it_loses_to_a_better_index(self, lake, dex, table):
        lake.create("i", table, ["id"], ["name"])
        forecast = dex.what_if(*on(table, "SELECT name FROM @t WHERE id = 7919"), table.root, "id")
        assert (forecast.indexes_used, forecast.estimated_speedup) == (["i"], 1)
        assert "what_if: " in forecast.text

    def test_mistakes(self, dex, table):
        (sql,) = on(table, "FROM @t WHERE id = 1")
        for query, options, message in [
            (sql, {"keys": "idd"}, "Did you mean 'id'"),
            (sql, {"keys": "id", "replace": True}, "not 'replace'"),
            ("SELECT 1", {"keys": "id"}, "no scan of"),
        ]:
            with pytest.raises(lakedex.Error, match=message):
                dex.what_if(query, table.root, **options)
