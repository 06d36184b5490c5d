"""The `lakedex` command, run as a user runs it."""

import csv
import json
import os
import pty
import re
import shlex
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

from lakedex import IndexStatus
from lakedex._text import aligned_table, human_bytes
from lakedex.cli.parser import parse
from lakedex.cli.prometheus import metrics_text
from support import crowd, files_under, flip_bit, hidden, load_official, people, plain_connection

pytestmark = pytest.mark.slow

LAKEDEX = str(Path(sys.executable).with_name("lakedex"))
COMMANDS = (
    *("analyze", "advise", "what-if", "usage", "report"),
    *("create", "sql", "explain", "why-not", "files", "list", "describe", "history", "status", "refresh"),
    *("optimize", "delete", "restore", "vacuum", "purge", "audit", "verify", "watch", "demo"),
)
ENDLESS = "SELECT sum(hash(range)) FROM range(1_000_000_000_000_000)"
WITHOUT_MODULES = """
import sys
sys.modules.update(dict.fromkeys(sys.argv.pop(1).split()))
from lakedex.cli import main
sys.exit(main())
"""


class Cli:
    def __init__(self, home):
        self.home, self.started = home, []

    def __call__(self, *arguments, status=0, without=None, **options):
        """`without` names modules that the command cannot import."""
        program = [sys.executable, "-c", WITHOUT_MODULES, without] if without else [LAKEDEX]
        command = [*program, *map(str, arguments), "--home", str(self.home)]
        options = {"input": ""} | options
        done = subprocess.run(command, capture_output=True, text=True, timeout=120, **options)
        assert "Traceback" not in done.stderr
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)

    def on_terminal(self, *arguments, **variables):
        """The exit status, and what the screen gets."""
        screen, terminal = pty.openpty()
        command = [LAKEDEX, *map(str, arguments), "--home", str(self.home)]
        environment = os.environ | {"TERM": "xterm", "NO_COLOR": ""} | variables
        self.started.append(
            subprocess.Popen(command, stdin=terminal, stdout=terminal, stderr=terminal, env=environment)
        )
        os.close(terminal)
        shown = rest_of(screen).decode()
        return self.started[-1].wait(60), shown

    def start(self, *arguments, stderr=subprocess.PIPE):
        command = [LAKEDEX, *map(str, arguments), "--home", str(self.home)]
        self.started.append(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=stderr, text=True))
        return self.started[-1]


@pytest.fixture
def cli(home, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))  # so that the developer's DuckDB extensions play no part
    runner = Cli(home)
    yield runner
    for process in runner.started:
        with process:
            process.kill()


@pytest.fixture
def two_tables(lake, indexed, new_table):
    """The indexes `i` and `j` on one table, and `a` on another."""
    other = new_table(name="other")
    other.append(people(range(10)))
    lake.create("j", indexed, ["name"])
    lake.create("a", other, ["id"])
    return indexed, other


def lookup(table, key=7):
    return f"SELECT name FROM {table.scan()} WHERE id = {key}"


def rest_of(screen):
    shown = b""
    with suppress(OSError):  # how a terminal reports that its last user has gone
        while more := os.read(screen, 1000):
            shown += more
    os.close(screen)
    return shown


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


