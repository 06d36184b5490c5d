"""A search index in a bucket."""

import threading

from support import fetch, list_of
from support.bucket import MirroredTable


def test_a_warm_lookup_takes_one_round_for_the_index_and_one_for_the_pages(
    new_lake, proxy, server, prefix, tmp_path, plain
):
    table = MirroredTable(server, f"{prefix}/table", tmp_path / "table", {"tags": list_of("string"), "line": "string"})
    rows = "SELECT ['c' || range] AS tags, md5(range::VARCHAR) AS line FROM range({}, {})"
    table.append(plain.sql(rows.format(0, 50_000)).to_arrow_table())
    lake = new_lake()
    lake.search("i", table, ["tags"], ["line"])
    table.append(plain.sql(rows.format(50_000, 100_000)).to_arrow_table())
    lake.refresh()
    where = "contains(line, md5('7')[:14]) OR list_contains(tags, 'c70000')"
    lake.check(table, where, count=2, reads=2)
    query = f"FROM {table.scan()} WHERE {where}"
    proxy.take_requests()
    expected = fetch(lake.con, query).rows
    targets = [request.target for request in proxy.take_requests()]
    assert not any(".run" in target or ".pages" in target for target in targets)
    # None is answered before all of its round have come.
    rounds = {
        part: threading.Barrier(sum(part in target for target in targets)) for part in (".tokens", "/table/data/")
    }
    assert rounds[".tokens"].parties > 2

    def await_the_others(request, forward):
        for part, together in rounds.items():
            if part in request.target:
                together.wait(timeout=10)
        return forward()

    proxy.rule = await_the_others
    assert fetch(lake.con, query).rows == expected and not any(together.broken for together in rounds.values())
