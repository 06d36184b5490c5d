"""Plain files that disagree on a column's type. DuckDB's own reader is the specification."""

import itertools
import json
import re

import duckdb
import pytest

from support import fetch, literal
from support.connections import plain_connection

ZONE = "SET TimeZone = 'Asia/Tokyo'"
# Two values of each type. They differ after a cast wherever rounding, a zone or an escape could matter.
VALUES = {
    "BOOLEAN": ["true", "false"],
    "TINYINT": ["7", "-128"],
    "INTEGER": ["7", "16777217"],
    "BIGINT": ["7", "9007199254740993"],
    "UBIGINT": ["7", "18446744073709551615"],
    "FLOAT": ["0.1", "7"],
    "DOUBLE": ["0.1", "6.6"],
    "DECIMAL(9, 2)": ["7", "0.15"],
    "DECIMAL(30, 10)": ["7.004", "0.1"],
    "DATE": ["'2024-03-01'", "'1969-12-31'"],
    "TIME": ["'05:00:00'", "'23:59:59.5'"],
    "TIMETZ": ["'05:00:00+00'", "'23:00:00+00'"],
    "TIMESTAMP": ["'2024-03-01 05:00:00'", "'2024-03-01'"],
    "TIMESTAMP_NS": ["'2024-03-01 05:00:00.000000999'", "'1969-12-31 23:59:59.9999995'"],
    "TIMESTAMPTZ": ["'2024-03-01 05:00:00+00'", "'2024-02-29 15:00:00+00'"],
    "INTERVAL": ["'1 day'", "'2 months'"],
    "VARCHAR": ["'7'", r"'\x41'"],
    "BLOB": ["'7'", r"'\xff\x5c'"],
    "UUID": ["'0000000a-0000-0000-0000-00000000000a'", "'ffffffff-0000-0000-0000-00000000000a'"],
    "JSON": ["'7'", """'{"a": 1}'"""],
    "INTEGER[]": ["[7]", "[]"],
    "TIMESTAMP[]": ["['2024-03-01 05:00:00']", "[NULL]"],
    "STRUCT(a INTEGER)": ["{a: 1}", "{a: NULL}"],
    "STRUCT(b DATE, a DOUBLE)": ["{b: '2024-03-01', a: 1.5}", "{b: NULL, a: 1}"],
    "MAP(VARCHAR, TIMESTAMPTZ)": ["MAP {'a': '2024-03-01 05:00:00+00'}", "MAP {}"],
}
TEXTS = [
    [True, False],
    [7, -1],
    [1.5, 7],
    [18446744073709551615, 7],
    ["007", "x"],
    ["0000000A-0000-0000-0000-00000000000A", "0000000b-0000-0000-0000-00000000000b"],
    ["2024-03-01", "2024-03-02"],
    ["13-02-2024", "01-02-2024"],
    ["05:00:00", "06:00:00"],
    ["2024-03-01 05:00:00", "2024-03-02 00:00:00"],
    ["2024-03-01 05:00:00+02", "2024-03-02 00:00:00"],
    [None, None],
]
NESTED_TEXTS = [[[1], []], [["x"], None], [{"a": 1}, {}], [{"a": "x", "d": "2024-02-13"}, {"d": "2024-02-01"}]]


@pytest.fixture(scope="module")
def engine():
    with plain_connection(threads=1) as con:
        yield con.execute(ZONE)


def answer(con, sql):
    """None if DuckDB cannot read the files so."""
    try:
        return fetch(con, sql)
    except duckdb.Error:
        return None


