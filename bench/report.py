"""Markdown tables of measurements, with each missed target marked."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

_KEPT_HEADER = ("Work", "Baseline", "lakedex")
_PRINTED_HEADER = (*_KEPT_HEADER, "Ratio", "Target", "Result")


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.{2 if seconds < 0.01 else 1}f} ms"


def megabytes(count: float) -> str:
    return f"{count / 1e6:,.{3 if count < 1e6 else 1 if count < 1e7 else 0}f} MB"


def times(ratio: float) -> str:
    return f"{ratio:,.{0 if ratio >= 100 else 1 if ratio >= 10 else 2}f}x"


def _line(cells: Sequence[str]) -> str:
    return "|" + "".join(f" {cell} |" if cell else " |" for cell in cells)


def _head(header: Sequence[str]) -> str:
    return f"{_line(header)}\n|{' --- |' * len(header)}"


class Report:
    """The results of one block's scenarios. It prints each row as soon as it is measured, and keeps it for the docs."""

    def __init__(self, machine: str, engine: str) -> None:
        self.machine, self.engine = machine, engine
        self.held = 0
        self.missed: list[str] = []
        self.charts: dict[str, str] = {}
        """SVG, by file name."""
        self.headline = ""
        """Markdown for the README, which then shows the charts in the place of the docs."""
        self._scenarios: list[str] = []
        self._tables: dict[Sequence[str], list[tuple[str, Sequence[str]]]] = {}
        self._header: Sequence[str] = ()
        self._in_details = False

    def section(self, scenario: str) -> None:
        self._scenarios.append(scenario)
        self.text(f"## {scenario}")

    def text(self, paragraph: str) -> None:
        """It is only printed: the docs explain each block in their own words."""
        self._header = ()
        print(f"\n{paragraph}", flush=True)

    @contextmanager
    def details(self, when: bool = True) -> Iterator[None]:
        """Rows that are only printed, since the docs need not repeat them. A miss is kept, as its ratio."""
        self._in_details = when
        try:
            yield
        finally:
            self._in_details = False

    def row(self, header: Sequence[str], cells: Sequence[str]) -> None:
        self._print(header, cells)
        if not self._in_details:
            self._keep(header, cells)

    def faster(self, work: str, baseline: float, ours: float, must: float, repeated: bool = False) -> None:
        """The time of a `repeated` baseline is left out, since another block has it."""
        ratio, theirs = baseline / ours, "" if repeated else duration(baseline)
        self.target(work, theirs, duration(ours), f"{times(ratio)} faster", f"{must:g}x", ratio >= must)

    def within(self, work: str, baseline: float, ours: float, limit: float, repeated: bool = False) -> None:
        ratio, theirs = ours / baseline, "" if repeated else duration(baseline)
        share, bound = (f"{ratio:.1%}", f"{limit:.0%}") if limit < 1 else (times(ratio), f"{limit:g}x")
        self.target(work, theirs, duration(ours), share, f"≤{bound}", ratio <= limit)

    def size_within(self, work: str, count: float, limit: float) -> None:
        self.target(work, "", megabytes(count), "", f"≤{megabytes(limit)}", count <= limit)

    def measured(self, work: str, ours: str, baseline: str = "") -> None:
        """A figure that has no target."""
        self._print(_PRINTED_HEADER, (work, baseline, ours, "", "", ""))
        if not self._in_details:
            self._keep(_KEPT_HEADER, (work, baseline, ours))

    def target(self, work: str, baseline: str, ours: str, ratio: str, target: str, holds: bool) -> None:
        """The docs name the target only if it is missed."""
        self._print(_PRINTED_HEADER, (work, baseline, ours, ratio, target, "held" if holds else "**missed**"))
        if self._in_details:
            baseline, ours = "", "" if ratio else ours
        result = f"{ours} ({ratio})" if ours and ratio else ours or ratio
        if holds:
            self.held += 1
        else:
            self.missed.append(f"{self._scenarios[-1]}: {work}")
            result += f", **misses the target** of {target}"
        if not (holds and self._in_details):
            self._keep(_KEPT_HEADER, (work, baseline, result))

    def tables(self) -> list[str]:
        """The kept rows. With several scenarios, each names its first row."""
        named, tables = len(self._scenarios) > 1, []
        for header, rows in self._tables.items():
            lines, previous = [_head(("Scenario", *header) if named else header)], ""
            for scenario, cells in rows:
                lines.append(_line(("" if scenario == previous else f"`{scenario}`", *cells) if named else cells))
                previous = scenario
            tables.append("\n".join(lines))
        return tables

    def _print(self, header: Sequence[str], cells: Sequence[str]) -> None:
        if header != self._header:
            self._header = header
            print(f"\n{_head(header)}")
        print(_line(cells), flush=True)

    def _keep(self, header: Sequence[str], cells: Sequence[str]) -> None:
        self._tables.setdefault(tuple(header), []).append((self._scenarios[-1], cells))
