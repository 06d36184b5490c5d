"""Packs two small tables with an index of each kind, as the installed lakedex stores them.

Run it once for each new format version or kind, from tests/python: python -m stored.make_home /lake stored/NAME.tar.gz
The first argument is a new folder. The tables record its path. With --spark at the end, Spark merges the runs as it
does large ones; that needs the repository's root on PYTHONPATH.
"""

import sys
import tarfile
import tempfile
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from pathlib import Path

import lakedex
from support import Table, list_of, spread, struct_of
from support.other_tables import Delta

COLUMNS = {
    "id": "long",
    "name": "string",
    "price": "decimal(20,2)",
    "ratio": "double",
    "day": "date",
    "seen": "timestamptz",
    "tags": list_of("string"),
    "place": struct_of(city="string", floor="int"),
}
FIRST, LATER, ERASED, DELETED = range(1500), range(1500, 1600), (7, 1501), (8,)
LIVE = sorted({*FIRST, *LATER} - {*ERASED, *DELETED})
INDEXES = {
    "sorted": {"keys": ["id"], "include": [name for name in COLUMNS if name != "id"]},
    "secondary": {"keys": ["lower(name)"]},
    "hash": {"keys": ["place.city", "id"], "include": ["price"], "layout": "hash", "buckets": 3},
    "zorder": {"keys": ["day", "ratio"], "include": ["id"], "layout": "zorder"},
    "skipping": {"kind": "skipping", "sketches": {"name": "bloom", "seen": "minmax", "day": "values"}},
    "search": {"kind": "search", "keys": ["id", "tags", "place"], "text": ["name"]},
}
BY_SPARK = ("sorted", "hash", "zorder")


def rows(ids):
    return {
        "id": list(ids),
        "name": [f"Zoë-{key}" if key % 9 else None for key in ids],
        "price": [Decimal(key * 10**15 - 1) / 100 for key in ids],
        "ratio": [key / 8 if key % 50 else None for key in ids],
        "day": [date(2020, 1, 1) + timedelta(key % 30) for key in ids],
        "seen": [datetime(2020, 1, 1, tzinfo=timezone.utc) + timedelta(seconds=key) for key in ids],
        "tags": [["a", None][: key % 3] for key in ids],
        "place": [{"city": f"city-{key % 40}", "floor": key % 5} for key in ids],
    }


def make(folder):
    iceberg = Table(folder / "iceberg", COLUMNS)
    iceberg.append(*map(rows, spread(FIRST, 2)))
    delta = Delta(folder / "delta", iceberg.rows().schema)
    delta.append(*map(rows, spread(LIVE, 2)))
    dex = lakedex.Lakedex(lakedex.connect(home=folder / "home"))
    dex.create_index("delta", delta.root, "id", "name")
    dex.create_index("deleted", delta.root, "day")
    dex.delete_index("deleted")
    for name, definition in INDEXES.items():
        dex.create_index(name, iceberg.root, **definition)
    iceberg.append(rows(LATER))
    iceberg.delete("id", ERASED)
    for name in INDEXES:
        dex.refresh_index(name)
    dex.purge_index("secondary")
    iceberg.delete("id", DELETED, "equality")


def merge_on_spark(folder):
    from testbed import spark as testbed

    with tempfile.TemporaryDirectory() as scratch:
        spark = testbed.start(Path(scratch), {"lakedex.home": folder / "home", "lakedex.driverPages": 0})
        for name in BY_SPARK:
            lakedex.Lakedex(spark).optimize_index(name, "full")
        spark.stop()


def without_owner(member):
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return member


if __name__ == "__main__":
    make(Path(sys.argv[1]))
    if "--spark" in sys.argv:
        merge_on_spark(Path(sys.argv[1]))
    with tarfile.open(sys.argv[2], "w:gz") as archive:
        archive.add(sys.argv[1], ".", filter=without_owner)
