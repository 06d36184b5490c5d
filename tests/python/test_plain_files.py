"""Folders and globs of Parquet, ORC, Avro, CSV and JSON files."""

import os
import re
import subprocess
import sys
from datetime import date, timedelta

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import lakedex
from support import ANY, fetch, literal, load_official, people, spread
from support.other_tables import Files

COVERED = "id, name, amount"


@pytest.fixture
def lake(lake):
    lakedex.load(lake.con)  # which lends the ORC reader
    return lake


@pytest.fixture
def kind():
    return "parquet"


@pytest.fixture
def table(tmp_path, kind):
    made = Files(tmp_path / "table", kind)
    for number, ids in enumerate(spread(range(300), 3)):
        made.write(f"part-{number}", people(ids))
    return made


def as_without_lakedex(lake, sql, uses):
    lake.set(enabled=False)
    official = fetch(lake.con, sql)
    lake.set(enabled=True)
    assert official.rows
    lake.check_answer(sql, official, uses=uses)


@pytest.mark.parametrize("kind", ["parquet", "orc", "csv", "json"])
def test_files_that_are_added_removed_and_rewritten_are_noticed(lake, indexed):
    lake.check(indexed, "id = 7", COVERED, reads=0)
    lake.check(indexed, "id = 7", reads=1)
    added = indexed.write("new", people([1000, 1001]))
    lake.check(indexed, "id IN (7, 1000)", COVERED, count=2, reads=1)
    assert lake.refresh().files == 1
    before = added.stat()
    indexed.write("new", people([1002, 1003]))
    os.utime(added, ns=(before.st_atime_ns, before.st_mtime_ns))
    lake.check(indexed, "id >= 1000", COVERED, count=2, reads=1)
    indexed.remove(indexed.root / f"part-1.{indexed.kind}")
    lake.check(indexed, "id IN (6, 7)", COVERED, count=1)
    lake.check_query(indexed, "SELECT count(*) FROM @t", uses=None)
    lake.refresh()
    assert lake.one("purge_table", indexed).changed and lake.verify().ok
    lake.check(indexed, "id > 290", COVERED, reads=0)


@pytest.mark.parametrize("kind", ["parquet", "csv", "json"])
def test_unchanged_queries(lake, indexed, kind, monkeypatch):
    monkeypatch.chdir(indexed.root)
    for scan in (f"read_{kind}({indexed.glob()})", indexed.glob(), indexed.glob("**/part-?"), f"'*.{kind}'"):
        lake.check(indexed, "id = 7", COVERED, scan=scan, reads=0)
        as_without_lakedex(lake, f"SELECT filename FROM {scan} WHERE id = 7", uses="i")
    as_without_lakedex(lake, f"SELECT name FROM {indexed.glob('part-[01]')} WHERE id < 9", uses="i")
    as_without_lakedex(lake, f"FROM read_{kind}({indexed.glob()}, filename := true) WHERE id = 7", uses="i")
    as_without_lakedex(lake, f"SELECT file_index FROM {indexed.glob()} WHERE id = 7", uses=None)
    lake.con.execute(f"CREATE TABLE copied AS FROM {indexed.glob()} LIMIT 0; COPY copied FROM {indexed.glob()}")
    assert lake.con.execute("SELECT count(*) FROM copied").fetchone() == (300,)


