"""A peer's first whole row of the events table. It runs as a program of its own, and prints the seconds."""

from __future__ import annotations

import statistics
import sys
from pathlib import Path

from bench.event_queries import EventKeys
from bench.peers.measure import output_of
from bench.peers.readers import READERS
from bench.queries import NEW_PROCESSES, checked_time


def first_row(peer: str, metadata: Path, prepared: Path, rows: int) -> float:
    """The median over new processes."""
    outputs = (output_of("first", peer, metadata, prepared, rows, seed) for seed in range(NEW_PROCESSES))
    return statistics.median(map(float, outputs))


def _main(peer: str, metadata: str, prepared: str, rows: str, seed: str) -> None:
    fetch = READERS[peer](Path(metadata), Path(prepared))()
    print(checked_time(peer, fetch, EventKeys(int(rows), int(seed)).one()))


if __name__ == "__main__":
    _main(*sys.argv[1:])
