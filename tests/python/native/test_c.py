"""The C library, as installed. The tests of its functions are in C, in the folder `c`."""

import re
import shutil
import sys
from pathlib import Path

import pytest
from programs import run

import lakedex
from support.docs import ROOT, blocks
from support.versions import DUCKDB

SOURCES = sorted((Path(__file__).parent / "c").glob("*.c"))
TESTS = [name for source in SOURCES for name in re.findall(r"^void (Test\w+)\(", source.read_text(), re.MULTILINE)]
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]

# pyarrow judges the streams. It is another process, so that a crash costs one test.
READ_WITH_PYARROW = """
import ctypes, sys
import duckdb, pyarrow as pa

library, query = ctypes.CDLL(sys.argv[1]), sys.argv[2]
connection, stream = ctypes.c_void_p(), (ctypes.c_void_p * 5)()
assert library.lakedex_open(None, None, ctypes.byref(connection)) == 0
assert library.lakedex_query(connection, query.encode(), None, stream) == 0
rows = pa.RecordBatchReader._import_from_c(ctypes.addressof(stream)).read_all()
library.lakedex_close(connection)
rows.validate(full=True)
assert rows.equals(duckdb.connect().execute(sys.argv[-1]).to_arrow_table())
print(rows.num_rows, rows.num_columns)
"""


@pytest.fixture(scope="module")
def compile_c(prefix, libraries):
    def compile_to(program, *arguments):
        linking = [f"-L{libraries}", "-llakedex", f"-Wl,-rpath,{libraries}"]
        run("cc", "-std=c99", *STRICT, f"-I{prefix / 'include'}", *arguments, "-o", program, *linking)
        return program

    return compile_to


@pytest.fixture(scope="module")
def tests_in_c(compile_c, tmp_path_factory):
    """The sanitizer also fails a test in which the library leaks or frees twice."""
    flags = ["-g", "-fsanitize=address", "-D_POSIX_C_SOURCE=200809L", "-pthread", "-rdynamic"]
    return compile_c(tmp_path_factory.mktemp("c") / "tests", *flags, *SOURCES)


@pytest.mark.parametrize("name", TESTS)
def test_in_c(tests_in_c, folder, name):
    # GCC 12's leak check sometimes misreads the size of a loaded library's thread-local block, and crashes.
    assert run(tests_in_c, name, cwd=folder, ASAN_OPTIONS="intercept_tls_get_addr=0") == ""


def test_the_library_exports_its_header_which_has_every_operation(prefix, libraries):
    declared = set(re.findall(r"^\w.* (lakedex_\w+)\(", (prefix / "include/lakedex.h").read_text(), re.MULTILINE))
    symbols = run("nm", "--dynamic", "--defined-only", libraries / "liblakedex.so")
    assert {line.split()[-1] for line in symbols.splitlines()} == declared
    assert {f"lakedex_{name}" for name in vars(lakedex.Lakedex) if not name.startswith("_")} <= declared


def test_an_installation_has_the_standard_folders_and_the_licences(prefix):
    assert {path.name.removesuffix("64") for path in prefix.iterdir()} == {"include", "lib", "share"}
    for name in ("LICENSE", "NOTICE", "licenses/duckdb.txt", "licenses/libduckdb/icu.txt"):
        assert (prefix / "share/doc/lakedex" / name).stat().st_size > 0


def test_the_example_finds_the_package(prefix, tmp_path):
    source = shutil.copytree(ROOT / "examples/cpp", tmp_path / "example")
    run("cmake", "-S", source, "-B", tmp_path / "b", f"-DCMAKE_PREFIX_PATH={prefix}", CXXFLAGS=" ".join(STRICT))
    run("cmake", "--build", tmp_path / "b")
    assert run(tmp_path / "b/lookup", tmp_path / "demo") == "name-4242\nIndex used: by_id\n"


def test_the_page(compile_c, prefix, events):
    (events / "main.c").write_text(*blocks("docs/c.md", "c"))
    assert run(compile_c(events / "main", events / "main.c"), cwd=events) == "63\n"
    with lakedex.connect(home=events / "indexes") as con:
        query = f"SELECT amount FROM lakedex_scan('{events}/lake/events') WHERE id = 42"
        assert lakedex.Lakedex(con).explain(query).indexes_used == ["by_id"]

    header = "cmake_minimum_required(VERSION 3.16)\nproject(app C)\nadd_executable(app main.c)\n"
    (events / "CMakeLists.txt").write_text(header + "".join(blocks("docs/c.md", "cmake")))
    run("cmake", "-B", "b", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=events)
    run("cmake", "--build", "b", cwd=events)
    assert run(events / "b/app", cwd=events) == "63\n"


def test_pyarrow_reads_a_stream(libraries):
    query = """
        SELECT range AS n, 'n' || range AS text, [range, NULL] AS list, {'a': range / 2, 'b': [{'c': 'x'}]} AS struct,
               MAP {range: 'x'} AS map, 'b'::ENUM('a', 'b') AS enum, nullif(range, 3)::DECIMAL(20, 2) AS decimal,
               DATE '2020-01-01' + range::INT AS date
        FROM range(10000)"""
    assert run(sys.executable, "-c", READ_WITH_PYARROW, libraries / "liblakedex.so", query) == "10000 8\n"


def test_a_time_keeps_its_offset_as_text(libraries):
    query = """
        SELECT t, id, [t, NULL, t] AS list, CASE WHEN n % 5 > 0 THEN {'id': id, 't': [[t]]} END AS struct,
               MAP {n: t} AS map, array_value(t, t) AS pair, union_value(t := t)::UNION(n INT, t @) AS either
        FROM (SELECT range AS n, md5(n::TEXT)::UUID AS id,
                     CASE WHEN n % 3 > 0 THEN format('01:02:03.000004+05:{}', 10 + n % 50) END::@ AS t
              FROM range(5000))
        WHERE n % 7 > 0"""
    queries = [query.replace("@", kind) for kind in ("TIMETZ", "VARCHAR")]
    assert run(sys.executable, "-c", READ_WITH_PYARROW, libraries / "liblakedex.so", *queries) == "4285 7\n"


def test_a_missing_extension_is_named(tests_in_c, libraries, folder):
    shutil.copy(libraries / "liblakedex.so.1", folder)
    (folder / "libduckdb.so").symlink_to(libraries / "lakedex/libduckdb.so")
    output = run(tests_in_c, "TestNullIsRefused", cwd=folder, status=1, LD_LIBRARY_PATH=folder)
    assert f"error is 4: lakedex.duckdb_extension is neither in '{folder}'" in output


def test_another_duckdb_in_the_process_is_refused(compile_c, events):
    (events / "main.c").write_text(*blocks("docs/c.md", "c"))
    (events / "other.c").write_text('const char* duckdb_library_version(void) { return "v1.4.0"; }\n')
    output = run(compile_c(events / "main", events / "main.c", events / "other.c"), cwd=events, status=1)
    assert f"DuckDB v1.4.0, but lakedex's library needs v{DUCKDB}" in output
