"""`lakedex sql`: runs statements, and prints or saves their rows.

DuckDB turns every value into text, JSON or Parquet itself, so that no type needs a Python package.
"""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, TypeVar

from lakedex._errors import Error, UsageError, translated_errors
from lakedex._interrupt import interruptibly
from lakedex.cli import output, rows
from lakedex.cli.files import show_written, sql_argument, staged
from lakedex.cli.session import Session

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection, DuckDBPyRelation, Statement

Result: TypeAlias = "DuckDBPyConnection | DuckDBPyRelation"
T = TypeVar("T")

_TEXT_FORMATS: dict[str, rows.Format] = {
    "table": rows.as_table,
    "csv": rows.as_csv,
    "json": rows.as_json,
    "jsonl": rows.as_json_lines,
}
FORMATS = (*_TEXT_FORMATS, "parquet")
_AS_TEXT = "CAST(COLUMNS(*) AS VARCHAR)"
# to_json would parse a JSON value, and round its long numbers.
_AS_JSON = f"CASE WHEN typeof(COLUMNS(*)) = 'JSON' THEN {_AS_TEXT} ELSE CAST(to_json(COLUMNS(*)) AS VARCHAR) END"
# DuckDB would write these as a double, in UTC, and as 32 bits of milliseconds.
_EXACT_IN_PARQUET = {
    "HUGEINT": "DECIMAL(38, 0)",
    "UHUGEINT": "DECIMAL(38, 0)",
    "TIMETZ": "VARCHAR",
    "INTERVAL": "VARCHAR",
}
_BATCH_ROWS = 10_000
# While rows stream, the failure of one thread may reach the reader only as the interrupt that stopped the others.
_LOST_CAUSE = "The query failed midway, and DuckDB did not keep the cause. To see it, start with: SET threads = 1;"
_NO_ROWS = "The last statement gives no rows to write. The statements have run."


def run_sql(args: Namespace) -> int:
    sql = sql_argument(args)
    *earlier, last = steps = _steps(Session(args, sql), sql)
    if args.output == "-" and args.format in ("table", "json"):
        printed = False
        for step in steps:
            printed |= step.print(args.format, "\n" if printed and args.format == "table" else "")
    elif args.output == "-" and args.format != "parquet":
        _run_unseen(earlier)
        last.print(args.format)
    else:
        with staged(args.output) as file:
            _run_unseen(earlier)
            last.save(args.format, file)
        show_written(args)
    return 0


