"""Creating the advised indexes stops where their real sizes reach the budget."""

import json
import subprocess
import sys

import numpy as np
import pytest

import lakedex
from support.other_tables import Files

pytestmark = pytest.mark.slow

FILES, ROWS = 8, 25_000
TIGHT = 5_000_000
QUERY = "SELECT note FROM @t WHERE id = 70000"


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    """Each starts with 4 MB of huge notes, which the advisor's sample misses, and which Parquet stores once."""
    rng = np.random.default_rng(0)
    made = [Files(tmp_path_factory.mktemp(name)) for name in ("a", "b")]
    for table in made:
        for file, ids in enumerate(rng.permutation(FILES * ROWS).reshape(FILES, ROWS)):
            huge = [rng.bytes(80_000)] * (0 if file else 50)
            table.write(str(file), {"id": ids, "note": huge + [b"short"] * (ROWS - len(huge))})
    return made


@pytest.fixture
def queries(tables):
    return [QUERY.replace("@t", table.scan()) for table in tables]


@pytest.mark.parametrize(("budget", "count"), [(TIGHT, 1), (4 * TIGHT, 2), (None, 2)])
def test_in_python(lake, tables, queries, caplog, budget, count):
    advice = lakedex.Lakedex(lake.con).advise(queries, budget)
    assert len(advice) == 2
    names = [change.name for change in advice.create()]
    assert names == [one.name for one in advice[:count]]
    assert sorted(names) == [index.name for index in lake.indexes()]
    assert (f"Not created: {advice[1].name}." in caplog.text) == (count == 1)
    lake.check_query(tables[advice[0].queries[0] - 1], QUERY, uses=names[0], reads=0)


def test_present_indexes_count_unless_deleted(lake, tables, queries):
    advice = lakedex.Lakedex(lake.con).advise(queries, TIGHT)
    lake.create("notes", tables[advice[1].queries[0] - 1], ["id"], ["note"])
    assert advice.create() == []
    lake.delete("notes")
    assert len(advice.create()) == 1


def test_on_the_command_line(lake, queries, home):
    options = ["--home", home, "--budget", str(TIGHT), "--apply", "--json"]
    done = subprocess.run(
        [sys.executable, "-m", "lakedex", "advise", *queries, *options], capture_output=True, text=True, check=True
    )
    first, second = json.loads(done.stdout)
    assert (first["created"], second["created"]) == (True, False)
    assert [index.name for index in lake.indexes()] == [first["name"]]
    assert done.stderr.startswith("warning: Stopped at the budget of 5.0 MB") and second["name"] in done.stderr