def compare(lake, engine, folder, kind):
    """Returns how many of the queries an index served."""
    files = literal(folder / f"*.{kind}")
    united = f"read_{kind}({files}, union_by_name := true)"
    served = 0
    for scan in (f"read_{kind}({files})", united):
        queries = [f"SELECT id, typeof(v), v::VARCHAR FROM {scan} WHERE id IN (1, 2, 3, 4)"]
        if kind == "parquet" and answer(engine, queries[0]):
            ((type_name, texts),) = engine.sql(f"SELECT any_value(typeof(v)), list(v::VARCHAR) FROM {scan}").fetchall()
            constants = [f"{literal(text)}::{type_name}" for text in texts if text is not None]
            queries += [f"SELECT id FROM {scan} WHERE v = {one}" for one in constants]
            queries += [f"SELECT id FROM {scan} WHERE v > {one}" for one in constants[::3]]
        for query in queries:
            if expected := answer(engine, query):
                assert fetch(lake.con, query) == expected, query
                served += query is queries[0] and bool(lake.explain(query).indexes_used)
    if kind != "csv" and (expected := answer(engine, f"SELECT id, v::VARCHAR FROM {united}")):
        assert fetch(lake.con, f"SELECT id, v::VARCHAR FROM lakedex_scan({files}) WHERE id > 0") == expected, folder
    return served


def add_second_file(lake, engine, folder, kind, write):
    """Indexes the first file's column, as a key and as an included one. Compares before and after a refresh."""
    names = [f"by_id_{folder.name}"]
    try:
        lake.create(names[0], folder, ["id"], ["v"])
        lake.create(f"by_v_{folder.name}", folder, ["v"], ["id"])
        names.append(f"by_v_{folder.name}")
    except (duckdb.NotImplementedException, duckdb.InvalidInputException):
        lake.create(names[0], folder, ["id"], if_not_exists=True)
    write()
    served = compare(lake, engine, folder, kind)
    for name in names:
        try:
            lake.refresh(name)
        except duckdb.Error as refusal:
            united = f"FROM read_{kind}({literal(folder / f'*.{kind}')}, union_by_name := true)"
            is_named = re.search(r"The key 'v' .* now has the type|dateformat|[Cc]ast|[Cc]onver", str(refusal))
            assert is_named or answer(engine, united) is None, refusal
            continue
        assert kind != "parquet" or lake.verify(name).ok
        lake.set(only=[name])
        key = "id" if name == names[0] else "v"
        query = f"SELECT id FROM lakedex_scan({literal(folder)}) WHERE {key} IS NOT NULL"
        plan = lake.explain(query)
        assert (plan.indexes_used, plan.data_files) == ([name], []), f"{folder}: {lake.why_not(query)}"
        lake.set(only=[])
    return served + compare(lake, engine, folder, kind)


@pytest.fixture
def lake(lake):
    lake.con.execute(f"{ZONE}; SET threads = 1; SET lakedex_force = true")
    return lake


@pytest.mark.slow
@pytest.mark.parametrize("first", VALUES)
def test_every_pair_of_types_in_parquet_files(lake, engine, tmp_path, first):
    def write(path, type_name, start):
        rows = ", ".join(f"({start + n}, ({value})::{type_name})" for n, value in enumerate(VALUES[type_name]))
        engine.execute(f"COPY (FROM (VALUES {rows}) t(id, v)) TO {literal(path)}")

    served = 0
    for second in VALUES:
        folder = tmp_path / re.sub(r"\W", "_", second)
        folder.mkdir()
        write(folder / "a.parquet", first, 1)
        served += add_second_file(lake, engine, folder, "parquet", lambda: write(folder / "b.parquet", second, 3))  # noqa: B023
    assert served >= 4


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "first"), [*itertools.product(["csv", "json"], TEXTS), *itertools.product(["json"], NESTED_TEXTS)], ids=str
)
def test_every_pair_of_types_in_text_files(lake, engine, tmp_path, kind, first):
    def write(path, values, start):
        rows = [{"id": start + n, "v": value, "day": "13-02-2024"} for n, value in enumerate(values)]
        lines = ["id,v,day", *(",".join("" if cell is None else str(cell) for cell in row.values()) for row in rows)]
        path.write_text("\n".join(lines if kind == "csv" else map(json.dumps, rows)) + "\n")

    served = 0
    for number, second in enumerate(TEXTS + NESTED_TEXTS * (kind == "json")):
        folder = tmp_path / f"with_{number}"
        folder.mkdir()
        write(folder / f"a.{kind}", first, 1)
        served += add_second_file(lake, engine, folder, kind, lambda: write(folder / f"b.{kind}", second, 3))  # noqa: B023
    assert served >= 4