class TestUsage:
    @pytest.mark.parametrize("command", COMMANDS)
    def test_help_has_an_example_and_needs_no_duckdb(self, cli, command):
        text = cli(command, "--help", without="duckdb").stdout
        assert f"example:\n  lakedex {command}" in text
        assert all(option in text for option in ("--home", "--json", "--init"))
        for example in text.partition("example:\n")[2].splitlines():
            assert parse(shlex.split(example.replace("<", "--file"))[1:]).command == command

    def test_help_imports_nothing_slow(self):
        command = [sys.executable, "-X", "importtime", "-m", "lakedex", "help"]
        done = subprocess.run(command, capture_output=True, text=True, check=True)
        imported = {line.split()[-1] for line in done.stderr.splitlines()}
        assert "lakedex.cli.commands" in imported and done.stdout.startswith("usage: lakedex COMMAND")
        assert not imported & {"duckdb", "_duckdb", "numpy", "pyarrow", "pyiceberg", "pyspark", "importlib.metadata"}

    def test_a_command_does_not_wait_for_pandas(self, cli):
        pytest.importorskip("pandas")
        imported = cli("list", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr
        assert "duckdb" in imported and "pandas.core" not in imported

    def test_main_help_lists_every_command(self, cli):
        assert re.findall(r"^    (\S+)  ", cli("--help", without="duckdb").stdout, re.MULTILINE) == list(COMMANDS)

    def test_version_through_python_m(self):
        printed = subprocess.check_output([sys.executable, "-m", "lakedex", "--version"], text=True)
        assert printed == f"lakedex {version('lakedex')} (DuckDB {version('duckdb')})\n"

    def test_version_as_json_needs_no_duckdb(self, cli):
        assert cli.json("-V", without="duckdb") == {name: version(name) for name in ("lakedex", "duckdb")}

    @pytest.mark.parametrize(
        ("variables", "start"),
        [({}, "\x1b[1;31merror\x1b[0m: "), ({"NO_COLOR": "1"}, "error: "), ({"TERM": "dumb"}, "error: ")],
    )
    def test_colour_on_a_terminal(self, cli, variables, start):
        status, shown = cli.on_terminal("lst", **variables)
        assert (status, shown[: len(start)], "\x1b" in shown[len(start) :]) == (2, start, False)

    @pytest.mark.parametrize(
        ("line", "status", "message"),
        [
            ("list >&-", 0, ""),
            ("list 2>&-", 0, ""),
            ("sql <&-", 1, "error: The SQL has no statement."),
            ("--help > /dev/full", 1, "error: Cannot write the output: No space"),
            ("sql 'SELECT 1' --format parquet > /dev/full", 1, "error: Cannot write the output: No space"),
            ("sql 'FROM range(1000000)' --format parquet | head -c 4", 0, ""),
            ("sql 'FROM range(1_000_000_000_000)' --format csv | head -1", 0, ""),
        ],
    )
    def test_closed_and_full_streams(self, line, status, message):
        command = ["bash", "-o", "pipefail", "-c", f'"$0" {line}', LAKEDEX]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120)
        assert (done.returncode, done.stderr[: len(message) or None]) == (status, message)

    def test_tables_align_by_the_cells_that_characters_take(self):
        four_cells = ["abcd", "名前", "cafe\u0301", "ที่นี่ab", "a\u200dbcd", "\u1112\u1161\u11ab글"]
        lines = aligned_table(["text", "n"], [[text, "1"] for text in four_cells]).splitlines()
        assert lines == ["text  n", "----  -", *(f"{text}  1" for text in four_cells)]

    @pytest.mark.parametrize(
        ("arguments", "message"),
        [
            ([], "usage: lakedex COMMAND"),
            (["refesh", "i"], "Did you mean 'refresh'?"),
            (["create", "i", "table"], "--key"),
            (["create", "i", "table", "--key", '"id'], "unclosed quote"),
            (["create", "i", "table", "--key", "lower(name"], "lacks a closing )"),
            (["status", "i", "--all"], "every index"),
            (["status", "--prometheus", "--json"], "not both"),
            (["refresh"], "exactly one of NAME, --source TABLE and --all"),
            (["delete", "i", "--all"], "exactly one of"),
            (["delete", "i", "--source", "table"], "exactly one of"),
            (["refresh", "i", "--mode", "fast"], "incremental"),
            (["vacuum", "i", "--grace", "soon"], "not a duration"),
            (["watch", "--interval", "0"], "longer than 0"),
            (["watch", "--max-uncovered", "5"], "not a share"),
            (["list", "--verbose"], "lakedex list --help"),
            (["drop", "i"], "Did you mean 'delete'?"),
            (["create", "i", "table", "--kye=id"], "Did you mean '--key'?"),
            (["usage", "--days", "9" * 20], "too large"),
            (["sql", "SELECT", "1"], "Put the SQL in quotes"),
            (["sql", "SELECT 1", "--file", "q.sql"], "not both"),
            (["sql", "SELECT 1", "--json", "--format", "csv"], "not both"),
            (["sql", "SELECT 1", "--output", "rows.txt"], "add --format"),
        ],
    )
    def test_wrong_usage_exits_with_2(self, cli, arguments, message):
        done = cli(*arguments, status=2)
        assert message in done.stderr
        assert done.stdout == ""

    def test_shared_options_may_come_first(self, cli, indexed):
        assert [index["name"] for index in json.loads(cli("--json", "list").stdout)] == ["i"]

    def test_init_runs_before_the_command(self, cli, indexed, tmp_path):
        script = tmp_path / "init.sql"
        script.write_text(f"SET threads = 1;\nCREATE VIEW people AS FROM {indexed.scan()};")
        assert cli.json("explain", "SELECT name FROM people WHERE id = 7", "--init", script)["indexes_used"] == ["i"]
        script.write_text("SELEC 'secret'")
        message = cli("list", "--init", script, status=1).stderr
        assert str(script) in message
        assert "secret" not in message
        assert "Cannot read --init" in cli("list", "--init", tmp_path / "missing.sql", status=1).stderr


