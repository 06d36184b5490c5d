"""Filters as people write them find the same rows through an index as without one, and read little of it."""

import random
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal

import duckdb
import pytest

from support import ANY, Table, literal

ROWS = 30_000
START = datetime(2024, 3, 1)
COLUMNS = {
    "id": "long",
    "email": "string",
    "ts": "timestamp",
    "seen": "timestamptz",
    "day": "date",
    "price": "decimal(12, 2)",
    "n": "long",
}
KEYS = {"by_id": "id", "by_email": "email", "by_ts": "ts", "by_seen": "seen", "by_day": "day", "by_price": "price"}
ZONES = ["UTC", "America/New_York", "Australia/Lord_Howe", "Asia/Kathmandu"]


def rows_of(numbers):
    times = [START + timedelta(minutes=15 * n) for n in numbers]
    return {
        "id": numbers,
        "email": [f"Añn_{n}%#Example.com" for n in numbers],
        "ts": times,
        "seen": [time.replace(tzinfo=timezone.utc) for time in times],
        "day": [date(1990, 1, 1) + timedelta(days=n) for n in numbers],
        "price": [Decimal(n) / 100 for n in numbers],
        "n": [n % 7 for n in numbers],
    }


@pytest.fixture(scope="module")
def table(tmp_path_factory, module_lake):
    made = Table(tmp_path_factory.mktemp("spellings"), COLUMNS)
    made.append(*(rows_of([*range(part, ROWS, 3)]) for part in range(3)), {"id": [2**53 + 1], "n": [1]}, {"n": [2]})
    for name, key in KEYS.items():
        module_lake.create(name, made, [key], ["n"])
    module_lake.create("by_lower", made, ["lower(email)"], ["email", "n"])
    return made


@pytest.fixture
def lake(module_lake):
    yield module_lake
    module_lake.set(only=[])
    in_zone(module_lake, "UTC")


def in_zone(lake, zone):
    for con in (lake.con, lake.plain):
        con.execute(f"SET TimeZone = {literal(zone)}")


def assert_looked_up(lake, table, index, where, **expectations):
    lake.set(only=[index])
    lake.check(table, where, "n", uses=index, reads=0, **expectations)
    run = lake.explain(f"SELECT n FROM {table.scan()} WHERE {where}", profile=True)
    whole = lake.explain(f"SELECT n, {KEYS.get(index, 'email')} FROM {table.scan()} WHERE n >= 0", profile=True)
    assert run.bytes_read < whole.bytes_read / 5, where


@pytest.mark.parametrize(
    ("index", "where"),
    [
        ("by_id", "id = 7919::DOUBLE"),
        ("by_id", "id::FLOAT IN (7919, 7920.5)"),
        ("by_id", "id = 9007199254740992::DOUBLE"),
        ("by_id", "id BETWEEN 7918.5 AND 7921.25"),
        ("by_id", "id > 7918.5::DOUBLE AND id < 7921::DOUBLE"),
        ("by_id", "id::VARCHAR = '7919'"),
        ("by_id", "id::VARCHAR IN ('7919', '07920', 'none', '8', '9', '10', '11')"),
        ("by_id", "id::DOUBLE::VARCHAR = '7919.0' AND id::HUGEINT < 8000 AND id > 7000"),
        ("by_price", "price = 79.19::DOUBLE"),
        ("by_price", "price::INTEGER = 79"),
        ("by_price", "price = 79.190"),
        ("by_email", "email GLOB 'Añn_7919%#*'"),
        ("by_email", r"email GLOB 'Añn\_791[0-9]%#Example.co?'"),
        ("by_email", r"email LIKE 'Añn\_7919\%%' ESCAPE '\'"),
        ("by_email", "email LIKE 'Añn!_7919!%#Example.com' ESCAPE '!'"),
        ("by_email", "left(email, 8) = 'Añn_7919' OR substr(email, 1, 8) = 'Añn_7920'"),
        ("by_lower", r"email ILIKE 'AÑN\_7919\%#example.COM' ESCAPE '\'"),
        ("by_lower", "email ILIKE 'AÑN!_791_!%%' ESCAPE '!'"),
        ("by_day", "day::VARCHAR = '2001-02-03'"),
        ("by_day", "day BETWEEN TIMESTAMP '2001-02-03 12:00' AND TIMESTAMP '2001-02-05 12:00'"),
        ("by_ts", "ts::DATE = '2024-05-05'"),
        ("by_ts", "ts = TIMESTAMP_NS '2024-05-05 10:15:00'"),
    ],
)
def test_a_filter_is_looked_up(lake, table, index, where):
    assert_looked_up(lake, table, index, where)


