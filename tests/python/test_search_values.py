"""The search index finds values within lists, maps, structs, JSON and VARIANT, as people write their queries."""

import json
import random

import pytest

from support import ANY, literal
from support.searched import Searched

NESTED = """
    SELECT range AS id, 'k' || range AS key,
           CASE range % 10 WHEN 0 THEN NULL WHEN 5 THEN [] ELSE ['t' || range % 3, 'c' || range, NULL] END AS tags,
           [range::INT, -range::INT] AS numbers,
           [[range / 4], [], NULL] AS reals,
           CASE WHEN range % 7 > 0 THEN MAP {'email': [{'id': 'u' || range, 'main': true}], 'm' || range: []} END
             AS ids,
           {'os': 'os' || range, 'at': DATE '2020-01-01' + range::INT, 'price': (range / 8)::DECIMAL(30, 3),
            'uuid': md5(range::VARCHAR)::UUID, 'wait': to_days(range::INT), 'bytes': encode('b' || range)} AS device,
           json_object('who', json_object('id', 'j' || range, 'n', range + 5000),
                       'tags', ['x' || range])::VARCHAR AS doc,
           {'who': 'v' || range, 'n': range + 5000, 'minus': range * -100,
            'list': ['w' || range]}::VARIANT AS loose
    FROM range(400)"""
KEYS = ["key", "tags", "numbers", "reals", "ids", "device", "doc", "loose"]


@pytest.fixture(scope="module")
def nested(module_lake, tmp_path_factory):
    return Searched(module_lake, tmp_path_factory.mktemp("nested") / "t", NESTED, keys=KEYS)


@pytest.mark.parametrize(
    "sql",
    [
        "key = 'k17'",
        "key IN ('k17', 'k21', NULL)",
        "key IN ('k17', 'k21', 'k25', 'k29', 'k33', 'k37', 'absent')",
        "list_contains(tags, 'c17')",
        "array_contains(tags, 'c17') = true",
        "'c17' IN tags",
        "list_contains(coalesce(tags, []), 'c17')",
        "'c17' = ANY(tags)",
        "list_has_any(tags, ['c17', 'c21', NULL])",
        "['c17', 'none'] && tags",
        "list_has_all(tags, ['c17', 't2'])",
        "tags @> ['c17']",
        "['c17'] <@ tags",
        "tags[2] = 'c17'",
        "tags[-2] IN ('c17', 'c21', 'a', 'b', 'c', 'd', 'e')",
        "tags = ['t2', 'c17', NULL]",
        "list_position(tags, 'c17') > 0",
        "list_position(tags, 'c17') IS NOT NULL",
        "len(list_filter(tags, lambda x: x = 'c17')) > 0",
        "len(list_filter(tags, lambda x, i: x = 'c17' AND i = 2 AND key <> x)) = 1",
        "[x FOR x IN tags IF x IN ('c17', 'c21')] <> []",
        "list_filter(tags, lambda x: x = 'c17')[1] IS NOT NULL",
        "list_bool_or(list_transform(tags, lambda x: x = 'c17'))",
        "list_contains(list_transform(tags, lambda x: x = 'c17'), true)",
        "list_contains(numbers, -17)",
        "list_contains(numbers, 17::BIGINT)",
        "list_contains(flatten(reals), 4.25)",
        "reals[1][1] = 4.25",
        "ids['email'][1].id = 'u17'",
        "list_contains(list_transform(ids['email'], lambda x: x.id), 'u17')",
        "list_contains(ids['email'], {'id': 'u17', 'main': true})",
        "len(list_filter(map_values(ids), lambda l: len(list_filter(l, lambda x: x.id = 'u17')) > 0)) > 0",
        "map_contains(ids, 'm17')",
        "list_contains(map_keys(ids), 'm17')",
        "device.os = 'os17'",
        "device.at = DATE '2020-01-18'",
        "device.price = 2.125",
        "device.uuid = md5('17')::UUID",
        "device.bytes = 'b17'::BLOB",
        "doc->'who'->>'id' = 'j17'",
        "(doc->>'$.who.id') IN ('j17', 'j21')",
        "json_extract_string(doc, '/tags/0') = 'x17'",
        "json_extract_string(doc, '$.who.n') = '5017'",
        "(doc->>'$.who.n')::INT = 5017",
        "json_extract(doc, '$.who.n') = 5017",
        "json_extract(doc, '$.who.id') = '\"j17\"'",
        "doc::JSON->>'$.tags[0]' = 'x17'",
        "list_contains(doc->>'$.tags[*]', 'x17')",
        "list_contains((doc->'tags')::VARCHAR[], 'x17')",
        "loose.who::VARCHAR = 'v17'",
        "loose.n::BIGINT = 5017",
        "loose.who = 'v17'",
        "loose.n = 5017::BIGINT",
        "loose.minus = -1700::BIGINT",
        "list_contains(loose.list::VARCHAR[], 'w17')",
        "list_contains(tags, 'c17') OR ids['email'][1].id = 'u25'",
        "list_contains(tags, 't2') AND (key = 'k17' OR device.os = 'os29')",
        "SELECT id, x FROM @t, unnest(tags) u(x) WHERE x = 'c17'",
        "SELECT id FROM (SELECT id, unnest(tags) AS x FROM @t) WHERE x IN ('c17', 'c21')",
        "SELECT id FROM @t, LATERAL (SELECT unnest(ids['email']) AS x) WHERE x.id = 'u17'",
        "SELECT id FROM @t WHERE EXISTS (FROM unnest(ids['email']) u(x) WHERE x.id = 'u17')",
        "SELECT id FROM @t, unnest(map_values(ids)) a(l), unnest(l) b(x) WHERE x.id = 'u17'",
        "SELECT id FROM @t WHERE 'c17' IN (SELECT unnest(tags))",
    ],
)
def test_each_spelling_reads_one_file_of_four(nested, sql):
    assert len(nested.check(sql).data_files) == 1


