"""The Python package: arguments, records, errors, warnings and Ctrl-C."""

import dataclasses
import logging
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from importlib.metadata import version
from pathlib import Path

import duckdb
import numpy as np
import pytest

import lakedex
from lakedex._report import report_page
from support import files_under, flip_bit, literal, people

OFFLINE = {"autoinstall_known_extensions": False}


@pytest.fixture
def con(home):
    with lakedex.connect(config=OFFLINE, home=home) as opened:
        yield opened


@pytest.fixture
def dex(con):
    return lakedex.Lakedex(con)


def lookup(table, key=7):
    return f"SELECT name FROM {table.scan()} WHERE id = {key}"


def assert_served(con, table, key=7, index="i"):
    assert con.sql(lookup(table, key)).fetchall() == [(f"name-{key}",)]
    assert lakedex.Lakedex(con).explain(lookup(table, key)).indexes_used == [index]


def setting(con, name):
    return con.execute("SELECT current_setting(?)", [name]).fetchone()[0]


def run_python(script, *arguments):
    command = [sys.executable, "-c", script, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done


class TestConnecting:
    def test_importing_leaves_duckdb_alone(self):
        assert run_python("import sys, lakedex; print('duckdb' in sys.modules)").stdout == "False\n"

    def test_version_is_the_distribution_s(self):
        assert lakedex.__version__ == version("lakedex")

    def test_connect_takes_duckdb_s_arguments(self, tmp_path, home):
        with lakedex.connect(tmp_path / "db.duckdb", config={**OFFLINE, "threads": 1}, home=home) as con:
            con.execute("CREATE TABLE t AS SELECT 1")
            assert (setting(con, "threads"), setting(con, "lakedex_home")) == (1, str(home))
        with (
            lakedex.connect(tmp_path / "db.duckdb", read_only=True, config=OFFLINE) as con,
            pytest.raises(duckdb.Error, match="read-only"),
        ):
            con.execute("DROP TABLE t")

    def test_home_defaults_to_the_environment(self, tmp_path):
        with lakedex.connect(config=OFFLINE) as con:
            assert setting(con, "lakedex_home") == str(tmp_path / "default-home")

    def test_load_adds_lakedex_to_a_connection_and_may_repeat(self, indexed, home):
        with duckdb.connect(config={**OFFLINE, "allow_unsigned_extensions": True}) as con:
            lakedex.load(con, home=home)
            lakedex.load(con)
            assert_served(con, indexed)
            assert_served(con.cursor(), indexed)

    def test_load_shows_how_to_open_the_connection(self):
        with duckdb.connect(config=OFFLINE) as con, pytest.raises(lakedex.UsageError) as raised:
            lakedex.load(con)
        assert 'config={"allow_unsigned_extensions": True}' in str(raised.value)

    def test_another_duckdb_version_is_refused(self, monkeypatch):
        monkeypatch.setattr(duckdb, "__version__", "1.4.0")
        with pytest.raises(lakedex.UnsupportedError, match=r"1\.4\.0.*duckdb==1\.5\.5"):
            lakedex.connect(config=OFFLINE)


class TestCalls:
    def test_life_cycle(self, con, dex, table):
        created = dex.create_index("i", table.root, keys="id", include=("name", "amount"))
        assert (created.name, created.version, created.changed, created.files) == ("i", 0, True, 3)
        assert_served(con, table)
        assert not dex.refresh_index("i").changed

        table.append(people([1000]))
        assert dex.describe_index("i").appended_files == 1
        assert [index.ok for index in dex.status(max_uncovered=0)] == [False]
        assert dex.refresh_index("i", mode="incremental").version == 1
        assert [index.ok for index in dex.status("i", max_uncovered=0, max_age=timedelta(hours=1))] == [True]
        assert dex.optimize_index("i", mode="full").version == 2
        assert [each.operation for each in dex.history("i")] == ["create", "refresh", "optimize"]

        before = files_under(dex.describe_index("i").location)
        assert dex.vacuum_index("i", grace=0, dry_run=True).files > 0
        assert files_under(dex.describe_index("i").location) == before
        assert dex.vacuum_index("i", grace=timedelta(0)).files > 0
        assert dex.verify_index("i") == lakedex.Verification("i", True, [], [])
        assert_served(con, table, key=1000)

        dex.delete_index("i")
        assert [index.state for index in dex.indexes()] == ["DELETED"]
        dex.restore_index("i")
        assert_served(con, table)

    def test_create_options(self, con, dex, indexed):
        assert not dex.create_index("i", indexed.root, keys="name", if_not_exists=True).changed
        dex.create_index("i", indexed.root, ["id", "city"], [], kind="covering", layout="sorted", replace=True)
        assert [(index.keys, index.include) for index in dex.indexes(indexed.root)] == [(["id", "city"], [])]
        assert_served(con, indexed)

    def test_purge_and_maintain(self, con, dex, indexed):
        dex.create_index("j", indexed.root, keys="name")
        indexed.delete("id", [8])
        assert [(change.name, change.changed) for change in dex.purge_table(indexed.root)] == [("i", True), ("j", True)]
        assert not dex.purge_index("i").changed
        assert [change.rows for change in dex.purge_table(indexed.root, dry_run=True)] == [0, 0]
        assert [(found.name, found.matches) for found in dex.audit(indexed.root, "id = 299")] == [("i", 1), ("j", 1)]
        indexed.append(people([1000]))
        assert "refresh" in [change.operation for change in dex.maintain_index("i")]
        assert dex.maintain_index("i") == []
        assert_served(con, indexed, key=1000)

    def test_disabling_is_per_connection(self, con, dex, indexed):
        dex.disable()
        assert [reason.code for reason in dex.why_not(lookup(indexed))] == ["DISABLED"]
        assert setting(con.cursor(), "lakedex_enabled") is True
        dex.enable()
        assert dex.why_not(lookup(indexed)) == []

    def test_explain_takes_a_relation_and_prints_its_report(self, con, dex, indexed):
        relation = con.sql(f"FROM {indexed.scan()}").filter("id = 7").project("name")
        explanation = dex.explain(relation, profile=True)
        assert (explanation.indexes_used, explanation.data_files) == (["i"], [])
        assert explanation.bytes_read is not None
        assert str(explanation) == explanation.text
        assert dex.explain(relation).bytes_read is None

    def test_explain_sees_the_connection_s_temporary_views(self, con, dex, indexed):
        con.execute(f"CREATE TEMP VIEW people AS FROM {indexed.scan()}")
        assert dex.explain("SELECT name FROM people WHERE id = 7").indexes_used == ["i"]

    def test_text_stays_text(self, new_table, tmp_path):
        table = new_table({"it's; --": "long", "a,b": "string"}, name="o'clock; 100%")
        table.append({"it's; --": [1, 2], "a,b": ["x", "y"]})
        with lakedex.connect(config=OFFLINE, home=tmp_path / "it's a home") as con:
            dex = lakedex.Lakedex(con)
            dex.create_index("i", table.root, keys='"it\'s; --"', include='"a,b"')
            query = f'SELECT "a,b" FROM {table.scan()} WHERE "it\'s; --" = 2'
            assert (con.sql(query).fetchall(), dex.explain(query).indexes_used) == ([("y",)], ["i"])

    @pytest.mark.parametrize(
        "statement",
        [
            "SET errors_as_json = true",
            "SET preserve_identifier_case = false; SET preserve_insertion_order = false; SET default_order = 'DESC'",
            "SET TimeZone = 'Pacific/Auckland'",
            "SET lakedex_exclude = ['other']; SET lock_configuration = true",
            "ATTACH ':memory:' AS other; USE other; CREATE MACRO lakedex_history(name) AS TABLE SELECT 1",
            "BEGIN",
        ],
    )
    def test_the_connection_s_state_changes_nothing(self, con, dex, indexed, statement):
        indexed.append(people([1000]))
        dex.refresh_index("i")
        history = dex.history("i")
        with pytest.raises(lakedex.NotFoundError) as before:
            dex.describe_index("missing")
        con.execute(statement)
        assert dex.history("i") == history
        dex.create_index("i", indexed.root, keys="id", include="name", replace=True)
        assert_served(con, indexed)
        with pytest.raises(lakedex.NotFoundError) as after:
            dex.describe_index("missing")
        assert str(after.value) == str(before.value)

    def test_calls_work_off_the_main_thread(self, dex, indexed):
        with ThreadPoolExecutor(1) as pool:
            assert pool.submit(dex.describe_index, "i").result().rows == 300


class TestRecords:
    @pytest.mark.parametrize(
        ("record", "call"),
        [
            (lakedex.IndexInfo, "indexes()"),
            (lakedex.IndexDescription, "describe_index('i')"),
            (lakedex.IndexVersion, "history('i')"),
            (lakedex.IndexStatus, "status()"),
            (lakedex.Change, "refresh_index('i')"),
            (lakedex.TimedChange, "maintain_index('i')"),
            (lakedex.Verification, "verify_index('i')"),
            (lakedex.Explanation, "explain('SELECT 1')"),
            (lakedex.Reason, "why_not('SELECT 1')"),
        ],
    )
    def test_a_record_has_every_column_of_its_function(self, con, indexed, record, call):
        columns = [column[0] for column in con.execute(f"FROM lakedex_{call}").description]
        assert sorted(field.name for field in dataclasses.fields(record)) == sorted(columns)

    def test_indexes_print_as_an_aligned_table(self, dex, indexed):
        dex.create_index("a_longer_name", indexed.root, keys="city")
        header, rule, *rows = str(dex.indexes()).splitlines()
        assert header.split() == [
            "name",
            "kind",
            "layout",
            "keys",
            "include",
            "text",
            "state",
            "version",
            "on_disk",
            "in_use",
            "coverage",
            "source",
        ]
        assert set(rule) == {"-", " "}
        assert [row.index("ACTIVE") for row in rows] == [header.index("state")] * 2
        assert all("100%" in row and "kB" in row for row in rows)

    def test_html_is_escaped(self, dex, new_table):
        table = new_table(name="<b>&")
        table.append(people([1]))
        dex.create_index("i", table.root, keys="id")
        html = dex.indexes()._repr_html_()
        assert "&lt;b&gt;&amp;</td>" in html
        assert "<b>" not in html

    def test_a_table_that_is_gone_is_listed_without_coverage(self, dex, indexed):
        shutil.rmtree(indexed.root)
        assert dex.indexes()[0].coverage is None
        assert " - " in str(dex.indexes()).splitlines()[-1]


class TestErrors:
    @pytest.mark.parametrize(
        ("options", "error", "message"),
        [
            ({"keys": "nme"}, lakedex.UsageError, r"(?s)nme.*name"),
            ({"keys": []}, lakedex.UsageError, "key"),
            ({"keys": 5}, lakedex.UsageError, "keys must be a column name or a list"),
            ({"keys": ["id", None]}, lakedex.UsageError, "Each of keys must be a string"),
            ({"name": "I"}, lakedex.UsageError, "exists"),
            ({"name": "../x"}, lakedex.UsageError, r"\.\./x"),
            ({"name": None}, lakedex.UsageError, "name must be a string"),
            ({"source": Path("no/such/table")}, lakedex.NotFoundError, "no/such/table"),
            ({"source": 5}, lakedex.UsageError, "source must be a string or a path"),
            ({"source": "not-\udcff-unicode"}, lakedex.UsageError, "source must be valid UTF-8"),
            ({"keys": "upper(name)"}, lakedex.UnsupportedError, "upper"),
        ],
    )
    def test_a_bad_create_raises_its_kind_of_error(self, dex, indexed, home, options, error, message):
        before = files_under(home)
        with pytest.raises(error, match=message) as raised:
            dex.create_index(**{"name": "new", "source": indexed.root, "keys": "id", **options})
        assert "LINE 1" not in str(raised.value)
        assert files_under(home) == before

    def test_a_home_that_cannot_be_written(self, table, tmp_path):
        (tmp_path / "file").touch()
        with (
            lakedex.connect(config=OFFLINE, home=tmp_path / "file" / "home") as con,
            pytest.raises(lakedex.StorageError, match="file/home"),
        ):
            lakedex.Lakedex(con).create_index("i", table.root, keys="id")

    def test_queries_keep_raising_duckdb_s_errors(self, con, dex, tmp_path):
        query = f"FROM lakedex_scan({literal(tmp_path / 'missing')})"
        with pytest.raises(duckdb.CatalogException):
            con.sql(query)
        with pytest.raises(lakedex.NotFoundError):
            dex.explain(query)

    def test_what_is_not_a_query_is_refused(self, con, dex):
        with pytest.raises(lakedex.UsageError, match="not int"):
            dex.explain(5)
        with_values = con.sql("SELECT ?", params=[1])
        if duckdb.__version__.startswith("1."):
            with pytest.raises(lakedex.UsageError, match="holds rows, not a query"):
                dex.explain(with_values)
        else:  # its text lacks the values
            assert "Give parameters" in dex.explain(with_values).text
        with pytest.raises(lakedex.UsageError, match="syntax error"):
            dex.explain("SELEC 1")

    def test_a_closed_connection(self, con, dex):
        con.close()
        with pytest.raises(lakedex.Error, match="closed"):
            dex.indexes()


def test_a_warning_reaches_logging_once(con, lake, indexed, caplog):
    (leaf,) = lake.leaves()
    flip_bit(leaf, leaf.read_bytes().index(b"name-"))
    with caplog.at_level(logging.WARNING, logger="lakedex"):
        for _ in range(2):
            assert con.sql(f"SELECT count(name) FROM {indexed.scan()} WHERE id = 7").fetchall() == [(1,)]
    (record,) = caplog.records
    assert (record.name, record.levelname) == ("lakedex", "WARNING")
    assert leaf.name in record.getMessage()


INTERRUPTED_CALL = """
import os, signal, sys, threading, lakedex
signal.signal(signal.SIGINT, signal.default_int_handler)
home, argument = sys.argv[1:]
con = lakedex.connect(home=home, config={{"threads": 1, "autoinstall_known_extensions": False}})
dex = lakedex.Lakedex(con)
dex.indexes()
threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    {call}
except KeyboardInterrupt:
    print("interrupted", len(dex.indexes()))
"""


def test_ctrl_c_stops_a_build_and_leaves_nothing(new_table, home):
    table = new_table({"id": "long"})
    table.append({"id": np.random.default_rng(0).permutation(6_000_000)})
    script = INTERRUPTED_CALL.format(call="dex.create_index('i', argument, keys='id')")
    assert run_python(script, home, table.root).stdout.endswith("interrupted 0\n")
    assert not files_under(home, "*.parquet")


def test_ctrl_c_stops_a_profiled_query(home):
    script = INTERRUPTED_CALL.format(call="dex.explain(argument, profile=True)")
    endless = "SELECT sum(hash(range)) FROM range(1_000_000_000_000_000)"
    assert run_python(script, home, endless).stdout.endswith("interrupted 0\n")


INTERRUPTED_ANYWHERE = """
import itertools, sys, time, types
from lakedex import _interrupt
_interrupt._POLL_SECONDS = 0.001
for step in range(300):
    stops, steps = [], itertools.count()
    def trace(frame, event, argument):
        if next(steps) == step:
            raise KeyboardInterrupt
        return trace
    def work():
        while not stops:
            time.sleep(0.001)
    try:
        sys.settrace(trace)
        _interrupt.interruptibly(types.SimpleNamespace(interrupt=lambda: stops.append(1)), work)
    except KeyboardInterrupt:
        print("stopped")
"""


def test_ctrl_c_at_any_step_of_the_wait_ends_it():
    assert run_python(INTERRUPTED_ANYWHERE).stdout == "stopped\n" * 300


def test_sketches_analysis_and_a_profile_in_html(dex, lake, new_table):
    table = new_table({"id": "long", "<b>": "string"})
    table.append(*({"id": range(part, 60, 6), "<b>": [f"v{i}" for i in range(part, 60, 6)]} for part in range(6)))
    assert [analysis.files for analysis in dex.analyze(table.root, ["id", '"<b>"'])] == [6, 6]
    dex.create_index("i", table.root, kind="skipping", sketches={"id": ["minmax", "bloom"], '"<b>"': "values"})
    lake.check(table, "\"<b>\" = 'v31'", reads=1)
    html = dex.explain(f"FROM {table.scan()} WHERE \"<b>\" = 'v31'", profile=True)._repr_html_()
    assert "Bytes read" in html
    assert "&lt;b&gt;" in html
    assert "<b>" not in html


def test_a_search_index_is_forecast_advised_and_reported(con, dex, tmp_path):
    rows = "SELECT range AS id, [md5(id::VARCHAR)] AS tags, 'got ' || sha1(id::VARCHAR) AS line FROM range(200_000)"
    source = tmp_path / "t.parquet"
    con.execute(f"COPY ({rows}) TO {literal(source)}")
    where = "line LIKE '%0716d9708d321ffb%'", "list_contains(tags, '70efdf2ec9b086079795c442636b55fb')"
    queries = [f"SELECT id FROM read_parquet({literal(source)}) WHERE {one}" for one in where]
    assert dex.what_if(queries[0], source, text="line").indexes_used
    (advised,) = advice = dex.advise(queries[:1], budget=1e9)
    assert "--kind search --text line" in advised.command
    assert "search on the text of line" in report_page("home", [], [], advice)
    advised.create()
    dex.create_index("find", source, kind="search", keys=["id", "tags"])
    for query, index in zip(queries, (advised.name, "find"), strict=True):
        assert con.sql(query).fetchall() == [(17,)]
        assert dex.explain(query).indexes_used == [index]
    assert dex.describe_index(advised.name).text == ["line"]
