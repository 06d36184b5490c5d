"""Builds one peer's indexes of the events table, and searches it. It runs as a program of its own, and prints JSON."""

from __future__ import annotations

import json
import os
import shutil
import sys
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path

import pyarrow as pa

from bench.engines import iceberg_scan, indexed, stock, timed
from bench.event_queries import TWO_COLUMNS
from bench.peers.measure import output_of
from bench.queries import Fetch, Query, brief_time, require_index, through
from bench.search_queries import COUNT, SEARCHES, Searches
from lakedex import Lakedex
from lakedex._arguments import literal

Builds = dict[str, tuple[int, float]]
"""The bytes and the seconds of each column's index."""


@dataclass(frozen=True)
class Figures:
    builds: Builds
    seconds: dict[str, float]
    """By the names of SEARCHES."""


@dataclass(frozen=True)
class _Peer:
    engine: str
    fetch: Fetch
    builds: Builds = field(default_factory=dict)
    require_index: Callable[[Query, str], None] = lambda _query, _column: None


def search(peer: str, metadata: Path, folder: Path, rows: int) -> Figures:
    """The peer keeps its files in `folder`, which must not exist."""
    return Figures(**json.loads(output_of("search", peer, metadata, folder, rows)))


def _duckdb(metadata: Path, _folder: Path) -> _Peer:
    return _Peer("duckdb", through(stock(), iceberg_scan(metadata)))


def _lakedex(metadata: Path, home: Path) -> _Peer:
    con, scan, builds = indexed(home), iceberg_scan(metadata), {}
    dex = Lakedex(con)
    for column, keys, text in (
        ("tags", "tags", None),
        ("identities", "identities", None),
        ("message", None, "message"),
    ):
        seconds = timed(partial(dex.create_index, column, metadata, keys, kind="search", text=text))
        builds[column] = dex.describe_index(column).bytes, seconds
    return _Peer("duckdb", through(con, scan), builds, lambda query, column: require_index(con, query.on(scan), column))


def _lance(metadata: Path, folder: Path) -> _Peer:
    import lance

    def size() -> int:
        return sum(path.stat().st_size for path in folder.glob("_indices/**/*") if path.is_file())

    # Hard links, so that the kept copy gets no more indexes.
    shutil.copytree(f"{metadata.parents[1]}.lance", folder, copy_function=os.link)
    dataset, builds = lance.dataset(str(folder)), {}
    for column, kind in (("tags", "LABEL_LIST"), ("message", "NGRAM")):
        before, seconds = size(), timed(partial(dataset.create_scalar_index, column, kind))
        builds[column] = size() - before, seconds

    def fetch(query: Query) -> pa.Table:
        if query.select.startswith(COUNT):
            return pa.table({"n": [dataset.count_rows(query.where)]})
        return dataset.to_table(columns=query.select.split(", "), filter=query.where)

    return _Peer("lance", fetch, builds)


def _clickhouse(metadata: Path, folder: Path) -> _Peer:
    from chdb import session

    run, builds = session.Session(str(folder)).query, {}
    # The addresses get a column, since queries do not use an index of that expression.
    run(
        f"CREATE TABLE t ENGINE MergeTree ORDER BY () AS SELECT {TWO_COLUMNS}, tags, message, "
        "arrayMap(x -> x.1, identities['email']) AS emails "
        f"FROM file({literal(metadata.parents[1] / 'data/*.parquet')}) "
        "SETTINGS schema_inference_make_columns_nullable = 0"
    )
    for column, expression, tokenizer in (
        ("tags", "tags", "array"),
        ("identities", "emails", "array"),
        ("message", "message", "ngrams(3)"),
    ):
        run(f"ALTER TABLE t ADD INDEX {column} {expression} TYPE text(tokenizer = {tokenizer})")
        seconds = timed(partial(run, f"ALTER TABLE t MATERIALIZE INDEX {column} SETTINGS mutations_sync = 2"))
        size = run(f"SELECT data_compressed_bytes FROM system.data_skipping_indices WHERE name = '{column}'")
        builds[column] = int(str(size)), seconds
    # Merges in the background would take the cores from the queries.
    run("SYSTEM STOP MERGES t")
    return _Peer("clickhouse", lambda query: run(query.on("t"), "ArrowTable"), builds)


_PEERS = {"DuckDB": _duckdb, "Lance": _lance, "ClickHouse": _clickhouse, "lakedex": _lakedex}
PEERS = tuple(_PEERS)


def _main(name: str, metadata: Path, folder: Path, rows: int) -> None:
    peer = _PEERS[name](metadata, folder)
    searches, seconds = Searches(metadata, rows, peer.engine), {}
    for work, one in SEARCHES.items():
        seconds[work] = brief_time(name, peer.fetch, partial(searches.next, work))
        if not (query := searches.next(work)).select.startswith(COUNT):
            peer.require_index(query, one.column)
    print(json.dumps(asdict(Figures(peer.builds, seconds))))


if __name__ == "__main__":
    _main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]), int(sys.argv[4]))
