"""Values and tables as people read them."""

from __future__ import annotations

import html
import unicodedata
from collections.abc import Collection, Sequence

_BYTE_FIELDS = (
    "bytes",
    "disk_bytes",
    "appended_bytes",
    "removed_bytes",
    "average_bytes",
    "estimated_bytes",
    "bytes_saved",
)
_NO_WIDTH = ("Mn", "Me", "Cf")  # marks on another character, and joiners


def human_bytes(count: float) -> str:
    if count < 1000:
        return f"{count:.0f} B"
    for unit in ("kB", "MB", "GB", "TB"):
        count /= 1000
        if count < 999.95:
            return f"{count:.1f} {unit}"
    return f"{count / 1000:.1f} PB"


def human_seconds(seconds: float) -> str:
    if 0 < seconds < 1:
        return f"{seconds * 1000:.1f} ms"
    for size, unit in ((86400, "days"), (3600, "h"), (60, "min")):
        if seconds >= 2 * size:
            return f"{seconds / size:.1f} {unit}"
    return f"{seconds:.1f} s"


def field_text(field: str, value: object) -> str:
    """A record's field, in the unit that its name implies."""
    if value is None or value == [] or value == "":
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return ", ".join(map(str, value))
    if isinstance(value, dict):
        return ", ".join(f"{name}={item}" for name, item in value.items())
    if isinstance(value, int | float):
        if field in _BYTE_FIELDS:
            return human_bytes(value)
        if field == "lag_seconds":
            return human_seconds(value)
        if field == "estimated_speedup":
            return f"{value:,.{0 if value >= 10 else 1}f}x"
        if field == "coverage":
            # Rounding must not pass off a stale index as fresh.
            return "100%" if value == 1 else f"{min(value, 0.999):.1%}"
    return str(value)


class TableLayout:
    """Columns wide enough for a header and some rows. Those numbered in `numeric` are aligned to the right."""

    def __init__(self, header: Sequence[str], rows: Sequence[Sequence[str]], numeric: Collection[int] = ()) -> None:
        self._header = header
        self._numeric = numeric
        self._widths = [max(_width(one_line(cell)) for cell in column) for column in zip(header, *rows, strict=True)]

    def heading(self) -> str:
        return self.lines([self._header, ["-" * width for width in self._widths]])

    def lines(self, rows: Sequence[Sequence[str]]) -> str:
        return "\n".join("  ".join(self._padded(*cell) for cell in enumerate(row)) for row in rows)

    def _padded(self, column: int, cell: str) -> str:
        cell = one_line(cell)
        gap = " " * (self._widths[column] - _width(cell))
        if column in self._numeric:
            return gap + cell
        return cell if column == len(self._widths) - 1 else cell + gap


def aligned_table(header: Sequence[str], rows: Sequence[Sequence[str]], numeric: Collection[int] = ()) -> str:
    layout = TableLayout(header, rows, numeric)
    return f"{layout.heading()}\n{layout.lines(rows)}" if rows else layout.heading()


def html_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    def row(tag: str, cells: Sequence[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    return (
        f"<table><thead>{row('th', header)}</thead><tbody>{''.join(row('td', cells) for cells in rows)}</tbody></table>"
    )


def one_line(text: str) -> str:
    """With control characters escaped, so that a value can break neither the layout nor the terminal."""
    if text.isprintable():
        return text
    return "".join(ascii(char)[1:-1] if unicodedata.category(char) == "Cc" else char for char in text)


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    # Composed first, since a Korean syllable takes two cells however many letters spell it.
    visible = (char for char in unicodedata.normalize("NFC", text) if unicodedata.category(char) not in _NO_WIDTH)
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in visible)
