"""Which queries the rule takes, and that they keep their answers."""

import deltalake
import pyarrow as pa
import pytest

import lakedex
from support import literal
from support.spark import final_plan, indexes_in, people

LOOKUP = "SELECT id, name FROM {} WHERE id IN (1, 2, 3, 300)"


@pytest.fixture(params=["iceberg-v2-deletes", "delta-vectors"])
def stale(request, lake):
    """A table with the index `i`, a deleted row and an uncovered file."""
    table = lake.table(request.param)
    lake.dex.create_index("i", table, "id", ["name", "amount"])
    lake.sql(f"DELETE FROM {table} WHERE id = 2")
    lake.sql(f"INSERT INTO {table} VALUES (300, 'new', 1, 'x'), (NULL, 'nobody', NULL, NULL)")
    return table


def test_query_shapes(lake, stale):
    for query in (
        "SELECT name FROM {} WHERE id BETWEEN 1 AND 4 OR id > 298",
        "SELECT name FROM {} WHERE id IS NULL OR id <=> 3",
        "SELECT count(*), sum(amount) FROM {} WHERE id NOT IN (1, 5) AND name LIKE 'name-1%'",
        "SELECT * FROM {} WHERE 3 >= id",
        "SELECT upper(name) AS loud, amount + 1 FROM {} WHERE id < 9 ORDER BY id DESC LIMIT 3",
        "SELECT name FROM {} WHERE id = 12345",
        "SELECT 1 FROM {}",
        "SELECT (SELECT max(name) FROM {} WHERE id < 3)",
        "SELECT name FROM {0} a WHERE id < 5 AND EXISTS (SELECT 1 FROM {0} b WHERE b.id = a.id + 1 AND b.id < 4)",
        "SELECT name FROM {0} WHERE id = 1 UNION ALL SELECT name FROM {0} WHERE id = 300",
    ):
        lake.check(query.format(stale), "i")
    assert lake.warnings() == []


def test_queries_about_files_read_the_table(lake, stale):
    column = "_file" if stale.startswith("lake") else "_metadata.file_path"
    for value in (column, "input_file_name()"):
        lake.check(f"SELECT {value}, name FROM {stale} WHERE id = 1")
    assert [reason.code for reason in lake.dex.why_not(f"SELECT {column} FROM {stale} WHERE id = 1")] == [
        "SOURCE_COLUMN"
    ]


def test_a_write_reads_from_the_index(lake):
    source, target = lake.table(), lake.table(rows=people(0, 0))
    lake.dex.create_index("i", source, "id", ["name", "amount", "city"])
    insert = f"INSERT INTO {target} SELECT * FROM {source} WHERE id < 2"
    assert lake.dex.explain(insert).indexes_used == ["i"]
    assert lake.spark.table(target).count() == 0
    lake.sql(insert)
    lake.check(f"SELECT id, name FROM {target}", expected=[(0, "name-0"), (1, "name-1")])


def test_a_stream_gets_each_row_once(lake, stale):
    if stale.startswith("lake"):
        stale = lake.table()
        lake.dex.create_index("j", stale, "id", "name")
    rows = lake.spark.readStream.table(stale).filter("id IN (1, 3)").select("name")
    writer = rows.writeStream.format("memory").queryName("streamed").trigger(availableNow=True)
    writer.option("checkpointLocation", str(lake.folder / "checkpoint")).start().awaitTermination()
    lake.check("SELECT * FROM streamed", expected=[("name-1",), ("name-3",)])


