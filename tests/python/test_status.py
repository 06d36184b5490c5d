"""How stale an index is, its history, and the policy that keeps it fresh."""

import contextlib
import shutil
from datetime import datetime, timedelta, timezone

import duckdb
import pytest

from support import files_under, people


def size_of(files):
    return sum(file.path.stat().st_size for file in files)


def test_describe_a_fresh_index(lake, indexed):
    index = lake.describe()
    assert (index.rows, index.runs, index.files, index.partitions) == (300, 1, 1, None)
    assert (index.snapshot, index.table_snapshot) == (indexed.snapshot, indexed.snapshot)
    assert (index.covered_files, index.appended_files, index.removed_files) == (3, 0, 0)
    assert (index.coverage, index.lag_seconds) == (1, 0)


def test_describe_a_stale_index(lake, indexed):
    first, (removed, *kept) = indexed.snapshot, indexed.data_files
    indexed.drop_files([removed])
    indexed.append(people([1000]), people([1001]))
    appended, index = indexed.data_files[2:], lake.describe()
    assert (index.snapshot, index.table_snapshot) == (first, indexed.snapshot)
    assert (index.covered_files, index.appended_files, index.removed_files) == (2, 2, 1)
    assert (index.appended_bytes, index.removed_bytes) == (size_of(appended), size_of([removed]))
    assert index.coverage == lake.indexes()[0].coverage == pytest.approx(size_of(kept) / size_of(kept + appended))


def test_table_out_of_reach(lake, indexed):
    shutil.rmtree(indexed.root)
    assert lake.indexes()[0].coverage is None
    assert (lake.describe().state, lake.describe().table_snapshot) == ("ACTIVE", None)
    status = lake.one("status")
    assert not status.ok
    assert str(indexed.root) in " ".join(status.problems)
    lake.delete()
    lake.vacuum()
    assert lake.indexes() == []


def test_history_links_versions_to_snapshots(lake, table):
    start, first = datetime.now(timezone.utc), table.snapshot
    lake.create("i", table, ["id"], ["name"])
    second = table.append(people([1000]))
    lake.refresh()
    lake.refresh()
    lake.delete()
    lake.restore()
    lake.optimize(mode="full")
    third = table.delete("id", [7])
    lake.purge()
    history = lake.history()
    assert [(entry.version, entry.operation, entry.snapshot, entry.runs, entry.retained) for entry in history] == [
        (0, "create", first, 1, False),
        (1, "refresh", second, 2, False),
        (2, "optimize", second, 1, False),
        (3, "purge", third, 1, True),
    ]
    times = [datetime.fromisoformat(entry.time.replace("Z", "+00:00")) for entry in history]
    assert start - timedelta(seconds=1) <= times[0] <= times[-1] <= datetime.now(timezone.utc)
    assert times == sorted(times)
    assert history[-1].bytes == lake.describe().bytes


def test_status_with_a_limit_on_uncovered_data(lake, indexed):
    status = lake.one("status", max_uncovered=0, max_age=0)
    assert (status.name, status.ok, status.coverage, status.runs, status.problems) == ("i", True, 1, 1, [])
    indexed.append(people(range(1000, 1100)))
    uncovered = 1 - lake.describe().coverage
    assert lake.one("status").ok
    assert lake.one("status", max_uncovered=uncovered + 0.01).ok
    status = lake.one("status", max_uncovered=uncovered - 0.01)
    assert (status.ok, len(status.problems)) == (False, 1)


def test_lag_counts_from_the_first_commit_that_the_index_lacks(lake, new_table):
    table, now = new_table(), datetime.now(timezone.utc)
    table.append(people([1]), at=now - timedelta(hours=9))
    lake.create("i", table, ["id"])
    assert lake.one("status", max_age=60).ok
    table.append(people([2]), at=now - timedelta(hours=2))
    table.append(people([3]), at=now - timedelta(hours=1))
    assert lake.describe().lag_seconds == pytest.approx(7200, abs=120)
    assert (lake.one("status", max_age=8000).ok, lake.one("status", max_age=7000).ok) == (True, False)
    lake.refresh()
    assert lake.one("status", max_age=60).ok


def test_status_selects_active_indexes_by_name_or_source(lake, indexed, new_table):
    other = new_table(name="other")
    lake.create("j", other, ["id"])
    lake.create("k", other, ["name"])
    lake.delete("k")
    for selection, names in (({}, ["i", "j"]), ({"name": "I"}, ["i"]), ({"source": other}, ["j"])):
        assert [status.name for status in lake.call("status", **selection)] == names


def actions(lake, **policy):
    return [result.operation for result in lake.call("maintain_index", "i", **policy)]


def test_maintain_refreshes_beyond_the_limit(lake, indexed):
    before = files_under(lake.home)
    assert actions(lake) == []
    indexed.append(people([1000]))
    assert actions(lake, max_uncovered=0.9) == []
    assert files_under(lake.home) == before
    assert actions(lake) == ["refresh"]
    lake.check(indexed, "id = 1000", "name", reads=0)


def test_maintain_bounds_the_runs_and_the_files(lake, indexed):
    seen = set()
    for n in range(8):
        indexed.append(people(range(1000 * 2**n, 1000 * 2**n + 3 ** (7 - n))))
        seen |= set(actions(lake, max_runs=2, grace=0))
        assert lake.describe().runs <= 2
        assert len(lake.leaves()) == lake.describe().files
    assert seen == {"refresh", "optimize", "vacuum"}
    lake.check(indexed, "id > 290", "name", reads=0)


def test_maintain_never_removes_a_deleted_index(lake, indexed):
    lake.delete()
    with contextlib.suppress(duckdb.InvalidInputException):
        assert actions(lake, grace=0) == []
    lake.restore()
    lake.check(indexed, "id = 7", "name", reads=0)


def test_status_says_what_is_due(lake, indexed):
    def due():
        status = lake.one("status")
        assert status.ok
        return status.due

    assert due() == []
    for how, key in (("position", 7), ("equality", 8)):
        indexed.delete("id", [key], how)
        assert due() == ["purge"]
        lake.purge()
        assert due() == []
    indexed.delete("id", [9], "copy")
    assert due() == ["refresh", "purge"]
    lake.refresh(mode="full")
    indexed.expire(indexed.snapshots[:-1])
    assert due() == ["vacuum", "purge"]
    lake.vacuum()
    assert due() == []
