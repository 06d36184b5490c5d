"""A query's rows as text. Each format gives it piece by piece, so that a result of any length fits in memory."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from typing import TypeAlias

from lakedex._text import TableLayout

Row: TypeAlias = tuple[str | None, ...]
Batches: TypeAlias = Iterator[list[Row]]
Format: TypeAlias = Callable[[list[str], Batches], Iterator[str]]

_NUMBER = re.compile(r"-?(\d+(\.\d+)?(e[-+]?\d+)?|inf|nan)")
_STRING_OR_LAX = re.compile(r'("(?:\\.|[^"\\])*")|(-?(?i:infinity|inf|nan))|\s+|,(?=\s*[]}])')
_NEEDS_QUOTES = re.compile(r'[",\r\n]')


def as_table(names: list[str], batches: Batches) -> Iterator[str]:
    """The first batch sets the columns' widths."""

    def cells(batch: list[Row]) -> list[list[str]]:
        return [["NULL" if value is None else value for value in row] for row in batch]

    batch = next(batches, [])
    numeric = {
        column
        for column, values in enumerate(zip(*batch, strict=True))
        if any(values) and all(value is None or _NUMBER.fullmatch(value) for value in values)
    }
    layout = TableLayout(names, cells(batch), numeric)
    yield layout.heading() + "\n"
    while batch:
        yield layout.lines(cells(batch)) + "\n"
        batch = next(batches, [])


def as_plan(names: list[str], batches: Batches) -> Iterator[str]:
    """The rows of an EXPLAIN."""
    return (f"{str(row[-1]).rstrip()}\n" for batch in batches for row in batch)


def as_csv(names: list[str], batches: Batches) -> Iterator[str]:
    """NULL is an empty field, and the empty string is quoted."""

    def field(value: str | None) -> str:
        if value is None:
            return ""
        return value if value and not _NEEDS_QUOTES.search(value) else '"' + value.replace('"', '""') + '"'

    def lines(batch: list[Row]) -> str:
        return "".join(",".join(map(field, row)) + "\n" for row in batch)

    yield lines([tuple(names), *next(batches, [])])
    yield from map(lines, batches)


def as_json(names: list[str], batches: Batches) -> Iterator[str]:
    """One array of objects, on one line. The values are JSON already."""
    yield "[" + ", ".join(_objects(names, next(batches, [])))
    for batch in batches:
        yield ", " + ", ".join(_objects(names, batch))
    yield "]\n"


def as_json_lines(names: list[str], batches: Batches) -> Iterator[str]:
    return ("\n".join(_objects(names, batch)) + "\n" for batch in batches)


def _objects(names: list[str], batch: list[Row]) -> Iterator[str]:
    keys = [json.dumps(name) for name in names]
    for row in batch:
        yield "{" + ", ".join(f"{key}: {_strict_json(value)}" for key, value in zip(keys, row, strict=True)) + "}"


def _strict_json(text: str | None) -> str:
    """On one line, and without what only DuckDB takes for JSON: NaN and Infinity become strings, and last commas go."""
    if text is None:
        return "null"
    return _STRING_OR_LAX.sub(lambda match: f'"{match[2]}"' if match[2] else match[1] or "", text)
