"""Which files a query on plain files means, and which columns their paths and DuckDB's reader add."""

import deltalake
import duckdb
import pyarrow as pa
import pytest

from support import ANY, fetch, literal, load_official


@pytest.fixture
def write(plain, tmp_path, monkeypatch):
    """Writes a query's rows to a path, with the test's folder as the working one."""

    def copy(path, select, kind="parquet"):
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        plain.execute(f"COPY ({select}) TO {literal(tmp_path / path)} (FORMAT {kind})")

    monkeypatch.chdir(tmp_path)
    return copy


def same(lake, query, **expectations):
    expected = fetch(lake.plain, query, ordered=expectations.get("ordered", False))
    assert expected.rows
    lake.check_answer(query, expected, **expectations)


def rows(first, **columns):
    others = "".join(f", {value} AS {name}" for name, value in columns.items())
    return f"SELECT range AS id{others} FROM range({first}, {first + 100})"


@pytest.mark.parametrize("source", ["*.parquet", ".", "a.parquet"])
def test_the_working_folder_is_no_partition(lake, write, tmp_path, monkeypatch, source):
    write("version=3/a.parquet", rows(0, version="range + 1000"))
    monkeypatch.chdir(tmp_path / "version=3")
    lake.create("i", source, ["id"], ["version"])
    query = f"FROM read_parquet('{source}') WHERE id = 7"
    same(lake, query, reads=0)
    lake.check_answer(query.replace("read_parquet", "lakedex_scan"), fetch(lake.plain, query), reads=0)
    monkeypatch.chdir(tmp_path)
    assert not lake.refresh().changed and lake.verify().ok
    same(lake, f"FROM read_parquet('version=3/{source}') WHERE id = 7", reads=0)


@pytest.mark.parametrize(
    "options", ["", ", hive_partitioning := false", ", hive_types := {n: 'DOUBLE'}", ", hive_types_autocast := false"]
)
def test_partitions_are_those_that_duckdb_finds(lake, write, options):
    write("t/at=2024-03-01 05:00:00/n=1/a%20b=x/a.parquet", rows(0, n=5))
    write("t/at=2024-03-02 05:00:00/n=2/a%20b=/a.parquet", rows(100, n=6))
    lake.create("i", "t", ["id"], ["n"])
    for where in ("id IN (7, 107)", "id IN (7, 107) AND n::INT IN (1, 6)"):
        same(lake, f"FROM read_parquet('t/**/*.parquet'{options}) WHERE {where}")


def test_a_search_path(lake, write, tmp_path):
    write("t/a.parquet", rows(0, v="'here'"))
    write("other/t/a.parquet", rows(0, v="'there'"))
    lake.create("i", "t", ["id"], ["v"])
    query = "SELECT v FROM 't/*.parquet' WHERE id = 7"
    same(lake, query)
    there = fetch(lake.plain, "SELECT 'there' AS v")
    lake.con.execute(f"SET file_search_path = {literal(tmp_path / 'other')}")
    lake.check_answer(query, there, uses=None)
    lake.create("j", "other/t", ["id"], ["v"])
    lake.check_answer(query, there, uses="j", reads=0)


@pytest.mark.parametrize("name", ["_late.parquet", ".late.parquet", "_temporary/late.parquet"])
@pytest.mark.parametrize("source", ["t", "t/**/*.parquet"])
def test_a_late_file_that_only_duckdb_counts(lake, write, name, source):
    write("t/a.parquet", rows(0))
    lake.create("i", "t", ["id"])
    query = f"SELECT id, filename FROM read_parquet('{source}') WHERE id = 7"
    same(lake, query, reads=0)
    write(f"t/{name}", "SELECT 7::BIGINT AS id")
    lake.set(force=True)
    same(lake, query)


def test_files_come_in_duckdb_s_order(lake, write):
    for number, name in enumerate(["z.parquet", "a/x.parquet", "a-b/x.parquet", "a/b/x.parquet", "b.parquet"]):
        write(f"t/{name}", rows(100 * number))
    lake.create("i", "t", ["id"])
    same(lake, "SELECT id, row_number() OVER () FROM 't/**/*.parquet' WHERE id % 100 = 0", uses=None, ordered=True)
    same(lake, "SELECT id, filename FROM 't/**/*.parquet' WHERE id IN (7, 107, 207, 307, 407)", reads=0)


def test_files_that_gained_a_column(lake, write):
    write("t/a.parquet", rows(0))
    write("t/b.parquet", rows(100, extra=1))
    lake.create("i", "t", ["id"])
    same(lake, "FROM 't/*.parquet' WHERE id = 107", reads=0)
    write("t/0.parquet", rows(200, early=1))
    same(lake, "SELECT id FROM 't/*.parquet' WHERE id = 107")
    assert lake.why_not("FROM 't/*.parquet' WHERE id = 107") == {"i": "OWN_READER"}


