"""Executors in processes of their own, with Kryo, and lakedex named in `spark.sql.extensions`."""

import subprocess
import time

import pytest

from support.spark import people
from testbed.spark import DELTA_EXTENSION, ICEBERG_EXTENSION, LAKEDEX_EXTENSION, QUICK_JVM, environment


@pytest.fixture
def settings():
    return {
        "master": "local-cluster[2, 1, 1024]",
        "default.parallelism": 2,
        "serializer": "org.apache.spark.serializer.KryoSerializer",
        "sql.extensions": f"{LAKEDEX_EXTENSION},{DELTA_EXTENSION},{ICEBERG_EXTENSION}",
        "hadoop.fs.flaky.impl": "example.FlakyFileSystem",
        "hadoop.fs.slow.impl": "example.SlowFileSystem",
        "excludeOnFailure.enabled": "false",
        # Spark starts a second attempt only on another host, so only while `other_host` runs.
        "speculation": "true",
        "speculation.quantile": 0.5,
        "speculation.efficiency.enabled": "false",
    }


def test_builds_and_a_hybrid_join(lake):
    lake.spark.conf.unset("spark.lakedex.enabled")
    assert lake.dex.is_enabled()
    left, right = lake.table("iceberg-v2-deletes", people(0, 250_000)), lake.table("delta-vectors")
    for name, table in (("l", left), ("r", right)):
        lake.dex.create_index(name, table, "id", "name", layout="hash", buckets=4)
        lake.sql(f"UPDATE {table} SET name = 'updated' WHERE id = 5")
    assert lake.dex.describe_index("l").files == 2
    lake.check(f"SELECT a.name, b.name FROM {left} a JOIN {right} b USING (id)", "l", "r")
    lake.check(f"SELECT count(*), max(name) FROM {left} WHERE id >= 0", "l", expected=[(250_000, "updated")])
    lake.check(f"SELECT name FROM {right} WHERE id IN (SELECT id FROM {right} WHERE id < 6) AND id > 3", "r")


def test_retried_tasks_add_no_duplicates(lake):
    """The home is on a Hadoop file system that is neither local nor S3."""
    table = lake.table("parquet", people(0, 250_000))
    lake.set({"lakedex.home": f"flaky:{lake.home}"})
    lake.dex.create_index("i", table, "id", "name")
    lake.sql(f"INSERT INTO {table} {people(250_000, 250_001)}")
    lake.dex.refresh_index("i")
    assert len(list(lake.folder.glob("home-failed-*"))) == 3
    assert len(list(lake.home.rglob("*.parquet"))) == lake.dex.describe_index("i").files == 3
    assert lake.dex.optimize_index("i", "full").changed
    query = "SELECT count(*), count(DISTINCT name) FROM {} WHERE id >= 0"
    lake.check_with_duckdb(query, table, "i", [(250_001, 250_001)])


@pytest.fixture
def other_host(lake):
    """One more executor, at another loopback address."""
    context, setting = lake.spark.sparkContext, lake.spark.conf.get
    modules = getattr(lake.spark._jvm, "org.apache.spark.launcher.JavaModuleOptions").defaultModuleOptions()
    command = [
        *("java", *QUICK_JVM.split(), *modules.split(), "-Xmx1g"),
        *("-cp", f"{environment()['SPARK_HOME']}/jars/*:{setting('spark.executor.extraClassPath')}"),
        "org.apache.spark.executor.CoarseGrainedExecutorBackend",
        *("--driver-url", f"spark://CoarseGrainedScheduler@127.0.0.1:{setting('spark.driver.port')}"),
        *("--hostname", "127.0.0.2", "--bind-address", "127.0.0.2", "--cores", "1"),
        *("--executor-id", "99", "--app-id", context.applicationId),
    ]
    with subprocess.Popen(command, cwd=lake.folder, stderr=subprocess.DEVNULL) as executor:
        try:
            while all(one.host() != "127.0.0.2" for one in context._jsc.sc().statusTracker().getExecutorInfos()):
                assert executor.poll() is None
                time.sleep(0.1)
            yield
        finally:
            executor.kill()


def test_speculative_tasks_add_no_duplicates(lake, other_host):
    table = lake.table("parquet", people(0, 200_000))
    lake.set({"lakedex.home": f"slow:{lake.home}"})
    lake.dex.create_index("i", table, "id", "name")
    assert [len(list(lake.folder.glob(f"home-attempt-{attempt}-*"))) for attempt in (0, 1)] == [1, 1]
    assert len(list(lake.home.rglob("*.parquet"))) == lake.dex.describe_index("i").files == 2
    query = "SELECT count(*), count(DISTINCT name) FROM {} WHERE id >= 0"
    lake.check_with_duckdb(query, table, "i", [(200_000, 200_000)])


def test_executors_map_and_fetch_pages(lake):
    """The table is on a file system that the core reaches only through Hadoop."""
    folder = f"slow:{lake.folder}/pages"
    lake.sql(people(0, 100_000, 2)).write.parquet(f"{lake.folder}/pages")
    lake.dex.create_index("i", lake.spark.read.parquet(folder), "id")
    assert list(lake.home.rglob("*.pages"))
    assert "by page" in lake.check(lambda: lake.spark.read.parquet(folder).where("id IN (7, 77777)"), "i")


def test_a_search_index_from_retried_tasks(lake):
    table = lake.table("parquet", people(0, 50_000))
    lake.set({"lakedex.home": f"flaky:{lake.home}"})
    lake.dex.create_index("i", table, "id", text="name")
    lake.sql(f"INSERT INTO {table} {people(50_000, 50_001)}")
    lake.dex.refresh_index("i")
    assert len(list(lake.folder.glob("home-failed-*"))) == len(list(lake.home.rglob("*.tokens"))) == 2
    assert lake.dex.optimize_index("i", "full").changed and lake.dex.verify_index("i").ok
    lake.check_with_duckdb("SELECT id FROM {} WHERE id = 7 OR name LIKE '%me-50000%'", table, "i", [(7,), (50_000,)])