def test_hive_partitions(lake, tmp_path):
    table = Files(tmp_path / "table")
    for number in range(4):
        table.write("part", people(range(number, 40, 4)), day=date(2026, 1, 1) + timedelta(number // 2), zone=number)
    (table.root / "_SUCCESS").write_text("done")
    lake.create("i", table, ["id"], ["name"])
    lake.check(table, "id = 7", "name, day, zone", reads=0)
    lake.check(table, "id = 7", "name, day, zone", scan=table.glob("*/*/*"), reads=0)
    lake.check(table, "zone = 1", uses=None, reads=1)
    table.write("part", people([100]), day=date(2026, 2, 1), zone=9)
    assert lake.refresh().files == 1
    lake.check(table, "id = 100", "day, zone", reads=0)
    (table.root / "day=NULL/zone=a%20b").mkdir(parents=True)
    (table.root / "day=2026-02-01/zone=9/part.parquet").rename(table.root / "day=NULL/zone=a%20b/part.parquet")
    lake.refresh()
    as_without_lakedex(lake, f"SELECT day, zone FROM {table.glob('**/*')} WHERE id IN (7, 100)", uses="i")


def test_files_whose_columns_differ(lake, indexed):
    indexed.write("wider", {"extra": [True], "id": pa.array([1000], pa.int32()), "name": ["new"]})
    lake.check(indexed, "id IN (7, 1000)", "id, name, amount, extra", count=2)
    lake.check(indexed, "id IN (7, 1000)", scan=f"read_parquet({indexed.glob()}, union_by_name := true)", count=2)
    with pytest.raises(duckdb.InvalidInputException, match="schema mismatch"):
        fetch(lake.con, f"FROM {indexed.glob()} WHERE id = 7")


@pytest.mark.parametrize("kind", ["parquet", "csv", "json"])
def test_a_new_file_that_sorts_first_and_changes_a_type(lake, indexed, kind):
    indexed.write("a-first", {**people([1000]), "amount": ["much"]})
    sql = "SELECT id, amount FROM {} WHERE id IN (7, 1000)"
    as_without_lakedex(lake, sql.format(indexed.glob()), uses=ANY)
    expected = fetch(lake.plain, sql.format(f"read_{kind}({indexed.glob()}, union_by_name := true)"))
    assert fetch(lake.con, sql.format(indexed.scan())) == expected
    lake.refresh()
    lake.check_answer(sql.format(indexed.scan()), expected, reads=0)


def test_text_stays_as_written_when_files_disagree_on_a_type(lake, tmp_path):
    (tmp_path / "a.csv").write_text("id,price\n1,1.50\n")
    (tmp_path / "b.csv").write_text("id,price\n2,free\n")
    assert fetch(lake.con, f"SELECT price FROM lakedex_scan({literal(tmp_path / '*.csv')})").rows == [
        "('1.50',)",
        "('free',)",
    ]


@pytest.mark.parametrize("sql_type", ["TINYINT", "SMALLINT", "UTINYINT", "USMALLINT", "UINTEGER", "UBIGINT"])
def test_integers_of_every_width_as_keys(lake, tmp_path, sql_type):
    path, top = literal(tmp_path / "t.parquet"), f"~0::{sql_type}" if sql_type[0] == "U" else f"127::{sql_type}"
    values = f"unnest([0, 1, NULL, {top}]::{sql_type}[])"
    lake.plain.execute(f"COPY (SELECT {values} AS k, [k] AS ks, INTERVAL 1 DAY AS span) TO {path}")
    lake.create("i", tmp_path / "t.parquet", ["k"], ["ks"])
    for where in (f"k = ({top})", "k > 0", "k IS NULL", "k IN (0, 1, 2, 3, 4, 5, 6)"):
        as_without_lakedex(lake, f"FROM {path} WHERE {where}", uses="i")
    assert lake.verify().ok
    with pytest.raises(duckdb.NotImplementedException, match="interval"):
        lake.create("j", tmp_path / "t.parquet", ["k"], ["span"])


@pytest.mark.parametrize("kind", ["csv"])
def test_csv_options_that_give_the_same_rows_use_the_index(lake, indexed):
    sql = f"SELECT id, name FROM read_csv({indexed.glob()}, {{}}) WHERE id = 7"
    as_without_lakedex(lake, sql.format("delim := ',', header := true"), uses="i")
    as_without_lakedex(lake, sql.format("nullstr := 'name-7'"), uses=None)
    lake.create("j", indexed, ["id"], ["name"], options={"nullstr": "name-7"})
    as_without_lakedex(lake, sql.format("nullstr := 'name-7'"), uses="j")
    indexed.write("new", people([1000]))
    assert lake.refresh("j").files == 1 and lake.verify("j").ok
    as_without_lakedex(lake, sql.format("nullstr := 'name-7'"), uses="j")


CLEAN = "id,name\n" + "".join(f"{i},name-{i}\n" for i in range(30))
AS_SAVED = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "blank lines": "\n" + CLEAN.replace("\n5,", "\n\n5,") + "\n\n",
    "title": "Customers of 2026\n\n" + CLEAN,
    "no final newline": CLEAN.rstrip(),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 7),
    "a line of spaces": CLEAN.replace("\n5,", "\n  \n5,"),
    "spaces at the end": CLEAN + " \t\n",
    "mixed line ends and spaces": CLEAN.replace("\n", "\r\n", 7) + "  \n",
}


