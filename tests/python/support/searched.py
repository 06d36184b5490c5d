"""Files that DuckDB writes, with a search index, queried through an unchanged read_parquet."""

from .connections import literal
from .lake import fetch


class Searched:
    def __init__(self, lake, folder, rows, files=4, **columns):
        """`rows` is a query with the column `id`. Even the smallest file is fetched from, so a missed row shows."""
        self.lake, self.scan = lake, f"read_parquet({literal(folder / '*.parquet')})"
        folder.mkdir()
        for file in range(files):
            lake.plain.execute(
                f"COPY (FROM ({rows}) WHERE id % {files} = {file}) TO {literal(folder / f'{file}.parquet')}"
            )
        lake.search("i", folder / "*.parquet", **columns)
        lake.set(force=True)

    def check(self, sql, uses="i", may_be_empty=False):
        """Compares with DuckDB alone. `sql` is a condition, or a query of `@t`."""
        query = (sql if "@t" in sql else f"SELECT id FROM @t WHERE {sql}").replace("@t", self.scan)
        expected = fetch(self.lake.plain, query)
        assert expected.rows or may_be_empty, f"no row matches {sql}"
        return self.lake.check_answer(query, expected, uses)

    def why_not(self, where):
        return self.lake.why_not(f"FROM {self.scan} WHERE {where}")
