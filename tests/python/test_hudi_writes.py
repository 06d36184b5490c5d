"""The tables of stored/MakeHudiTables.java. A row's `note` is its key, its operation and its ordering's rank.

Hudi 1.0's Spark reader fails on deletes of several ordering types, or compares them in the wrong unit, and it returns
the deletes of a changelog as rows. Such a table has a twin with the same history, on which Hudi's answer holds.
"""

import json
import shutil
import struct
import tarfile
from pathlib import Path

import duckdb
import pytest

from support import fetch, literal

TYPES = "int float double string date decimal time_millis micros micros_wrapped"
MILLIS = "millis millis_parquet millis_local millis_nested millis_wrapped"
TWINS = {**dict.fromkeys(f"{TYPES} {MILLIS}".split(), "long"), "changelog": "changelog_twin", "dms_v6": "dms"}
OTHERS = "long reinserted event_time event_time_v6 commit_time commit_time_v6 dms global archived"
MARKER = "hoodie.record.merge.property.hoodie.payload.delete"


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hudi")
    with tarfile.open(Path(__file__).parent / "stored/hudi.tar.gz") as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture
def copy(stored, tmp_path):
    return lambda name: shutil.copytree(stored / name, tmp_path / name)


def answers(stored, name):
    return json.loads((stored / f"{name}.json").read_text())


def last_notes(stored, name):
    return answers(stored, name)[-1]["notes"]


def check(lake, table, notes, where="true", travel="", **expectations):
    sql = f"SELECT note FROM lakedex_scan({literal(table)}{travel}) WHERE id >= 'a' AND {where}"
    expected = fetch(lake.plain, "SELECT unnest(?::VARCHAR[]) AS note", [notes])
    return lake.check_answer(sql, expected, **expectations)


def edit(table, old, new):
    properties = table / ".hoodie/hoodie.properties"
    assert old in properties.read_text()
    properties.write_text(properties.read_text().replace(old, new))


def add_settings(table, *lines):
    edit(table, "hoodie.table.name", "\n".join([*lines, "hoodie.table.name"]))


@pytest.mark.parametrize("name", [*TWINS, *OTHERS.split()])
def test_the_merge_gives_hudi_s_rows(lake, stored, name):
    lake.create("i", stored / name, ["id"], ["note"])
    check(lake, stored / name, last_notes(stored, TWINS.get(name, name)), reads=0)


@pytest.mark.parametrize("name", ["millis", "millis_parquet", "millis_local"])
def test_a_timestamp_is_the_same_in_base_files_and_logs(lake, stored, name):
    lake.create("i", stored / name, ["ts"], ["note"])
    scan = f"lakedex_scan({literal(stored / name)})"
    sql = f"SELECT note, epoch_ms(ts) AS ms FROM {scan} WHERE ts = '2023-11-14 22:13:32.5'"
    expected = "SELECT unnest(['bI5', 'dI5', 'fU5', 'gI5']) AS note, 1700000012500 AS ms"
    lake.check_answer(sql, fetch(lake.plain, expected), reads=0)
    assert lake.verify().ok


@pytest.mark.parametrize("payload", ["AWSDmsAvroPayload", "OverwriteWithLatestAvroPayload"])
def test_a_table_from_before_hudi_1_merges_as_the_reader_of_that_time(lake, stored, copy, payload):
    table = copy("dms_v6")
    edit(table, "AWSDmsAvroPayload", payload)
    edit(table, "hoodie.record.merge.strategy.id", "hoodie.compaction.record.merger.strategy")
    lake.create("i", table, ["id"], ["note"])
    check(lake, table, last_notes(stored, "dms_v6"), reads=0)


@pytest.mark.parametrize(
    ("field", "marker", "gone"),
    [("note", "eU7", "eU7"), ("note", "gU3", ""), ("note", "bI5", ""), ("ts", "5", "fU5"), ("ts", "five", "")],
)
def test_a_marked_log_record_is_a_delete_with_its_ordering(lake, stored, copy, field, marker, gone):
    table = copy("long")
    add_settings(table, f"{MARKER}.field={field}", f"{MARKER}.marker={marker}")
    lake.create("i", table, ["id"], ["note"])
    check(lake, table, [note for note in last_notes(stored, "long") if note != gone], reads=0)


def with_deletes_replaced(log, old, new):
    """A log's bytes, with the lengths of each delete block set right."""
    blocks = []
    for block in log.split(b"#HUDI#")[1:]:
        if struct.unpack_from(">I", block, 12) == (1,):
            start = block.index(struct.pack(">I", 3), block.rindex(b"}")) + 8
            (size,) = struct.unpack_from(">I", block, start - 4)
            keys = block[start : start + size].replace(old, new)
            body = block[8 : start - 16] + struct.pack(">QII", len(keys) + 8, 3, len(keys)) + keys
            body += block[start + size : -8]
            block = struct.pack(">Q", len(body) + 8) + body + struct.pack(">Q", len(body) + 14)
        blocks.append(b"#HUDI#" + block)
    return b"".join(blocks)