@pytest.mark.parametrize("variant", AS_SAVED)
def test_a_csv_as_people_save_it(lake, tmp_path, variant):
    (tmp_path / "saved [1].csv").write_bytes(AS_SAVED[variant].encode())
    lake.create("i", tmp_path / "saved [1].csv", ["id"], ["name"])
    expected = fetch(lake.plain, "SELECT range AS id, 'name-' || range AS name FROM range(30)")
    lake.check_answer(f"FROM lakedex_scan({literal(tmp_path / 'saved [1].csv')}) WHERE id >= 0", expected, reads=0)


@pytest.mark.parametrize("untidy", ["  \n", "-1,x\r\n"])
def test_an_untidy_line_past_the_sample(lake, tmp_path, untidy):
    lines = [f"{i},name-{i}\n" for i in range(30000)]
    (tmp_path / "a.csv").write_bytes("".join(["id,name\n", *lines[:25000], untidy, *lines[25000:]]).encode())
    lake.create("i", tmp_path / "a.csv", ["id"])
    expected = fetch(lake.plain, "SELECT range AS id, 'name-' || range AS name FROM range(24990, 25010)")
    query = f"FROM lakedex_scan({literal(tmp_path / 'a.csv')}) WHERE id BETWEEN 24990 AND 25009"
    with lake.reopened() as other:
        other.set(force=True)
        other.check_answer(query, expected, reads=1)
        assert other.verify().ok


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ('"say ""hi"""', 'say "hi"'),
        (r'"say \"hi\""', 'say "hi"'),
        ('"x\ny"', "x\ny"),
        ('"x\r\ny"', "x\r\ny"),
        ('"a,b"', "a,b"),
    ],
)
@pytest.mark.parametrize("ends", ["\r\n \n \r\n", "\n \r\n \n", "\r\n \r\n \n", "\r\n \n\t\n \r\n"], ids=repr)
def test_quoted_cells_among_mixed_line_ends(lake, tmp_path, cell, value, ends):
    lines = ["id,v", f"1,{cell}", "2,b"]
    text = "".join(line + end.replace("\t", "  ") for line, end in zip(lines, ends.split(" "), strict=True))
    (tmp_path / "a.csv").write_bytes(text.encode())
    lake.create("i", tmp_path / "a.csv", ["v"], ["id"])
    lake.set(force=True)
    expected = fetch(lake.plain, f"SELECT 1::BIGINT AS id, {literal(value)} AS v")
    lake.check_answer(f"FROM lakedex_scan({literal(tmp_path / 'a.csv')}) WHERE v = {literal(value)}", expected, reads=0)


def test_mixed_line_ends_hide_no_other_fault(lake, tmp_path):
    lines = "".join(f"{i},a\r\n" for i in range(10, 30000))
    (tmp_path / "a.csv").write_bytes(f"id,v\r\n{lines}1,b\n2,Smith, John\r\n".encode())
    with pytest.raises(duckdb.InvalidInputException, match=r"(?s)a\.csv.*Smith, John"):
        lake.create("i", tmp_path / "a.csv", ["id"], ["v"])


def test_a_value_that_does_not_fit_is_not_skipped_with_a_line_of_spaces(lake, tmp_path):
    scan = folder_of(tmp_path, a_csv="id,v\n1,true\n  \n2,false\n", b_csv="id,v\n3,05:00:00\n")
    with pytest.raises(duckdb.Error, match="BOOLEAN"):
        fetch(lake.con, f"FROM {scan}")


def test_create_shows_the_detected_types(lake, tmp_path):
    (tmp_path / "a.csv").write_text("id;price\n1;1,50\n2;2,25\n")
    message = lake.create("i", tmp_path / "a.csv", ["id"]).message
    assert "id BIGINT, price VARCHAR" in message and "decimal_separator" in message and "thousands" in message
    assert "price DOUBLE" in lake.create("j", tmp_path / "a.csv", ["id"], options={"decimal_separator": ","}).message


