"""Hudi tables that Spark wrote, from ../shared/tables, and what a later or a failed write makes of them."""

import shutil
import struct

import duckdb
import pytest

from support import fetch, literal
from support.public import FOLDER, TABLES

pytestmark = pytest.mark.skipif(not TABLES, reason="needs the public tables in ../shared/tables")

# The riders' fares after each write, by the statements that made the table.
FIRST = {"A": 19.1, "C": 27.7, "D": 33.9, "E": 93.5, "F": 34.15, "G": 43.4, "I": 41.06, "J": 17.85}
CHANGES = {
    20251220210108078: {},
    20251220210123755: {"A": 0},
    20251220210125441: {"F": None},
    20251220210127080: {"J": 0},
    20251220210128625: {"J": None},
    20251220210129235: {},
    20251220210130911: {"G": 0},
}
LAST = max(CHANGES)


@pytest.fixture
def trips(tmp_path):
    return shutil.copytree(FOLDER / "hudi/mor_v8_trips_8i3u1d", tmp_path / "trips")


def expected_at(lake, instant, **more):
    fares = dict(FIRST)
    for changes in [*(changes for at, changes in CHANGES.items() if at <= instant), more]:
        fares |= changes
    rows = ", ".join(f"('rider-{rider}', {fare}::DOUBLE)" for rider, fare in fares.items() if fare is not None)
    return fetch(lake.plain, f"FROM (VALUES {rows}) t(rider, fare)")


def fares(trips, travel=""):
    return f"SELECT rider, fare FROM lakedex_scan({literal(trips)}{travel}) WHERE rider >= 'rider'"


def last_log(trips):
    (log,) = trips.glob(f"city=sao_paulo/.*{LAST}.log*")
    return log


def test_each_instant_with_the_index_as_it_grows(lake, trips, tmp_path):
    completed = {int(path.name[:17]): path for path in (trips / ".hoodie/timeline").glob("*_*.*commit")}
    for instant in list(CHANGES)[1:]:
        completed[instant].rename(tmp_path / str(instant))  # which leaves the write unfinished
    lake.create("i", trips, ["rider"], ["fare"])
    lake.check_answer(fares(trips), expected_at(lake, min(CHANGES)), reads=0)
    for instant in list(CHANGES)[1:]:
        (tmp_path / str(instant)).rename(completed[instant])
        assert fetch(lake.con, fares(trips)).rows == expected_at(lake, instant).rows
        lake.refresh()
        lake.check_answer(fares(trips), expected_at(lake, instant), reads=0)
    for instant in CHANGES:
        lake.check_answer(fares(trips, f", snapshot := {instant}"), expected_at(lake, instant), reads=0)
    as_of = ", as_of := TIMESTAMPTZ '2025-12-20 21:01:26+00'"
    lake.check_answer(fares(trips, as_of), expected_at(lake, 20251220210125441))
    assert not lake.vacuum().changed
    assert lake.optimize(mode="full").changed and lake.purge().changed and lake.verify().ok
    live = lake.con.execute(f"SELECT count(*) FROM lakedex_scan({literal(trips)}) WHERE fare > 0").fetchone()[0]
    assert lake.one("audit", trips, "fare > 0").matches == live
    lake.check_answer(fares(trips), expected_at(lake, LAST), reads=0)


def test_rows_of_log_blocks_are_fetched_and_partitions_pruned(lake, trips):
    lake.create("i", trips, ["rider"], partitions="city = 'sao_paulo'")
    sql = f"SELECT fare FROM lakedex_scan({literal(trips)}) WHERE rider = 'rider-G' AND city = 'sao_paulo'"
    plan = lake.check_answer(sql, fetch(lake.plain, "SELECT 0::DOUBLE AS fare"))
    assert plan.data_files == [str(last_log(trips))]


@pytest.mark.parametrize(("mode", "fare"), [("EVENT_TIME_ORDERING", 43.4), ("COMMIT_TIME_ORDERING", 0)])
def test_a_late_update_loses_only_by_event_time(lake, trips, mode, fare):
    def varint(number):
        number <<= 1
        return bytes((number >> shift) & 0x7F | (0x80 if shift < 35 else 0) for shift in range(0, 42, 7))

    log, time = last_log(trips), 1695376420876
    assert log.read_bytes().count(varint(time)) == 1
    log.write_bytes(log.read_bytes().replace(varint(time), varint(time - 1)))
    properties = trips / ".hoodie/hoodie.properties"
    properties.write_text(properties.read_text().replace("EVENT_TIME_ORDERING", mode))
    lake.create("i", trips, ["rider"], ["fare"])
    lake.check_answer(fares(trips), expected_at(lake, LAST, G=fare), reads=0)


def test_a_broken_block_of_a_failed_write_is_passed_over(lake, trips):
    log = last_log(trips)
    log.write_bytes(log.read_bytes() + b"#HUDI#" + struct.pack(">Q", 5000) + b"unfinished")
    assert fetch(lake.con, fares(trips)).rows == expected_at(lake, LAST).rows


@pytest.mark.parametrize(
    "pattern", [f"city=*/.*{LAST}.log*", f".hoodie/timeline/{LAST}_*", ".hoodie/hoodie.properties"]
)
def test_a_truncated_file_is_named(lake, trips, pattern):
    (path,) = trips.glob(pattern)
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(duckdb.IOException, match=path.name):
        fetch(lake.con, fares(trips))


def test_a_missing_base_file_is_named(lake, trips):
    (path,) = trips.glob("city=chennai/*29235.parquet")
    path.unlink()
    with pytest.raises(duckdb.IOException, match=path.name):
        fetch(lake.con, fares(trips))


@pytest.mark.parametrize(
    ("edits", "name"),
    [
        (
            {"EVENT_TIME_ORDERING": "CUSTOM", "org.apache.hudi.common.model.DefaultHoodie": "com.example.Own"},
            "example.Own",
        ),
        ({"table.version=8": "table.version=5"}, "version '5'"),
        ({"drop.partition.columns=false": "drop.partition.columns=true"}, "drop.partition.columns"),
    ],
)
def test_what_would_be_misread_is_refused_by_name(lake, trips, edits, name):
    properties = trips / ".hoodie/hoodie.properties"
    for old, new in edits.items():
        properties.write_text(properties.read_text().replace(old, new))
    with pytest.raises(duckdb.NotImplementedException, match=name):
        fetch(lake.con, fares(trips))
