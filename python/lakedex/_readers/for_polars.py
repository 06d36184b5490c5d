"""A table as a Polars LazyFrame."""

from __future__ import annotations

import io
import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl
from polars.io.plugins import register_io_source

from lakedex._readers.sql import Sql, Term, all_of, any_of, as_float32
from lakedex._readers.table import TableReader

_OPERATORS = {"Eq": "=", "EqValidity": "=", "NotEq": "<>", "Lt": "<", "LtEq": "<=", "Gt": ">", "GtEq": ">="}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_TEXT_TESTS = {"StartsWith": "starts_with", "EndsWith": "ends_with"}


def lazy_frame(table: TableReader) -> pl.LazyFrame:
    def read(
        columns: list[str] | None, predicate: pl.Expr | None, rows: int | None, _batch_rows: int | None
    ) -> Iterator[pl.DataFrame]:
        where = None
        if predicate is not None:
            predicate, tree = _without_hints(predicate)
            # Polars counts `rows` before the filter.
            where = _Conditions(table.columns).of(tree) if rows is None else None
        with table.batches(columns or list(table.columns), where, rows) as batches:
            for batch in batches:
                frame = pl.DataFrame(batch)
                yield frame if predicate is None else frame.filter(predicate)

    schema = pl.DataFrame(table.schema(list(table.columns)).empty_table()).schema
    return register_io_source(read, schema=schema, validate_schema=True)


def _without_hints(predicate: pl.Expr) -> tuple[pl.Expr, Any]:
    """Under a sort with a limit, Polars may add a condition that only its optimizer can evaluate. Also gives JSON."""
    tree = json.loads(text := predicate.meta.serialize(format="json"))
    match tree:
        case {"Display": {"fmt_str": str(label)}} if label.startswith("dynamic_pred"):
            return pl.lit(True), None
        case {"BinaryExpr": {"op": "And"}} if "dynamic_pred" in text:
            left, right = (_without_hints(side)[0] for side in predicate.meta.pop())
            return left & right, tree
    return predicate, tree


def _values(tree: Any) -> list[Any] | None:
    """Those of a constant list, or the one of another constant. Nothing if Python cannot hold them exactly."""
    match tree:
        case {"Literal": {"Scalar": {"Float64": value} | {"String": value} | {"Int64": value} | {"Int32": value}}}:
            return [value]  # NaN and the infinities come as None
        case {"Literal": {"Scalar": {"Float32": float(value)}}}:
            return [as_float32(value)]
        case {"Literal": {"Dyn": {"Float": _}}}:
            return None
        case {"Literal": _}:
            return _evaluated(tree)
    return None


def _evaluated(literal: Any) -> list[Any] | None:
    try:
        series = pl.select(pl.Expr.deserialize(io.BytesIO(json.dumps(literal).encode()), format="json")).to_series()
        if series.dtype == pl.List and len(series) == 1 and series[0] is not None:
            series = series[0]
        if (series.dtype == pl.Time or series.dtype == pl.Datetime("ns")) and (series.to_physical() % 1000).any():
            return None
        return list(series.to_arrow().to_pylist())
    except (OverflowError, pl.exceptions.ComputeError):
        return None


def _value(tree: Any) -> Any:
    values = _values(tree)
    return values[0] if values and len(values) == 1 else None


