"""Loads the extension into a DuckDB connection."""

from __future__ import annotations

import atexit
import functools
import json
import logging
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from lakedex._arguments import StrPath, literal, path_text
from lakedex._errors import StorageError, UnsupportedError, UsageError, translated_errors

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


def connect(
    database: StrPath = ":memory:",
    read_only: bool = False,
    config: Mapping[str, Any] | None = None,
    *,
    home: StrPath | None = None,
) -> DuckDBPyConnection:
    """Like `duckdb.connect`, with lakedex loaded.

    Indexes live under `home`, else under LAKEDEX_HOME, else under ~/.lakedex.
    """
    import duckdb

    extension_file()  # before another version of DuckDB opens the database, and perhaps upgrades it
    with translated_errors():
        con = duckdb.connect(
            path_text("database", database), read_only, {**(config or {}), "allow_unsigned_extensions": True}
        )
    try:
        return load(con, home=home)
    except BaseException:
        con.close()
        raise


def load(con: DuckDBPyConnection, home: StrPath | None = None) -> DuckDBPyConnection:
    """Loads lakedex into a connection opened with `config={"allow_unsigned_extensions": True}`, and returns it."""
    import duckdb

    file = extension_file()
    if not isinstance(con, duckdb.DuckDBPyConnection):
        raise UsageError(f"Expected a DuckDB connection, not {type(con).__name__}. Open one with lakedex.connect().")
    with translated_errors():
        query = "SELECT name, value FROM system.main.duckdb_settings() WHERE name IN (?, ?)"
        settings = dict(con.execute(query, ["allow_unsigned_extensions", "lakedex_home"]).fetchall())
        if "lakedex_home" not in settings:
            _check_loadable(settings["allow_unsigned_extensions"] == "true")
            con.execute(f"LOAD {literal(file)}")
        _register_callbacks(file)
        if home is not None:
            con.execute("SET lakedex_home = ?", [path_text("home", home)])
    return con


def extension_file() -> str:
    """The extension for the DuckDB that is installed."""
    import duckdb

    extensions = _extensions()
    if duckdb.__version__ not in extensions:
        raise UnsupportedError(
            f"lakedex runs on DuckDB {' and '.join(extensions)}, but DuckDB {duckdb.__version__} is installed. "
            f"Run: {', or '.join(f'pip install duckdb=={version}' for version in extensions)}"
        )
    return _bound_to_duckdb(os.path.join(os.path.dirname(__file__), extensions[duckdb.__version__]))


@functools.cache
def _extensions() -> dict[str, str]:
    """Their files, by the one version of DuckDB that each fits. The build has listed them."""
    with open(os.path.join(os.path.dirname(__file__), "extensions.json"), encoding="utf-8") as file:
        return dict(json.load(file))


@functools.cache
def _bound_to_duckdb(file: str) -> str:
    """The extension looks for DuckDB's module in the folder above its own. One elsewhere is shown to it by links."""
    import _duckdb

    if not os.path.exists(file):
        raise StorageError(f"The compiled extension {file} is missing. Install lakedex again with pip.")
    if os.path.samefile(os.path.dirname(_duckdb.__file__), os.path.join(os.path.dirname(file), os.pardir)):
        return file
    import ctypes
    import tempfile

    with tempfile.TemporaryDirectory() as folder:
        link = os.path.join(folder, "lakedex", os.path.basename(file))
        os.mkdir(os.path.dirname(link))
        os.symlink(file, link)
        os.symlink(_duckdb.__file__, os.path.join(folder, os.path.basename(_duckdb.__file__)))
        ctypes.CDLL(link)  # it stays loaded, and DuckDB's LOAD of the file finds it
    return file


def _check_loadable(allows_unsigned: bool) -> None:
    if not allows_unsigned:
        raise UsageError(
            "This connection cannot load lakedex. Use lakedex.connect(), or open it with\n"
            '    duckdb.connect(config={"allow_unsigned_extensions": True})'
        )


@functools.cache  # once per process; the cache also keeps the callbacks alive
def _register_callbacks(file: str) -> object:
    import ctypes

    from lakedex._azure import change_blob
    from lakedex._catalogs import find_table
    from lakedex._lending import lent
    from lakedex._orc import READER

    def log(message: bytes) -> None:
        logging.getLogger("lakedex").warning("%s", message.decode(errors="replace"))

    callbacks = {
        "warning_handler": ctypes.CFUNCTYPE(None, ctypes.c_char_p)(log),
        "orc_reader": READER,
        "azure_writer": lent(change_blob),
        "catalogs": lent(find_table),
    }
    for name, callback in callbacks.items():
        register = ctypes.CDLL(file)[f"lakedex_set_{name}"]
        register.argtypes, register.restype = [ctypes.c_void_p], None
        register(callback)
        # DuckDB's threads may outlive the interpreter, and must not call into it then.
        atexit.register(register, None)
    return callbacks
