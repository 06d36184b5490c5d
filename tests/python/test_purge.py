"""Erasure: no file under the home holds a value of a deleted row, now or after any later build."""

import contextlib
import shutil
from pathlib import Path

import duckdb
import pyarrow as pa
import pytest
from pyiceberg.catalog.sql import SqlCatalog

from support import ANY, PEOPLE, fetch, files_under, hidden, people
from support.erasure import SECRETS, holders, leave_as_killed
from support.other_tables import Delta, Files

HOW = [("position", 2), ("position", 3), ("equality", 2), ("copy", 2)]


@pytest.fixture
def with_secrets(lake, new_table):
    """Makes a table in which ids 1000 and 1001 have the secret names, with the indexes `i` and `by_name`."""

    def make(version=2):
        table = new_table(version=version)
        table.append(people(range(20)), {"id": [20, 1000, 21, 1001], "name": ["name-20", SECRETS[0], "x", SECRETS[1]]})
        lake.create("i", table, ["id"], ["name"])
        lake.create("by_name", table, ["name"], ["id"])
        assert holders(lake.home)
        return table

    return make


@pytest.mark.parametrize(("how", "version"), HOW)
def test_purge_erases_and_nothing_brings_the_values_back(lake, with_secrets, how, version):
    table = with_secrets(version)
    before = table.snapshot
    lake.refresh(mode="full")
    table.delete("id", [1000, 1001], how)
    results = lake.call("purge_table", table)
    assert sorted((result.name, result.changed) for result in results) == [("by_name", True), ("i", True)]
    assert holders(lake.home) == []
    assert lake.history()[-1].operation == "purge"

    table.append(people([22]))
    for step in (
        lambda: None,
        lake.refresh,
        lambda: lake.refresh(mode="full"),
        lambda: lake.refresh("by_name", mode="full"),
        lambda: lake.optimize(mode="full"),
        lambda: lake.create("newer", table, ["amount"], ["name"]),
        lambda: lake.create("i", table, ["id"], ["name"], replace=True),
    ):
        step()
        assert holders(lake.home) == []
        lake.check(table, "id > 18", "id, name", count=4)
        lake.check(table, "id > 18", "id, name", snapshot=before, count=5)
    lake.check(table, "id > 18", "id, name", reads=0)
    assert [lake.verify(name).problems for name in ("i", "by_name", "newer")] == [[], [], []]


def test_purge_of_one_index_leaves_the_others(lake, with_secrets):
    table = with_secrets()
    table.delete("id", [1000, 1001])
    result = lake.purge()
    assert (result.changed, result.version, result.files) == (True, 1, 1)
    assert "2" in result.message
    assert holders(lake.folder()) == []
    assert holders(lake.folder("by_name"))
    assert not lake.purge().changed


def test_nothing_to_purge(lake, indexed):
    before = files_under(lake.home, "*.parquet")
    assert not lake.purge().changed
    assert files_under(lake.home, "*.parquet") == before


def test_only_affected_runs_are_rewritten(lake, indexed):
    (untouched,) = lake.leaves()
    indexed.append({"id": [1000, 1001], "name": [SECRETS[0], "stays"]})
    lake.refresh()
    indexed.delete("id", [1000])
    lake.purge()
    assert holders(lake.home) == []
    assert str(untouched) in lake.check(indexed, "id > 298", "name", count=2, reads=0).index_files


def test_deleted_and_replaced_indexes_are_purged_too(lake, with_secrets):
    table = with_secrets()
    lake.delete()
    lake.create("by_name", table, ["name"], replace=True)
    table.delete("id", [1000, 1001])
    lake.call("purge_table", table)
    assert holders(lake.home) == []
    assert lake.describe().state == "DELETED"
    lake.restore()
    lake.check(table, "id > 18", "name", count=3, reads=0)


def test_values_that_only_an_older_version_holds(lake, with_secrets):
    table = with_secrets()
    table.delete("id", [1000, 1001], "copy")
    for name in ("i", "by_name"):
        lake.refresh(name, mode="full")
    assert holders(lake.home)
    assert all(result.changed for result in lake.call("purge_table", table))
    assert holders(lake.home) == []


def test_deleted_row_in_a_file_that_is_not_indexed_yet(lake, indexed):
    indexed.append({"id": [1000, 1001], "name": [SECRETS[0], "stays"]})
    indexed.delete("id", [1000], "equality")
    lake.purge()
    lake.refresh()
    assert holders(lake.home) == []
    lake.check(indexed, "id > 299", "name", count=1, reads=0)


