"""DELETE, UPDATE and MERGE on twin tables, of which one has an index. Spark alone changes the other, and reads both."""

import os
import random
import re

import pytest
from pyspark.sql import Observation
from pyspark.sql.functions import count

from support.spark import FORMATS, MERGE_ON_READ, PEOPLE, comparable, people

SEED = int(os.environ.get("LAKEDEX_SEED", "1"))
MORE_STEPS = int(os.environ.get("LAKEDEX_STEPS", "0"))
IDS = 300
TRACKED = "'delta.enableRowTracking' = true"
MAPPED = "'delta.columnMapping.mode' = 'name'"
TABLES = FORMATS | {
    "iceberg-v3": "iceberg TBLPROPERTIES ('format-version' = 3)",
    "delta-vectors": f"delta TBLPROPERTIES ('delta.enableDeletionVectors' = true, {TRACKED}, {MAPPED})",
    "delta": f"delta TBLPROPERTIES ('delta.enableChangeDataFeed' = true, {TRACKED})",
}
UPSERT = "WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"


def rows_with(ids):
    columns = PEOPLE.replace("name-", "new-")
    return f"SELECT {columns} FROM (SELECT explode(CAST(array{tuple(ids)} AS array<bigint>)) AS id)"


def merge(ids, actions=UPSERT, on="t.id = s.id"):
    return f"MERGE INTO {{0}} t USING ({rows_with(ids)}) s ON {on} {actions}"


class Twins:
    """Statements have {0} for the table."""

    def __init__(self, lake, using, partitioned_by=None, **index):
        self.lake, self.using = lake, TABLES.get(using, using)
        self.indexed, self.plain = (lake.table(self.using, people(0, IDS), partitioned_by) for _ in range(2))
        lake.dex.create_index("i", self.indexed, **(index or {"keys": "id"}))
        self.is_iceberg = self.using.startswith("iceberg")
        has_ids = "'format-version' = 3" in self.using or TRACKED in self.using
        self.lineage = has_ids and ("_row_id, _last_updated_sequence_number" if self.is_iceberg else "_metadata.row_id")
        self.first_ids = self._row_ids() if self.lineage else {}

    def run(self, statement):
        """Returns the narrowed scans."""
        scans = self.lake.narrowed(statement.format(self.indexed))
        with self.lake.disabled():
            self.lake.sql(statement.format(self.plain))
        return scans

    def assert_alike(self):
        columns = "*, _last_updated_sequence_number" if self.lineage and self.is_iceberg else "*"
        with self.lake.disabled():
            got, wanted = (self.lake.sql(f"SELECT {columns} FROM {t}").collect() for t in (self.indexed, self.plain))
        assert comparable(got) == comparable(wanted)

    def assert_row_ids_are_kept(self, deleted):
        """Twins may number their rows differently."""
        now = self._row_ids()
        assert len(set(now.values())) == len(now)
        kept = self.first_ids.keys() - deleted
        assert {key: now[key] for key in kept} == {key: self.first_ids[key] for key in kept}

    def _row_ids(self):
        with self.lake.disabled():
            return {row[0]: row[1] for row in self.lake.sql(f"SELECT id, {self.lineage} FROM {self.indexed}").collect()}


@pytest.mark.parametrize("using", TABLES)
def test_random_writes_with_a_stale_purged_and_damaged_index(lake, using):
    rng = random.Random(f"{SEED} {using}")
    index = rng.choice(
        [{}, {"include": ["name", "amount", "city"]}, {"layout": "hash", "buckets": 2}, {"kind": "search"}]
    )
    twins = Twins(lake, using, rng.choice([None, "city"]), keys="id", **index)
    # A few ids, so that statements meet the rows that others have changed.
    favourites, deleted = [*rng.sample(range(IDS), 10), IDS + 1, IDS + 2], set()

    def change(verb):
        ids = tuple({*rng.sample(favourites, 3), rng.randrange(IDS)})
        where = rng.choice([f"id IN {ids}", f"id IN (SELECT id FROM ({rows_with(ids)}))"][: 1 + twins.is_iceberg])
        deleted.update(ids if verb == "DELETE" else ())
        return twins.run(
            {
                "DELETE": f"DELETE FROM {{0}} WHERE {where}",
                "UPDATE": f"UPDATE {{0}} SET name = concat(name, '+') WHERE {where}",
                "MERGE": merge(ids),
            }[verb]
        )

    verbs = ["DELETE", "UPDATE", "MERGE"]
    first = change(verbs.pop(rng.randrange(3)))
    assert first[0].indexes == "i"
    assert first[0].whole_files == 0 < first[0].fetched_rows <= 4
    for verb in verbs + rng.choices(["DELETE", "UPDATE", "MERGE"], k=MORE_STEPS):
        if rng.random() < 0.5 or not lake.dex.describe_index("i").coverage:
            lake.dex.refresh_index("i")
            rng.choice([lake.dex.purge_index, lake.dex.describe_index])("i")
        change(verb)
        if twins.is_iceberg or MORE_STEPS:  # Delta's queries are slow, and a difference lasts
            twins.assert_alike()
    assert lake.warnings() == []

    lake.dex.refresh_index("i", "full")
    for path in lake.home.rglob("*.parquet"):
        path.write_bytes(rng.randbytes(path.stat().st_size))
    change("UPDATE")
    twins.assert_alike()
    if twins.lineage:
        twins.assert_row_ids_are_kept(deleted)


