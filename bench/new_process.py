"""Measurements that need a process with nothing cached and its own peak memory."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.engines import BenchError, indexed, stock


@dataclass(frozen=True)
class Outcome:
    seconds: float
    peak_bytes: int
    rows: list[tuple[Any, ...]]


def run_in_new_process(sql: str, home: Path | str | None, setup: str = "SELECT 1") -> Outcome:
    """Times `sql` alone, after the connection is open and `setup` has run. With no home, lakedex is not loaded."""
    command = [sys.executable, "-m", "bench.new_process", str(home or ""), setup, sql]
    done = subprocess.run(command, capture_output=True, text=True, cwd=Path(__file__).parent.parent)
    if done.returncode:
        raise BenchError(f"A new process ended with {done.returncode} on {sql}\n{done.stderr[-1000:]}")
    seconds, peak_bytes, rows = json.loads(done.stdout)
    return Outcome(seconds, peak_bytes, [tuple(row) for row in rows])


def memory_of(pid: int, field: str) -> int:
    """VmRSS now, or the peak VmHWM. That of getrusage would include the parent's before exec."""
    fields = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    return int(fields[field].split()[0]) * 1024


def _main(home: str, setup: str, sql: str) -> None:
    con = indexed(home) if home else stock()
    con.execute(setup).fetchall()
    start = time.perf_counter()
    rows = con.execute(sql).fetchall()
    print(json.dumps([time.perf_counter() - start, memory_of(os.getpid(), "VmHWM"), rows]))


if __name__ == "__main__":
    _main(*sys.argv[1:])