class TestCreateAndInspect:
    def test_columns_repeat_and_take_commas(self, cli, lake, new_table):
        table = new_table({"id": "long", "a,b": "string", "c": "long", "d": "long"})
        table.append({"id": [1, 2], "a,b": ["x", "y"], "c": [3, 4], "d": [5, 6]})
        change = cli.json("create", "i", table.root, "--key", "id", "--include", '"a,b", c', "--include", "d")
        assert (change["name"], change["version"], change["changed"], change["files"]) == ("i", 0, True, 1)
        lake.check(table, "id = 2", reads=0)

    @pytest.mark.parametrize("option", ["key", "include", "text"])
    def test_a_comma_within_quotes_or_brackets_splits_nothing(self, option):
        columns = ["f(a, g(b, ')'))", "m['x,]''y']", '"q,""("', "it's", "{'a': 1, 'b': [2, 3]}", "last"]
        args = parse(["create", "i", "table", "--sketch", "f(a, b)=bloom,c=minmax", f"--{option}", ", ".join(columns)])
        assert vars(args)[option] == columns
        assert args.sketch == [("f(a, b)", "bloom"), ("c", "minmax")]

    def test_list_says_what_an_index_takes_on_disk(self, cli, lake, new_table):
        table = new_table({"id": "long", "name": "string"})
        table.append(crowd(0, 200_000))
        lake.create("i", table, ["name"], ["id"])
        lake.refresh(mode="full")
        (index,) = cli.json("list", "--all")
        stored = sum(path.stat().st_size for path in lake.folder().rglob("*") if path.is_file())
        assert index["disk_bytes"] == stored > 2 * index["bytes"]
        assert f"{human_bytes(stored)}  " in (text := cli("list").stdout) and "lakedex vacuum --all" in text
        lake.vacuum(grace=0)
        assert lake.describe().disk_bytes < 1.05 * index["bytes"] and "vacuum" not in cli("list").stdout

    def test_status_for_prometheus(self, cli, lake, indexed):
        indexed.append(people([1000]))
        lines = cli("status", "--all", "--prometheus", "--max-uncovered", "0").stdout.splitlines()
        samples = dict(line.rsplit(" ", 1) for line in lines if not line.startswith("#"))
        assert float(samples['lakedex_index_coverage_ratio{index="i"}']) == lake.describe().coverage < 1
        assert (
            samples['lakedex_index_ok{index="i"}'] == samples['lakedex_index_due{index="i",operation="purge"}'] == "0"
        )
        assert samples['lakedex_index_due{index="i",operation="refresh"}'] == "1"
        assert {line.split()[2] for line in lines if line.startswith("# TYPE")} == {
            name.split("{")[0] for name in samples
        }
        odd = metrics_text([IndexStatus('a"\\\n', False, None, None, 1, [], [], None)])
        assert 'lakedex_index_runs{index="a\\"\\\\\\n"} 1\n' in odd and "coverage_ratio{" not in odd

    def test_parameters_and_files_of_statements(self, cli, indexed, tmp_path):
        script = tmp_path / "queries.sql"
        script.write_text(
            f"CREATE TABLE x AS FROM {indexed.scan()} WHERE id = ?;\nFROM {indexed.scan()} WHERE city = ?;"
        )
        assert cli.json("explain", script, "--parameter", "7")["indexes_used"] == ["i"]
        assert cli("why-not", script).stdout.startswith("i: NO_KEY_FILTER: Statement 2: ")
        query = f"SELECT name FROM {indexed.scan()} WHERE id = $id AND name = $name"
        assert "name-7" in cli("explain", query, "-p", "id=7", "-p", "name=name-7").stdout
        assert [one["number"] for one in cli.json("advise", script, "--each-query") if one["reason"]] == [1, 2]
        assert "Little or no gain for:\n  -- 1, 1.0x: CREATE TABLE x" in cli("advise", script).stdout

    def test_a_taken_name(self, cli, lake, indexed):
        create = ("create", "i", indexed.root, "--key", "name")
        assert cli(*create, status=1).stderr.startswith("error: ")
        assert not cli.json(*create, "--if-not-exists")["changed"]
        assert cli(*create, "--replace").stdout.startswith("i: ")
        lake.check(indexed, "name = 'name-7'")

    def test_a_mistyped_column_gets_one_message(self, cli, table, home):
        done = cli("create", "i", table.root, "--key", "nme", status=1)
        assert re.fullmatch(r"error: .*nme.*name.*\n", done.stderr)
        assert not files_under(home)

    def test_a_relative_table_is_found_from_elsewhere(self, cli, lake, table):
        cli("create", "i", table.root.name, "--key", "id", cwd=table.root.parent)
        table.append(people([1000]))
        assert cli.json("refresh", "i")["files"] == 1
        lake.check(table, "id = 1000", select="id", reads=0)

    def test_an_empty_home_is_named(self, cli, home):
        assert f"No indexes in {home}" in cli("list").stdout
        assert cli.json("list") == cli.json("status") == cli.json("refresh", "--all") == []

    def test_list(self, cli, lake, two_tables):
        assert cli.json("list") == [vars(index) for index in lake.indexes()]
        (row,) = cli("list", "--source", two_tables[1].root).stdout.splitlines()[2:]
        assert re.fullmatch(
            rf"a +covering +sorted +id +- +- +ACTIVE +0( +[\d.]+ k?B){{2}} +100%  {re.escape(str(two_tables[1].root))}",
            row,
        )

    def test_describe_and_history(self, cli, lake, indexed):
        indexed.append(people([1000]))
        assert re.search(r"^appended files +1$", cli("describe", "i").stdout, re.MULTILINE)
        lake.refresh()
        assert cli.json("describe", "I") == vars(lake.describe())
        assert cli.json("history", "i") == [vars(each) for each in lake.history()]
        rows = cli("history", "i").stdout.splitlines()[2:]
        assert [row.split()[:2] for row in rows] == [["0", "create"], ["1", "refresh"]]
        assert "missing" in cli("describe", "missing", status=1).stderr

    def test_status_exits_with_1_past_a_limit(self, cli, indexed):
        indexed.append(people([1000]))
        cli("status")
        cli("status", "--max-uncovered", "90%", "--max-age", "1h")
        assert "\ni: " in cli("status", "--max-uncovered", "0.01", status=1).stdout
        assert [index["ok"] for index in cli.json("status", "i", "--max-age", "0", status=1)] == [False]

    def test_explain_and_why_not(self, cli, lake, indexed):
        assert cli("explain", lookup(indexed)).stdout.strip() == lake.explain(lookup(indexed)).text.strip()
        assert cli.json("explain", lookup(indexed), "--profile")["bytes_read"] > 0
        assert "uses i" in cli("why-not", lookup(indexed)).stdout
        unserved = f"FROM {indexed.scan()} WHERE city = 'Oslo'"
        assert [(each["index"], each["code"]) for each in cli.json("why-not", unserved)] == [("i", "NO_KEY_FILTER")]
        assert re.fullmatch(r"i: NO_KEY_FILTER: .+\n", cli("why-not", input=unserved).stdout)
        assert max(map(len, cli.on_terminal("why-not", unserved, COLUMNS="50")[1].splitlines())) <= 50