def test_each_kind_of_merge(lake):
    twins = Twins(lake, "iceberg-v3-vectors", keys="id", kind="search")
    by_source = "WHEN NOT MATCHED BY SOURCE AND t.id < 20 THEN DELETE"
    for statement, fetched in [
        (merge([1, 2, 1000], "WHEN NOT MATCHED THEN INSERT *"), [2]),
        (merge([3, 3, 4], "WHEN MATCHED THEN DELETE"), [2]),
        (merge([3, 5, 6], "WHEN MATCHED THEN UPDATE SET amount = 0", "s.id <=> t.id AND t.city = s.city"), [2]),
        (merge([7, 8], on="t.id = s.id AND t.id > 7"), [1]),
        (merge([30, 31], on="t.id = s.id + 100"), [2]),
        (merge([9, 10], f"{UPSERT} {by_source}"), []),
        (merge([40, 41], on="t.id + 1 = s.id"), []),
        ("UPDATE {0} SET name = right(input_file_name(), 8) WHERE id = 45", []),
        (f"DELETE FROM {{0}} t WHERE EXISTS (SELECT 1 FROM ({rows_with([50, 51])}) s WHERE s.id = t.id)", [2]),
        (f"DELETE FROM {{0}} WHERE id IN (294, 295) AND id NOT IN (SELECT id FROM ({rows_with([295, 296])}))", [2]),
    ]:
        assert [scan.fetched_rows for scan in twins.run(statement)] == fetched, statement
        twins.assert_alike()


@pytest.mark.parametrize("using", ["iceberg", "iceberg-v2-deletes", "delta-vectors"])
def test_merge_refuses_duplicate_matches_and_reads_a_changing_source_once(lake, using):
    table = lake.table(using)
    lake.dex.create_index("i", table, "id")
    with pytest.raises(Exception, match=r"MERGE_CARDINALITY_VIOLATION|MULTIPLE_SOURCE_ROW_MATCHING"):
        lake.sql(merge([5, 5]).format(table))
    if using != "iceberg":  # there Spark itself runs the source twice
        lake.spark._jvm.example.Fickle.register(lake.spark._jsparkSession, "fickle")
        actions = "WHEN MATCHED THEN UPDATE SET amount = -1 WHEN NOT MATCHED THEN INSERT (id) VALUES (s.id)"
        assert lake.narrowed(f"MERGE INTO {table} t USING fickle s ON t.id = s.id {actions}")
        assert lake.sql(f"SELECT count(*), sum(id * int(amount < 0)) FROM {table}").first() == (IDS, 10)


def test_keys_of_a_large_source_are_looked_up_in_batches(lake):
    table = lake.table("iceberg-v2-deletes")
    lake.dex.create_index("i", table, "id")
    source = "SELECT (id * 7919) % 250000 - 249990 AS id FROM range(0, 250000, 1, 3) UNION ALL SELECT 299"
    [scan] = lake.narrowed(f"MERGE INTO {table} t USING ({source}) s ON t.id = s.id WHEN MATCHED THEN DELETE")
    assert scan == ("i", 3, 0, 11)
    assert lake.sql(f"SELECT count(*), min(id), max(id) FROM {table}").first() == (IDS - 11, 10, 298)


