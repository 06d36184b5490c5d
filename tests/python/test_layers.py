"""A folder of the source depends only on those above it in docs/architecture.md."""

import re
from pathlib import Path

SOURCE = Path(__file__).parents[2] / "src"
CORE = ["common", "storage", "table", "index", "planner", "maintenance"]


def lines_of(pattern):
    for file in (*SOURCE.rglob("*.h"), *SOURCE.rglob("*.cc")):
        yield from ((file.relative_to(SOURCE), found) for found in re.findall(pattern, file.read_text()))


def test_includes_point_one_way():
    def may_use(own):
        return [own, *(CORE[: CORE.index(own)] if own in CORE else CORE)]

    includes = list(lines_of(r'#include "(\w+)/'))
    assert includes
    assert [(file, used) for file, used in includes if used not in may_use(file.parts[0])] == []


def test_only_compat_knows_duckdb_s_headers_and_versions():
    files = {file.parent for file, _ in lines_of(r"#include <duckdb(?:/|\.hpp)|LAKEDEX_DUCKDB_MAJOR")}
    # The C library is built for one version, and one file of it needs more than DuckDB's C interface.
    assert files == {Path("duckdb/compat"), Path("capi")}
