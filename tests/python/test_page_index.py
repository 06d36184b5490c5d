"""Fetching rows by their positions from files with a page index, which DuckDB 2 can follow."""

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support import fetch, literal

ROWS = 60_000


def rows():
    ids = [(row * 7919) % ROWS for row in range(ROWS)]
    return pa.table(
        {
            "id": ids,
            "text": [None if key % 11 == 0 else f"{key:08x}" * 6 for key in ids],
            "label": [f"label-{key % 5000}" for key in ids],
            "tags": [[key, None][: key % 3] for key in ids],
            "pair": [{"a": key, "b": str(key)} for key in ids],
        }
    )


@pytest.fixture(params=["1.0", "2.0"])
def file(request, lake, tmp_path):
    path = tmp_path / "pages.parquet"
    options = {"data_page_size": 4096, "write_batch_size": 100, "data_page_version": request.param}
    pq.write_table(rows(), path, row_group_size=ROWS // 2, use_dictionary=["label"], write_page_index=True, **options)
    lake.create("i", path, ["id"])
    lake.set(force=True)
    return path


def check(lake, file, where):
    lake.plain.register("written", rows())
    expected = fetch(lake.plain, f"FROM written WHERE {where}")
    assert expected.rows
    lake.check_answer(f"FROM lakedex_scan({literal(file)}) WHERE {where}", expected, reads=1)


def test_rows_anywhere_in_the_pages(lake, file):
    edges = [(row * 7919) % ROWS for row in (0, 99, 100, 2047, 2048, ROWS // 2 - 1, ROWS // 2, ROWS - 1)]
    for where in ("id = 12345", f"id IN {tuple(edges)}", "id < 300", "id < 40 AND label > 'label-2'", "id < 20000"):
        check(lake, file, where)


def test_only_the_row_s_pages_are_read(lake, file):
    read = lake.explain(f"SELECT text FROM lakedex_scan({literal(file)}) WHERE id = 12345", profile=True).bytes_read
    chunk = pq.read_metadata(file).row_group(0).column(1).total_compressed_size
    assert (read < chunk / 4) == (duckdb.__version__ >= "2")


def test_a_damaged_page_index_is_ignored(lake, file):
    content = bytearray(file.read_bytes())
    # The offsets of the pages lie just before the footer.
    end = len(content) - 8 - int.from_bytes(content[-8:-4], "little")
    content[end - 6000 : end] = b"\xff" * 6000
    file.write_bytes(content)
    lake.refresh()
    check(lake, file, f"id = {((ROWS - 5) * 7919) % ROWS}")