def test_search_index_equality_deletes_and_changed_schema(lake):
    twins = Twins(lake, "iceberg-v2-deletes", kind="search", text="name")
    for table in (twins.indexed, twins.plain):
        lake.spark._jvm.example.EqualityDeletes.commit(lake.spark._jsparkSession, table, "SELECT 'city-1' AS city")
    twins.run("ALTER TABLE {0} RENAME COLUMN amount TO total")
    twins.run("ALTER TABLE {0} ADD COLUMN tags array<string>")
    twins.run("ALTER TABLE {0} ADD PARTITION FIELD bucket(2, id)")
    assert twins.run("DELETE FROM {0} WHERE name LIKE '%name-12%'")[0].indexes == "i"
    [scan] = twins.run("UPDATE {0} SET tags = array(name) WHERE name LIKE '%name-13%'")
    assert scan.whole_files == 0 < scan.fetched_rows < IDS
    twins.assert_alike()
    assert lake.dex.explain(f"DELETE FROM {twins.indexed} WHERE name LIKE '%name-14%'").indexes_used == ["i"]


@pytest.mark.parametrize(
    "setting", ["databricks.delta.deletionVectors.useMetadataRowIndex", "sql.parquet.enableVectorizedReader"]
)
def test_delta_gets_positions_however_it_reads_them(lake, setting):
    table = lake.table("delta-vectors")
    lake.dex.create_index("i", table, "id")
    lake.set({setting: False, "sql.files.maxPartitionBytes": 1000, "sql.files.openCostInBytes": 1})
    for ids in [(100, 101, 102), (101, 200, 201)]:
        assert lake.narrowed(f"DELETE FROM {table} WHERE id IN {ids}")[0].whole_files == 0
    with lake.disabled():
        assert {row.id for row in lake.spark.table(table).collect()} == set(range(IDS)) - {100, 101, 102, 200, 201}


def iceberg_with(level, mode):
    levels = ", ".join(f"'write.{verb}.isolation-level' = '{level}'" for verb in ("delete", "update", "merge"))
    return f"iceberg TBLPROPERTIES ({levels}, {MERGE_ON_READ.replace('merge-on-read', mode)})"


# A statement, what another writer commits meanwhile, and the levels of isolation at which that is a conflict.
RACES = [
    (merge([1, 500]), f"INSERT INTO {{0}} {rows_with([500, 501])}", {"serializable"}),
    ("UPDATE {0} SET amount = 1 WHERE id = 2", "DELETE FROM {0} WHERE id = 2", {"serializable", "snapshot"}),
    ("DELETE FROM {0} WHERE id = 3", f"INSERT INTO {{0}} {rows_with([3, 502])}", {"serializable"}),
    (merge([4, 5]), "UPDATE {0} SET id = 5 WHERE id = 500", {"serializable", "snapshot"}),
]


@pytest.mark.parametrize(
    ("using", "level"),
    [
        pytest.param(iceberg_with(level, mode), level, id=f"{mode}-{level}")
        for level in ("serializable", "snapshot")
        for mode in ("merge-on-read", "copy-on-write")
    ]
    + [("delta-vectors", "serializable")],
)
def test_concurrent_writers_conflict_as_without_an_index(lake, using, level):
    twins = Twins(lake, FORMATS.get(using, using))

    conflicts = {}

    def race(table, statement, rival):
        conflicts[table] = None
        try:
            lake.spark._jvm.example.Rival.race(lake.spark._jsparkSession, statement.format(table), rival.format(table))
        except Exception as error:
            conflicts[table] = re.search(
                r"Found (new )?conflicting|Missing required files|DELTA_CONCURRENT_\w+", str(error)
            )[0]

    for statement, rival, levels in RACES if twins.is_iceberg else RACES[:2]:
        lake.dex.refresh_index("i")
        assert lake.narrowed(race, twins.indexed, statement, rival)
        with lake.disabled():
            race(twins.plain, statement, rival)
        assert conflicts[twins.indexed] == conflicts[twins.plain]
        assert bool(conflicts[twins.plain]) == (level in levels), (statement, rival)
    twins.assert_alike()


