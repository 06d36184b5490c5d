"""A Spark session with its own home, and the assertions that the Spark tests share."""

import re
import uuid
from collections import Counter
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import lakedex

from .connections import connect, literal

MERGE_ON_READ = ", ".join(f"'write.{verb}.mode' = 'merge-on-read'" for verb in ("delete", "update", "merge"))
FORMATS = {
    "iceberg": "iceberg",
    "iceberg-v2-deletes": f"iceberg TBLPROPERTIES ('format-version' = 2, {MERGE_ON_READ})",
    "iceberg-v3-vectors": f"iceberg TBLPROPERTIES ('format-version' = 3, {MERGE_ON_READ})",
    "delta": "delta",
    "delta-vectors": "delta TBLPROPERTIES ('delta.enableDeletionVectors' = true)",
}
PEOPLE = "id, concat('name-', id) AS name, double(id * 1.5) AS amount, concat('city-', id % 5) AS city"
NARROWED = re.compile(r"With (.*), a scan of (\d+) data files reads (\d+) whole, and fetches (\d+) rows of \d+\.")


class Narrowed(NamedTuple):
    indexes: str
    files: int
    whole_files: int
    fetched_rows: int


def people(start=0, stop=300, files=3):
    """A query whose partitions each span nearly all the ids."""
    return f"SELECT /*+ REPARTITION({files}) */ {PEOPLE} FROM range({start}, {stop}, 1, 1)"


def comparable(rows):
    """As a multiset in which NaN equals NaN."""
    return Counter(repr(tuple(row)) for row in rows)


def final_plan(frame):
    return frame._jdf.queryExecution().executedPlan().toString().split("== Initial Plan ==")[0]


def indexes_in(plan):
    return sorted(
        {name for names in re.findall(r"LakedexScan \[.*?\] (.*?), index files", plan) for name in names.split(", ")}
    )


class SparkLake:
    """Indexes are on, and forced, since the tables are tiny."""

    def __init__(self, spark, folder, home, log):
        self.spark, self.sql, self.folder, self.home = spark, spark.sql, folder, home
        self.dex = lakedex.Lakedex(spark)
        self._log, self._log_start = log, log.stat().st_size
        self._before = {}
        self.set({"lakedex.home": home, "lakedex.force": True, "lakedex.enabled": True})

    def close(self):
        for name, value in self._before.items():
            if value is None:
                self.spark.conf.unset(name)
            else:
                self.spark.conf.set(name, value)

    def set(self, settings):
        """Until the test ends."""
        for name, value in settings.items():
            self._before.setdefault(f"spark.{name}", self.spark.conf.get(f"spark.{name}", None))
            self.spark.conf.set(f"spark.{name}", str(value).lower() if isinstance(value, bool) else str(value))

    def table(self, using="iceberg", rows=None, partitioned_by=None, catalog="lake"):
        """Returns a new table's name."""
        kind, _, properties = FORMATS.get(using, using).partition(" ")
        name = f"{f'{catalog}.db' if kind == 'iceberg' else 'default'}.t{uuid.uuid4().hex[:8]}"
        partitions = f"PARTITIONED BY ({partitioned_by})" if partitioned_by else ""
        self.sql(f"CREATE TABLE {name} USING {kind} {partitions} {properties} AS {rows or people()}")
        return name

    def root(self, table):
        return Path(self.spark.conf.get("spark.sql.catalog.lake.warehouse"), *table.split(".")[-2:])

    @contextmanager
    def disabled(self):
        self.dex.disable()
        try:
            yield
        finally:
            self.dex.enable()

    @contextmanager
    def session_with(self, extension):
        """Another session of the same Spark and home, with only this extension."""
        shared = self.spark.sparkContext._jsc.sc().conf()
        usual = shared.get("spark.sql.extensions")
        shared.set("spark.sql.extensions", extension)
        try:
            jvm_class = self.spark._jsparkSession.getClass().getName()
            session = getattr(self.spark._jvm, jvm_class)(self.spark.sparkContext._jsc.sc())
        finally:
            shared.set("spark.sql.extensions", usual)
        other = type(self.spark)(self.spark.sparkContext, session)
        other.conf.set("spark.lakedex.home", str(self.home))
        other.conf.unset("spark.sql.catalog.spark_catalog")
        try:
            yield other
        finally:
            type(self.spark)(self.spark.sparkContext, self.spark._jsparkSession)

    def check(self, query, *indexes, expected=None):
        """Asserts that the executed plan has exactly these indexes, and gives what Spark alone gives. Returns it.

        `query` is SQL or makes a DataFrame.
        """
        make = query if callable(query) else lambda: self.sql(query)
        with self.disabled():
            plain = make()
            wanted = plain.collect()
        indexed = make()
        got, plan = indexed.collect(), final_plan(indexed)
        assert comparable(got) == comparable(wanted)
        assert indexed.schema == plain.schema
        assert indexes_in(plan) == sorted(indexes), (plan, self.dex.why_not(make()), self.warnings())
        if expected is not None:
            assert comparable(got) == comparable(expected)
        return plan

    @contextmanager
    def duckdb(self):
        with connect(self.home) as con:
            con.execute("SET lakedex_force = true")
            yield con

    def check_with_duckdb(self, query, table, index, expected):
        """`query` has {} for its table. Both engines must use the index, and agree with Spark alone."""
        self.check(query.format(table), index, expected=expected)
        sql = query.format(f"lakedex_scan({literal(self.root(table))})")
        with self.duckdb() as con:
            assert comparable(con.execute(sql).fetchall()) == comparable(expected)
            assert lakedex.Lakedex(con).explain(sql).indexes_used == [index]

    def warnings(self):
        """What lakedex has sent to log4j during this test."""
        return self._logged("lakedex: ")

    def narrowed(self, action, *arguments):
        """Runs SQL or a function. Returns the scans that an index has narrowed meanwhile."""
        before = len(self._logged("lakedex.scans: "))
        action(*arguments) if callable(action) else self.sql(action)
        found = (NARROWED.fullmatch(line).groups() for line in self._logged("lakedex.scans: ")[before:])
        return [Narrowed(names, *map(int, counts)) for names, *counts in found]

    def _logged(self, prefix):
        with self._log.open(errors="replace") as log:
            log.seek(self._log_start)
            return [line.removeprefix(prefix).strip() for line in log if line.startswith(prefix)]
