"""A database with lakedex, driven through SQL, and the assertion that most tests end in."""

import re
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import ANY

from .connections import connect, literal, load_official
from .folders import files_under


def fetch(con, sql, parameters=None, ordered=False):
    """Names and types, and rows as text, in which NaN equals NaN and -0.0 differs from 0.0."""
    result = con.execute(sql, parameters)
    columns = [(column[0], str(column[1])) for column in result.description]
    rows = [repr(row) for row in result.fetchall()]
    return SimpleNamespace(columns=columns, rows=rows if ordered else sorted(rows))


class Lake:
    def __init__(self, home, plain, con=None, **config):
        self.home, self.plain = home if "://" in str(home) else Path(home), plain
        self.con = con or connect(home, **config)
        self.con.execute("CALL enable_logging(level := 'warning', storage := 'memory', storage_buffer_size := 0)")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.con.close()

    def reopened(self, **config):
        """Another database on the same home, with nothing cached."""
        return Lake(self.home, self.plain, **config)

    def with_official(self):
        load_official(self.con)
        return self

    # The assertion

    def check(self, table, where, select="*", **expectations):
        return self.check_query(table, f"SELECT {select} FROM @t WHERE {where}", **expectations)

    def check_query(
        self, table, sql, uses="i", count=None, reads=None, snapshot=None, scan=None, parameters=None, ordered=False
    ):
        """Asserts that a query gives the model's names, types and rows, with indexes and without, and which it uses.

        table: what `@t` stands for in `sql`; or a dict of tables, by their names after the `@`.
        uses: an index's name, several, None for no index, or ANY.
        count: the number of rows. If not given, there must be some, so that no check passes for being empty.
        reads: the data files that the query reads besides the index, or their number.
        scan: the SQL that reads the table, if not `lakedex_scan` at `snapshot`.
        """
        tables = table if isinstance(table, dict) else {"t": table}
        for name, each in tables.items():
            self.plain.register("model_rows", each.rows(snapshot))
            self.plain.execute(f"CREATE OR REPLACE TABLE model_{name} AS FROM model_rows")
        expected = fetch(self.plain, re.sub(r"@(\w+)", r"model_\1", sql), parameters, ordered)
        assert expected.rows if count is None else len(expected.rows) == count, f"the model disagrees on {sql}"
        query = re.sub(r"@(\w+)", lambda found: scan or tables[found[1]].scan(snapshot), sql)
        return self.check_answer(query, expected, uses, reads, parameters, ordered)

    def check_answer(self, query, expected, uses="i", reads=None, parameters=None, ordered=False):
        """`check_query` for an answer that `fetch` got elsewhere. Without parameters, returns the explanation."""
        actual = fetch(self.con, query, parameters, ordered)
        assert actual.rows == expected.rows, query
        assert actual.columns == expected.columns, query
        self.set(enabled=False)
        try:
            unindexed = fetch(self.con, query, parameters, ordered)
        finally:
            self.set(enabled=True)
        assert unindexed.rows == expected.rows, f"without indexes: {query}"
        assert unindexed.columns == expected.columns, f"without indexes: {query}"

        names = uses if uses is ANY else sorted([uses] if isinstance(uses, str) else uses or [])
        if parameters is not None:
            assert self.indexes_run(query, parameters) == names, query
            return None
        plan = self.explain(query)
        assert sorted(plan.indexes_used) == names, f"{query}\n{self.why_not(query)}"
        if isinstance(reads, int):
            assert len(plan.data_files) == reads, query
        elif reads is not None:
            assert sorted(plan.data_files) == sorted(str(file.path) for file in reads), query
        return plan

    def indexes_run(self, query, parameters=None):
        """The indexes that an actual execution used."""
        profile = self.con.execute(f"EXPLAIN ANALYZE {query}", parameters).fetchone()[1]
        return sorted(
            {name for names in re.findall(r"Index: ([\w, ]+)", profile) for name in re.findall(r"\w+", names)}
        )

    # The SQL surface

    def call(self, function, *arguments, **named):
        """The rows of `lakedex_<function>`, as records."""
        slots = ["?"] * len(arguments) + [f'"{name}" := ?' for name in named]
        values = [_source(value) for value in (*arguments, *named.values())]
        result = self.con.execute(f"FROM lakedex_{function}({', '.join(slots)})", values)
        names = [column[0] for column in result.description]
        return [SimpleNamespace(**dict(zip(names, row, strict=True))) for row in result.fetchall()]

    def one(self, function, *arguments, **named):
        (record,) = self.call(function, *arguments, **named)
        return record

    def set(self, **settings):
        for name, value in settings.items():
            text = literal(value) if isinstance(value, str | Path) else repr(value)
            self.con.execute(f"SET lakedex_{name} = {text}")

    def create(self, name, source, keys, include=None, **options):
        return self.one("create_index", name, source, keys=keys, include=include, **options)

    def sketch(self, name, source, sketches, **options):
        return self.one("create_index", name, source, kind="skipping", sketches=sketches, **options)

    def search(self, name, source, keys=None, text=None, **options):
        return self.one("create_index", name, source, kind="search", keys=keys, text=text, **options)

    def refresh(self, name="i", **options):
        return self.one("refresh_index", name, **options)

    def optimize(self, name="i", **options):
        return self.one("optimize_index", name, **options)

    def delete(self, name="i"):
        return self.one("delete_index", name)

    def restore(self, name="i"):
        return self.one("restore_index", name)

    def vacuum(self, name="i", **options):
        return self.one("vacuum_index", name, **options)

    def purge(self, name="i", **options):
        return self.one("purge_index", name, **options)

    def verify(self, name="i", **options):
        return self.one("verify_index", name, **options)

    def describe(self, name="i"):
        return self.one("describe_index", name)

    def history(self, name="i"):
        return self.call("history", name)

    def indexes(self, **options):
        return self.call("indexes", **options)

    def explain(self, query, **options):
        return self.one("explain", query, **options)

    def why_not(self, query):
        return {reason.index: reason.code for reason in self.call("why_not", query)}

    def warnings(self):
        return [row[0] for row in self.con.execute("SELECT message FROM duckdb_logs ORDER BY timestamp").fetchall()]

    # The index on disk

    def folder(self, name="i"):
        return Path(self.describe(name).location)

    def leaves(self, name="i"):
        """Every leaf in the index's folder, in use or not."""
        return list(files_under(self.folder(name), "*.parquet"))


def _source(value):
    if hasattr(value, "source"):
        return str(value.source)
    return str(value) if isinstance(value, Path) else value
