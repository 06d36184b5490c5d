"""An audit finds a value wherever a home still has it, and none once it is purged."""

import shutil

import duckdb
import pytest

from support import PEOPLE, files_under, flip_bit, people, struct_of
from support.erasure import SECRETS, holders, leave_as_killed
from support.other_tables import Files

SECRET = f"name = '{SECRETS[0]}'"


def audit(lake, source, where=SECRET):
    before = files_under(lake.home)
    found = {each.name: each.matches for each in lake.call("audit", source, where)}
    assert files_under(lake.home) == before
    return found


@pytest.fixture
def secretive(table):
    table.append({"id": [1000, 1001], "name": [SECRETS[0], "stays"], "city": ["Oslo", "Oslo"]})
    return table


@pytest.mark.parametrize("how", ["position", "equality", "copy"])
def test_every_kind_of_index_is_audited_before_and_after_a_purge(lake, secretive, how):
    lake.create("included", secretive, ["id"], ["name"])
    lake.create("key", secretive, ["name"])
    lake.create("hashed", secretive, ["name"], layout="hash", buckets=3)
    lake.create("curve", secretive, ["id", "name"], layout="zorder")
    lake.create("lowered", secretive, ["lower(name)"])
    lake.create("other_column", secretive, ["id"])
    for sketch in ("bloom", "minmax", "values"):
        lake.sketch(sketch, secretive, {"name": sketch})
    lake.delete("key")
    names = [index.name for index in lake.indexes()]
    assert audit(lake, secretive) == dict.fromkeys(names, 1)
    assert audit(lake, secretive, "name = 'nobody'") == dict.fromkeys(names, 0)
    secretive.delete("id", [1000], how)
    assert all(audit(lake, secretive).values())
    assert all(audit(lake, secretive, "id = 1000").values())
    lake.call("purge_table", secretive)
    assert holders(lake.home) == []
    assert audit(lake, secretive) == audit(lake, secretive, "id = 1000") == dict.fromkeys(names, 0)


@pytest.mark.parametrize(
    "where",
    [
        "id IN (1, 2, 5000)",
        "id BETWEEN 10 AND 19 AND amount > 0",
        "id = 3 OR name = 'name-4'",
        "name LIKE 'name-1%'",
        "city = 'Oslo' AND id > 100",
        "id = 5 OR city = 'Oslo'",
        "amount IS NULL",
        "lower(name) = 'stays'",
        "true",
    ],
)
def test_the_count_is_that_of_the_tables_rows(lake, plain, secretive, where):
    lake.create("i", secretive, ["id"], ["name", "amount"])
    expected = plain.from_arrow(secretive.rows()).filter(where).count("*").fetchall()[0][0]
    assert expected
    assert audit(lake, secretive, where) == {"i": expected}


def test_a_condition_that_is_not_understood_rules_nothing_out(lake, indexed):
    (found,) = lake.call("audit", indexed, "reverse(name) = '7-eman'")
    assert found.matches == 300
    assert "narrows no column" in found.message


def test_a_retained_version(lake, secretive):
    lake.create("i", secretive, ["id"], ["name"])
    secretive.delete("id", [1000], "copy")
    lake.refresh(mode="full")
    assert audit(lake, secretive) == {"i": 1}
    lake.vacuum(grace=0)
    assert audit(lake, secretive) == {"i": 0}


def test_a_partition_value(lake, new_table):
    table = new_table(PEOPLE, partition_by={"name": "identity"})
    table.append({"id": [1, 2], "name": [SECRETS[0], "stays"]})
    lake.create("i", table, ["id"])
    table.delete("id", [1], "copy")
    assert (audit(lake, table), audit(lake, table, "name = 'nobody'")) == ({"i": 1}, {"i": 0})
    lake.purge()
    assert (audit(lake, table), holders(lake.home)) == ({"i": 0}, [])


