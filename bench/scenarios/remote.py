"""Lookups with the table and the home on S3."""

from __future__ import annotations

import statistics
from concurrent.futures import ThreadPoolExecutor

from bench.bucket import HOME, delayed_server, upload_table
from bench.engines import INDEX, Connection, iceberg_scan, indexed, stock
from bench.queries import Keys, Query, first_lookup, indexed_time, median_time, run_checked
from bench.report import duration
from bench.scenarios.context import Context
from lakedex import Lakedex
from testbed.proxy import Proxy
from testbed.seaweed import secret_sql

_RUNS = 10
_READERS = 16
_LOOKUPS_PER_READER = 50


def s3(context: Context) -> None:
    table, report = context.tables.wide(), context.report
    with delayed_server(context.scratch / "server") as (server, proxy):
        source, keys, secret = upload_table(server, table.root), Keys(range(table.rows)), secret_sql(proxy.port)
        scan = iceberg_scan(source)
        with indexed(HOME) as con:
            con.execute(f"{secret_sql(server.port)}; SET lakedex_batch_rows = {table.rows // _RUNS}")
            dex = Lakedex(con)
            dex.create_index(INDEX, source, keys="id", include=["name", "amount"])
            runs = dex.describe_index(INDEX).runs
        report.text(
            f"{table}, and an index of {runs} runs, on SeaweedFS behind a proxy that adds "
            f"{duration(proxy.delay_seconds)} to each request. The baseline is `iceberg_scan` without lakedex."
        )
        with stock() as plain, indexed(HOME) as con:
            baseline = median_time(plain.execute(secret), scan, keys.one)
            # A cache this small keeps the metadata but not the runs, as the default does for a large index.
            con.execute(f"{secret}; SET lakedex_cache_size = '8MB'")
            report.measured(
                "One key, warm, runs not cached", duration(indexed_time(con, scan, keys.one)), duration(baseline)
            )
            without, with_index = (_requests(proxy, each, scan, keys) for each in (plain, con))
            report.measured("Its requests, the most of three", str(with_index), baseline=str(without))
            _concurrently(context, con, scan, keys, "runs not cached")
            con.execute("RESET lakedex_cache_size")
            report.faster("One key, warm", baseline, indexed_time(con, scan, keys.one), 100)
            _concurrently(context, con, scan, keys, "warm")
            first = [first_lookup(each, scan, keys.one, secret)[0] for each in (None, HOME)]
            report.faster("First lookup", first[0], first[1], 20)


def _requests(proxy: Proxy, con: Connection, scan: str, keys: Keys) -> int:
    counts = []
    for _ in range(3):
        proxy.take_requests()
        run_checked(con, scan, keys.one())
        counts.append(len(proxy.take_requests()))
    return max(counts)


def _concurrently(context: Context, con: Connection, scan: str, keys: Keys, state: str) -> None:
    def read(cursor: Connection, queries: list[Query]) -> list[float]:
        return [run_checked(cursor, scan, query) for query in queries]

    work = [[keys.one() for _ in range(_LOOKUPS_PER_READER)] for _ in range(_READERS)]
    with ThreadPoolExecutor(_READERS) as pool:
        times = [each for some in pool.map(read, [con.cursor() for _ in work], work) for each in some]
    percentiles = statistics.quantiles(times, n=100)
    figures = f"{duration(percentiles[49])}, {duration(percentiles[98])}"
    context.report.measured(f"{_READERS} readers, {state}", figures)
