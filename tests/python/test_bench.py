"""How the benchmark knows its answers, and how its figures get into the docs. Nothing is measured here."""

import re
import shutil

import duckdb
import numpy as np
import pytest

from bench import __main__ as bench
from bench.blocks import BLOCKS
from bench.engines import BenchError
from bench.event_queries import TWO_COLUMNS, EventKeys
from bench.events import Events, emails_of, tokens_of
from bench.iceberg import newest_metadata
from bench.live.schedule import Schedule
from bench.live.writer import LiveWriter
from bench.publish import PAGE, README, blocks_of
from bench.queries import run_checked, through
from bench.rows import ids_of
from bench.scenarios.search_text import rare_names
from bench.search_queries import SEARCHES, Searches
from bench.tables import Tables
from support.docs import ROOT

TIME = r"[\d.]+ m?s\b"


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    root = tmp_path / "checkout"
    shutil.copytree(ROOT / "docs", root / "docs")
    shutil.copy(ROOT / README, root)
    monkeypatch.setattr(bench, "ROOT", root)
    monkeypatch.setenv("LAKEDEX_BENCH_DATA", str(tmp_path / "data"))
    return root


def files_of(root):
    return {str(path.relative_to(root)): path.read_text("utf-8") for path in root.rglob("*") if path.is_file()}


def block_of(page, name):
    return dict(blocks_of(page))[name]


def a_lookup(context):
    context.report.faster("One key", 3.0, 0.002, must=10)


def test_publishing_runs_a_whole_block_and_rewrites_only_that(checkout, monkeypatch):
    monkeypatch.setitem(BLOCKS, "formats", {"delta": a_lookup, "parquet": a_lookup})
    before, old = files_of(checkout), block_of(checkout / PAGE, "formats")
    assert bench.main(["delta", "--publish"]) == 0
    new = block_of(checkout / PAGE, "formats")
    for scenario in ("delta", "parquet"):
        assert f"| `{scenario}` | One key | 3.00 s | 2.00 ms (1,500x faster) |\n" in new
    assert re.search(r"Measured with DuckDB \S+ on .+, \d+ cores, \d+ GB", new)
    assert files_of(checkout) == before | {PAGE: before[PAGE].replace(old, new)}


def test_the_headline_its_chart_and_its_table_are_published_together(checkout, monkeypatch):
    def scenario(context):
        a_lookup(context)
        context.report.headline, context.report.charts["fetch.svg"] = "It takes 2.00 ms.", "<svg/>"

    monkeypatch.setitem(BLOCKS, "fetch", {"fetch": scenario})
    before, old = files_of(checkout), {page: block_of(checkout / page, "fetch") for page in (PAGE, README)}
    assert bench.main(["fetch", "--publish"]) == 0
    new = {page: block_of(checkout / page, "fetch") for page in old}
    assert "| 2.00 ms (" in new[PAGE] and "It takes 2.00 ms." in new[README] and "(docs/fetch.svg)" in new[README]
    pages = {page: before[page].replace(old[page], new[page]) for page in old}
    assert files_of(checkout) == before | pages | {"docs/fetch.svg": "<svg/>"}


@pytest.mark.parametrize(("word", "expected"), [("s3", ["s3"]), ("wide", ["peers-wide", "build-wide"])])
def test_a_whole_name_selects_only_its_scenario(checkout, monkeypatch, capsys, word, expected):
    names = ("s3", "fetch-s3", "peers-wide", "build-wide")
    monkeypatch.setattr(bench, "BLOCKS", {name: {name: a_lookup} for name in names})
    assert bench.main([word]) == 0
    assert re.findall(r"^## (.+)$", capsys.readouterr().out, re.MULTILINE) == [*expected, "Summary"]


def test_of_the_details_only_a_miss_is_published(checkout, monkeypatch, capsys):
    def scenario(context):
        with context.report.details():
            a_lookup(context)
            context.report.faster("A range", 4.0, 2.0, must=10)

    monkeypatch.setitem(BLOCKS, "s3", {"s3": scenario})
    assert bench.main(["s3", "--publish"]) == 0
    new, printed = block_of(checkout / PAGE, "s3"), capsys.readouterr().out
    assert "| A range | | 2.00x faster, **misses the target** of 10x |" in new and "One key" not in new
    assert "| One key | 3.00 s |" in printed and "- Missed: s3: A range" in printed


def test_nothing_is_published_unasked_or_of_a_trial_or_a_failure(checkout, monkeypatch, capsys):
    def wrong_answer(_context):
        raise BenchError("Wrong answer")

    monkeypatch.setitem(BLOCKS, "formats", {"delta": a_lookup, "parquet": wrong_answer})
    before = files_of(checkout)
    assert bench.main(["delta"]) == 0
    assert bench.main(["delta", "--publish"]) == 1
    with pytest.raises(SystemExit):
        bench.main(["delta", "--publish", "--scale", "0.5"])
    assert "--publish needs the tables' full size" in capsys.readouterr().err
    assert files_of(checkout) == before


def test_a_missing_block_leaves_every_page_as_it_was(checkout, monkeypatch):
    def scenario(context):
        context.report.headline = "The README has no block for this."

    monkeypatch.setitem(BLOCKS, "s3", {"s3": scenario})
    before = files_of(checkout)
    with pytest.raises(LookupError, match=r"README\.md must have one block <!-- bench:s3 -->"):
        bench.main(["s3", "--publish"])
    assert files_of(checkout) == before


def test_the_docs_have_each_block_once_with_its_machine():
    blocks = blocks_of(ROOT / PAGE)
    assert sorted(name for name, _ in blocks) == sorted(BLOCKS)
    assert [name for name, text in blocks if not re.search(r"Measured with .+ \d+ cores", text)] == []


