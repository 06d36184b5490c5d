"""A search index through its life: beside other indexes, stale, merged, purged, damaged and advised."""

import duckdb
import pyarrow.parquet as pq
import pytest

import lakedex
from support import Lake, files_under, flip_bit, list_of, plain_connection
from support.other_tables import Delta, Files
from support.pages import assert_by_page

COLUMNS = {"id": "long", "tags": list_of("string"), "line": "string", "city": "string"}
ROWS = 70_000


def events(first, count):
    with plain_connection() as con:
        return con.sql(
            f"""SELECT range * 7919 % 1000003 AS id, ['t' || id % 3, 'c' || id] AS tags,
                       'served ' || md5(id::VARCHAR)[:12] AS line, 'city' || id % 1000 AS city
                FROM range({first}, {first + count})"""
        ).to_arrow_table()


def has(id_):
    return f"list_contains(tags, 'c{id_}')"


def says(id_):
    return f"contains(line, md5('{id_}')[:12])"


@pytest.fixture
def table(new_table):
    made = new_table(COLUMNS)
    made.append(events(0, 1000), events(1000, 1000), events(2000, 1000))
    return made


@pytest.fixture
def searched(lake, table):
    lake.search("i", table, ["id", "tags"], ["line"])
    return table


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """Its files have two spans each."""
    made = Files(tmp_path_factory.mktemp("large") / "t", "parquet")
    for file in range(3):
        made.append(events(file * ROWS, ROWS))
    return made


def test_rows_are_fetched_by_page_and_common_values_are_scanned(lake, large):
    lake.search("i", large, ["tags"], ["line"])
    last = (ROWS - 1) * 7919 % 1000003
    for where in (has(7919), says(last), f"list_contains(tags, 't2') AND {says(7919)}"):
        assert_by_page(lake.check(large, where, reads=1))
    for where in ("list_contains(tags, 't1')", "line LIKE '%served%'"):
        lake.check(large, where, "count(*)", uses=None)
        assert lake.why_not(f"FROM {large.scan()} WHERE {where}") == {"i": "COSTLIER"}
    described = lake.describe()
    assert (described.kind, described.keys, described.text, described.rows) == ("search", ["tags"], ["line"], 3 * ROWS)


def test_a_build_spills(home, plain, tmp_path):
    rows = "SELECT range AS id, md5(id::VARCHAR) || md5((-id)::VARCHAR) AS line FROM range(1000000)"
    plain.execute(f"COPY ({rows}) TO '{tmp_path}/t.parquet'")
    with Lake(home, plain, memory_limit="64MB", temp_directory=str(tmp_path / "spill")) as lake:
        lake.search("i", tmp_path / "t.parquet", text=["line"])
        assert (tmp_path / "spill").exists()
        query = f"SELECT id FROM '{tmp_path}/t.parquet' WHERE contains(line, md5('999999')[:12])"
        assert lake.con.execute(query).fetchall() == [(999999,)] and lake.indexes_run(query) == ["i"]


@pytest.mark.parametrize("how", ["position", "equality", "copy"])
def test_it_is_exact_while_stale_and_after_each_upkeep(lake, searched, how):
    where = f"{has(7919)} OR {says(15838)} OR id = {3000 * 7919 % 1000003}"
    lake.check(searched, where, count=2, reads=1)
    searched.append(events(3000, 1000))
    searched.delete("id", [15838], how)
    for step in (lambda: None, lake.refresh, lambda: lake.optimize(mode="full"), lake.purge):
        step()
        lake.check(searched, where, count=2)
        assert lake.verify().problems == []
    assert (lake.describe().runs, lake.describe().rows) == (1, 3999)
    lake.check(searched, where, count=2, reads=2)


def test_delta_with_deletion_vectors(lake, tmp_path):
    table = Delta(tmp_path / "t")
    table.append(events(0, 1000))
    lake.search("i", table, ["tags"])
    table.delete_by_vector(0, [1])
    lake.check(table, f"{has(7919)} OR {has(15838)}", count=1)