class TestSql:
    def test_the_index_answers(self, cli, indexed):
        with hidden(*(file.path for file in indexed.data_files)):
            assert cli("sql", lookup(indexed)).stdout == "name\n------\nname-7\n"

    @pytest.mark.official
    def test_iceberg_scan_is_loaded_when_installed(self, cli, indexed):
        load_official(plain_connection()).close()
        with hidden(*(file.path for file in indexed.data_files)):
            assert cli.json("sql", f"SELECT name FROM {indexed.official_scan()} WHERE id = 7") == [{"name": "name-7"}]

    def test_parameters_are_refused(self, cli):
        assert "has parameters" in cli("sql", "SELECT ?", status=1).stderr
        assert cli.json("sql", "PREPARE one AS SELECT $1 AS n; EXECUTE one(5)") == [{"n": 5}]

    def test_several_statements_from_stdin(self, cli):
        script = """
            CREATE TABLE t (k VARCHAR, n INT); INSERT INTO t VALUES ('a;', 5), ('b', 100), ('c', NULL);
            FROM t ORDER BY k DESC; -- a comment
            PIVOT (FROM t WHERE k = 'b') ON k USING sum(n); CALL range(1); FROM t LIMIT 0"""
        assert cli("sql", "-", input=script).stdout.split("\n\n") == [
            "k      n\n--  ----\nc   NULL\nb    100\na;     5",
            "  b\n---\n100",
            "range\n-----\n    0",
            "k  n\n-  -\n",
        ]

    def test_a_change_runs_once_and_prints_only_what_it_returns(self, cli, tmp_path):
        script = f"""
            SET threads = 1; CREATE TABLE t AS SELECT 1 AS n; BEGIN; INSERT INTO t VALUES (2); UPDATE t SET n = n * 10;
            COMMIT; CHECKPOINT; INSERT INTO t VALUES (3) RETURNING n::BIGINT AS Count; COPY t TO '{tmp_path}/t.csv';
            SELECT list(n ORDER BY n) AS Success FROM '{tmp_path}/t.csv'"""
        printed = [json.loads(line) for line in cli("sql", script, "--json").stdout.splitlines()]
        assert printed == [[{"Count": 3}], [{"Success": [3, 10, 20]}]]

    def test_any_type_prints_without_other_packages(self, cli):
        sql = r"""SET TimeZone = 'UTC'; SELECT TIMESTAMPTZ '2026-01-02 03:04:05Z' AS t, 'nan'::DOUBLE AS n,
            [{'x': 'inf'::FLOAT}] AS l, 12345678901234567890.123456 AS d, '\xAA'::BLOB AS b, 'NaN' || chr(10) AS s"""
        without = "pytz numpy pandas pyarrow"
        row = cli("sql", sql, without=without).stdout.splitlines()[-1]
        assert row == r"2026-01-02 03:04:05+00  nan  [{'x': inf}]  12345678901234567890.123456  \xAA  NaN\n"
        assert json.loads(cli("sql", sql, "--json", without=without).stdout, parse_float=str) == [
            {"t": "2026-01-02 03:04:05+00", "n": "NaN", "l": [{"x": "Infinity"}]}
            | {"d": "12345678901234567890.123456", "b": r"\xAA", "s": "NaN\n"}
        ]

    def test_a_long_result_is_whole(self, cli):
        assert [row["range"] for row in cli.json("sql", "FROM range(25000)")] == list(range(25000))
        assert cli("sql", "FROM range(25000)").stdout.split()[2:] == list(map(str, range(25000)))

    def test_an_error_stops_the_script(self, cli):
        done = cli("sql", "SELECT 1 AS a; SELECT missing; SELECT 2 AS b", status=1)
        assert (done.stdout.split(), "missing" in done.stderr) == (["a", "-", "1"], True)
        assert done.stderr.startswith("error: statement 2: ")

    def test_a_closed_pipe_ends_it_quietly(self, cli):
        process = cli.start("sql", "FROM range(1_000_000_000_000)")
        assert process.stdout.readline() == "range\n"
        process.stdout.close()
        assert (process.wait(60), process.stderr.read()) == (0, "")

    def test_a_terminal_shows_progress_and_ctrl_c_stops_it(self, cli):
        screen, terminal = pty.openpty()
        process, shown = cli.start("sql", ENDLESS, stderr=terminal), b""
        os.close(terminal)
        while not re.search(rb"sql.* \d+ s", shown):
            shown += os.read(screen, 1000)
        process.send_signal(signal.SIGINT)
        shown += rest_of(screen)
        assert (process.wait(60), process.stdout.read()) == (130, "")
        assert b"Stopped" in shown
        assert b"Traceback" not in shown


