"""Neither metadata nor a caller gets lakedex past the folders that it may touch."""

import json
import os
import zlib

import duckdb
import pytest

from support import Lake, files_under, literal, people
from support.other_tables import Files

DESTRUCTIVE = ["vacuum_index('i', grace := 0)", "purge_index('i')", "verify_index('i', repair := true)"]
# What lakedex's own files are called, so that only the place keeps these safe.
STEM = "0123456789abcdef-0"


@pytest.fixture
def outside(tmp_path):
    folder = tmp_path / "outside"
    (folder / "log").mkdir(parents=True)
    for name in (f"{STEM}.run", f"{STEM}.cover", f"{STEM}-0.parquet", "log/draft.tmp"):
        (folder / name).write_text("precious")
    return folder


def reseal(path, edit):
    """Changes an entry of a log, and gives it a right checksum."""
    body = json.loads(path.read_text())["body"]
    edit(body)
    covered = f'","format":1,"body":{json.dumps(body)}}}\n'
    path.write_text(f'{{"crc32":"{zlib.crc32(covered.encode()):08x}{covered}')


def run_all(lake, statements):
    """Returns their errors."""
    errors = []
    with lake.reopened() as fresh:
        for statement in statements:
            try:
                fresh.con.execute(f"CALL lakedex_{statement}").fetchall()
            except duckdb.Error as error:
                errors.append(str(error))
    return errors


@pytest.mark.parametrize("entry", [0, 1])
def test_a_stem_that_leads_outside_removes_nothing_there(lake, indexed, outside, entry):
    lake.refresh(mode="full")

    def lead_outside(body):
        body["runs"][0]["stem"] = body["cover"]["stem"] = f"../../../outside/{STEM}"

    reseal(sorted(lake.folder().glob("log/*"))[entry], lead_outside)
    before = files_under(outside)
    errors = run_all(lake, [*DESTRUCTIVE, "delete_index('i')", DESTRUCTIVE[0]])
    assert files_under(outside) == before
    assert ["not a file name of lakedex's" in error for error in errors] == [True] * entry


def test_an_index_id_that_leads_outside_removes_nothing_there(lake, indexed, outside):
    reseal(next(lake.home.glob("log/*")), lambda body: body["add"].update(id="../../outside"))
    before = files_under(outside)
    errors = run_all(lake, ["delete_index('i')", *DESTRUCTIVE])
    assert files_under(outside) == before
    assert "not an index id" in errors[0]


def test_data_files_that_the_table_names_are_never_removed(lake, indexed, outside):
    """Not even one that lies in the index's own home, under a name like a leaf's."""
    for folder in (outside, lake.home):
        (file,) = indexed.write(people([1000]))
        file.path = file.path.rename(folder / f"{STEM}-1.parquet")
        file.entry["file_path"] = str(file.path)
        indexed.commit([file])
    lake.refresh()
    lake.check(indexed, "id = 1000", "name", count=2, reads=0)
    indexed.drop_files(indexed.data_files[-2:])
    before = files_under(outside), files_under(indexed.root)
    assert run_all(lake, [*DESTRUCTIVE, "delete_index('i')", DESTRUCTIVE[0]]) == []
    assert (files_under(outside), files_under(indexed.root)) == before
    assert (lake.home / f"{STEM}-1.parquet").exists()


def test_links_in_an_index_are_removed_and_not_followed(lake, indexed, outside):
    folder = lake.folder()
    (folder / f"{STEM}.run").symlink_to(outside / f"{STEM}.run")
    (folder / "more").symlink_to(outside)
    before = files_under(outside)
    assert run_all(lake, [*DESTRUCTIVE, "delete_index('i')", DESTRUCTIVE[0]]) == []
    assert files_under(outside) == before
    assert not folder.exists()


