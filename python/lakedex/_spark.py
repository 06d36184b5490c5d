"""`Lakedex` on a Spark session: the same calls, answered by the jar in the driver's JVM."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from lakedex._advice import Advice, Recommendation, SkippedQuery
from lakedex._arguments import checked_text, path_text, workload_texts
from lakedex._client import Client
from lakedex._errors import ConflictError, Error, NotFoundError, StorageError, UnsupportedError, UsageError
from lakedex._records import IndexInfo, Listing, R

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

_ERRORS = {
    f"lakedex.spark.{kind.__name__.replace('Error', 'Exception')}": kind
    for kind in (UsageError, NotFoundError, StorageError, ConflictError, UnsupportedError)
}
_NEEDS_DUCKDB = "This call needs DuckDB. Make it on Lakedex(lakedex.connect(home=...))."
_ON_A_QUERY = {"explain": ["source"], "why_not": ["source"], "what_if": ["query", "source"]}
"""The parameters of the calls that are no operations of the core, since Spark must plan their query."""


def spark_jar(spark_version: str | None = None) -> Path:
    """The jar to put on Spark's class path: for this version, such as "3.5", else for the installed PySpark."""
    if spark_version is None:
        try:
            from pyspark.version import __version__ as spark_version
        except ImportError:
            raise UsageError('PySpark is not installed. Name the version, as in spark_jar("4.1").') from None
    line = ".".join(checked_text("spark_version", spark_version).split(".")[:2])
    jars = {jar.stem.removeprefix("lakedex-spark-"): jar for jar in Path(__file__).with_name("jars").glob("*.jar")}
    if not jars:
        raise UnsupportedError(
            "This lakedex was built without its Spark jars. Install a JDK (17 or later) and Maven, then lakedex again."
        )
    if line not in jars:
        raise UnsupportedError(f"lakedex has no jar for Spark {spark_version}, only for {', '.join(sorted(jars))}.")
    return jars[line]


@contextmanager
def translated_errors() -> Iterator[None]:
    """Turns the JVM's exceptions into lakedex's."""
    from py4j.protocol import Py4JJavaError
    from pyspark.errors import PySparkException

    try:
        yield
    except Py4JJavaError as error:
        cause = error.java_exception
        kind = _ERRORS.get(cause.getClass().getName())
        raise (kind(cause.getMessage()) if kind else Error(cause.toString().splitlines()[0])) from None
    except PySparkException as error:
        raise Error(str(error).splitlines()[0]) from error


def jvm_class(spark: SparkSession, name: str) -> Any:
    from py4j.java_gateway import JavaClass

    if "connect" in type(spark).__module__:
        raise UnsupportedError(
            "A Spark Connect session cannot maintain indexes. Use a classic one. For its queries, name "
            "lakedex.spark.LakedexExtensions in the server's spark.sql.extensions."
        )
    found = getattr(spark._jvm, name)
    if not isinstance(found, JavaClass):
        raise UsageError(
            "Spark's class path lacks lakedex. Start the session with\n"
            '    .config("spark.jars", str(lakedex.spark_jar()))'
        )
    getattr(spark._jvm, "lakedex.spark.core.Native").requireKnownSpark()
    return found


