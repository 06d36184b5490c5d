"""Lookups in files that an index has not seen: from the second on, through locators in memory."""

import random
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import duckdb
import numpy as np
import pyarrow as pa
import pytest
from test_key_types import VALUES

from support import ANY, crowd, fetch, files_under, hidden, literal
from support.other_tables import Delta, Files

ROWS = 30_000
NUMBERED = {"id": "long", "name": "string"}


def located(plan):
    """The files that are searched in memory, and those whose keys are read to make that possible."""
    found = (re.search(f"{words}: (\\d+)", plan.text) for words in ("Searched in memory", "search them in memory"))
    return tuple(int(match[1]) if match else 0 for match in found)


def dealt(start, files):
    """Batches whose bounds rule out none of them."""
    rows = pa.table(crowd(start, files * ROWS))
    return [rows.slice(file * ROWS, ROWS) for file in range(files)]


def warm(lake, table, where, times=2):
    for _ in range(times):
        lake.con.execute(f"FROM {table.scan()} WHERE {where}").fetchall()


@pytest.fixture
def stale(lake, new_table):
    """The index has ids 0 to 99, and has not seen three files with the next 90,000."""
    table = new_table(NUMBERED)
    table.append(crowd(0, 100))
    lake.create("i", table, ["id"], ["name"])
    table.append(*dealt(100, 3))
    return table


def test_the_second_lookup_makes_the_locators_and_explain_foretells_each(lake, stale):
    before, query = files_under(lake.home), f"SELECT name FROM {stale.scan()} WHERE id = 5000"
    read = []
    for expected, files in (((0, 0), 3), ((0, 3), 3), ((3, 0), 1)):
        plan = lake.explain(query)
        assert (located(plan), len(plan.data_files)) == (expected, files)
        profile = lake.explain(query, profile=True)
        assert sorted(profile.data_files) == sorted(plan.data_files)
        read.append(profile.bytes_read)
    assert read[2] < read[0] / 2
    assert "Located Files: 3" in fetch(lake.con, f"EXPLAIN ANALYZE {query}").rows[0]
    others = [file.path for file in stale.data_files[1:] if str(file.path) not in plan.data_files]
    with hidden(*others):
        assert lake.con.execute(query).fetchall() == [("name-5000",)]
    assert files_under(lake.home) == before


@pytest.mark.parametrize("version", [2, 3])
def test_every_change_to_the_table_is_seen(lake, new_table, version):
    table = new_table(NUMBERED, version=version)
    table.append(crowd(0, 100))
    lake.create("i", table, ["id"], ["name"])
    first = table.append(*dealt(100, 2))
    where = "id IN (7, 500, 501, 502, 40000, 40001, 59000, 999999)"
    for change in (
        lambda: table.delete("id", [500]),
        lambda: table.delete("id", [501], "equality"),
        lambda: table.upsert({"id": [502], "name": ["new"]}),
        lambda: table.append({"id": [500, 40000], "name": ["again", "twice"]}),
        lambda: table.delete("id", [40001], "copy"),
        lambda: table.add_column("extra", "int"),
        lambda: table.rename_column("name", "label"),
    ):
        warm(lake, table, where)
        change()
        assert located(lake.check(table, where))[0] > 0
    assert located(lake.check(table, where, snapshot=first))[0] == 2


def test_a_table_of_which_nothing_is_covered_any_more(lake, stale):
    stale.compact()
    warm(lake, stale, "id = 7")
    assert located(lake.check(stale, "id = 5000", uses=None)) == (1, 0)
    lake.delete()
    assert located(lake.check(stale, "id = 5000", uses=None)) == (0, 0)


def test_plain_files_that_were_all_written_anew(lake, tmp_path):
    table, ids = Files(tmp_path / "files", "parquet"), np.arange(200_000)
    table.write("a", {"id": [1], "n": [1]})
    lake.create("i", table, ["id"], ["n"])
    table.write("a", {"id": ids, "n": ids + 1})
    query = f"SELECT n FROM read_parquet({literal(table.root / '*.parquet')}) WHERE id = 7"
    for _ in range(3):
        assert lake.con.execute(query).fetchall() == [(8,)]
    assert located(lake.explain(query)) == (1, 0)


