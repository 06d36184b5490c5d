"""Rows that an index points to, fetched from the pages of data files."""

import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import WriterProperties, write_deltalake

from support import crowd, fetch, list_of, literal, struct_of
from support.other_tables import Delta, Files
from support.pages import RARE_ENCODINGS, assert_by_page, fetch_lines, id_at, varied_rows

ROWS = 6000
SMALL_PAGES = {"data_page_size": 2000, "write_batch_size": 64, "row_group_size": 4000}
PYARROW = {
    "defaults": {},
    "page index": SMALL_PAGES | {"write_page_index": True, "compression": "zstd"},
    "version 2": SMALL_PAGES | {"data_page_version": "2.0", "compression": "zstd"},
    "version 2, page index": SMALL_PAGES | {"data_page_version": "2.0", "write_page_index": True},
    "full dictionaries": SMALL_PAGES | {"dictionary_pagesize_limit": 3000, "write_page_checksum": True},
    "full dictionaries, page index": SMALL_PAGES | {"dictionary_pagesize_limit": 3000, "write_page_index": True},
    "deltas": SMALL_PAGES | {"use_dictionary": False, "column_encoding": RARE_ENCODINGS},
    "deltas, large pages": {"use_dictionary": False, "column_encoding": RARE_ENCODINGS, "data_page_version": "2.0"},
    "plain, old types": {"use_dictionary": False, "use_deprecated_int96_timestamps": True, "version": "1.0"},
} | {codec: {"compression": codec, "data_page_size": 20_000} for codec in ("none", "gzip", "brotli", "lz4", "zstd")}


@pytest.fixture(scope="module")
def written():
    return varied_rows(ROWS)


def check_everywhere(lake, written, source):
    """Rows at the edges of the file and of its row groups, the long lists, and scattered ones, few and many."""
    lake.create("i", source, ["id"])
    lake.set(force=True)
    lake.plain.register("written", written)
    chance = random.Random(1)
    edges = [0, 4, 5, 6, 997, 1504, 2047, 2048, 3003, 3999, 4000, ROWS - 1]
    for positions in ([0], [ROWS - 1], [1504], edges, *(chance.sample(range(ROWS), n) for n in (1, 30, 700))):
        where = f"id IN ({', '.join(str(id_at(position, ROWS)) for position in positions)})"
        query = f"FROM lakedex_scan({literal(source)}) WHERE {where}"
        # The second use of a dictionary puts it in the cache, and the third takes it from there.
        assert fetch(lake.con, query).rows == fetch(lake.plain, f"FROM written WHERE {where}").rows
        assert_by_page(lake.explain(query, profile=True))
    assert lake.verify().ok and not lake.warnings()


@pytest.mark.parametrize("options", PYARROW.values(), ids=PYARROW)
def test_files_of_pyarrow(lake, tmp_path, written, options):
    pq.write_table(written, tmp_path / "one.parquet", **options)
    check_everywhere(lake, written, tmp_path / "one.parquet")


@pytest.mark.parametrize(
    "options", ["PARQUET_VERSION v1", "PARQUET_VERSION v2, COMPRESSION lz4_raw, ROW_GROUP_SIZE 2048"]
)
def test_files_of_duckdb(lake, tmp_path, written, options):
    lake.plain.register("written", written)
    lake.plain.execute(f"COPY written TO {literal(tmp_path / 'one.parquet')} ({options})")
    check_everywhere(lake, written, tmp_path / "one.parquet")


@pytest.mark.parametrize("properties", [None, WriterProperties(data_page_row_count_limit=100, write_batch_size=50)])
def test_files_of_delta_rs(lake, tmp_path, written, properties):
    write_deltalake(tmp_path / "delta", written, writer_properties=properties)
    check_everywhere(lake, written, tmp_path / "delta")


@pytest.fixture
def large(lake, tmp_path):
    """One row group of 200,000 rows, as pyarrow writes it by default."""
    table, count = Files(tmp_path / "large"), 200_000
    rows = (
        f"SELECT range * 7919 % {count} AS id, md5(range::VARCHAR) AS a, {{b: md5(a), c: md5(a || a)}} AS s, [a] AS l"
    )
    table.write("one", lake.plain.sql(f"{rows} FROM range({count})").to_arrow_table())
    lake.create("i", table, ["id"])
    return table


@pytest.mark.parametrize("threads", [1, 4])
def test_only_the_pages_of_the_wanted_rows_and_fields_are_read(lake, large, threads):
    lake.con.execute(f"SET threads = {threads}")
    where, read = f"id = {id_at(150_000, 200_000)}", {}
    for select in ("*", "s", "s.c"):
        lake.check(large, where, select, count=1, reads=1)
        read[select] = lake.explain(f"SELECT {select} FROM {large.scan()} WHERE {where}", profile=True).bytes_read
    assert read["*"] < next(iter(large.files)).stat().st_size / 8
    assert read["s.c"] * 1.5 < read["s"] < read["*"] / 1.5
    assert "by page" in lake.con.execute(f"EXPLAIN FROM {large.scan()} WHERE {where}").fetchone()[1]


