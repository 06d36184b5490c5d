"""Rows as formulas of their serial number, so that the right answer to a query needs no reader."""

from __future__ import annotations

import hashlib
import uuid
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Integers: TypeAlias = NDArray[np.int64]

# Ids are a permutation of the numbers below a prime, in which neighbours land far apart: bounds prune nothing.
ID_SPACE = 2_000_000_011
_MULTIPLIER = 1_236_067_977
_INVERSE = pow(_MULTIPLIER, -1, ID_SPACE)

FIRST_DAY = 20_089  # 2025-01-01, in days since 1970
_MICROSECONDS_PER_DAY = 86_400_000_000


def serial_range(first: int, count: int) -> Integers:
    return np.arange(first, first + count, dtype=np.int64)


def ids_of(serials: Integers) -> Integers:
    return serials * _MULTIPLIER % ID_SPACE


def serials_of(ids: Integers) -> Integers:
    return ids * _INVERSE % ID_SPACE


def amounts_of(serials: Integers) -> NDArray[np.float64]:
    cents: Integers = serials * serials % 1_000_003 % 100_000
    return cents / 100


def names_of(serials: Integers) -> pa.Array:
    return pa.array([f"user-{key}" for key in ids_of(serials).tolist()], pa.string())


def midnight(day: int) -> datetime:
    return datetime(1970, 1, 1) + timedelta(days=day)


def keyed_rows(serials: Integers, columns: int, day: int | None = None, raised_by: int | Integers = 0) -> pa.Table:
    """`id`, `name`, `amount`, `ts` if `day` is given, and random integers up to `columns` columns."""
    values = {"id": ids_of(serials), "name": names_of(serials), "amount": amounts_of(serials) + raised_by}
    if day is not None:
        values["ts"] = pa.array([midnight(day)] * len(serials), pa.timestamp("us"))
    # Few distinct values keep a table of 1,000 columns at about a gigabyte.
    distinct = 16 if columns > 100 else 1_000_000
    filler = np.random.default_rng(serials[:1]).integers(0, distinct, (columns - len(values), len(serials)))
    return pa.table(values | {f"c{number}": column for number, column in enumerate(filler)})


@dataclass(frozen=True)
class Visits:
    """Events in time order, by users who take turns."""

    users: int
    rows_per_day: int

    @cached_property
    def user_ids(self) -> pa.Array:
        digests = (hashlib.sha256(str(user).encode()).digest() for user in range(self.users))
        return pa.array([str(uuid.UUID(bytes=digest[:16], version=4)) for digest in digests])

    def rows(self, serials: Integers) -> pa.Table:
        day, position = np.divmod(serials, self.rows_per_day)
        microseconds = (FIRST_DAY + day) * _MICROSECONDS_PER_DAY + position * _MICROSECONDS_PER_DAY // self.rows_per_day
        return pa.table(
            {
                "user_id": self.user_ids.take(serials % self.users),
                "ts": pa.array(microseconds, pa.timestamp("us")),
                "amount": amounts_of(serials),
                "page": ids_of(serials) % 10_000,
            }
        )

    def serials_of(self, user: int, first_day: int, days: int) -> Integers:
        start = first_day * self.rows_per_day
        return np.arange(start + (user - start) % self.users, start + days * self.rows_per_day, self.users)
