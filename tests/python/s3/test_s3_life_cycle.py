"""Every operation, with the table, the home or both on S3."""

import time

import duckdb
import pytest

import lakedex
from support import PEOPLE, crowd, people
from support.bucket import MirroredTable, objects_under, upload
from support.other_tables import Delta, Files
from testbed.proxy import Response
from testbed.seaweed import BUCKET, PUBLIC_BUCKET, secret_sql

COVERED = "id, name, amount"
ERASED = "erase-me-please"


def test_the_whole_life_cycle(lake, table, server, home):
    first = table.snapshot
    assert lake.create("i", table, ["id"], ["name", "amount"]).files == 3
    lake.check(table, "id = 7", COVERED, reads=0)
    lake.check(table, "id = 7", reads=1)

    table.append({"id": [1000, 1001], "name": [ERASED, "kept"]})
    table.delete("id", [8])
    table.delete("id", [9], "equality")
    lake.check(table, "id IN (7, 8, 9, 1000)", COVERED, count=2, reads=1)
    assert lake.refresh().files == 1
    lake.check(table, "id IN (7, 8, 9, 1000)", COVERED, count=2, reads=0)
    assert not lake.refresh().changed
    assert lake.optimize(mode="full").changed
    lake.check(table, "id < 10", COVERED, snapshot=first, count=10, reads=0)

    lake.delete()
    lake.check(table, "id = 7", uses=None)
    lake.restore()
    assert lake.vacuum(grace=0).files > 0
    assert [version.operation for version in lake.history()] == ["create", "refresh", "optimize"]

    table.delete("id", [1000])
    assert any(ERASED.encode() in content for content in objects_under(server, home).values())
    assert "versions" not in lake.purge().message
    lake.refresh(mode="full")
    assert not any(ERASED.encode() in content for content in objects_under(server, home).values())
    lake.check(table, "id > 250", COVERED, reads=0)
    assert lake.verify().ok and lake.one("status").ok
    assert lake.warnings() == []

    lake.delete()
    lake.vacuum()
    assert lake.indexes() == []
    assert objects_under(server, f"{home}/indexes") == {}


def test_a_local_table_with_a_home_on_s3(lake, new_table):
    table = new_table(name="local")
    table.append(people(range(50)))
    lake.create("i", table, ["id"], ["name"])
    lake.check(table, "id = 7", "name", reads=0)


def test_a_table_on_s3_with_a_local_home(new_lake, published, tmp_path):
    lake = new_lake(tmp_path / "home")
    lake.create("i", published, ["id"], ["name"])
    lake.check(published, "id = 7", "name", reads=0, scan=published.official_scan())
    published.append([1000])
    lake.check(published, "id IN (7, 1000)", "name", count=2, reads=1)
    lake.refresh()
    lake.check(published, "id IN (7, 1000)", "name", count=2, reads=0, scan=published.official_scan())


@pytest.mark.parametrize(("scheme", "name"), [("s3a", "plain"), ("s3", "a b%20c+d&é=")])
def test_spellings_of_paths(new_lake, server, prefix, tmp_path, scheme, name):
    folder = f"{prefix.replace('s3', scheme, 1)}/{name}"
    table = MirroredTable(server, f"{folder}/table", tmp_path / "table", PEOPLE)
    table.append(people(range(50)))
    new_lake(f"{folder}/home/").create("i", table, ["id"], ["name"])
    lake = new_lake(f"{folder}/home")
    lake.check(table, "id = 7", reads=1)
    lake.delete()
    assert lake.vacuum().files > 0
    assert objects_under(server, f"{folder}/home/indexes") == {}


def test_damage_is_met_and_repaired(lake, new_lake, indexed, server, home):
    (leaf,) = (key for key in objects_under(server, home) if key.endswith(".parquet"))
    server.files.delete_file(leaf)
    fresh = new_lake()
    fresh.check(indexed, "id = 7", COVERED, uses=None)
    assert len(fresh.warnings()) == 1
    assert fresh.verify(repair=True).repaired
    fresh.check(indexed, "id = 7", COVERED, reads=0)


def test_another_databases_commit_is_seen_within_a_second(lake, new_lake, indexed):
    other = new_lake()
    other.check(indexed, "id = 7", COVERED)
    indexed.append(people([1000]))
    lake.refresh()
    other.check(indexed, "id = 1000", COVERED)
    time.sleep(1.1)
    other.check(indexed, "id = 1000", COVERED, reads=0)


def test_a_reader_that_a_vacuum_overtakes_moves_on_without_a_warning(lake, new_lake, indexed):
    other = new_lake()
    other.check(indexed, "id = 7", COVERED)
    lake.refresh(mode="full")
    lake.vacuum(grace=0)
    other.check(indexed, "id = 8", COVERED, reads=0)
    assert other.warnings() == []


def test_a_home_that_was_emptied_and_used_again(lake, new_lake, indexed, server, home):
    lake.check(indexed, "id = 7", COVERED)
    server.files.delete_dir(home.removeprefix("s3://"))
    new_lake().create("again", indexed, ["id"], ["name", "amount"])
    time.sleep(1.1)
    lake.check(indexed, "id = 7", COVERED, uses="again")


