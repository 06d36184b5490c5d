"""What Spark's driver needs for a large index: simulated at 100 TB, and on a cluster of local processes."""

from __future__ import annotations

import json
import uuid
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bench.engines import INDEX, BenchError, timed
from bench.iceberg import Entry, TableWriter
from bench.new_process import memory_of
from bench.report import duration, megabytes
from bench.rows import keyed_rows, serial_range
from bench.scenarios.context import Context
from bench.scenarios.spark import final_plan, session
from bench.tables import new_table
from lakedex import Lakedex
from testbed import spark as testbed

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

_FILES, _FILES_PER_MANIFEST, _ROWS_PER_FILE, _BYTES_PER_FILE = 1_000_000, 1000, 100_000, 100_000_000
_BATCH_ROWS, _DRIVER_PAGES = 4e9, 500_000  # the defaults
_MOST_MEMORY = 4e9
_CLUSTER_ROWS, _CLUSTER_RUNS = (3_000_000, 30_000_000), 3


def simulated(context: Context) -> None:
    """bench/simulation/Simulation.scala says what is real."""
    share, report = max(0.003, context.scale), context.report
    files = round(_FILES * share / _FILES_PER_MANIFEST) * _FILES_PER_MANIFEST
    report.text(f"{files * _ROWS_PER_FILE:,} entries of {files:,} files, in a driver with a heap of 2 GB.")
    writer = _table_of_metadata(context.scratch / "table", files)
    classes = testbed.compile_scala(Path(__file__).parents[1] / "simulation", context.scratch / "classes")
    settings = {
        "driver.memory": "2g",
        "lakedex.batchRows": round(_BATCH_ROWS * share),
        "lakedex.driverPages": round(_DRIVER_PAGES * share),
        "lakedex.force": "true",
    }
    with session(context, settings, [classes]) as spark:
        Lakedex(spark).enable()
        jvm: Any = spark._jvm
        simulation = jvm.lakedex.spark.core.Simulation(
            spark._jsparkSession, str(context.scratch), files * _ROWS_PER_FILE, _ROWS_PER_FILE
        )
        pid, peaks = jvm.ProcessHandle.current().pid(), []

        def operate(operation: str, expected: str, **arguments: object) -> None:
            answer = simulation.run(operation, json.dumps({"name": INDEX, **arguments}))
            if expected not in answer:
                raise BenchError(f"{operation} gave {answer}")

        def scan() -> None:
            query = spark.read.format("iceberg").load(str(writer.metadata_file))
            query = query.where("id >= 0").select("name", "amount")
            simulation.schedule(query._jdf.queryExecution().toRdd())
            _require_by_leaf(query)

        def measure(work: str, step: Callable[[], None]) -> None:
            Path(f"/proc/{pid}/clear_refs").write_text("5")  # resets the peak
            elapsed, peak = timed(step), memory_of(pid, "VmHWM")
            cells = (work, duration(elapsed), f"{simulation.takeMostTasks():,}", megabytes(peak))
            report.row(("Simulated work", "Time", "Tasks of its largest job", "Peak memory"), cells)
            peaks.append(peak)

        definition = {"source": str(writer.root), "keys": ["id"], "include": ["name", "amount"]}
        measure("Create", partial(operate, "create_index", "Indexed", **definition))
        measure("Scan all runs", scan)
        measure("Optimize into one run", partial(operate, "optimize_index", "now has 1", mode="full"))
        writer.commit([], writer.manifests[:1], "delete")
        measure(f"Scan after {_FILES_PER_MANIFEST:,} files have gone", scan)
        measure("Purge", partial(operate, "purge_index", "Erased"))
        measure("Verify", partial(operate, "verify_index", '"problems":[]'))
    with report.details():
        report.size_within("Peak memory", max(peaks), _MOST_MEMORY)


def _table_of_metadata(root: Path, files: int) -> TableWriter:
    """Its manifests list files that do not exist."""
    rows = keyed_rows(serial_range(0, 10), columns=8)
    writer = new_table(root, rows.schema)
    model = writer.claiming(writer.data_file(rows), _ROWS_PER_FILE, _BYTES_PER_FILE)
    name = Path(model.file.file_path).stem.encode()

    def another() -> Entry:
        return replace(model, avro=model.avro.replace(name, str(uuid.uuid4()).encode(), 1))

    for _ in range(files // _FILES_PER_MANIFEST):
        writer.add_snapshot([another() for _ in range(_FILES_PER_MANIFEST)])
    writer.publish()
    return writer


def cluster(context: Context) -> None:
    sizes = [max(100_000, round(rows * context.scale)) for rows in _CLUSTER_ROWS]
    context.report.text("Two executors of 1 GB and one core each, and a driver with a heap of 512 MB.")
    settings = {"master": "local-cluster[2, 1, 1024]", "driver.memory": "512m", "lakedex.driverPages": 0}
    with session(context, settings | {"sql.shuffle.partitions": 2, "lakedex.force": "true"}) as spark:
        _life_of_an_index(spark, sizes[0] // 10)  # warms the JVMs up
        small, large = (_life_of_an_index(spark, rows) for rows in sizes)
    for work in small:
        context.report.row(
            ("On the cluster", *(f"{rows:,} rows" for rows in sizes)),
            (work, duration(small[work]), duration(large[work])),
        )


def _life_of_an_index(spark: SparkSession, rows: int) -> dict[str, float]:
    dex, table, name, each = Lakedex(spark), f"lake.db.t{rows}", f"{INDEX}_{rows}", rows // _CLUSTER_RUNS
    spark.sql(
        f"CREATE TABLE {table} USING iceberg TBLPROPERTIES ('write.delete.mode' = 'merge-on-read') AS "
        f"SELECT xxhash64(id) % 1000000000000 AS id, concat('user-', id) AS name, id AS serial "
        f"FROM range(0, {each * _CLUSTER_RUNS}, 1, {2 * _CLUSTER_RUNS})"
    )
    spark.conf.set("spark.lakedex.batchRows", each - 1)
    times = {f"Create {_CLUSTER_RUNS} runs": timed(lambda: dex.create_index(name, table, "id", ["name", "serial"]))}
    times["Optimize into one run"] = timed(lambda: dex.optimize_index(name, "full"))
    spark.sql(f"DELETE FROM {table} WHERE serial % 1000 = 0")
    kept = [len(range(each * _CLUSTER_RUNS)) - len(range(0, each * _CLUSTER_RUNS, 1000))]
    kept.append(sum(range(each * _CLUSTER_RUNS)) - sum(range(0, each * _CLUSTER_RUNS, 1000)))

    def scan() -> None:
        dex.enable()
        query = spark.sql(f"SELECT count(name), sum(serial) FROM {table} WHERE id > -1000000000000")
        if (answer := list(query.collect()[0])) != kept:
            raise BenchError(f"The scan gave {answer}, not {kept}")
        _require_by_leaf(query)
        dex.disable()

    def verify() -> None:
        if problems := dex.verify_index(name).problems:
            raise BenchError(f"Verify found {problems}")

    times |= {"Scan": timed(scan), "Purge": timed(lambda: dex.purge_index(name)), "Verify": timed(verify)}
    scan()
    return times


def _require_by_leaf(query: DataFrame) -> None:
    if "data files: 0, by leaf" not in final_plan(query):
        raise BenchError(f"The index is not read by leaf:\n{final_plan(query)}")
