"""The official `iceberg_scan` uses indexes, and keeps its snapshots, names, types and errors."""

from datetime import date, datetime, time, timezone
from decimal import Decimal
from uuid import UUID

import duckdb
import pytest

from support import (
    ANY,
    Lake,
    fetch,
    hidden,
    list_of,
    literal,
    load_lakedex,
    load_official,
    map_of,
    people,
    plain_connection,
    struct_of,
)

pytestmark = pytest.mark.official


@pytest.fixture
def official():
    """The official extension without lakedex."""
    with load_official(plain_connection()) as con:
        yield con


@pytest.fixture
def lake(lake):
    return lake.with_official()


def check_same(lake, official, query, **expectations):
    expected = fetch(official, query)
    assert expected.rows
    return lake.check_answer(query, expected, **expectations)


def assert_same_error(lake, official, query):
    with pytest.raises(duckdb.Error) as expected:
        fetch(official, query)
    with pytest.raises(type(expected.value)) as actual:
        fetch(lake.con, query)
    assert str(actual.value) == str(expected.value)


@pytest.mark.parametrize("first", ["lakedex", "iceberg"])
def test_either_load_order(home, plain, indexed, first):
    con = plain_connection()
    con = load_official(load_lakedex(con, home)) if first == "lakedex" else load_lakedex(load_official(con), home)
    with Lake(home, plain, con) as loaded:
        with hidden(*(file.path for file in indexed.data_files)):
            assert con.execute(f"SELECT name FROM {indexed.official_scan()} WHERE id = 7").fetchall() == [("name-7",)]
        indexed.delete("id", [8])
        indexed.delete("city", ["Baku"], "equality")
        indexed.append(people([7]))
        loaded.check(indexed, "id IN (7, 8, 9, 10)", scan=indexed.official_scan(), count=3)


def test_metadata_file_pins_its_state(lake, indexed):
    first, pinned = indexed.snapshot, indexed.official_scan()
    indexed.append(people([7]))
    lake.refresh()
    lake.check(indexed, "id = 7", "name", snapshot=first, scan=pinned, count=1, reads=0)


def test_options_that_choose_the_state(lake, official, indexed):
    first = indexed.snapshot
    indexed.rename_column("name", "label")
    indexed.append({"id": [7], "label": ["second"]})
    root, at_first = literal(indexed.root), indexed.time_of(first).replace(tzinfo=None)
    for arguments in (
        root,
        f"{root}, version := '2'",
        f"{root}, version := '3'",
        f"{root}, snapshot_from_id := {first}",
        f"{root}, snapshot_from_id := {indexed.snapshot}",
        f"{root}, snapshot_from_timestamp := TIMESTAMP '{at_first}'",
        f"{root}, allow_moved_paths := true",
    ):
        check_same(lake, official, f"FROM iceberg_scan({arguments}) WHERE id = 7")


def test_timestamp_after_a_rollback_resolves_as_without_lakedex(lake, official, indexed):
    first = indexed.snapshot
    indexed.append(people([7]))
    indexed.roll_back(first)
    scan = f"iceberg_scan({literal(indexed.root)}, snapshot_from_timestamp := TIMESTAMP '2999-01-01')"
    check_same(lake, official, f"FROM {scan} WHERE id = 7", uses=ANY)


@pytest.mark.parametrize(
    "option",
    [
        "filename := true",
        "filename := 'origin'",
        "file_row_number := true",
        "union_by_name := true",
        "hive_partitioning := false",
        "binary_as_string := true",
        "version_name_format := 'v%s%s.metadata.json'",
        "metadata_compression_codec := 'none'",
    ],
)
def test_other_options_give_the_same_result(lake, official, indexed, option):
    check_same(lake, official, f"FROM iceberg_scan({literal(indexed.root)}, {option}) WHERE id = 7", uses=ANY)


@pytest.mark.parametrize("column", ["filename", "file_row_number"])
def test_virtual_columns(lake, official, indexed, column):
    check_same(lake, official, f"SELECT name, {column} FROM {indexed.official_scan()} WHERE id = 7", uses=ANY)


def test_names_and_types_of_every_kind_of_column(lake, official, new_table):
    samples = {
        "boolean": True,
        "int": 1,
        "long": 2,
        "float": 0.5,
        "double": 0.25,
        "decimal(9, 2)": Decimal("1.25"),
        "decimal(38, 10)": Decimal("-1.5"),
        "date": date(2024, 2, 29),
        "time": time(1, 2, 3),
        "timestamp": datetime(2024, 1, 1),
        "timestamptz": datetime(2024, 1, 1, tzinfo=timezone.utc),
        "timestamp_ns": 1_000_000_001,
        "string": "é",
        "uuid": UUID(int=2**127 + 1),
        "fixed[2]": b"ab",
        "binary": b"\xff",
    }
    nested = {"Nested": struct_of(Inner=list_of("int"), m=map_of("string", "long"))}
    columns = {"ID": "int"} | {f"a {kind}": kind for kind in samples} | nested
    table = new_table(columns, version=3, properties={"write.metadata.metrics.default": "counts"})
    table.append({"ID": [1], "Nested": [{"Inner": [1], "m": {"a": 2}}]} | {f"a {k}": [v] for k, v in samples.items()})
    lake.create("i", table, ["id"], [f'"{name}"' for name in list(columns)[1:]])
    check_same(lake, official, f"FROM {table.official_scan()} WHERE id = 1", reads=0)
    described = fetch(official, f"DESCRIBE FROM {table.official_scan()}", ordered=True)
    for scan in (table.official_scan(), table.scan()):
        assert fetch(lake.con, f"DESCRIBE FROM {scan}", ordered=True) == described


