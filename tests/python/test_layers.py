"""The shape of the source, as docs/architecture.md and docs/extending.md describe it."""

import ast
import graphlib
import re
import subprocess
from pathlib import Path

import pytest

from support.docs import ROOT
from support.versions import DUCKDB, DUCKDB_2

SOURCE = ROOT / "src"
CORE = ["common", "storage", "parquet", "table", "index", "fetch", "planner", "maintenance", "operations"]
EXTENSION = "compat base catalog stores files entries engine scan optimizer takeover functions".split()  # noqa: SIM905
# By kind: its name, and those of its layouts and structures.
WORDS = {
    "covering": r"""\bcovering(?:::|/)|"covering"|Covering|"sorted"|"hash"|(?i:z-?order|hilbert|curve)""",
    "skipping": r"""\bskipping(?:::|/| index)|"skipping"|Skipping|(?i:sketch|bloom)|"minmax\"""",
    "search": r"""\bsearch(?:::|/)|"search"|Tokenizer|TokenRun|(?i:posting)""",
}


def lines_of(pattern, folder=SOURCE):
    for file in (*folder.rglob("*.h"), *folder.rglob("*.cc")):
        yield from ((file.relative_to(folder), found) for found in re.findall(pattern, file.read_text()))


def test_includes_point_one_way():
    def may_use(own):
        return CORE[: CORE.index(own) + 1] if own in CORE else [own, *CORE]

    includes = list(lines_of(r'#include "(\w+)/'))
    assert includes
    assert [(file, used) for file, used in includes if used not in may_use(file.parts[0])] == []


def test_so_do_those_within_the_extension():
    includes = list(lines_of(r'#include "duckdb/(\w+)', SOURCE / "duckdb"))
    assert includes
    assert [(file, used) for file, used in includes if EXTENSION.index(used) > EXTENSION.index(file.parts[0])] == []


def test_every_kind_has_its_words_listed():
    assert {folder.name for folder in (SOURCE / "kinds").iterdir() if folder.is_dir()} == set(WORDS)


@pytest.mark.parametrize("kind", WORDS)
def test_only_its_folder_and_the_registry_name_a_kind(kind):
    files = {file for file, _ in lines_of(WORDS[kind])}
    assert {file for file in files if file.parent != Path("kinds", kind)} == {Path("kinds/registry.cc")}


def test_the_engines_know_no_operation_by_name():
    names = {name for _, name in lines_of(r'"(\w+_(?:index|table|usage))"', SOURCE / "operations")}
    assert {"optimize_index", "purge_table"} < names
    for adapter in ("duckdb", "jni"):
        # A remedy names one, in the words of the engine's users.
        found = lines_of(f'"(?:lakedex_)?({"|".join(names)})"', SOURCE / adapter)
        assert [one for one in found if one[0].name != "host.cc"] == []


def test_only_compat_knows_duckdb_s_headers_and_versions():
    files = {file.parent for file, _ in lines_of(r"#include <duckdb(?:/|\.hpp)|LAKEDEX_DUCKDB_MAJOR")}
    # The C library is built for one version, and one file of it needs more than DuckDB's C interface.
    assert files == {Path("duckdb/compat"), Path("capi")}


def test_one_file_pins_duckdb():
    folders = [
        "CMakeLists.txt",
        "Makefile",
        "pyproject.toml",
        "cmake",
        "python",
        "requirements",
        "src",
        "tests",
        "tools",
    ]
    command = ["grep", "-rlIF", "-e", DUCKDB, "-e", DUCKDB_2, *folders]
    assert subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout.split() == ["pyproject.toml"]


def test_the_python_modules_import_no_circle():
    package = ROOT / "python/lakedex"
    imports = {
        f"lakedex.{file.stem}": {
            node.module for node in ast.walk(ast.parse(file.read_text())) if isinstance(node, ast.ImportFrom)
        }
        for file in package.glob("*.py")
    }
    assert "lakedex._client" in imports["lakedex._spark"]
    graphlib.TopologicalSorter(imports).prepare()
