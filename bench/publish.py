"""Writes a report into its marked block of the docs, and its headline into the README."""

from __future__ import annotations

import re
from pathlib import Path

from bench.report import Report

PAGE, README = "docs/benchmarks.md", "README.md"
_BLOCK = re.compile(r"^<!-- bench:(\S+) -->\n(.*?)^<!-- /bench -->$", re.MULTILINE | re.DOTALL)


def blocks_of(page: Path) -> list[tuple[str, str]]:
    """The name and the text of each."""
    return _BLOCK.findall(page.read_text(encoding="utf-8"))


def publish(root: Path, block: str, report: Report) -> None:
    machine = f"*Measured with {report.engine} on {report.machine}.*"
    pages = {PAGE: report.tables()}
    if report.headline:
        pages[README] = [report.headline, *_images(report, "docs/")]
    else:
        pages[PAGE] += _images(report, "")
    # All texts are made first, so that a missing block leaves no page ahead of another.
    texts = {page: _replaced(root / page, block, [*parts, machine]) for page, parts in pages.items()}
    for path, text in (texts | {f"docs/{name}": svg for name, svg in report.charts.items()}).items():
        (root / path).write_text(text, encoding="utf-8")


def _images(report: Report, folder: str) -> list[str]:
    return [f"![A bar chart of the results]({folder}{name})" for name in report.charts]


def _replaced(page: Path, block: str, paragraphs: list[str]) -> str:
    text = page.read_text(encoding="utf-8")
    found = [match for match in _BLOCK.finditer(text) if match[1] == block]
    if len(found) != 1:
        raise LookupError(f"{page} must have one block <!-- bench:{block} -->, and has {len(found)}.")
    start, end = found[0].span(2)
    return text[:start] + "\n" + "\n\n".join(paragraphs) + "\n\n" + text[end:]
