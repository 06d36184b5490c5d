"""DuckDB's own shell. It holds one copy of DuckDB and the extension brings a second, so objects and errors cross."""

import json
import shutil
import signal
import subprocess
import time

import duckdb
import pytest
from programs import built, run

from lakedex._official import packaged_extension
from support import crowd, flip_bit, literal, people, spread
from support.docs import blocks
from support.other_tables import Delta, Files
from support.versions import DUCKDB, DUCKDB_2


def shell_of(version):
    return built(f"duckdb-cli-{version}/duckdb_cli/duckdb", "npm")


def official(*names):
    files = [packaged_extension(name) or pytest.skip(f"needs the package duckdb-extension-{name}") for name in names]
    return [f"LOAD {literal(file)}" for file in files]


class Shell:
    def __init__(self, extension, home):
        self.command = [shell_of(DUCKDB), "-unsigned", "-no-init", "-jsonlines"]
        self.start = [
            "SET autoinstall_known_extensions = false",
            f"LOAD {literal(extension)}",
            f"SET lakedex_home = {literal(home)}",
        ]

    def text(self, *statements, status=0):
        """What a new shell prints. It goes on after an error."""
        return run(*self.command, stdin=";\n".join([*self.start, *statements, ""]), status=status)

    def rows(self, *statements):
        return [json.loads(line) for line in self.text(*statements).splitlines() if line]

    def create(self, table, options="keys := 'id', include := 'name'"):
        (change,) = self.rows(f"CALL lakedex_create_index('i', {literal(table.source)}, {options})")
        assert change["changed"]

    def check(self, table, scan=None, ids=(42,), before=()):
        query = f"SELECT id, name FROM {scan or table.scan()} WHERE id IN ({', '.join(map(str, ids))}) ORDER BY id"
        used = f"SELECT indexes_used FROM lakedex_explain({literal(query)}, profile := true)"
        *rows, explanation = self.rows(*before, query, used)
        everyone = table.rows().select(["id", "name"]).sort_by("id").to_pylist()
        assert rows and rows == [row for row in everyone if row["id"] in ids]
        assert explanation == {"indexes_used": ["i"]}


@pytest.fixture
def extension(libraries):
    return libraries / "lakedex/lakedex.duckdb_extension"


