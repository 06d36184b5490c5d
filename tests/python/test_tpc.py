"""Every TPC-H and TPC-DS query at a tiny scale, with indexes forced, against DuckDB alone."""

import json
import os
import subprocess
import sys

import pytest

import lakedex
from support import plain_connection
from testbed import tpc

pytestmark = pytest.mark.slow

GENERATE = """
import json, pathlib, sys
from testbed import tpc
tpc.generate(sys.argv[1], float(sys.argv[2]), pathlib.Path(sys.argv[3]))
print(json.dumps(tpc.queries_of(sys.argv[1])))
"""


def generate(suite, scale, folder, project):
    """On the environment's own DuckDB, which has the generators, even if PYTHONPATH names another."""
    pytest.importorskip(f"duckdb_extension_{suite}")
    command = [sys.executable, "-c", GENERATE, suite, str(scale), folder]
    return json.loads(subprocess.check_output(command, env={**os.environ, "PYTHONPATH": str(project)}))


@pytest.mark.parametrize(("suite", "scale", "count"), [("tpch", 0.05, 22), ("tpcds", 0.05, 99)])
def test_answers_are_equal(lake, tmp_path, pytestconfig, suite, scale, count):
    folder = tmp_path / suite
    queries = generate(suite, scale, folder, pytestconfig.rootpath)
    with plain_connection() as plain:
        for con in (plain, lake.con):
            tpc.add_views(con, folder)
        expected = [plain.execute(query).fetchall() for query in queries]
        assert len(queries) == count
        assert sum(map(bool, expected)) > 0.8 * count

        def served():
            lake.set(force=True)
            answers = [lake.con.execute(query).fetchall() for query in queries]
            pairs = enumerate(zip(answers, expected, strict=True), 1)
            assert [number for number, pair in pairs if not tpc.are_equal(*pair)] == []
            return sum(bool(lake.explain(query).indexes_used) for query in queries)

        advice = lakedex.Lakedex(lake.con).advise(queries)
        assert advice.skipped == []
        for recommendation in advice:
            recommendation.create()
        assert served() > count / 2

        # At this scale the advisor leaves most tables alone.
        for number, table in enumerate(sorted(folder.iterdir())):
            columns = [row[0] for row in plain.execute(f"DESCRIBE {table.name}").fetchall()]
            layout = ("sorted", "zorder", "hash")[number % 3]
            lake.create(table.name, table / "*.parquet", columns[:2], columns[2:], layout=layout)
        assert served() == count
        assert lake.warnings() == []