@pytest.mark.parametrize("kind", VALUES)
def test_every_value_of_every_key_type(lake, new_table, kind):
    properties = {"write.metadata.metrics.default": "none"}
    table, values = new_table({"k": kind, "n": "long"}, version=3, properties=properties), [*VALUES[kind], None]
    table.append({"k": values[:1], "n": [0]})
    lake.create("i", table, ["k"], ["n"])
    table.append(
        *(
            {"k": values[start::4], "n": [start] * len(values[start::4])}
            for start in [0, 1, 2] * 2 + [3 % len(values)] * 2
        )
    )
    lake.check(table, "k IS NULL", "n")
    probes = lake.plain.execute("SELECT DISTINCT k::VARCHAR, typeof(k) FROM model_t WHERE k IS NOT NULL").fetchall()
    constants = [f"{literal(text)}::{sql_type}" for text, sql_type in probes]
    branches = [f"SELECT {number}, n FROM @t WHERE k = {value}" for number, value in enumerate(constants)]
    warm(lake, table, f"k = {constants[-1]}")
    plan = lake.check_query(table, " UNION ALL ".join([*branches, "SELECT -1, n FROM @t WHERE k IS NULL"]))
    assert located(plan)[0] >= 8 * (len(constants) - 2) + 8


def test_a_key_that_was_widened_or_replaced(lake, new_table):
    table = new_table({"id": "int", "name": "string"})
    table.append({"id": [1], "name": ["one"]})
    lake.create("i", table, ["id"])
    table.append(*dealt(100, 2))
    warm(lake, table, "id = 500")
    table.promote_column("id", "long")
    warm(lake, table, "id = 500")
    assert located(lake.check(table, "id = 501")) == (2, 0)
    table.drop_column("id")
    table.add_column("id", "long")
    lake.check(table, "id = 501", count=0, uses=None)


@pytest.mark.parametrize(
    ("keys", "options", "where"),
    [
        (["id"], {}, "id IN (200, 201, 202)"),
        (["id"], {}, f"id IN ({', '.join(map(str, range(0, 60_000, 997)))})"),
        (["id"], {}, "id IN (SELECT range * 4001 FROM range(9))"),
        (["id", "name"], {}, "id IN (300, 40000, 50000) AND name IN ('name-300', 'name-50000')"),
        (["id", "name"], {}, "id = 300 AND name > 'a'"),
        (["id", "name"], {"layout": "zorder"}, "name = 'name-300'"),
        (["lower(name)"], {}, "lower(name) = 'name-300'"),
        (["id", "name"], {"kind": "search"}, "name = 'name-300'"),
        (["id", "name"], {"kind": "search"}, "id = 7 OR name = 'name-300' OR id = 45000"),
    ],
)
def test_kinds_of_indexes_and_of_lookups(lake, new_table, keys, options, where):
    table = new_table(NUMBERED, properties={"write.metadata.metrics.default": "none"})
    table.append(crowd(0, 100))
    lake.create("i", table, keys, **options)
    table.append(*dealt(100, 2))
    warm(lake, table, where)
    lake.check(table, where)
    assert "Located Files: 2" in fetch(lake.con, f"EXPLAIN ANALYZE FROM {table.scan()} WHERE {where}").rows[0]


def test_an_or_of_two_covering_indexes(lake, new_table):
    table, where = new_table(NUMBERED), "id = 7 OR name = 'name-300' OR id = 45000"
    table.append(crowd(0, 100))
    lake.create("i", table, ["id"], ["name"])
    lake.create("j", table, ["name"], ["id"])
    table.append(*dealt(100, 2))
    warm(lake, table, where)
    assert located(lake.check(table, where, uses=["i", "j"], count=3)) == (2, 0)


@pytest.mark.parametrize("where", ["id > 90000", "name = 'name-500'", "id = 500 OR name = 'name-600'"])
def test_other_filters_get_no_locator(lake, stale, where):
    warm(lake, stale, "id = 500")
    assert located(lake.check(stale, where, uses=ANY)) == (0, 0)


