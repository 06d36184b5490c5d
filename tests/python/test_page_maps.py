"""The stored page maps through an index's life."""

import json
import zlib

import numpy as np
import pyarrow.parquet as pq
import pytest

from support import files_under, flip_bit, literal
from support.other_tables import Files
from support.pages import assert_by_page, fetch_lines


def batch(lake, first, count=60_000):
    rows = f"SELECT range AS id, md5(range::VARCHAR) AS text FROM range({first}, {first + count})"
    return lake.plain.sql(rows).to_arrow_table()


@pytest.fixture
def table(lake, new_table):
    made = new_table({"id": "long", "text": "string"})
    made.append(batch(lake, 0), batch(lake, 60_000))
    lake.create("i", made, ["id"])
    return made


def maps(lake):
    return list(files_under(lake.folder(), "*.pages"))


def check_mapped(lake, table, key):
    """A new process reads a page of each column, and no more."""
    with lake.reopened() as fresh:
        plan = fresh.explain(f"FROM {table.scan()} WHERE id = {key}", profile=True)
        assert_by_page(plan)
        assert plan.bytes_read < table.data_files[-1].path.stat().st_size * 0.7
        fresh.check(table, f"id = {key}", count=1)
        assert not fresh.warnings()


def forget_maps(lake):
    """As a release that had none wrote the index, or rewrote its state."""
    path = max(lake.folder().glob("log/*.json"))
    entry = json.loads(path.read_text())
    for run in entry["body"]["runs"]:
        del run["mapped"], run["pages"]
    rest = f'","format":1,"body":{json.dumps(entry["body"])}}}'
    path.write_text(f'{{"crc32":"{zlib.crc32(rest.encode()):08x}{rest}')


def test_they_follow_refreshes_merges_and_vacuum(lake, table):
    table.append(batch(lake, 120_000))
    lake.refresh()
    assert len(maps(lake)) == 2
    check_mapped(lake, table, 175_000)
    table.drop_files(table.data_files[:1])
    lake.optimize(mode="full")
    lake.vacuum(grace=0)
    assert len(maps(lake)) == 1
    for key in (115_000, 175_000):
        check_mapped(lake, table, key)
    on_disk = sum(size for path, (size, _) in files_under(lake.folder()).items() if path.suffix != ".json")
    assert lake.describe().bytes == on_disk and lake.verify().ok


def test_a_purge_keeps_them_and_they_hold_no_value(lake, table):
    erased = table.rows()["text"][55_000].as_py()
    table.delete("id", [55_000])
    lake.purge()
    (path,) = maps(lake)
    assert erased.encode() not in path.read_bytes()
    check_mapped(lake, table, 55_001)
    assert [found.matches for found in lake.call("audit", table, "id = 55000")] == [0]


@pytest.mark.parametrize("operation", ["refresh_index", "optimize_index", "maintain_index"])
def test_an_index_without_them_serves_and_gains_them(lake, table, operation):
    forget_maps(lake)
    with lake.reopened() as older:
        assert "no stored page map" in fetch_lines(older.explain(f"FROM {table.scan()} WHERE id = 55000"))[0]
        older.check(table, "id = 55000", count=1)
        assert older.call(operation, "i")[0].changed
        assert not any(outcome.changed for outcome in older.call(operation, "i"))
    check_mapped(lake, table, 55_000)


def test_damage_costs_no_answer_and_is_repaired(lake, table):
    (path,) = maps(lake)
    size = path.stat().st_size
    for offset in range(0, size, size // 12):
        flip_bit(path, offset)
        with lake.reopened() as fresh:
            fresh.check(table, "id IN (55000, 115000)", count=2)
            assert "without a stored page map" in "".join(fresh.warnings())
            assert path.name in "".join(fresh.verify().problems)
        flip_bit(path, offset)
    path.unlink()
    leaves = lake.leaves()
    assert lake.verify(repair=True).repaired and lake.verify().ok and lake.leaves() == leaves
    check_mapped(lake, table, 55_000)


def test_verify_notices_a_file_that_was_overwritten_with_the_same_keys(lake, table):
    path = table.data_files[0].path
    pq.write_table(pq.read_table(path), path, compression="gzip")
    assert "other pages" in "".join(lake.verify().problems)
    with lake.reopened() as fresh:
        fresh.check(table, "id = 55000", count=1)


def test_a_plain_file_that_is_replaced_is_not_read_by_its_old_map(lake, tmp_path):
    table = Files(tmp_path / "files")
    table.write("one", batch(lake, 0))
    lake.create("i", table, ["id"])
    lake.check(table, "id = 55000", count=1)
    table.write("one", batch(lake, 30_000))
    lake.refresh()
    assert_by_page(lake.check(table, "id = 55000", count=1))


def test_they_take_under_a_hundredth_of_a_wide_table(lake, tmp_path):
    table = Files(tmp_path / "wide")
    values = np.random.default_rng(0).integers(0, 16, (1000, 2000))
    columns = {f"c{number}": column for number, column in enumerate(values)}
    for first in range(0, 10_000, 2000):
        table.write(str(first), {"id": range(first, first + 2000)} | columns)
    lake.create("i", table, ["id"])
    assert 0 < maps(lake)[0].stat().st_size < sum(path.stat().st_size for path in table.files) / 100
    query = f"SELECT c999 FROM read_parquet({literal(table.root / '*.parquet')}) WHERE id = 4001"
    assert lake.con.execute(query).fetchall() == [(values[999][1],)]
    assert lake.explain(query, profile=True).bytes_read < 30_000
