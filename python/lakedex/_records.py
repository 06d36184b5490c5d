"""What the calls return. Each record has the columns of its SQL function."""

from __future__ import annotations

import html
from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar, TypeVar

from lakedex._text import aligned_table, field_text, html_table, human_bytes


@dataclass(frozen=True)
class Record:
    _listed: ClassVar[tuple[str, ...]] = ()  # the fields that a table of such records shows


@dataclass(frozen=True)
class IndexInfo(Record):
    """An index, and how much of its table it covers now."""

    _listed = (
        "name",
        "kind",
        "layout",
        "keys",
        "include",
        "text",
        "state",
        "version",
        "disk_bytes",
        "bytes",
        "coverage",
        "source",
    )

    name: str
    source: str
    kind: str
    keys: list[str]
    include: list[str]
    layout: str | None
    buckets: int | None
    schema: str
    location: str
    state: str
    """ACTIVE, DELETED, or DAMAGED if its log cannot be read."""
    version: int
    snapshot: int | None
    """The table snapshot that this version was built from."""
    bytes: int
    """Of the files that this version uses."""
    coverage: float | None
    """The share of the table's bytes that is covered now, from 0 to 1. None if the table is out of reach."""
    sketches: dict[str, str] | None
    """Of a skipping index, by column. Several are joined by `+`."""
    text: list[str] | None
    """Of a search index, the columns that it searches by substring."""
    disk_bytes: int | None
    """Of its whole folder, with the files of earlier versions that vacuum has yet to remove."""


@dataclass(frozen=True)
class IndexDescription(IndexInfo):
    """An index in detail, with what the table gained and lost since the last refresh."""

    partitions: str | None
    rows: int
    runs: int
    files: int
    table_snapshot: int | None
    covered_files: int | None
    appended_files: int | None
    appended_bytes: int | None
    removed_files: int | None
    removed_bytes: int | None
    lag_seconds: float | None


@dataclass(frozen=True)
class IndexVersion(Record):
    """One version in an index's history."""

    _listed = ("version", "operation", "time", "snapshot", "runs", "bytes", "retained")

    version: int
    operation: str
    snapshot: int | None
    time: str
    """ISO 8601, in UTC."""
    runs: int
    bytes: int
    retained: bool
    """False once vacuum has removed its files."""


@dataclass(frozen=True)
class IndexStatus(Record):
    """Whether an index is sound, and fresh enough."""

    _listed = ("name", "ok", "coverage", "lag_seconds", "runs", "due")

    name: str
    ok: bool
    coverage: float | None
    lag_seconds: float | None
    runs: int
    problems: list[str]
    due: list[str]
    """Which of refresh, vacuum and purge has work to do."""
    disk_bytes: int | None


@dataclass(frozen=True)
class Change(Record):
    """What a maintenance call did."""

    _listed = ("name", "operation", "version", "changed", "message")

    name: str
    version: int
    changed: bool
    files: int
    """Data files indexed (create, refresh), leaves replaced (optimize, purge), or files removed (vacuum)."""
    bytes: int
    """Bytes written; for vacuum, bytes freed."""
    operation: str
    message: str
    rows: int
    """The deleted rows that a purge erased, or would."""


@dataclass(frozen=True)
class TimedChange(Change):
    """A step of `maintain_index`."""

    seconds: float


@dataclass(frozen=True)
class MatchingFile(Record):
    _listed = ("path", "bytes", "has_deletes")

    path: str
    bytes: int
    has_deletes: bool


@dataclass(frozen=True)
class Finding(Record):
    """What an audit found in one index."""

    _listed = ("name", "state", "matches", "message")

    name: str
    state: str
    """ACTIVE, DELETED, DAMAGED, LEFTOVER (of a killed build or a replaced index) or USAGE (the record of usage)."""
    location: str
    matches: int
    """The stored entries that match, or may. A file that cannot be read counts as one."""
    message: str


