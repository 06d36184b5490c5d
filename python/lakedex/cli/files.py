"""The SQL that a command reads, and the file that it writes."""

from __future__ import annotations

import itertools
import os
import shutil
import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from lakedex._arguments import checked_text
from lakedex._errors import UsageError
from lakedex.cli import output

_STDOUT = ("-", "/dev/stdout")
_CHUNK_BYTES = 1 << 20


def sql_argument(args: Namespace) -> str:
    """The text of SQL or --file. With neither, that of stdin."""
    if args.sql is None:
        return read_text("-" if args.file is None else args.file)
    # A query may end in .sql too, but has a space.
    is_file = args.sql.lower().endswith(".sql") and (len(args.sql.split()) == 1 or os.path.isfile(args.sql))
    return read_text(args.sql) if is_file or args.sql == "-" else checked_text("SQL", args.sql)


def parameters_of(args: Namespace) -> dict[str, object]:
    """Those of --parameter that have no name are numbered from 1."""
    numbers = itertools.count(1)
    return {name or str(next(numbers)): value for name, value in args.parameter}


def read_text(path: str, role: str = "the SQL in") -> str:
    name = "stdin" if path == "-" else path
    try:
        if path == "-":
            return checked_text("SQL", sys.stdin.read().removeprefix("\ufeff"))
        return Path(path).read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UsageError(f"Cannot read {role} {name}: {error.strerror}.") from error
    except (UnicodeDecodeError, UsageError) as error:
        raise UsageError(f"Cannot read {role} {name}: it is not UTF-8 text.") from error


@contextmanager
def staged(path: str) -> Iterator[Path]:
    """Gives a file to write, which becomes `path`, or goes to stdout for `-`. A failure leaves `path` as it was."""
    if "://" in path:
        raise UsageError("--output takes a local file. To send rows to a URL, use SQL's COPY (...) TO.")
    if os.path.isdir(path) or path.endswith(os.sep):
        raise UsageError(f"Cannot write {path}: it is a folder. Name a file with --output.")
    target = Path(os.path.realpath(path))
    in_place = path in _STDOUT or (os.path.exists(path) and not _is_replaceable(path, target))
    try:
        with tempfile.TemporaryDirectory(prefix=".lakedex-", dir=None if in_place else target.parent) as folder:
            file = Path(folder, "output")
            yield file
            if path in _STDOUT:
                _copy(file, sys.stdout.buffer)
            elif in_place:
                with open(path, "wb") as stream:
                    _copy(file, stream)
            else:
                if target.exists():
                    shutil.copymode(target, file)
                file.replace(target)
    except OSError as error:
        if error.strerror is None:
            raise
        raise UsageError(f"Cannot write {path}: {error.strerror}. Name another file with --output.") from error


def show_written(args: Namespace, advice: str = "") -> None:
    """Names the file of --output, unless that is stdout, which must hold nothing else."""
    if args.output not in _STDOUT:
        output.show(args, {"path": os.path.realpath(args.output)}, f"Wrote {args.output}. {advice}".rstrip())


def _is_replaceable(path: str, target: Path) -> bool:
    """A device, a pipe or an open descriptor is not, and nor is what we lack the right to change."""
    is_file = target.is_file() and not path.startswith("/dev/")
    return is_file and os.access(target, os.W_OK) and os.access(target.parent, os.W_OK)


def _copy(file: Path, stream: IO[bytes]) -> None:
    with file.open("rb") as source:
        while (chunk := source.read(_CHUNK_BYTES)) and output.write(stream, chunk):
            pass
