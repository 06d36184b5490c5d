"""Reads the command line, and says what is wrong with it."""

from __future__ import annotations

import difflib
import sys
from argparse import SUPPRESS, ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Callable, Iterable, Sequence
from pathlib import PurePath
from typing import NoReturn

from lakedex.cli import commands, output
from lakedex.cli.sql import FORMATS

_EPILOG = f"""\
example:
  lakedex create {commands.CREATE}
  lakedex sql {commands.LOOKUP}

Exit status: 0; 1 for a failure, or a problem that verify or status found;
2 for wrong usage."""
_OTHER_TOOLS_WORDS = {
    "add": "create",
    "build": "create",
    "check": "verify",
    "compact": "optimize",
    "drop": "delete",
    "info": "describe",
    "query": "sql",
    "remove": "delete",
    "rm": "delete",
    "show": "describe",
    "update": "refresh",
}


def parse(argv: Sequence[str] | None) -> Namespace:
    parser = _Parser(
        prog="lakedex",
        usage="lakedex COMMAND [options]",
        description="Indexes for data lake tables. `lakedex help COMMAND` explains a command.",
        epilog=_EPILOG,
        formatter_class=RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("-V", "--version", action="store_true", help="show the versions of lakedex and DuckDB")
    choices = parser.add_subparsers(title="commands", dest="command", metavar="COMMAND", prog="lakedex")
    parser.commands = choices.choices

    def add(name: str, run: Callable[[Namespace], int], about: str, arguments: str, *examples: str) -> ArgumentParser:
        command = choices.add_parser(
            name,
            help=about,
            usage=f"lakedex {name} {arguments} [options]".replace("  ", " "),
            description=f"{about[0].upper()}{about[1:]}.",
            epilog="\n".join(["example:", *(f"  lakedex {name} {example}".rstrip() for example in examples)]),
            formatter_class=RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        command.set_defaults(run=run)
        _add_shared_options(command)
        return command

    _add_shared_options(parser)
    commands.add_all(add)

    words = list(sys.argv[1:] if argv is None else argv)
    if words[:1] == ["help"]:
        words = [word for word in words[1:2] if word != "help"] + ["--help"]
    args, unknown = parser.parse_known_args(words, Namespace(home=None, json=False, init=None))
    command = parser.commands.get(args.command, parser)
    if unknown:
        command.reject(unknown)
    if args.version:
        args.run = _version
    elif args.command is None:
        parser.exit(2, parser.format_help())
    elif problem := _conflict(args) or (args.command == "sql" and _settle_format(args)):
        command.error(problem)
    return args


def _add_shared_options(parser: ArgumentParser) -> None:
    # SUPPRESS, so that a command does not reset an option that came before its name.
    shared = parser.add_argument_group("options of every command", argument_default=SUPPRESS)
    shared.add_argument("--home", metavar="FOLDER", help="where indexes live (default: LAKEDEX_HOME, else ~/.lakedex)")
    shared.add_argument("--json", action="store_true", help="print JSON")
    shared.add_argument("--init", metavar="FILE.sql", help="run this SQL first, such as SET memory_limit = '2GB'")


def _conflict(args: Namespace) -> str | None:
    if "all" in args:
        moved = args.command == "refresh" and args.name is not None
        if (args.name is not None) + (args.source is not None and not moved) + args.all != 1:
            return "give exactly one of NAME, --source TABLE and --all"
    if "every" in args and args.every and (args.source or vars(args).get("name") or vars(args).get("names")):
        return "--all means every index: give it without a name and without --source"
    if "prometheus" in args and args.prometheus and args.json:
        return "give --json or --prometheus, not both"
    if "key" in args and not (args.key or args.text or args.sketch):
        return "give --key, or for a search index --text, or for a skipping index --sketch"
    if "names" in args and args.names and args.source is not None:
        return "give names or --source TABLE, not both"
    if "file" in args and args.file is not None and args.sql is not None:
        return "give SQL or --file, not both"
    if "file" in args and args.file is None and args.sql is None and sys.stdin.isatty():
        return "give the SQL as an argument, with --file, or on stdin"
    return None


def _settle_format(args: Namespace) -> str | None:
    """Sets the format of `sql`, or says why it cannot."""
    if args.output != "-":
        ending = PurePath(args.output).suffix[1:].lower().replace("ndjson", "jsonl")
        args.format = args.format or (ending if ending in FORMATS else None)
        return None if args.format else f"the name {args.output!r} shows no format: add --format"
    if args.json and args.format not in (None, "json"):
        return f"give --json or --format {args.format}, not both"
    args.format = args.format or ("json" if args.json else "table")
    if args.format == "parquet" and sys.stdout.isatty():
        return "Parquet is not for a terminal: add --output FILE"
    return None


def _version(args: Namespace) -> int:
    # From the packages' metadata: importing DuckDB takes longer, and may be what fails.
    from importlib.metadata import version

    ours, engine = version("lakedex"), version("duckdb")
    output.show(args, {"lakedex": ours, "duckdb": engine}, f"lakedex {ours} (DuckDB {engine})")
    return 0


def _suggestion(typed: str, known: Iterable[str]) -> str:
    # Without dashes, which make any two options look alike.
    by_word = {name.lstrip("-"): name for name in known}
    nearest = difflib.get_close_matches(typed.lstrip("-"), by_word, n=1)
    return f". Did you mean '{by_word[nearest[0]]}'?" if nearest else ""


class _Parser(ArgumentParser):
    commands: dict[str, _Parser]

    def print_help(self, file: object = None) -> None:
        output.emit(self.format_help(), end="")

    def reject(self, unknown: list[str]) -> NoReturn:
        option = next((word.partition("=")[0] for word in unknown if word.startswith("-") and " " not in word), None)
        if option is not None:
            self.error(f"no option '{option}'{_suggestion(option, self._option_string_actions)}")
        hint = ". Put the SQL in quotes" if "SQL" in (self.usage or "") else ""
        self.error(f"unexpected arguments: {' '.join(unknown)}{hint}")

    def error(self, message: str) -> NoReturn:
        _, is_command, rest = message.partition("argument COMMAND: invalid choice: ")
        if is_command:
            typed = rest.partition(" (choose")[0].strip("'")
            meant = _OTHER_TOOLS_WORDS.get(typed, typed)
            message = f"no command '{typed}'{_suggestion(meant, [*self.commands, '--version'])}"
        output.error(f"{message}\n{self.format_usage()}Run `{self.prog} --help` for more.")
        sys.exit(2)
