"""A broken index or home costs speed, never an answer; verify names the damage and repair removes it."""

import random
import shutil
from pathlib import Path

import duckdb
import pytest

import lakedex
from support import ANY, crowd, fetch, files_under, flip_bit, people

pytestmark = pytest.mark.slow

KINDS = {
    "leaf": "indexes/*/*.parquet",
    "run": "indexes/*/*.run",
    "cover": "indexes/*/*.cover",
    "definition": "indexes/*/definition.json",
    "index log": "indexes/*/log/*",
    "home log": "log/*",
    "erasure": "erased/**/*",
}
REPAIRABLE = ["leaf", "run", "cover"]


def newest(lake, kind):
    found = [path for path in lake.home.glob(KINDS[kind]) if path.is_file()]
    return max(found, key=lambda path: (path.stat().st_mtime_ns, path.name))


def lookup(table):
    return f"SELECT id, name, amount FROM {table.scan()} WHERE id < 250"


@pytest.mark.parametrize("flips", [10, pytest.param(150, marks=pytest.mark.slow)])
@pytest.mark.parametrize("kind", KINDS)
def test_flipped_bit_never_changes_an_answer(lake, indexed, kind, flips):
    indexed.delete("id", [7])
    lake.purge()
    indexed.append(people([7]))
    lake.check(indexed, "id < 250", "id, name, amount", reads=1)
    path, expected, rng = newest(lake, kind), fetch(lake.con, lookup(indexed)), random.Random(kind)
    whole = path.read_bytes()
    for offset in [0, len(whole) - 2, *rng.sample(range(len(whole)), min(flips, len(whole)))]:
        flip_bit(path, offset, rng.randrange(8))
        with lake.reopened() as fresh:
            assert fetch(fresh.con, lookup(indexed)) == expected, offset
            if kind in REPAIRABLE:
                assert path.name in " ".join(fresh.verify().problems), offset
        path.write_bytes(whole)


