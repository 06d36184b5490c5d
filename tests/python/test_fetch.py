"""Rows that an index points to, read from data files."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.other_tables import Files


@pytest.mark.parametrize("threads", [1, 4])
def test_rows_are_fetched_from_anywhere_in_a_large_row_group(lake, tmp_path, threads):
    count = 60_000
    ids = [n * 7919 % count for n in range(count)]
    rows = {"id": ids, "text": [f"{n**3:x}" if n % 5 else None for n in ids], "list": [[n] * (n % 3) for n in ids]}
    table = Files(tmp_path / "table")
    path = table.write("one", pa.table(rows | {"pair": [{"a": n, "b": str(n)} for n in ids]}))
    pq.write_table(table.rows(), path, row_group_size=count // 2, data_page_size=20_000)
    lake.create("i", table, ["id"])
    lake.con.execute(f"SET threads = {threads}")
    lake.set(force=True)
    for positions in ([0], [1], [2048], [29_999, 30_000], [45_678, 45_679, 59_999]):
        keys = ", ".join(str(ids[position]) for position in positions)
        lake.check(table, f"id IN ({keys})", count=len(positions), reads=1)
        found = lake.con.execute(f"SELECT file_row_number, * FROM {table.scan()} WHERE id IN ({keys})").fetchall()
        assert sorted(row[0] for row in found) == positions
