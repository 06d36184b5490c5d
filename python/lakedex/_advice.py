"""What the advisor returns."""

from __future__ import annotations

import json
import logging
import shlex
from collections.abc import Callable, Iterable, Iterator
from dataclasses import InitVar, dataclass
from typing import Any, Protocol

from lakedex._records import Change, IndexInfo, Listing, Record
from lakedex._text import human_bytes


class Indexer(Protocol):
    """What following advice needs of a `Lakedex`."""

    @property
    def create_index(self) -> Callable[..., Change]: ...

    def _index_records(self, source: str) -> Listing[IndexInfo]: ...


@dataclass(frozen=True)
class Recommendation(Record):
    """An index that is worth its bytes."""

    _listed = ("name", "estimated_bytes", "estimated_speedup", "queries", "command")

    name: str
    definition: dict[str, Any]
    """The arguments of `create_index`."""
    estimated_bytes: int
    estimated_speedup: float
    """Of the queries that it helps, with all of the advice followed: their geometric mean."""
    queries: list[int]
    """Their numbers, from 1."""
    query_texts: list[str]
    sql: str
    command: str
    dex: InitVar[Indexer]

    def __post_init__(self, dex: Indexer) -> None:
        # Not a field, so that the record stays plain data.
        self.__dict__["_dex"] = dex

    def create(self) -> Change:
        """Builds the index."""
        dex: Indexer = self.__dict__["_dex"]
        return dex.create_index(**self.definition)

    def _present_sizes(self) -> dict[str, int]:
        """Of the active indexes of its table, by name."""
        dex: Indexer = self.__dict__["_dex"]
        return {
            index.name: index.bytes
            for index in dex._index_records(self.definition["source"])
            if index.state == "ACTIVE"
        }


@dataclass(frozen=True)
class SkippedQuery(Record):
    """A query that the advice does not count."""

    number: int
    text: str
    problem: str


@dataclass(frozen=True)
class QueryEstimate(Record):
    """What following all of the advice does for one query."""

    _listed = ("number", "estimated_speedup", "indexes", "reason")

    number: int
    text: str
    estimated_speedup: float
    """Beside today's indexes."""
    indexes: list[str]
    """The recommended ones that serve it."""
    reason: str | None
    """Why it gains little or nothing. None if it gains."""


class Advice(Listing[Recommendation]):
    """Recommendations, the most useful first."""

    def __init__(
        self,
        recommendations: Iterable[Recommendation],
        skipped: list[SkippedQuery],
        budget: int | None = None,
        estimates: Iterable[QueryEstimate] = (),
    ) -> None:
        super().__init__(Recommendation, recommendations)
        self.skipped = skipped
        self.estimates = Listing(QueryEstimate, estimates)
        self._budget = budget

    def create(self) -> Listing[Change]:
        """Builds the indexes of `within_budget`."""
        return Listing(Change, (one.create() for one in self.within_budget()))

    def within_budget(self) -> Iterator[Recommendation]:
        """The recommendations, for a loop that creates each. It ends, with a warning, at one that no longer fits.

        That is when its estimate and the real sizes of the indexes on the advice's tables exceed a given budget.
        """
        if self._budget is None:
            yield from self
            return
        sizes: dict[str, int] = {}
        for one in {one.definition["source"]: one for one in self}.values():
            sizes |= one._present_sizes()
        for place, one in enumerate(self):
            if (used := sum(sizes.values())) + one.estimated_bytes > self._budget:
                logging.getLogger("lakedex").warning(
                    "Stopped at the budget of %s: the indexes take %s, and the next needs about %s. Not created: %s. "
                    "Ask for advice again, for what fits the rest or with a larger budget.",
                    *map(human_bytes, (self._budget, used, one.estimated_bytes)),
                    ", ".join(left.name for left in self[place:]),
                )
                return
            yield one
            sizes |= one._present_sizes()


def recommendation_of(row: dict[str, Any], options: dict[str, object] | None, dex: Indexer) -> Recommendation:
    """From a row of `lakedex_advise`."""
    definition = {field: row[field] for field in ("name", "source", "kind")}
    words = ["lakedex", "create", row["name"], row["source"]]
    if row["sketch"]:
        definition["sketches"] = dict.fromkeys(row["keys"], row["sketch"])
        words += ["--sketch", ",".join(f"{key}={row['sketch']}" for key in row["keys"])]
    elif row["kind"] == "search":
        words += ["--kind", "search"]
        for field, option in (("keys", "--key"), ("text", "--text")):
            if row[field]:
                definition[field] = row[field]
                words += [option, ",".join(row[field])]
    else:
        definition |= {field: row[field] for field in ("keys", "include", "layout")}
        words += ["--key", ",".join(row["keys"])]
        words += ["--include", ",".join(row["include"])] if row["include"] else []
        words += ["--layout", row["layout"]] if row["layout"] != "sorted" else []
    definition["format"] = row["format"]
    words += ["--format", row["format"]]
    if options:
        definition["options"] = options
        words += [word for name, value in options.items() for word in ("--option", f"{name}={json.dumps(value)}")]
    figures = (row[field] for field in ("estimated_bytes", "estimated_speedup", "queries", "query_texts", "sql"))
    estimated_bytes, speedup, queries, texts, sql = figures
    return Recommendation(
        row["name"], definition, estimated_bytes, speedup, queries, texts, sql, shlex.join(words), dex
    )
