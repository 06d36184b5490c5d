"""`lakedex watch`: applies the maintenance policy in rounds."""

from __future__ import annotations

import json
import time
from argparse import Namespace
from dataclasses import asdict
from datetime import datetime, timezone

from lakedex._errors import Error
from lakedex._records import Change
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
    try:
        names = args.names or [index.name for index in session.dex.indexes(args.source)]
    except Error as error:
        _log_failure(args, None, error)
        return False
    succeeded = True
    for name in names:
        args.signals.check()
        try:
            with session.progress(f"maintain {name}"):
                changes = session.dex.maintain_index(
                    name, max_uncovered=args.max_uncovered, max_runs=args.max_runs, grace=args.grace
                )
        except Error as error:
            _log_failure(args, name, error)
            succeeded = False
            continue
        for change in changes:
            _log_change(args, change)
    return succeeded


def _log_change(args: Namespace, change: Change) -> None:
    if args.json:
        output.emit(json.dumps({"time": _now(), **asdict(change)}))
    else:
        output.emit(f"{_now()} {change.operation} {change.name}: {change.message}")


def _log_failure(args: Namespace, name: str | None, error: Error) -> None:
    if args.json:
        output.emit(json.dumps({"time": _now(), "name": name, "error": str(error)}))
    else:
        output.note(f"{_now()} error {name or 'listing the indexes'}: {' '.join(str(error).splitlines())}")


def _now() -> str:
    return datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")
