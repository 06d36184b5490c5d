"""A user's program, checked by `mypy --strict` against the installed package."""

import re
import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow

PROGRAM = """
from datetime import timedelta
from pathlib import Path

import duckdb
from typing_extensions import assert_type

import lakedex
from lakedex import Change, Listing
from lakedex.hyperspace import Hyperspace, IndexConfig

con = assert_type(lakedex.load(lakedex.connect(home=Path("indexes"))), duckdb.DuckDBPyConnection)
dex = assert_type(lakedex.Lakedex(con), lakedex.Lakedex)
assert_type(lakedex.__version__, str)
assert_type(lakedex.spark_jar(), Path)
assert_type(dex.create_index("i", Path("t"), keys="id", include=["name"], options={"header": True}), Change)
assert_type(dex.create_index("s", "t", kind="skipping", sketches={"a": "bloom", "b": ["minmax"]}).bytes, int)
assert_type(dex.indexes()[0].coverage, float | None)
assert_type(dex.describe_index("i").rows, int)
assert_type([version.operation for version in dex.history("i")], list[str])
assert_type(dex.status(max_age=timedelta(hours=1)), Listing[lakedex.IndexStatus])
assert_type([dex.refresh_index("i", "full"), dex.optimize_index("i"), dex.vacuum_index("i", grace=0)], list[Change])
assert_type([dex.delete_index("i"), dex.restore_index("i"), dex.purge_index("i")], list[Change])
assert_type((dex.purge_table("t"), dex.maintain_index("i", max_runs=2)[0].seconds), tuple[Listing[Change], float])
assert_type(dex.verify_index("i").problems, list[str])
assert_type(dex.explain(con.sql("FROM t"), profile=True).bytes_read, int | None)
assert_type(dex.why_not("FROM t"), Listing[lakedex.Reason])
assert_type(dex.what_if("FROM t", "t", keys="id", layout="hash", buckets=8), lakedex.Forecast)
assert_type(dex.usage(days=7), Listing[lakedex.IndexUsage])
assert_type(dex.analyze("t", ["id"]), Listing[lakedex.Analysis])
advice = dex.advise(["FROM t", Path("more.sql")], budget=1e9)
assert_type(advice.skipped, list[lakedex.SkippedQuery])
assert_type(advice.create(), Listing[Change])
assert_type(advice[0].create(), Change)

dex.create_index("i", "t", key="id")  # wrong: call-arg
dex.create_index("i", "t", keys=[1])  # wrong: list-item
dex.what_if("FROM t", "t", keys="id", bucket=8)  # wrong: call-arg
dex.indexes()[0].coverage * 100  # wrong: operator
dex.refresh_index("i").version = 2  # wrong: misc
lakedex.conect()  # wrong: attr-defined
Hyperspace.enable(IndexConfig("i", [1]))  # wrong: list-item
"""


def test_right_calls_pass_and_wrong_ones_fail(tmp_path):
    pytest.importorskip("mypy")
    (tmp_path / "program.py").write_text(PROGRAM)
    # As for a user without them, which also saves most of the time.
    absent = ",".join(f"{name}.*" for name in ("numpy", "pandas", "polars", "pyarrow", "pyiceberg", "pyspark"))
    (tmp_path / "mypy.ini").write_text(
        f"[mypy]\n[mypy-{absent}]\nfollow_imports = skip\nfollow_imports_for_stubs = true\n"
    )
    done = subprocess.run(
        [sys.executable, "-m", "mypy", "--strict", "program.py"], cwd=tmp_path, capture_output=True, text=True
    )
    found = re.findall(r"^(.+?):(\d+): error: .*\[(.+)\]$", done.stdout, re.MULTILINE)
    marked = [(number, line.partition("# wrong: ")[2]) for number, line in enumerate(PROGRAM.split("\n"), 1)]
    assert found == [("program.py", str(number), code) for number, code in marked if code], done.stdout + done.stderr
