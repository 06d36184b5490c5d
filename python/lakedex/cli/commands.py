"""The commands, their options and their help."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from typing import Protocol

from lakedex.cli import advice, inspection, maintenance, values
from lakedex.cli.demo import demo
from lakedex.cli.sql import FORMATS, run_sql
from lakedex.cli.watch import watch

LOOKUP = "\"SELECT name FROM lakedex_scan('lake/events') WHERE id = 42\""
CREATE = "by_id lake/events --key id --include name,amount"
_GRACE = "keep what was in use this recently, for running queries and builds (default: 1d)"
_DEFINITION = "TABLE (--key COLUMNS | --sketch COLUMN=SKETCH)"
_SQL = "the text, a FILE.sql, or - for stdin"


class AddCommand(Protocol):
    def __call__(
        self, name: str, run: Callable[[Namespace], int], about: str, arguments: str, *examples: str
    ) -> ArgumentParser: ...


def add_all(add: AddCommand) -> None:
    for add_some in (
        _add_analyze,
        _add_advice,
        _add_create,
        _add_queries,
        _add_files,
        _add_inspection,
        _add_maintenance,
        _add_watch,
    ):
        add_some(add)
    add("demo", demo, "show an index at work on a temporary table", "", "")


def _add_create(add: AddCommand) -> None:
    command = add(
        "create",
        maintenance.create,
        "build an index on a table",
        f"NAME {_DEFINITION}",
        CREATE,
        "find lake/events --kind search --key id,tags --text message",
        "mail lake/events --sketch email=bloom",
    )
    command.add_argument("name", metavar="NAME", help="the new index's name")
    _add_definition(command)
    existing = command.add_mutually_exclusive_group()
    existing.add_argument("--if-not-exists", action="store_true", help="do nothing if the name is taken")
    existing.add_argument("--replace", action="store_true", help="swap an index of that name atomically")


def _add_definition(command: ArgumentParser) -> None:
    command.add_argument("source", metavar="TABLE", help="a table's folder or catalog name, or a file, folder or glob")
    for option, about in (
        ("--key", "columns that queries filter on"),
        ("--include", "columns to store beside the key"),
        ("--text", "for a search index: columns to search by substring"),
    ):
        command.add_argument(
            option,
            type=values.columns,
            action="extend",
            metavar="COLUMNS",
            help=f"{about}; repeats, and takes commas",
        )
    command.add_argument("--partitions", metavar="PREDICATE", help="cover only the files that match this SQL predicate")
    command.add_argument("--kind", help="covering (the default), search or skipping")
    command.add_argument(
        "--sketch",
        type=values.sketches,
        action="extend",
        default=[],
        metavar="COLUMN=SKETCH",
        help="for a skipping index: minmax, bloom or values; repeats, and takes commas",
    )
    command.add_argument(
        "--false-positive-rate", type=values.share, metavar="SHARE", help="of Bloom filters (default: 0.1%%)"
    )
    command.add_argument("--layout", help="sorted (the default), hash or zorder")
    command.add_argument("--buckets", type=values.count, metavar="N", help="the number of buckets of a hash layout")
    _add_reader_options(command)


def _add_reader_options(command: ArgumentParser) -> None:
    command.add_argument("--format", help="iceberg, delta, hudi, parquet, orc, avro, csv or json (default: detected)")
    command.add_argument(
        "--option",
        type=values.reader_option,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="an option of DuckDB's read_csv or read_json, such as 'delim=;'; repeatable",
    )


def _add_all_by_default(command: ArgumentParser) -> None:
    command.add_argument("--all", dest="every", action="store_true", help="every index in the home (the default)")


def _add_parameters(command: ArgumentParser) -> None:
    command.add_argument(
        "-p",
        "--parameter",
        type=values.parameter,
        action="append",
        default=[],
        metavar="[NAME=]VALUE",
        help="for $NAME, or for the next ? or $1; JSON or text; repeatable (default: a typical value)",
    )


def _add_analyze(add: AddCommand) -> None:
    about = "show how many files a lookup reads without an index"
    command = add("analyze", inspection.analyze, about, "TABLE COLUMN...", "lake/events id email")
    command.add_argument("source", metavar="TABLE", help="a table's folder or catalog name, or a file, folder or glob")
    command.add_argument("columns", type=values.columns, nargs="+", metavar="COLUMN", help="as in SQL")
    _add_reader_options(command)


def _add_advice(add: AddCommand) -> None:
    advise = add(
        "advise", advice.advise, "propose indexes for some queries", "[QUERIES.sql...]", "queries.sql --budget 20GB"
    )
    about = "explain a query as if an index existed"
    what_if = add(
        "what-if", advice.what_if, about, f"SQL {_DEFINITION}", f"{LOOKUP} lake/events --key id --include name"
    )
    what_if.add_argument("sql", metavar="SQL", help=_SQL)
    _add_definition(what_if)
    _add_parameters(what_if)
    usage = add("usage", advice.usage, "show what each index has saved, and what it costs", "", "--days 7")
    usage.add_argument("--source", metavar="TABLE", help="only this table's indexes")
    _add_all_by_default(usage)
    usage.add_argument("--clear", action="store_true", help="remove the record")
    report = add(
        "report", advice.report, "write a page with sizes, use and advice", "[QUERIES.sql...]", "--output indexes.html"
    )
    report.add_argument(
        "-o", "--output", default="lakedex-report.html", metavar="FILE", help="default: lakedex-report.html"
    )
    for command in (advise, report):
        command.add_argument(
            "files", nargs="*", metavar="QUERIES.sql", help="or a query, or - for stdin (default: the recorded queries)"
        )
        command.add_argument(
            "--budget",
            type=values.size,
            metavar="SIZE",
            help="for all indexes of the queries' tables, present ones too (default: the tables' size)",
        )
        command.add_argument("--engine", choices=("duckdb", "spark"), help="where the queries run (default: duckdb)")
        _add_parameters(command)
    advise.add_argument(
        "--each-query", action="store_true", help="with --json: list the queries' estimates, not the indexes"
    )
    advise.add_argument("--apply", action="store_true", help="create the indexes, while their real sizes fit --budget")
    for command in (advise, usage, report):
        command.add_argument("--days", type=values.count, metavar="N", help="of the record (default: 30)")


def _add_queries(add: AddCommand) -> None:
    sources = "[SQL | --file FILE]"
    about = "run SQL statements in DuckDB, with indexes"
    sql = add(
        "sql", run_sql, about, sources, LOOKUP, "--file query.sql --output rows.parquet", "--format csv < query.sql"
    )
    explain = add("explain", inspection.explain, "show a query's plan with and without indexes", sources, LOOKUP)
    why_not = add("why-not", inspection.why_not, "say why a query does not use an index", sources, LOOKUP)
    for command in (sql, explain, why_not):
        command.add_argument("sql", nargs="?", metavar="SQL", help=f"{_SQL} (the default)")
        command.add_argument("-f", "--file", metavar="FILE", help="read the SQL from this file")
    sql.add_argument(
        "--format",
        type=str.lower,
        choices=FORMATS,
        metavar="FORMAT",
        help=f"{', '.join(FORMATS)} (default: by the ending of --output, else table)",
    )
    sql.add_argument("-o", "--output", default="-", metavar="FILE", help="write the last statement's rows to this file")
    explain.add_argument("--profile", action="store_true", help="run the query, and count the bytes that it reads")
    for command in (explain, why_not):
        _add_parameters(command)


def _add_files(add: AddCommand) -> None:
    about = "list the data files that may hold certain rows"
    command = add("files", inspection.files, about, "TABLE --where SQL", 'lake/events --where "id = 42"')
    command.add_argument("source", metavar="TABLE", help="a table's folder or catalog name, or a file, folder or glob")
    command.add_argument("--where", required=True, metavar="SQL", help="a condition on the table's columns")
    command.add_argument("--snapshot", type=int, metavar="ID", help="default: the current one")
    _add_reader_options(command)


def _add_inspection(add: AddCommand) -> None:
    listing = add("list", inspection.list_indexes, "list indexes, and how fresh they are", "", "--source lake/events")
    listing.add_argument("--source", metavar="TABLE", help="only this table's indexes")
    _add_all_by_default(listing)
    describe = add("describe", inspection.describe, "show an index in detail", "NAME", "by_id")
    history = add("history", inspection.history, "list an index's versions", "NAME", "by_id")
    for command in (describe, history):
        command.add_argument("name", metavar="NAME", help="the index")
    status = add(
        "status",
        inspection.status,
        "exit with 1 if an index is damaged or too stale",
        "[NAME | --source TABLE | --all]",
        "--max-uncovered 5% --max-age 2h",
        "--all --prometheus",
    )
    status.add_argument("name", nargs="?", metavar="NAME", help="only this index")
    status.add_argument("--source", metavar="TABLE", help="only this table's indexes")
    _add_all_by_default(status)
    status.add_argument("--prometheus", action="store_true", help="print Prometheus's text format, and exit with 0")
    status.add_argument(
        "--max-uncovered", type=values.share, metavar="SHARE", help="how much of a table may be uncovered: 0.05, or 5%%"
    )
    status.add_argument(
        "--max-age", type=values.duration, metavar="SECONDS", help="how long an index may lag: 900, or 15m"
    )


def _add_maintenance(add_command: AddCommand) -> None:
    def add(name: str, run: Callable[[Namespace], int], about: str, example: str, source: str = "") -> ArgumentParser:
        command = add_command(name, run, about, "(NAME | --source TABLE | --all)", example)
        command.add_argument("name", nargs="?", metavar="NAME", help="one index")
        command.add_argument("--source", metavar="TABLE", help=f"every index of this table{source}")
        command.add_argument("--all", action="store_true", help="every index in the home")
        return command

    moved = "; with NAME, where its table has moved to"
    add("refresh", maintenance.refresh, "bring an index up to date with its table", "by_id", moved).add_argument(
        "--mode",
        choices=("incremental", "full", "quick"),
        help="index the new files (the default), rebuild, or update only metadata",
    )
    add("optimize", maintenance.optimize, "merge the runs that refreshes added", "--all").add_argument(
        "--mode", choices=("quick", "full"), help="merge small runs (the default), or all"
    )
    add("delete", maintenance.delete, "take an index out of use, keeping its files", "by_id")
    add("restore", maintenance.restore, "bring a deleted index back", "by_id")
    vacuum = add("vacuum", maintenance.vacuum, "remove unused files, and deleted indexes for good", "--all --dry-run")
    vacuum.add_argument("--grace", type=values.duration, metavar="SECONDS", help=_GRACE)
    vacuum.add_argument("--dry-run", action="store_true", help="only say what would be removed")
    add(
        "purge", maintenance.purge, "erase the values of rows that the table deleted", "--source lake/events"
    ).add_argument("--dry-run", action="store_true", help="only say how many rows would be erased")
    audit = add_command(
        "audit",
        inspection.audit,
        "exit with 1 if an index may still store certain rows",
        "--source TABLE --where SQL",
        '--source lake/events --where "id = 42"',
    )
    audit.add_argument("--source", required=True, metavar="TABLE", help="the table, or the place where it was")
    audit.add_argument("--where", required=True, metavar="SQL", help="a condition on the table's columns")
    add("verify", maintenance.verify, "check checksums, and an index against its table", "by_id --repair").add_argument(
        "--repair", action="store_true", help="rebuild what the damaged files covered"
    )


def _add_watch(add: AddCommand) -> None:
    command = add(
        "watch", watch, "keep indexes fresh and compact until stopped", "[NAME...]", "--interval 5m --max-uncovered 1%"
    )
    command.add_argument("names", nargs="*", metavar="NAME", help="default: every index, new ones too")
    command.add_argument("--source", metavar="TABLE", help="only this table's indexes")
    _add_all_by_default(command)
    command.add_argument(
        "--interval", type=values.interval, default=60.0, metavar="SECONDS", help="time between rounds (default: 60)"
    )
    command.add_argument(
        "--max-uncovered",
        type=values.share,
        metavar="SHARE",
        help="refresh when more of a table is uncovered (default: 0, on any change)",
    )
    command.add_argument(
        "--max-runs", type=values.count, metavar="N", help="optimize above this many runs (default: 8)"
    )
    command.add_argument("--grace", type=values.duration, metavar="SECONDS", help=_GRACE)
    command.add_argument("--once", action="store_true", help="do one round; exit with 1 if part of it fails")
