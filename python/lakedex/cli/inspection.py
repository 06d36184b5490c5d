"""Commands that only look: list, describe, history, status, audit, files, analyze, explain and why-not."""

from __future__ import annotations

import shutil
import sys
import textwrap
from argparse import Namespace
from dataclasses import asdict

from lakedex._records import IndexInfo, Reason
from lakedex._text import field_text, human_bytes, one_line
from lakedex.cli import output
from lakedex.cli.files import parameters_of, sql_argument
from lakedex.cli.prometheus import metrics_text
from lakedex.cli.session import Session

_NOTICED_BYTES = 1_000_000


def list_indexes(args: Namespace) -> int:
    session = Session(args)
    indexes = session.dex.indexes(args.source)
    scope = f" on {args.source}" if args.source else ""
    none = f"No indexes{scope} in {session.home()}. Make one with: lakedex create NAME TABLE --key COLUMN"
    output.show(args, indexes, f"{indexes}{_reclaimable(indexes)}" if indexes else none)
    return 0


def _reclaimable(indexes: list[IndexInfo]) -> str:
    used = sum(index.bytes or 0 for index in indexes)
    unused = sum(index.disk_bytes or index.bytes or 0 for index in indexes) - used
    if unused < max(_NOTICED_BYTES, used / 10):
        return ""
    return (
        f"\n\nEarlier versions and unfinished builds take {human_bytes(unused)}. "
        "`lakedex vacuum --all` removes what has been out of use for a day."
    )


def describe(args: Namespace) -> int:
    description = Session(args).dex.describe_index(args.name)
    lines = (
        f"{field.removesuffix('_seconds').replace('_', ' '):16}{one_line(field_text(field, value))}"
        for field, value in asdict(description).items()
    )
    output.show(args, description, "\n".join(lines))
    return 0


def history(args: Namespace) -> int:
    versions = Session(args).dex.history(args.name)
    output.show(args, versions, str(versions))
    return 0


def status(args: Namespace) -> int:
    session = Session(args)
    with session.progress("status"):
        found = session.dex.status(
            args.name, source=args.source, max_uncovered=args.max_uncovered, max_age=args.max_age
        )
    if args.prometheus:
        output.emit(metrics_text(found), end="")
        return 0
    output.show(args, found, str(found or f"No active indexes in {session.home()}."))
    return 0 if all(index.ok for index in found) else 1


def audit(args: Namespace) -> int:
    session = Session(args)
    with session.progress("audit"):
        found = session.dex.audit(args.source, args.where)
    lines = "\n".join(f"{each.name} ({each.state.lower()}): {each.message}" for each in found)
    output.show(args, found, lines or f"No index in {session.home()} was made of {args.source}.")
    return 1 if any(each.matches for each in found) else 0


def files(args: Namespace) -> int:
    session = Session(args)
    with session.progress("files"):
        paths = session.dex.files(
            args.source, args.where, snapshot=args.snapshot, format=args.format, options=dict(args.option)
        )
    if paths or args.json:
        output.show(args, paths, "\n".join(paths))
    return 0


def analyze(args: Namespace) -> int:
    session = Session(args)
    columns = [column for some in args.columns for column in some]
    with session.progress("analyze"):
        found = session.dex.analyze(args.source, columns, format=args.format, options=dict(args.option))
    output.show(args, found, "\n".join(analysis.text for analysis in found))
    return 0


def explain(args: Namespace) -> int:
    sql = sql_argument(args)
    session = Session(args, sql)
    with session.progress("explain"):
        explanation = session.dex.explain(sql, profile=args.profile, parameters=parameters_of(args))
    output.show(args, explanation, explanation.text)
    return 0


def why_not(args: Namespace) -> int:
    sql = sql_argument(args)
    session = Session(args, sql)
    reasons = session.dex.why_not(sql, parameters=parameters_of(args))
    if reasons or args.json:
        text = "\n".join(map(_reason_text, reasons))
    elif used := session.dex.explain(sql, parameters=parameters_of(args)).indexes_used:
        text = f"The query uses {', '.join(used)}, and no index was passed over."
    else:
        text = "The query reads no table that lakedex can index."
    output.show(args, reasons, text)
    return 0


def _reason_text(reason: Reason) -> str:
    """One line for a program such as grep, and a paragraph on a terminal."""
    line = one_line(": ".join(filter(None, (reason.index, reason.code, reason.message))))
    if not sys.stdout.isatty():
        return line
    width = shutil.get_terminal_size().columns
    return textwrap.fill(line, width, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False)