@pytest.mark.parametrize(
    "layout",
    [{"keys": ["id"]}, {"keys": ["id"], "layout": "hash"}, {"keys": ["id"], "layout": "zorder"}, None],
    ids=str,
)
@pytest.mark.parametrize(("value", "type_name"), [("2::UBIGINT", "hugeint"), ("[2]", "list"), ("{a: 2}", "struct")])
def test_a_key_that_gets_a_type_that_no_key_can_have(lake, engine, tmp_path, layout, value, type_name):
    engine.execute(f"COPY (SELECT 1::BIGINT AS id) TO {literal(tmp_path / 'a.parquet')}")
    source = tmp_path / "*.parquet"
    lake.create("i", source, **layout) if layout else lake.sketch("i", source, {"id": "bloom"})
    engine.execute(f"COPY (SELECT {value} AS id) TO {literal(tmp_path / 'b.parquet')}")
    for operation in (lake.refresh, lambda: lake.refresh(mode="full")):
        with pytest.raises(duckdb.InvalidInputException, match=f"key 'id' of index 'i' now has the type {type_name}"):
            operation()
    assert lake.why_not(f"FROM lakedex_scan({literal(source)}) WHERE id IS NULL") == {"i": "KEY_CHANGED"}
    (tmp_path / "b.parquet").unlink()
    lake.check_answer(f"FROM {literal(source)} WHERE id = 1", fetch(engine, "SELECT 1::BIGINT AS id"))


def test_a_filter_that_duckdb_rounds_is_left_to_it(lake, engine, tmp_path):
    engine.execute(f"COPY (SELECT 7 AS v) TO {literal(tmp_path / 'a.parquet')}")
    engine.execute(f"COPY (SELECT 6.6::DOUBLE AS v) TO {literal(tmp_path / 'b.parquet')}")
    lake.create("i", tmp_path / "*.parquet", ["v"])
    query = f"FROM read_parquet({literal(tmp_path / '*.parquet')}, union_by_name := true) WHERE v = "
    lake.check_answer(query + "7", fetch(engine, query + "7"), reads=0)
    lake.check_answer(query + "6.6", fetch(engine, query + "6.6"), uses=None)
    assert lake.why_not(query + "6.6") == {"i": "OWN_READER"}


def test_a_time_without_a_zone_is_in_the_connection_s_zone(lake, engine, tmp_path):
    (tmp_path / "a.csv").write_text("id,at\n1,2024-03-01 05:00:00+02\n2,2024-03-01 05:00:00\n")
    lake.create("i", tmp_path / "a.csv", ["id"], ["at"])
    for zone, reads in (("Asia/Tokyo", 0), ("UTC", 1), ("America/Lima", 1)):
        with plain_connection() as other:
            for con in (lake.con, other):
                con.execute(f"SET TimeZone = '{zone}'")
            expected = fetch(other, f"SELECT epoch(t.at) FROM {literal(tmp_path / 'a.csv')} t WHERE id = 2")
        for scan in ("read_csv", "lakedex_scan"):
            query = f"SELECT epoch(t.at) FROM {scan}({literal(tmp_path / 'a.csv')}) t WHERE id = 2"
            lake.check_answer(query, expected, reads=reads)


def test_fractions_past_the_sample_of_a_file_of_whole_numbers(lake, engine, tmp_path):
    (tmp_path / "a.csv").write_text("id,v\n-1,0.5\n")
    (tmp_path / "b.csv").write_text("id,v\n" + "".join(f"{n},1\n" for n in range(25000)) + "-2,1.5\n")
    lake.create("i", tmp_path / "*.csv", ["id"], ["v"])
    query = f"SELECT v FROM {literal(tmp_path / '*.csv')} WHERE id < 0"
    lake.check_answer(query, fetch(engine, "SELECT unnest([0.5, 1.5]::DOUBLE[]) AS v"), reads=0)