def test_iceberg_time_travel_branches_and_options(lake):
    table = lake.table("iceberg-v3-vectors")
    first = lake.sql(f"SELECT snapshot_id FROM {table}.snapshots").first()[0]
    lake.sql(f"ALTER TABLE {table} CREATE TAG first")
    lake.sql(f"ALTER TABLE {table} CREATE BRANCH side")
    lake.sql(f"DELETE FROM {table} WHERE id = 1")
    lake.sql(f"INSERT INTO {table}.branch_side VALUES (300, 'aside', 0, '')")
    lake.sql(f"INSERT INTO {table} VALUES (300, 'main', 0, '')")
    lake.dex.create_index("i", table, "id", "name")
    original = [(i, f"name-{i}") for i in (1, 2, 3)]
    for state in (f"{table} VERSION AS OF {first}", f"{table}.tag_first"):
        lake.check(LOOKUP.format(state), "i", expected=original)
    lake.check(LOOKUP.format(f"{table}.branch_side"), "i", expected=[*original, (300, "aside")])

    def read(**options):
        frame = lake.spark.read.format("iceberg").options(**options).load(str(lake.root(table)))
        return frame.filter("id IN (1, 300)").select("name")

    lake.check(lambda: read(versionAsOf=first), "i", expected=[("name-1",)])
    lake.check(lambda: read(**{"start-snapshot-id": first}), expected=[("main",)])
    lake.check(f"SELECT record_count FROM {table}.files WHERE record_count = 1", expected=[(1,), (1,)])

    lake.sql(f"ALTER TABLE {table} RENAME COLUMN name TO title")
    lake.sql(f"ALTER TABLE {table} ADD COLUMN name string")
    lake.check(f"SELECT title, name FROM {table} WHERE id = 2", "i", expected=[("name-2", None)])
    lake.check(LOOKUP.format(f"{table}.tag_first"), "i", expected=original)

    lake.sql(f"ALTER TABLE {table} SET TBLPROPERTIES ('write.wap.enabled' = true)")
    lake.set({"wap.branch": "side"})
    lake.check(f"SELECT title FROM {table} WHERE id = 300", "i", expected=[("aside",)])


def test_delta_time_travel_and_column_mapping(lake):
    table = lake.table("delta TBLPROPERTIES ('delta.columnMapping.mode' = 'name')", partitioned_by="city")
    lake.dex.create_index("i", lake.spark.read.format("delta").load(str(lake.root(table))), "id", "name")
    lake.sql(f"DELETE FROM {table} WHERE id = 1")
    lake.check(f"SELECT name, city FROM {table} WHERE id IN (1, 2, 6)", "i")
    lake.check(f"SELECT name FROM {table} VERSION AS OF 0 WHERE id = 1", "i", expected=[("name-1",)])


def test_delta_partitions_without_a_zone_are_in_the_session_s(lake):
    lake.set({"sql.session.timeZone": "Asia/Tokyo", "databricks.delta.write.utcTimestampPartitionValues": False})
    # In New York the first is skipped, and the second repeated.
    rows = "FROM VALUES (1, TIMESTAMP '2026-03-08 02:30:00'), (2, TIMESTAMP '2026-11-01 01:30:00') AS t(id, hour)"
    table = lake.table("delta", f"SELECT * {rows}", partitioned_by="hour")
    lake.set({"databricks.delta.write.utcTimestampPartitionValues": True})
    lake.sql(f"INSERT INTO {table} VALUES (3, TIMESTAMP '2026-01-01 00:00:00Z')")
    lake.dex.create_index("i", table, "id")
    query = f"SELECT id, unix_seconds(hour) FROM {table} WHERE id > 0 AND hour < TIMESTAMP '2026-11-01 01:30:01'"
    # Delta 3 shifts the value that it writes in UTC by the session's offset.
    with lake.disabled():
        (in_utc,) = map(tuple, lake.sql(f"SELECT id, unix_seconds(hour) FROM {table} WHERE id = 3").collect())
    lake.check(query, "i", expected=[(1, 1772904600), (2, 1793464200), in_utc])
    lake.set({"sql.session.timeZone": "America/New_York"})
    expected = [(1, 1772955000), (2, 1793511000), in_utc]
    lake.check(query, "i", expected=expected)
    assert lake.dex.refresh_index("i").files == 2
    lake.check(query, "i", expected=expected)
    assert lake.dex.explain(query).data_files == [] and lake.dex.verify_index("i").ok


