"""What each commit to the live table does, so that a reader knows its rows from the number of commits."""

from __future__ import annotations

from dataclasses import dataclass

from bench.rows import Integers, serial_range

SECONDS_PER_COMMIT = 0.5
COMMITS_PER_COMPACTION = 20
ROWS_PER_APPEND = 1000
ROWS_PER_DELETE = 5
DOOMED_ROW = 10
"""Only serial numbers that are multiples of it get deleted."""
_STRIDE = 1_000_003


@dataclass(frozen=True)
class Schedule:
    """Even commits append, and odd ones delete or compact. The table starts with `rows` rows."""

    rows: int

    def compacts(self, commit: int) -> bool:
        return commit % COMMITS_PER_COMPACTION == COMMITS_PER_COMPACTION // 2 - 1

    def appended(self, commit: int) -> Integers:
        return serial_range(self.rows + commit // 2 * ROWS_PER_APPEND, 0 if commit % 2 else ROWS_PER_APPEND)

    def deleted(self, commit: int) -> Integers:
        count = ROWS_PER_DELETE if commit % 2 and not self.compacts(commit) else 0
        return serial_range(commit * ROWS_PER_DELETE, count) * _STRIDE % (self.rows // DOOMED_ROW) * DOOMED_ROW
