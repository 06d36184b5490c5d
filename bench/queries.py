"""Queries that know their answers, and their timing."""

from __future__ import annotations

import random
import statistics
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from bench.engines import INDEX, BenchError, Connection, timed
from bench.new_process import run_in_new_process
from bench.rows import ID_SPACE, amounts_of, ids_of, names_of, serial_range, serials_of
from lakedex import Lakedex

Row: TypeAlias = tuple[Any, ...]

_BUDGET_SECONDS = 2.0
_MIN_RUNS, _MAX_RUNS = 3, 101
NEW_PROCESSES = 5


@dataclass(frozen=True)
class Query:
    where: str
    answer: Callable[[], list[Row] | pa.Table]
    """The values of `checked` in the matching rows. Or a table of all selected columns, which `checked` can sort."""
    select: str = "name, amount"
    checked: tuple[str, ...] = ("name", "amount")

    def on(self, source: str) -> str:
        return f"SELECT {self.select} FROM {source} WHERE {self.where}"

    def check(self, source: str, result: pa.Table | list[Row]) -> None:
        expected = self.answer()
        if isinstance(expected, pa.Table):
            order = [(name, "ascending") for name in self.checked]
            result, expected = pa.table(result).cast(expected.schema).sort_by(order), expected.sort_by(order)
        else:
            if isinstance(result, pa.Table):
                result = list(zip(*(result[name].to_pylist() for name in self.checked), strict=True))
            result, expected = sorted(result), sorted(expected)
        if result != expected:
            raise BenchError(
                f"Wrong answer to {self.on(source)}\n"
                f"{len(result)} rows, starting {result[:3]}; expected {len(expected)}, starting {expected[:3]}"
            )


class Keys:
    """Makes queries on a table of `keyed_rows`. No key is asked twice until all have been."""

    def __init__(self, serials: Sequence[int], seed: int = 0) -> None:
        self._serials = serials
        self._asked: set[int] = set()
        self._random = random.Random(seed)

    def draw(self, count: int) -> list[int]:
        if len(self._asked) + count > len(self._serials):
            self._asked.clear()
        drawn: list[int] = []
        while len(drawn) < count:
            if (serial := self._random.choice(self._serials)) not in self._asked:
                self._asked.add(serial)
                drawn.append(serial)
        return drawn

    def one(self) -> Query:
        return by_key(self.draw(1)[0])

    def whole_row(self) -> Query:
        query = self.one()
        return Query(query.where, query.answer, select="*")

    def hundred(self) -> Query:
        serials = self.draw(100)
        return Query(f"id IN ({', '.join(map(str, ids_of(np.array(serials))))})", lambda: _rows(serials))

    def range(self) -> Query:
        """A thousandth of the ids. The table must have all serial numbers from 0 on."""
        width = ID_SPACE // 1000
        low = self._random.randrange(ID_SPACE - width)

        def answer() -> list[Row]:
            serials = serials_of(serial_range(low, width))
            return _rows(serials[serials < len(self._serials)])

        return Query(f"id >= {low} AND id < {low + width}", answer)


def by_key(serial: int, raised_by: int = 0, deleted: bool = False) -> Query:
    return Query(f"id = {ids_of(np.array([serial]))[0]}", lambda: [] if deleted else _rows([serial], raised_by))


Fetch: TypeAlias = Callable[[Query], pa.Table]


def through(con: Connection, source: str) -> Fetch:
    return lambda query: con.execute(query.on(source)).to_arrow_table()


def run_checked(con: Connection, source: str, query: Query) -> float:
    return checked_time(source, through(con, source), query)


def checked_time(source: str, fetch: Fetch, query: Query) -> float:
    elapsed, result = _run(fetch, query)
    query.check(source, result)
    return elapsed


def median_time(con: Connection, source: str, next_query: Callable[[], Query]) -> float:
    return median_of(source, through(con, source), next_query)


def median_of(source: str, fetch: Fetch, next_query: Callable[[], Query]) -> float:
    """The median over as many queries as fit the budget, after one to warm up."""
    first = next_query()
    runs = [(first, *_run(fetch, first))]
    deadline = time.perf_counter() + _BUDGET_SECONDS
    while len(runs) <= _MIN_RUNS or (len(runs) <= _MAX_RUNS and time.perf_counter() < deadline):
        query = next_query()
        runs.append((query, *_run(fetch, query)))
    # Afterwards, so that working out the answers does not empty the processor's caches between queries.
    for query, _, result in runs:
        query.check(source, result)
    return statistics.median(elapsed for _, elapsed, _ in runs[1:])


def brief_time(source: str, fetch: Fetch, next_query: Callable[[], Query]) -> float:
    """`median_of`, but the lesser time of two queries if both are slow."""
    least = min(checked_time(source, fetch, next_query()) for _ in range(2))
    return least if least > _BUDGET_SECONDS / _MIN_RUNS else median_of(source, fetch, next_query)


def indexed_time(con: Connection, source: str, next_query: Callable[[], Query]) -> float:
    """`median_time`, for queries that must use the index."""
    elapsed = median_time(con, source, next_query)
    require_index(con, next_query().on(source))
    return elapsed


def alternating(plain: Connection, con: Connection, theirs: str, ours: str, runs: int) -> tuple[float, float]:
    """Median times of a query on each connection, in turns so that both meet the same noise."""

    def once(connection: Connection, sql: str) -> float:
        return timed(lambda: connection.execute(sql).fetchall())

    same_rows(plain, con, theirs, ours)
    pairs = [(once(plain, theirs), once(con, ours)) for _ in range(runs)]
    return statistics.median(pair[0] for pair in pairs), statistics.median(pair[1] for pair in pairs)


def same_rows(plain: Connection, con: Connection, theirs: str, ours: str) -> None:
    if con.execute(ours).fetchall() != plain.execute(theirs).fetchall():
        raise BenchError(f"lakedex changes the answer to {ours}")


def require_index(con: Connection, sql: str, index: str = INDEX) -> None:
    dex = Lakedex(con)
    if dex.explain(sql).indexes_used != [index]:
        raise BenchError(f"The index is not used for {sql}\n{dex.why_not(sql)}")


def first_lookup(
    home: Path | str | None, source: str, next_query: Callable[[], Query], setup: str = "SELECT 1"
) -> tuple[float, int]:
    """The median time of a new process's first query, and the highest peak memory. With no home, without lakedex."""
    outcomes = []
    for _ in range(NEW_PROCESSES):
        query = next_query()
        outcomes.append(run_in_new_process(query.on(source), home, setup))
        query.check(source, outcomes[-1].rows)
    return statistics.median(each.seconds for each in outcomes), max(each.peak_bytes for each in outcomes)


def _run(fetch: Fetch, query: Query) -> tuple[float, pa.Table]:
    start = time.perf_counter()
    result = fetch(query)
    return time.perf_counter() - start, result


def _rows(serials: Iterable[int], raised_by: int = 0) -> list[Row]:
    numbers = np.fromiter(serials, np.int64)
    return list(zip(names_of(numbers).to_pylist(), (amounts_of(numbers) + raised_by).tolist(), strict=True))
