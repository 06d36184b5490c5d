"""A running process follows a table that is dropped, and made again in the same place."""

import shutil
import time

import duckdb
import pyarrow as pa
import pytest

from support import ANY, Table, fetch, literal, people
from support.bucket import PublishedTable, upload
from support.other_tables import Delta, Files


def made(kind, root, names):
    """Two of a kind have data files of one size, and but for Delta of one name."""
    rows = {"id": [1, 2], "name": names}
    if kind == "iceberg":
        table = Table(root, {"id": "long", "name": "string"})
        table.append(rows, name=str(root / "data" / "part.parquet"))
    elif kind == "delta":
        (table := Delta(root)).append(rows)
    else:
        (table := Files(root)).write("part", rows)
    return table


def test_every_format_after_every_other(lake, server, prefix, tmp_path):
    kinds = ["iceberg", "iceberg", "delta", "delta", "parquet", "parquet", "iceberg", "parquet", "delta", "iceberg"]
    source = f"{prefix}/table"
    for number, kind in enumerate(kinds):
        table = made(kind, tmp_path / "table", [f"a{number}", f"b{number}"])
        table.source = source
        upload(server, table, set())
        shutil.rmtree(table.root)
        scans = [f"lakedex_scan({literal(source)})"]
        if kind == "iceberg":
            scans.append(f"iceberg_scan({literal(source)}, allow_moved_paths := true)")
        lake.check(table, "id = 1", scan=scans[0], uses=ANY)
        lake.create("i", table, ["id"], replace=True)
        for scan in scans:
            assert fetch(lake.con, f"SELECT name FROM {scan} WHERE id = 1").rows == [f"('a{number}',)"]
        server.files.delete_dir_contents(source.removeprefix("s3://"))


def test_a_table_that_its_catalog_dropped_is_not_served_for_the_new_one(lake, published):
    lake.check(published, "id = 7", uses=None)
    catalog, name = published.iceberg.catalog, published.iceberg.name()
    catalog.drop_table(name)
    anew = PublishedTable(catalog.create_table(name, pa.table(people([0])).schema))
    anew.append([1000])
    assert anew.source == published.source
    with pytest.raises(duckdb.Error, match="two tables"):
        fetch(lake.con, f"FROM {anew.scan()}")


def test_a_delta_table_beside_the_files_of_a_dropped_one(lake, server, table, tmp_path):
    lake.check(table, "id = 7", uses=None)
    anew = made("delta", tmp_path / "anew", ["a", "b"])
    anew.source = table.source
    upload(server, anew, set())
    time.sleep(1.05)  # so that the format is checked again
    lake.check(anew, "id > 0", scan=table.scan(), uses=None, count=2)


def test_a_guess_of_an_operation_does_not_serve_a_query(no_guessing, lake, published):
    lake.create("i", published, ["id"], ["name"])
    with pytest.raises(duckdb.InvalidInputException, match="Only its catalog"):
        fetch(lake.con, f"FROM {published.scan()}")
    lake.check(published, "id = 7", "name", scan=published.official_scan(), reads=0)
