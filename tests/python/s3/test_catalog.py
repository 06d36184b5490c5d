"""Tables of an attached REST catalog, and PyIceberg's."""

import json
import subprocess
import sys

import duckdb
import pytest
from pyiceberg.types import LongType

import lakedex
from support import fetch
from support.bucket import PublishedTable, objects_under
from testbed.proxy import Proxy, s3_error
from testbed.seaweed import REGION, SECRETS, WAREHOUSE, secret_sql


@pytest.fixture
def rest(server):
    with Proxy(server.catalog_port) as started:
        yield started


@pytest.fixture
def attach(rest):
    endpoint = f"http://127.0.0.1:{rest.port}"
    return f"ATTACH '{WAREHOUSE}' AS lake (TYPE iceberg, ENDPOINT '{endpoint}', AUTHORIZATION_TYPE 'none')"


@pytest.fixture
def lake(lake, attach):
    lake.con.execute(attach)
    return lake


@pytest.fixture
def table(server):
    uri = f"http://127.0.0.1:{server.catalog_port}"
    made = PublishedTable.with_people(server, uri=uri, warehouse=WAREHOUSE, auth={"type": "noop"})
    made.source = ".".join(["lake", *made.iceberg.name()])
    return made


def test_unchanged_queries_follow_the_catalog(lake, indexed):
    name = indexed.source
    assert lake.describe().source == name
    lake.check(indexed, "id = 7", "name", scan=name, reads=0)
    lake.check(indexed, "id = 7", scan=name, reads=1)
    indexed.append([1000])
    indexed.iceberg.delete("id = 8")
    lake.check(indexed, "id IN (7, 8, 1000)", "name", scan=name, count=2)
    lake.check(indexed, "id IN (7, 8, 1000)", "name", count=2)
    assert lake.refresh().files == 2
    lake.check(indexed, "id IN (7, 8, 1000)", "name", scan=name, count=2, reads=0)
    lake.check_query(indexed, "SELECT a.name, b.id FROM @t a, @t b WHERE a.id = 7 AND b.id = 9", scan=name)
    lake.con.execute(f"CREATE TEMP VIEW seen AS FROM {name}")
    lake.check(indexed, "id = $1", "name", scan="seen", parameters=[9])
    assert lake.warnings() == []


def test_every_operation_takes_the_name(lake, indexed):
    assert [index.name for index in lake.indexes(source=indexed)] == ["i"]
    indexed.append([1000])
    assert lake.one("status", source=indexed, max_uncovered=0).ok is False
    assert lake.refresh(source=indexed).changed and lake.optimize(mode="full").changed
    indexed.iceberg.delete("id = 1000")
    assert lake.one("purge_table", indexed).changed
    assert lake.verify().ok
    with pytest.raises(duckdb.CatalogException, match="no table"):
        lake.create("other", indexed.source + "s", ["id"])


def test_time_travel_reads_the_snapshot_with_its_schema(lake, indexed):
    old, name = indexed.snapshot, indexed.source
    with indexed.iceberg.update_schema() as update:
        update.rename_column("name", "label").add_column("extra", LongType())
    indexed.iceberg.delete("id = 7")
    lake.check(indexed, "id IN (7, 9)", "label, extra", scan=name, count=1)
    lake.check(indexed, "id IN (7, 9)", "name", scan=f"{name} AT (VERSION => {old})", snapshot=old, count=2, reads=0)


def test_a_transaction_keeps_its_snapshot(lake, indexed):
    sql = f"SELECT name FROM {indexed.source} WHERE id IN (7, 1000)"
    lake.con.execute("BEGIN")
    before = fetch(lake.con, sql)
    indexed.append([1000])
    lake.check_answer(sql, before, reads=0)
    lake.con.execute("COMMIT")
    assert len(before.rows) == 1 and len(fetch(lake.con, sql).rows) == 2


