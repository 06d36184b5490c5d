"""Soft delete, restore, and vacuum with its grace period."""

import os
import shutil
import time

import duckdb
import pytest
from deltalake import DeltaTable

from support import files_under, hidden, people
from support.erasure import SECRETS, holders
from support.other_tables import Delta, Files


def size_of(files):
    return sum(size for size, _ in files.values())


def test_delete_and_restore(lake, indexed):
    leaves = lake.leaves()
    assert (lake.delete().changed, lake.delete().changed) == (True, False)
    assert [(index.state, index.version) for index in lake.indexes()] == [("DELETED", 0)]
    assert lake.leaves() == leaves
    lake.check(indexed, "id = 7", uses=None)
    indexed.append(people([7]))
    assert (lake.restore().changed, lake.restore().changed) == (True, False)
    assert [(index.state, index.version) for index in lake.indexes()] == [("ACTIVE", 0)]
    lake.check(indexed, "id = 7", "name", count=2, reads=1)


@pytest.mark.parametrize("function", ["refresh_index", "optimize_index"])
def test_deleted_index_is_not_maintained(lake, indexed, function):
    lake.delete()
    with pytest.raises((duckdb.InvalidInputException, duckdb.CatalogException), match="restore"):
        lake.call(function, "i")


def test_deleted_index_goes_for_good_at_once(lake, indexed):
    folder = lake.folder()
    lake.delete()
    before = files_under(lake.home)
    assert lake.vacuum(dry_run=True).files > 0
    assert files_under(lake.home) == before
    assert lake.vacuum().changed
    assert lake.indexes() == []
    assert not files_under(folder)
    with pytest.raises(duckdb.CatalogException):
        lake.restore()

    lake.create("i", indexed, ["name"])
    assert lake.folder() != folder
    assert lake.describe().version == 0
    lake.check(indexed, "name = 'name-7'")


def test_nothing_to_remove(lake, indexed):
    before = files_under(lake.home)
    result = lake.vacuum(grace=0)
    assert (result.changed, result.files, result.bytes) == (False, 0, 0)
    assert files_under(lake.home) == before


def test_replaced_files_stay_for_the_grace_period(lake, indexed):
    (old,) = lake.leaves()
    lake.refresh(mode="full")
    before = files_under(lake.home)
    assert not lake.vacuum().changed
    planned = lake.vacuum(grace=0, dry_run=True)
    assert not planned.changed
    assert files_under(lake.home) == before

    done = lake.vacuum(grace=0)
    removed = {path: stat for path, stat in before.items() if not path.exists()}
    assert old in removed
    assert (done.files, done.bytes) == (planned.files, planned.bytes) == (len(removed), size_of(removed))
    assert (done.changed, done.version) == (True, 1)
    assert not [path for path in removed if path.parent.name == "log"]
    assert [version.retained for version in lake.history()] == [False, True]
    with lake.reopened() as fresh:
        fresh.check(indexed, "id = 7", "name", reads=0)
        assert fresh.verify().problems == []


def test_grace_starts_when_a_file_is_replaced_not_when_it_was_written(lake, indexed):
    (old,) = lake.leaves()
    for path in files_under(lake.folder()):
        if path.parent.name != "log":
            os.utime(path, (0, 0))
    lake.refresh(mode="full")
    lake.vacuum(grace=3600)
    assert old.exists()


def test_versions_leave_in_the_order_in_which_they_were_replaced(lake, indexed):
    (first,) = lake.leaves()
    lake.refresh(mode="full")
    first_replaced = time.time()
    (second,) = set(lake.leaves()) - {first}
    time.sleep(1)
    lake.refresh(mode="full")
    lake.vacuum(grace=time.time() - first_replaced - 0.1)
    assert (first.exists(), second.exists()) == (False, True)
    assert [version.retained for version in lake.history()] == [False, True, True]


def test_run_that_old_and_new_versions_share_is_kept(lake, indexed):
    indexed.append(people([7]))
    lake.refresh()
    lake.vacuum(grace=0)
    with lake.reopened() as fresh:
        fresh.check(indexed, "id = 7", "name", count=2, reads=0)


