"""Finding a table's current metadata from what the user names."""

import gzip
import shutil
import uuid

import duckdb
import pytest

from support import fetch, literal, load_official, people
from support.other_tables import Delta

pytestmark = pytest.mark.usefixtures("no_guessing")


def scan(source):
    return f"lakedex_scan({literal(source)})"


def hint(table):
    return table.root / "metadata" / "version-hint.text"


def number_like_a_catalog(table):
    """Renames vN.metadata.json to 0000N-<uuid>.metadata.json, and drops the hint."""
    hint(table).unlink(missing_ok=True)
    for path in list(table.root.glob("metadata/v*.metadata.json")):
        path.rename(path.with_name(f"{int(path.name[1:].split('.')[0]):05}-{uuid.uuid4()}.metadata.json"))


def test_every_spelling_of_a_table_finds_its_index(lake, indexed, tmp_path, monkeypatch):
    (tmp_path / "link").symlink_to(indexed.root)
    monkeypatch.chdir(tmp_path)
    root = indexed.root
    for source in (f"{root}/", f"file://{root}", indexed.metadata_path, "table", "./link", f"{root}/data/.."):
        lake.check(indexed, "id = 7", "name", scan=scan(source), reads=0)
        assert [index.name for index in lake.indexes(source=source)] == ["i"]


@pytest.mark.parametrize("expired", [False, True])
def test_a_hint_that_lags_is_read_past(lake, indexed, expired):
    version, hinted = hint(indexed).read_text(), indexed.metadata_path
    for key in (1000, 1001):
        indexed.append(people([key]))
    path = indexed.metadata_path
    path.with_name(path.name.replace(".metadata", ".gz.metadata")).write_bytes(gzip.compress(path.read_bytes()))
    path.unlink()
    hint(indexed).write_text(version)
    if expired:
        hinted.unlink()
    lake.check(indexed, "id >= 299", "name", count=3, reads=2)


def test_a_hint_is_not_read_past_a_gap(lake, indexed):
    committed, version = indexed.snapshot, hint(indexed).read_text()
    indexed.append(people([7]))
    indexed.append(people([7]))
    (indexed.root / "metadata" / f"v{int(version) + 1}.metadata.json").unlink()
    hint(indexed).write_text(version + "\n")
    lake.check(indexed, "id = 7", snapshot=committed, scan=indexed.scan(), count=1)
    assert lake.warnings() == []


def test_version_hint_may_name_the_file(lake, indexed):
    number_like_a_catalog(indexed)
    newest = max(indexed.root.glob("metadata/*.metadata.json"))
    hint(indexed).write_text(newest.name.removesuffix(".metadata.json"))
    lake.check(indexed, "id = 7")
    assert lake.warnings() == []


def test_files_named_vn_need_no_hint_and_no_guess(lake, table):
    for n in range(10):
        table.append(people([1000 + n]))
    hint(table).unlink()
    lake.create("i", table, ["id"], ["name"])
    lake.check(table, "id >= 1000", count=10)
    assert lake.warnings() == []
    # A catalog has taken the table over, and counts from 0 again.
    shutil.copy(table.metadata_path, table.root / "metadata" / f"00000-{uuid.uuid4()}.metadata.json")
    with pytest.raises(duckdb.InvalidInputException, match="Only its catalog"):
        fetch(lake.con, f"FROM {table.scan()}")


@pytest.mark.parametrize("opt_in", ["setting", "environment", pytest.param("duckdb", marks=pytest.mark.official)])
def test_rows_of_a_guessed_version_need_an_opt_in(lake, table, monkeypatch, opt_in):
    number_like_a_catalog(table)
    lake.create("i", table, ["id"], ["name"])
    assert not lake.refresh().changed and lake.verify().ok and lake.describe().coverage == 1
    with pytest.raises(duckdb.InvalidInputException, match=r"ATTACH.*metadata file.*lakedex_guess_version"):
        fetch(lake.con, f"FROM {table.scan()}")
    lake.check(table, "id = 7", "name", scan=scan(max(table.root.glob("metadata/*.metadata.json"))), reads=0)
    if opt_in == "environment":
        monkeypatch.setenv("LAKEDEX_GUESS_VERSION", "1")
    with lake.reopened() as guessing:
        if opt_in == "setting":
            guessing.set(guess_version=True)
        elif opt_in == "duckdb":
            load_official(guessing.con).execute("SET unsafe_enable_version_guessing = true")
        guessing.check(table, "id = 7", "name", reads=0)
        assert lake.warnings() == guessing.warnings() == []


