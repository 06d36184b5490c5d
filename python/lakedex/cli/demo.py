"""`lakedex demo`: an index's life on a temporary table, with measured times."""

from __future__ import annotations

import os
import statistics
import tempfile
import textwrap
import time
from argparse import Namespace
from contextlib import ExitStack
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from lakedex._arguments import literal
from lakedex._errors import Error, UsageError, translated_errors
from lakedex._official import load_reader
from lakedex._records import Change
from lakedex._text import aligned_table, human_bytes, human_seconds
from lakedex.cli import output
from lakedex.cli.maintenance import summary
from lakedex.cli.session import Session

if TYPE_CHECKING:
    from lakedex.cli.demo_table import DemoTable

_INDEX = "by_id"
_LOOKUPS = 5


def demo(args: Namespace) -> int:
    try:
        from lakedex.cli.demo_table import DemoTable
    except ImportError as error:
        raise UsageError(
            f"The demo writes its table with PyIceberg, and needs more packages ({error}). "
            "Run: pip install 'lakedex[demo]'"
        ) from error
    with ExitStack() as cleanup, translated_errors():
        folder = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="lakedex-demo-"))
        if args.home:
            os.makedirs(args.home, exist_ok=True)
        # Always a new home, so that the user's own indexes are neither shown nor touched.
        args.home = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="demo-", dir=args.home or folder))
        story = _Story(args, DemoTable(folder))
        story.tell()
    output.show(args, story.steps, "")
    return 0


class _Story:
    def __init__(self, args: Namespace, table: DemoTable) -> None:
        session = Session(args)
        self.steps: list[dict[str, Any]] = []
        self._session, self._dex, self._table, self._args = session, session.dex, table, args
        self._has_iceberg = load_reader(session.con, "iceberg")
        self._next_row = 0

    def tell(self) -> None:
        dex, table = self._dex, self._table

        self._step("Write an Iceberg table with PyIceberg")
        start = time.perf_counter()
        table.fill()
        self._say(
            f"{table.rows:,} rows, {table.columns} columns, {table.files} files, {human_bytes(table.size())}, "
            f"in {human_seconds(time.perf_counter() - start)}.\n"
            f"Each file is one row group of {table.rows // table.files:,} rows, with no page index.\n"
            "Every file has ids from the whole range, so min/max bounds skip none of them."
        )

        self._step("Look up a whole row by its id, without an index")
        if not self._has_iceberg:
            self._say("DuckDB's iceberg extension is not installed, so this uses lakedex_scan for iceberg_scan.")
        self._say(self._query(table.id_of(_LOOKUPS * (table.rows // 50))))  # the lookup whose rows are shown
        unindexed = self._look_up(expect_index=False)

        self._step("Create an index of the id alone")
        self._command(f"create {_INDEX} {table.root} --key id")
        start = time.perf_counter()
        self._changed(dex.create_index(_INDEX, table.root, keys="id"), start)
        self._command("list")
        self._say(str(dex.indexes()))

        self._step("Explain the query")
        # A row group's first rows need its dictionary pages too, so they are not typical.
        typical = table.id_of(table.rows // 3)
        self._say(dex.explain(self._query(typical)).text.rstrip())

        self._step("Run the same query again")
        indexed = self._look_up(expect_index=True, baseline=unindexed)
        self._bytes_read(typical)

        self._step("Delete the index")
        self._command(f"delete {_INDEX}")
        self._changed(dex.delete_index(_INDEX))
        self._look_up(expect_index=False)

        self._step("Restore it")
        self._command(f"restore {_INDEX}")
        self._changed(dex.restore_index(_INDEX))
        self._look_up(expect_index=True, baseline=unindexed)

        self._step("Append a row with PyIceberg, and look it up with no refresh")
        new_id = table.append_row()
        self._look_up(expect_index=True, baseline=unindexed, key=new_id)
        self._say("This is a hybrid scan: the index for the old files, and the table for the new one.")
        self._coverage()

        self._step("Refresh the index")
        self._command(f"refresh {_INDEX}")
        start = time.perf_counter()
        self._changed(dex.refresh_index(_INDEX), start)
        self._look_up(expect_index=True, baseline=unindexed, key=new_id)
        self._coverage()
        self._command(f"history {_INDEX}")
        self._say(str(dex.history(_INDEX)))

        output.say(
            self._args,
            f"\nA whole row: {human_seconds(unindexed)} without the index, {human_seconds(indexed)} with it. "
            "The gap grows with the table.",
        )

    def _look_up(self, expect_index: bool, baseline: float | None = None, key: int | None = None) -> float:
        """Times lookups of `key`, or of ids not asked before, and compares their rows with the table's."""
        con, times = self._session.con, []
        for _ in range(_LOOKUPS):
            self._next_row += self._table.rows // 50
            query = self._query(self._table.id_of(self._next_row) if key is None else key)
            start = time.perf_counter()
            rows = con.execute(query).fetchall()
            times.append(time.perf_counter() - start)
        columns = [column[0] for column in con.description]
        used = self._dex.explain(query).indexes_used
        if used != [_INDEX] * expect_index:
            raise Error(f"The index was {'' if used else 'not '}used. `lakedex why-not` says why, for: {query}")
        elapsed = statistics.median(times)
        cells = [list(map(str, row)) for row in rows]
        self._say(aligned_table(columns, cells))
        verdict = f"{human_seconds(elapsed)} (median of {_LOOKUPS})"
        if baseline is not None:
            self._dex.disable()
            expected = con.execute(query).fetchall()
            self._dex.enable()
            if rows != expected:
                raise Error(f"The index answered {rows}, but the table has {expected}, for: {query}")
            verdict += f", {baseline / elapsed:.0f}x faster, and the same rows as without the index"
        self._say(f"{verdict}.", rows=cells, seconds=elapsed, indexes_used=used)
        return elapsed

    def _bytes_read(self, key: int) -> None:
        read = self._dex.explain(self._query(key), profile=True).bytes_read or 0
        group = self._table.size() // self._table.files
        self._say(
            f"A lookup reads {human_bytes(read)}: a little of the index, and the row's pages in the table's own file.\n"
            f"The row group around those pages has {human_bytes(group)}.",
            bytes_read=read,
            row_group_bytes=group,
        )

    def _coverage(self) -> None:
        index = self._dex.describe_index(_INDEX)
        covered = index.covered_files
        self._say(f"The index covers {covered} of the table's {self._table.files} files.", covered_files=covered)

    def _query(self, key: int) -> str:
        function = "iceberg_scan" if self._has_iceberg else "lakedex_scan"
        return f"SELECT * FROM {function}({literal(self._table.root)}) WHERE id = {key}"

    def _changed(self, change: Change, start: float | None = None) -> None:
        took = "" if start is None else f" ({human_seconds(time.perf_counter() - start)})"
        self._say(summary(change) + took, change=asdict(change))

    def _step(self, title: str) -> None:
        self.steps.append({"step": title})
        output.say(self._args, f"\n{len(self.steps)}. {title}")

    def _command(self, arguments: str) -> None:
        self._say(f"$ lakedex {arguments}")

    def _say(self, text: str, **facts: object) -> None:
        self.steps[-1].update(facts)
        output.say(self._args, textwrap.indent(text, "   "))
