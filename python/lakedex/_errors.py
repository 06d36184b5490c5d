"""The package's exceptions, and how DuckDB's map to them."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress


class Error(Exception):
    """The base of all lakedex errors. The message has the cause and the remedy."""


class UsageError(Error):
    """A wrong argument, an unknown column, or a name that is taken."""


class NotFoundError(Error):
    """No such index or table."""


class StorageError(Error):
    """A file is damaged, or cannot be read or written."""


class ConflictError(Error):
    """Another process changed the index first. Trying again is safe."""


class UnsupportedError(Error):
    """A table feature, an option or a DuckDB version that lakedex does not support."""


@contextmanager
def translated_errors() -> Iterator[None]:
    """Turns DuckDB's exceptions into lakedex's."""
    import duckdb

    try:
        yield
    except duckdb.Error as error:
        kinds = (
            (duckdb.CatalogException, NotFoundError),
            ((duckdb.IOException, duckdb.PermissionException), StorageError),
            (duckdb.TransactionException, ConflictError),
            (duckdb.NotImplementedException, UnsupportedError),
            ((duckdb.ProgrammingError, duckdb.DataError), UsageError),
        )
        kind = next((ours for theirs, ours in kinds if isinstance(error, theirs)), Error)
        raise kind(_bare_message(str(error))) from error


def _bare_message(text: str) -> str:
    """Without DuckDB's name for the error, and without its pointer into SQL that the caller never wrote."""
    message = re.sub(r"\A[A-Za-z ]+ Error: ", "", text)
    with suppress(ValueError, KeyError, TypeError):
        message = json.loads(message)["exception_message"]  # SET errors_as_json
    # A string that the parser stumbled over may be a secret.
    message = re.sub(r"(?s) at or near \"[eE]?'.*", " at a quoted string", message)
    return re.sub(r"\s*\nLINE \d+: [^\n]*\n *\^+\s*\Z", "", message)