@pytest.mark.parametrize(("second", "kept"), [(b"A", []), (b"@", ["cI5", "oU7"])])
def test_deletes_that_are_ordered_by_several_fields(lake, stored, copy, second, kept):
    """Only Hudi 1.1 writes these. A second field that is less than the rows' 'A' turns the ties of deletes."""
    table = copy("long")
    add_settings(table, "hoodie.table.ordering.fields=ts,v")
    for log in table.glob("v=A/.*.log.*"):
        for rank in (3, 5, 6, 7):
            long = bytes([6, 2 * rank])
            array = b"\x18\x02\x04" + long + b"\x0e\x02" + second + b"\0"
            log.write_bytes(with_deletes_replaced(log.read_bytes(), b"v=A" + long, b"v=A" + array))
    lake.create("i", table, ["id"], ["note"])
    check(lake, table, [*last_notes(stored, "long"), *kept], reads=0)


@pytest.mark.parametrize("payload", ["PartialUpdateAvroPayload", "debezium.PostgresDebeziumAvroPayload"])
def test_a_payload_that_combines_records_is_refused(lake, copy, payload):
    table = copy("event_time")
    edit(table, "EventTimeAvroPayload", payload)
    with pytest.raises(duckdb.NotImplementedException, match=payload):
        fetch(lake.con, f"FROM lakedex_scan({literal(table)})")


def test_of_two_archived_logs_only_the_one_that_the_compaction_missed_is_read(lake, stored):
    table = stored / "archived"
    _compacted, missed = sorted(table.glob("v=A/.*.log.*"))
    assert not list(table.glob(f".hoodie/timeline/{missed.name.split('_')[1][:17]}*"))
    plan = check(lake, table, ["aU6", "bU7", "dI5"], "v = 'A'", uses=None)
    assert [file for file in plan.data_files if ".log." in file] == [str(missed)]


@pytest.mark.parametrize(("pattern", "named"), [("manifest_*", "history"), ("*.parquet", "_0.parquet")])
def test_a_lost_archive_is_named(lake, copy, pattern, named):
    table = copy("archived")
    for path in table.glob(f".hoodie/timeline/history/{pattern}"):
        path.unlink()
    with pytest.raises(duckdb.IOException, match=named):
        fetch(lake.con, f"FROM lakedex_scan({literal(table)})")


# In the folder v=A, the rows of v = 'B' are in a log, then in a base file, then in both.
STRAYS = [["aU6", "dI5"], ["aU6", "dI5"], ["aU6", "bU6", "dI5"]]


@pytest.mark.parametrize("index", ["none", "covering", "secondary", "partial", "skipping"])
def test_a_row_outside_its_value_s_folder_is_found(lake, stored, index):
    table = stored / "global"
    lake.set(force=True)
    if index == "skipping":
        lake.sketch("i", table, {"v": "values"})
    elif index != "none":
        include = None if index == "secondary" else ["note", "v"]
        lake.create("i", table, ["id"], include, partitions="v = 'B'" if index == "partial" else None)
    uses = None if index == "none" else "i"
    check(lake, table, STRAYS[-1], "v = 'B'", uses=uses)
    check(lake, table, ["cI5"], "v = 'A'", uses=uses)
    for answer, notes in zip(answers(stored, "global"), STRAYS, strict=True):
        lake.con.execute("SET TimeZone = 'America/New_York'")
        scan = f"lakedex_scan({literal(table)}, as_of := to_timestamp({answer['at_ms'] / 1000}))"
        assert fetch(lake.con, f"SELECT note FROM {scan} WHERE v = 'B'").rows == [repr((note,)) for note in notes]


def test_folders_without_such_rows_are_still_pruned(lake, stored):
    plan = check(lake, stored / "global", ["eI5"], "v = 'C'", uses=None)
    assert [Path(file).parent.name for file in plan.data_files] == ["v=C"]
    lake.set(force=True)
    lake.create("i", stored / "global", ["id"])
    plan = check(lake, stored / "global", ["eI5"], "v = 'C'")
    assert [Path(file).parent.name for file in plan.data_files] == ["v=C"]


@pytest.mark.parametrize(("name", "zone"), [("long", "America/New_York"), ("utc", "Asia/Tokyo")])
def test_as_of_goes_by_the_timeline_s_zone(lake, stored, name, zone):
    """Both tables were written in New York."""
    lake.create("i", stored / name, ["id"], ["note"])
    lake.con.execute(f"SET TimeZone = '{zone}'")
    for answer in answers(stored, name):
        check(lake, stored / name, answer["notes"], travel=f", as_of := to_timestamp({answer['at_ms'] / 1000})")
