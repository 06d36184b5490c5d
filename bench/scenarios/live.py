"""A reader's latency while a writer appends, deletes and compacts, and `lakedex watch` follows it."""

from __future__ import annotations

import json
import os
import random
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from bench.engines import INDEX, BenchError, Connection, build_index, indexed, lakedex_scan
from bench.live.schedule import COMMITS_PER_COMPACTION, DOOMED_ROW, SECONDS_PER_COMMIT, Schedule
from bench.report import duration
from bench.rows import amounts_of, ids_of
from bench.scenarios.context import Context
from lakedex import Lakedex

_ROWS = 4_000_000
_COMMITS = 120
_PAUSE_SECONDS = 0.01
_WATCH_SECONDS = 5


class _Reader:
    """Most keys are of rows that never change. Some are of rows that a recent commit has appended or deleted."""

    def __init__(self, con: Connection, root: Path, schedule: Schedule) -> None:
        self._con, self._scan, self._schedule, self._random = con, lakedex_scan(root), schedule, random.Random(0)

    def times(self, commits_so_far: Callable[[], int | None]) -> list[float]:
        """Until that gives None."""
        times = []
        while (commits := commits_so_far()) is not None:
            times.append(self._lookup(commits))
            time.sleep(_PAUSE_SECONDS)
        return times

    def _lookup(self, commits: int) -> float:
        serial = self._random.randrange(self._schedule.rows // DOOMED_ROW) * DOOMED_ROW + 1
        is_deleted = False
        if commits and self._random.random() < 0.2:
            commit = self._random.randrange(max(0, commits - COMMITS_PER_COMPACTION), commits)
            is_deleted = len(self._schedule.deleted(commit)) > 0
            serial = self._random.choice(
                [*self._schedule.deleted(commit), *self._schedule.appended(commit)] or [serial]
            )
        key, amount = ids_of(np.array([serial]))[0], amounts_of(np.array([serial]))[0]
        sql, start = f"SELECT name, amount FROM {self._scan} WHERE id = {key}", time.perf_counter()
        answer = self._con.execute(sql).fetchall()
        elapsed = time.perf_counter() - start
        if answer != ([] if is_deleted else [(f"user-{key}", amount)]):
            raise BenchError(f"After {commits} commits, {answer} is the wrong answer to {sql}")
        return elapsed


def live(context: Context) -> None:
    schedule = Schedule(max(100_000, round(_ROWS * context.scale)))
    commits, root = max(COMMITS_PER_COMPACTION, round(_COMMITS * context.scale)), context.scratch / "table"
    context.report.text(
        f"{schedule.rows:,} rows get {commits} commits, {SECONDS_PER_COMMIT:g} s apart. One in "
        f"{COMMITS_PER_COMPACTION} compacts a quarter of the table, and the others append or delete. `watch` runs "
        f"every {_WATCH_SECONDS} s. The baseline is the same reader before the first commit."
    )
    with _started("bench.live.writer", root, schedule.rows, commits) as writer, indexed(context.home) as con:
        assert writer.stdin is not None and writer.stdout is not None
        if not writer.stdout.readline():
            raise BenchError("The writer could not make the table.")
        build_index(con, root)
        reader, lookups = _Reader(con, root, schedule), iter([0] * commits * 4)
        idle = reader.times(lambda: next(lookups, None))
        with _started("lakedex", "watch", "--json", "--interval", _WATCH_SECONDS, "--home", context.home) as watcher:
            writer.stdin.write(b"\n")
            busy = reader.times(_line_counter(writer.stdout.fileno()))
            watcher.terminate()
            steps = [json.loads(line) for line in watcher.communicate()[0].splitlines()]
        if writer.wait() != 0 or not steps or any("error" in step for step in steps):
            raise BenchError(f"The writer or the watcher failed: {steps}")
        if Lakedex(con).explain(f"SELECT name FROM {lakedex_scan(root)} WHERE id = 1").indexes_used != [INDEX]:
            raise BenchError("The reader does not use the index.")
    for percent in (50, 95, 99):
        context.report.measured(
            f"The {percent}th percentile", *(duration(float(np.percentile(each, percent))) for each in (busy, idle))
        )
    context.report.within(
        "The 99th percentile, beside the idle median",
        float(np.median(idle)),
        float(np.percentile(busy, 99)),
        20,
        repeated=True,
    )
    context.report.measured(f"The slowest of {len(busy):,} lookups", duration(max(busy)))
    context.report.measured(
        f"The slowest of the watcher's {len(steps)} steps", duration(max(step["seconds"] for step in steps))
    )


@contextmanager
def _started(*arguments: object) -> Iterator[subprocess.Popen[bytes]]:
    command, folder = [sys.executable, "-m", *map(str, arguments)], Path(__file__).parents[2]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0, cwd=folder) as process:
        try:
            yield process
        finally:
            process.kill()


def _line_counter(pipe: int) -> Callable[[], int | None]:
    """Gives the number of lines so far without waiting, and None at the end."""
    os.set_blocking(pipe, False)
    lines = 0

    def count() -> int | None:
        nonlocal lines
        try:
            read = os.read(pipe, 4096)
        except BlockingIOError:
            return lines
        lines += read.count(b"\n")
        return lines if read else None

    return count
