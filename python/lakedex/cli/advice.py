"""Commands that weigh indexes: advise, what-if, usage and report."""

from __future__ import annotations

import os
import re
import shlex
import textwrap
from argparse import Namespace
from dataclasses import asdict

from lakedex._advice import Advice, QueryEstimate, Recommendation
from lakedex._errors import UsageError
from lakedex._records import IndexUsage
from lakedex._report import report_page
from lakedex._text import field_text, human_bytes, one_line
from lakedex.cli import output
from lakedex.cli.files import parameters_of, read_text, show_written, sql_argument, staged
from lakedex.cli.maintenance import index_options, summary
from lakedex.cli.session import Session

_HOW_TO_RECORD = "Set LAKEDEX_RECORD_USAGE=1 where the queries run, or SET lakedex_record_usage = true."
_QUERY = re.compile(r"[\s(]*(SELECT|FROM|WITH|CREATE|INSERT|COPY|PREPARE|EXPLAIN)[\s(]", re.IGNORECASE)


def advise(args: Namespace) -> int:
    session, advice = _advice(args)
    output.say(args, _advice_text(advice, args))
    created = set()
    for recommendation in advice.within_budget() if args.apply else ():
        with session.progress(f"create {recommendation.name}"):
            change = recommendation.create()
        output.say(args, summary(change))
        created.add(recommendation.name)
    listed = [asdict(one) | {"created": one.name in created} for one in advice]
    output.show(args, advice.estimates if args.each_query else listed, "")
    return 0


def what_if(args: Namespace) -> int:
    sql = sql_argument(args)
    session = Session(args, sql)
    with session.progress("what-if"):
        forecast = session.dex.what_if(sql, args.source, parameters=parameters_of(args), **index_options(args))
    output.show(args, forecast, forecast.text)
    return 0


def usage(args: Namespace) -> int:
    session = Session(args)
    if args.clear:
        session.dex.clear_usage()
        output.note(f"The record of usage for {session.home()} is removed.")
    found = session.dex.usage(args.source, days=args.days)
    none = f"No indexes in {session.home()}. `lakedex advise` proposes some for the recorded queries."
    output.show(args, found, "" if args.clear else f"{found}\n\n{_verdict(found)}" if found else none)
    return 0


def report(args: Namespace) -> int:
    with staged(args.output) as file:
        session, advice = _advice(args)
        page = report_page(session.home(), session.dex.indexes(), session.dex.usage(days=args.days), advice)
        file.write_text(page, encoding="utf-8")
    show_written(args, "Open it in a browser.")
    return 0


def _verdict(found: list[IndexUsage]) -> str:
    if all(index.unused is None for index in found):
        return f"No queries were recorded since the indexes were created. {_HOW_TO_RECORD}"
    if unused := [index for index in found if index.unused]:
        return (
            f"No recorded query used {', '.join(index.name for index in unused)} "
            f"({human_bytes(sum(index.bytes for index in unused))}). `lakedex delete NAME` takes one out of use."
        )
    return "No index is known to be unused."


def _advice(args: Namespace) -> tuple[Session, Advice]:
    scripts = [
        file if _QUERY.match(file) and not os.path.exists(file) else read_text(file, "the queries in")
        for file in args.files
    ]
    if scripts and not "".join(scripts).strip():
        raise UsageError(f"There is no query in {', '.join(args.files)}. Write them with a semicolon after each.")
    session = Session(args, "\n".join(scripts))
    with session.progress("advise"):
        # The line end keeps a script that ends in a comment such as "-- a.sql" from being taken for a file's name.
        queries = [f"{script}\n" for script in scripts] or None
        return session, session.dex.advise(
            queries, args.budget, engine=args.engine, days=args.days, parameters=parameters_of(args)
        )


def _advice_text(advice: Advice, args: Namespace) -> str:
    parts = [_recommendation_text(one, advice, args) for one in advice]
    if unhelped := [one for one in advice.estimates if one.reason]:
        lines = (line for one in unhelped for line in (_query_line(one), one_line(f"     {one.reason}")))
        parts.append("\n".join(["Little or no gain for:", *lines]))
    return "\n\n".join([*parts, _conclusion(advice, args)])


def _conclusion(advice: Advice, args: Namespace) -> str:
    if not advice and advice.skipped:
        return f"No advice, but the warnings name queries that it could not judge: {len(advice.skipped)}."
    if not advice:
        none = "No index is worth adding: none that fits the budget would make a query much faster than it is."
        return none if args.files else f"{none}\nThat is for the recorded queries, if there are any. {_HOW_TO_RECORD}"
    total = human_bytes(sum(one.estimated_bytes for one in advice))
    return f"About {total} in all." + ("" if args.apply else " Add --apply to create them.")


def _query_line(query: QueryEstimate) -> str:
    speedup = field_text("estimated_speedup", query.estimated_speedup)
    return one_line(f"  -- {query.number}, {speedup}: {textwrap.shorten(query.text, 100, placeholder=' ...')}")


def _recommendation_text(one: Recommendation, advice: Advice, args: Namespace) -> str:
    speedup = field_text("estimated_speedup", one.estimated_speedup)
    helped = f"{'query' if len(one.queries) == 1 else 'queries'} {field_text('queries', one.queries)}"
    shared = [word for name in ("home", "init") if (value := getattr(args, name)) for word in (f"--{name}", value)]
    lines = [f"{one.name}: about {human_bytes(one.estimated_bytes)}, and {speedup} faster for {helped}"]
    lines += [_query_line(query) for query in advice.estimates if query.number in one.queries]
    lines.append(f"  {one.command} {shlex.join(shared)}".rstrip())
    return "\n".join(map(one_line, lines))