def test_indexes_work_together(lake, table):
    lake.search("tags", table, ["tags"])
    lake.search("lines", table, text=["line"])
    lake.check(table, f"{has(7919)} OR {says(15838)}", uses=["tags", "lines"], count=2, reads=1)
    lake.check(table, f"{has(7919)} AND {says(15838)}", uses=["tags", "lines"], count=0, reads=0)
    lake.check(table, f"{has(7919)} OR id = 15838", uses=None, count=2)
    lake.sketch("cities", table, {"city": "bloom"})
    lake.check(table, f"{has(7919)} OR city = 'nowhere'", uses=["tags", "cities"], reads=1)
    lake.create("ids", table, ["id"])
    lake.check(table, f"{has(7919)} OR id = 15838", uses=["tags", "ids"], count=2, reads=1)
    lake.set(force=True)
    lake.check(table, f"{has(7919)} AND id < 20000", uses=["tags", "ids"], reads=1)


@pytest.mark.parametrize("how", ["position", "copy"])
def test_an_audit_finds_values_until_they_are_purged(lake, searched, how):
    def audit():
        return [
            lake.one("audit", searched, where).matches for where in (has(7919), says(7919), "id = 7919", "city = 'x'")
        ]

    assert audit() == [1, 1, 1, 0]
    searched.delete("id", [7919], how)
    assert audit()[:3] == [1, 1, 1]
    lake.purge()
    lake.refresh()
    assert audit() == [0, 0, 0, 0]
    assert lake.one("audit", searched, has(15838)).matches == 1


def test_damage_costs_speed_and_is_repaired(lake, searched):
    (leaf,) = files_under(lake.folder(), "*.tokens")
    for offset in range(0, leaf.stat().st_size, 500):
        flip_bit(leaf, offset)
    with lake.reopened() as fresh:
        fresh.check(searched, has(7919), uses=None)
        assert fresh.why_not(f"FROM {searched.scan()} WHERE {has(7919)}") == {"i": "DAMAGED"}
        assert fresh.verify(repair=True).repaired
        fresh.check(searched, has(7919), reads=1)


def test_verify_notices_a_file_with_other_values(lake, searched):
    path = searched.data_files[0].path
    rows = pq.read_table(path)
    pq.write_table(rows.take([1, 0, *range(2, 1000)]), path)
    assert "other rows" in lake.verify().problems[0]


def test_a_renamed_key_is_still_served(lake, searched):
    searched.rename_column("tags", "labels")
    lake.check(searched, "list_contains(labels, 'c7919')", reads=1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kind": "search"}, "needs keys"),
        ({"kind": "search", "text": ["id"]}, "only strings"),
        ({"kind": "search", "keys": ["id"], "include": ["city"]}, "includes no columns"),
        ({"kind": "search", "keys": ["line.field"]}, "whole column"),
        ({"kind": "covering", "keys": ["id"], "text": ["line"]}, "Only a search index"),
        ({"keys": ["tags"]}, "the kind search"),
    ],
)
def test_a_bad_definition_is_refused(lake, table, options, message):
    with pytest.raises(duckdb.Error, match=message):
        lake.call("create_index", "i", table, **options)
    assert lake.indexes() == []


@pytest.mark.parametrize(("where", "keys", "text"), [(has(7919), ["tags"], []), (says(7919), [], ["line"])])
def test_the_advisor_knows_it(lake, large, where, keys, text):
    dex, query = lakedex.Lakedex(lake.con), f"SELECT * FROM {large.scan()} WHERE {where}"
    (one,) = dex.advise([query], 1e9)
    assert (one.definition["kind"], one.definition.get("keys", []), one.definition.get("text", [])) == (
        "search",
        keys,
        text,
    )
    assert one.estimated_bytes / 3 < one.create().bytes < one.estimated_bytes * 3
    lake.check(large, where, uses=one.name, reads=1)
    assert dex.advise([query], 1e9) == []


@pytest.mark.parametrize(
    ("where", "code"),
    [
        (says(7919), None),
        ("line LIKE '%ed%'", "SHORT_PATTERN"),
        ("line LIKE '%served%'", "COSTLIER"),
        ("id = 1", "NO_KEY_FILTER"),
    ],
)
def test_what_if_agrees_with_the_plan(lake, large, where, code):
    query = f"SELECT * FROM {large.scan()} WHERE {where}"
    foretold = lakedex.Lakedex(lake.con).what_if(query, large.source, text=["line"], name="i")
    lake.search("i", large, text=["line"])
    assert foretold.indexes_used == lake.explain(query).indexes_used == ([] if code else ["i"])
    assert lake.why_not(query).get("i") == code