def test_delta(lake, tmp_path):
    table = Delta(tmp_path / "delta")
    table.append(crowd(0, 100))
    lake.create("i", table, ["id"])
    first, second = dealt(100, 2)
    table.append(first)
    version = table.snapshots[-1]
    table.append(second)
    where = f"id IN ({first['id'][5]}, {first['id'][6]}, {second['id'][5]})"
    warm(lake, table, where)
    table.delete_by_vector(version, [5])
    assert located(lake.check(table, where, count=2)) == (2, 0)


@pytest.mark.parametrize("kind", ["parquet", "csv", "json"])
def test_a_plain_file_that_is_replaced_by_one_as_long(lake, tmp_path, kind):
    table, ids = Files(tmp_path / "files", kind), np.arange(100_000, 200_000)
    table.write("covered", {"id": [1], "n": [1]})
    lake.create("i", table, ["id"], ["n"])
    for name, shift in (("a", 0), ("b", 100_000)):
        table.write(name, {"id": ids + shift, "n": ids})
    warm(lake, table, "id = 100007")
    assert located(lake.check(table, "id = 100007", reads=1)) == (2, 0)
    table.write("b", {"id": ids[::-1], "n": ids})
    for _ in range(3):
        plan = lake.check(table, "id = 100007", count=2)
    assert located(plan) == (2, 0)


def test_a_limit_leaves_no_partial_locator(lake, stale):
    for _ in range(12):
        lake.con.execute(f"FROM {stale.scan()} WHERE id = 500 LIMIT 1").fetchall()
    for key in (1000, 45_000, 89_000):
        assert located(lake.check(stale, f"id = {key}")) == (3, 0)


def test_a_file_that_cannot_be_read_gives_the_scans_own_error(lake, stale):
    query = f"FROM {stale.scan()} WHERE id = 5000"
    lake.con.execute(query).fetchall()
    with hidden(stale.data_files[1].path), pytest.raises(duckdb.Error, match=stale.data_files[1].path.name):
        lake.con.execute(query).fetchall()
    assert located(lake.check(stale, "id = 5000")) == (2, 0)


def test_concurrent_and_interrupted_lookups_while_the_cache_is_emptied(lake, stale):
    cursors, done = [lake.con.cursor() for _ in range(3)], threading.Event()

    def look(number):
        chance, answered = random.Random(number), 0
        while answered < 40:
            key = chance.randrange(90_100)
            try:
                if number == 0 and answered % 8 == 0:
                    cursors[0].execute("SET lakedex_cache_size = '0MB'; SET lakedex_cache_size = '64MB'")
                rows = cursors[number].execute(f"SELECT name FROM {stale.scan()} WHERE id = {key}").fetchall()
            except duckdb.Error as error:
                assert "interrupt" in str(error).lower()
                continue
            assert rows == [(f"name-{key}",)]
            answered += 1

    def interrupt():
        chance = random.Random(0)
        while not done.wait(chance.random() / 50):
            chance.choice(cursors).interrupt()

    with ThreadPoolExecutor(4) as pool:
        pool.submit(interrupt)
        try:
            list(pool.map(look, range(3)))
        finally:
            done.set()
    warm(lake, stale, "id = 5000")
    assert located(lake.check(stale, "id = 5000")) == (3, 0)


def test_a_table_larger_than_the_cache_keeps_the_locators_that_fit(lake, stale):
    lake.set(cache_size="750KB")
    warm(lake, stale, "id = 5000")
    for key in range(5000, 5100):
        warm(lake, stale, f"id = {key}", 1)
        assert located(lake.explain(f"FROM {stale.scan()} WHERE id = {key}")) == (2, 0)
    lake.check(stale, "id = 5000")


def test_locators_of_files_that_are_gone_give_way(lake, stale):
    lake.set(cache_size="1MB")
    warm(lake, stale, "id = 5000")
    stale.compact(stale.data_files[1:])
    warm(lake, stale, "id = 5000", 3)
    assert located(lake.check(stale, "id = 5000")) == (0, 0)
    warm(lake, stale, "id = 5000", 70)
    assert located(lake.check(stale, "id = 5000")) == (1, 0)
