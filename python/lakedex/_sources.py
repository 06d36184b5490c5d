"""What a caller may give as a table, in the form that the SQL functions take."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any, TypeAlias
from urllib.parse import unquote

from lakedex._arguments import StrPath, path_text
from lakedex._errors import NotFoundError, StorageError
from lakedex._secrets import secret_of, secret_of_delta

if TYPE_CHECKING:
    from deltalake import DeltaTable
    from duckdb import DuckDBPyConnection
    from pyiceberg.table import Table
    from pyspark.sql import DataFrame

Source: TypeAlias = "StrPath | Table | DeltaTable | DataFrame"


def source_text(con: DuckDBPyConnection, source: Source) -> str:
    """For an operation, which is about the table's newest state."""
    return source_as_loaded(con, _reloaded(source) if _is_a(source, "pyiceberg.table", "Table") else source)[0]


def source_as_loaded(con: DuckDBPyConnection, source: Any) -> tuple[str, int | None]:
    """For reading what the object's own library would read. The second part is the snapshot, if that must be named."""
    if _is_a(source, "pyiceberg.table", "Table"):
        text, snapshot, secret = source.metadata_location, None, secret_of(source.location(), source.io.properties)
    elif _is_a(source, "deltalake", "DeltaTable"):
        text, snapshot = unquote(source.table_uri).removeprefix("file://"), source.version()
        secret = secret_of_delta(text, source._storage_options or {})
    else:
        return path_text("source", source), None
    if secret:
        secret.share_with(con)
    return text, snapshot


def _is_a(value: object, module: str, name: str) -> bool:
    """Without importing a library that the caller has not."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


def _reloaded(table: Any) -> Any:
    """The table as its catalog has it now. The caller's object stays as it is."""
    from pyiceberg.exceptions import NoSuchTableError

    name = ".".join(table.name())
    try:
        return table.catalog.load_table(table.name())
    except NotImplementedError:
        return table  # it has no catalog
    except NoSuchTableError as error:
        raise NotFoundError(f"The catalog no longer has the table {name!r}. Load it again.") from error
    except Exception as error:
        raise StorageError(f"The catalog did not give the table {name!r} ({type(error).__name__}).") from error