@pytest.mark.parametrize("how", ["position", "equality", "copy"])
def test_upkeep_that_believes_a_failed_commit_costs_only_speed(lake, indexed, how):
    committed = indexed.snapshot
    number_like_a_catalog(indexed)
    current = scan(max(indexed.root.glob("metadata/*.metadata.json")))
    indexed.delete("id", [7], how)
    indexed.append(people([8]))
    number_like_a_catalog(indexed)
    lake.refresh()
    assert lake.purge().changed
    lake.set(force=True)
    lake.check(indexed, "id IN (7, 8)", "name", snapshot=committed, scan=current, count=2, reads=1)


@pytest.mark.parametrize("how", ["position", "equality"])
def test_a_table_made_anew_with_the_same_names_and_sizes(lake, new_table, how):
    for names, deleted in ((["a", "b", "c"], 1), (["x", "y", "z"], 2)):
        table = new_table({"id": "long", "name": "string"})
        table.append({"id": [1, 2, 3], "name": names}, name=str(table.root / "data" / "part.parquet"))
        if how == "position":
            (file,) = table.write_position_deletes(table.positions_of("id", [deleted]))
        else:
            (file,) = table.write_equality_deletes({"id": [deleted]})
        file.path = file.path.rename(file.path.with_name("deletes.parquet"))
        file.entry |= {"file_path": str(file.path), "file_size_in_bytes": 1}
        table.commit([file], operation="delete")
        lake.check(table, "id > 0", uses=None, count=2)
        shutil.rmtree(table.root)


def test_a_delta_table_beside_the_files_of_a_dropped_one(lake, indexed):
    lake.check(indexed, "id = 7")
    anew = Delta(indexed.root)
    anew.append(people([1000]))
    lake.check(anew, "id > 0", uses=None, count=1)


def test_guess_follows_new_commits(lake, indexed):
    lake.set(guess_version=True)
    for n in range(3):
        indexed.append(people([1000 + n]))
        number_like_a_catalog(indexed)
        lake.check(indexed, "id >= 299", count=n + 2)


def test_tie_for_the_highest_number_is_refused(lake, table):
    number_like_a_catalog(table)
    newest = max(table.root.glob("metadata/*.metadata.json"))
    rival = shutil.copy(newest, newest.with_name(f"{newest.name[:5]}-{uuid.uuid4()}.metadata.json"))
    with pytest.raises(duckdb.Error) as refusal:
        fetch(lake.con, f"FROM {table.scan()}")
    assert newest.name in str(refusal.value)
    assert rival.name in str(refusal.value)
    lake.check(table, "id = 7", scan=scan(newest), uses=None)


def test_folder_with_the_metadata_of_two_tables_is_refused(lake, table, new_table):
    other = new_table(name="other")
    for _ in range(3):
        other.append(people([1]))
    for each in (table, other):
        number_like_a_catalog(each)
    for path in other.root.glob("metadata/*.metadata.json"):
        shutil.copy(path, table.root / "metadata")
    with pytest.raises(duckdb.Error, match=r"(two|more than one|several|different) .*tables?"):
        fetch(lake.con, f"FROM {table.scan()}")


@pytest.mark.parametrize("suffix", [".gz.metadata.json", ".metadata.json.gz"])
def test_gzipped_metadata(lake, table, suffix):
    path = table.metadata_path
    packed = path.with_name(path.name.replace(".metadata.json", suffix))
    packed.write_bytes(gzip.compress(path.read_bytes()))
    path.unlink()
    lake.create("i", table, ["id"], ["name"])
    lake.check(table, "id = 7")
    lake.check(table, "id = 7", scan=scan(packed))


@pytest.mark.parametrize("codec", ["null", "gzip", "zstd"])
def test_manifest_codecs(lake, new_table, codec):
    table = new_table(properties={"write.avro.compression-codec": codec})
    table.append(people(range(10)))
    table.delete("id", [3])
    lake.create("i", table, ["id"], ["name"])
    lake.check(table, "id < 5", count=4)


