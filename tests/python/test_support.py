"""The test writers and their model agree with two readers that are not ours."""

import pytest

from support import fetch, load_official, people, plain_connection, spread


@pytest.fixture(scope="module")
def official():
    with load_official(plain_connection()) as con:
        yield con


def assert_readers_agree(official, table, pyiceberg=True):
    official.register("model", table.rows())
    assert fetch(official, f"FROM {table.official_scan()}") == fetch(official, "FROM model")
    if pyiceberg:
        official.register("theirs", table.iceberg.scan().to_arrow())
        assert fetch(official, "FROM theirs").rows == fetch(official, "FROM model").rows


@pytest.mark.parametrize("partition_by", [None, {"city": "identity", "id": "bucket[2]"}], ids=["flat", "partitioned"])
@pytest.mark.parametrize(
    ("version", "how"), [(1, "copy"), (2, "copy"), (2, "position"), (2, "equality"), (3, "position"), (3, "equality")]
)
@pytest.mark.official
def test_other_readers_see_the_rows_of_the_model(official, new_table, partition_by, version, how):
    table = new_table(partition_by=partition_by, version=version)
    table.append(*map(people, spread(range(30), 2)))
    table.delete("id", range(0, 30, 4), how)
    table.append(people([4, 31]))
    table.delete("id", [1, 2], how)
    assert table.rows().num_rows == 22
    assert_readers_agree(official, table, pyiceberg=how != "equality")

    table.compact(table.data_files[:1])
    table.rewrite_manifests()
    table.rename_column("name", "label")
    table.add_column("extra", "int")
    assert table.rows().num_rows == 22
    assert_readers_agree(official, table, pyiceberg=how != "equality")
