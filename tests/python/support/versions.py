"""The versions of DuckDB that the project pins."""

import re

from .docs import ROOT

DUCKDB, DUCKDB_2 = re.findall(r"duckdb==([\d.]+)", (ROOT / "pyproject.toml").read_text())