@pytest.mark.official
def test_avro_files(lake, tmp_path):
    writer = load_official(lake.con, ["avro"])
    rows = "SELECT range AS id, {'a': [range, NULL]} AS nested, 'n' || range AS name FROM range(5000)"
    writer.execute(f"COPY ({rows}) TO {literal(tmp_path / 'a.avro')} (FORMAT avro)")
    lake.create("i", tmp_path / "*.avro", ["id"], ["nested"])
    expected = fetch(lake.plain, f"FROM ({rows}) WHERE id IN (7, 4000)")
    lake.check_answer(f"FROM lakedex_scan({literal(tmp_path / '*.avro')}) WHERE id IN (7, 4000)", expected, reads=1)
    (tmp_path / "a.avro").write_bytes((tmp_path / "a.avro").read_bytes()[:-30])
    with pytest.raises(duckdb.IOException, match=r"a\.avro"):
        fetch(lake.con, f"FROM lakedex_scan({literal(tmp_path / '*.avro')})")


@pytest.mark.parametrize("kind", ["parquet", "orc"])
def test_a_truncated_file_is_named(lake, table):
    path = table.root / f"part-1.{table.kind}"
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(duckdb.Error, match=path.name):
        fetch(lake.con, f"FROM {table.scan()}")


@pytest.mark.parametrize("kind", ["orc"])
def test_orc_without_pyarrow_says_what_to_install(table, home):
    program = "import sys; sys.modules['pyarrow.orc'] = None; from lakedex.cli import main; sys.exit(main())"
    done = subprocess.run(
        [sys.executable, "-c", program, "create", "i", table.root, "--key", "id"], capture_output=True, text=True
    )
    assert done.returncode == 1 and "pip install 'lakedex[orc]'" in done.stderr


def test_sources_that_are_not_one_table(lake, table, new_table, tmp_path):
    with pytest.raises(duckdb.CatalogException, match="no file matches"):
        lake.create("i", table.root / "*.csv", ["id"])
    with pytest.raises(duckdb.InvalidInputException, match="no history"):
        fetch(lake.con, f"FROM lakedex_scan({literal(table.root)}, snapshot := 1)")
    (table.root / "notes.csv").write_text("a,b\n1,2\n")
    with pytest.raises(duckdb.InvalidInputException, match="several formats: parquet, csv"):
        lake.create("i", table, ["id"])
    assert lake.create("i", table, ["id"], format="parquet").files == 3
    new_table(name="warehouse/events").append(people([1]))
    with pytest.raises(duckdb.InvalidInputException, match="table's own folder"):
        lake.create("j", tmp_path / "warehouse", ["id"])


def folder_of(tmp_path, **texts):
    (tmp_path / "saved").mkdir()
    for name, text in texts.items():
        (tmp_path / "saved" / name.replace("_", ".")).write_text(text)
    return f"lakedex_scan({literal(tmp_path / 'saved')})"


@pytest.mark.parametrize(
    "texts",
    [
        {"a_csv": "id,v\n", "b_csv": "id,v\n1,2\n2,10\n", "c_csv": "id,v\n3,\n", "d_csv": ""},
        {"a_json": '{"id": 3, "v": null}', "b_json": '{"id": 1, "v": 2}\n{"id": 2, "v": 10}'},
    ],
    ids=["csv", "json"],
)
def test_a_file_without_values_has_no_say_in_a_type(lake, tmp_path, texts):
    scan = folder_of(tmp_path, **texts)
    lake.create("i", tmp_path / "saved", ["id"], ["v"])
    lake.check_answer(f"SELECT max(v) AS v FROM {scan} WHERE id > 0", fetch(lake.plain, "SELECT 10::BIGINT AS v"))


@pytest.mark.parametrize(
    ("texts", "cause"),
    [
        ({"a_csv": "Report,\n,\n" + CLEAN}, "title"),
        ({"a_csv": "id,name,n\n1,a,1\n2,b,2\n3,c\n"}, "different numbers of fields"),
        ({"a_csv": CLEAN + "  \n30\n"}, "different numbers of fields"),
        ({"a_csv": CLEAN.replace("\n", "\r\n", 7) + "30,x,extra\n"}, "numbers of fields"),
        ({"a_csv": CLEAN + "30,x,extra\n"}, "different numbers of fields.*line 32"),
        ({"a_csv": "id,d\n1,01/02/2020\n", "b_csv": "id,d\n2,01/13/2020\n"}, "dateformat"),
        ({"a_json": '\ufeff[{"id": 1}]'}, "byte-order mark"),
        ({"a_parquet": ""}, "a.parquet"),
    ],
)
def test_what_would_be_misread_gets_its_cause(lake, tmp_path, texts, cause):
    with pytest.raises(duckdb.InvalidInputException, match=cause):
        fetch(lake.con, f"FROM {folder_of(tmp_path, **texts)}")


