"""The search index on Spark: what it serves, what it leaves alone, and that DuckDB makes the same tokens."""

# ruff: noqa: RUF001

import json
import random
from functools import reduce

import pytest

import lakedex
from support.spark import comparable, final_plan
from testbed.spark import spark_line

ROWS = 6000
KEYS = ["id", "tags", "scores", "ids", "items", "payload"]
TEXTS = [
    "connection REFUSED by peer",
    "İSTANBUL'DA ILIK bir gün",
    "ıspanak ısırgan",
    "Große Straße 12",
    "ΟΔΥΣΣΕΥΣ ΟΔΟΣ",
    "数据库连接超时了",
    "done 100%_of\\quota",
    "timeout after 1500 ms\nretrying",
    "",
    None,
]
PAYLOADS = [
    r'{"user": "Ren\u00e9e \"R\"", "deep": {"list": ["a\/b"]}}',
    '{"n": 7.0e6}',
    '{"n": 7000000}',
    '{"n": " 7000000 "}',
    '{"n": 7000000.75}',
    '{"n": 12345678901234567890, "big": 1234567890123456e0, "huge": 2e23, "long": 1.2345678901234e30, "flag": true}',
    '{"inner": "{\\"user\\": \\"within\\"}"}',
    '["first", null]',
    '"bare"',
    None,
]
ONLY_SPARK_READS = "{'user': 'single-quoted'}"
SCHEMA = """id long, part int, message string, payload string, tags array<string>, scores array<int>,
  ids map<string, string>, items array<struct<sku: string, price: decimal(9, 2), weight: double>>"""

SERVED = [
    "id IN (17, 4711)",
    "tags[0] = 'tag-17' OR element_at(tags, -1) IN ('last-18', 'none', NULL)",
    "array_contains(tags, 'tag-19') OR array_contains(scores, 60L) OR array_position(scores, 63) > 0",
    "arrays_overlap(tags, array('tag-22', NULL, 'last-23')) OR tags = array('tag-24', NULL, 'last-24')",
    "ids['mail'] = 'm25@example.org' OR array_contains(map_values(ids), 'm26@example.org')",
    "map_contains_key(ids, 'key-27') OR element_at(ids, 'mail') = 'm28@example.org'",
    "items[0].price = 0.29 OR array_contains(items.weight, 7.5D) OR array_contains(items.weight, -0.0D)",
    "exists(items, i -> i.sku = 'sku-31' AND i.weight > 0) OR exists(tags, t -> t = 'tag-32' OR id = 33)",
    "size(filter(tags, t -> t = 'tag-34')) > 0 OR array_contains(transform(items, i -> i.sku), 'sku-36')",
    "get_json_object(payload, '$.user') IN ('user-37', 'Renée \"R\"', 'single-quoted')",
    "get_json_object(payload, '$.deep.list[0]') = 'a/b' OR get_json_object(payload, '$[0]') = 'first'",
    "get_json_object(payload, '$.deep.list[*]') = '\"a/b\"' OR get_json_object(payload, '$.flag') = 'true'",
    "get_json_object(get_json_object(payload, '$.inner'), '$.user') = 'within'",
    "get_json_object(payload, '$.n') = '7000000.0'",
    "int(get_json_object(payload, '$.n')) = 7000000",
    "double(get_json_object(payload, '$.n')) IN (7000000.75D, 12345678901234567890D)",
    "message LIKE '%REFUSED%peer' AND part >= 0",
    "message ILIKE '%connection refused%' OR message ILIKE '%οδυσσευς%'",
    "lower(message) LIKE '%ılık bir%' OR lower(message) LIKE '%ilik bir%' OR contains(upper(message), 'ISIRGAN')",
    "startswith(lower(message), lower('İSTANBUL')) OR upper(message) = 'GROSSE STRASSE 12'",
    "contains(message, '连接超时') OR endswith(message, 'Straße 12') OR instr(message, 'ısırgan') > 0",
    r"message LIKE '%100\\%\\_of\\\\quota' OR message LIKE '%one 100!%!_o_%' ESCAPE '!'",
    "message LIKE ANY ('%REFUSED_by%', 'timeout%ms_retrying', NULL)",
    r"message RLIKE '(?i)TIMEOUT after \\d+ ms' OR regexp_like(message, 'REFUSED by (peer|host)')",
]
LEFT_ALONE = [
    "NOT array_contains(tags, 'tag-19')",
    "tags[0] <> 'tag-17' AND tags[2] NOT IN ('last-18', 'last-19')",
    "size(filter(tags, t -> t = 'tag-34')) <> 0",
    "forall(tags, t -> t = 'tag-34')",
    "exists(tags, t -> t IS NULL) OR tags[0] = 'tag-17'",
    "get_json_object(payload, '$') = 'bare'",
    "get_json_object(payload, '$.deep') = '{\"list\":[\"a/b\"]}'",
    "message NOT LIKE '%REFUSED by%'",
    "message LIKE '%REFUSED by%' OR part = 1",
    "message LIKE '%gün%'",
    "reverse(message) LIKE '%DESUFER%'",
]
EXPLODED = [
    "LATERAL VIEW explode(tags) x AS tag WHERE tag = 'tag-17'",
    "LATERAL VIEW OUTER posexplode(items.sku) x AS place, sku WHERE sku IN ('sku-18', 'sku-19') AND place = 0",
    "LATERAL VIEW explode(ids) x AS k, v LATERAL VIEW inline(items) y WHERE v = 'm20@example.org' OR sku = 'sku-22'",
    "LATERAL VIEW json_tuple(payload, 'n', 'user') x AS n, name WHERE name = 'user-37'",
]


