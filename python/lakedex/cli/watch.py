"""`lakedex watch`: applies the maintenance policy in rounds."""

from __future__ import annotations

import json
import time
from argparse import Namespace
from dataclasses import asdict
from datetime import datetime, timezone

from lakedex._errors import Error
from lakedex._records import TimedChange
from lakedex._text import human_seconds
from lakedex.cli import output
from lakedex.cli.session import Session


def watch(args: Namespace) -> int:
    session = Session(args)
    while True:
        next_round = time.monotonic() + args.interval
        succeeded = _round(session, args)
        if args.once:
            return 0 if succeeded else 1
        args.signals.check()
        time.sleep(max(0.0, next_round - time.monotonic()))


def _round(session: Session, args: Namespace) -> bool:
    start = time.monotonic()
    try:
        names = args.names or [index.name for index in session.dex.indexes(args.source)]
    except Error as error:
        _log_failure(args, None, error, time.monotonic() - start)
        return False
    succeeded = True
    for name in names:
        args.signals.check()
        start = time.monotonic()
        try:
            with session.progress(f"maintain {name}"):
                changes = session.dex.maintain_index(
                    name, max_uncovered=args.max_uncovered, max_runs=args.max_runs, grace=args.grace
                )
        except Error as error:
            _log_failure(args, name, error, time.monotonic() - start)
            succeeded = False
            continue
        for change in changes:
            _log_change(args, change)
    return succeeded


def _log_change(args: Namespace, change: TimedChange) -> None:
    if args.json:
        output.emit(json.dumps({"time": _now(), **asdict(change)}))
    else:
        output.emit(
            f"{_now()} {change.operation} {change.name}: {change.message} Took {human_seconds(change.seconds)}."
        )


def _log_failure(args: Namespace, name: str | None, error: Error, seconds: float) -> None:
    if args.json:
        output.emit(json.dumps({"time": _now(), "name": name, "error": str(error), "seconds": seconds}))
    else:
        cause = " ".join(str(error).splitlines())
        output.note(f"{_now()} error {name or 'listing the indexes'}: {cause} Took {human_seconds(seconds)}.")


def _now() -> str:
    return datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")
