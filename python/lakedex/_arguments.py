"""Python values in the form that the SQL functions take."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from lakedex._errors import UsageError

if TYPE_CHECKING:
    from duckdb import DuckDBPyRelation
    from pyspark.sql import DataFrame

StrPath: TypeAlias = "str | os.PathLike[str]"
Columns: TypeAlias = "str | Iterable[str]"
Query: TypeAlias = "str | DuckDBPyRelation | DataFrame"
Queries: TypeAlias = "Query | StrPath | Iterable[Query | StrPath]"
Parameters: TypeAlias = "Sequence[object] | Mapping[str, object]"
Duration: TypeAlias = "float | timedelta"


def literal(text: StrPath) -> str:
    """A SQL string, for the few statements that take no parameters."""
    return "'" + os.fspath(text).replace("'", "''") + "'"


def checked_text(argument: str, value: object) -> str:
    if not isinstance(value, str):
        raise UsageError(f"{argument} must be a string, not {type(value).__name__}.")
    try:
        value.encode()
    except UnicodeEncodeError:
        raise UsageError(f"{argument} must be valid UTF-8, and {value!a} is not.") from None
    return value


def path_text(argument: str, path: object) -> str:
    if not isinstance(path, str | os.PathLike):
        raise UsageError(f"{argument} must be a string or a path, not {type(path).__name__}.")
    return checked_text(argument, os.fsdecode(path))


def column_list(argument: str, columns: Columns | None) -> list[str] | None:
    if columns is None:
        return None
    if isinstance(columns, str):
        columns = [columns]
    if not isinstance(columns, Iterable):
        raise UsageError(f"{argument} must be a column name or a list of them, not {type(columns).__name__}.")
    return [checked_text(f"Each of {argument}", column) for column in columns] or None


def sketch_map(sketches: Mapping[str, Columns] | None) -> dict[str, list[object]] | None:
    """In the form in which DuckDB takes a map, since the fields of a struct ignore case."""
    if sketches is not None and not isinstance(sketches, Mapping):
        raise UsageError("sketches must give each column its sketch, as in {'email': 'bloom'}.")
    if not sketches:
        return None
    return {
        "key": [checked_text("Each column of sketches", column) for column in sketches],
        "value": [column_list("sketches", names) or [] for names in sketches.values()],
    }


def query_text(query: Query) -> str:
    import duckdb

    if isinstance(query, str):
        return checked_text("query", query)
    if not isinstance(query, duckdb.DuckDBPyRelation):
        raise UsageError(f"query must be SQL text or a DuckDB relation, not {type(query).__name__}.")
    text = query.sql_query()
    if "FROM ColumnDataCollection - [" in text:
        raise UsageError(
            "This relation holds rows, not a query: DuckDB runs con.sql(..., params=...) at once. "
            "Pass the query as text, and its values as parameters."
        )
    return text


def parameter_struct(parameters: Parameters | None) -> dict[str, object] | None:
    """DuckDB would give the values of a list one type, and take a struct of `key` and `value` for a map."""
    if parameters is None:
        return None
    if isinstance(parameters, Mapping):
        return {f"${str(name).removeprefix('$')}": value for name, value in parameters.items()} or None
    if isinstance(parameters, str | bytes) or not isinstance(parameters, Sequence):
        raise UsageError(f"parameters must be a list or a dict of values, not {type(parameters).__name__}.")
    return {f"${number}": value for number, value in enumerate(parameters, 1)} or None


def workload_texts(queries: Queries) -> list[str]:
    """SQL scripts. A path, or a text that ends in `.sql`, names a file."""
    if isinstance(queries, os.PathLike) or (isinstance(queries, str) and queries.lower().endswith(".sql")):
        try:
            return [Path(queries).read_text(encoding="utf-8-sig")]
        except OSError as error:
            raise UsageError(f"Cannot read the queries in {queries}: {error.strerror}.") from error
        except UnicodeDecodeError as error:
            raise UsageError(f"Cannot read the queries in {queries}: it is not UTF-8 text.") from error
    if isinstance(queries, str) or not isinstance(queries, Iterable):
        return [query_text(queries)]
    return [text for query in queries for text in workload_texts(query)]


def seconds(duration: Duration | None) -> float | None:
    return duration.total_seconds() if isinstance(duration, timedelta) else duration