def test_second_purge_adds_to_the_first(lake, with_secrets):
    table = with_secrets()
    between = table.delete("id", [1000])
    lake.call("purge_table", table)
    assert holders(lake.home, SECRETS[:1]) == []
    table.delete("id", [1001], "equality")
    lake.call("purge_table", table)
    lake.refresh(mode="full")
    assert holders(lake.home) == []
    lake.check(table, "id > 18", "name", count=3, reads=0)
    lake.check(table, "id > 18", "name", snapshot=between, count=4, reads=1)


@pytest.mark.parametrize("how", ["position", "equality"])
def test_rollback_returns_the_rows_to_queries_but_not_to_the_index(lake, with_secrets, how):
    table = with_secrets()
    before = table.snapshot
    table.delete("id", [1000, 1001], how)
    lake.call("purge_table", table)
    table.roll_back(before)
    for step in (lambda: None, lake.refresh, lambda: lake.refresh(mode="full")):
        step()
        lake.check(table, "id > 18", "name", count=5)
        lake.check(table, f"name = '{SECRETS[0]}'", "id", uses=ANY)
        assert holders(lake.home) == []


def test_erasure_outlives_every_index_of_the_table(lake, with_secrets):
    table = with_secrets()
    table.delete("id", [1000, 1001])
    lake.call("purge_table", table)
    for name in ("i", "by_name"):
        lake.delete(name)
        lake.vacuum(name)
    with lake.reopened() as fresh:
        fresh.create("i", table, ["name"], ["id"])
        assert holders(lake.home) == []
        fresh.check(table, "name < 'name-1'", "id", count=1, reads=0)


def test_partition_value_of_erased_rows(lake, new_table):
    table = new_table(PEOPLE, partition_by={"name": "identity"})
    table.append({"id": [1, 2, 3], "name": ["stays", *SECRETS]})
    lake.create("i", table, ["id"], ["city"])
    lake.refresh(mode="full")
    table.delete("id", [2], "copy")
    table.delete("id", [3], "position")
    lake.purge()
    assert holders(lake.home) == []
    lake.check(table, "id < 9", "id, name", count=1)


def test_database_that_cached_the_old_leaves_moves_on(lake, with_secrets):
    table = with_secrets()
    lake.check(table, "id > 18", "name", count=5, reads=0)
    table.delete("id", [1000, 1001])
    with lake.reopened() as other:
        other.call("purge_table", table)
    lake.check(table, "id > 18", "name", count=3, reads=0)
    assert lake.warnings() == []


def test_build_that_overlaps_a_purge_does_not_publish_the_values(lake, new_worker, with_secrets):
    table = with_secrets()
    table.append({"id": range(2000, 302_000)})
    worker, known = new_worker(), set(files_under(lake.home))
    deletes = table.write_position_deletes(table.positions_of("id", [1000, 1001]))
    worker.send("CALL lakedex_refresh_index('i', mode := 'full')")
    with worker.paused_when(lambda: set(lake.home.rglob("*.parquet*")) - known):
        table.commit(deletes, operation="delete")
        lake.call("purge_table", table)
    with contextlib.suppress(duckdb.TransactionException):
        worker.receive()
    assert holders(lake.home) == []
    lake.check(table, "id BETWEEN 19 AND 2001", "name", count=5)


@pytest.mark.parametrize("given", ["old metadata", "stale copy"])
def test_the_source_names_the_table_and_not_the_state_to_purge_by(lake, table, tmp_path, given):
    table.append({"id": [1000, 1001], "name": [SECRETS[0], "x"]})
    source = table.metadata_path if given == "old metadata" else shutil.copytree(table.root, tmp_path / "copy")
    table.delete("id", [1000])
    table.append(people([2000]))
    lake.create("i", table, ["id"], ["name"])
    assert holders(lake.home)
    lake.call("purge_table", source)
    assert not holders(lake.home)
    lake.check(table, "id >= 1000", "name", count=2, reads=0)


def test_a_purge_that_finds_no_index_fails(lake, indexed, new_table):
    with pytest.raises(duckdb.CatalogException, match="No index"):
        lake.call("purge_table", new_table(name="other"))
    with pytest.raises(duckdb.CatalogException, match="no table"):
        lake.call("purge_table", indexed.root.with_name("mistyped"))


def test_a_rollback_past_a_purge_is_named_with_a_remedy_that_works(lake, indexed):
    before = indexed.snapshot
    indexed.delete("id", [7])
    lake.purge()
    indexed.roll_back(before)
    assert "purge again" in lake.refresh().message
    assert "purge again" in lake.one("status").problems[0]
    lake.purge()
    lake.refresh()
    lake.check(indexed, "id = 7", "name", reads=0)
    assert lake.one("status").ok


def records(lake):
    return sorted((lake.home / "erased").glob("*/*.rows"))