def test_reader_in_mid_scan_survives_a_rebuild_and_a_vacuum(lake, new_table):
    table = new_table({"id": "long"})
    table.append({"id": range(400_000)})
    lake.create("i", table, ["id"])
    query = f"FROM {table.scan()} WHERE id > 0"
    with lake.reopened(threads=1) as reader:
        reader.set(force=True)
        assert reader.explain(query).indexes_used == ["i"]
        batches = reader.con.execute(query).to_arrow_reader(1000)
        rows = len(batches.read_next_batch())
        lake.refresh(mode="full")
        lake.vacuum()
        assert rows + len(batches.read_all()) == 399_999
        assert reader.warnings() == []


def test_other_files_in_the_home_are_left_alone(lake, indexed):
    lake.create("other", indexed, ["name"])
    (lake.home / "notes.txt").write_text("mine")
    lake.delete()
    lake.vacuum(grace=0)
    assert (lake.home / "notes.txt").exists()
    assert lake.verify("other").problems == []


def test_a_spared_index_goes_only_after_the_grace_period(lake, indexed):
    lake.delete()
    assert not lake.vacuum(spare_deleted=True).changed
    lake.restore()
    lake.check(indexed, "id = 7", "name", reads=0)
    lake.delete()
    assert lake.vacuum(spare_deleted=True, grace=0).changed
    assert lake.indexes() == []


@pytest.fixture(params=["iceberg", "delta", "files"])
def erased_by_owner(request, lake, new_table, tmp_path):
    """A table, and what deletes its secret row and removes the data file that had it."""
    kind = request.param
    table = new_table() if kind == "iceberg" else {"delta": Delta, "files": Files}[kind](tmp_path / kind)
    table.append({"id": [1, 2], "name": [SECRETS[0], "rewritten"]}, {"id": [3, 4], "name": ["stays", "too"]})
    lake.set(force=True)
    lake.create("i", table, ["id"], ["name"])

    def erase(between=lambda: None):
        table.delete("id", [1], *(["copy"] if kind == "iceberg" else []))
        between()
        if kind == "iceberg":
            table.expire(table.snapshots[:-1])
        if kind == "delta":
            DeltaTable(table.root).vacuum(0, dry_run=False, enforce_retention_duration=False)

    return table, erase


@pytest.mark.parametrize("holder", ["current", "retained", "deleted"])
def test_entries_go_with_their_data_file(lake, erased_by_owner, holder):
    table, erase = erased_by_owner
    erase(lambda: holder == "retained" and lake.refresh(mode="full"))
    if holder == "deleted":
        lake.delete()
    before = files_under(lake.home)
    assert "Would erase the entries of 1 data file" in lake.vacuum(dry_run=True, spare_deleted=True).message
    assert files_under(lake.home) == before
    assert "vacuum" in [change.operation for change in lake.call("maintain_index", "i")]
    assert holders(lake.home) == []
    lake.restore()
    with lake.reopened() as fresh:
        fresh.set(force=True)
        fresh.check(table, "id > 0", "name", count=3, reads=1 if holder == "deleted" else 0)
        assert fresh.verify().ok
        assert not fresh.vacuum().changed


def test_sketches_go_with_their_data_file(lake, erased_by_owner):
    table, erase = erased_by_owner
    lake.sketch("s", table, {"name": "values"})
    erase()
    assert holders(lake.folder("s"))
    lake.vacuum("s")
    assert holders(lake.folder("s")) == []
    assert (lake.describe("s").covered_files, lake.verify("s").problems) == (1, [])


def test_a_file_that_left_the_table_keeps_its_entries_while_it_exists(lake, indexed):
    before = indexed.snapshot
    indexed.delete("id", [7], "copy")
    assert not lake.vacuum(grace=0).changed
    lake.check(indexed, "id = 7", "name", snapshot=before, reads=0)


def test_a_table_that_is_out_of_reach_loses_no_entry(lake, erased_by_owner):
    table, _ = erased_by_owner
    with hidden(table.root):
        result = lake.vacuum(grace=0)
    assert not result.changed
    assert "could not be told" in result.message
    lake.check(table, "id = 1", "name", reads=0)


def test_a_watcher_erases_although_it_cannot_refresh(lake, erased_by_owner):
    table, _ = erased_by_owner
    shutil.rmtree(table.root)
    table.root.mkdir()
    if not isinstance(table, Files):
        Delta(table.root).append({"id": [5]})
    with pytest.raises(duckdb.CatalogException):
        lake.call("maintain_index", "i")
    assert holders(lake.home) == []
