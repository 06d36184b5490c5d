"""The limits of docs/limits.md."""

import os
import zlib

import duckdb
import pytest

from support import fetch, literal, struct_of
from support.other_tables import Delta, Files

MOST_METADATA_BYTES = 10**9


def peak_bytes(worker):
    with open(f"/proc/{worker.process.pid}/status") as status:
        return int(status.read().split("VmHWM:")[1].split()[0]) * 1024


@pytest.mark.parametrize("which", ["metadata", "manifest list", "delta commit"])
def test_a_huge_metadata_file_is_refused_unread(new_worker, table, tmp_path, which):
    path = {"metadata": table.metadata_path, "manifest list": table.manifest_list}.get(which)
    if path is None:
        table = Delta(tmp_path / "delta")
        table.append({"id": [1]})
        (path,) = table.log.glob("*.json")
    os.truncate(path, 50 * MOST_METADATA_BYTES)
    worker = new_worker()
    with pytest.raises(duckdb.Error, match=rf"{path.name}.* has 50.0 GB.* limit .* 1.0 GB"):
        worker.run(f"FROM {table.scan()}")
    assert peak_bytes(worker) < 0.3 * MOST_METADATA_BYTES


@pytest.mark.slow
def test_metadata_that_unpacks_past_the_limit_is_refused_within_it(new_worker, table):
    packer, spaces = zlib.compressobj(1, wbits=31), b" " * 10**7
    start = packer.compress(spaces) + packer.flush(zlib.Z_FULL_FLUSH)
    table.metadata_path.write_bytes(start + (packer.compress(spaces) + packer.flush(zlib.Z_FULL_FLUSH)) * 500)
    worker = new_worker()
    with pytest.raises(duckdb.Error, match=r"Cannot read .*unpacks to more than the limit of 1\.0 GB"):
        worker.run(f"FROM lakedex_scan({literal(table.metadata_path)})")
    assert peak_bytes(worker) < 1.3 * MOST_METADATA_BYTES


def test_types_may_nest_up_to_the_limit(lake, new_table):
    table = new_table({"id": "long", "deep": struct_of(inner="long")})
    for depth in (100, 101):
        with table.edited_metadata() as document:
            kind = "long"
            for level in range(depth):
                kind = {"type": "struct", "fields": [{"id": 10 + level, "name": "f", "required": False, "type": kind}]}
            document["schemas"][0]["fields"][1]["type"] = kind
        if depth == 100:
            assert lake.con.execute(f"SELECT id FROM {table.scan()}").fetchall() == []
    with pytest.raises(duckdb.Error, match=r"metadata\.json.*'deep' is nested deeper than the limit of 100"):
        lake.con.execute(f"SELECT id FROM {table.scan()}")


def nested_json(path, depth):
    path.write_text('{"id":1,"deep":' + '{"f":' * depth + "7" + "}" * depth + "}\n")
    return path


def test_a_field_at_the_deepest_level_can_be_a_key(lake, tmp_path):
    path, key = nested_json(tmp_path / "rows.json", 100), "deep" + ".f" * 100
    lake.create("i", path, [key], ["id"])
    with lake.reopened() as fresh:
        fresh.set(force=True)
        fresh.check_answer(
            f"SELECT id FROM lakedex_scan({literal(path)}) WHERE {key} = 7", fetch(lake.plain, "SELECT 1::BIGINT id")
        )


# DuckDB 2 itself reads no JSON of more than 128 levels.
@pytest.mark.parametrize("depth", [101, 3000] if duckdb.__version__ < "2" else [101])
def test_plain_files_nested_past_the_limit_are_refused(lake, tmp_path, depth):
    path = nested_json(tmp_path / "rows.json", depth)
    with pytest.raises(duckdb.Error, match=r"rows\.json.*'deep' is nested deeper than the limit of 100"):
        lake.create("i", path, ["id"], ["deep"])
    shallow = f"lakedex_scan({literal(path)}, options := {{maximum_depth: 5}})"
    assert lake.con.execute(f"SELECT id FROM {shallow}").fetchall() == [(1,)]


def test_folders_that_lead_in_a_circle_are_refused(lake, tmp_path):
    table = Files(tmp_path / "table")
    table.write("deep", {"id": [1]}, **{f"k{level:02}": level for level in range(24)})
    assert lake.con.execute(f"SELECT id FROM {table.scan()}").fetchall() == [(1,)]
    (table.root / "again").symlink_to(table.root)
    with pytest.raises(duckdb.Error, match="deeper than the limit of 24 levels"):
        lake.con.execute(f"SELECT id FROM {table.scan()}")


@pytest.mark.slow
def test_a_list_past_the_limit_gives_its_rows(lake, indexed):
    query = f"SELECT id FROM {indexed.scan()} WHERE list_contains(range(100, 2000102, 2), id)"
    lake.set(force=True)
    lake.check_answer(query, fetch(lake.plain, "SELECT range AS id FROM range(100, 300, 2)"))
