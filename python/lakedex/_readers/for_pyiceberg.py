"""A table as PyIceberg's scan gives it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import timezone
from typing import Any

import pyarrow as pa
from pyiceberg import expressions as iceberg
from pyiceberg import types
from pyiceberg.expressions import BooleanExpression, parser
from pyiceberg.expressions.visitors import bind, translate_column_names
from pyiceberg.io.pyarrow import _pyarrow_to_schema_without_ids, expression_to_pyarrow, schema_to_pyarrow
from pyiceberg.schema import Schema, assign_fresh_schema_ids
from pyiceberg.utils import datetime as times
from pyparsing import ParseException

from lakedex._errors import UsageError
from lakedex._readers.sql import Sql, Term, all_of, any_of, as_float32
from lakedex._readers.table import TableReader

_OPERATORS = {
    iceberg.BoundEqualTo: "=",
    iceberg.BoundNotEqualTo: "<>",
    iceberg.BoundLessThan: "<",
    iceberg.BoundLessThanOrEqual: "<=",
    iceberg.BoundGreaterThan: ">",
    iceberg.BoundGreaterThanOrEqual: ">=",
}
_FROM_LITERAL: dict[type, Callable[[Any], object]] = {
    types.FloatType: as_float32,
    types.DateType: times.days_to_date,
    types.TimeType: times.micros_to_time,
    types.TimestampType: times.micros_to_timestamp,
    types.TimestamptzType: lambda micros: times.micros_to_timestamp(micros).replace(tzinfo=timezone.utc),
}


def scan(
    table: TableReader,
    row_filter: str | BooleanExpression,
    selected_fields: Sequence[str],
    case_sensitive: bool,
    limit: int | None,
) -> pa.Table:
    def columns_of(names: Iterable[str]) -> list[str]:
        """Those that have these fields, in the table's order."""
        paths = [f"{name if case_sensitive else name.lower()}." for name in names]
        starts = {column: f"{column if case_sensitive else column.lower()}." for column in table.columns}
        return [column for column, start in starts.items() if any(path.startswith(start) for path in paths)]

    selects_all = "*" in selected_fields
    try:
        unbound = parser.parse(row_filter) if isinstance(row_filter, str) else row_filter
        named = columns_of([*_names_in(unbound), *(() if selects_all else selected_fields)])
        empty = table.schema(named).empty_table() if named else pa.table({})
        schema = _iceberg_schema(_with_uuids(table, empty))
        bound = bind(schema, unbound, case_sensitive)
        selection = None if selects_all else schema.select(*selected_fields, case_sensitive=case_sensitive)
    except (ParseException, TypeError, ValueError) as error:
        raise UsageError(f"Check row_filter and selected_fields against the table's columns: {error}") from error
    # Arrow cannot compare UUIDs, so the filter sees their bytes.
    as_read = _iceberg_schema(empty)
    test = expression_to_pyarrow(bind(as_read, translate_column_names(bound, as_read), True), as_read)
    where = _Conditions(table, schema).of(bound)
    columns = list(table.columns) if selects_all else named

    def read(most: int | None) -> tuple[pa.Table, int]:
        with table.batches(columns, where, most) as batches:
            kept, admitted = [batches.schema.empty_table()], 0
            for batch in batches:
                admitted += len(batch)
                kept.append(pa.table(batch).filter(test))
                if limit is not None and sum(map(len, kept)) >= limit:
                    break
        return _with_uuids(table, pa.concat_tables(kept)[:limit]), admitted

    rows, admitted = read(limit)
    if limit is not None and len(rows) < limit == admitted:  # the SQL has admitted too much
        rows, _ = read(None)
    return rows if selection is None else _selected(rows, selection)


def _names_in(expression: Any) -> Iterator[str]:
    if not isinstance(expression, BooleanExpression):
        raise TypeError(f"a filter is a string or an expression of PyIceberg, not {type(expression).__name__}")
    if isinstance(expression, iceberg.UnboundPredicate) and isinstance(expression.term, iceberg.Reference):
        yield expression.term.name
    for part in ("left", "right", "child"):
        if hasattr(expression, part):
            yield from _names_in(getattr(expression, part))


def _with_uuids(table: TableReader, rows: pa.Table) -> pa.Table:
    for place, name in enumerate(rows.column_names):
        if table.columns[name].type.id == "uuid":
            rows = rows.set_column(place, name, rows[place].cast(pa.binary(16)).cast(pa.uuid()))
    return rows


def _iceberg_schema(rows: pa.Table) -> Schema:
    return assign_fresh_schema_ids(_pyarrow_to_schema_without_ids(rows.schema, format_version=3))


def _selected(rows: pa.Table, selection: Schema) -> pa.Table:
    """A cast drops the other fields of a struct."""
    fields = schema_to_pyarrow(selection, include_field_ids=False)
    is_pruned = {field.name: pa.types.is_struct(field.type) for field in fields}
    return pa.table({f.name: rows[f.name].cast(f.type) if is_pruned[f.name] else rows[f.name] for f in fields})


class _Conditions:
    def __init__(self, table: TableReader, schema: Schema) -> None:
        self._table, self._schema = table, schema

    def of(self, test: Any, is_negated: bool = False) -> Sql | None:
        if isinstance(test, iceberg.Not):
            return self.of(test.child, not is_negated)
        if isinstance(test, iceberg.And | iceberg.Or):
            parts = [self.of(test.left, is_negated), self.of(test.right, is_negated)]
            return all_of(parts) if isinstance(test, iceberg.And) != is_negated else any_of(parts)
        test = ~test if is_negated else test
        if isinstance(test, iceberg.AlwaysFalse):
            return Sql("false")
        term = self._term(test.term.ref().field.field_id) if isinstance(test, iceberg.BoundPredicate) else None
        # In Arrow NaN fails every comparison, and so passes its negation.
        if term is None or (is_negated and term.type.id in ("float", "double")):
            return None
        try:
            return self._test(test, term)
        except OverflowError:  # a time beyond Python's
            return None

    def _test(self, test: Any, term: Term) -> Sql | None:
        kind = test.term.ref().field.field_type
        if isinstance(test, iceberg.BoundIsNull | iceberg.BoundNotNull):
            return Sql.format(f"{{}} IS {'NULL' if isinstance(test, iceberg.BoundIsNull) else 'NOT NULL'}", term.sql)
        if isinstance(kind, types.TimestampNanoType | types.TimestamptzNanoType):
            return None
        value_of: Callable[[Any], object] = _FROM_LITERAL.get(type(kind), lambda value: value)
        if isinstance(test, iceberg.BoundIn):
            return term.among([value_of(literal.value) for literal in test.literals])
        if isinstance(test, iceberg.BoundStartsWith) and str(term.type) == "VARCHAR":
            return Sql.format("starts_with({}, {})", term.sql, Sql.constant(test.literal.value))
        return term.compared(_OPERATORS[type(test)], value_of(test.literal.value)) if type(test) in _OPERATORS else None

    def _term(self, field_id: int) -> Term | None:
        accessor: Any = self._schema.accessor_for_field(field_id)
        field: Any = self._schema.fields[accessor.position]
        term: Term | None = self._table.columns[field.name]
        while term and (accessor := accessor.inner):
            field = field.field_type.fields[accessor.position]
            term = term.child(field.name)
        return term
