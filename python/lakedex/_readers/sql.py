"""Pieces of SQL whose constants are parameters. None stands for a condition that admits every row."""

from __future__ import annotations

import ctypes
import re
import uuid
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

_COMPARABLE = re.compile(
    r"U?(TINY|SMALL|BIG)INT|U?INTEGER|DECIMAL.*|FLOAT|DOUBLE|BOOLEAN|VARCHAR|BLOB|UUID|DATE|TIME|TIMESTAMP.*"
)


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def as_float32(number: float) -> float:
    """The libraries round a literal to a FLOAT column's type, where DuckDB would widen the column."""
    return ctypes.c_float(number).value


@dataclass(frozen=True)
class Sql:
    text: str
    values: list[object] = field(default_factory=list)

    @classmethod
    def format(cls, template: str, *parts: Sql) -> Sql:
        return cls(template.format(*(part.text for part in parts)), [value for part in parts for value in part.values])

    @classmethod
    def constant(cls, value: object) -> Sql:
        return cls("?", [value])


@dataclass(frozen=True)
class Term:
    """A column, or a value within one, and its type in DuckDB."""

    sql: Sql
    type: Any

    def child(self, name: str) -> Term | None:
        """A struct's field."""
        child = dict(self.type.children).get(name) if self.type.id == "struct" else None
        return None if child is None else Term(Sql.format("({}).{}", self.sql, Sql(identifier(name))), child)

    def element(self, sql: Sql) -> Term | None:
        """A list's element, which `sql` gives."""
        return Term(sql, self.type.children[0][1]) if self.type.id == "list" else None

    def compared(self, operator: str, value: object) -> Sql | None:
        constants = self.constants([value])
        return Sql.format(f"{{}} {operator} {{}}", self.sql, Sql.constant(constants[0])) if constants else None

    def among(self, values: Sequence[object]) -> Sql | None:
        """It admits NULL if that is among the values."""
        if (constants := self.constants([value for value in values if value is not None])) is None:
            return None
        listed = Sql.format("{} IN {}", self.sql, Sql.constant(constants)) if constants else Sql("false")
        return Sql.format("({} OR {} IS NULL)", listed, self.sql) if len(constants) < len(values) else listed

    def constants(self, values: list[Any]) -> list[object] | None:
        """Nothing unless DuckDB compares the term with them as the libraries do."""
        if not _COMPARABLE.fullmatch(str(self.type)):
            return None
        # DuckDB takes a NaN within a list for NULL.
        if any(value is None or value != value for value in values):
            return None
        if self.type.id != "uuid":
            return values
        if any(isinstance(value, bytes) and len(value) != 16 for value in values):
            return None
        return [uuid.UUID(bytes=value) if isinstance(value, bytes) else value for value in values]


def all_of(parts: Iterable[Sql | None]) -> Sql | None:
    known = [part for part in parts if part]
    return Sql.format(f"({' AND '.join(['{}'] * len(known))})", *known) if known else None


def any_of(parts: Sequence[Sql | None]) -> Sql | None:
    known = [part for part in parts if part]
    return Sql.format(f"({' OR '.join(['{}'] * len(known))})", *known) if known and known == list(parts) else None