def test_positions_are_those_in_the_file(lake, large):
    positions = [3, 20_000, 199_999]
    keys = ", ".join(str(id_at(position, 200_000)) for position in positions)
    query = f"SELECT file_row_number FROM {large.scan()} WHERE id IN ({keys}) AND a >= ''"
    assert fetch(lake.con, query + " ORDER BY 1", ordered=True).rows == [f"({position},)" for position in positions]
    assert fetch(lake.con, query + " AND file_row_number > 3 AND file_row_number < 30000").rows == ["(20000,)"]
    assert_by_page(lake.explain(query))


def test_many_rows_come_in_portions_and_more_by_row_group(lake, large):
    lake.set(force=True)
    assert_by_page(lake.check(large, "id < 24000", "md5(a || s.c || l[1])"))
    assert "too many rows" in fetch_lines(lake.check(large, "id < 60000", "a"))[0]


@pytest.mark.parametrize("setting", ["parquet_metadata_cache = true", "validate_external_file_cache = 'NO_VALIDATION'"])
def test_duckdb_s_caches_take_no_fetch_for_another(lake, large, setting):
    lake.con.execute(f"SET GLOBAL {setting}")
    lake.check(large, "id = 0", "a")
    for key in range(1, 5):
        assert fetch(lake.con, f"SELECT id, length(a) FROM {large.scan()} WHERE id = {key}").rows == [f"({key}, 32)"]


def test_pages_that_are_too_large_are_left_to_the_engine(lake, tmp_path):
    rows = lake.plain.sql(
        "SELECT range AS id, repeat(md5(range::VARCHAR), 40) AS text FROM range(15000)"
    ).to_arrow_table()
    table = Files(tmp_path / "table")
    pq.write_table(rows, table.write("one", rows.slice(0, 1)), data_page_size=1 << 30, use_dictionary=False)
    table.files = dict.fromkeys(table.files, rows)
    lake.create("i", table, ["id"])
    assert "pages are too large" in fetch_lines(lake.check(table, "id = 7000"))[0]


def test_a_page_index_that_lies_costs_no_answer(lake, tmp_path, written):
    path = tmp_path / "one.parquet"
    pq.write_table(
        written.select(["id", "text"]), path, data_page_size=5000, write_batch_size=64, write_page_index=True
    )
    content = path.read_bytes()
    # The offsets of the pages lie just before the footer.
    end = len(content) - 8 - int.from_bytes(content[-8:-4], "little")
    lake.plain.register("written", written)
    lake.set(force=True)
    for offset in range(end - 130, end - 70, 3):
        path.write_bytes(content[:offset] + bytes([content[offset] ^ 4]) + content[offset + 1 :])
        lake.create("i", path, ["id"], replace=True)
        expected = fetch(lake.plain, "SELECT id, text FROM written WHERE id < 200")
        assert fetch(lake.con, f"FROM lakedex_scan({literal(path)}) WHERE id < 200").rows == expected.rows


def test_a_table_whose_schema_has_changed_and_that_has_deletes(lake, new_table):
    table = new_table({"id": "long", "n": "int", "old": "string", "s": struct_of(a="int", b=list_of("string"))})
    ids = range(20_000)
    table.append({"id": ids, "n": ids, "old": [f"{n**3:x}" for n in ids], "s": [{"a": n, "b": [str(n)]} for n in ids]})
    lake.create("i", table, ["id"])
    table.delete("id", [11])
    table.delete_equal({"old": [f"{12**3:x}"]})
    table.rename_column("old", "new")
    table.promote_column("n", "long")
    table.add_column("old", "string")
    lake.set(force=True)
    for select in ("*", "old", "s.b", "n"):
        assert_by_page(lake.check(table, "id IN (10, 11, 12, 19999)", select, count=2, reads=1))


def test_deletion_vectors(lake, tmp_path):
    table = Delta(tmp_path / "delta")
    table.append(crowd(0, 20_000))
    lake.create("i", table, ["id"])
    table.delete_by_vector(0, [1, 3])
    kept = table.rows()["id"].to_pylist()
    assert_by_page(lake.check(table, f"id IN {(*kept[:3], *set(range(20_000)) - set(kept))}", count=3))


def test_columns_whose_names_an_engine_changes(lake, tmp_path):
    path = tmp_path / "one.parquet"
    pq.write_table(pa.table([[1, 2], [3, 4], [5, 6], [7, 8]], names=["id", "a", "A", "É"]), path)
    lake.create("i", path, ["id"])
    lake.set(force=True)
    for select in ("a_1", "a", '"É"'):
        query = f"SELECT {select} FROM read_parquet({literal(path)}) WHERE id = 2"
        assert_by_page(lake.check_answer(query, fetch(lake.plain, query)))


def test_other_formats_say_that_they_have_no_pages(lake, tmp_path):
    table = Files(tmp_path / "table", "csv")
    table.append({"id": [1, 2], "name": ["a", "b"]})
    lake.create("i", table, ["id"])
    lake.set(force=True)
    assert fetch_lines(lake.check(table, "id = 2")) == ["Read by row group: 1 data file with no Parquet pages."]
