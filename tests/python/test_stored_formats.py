"""Homes that earlier releases wrote open whole. The archives are never made anew."""

import tarfile
from pathlib import Path

import pyarrow as pa
import pytest

from stored.make_home import BY_SPARK, INDEXES, LIVE, rows
from support import Lake, fetch, literal

QUERIES = {
    "sorted": "SELECT * REPLACE (price::VARCHAR AS price) FROM @t WHERE id >= 0",
    "secondary": "SELECT id, place FROM @t WHERE lower(name) IN ('zoë-7', 'zoë-8', 'zoë-10', 'zoë-1502')",
    "hash": "SELECT id, price::VARCHAR AS price FROM @t WHERE place.city = 'city-7'",
    "zorder": "SELECT id FROM @t WHERE day < '2020-01-10' AND ratio > 100",
    "skipping": "SELECT id FROM @t WHERE name = 'Zoë-1502'",
    "search": "SELECT id FROM @t WHERE name ILIKE '%zoË-1502%' OR id = 7 OR place.city = 'city-7' AND 'a' IN tags",
    "delta": "SELECT name FROM @t WHERE id < 20",
}


@pytest.fixture
def lake(request, tmp_path, plain):
    with tarfile.open(Path(__file__).parent / "stored" / f"{request.param}.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    with Lake(tmp_path / "home", plain) as opened:
        opened.set(force=True)
        yield opened


def source_of(lake, name):
    return lake.home.parent / ("delta" if name == "delta" else "iceberg")


def check(lake, name):
    lake.plain.register("written", pa.table(rows(LIVE)))
    expected = fetch(lake.plain, QUERIES[name].replace("@t", "written"))
    query = QUERIES[name].replace("@t", f"lakedex_scan({literal(source_of(lake, name))})")
    lake.set(only=[name])
    assert fetch(lake.con, query).rows == expected.rows != []
    assert lake.explain(query).indexes_used == [name]


@pytest.mark.parametrize(
    ("lake", "name"),
    [
        *(("format-1", name) for name in QUERIES if name != "search"),
        ("format-1-search", "search"),
        *(("own-directories", name) for name in BY_SPARK),
    ],
    indirect=["lake"],
)
def test_each_index_serves_and_can_be_maintained(lake, name):
    check(lake, name)
    assert lake.refresh(name, source=source_of(lake, name)).files == 0
    assert lake.describe(name).coverage == 1
    assert lake.verify(name).ok
    lake.optimize(name, mode="full")
    lake.vacuum(name, grace=0)
    assert lake.verify(name).ok
    check(lake, name)


@pytest.mark.parametrize("lake", ["format-1"], indirect=True)
def test_the_listing(lake):
    states = {index.name: index.state for index in lake.indexes()}
    assert states == {**dict.fromkeys({*INDEXES, "delta"} - {"search"}, "ACTIVE"), "deleted": "DELETED"}
    assert [version.operation for version in lake.history("secondary")] == ["create", "refresh", "purge"]
