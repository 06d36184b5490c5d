"""`Lakedex`, which is the client of whichever engine it is given."""

from __future__ import annotations

from typing import TYPE_CHECKING, TypeVar, overload

from lakedex._client import Client
from lakedex._spark import SparkClient

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection
    from pyspark.sql import SparkSession

L = TypeVar("L", bound="Lakedex")


class Lakedex(Client):
    """Creates, inspects and maintains the indexes in the home of a DuckDB connection or a Spark session.

    Calls run on that connection and raise `lakedex.Error`. Ctrl-C stops one and keeps what it had committed.
    """

    @overload
    def __new__(cls: type[L], con: DuckDBPyConnection) -> L: ...
    @overload
    def __new__(cls, con: SparkSession) -> SparkLakedex: ...
    def __new__(cls, con: DuckDBPyConnection | SparkSession) -> Lakedex:
        if cls is Lakedex and any(kind.__name__ == "SparkSession" for kind in type(con).__mro__):
            return super().__new__(SparkLakedex)
        return super().__new__(cls)


class SparkLakedex(SparkClient, Lakedex):
    """A source may also be a DataFrame that reads a whole table, and a query any DataFrame."""
