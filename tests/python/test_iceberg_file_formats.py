"""Iceberg tables whose data and delete files mix Parquet, ORC and Avro."""

import struct
from datetime import datetime, timezone

import duckdb
import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet as pq
import pytest
from pyiceberg.avro.file import AvroOutputFile
from pyiceberg.io.pyarrow import PyArrowFileIO, pyarrow_to_schema
from pyiceberg.typedef import Record

import lakedex
from support import ANY, fetch, people


def convert(files, file_format):
    """Rewrites uncommitted files, with their field ids."""
    for file in files:
        rows = pq.read_table(file.path)
        file.path.unlink()
        if file_format == "ORC":
            fields = [field.with_metadata({"iceberg.id": field.metadata[b"PARQUET:field_id"]}) for field in rows.schema]
            pyarrow.orc.write_table(rows.cast(pa.schema(fields)), file.path)
        else:
            output = PyArrowFileIO().new_output(str(file.path))
            with AvroOutputFile(output, pyarrow_to_schema(rows.schema), "row") as writer:
                writer.write_block([Record(*row.values()) for row in rows.to_pylist()])
        file.entry |= {"file_format": file_format, "file_size_in_bytes": file.path.stat().st_size}
    return files


@pytest.mark.parametrize("file_format", ["ORC", "AVRO"])
def test_data_and_both_kinds_of_deletes(lake, indexed, file_format):
    lakedex.load(lake.con)
    indexed.commit(convert(indexed.write(people(range(1000, 4000))), file_format))
    positions = indexed.write_position_deletes(indexed.positions_of("id", [7, 3500]))
    indexed.commit(convert(positions + indexed.write_equality_deletes({"id": [8, 3501]}), file_format))
    indexed.rename_column("name", "label")
    where = "id IN (6, 7, 8, 3500, 3501, 3502)"
    lake.check(indexed, where, "id, label", count=2, reads=1)
    lake.refresh()
    lake.check(indexed, where, "id, label", count=2, reads=0)
    lake.check(indexed, "id IN (6, 3502)", count=2, reads=2)
    assert lake.purge().changed and lake.verify().ok


@pytest.mark.parametrize("version", [2, 3])
def test_files_whose_rows_were_not_counted(lake, new_table, version):
    def uncounted(files):
        for file in convert(files, "AVRO"):
            file.entry["record_count"] = -1
        return files

    table = new_table(version=version)
    table.commit(uncounted(table.write(people(range(3000)))) + table.write(people([5000])))
    table.delete("id", range(2990))
    table.commit(uncounted(table.write_equality_deletes({"id": [2991]})))
    lake.check_query(table, "SELECT count(*) FROM @t", uses=None)
    if version == 3:
        assert fetch(lake.con, f"SELECT _row_id FROM {table.scan()} WHERE id = 2995").rows == ["(2995,)"]
    assert "3,001 rows" in lake.create("i", table, ["id"], ["name"]).message.replace("3001", "3,001")
    lake.check(table, "id BETWEEN 2989 AND 2992", "name", count=2, reads=0)
    table.append(people([6000]))
    lake.refresh()
    assert lake.optimize(mode="full").changed and lake.verify().ok
    lake.check(table, "id BETWEEN 2989 AND 2992", count=2, reads=1)
    assert lake.purge().changed and lake.verify().ok
    lake.check(table, "id BETWEEN 2989 AND 2992", "name", count=2, reads=0)


def test_the_end_of_time_in_orc(lake, new_table):
    lakedex.load(lake.con)
    table = new_table({"id": "long", "until": "timestamp", "seen": "timestamptz"})
    for times in ([datetime.max, datetime.min], [datetime(2026, 1, 2, 3, 4, 5, 6), None]):
        zoned = [time and time.replace(tzinfo=timezone.utc) for time in times]
        table.commit(convert(table.write({"id": [1, 2], "until": times, "seen": zoned}), "ORC"))
    lake.create("i", table, ["until"], ["id", "seen"])
    lake.check(table, "until > '2000-01-01' OR until < '1000-01-01'", "id, until, epoch_us(seen)", count=3, uses=ANY)
    lake.check(table, "until = '9999-12-31 23:59:59.999999'", "id, epoch_us(seen)", reads=0)


def test_a_table_with_a_geometry_column_is_indexed_on_its_others(lake, new_table):
    table = new_table({"id": "long", "name": "string", "place": "binary"}, version=3)
    table.append({"id": [1, 2], "name": ["a", "b"], "place": [struct.pack("<BIdd", 1, 1, 3, 4), None]})
    with table.edited_metadata() as metadata:
        metadata["schemas"][0]["fields"][2]["type"] = "geometry"
    with pytest.raises(duckdb.NotImplementedException, match="geometry"):
        lake.create("i", table, ["id"], ["place"])
    lake.create("i", table, ["id"], ["name"])
    lake.check(table, "id = 1", "name", reads=0)
    expected = fetch(lake.plain, "SELECT 'POINT (3 4)' AS place")
    lake.check_answer(f"SELECT place::VARCHAR AS place FROM {table.scan()} WHERE id = 1", expected, reads=1)
