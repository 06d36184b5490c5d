"""A writer, a watcher and two readers on one table, with random kills."""

from __future__ import annotations

import json
import random
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from bench.engines import INDEX, BenchError, Connection, build_index, indexed, lakedex_scan
from bench.queries import Keys, indexed_time
from bench.report import duration, megabytes
from bench.scenarios.context import Context
from bench.soak.resources import Resources
from bench.soak.writer import STEADY_ROWS, SoakWriter
from lakedex import Lakedex

_CHANGES = 5000
_CHANGES_PER_KILL = 50
_PAUSE_SECONDS = 0.05
_GRACE_SECONDS = 10
# A cache that is still filling when memory is first measured would look like a leak, or hide one.
_SETUP = "SET lakedex_cache_size = '1MB'; SET enable_external_file_cache = false"


class _Process:
    """Its standard output and errors go to files that outlast a kill."""

    def __init__(self, log: Path, *arguments: str | Path) -> None:
        self._log, self._errors, self._arguments = log, log.with_suffix(".errors"), arguments
        self._start()

    def _start(self) -> None:
        with self._log.open("a") as out, self._errors.open("a") as errors:
            self._child = subprocess.Popen(
                [sys.executable, "-m", *self._arguments], stdout=out, stderr=errors, cwd=Path(__file__).parents[2]
            )

    def require_running(self) -> None:
        if self._child.poll() is not None or self._errors.read_text():
            raise BenchError(f"The {self._log.stem} failed or warned:\n{self._errors.read_text()[-2000:]}")

    def resources(self) -> Resources:
        return Resources.of(self._child.pid)

    def kill(self) -> None:
        self._child.kill()
        self._child.wait()

    def restart(self) -> None:
        self.require_running()
        self.kill()
        self._start()

    def records(self) -> list[dict[str, Any]]:
        return [json.loads(line) for line in self._log.read_text().splitlines()]


def soak(context: Context) -> None:
    changes, report, scratch = max(200, round(_CHANGES * context.scale)), context.report, context.scratch
    report.text(
        f"A writer makes {changes:,} commits: appends, position deletes, upserts and compactions. `lakedex watch` "
        "follows it, and two readers check every answer. In the first half the watcher or the second reader is "
        "killed at random. The baseline is the state at the start; for memory, that after three quarters."
    )
    writer = SoakWriter(scratch / "table")
    (scratch / "init.sql").write_text(_SETUP)
    watch = f"lakedex watch --json --interval 0.3 --grace {_GRACE_SECONDS}".split()
    with indexed(context.home) as con:
        build_index(con, writer.root)
        at_start = _lookup_time(con, writer)
        watcher = _Process(scratch / "watcher.log", *watch, "--home", context.home, "--init", scratch / "init.sql")
        readers = [
            _Process(scratch / f"reader{n}.log", "bench.soak.reader", writer.root, context.home, _SETUP) for n in (1, 2)
        ]
        try:
            kills, before, after = _run(writer, changes, watcher, readers)
        finally:
            for process in (watcher, *readers):
                process.kill()
        _report_answers(context, watcher, readers, kills)
        for name, early, late in zip(("watcher", "first reader"), before, after, strict=True):
            holds = late.memory <= early.memory * 1.05 and late.descriptors <= early.descriptors
            report.target(f"The {name}'s memory and open files", str(early), str(late), "", "≤+5%", holds)
        writer.compact()
        report.within("One key at the end", at_start, _lookup_time(con, writer), 2)
        _check_folder(context, Lakedex(con))


def _run(
    writer: SoakWriter, changes: int, watcher: _Process, readers: list[_Process]
) -> tuple[int, list[Resources], list[Resources]]:
    chance, kills, samples = random.Random(0), 0, []
    for number in range(changes):
        writer.change()
        time.sleep(_PAUSE_SECONDS)
        if number < changes // 2 and chance.randrange(_CHANGES_PER_KILL) == 0:
            time.sleep(chance.random() / 2)
            chance.choice([watcher, watcher, readers[1]]).restart()
            kills += 1
        for process in (watcher, *readers):
            process.require_running()
        samples.append((watcher.resources(), readers[0].resources()))
    width = changes // 20
    windows = (samples[changes * 3 // 4 - width : changes * 3 // 4], samples[-width:])
    before, after = ([Resources.least(each) for each in zip(*window, strict=True)] for window in windows)
    return kills, before, after


def _report_answers(context: Context, watcher: _Process, readers: list[_Process], kills: int) -> None:
    operations = watcher.records()
    if failures := [record["error"] for record in operations if "error" in record]:
        raise BenchError(f"The watcher failed {len(failures)} times, first with: {failures[0]}")
    answers = [record for reader in readers for record in reader.records()]
    explained = [record["used_index"] for record in answers if "used_index" in record]
    if not any(explained):
        raise BenchError("The readers never used the index.")
    context.report.measured("Kills, and the watcher's operations", f"{kills}, {len(operations):,}")
    context.report.measured("Answers, all right", f"{len(answers):,}; {statistics.mean(explained):.0%} by the index")
    seconds = [record["seconds"] for record in readers[0].records()]
    tenth = max(1, len(seconds) // 10)
    first, last = statistics.median(seconds[:tenth]), statistics.median(seconds[-tenth:])
    context.report.measured("The first reader's queries: last tenth, beside the first", *map(duration, (last, first)))


def _lookup_time(con: Connection, writer: SoakWriter) -> float:
    Lakedex(con).maintain_index(INDEX)
    return indexed_time(con, lakedex_scan(writer.root), Keys(range(STEADY_ROWS)).one)


def _check_folder(context: Context, dex: Lakedex) -> None:
    dex.vacuum_index(INDEX, grace=0)
    if problems := dex.verify_index(INDEX).problems:
        raise BenchError(f"The index is damaged: {problems}")
    index = dex.describe_index(INDEX)
    stored = sum(path.stat().st_size for path in Path(index.location).glob("*-*"))
    named = index.bytes or 0
    context.report.target(
        "Files left by vacuum, beside those in use", megabytes(named), megabytes(stored), "", "equal", stored == named
    )