@pytest.mark.parametrize("kind", ["parquet", "csv", "json"])
def test_the_bound_query_decides_on_virtual_columns(lake, write, kind):
    write(f"t/a.{kind}", rows(0, profile_index="range"), kind)
    write(f"t/b.{kind}", rows(100, profile_index="range"), kind)
    lake.create("i", "t", ["id"], ["profile_index"])
    same(lake, f"SELECT profile_index, 'file_index' FROM 't/*.{kind}' WHERE id = 107", reads=0)
    lake.con.execute(f"CREATE VIEW numbered AS SELECT id, file_index AS n FROM 't/*.{kind}'")
    lake.con.execute("CREATE MACRO number_of(k) AS (SELECT n FROM numbered WHERE id = k)")
    for query in ("SELECT n FROM numbered WHERE id = 107", "SELECT number_of(107) AS n"):
        lake.check_answer(query, fetch(lake.plain, "SELECT 1::UBIGINT AS n"), uses=None)
    assert lake.why_not("FROM numbered WHERE id = 107") == {"i": "OWN_READER"}
    with pytest.raises(duckdb.BinderException):
        lake.con.execute(f"SELECT _row_id FROM 't/*.{kind}'")


@pytest.mark.official
def test_a_view_of_delta_s_file_number(lake, tmp_path):
    deltalake.write_deltalake(tmp_path / "t", pa.table({"id": [1, 2], "delta_file_number_2": [3, 4]}))
    lake.create("i", tmp_path / "t", ["id"], ["delta_file_number_2"])
    load_official(lake.con, ["delta"])
    scan = f"delta_scan({literal(tmp_path / 't')})"
    lake.con.execute(f"CREATE VIEW numbered AS SELECT id, delta_file_number IS NULL AS lacks FROM {scan}")
    lake.check_answer(
        "FROM numbered", fetch(lake.plain, "SELECT range AS id, false AS lacks FROM range(1, 3)"), uses=None
    )
    expected = fetch(lake.plain, "SELECT 4::BIGINT AS n")
    lake.check_answer(f"SELECT delta_file_number_2 AS n FROM {scan} WHERE id = 2", expected, reads=0)


@pytest.mark.parametrize("kind", ["parquet", "csv", "json"])
def test_files_without_an_extension_are_data_or_are_named(lake, write, tmp_path, kind):
    for number, name in enumerate([f"part-0.{kind}", "000000_0", "sub/part-1.c000"]):
        write(f"t/{name}", rows(100 * number, v=1), kind)
    (tmp_path / "t/README").write_text("Exported each night\n")
    (tmp_path / "t/DONE").touch()
    assert lake.create("i", "t", ["id"], ["v"]).files == 3
    expected = fetch(lake.plain, "SELECT unnest([7, 107, 207]::BIGINT[]) AS id")
    lake.check_answer("SELECT id FROM lakedex_scan('t') WHERE id IN (7, 107, 207)", expected, reads=0)
    assert ["README" in warning for warning in lake.warnings()] == [True]


def test_a_dot_in_a_name_need_not_start_an_extension(lake, write):
    names = ["a.parquet", "0_0.snappy", "export_v1.5_0001", "dump.2024-01-02", "b.pq", "a.parquet.1", "a.parquet.bak"]
    for number, name in enumerate(names):
        write(f"t/{name}", rows(100 * number, v=1), "parquet")
    assert lake.create("i", "t", ["id"], ["v"]).files == 5
    expected = fetch(lake.plain, "SELECT 7 + 100 * range AS id FROM range(5)")
    ids = ", ".join(str(7 + 100 * number) for number in range(len(names)))
    lake.check_answer(f"SELECT id FROM lakedex_scan('t') WHERE id IN ({ids})", expected, reads=0)


def test_a_value_that_cannot_be_cast_names_its_column_and_file(lake, write):
    write("t/a.parquet", "SELECT 1 AS id, 5 AS v")
    lake.create("i", "t", ["id"], ["v"])
    write("t/b.parquet", "SELECT 2 AS id, [5] AS v")
    with pytest.raises(duckdb.Error, match=r"column 'v' of '.*a\.parquet'"):
        lake.refresh()


def test_a_damaged_file_without_an_extension_is_an_error(lake, write, tmp_path):
    write("t/a.parquet", rows(0))
    (tmp_path / "t/000000_0").write_bytes((tmp_path / "t/a.parquet").read_bytes()[:-30])
    with pytest.raises(duckdb.Error, match="000000_0"):
        fetch(lake.con, "FROM lakedex_scan('t')")


def test_csv_files_that_are_quoted_in_different_ways(lake, tmp_path):
    for number, name in enumerate(["x", '"x"', '"x,y"', "'x'", '"x""y"', r'"x\"y"']):
        for end in ("\n", "\r\n"):
            (tmp_path / f"{number}-{len(end)}.csv").write_bytes(f"id,name{end}1,a{end}2,b{end}7,{name}{end}".encode())
    lake.create("i", tmp_path / "*.csv", ["id"], ["name"])
    same(lake, f"FROM read_csv({literal(tmp_path / '*.csv')}, union_by_name := true) WHERE id = 7", uses="i")
    for glob in ("*", "[1-5]-*", "[3-5]-2"):
        same(
            lake,
            f"FROM {literal(tmp_path / f'{glob}.csv')} WHERE id = 7",
            uses="i" if glob == "*" and duckdb.__version__ < "2" else ANY,
        )
