"""One HTML page about a home. It has no script, and loads nothing."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime, timezone
from html import escape

from lakedex._advice import Advice, Recommendation
from lakedex._records import IndexInfo, IndexUsage
from lakedex._text import field_text, human_bytes

_STYLE = """
:root { color-scheme: light dark; --line: #8884; --faint: #8882; --bar: #2f7ed8; --good: #2a9d6a; --warn: #d9822b }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 72rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin-top: 2.2rem }
small, .note { opacity: .72 }
small { display: block }
.totals { display: flex; flex-wrap: wrap; gap: 1rem; margin: 1.5rem 0 }
.totals div { flex: 1 1 9rem; padding: .8rem 1rem; background: var(--faint); border-radius: .5rem }
.totals b { display: block; font-size: 1.5rem }
.scroll { overflow-x: auto }
table { width: 100%; min-width: 40rem; border-collapse: collapse; table-layout: fixed }
th, td { padding: .55rem .8rem .55rem 0; text-align: left; vertical-align: top; border-bottom: 1px solid var(--line) }
th:first-child { width: 42% }
td, p, pre { overflow-wrap: anywhere }
.track { height: .6rem; margin-top: .2rem; background: var(--faint); border-radius: .3rem; overflow: hidden }
.bar { height: 100%; background: var(--bar) }
.bar.good { background: var(--good) }
.bar.warn { background: var(--warn) }
.flag { color: var(--warn); font-weight: 600 }
pre { margin: .4rem 0; padding: .5rem; white-space: pre-wrap; font-size: .82rem; background: var(--faint) }
"""


def report_page(home: str, indexes: Sequence[IndexInfo], usage: Sequence[IndexUsage], advice: Advice) -> str:
    scans = max((use.recorded_scans for use in usage), default=0)
    totals = {
        "Indexes": f"{len(indexes):,}",
        "Storage": human_bytes(sum(index.disk_bytes or 0 for index in indexes)),
        "Reading saved": human_bytes(sum(use.bytes_saved for use in usage)) if scans else "-",
        "Recorded scans": f"{scans:,}" if usage else "-",
    }
    return f"""<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>lakedex: {escape(home)}</title><style>{_STYLE}</style></head><body>
<h1>lakedex report</h1>
<p class="note">{escape(home)}, on {datetime.now(timezone.utc):%Y-%m-%d at %H:%M} UTC</p>
<div class="totals">{"".join(f"<div><b>{value}</b>{label}</div>" for label, value in totals.items())}</div>
<h2>Indexes</h2>
{_indexes(indexes, usage) if indexes else "<p>There are none.</p>"}
<h2>Advice</h2>
{_advice(advice)}
</body></html>
"""


def _bar(label: str, value: float, most: float, tone: str = "") -> str:
    percent = max(1, 100 * value / most) if value > 0 else 0
    return f'{escape(label)}<div class="track"><div class="bar {tone}" style="width: {percent:.1f}%"></div></div>'


def _table(name: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """The cells are HTML."""
    head = "".join(f"<th>{title}</th>" for title in header)
    body = "\n".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in rows)
    return f'<div class="scroll"><table id="{name}"><thead><tr>{head}</tr></thead><tbody>\n{body}</tbody></table></div>'


def _title(name: str, kind: str, keys: Sequence[str], include: Sequence[str], text: Sequence[str], source: str) -> str:
    found_by = [*keys, *(f"the text of {column}" for column in text)]
    columns = f"{kind} on {', '.join(found_by)}" + (f", with {', '.join(include)}" if include else "")
    return f"<b>{escape(name)}</b><small>{escape(columns)}</small><small>{escape(source)}</small>"


def _indexes(indexes: Sequence[IndexInfo], usage: Sequence[IndexUsage]) -> str:
    uses = {use.name: use for use in usage if use.recorded_scans}
    largest = max(index.disk_bytes or 0 for index in indexes)
    rows = []
    for index in indexes:
        use, coverage = uses.get(index.name), index.coverage or 0
        flags = [index.state.lower()] * (index.state != "ACTIVE") + ["unused"] * bool(use and use.unused)
        kind = index.layout or index.kind or ""
        title = _title(index.name, kind, index.keys or [], index.include or [], index.text or [], index.source or "")
        row = [
            title + "".join(f'<span class="flag">{flag}</span> ' for flag in flags),
            _bar(field_text("bytes", index.disk_bytes), index.disk_bytes or 0, largest),
            _bar(field_text("coverage", index.coverage), coverage, 1, "good" if coverage == 1 else "warn"),
        ]
        if use is None:
            rows.append([*row, "-", "-"])
            continue
        hits = _bar(f"{use.hits:,}", use.hits, max(each.hits for each in usage))
        saved = _bar(human_bytes(use.bytes_saved), use.bytes_saved, max(each.bytes_saved for each in usage), "good")
        rows.append([*row, hits, saved])
    note = (
        "The reading saved is an estimate." if uses else "Nothing was recorded. Set LAKEDEX_RECORD_USAGE=1 to see use."
    )
    return (
        _table("indexes", ("Index", "Size", "Coverage", "Scans", "Reading saved"), rows) + f'<p class="note">{note}</p>'
    )


def _advice(advice: Advice) -> str:
    unhelped = "".join(
        f'<p><span class="flag">Query {query.number} was left out.</span> {escape(query.problem)}</p>'
        f"<pre>{escape(query.text)}</pre>"
        for query in advice.skipped
    )
    unhelped += "".join(
        f'<p><span class="flag">Query {query.number} gains little or nothing.</span> {escape(query.reason)}</p>'
        f"<pre>{escape(query.text)}</pre>"
        for query in advice.estimates
        if query.reason
    )
    if not advice:
        return f"<p>No further index is worth its size, for the queries that were given or recorded.</p>{unhelped}"
    largest, fastest = max(one.estimated_bytes for one in advice), max(one.estimated_speedup for one in advice)
    rows = [
        [
            _proposal(one),
            _bar(human_bytes(one.estimated_bytes), one.estimated_bytes, largest),
            _bar(field_text("estimated_speedup", one.estimated_speedup), one.estimated_speedup, fastest, "good"),
            field_text("queries", one.queries),
        ]
        for one in advice
    ]
    return _table("advice", ("Index to add", "Estimated size", "Estimated speedup", "Queries"), rows) + unhelped


def _proposal(one: Recommendation) -> str:
    given = one.definition
    kind, keys = given.get("layout") or given["kind"], given.get("keys") or list(given.get("sketches", ()))
    queries = "".join(
        f"<pre>-- query {number}\n{escape(text)}</pre>"
        for number, text in zip(one.queries, one.query_texts, strict=True)
    )
    return (
        _title(one.name, kind, keys, given.get("include", []), given.get("text", []), given["source"])
        + f"<details><summary>Command and queries</summary><pre>{escape(one.command)}</pre>{queries}</details>"
    )
