"""Tables and the home on the emulators of Azure and Google Cloud, shared with DuckDB."""

import uuid

import pytest

import lakedex
from support import connect, load_official
from support.clouds import Azure, Gcs, started
from testbed import azurite, gcs

AZURE_HOST = f"{azurite.ACCOUNT}.dfs.core.windows.net"
WAREHOUSES = {"az": f"abfs://{azurite.CONTAINER}@{AZURE_HOST}/tables", "gs": f"gs://{gcs.BUCKET}/tables"}


@pytest.fixture(scope="module")
def servers(sessions, tmp_path_factory):
    with started("az", tmp_path_factory.mktemp("az")) as azure, started("gs", tmp_path_factory.mktemp("gs")) as google:
        yield azure, google
        sessions.stop()


@pytest.fixture
def settings(servers):
    azure, google = servers
    hadoop = {
        f"azure.account.key.{AZURE_HOST}": azurite.KEY,
        "azure.abfs.endpoint": f"127.0.0.1:{azure.port}",
        "azure.always.use.https": "false",
        "azure.account.hns.enabled": "false",
        "azure.fns.account.service.type": "BLOB",  # Azurite has no other
        "gs.operation.move.enable": "false",
        "gs.hierarchical.namespace.folders.enable": "false",
        "gs.impl": "com.google.cloud.hadoop.fs.gcs.GoogleHadoopFileSystem",
        "gs.storage.root.url": f"{google.url}/",
        "gs.auth.type": "UNAUTHENTICATED",
        "gs.client.type": "HTTP_API_CLIENT",
    }
    catalogs = {
        f"sql.catalog.{name}{option}": value
        for name, warehouse in WAREHOUSES.items()
        for option, value in {
            "": "org.apache.iceberg.spark.SparkCatalog",
            ".type": "hadoop",
            ".warehouse": warehouse,
        }.items()
    }
    return {f"hadoop.fs.{name}": value for name, value in hadoop.items()} | catalogs


@pytest.fixture
def cloud(name, servers):
    return Azure(servers[0]) if name == "az" else Gcs(servers[1])


@pytest.fixture
def home(cloud):
    return f"{cloud.root}/{uuid.uuid4().hex}"


@pytest.mark.parametrize("name", WAREHOUSES)
def test_iceberg_life_cycle(lake, cloud, home, name):
    table = lake.table("iceberg-v2-deletes", catalog=name)
    query = f"SELECT name FROM {table} WHERE id IN (1, 2)"
    lake.dex.create_index("i", table, "id", "name")
    with pytest.raises(lakedex.UsageError, match="exists"):
        lake.dex.create_index("i", table, "id")
    lake.sql(f"UPDATE {table} SET name = 'updated' WHERE id = 1")
    expected = [("updated",), ("name-2",)]
    assert "data files: 1" in lake.check(query, "i", expected=expected)
    with load_official(connect(home), (cloud.extension,)) as con:
        duck = lakedex.Lakedex(con.execute(cloud.secret_sql(cloud.port)))
        assert duck.refresh_index("i", source=f"{WAREHOUSES[name]}/db/{table.split('.')[-1]}").files == 1
        assert lake.dex.optimize_index("i", "full").changed
        assert "data files: 0" in lake.check(query, "i", expected=expected)
        assert len(lake.dex.files(table, "id = 2")) == 1
        assert duck.verify_index("i").problems == []
        lake.dex.delete_index("i")
        assert lake.dex.vacuum_index("i").files > 0
        assert duck.indexes() == lake.warnings() == []
