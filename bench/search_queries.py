"""Searches of the events table, as each engine writes them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa

from bench.engines import iceberg_scan, stock
from bench.event_queries import TWO_COLUMNS
from bench.events import Events, emails_of, tokens_of
from bench.queries import Keys, Query

COUNT = "count(*)"
_PHRASE = " ran dry for "


@dataclass(frozen=True)
class Search:
    label: str
    column: str
    where: Mapping[str, str]
    """By engine, with `{}` for what is sought."""


def _alike(where: str) -> dict[str, str]:
    return dict.fromkeys(("duckdb", "lance", "clickhouse"), where)


_LIKE = _alike("message LIKE '%{}%'")
SEARCHES = {
    "element": Search(
        "An element of a list",
        "tags",
        {
            "duckdb": "list_contains(tags, '{}')",
            "lance": "array_has_any(tags, ['{}'])",
            "clickhouse": "has(tags, '{}')",
        },
    ),
    "field": Search(
        "A field in a map of lists",
        "identities",
        {
            "duckdb": "identities['email'][1].id = '{}'",
            "lance": "array_element(map_extract(identities, 'email'), 1)[1]['id'] = '{}'",
            "clickhouse": "has(emails, '{}')",
        },
    ),
    "substring": Search("A rare substring", "message", _LIKE),
    "any_case": Search("`ILIKE`", "message", _alike("message ILIKE '%{}%'")),
    "pattern": Search(
        "A regular expression",
        "message",
        {
            "duckdb": "regexp_matches(message, '{}[^0-9]+[0-9]+')",
            "lance": "regexp_like(message, '{}[^0-9]+[0-9]+')",
            "clickhouse": "match(message, '{}[^0-9]+[0-9]+')",
        },
    ),
    "phrase": Search("A phrase in 0.03% of the rows", "message", _LIKE),
    "common": Search("A phrase in 3% of the rows", "message", _LIKE),
}


class Searches:
    """Makes queries for one engine. Those of phrases count rows, and the others ask for two columns."""

    def __init__(self, metadata: Path, rows: int, engine: str) -> None:
        self._metadata, self._engine = metadata, engine
        self._events, self._keys = Events(rows), Keys(range(rows))
        self._numbers = {"phrase": Keys(range(100, 900)), "common": Keys(range(1, 9))}

    def next(self, work: str) -> Query:
        where = SEARCHES[work].where[self._engine]
        if work in self._numbers:
            return self._of_phrase(where, f"{self._numbers[work].draw(1)[0]}{' ms' * (work == 'phrase')}")
        serials = np.array(self._keys.draw(1))
        sought = tokens_of(serials)[0].as_py()
        if work == "element":
            sought, serials = self._events.playlists_of(serials)[0], self._events.with_playlist_of(serials[0])
        elif work == "field":
            sought, serials = emails_of(self._events.users_of(serials))[0], self._events.with_user_of(serials[0])
        elif work == "any_case":
            sought = sought.upper()
        columns = tuple(TWO_COLUMNS.split(", "))
        return Query(where.format(sought), lambda: self._events.rows(serials).select(columns), TWO_COLUMNS, columns)

    def _of_phrase(self, where: str, start: str) -> Query:
        def answer() -> pa.Table:
            return pa.table({"n": [sum(count for end, count in _endings(self._metadata) if end.startswith(start))]})

        return Query(where.format(_PHRASE + start), answer, f"{COUNT} AS n", ("n",))


@cache
def _endings(metadata: Path) -> list[tuple[str, int]]:
    """What follows the phrase, and in how many rows. DuckDB alone counts them."""
    with stock() as con:
        ending = f"split_part(message, '{_PHRASE}', 2)"
        return con.execute(f"SELECT {ending}, count(*) FROM {iceberg_scan(metadata)} GROUP BY ALL").fetchall()
