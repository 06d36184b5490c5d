"""ORC's timestamps beyond the years 1677 to 2262, which nanoseconds cannot hold."""

import random
from datetime import datetime, timedelta

import pyarrow as pa
import pyarrow.orc
import pytest

import lakedex
from support import fetch, literal
from support.other_tables import Files

MICROS = pa.timestamp("us")


@pytest.fixture(autouse=True)
def reads_orc(lake):
    lakedex.load(lake.con)


def times_in_every_encoding():
    """Their fractions repeat, rise, fall, are random, and are small but for a few."""
    rng = random.Random(0)
    fractions = [
        *(fraction for fraction in (0, 500_000, 1200) for _ in range(5)),
        *range(1, 6000, 10),
        *sorted(rng.sample(range(1, 10**6, 10), 600)),
        *sorted(rng.sample(range(1, 10**6, 10), 600), reverse=True),
        *(rng.randrange(10**6) for _ in range(1200)),
        *(rng.randrange(1, 10) if n % 97 else 999_999 for n in range(1500)),
    ]
    starts = [datetime(9999, 12, 31), datetime.min, datetime(1969, 12, 30), datetime(2026, 1, 1)]
    return [rng.choice(starts) + timedelta(seconds=n, microseconds=micros) for n, micros in enumerate(fractions)]


@pytest.mark.parametrize(
    ("compression", "version"),
    [("uncompressed", "0.11"), ("zlib", "0.12"), ("snappy", "0.12"), ("lz4", "0.12"), ("zstd", "0.12")],
)
def test_far_times_at_any_depth(lake, tmp_path, compression, version):
    times = times_in_every_encoding()
    some = [time if n % 7 else None for n, time in enumerate(times)]
    rows = pa.table(
        {
            "id": range(len(times)),
            "map": pa.array([[("k", time)] for time in some], pa.map_(pa.string(), MICROS)),
            "plain": pa.array(times, MICROS),
            "list": pa.array([some[n : n + n % 3] if n % 5 else None for n in range(len(some))], pa.list_(MICROS)),
            "struct": pa.array([{"n": n, "at": time} if n % 11 else None for n, time in enumerate(some)]),
        }
    )
    path = tmp_path / "a.orc"
    pyarrow.orc.write_table(rows, path, compression=compression, file_version=version, stripe_size=1, batch_size=3000)
    assert compression != "uncompressed" or pyarrow.orc.ORCFile(path).nstripes > 1
    for columns in ("*", "struct, id"):
        lake.plain.register("written", rows)
        expected = fetch(lake.plain, f"SELECT {columns} FROM written")
        assert fetch(lake.con, f"SELECT {columns} FROM lakedex_scan({literal(path)})") == expected


def test_other_columns_keep_their_nanoseconds(lake, tmp_path):
    table = Files(tmp_path / "table", "orc")
    table.write("a", {"until": pa.array([datetime.max], MICROS), "seen": pa.array([1_000_000_123], pa.timestamp("ns"))})
    lake.check_query(table, "SELECT until, epoch_ns(seen) FROM @t", uses=None)
