import os
from pathlib import Path

import pytest

from support.spark import SparkLake
from testbed import spark as testbed
from testbed.spark import QUICK_JVM

SCALA_SOURCES = Path(__file__).parents[3] / "spark/src/test/scala"
SMALL_DATA = {
    "sql.shuffle.partitions": 2,
    "sql.autoBroadcastJoinThreshold": -1,
    "databricks.delta.snapshotPartitions": 1,
}
LOG_SETTINGS = """
rootLogger.level = warn
rootLogger.appenderRef.file.ref = file
logger.scans.name = lakedex.scans
logger.scans.level = info
appender.file.type = File
appender.file.name = file
appender.file.fileName = {}
appender.file.layout.type = PatternLayout
appender.file.layout.pattern = %c: %m%n%ex
"""


def pytest_collection_modifyitems(items):
    for item in items:
        if Path(__file__).parent in item.path.parents:
            item.add_marker(pytest.mark.slow)


class Sessions:
    """One JVM, whose Spark is started anew when a test wants other settings."""

    def __init__(self, folder):
        self.folder, self.log = folder, folder / "spark.log"
        self._settings = self._session = None
        (folder / "log4j2.properties").write_text(LOG_SETTINGS.format(self.log))
        self._classes = testbed.compile_scala(SCALA_SOURCES, folder / "classes")

    def get(self, **settings):
        if settings != self._settings:
            self.stop()
            options = f"{QUICK_JVM} -Dlog4j2.configurationFile=file:{self.folder}/log4j2.properties"
            jvm = {"driver.extraJavaOptions": options, "executor.extraJavaOptions": QUICK_JVM, "driver.memory": "3g"}
            self._session = testbed.start(self.folder, SMALL_DATA | jvm | settings, [self._classes])
            self._settings = settings
        return self._session

    def stop(self):
        if self._session is not None:
            self._session.stop()
        self._settings = self._session = None


@pytest.fixture(scope="session")
def runtime_jars():
    try:
        return testbed.runtime_jars()
    except testbed.MissingRuntimeError as error:
        pytest.skip(f"the Spark tests cannot run: {error}")


@pytest.fixture(scope="session")
def sessions(runtime_jars, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("AWS_", "LAKEDEX_HOME", "LAKEDEX_ENABLED", "SPARK_", "HADOOP_")):
                patch.delenv(name)
        started = Sessions(tmp_path_factory.mktemp("spark"))
        yield started
        started.stop()


@pytest.fixture
def settings():
    """A module overrides this to get another session."""
    return {}


@pytest.fixture
def lake(sessions, settings, tmp_path, home):
    opened = SparkLake(sessions.get(**settings), tmp_path, home, sessions.log)
    yield opened
    opened.close()