def test_a_lower_case_key_serves_ilike_and_equality(lake, new_table):
    table = new_table({"email": "string", "n": "long"}, "mixed")
    names = ["ÉVA", "éva", "Éva", "İz", "iz", "\u017f", "S", "K", "k"]
    table.append({"email": names + [f"Other{n}" for n in range(ROWS)], "n": range(ROWS + len(names))})
    lake.create("folded", table, ["lower(email)"], ["n"])
    for where in ["email ILIKE 'éVa'", "email ILIKE 'İ_'", "email ILIKE 's'", "email ILIKE 'K%'", "email = 'Éva'"]:
        lake.check(table, where, uses="folded")
    lake.check(table, "email IN ('Éva', 'OTHER7', 'Other8')", uses="folded", count=2)


@pytest.mark.parametrize("zone", ZONES)
def test_times_with_and_without_a_zone_meet_where_the_clocks_change(lake, table, zone):
    in_zone(lake, zone)
    for day in ("2024-03-10 07:00", "2024-11-03 05:30", "2024-04-06 15:00", "2024-10-05 15:30"):
        instant, local = f"TIMESTAMPTZ '{day}:00+00'", f"TIMESTAMP '{day[:10]} 01:30'"
        near = f"BETWEEN {instant} - INTERVAL 1 HOUR AND {instant} + INTERVAL 45 MINUTE"
        assert_looked_up(lake, table, "by_ts", f"ts {near}")
        lake.check(table, f"ts = {instant} OR ts = {instant} + INTERVAL 1 HOUR", "n", uses="by_ts")
        assert_looked_up(lake, table, "by_seen", f"seen::TIMESTAMP = {local} OR seen::DATE = '{day[:10]}'::DATE + 2")
    assert_looked_up(
        lake,
        table,
        "by_day",
        "day > TIMESTAMPTZ '2001-02-03 12:00:00+00' AND day < TIMESTAMPTZ '2001-02-06 00:00:00+00'",
    )


@pytest.mark.parametrize(
    ("index", "where"), [("by_seen", "renamed::DATE = '2024-05-05'"), ("by_id", "id::DECIMAL(17) = 7919")]
)
def test_a_cast_that_may_fail_is_looked_up_through_a_view(lake, table, index, where):
    in_zone(lake, "America/New_York")
    sql = f"SELECT n FROM (SELECT id, seen AS renamed, n FROM @t) WHERE {where}"
    lake.set(only=[index])
    plan = lake.check_query(table, sql, uses=index)
    assert plan.bytes < plan.bytes_without / 5


def test_now_bounds_a_plain_time(lake, table):
    shift = datetime.now(timezone.utc).replace(tzinfo=None) - datetime(2024, 6, 1, 0, 7)
    since = f"now() - INTERVAL {int(shift.total_seconds())} SECOND"
    assert_looked_up(lake, table, "by_ts", f"ts > {since} AND ts < {since} + INTERVAL 1 HOUR", count=4)


def test_random_casts_and_bounds_lose_no_row(lake, table):
    dice = random.Random(20)
    numbers = ["-1e300", "'nan'", "'inf'", "0.5", "79.185", "299.99", "9007199254740993", "7919", "1e19"]
    times = ["'infinity'", "'-infinity'", "'2024-03-10 02:30'", "'2024-11-03 01:30'", "'2001-02-03'", "'2024-05-05'"]
    casts = {
        "id": (["DOUBLE", "FLOAT"], numbers),
        "price": (["DOUBLE", "FLOAT", "DECIMAL(20, 1)", "DECIMAL(20, 5)", "INTEGER"], numbers),
        **{name: (["DATE", "TIMESTAMP", "TIMESTAMPTZ", "TIMESTAMP_NS"], times) for name in ("ts", "seen", "day")},
    }
    lake.plain.register("rows", table.rows())
    lake.set(force=True)
    compared = 0
    try:
        for _ in range(300):
            in_zone(lake, dice.choice(ZONES))
            column = dice.choice([*casts])
            kind, value = map(dice.choice, casts[column])
            operator = dice.choice(["=", "<", "<=", ">", ">=", "<>"])
            where = f"TRY_CAST({column} AS {kind}) {operator} TRY_CAST({value} AS {kind})"
            query = f"SELECT count(*), sum(n) FROM {{}} WHERE {where}"
            try:
                expected = lake.plain.execute(query.format("(FROM rows OFFSET 0)")).fetchall()
            except duckdb.ConversionException:  # some of DuckDB's casts of infinity
                continue
            compared += 1
            assert lake.con.execute(query.format(table.scan())).fetchall() == expected, where
        assert compared > 250
        lake.check(table, "TRY_CAST(id AS TINYINT) IS NULL", "count(*)", uses=ANY)
        lake.check(table, "id::DOUBLE < 3", "count(*)", uses="by_id")
    finally:
        lake.set(force=False)


