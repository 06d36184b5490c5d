"""lakedex refuses a DuckLake's tables, and leaves DuckDB's queries on them alone."""

import duckdb
import pytest

from support import literal, load_official

pytestmark = pytest.mark.official


@pytest.fixture
def catalog(lake, tmp_path):
    path = tmp_path / "meta.ducklake"
    load_official(lake.con, ("ducklake",))
    lake.con.execute(f"ATTACH {literal(f'ducklake:{path}')} AS dl (DATA_PATH {literal(tmp_path / 'data')})")
    lake.con.execute("CREATE TABLE dl.t AS SELECT range AS id FROM range(1000); DELETE FROM dl.t WHERE id = 7")
    return path


@pytest.mark.parametrize(
    "source",
    [
        "dl.t",
        "dl.main.t",
        "{0}",
        "ducklake:{0}",
        "ducklake:postgres:password=hush",
        "DuckLake:postgres:password=hush",
        "{1}",
        "{1}/main/t/*.parquet",
    ],
)
def test_by_name_path_or_folder(lake, catalog, source):
    source = source.format(catalog, catalog.parent / "data")
    for call in ("lakedex_create_index('i', ?, keys := ['id'])", "lakedex_scan(?)"):
        with pytest.raises(duckdb.NotImplementedException, match=r"DuckLake.*ducklake extension") as raised:
            lake.con.execute(f"FROM {call}", [source])
        assert "hush" not in str(raised.value)


def test_an_index_of_its_bare_files_does_not_serve_the_table(lake, catalog):
    lake.create("i", catalog.parent / "data/main/t", ["id"], format="parquet")
    lake.set(force=True)
    assert lake.con.execute("SELECT id FROM dl.t WHERE id IN (7, 8)").fetchall() == [(8,)]
