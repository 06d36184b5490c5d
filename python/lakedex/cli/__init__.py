"""The `lakedex` command."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections.abc import Sequence

from lakedex._errors import Error
from lakedex.cli import output
from lakedex.cli.parser import parse
from lakedex.cli.signals import StopSignals


class _WithoutPandas:
    """DuckDB would import pandas to bind a parameter, which takes longer than most commands. None of them needs it."""

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("The lakedex command runs without pandas.", name=name)


def main(argv: Sequence[str] | None = None) -> int:
    """Runs one command. Returns 0, or 1 for a failure or a problem found; wrong usage exits with 2."""
    if argv is None:  # otherwise the process is another program's
        sys.meta_path.insert(0, _WithoutPandas())
    output.prepare_streams()
    signals = StopSignals()
    args = Namespace(command=None)
    try:
        with signals, output.warnings_on_stderr():
            args = parse(argv)
            args.signals = signals
            status: int = args.run(args)
            return status
    except (Exception, KeyboardInterrupt) as error:
        # Asked first, because a library may turn the interrupt into an exception of its own.
        if signals.received is not None:
            if args.command == "watch":
                return 0
            output.note("Stopped. What had been committed is kept.")
            return 128 + signals.received
        output.error(_message(error))
        return 1


def _message(error: BaseException) -> str:
    if isinstance(error, OSError) and error.filename is not None:
        return f"Cannot use {error.filename}: {error.strerror}."
    return str(error) if isinstance(error, Error | OSError) else f"{type(error).__name__}: {error}"