class TestSqlInputAndOutput:
    AWKWARD = """FROM (VALUES (1, 'a,"b"'), (2, ''), (3, NULL), (4, '名' || chr(10) || 'x')) t(id, "the, text")"""

    def test_from_a_file_or_stdin(self, cli, tmp_path):
        script, text = tmp_path / "my query.sql", "\ufeffSELECT '名' AS a; -- from other.sql"
        script.write_text(text)
        answers = [cli.json("sql", script), cli.json("sql", "--file", script), cli.json("sql", input=text)]
        assert answers == [[{"a": "名"}]] * 3
        assert cli.json("sql", "SELECT t.sql FROM (SELECT 1 AS sql) t ORDER BY t.sql") == [{"sql": 1}]
        assert "Cannot read the SQL in missing.sql" in cli("sql", "missing.sql", status=1).stderr
        script.write_bytes(b"\xff")
        assert "not UTF-8" in cli("sql", script, status=1).stderr

    def test_a_terminal_is_neither_waited_for_nor_given_parquet(self, cli):
        for arguments, remedy in (((), "--file"), (("SELECT 1", "--format", "parquet"), "add --output")):
            status, shown = cli.on_terminal("sql", *arguments)
            assert (status, remedy in shown.splitlines()[0]) == (2, True)

    def test_csv_keeps_null_and_the_empty_string_apart(self, cli):
        expected = 'id,"the, text"\n1,"a,""b"""\n2,""\n3,\n4,"名\nx"\n'
        assert cli("sql", self.AWKWARD, "--format", "csv").stdout == expected
        assert cli("sql", "FROM range(0)", "--format", "csv").stdout == "range\n"

    @pytest.mark.parametrize(
        ("ending", "read"),
        [
            ("csv", lambda file: list(csv.DictReader(file.read_text().splitlines()))),
            ("json", lambda file: json.loads(file.read_text())),
            ("jsonl", lambda file: list(map(json.loads, file.read_text().splitlines()))),
            ("parquet", lambda file: pq.read_table(file).to_pylist()),
        ],
    )
    def test_the_ending_picks_the_format(self, cli, indexed, tmp_path, ending, read):
        file = tmp_path / f"it's [1].{ending}"
        query = f"SELECT name, range::VARCHAR AS n FROM ({lookup(indexed)}), range(25000) ORDER BY range"
        with hidden(*(data.path for data in indexed.data_files)):
            assert cli.json("sql", query, "-o", file) == {"path": str(file)}
        assert read(file) == [{"name": "name-7", "n": str(n)} for n in range(25000)]

    def test_parquet_keeps_every_digit(self, cli, tmp_path):
        large, file = 2**100 + 1, tmp_path / "rows.parquet"
        columns = {
            "sum(9007199254740993)": 9007199254740993,
            f"{{'a': [{large}::UHUGEINT], 'b': MAP {{'k': -{large}}}}}": {"a": [large], "b": [("k", -large)]},
            f"'{10**50 + 1}'::BIGNUM": str(10**50 + 1),
            "[TIMETZ '01:02:03+05:30']": ["01:02:03+05:30"],
            "INTERVAL '2000 hours 1 microsecond'": "2000:00:00.000001",
            "INTERVAL '-1 day'": "-1 day",
        }
        cli("sql", f"SELECT {', '.join(columns)}", "-o", file)
        assert [column[0].as_py() for column in pq.read_table(file).columns] == list(columns.values())
        failed = cli("sql", f"SELECT {2**127 - 1} AS n", "-o", file, status=1)
        assert "cast that column to VARCHAR" in failed.stderr

    def test_json_keeps_every_digit(self, cli):
        query = """SELECT sum(9007199254740993) AS n, '{"a b":\n [1.2345678901234567890123, nan, ], }'::JSON AS j"""
        expected = '{"n": 9007199254740993, "j": {"a b":[1.2345678901234567890123,"nan"]}}\n'
        assert cli("sql", query, "--format", "jsonl").stdout == expected

    def test_parquet_goes_to_a_pipe(self, tmp_path):
        (tmp_path / "rows").write_bytes(subprocess.check_output([LAKEDEX, "sql", self.AWKWARD, "--format", "parquet"]))
        assert pq.read_table(tmp_path / "rows")["the, text"].to_pylist() == ['a,"b"', "", None, "名\nx"]

    def test_earlier_statements_run_and_only_the_last_is_written(self, cli, table):
        script = f"CALL lakedex_create_index('i', '{table.root}', keys := ['id']); SELECT name FROM lakedex_indexes()"
        done = cli("sql", script, "--format", "csv")
        assert (done.stdout, done.stderr[:22]) == ("name\ni\n", "warning: Only the last")

    @pytest.mark.parametrize("name", ["rows.csv", "rows.parquet"])
    def test_a_file_is_replaced_only_on_success(self, cli, tmp_path, name):
        (folder := tmp_path / "out").mkdir()
        (file := folder / name).write_text("kept")
        file.chmod(0o600)
        failing = "SET threads = 1; SELECT if(range < 500000, range, error('late')) FROM range(600000)"
        assert "late" in cli("sql", failing, "-o", file, status=1).stderr
        assert "gives no rows" in cli("sql", "SET threads = 1", "-o", file, status=1).stderr
        assert (list(folder.iterdir()), file.read_text()) == ([file], "kept")
        assert cli("sql", "SELECT 1 AS a", "-o", file).stdout == f"Wrote {file}.\n"
        assert (cli.json("sql", f"FROM '{file}'"), file.stat().st_mode & 0o777) == ([{"a": 1}], 0o600)

    def test_a_named_pipe_is_written_to(self, cli, tmp_path):
        os.mkfifo(pipe := tmp_path / "rows.csv")
        process = cli.start("sql", "SELECT 1 AS a", "-o", pipe)
        assert (pipe.read_text(), process.wait(60), pipe.is_fifo()) == ("a\n1\n", 0, True)

    def test_a_bad_destination_is_refused_before_anything_runs(self, cli, tmp_path):
        script = f"COPY (SELECT 1) TO '{tmp_path}/ran'; SELECT 1"
        for path, message in ((tmp_path, "is a folder"), (tmp_path / "no/rows", "No such"), ("x://y", "local file")):
            assert message in cli("sql", script, "--format", "csv", "-o", path, status=1).stderr
        assert not (tmp_path / "ran").exists()


