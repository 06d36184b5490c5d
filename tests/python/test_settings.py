"""Where the home is, and the switches of a connection."""

import duckdb
import pytest

from support import Lake, connect, files_under, literal


def used_by(worker, table):
    (profile,) = worker.run(f"EXPLAIN ANALYZE SELECT name FROM {table.scan()} WHERE id = 7")
    return "Index: i" in profile.explain_value


def test_home_comes_from_the_environment_else_the_users_folder(new_worker, table, tmp_path):
    create = f"CALL lakedex_create_index('i', {literal(table.root)}, keys := ['id'])"
    for variable, expected in ((tmp_path / "chosen", "chosen"), (None, "user/.lakedex")):
        worker = new_worker(home=None, env={"LAKEDEX_HOME": variable, "HOME": tmp_path / "user"})
        worker.run(create)
        assert files_under(tmp_path / expected, "*.parquet")
    assert (tmp_path / "user/.lakedex").stat().st_mode & 0o077 == 0


def test_relative_home_is_fixed_when_it_is_set(plain, table, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Lake(tmp_path / "relative", plain, connect("relative")) as lake:
        monkeypatch.chdir(table.root)
        lake.create("i", table, ["id"])
        assert lake.folder().is_relative_to(tmp_path / "relative")


def test_reading_creates_no_home(lake, table):
    lake.check(table, "id = 7", uses=None)
    assert lake.indexes() == []
    assert lake.call("status") == []
    assert not lake.home.exists()
    assert lake.warnings() == []


def test_changing_the_home_changes_the_indexes(lake, indexed, tmp_path):
    lake.check(indexed, "id = 7")
    lake.set(home=tmp_path / "second")
    lake.check(indexed, "id = 7", uses=None)
    lake.set(home=lake.home.rename(tmp_path / "moved"))
    lake.check(indexed, "id = 7", "name", reads=0)


def test_cursors_share_the_home_but_not_the_switches(lake, indexed):
    query = f"SELECT name FROM {indexed.scan()} WHERE id = 7"
    lake.set(enabled=False)
    with Lake(lake.home, lake.plain, lake.con.cursor()) as cursor:
        assert (lake.indexes_run(query), cursor.indexes_run(query)) == ([], ["i"])
        lake.set(enabled=True)
        cursor.set(exclude=["i"])
        assert (lake.indexes_run(query), cursor.indexes_run(query)) == (["i"], [])


def test_environment_turns_indexes_off(new_worker, indexed):
    on, off = new_worker(), new_worker(env={"LAKEDEX_ENABLED": "0"})
    off.run("SET lakedex_enabled = true")
    assert (used_by(on, indexed), used_by(off, indexed)) == (True, False)


def test_only_and_exclude(lake, indexed):
    lake.create("other", indexed, ["id"], ["name", "amount"])
    for only, exclude, used in ((["OTHER"], [], "other"), (["i"], [], "i"), ([], ["i"], "other"), (["i"], ["i"], None)):
        lake.set(only=only, exclude=exclude)
        lake.check(indexed, "id = 7", "name", uses=used)


def test_force_uses_an_index_without_a_filter(lake, indexed):
    indexed.delete("id", [7])
    lake.check_query(indexed, "SELECT name FROM @t", uses=None)
    lake.set(force=True)
    lake.check_query(indexed, "SELECT name FROM @t", count=299, reads=0)


def test_duckdbs_file_access_limits_hold_for_tables_and_homes(lake, indexed):
    lake.check(indexed, "id = 7", "name")
    lake.con.execute("SET enable_external_access = false")
    before = files_under(lake.home)
    for statement in (f"SELECT name FROM {indexed.scan()} WHERE id = 7", "CALL lakedex_delete_index('i')"):
        with pytest.raises(duckdb.IOException):
            lake.con.execute(statement).fetchall()
    assert files_under(lake.home) == before