def test_the_readme_and_its_chart_have_the_figures_of_the_docs():
    headline, table = (block_of(ROOT / page, "fetch") for page in (README, PAGE))
    one_key = dict(re.findall(rf"^\| ([^|]+) \| ({TIME}) \|", table, re.MULTILINE))
    searches = block_of(ROOT / PAGE, "search")
    expected = [one_key["DuckDB"], one_key["lakedex"]]
    for work in ("substring", "field"):
        (row,) = (line for line in searches.splitlines() if line.startswith(f"| {SEARCHES[work].label} |"))
        alone, *_peers, ours = re.findall(TIME, row)
        expected += [alone, ours]
    assert re.findall(TIME, (ROOT / README).read_text("utf-8")) == expected
    assert headline.strip().splitlines()[-1] == table.strip().splitlines()[-1], "the machines differ"
    _title, *labels = re.findall(r">([^<]+)</text>", (ROOT / "docs/fetch.svg").read_text("utf-8"))
    assert dict(zip(labels[::2], labels[1::2], strict=True)) == one_key


@pytest.fixture(scope="module")
def events(tmp_path_factory):
    """A small events table, and a connection on which it is the view `events`."""
    table = Tables(tmp_path_factory.mktemp("bench"), 0.001).events()
    with duckdb.connect() as con:
        con.execute(f"CREATE VIEW events AS FROM read_parquet('{table.root}/data/*.parquet')")
        yield table, con


def test_queries_on_events_know_their_answers(events):
    table, con = events
    keys = EventKeys(table.rows)
    for query in (keys.one(), keys.two_columns(), keys.hundred()):
        run_checked(con, "events", query)
    for matches in (1, 10, 16, 100, 1000):
        query = keys.users(matches, TWO_COLUMNS)
        run_checked(con, "events", query)
        assert len(query.answer()) == matches
    files = f"SELECT count(DISTINCT filename) FROM read_parquet('{table.root}/data/*.parquet', filename = true)"
    assert con.execute(f"{files} WHERE {keys.user().where}").fetchall() == [(8,)]


@pytest.mark.parametrize("wrong", ["(FROM events LIMIT 0)", "(SELECT * REPLACE (tags[:1] AS tags) FROM events)"])
def test_a_wrong_row_of_events_is_noticed(events, wrong):
    table, con = events
    query = EventKeys(table.rows).one()
    with pytest.raises(BenchError, match="Wrong answer"):
        query.check(wrong, through(con, wrong)(query))


def test_the_rare_values_of_events_follow_from_a_serial_number(events):
    table, con = events
    model, serial = Events(table.rows), np.array([4321])
    everyone = np.arange(table.rows)
    same_user = everyone[model.users_of(everyone) == model.users_of(serial)]
    for where, serials in (
        (f"contains(message, '{tokens_of(serial)[0]}')", serial),
        (f"attributes ->> 'order' = '{model.orders_of(serial)[0]}'", serial),
        (f"list_contains(tags, '{model.playlists_of(serial)[0]}')", model.with_playlist_of(serial[0])),
        (f"identities['email'][1].id = '{emails_of(model.users_of(serial))[0]}'", same_user),
    ):
        found = con.execute(f"SELECT event_id FROM events WHERE {where}").to_arrow_table()["event_id"]
        assert sorted(found.to_pylist()) == sorted(model.rows(serials)["event_id"].to_pylist()), where


@pytest.mark.official
@pytest.mark.parametrize("work", SEARCHES)
def test_searches_know_their_answers(events, work):
    table, con = events
    searches = Searches(newest_metadata(table.root), table.rows, "duckdb")
    first, second = searches.next(work), searches.next(work)
    assert first.where != second.where
    for query in (first, second):
        run_checked(con, "events", query)
    with pytest.raises(BenchError, match="Wrong answer"):
        run_checked(con, "(FROM events LIMIT 0)", first)


@pytest.mark.official
def test_a_rare_name_has_no_match_outside_the_part(tmp_path):
    (tmp_path / "part").mkdir()
    lines = "SELECT '{}' AS path, range AS number, '{}_' || (1000 + range) || '();' AS line FROM range({})"
    with duckdb.connect() as con:
        con.execute(f"COPY ({lines.format('a.c', 'long_name', 400)}) TO '{tmp_path}/part/a.parquet'")
        con.execute(f"COPY ({lines.format('b.c', 'MY_LONG_NAME', 200)}) TO '{tmp_path}/b.parquet'")
    shutil.copy(tmp_path / "part/a.parquet", tmp_path)
    names = rare_names(tmp_path / "part", tmp_path)
    assert len(names) >= 12
    for name, rows in names.items():
        assert rows == [("a.c", int(name[-4:]) - 1000, f"{name}();")] and rows[0][1] >= 200


def test_the_live_tables_schedule_says_which_rows_it_has(tmp_path, lake):
    schedule, commits = Schedule(4000), range(12)
    writer = LiveWriter(tmp_path / "live", schedule)
    for commit in commits:
        writer.commit(commit)
    appended, deleted = (np.concatenate([*map(rows, commits)]) for rows in (schedule.appended, schedule.deleted))
    assert len(appended) and len(deleted) and any(map(schedule.compacts, commits))
    expected = ids_of(np.setdiff1d(np.concatenate([np.arange(4000), appended]), deleted))
    found = lake.con.execute("SELECT id FROM lakedex_scan(?) ORDER BY id", [str(tmp_path / "live")]).fetchall()
    assert [key for (key,) in found] == sorted(expected)