@pytest.mark.parametrize("operation", ["refresh", "explain"])
@pytest.mark.parametrize("on_cursor", [False, True])
def test_an_operation_leaves_a_transaction_at_its_snapshot(lake, indexed, operation, on_cursor):
    name = indexed.source
    sql = f"SELECT id FROM {name} WHERE id IN (7, 1000, 2000) ORDER BY id"
    dex = lakedex.Lakedex(lake.con.cursor() if on_cursor else lake.con)
    lake.con.execute("BEGIN")
    assert lake.con.execute(sql).fetchall() == [(7,)]
    indexed.append([1000])
    if operation == "refresh":
        assert dex.refresh_index("i").files == 1
    else:
        assert dex.explain(sql).indexes_used == ["i"]
    lake.con.execute(f"INSERT INTO {name} VALUES (2000, 'new', 1, 'Oslo')")
    assert lake.con.execute(sql).fetchall() == [(7,), (2000,)]
    lake.con.execute("ROLLBACK")
    assert lake.con.execute(sql).fetchall() == [(7,), (1000,)]


def test_a_transaction_that_has_written_is_left_alone(lake, indexed):
    name = indexed.source
    sql = f"SELECT name FROM {name} WHERE id IN (7, 8, 9, 1000)"
    lake.con.execute("BEGIN")
    lake.con.execute(f"DELETE FROM {name} WHERE id = 7")
    lake.con.execute(f"INSERT INTO {name} VALUES (1000, 'new', 1, 'Oslo')")
    lake.con.execute(f"UPDATE {name} SET name = 'changed' WHERE id = 8")
    assert fetch(lake.con, sql).rows == ["('changed',)", "('name-9',)", "('new',)"]
    assert lake.indexes_run(sql) == []
    lake.con.execute("ROLLBACK")
    lake.check(indexed, "id IN (7, 8, 9, 1000)", "name", scan=name, count=3, reads=0)


@pytest.mark.parametrize(
    ("statement", "names"),
    [
        ("INSERT INTO @t SELECT id + 1000, name, amount, city FROM @t WHERE id = 9", ["name-7", "name-9"]),
        ("UPDATE @t SET name = 'changed' WHERE id = 7", ["changed"]),
        ("MERGE INTO @t t USING (SELECT 7 AS id) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET name = 'x'", ["x"]),
    ],
    ids=["insert", "update", "merge"],
)
def test_statements_that_read_an_indexed_table_and_write_to_it(lake, indexed, statement, names):
    lake.con.execute("BEGIN")  # The server refuses the names of DuckDB's manifest lists, so nothing is committed.
    lake.con.execute(statement.replace("@t", indexed.source))
    found = lake.con.execute(f"SELECT name FROM {indexed.source} WHERE id IN (7, 1009) ORDER BY ALL").fetchall()
    assert [name for (name,) in found] == names


def test_an_index_that_was_made_by_name_is_found_by_the_folder_of_its_lost_table(lake, indexed, server):
    folder = indexed.iceberg.location()
    for key in objects_under(server, f"{folder}/metadata"):
        server.files.delete_file(key)
    # By a metadata file, since a table bucket refuses the question whether the folder has a table of another format.
    assert lake.one("audit", indexed.iceberg.metadata_location, "name = 'name-7'").matches == 1


def test_a_dropped_table_is_audited_and_purged(lake, indexed):
    source = indexed.source
    indexed.iceberg.catalog.drop_table(indexed.iceberg.name())
    assert not lake.vacuum().changed
    assert lake.one("audit", source, "name = 'name-7'").matches == 1
    assert lake.one("purge_table", source).rows == 300
    assert lake.one("audit", source, "name = 'name-7'").matches == 0


def test_a_renamed_table_keeps_its_indexes(lake, indexed, rest):
    # The server cannot rename, so the proxy shows the table under another name.
    namespace = indexed.iceberg.name()[0]

    def rename(request, forward):
        if f"{namespace}/tables" not in request.target:
            return forward()
        request.target = request.target.replace("/people", "/gone").replace("/renamed", "/people")
        response = forward()
        response.body = response.body.replace(b'"people"', b'"renamed"')
        return response

    rest.rule = rename
    name = f"lake.{namespace}.renamed"
    lake.check(indexed, "id = 7", "name", scan=name, reads=0)
    indexed.append([1000])
    assert lake.refresh().files == 1
    assert lake.describe().source == name
    lake.check(indexed, "id = 1000", "name", scan=name, reads=0)


