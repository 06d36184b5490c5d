"""How many requests a query makes."""

import json
import posixpath
import re
import time

import pytest

from support import PEOPLE, crowd, fetch, people
from support.bucket import MirroredTable
from support.other_tables import Delta


def requests_of(lake, proxy, scan, key):
    proxy.take_requests()
    assert fetch(lake.con, f"SELECT name FROM {scan} WHERE id = {key}").rows == [f"('name-{key}',)"]
    return proxy.take_requests()


@pytest.fixture
def large(server, prefix, tmp_path):
    made = MirroredTable(server, f"{prefix}/large", tmp_path / "large", PEOPLE)
    made.append(crowd(0, 300_000))
    return made


def test_a_warm_lookup_makes_at_most_five(lake, proxy, large, published):
    lake.create("i", large, ["id"], ["name"])
    lake.create("j", published, ["id"], ["name"])
    hinted = f"iceberg_scan('{large.source}', allow_moved_paths := true)"
    scans = {large.scan(): 250_000, hinted: 150_000, published.scan(): 200, published.official_scan(): 100}
    for scan in scans:
        for key in (1, 2):
            requests_of(lake, proxy, scan, key)
    for scan, key in scans.items():
        time.sleep(1.05)  # so that the home is checked again
        requests = requests_of(lake, proxy, scan, key)
        assert len(requests) <= (4 if scan == published.official_scan() else 5), requests
        assert sum("/home/indexes/" in request.target and ".parquet" in request.target for request in requests) <= 1


def test_each_further_run_adds_one_and_they_are_sent_together(lake, proxy, table):
    lake.set(batch_rows=1)
    lake.create("i", table, ["id"], ["name"])
    requests_of(lake, proxy, table.scan(), 7)
    waiting, met = [], []

    def await_the_others(request, forward):
        if ".parquet" in request.target:
            waiting.append(request)
            deadline = time.monotonic() + 1.5
            while len(waiting) < 3 and time.monotonic() < deadline:
                time.sleep(0.005)
            met.append(len(waiting))
        return forward()

    proxy.rule = await_the_others
    assert len(requests_of(lake, proxy, table.scan(), 100)) <= 4 + 2
    assert met == [3, 3, 3]


def test_near_blocks_share_a_request_and_a_profile_counts_them(lake, proxy, large):
    lake.set(cache_size="16MB")  # too small to keep this run
    lake.create("i", large, ["id"], ["name"])
    where = f"id IN ({', '.join(map(str, range(0, 40_000, 2_000)))})"
    lake.check(large, where, "name", count=20, reads=0)
    proxy.take_requests()
    plan = lake.explain(f"SELECT name FROM {large.scan()} WHERE {where}", profile=True)
    assert 2 <= plan.requests <= 4 and plan.requests < len(proxy.take_requests())
    assert f"{plan.requests} requests" in plan.text
    assert lake.explain(f"FROM {large.scan()}").requests is None


def test_a_guessed_version_follows_the_table(lake, published):
    lake.create("i", published, ["id"], ["name"])
    for key in range(1000, 1009):  # past the tenth metadata file
        published.append([key])
        lake.check(published, f"id = {key}", "name", count=1)


def test_a_hint_that_lags_is_read_past(lake, new_lake, server, indexed):
    hint = f"{indexed.source.removeprefix('s3://')}/metadata/version-hint.text"
    lagging = server.files.open_input_stream(hint).read()
    for key in range(1000, 1010, 3):  # past v9
        lake.check(indexed, "id >= 299", "name", count=key - 999)
        for each in range(key, key + 3):
            indexed.append(people([each]))
        with server.files.open_output_stream(hint) as stream:
            stream.write(lagging)
    for reader in (lake, new_lake()):
        reader.check(indexed, "id >= 299", "name", count=13)


def test_a_long_delta_log_is_listed_from_its_checkpoint(lake, proxy, server, prefix, tmp_path):
    table = Delta(tmp_path / "table")
    table.append(people([1]))
    table.checkpoint()
    table.append(people([2]))
    table.source, log = f"{prefix}/table", f"{prefix.removeprefix('s3://')}/table/_delta_log"
    # The same checkpoint and commit, at two places of a long history.
    checkpoint, commit = (
        (table.log / f"{0:020}.checkpoint.parquet").read_bytes(),
        (table.log / f"{1:020}.json").read_bytes(),
    )
    files = {"_last_checkpoint": json.dumps({"version": 20_000}).encode()}
    for version in (5000, 20_000):
        files |= {f"{version:020}.checkpoint.parquet": checkpoint, f"{version + 1:020}.json": commit}
    files |= {f"../{path.name}": path.read_bytes() for path in table.root.glob("*.parquet")}
    for name, content in files.items():
        with server.files.open_output_stream(posixpath.normpath(f"{log}/{name}")) as stream:
            stream.write(content)
    for travel, first in (("", 20_000), (", snapshot := 5001", 4000)):
        scan = f"lakedex_scan('{table.source}', format := 'delta'{travel})"
        for listings in (1, 0):
            targets = [each.target for each in requests_of(lake, proxy, scan, 2) if "_delta_log" in each.target]
            starts = [int(re.search(r"start-after=.*?(\d{20})", each)[1]) for each in targets if "list-type" in each]
            assert len(starts) == listings and all(start >= first for start in starts), targets


def test_a_long_log_is_opened_in_few_requests(lake, new_lake, proxy, indexed):
    for _ in range(20):
        lake.delete()
        lake.restore()
    indexed.append(people([1000]))
    lake.refresh()
    requests = requests_of(new_lake(), proxy, indexed.scan(), 1000)
    assert sum("/log" in request.target.replace("%2F", "/") for request in requests) <= 6


def test_a_first_profile_counts_what_a_first_query_sends(indexed, new_lake, proxy):
    sent = len(requests_of(new_lake(), proxy, indexed.scan(), 7))
    counted = new_lake().explain(f"SELECT name FROM {indexed.scan()} WHERE id = 7", profile=True).requests
    assert sent > 5 and abs(counted - sent) <= 2  # a second may pass, and the home be checked again


def test_a_small_run_that_is_searched_again_is_kept(lake, proxy, large):
    lake.create("i", large, ["id"], ["name"])
    for key in range(0, 300_000, 1000):
        requests_of(lake, proxy, large.scan(), key)
    for key in range(500, 300_000, 7000):
        assert not any(".parquet" in request.target for request in requests_of(lake, proxy, large.scan(), key))