def test_a_purge_of_delta_partitions_holds_in_another_zone(lake):
    lake.set({"sql.session.timeZone": "Asia/Tokyo", "databricks.delta.write.utcTimestampPartitionValues": False})
    rows = "SELECT id, TIMESTAMP '2026-01-01 08:00:00' AS hour FROM range(0, 3, 1, 1)"
    table = lake.table("delta-vectors", rows, partitioned_by="hour")
    lake.dex.create_index("i", table, "id")
    lake.sql(f"DELETE FROM {table} WHERE id = 1")
    lake.dex.purge_index("i")
    with lake.duckdb() as con:
        assert lakedex.Lakedex(con).refresh_index("i").files == 1
        assert con.sql(f"SELECT DISTINCT id FROM '{lake.home}/indexes/*/*.parquet' ORDER BY id").fetchall() == [
            (0,),
            (2,),
        ]


def test_far_times_in_orc_from_a_writer_in_another_zone(lake):
    times = ["1600-07-01 12:00:00.25", "1969-12-30 12:00:00.5", "2026-07-01 12:00:00", "9999-12-31 23:59:59.999999"]
    zones = lake.spark._jvm.java.util.TimeZone
    usual = zones.getDefault()
    zones.setDefault(zones.getTimeZone("America/Los_Angeles"))
    try:
        lake.set({"sql.session.timeZone": "America/Los_Angeles"})
        table = lake.table("orc", f"SELECT timestamp(col) AS at FROM explode(array{tuple(times)})")
    finally:
        zones.setDefault(usual)
    with lake.duckdb() as con:
        lakedex.load(con)
        found = con.sql(f'SELECT "at"::VARCHAR FROM lakedex_scan({literal(lake.root(table))}) ORDER BY 1').fetchall()
    assert [time for (time,) in found] == times


def test_iceberg_files_whose_rows_were_not_counted(lake):
    source, table = lake.table("avro", people(files=2)), lake.table("iceberg-v2-deletes", people(300, 301, 1))
    lake.sql(f"CALL lake.system.add_files('{table.removeprefix('lake.')}', '`avro`.`{lake.root(source)}`')")
    lake.dex.create_index("i", table, "id", ["name"])
    lake.sql(f"DELETE FROM {table} WHERE id = 2")
    lake.check(LOOKUP.format(table), "i", expected=[(1, "name-1"), (3, "name-3"), (300, "name-300")])


def test_a_delta_checkpoint(lake):
    root = lake.folder / "table"
    for first in (0, 2):
        deltalake.write_deltalake(root, pa.table({"id": [first, first + 1], "name": ["a", "b"]}), mode="append")
    deltalake.DeltaTable(root).create_checkpoint()
    (root / "_delta_log" / f"{0:020}.json").unlink()
    assert lake.dex.create_index("i", root, "id", "name").files == 2
    with lake.duckdb() as con:
        query = f"SELECT name FROM lakedex_scan({literal(root)}) WHERE id = 1"
        assert (con.execute(query).fetchall(), lakedex.Lakedex(con).explain(query).data_files) == ([("b",)], [])


def test_iceberg_through_a_catalog_without_version_hints(lake):
    catalog = "sql.catalog.database"
    lake.set(
        {
            catalog: "org.apache.iceberg.spark.SparkCatalog",
            f"{catalog}.type": "jdbc",
            f"{catalog}.uri": "jdbc:derby:memory:catalog;create=true",
            f"{catalog}.warehouse": lake.folder / "warehouse",
        }
    )
    lake.spark._jvm.System.setProperty("derby.stream.error.file", str(lake.folder / "derby.log"))
    table = lake.table(catalog="database")
    lake.dex.create_index("i", table, "id", "name")
    lake.sql(f"INSERT INTO {table} VALUES (300, 'new', 0, '')")
    assert "data files: 1" in lake.check(LOOKUP.format(table), "i")
    assert lake.dex.refresh_index("i").files == 1
    assert "data files: 0" in lake.check(LOOKUP.format(table), "i")
    assert lake.dex.describe_index("i").source == table


