"""Runs a page's examples in a folder that has the tables and files that they name."""

import ast
import os
import subprocess
import sys
from pathlib import Path
from unittest import mock

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyiceberg.table.metadata import TableMetadataCommonFields

import lakedex
from lakedex._official import packaged_extension

from .connections import plain_connection
from .docs import ROOT, examples
from .other_tables import Delta, Files
from .table import Table

WITH_OWN_TESTS = ("docs/c.md", "docs/dotnet.md", "docs/shell.md")
ON_SPARK = {("docs/spark.md", "python"), ("docs/spark-sql.md", "sql"), ("docs/spark-writes.md", "sql")}
ON_S3 = {("docs/object-storage.md", "python"), ("docs/object-storage.md", "sql"), ("docs/usage.md", "sql")}
_MAKE = ("it builds the project, or takes from minutes to hours", "test_docs.py::test_make_has_the_targets")
NOT_RUN = {
    ("README.md", "make demo"): _MAKE,
    ("docs/benchmarks.md", "make bench"): _MAKE,
    ("docs/spark.md", "import lakedex.spark"): ("it must be compiled", "spark/test_spark_api.py::test_scala"),
    ("docs/spark.md", "spark-submit"): (
        "it downloads a package, and needs cloud credentials",
        "spark/test_spark_programs.py::test_spark_submit_without_iceberg_or_delta",
    ),
}
"""By a block's page and its first words: why it is not run, and the test that covers it."""

_EVENTS = {
    "id": "long",
    "name": "string",
    "amount": "double",
    "email": "string",
    "x": "long",
    "y": "long",
    "ts": "timestamp",
}
_FILES, _ROWS = 6, 10_000
_SCRIPTS = {
    "views.sql": "CREATE VIEW events AS FROM lakedex_scan('lake/events');",
    "queries.sql": "SELECT name FROM events WHERE id = 42;",
    "more.sql": "SELECT amount FROM events WHERE email = 'user42@example.com';",
    "query.sql": "SELECT name FROM lakedex_scan('lake/events') WHERE id < 100;",
}


def all_blocks():
    """Each one's page, language and text. A block with no language, or in Mermaid, is a picture."""
    pages = ["README.md", *sorted(f"docs/{page.name}" for page in ROOT.glob("docs/*.md"))]
    return [
        (page, *block)
        for page in pages
        if page not in WITH_OWN_TESTS
        for block in examples(page)
        if block[0] not in ("", "mermaid")
    ]


def runnable():
    """The texts to run, by page and language. A page's languages often say the same, so each starts afresh."""
    found = {}
    for page, language, text in all_blocks():
        if not any(page == listed and text.startswith(start) for listed, start in NOT_RUN):
            found.setdefault((page, language), []).append(text)
    return found


def replaced(texts, replacements):
    for old, new in replacements.items():
        assert any(old in text for text in texts), f"no example has {old!r} any more"
        texts = [text.replace(old, new) for text in texts]
    return texts


def events(file):
    """Every file has ids from the whole range. The first has 42, and the next three 1, 2 and 3."""
    ids = pa.array(np.arange(file, _FILES * _ROWS, _FILES))
    texts = ids.cast(pa.string())
    return {
        "id": ids,
        "name": pc.binary_join_element_wise("name", texts, "-"),
        "amount": pc.multiply(ids, 1.5),
        "email": pc.binary_join_element_wise("user", texts, "@example.com", ""),
        "x": pc.bit_wise_and(ids, 255),
        "y": pc.shift_right(ids, 8),
        "ts": ids.cast(pa.timestamp("us")),
    }


def write_tables(folder):
    table = Table(folder / "lake/events", _EVENTS)
    with mock.patch.object(TableMetadataCommonFields, "new_snapshot_id", return_value=8812):
        table.append(events(0))
    for file in range(1, _FILES):
        table.append(events(file))
    batches = [events(file) for file in range(_FILES)]
    Delta(folder / "lake/orders").append(*({"id": b["id"], "customer": b["x"], "total": b["amount"]} for b in batches))
    for kind in ("parquet", "csv"):
        Files(folder / "exports", kind).append(*({"id": b["id"], "name": b["name"]} for b in batches))
    return folder


class Reader:
    """A reader of the docs, whose working folder and home directory is `folder`, and who has no network."""

    def __init__(self, folder, tables, monkeypatch):
        for table in tables.iterdir():
            (folder / table.name).symlink_to(table)
        for name, text in _SCRIPTS.items():
            (folder / name).write_text(text)
        monkeypatch.chdir(folder)
        monkeypatch.setenv("HOME", str(folder))
        monkeypatch.setenv("LAKEDEX_HOME", str(folder / "indexes"))
        monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
        self._opened = []
        self._serve_extensions(folder / ".duckdb/extensions", monkeypatch)
        self.con = lakedex.connect().execute(_SCRIPTS["views.sql"])
        self.dex = lakedex.Lakedex(self.con)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for con in self._opened:
            con.close()

    def run(self, language, texts):
        """A failure raises. A query with a filter must use an index, and give the rows that it gives without."""
        if language == "sh":
            for text in texts:
                command = ["bash", "-euo", "pipefail", "-c", text]
                done = subprocess.run(command, input="", capture_output=True, text=True, timeout=120)
                assert done.returncode == 0 and "warning" not in done.stderr, text + done.stderr
        elif language == "sql":
            for statement in self.con.extract_statements("\n".join(texts)):
                self.con.execute(statement).fetchall()
                if statement.type.name == "SELECT":
                    _check_query(self.con, statement.query)
        else:
            assert language == "python", f"nothing runs {language}: list the block in NOT_RUN"
            names = {"lakedex": lakedex, "con": self.con, "dex": self.dex}
            for statement in ast.parse("\n".join(texts)).body:
                _run_statement(statement, names)

    def _serve_extensions(self, folder, monkeypatch):
        """The packaged ones count as installed. For any other, INSTALL looks in the same folder, and fails."""
        with plain_connection() as con:
            installed = folder / f"v{duckdb.__version__}" / con.execute("PRAGMA platform").fetchone()[0]
        installed.mkdir(parents=True)
        for name in ("httpfs", "avro", "iceberg", "delta"):
            if file := packaged_extension(name):
                (installed / f"{name}.duckdb_extension").symlink_to(file)
        offline = {"custom_extension_repository": str(folder), "autoinstall_known_extensions": False}
        connect = duckdb.connect

        def connect_offline(database=":memory:", read_only=False, config=None):
            self._opened.append(connect(database, read_only, offline | (config or {})))
            return self._opened[-1]

        monkeypatch.setattr(duckdb, "connect", connect_offline)


def _run_statement(statement, names):
    """`con.sql(query)` alone runs nothing, so its relation is checked here."""
    if not isinstance(statement, ast.Expr):
        exec(ast.unparse(statement), names)
        return
    value = eval(ast.unparse(statement), names)
    if isinstance(value, duckdb.DuckDBPyRelation) and "WHERE" in value.sql_query():
        _check_query(names[statement.value.func.value.id], value.sql_query())


def _check_query(con, query):
    rows = con.execute(query).fetchall()
    assert rows, query
    if "lakedex_advise" in query:
        return
    dex = lakedex.Lakedex(con)
    assert dex.explain(query).indexes_used, (query, dex.why_not(query))
    dex.disable()
    assert sorted(con.execute(query).fetchall()) == sorted(rows), query
    dex.enable()
