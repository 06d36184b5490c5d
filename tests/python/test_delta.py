"""Delta tables."""

import json
import os
import shutil
from datetime import date, datetime, timezone
from decimal import Decimal

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import WriterProperties

from support import fetch, flip_bit, hidden, literal, load_official, people, spread
from support.other_tables import Delta

COVERED = "id, name, amount"


@pytest.fixture
def table(tmp_path):
    made = Delta(tmp_path / "table")
    made.append(*map(people, spread(range(300), 3)))
    return made


def test_life_cycle(lake, indexed):
    lake.check(indexed, "id = 7", COVERED, reads=0)
    lake.check(indexed, "id = 7", reads=1)
    indexed.append(people([1000]))
    indexed.delete("id", [8])
    lake.check(indexed, "id IN (7, 8, 1000)", COVERED, count=2, reads=2)
    assert lake.refresh().files == 2
    lake.check(indexed, "id IN (7, 8, 1000)", COVERED, count=2, reads=0)
    lake.check(indexed, "id IN (7, 8, 1000)", COVERED, snapshot=2, count=2, reads=0)
    indexed.delete_by_vector(3, [0])
    assert lake.purge().changed and lake.verify().ok
    lake.check(indexed, "id BETWEEN 291 AND 999", COVERED, count=9, reads=0)
    lake.check(indexed, "id = 1000", COVERED, count=0)
    lake.check(indexed, "id = 1000", COVERED, snapshot=3, count=1, reads=1)
    assert [version.snapshot for version in lake.history()] == [2, 4, 5]


@pytest.mark.official
def test_unchanged_delta_scan(lake, indexed, monkeypatch):
    load_official(lake.con, ["delta"])
    indexed.delete_by_vector(1, [2])
    scan = indexed.official_scan()
    lake.check(indexed, "id BETWEEN 5 AND 9", COVERED, scan=scan, count=4, reads=0)
    lake.check(indexed, "id = 7", scan=scan.replace(")", ", version := 2)"), snapshot=2)
    monkeypatch.chdir(indexed.root.parent)
    sql = "SELECT filename, file_row_number FROM delta_scan('table') WHERE id = 9"
    lake.set(enabled=False)
    official = fetch(lake.con, sql)
    lake.set(enabled=True)
    lake.check_answer(sql, official)
    assert fetch(lake.con, f"SELECT count(delta_file_number) FROM {scan} WHERE id = 9").rows == ["(1,)"]


def test_time_travel_by_time(lake, indexed):
    for version in range(3):
        os.utime(indexed.log / f"{version:020}.json", (0, 86_400 * (version + 1)))
    scan = f"lakedex_scan({literal(indexed.root)}, as_of := TIMESTAMPTZ '1970-01-03 12:00:00+00')"
    lake.check(indexed, "id < 9", COVERED, scan=scan, snapshot=1, count=6)
    with pytest.raises(duckdb.CatalogException, match="no version as of"):
        fetch(lake.con, "FROM " + scan.replace("01-03", "01-01"))
    with pytest.raises(duckdb.CatalogException, match="no version 9"):
        fetch(lake.con, f"FROM {indexed.scan(9)}")


def test_commits_that_hold_their_own_time(lake, indexed):
    (metadata,) = (action["metaData"] for action in indexed.actions(0) if "metaData" in action)
    configuration = {"delta.enableInCommitTimestamps": "true", "delta.inCommitTimestampEnablementVersion": "3"}
    indexed.commit(
        [{"commitInfo": {"inCommitTimestamp": 1000}}, {"metaData": {**metadata, "configuration": configuration}}]
    )
    removals = [{"remove": action["add"]} for action in indexed.actions(2) if "add" in action]
    indexed.commit([{"commitInfo": {"inCommitTimestamp": 3000}}, *removals], indexed.rows(1))
    for second, version in ((2, 3), (4, 4)):
        scan = f"lakedex_scan({literal(indexed.root)}, as_of := TIMESTAMPTZ '1970-01-01 00:00:0{second}+00')"
        lake.check(indexed, "id < 9", COVERED, scan=scan, snapshot=version)