@pytest.fixture(autouse=True)
def lenient_casts(lake):
    lake.set({"sql.ansi.enabled": False})


def events(lake, start=0, stop=ROWS):
    """A query of rows, of which those from 100 on have the awkward texts."""
    chance = random.Random(start)

    def row(n):
        lists = {
            "tags": [f"tag-{n}", None, f"last-{n}"],
            "scores": [3 * n],
            "ids": {"mail": f"m{n}@example.org", f"key-{n}": None},
            "items": [{"sku": f"sku-{n}", "price": n / 100, "weight": n / 4}, None],
        }
        texts = {
            "message": f"request served {chance.getrandbits(40):x}",
            "payload": json.dumps({"user": f"user-{n}", "n": n}),
        }
        if 100 <= n < 110:
            texts = {"message": TEXTS[n - 100], "payload": PAYLOADS[n - 100]}
        if n == 110:
            texts["payload"] = ONLY_SPARK_READS
        empty = {"tags": [], "ids": {}, "items": []} if n % 2 else {}
        return json.dumps({"id": n, "part": n % 2, **texts, **(empty if n % 50 > 47 else lists)})

    path = lake.folder / f"rows-{start}.json"
    path.write_text("\n".join(map(row, range(start, stop))))
    lake.spark.read.json(str(path), SCHEMA).createOrReplaceTempView(f"rows_{start}")
    return f"SELECT * FROM rows_{start}"


def check_all(lake, queries, served):
    """In one job, since starting one takes longer than any of these. Each query must find some row."""

    def union():
        return reduce(
            lambda left, right: left.union(right),
            (lake.sql(f"SELECT {number} AS query, id FROM {query}") for number, query in enumerate(queries)),
        )

    with lake.disabled():
        wanted = union().collect()
    indexed = union()
    assert comparable(indexed.collect()) == comparable(wanted)
    assert [query for number, query in enumerate(queries) if number not in {row.query for row in wanted}] == []
    if final_plan(indexed).count(", by page" if served else "Lakedex") != (len(queries) if served else 0):
        plans = {query: final_plan(lake.sql(f"SELECT id FROM {query}")) for query in queries}
        pytest.fail(str([query for query, plan in plans.items() if ("by page" in plan) != served]))
    assert not lake.warnings()


def verify_in_both(lake):
    assert lake.dex.verify_index("i").problems == []
    with lake.duckdb() as con:
        assert lakedex.Lakedex(con).verify_index("i").problems == []


def test_predicates(lake):
    table = lake.table("parquet", events(lake))
    with lake.duckdb() as con:
        lakedex.Lakedex(con).create_index("i", lake.root(table), KEYS, text="message")
    assert lake.dex.verify_index("i").problems == []
    check_all(lake, [f"{table} WHERE {test}" for test in SERVED] + [f"{table} {rest}" for rest in EXPLODED], True)
    unknown = f"{table} LATERAL VIEW OUTER explode(filter(tags, t -> t = 'tag-17')) x AS tag WHERE tag IS NULL"
    check_all(lake, [unknown, *(f"{table} WHERE {test}" for test in LEFT_ALONE)], False)
    [reason] = lake.dex.why_not(f"SELECT * FROM {table} WHERE message LIKE '%gün%'")
    assert reason.code == "SHORT_PATTERN"
    if spark_line() != "3.5":
        check_all(lake, [f"{table} WHERE contains(message COLLATE UNICODE_CI_AI, 'bir gun')"], False)
    lake.set({"lakedex.force": False})
    check_all(lake, [f"{table} WHERE message LIKE '%request served%'"], False)


@pytest.mark.parametrize("using", ["iceberg-v2-deletes", "delta-vectors"])
def test_an_index_s_life(lake, using):
    table = lake.table(using, events(lake), partitioned_by="part")
    dex = lake.dex
    dex.create_index("i", table, KEYS, kind="search", text=["`message`"])
    assert dex.indexes().first().text == dex.describe_index("i").text == ["message"]
    lake.sql(f"DELETE FROM {table} WHERE id IN (17, 100)")
    lake.sql(f"INSERT INTO {table} {events(lake, ROWS, ROWS + 100)}")
    where = f"tags[0] IN ('tag-17', 'tag-18', 'tag-{ROWS}') OR message LIKE '%REFUSED by%' OR message LIKE '%Straße%'"
    assert "by page" in lake.check(f"SELECT * FROM {table} WHERE {where}", "i")
    assert dex.refresh_index("i").changed and dex.optimize_index("i", "full").changed
    assert dex.audit(table, "array_contains(tags, 'tag-17')")[0].matches > 0
    assert dex.purge_index("i").rows == 2
    assert dex.audit(table, "array_contains(tags, 'tag-17')")[0].matches == 0
    verify_in_both(lake)
    query = f"SELECT id FROM {{}} WHERE id IN (17, 18, {ROWS}) OR message LIKE '%Straße%'"
    lake.check_with_duckdb(query, table, "i", [(18,), (103,), (ROWS,)])
    assert not lake.warnings()


