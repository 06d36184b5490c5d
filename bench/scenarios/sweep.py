"""Whether the planner picks the better of the index and the scan, however many rows match."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial

from bench.engines import Connection, iceberg_scan, indexed
from bench.event_queries import INDEXES, TWO_COLUMNS, EventKeys, build_key_index
from bench.iceberg import newest_metadata
from bench.queries import Query, require_index, run_checked
from bench.report import duration, times
from bench.scenarios.context import Context
from lakedex import Lakedex

_MATCHES = [10**power for power in range(7)]
_SELECTS = {"Two columns": TWO_COLUMNS, "Whole rows": "*"}
_SETTINGS = {"default": "", "forced": "SET lakedex_force = true", "off": "SET lakedex_enabled = false"}
_HEADER = ("Matches", *(cell for name in _SELECTS for cell in (name, "Forced", "Off")))
_BUDGET_SECONDS = 2.0
_MOST_ROUNDS = 15
_CLOSE = 1.3


def sweep(context: Context) -> None:
    table, report = context.tables.events(), context.report
    metadata, keys = newest_metadata(table.root), EventKeys(table.rows)
    scan, results = iceberg_scan(metadata), {}
    report.text(f"{table}. Each query asks for a range of `user_id`, with the default plan, the index and the scan.")
    with indexed(context.home) as con, ExitStack() as cursors:
        build_key_index(con, metadata, "user_id")
        ways = {way: cursors.enter_context(con.cursor()) for way in _SETTINGS}
        for way, cursor in ways.items():
            cursor.execute(f"SET enable_progress_bar = false; {_SETTINGS[way]}")
            run_checked(cursor, scan, keys.user())
        for matches in (count for count in _MATCHES if count <= table.rows_per_file):
            cells: list[str] = []
            for name, select in _SELECTS.items():
                seconds = _times(ways, scan, partial(keys.users, matches, select))
                results[f"{name}, {matches:,} matching"] = min(seconds["forced"], seconds["off"]), seconds["default"]
                cells += map(duration, seconds.values())
            report.row(_HEADER, (f"{matches:,}", *cells))
    with report.details():
        for work, (better, default) in results.items():
            report.within(work, better, default, 1.1)
    worst = max(default / better for better, default in results.values())
    report.measured("The default plan beside the better one, at worst", times(worst))


def _times(ways: dict[str, Connection], scan: str, next_query: Callable[[], Query]) -> dict[str, float]:
    """The least time of each way. One that has the default's plan takes the default's time."""
    sql = next_query().on(scan)
    require_index(ways["forced"], sql, INDEXES["user_id"])
    plans = {"default": _plan(ways["default"], sql), "forced": _plan(ways["forced"], sql), "off": None}
    least = {way: float("inf") for way in ways if way == "default" or plans[way] != plans["default"]}
    deadline = time.perf_counter() + _BUDGET_SECONDS
    for done in range(_MOST_ROUNDS):
        for way in least:
            least[way] = min(least[way], run_checked(ways[way], scan, next_query()))
        best, second, *_ = sorted(least.values())
        # Slow queries get a second round only if noise could decide between them.
        if time.perf_counter() > deadline and (done > 0 or second > _CLOSE * best):
            break
    return {way: least.get(way, least["default"]) for way in ways}


def _plan(con: Connection, sql: str) -> str | None:
    """None for the scan."""
    explanation = Lakedex(con).explain(sql)
    return explanation.plan if explanation.indexes_used else None