def test_only_files_named_like_lakedexs_are_removed(lake, indexed):
    folders = lake.home / "log", lake.folder(), lake.folder() / "log"
    theirs = [folder / name for folder in folders for name in ("notes.tmp", "customer_exports-2024.parquet")]
    names = "0123456789abcdef.tmp", "1.json.0123456789abcdef.tmp", "1.json.0123456789ab.tmp"
    drafts = [folder / name for folder in folders for name in names]
    for path in theirs + drafts:
        path.write_text("old")
        os.utime(path, (0, 0))
    assert run_all(lake, DESTRUCTIVE) == []
    assert [path for path in theirs + drafts if path.exists()] == theirs


def test_an_index_that_was_moved_and_linked_leaves_no_rows_behind(lake, indexed, tmp_path):
    folder = lake.folder()
    moved = folder.rename(tmp_path / "other-disk")
    folder.symlink_to(moved)
    (moved / "mine.parquet").write_text("precious")
    lake.check(indexed, "id = 7", "name")
    assert run_all(lake, ["delete_index('i')", DESTRUCTIVE[0]]) == []
    assert [path.name for path in moved.iterdir() if path.suffix in (".parquet", ".run")] == ["mine.parquet"]
    assert not folder.is_symlink()


def test_a_home_among_a_tables_files_is_refused(plain, tmp_path):
    table = Files(tmp_path / "table")
    table.write("rows", {"id": [1]})
    with Lake(table.root / "home", plain) as lake:
        for source in (table.root, table.root / "**/*.parquet"):
            with pytest.raises(duckdb.Error, match="Choose a home elsewhere"):
                lake.create("i", source, ["id"])
        assert not lake.home.exists()
    with Lake(table.root / ".home", plain) as lake:
        lake.create("i", table.root, ["id"])
        lake.set(force=True)
        lake.check(table, "id = 1")


def confine(lake, *folders):
    lake.con.execute(f"SET allowed_directories = [{', '.join(map(literal, folders))}]")
    lake.con.execute("SET enable_external_access = false")


def test_allowed_directories_are_enough(lake, indexed):
    confine(lake, lake.home, indexed.root)
    indexed.append(people([1000]))
    lake.refresh()
    lake.check(indexed, "id IN (7, 1000)", "name", count=2, reads=0)


def test_an_allowed_path_is_enough_for_one_file(lake, tmp_path):
    table = Files(tmp_path / "table")
    table.source = table.write("rows", {"id": [1, 2]})
    lake.con.execute(f"SET allowed_paths = [{literal(table.source)}]")
    confine(lake, lake.home)
    lake.create("i", table.source, ["id"])
    lake.set(force=True)
    lake.check(table, "id = 1", count=1)


def test_a_home_that_is_not_allowed_is_neither_read_nor_written(lake, indexed):
    confine(lake, indexed.root)
    before = files_under(lake.home)
    lake.check(indexed, "id = 7", "name", uses=None)
    assert "allowed_directories" in lake.warnings()[0]
    for statement in [*DESTRUCTIVE, f"create_index('j', {literal(indexed.root)}, keys := ['id'])"]:
        with pytest.raises(duckdb.Error, match="allowed_directories"):
            lake.con.execute(f"CALL lakedex_{statement}").fetchall()
    assert files_under(lake.home) == before


def test_an_index_does_not_reveal_a_table_that_is_not_allowed(lake, indexed):
    lake.check(indexed, "id = 7", "name")
    confine(lake, lake.home)
    for source in (indexed.root, indexed.metadata_path, lake.home / ".." / indexed.root.name):
        with pytest.raises(duckdb.Error, match="allowed_directories"):
            lake.con.execute(f"SELECT name FROM lakedex_scan({literal(source)}) WHERE id = 7").fetchall()


def test_metadata_cannot_lead_to_a_data_file_that_is_not_allowed(lake, indexed, outside):
    (file,) = indexed.write(people([1000]))
    file.entry["file_path"] = str(
        indexed.root / ".." / file.path.rename(outside / "rows.parquet").relative_to(outside.parent)
    )
    indexed.commit([file])
    confine(lake, lake.home, indexed.root)
    for statement in (f"SELECT name FROM {indexed.scan()} WHERE id = 1000", "CALL lakedex_refresh_index('i')"):
        with pytest.raises(duckdb.Error, match=r"disabled by configuration|allowed_directories"):
            lake.con.execute(statement).fetchall()
