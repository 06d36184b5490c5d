"""An index's rows go to Arrow, pandas and Polars through DuckDB's own calls, and to threads through cursors."""

from concurrent.futures import ThreadPoolExecutor

import pytest

import lakedex
from support import hidden

IDS = [7, 8, 250]
EXPECTED = [{"id": id, "name": f"name-{id}", "amount": id * 1.5} for id in IDS]
LIBRARIES = {
    "pyarrow": (lambda result: result.to_arrow_table().to_pylist(), "table"),
    "pandas": (lambda result: result.df().to_dict("records"), "DataFrame"),
    "polars": (lambda result: result.pl().to_dicts(), "DataFrame"),
}


@pytest.fixture
def con(home, indexed):
    """Only the index can answer, since the table's data files are away."""
    with (
        lakedex.connect(home=home, config={"autoinstall_known_extensions": False}) as opened,
        hidden(*(file.path for file in indexed.data_files)),
    ):
        opened.execute("SET GLOBAL lakedex_force = true")
        yield opened.execute(f"CREATE VIEW people AS SELECT id, name, amount FROM {indexed.scan()}")


@pytest.mark.parametrize("library", LIBRARIES)
def test_rows_go_out_and_keys_come_in(con, library):
    records, frame = LIBRARIES[library]
    con.register("wanted", getattr(pytest.importorskip(library), frame)({"id": IDS}))
    assert records(con.sql("FROM people WHERE id IN (7, 8, 250) ORDER BY id")) == EXPECTED
    assert records(con.sql("FROM people WHERE id = ?", params=[7])) == EXPECTED[:1]
    assert records(con.sql("FROM people JOIN wanted USING (id) ORDER BY id")) == EXPECTED
    assert records(con.sql("SELECT name, coverage FROM lakedex_indexes()")) == [{"name": "i", "coverage": 1}]


def test_arrow_batches_stream(con):
    batches = list(con.sql("SELECT id FROM people WHERE id < 250").to_arrow_reader(100))
    assert [len(batch) for batch in batches] == [100, 100, 50]
    assert sorted(id for batch in batches for id in batch["id"].to_pylist()) == list(range(250))


def test_each_thread_has_a_cursor(con):
    def look_up(id):
        with con.cursor() as cursor:
            names = [index.name for index in lakedex.Lakedex(cursor).indexes()]
            return names, cursor.execute("SELECT name FROM people WHERE id = ?", [id]).fetchall()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(look_up, range(20))) == [(["i"], [(f"name-{id}",)]) for id in range(20)]
