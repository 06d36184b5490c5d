"""Queries on a table whose index is fresh."""

from __future__ import annotations

from bench.engines import INDEX, Connection, build_index, iceberg_scan, indexed, lakedex_scan, stock
from bench.iceberg import newest_metadata
from bench.queries import Keys, Query, alternating, first_lookup, indexed_time, median_time, same_rows
from bench.report import duration
from bench.rows import FIRST_DAY, amounts_of, midnight
from bench.scenarios.context import Context
from lakedex import Lakedex
from lakedex._arguments import literal

_MUST = {
    "wide": {"One key": 500, "100 keys": 50, "0.1% range": 200, "`SELECT *` by one key": 50, "first": 20},
    "tall": {"One key": 150, "100 keys": 50, "0.1% range": 200, "`SELECT *` by one key": 8, "first": 5},
}


def lookup(context: Context, shape: str) -> None:
    table, report, must = context.table(shape), context.report, _MUST[shape]
    official, ours = iceberg_scan(newest_metadata(table.root)), lakedex_scan(table.root)
    keys = Keys(range(table.rows))
    works = {
        "One key": keys.one,
        "100 keys": keys.hundred,
        "0.1% range": keys.range,
        "`SELECT *` by one key": keys.whole_row,
    }
    report.text(f"{table}. The baseline is `iceberg_scan` without lakedex.")
    with stock() as plain, indexed(context.home) as con:
        build_index(con, table.root)
        with report.details():  # The docs have these queries beside the peers.
            for work, next_query in works.items():
                baseline = median_time(plain, official, next_query)
                for name, source in (("lakedex_scan", ours), ("iceberg_scan", official)):
                    report.faster(f"{work}, `{name}`", baseline, indexed_time(con, source, next_query), must[work])
        whole_row = keys.whole_row().on(official)
        same_rows(plain, con, whole_row, whole_row)
        first = [first_lookup(home, official, keys.one)[0] for home in (None, context.home)]
        report.faster("First lookup", first[0], first[1], must["first"])
        _unserved(context, plain, con, official)


def days(context: Context) -> None:
    table, span = context.tables.days(), 30
    visits, users = table.visits, Keys(range(table.visits.users))
    official = iceberg_scan(newest_metadata(table.root))

    def next_query() -> Query:
        (user,) = users.draw(1)
        first = user % (table.days - span)
        return Query(
            f"user_id = '{visits.user_ids[user]}' AND ts >= TIMESTAMP '{midnight(FIRST_DAY + first)}' "
            f"AND ts < TIMESTAMP '{midnight(FIRST_DAY + first + span)}'",
            lambda: [(amount,) for amount in amounts_of(visits.serials_of(user, first, span)).tolist()],
            select="ts, amount",
            checked=("amount",),
        )

    context.report.text(
        f"{table}, partitioned into {table.days} days. Each of {visits.users:,} UUID strings recurs every day. "
        "The baseline is `iceberg_scan` without lakedex."
    )
    with stock() as plain, indexed(context.home) as con:
        Lakedex(con).create_index(INDEX, table.root, keys="user_id", include=["ts", "amount"])
        baseline = median_time(plain, official, next_query)
        for name, source in (("lakedex_scan", lakedex_scan(table.root)), ("iceberg_scan", official)):
            elapsed = indexed_time(con, source, next_query)
            with context.report.details(when=source != official):
                context.report.faster(f"One user in {span} days, `{name}`", baseline, elapsed, 50)


def _unserved(context: Context, plain: Connection, con: Connection, official: str) -> None:
    sql = f"SELECT sum(c1) FROM {official}"
    without, loaded = alternating(plain, con, sql, sql, runs=7)
    context.report.within("A query that no index serves", without, loaded, 1.1)
    other = literal(context.scratch / "other.parquet")
    plain.execute(f"COPY (FROM range(100)) TO {other}")
    sql = f"FROM read_parquet({other}) WHERE range = 7"
    without, loaded = alternating(plain, con, sql, sql, runs=301)
    added = loaded - without
    context.report.target(
        "A query on a table with no index",
        duration(without),
        duration(loaded),
        f"{added * 1000:+.2f} ms",
        "≤+0.5 ms",
        added <= 0.0005,
    )
