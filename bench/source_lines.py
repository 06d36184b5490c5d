"""Real text: the lines of Linux's source, by its many authors (GPL-2.0), as Debian packages it."""

from __future__ import annotations

import subprocess
import tarfile
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from bench.engines import BenchError

PACKAGE, VERSION = "linux-source-6.1", "6.1.176-1"
FILES = 20
_FULL_SOURCES = 78_000
_ROWS_PER_GROUP = 1_000_000


def write_lines(folder: Path, scale: float) -> None:
    """Deals the source files out to FILES Parquet files, so that each is a fair sample."""
    hands: list[list[pa.Table]] = [[] for _ in range(FILES)]
    for number, (path, text) in enumerate(_sources()):
        if scale < 1 and number >= max(FILES, _FULL_SOURCES * scale):
            break
        lines = pa.array(text.split("\n"), pa.string())
        numbers = np.arange(1, len(lines) + 1, dtype=np.int32)
        paths = pa.DictionaryArray.from_arrays(np.zeros(len(lines), np.int8), [path])
        hands[number % FILES].append(pa.table({"path": paths, "number": numbers, "line": lines}))
    folder.mkdir(parents=True)
    for file, hand in enumerate(hands):
        rows = pa.concat_tables(hand)
        rows = rows.set_column(0, "path", rows["path"].cast(pa.string())).combine_chunks()
        pq.write_table(rows, folder / f"{file:02}.parquet", compression="zstd", row_group_size=_ROWS_PER_GROUP)


def _sources() -> Iterator[tuple[str, str]]:
    """The path and the text of each file that is UTF-8."""
    with tempfile.TemporaryDirectory() as work:
        _run(work, "apt-get", "download", f"{PACKAGE}={VERSION}")
        _run(work, "dpkg-deb", "--extract", str(next(Path(work).glob("*.deb"))), ".")
        with tarfile.open(Path(work) / f"usr/src/{PACKAGE}.tar.xz", "r|xz", bufsize=1 << 16) as archive:
            for member in archive:
                if not member.isfile() or not (file := archive.extractfile(member)):
                    continue
                try:
                    yield member.name.partition("/")[2], file.read().decode()
                except UnicodeDecodeError:
                    continue


def _run(folder: str, *command: str) -> None:
    try:
        subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        raise BenchError(
            f"The text is {PACKAGE} {VERSION}, which needs Debian 12's apt sources and `apt-get update`.\n"
            f"{getattr(error, 'stderr', error)}"
        ) from error