class _Step:
    """A statement. `text` is None where DuckDB has none, and `label` starts its errors."""

    def __init__(self, session: Session, statement: Statement, text: str | None, label: str) -> None:
        self._session, self._statement, self._text, self._label = session, statement, text, label

    def print(self, format: str, lead: str = "") -> bool:
        """Returns whether it had a result, which follows `lead`."""
        with self._errors():
            if (pieces := self._pieces(format)) is None:
                return False
            for piece in pieces:
                if not output.emit(lead + piece, end=""):
                    break
                lead = ""
        return True

    def save(self, format: str, file: Path) -> None:
        with self._errors():
            if format == "parquet":
                if (relation := self._run(self._relation)) is None:
                    raise UsageError(_NO_ROWS)
                self._run(lambda: _write_parquet(relation, file))
                return
            if (pieces := self._pieces(format)) is None:
                raise UsageError(_NO_ROWS)
            with file.open("w", encoding="utf-8", newline="") as stream:
                stream.writelines(pieces)

    def discard(self) -> bool:
        """Runs it to its end. Returns whether it had rows."""
        with self._errors():
            result = self._run(lambda: self._start(_AS_TEXT))
            return result is not None and sum(map(len, self._batches(result))) > 0

    def _pieces(self, format: str) -> Iterator[str] | None:
        as_text = _AS_JSON if format in ("json", "jsonl") else _AS_TEXT
        if (result := self._run(lambda: self._start(as_text))) is None:
            return None
        is_plan = format == "table" and self._statement.type.name == "EXPLAIN"
        lay_out = rows.as_plan if is_plan else _TEXT_FORMATS[format]
        return lay_out([column[0] for column in result.description], self._batches(result))

    def _start(self, as_text: str) -> Result | None:
        if self._statement.type.name == "SELECT" and self._text:
            # A relation would be bound three times, and iceberg_scan reads the table's manifests each time.
            return self._session.con.execute(f"SELECT {as_text} FROM system.main.query(?)", [self._text])
        relation = self._relation()
        return None if relation is None else relation.project(as_text)

    def _relation(self) -> DuckDBPyRelation | None:
        relation: DuckDBPyRelation | None = self._session.con.sql(self._statement)
        return None if relation is None or self._is_receipt(relation) else relation

    def _is_receipt(self, relation: DuckDBPyRelation) -> bool:
        """DuckDB 2 answers SET, INSERT and the like with a column of its own, where DuckDB 1 gives no result."""
        kind = self._statement.type.name
        if kind in ("SELECT", "MULTI") or "returning" in (self._text or "").lower():
            return False
        return relation.columns == ["Success"] or (relation.columns == ["Count"] and kind not in ("CALL", "EXECUTE"))

    def _batches(self, result: Result) -> rows.Batches:
        # A relation of DuckDB 2 has iter_rows in the place of fetchmany.
        iter_rows = getattr(type(result), "iter_rows", None)
        each_row = None if iter_rows is None else iter_rows(result)

        def fetch() -> list[rows.Row]:
            return result.fetchmany(_BATCH_ROWS) if each_row is None else list(islice(each_row, _BATCH_ROWS))

        while batch := self._run(fetch):
            yield batch

    def _run(self, work: Callable[[], T]) -> T:
        with self._session.progress("sql"):
            return interruptibly(self._session.con, work)

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            with translated_errors():
                yield
        except Error as error:
            message = _LOST_CAUSE if str(error) == "Interrupted!" else error
            raise type(error)(f"{self._label}{message}") from error


def _write_parquet(relation: DuckDBPyRelation, file: Path) -> None:
    import duckdb

    columns = "COLUMNS(*)"
    for lossy, exact in _EXACT_IN_PARQUET.items():
        columns = f"replace_type({columns}, NULL::{lossy}, NULL::{exact})"
    try:
        relation.project(columns).write_parquet(str(file))
    except duckdb.ConversionException as error:
        if "to DECIMAL(38,0)" not in str(error):
            raise
        cause = str(error).splitlines()[0].removeprefix("Conversion Error: ")
        raise UsageError(f"{cause}. Parquet's numbers have 38 digits: cast that column to VARCHAR.") from error


def _run_unseen(steps: list[_Step]) -> None:
    if sum(step.discard() for step in steps):
        output.warn("Only the last statement's rows are written. Those of earlier ones are left out.")


def _steps(session: Session, sql: str) -> list[_Step]:
    import duckdb

    try:
        statements = session.con.extract_statements(sql)
    except duckdb.Error as error:
        # Whole, since it points into the user's own text.
        raise UsageError(str(error).removeprefix("Parser Error: ")) from error
    if not statements:
        raise UsageError("The SQL has no statement. Give it as an argument, with --file, or on stdin.")
    # DuckDB expands a PIVOT into statements without text, and then one whose text is wrong or unreadable.
    texts = [_text_of(statement) for statement in statements]
    is_script = len(texts) - texts.count("") > 1
    steps, number = [], 1
    for statement, text, previous in zip(statements, texts, [None, *texts], strict=False):
        label = f"statement {number}: " if is_script else ""
        if statement.named_parameters and statement.type.name != "PREPARE":
            raise UsageError(f"{label}The SQL has parameters, and this command takes none. Write their values into it.")
        steps.append(_Step(session, statement, None if previous == "" else text, label))
        number += text != ""
    return steps


def _text_of(statement: Statement) -> str | None:
    try:
        return statement.query
    except (IndexError, UnicodeDecodeError):
        return None