def test_rows_of_only_separators_are_warned_of(lake, tmp_path):
    assert len(fetch(lake.con, f"FROM {folder_of(tmp_path, a_csv=CLEAN + ',' + chr(10))}").rows) == 31
    assert "empty rows" in lake.warnings()[0]


# DuckDB 2 gives a relation of a text file the options that it detected, which an index may not have.
@pytest.mark.parametrize("kind", ["parquet", "json"] if duckdb.__version__ < "2" else ["parquet"])
def test_python_relations(lake, indexed, kind):
    relation = getattr(lake.con, f"read_{kind}")(f"{indexed.root}/*.{kind}").filter("id = 7").select("name")
    assert relation.fetchall() == [("name-7",)]
    assert re.search(r"Index: i\b", relation.explain())


def test_entries_that_were_read_as_a_narrower_type_are_not_used(lake, tmp_path):
    table = Files(tmp_path / "table")
    table.write("a", {"id": [1], "v": [2**24 + 1]})
    table.write("b", {"id": [2], "v": pa.array([0.5], pa.float32())})
    lake.create("i", table, ["id"], ["v"])
    table.write("c", {"id": [3], "v": [0.25]})
    assert fetch(lake.con, f"SELECT v FROM {table.scan()} WHERE id = 1").rows == [f"({2.0**24 + 1},)"]


def test_zoned_nanoseconds_have_the_type_that_duckdb_gives_them(lake, tmp_path):
    times = pa.array([1999, -1999, None, 10**18 + 1500], pa.timestamp("ns", "UTC"))
    pq.write_table(pa.table({"id": range(4), "time": times}), tmp_path / "a.parquet")
    lake.create("i", tmp_path / "a.parquet", ["time"], ["id"])
    scan = f"read_parquet({literal(tmp_path / 'a.parquet')})"
    for where in ("time > '1970-01-01 00:00:00+00'", "time IS NULL", "time = '1970-01-01 00:00:00.000001999+00'"):
        query = f"SELECT id, typeof(time), time::VARCHAR FROM {scan} WHERE {where}"
        lake.check_answer(query, fetch(lake.plain, query), reads=0)


@pytest.mark.parametrize("kind", ["parquet", "csv", "json"])
def test_an_index_that_the_environment_s_own_duckdb_built(lake, table):
    """On DuckDB 2, which the tests get through PYTHONPATH, that is the other version."""
    command = [sys.executable, "-m", "lakedex", "create", "i", table.root, "--key", "id", "--include", "name"]
    subprocess.run([*command, "--home", lake.home], check=True, env={**os.environ, "PYTHONPATH": ""})
    lake.check(table, "id = 7", "name", reads=0)
    assert lake.verify().ok and not lake.refresh().changed


def test_a_skipping_index_reports_no_guess_at_the_rows(lake, tmp_path):
    table = Files(tmp_path / "table", "csv")
    table.write("rows", {"id": range(1000)})
    assert lake.sketch("i", table.root, {"id": "bloom"}).message.startswith("Indexed 1 data file. ")


@pytest.mark.parametrize("caches_footers", [False, True])
def test_a_file_rewritten_at_the_same_size_and_time_is_read_afresh(lake, tmp_path, caches_footers):
    lake.con.execute(f"SET parquet_metadata_cache = {caches_footers}")
    lake.set(force=True)
    table, sizes = Files(tmp_path / "table"), set()
    for key in (1, 2, 3):
        path = table.write("rows", {"id": [key], "name": [f"name-{key}"]})
        os.utime(path, (1000, 1000))
        sizes.add(path.stat().st_size)
        lake.check(table, f"id = {key}", count=1, uses=ANY)
        lake.create("i", table.root, ["id"], ["name"]) if key == 1 else lake.refresh()
        lake.check(table, f"id = {key}", count=1, reads=0)
    assert len(sizes) == 1
