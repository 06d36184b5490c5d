"""Nested fields, map entries and lower() in indexes."""

import struct

import duckdb
import pyarrow as pa
import pytest

from support import list_of, map_of, spread, struct_of
from support.other_tables import Delta, Files


def columns():
    geo = struct_of(lat="float", lon="double")
    return {
        "id": "long",
        "email": "string",
        "address": struct_of(city="string", zip="int", geo=geo, lines=list_of("string"), **{"a.b": "int"}),
        "ids": map_of("string", "string"),
        "codes": map_of("int", "long"),
    }


def address(i):
    geo = None if i % 7 == 0 else {"lat": i / 2, "lon": -i / 4}
    return (
        None
        if i % 11 == 0
        else {"city": f"City{i % 9}", "zip": i % 40 or None, "geo": geo, "lines": [f"l{i}"], "a.b": i}
    )


def rows(ids):
    return {
        "id": list(ids),
        "email": [None if i % 13 == 0 else f"ÉİUser{i}@.Example.org" for i in ids],
        "address": [address(i) for i in ids],
        "ids": [None if i % 5 == 0 else [("it's", f"Q{i}")] + [("email", f"E{i}")] * (i % 3 > 0) for i in ids],
        "codes": [[(i % 2, i)] for i in ids],
    }


@pytest.fixture
def table(new_table):
    made = new_table(columns())
    made.append(*map(rows, spread(range(300), 3)))
    return made


def test_nested_key_and_included_fields_need_no_data_file(lake, table):
    lake.create("i", table, ["address.zip"], ["address.city", "address.geo.lon", 'address."a.b"', "address.lines"])
    assert lake.describe().keys == ["address.zip"]
    select = """address.city, address.geo.lon, address."a.b", address['lines']"""
    for where in ("= 7", "IN (1, 2, 3)", "IN (1, 2, 3, 4, 5, 6, 7)", "BETWEEN 3 AND 5", "IS NULL"):
        lake.check(table, f"address.zip {where}", select, reads=0)
    lake.check_query(table, "SELECT max(address.zip) FROM @t", reads=0)


@pytest.mark.parametrize("select", ["address", "address.geo", "address.geo.lat", "address IS NULL", "address.*"])
def test_what_the_included_fields_cannot_tell_is_fetched(lake, table, select):
    lake.create("i", table, ["id"], ["address.city", "address.geo.lon"])
    lake.check(table, "id IN (7, 11)", select, reads=2)


def test_null_test_of_the_struct_itself_is_fetched(lake, table):
    lake.create("i", table, ["id"], ["address.city"])
    lake.check(table, "id IN (10, 11) AND address IS NOT NULL", "address.city", count=1, reads=2)
    lake.check(table, "id IN (10, 11) AND address IS NULL", "address.city", count=1, reads=2)


def test_an_included_inner_struct_serves_its_fields(lake, table):
    lake.create("i", table, ["address.geo.lat"], ["address.geo"])
    lake.check(table, "address.geo.lat < 2", "address.geo, address.geo.lon", reads=0)
    lake.check(table, "address.geo.lat IS NULL", "address.geo", reads=0)


@pytest.mark.parametrize("layout", ["sorted", "hash", "zorder"])
def test_renames_and_promotions(lake, table, layout):
    lake.create("i", table, ["address.zip"], ["address.geo.lat"], layout=layout)
    table.rename_column("address.zip", "postcode")
    table.rename_column("address", "home")
    table.promote_column("home.postcode", "long")
    table.promote_column("home.geo.lat", "double")
    table.append({"id": [1000], "home": [{"postcode": 7, "geo": {"lat": 0.1}}]})
    assert lake.describe().keys == ["home.postcode"]
    lake.check(table, "home.postcode = 7", "home.geo.lat", reads=1)
    assert lake.refresh().files == 1
    lake.check(table, "home.postcode = 7", "home.geo.lat", reads=0)
    lake.optimize(mode="full")
    lake.check(table, "home.postcode = 7", "home.geo.lat", reads=0)
    assert lake.verify().problems == []


def test_a_field_that_was_dropped_and_added_again_is_another(lake, table):
    lake.create("i", table, ["address.zip"])
    table.drop_column("address.zip")
    table.add_column(("address", "zip"), "int")
    lake.check(table, "address.zip = 7", "id", count=0, uses=None)
    assert lake.why_not(f"FROM {table.scan()} WHERE address.zip = 7") == {"i": "KEY_CHANGED"}