def test_a_record_from_a_clock_that_was_ahead_does_not_hide_later_ones(lake, with_secrets):
    table = with_secrets()
    table.delete("id", [1000])
    lake.call("purge_table", table)
    (record,) = records(lake)
    record.rename(record.with_name("00000fffffffffff-0123456789abcdef.rows"))
    table.delete("id", [1001])
    lake.call("purge_table", table)
    lake.refresh(mode="full")
    assert holders(lake.home) == []
    lake.check(table, "id > 18", "name", count=3, reads=0)


def test_all_records_that_are_named_by_their_time_hold(lake, with_secrets):
    """The later purge had the earlier time, so it left the other's record in place."""
    table = with_secrets()
    for key in (1000, 1001):
        table.delete("id", [key])
        lake.call("purge_table", table)
    for record, time in zip(records(lake), (2, 1), strict=True):
        record.rename(record.with_name(f"{time:016x}-0123456789abcdef.rows"))
    lake.refresh(mode="full")
    assert holders(lake.home) == []
    lake.check(table, "id > 18", "name", count=3, reads=0)


def test_erased_rows_stay_out_when_their_file_returns(lake, with_secrets):
    table = with_secrets()
    deleted = table.delete("id", [1000, 1001])
    lake.call("purge_table", table)
    table.compact()
    lake.call("purge_table", table)
    table.roll_back(deleted)
    lake.refresh()
    assert holders(lake.home) == []
    lake.check(table, "id > 18", "name", count=3, reads=0)


def test_a_copy_with_later_times_does_not_decide(lake, tmp_path):
    table = Delta(tmp_path / "delta")
    table.append({"id": [1, 2], "name": [SECRETS[0], "stays"]})
    lake.create("i", table, ["id"], ["name"])
    table.delete("id", [1])
    copy = shutil.copytree(table.root, tmp_path / "copy", copy_function=shutil.copy)
    max((copy / "_delta_log").glob("*.json")).unlink()
    lake.call("purge_table", copy)
    assert holders(lake.home) == []


@pytest.mark.parametrize("state", ["active", "deleted", "killed"])
@pytest.mark.parametrize("successor", ["iceberg", "delta", "indexed", None])
def test_the_index_of_an_earlier_table_is_erased(lake, new_table, state, successor):
    old = new_table()
    old.append({"id": [1, 2], "name": SECRETS})
    lake.create("old", old, ["id"], ["name"])
    if state == "deleted":
        lake.delete("old")
    if state == "killed":
        leave_as_killed(lake, "old")
    shutil.rmtree(old.root)
    if successor:
        new = Delta(old.root) if successor == "delta" else new_table()
        new.append(people([3, 4]))
    with lake.reopened() as fresh:
        if successor == "indexed":
            fresh.create("i", new, ["id"], ["name"])
        results = fresh.call("purge_table", old.root)
        assert holders(lake.home) == []
        assert any(result.changed for result in results)
        if state != "killed":
            assert (results[-1].name, results[-1].rows) == ("old", 2)
            assert fresh.history("old")[-1].operation == "purge"
        if successor == "indexed":
            fresh.set(force=True)
            fresh.check(new, "id = 3", "name", reads=0)


def test_an_earlier_table_whose_files_are_still_there(lake, with_secrets):
    old = with_secrets()
    Delta(old.root).append(people([1]))
    assert [result.rows for result in lake.call("purge_table", old.root)] == [24, 24]
    assert holders(lake.home) == []


def test_an_iceberg_table_that_was_made_anew_among_the_files_of_the_dropped_one(lake, tmp_path):
    catalog = SqlCatalog("c", uri=f"sqlite:///{tmp_path}/c.db", warehouse=f"file://{tmp_path}/warehouse")
    catalog.create_namespace("db")
    rows = pa.table({"id": [1, 2, 3], "name": [*SECRETS, "stays"]})
    for name in ("old", "i"):
        if name == "i":
            catalog.drop_table("db.t")
        table = catalog.create_table("db.t", rows.schema)
        table.append(rows)
        lake.create(name, table.metadata_location, ["id"], ["name"])
    table.delete("id < 3")
    assert lake.refresh().files == 1
    for purge in (lambda: lake.purge("old"), lambda: lake.call("purge_table", table.location())):
        with pytest.raises(duckdb.InvalidInputException, match=r"two tables.*purge --source"):
            purge()
    results = lake.call("purge_table", table.metadata_location)
    assert {result.name: result.rows for result in results} == {"i": 2, "old": 3}
    assert {index.name: index.state for index in lake.indexes()} == {"i": "ACTIVE", "old": "DELETED"}
    for name in ("i", "old"):
        lake.call("maintain_index", name)
    lake.vacuum("old", spare_deleted=True)
    assert len(lake.indexes()) == 2
    assert holders(lake.home) == []
    lake.set(force=True)
    query = f"SELECT name FROM lakedex_scan('{table.metadata_location}') WHERE id > 0"
    lake.check_answer(query, fetch(lake.plain, "SELECT 'stays' AS name"), reads=0)