class TestMaintenance:
    def test_life_cycle(self, cli, lake, indexed):
        assert not cli.json("refresh", "i")["changed"]
        indexed.append(people([1000]))
        assert cli.json("refresh", "i")["version"] == 1
        assert cli.json("optimize", "i", "--mode", "full")["version"] == 2
        leaves = lake.leaves()
        cli("vacuum", "i")
        cli("vacuum", "i", "--grace", "0", "--dry-run")
        assert lake.leaves() == leaves
        cli("vacuum", "i", "--grace", "0")
        assert len(lake.leaves()) == 1
        cli("delete", "i")
        lake.check(indexed, "id = 1000", select="name", uses=None)
        cli("restore", "i")
        lake.check(indexed, "id = 1000", select="name", reads=0)

    def test_source_and_all_select_the_indexes_that_the_command_applies_to(self, cli, lake, two_tables):
        def names(*arguments):
            return [change["name"] for change in cli.json(*arguments)]

        first, second = two_tables
        assert names("delete", "--source", first.root) == ["i", "j"]
        assert names("refresh", "--all") == ["a"]
        assert names("purge", "--source", first.root) == ["i", "j"]
        assert names("restore", "--all") == ["i", "j"]
        assert names("delete", "--source", second.root) == ["a"]
        assert names("vacuum", "--all") == ["a", "i", "j"]
        cli("watch", "--once", "--grace", "0")
        assert lake.describe("a").state == "DELETED"
        assert names("vacuum", "--all", "--grace", "0") == ["a", "i", "j"]
        assert [(index.name, index.state) for index in lake.indexes()] == [("i", "ACTIVE"), ("j", "ACTIVE")]
        assert str(second.root) in cli("purge", "--source", second.root, status=1).stderr

    def test_an_audit_fails_until_the_rows_are_purged(self, cli, indexed):
        audit = "audit", "--source", indexed.root, "--where", "name = 'name-7'"
        indexed.delete("id", [7])
        assert "purge" in cli("status").stdout
        assert cli.json("purge", "--source", indexed.root, "--dry-run")[0]["rows"] == 1
        assert cli.json(*audit, status=1)[0]["matches"] == 1
        cli("purge", "i")
        assert "No stored entry" in cli(*audit).stdout

    def test_one_failure_does_not_stop_the_others(self, cli, lake, two_tables):
        first, second = two_tables
        first.append(people([1000]))
        shutil.rmtree(second.root)
        done = cli("refresh", "--all", status=1)
        assert done.stderr.startswith("error: a: ")
        assert [line[:2] for line in done.stdout.splitlines()] == ["i:", "j:"]
        lake.check(first, "id = 1000", select="name", reads=0)

    def test_refresh_follows_a_moved_table(self, cli, lake, indexed, tmp_path):
        indexed.root.rename(tmp_path / "moved")
        cli("refresh", "i", status=1)
        cli("refresh", "i", "--source", tmp_path / "moved")
        assert (lake.describe().source, lake.describe().coverage) == (str(tmp_path / "moved"), 1)

    def test_damage_is_warned_of_found_and_repaired(self, cli, lake, indexed):
        assert cli("verify", "i").stdout == "i: ok\n"
        (leaf,) = lake.leaves()
        flip_bit(leaf, leaf.read_bytes().index(b"name-"))
        done = cli("sql", lookup(indexed))
        assert (done.stdout.split()[-1], done.stderr[:9]) == ("name-7", "warning: ")
        assert leaf.name in cli("status", status=1).stdout
        assert leaf.name in cli("verify", "--all", status=1).stdout
        assert re.fullmatch(r"(i: repaired: .*\n)+i: ok\n", cli("verify", "i", "--repair").stdout)
        lake.check(indexed, "id = 7", select="name", reads=0)