@pytest.mark.parametrize(
    "values",
    [
        pa.array(["a b", "x=%3A/é", None]),
        pa.array([-1, 127, None], pa.int8()),
        pa.array([date(1969, 12, 31), date(2026, 1, 2), None]),
        pa.array([datetime(2026, 1, 2, 3, 4, 5, 678901, timezone.utc), None], pa.timestamp("us", "UTC")),
        pa.array([datetime(2026, 1, 2, 3, 4, 5), None], pa.timestamp("us")),
        pa.array([Decimal("1.50"), Decimal("0.01"), None], pa.decimal128(9, 2)),
        pa.array([0.1, 1e20, None], pa.float32()),
        pa.array([True, False, None]),
    ],
    ids=lambda values: str(values.type),
)
def test_partition_values_come_from_the_log_decoded_once(lake, tmp_path, values):
    table = Delta(tmp_path / "a table", partition_by=["p"])
    table.append({"id": range(len(values)), "p": values})
    lake.check(table, "p IS NULL", uses=None, reads=1)
    lake.create("i", table, ["id"])
    lake.check(table, "id >= 0", reads=0)
    lake.create("i", table, ["id"], partitions="p IS NOT NULL", replace=True)
    lake.check(table, "id >= 0", reads=1)


def test_column_mapping_by_name_finds_partition_values_and_survives_a_rename(lake, tmp_path):
    table = Delta(tmp_path / "table", partition_by=["city"])
    table.append(people(range(10)))
    lake.create("i", table, ["id"], ["name"])
    (metadata,) = (action["metaData"] for action in table.actions(0) if "metaData" in action)
    schema = json.loads(metadata["schemaString"])
    for number, field in enumerate(schema["fields"], 1):
        field["metadata"] = {"delta.columnMapping.id": number, "delta.columnMapping.physicalName": field["name"]}
        field["name"] = {"name": "city", "city": "name"}.get(field["name"], field["name"])
    metadata |= {
        "schemaString": json.dumps(schema),
        "partitionColumns": ["name"],
        "configuration": {"delta.columnMapping.mode": "name"},
    }
    actions = [{"protocol": {"minReaderVersion": 2, "minWriterVersion": 5}}, {"metaData": metadata}]
    table.commit(actions, table.rows().rename_columns(["id", "city", "amount", "name"]))
    lake.check(table, "id = 7", "city, name", reads=0)
    lake.check(table, "name = 'Oslo'", uses=None, reads=1)


def test_statistics_prune_and_cut_ones_lose_no_row(lake, tmp_path):
    table, late = Delta(tmp_path / "table"), datetime(2026, 1, 1, 0, 0, 0, 999)
    table.append(
        {"id": [1], "text": ["a" * 100], "at": [late]}, {"id": [2], "text": ["b"], "at": [datetime(2020, 1, 1)]}
    )
    for where in ("id = 1", f"text = '{'a' * 100}'", f"\"at\" = '{late}'"):
        lake.check(table, where, uses=None, count=1, reads=1)


def test_files_without_statistics_are_counted_by_reading(lake, table):
    for version in range(3):
        actions = table.actions(version)
        for action in actions:
            action.get("add", {}).pop("stats", None)
        (table.log / f"{version:020}.json").write_text("\n".join(map(json.dumps, actions)))
    lake.check_query(table, "SELECT count(*) FROM @t", uses=None)
    assert "300 rows" in lake.create("i", table, ["id"]).message


@pytest.mark.parametrize("inline", [False, True])
def test_a_vector_shifts_no_position(lake, tmp_path, inline):
    table = Delta(tmp_path / "table")
    table.append(people(range(30)), writer_properties=WriterProperties(max_row_group_size=10))
    lake.create("i", table, ["id"], ["name"])
    table.delete_by_vector(0, [0, 1, 25], inline)
    for root in (table.root, f"{table.root}/"):
        lake.check(table, "id >= 20", count=9, scan=f"lakedex_scan({literal(root)})")
    lake.check(table, "id < 5", "name", count=3, reads=0)
    lake.check_query(table, "SELECT count(*) FROM @t", uses=None)


def test_vectors_hold_after_a_checkpoint_and_after_they_are_switched_off(lake, indexed):
    indexed.delete_by_vector(1, [2])
    indexed.checkpoint()
    (metadata,) = (action["metaData"] for action in indexed.actions(0) if "metaData" in action)
    indexed.commit([{"metaData": {**metadata, "configuration": {"delta.enableDeletionVectors": "false"}}}])
    lake.check(indexed, "id IN (6, 7)", COVERED, count=1, reads=0)