def test_a_user_who_may_only_read(indexed, new_lake):
    reader = new_lake(key="reader")
    reader.check(indexed, "id = 7", COVERED, reads=0)
    assert reader.verify().ok and reader.warnings() == []
    with pytest.raises(duckdb.IOException, match=r"Cannot write .*403.*permissions"):
        reader.refresh(mode="full")


def test_listings_of_many_pages(lake, indexed, server, home):
    lake.refresh(mode="full")
    folder = lake.describe().location.removeprefix("s3://")
    for number in range(1010):
        server.files.open_output_stream(f"{folder}/{0:016x}-0-{number}.parquet").close()
    assert lake.vacuum(grace=0).files == 1010 + 3
    lake.check(indexed, "id = 7", COVERED, reads=0)


def test_a_scan_of_more_blocks_than_are_read_beforehand(lake, server, prefix, tmp_path):
    table = MirroredTable(server, f"{prefix}/large", tmp_path / "large", PEOPLE)
    table.append(crowd(0, 2_500_000))
    lake.create("i", table, ["id"], ["name"])
    lake.set(force=True)
    sql = f"SELECT count(*), sum(length(name)), max(file_row_number) FROM {table.scan()} WHERE id >= 0"
    assert lake.con.execute(sql).fetchall() == [(2_500_000, sum(5 + len(str(i)) for i in range(2_500_000)), 2_499_999)]
    plan = lake.explain(sql, profile=True)
    assert plan.indexes_used == ["i"] and plan.bytes_read > 16 << 20
    assert plan.requests < 100


def test_purge_warns_when_the_bucket_keeps_versions(new_lake, table, server):
    server.files.create_dir("versioned")
    server.shell("s3.bucket.versioning -name versioned -enable")
    lake = new_lake("s3://versioned/home")
    lake.create("i", table, ["id"], ["name"])
    table.delete("id", [7])
    assert "keeps old object versions" in lake.purge().message
    assert "s3://versioned/home/indexes" in lake.warnings()[0]


def test_a_store_that_ignores_the_condition_is_refused(lake, table, proxy, server, home):
    def ignore_condition(request, forward):
        response = forward()
        return Response(200) if response.status == 412 else response

    proxy.rule = ignore_condition
    with pytest.raises(duckdb.NotImplementedException, match="If-None-Match"):
        lake.create("i", table, ["id"])
    assert objects_under(server, home) == {}


def test_processes_race_on_commits(lake, table, new_worker, server):
    workers = [new_worker(extensions=["httpfs"]) for _ in range(3)]

    def race(sql):
        for worker in workers:
            worker.send(sql)
        outcomes = []
        for worker in workers:
            try:
                outcomes.append(worker.receive()[0].changed)
            except (duckdb.InvalidInputException, duckdb.TransactionException):
                outcomes.append(False)
        return outcomes

    for worker in workers:
        worker.run(secret_sql(server.port))
    assert sum(race(f"FROM lakedex_create_index('i', '{table.source}', keys := ['id'], include := ['name'])")) == 1
    for key in (1000, 1001):
        table.append(people([key]))
        assert sum(race("FROM lakedex_refresh_index('i')")) == 1
        assert sum(race("FROM lakedex_optimize_index('i', mode := 'full')")) == 1
    lake.check(table, "id > 290", "name", reads=0)
    assert lake.verify().ok


def test_a_table_behind_http(new_lake, server, proxy, tmp_path, prefix):
    folder = prefix.replace(BUCKET, PUBLIC_BUCKET, 1)
    table = MirroredTable(server, folder, tmp_path / "table", PEOPLE)
    table.append(people(range(50)))
    table.source = folder.replace("s3:/", f"http://127.0.0.1:{proxy.port}")
    lake = new_lake()
    lake.create("i", table, ["id"], ["name"])
    lake.check(table, "id = 7", "name", reads=0)
    lake.check(table, "id = 7", reads=1)


def test_a_gs_url_of_another_server_that_speaks_s3(lake, table, proxy):
    lake.con.execute(secret_sql(proxy.port).replace("SECRET lake (TYPE s3", "SECRET other (TYPE gcs"))
    table.source = table.source.replace("s3", "gs", 1)
    lake.create("i", table, ["id"], ["name"])
    lake.check(table, "id = 7", "name", reads=0)
    lake.check(table, "id = 7", reads=1)


@pytest.mark.parametrize("kind", ["delta", "parquet", "orc", "csv"])
def test_other_formats(lake, server, prefix, tmp_path, kind):
    lakedex.load(lake.con)
    table = Delta(tmp_path / "table") if kind == "delta" else Files(tmp_path / "table", kind)
    table.source, copied = f"{prefix}/table", set()

    def append(ids):
        table.append(people(ids))
        copied.update(upload(server, table, copied))

    append(range(50))
    lake.create("i", table, ["id"], ["name"])
    append([1000])
    lake.check(table, "id IN (7, 1000)", "name", count=2, reads=1)
    lake.refresh()
    lake.check(table, "id IN (7, 1000)", "name", count=2, reads=0)
    lake.check(table, "id = 7", reads=1)
