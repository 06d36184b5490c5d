"""Runs whose writer may not have recorded its calendar, or may have read ORC's columns by position."""

import json
import zlib
from datetime import date

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import orc

import lakedex
from support import Lake, literal

ANCIENT, MODERN = date(1500, 1, 10), date(2020, 1, 1)
DEFINITIONS = {
    "key": {"keys": ["day"], "include": ["id"]},
    "included": {"keys": ["id"], "include": ["day"]},
    "nested": {"keys": ["id"], "include": ["days"]},
    "hash": {"keys": ["day"], "layout": "hash", "buckets": 2},
    "zorder": {"keys": ["id", "day"], "layout": "zorder"},
    "minmax": {"kind": "skipping", "sketches": {"day": "minmax"}},
}


def uncheck(home):
    """Leaves the runs as a writer that knows neither `checked` nor calendars stores them."""
    for entry in home.glob("indexes/*/log/*.json"):
        body = json.loads(entry.read_text())["body"]
        for run in body["runs"]:
            del run["checked"]
            file, header = entry.parents[1] / f"{run['stem']}.run", run["header"]
            stored = file.read_bytes()
            file.write_bytes(cut := stored.removesuffix(b"\x09as stored"))
            run["bytes"] -= len(stored) - len(cut)
            header |= {"size": len(cut) - header["offset"], "crc32": zlib.crc32(cut[header["offset"] :])}
        rest = f'","format":1,"body":{json.dumps(body)}}}'
        entry.write_text(f'{{"crc32":"{zlib.crc32(rest.encode()):08x}{rest}')


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "files").mkdir()
    return tmp_path / "files"


@pytest.fixture
def unchecked(lake, folder):
    """Indexes the folder, and opens the home anew."""

    def make(**definition):
        lakedex.Lakedex(lake.con).create_index("i", folder, **definition)
        uncheck(lake.home)
        opened.append(Lake(lake.home, lake.plain))
        opened[-1].set(force=True)
        return opened[-1]

    opened = []
    yield make
    for each in opened:
        each.con.close()


def write_days(folder, *days):
    for number, day in enumerate(days):
        rows = {"id": [number, None], "day": [day, None], "days": [[None, day], None]}
        pq.write_table(pa.table(rows), folder / f"{number}.parquet")


def assert_rows(lake, sql, rows, indexes):
    assert lake.con.execute(sql).fetchall() == rows
    assert lake.explain(sql).indexes_used == indexes


@pytest.mark.parametrize("day", [ANCIENT, MODERN], ids=["ancient", "modern"])
@pytest.mark.parametrize("definition", DEFINITIONS)
def test_a_run_without_a_calendar_serves_unless_it_has_ancient_dates(unchecked, folder, definition, day):
    write_days(folder, date(2021, 1, 1), day)
    lake = unchecked(**DEFINITIONS[definition])
    sql = f"SELECT id, day FROM lakedex_scan({literal(folder)}) WHERE id = 1 AND day = '{day}'"
    assert_rows(lake, sql, [(1, day)], ["i"] if day == MODERN else [])
    assert lake.verify().ok
    assert lake.refresh().files == (0 if day == MODERN else 2)
    assert_rows(lake, sql, [(1, day)], ["i"])
    assert not lake.refresh().changed


def test_a_refresh_records_that_a_run_needs_no_calendar(unchecked, folder):
    write_days(folder, MODERN)
    lake = unchecked(**DEFINITIONS["included"])
    assert lake.refresh().changed
    (run,) = json.loads(max(lake.home.glob("indexes/*/log/*.json")).read_text())["body"]["runs"]
    assert run["checked"] == 1


def test_bloom_filters_without_a_calendar_rule_out_only_modern_dates(unchecked, folder):
    write_days(folder, ANCIENT, MODERN)
    lake = unchecked(kind="skipping", sketches={"day": "bloom"})
    for day, files in ((MODERN, 1), (date(1500, 1, 1), 2)):
        plan = lake.explain(f"SELECT id FROM lakedex_scan({literal(folder)}) WHERE day = '{day}'")
        assert (plan.indexes_used, len(plan.data_files)) == (["i"], files)


@pytest.mark.parametrize(
    ("columns", "is_sound"), [(["a", "b", "c"], True), (["b", "a"], True), (["b", "a", "c"], False)]
)
def test_a_run_of_orc_files_serves_unless_its_columns_may_be_swapped(unchecked, folder, columns, is_sound):
    orc.write_table(pa.table({"a": [1], "b": [2], "c": [3]}), folder / "0.orc")
    lake = unchecked(keys=columns[:1], include=columns[1:])
    sql = f"SELECT a, b FROM lakedex_scan({literal(folder)}) WHERE a = 1 AND b = 2"
    assert_rows(lake, sql, [(1, 2)], ["i"] if is_sound else [])
    assert lake.refresh().files == (0 if is_sound else 1)
    assert_rows(lake, sql, [(1, 2)], ["i"])