def test_the_newest_checkpoint_is_found_and_the_log_followed_across_one(lake, indexed):
    indexed.checkpoint()
    stale_pointer = (indexed.log / "_last_checkpoint").read_bytes()
    lake.check(indexed, "id = 7", COVERED)
    indexed.append(people([1000]))
    indexed.checkpoint()
    indexed.append(people([1001]))
    lake.check(indexed, "id > 298", COVERED, count=3, reads=2)
    (indexed.log / "_last_checkpoint").write_bytes(stale_pointer)
    for version in range(4):
        (indexed.log / f"{version:020}.json").unlink()
    with lake.reopened() as fresh:
        fresh.check(indexed, "id > 298", COVERED, count=3, reads=2)


@pytest.mark.parametrize("damage", ["empty", "cut short", "no rows", "no checkpoint"])
def test_an_unusable_checkpoint_is_skipped(lake, indexed, damage):
    for key in (1000, 1001):
        indexed.append(people([key]))
        indexed.checkpoint()
    (metadata,) = (action for action in indexed.actions(0) if "metaData" in action)
    indexed.commit([metadata, {"protocol": {"minReaderVersion": 1, "minWriterVersion": 2}}])
    for version in (4, 3):
        path = indexed.log / f"{version:020}.checkpoint.parquet"
        if damage in ("empty", "cut short"):
            path.write_bytes(path.read_bytes()[: 0 if damage == "empty" else -20])
        else:
            pq.write_table(pq.read_table(path)[:0] if damage == "no rows" else pa.table({"id": [1]}), path)
        with hidden(*indexed.log.glob("*0.json") if version == 4 else ()), lake.reopened() as fresh:
            fresh.check(indexed, "id > 298", COVERED, count=3, reads=2)
            fresh.check(indexed, "id > 298", COVERED, snapshot=version, count=version - 1)


@pytest.mark.parametrize(
    "pointer", ["", "{", "[]", '{"version": "x"}', *(f'{{"version": {version}}}' for version in (-1, 3, 9, 2**63 - 1))]
)
def test_a_wrong_pointer_to_the_checkpoint_does_no_harm(lake, indexed, pointer):
    indexed.checkpoint()
    indexed.append(people([1000]))
    (indexed.log / "_last_checkpoint").write_text(pointer)
    with lake.reopened() as fresh:
        fresh.check(indexed, "id > 298", COVERED, count=2, reads=1)
        fresh.check(indexed, "id < 9", COVERED, snapshot=1, count=6)


@pytest.mark.official
def test_a_partition_s_time_without_a_zone_is_utc_as_for_delta_scan(lake, tmp_path):
    table = Delta(tmp_path / "table", partition_by=["hour"])
    table.append({"id": [1, 2], "hour": [datetime(2026, 1, 1, hour, tzinfo=timezone.utc) for hour in (8, 17)]})
    actions = table.actions(0)
    for values in (action["add"]["partitionValues"] for action in actions if "add" in action):
        values["hour"] = values["hour"].replace("T", " ").removesuffix("Z")
    (table.log / f"{0:020}.json").write_text("\n".join(map(json.dumps, actions)))
    load_official(lake.con, ["delta"]).execute("SET SESSION TimeZone = 'Asia/Tokyo'")
    assert lake.create("i", table, ["id"], partitions="hour = '2026-01-01 17:00:00'").files == 1
    for zone in ("Asia/Tokyo", "America/New_York"):
        lake.con.execute(f"SET SESSION TimeZone = '{zone}'")
        for scan in (table.official_scan(), table.scan()):
            lake.check(table, "id = 1", "epoch(hour) AS seconds", scan=scan, reads=0)