@pytest.mark.parametrize("version", [1, 2, 3])
def test_table_without_snapshots(lake, new_table, version):
    table = new_table(version=version)
    lake.check(table, "id = 7", count=0, uses=None)
    assert lake.create("i", table, ["id"], ["name"]).files == 0
    assert lake.verify().ok
    table.append(people([7]), people([]))
    lake.refresh()
    lake.check(table, "id = 7", "name", reads=0)


def test_upgrade_from_v1_keeps_the_index(lake, new_table):
    table = new_table(version=1)
    table.append(people(range(10)))
    lake.create("i", table, ["id"], ["name"])
    table.upgrade(2)
    table.delete_equal({"id": [3]})
    table.rewrite_manifests()
    lake.check(table, "id < 5", "name", count=4, reads=0)


@pytest.mark.parametrize("version", [2, 3])
def test_moved_table_keeps_its_deletes_and_its_index(lake, new_table, tmp_path, version):
    table = new_table(version=version)
    table.append(people(range(10)))
    lake.create("i", table, ["id"], ["name"])
    table.delete("id", [3])
    table.append(people([4]))
    moved = table.root.rename(tmp_path / "moved")
    plan = lake.check(table, "id < 5", "name", scan=scan(moved), count=5, reads=1)
    assert plan.data_files[0].startswith(str(moved))
    assert lake.describe().coverage is None

    assert lake.refresh(source=moved).files == 1
    with lake.reopened() as fresh:
        assert (fresh.describe().source, fresh.describe().coverage) == (str(moved), 1)
        fresh.check(table, "id < 5", "name", scan=scan(moved), count=5, reads=0)


def test_copy_of_a_table_reads_its_own_files(lake, indexed, tmp_path):
    copy = shutil.copytree(indexed.root, tmp_path / "copy")
    lake.check(indexed, "id = 7")
    plan = lake.check(indexed, "id = 7", scan=scan(copy), reads=1)
    assert plan.data_files[0].startswith(str(copy))


def test_data_files_outside_the_root(lake, new_table, tmp_path):
    table = new_table()
    table.append(people(range(5)), name=str(tmp_path / "table-imports" / "part.parquet"))
    lake.create("i", table, ["id"], ["name"])
    lake.check(table, "id = 3", "name", reads=0)
    lake.check(table, "id = 3", "city", reads=table.data_files)


def test_new_table_at_an_old_path_does_not_inherit_the_index(lake, indexed, new_table):
    lake.check(indexed, "id = 7")
    shutil.rmtree(indexed.root)
    successor = new_table()
    successor.append({"id": [7], "name": ["another"]})
    lake.set(force=True)
    lake.check(successor, "id = 7", uses=None)
    with pytest.raises(duckdb.Error, match="table"):
        lake.refresh()


@pytest.mark.parametrize("name", ["with space", "100%", "a%20b", "it's", 'say "hi"', "日本", "a*b[1]", "k=v"])
def test_awkward_characters_in_paths(lake, new_table, tmp_path, name):
    table = new_table(name=name)
    table.append(people(range(10)), name=f"{name}.parquet")
    table.delete("id", [3])
    lake.set(home=tmp_path / f"home {name}")
    lake.create("i", table, ["id"], ["name"])
    lake.check(table, "id < 5", "name", count=4, reads=0)
    lake.check(table, "id < 5", "city", count=4, reads=table.data_files)
    table.append(people([4]))
    lake.refresh()
    lake.optimize(mode="full")
    assert lake.verify().ok
    lake.check(table, "id < 5", "name", count=5, reads=0)


def test_index_made_from_a_metadata_file_follows_the_table(lake, table):
    lake.create("i", table.metadata_path, ["id"], ["name"])
    table.append(people([1000]))
    with lake.reopened() as fresh:
        assert fresh.refresh().files == 1
        fresh.check(table, "id = 1000", "name", reads=0)


def test_index_made_from_a_relative_path_refreshes_from_anywhere(lake, table, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lake.create("i", "table", ["id"], ["name"])
    monkeypatch.chdir(lake.home)
    table.append(people([1000]))
    with lake.reopened() as fresh:
        assert fresh.refresh().files == 1