def test_a_field_of_an_included_struct(lake, new_table):
    table = new_table({"id": "long", "who": struct_of(name="string")})
    table.append({"id": [1, 2], "who": [{"name": SECRETS[0]}, {"name": "stays"}]})
    lake.create("i", table, ["id"], ["who"])
    table.delete("id", [1])
    assert audit(lake, table, f"who.{SECRET}") == {"i": 1}


@pytest.mark.parametrize("change", ["renamed", "dropped", "added again"])
def test_a_column_that_the_table_has_changed(lake, secretive, change):
    lake.create("i", secretive, ["id"], ["name"])
    if change == "renamed":
        secretive.rename_column("name", "full_name")
        assert audit(lake, secretive, f"full_{SECRET}") == {"i": 1}
    else:
        secretive.drop_column("name")
    if change == "added again":
        secretive.add_column("name", "string")
    assert (audit(lake, secretive), audit(lake, secretive, "name = 'nobody'")) == ({"i": 1}, {"i": 0})


@pytest.mark.parametrize("successor", [True, False])
def test_the_index_of_an_earlier_table(lake, secretive, new_table, successor):
    lake.create("i", secretive, ["id"], ["name"])
    shutil.rmtree(secretive.root)
    if successor:
        new_table({"name": "string", "id": "long"}).append({"name": ["new"], "id": [1]})
    assert (audit(lake, secretive), audit(lake, secretive, "name = 'nobody'")) == ({"i": 1}, {"i": 0})
    lake.call("purge_table", secretive)
    assert audit(lake, secretive) == {"i": 0}


@pytest.mark.parametrize("remains", ["killed create", "half removed", "uncommitted", "damaged", "only bounds"])
def test_files_that_no_sound_version_lists(lake, secretive, remains):
    lake.create("i", secretive, ["name"])
    folder, (leaf,) = lake.folder(), lake.leaves()
    if remains in ("killed create", "half removed"):
        leave_as_killed(lake, "i")
    if remains == "half removed":
        shutil.rmtree(folder / "log")
        (folder / "definition.json").unlink()
        folder.rename(folder.with_name("01234567-0123456789abcdef"))
    if remains == "damaged":
        flip_bit(next(folder.glob("*.run")), -1)
    if remains == "only bounds":
        leaf.unlink()
    content = leaf.read_bytes() if remains == "uncommitted" else None
    secretive.delete("id", [1000])
    if content:
        lake.purge()
        (folder / "0123456789abcdef-0-0.parquet").write_bytes(content)
    with lake.reopened() as fresh:
        assert holders(lake.home)
        assert sum(audit(fresh, secretive).values()) > 0
        fresh.call("purge_table", secretive)
        assert (sum(audit(fresh, secretive).values()), holders(lake.home)) == (0, [])


def test_a_path_in_the_record_of_usage(lake, tmp_path):
    table = Files(tmp_path / "files")
    path = table.write("rows", {"id": [1]}, user_name="alice")
    table.write("rows", {"id": [2]}, user_name="bob")
    lake.set(record_usage=True)
    lake.con.execute("FROM lakedex_scan(?)", [str(path)]).fetchall()
    assert (audit(lake, table, "user_name = 'alice'"), audit(lake, table, "user_name = 'bob'")) == ({"usage": 1}, {})
    lake.call("clear_usage")
    assert audit(lake, table, "user_name = 'alice'") == {}


def test_the_condition_for_partitions(lake, new_table):
    table = new_table(PEOPLE, partition_by={"name": "identity"})
    table.append(people([1]))
    lake.create("i", table, ["id"], partitions=f"name <> '{SECRETS[0]}'")
    assert audit(lake, table) == {"i": 1}


def test_mistakes_are_errors_and_not_a_clean_result(lake, indexed):
    for source, where in ((indexed, "nmae = 'x'"), (indexed, ""), (indexed.root / "mistyped", "id = 1")):
        with pytest.raises((duckdb.InvalidInputException, duckdb.CatalogException)):
            lake.call("audit", source, where)
