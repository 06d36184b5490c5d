"""Real Spark on loopback, with the Iceberg and Delta runtimes."""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import lakedex

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

ICEBERG_EXTENSION = "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions"
DELTA_EXTENSION = "io.delta.sql.DeltaSparkSessionExtension"
LAKEDEX_EXTENSION = "lakedex.spark.LakedexExtensions"
# Short work on few cores is over before the optimizing compiler pays.
QUICK_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:ReservedCodeCacheSize=400m"


class MissingRuntimeError(Exception):
    """Says what this machine lacks to run Spark."""


def spark_line() -> str:
    """The installed PySpark's version, such as 4.1."""
    try:
        from pyspark.version import __version__
    except ImportError:
        raise MissingRuntimeError("PySpark is not installed") from None
    return ".".join(__version__.split(".")[:2])


def runtime_jars() -> list[Path]:
    folder = Path(__file__).resolve().parent.parent / "build/spark-runtimes" / spark_line()
    if not (jars := sorted(folder.glob("*.jar"))):
        raise MissingRuntimeError(f"{folder} is empty: `make test-spark` fills it, given a JDK and Maven")
    try:
        return [*jars, lakedex.spark_jar()]
    except lakedex.Error as error:
        raise MissingRuntimeError(str(error)) from None


def environment() -> dict[str, str]:
    import pyspark

    return {
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_HOME": str(Path(pyspark.__file__).parent),
        "SPARK_SCALA_VERSION": "2.12" if spark_line() == "3.5" else "2.13",
        "PYSPARK_PYTHON": sys.executable,
        "PYSPARK_DRIVER_PYTHON": sys.executable,
        "AWS_EC2_METADATA_DISABLED": "true",
    }


def compile_scala(sources: Path, classes: Path) -> Path:
    """Against the installed jar, with the compiler that comes with Spark."""
    classes.mkdir()
    jars = [Path(environment()["SPARK_HOME"], "jars", "*"), *runtime_jars()]
    command = ["java", *QUICK_JVM.split(), "-cp", os.pathsep.join(map(str, jars)), "scala.tools.nsc.Main", "-usejavacp"]
    subprocess.run([*command, "-d", classes, *sources.rglob("*.scala")], check=True)
    return classes


def start(folder: Path, settings: Mapping[str, object], more_jars: Sequence[Path] = ()) -> SparkSession:
    """A session with the Iceberg catalog `lake`. The first one of a process decides its JVM's jars and options."""
    jars = os.pathsep.join(map(str, [*runtime_jars(), *more_jars]))
    os.environ.update(environment())
    from pyspark.sql import SparkSession

    builder = SparkSession.builder
    for name, value in {
        "master": "local[2]",
        "driver.host": "127.0.0.1",
        "driver.bindAddress": "127.0.0.1",
        "driver.extraClassPath": jars,
        "executor.extraClassPath": jars,
        "local.dir": folder / "scratch",
        "ui.enabled": "false",
        "ui.showConsoleProgress": "false",
        # On Spark 3.5, Iceberg's rules fail on an UPDATE that Delta's have not taken yet.
        "sql.extensions": f"{DELTA_EXTENSION},{ICEBERG_EXTENSION}",
        "sql.session.timeZone": "UTC",
        "sql.warehouse.dir": folder / "default",
        "sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
        "sql.catalog.lake": "org.apache.iceberg.spark.SparkCatalog",
        "sql.catalog.lake.type": "hadoop",
        "sql.catalog.lake.warehouse": folder,
        "lakedex.home": folder / "home",
        **settings,
    }.items():
        builder = builder.config(f"spark.{name}", str(value))
    return builder.getOrCreate()


def end(spark: SparkSession) -> None:
    """Also ends its JVM, so that the next session starts another."""
    context: Any = type(spark.sparkContext)
    gateway = context._gateway
    spark.stop()
    gateway.shutdown()
    gateway.proc.stdin.close()
    gateway.proc.wait()
    context._gateway = context._jvm = None