@dataclass(frozen=True)
class Verification(Record):
    """The problems that remain in an index, and those that a repair removed."""

    name: str
    ok: bool
    problems: list[str]
    repaired: list[str]


@dataclass(frozen=True)
class Reason(Record):
    """Why a query does not use an index, and what would change that."""

    _listed = ("index", "code", "message")

    index: str | None
    code: str
    message: str


@dataclass(frozen=True, repr=False)
class Explanation(Record):
    """A query's plan with and without indexes. Prints as a report."""

    indexes_used: list[str]
    index_files: list[str]
    data_files: list[str]
    bytes: int
    files_without: int
    bytes_without: int
    plan: str
    plan_without: str
    text: str
    bytes_read: int | None
    """Measured; None without `profile`."""
    requests: int | None
    """To object stores, measured; None without `profile`."""

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        read = [] if self.bytes_read is None else [["Bytes read", human_bytes(self.bytes_read), "-"]]
        summary = [
            ["Indexes used", field_text("indexes_used", self.indexes_used), "-"],
            ["Index files", str(len(self.index_files)), "-"],
            ["Data files", str(len(self.data_files)), str(self.files_without)],
            ["Bytes planned, at most", human_bytes(self.bytes), human_bytes(self.bytes_without)],
            *read,
        ]
        return (
            html_table(["", "With indexes", "Without"], summary)
            + f"<details><summary>Plans, reasons and files</summary><pre>{html.escape(self.text)}</pre></details>"
        )


@dataclass(frozen=True, repr=False)
class Forecast(Explanation):
    """An explanation with an index that does not exist. Neither its files nor those that it leads to are listed."""

    estimated_bytes: int
    estimated_speedup: float
    """Of the query, beside today's indexes."""


@dataclass(frozen=True)
class IndexUsage(Record):
    """What an index has done for the recorded queries, and what it costs."""

    _listed = ("name", "hits", "bytes_saved", "bytes", "last_used", "unused")

    name: str
    source: str
    hits: int
    """Scans that used it."""
    bytes_saved: int
    """An estimate, which is too high where the table's own statistics would have pruned."""
    bytes: int
    last_used: str | None
    unused: bool | None
    """None if nothing was recorded since it was created."""
    recorded_scans: int
    """Of all tables, since the index was created."""


@dataclass(frozen=True, repr=False)
class Analysis(Record):
    """How many data files a lookup on one column reads without an index. Prints as a histogram."""

    _listed = ("column", "files", "bounded_files", "average_files", "most_files", "average_bytes")

    column: str
    files: int
    bounded_files: int
    """Those whose values the table's metadata bounds."""
    average_files: float
    most_files: int
    average_bytes: int
    text: str

    def __repr__(self) -> str:
        return self.text


R = TypeVar("R", bound=Record)


class Listing(list[R]):
    """A list of records that prints as a table, in notebooks too."""

    def __init__(self, kind: type[R], records: Iterable[R] = ()) -> None:
        super().__init__(records)
        self._fields = kind._listed

    def __repr__(self) -> str:
        numeric = {
            column
            for column, field in enumerate(self._fields)
            if any(type(getattr(record, field)) in (int, float) for record in self)
        }
        table = aligned_table(self._header(), self._cells(), numeric)
        problems = [f"{each.name}: {line}" for each in self if isinstance(each, IndexStatus) for line in each.problems]
        return "\n".join([table, "", *problems]) if problems else table

    def _repr_html_(self) -> str:
        return html_table(self._header(), self._cells())

    def _header(self) -> list[str]:
        names = {"disk_bytes": "on_disk", "bytes": "in_use"} if "disk_bytes" in self._fields else {}
        return [names.get(field, field.removesuffix("_seconds")) for field in self._fields]

    def _cells(self) -> list[list[str]]:
        return [[field_text(field, getattr(record, field)) for field in self._fields] for record in self]
