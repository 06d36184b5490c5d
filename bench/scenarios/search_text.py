"""Substrings of real text: the same matches in a tenth of the rows, and in all of them."""

from __future__ import annotations

import itertools
import statistics
from functools import partial
from pathlib import Path

from bench.engines import INDEX, BenchError, indexed, stock, timed
from bench.queries import Query, Row, brief_time, checked_time, through
from bench.report import duration, megabytes
from bench.scenarios.context import Context
from bench.source_lines import FILES
from lakedex import Lakedex
from lakedex._arguments import literal

_CANDIDATES = 120
_MOST_MATCHES = 20
_FEWEST_NAMES = 12
_WORKS = {
    "A rare name": "contains(line, '{name}')",
    "`ILIKE`": "line ILIKE '%{swapped}%' ESCAPE '!'",
    "A regular expression": r"regexp_matches(line, '\w*{name}\w*')",
}
_HEADER = ("", "DuckDB, a tenth", "DuckDB, all", "lakedex, a tenth", "lakedex, all")


def search_text(context: Context) -> None:
    report, data = context.report, context.tables.source_lines()
    tenth = context.scratch / "tenth"
    tenth.mkdir()
    for file in sorted(data.glob("*.parquet"))[: FILES // 10]:
        (tenth / file.name).hardlink_to(file)
    names = rare_names(tenth, data)
    report.text(f"{len(names)} names, each in at most {_MOST_MATCHES} lines.")
    alone, ours = zip(*(_measure(context, folder, names) for folder in (tenth, data)), strict=True)
    for label in alone[0] | ours[0]:
        report.row(_HEADER, (label, *(column.get(label, "") for column in (*alone, *ours))))


def rare_names(part: Path, whole: Path) -> dict[str, list[Row]]:
    """Identifiers that only a few lines of `part` have, in any case, with those lines. DuckDB alone finds them."""
    with stock() as con:
        drawn = con.execute(
            rf"""SELECT DISTINCT unnest(regexp_extract_all(line, '\b[A-Za-z]\w{{11,39}}\b')) AS name
                 FROM {_scan(part)} WHERE hash(path, number) % 4 = 0 ORDER BY hash(name) LIMIT {_CANDIDATES}"""
        ).fetchall()
        paths = {path for (path,) in con.execute(f"SELECT DISTINCT path FROM {_scan(part)}").fetchall()}
        # Sorted, since RE2 merges the prefixes only of neighbours.
        any_name = "|".join(sorted(name.lower() for (name,) in drawn))
        lines = con.execute(
            f"SELECT lower(line) AS low, path, number, line FROM {_scan(whole)} WHERE regexp_matches(low, '{any_name}')"
        ).fetchall()
    names = {}
    for (name,) in drawn:
        lowered = name.lower()
        rows = [row[1:] for row in lines if lowered in row[0]]
        if len(rows) <= _MOST_MATCHES and all(path in paths and name in line for path, _, line in rows):
            names[name] = rows
    if len(names) < _FEWEST_NAMES:
        raise BenchError(f"Only {len(names)} names are rare enough. Use a larger scale.")
    return names


def _scan(folder: Path) -> str:
    return f"read_parquet({literal(folder / '*.parquet')})"


def _query(where: str, name: str, rows: list[Row]) -> Query:
    condition = where.format(name=name, swapped=name.swapcase().replace("_", "!_"))
    return Query(condition, rows.copy, "*", ("path", "number", "line"))


def _measure(context: Context, folder: Path, names: dict[str, list[Row]]) -> tuple[dict[str, str], dict[str, str]]:
    """The cells of DuckDB alone, and those of lakedex."""
    scan, alone, ours, used = _scan(folder), {}, {}, 0
    with stock() as plain, indexed(context.home / folder.name) as con:
        ((rows, text),) = plain.execute(f"SELECT count(*), sum(strlen(line)) FROM {scan}").fetchall()
        alone["Rows, and their text"] = f"{rows:,}, {megabytes(text)}"
        dex = Lakedex(con)
        build = timed(lambda: dex.create_index(INDEX, folder, text="line"))
        for number, (label, where) in enumerate(_WORKS.items()):
            queries = [_query(where, name, names[name]) for name in list(names)[number :: len(_WORKS)]]
            alone[label] = duration(brief_time(scan, through(plain, scan), partial(next, itertools.cycle(queries))))
            _warm_up, *seconds = (checked_time(scan, through(con, scan), query) for query in queries)
            ours[label] = f"{duration(statistics.median(seconds))}, at most {duration(max(seconds))}"
            used += sum(dex.explain(query.on(scan)).indexes_used == [INDEX] for query in queries)
        if not used:
            raise BenchError(f"The index is not used.\n{dex.why_not(queries[0].on(scan))}")
        ours["Queries that use the index"] = f"{used} of {len(names)}"
        size = "The table; the index, and its build"
        alone[size] = megabytes(sum(file.stat().st_size for file in folder.glob("*.parquet")))
        ours[size] = f"{megabytes(dex.describe_index(INDEX).bytes)}, {duration(build)}"
    return alone, ours