def test_a_reader_lets_go_of_files_that_the_table_dropped(lake, tmp_path):
    table = Delta(tmp_path / "table")
    table.append(people([1]))
    (added,) = (action["add"] for action in table.actions(0) if "add" in action)
    for version in range(1, 400):
        last, added = added, {**added, "path": f"{version}.parquet"}
        (table.root / last["path"]).rename(table.root / added["path"])
        table.commit([{"remove": last}, {"add": added}])
        os.utime(table.log / f"{version:020}.json", (0, version))
        assert fetch(lake.con, f"SELECT name FROM {table.scan()}").rows == ["('name-1',)"]
    cached = lake.con.execute("SELECT count(DISTINCT path) FROM duckdb_external_file_cache()").fetchone()[0]
    assert cached <= 256


def test_one_whole_set_of_checkpoint_parts_is_used(lake, indexed):
    indexed.checkpoint()
    whole = indexed.log / f"{2:020}.checkpoint.parquet"
    rows = pq.read_table(whole)
    # Old checkpoints have no field for vectors.
    add = rows["add"].combine_chunks()
    kept = [field for field in add.type if field.name != "deletionVector"]
    older = pa.StructArray.from_arrays([add.field(field.name) for field in kept], fields=kept, mask=add.is_null())
    rows = rows.drop_columns("add").append_column("add", older)
    for part, of, some in ((1, 2, rows[:2]), (2, 2, rows[2:]), (1, 3, rows[:1])):
        pq.write_table(some, indexed.log / f"{2:020}.checkpoint.{part:010}.{of:010}.parquet")
    for version in range(3):
        (indexed.log / f"{version:020}.json").unlink()
    for hide in ([], [whole]):
        with hidden(*hide), lake.reopened() as fresh:
            fresh.check(indexed, "id < 9", COVERED, count=9, reads=0)


def test_a_table_made_anew_at_the_same_path_is_another_table(lake, indexed):
    lake.check(indexed, "id = 7", COVERED)
    shutil.rmtree(indexed.root)
    again = Delta(indexed.root)
    again.append(people([7]), people([8]), people([9]))
    lake.check(again, "id < 20", count=3, uses=None)


@pytest.mark.parametrize("feature", ["catalogManaged", "timeWarp"])
def test_an_unknown_reader_feature_is_refused_by_name(lake, indexed, feature):
    indexed.commit([{"protocol": {"minReaderVersion": 3, "minWriterVersion": 7, "readerFeatures": [feature]}}])
    with pytest.raises(duckdb.NotImplementedException, match=feature):
        fetch(lake.con, f"FROM {indexed.scan()}")


@pytest.mark.parametrize("name", [f"{4:020}.json", f"{3:020}.checkpoint.parquet", "deletion_vector_*"])
def test_a_damaged_file_is_named(lake, table, name):
    table.delete_by_vector(1, [2])
    table.checkpoint()
    table.append(people([1000]))
    (table.log / f"{0:020}.json").unlink()  # so that there is no way around the checkpoint
    (path,) = table.root.rglob(name)
    whole = path.read_bytes()
    for damaged in (b"", whole[: len(whole) // 2], whole[:-9]):
        path.write_bytes(damaged)
        with lake.reopened() as fresh, pytest.raises(duckdb.Error, match=path.name):
            fetch(fresh.con, f"FROM {table.scan()}")
    path.write_bytes(whole)
    if path.suffix == ".bin":
        flip_bit(path, len(whole) - 6)
        with pytest.raises(duckdb.IOException, match="checksum"):
            fetch(lake.con, f"FROM {table.scan()}")


def test_a_gap_in_the_log_is_no_partial_answer(lake, table):
    (table.log / f"{1:020}.json").unlink()
    with pytest.raises(duckdb.IOException, match=f"{1:020}.json"):
        fetch(lake.con, f"FROM {table.scan()}")


def test_nanoseconds_in_a_file_are_truncated(lake, tmp_path):
    table = Delta(tmp_path / "table")
    table.append({"id": [1, 2], "at": pa.array([0, 0], pa.timestamp("us", "UTC"))})
    (file,) = table.root.glob("*.parquet")
    pq.write_table(pa.table({"id": [1, 2], "at": pa.array([1999, 2001], pa.timestamp("ns", "UTC"))}), file)
    lake.create("i", table, ["id"], ["at"])
    expected = fetch(lake.plain, "SELECT range AS micros FROM range(1, 3)")
    lake.check_answer(f'SELECT epoch_us("at") AS micros FROM {table.scan()} WHERE id > 0', expected)
