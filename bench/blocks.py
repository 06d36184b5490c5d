"""Every scenario, under the block of docs/benchmarks.md that it writes."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

from bench.scenarios import (
    build,
    changes,
    cost,
    estimates,
    fetch,
    formats,
    growth,
    history,
    kinds,
    libraries,
    live,
    lookup,
    peers,
    remote,
    remote_fetch,
    search,
    search_text,
    soak,
    spark,
    spark_scale,
    spark_tpch,
    sweep,
    unserved,
    workloads,
)
from bench.scenarios.context import Context

Scenarios: TypeAlias = dict[str, Callable[[Context], None]]


def _on_both_tables(*runs: Callable[..., None]) -> Scenarios:
    return {f"{run.__name__}-{shape}": partial(run, shape=shape) for run in runs for shape in ("wide", "tall")}


BLOCKS: dict[str, Scenarios] = {
    "fetch": {"fetch": fetch.fetch},
    "fetch-sweep": {"fetch-sweep": sweep.sweep},
    "libraries": {"libraries": libraries.libraries},
    "fetch-s3": {"fetch-s3": remote_fetch.fetch_s3},
    "search": {"search": search.search},
    "search-text": {"search-text": search_text.search_text},
    "peers-wide": {"peers-wide": partial(peers.peers, shape="wide")},
    "peers-tall": {"peers-tall": partial(peers.peers, shape="tall")},
    "lookup": {**_on_both_tables(lookup.lookup), "days": lookup.days},
    "kinds": {"skipping": kinds.skipping, "layouts": kinds.layouts, "join": kinds.join, "unfiltered": kinds.unfiltered},
    "cost": {**_on_both_tables(cost.unselective), "neglected": cost.neglected},
    "unserved": {
        **{f"unserved-{name}": partial(unserved.suite, name=name) for name in ("tpch", "tpcds")},
        **{f"visits-{kind}": partial(unserved.visits, kind=kind) for kind in ("parquet", "csv", "iceberg", "delta")},
        "crowded": unserved.crowded,
    },
    "build": _on_both_tables(build.build),
    "changes": _on_both_tables(changes.stale, changes.upserts, changes.compacted),
    "live": {"live": live.live},
    "formats": {"delta": formats.delta, "parquet": formats.parquet},
    "s3": {"s3": remote.s3},
    "tpch": {"tpch": partial(workloads.workload, suite="tpch")},
    "tpcds": {"tpcds": partial(workloads.workload, suite="tpcds")},
    "estimates": {
        "estimates-events": estimates.events,
        "estimates-wide": estimates.wide,
        "estimates-parquet": partial(estimates.files, reader="read_parquet"),
        "estimates-delta": partial(estimates.files, reader="delta_scan"),
        "estimates-tpch": estimates.tpch,
    },
    "history": {"long": history.long, "log": history.log},
    "growth": {
        f"growth-{of}": partial(growth.growth, of=of) for of in ("rows", "files", "columns", "commits", "indexes")
    },
    "soak": {"soak": soak.soak},
    "spark": {
        "spark-wide": partial(spark.lookup, shape="wide"),
        "spark-tall": partial(spark.lookup, shape="tall"),
        "spark-planning": spark.planning,
        "spark-join": spark.join,
    },
    "spark-simulated": {"spark-simulated": spark_scale.simulated},
    "spark-cluster": {"spark-cluster": spark_scale.cluster},
    "spark-workload": {"spark-workload": spark_tpch.tpch},
}
