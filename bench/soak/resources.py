"""What a running process holds."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass

from bench.new_process import memory_of
from bench.report import megabytes


@dataclass(frozen=True)
class Resources:
    memory: int
    descriptors: int

    @staticmethod
    def of(pid: int) -> Resources:
        return Resources(memory_of(pid, "VmRSS"), len(os.listdir(f"/proc/{pid}/fd")))

    @staticmethod
    def least(samples: Sequence[Resources]) -> Resources:
        """What it holds between two pieces of work."""
        return Resources(min(each.memory for each in samples), min(each.descriptors for each in samples))

    def __str__(self) -> str:
        return f"{megabytes(self.memory)}, {self.descriptors}"