def test_a_metadata_file_decides_a_tie_only_if_it_is_one_of_the_newest(lake, tmp_path):
    catalog = SqlCatalog("c", uri=f"sqlite:///{tmp_path}/c.db", warehouse=f"file://{tmp_path}/warehouse")
    catalog.create_namespace("db")
    rows = pa.table({"id": [1, 2, 3], "name": [*SECRETS, "stays"]})
    table = catalog.create_table("db.t", rows.schema)
    table.append(rows)
    earlier = Path(table.metadata_location.removeprefix("file://"))
    lake.create("i", earlier, ["id"], ["name"])
    table.delete("id < 3")
    shutil.copy(earlier, earlier.with_name("00002-lost-race.metadata.json"))
    with pytest.raises(duckdb.InvalidInputException, match="same number"):
        lake.call("purge_table", earlier)
    assert lake.one("purge_table", table.metadata_location).changed
    assert holders(lake.home) == []


def test_a_purge_by_name_does_not_take_a_missing_table_for_a_dropped_one(lake, indexed):
    with hidden(indexed.root), pytest.raises(duckdb.CatalogException, match="purge --source"):
        lake.purge()
    lake.check(indexed, "id = 7", "name", reads=0)


@pytest.mark.parametrize("given", ["", "*.parquet", "keep.parquet"])
def test_plain_files_under_any_format_or_glob(lake, tmp_path, given):
    folder = tmp_path / "files"
    sources = {"csv": folder / "*.csv", "deep": folder / "**/*.parquet", "whole": folder}
    secret, kept = {"id": [1], "name": SECRETS[:1]}, Files(folder)
    kept.write("keep", {"id": [2], "name": ["stays"]})
    doomed = [Files(folder, "csv").write("a", secret), Files(folder / "sub").write("b", secret)]
    if given == "keep.parquet":
        del sources["csv"]
    for name, source in sources.items():
        lake.create(name, source, ["id"], ["name"], format="csv" if name == "csv" else "parquet")
    lake.create("beside", Files(tmp_path / "files2").write("c", {"id": [3]}), ["id"])
    for path in doomed:
        path.unlink()
    results = lake.call("purge_table", folder / given)
    assert [result.name for result in results] == list(sources)
    assert holders(lake.home) == []
    lake.set(force=True, only=["whole"])
    lake.check(kept, "id = 2", "name", uses="whole", reads=0)


def test_one_index_that_cannot_be_purged_fails_the_purge_but_not_the_others(lake, with_secrets):
    table = with_secrets()
    folder = lake.folder("by_name")
    table.delete("id", [1000, 1001])
    for path in folder.rglob("*.json"):
        path.write_text("damaged")
    with lake.reopened() as fresh, pytest.raises(duckdb.Error, match="'by_name' is not purged"):
        fresh.call("purge_table", table)
    assert holders(lake.folder()) == []


def test_leaves_that_were_moved_and_linked_are_erased(lake, with_secrets, tmp_path):
    table, disk = with_secrets(), tmp_path / "other-disk"
    disk.mkdir()
    for leaf in lake.leaves():
        leaf.symlink_to(leaf.rename(disk / leaf.name))
    moved = lake.folder("by_name").rename(disk / "by_name")
    lake.home.joinpath("indexes", lake.folder("by_name").name).symlink_to(moved)
    lake.create("by_name", table, ["id"], replace=True)
    table.delete("id", [1000, 1001])
    lake.call("purge_table", table)
    assert holders(lake.home) == holders(disk) == []


@pytest.mark.parametrize("upkeep", [None, "incremental", "full"])
@pytest.mark.parametrize("how", ["position", "equality", "copy"])
def test_a_purge_counts_the_deleted_rows_and_not_their_copies(lake, indexed, how, upkeep):
    for keys in (range(10), range(100, 115)):
        indexed.delete("id", list(keys), how)
        indexed.append(people(range(1000 + keys.start, 1040 + keys.start)))
        if upkeep:
            lake.refresh(mode=upkeep)
    before = files_under(lake.home)
    planned = lake.purge(dry_run=True)
    assert (planned.rows, planned.changed, files_under(lake.home)) == (25, False, before)
    assert "Would erase 25 rows" in planned.message
    done = lake.purge()
    assert (done.rows, done.changed) == (25, True)
    assert "Erased 25 rows" in done.message
    assert lake.history()[-1].operation == "purge"
    versions = len(lake.history())
    assert (lake.purge().rows, len(lake.history())) == (0, versions)


def test_a_compaction_deletes_no_row(lake, indexed):
    indexed.compact()
    assert (lake.purge(dry_run=True).rows, lake.purge().changed) == (0, True)
