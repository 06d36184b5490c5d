"""DuckDB connections with and without lakedex. None of them installs or fetches anything."""

import importlib.util
from pathlib import Path

import duckdb

from lakedex._extension import extension_file

OFFLINE = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}


def literal(text):
    return "'" + str(text).replace("'", "''") + "'"


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def plain_connection(**config):
    con = duckdb.connect(config={**OFFLINE, "allow_unsigned_extensions": True, **config})
    con.execute("SET GLOBAL TimeZone = 'UTC'; SET enable_progress_bar = false")
    return con


def connect(home, **config):
    """A new database with lakedex and no other extension."""
    return load_lakedex(plain_connection(**config), home)


def load_lakedex(con, home):
    con.execute(f"LOAD {literal(extension_file())}")
    if home is not None:
        con.execute(f"SET lakedex_home = {literal(home)}")
    return con


def load_official(con, names=("avro", "iceberg")):
    """Adds DuckDB's own extensions, or skips the test where they are not installed."""
    for name in names:
        folder = _package_folder(f"duckdb_extension_{name}")
        if folder is None:
            import pytest  # Here, so that worker processes start without it.

            pytest.skip(f"needs the package duckdb-extension-{name}")
        con.execute(f"LOAD {literal(folder / 'extensions' / f'v{duckdb.__version__}' / f'{name}.duckdb_extension')}")
    return con


def _package_folder(name):
    spec = importlib.util.find_spec(name)
    return spec and Path(next(iter(spec.submodule_search_locations)))
