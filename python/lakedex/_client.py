"""The Python face of the extension: one method per SQL function."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import fields
from typing import TYPE_CHECKING, Any, TypedDict, cast

from lakedex._advice import Advice, QueryEstimate, SkippedQuery, recommendation_of
from lakedex._arguments import (
    Columns,
    Duration,
    Parameters,
    Queries,
    Query,
    checked_text,
    column_list,
    parameter_struct,
    query_text,
    seconds,
    sketch_map,
    workload_texts,
)
from lakedex._errors import UnsupportedError, UsageError, translated_errors
from lakedex._extension import load
from lakedex._interrupt import interruptibly
from lakedex._readers.table import TableReader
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
    MatchingFile,
    R,
    Reason,
    TimedChange,
    Verification,
)
from lakedex._sources import Source, source_as_loaded, source_text

if TYPE_CHECKING:
    import polars as pl
    import pyarrow as pa
    from duckdb import DuckDBPyConnection
    from pyiceberg.expressions import BooleanExpression
    from pyspark.sql import SparkSession
    from typing_extensions import Unpack


class _WhatIfOptions(TypedDict, total=False):
    name: str | None
    kind: str | None
    layout: str | None
    buckets: int | None
    false_positive_rate: float | None
    format: str | None
    partitions: str | None


@contextmanager
def _needing(call: str, extra: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise UnsupportedError(f"{call} needs {error.name}. Run: pip install {extra} pyarrow") from error


class Client:
    """The calls of `Lakedex`, as DuckDB answers them."""

    def __init__(self, con: DuckDBPyConnection | SparkSession) -> None:
        self._con = load(cast("DuckDBPyConnection", con))

    def enable(self) -> None:
        """Lets this connection's queries use indexes, as they do at first."""
        self._fetch("SET lakedex_enabled = true", [])

    def disable(self) -> None:
        """Makes this connection's queries read their tables."""
        self._fetch("SET lakedex_enabled = false", [])

    def create_index(
        self,
        name: str,
        source: Source,
        keys: Columns | None = None,
        include: Columns | None = None,
        *,
        kind: str | None = None,
        text: Columns | None = None,
        layout: str | None = None,
        buckets: int | None = None,
        sketches: Mapping[str, Columns] | None = None,
        false_positive_rate: float | None = None,
        format: str | None = None,
        options: Mapping[str, object] | None = None,
        partitions: str | None = None,
        if_not_exists: bool = False,
        replace: bool = False,
    ) -> Change:
        """Indexes the table at `source` by `keys`, and stores the columns of `include` beside them.

        `source` is a path, a URL, `catalog.namespace.table`, or a table of PyIceberg or delta-rs.
        Columns are written as in SQL. `partitions` is a SQL predicate: only matching files are covered.
        `layout` is `sorted`, `hash` or `zorder`. A `skipping` index has no keys, but `sketches`: for each column
        `minmax`, `bloom` or `values`, or a list of them.
        A `search` index finds any value within each of its `keys`, and any substring of its `text` columns.
        `options` are those of DuckDB's `read_csv` or `read_json`.
        `replace` swaps an index of the same name atomically.
        """
        return self._one(
            Change,
            "create_index",
            name,
            self._table(source),
            keys=column_list("keys", keys),
            include=column_list("include", include),
            text=column_list("text", text),
            kind=kind,
            layout=layout,
            buckets=buckets,
            sketches=sketch_map(sketches),
            false_positive_rate=false_positive_rate,
            format=format,
            options=dict(options) if options else None,
            partitions=partitions,
            if_not_exists=if_not_exists,
            replace=replace,
        )

    def indexes(self, source: Source | None = None) -> Listing[IndexInfo]:
        """The home's indexes, or those of one table, deleted ones included."""
        return self._index_records(source)

    def _index_records(self, source: Source | None) -> Listing[IndexInfo]:
        return self._all(IndexInfo, "indexes", source=self._source(source))

    def describe_index(self, name: str) -> IndexDescription:
        """An index's definition and size, and how far the table has moved on."""
        return self._one(IndexDescription, "describe_index", name)

    def history(self, name: str) -> Listing[IndexVersion]:
        """Every version of an index, oldest first."""
        return self._all(IndexVersion, "history", name)

    def status(
        self,
        name: str | None = None,
        *,
        source: Source | None = None,
        max_uncovered: float | None = None,
        max_age: Duration | None = None,
    ) -> Listing[IndexStatus]:
        """Checks active indexes for damage, and against limits: the table's uncovered share, and the lag in seconds."""
        return self._all(
            IndexStatus,
            "status",
            name=name,
            source=self._source(source),
            max_uncovered=max_uncovered,
            max_age=seconds(max_age),
        )

    def refresh_index(self, name: str, mode: str | None = None, *, source: Source | None = None) -> Change:
        """Catches up with the table: `incremental` (the default), `full` (a rebuild) or `quick` (metadata only).

        `source` says where the table is now.
        """
        return self._one(Change, "refresh_index", name, mode=mode, source=self._source(source))

    def optimize_index(self, name: str, mode: str | None = None) -> Change:
        """Merges runs: the small ones (`quick`, the default) or all (`full`)."""
        return self._one(Change, "optimize_index", name, mode=mode)

    def delete_index(self, name: str) -> Change:
        """Takes an index out of use. Its files stay until `vacuum_index`."""
        return self._one(Change, "delete_index", name)

    def restore_index(self, name: str) -> Change:
        """Undoes `delete_index`."""
        return self._one(Change, "restore_index", name)

    def vacuum_index(
        self, name: str, grace: Duration | None = None, dry_run: bool = False, *, spare_deleted: bool = False
    ) -> Change:
        """Removes a deleted index for good, or an active one's files that fell out of use `grace` seconds ago.

        The grace period is a day unless given. The entries of data files that no longer exist go at once. With
        `spare_deleted`, a deleted index stays restorable until the grace period has passed.
        """
        return self._one(
            Change, "vacuum_index", name, grace=seconds(grace), dry_run=dry_run, spare_deleted=spare_deleted
        )

    def purge_index(self, name: str, dry_run: bool = False) -> Change:
        """Erases the values of rows that the table no longer has from every file of an index, or only counts them."""
        return self._one(Change, "purge_index", name, dry_run=dry_run)

    def purge_table(self, source: Source, dry_run: bool = False) -> Listing[Change]:
        """`purge_index` for each index that was made of a table or in its place, deleted ones included."""
        return self._all(Change, "purge_table", self._table(source), dry_run=dry_run)

    def audit(self, source: Source, where: str) -> Listing[Finding]:
        """For each index that `purge_table` reaches: how many stored entries match the SQL condition, or may."""
        return self._all(Finding, "audit", self._table(source), checked_text("where", where))

    def maintain_index(
        self,
        name: str,
        *,
        max_uncovered: float | None = None,
        max_runs: int | None = None,
        grace: Duration | None = None,
    ) -> Listing[TimedChange]:
        """One round of `lakedex watch`. Returns the actions that changed something.

        It refreshes above an uncovered share of `max_uncovered` (0), optimizes above `max_runs` (8), and vacuums.
        """
        return self._all(
            TimedChange, "maintain_index", name, max_uncovered=max_uncovered, max_runs=max_runs, grace=seconds(grace)
        )

    def verify_index(self, name: str, repair: bool = False) -> Verification:
        """Checks an index's checksums, and its rows against the table. `repair` rebuilds the damaged parts."""
        return self._one(Verification, "verify_index", name, repair=repair)

    def explain(self, query: Query, profile: bool = False, *, parameters: Parameters | None = None) -> Explanation:
        """A query's plan, files and bytes, with and without indexes. `profile` runs it, to count what it reads.

        Of a statement such as CREATE TABLE AS, only the SELECT is planned or run. Several statements get one report.
        A parameter that `parameters` has no value for gets a typical one.
        """
        return self._one(
            Explanation, "explain", self._query(query), profile=profile, parameters=self._values(parameters)
        )

    def why_not(self, query: Query, *, parameters: Parameters | None = None) -> Listing[Reason]:
        """The reason for each index that a query does not use. It takes what `explain` takes."""
        return self._all(Reason, "why_not", self._query(query), parameters=self._values(parameters))

    def what_if(
        self,
        query: Query,
        source: Source,
        keys: Columns | None = None,
        include: Columns | None = None,
        *,
        text: Columns | None = None,
        sketches: Mapping[str, Columns] | None = None,
        options: Mapping[str, object] | None = None,
        parameters: Parameters | None = None,
        **create_options: Unpack[_WhatIfOptions],
    ) -> Forecast:
        """`explain`, as if the table had an index with these arguments of `create_index`. It reads only a sample."""
        for option in create_options.keys() - _WhatIfOptions.__optional_keys__:
            raise UsageError(f"what_if takes the arguments of create_index that define an index, and not {option!r}.")
        return self._one(
            Forecast,
            "what_if",
            self._query(query),
            self._table(source),
            keys=column_list("keys", keys),
            include=column_list("include", include),
            text=column_list("text", text),
            sketches=sketch_map(sketches),
            options=dict(options) if options else None,
            parameters=self._values(parameters),
            **create_options,
        )

    def advise(
        self,
        queries: Queries | None = None,
        budget: float | None = None,
        *,
        engine: str | None = None,
        days: int | None = None,
        parameters: Parameters | None = None,
    ) -> Advice:
        """The indexes to add for `queries`: SQL text, a `.sql` file, or a list. None means those of the last `days`.

        `budget` is in bytes, and holds the tables' present indexes too. By default it is the size of the tables.
        `engine` is where the queries will run: `duckdb` or `spark`.
        `parameters` are for all the queries. A parameter without a value gets a typical one.
        A query that cannot be planned is left out, with a warning, and listed in the result's `skipped`.
        Each of the others is in its `estimates`.
        """
        if budget is not None and (isinstance(budget, bool) or not isinstance(budget, int | float) or budget != budget):
            raise UsageError(f"budget must be a number of bytes, not {budget!r}.")
        limit = None if budget is None else int(max(-1, min(budget, 2**62)))
        advice = self._advise(queries, limit, engine, days, self._values(parameters))
        for query in advice.skipped:
            logging.getLogger("lakedex").warning("The advice leaves out query %d. %s", query.number, query.problem)
        return advice

    def _advise(
        self, queries: Queries | None, budget: int | None, engine: str | None, days: int | None, values: object
    ) -> Advice:
        texts = None if queries is None else workload_texts(queries)
        found = self._fetch(
            "SELECT a FROM system.main.lakedex_advise(queries := ?, budget := ?, engine := ?, days := ?, "
            "parameters := ?, each_query := true) a",
            [texts, budget, engine, days, values],
        )
        rows = [row for (row,) in found]
        skipped = [
            SkippedQuery(row["queries"][0], row["query_texts"][0], row["problem"]) for row in rows if row["problem"]
        ]
        estimates = [
            QueryEstimate(
                row["queries"][0], row["query_texts"][0], row["estimated_speedup"], row["indexes"], row["reason"]
            )
            for row in rows
            if row["indexes"] is not None
        ]

        def options_of(literal: str | None) -> dict[str, object] | None:
            return dict(self._fetch(f"SELECT {literal}", [])[0][0]) if literal else None

        return Advice(
            (recommendation_of(row, options_of(row["options"]), self) for row in rows if row["name"]),
            skipped,
            budget,
            estimates,
        )

    def record_usage(self, on: bool = True) -> None:
        """Starts or stops the local record of this database's scans, for `usage` and `advise`. It holds no values."""
        self._fetch(f"SET lakedex_record_usage = {bool(on)}", [])

    def usage(self, source: Source | None = None, *, days: int | None = None) -> Listing[IndexUsage]:
        """How much each index was used in the last `days` (30), as far as that was recorded."""
        return self._all(IndexUsage, "usage", source=self._source(source), days=days)

    def clear_usage(self) -> None:
        """Removes the record of this home."""
        self._fetch("FROM system.main.lakedex_clear_usage()", [])

    def analyze(
        self,
        source: Source,
        columns: Columns,
        *,
        format: str | None = None,
        options: Mapping[str, object] | None = None,
    ) -> Listing[Analysis]:
        """For each column, how many files a lookup reads without an index. It reads only the table's metadata."""
        return self._all(
            Analysis,
            "analyze",
            self._table(source),
            columns=column_list("columns", columns),
            format=format,
            options=dict(options) if options else None,
        )

    def files(
        self,
        source: Source,
        where: str,
        *,
        snapshot: int | None = None,
        format: str | None = None,
        options: Mapping[str, object] | None = None,
    ) -> list[str]:
        """The paths of the data files that may hold a row that meets the SQL condition.

        Whoever reads them must still apply the condition, and the table's deletes.
        """
        table, loaded = self._as_loaded(source)
        found = self._all(
            MatchingFile,
            "files",
            table,
            checked_text("where", where),
            snapshot=loaded if snapshot is None else snapshot,
            format=format,
            options=dict(options) if options else None,
        )
        return [file.path for file in found]

    def to_polars(self, source: Source, *, snapshot_id: int | None = None) -> pl.LazyFrame:
        """The table as a LazyFrame whose filters, columns and limit reach its indexes."""
        with _needing("to_polars", "polars"):
            from lakedex._readers.for_polars import lazy_frame
        return lazy_frame(self._reader(source, snapshot_id))

    def scan(
        self,
        source: Source,
        row_filter: str | BooleanExpression = "true",
        selected_fields: Sequence[str] = ("*",),
        case_sensitive: bool = True,
        snapshot_id: int | None = None,
        *,
        limit: int | None = None,
    ) -> pa.Table:
        """What PyIceberg's `Table.scan(…).to_arrow()` gives for these arguments, from a table of any format."""
        with _needing("scan", "pyiceberg"):
            from lakedex._readers.for_pyiceberg import scan
        if limit is not None and (isinstance(limit, bool) or not isinstance(limit, int) or limit < 0):
            raise UsageError(f"limit must be a number of rows, not {limit!r}.")
        if not (selected := column_list("selected_fields", selected_fields)):
            raise UsageError("selected_fields must name a column, or '*'.")
        return scan(self._reader(source, snapshot_id), row_filter, selected, case_sensitive, limit)

    def _reader(self, source: Source, snapshot: int | None) -> TableReader:
        table, loaded = self._as_loaded(source)
        return TableReader(self._con, table, loaded if snapshot is None else snapshot)

    def _as_loaded(self, source: Source) -> tuple[str, int | None]:
        return source_as_loaded(self._con, source)

    def _table(self, source: Source) -> str:
        return source_text(self._con, source)

    def _query(self, query: Query) -> str:
        return query_text(query)

    def _values(self, parameters: Parameters | None) -> object:
        return parameter_struct(parameters)

    def _source(self, source: Source | None) -> str | None:
        return None if source is None else self._table(source)

    def _one(self, kind: type[R], function: str, /, *arguments: str, **options: object) -> R:
        (record,) = self._all(kind, function, *arguments, **options)
        return record

    def _all(self, kind: type[R], function: str, /, *arguments: str, **options: object) -> Listing[R]:
        for argument in arguments:
            checked_text("name", argument)  # sources and queries arrive checked
        given = {option: value for option, value in options.items() if value is not None}
        for option, value in given.items():
            if isinstance(value, str):
                checked_text(option, value)
        columns = ", ".join(f'"{field.name}"' for field in fields(kind))
        slots = ", ".join(["?"] * len(arguments) + [f'"{option}" := ?' for option in given])
        # Qualified, so that neither the search path nor a macro of the same name redirects the call.
        sql = f"SELECT {columns} FROM system.main.lakedex_{function}({slots})"
        return Listing(kind, (kind(*row) for row in self._fetch(sql, [*arguments, *given.values()])))

    def _fetch(self, sql: str, parameters: list[object]) -> list[tuple[Any, ...]]:
        with translated_errors():
            return interruptibly(self._con, lambda: self._con.execute(sql, parameters).fetchall())