def test_implicit_alias(lake, official, indexed):
    scan = indexed.official_scan()
    check_same(lake, official, f"SELECT iceberg_scan.name FROM {scan} WHERE iceberg_scan.id = 7")


def test_errors_stay_the_same(lake, official, indexed, tmp_path):
    root = literal(indexed.root)
    for query in (
        f"FROM iceberg_scan({literal(tmp_path / 'nowhere')})",
        f"FROM iceberg_scan({literal(indexed.root / 'metadata' / 'v9.metadata.json')})",
        f"FROM iceberg_scan({root}, version := '9')",
        f"FROM iceberg_scan({root}, snapshot_from_id := 12345)",
        f"FROM iceberg_scan({root}, snapshot_from_id := 1, snapshot_from_timestamp := TIMESTAMP '2999-01-01')",
        f"FROM iceberg_scan({root}, metadata_compression_codec := 'gzip')",
        f"FROM iceberg_scan({root}, no_such_option := 1)",
        f"SELECT nme FROM iceberg_scan({root})",
    ):
        assert_same_error(lake, official, f"{query} WHERE id = 7")


def test_time_before_the_first_snapshot_resolves_as_without_lakedex(lake, official, indexed):
    query = (
        f"FROM iceberg_scan({literal(indexed.root)}, snapshot_from_timestamp := TIMESTAMP '2001-01-01') WHERE id = 7"
    )
    try:
        expected = fetch(official, query)
    except duckdb.Error:
        assert_same_error(lake, official, query)
    else:
        assert fetch(lake.con, query) == expected


def test_refusal_to_guess_the_version_is_kept(lake, official, indexed):
    (indexed.root / "metadata" / "version-hint.text").unlink()
    query = f"SELECT name FROM iceberg_scan({literal(indexed.root)}) WHERE id = 7"
    assert_same_error(lake, official, query)
    for con in (lake.con, official):
        con.execute("SET unsafe_enable_version_guessing = true")
    check_same(lake, official, query, uses=ANY)


def test_moved_table_needs_allow_moved_paths_as_before(lake, official, indexed, tmp_path):
    moved = literal(indexed.root.rename(tmp_path / "moved"))
    assert_same_error(lake, official, f"SELECT name FROM iceberg_scan({moved}) WHERE id = 7")
    check_same(
        lake, official, f"SELECT name FROM iceberg_scan({moved}, allow_moved_paths := true) WHERE id = 7", reads=0
    )


def test_table_without_an_index_is_left_alone(lake, official, indexed, new_table):
    other = new_table(name="other")
    other.append(people(range(10)))
    query = f"SELECT name FROM {other.official_scan()} WHERE id = 7"
    check_same(lake, official, query, uses=None)
    assert fetch(lake.con, f"EXPLAIN {query}") == fetch(official, f"EXPLAIN {query}")


def test_indexed_table_is_left_alone_while_disabled(lake, official, indexed):
    lake.set(enabled=False)
    query = f"EXPLAIN SELECT name FROM {indexed.official_scan()} WHERE id = 7"
    assert fetch(lake.con, query) == fetch(official, query)


@pytest.mark.parametrize("sql", ["SELECT count(*) FROM @t", "FROM @t WHERE city = 'Lima'", "SELECT max(name) FROM @t"])
def test_query_that_no_index_serves(lake, indexed, sql):
    indexed.delete("id", [1])
    lake.check_query(indexed, sql, scan=indexed.official_scan(), uses=None)


@pytest.mark.parametrize("function", ["iceberg_scan", "lakedex_scan"])
def test_prepared_statements_and_views_see_new_snapshots_and_indexes(lake, table, function):
    con, scan = lake.con, f"{function}({literal(table.root)})"
    con.execute(f"CREATE VIEW everyone AS FROM {scan}")
    con.execute(f"PREPARE by_parameter AS SELECT count(name) FROM {scan} WHERE id = $1")
    lake.create("i", table, ["id"], ["name"])
    con.execute(f"PREPARE by_literal AS SELECT count(name) FROM {scan} WHERE id = 7")
    statements = ["EXECUTE by_parameter(7)", "EXECUTE by_literal", "SELECT count(name) FROM everyone WHERE id = 7"]
    for change, count, used in (
        (lambda: None, 1, ["i"]),
        (lambda: table.append(people([7])), 2, ["i"]),
        (lambda: table.delete("id", [7]), 0, ["i"]),
        (lambda: (table.append(people([7])), lake.delete(), lake.vacuum()), 1, []),
    ):
        change()
        for statement in statements:
            assert con.execute(statement).fetchone() == (count,), statement
        assert lake.indexes_run(statements[1]) == lake.indexes_run(statements[2]) == used
