"""Queries the changing table until it is killed, and prints a line of JSON for each answer.

An answer is right if it is that of one version which was current at some moment of the query.
"""

from __future__ import annotations

import json
import random
import sys
import time
from collections import deque
from pathlib import Path

import numpy as np

from bench.engines import BenchError, indexed, lakedex_scan
from bench.rows import amounts_of, ids_of
from bench.soak.writer import CHANGING_ROWS, HINT, JOURNAL, STEADY_ROWS
from lakedex import Lakedex

_PAUSE_SECONDS = 0.02
_QUERIES_PER_EXPLAIN = 20


class Model:
    """The table's rows at one version, from the writer's journal."""

    def __init__(self, root: Path) -> None:
        self._journal = (root / JOURNAL).open()
        self._raised: dict[int, int | None] = {}
        self.recent: deque[int] = deque(maxlen=20)
        self.version = 0

    def advance_to(self, version: int) -> None:
        while self.version < version:
            self.version, effect = json.loads(self._journal.readline())
            self._raised.update(effect)
            self.recent.extend(serial for serial, _ in effect)

    def rows(self, serials: list[int]) -> list[tuple[int, float]]:
        raised = [0 if serial < STEADY_ROWS else self._raised.get(serial) for serial in serials]
        rows = zip(ids_of(np.array(serials)).tolist(), amounts_of(np.array(serials)).tolist(), raised, strict=True)
        return sorted((key, amount + by) for key, amount, by in rows if by is not None)


def _current_version(root: Path) -> int:
    return int((root / HINT).read_text().partition("-")[0])


def _main(root: Path, home: str, setup: str) -> None:
    con, model = indexed(home), Model(root)
    con.execute(setup)
    while True:
        model.advance_to(_current_version(root))
        serials = list({*model.recent, *random.sample(range(STEADY_ROWS - 500, STEADY_ROWS + CHANGING_ROWS), 40)})
        keys = ", ".join(map(str, ids_of(np.array(serials))))
        sql, start = f"SELECT id, amount FROM {lakedex_scan(root)} WHERE id IN ({keys})", time.perf_counter()
        answer = sorted(con.execute(sql).fetchall())
        record: dict[str, float] = {"seconds": time.perf_counter() - start}
        last = _current_version(root)
        while answer != model.rows(serials):
            if model.version >= last:
                raise BenchError(f"No version up to {last} gives {answer} for {sql}")
            model.advance_to(model.version + 1)
        if random.randrange(_QUERIES_PER_EXPLAIN) == 0:
            record["used_index"] = bool(Lakedex(con).explain(sql).indexes_used)
        print(json.dumps(record), flush=True)
        time.sleep(_PAUSE_SECONDS)


if __name__ == "__main__":
    _main(Path(sys.argv[1]), *sys.argv[2:])