@pytest.mark.parametrize(
    "sql",
    [
        "NOT list_contains(tags, 'c17')",
        "list_contains(tags, 'c17') IS NOT TRUE",
        "list_contains(tags, 'c17') OR id = 3",
        "tags[2] > 'c17'",
        "tags[3] IS NULL",
        "tags[3] IS NOT DISTINCT FROM NULL",
        "tags = []",
        "list_has_all(tags, [])",
        "list_filter(tags, lambda x: x = 'c17') IS NOT NULL",
        "list_filter(tags, lambda x: x = 'c17') = []",
        "len(list_filter(tags, lambda x: x = 'c17')) >= 0",
        "len(list_filter(tags, lambda x, i: i = 2)) > 0",
        "list_contains(list_transform(tags, lambda x: 'other'), 'other')",
        "list_contains(list_transform(tags, lambda x: upper(x)), 'C17')",
        "list_contains(list_append(tags, 'more'), 'more')",
        "tags[2][1] = 'c'",
        "tags[2] COLLATE NOCASE = 'C17'",
        "list_contains(numbers::VARCHAR[], '17')",
        "device.wait = INTERVAL 17 DAYS",
        'doc->>\'$\' = \'{"who":{"id":"j17","n":5017},"tags":["x17"]}\'',
        "doc->>'tags' = '[\"x17\"]'",
        "SELECT id FROM @t WHERE NOT EXISTS (FROM unnest(tags) u(x) WHERE x = 'c17')",
        "SELECT id, 'c17' = ANY(tags) FROM @t",
        "SELECT id FROM @t WHERE 'c17' = ANY(tags) OR id = 3",
        "SELECT id, x FROM @t LEFT JOIN LATERAL (FROM unnest(tags) u(x) WHERE x = 'c17') ON true",
        "SELECT n FROM (SELECT row_number() OVER (ORDER BY id) AS n, unnest(tags) AS x FROM @t) WHERE x = 'c17'",
        "SELECT id FROM @t WHERE (SELECT count(*) FROM unnest(tags) u(x) WHERE x = 'c17') = 0",
        "WITH w AS MATERIALIZED (FROM @t) SELECT (SELECT count(*) FROM w) FROM w, unnest(tags) u(x) WHERE x = 'c17'",
    ],
)
def test_what_needs_no_value_reads_the_table(nested, sql):
    nested.check(sql, uses=None)


def test_a_join_gives_keys(nested):
    sql = f"SELECT id FROM {nested.scan} JOIN (VALUES ('k17'), ('k21')) other(k) ON key = k"
    nested.check(sql.replace(nested.scan, "@t"))
    assert nested.lake.indexes_run(sql) == ["i"]


def test_an_absent_value_reads_no_file(nested):
    assert nested.check("list_contains(tags, 'absent')", may_be_empty=True).data_files == []


def test_a_path_narrows_a_key(lake, tmp_path):
    table = Searched(lake, tmp_path / "t", NESTED, keys=["device.os", "ids['email']"])
    for where in ("device.os = 'os17'", "ids['email'][1].id = 'u17'"):
        assert len(table.check(where).data_files) == 1
    table.check("device.price = 2.125", uses=None)
    table.check("map_contains(ids, 'm17')", uses=None)
    assert table.why_not("device.price = 2.125") == {"i": "NO_KEY_FILTER"}