@pytest.mark.parametrize("damage", ["missing", "empty", "halved"])
@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "erasure"])
def test_lost_file_never_changes_an_answer(lake, indexed, kind, damage):
    path = newest(lake, kind)
    if damage == "missing":
        path.unlink()
    else:
        path.write_bytes(path.read_bytes()[: path.stat().st_size // 2 if damage == "halved" else 0])
    with lake.reopened() as fresh:
        fresh.check(indexed, "id < 250", "id, name, amount", uses=ANY)
        if kind in REPAIRABLE:
            assert not fresh.one("status").ok
            repair = fresh.verify(repair=True)
            assert (repair.ok, repair.problems) == (True, [])
            assert path.name in " ".join(repair.repaired)
            fresh.check(indexed, "id < 250", "id, name, amount", reads=0)


@pytest.mark.parametrize("kind", ["leaf", "run", "index log"])
def test_damage_gives_one_warning_with_the_cause_and_the_remedy(lake, indexed, kind):
    path = newest(lake, kind)
    path.write_bytes(bytes(path.stat().st_size))
    with lake.reopened() as fresh:
        for _ in range(3):
            assert len(fetch(fresh.con, lookup(indexed)).rows) == 250
        (warning,) = fresh.warnings()
        assert path.name in warning
        assert any(remedy in warning for remedy in ("repair", "replace", "vacuum"))
        assert list(fresh.why_not(lookup(indexed)).values()) == ["DAMAGED"]


def test_damage_found_late_in_a_scan_gives_the_answer_or_an_error_that_names_it(lake, new_table):
    table = new_table()
    table.append(crowd(0, 300_000))
    lake.create("i", table, ["id"], ["name"])
    (last,) = lake.explain(f"FROM {table.scan()} WHERE id = 299999").index_files
    flip_bit(last, Path(last).stat().st_size // 2)
    with lake.reopened(threads=1) as fresh:
        fresh.set(force=True)
        query = f"SELECT count(name), sum(id) FROM {table.scan()} WHERE id > 0"
        exact = [(299_999, sum(range(300_000)))]
        try:
            assert fresh.con.execute(query).fetchall() == exact
        except duckdb.IOException as error:
            assert Path(last).name in str(error)
            assert "repair" in str(error)
        assert fresh.con.execute(query).fetchall() == exact


def test_home_out_of_reach_gives_one_warning(lake, indexed):
    shutil.rmtree(lake.home)
    lake.home.write_text("not a folder")
    with lake.reopened() as fresh:
        fresh.check(indexed, "id = 7", uses=None)
        (warning,) = fresh.warnings()
    assert str(lake.home) in warning


def test_home_that_is_wiped_under_a_running_database(lake, indexed):
    lake.check(indexed, "id = 7", "name")
    shutil.rmtree(lake.home)
    lake.check(indexed, "id = 8", "name", uses=ANY)
    lake.create("i", indexed, ["name"], ["id"])
    lake.check(indexed, "name = 'name-7'", "id", reads=0)
    with lake.reopened() as fresh:
        fresh.check(indexed, "name = 'name-7'", "id", reads=0)


def test_healthy_index_stands_in_for_a_damaged_one(lake, indexed):
    lake.create("spare", indexed, ["id"], ["name", "amount", "city"])
    next(lake.folder().glob("*.run")).unlink()
    with lake.reopened() as fresh:
        fresh.check(indexed, "id = 7", "name", uses="spare", reads=0)


def test_index_with_an_unreadable_log_is_listed_and_can_be_replaced(lake, indexed):
    lake.create("healthy", indexed, ["name"])
    for entry in (lake.folder() / "log").iterdir():
        entry.write_text("{")
    with lake.reopened() as fresh:
        assert {index.name: index.state for index in fresh.indexes()} == {"i": "DAMAGED", "healthy": "ACTIVE"}
        assert {status.name: status.ok for status in fresh.call("status")} == {"i": False, "healthy": True}
        fresh.create("i", indexed, ["id"], ["name"], replace=True)
        fresh.check(indexed, "id = 7", "name", reads=0)


@pytest.mark.parametrize("operation", ["optimize_index", "purge_index"])
def test_damaged_leaf_is_never_merged_into_a_new_one(lake, indexed, operation):
    (leaf,) = lake.leaves()
    indexed.append(people([1000]))
    indexed.delete("id", [7])
    lake.refresh()
    flip_bit(leaf, 200)
    with lake.reopened() as fresh:
        try:
            fresh.call(operation, "i", **({"mode": "full"} if operation == "optimize_index" else {}))
        except duckdb.IOException as error:
            assert leaf.name in str(error)
        assert fresh.verify(repair=True).ok
        fresh.refresh()  # purge drops a damaged run
        fresh.check(indexed, "id < 2000", "id, name, amount", reads=0)


def test_healthy_index_verifies_however_stale(lake, indexed):
    indexed.delete("id", [7])
    indexed.compact(indexed.data_files[:1])
    before = files_under(lake.home)
    for repair in (False, True):
        result = lake.verify(repair=repair)
        assert (result.name, result.ok, result.problems, result.repaired) == ("i", True, [], [])
    assert files_under(lake.home) == before


@pytest.mark.parametrize(
    "index",
    [{"keys": ["id"], "include": ["name"]}, {"keys": ["id"], "kind": "search"}, {"sketches": {"id": "bloom"}}],
    ids=["covering", "search", "skipping"],
)
def test_verify_reads_the_table_in_batches(lake, tmp_path, index):
    (tmp_path / "files").mkdir()
    for part in range(3):
        rows = f"SELECT range AS id, 'n' || range AS name FROM range({part}, 300, 3)"
        duckdb.execute(f"COPY ({rows}) TO '{tmp_path}/files/{part}.parquet'")
    lakedex.Lakedex(lake.con).create_index("i", tmp_path / "files", **index)
    lake.set(batch_rows=1)
    assert lake.describe().runs == 1 and lake.verify().ok


def test_verify_does_not_trust_its_cache(lake, indexed):
    lake.check(indexed, "id < 250", "name", reads=0)
    assert lake.verify().ok
    flip_bit(lake.leaves()[0], 200)
    assert not lake.verify().ok


def test_repair_rebuilds_only_what_the_damaged_files_covered(lake, indexed):
    healthy = lake.leaves()
    for key in (1000, 1001):
        indexed.append(people([key]))
        lake.refresh()
    damaged = set(lake.leaves()) - set(healthy)
    for leaf in damaged:
        flip_bit(leaf, 10)
    problems = lake.verify().problems
    assert {leaf for leaf in lake.leaves() if leaf.name in " ".join(problems)} == damaged

    repair = lake.verify(repair=True)
    assert (repair.ok, repair.problems, repair.repaired) == (True, [], problems)
    assert lake.history()[-1].operation == "repair"
    plan = lake.check(indexed, "id > 298", "name", count=3, reads=0)
    assert set(map(str, healthy)) < set(plan.index_files)


def test_verify_compares_the_index_with_the_table(lake, new_table):
    table = new_table()
    table.append(people([2]))
    table.append({"id": [1], "name": ["old"]}, name="part.parquet", compression="none")
    lake.create("i", table, ["id"], ["name"])
    (changed,) = table.write({"id": [1], "name": ["new"]}, name="part.parquet", compression="none")
    table.data_files[1].rows = changed.rows
    with lake.reopened() as fresh:
        result = fresh.verify()
        assert not result.ok
        assert "part.parquet" in " ".join(result.problems)
        assert fresh.verify(repair=True).ok
        fresh.check(table, "id = 1", "name", reads=0)
