"""Queries on the events table, and the indexes that serve them."""

from __future__ import annotations

import random
from pathlib import Path

import numpy as np
import pyarrow as pa

from bench.engines import INDEX, Connection, timed
from bench.events import Events, event_ids_of
from bench.queries import Keys, Query
from bench.rows import Integers
from lakedex import Lakedex
from lakedex._arguments import literal

INDEXES = {"event_id": INDEX, "user_id": "by_user"}
"""By their key. They include no other column."""

TWO_COLUMNS = "url, amount"
_ROWS_OF_A_USER = 8


def build_key_index(con: Connection, source: Path | str, key: str) -> float:
    """Returns the time that took."""
    return timed(lambda: Lakedex(con).create_index(INDEXES[key], source, keys=key))


class EventKeys:
    """Makes queries whose every value is checked. They ask for whole rows, unless they say otherwise."""

    def __init__(self, rows: int, seed: int = 0) -> None:
        self._events, self._keys, self._random = Events(rows), Keys(range(rows), seed), random.Random(seed)

    def one(self) -> Query:
        return self._by_key(1, "*")

    def two_columns(self) -> Query:
        return self._by_key(1, TWO_COLUMNS)

    def hundred(self) -> Query:
        return self._by_key(100, "*")

    def user(self) -> Query:
        """Each of the rows is in another file."""
        return self.users(_ROWS_OF_A_USER, "*")

    def users(self, matches: int, select: str) -> Query:
        serials = self._events.in_user_range(self._random.choice(self._events.user_ranges(matches)), matches)
        low, high = self._events.users_of(serials[[0, -1]])
        where = f"user_id = {low}" if low == high else f"user_id >= {low} AND user_id <= {high}"
        return self._query(where, serials, select)

    def _by_key(self, count: int, select: str) -> Query:
        serials = np.array(self._keys.draw(count))
        keys = ", ".join(map(literal, event_ids_of(serials).to_pylist()))
        return self._query(f"event_id = {keys}" if count == 1 else f"event_id IN ({keys})", serials, select)

    def _query(self, where: str, serials: Integers, select: str) -> Query:
        columns = ("ts",) if select == "*" else tuple(select.split(", "))

        def answer() -> pa.Table:
            rows = self._events.rows(serials)
            return rows if select == "*" else rows.select(columns)

        return Query(where, answer, select, columns)
