"""Commands that change or verify indexes: one by name, a table's, or all."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable, Collection
from typing import Any

from lakedex._errors import Error, NotFoundError
from lakedex._lakedex import Lakedex
from lakedex._records import Change, Verification
from lakedex.cli import output
from lakedex.cli.session import Session

IN_USE = ("ACTIVE", "DAMAGED")
_DELETED = ("DELETED",)


def index_options(args: Namespace) -> dict[str, Any]:
    """The arguments of `create_index` that define an index."""
    sketches: dict[str, list[str]] = {}
    for column, sketch in args.sketch:
        sketches.setdefault(column, []).append(sketch)
    same = ("include", "text", "kind", "layout", "buckets", "false_positive_rate", "format", "partitions")
    return {"keys": args.key, "sketches": sketches, "options": dict(args.option)} | {
        name: getattr(args, name) for name in same
    }


def create(args: Namespace) -> int:
    session = Session(args)
    with session.progress(f"create {args.name}"):
        change = session.dex.create_index(
            args.name, args.source, if_not_exists=args.if_not_exists, replace=args.replace, **index_options(args)
        )
    output.show(args, change, summary(change))
    return 0


def refresh(args: Namespace) -> int:
    moved_to = args.source if args.name is not None else None
    return _for_each(args, IN_USE, lambda dex, name: dex.refresh_index(name, args.mode, source=moved_to))


def optimize(args: Namespace) -> int:
    return _for_each(args, IN_USE, lambda dex, name: dex.optimize_index(name, args.mode))


def delete(args: Namespace) -> int:
    return _for_each(args, IN_USE, Lakedex.delete_index)


def restore(args: Namespace) -> int:
    return _for_each(args, _DELETED, Lakedex.restore_index)


def vacuum(args: Namespace) -> int:
    def vacuum_one(dex: Lakedex, name: str) -> Change:
        return dex.vacuum_index(name, args.grace, args.dry_run, spare_deleted=args.name is None)

    return _for_each(args, IN_USE + _DELETED, vacuum_one)


def purge(args: Namespace) -> int:
    if args.source is None:
        return _for_each(args, IN_USE + _DELETED, lambda dex, name: dex.purge_index(name, args.dry_run))
    session = Session(args)
    with session.progress("purge"):
        changes = session.dex.purge_table(args.source, args.dry_run)
    output.show(args, changes, "\n".join(map(summary, changes)))
    return 0


def verify(args: Namespace) -> int:
    return _for_each(args, IN_USE, lambda dex, name: dex.verify_index(name, args.repair))


def summary(result: Change | Verification) -> str:
    if isinstance(result, Change):
        return f"{result.name}: {result.message}"
    lines = [f"repaired: {problem}" for problem in result.repaired] + (result.problems or ["ok"])
    return "\n".join(f"{result.name}: {line}" for line in lines)


def _for_each(args: Namespace, states: Collection[str], action: Callable[[Lakedex, str], Change | Verification]) -> int:
    """Acts on the named index, or on each selected one in `states`, whatever happens to the others."""
    session = Session(args)
    by_name = args.name is not None
    names = [args.name] if by_name else _select(session, args, states)
    results = []
    for name in names:
        try:
            with session.progress(f"{args.command} {name}"):
                result = action(session.dex, name)
        except Error as error:
            if by_name:
                raise
            output.error(f"{name}: {error}")
            continue
        results.append(result)
        output.say(args, summary(result))
    none = "" if names else f"No index to {args.command} in {session.home()}."
    output.show(args, results[0] if by_name else results, none)
    unsound = any(isinstance(result, Verification) and not result.ok for result in results)
    return 1 if unsound or len(results) < len(names) else 0


def _select(session: Session, args: Namespace, states: Collection[str]) -> list[str]:
    indexes = session.dex.indexes(args.source)
    if args.source is not None and not indexes:
        raise NotFoundError(f"No index in {session.home()} is on {args.source}. `lakedex list` shows their tables.")
    return [index.name for index in indexes if index.state in states]