def test_both_engines_make_the_same_tokens_of_each_type(lake):
    rows = """SELECT id, CAST(-id * 1e20BD AS decimal(38, 3)) AS wide, named_struct(
      'flag', id = 5, 'tiny', tinyint(id % 100), 'small', smallint(-id),
      'real', float(id / 3), 'nan', double('NaN'),
      'day', date'2020-01-01' + int(id), 'seen', timestamp_seconds(id), 'local', timestamp_ntz'2020-01-01 00:00:00',
      'bytes', unhex(hex(id + 200)), 'by_number', map(id, array(array(id / 7D)))) AS s FROM range(0, 2000, 1, 1)"""
    lake.set({"sql.parquet.outputTimestampType": "TIMESTAMP_MICROS"})
    table = lake.table("parquet", rows)
    lake.dex.create_index("i", table, ["s", "wide"], kind="search")
    verify_in_both(lake)
    tests = [
        "wide = -300000000000000000000.000",
        "s.day = date'2020-01-05'",
        "s.bytes = X'CD'",
        "s.by_number[7][0][0] = 1D",
    ]
    check_all(lake, [f"{table} WHERE {test}" for test in [*tests, "s.real = 3F", "s.small = -8"]], True)


def test_uuids(lake):
    table = lake.table("iceberg", "SELECT id FROM range(0)")
    iceberg = lake.spark._jvm.org.apache.iceberg
    uuids = iceberg.types.Types.ListType.ofOptional(2, iceberg.types.Types.UUIDType.get())
    iceberg.spark.Spark3Util.loadIcebergTable(lake.spark._jsparkSession, table).updateSchema().addColumn(
        "ids", uuids
    ).commit()
    prefix = "f0000000-0000-0000-0000-00000000"
    lake.sql(f"INSERT INTO {table} SELECT id, array(concat('{prefix}', id)) FROM range(1000, 3000, 1, 1)")
    lake.dex.create_index("i", table, "ids", kind="search")
    verify_in_both(lake)
    check_all(lake, [f"{table} WHERE array_contains(ids, '{prefix}1234')"], True)


@pytest.mark.parametrize("using", ["parquet", "iceberg-v3-vectors", "delta"])
def test_variants(lake, using):
    if spark_line() == "3.5":
        pytest.skip("VARIANT came with Spark 4")
    dated = "to_variant_object(named_struct('user', date'2020-01-01', 'n', 7000000.5F))"
    table = lake.table(using, f"SELECT id, IF(id = 9, {dated}, try_parse_json(payload)) AS v FROM ({events(lake)})")
    lake.dex.create_index("i", table, "v", kind="search")
    verify_in_both(lake)
    lake.sql(f"""INSERT INTO {table} SELECT -1, parse_json('{{"user": "user-37"}}')""")
    tests = [
        "variant_get(v, '$.user', 'string') IN ('user-37', 'Renée \"R\"', '2020-01-01')",
        "try_variant_get(v, '$.n', 'int') = 7000000",
        "try_variant_get(v, '$.huge', 'double') = 2e23 OR v:flag::string = 'true'",
        "array_contains(try_variant_get(v, '$.deep.list', 'array<string>'), 'a/b')",
        "v::string = 'bare'",
    ]
    check_all(lake, [f"{table} WHERE {test}" for test in tests], True)
    assert "by page" in lake.check(f"SELECT to_json(v) FROM {table} WHERE {tests[0]}", "i")


def test_advice(lake):
    rows = "SELECT id, array(md5(string(id))) AS tags, sha2(string(id), 256) AS message FROM range(0, 200000, 1, 2)"
    table = lake.table("parquet", rows)
    lake.set({"lakedex.force": False})
    queries = [
        f"SELECT * FROM {table} WHERE array_contains(tags, md5('7'))",
        f"SELECT * FROM {table} WHERE contains(message, substr(sha2('8', 256), 9, 20))",
    ]
    assert lake.dex.what_if(queries[1], table, text="message").indexes_used == ["what_if"]
    advice = lake.dex.advise(queries, budget=1e9)
    assert {one.definition["kind"] for one in advice} == {"search"}
    assert ["message"] in [one.definition.get("text") for one in advice]
    advice.create()
    for one in advice:
        for number in one.queries:
            lake.check(queries[number - 1], one.name)
