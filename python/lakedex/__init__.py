"""Indexes for data lake tables, used by DuckDB queries as they are.

con = lakedex.connect(home="indexes")
lakedex.Lakedex(con).create_index("by_id", "lake/events", keys="id", include="name")
con.sql("SELECT name FROM lakedex_scan('lake/events') WHERE id = 42")
"""

from typing import TYPE_CHECKING

from lakedex._advice import Advice, QueryEstimate, Recommendation, SkippedQuery
from lakedex._errors import ConflictError, Error, NotFoundError, StorageError, UnsupportedError, UsageError
from lakedex._extension import connect, load
from lakedex._lakedex import Lakedex
from lakedex._records import (
    Analysis,
    Change,
    Explanation,
    Finding,
    Forecast,
    IndexDescription,
    IndexInfo,
    IndexStatus,
    IndexUsage,
    IndexVersion,
    Listing,
    Reason,
    TimedChange,
    Verification,
)
from lakedex._spark import spark_jar

__all__ = [
    "Advice",
    "Analysis",
    "Change",
    "ConflictError",
    "Error",
    "Explanation",
    "Finding",
    "Forecast",
    "IndexDescription",
    "IndexInfo",
    "IndexStatus",
    "IndexUsage",
    "IndexVersion",
    "Lakedex",
    "Listing",
    "NotFoundError",
    "QueryEstimate",
    "Reason",
    "Recommendation",
    "SkippedQuery",
    "StorageError",
    "TimedChange",
    "UnsupportedError",
    "UsageError",
    "Verification",
    "__version__",
    "connect",
    "load",
    "spark_jar",
]

if TYPE_CHECKING:
    __version__: str
else:
    # On demand, because importlib.metadata takes longer to import than the rest of the package.
    def __getattr__(name: str) -> str:
        if name != "__version__":
            raise AttributeError(f"module 'lakedex' has no attribute {name!r}")
        from importlib.metadata import version

        return version("lakedex")