class TestSeveralIndexes:
    @pytest.fixture
    def both(self, lake, new_table):
        table = new_table({"id": "long", "email": "string", "n": "long"}, "both")
        table.append(
            *(
                {key: rows[key] for key in ("id", "email", "n")}
                for rows in map(rows_of, ([*range(k, 9000, 3)] for k in range(3)))
            )
        )
        names = "two_id", "two_email"
        lake.create(names[0], table, ["id"], ["email", "n"], replace=True)
        lake.create(names[1], table, ["email"], ["id", "n"], replace=True)
        return table, names

    def test_an_or_needs_no_data_file_and_repeats_no_row(self, lake, both):
        table, names = both
        where = "id BETWEEN 10 AND 20 OR email LIKE 'Añn!_1_!%%' ESCAPE '!' AND n > 1 OR id = 8000"
        lake.check(table, where, uses=names, reads=0, count=12)
        table.delete("id", [11])
        table.delete("id", [12], "equality")
        table.append({"id": [13, 9001], "email": ["Añn_13%#", "Añn_14%#"], "n": [5, 5]})
        lake.check(table, where, uses=names, reads=1, count=12)
        for name in names:
            lake.refresh(name)
            lake.check(table, where, uses=names, count=12)

    @pytest.mark.parametrize("hint", ["", "NOT MATERIALIZED"])
    def test_each_use_of_a_cte_takes_its_own_index(self, lake, both, hint):
        table, names = both
        cte = f"WITH t AS {hint} (SELECT id, email, n + 1 AS m FROM @t)"
        union = "SELECT m FROM t WHERE id = 7 UNION ALL SELECT m FROM t WHERE email = 'Añn_8%#Example.com'"
        lake.check_query(table, f"{cte} {union}", uses=names, reads=0, count=2)
        join = "SELECT b.email FROM t a JOIN t b ON b.id = a.m WHERE a.email = 'Añn_8%#Example.com'"
        lake.check_query(table, f"{cte} {join}", uses=names, reads=0, count=1)
        assert lake.indexes_run(f"{cte} {join}".replace("@t", table.scan())) == sorted(names)

    def test_a_cte_that_one_use_reads_whole_is_computed_once(self, lake, new_table):
        table = new_table({"id": "long", "n": "long"}, "once")
        table.append({"id": range(5000), "n": range(5000)})
        lake.create("once", table, ["id"])
        sql = "WITH t AS (FROM @t) SELECT sum(n) FROM t UNION ALL SELECT n FROM t WHERE id = 7"
        plan = lake.check_query(table, sql, uses=None, reads=1).plan
        ran = lake.con.execute(f"EXPLAIN {sql.replace('@t', table.scan())}").fetchone()[1]
        assert all("CTE SCAN" in text.upper().replace("_", " ") for text in (plan, ran))


@pytest.mark.parametrize(
    ("sql", "words"),
    [
        ("SELECT email FROM @t WHERE abs(id) = 7", "'abs' stands between"),
        ("SELECT n FROM @t WHERE abs(id) = 7", "'abs' stands between"),
        ("SELECT email FROM @t WHERE id = 7 OR n = 3", "an OR needs an index for each"),
        ("SELECT email FROM @t WHERE id::BOOLEAN", "the cast to BOOLEAN"),
        ("SELECT email FROM (FROM @t ORDER BY n LIMIT 500) WHERE id = 7", "only above a LIMIT"),
        ("SELECT email FROM @t QUALIFY row_number() OVER (ORDER BY n) > 1 AND id = 7", "only above a window"),
        ("SELECT email FROM @t LEFT JOIN (VALUES (7, 1)) v(k, w) ON id = k WHERE w IS NULL", "without a match"),
        ("SELECT email FROM @t JOIN range(20000) ON id = range", "too many rows from the other side"),
        ("SELECT id, n FROM @t WHERE email = 'Añn_8%#Example.com'", "The query uses 'by_email' instead"),
    ],
)
def test_why_not_names_the_obstacle(lake, table, sql, words):
    (reason,) = (one for one in lake.call("why_not", sql.replace("@t", table.scan())) if one.index == "by_id")
    assert reason.code == "NO_KEY_FILTER"
    assert words in reason.message
