"""Whole rows from a table in a bucket."""

import re
import threading

import pytest

from support import fetch
from support.bucket import MirroredTable
from support.pages import assert_by_page, fetch_lines

FILES, ROWS = 3, 100_000


@pytest.fixture
def table(server, prefix, tmp_path, plain):
    """Each user has a row in each file. No file has a page index."""
    made = MirroredTable(server, f"{prefix}/table", tmp_path / "table", {"user": "long", "a": "string", "b": "string"})
    rows = f"SELECT range AS user, md5(range || '{{}}') AS a, md5(a) AS b FROM range({ROWS})"
    made.append(*(plain.sql(rows.format(file)).to_arrow_table() for file in range(FILES)))
    return made


def bytes_of_data(requests):
    ranges = [re.findall(r"\d+", one.headers["range"]) for one in requests if "/table/data/" in one.target]
    return sum(int(last) - int(first) + 1 for first, last in ranges)


def size_of(table):
    return sum(file.path.stat().st_size for file in table.data_files)


def test_all_pages_are_requested_in_one_round(new_lake, proxy, table):
    new_lake().create("i", table, ["user"])
    lake, query = new_lake(), f"FROM {table.scan()} WHERE user = 70000"
    lake.con.execute("SET threads = 1")
    expected = fetch(lake.con, query).rows
    assert bytes_of_data(proxy.take_requests()[-4 * FILES :]) < size_of(table) / 3
    assert_by_page(lake.check(table, "user = 70000", count=FILES))
    fetch(lake.con, query)
    proxy.take_requests()
    fetch(lake.con, query)
    requests = proxy.take_requests()
    assert not any(".pages" in request.target for request in requests)
    # None is answered before all have come.
    together = threading.Barrier(sum("/table/data/" in request.target for request in requests))
    assert together.parties >= 2 * FILES

    def await_the_others(request, forward):
        if "/table/data/" in request.target:
            together.wait(timeout=10)
        return forward()

    proxy.rule = await_the_others
    assert fetch(lake.con, query).rows == expected and not together.broken


def test_a_covering_build_reads_only_its_columns_and_optimize_maps_the_rest(new_lake, proxy, table):
    lake = new_lake()
    lake.create("i", table, ["user"], ["a"])
    assert bytes_of_data(proxy.take_requests()) < size_of(table) * 0.9
    query = f"FROM {table.scan()} WHERE user = 70000"
    assert "no stored page map" in fetch_lines(lake.explain(query))[0]
    assert not lake.refresh().changed and lake.call("maintain_index", "i") == []
    # The process keeps the pages that it has found.
    assert_by_page(lake.check(table, "user = 70000", count=FILES))
    assert lake.optimize().changed and not lake.optimize().changed
    assert_by_page(new_lake().explain(query))
    assert lake.verify().ok
