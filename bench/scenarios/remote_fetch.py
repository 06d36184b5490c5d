"""Whole rows of the events table on S3, beside Lance on the same server."""

from __future__ import annotations

import statistics
from collections.abc import Callable

from bench.bucket import HOME, delayed_server, upload_folder, upload_table
from bench.engines import iceberg_scan, indexed, stock
from bench.event_queries import INDEXES, EventKeys, build_key_index
from bench.peers.lance_copy import lance_copy
from bench.peers.readers import through_lance
from bench.queries import Fetch, Query, checked_time, require_index, through
from bench.report import duration, megabytes
from bench.scenarios.context import Context
from testbed.proxy import Forward, Proxy, Request, Response
from testbed.seaweed import REGION, SECRETS, secret_sql

_HEADER = ("", *(cell for work in ("A whole row", "A user's 8 rows") for cell in (work, "Requests", "Bytes")))
# The warm-up has as many, which is enough to meet most files.
_RUNS = 31


def fetch_s3(context: Context) -> None:
    table, report = context.tables.events(), context.report
    copy = lance_copy(table, *INDEXES)
    with delayed_server(context.scratch / "server") as (server, proxy):
        source, lance_address = upload_table(server, table.root), upload_folder(server, copy)
        scan, keys, secret = iceberg_scan(source), EventKeys(table.rows), secret_sql(proxy.port)
        with indexed(HOME) as con:
            con.execute(secret_sql(server.port))
            for key, next_query in (("event_id", keys.one), ("user_id", keys.user)):
                build_key_index(con, source, key)
                require_index(con, next_query().on(scan), INDEXES[key])
        report.text(f"{table}, on SeaweedFS behind a proxy that adds {duration(proxy.delay_seconds)} to each request.")

        def measure(label: str, fetch: Fetch, runs: int) -> None:
            cells = (cell for work in (keys.one, keys.user) for cell in _figures(proxy, label, fetch, work, runs))
            report.row(_HEADER, (label, *cells))

        with stock() as plain:
            measure("DuckDB", through(plain.execute(secret), scan), runs=1)
        measure("Lance B-tree", through_lance(lance_address, _lance_options(proxy)), _RUNS)
        with indexed(HOME) as con:
            measure("lakedex", through(con.execute(secret), scan), _RUNS)


def _lance_options(proxy: Proxy) -> dict[str, str]:
    return {
        "aws_endpoint": f"http://127.0.0.1:{proxy.port}",
        "aws_region": REGION,
        "aws_access_key_id": "owner",
        "aws_secret_access_key": SECRETS["owner"],
        "aws_virtual_hosted_style_request": "false",
        "allow_http": "true",
    }


def _figures(proxy: Proxy, label: str, fetch: Fetch, next_query: Callable[[], Query], runs: int) -> tuple[str, ...]:
    """The medians of the time, the requests and the bytes, after as many runs to warm up."""
    sizes: list[int] = []

    def count(_: Request, forward: Forward) -> Response:
        response = forward()
        sizes.append(len(response.body))
        return response

    proxy.rule, samples = count, []
    for _ in range(2 * runs):
        sizes.clear()
        samples.append((checked_time(label, fetch, next_query()), len(sizes), sum(sizes)))
    seconds, requests, size = map(statistics.median, zip(*samples[runs:], strict=True))
    return duration(seconds), f"{requests:,.0f}", megabytes(size)
