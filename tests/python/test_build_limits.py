"""Long builds: progress, interruption, and DuckDB's memory limit."""

import time
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pytest

from support import PEOPLE, Lake, Table, crowd, fetch, files_under

DIGEST = "count(*), sum(id), bit_xor(hash(id, name))"


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    table = Table(tmp_path_factory.mktemp("large"), PEOPLE)
    table.append(*(crowd(start, 500_000) for start in range(0, 2_000_000, 500_000)))
    return table


def assert_served(lake, table):
    query = f"SELECT id, name FROM {table.scan()} WHERE id IN (0, 1234567, 1999999)"
    assert sorted(lake.con.execute(query).fetchall()) == [(key, f"name-{key}") for key in (0, 1234567, 1999999)]
    plan = lake.explain(query)
    assert (plan.indexes_used, plan.data_files) == (["i"], [])


def wait_until(condition, running):
    while not condition():
        assert not running.done(), f"the build ended first: {running.exception()}"
        time.sleep(0.001)


@pytest.mark.parametrize("phase", ["reading", "writing"])
def test_interrupt_stops_a_build_and_leaves_nothing(lake, large, phase):
    lake.con.execute("SET enable_progress_bar = true; SET enable_progress_bar_print = false; SET progress_bar_time = 0")
    started = {
        "reading": lambda: 0 < lake.con.query_progress() < 100,
        "writing": lambda: any(lake.home.rglob("*.parquet*")),
    }
    with ThreadPoolExecutor(1) as pool:
        build = pool.submit(lake.create, "i", large, ["id"], ["name"])
        wait_until(started[phase], build)
        lake.con.interrupt()
        with pytest.raises(duckdb.InterruptException):
            build.result()
    assert lake.indexes() == []
    assert not files_under(lake.home)


def test_queries_use_the_index_throughout_a_rebuild(lake, large):
    lake.create("i", large, ["id"], ["name"])
    with ThreadPoolExecutor(1) as pool, Lake(lake.home, lake.plain, lake.con.cursor()) as cursor:
        rebuild = pool.submit(cursor.refresh, mode="full")
        while not rebuild.done():
            assert_served(lake, large)
            time.sleep(0.02)
        assert rebuild.result().version == 1
    assert_served(lake, large)


def test_build_and_merge_spill_under_a_small_memory_limit(lake, large, tmp_path):
    """The entries take about 110 MB in DuckDB's sort."""
    with lake.reopened(memory_limit="80MB", threads=2, temp_directory=str(tmp_path / "spill")) as small:
        small.set(batch_rows=1_500_000)
        small.create("i", large, ["id"], ["name"])
        assert small.optimize(mode="full").changed
        assert (small.describe().rows, small.describe().runs) == (2_000_000, 1)
        assert_served(small, large)
        small.set(force=True)
        lake.plain.register("expected", large.rows())
        expected = fetch(lake.plain, f"SELECT {DIGEST} FROM expected WHERE id > 0")
        small.check_answer(f"SELECT {DIGEST} FROM {large.scan()} WHERE id > 0", expected, reads=0)
    assert not files_under(tmp_path / "spill")


@pytest.mark.parametrize(
    ("keys", "layout"), [(["word", "real", "wide"], "sorted"), (["wide"], "hash")], ids=["sorted", "hash"]
)
def test_pieces_that_are_merged_give_the_entries_of_one_sort(lake, tmp_path, keys, layout):
    rows = """
        SELECT ['é', 'z', '', NULL][id % 4 + 1] AS word, ['NaN', '-0.0', '0', '-1', NULL][id % 5 + 1]::DOUBLE AS real,
            (hash(id) % 999)::DECIMAL(38, 0) - 500 AS wide, IF(id % 7 = 0, NULL, range(id % 3)) AS items, id
        FROM range({0}, {0} + 30000) t(id)"""
    folder = tmp_path / "files"
    folder.mkdir()
    for part in range(20):
        duckdb.execute(f"COPY ({rows.format(part * 30000)}) TO '{folder}/{part:02}.parquet'")
    with lake.reopened(memory_limit="60MB", threads=2, temp_directory=str(tmp_path / "spill")) as small:
        small.create("i", str(folder), keys, ["items", "id"], layout=layout)
    assert lake.describe().rows == 600_000 and lake.verify().ok
    leaves = f"read_parquet('{lake.home}/**/*.parquet', filename = true, file_row_number = true)"
    order = ", ".join(["_lakedex_bucket"] * (layout == "hash") + keys)
    ranked = f"SELECT *, row_number() OVER (ORDER BY {order}, id) AS rank FROM {leaves}"
    starts = f"SELECT count(DISTINCT rank - file_row_number) FROM ({ranked}) GROUP BY filename"
    assert set(lake.plain.execute(starts).fetchall()) == {(1,)}, "each leaf is a stretch of the sorted entries"


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    """100 MB, in pages of 5 MB."""
    folder = tmp_path_factory.mktemp("wide")
    for part in range(20):
        rows = f"SELECT range AS id, repeat(md5(id::TEXT), 32) AS text, [text] AS texts FROM range({part}, 100000, 20)"
        duckdb.execute(f"COPY ({rows}) TO '{folder}/{part}.parquet'")
    return folder


@pytest.mark.parametrize(
    ("keys", "include", "layout"),
    [(["text"], [], "sorted"), (["id"], ["texts"], "hash"), (["id", "text"], [], "zorder")],
    ids=["key", "included list", "zorder"],
)
def test_wide_entries_are_sorted_within_the_memory_limit(lake, wide, tmp_path, keys, include, layout):
    with lake.reopened(memory_limit="100MB", threads=2, temp_directory=str(tmp_path / "spill")) as small:
        small.create("i", str(wide), keys, include, layout=layout)
    lake.set(force=True)
    assert lake.describe().rows == 100_000 and lake.verify().ok
    query = "SELECT id, text FROM {} WHERE id = 77777 AND text = repeat(md5('77777'), 32)"
    expected = fetch(lake.plain, query.format(f"'{wide}/*.parquet'"))
    lake.check_answer(query.format(f"lakedex_scan('{wide}')"), expected)