class _Conditions:
    """Translates Polars's serialized expressions. The key "" of `terms` is the element of a list."""

    def __init__(self, terms: Mapping[str, Term]) -> None:
        self._terms = terms

    def of(self, tree: Any) -> Sql | None:
        match tree:
            case {"BinaryExpr": {"op": "And" | "LogicalAnd", "left": left, "right": right}}:
                return all_of([self.of(left), self.of(right)])
            case {"BinaryExpr": {"op": "Or" | "LogicalOr", "left": left, "right": right}}:
                return any_of([self.of(left), self.of(right)])
            case {"BinaryExpr": {"op": name, "left": left, "right": right}} if name in _OPERATORS:
                operator = _OPERATORS[name]
                if term := self._term(left):
                    return term.compared(operator, _value(right))
                term = self._term(right)
                return term.compared(_MIRRORED.get(operator, operator), _value(left)) if term else None
            case {"Function": {"function": {"Boolean": "AllHorizontal"}, "input": inputs}}:
                return all_of(map(self.of, inputs))
            case {"Function": {"function": {"Boolean": "AnyHorizontal"}, "input": inputs}}:
                return any_of([self.of(one) for one in inputs])
            case {"Function": {"function": function, "input": [subject, *arguments]}} if term := self._term(subject):
                return self._test(function, term, arguments)
            case {
                "Eval": {
                    "expr": {"Eval": {"expr": subject, "evaluation": test, "variant": "List"}},
                    "evaluation": {"Function": {"input": ["Element"], "function": {"Boolean": {"Any": _}}}},
                }
            } if term := self._term(subject):
                return self._for_some_element(term, test)
        term = self._term(tree)
        return term.sql if term and term.type.id == "boolean" else None

    def _test(self, function: Any, term: Term, arguments: list[Any]) -> Sql | None:
        match function, arguments:
            case {"Boolean": "IsNull"}, []:
                return Sql.format("{} IS NULL", term.sql)
            case {"Boolean": "IsNotNull"}, []:
                return Sql.format("{} IS NOT NULL", term.sql)
            case {"Boolean": "Not"}, [] if term.type.id == "boolean":
                return Sql.format("NOT {}", term.sql)
            case {"Boolean": {"IsIn": _}}, [listed] if (values := _values(listed)) is not None:
                return term.among(values)
            case {"Boolean": {"IsBetween": _}}, [low, high]:
                return all_of([term.compared(">=", _value(low)), term.compared("<=", _value(high))])
            case {"ListExpr": {"Contains": _}}, [item] if element := term.element(term.sql):
                values = element.constants([_value(item)])
                return Sql.format("list_contains({}, {})", term.sql, Sql.constant(values[0])) if values else None
            case {"StringExpr": test}, [texts] if str(term.type) == "VARCHAR":
                return any_of([_text_test(test, term, text) for text in _values(texts) or []])
        return None

    def _for_some_element(self, term: Term, test: Any) -> Sql | None:
        name = Sql(f"element_{len(self._terms)}")
        element = term.element(name)
        inner = _Conditions({**self._terms, name.text: element, "": element}).of(test) if element else None
        return inner and Sql.format("len(list_filter({}, lambda {}: {})) > 0", term.sql, name, inner)

    def _term(self, tree: Any) -> Term | None:
        match tree:
            case "Element":
                return self._terms.get("")
            case {"Column": str(name)}:
                return self._terms.get(name)
            case {"Cast": {"expr": inner, "dtype": {"Literal": "Int64"}}} if term := self._term(inner):
                return term if term.type.id in ("tinyint", "smallint", "integer") else None
            case {"Function": {"function": function, "input": [subject, *arguments]}} if term := self._term(subject):
                return _part(function, term, arguments)
        return None


def _part(function: Any, term: Term, arguments: list[Any]) -> Term | None:
    match function, arguments:
        case {"StructExpr": {"FieldByName": str(name)}}, []:
            return term.child(name)
        case {"ListExpr": {"Get": _}}, [place] if isinstance(index := _value(place), int):
            return term.element(Sql.format(f"({{}})[{index + 1 if index >= 0 else index}]", term.sql))
    return None


def _text_test(test: Any, term: Term, text: Any) -> Sql | None:
    match test:
        case _ if not isinstance(text, str):
            return None
        case str(name) if name in _TEXT_TESTS:
            return Sql.format(f"{_TEXT_TESTS[name]}({{}}, {{}})", term.sql, Sql.constant(text))
        case {"Contains": {"literal": True}} | {"ContainsAny": {"ascii_case_insensitive": False}}:
            return Sql.format("contains({}, {})", term.sql, Sql.constant(text))
        case {"Contains": _} if _is_plain_pattern(text):
            return Sql.format("regexp_matches({}, {})", term.sql, Sql.constant(text))
    return None


def _is_plain_pattern(pattern: str) -> bool:
    """Whether Rust and RE2 read it alike. They differ in classes, such as \\d, and in what they refuse."""
    atom = r"(?:[\w @/:,;=<>!%'\"#&~-]|\\[.*+?()\[\]{}|^$\\]|\.)[*+?]?"
    branch = rf"\^?(?:{atom})*\$?"
    return pattern.isascii() and re.fullmatch(rf"(?:\(\?i\))?{branch}(?:\|{branch})*", pattern) is not None
