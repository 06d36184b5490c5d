"""The docs' examples that need a bucket or a catalog, with the test server in the place of the cloud."""

import re

import pyarrow as pa
import pytest
from pyiceberg.catalog import load_catalog

from support.bucket import MirroredTable
from support.examples import ON_S3, Reader, events, replaced, runnable, write_tables
from testbed.proxy import Proxy
from testbed.seaweed import WAREHOUSE, secret_sql

CATALOG = "https://catalog.example.com"
CLOUD_SECRET = "CREATE SECRET (TYPE s3, PROVIDER credential_chain, REFRESH auto)"


@pytest.fixture(scope="module")
def tables(server, tmp_path_factory):
    rows = [pa.table(events(file)).select(["id", "name"]) for file in range(4)]
    folder = tmp_path_factory.mktemp("mirror") / "events"
    MirroredTable(server, "s3://lake/db/events", folder, {"id": "long", "name": "string"}).append(*rows)
    uri = f"http://127.0.0.1:{server.catalog_port}"
    catalog = load_catalog("docs", uri=uri, warehouse=WAREHOUSE, auth={"type": "noop"}, **server.pyiceberg_properties)
    catalog.create_namespace("db")
    table = catalog.create_table("db.events", rows[0].schema)
    for part in rows:
        table.append(part)
    return write_tables(tmp_path_factory.mktemp("docs"))


@pytest.fixture
def endpoint(server):
    """The catalog, behind a proxy that drops the token, since it takes none."""

    def without_token(request, forward):
        request.headers.pop("authorization", None)
        return forward()

    with Proxy(server.catalog_port) as rest:
        rest.rule = without_token
        yield f"http://127.0.0.1:{rest.port}"


@pytest.mark.parametrize(("page", "language"), sorted(ON_S3))
@pytest.mark.usefixtures("no_guessing")
def test_examples_run(page, language, endpoint, proxy, prefix, tables, tmp_path, monkeypatch):
    texts, secret = runnable()[page, language], secret_sql(proxy.port)
    with Reader(tmp_path, tables, monkeypatch) as reader:
        reader.con.execute(f"LOAD avro; LOAD iceberg; LOAD delta; {secret}")
        if page == "docs/usage.md":
            reader.con.execute(f"ATTACH '{WAREHOUSE}' AS lake (TYPE iceberg, ENDPOINT '{endpoint}', TOKEN 'any')")
            for name, source in {
                "catalog": "lake.db.events",
                "delta": "lake/orders",
                "files": "exports/*.parquet",
            }.items():
                reader.dex.create_index(name, source, "id")
        elif language == "sql":
            texts = replaced(texts, {CATALOG: endpoint})
        else:
            texts = replaced(texts, {CLOUD_SECRET: secret, "s3://my-bucket": prefix})
        assert not re.search("https://|credential_chain", "".join(texts)), "an example would leave this machine"
        reader.run(language, texts)