class TestWatch:
    def test_once_follows_the_policy_and_logs_each_action(self, cli, lake, indexed):
        assert cli("watch", "--once").stdout == ""
        indexed.append(people([1000]))
        assert cli("watch", "--once", "--max-uncovered", "90%").stdout == ""
        lines = cli("watch", "i", "--once", "--max-runs", "1", "--grace", "0").stdout.splitlines()
        logged = [re.fullmatch(r"\d{4}-\d\d-\d\dT[\d:]{8}Z (\w+) i: .+ Took [\d.]+ m?s\.", line)[1] for line in lines]
        assert logged == ["refresh", "optimize", "vacuum"]
        lake.check(indexed, "id = 1000", select="name", reads=0)

    def test_once_reports_a_failure_and_keeps_deleted_indexes(self, cli, lake, two_tables):
        first, second = two_tables
        first.append(people([1000]))
        shutil.rmtree(second.root)
        lake.delete("j")
        failure, action = map(json.loads, cli("watch", "--once", "--json", status=1).stdout.splitlines())
        assert (failure["name"], str(second.root) in failure["error"]) == ("a", True)
        assert (action["name"], action["operation"]) == ("i", "refresh")
        assert failure["seconds"] > 0 and action["seconds"] > 0
        assert lake.restore("j").changed

    @pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
    def test_it_outlives_failed_rounds_and_picks_up_new_indexes(self, cli, lake, indexed, stop):
        with hidden(indexed.root):
            watcher = cli.start("watch", "--interval", "0.1")
            assert " error i: " in watcher.stderr.readline()
        lake.create("new", indexed, ["name"])
        indexed.append(people([1000]))
        wait_until(lambda: [index.version for index in lake.indexes()] == [1, 1])
        watcher.send_signal(stop)
        assert watcher.wait(60) == 0
        lake.check(indexed, "name = 'name-1000'", select="name", uses="new", reads=0)

    def test_sigterm_in_a_build_is_a_clean_stop(self, cli, lake, indexed, new_table, tmp_path):
        large = new_table({"id": "long"}, name="large")
        large.append({"id": [-1]})
        lake.create("large", large, ["id"])
        large.append({"id": np.random.default_rng(0).permutation(6_000_000)})
        indexed.append(people([1000]))
        leaves = lake.leaves("large")
        (tmp_path / "init.sql").write_text("SET threads = 1")
        watcher = cli.start("watch", "i", "large", "--init", tmp_path / "init.sql")
        assert " refresh i: " in watcher.stdout.readline()
        time.sleep(0.1)
        watcher.terminate()
        assert (watcher.wait(60), watcher.stderr.read()) == (0, "")
        assert (lake.describe("large").version, lake.leaves("large")) == (0, leaves)
        assert lake.verify("large").ok