NUMBERS = """5 5.0 5e0 0.5E1 50e-1 4.5 5.4 4.99999999999999999999 -5 -0 0.0 -0.0 1e-999 1e999 0.1 1e2 1
    100000000000000000000
    9007199254740993 9007199254740993.4 9223372036854775807 18446744073709551615 1.7976931348623157e308 NaN -Infinity
    true false null""".split()  # noqa: SIM905
TEXTS = [
    *NUMBERS, " 5 ", "+5", "5.", ".5", "0x5", "0b101", "0_5", "05", "-", "", "é", "😀", 'a"b', "a\\b", "a\nb", "a/b",
    '"5"', '{"a": "é"}', "[5]", "[oops",
]  # fmt: skip


def test_json_in_any_spelling(lake, tmp_path):
    scalars = NUMBERS + [json.dumps(text, ensure_ascii=escapes) for text in TEXTS for escapes in (True, False)]
    shapes = ['{{"a":{}}}', ' \n{{ "b": null, "\\u0061": {}, }}', '{{"a":{0},"a":{0}}}']
    documents = [shape.format(scalar) for scalar in [*scalars, '"a\\/b"'] for shape in shapes]
    values = ", ".join(f"({id_}, {literal(doc)})" for id_, doc in enumerate(documents))
    table = Searched(lake, tmp_path / "t", f"FROM (VALUES {values}) v(id, doc)", keys=["doc"])
    forms = ["doc->>'a'", "(doc->'a')::VARCHAR", "json_value(doc, 'a')"]
    forms += [
        f"TRY_CAST(doc{arrow}'a' AS {kind})" for arrow in ("->", "->>") for kind in ("BIGINT", "DOUBLE", "UBIGINT")
    ]
    forms += ["TRY_CAST(doc->>'a' AS JSON)->>'a'", "TRY_CAST(doc->>'a' AS JSON)->>0"]
    for form in forms:
        found = f"SELECT DISTINCT ({form})::VARCHAR, typeof({form}) FROM {table.scan} WHERE ({form}) IS NOT NULL"
        for text, kind in lake.plain.execute(found).fetchall():
            is_served = text not in ("null", "nan", "-nan", "inf", "-inf") and not text.startswith(("{", "["))
            table.check(f"({form}) = {literal(text)}::{kind}", uses="i" if is_served else ANY)


def test_a_variant_of_any_type(lake, tmp_path):
    values = ["5", "5.0::DOUBLE", "5.40", "'5'", "true", "0.1::FLOAT", "DATE '2020-01-01'", "'2020-01-01'", "NULL"]
    values += ["md5('')::UUID", "'five'::BLOB", "'five'", "'nan'::DOUBLE"]
    rows = " UNION ALL ".join(f"SELECT {id_} AS id, {{'a': {one}}}::VARIANT AS v" for id_, one in enumerate(values))
    table = Searched(lake, tmp_path / "t", rows, files=len(values), keys=["v"])
    for form in ("v.a::VARCHAR", "TRY_CAST(v.a AS INT)"):
        for (value,) in lake.plain.execute(
            f"SELECT DISTINCT {form} AS x FROM {table.scan} WHERE x IS NOT NULL"
        ).fetchall():
            table.check(f"{form} = {literal(value) if isinstance(value, str) else value}")


@pytest.mark.parametrize("seed", range(3))
def test_random_conditions(lake, tmp_path, seed):
    """Some values are in so many rows that the index lists none."""
    rng = random.Random(seed)
    value = f"nullif(pow(hash(range, {seed}, {{}}) % 1000 / 1000, 8) * 300 // 1, 3)::INT".format
    rows = f"""SELECT range AS id, {value(0)} AS n, [{value(1)}, {value(2)}][:range % 3] AS l,
               MAP {{range % 2: {{'a': [{value(3)}]}}}} AS m, json_object('a', {value(4)}) AS j FROM range(6000)"""
    table = Searched(lake, tmp_path / "t", rows, files=2, keys=["n", "l", "m", "j"])
    tests = ["n = {}", "n IN ({}, 7)", "{} IN l", "l[2] = {}", "l && [{}, 9]", "m[1].a[1] = {}", "(j->>'a') = '{}'"]
    tests += ["n < {}", "NOT {} IN l"]

    def condition(depth):
        if depth == 0 or rng.random() < 0.2:
            return rng.choice(tests).format(int(rng.random() ** 4 * 40))
        return f"({condition(depth - 1)} {rng.choice(['AND', 'OR'])} {condition(depth - 1)})"

    plans = []
    for _ in range(40):
        lake.set(force=rng.random() < 0.7)
        plans.append(table.check(condition(3), uses=ANY, may_be_empty=True))
    assert sum(bool(plan.indexes_used) for plan in plans) >= 10
