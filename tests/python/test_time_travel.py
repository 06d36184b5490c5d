"""Snapshots, times, branches and tags, and the index versions that serve them."""

from datetime import datetime, timedelta, timezone

import duckdb
import pytest

from support import ANY, fetch, literal, people


def scan_at(table, argument):
    return f"lakedex_scan({literal(table.root)}, {argument})"


def as_of(table, instant):
    return scan_at(table, f"as_of := TIMESTAMPTZ '{instant.isoformat()}'")


@pytest.mark.parametrize("built", ["first", "last"])
def test_one_index_version_serves_every_snapshot(lake, table, built):
    if built == "first":
        lake.create("i", table, ["id"], ["name"])
    table.append(people([7, 1000]))
    table.delete("id", [8])
    table.delete("id", [7], "equality")
    table.delete("id", [9], "copy")
    if built == "last":
        lake.create("i", table, ["id"], ["name"])
    for snapshot in table.snapshots:
        lake.check(table, "id IN (7, 8, 9, 10, 1000)", "id, name", snapshot=snapshot)


def test_old_snapshot_has_its_own_schema(lake, indexed):
    first = indexed.snapshot
    indexed.rename_column("name", "label")
    indexed.drop_column("amount")
    indexed.add_column("extra", "int")
    indexed.append({"id": [1000], "extra": [1]})
    lake.refresh()
    lake.check(indexed, "id = 7", snapshot=first)
    lake.check(indexed, "id = 7", "name, amount", snapshot=first, reads=0)


def test_index_built_after_a_promotion_serves_the_narrow_type(lake, new_table):
    table = new_table({"id": "int", "ratio": "float"})
    first = table.append({"id": [1, 2], "ratio": [0.1, 0.2]})
    table.promote_column("id", "long")
    table.promote_column("ratio", "double")
    table.append({"id": [2**40], "ratio": [1e300]})
    lake.create("i", table, ["id"], ["ratio"])
    lake.check(table, "id > 1", snapshot=first, uses=ANY)
    lake.check(table, "id > 1", count=2, reads=0)


def test_as_of_picks_the_snapshot_that_was_current(lake, indexed):
    first, second = indexed.snapshot, indexed.append(people([7]))
    moment = timedelta(microseconds=1)
    for instant, snapshot in (
        (indexed.time_of(first), first),
        (indexed.time_of(second) - moment, first),
        (indexed.time_of(second), second),
        (indexed.time_of(second) + timedelta(days=999), second),
    ):
        lake.check(indexed, "id = 7", snapshot=snapshot, scan=as_of(indexed, instant))


def test_as_of_follows_rollbacks_and_ignores_branches(lake, indexed):
    first, undone = indexed.snapshot, indexed.append(people([7]))
    indexed.roll_back(first)
    indexed.branch("audit", first)
    aside = indexed.append(people([7, 7]), branch="audit")
    lake.check(indexed, "id = 7", snapshot=undone, scan=as_of(indexed, indexed.time_of(undone)), count=2)
    lake.check(indexed, "id = 7", snapshot=first, scan=as_of(indexed, indexed.time_of(aside)), count=1)


def test_branches_and_tags(lake, indexed):
    first = indexed.snapshot
    indexed.tag("it's v1", first)
    indexed.branch("audit", first)
    aside, main = indexed.append(people([7]), branch="audit"), indexed.delete("id", [8])
    for ref, snapshot, count in (("it's v1", first, 2), ("audit", aside, 3), ("main", main, 1)):
        scan = scan_at(indexed, f"ref := {literal(ref)}")
        lake.check(indexed, "id IN (7, 8)", snapshot=snapshot, scan=scan, count=count)


def test_two_snapshots_in_one_query(lake, indexed):
    first = indexed.snapshot
    indexed.delete("id", [7, 8])
    query = f"SELECT id FROM {indexed.scan(first)} WHERE id < 20 EXCEPT SELECT id FROM {indexed.scan()} WHERE id < 20"
    lake.check_answer(query, fetch(lake.plain, "SELECT range AS id FROM range(7, 9)"), reads=0)


@pytest.mark.parametrize(
    ("argument", "named"),
    [
        ("snapshot := 12345", "12345"),
        ("ref := 'nightly'", "nightly"),
        ("as_of := TIMESTAMPTZ '2001-01-01 00:00:00+00'", "2001"),
        ("snapshot := 1, ref := 'main'", "ref"),
    ],
)
def test_state_that_never_existed_is_an_error(lake, indexed, argument, named):
    with pytest.raises((duckdb.InvalidInputException, duckdb.CatalogException), match=named):
        fetch(lake.con, f"FROM {scan_at(indexed, argument)}")


def test_expired_snapshot_is_an_error_although_the_index_has_its_rows(lake, indexed):
    first = indexed.snapshot
    lake.check(indexed, "id = 7", snapshot=first)
    indexed.compact(indexed.data_files[:1])
    indexed.expire([first])
    with pytest.raises(duckdb.Error, match=str(first)):
        fetch(lake.con, f"SELECT name FROM {indexed.scan(first)} WHERE id = 7")
    lake.check(indexed, "id < 9", "name", reads=1)
    lake.refresh()
    lake.check(indexed, "id < 9", "name", reads=0)


def test_retained_index_version_serves_the_snapshot_that_it_was_built_for(lake, indexed):
    first = indexed.snapshot
    indexed.compact()
    lake.refresh()
    lake.optimize(mode="full")
    lake.check(indexed, "id = 7", "name", reads=0)
    lake.check(indexed, "id = 7", "name", snapshot=first, reads=0)
    with lake.reopened() as fresh:
        fresh.check(indexed, "id = 7", "name", snapshot=first, reads=0)

    lake.vacuum(grace=0)
    lake.check(indexed, "id = 7", "name", snapshot=first, uses=None, reads=3)
    assert lake.warnings() == []


def test_retained_index_version_serves_a_rollback(lake, indexed):
    first = indexed.snapshot
    indexed.overwrite(people([7]))
    lake.refresh(mode="full")
    indexed.roll_back(first)
    lake.check(indexed, "id = 7", "name", reads=0)


@pytest.mark.parametrize("kind", ["", "TIMESTAMP "])
def test_a_time_without_a_zone_is_in_the_connection_s(lake, new_table, kind):
    table, noon = new_table(), datetime(2100, 1, 1, 12, tzinfo=timezone.utc)
    first = table.append(people([1]), at=noon)
    table.append(people([2]), at=noon + timedelta(hours=2))
    lake.con.execute("SET SESSION TimeZone = 'Asia/Tokyo'")
    scan = scan_at(table, f"as_of := {kind}'2100-01-01 22:00:00'")
    lake.check(table, "id > 0", scan=scan, snapshot=first, uses=None, count=1)
