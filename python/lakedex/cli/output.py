"""Results go to stdout; errors, warnings, notes and progress to stderr."""

from __future__ import annotations

import io
import json
import logging
import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import IO, AnyStr

_RED, _YELLOW = 31, 33
_progress_width = 0


def prepare_streams() -> None:
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # the caller closed it
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def show(args: Namespace, value: object, text: str) -> None:
    """Prints a command's result: `value` with --json, else `text` if there is any."""
    if args.json:
        emit(json.dumps(value, indent=2, default=asdict))
    else:
        say(args, text)


def say(args: Namespace, text: str) -> None:
    """Prints what only a person reads, and so nothing with --json."""
    if text and not args.json:
        emit(text.rstrip("\n"))


def emit(text: str, end: str = "\n") -> bool:
    """Prints a result. Returns False if the reader has just left, as `head` does; later output is dropped."""
    return write(sys.stdout, text + end)


def note(text: str) -> None:
    progress("")
    write(sys.stderr, f"{text}\n")


def error(text: str) -> None:
    note(f"{_coloured('error', _RED)}: {text}")


def warn(text: str) -> None:
    note(f"{_coloured('warning', _YELLOW)}: {text}")


def progress(text: str) -> None:
    """Replaces the line of progress on a terminal. No text clears it."""
    global _progress_width
    if text or _progress_width:
        write(sys.stderr, f"\r{text:{_progress_width}}\r")
        _progress_width = len(text)


def write(stream: IO[AnyStr], data: AnyStr) -> bool:
    try:
        stream.write(data)
        stream.flush()
    except OSError as failure:
        # Python flushes once more at exit, which must not fail again.
        with open(os.devnull, "w") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())
        if isinstance(failure, BrokenPipeError):
            return False
        raise OSError(f"Cannot write the output: {failure.strerror}.") from failure
    return True


@contextmanager
def warnings_on_stderr() -> Iterator[None]:
    logger, handler = logging.getLogger("lakedex"), _WarningHandler()
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)


class _WarningHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        warn(record.getMessage())


def _coloured(text: str, colour: int) -> str:
    wanted = sys.stderr.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return f"\x1b[1;{colour}m{text}\x1b[0m" if wanted else text