@pytest.mark.parametrize("using", ["iceberg-v2-deletes", "delta-vectors", "parquet", "orc"])
def test_keys_of_a_broadcast_join_select_the_rows(lake, using):
    table = lake.table(using, partitioned_by="city" if using != "orc" else None)
    lake.dex.create_index("i", table, "id", kind="search")
    if using in FORMATS:
        lake.sql(f"DELETE FROM {table} WHERE id = 2")
    lake.set({"sql.autoBroadcastJoinThreshold": "1m"})
    keys = f"(SELECT id, city FROM ({rows_with([1, 2, 2, 1000])}) WHERE id > 0)"
    for query, is_narrowed in [
        (f"SELECT t.* FROM {table} t JOIN {keys} k ON t.id = k.id AND t.city = k.city", True),
        (f"SELECT /*+ MERGE(t) */ k.id, t.name FROM {keys} k LEFT JOIN {table} t ON t.id = k.id", True),
        (f"SELECT name FROM {table} WHERE id IN (SELECT id FROM {keys})", True),
        (f"SELECT t.name, k.id FROM {table} t LEFT JOIN {keys} k ON t.id = k.id", False),
    ]:
        scans = lake.narrowed(lake.check, query)
        assert [scan.indexes for scan in scans] == ["i"] * is_narrowed, query
        assert all(scan.whole_files < scan.files or using == "orc" for scan in scans)
    assert lake.warnings() == []


def test_a_joins_keys_are_collected_only_if_the_scan_is_large(lake):
    more = ", ".join(f"id % {n} AS c{n}" for n in range(1, 50))
    table = lake.table("parquet", f"SELECT id, {more} FROM range(300000)")
    lake.dex.create_index("i", table, "id")
    lake.set({"lakedex.force": False, "sql.autoBroadcastJoinThreshold": "10k"})
    for columns, used in [("t.*", ["i"]), ("t.c7", [])]:
        scans = lake.narrowed(lake.check, f"SELECT {columns} FROM {table} t JOIN range(5, 7) k ON t.id = k.id")
        assert [scan.indexes for scan in scans] == used


def test_the_footers_of_many_wide_files_make_a_scan_large(lake):
    more = ", ".join(f"id AS c{n}" for n in range(1, 300))
    table = lake.table("parquet", f"SELECT id, {more} FROM range(0, 8000, 1, 80)")
    lake.dex.create_index("i", table, "id")
    lake.set({"lakedex.force": False, "sql.autoBroadcastJoinThreshold": "1k"})
    scans = lake.narrowed(lake.check, f"SELECT t.c7 FROM {table} t JOIN range(5, 7) k ON t.id = k.id")
    assert [scan.indexes for scan in scans] == ["i"]


def test_a_joins_side_is_held_only_where_no_one_could_tell(lake):
    table = lake.table("iceberg-v2-deletes")
    lake.dex.create_index("i", table, "id", kind="search")
    lake.set({"sql.autoBroadcastJoinThreshold": "1m", "sql.ansi.enabled": True})
    fails_unless_matched = "(SELECT id, 10 DIV (id - 300) AS share FROM range(299, 301))"
    query = f"SELECT /*+ BROADCAST(t) */ t.name, k.share FROM {table} t JOIN {fails_unless_matched} k ON t.id = k.id"
    assert lake.sql(query).collect() == [("name-299", -10)]

    seen = Observation()
    keys = lake.spark.range(3).observe(seen, count("*").alias("keys"))
    assert len(lake.spark.table(table).join(keys, "id").collect()) == 3
    assert seen.get == {"keys": 3}

    if lake.spark.version >= "4":  # Spark 3 refuses it
        lake.check(f"""SELECT k.id FROM range(3) k WHERE EXISTS (SELECT 1 FROM {table} t
            JOIN (SELECT max(id) AS id FROM range(5) r WHERE r.id < k.id) m ON t.id = m.id)""")
    assert lake.warnings() == []


def test_why_a_write_is_not_narrowed(lake):
    table = lake.table("iceberg-v2-deletes")
    by_source = merge([1, 2], "WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED BY SOURCE THEN DELETE").format(table)
    assert [reason.code for reason in lake.dex.why_not(by_source)] == ["NO_INDEX"]
    lake.dex.create_index("i", table, "id")
    for statement in (by_source, f"UPDATE {table} SET amount = 0 WHERE name = 'x'"):
        assert [reason.code for reason in lake.dex.why_not(statement)] == ["NO_KEY_FILTER"]
    assert lake.dex.why_not(merge([1, 2]).format(table)) == []