class SparkClient(Client):
    """The calls of `Lakedex`, as Spark answers them."""

    def __init__(self, con: SparkSession) -> None:
        self._spark = con
        self._parameters = dict(_ON_A_QUERY)
        with translated_errors():
            self._bridge = jvm_class(con, "lakedex.spark.PythonBridge")(con._jsparkSession)

    def enable(self) -> None:
        """Lets the queries that this session plans from now on use indexes."""
        self._bridge.dex().enable()

    def disable(self) -> None:
        self._bridge.dex().disable()

    def is_enabled(self) -> bool:
        with translated_errors():
            return bool(self._bridge.dex().isEnabled())

    def indexes(self, source: Any = None) -> DataFrame:  # type: ignore[override]
        """The home's indexes, or those of one table, deleted ones included."""
        from pyspark.sql import DataFrame

        with translated_errors():
            return DataFrame(self._bridge.dex().indexes(self._bridge.table(self._source(source))), self._spark)

    def _index_records(self, source: Any) -> Listing[IndexInfo]:
        try:
            return super()._index_records(source)
        except UnsupportedError:  # a path alone does not say how to read CSV or JSON
            return Listing(IndexInfo, (index for index in self._all(IndexInfo, "indexes") if index.source == source))

    def _advise(self, queries: Any, budget: int | None, engine: str | None, days: int | None, values: object) -> Advice:
        if queries is None:
            raise UnsupportedError("Spark keeps no record of usage. Give advise the queries.")
        if engine is not None and checked_text("engine", engine).lower() != "spark":
            raise UsageError(f"A Spark session advises for Spark, not {engine!r}. For DuckDB, ask Lakedex(con).")
        given = queries if isinstance(queries, list | tuple) else [queries]
        scripts = [text for query in given for text in ([query._jdf] if _is_frame(query) else workload_texts(query))]
        with translated_errors():
            advice = json.loads(self._bridge.advise(scripts, budget))
        skipped = [SkippedQuery(**query) for query in advice["skipped"]]
        return Advice((self._recommendation(**one) for one in advice["recommendations"]), skipped, budget)

    def _recommendation(self, definition: dict[str, Any], **figures: Any) -> Recommendation:
        has_include = definition["keys"] and definition["kind"] != "search"
        arguments = {name: value for name, value in definition.items() if value or (name == "include" and has_include)}
        command = f"dex.create_index({', '.join(f'{name}={value!r}' for name, value in arguments.items())})"
        return Recommendation(definition=arguments, sql="", command=command, dex=self, **figures)

    def _fetch(self, sql: str, parameters: list[object]) -> list[tuple[Any, ...]]:
        raise UnsupportedError(_NEEDS_DUCKDB)

    def _table(self, source: Any) -> Any:
        if _is_frame(source):
            return source._jdf
        if not isinstance(source, str | os.PathLike):
            raise UsageError(f"source must be a table's name, a path or a DataFrame, not {type(source).__name__}.")
        return path_text("source", source)

    def _as_loaded(self, source: Any) -> tuple[Any, None]:
        return self._table(source), None

    def _reader(self, source: Any, snapshot: int | None) -> NoReturn:
        raise UnsupportedError(_NEEDS_DUCKDB)

    def _query(self, query: Any) -> Any:
        if not (_is_frame(query) or isinstance(query, str)):
            raise UsageError(f"query must be SQL text or a DataFrame, not {type(query).__name__}.")
        return checked_text("query", query) if isinstance(query, str) else query._jdf

    def _values(self, parameters: Any) -> None:
        if parameters:
            raise UnsupportedError("Spark binds parameters itself. Give spark.sql(query, args=...) as the query.")

    def _all(self, kind: type[R], function: str, /, *arguments: Any, **options: Any) -> Listing[R]:
        if function == "usage":
            raise UnsupportedError(_NEEDS_DUCKDB)
        if function not in self._parameters:
            with translated_errors():
                self._parameters[function] = json.loads(self._bridge.parametersOf(function))["parameters"]
        names = self._parameters[function]
        given = {option: value for option, value in options.items() if value is not None}
        given |= zip(names, arguments, strict=True)
        subject, query = given.pop("source", None), given.pop("query", None)
        if "name" in names:
            checked_text("name", given["name"])
        if "sketches" in given:
            given["sketches"] = dict(zip(given["sketches"]["key"], given["sketches"]["value"], strict=True))
        if "options" in given:
            given["options"] = _reader_options(given["options"])
        try:
            request = json.dumps(given, allow_nan=False)
        except (TypeError, ValueError) as error:
            raise UsageError(f"An argument of {function} is not a text, a finite number or a flag: {error}") from None
        with translated_errors():
            if function == "what_if":
                answer = self._bridge.whatIf(query, subject, request)
            else:
                answer = self._bridge.call(function, subject, request)
        records = json.loads(answer)["records"]
        return Listing(kind, (kind(*(record.get(field.name) for field in fields(kind))) for record in records))


def _is_frame(value: object) -> bool:
    return isinstance(value, sys.modules["pyspark.sql"].DataFrame)


def _reader_options(options: Mapping[str, object]) -> dict[str, str]:
    return {name: str(value).lower() if isinstance(value, bool) else str(value) for name, value in options.items()}