class TestDemo:
    @pytest.mark.slow
    @pytest.mark.official
    def test_it_tells_the_story_through_iceberg_scan(self, cli, lake, indexed, home):
        load_official(plain_connection()).close()
        before = files_under(home)
        text = cli("demo").stdout
        assert "SELECT * FROM iceberg_scan(" in text and "Fetched by page: 1 data file" in text
        assert text.count("the same rows as without the index") == 4
        assert files_under(home) == before

    @pytest.mark.slow
    def test_it_needs_no_official_extension(self, no_guessing, cli):
        steps = cli.json("demo", without="duckdb_extension_iceberg")
        lookups = [step["indexes_used"] for step in steps if "rows" in step]
        assert lookups == [[], ["by_id"], [], ["by_id"], ["by_id"], ["by_id"]]
        (fetched,) = (step for step in steps if "bytes_read" in step)
        assert 0 < fetched["bytes_read"] < fetched["row_group_bytes"] / 5
        assert [step["covered_files"] for step in steps[-2:]] == [4, 5]
        assert steps[-1]["change"]["version"] == 1

    def test_it_names_the_missing_extra(self, cli):
        assert "lakedex[demo]" in cli("demo", without="pyiceberg", status=1).stderr


def test_a_mistyped_init_file_shows_no_secret(cli, tmp_path):
    (tmp_path / "init.sql").write_text("CREATE SECRET (TYPE s3, KEY_ID 'key', SECRET 'hidden);")
    message = cli("list", "--init", tmp_path / "init.sql", status=1).stderr
    assert "unterminated" in message and "hidden" not in message


class TestKinds:
    def test_a_search_index(self, cli, new_table):
        table = new_table()
        table.append(*(people(range(part, 600, 6)) for part in range(6)))
        cli("create", "i", table.root, "--kind", "search", "--key", "id", "--text", "name")
        cli("create", "j", table.root, "--text", "name")
        assert re.search(r"i +search +- +id +- +name", cli("list").stdout)
        assert re.search(r"text:? +name", cli("describe", "j").stdout)
        cli("delete", "j")
        query = f"SELECT id FROM {table.scan()} WHERE name LIKE '%ame-142%'"
        assert cli.json("sql", query) == [{"id": 142}]
        assert cli.json("explain", query)["indexes_used"] == ["i"]

    def test_analyze_then_a_skipping_index(self, cli, lake, new_table):
        table = new_table()
        table.append(*(people(range(part, 600, 6)) for part in range(6)))
        assert "An index is worth having" in cli("analyze", table.root, "id").stdout
        assert [(one["column"], one["files"]) for one in cli.json("analyze", table.root, "id,name")] == [
            ("id", 6),
            ("name", 6),
        ]
        assert "nope" in cli("analyze", table.root, "nope", status=1).stderr
        cli("create", "i", table.root, "--sketch", "id=bloom,name=values", "--false-positive-rate", "0.01%")
        assert re.search(r"i +skipping", cli("list").stdout)
        lake.check(table, "id = 100 OR name = 'name-101'", reads=2)

    def test_a_hash_layout(self, cli, lake, indexed):
        cli("create", "h", indexed.root, "--key", "name", "--layout", "hash", "--buckets", "8")
        assert (lake.describe("h").layout, lake.describe("h").buckets) == ("hash", 8)
        lake.check(indexed, "name = 'name-7'", "name", uses="h", reads=0)