def test_vended_credentials_are_used_and_renewed(new_lake, table, rest, proxy, attach, tmp_path):
    vended = ["owner"]

    def vend(request, forward):
        response = forward()
        if request.method == "GET" and "/tables/" in request.target and response.status == 200:
            config = {
                "s3.access-key-id": vended[-1],
                "s3.secret-access-key": SECRETS[vended[-1]],
                "s3.endpoint": f"http://127.0.0.1:{proxy.port}",
                "s3.path-style-access": "true",
                "s3.region": REGION,
            }
            response.body = json.dumps({**json.loads(response.body), "config": config}).encode()
        return response

    def require_the_newest(request, forward):
        if ".parquet" in request.target:
            vended.append("successor")
        is_valid = f"={vended[-1]}/" in request.headers.get("authorization", "")
        return forward() if is_valid else s3_error(400, "ExpiredToken")

    rest.rule, proxy.rule = vend, require_the_newest
    lake = new_lake(tmp_path / "home", key=None)
    lake.con.execute(attach)
    lake.create("i", table, ["id"], ["name"])
    assert vended[-1] == "successor"
    lake.check(table, "id = 7", scan=table.source, reads=1)
    lake.check(table, "id = 7", reads=1)


def test_the_command_line_attaches_with_init(table, attach, proxy, home, tmp_path):
    script = tmp_path / "init.sql"
    script.write_text(f"{secret_sql(proxy.port)}; {attach}")

    def run(*arguments):
        command = [sys.executable, "-m", "lakedex", *arguments, "--home", home, "--json"]
        return subprocess.run(command, capture_output=True, text=True)

    assert run("create", "i", table.source, "--key", "id", "--init", script).returncode == 0
    table.append([1000])
    assert '"files": 1' in run("refresh", "i", "--init", script).stdout
    explained = run("explain", f"SELECT id FROM {table.source} WHERE id = 1000", "--init", script)
    assert json.loads(explained.stdout)["indexes_used"] == ["i"]
    script.write_text(secret_sql(proxy.port))
    failed = run("refresh", "i", "--init", script)
    assert failed.returncode == 1 and "--init" in failed.stderr


def test_a_pyiceberg_table_brings_its_state_and_its_keys(new_lake, published, tmp_path):
    lake = new_lake(tmp_path / "home", key=None)
    dex = lakedex.Lakedex(lake.con)
    stale = published.iceberg.catalog.load_table(published.iceberg.name())
    dex.create_index("i", stale, keys="id", include="name")
    published.append([1000])
    assert dex.refresh_index("i", source=stale).files == 1
    assert [index.coverage for index in dex.indexes(stale)] == [1]
    lake.check(published, "id IN (7, 1000)", "name", scan=published.official_scan(), count=2, reads=0)
    assert not any(b"-secret-" in path.read_bytes() for path in (tmp_path / "home").rglob("*.*"))


def test_no_credentials_reach_the_home(indexed, server, home):
    stored = objects_under(server, home)
    assert stored and not any(b"-secret-" in content for content in stored.values())


def test_virtual_columns_are_those_of_the_official_scan(lake, indexed):
    for scan in (indexed.source, indexed.official_scan()):
        sql = f"SELECT filename, file_row_number, _row_id, _last_updated_sequence_number FROM {scan} WHERE id < 9"
        lake.set(enabled=False)
        official = fetch(lake.con, sql)
        lake.set(enabled=True)
        lake.check_answer(sql, official, uses=None)


def test_a_pyiceberg_table_does_not_displace_the_users_secret(lake, published):
    lakedex.Lakedex(lake.con).create_index("i", published.iceberg, keys="id")
    assert lake.con.execute("SELECT name FROM duckdb_secrets()").fetchall() == [("lake",)]