@pytest.mark.parametrize(
    ("key", "where"),
    [
        ("ids['email']", "ids['email'] = 'E7'"),
        ("ids['email']", "ids['email'] IS NULL"),
        ("ids['it''s']", "ids['it''s'] IN ('Q1', 'Q2', 'Q3', 'Q4', 'Q5', 'Q6', 'Q7')"),
        ("codes[1]", "codes[1] < 9"),
        ("lower(email)", "lower(email) = lower('ÉİUser8@.Example.org')"),
        ("LOWER (email)", "lcase(email) LIKE lower('ÉİUser8') || '%'"),
        ("lower(address.city)", "lower(address.city) = 'city3' OR lower(address.city) = 'city4'"),
        ("lower(ids['email'])", "lower(ids['email']) = 'e7'"),
    ],
)
def test_derived_key(lake, table, key, where):
    lake.create("i", table, [key], ["id"])
    lake.check(table, where, "id", reads=0)
    lake.check(table, where)
    table.append(rows(range(20)))
    table.delete("id", [3])
    lake.check(table, where, "id", reads=1)
    lake.refresh()
    lake.purge()
    lake.check(table, where, "id", reads=0)
    assert lake.verify().problems == []


def test_a_derived_key_serves_only_what_implies_its_value(lake, table):
    lake.create("i", table, ["lower(email)"])
    lake.create("entry", table, ["ids['email']"])
    lake.check(table, "email = 'ÉİUser8@.Example.org'", "id")
    lake.check(table, "upper(email) LIKE '%USER8@.%'", "id", uses=None)
    lake.check(table, "ids['Email'] = 'E7'", "id", count=0, uses=None)


def test_an_index_with_the_column_derives_another_index_key(lake, table):
    lake.create("lowered", table, ["lower(email)"])
    lake.create("entry", table, ["ids['email']"])
    lake.create("i", table, ["id"], ["email", "ids"])
    lake.check(table, "id < 30 AND lower(email) LIKE '%user1%' AND ids['email'] LIKE '%1'", "email", reads=0)


def test_lower_of_a_partition_column(lake, new_table):
    table = new_table({"id": "long", "zone": "string"}, partition_by={"zone": "identity"})
    table.append({"id": [1, 2, 3], "zone": ["North", "NORTH", "south"]})
    lake.create("i", table, ["lower(zone)"], ["id"])
    lake.check(table, "lower(zone) = 'north'", count=2, reads=0)


def test_the_tables_own_bounds_prune_by_a_nested_field(lake, new_table):
    table = new_table(columns())
    zip_id = table.field_id("address.zip")
    for first in (1, 20):
        # Spark records these bounds, and PyIceberg does not.
        (file,) = table.write(rows(range(first, first + 10)))
        file.entry["lower_bounds"][zip_id] = struct.pack("<i", first)
        file.entry["upper_bounds"][zip_id] = struct.pack("<i", first + 9)
        table.commit([file])
    lake.check(table, "address.zip = 5", uses=None, reads=1)
    lake.check(table, "address.zip IS NULL", uses=None, count=1)


def test_fields_of_maps_and_lists_are_refused(lake, table):
    with pytest.raises(duckdb.NotImplementedException, match=r"ids\['email'\]"):
        lake.create("i", table, ["ids.email"])
    with pytest.raises(duckdb.InvalidInputException, match="keys of the map 'codes' have the type int"):
        lake.create("i", table, ["codes['1']"])


@pytest.mark.parametrize("kind", ["delta", "parquet", "json"])
def test_namesakes_in_formats_without_field_ids(lake, tmp_path, kind):
    inner = pa.struct({"x": pa.int64(), "y": pa.string()})
    schema = pa.schema({"x": pa.int64(), "a": inner, "b": inner})
    table = Delta(tmp_path / "t", schema) if kind == "delta" else Files(tmp_path / "t", kind, schema)
    for ids in spread(range(30), 3):
        a, b = ([{"x": i + shift, "y": f"y{i + shift}"} for i in ids] for shift in (100, 200))
        table.append({"x": list(ids), "a": a, "b": b})
    lake.create("i", table, ["a.x"], ["b.x", "x"])
    lake.check(table, "a.x = 107 AND b.x = 207 AND x = 7", "x, a.x, b.x", reads=0)
    lake.check(table, "a.x = 107", "a.y", reads=1)
    lake.check(table, "b.x = 207", "a.y", uses=None)
