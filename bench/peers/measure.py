"""Measures one peer. It runs as a program of its own, and prints its figures as JSON."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import BinaryIO

from bench.engines import BenchError
from bench.event_queries import EventKeys
from bench.new_process import memory_of
from bench.peers.readers import READERS, Opened
from bench.queries import Fetch, Keys, Query, median_of

_THREADS = (1, 4)
RATE_HEADER = tuple(f"Keys/s, {n} thread{'s' * (n > 1)}" for n in _THREADS)
_THROUGHPUT_SECONDS = 1.5
_MOST_LOOKUPS = 8000


@dataclass(frozen=True)
class Figures:
    cold: float
    """The first key, with no file in the operating system's cache."""
    warm: dict[str, float]
    per_second: list[float]
    """For each of RATE_HEADER."""
    peak_bytes: int

    def rates(self) -> list[str]:
        return [f"{rate:,.{0 if rate >= 10 else 1}f}" for rate in self.per_second]


def measure(peer: str, metadata: Path, prepared: Path, rows: int, works: Sequence[str], shape: str) -> Figures:
    """`works` are methods of `Keys`, or of `EventKeys` if the table's `shape` is "events"."""
    return Figures(**json.loads(output_of("measure", peer, metadata, prepared, shape, rows, *works)))


def output_of(program: str, peer: str, *arguments: object) -> str:
    command = [sys.executable, "-m", f"bench.peers.{program}", peer, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, cwd=Path(__file__).parents[2])
    if done.returncode:
        raise BenchError(f"The peer {peer} ended with {done.returncode}.\n{done.stderr[-1000:]}")
    return done.stdout


def _opened_files(places: Sequence[Path]) -> Iterator[BinaryIO]:
    for path in (path for place in places for path in (place, *place.rglob("*")) if path.is_file()):
        with path.open("rb") as file:
            yield file


def _forget_files(*places: Path) -> None:
    """Takes their bytes out of the operating system's cache."""
    os.sync()
    for file in _opened_files(places):
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def _recall_files(*places: Path) -> None:
    for file in _opened_files(places):
        while file.read(1 << 20):
            pass


def _per_second(peer: str, opened: Opened, keys: Keys | EventKeys, threads: int) -> float:
    def work(fetch: Fetch, queries: list[Query]) -> list[tuple[Query, object]]:
        return [(query, fetch(query)) for query in queries if time.perf_counter() < start + _THROUGHPUT_SECONDS]

    fetches = [opened() for _ in range(threads)]
    queries = [[keys.one() for _ in range(_MOST_LOOKUPS // threads)] for _ in range(threads)]
    start = time.perf_counter()
    with ThreadPoolExecutor(threads) as pool:
        answers = [answer for some in pool.map(work, fetches, queries) for answer in some]
    elapsed = time.perf_counter() - start
    for query, result in answers:
        query.check(peer, result)
    return len(answers) / elapsed


def _main(peer: str, metadata: Path, prepared: Path, shape: str, rows: int, works: list[str]) -> None:
    keys = EventKeys(rows) if shape == "events" else Keys(range(rows))
    first = keys.one()
    opened = READERS[peer](metadata, prepared)
    fetch = opened()
    _forget_files(metadata.parents[1], prepared)
    start = time.perf_counter()
    result = fetch(first)
    cold = time.perf_counter() - start
    first.check(peer, result)
    _recall_files(metadata.parents[1], prepared)
    warm = {work: median_of(peer, fetch, getattr(keys, work)) for work in works}
    peak_bytes = memory_of(os.getpid(), "VmHWM")
    print(json.dumps(asdict(Figures(cold, warm, [_per_second(peer, opened, keys, n) for n in _THREADS], peak_bytes))))


if __name__ == "__main__":
    _main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]), sys.argv[4], int(sys.argv[5]), sys.argv[6:])