@pytest.mark.parametrize("deleted", ["VALUES 1L, 300L AS t(id)", "SELECT 'city-1' AS city"], ids=["key", "other"])
def test_equality_deletes(lake, deleted):
    table = lake.table()
    lake.dex.create_index("i", table, "id", "name")
    lake.sql(f"INSERT INTO {table} VALUES (300, 'a', 0, 'city-1'), (301, 'b', 0, NULL)")
    lake.spark._jvm.example.EqualityDeletes.commit(lake.spark._jsparkSession, table, deleted)
    lake.sql(f"REFRESH TABLE {table}")
    lake.sql(f"INSERT INTO {table} VALUES (1, 'again', 0, 'city-1')")
    query = "SELECT name FROM {} WHERE id IN (1, 2, 300, 301)"
    for _ in range(2):
        lake.check_with_duckdb(query, table, "i", [("again",), ("name-2",), ("b",)])
        lake.dex.refresh_index("i")


@pytest.mark.parametrize("using", ["iceberg", "delta", "parquet"])
def test_nested_fields(lake, using):
    columns = """
        IF(id = 9, NULL, named_struct('city', concat('c', id), 'geo', named_struct('zip', int(id)))) AS address,
        map('email', concat('e', id)) AS ids, IF(id = 3, array(), array(named_struct('n', id), NULL)) AS visits"""
    table = lake.table(using, f"SELECT id, {columns} FROM range(0, 60, 1, 2)")
    lake.dex.create_index("by_zip", table, "address.geo.zip", ["address.city", "visits"])
    lake.dex.create_index("by_email", table, "ids['email']", ["address", "id"])
    lake.sql(f"INSERT INTO {table} SELECT id, {columns} FROM range(3, 4, 1, 1)")
    for index, query in {
        "by_zip": "SELECT address.city, visits FROM {} WHERE address.geo.zip IN (2, 3) OR address.geo.zip IS NULL",
        "by_email": "SELECT id, address, address.geo FROM {} WHERE ids['email'] IN ('e3', 'e9')",
    }.items():
        assert "data files: 1" in lake.check(query.format(table), index)


@pytest.mark.parametrize("using", ["iceberg-v2-deletes", "delta", "parquet"])
def test_skipping_index(lake, using):
    table = lake.table(using)
    lake.dex.create_index("s", table, kind="skipping", sketches={"name": "bloom", "id": ["minmax", "values"]})
    lake.sql(f"INSERT INTO {table} VALUES (7, 'name-7', 0, 'twin')")
    for condition in ("name = 'name-7'", "id = 7"):
        assert "data files: 2" in lake.check(f"SELECT * FROM {table} WHERE {condition}", "s")


def test_a_filter_on_partitions_comes_before_one_that_can_fail(lake):
    table = lake.table("parquet", "SELECT * FROM VALUES (1, '5', 'A'), (1, 'x', 'B') AS t(id, text, part)", "part")
    lake.dex.create_index("i", table, "id", "text")
    lake.set({"sql.ansi.enabled": True})
    lake.check(f"SELECT text FROM {table} WHERE id = 1 AND int(text) = 5 AND lower(part) = 'a'", "i")


def test_without_force_a_lookup_uses_the_index_and_a_scan_does_not(lake):
    table = lake.table()
    lake.dex.create_index("i", table, "id", "name")
    lake.set({"lakedex.force": False})
    lake.check(LOOKUP.format(table), "i")
    lake.check(f"SELECT count(name) FROM {table}")
    lake.set({"lakedex.exclude": "I"})
    lake.check(LOOKUP.format(table))


def test_the_scan_reports_its_files_and_bytes(lake):
    table = lake.table()
    lake.dex.create_index("i", table, "id", "name")
    lake.set({"sql.adaptive.enabled": False})
    query = lake.sql(LOOKUP.format(table))
    query.collect()
    scan = query._jdf.queryExecution().executedPlan().collectLeaves().head()
    metrics = {name: scan.metrics().apply(name).value() for name in ("indexFiles", "dataFiles", "numOutputRows")}
    assert (scan.nodeName(), indexes_in(final_plan(query))) == ("LakedexScan i", ["i"])
    assert metrics == {"indexFiles": 1, "dataFiles": 0, "numOutputRows": 3}
    assert scan.metrics().apply("indexBytes").value() > 0