@pytest.fixture
def shell(extension, home, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    return Shell(extension, home)


@pytest.mark.parametrize("kind", ["iceberg", "delta", "parquet", "csv", "json"])
def test_an_index_is_created_used_and_refreshed(shell, new_table, tmp_path, kind):
    folder = tmp_path / "t"
    table = new_table() if kind == "iceberg" else Delta(folder) if kind == "delta" else Files(folder, kind)
    table.append(*map(people, spread(range(300), 3)))
    shell.create(table)
    shell.check(table)
    table.append(people([1000]))
    table.delete("id", [7])
    shell.check(table, ids=(7, 42, 1000), before=["SET lakedex_force = true"])
    found = shell.rows("CALL lakedex_refresh_index('i')", "FROM lakedex_indexes()", "CALL lakedex_verify_index('i')")
    assert (found[0]["changed"], found[1]["coverage"], found[2]["ok"]) == (True, 1, True)
    shell.check(table, ids=(7, 42, 1000))


@pytest.mark.parametrize("lakedex_first", [True, False])
def test_iceberg_scan_is_unchanged(shell, table, lakedex_first):
    shell.create(table)
    place = len(shell.start) if lakedex_first else 1
    shell.start[place:place] = official("avro", "iceberg")
    table.delete("id", [7])
    shell.check(table, table.official_scan(), ids=(7, 42))


def test_delta_scan_is_unchanged(shell, tmp_path):
    table = Delta(tmp_path / "t")
    table.append(*map(people, spread(range(300), 3)))
    shell.create(table)
    shell.check(table, table.official_scan(), before=official("delta"))


@pytest.mark.parametrize("kind", ["parquet", "csv"])
def test_duckdbs_readers_are_unchanged(shell, tmp_path, kind):
    table = Files(tmp_path / "t", kind)
    table.append(*map(people, spread(range(300), 3)))
    shell.create(table)
    shell.check(table, f"read_{kind}({table.glob()})")


def test_an_index_is_shared_with_python(shell, lake, indexed):
    shell.check(indexed)
    indexed.append(people([1000]))
    shell.rows("CALL lakedex_refresh_index('i')", "CALL lakedex_optimize_index('i', mode := 'full')")
    lake.check(indexed, "id = 1000", "name", reads=0)
    assert lake.verify().ok


@pytest.mark.parametrize(
    "options", ["keys := 'id'", "keys := 'id', layout := 'hash'", "keys := ['id', 'name'], layout := 'zorder'"]
)
def test_a_large_build_and_a_join(shell, tmp_path, options):
    table = Files(tmp_path / "t")
    table.append(*(crowd(start, 100_000) for start in range(0, 800_000, 100_000)))
    shell.start += ["SET threads = 4", "SET memory_limit = '200MB'", "SET lakedex_force = true"]
    shell.create(table, options + ("" if "name" in options else ", include := 'name'"))
    query = f"""SELECT count(*) AS n, max(name) AS last FROM {table.scan()}
                JOIN (SELECT range * 1000 AS id FROM range(700)) USING (id) WHERE id >= 0"""
    assert shell.rows(query, f"SELECT indexes_used FROM lakedex_explain({literal(query)})") == [
        {"n": 700, "last": "name-99000"},
        {"indexes_used": ["i"]},
    ]


def test_errors_keep_their_kinds_and_the_shell_goes_on(shell, table, tmp_path):
    shell.create(table)
    orc = Files(tmp_path / "orc", "orc").write("a", people([1]))
    (tmp_path / "bad.parquet").write_bytes(b"PAR1" + b"\xff" * 100 + b"PAR1")
    failures = {
        f"CALL lakedex_create_index('j', {literal(table.source)}, keys := 'idd')": "Invalid Input Error",
        "CALL lakedex_refresh_index('j')": "Catalog Error: There is no index named 'j'",
        f"FROM lakedex_scan({literal(orc)})": "Not implemented Error",
        f"FROM lakedex_scan({literal(tmp_path / 'bad.parquet')})": "bad.parquet",
        "FROM lakedex_explain('SELEC 1')": "Parser Error",
        "FROM lakedex_explain('SELECT nobody')": "Binder Error",
        f"SELECT name::INT FROM {table.scan()} WHERE id = 42": "Conversion Error",
    }
    done = ".print done\nSELECT name FROM " + table.scan() + " WHERE id = 42"
    outputs = shell.text(*(part for sql in failures for part in (sql, done)), status=1).split('{"name":"name-42"}')
    assert len(outputs) == len(failures) + 1
    for output, expected in zip(outputs, failures.values(), strict=False):
        assert expected in output


def test_a_damaged_index_costs_no_answer(shell, lake, indexed):
    flip_bit(lake.leaves()[0], 40)
    output = shell.text(f"SELECT id, name, amount FROM {indexed.scan()} WHERE id = 42")
    assert '{"id":42,"name":"name-42","amount":63.0}' in output
    assert "lakedex: " in output and "'i'" in output


def test_ctrl_c_stops_a_build(shell, home, tmp_path):
    (tmp_path / "t").mkdir()
    duckdb.connect().execute(f"COPY (SELECT hash(range)::TEXT AS id FROM range(500000)) TO '{tmp_path}/t/0.parquet'")
    for copy in range(1, 200):
        (tmp_path / f"t/{copy}.parquet").hardlink_to(tmp_path / "t/0.parquet")
    create = f"CALL lakedex_create_index('i', '{tmp_path}/t', keys := 'id')"
    script = ";".join([*shell.start, "SET lakedex_batch_rows = 1000000", create])
    with subprocess.Popen([*shell.command, "-c", script], cwd=tmp_path, stdout=subprocess.PIPE) as process:
        while process.poll() is None and not any(home.rglob("*.parquet")):
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        assert process.stdout.read() == b""
        assert process.wait() >= 0
    assert all(index["coverage"] < 1 for index in shell.rows("FROM lakedex_indexes()"))


def test_another_version_of_the_shell_names_the_right_one(shell):
    shell.command[0] = shell_of(DUCKDB_2)
    del shell.start[-1]
    output = shell.text("SELECT 'alive' AS shell", status=1)
    assert f"v{DUCKDB}" in output and '{"shell":"alive"}' in output


def test_a_lone_extension_names_the_library(shell, extension, home, tmp_path):
    assert "libduckdb.so" in Shell(shutil.copy(extension, tmp_path), home).text(status=1)


def test_the_page(shell, libraries, events):
    (events / ".local").mkdir()
    (events / ".local/lib").symlink_to(libraries)
    output = run(*shell.command, stdin="".join(blocks("docs/shell.md", "sql")), cwd=events)
    assert output.split()[-2:] == ['{"name":"name-42","amount":63.0}', '{"indexes_used":["by_id"]}']
