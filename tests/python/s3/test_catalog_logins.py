"""A REST catalog that demands OAuth2, attached to DuckDB or named in PyIceberg's configuration."""

import base64
import json
import subprocess
import sys
import uuid
from urllib.parse import parse_qs

import duckdb
import pytest

import lakedex
from support.bucket import PublishedTable
from testbed.proxy import Proxy, Response
from testbed.seaweed import WAREHOUSE

CLIENT, SECRET = "indexer", "client-secret-4"


class Gate:
    """Stands before the catalog, which takes no tokens itself. Only the newest token is valid."""

    def __init__(self, url):
        self.url, self.tokens, self.refusals = url, [], 0

    def expire(self):
        self.tokens.append(None)

    def __call__(self, request, forward):
        if request.target.endswith("/oauth/tokens"):
            return self._grant(request)
        if request.headers.pop("authorization", "") == f"Bearer {self.tokens[-1] if self.tokens else None}":
            return forward()
        self.refusals += 1
        error = {"message": "The token has expired.", "type": "NotAuthorizedException", "code": 401}
        return self._json(401, {"error": error})

    def _grant(self, request):
        basic = "Basic " + base64.b64encode(f"{CLIENT}:{SECRET}".encode()).decode()
        form = parse_qs(request.body.decode())
        if request.headers.get("authorization") != basic and form.get("client_secret") != [SECRET]:
            return self._json(401, {"error": "invalid_client"})
        if not self.tokens or self.tokens[-1] is None:
            self.tokens.append(f"token-secret-{uuid.uuid4().hex}")
        return self._json(200, {"access_token": self.tokens[-1], "token_type": "bearer", "expires_in": 3600})

    @staticmethod
    def _json(status, body):
        return Response(status, json.dumps(body).encode(), {"content-type": "application/json"})


@pytest.fixture
def gate(server):
    with Proxy(server.catalog_port) as rest:
        rest.rule = Gate(f"http://127.0.0.1:{rest.port}")
        yield rest.rule


@pytest.fixture
def table(server):
    uri = f"http://127.0.0.1:{server.catalog_port}"
    made = PublishedTable.with_people(server, uri=uri, warehouse=WAREHOUSE, auth={"type": "noop"})
    made.source = ".".join(["prod", *made.iceberg.name()])
    return made


@pytest.fixture
def configure(gate, server, tmp_path, monkeypatch):
    """Writes PyIceberg's file."""

    def write(secret=SECRET):
        catalog = {"uri": gate.url, "warehouse": WAREHOUSE, "credential": f"{CLIENT}:{secret}"}
        catalog |= {"oauth2-server-uri": f"{gate.url}/v1/oauth/tokens", **server.pyiceberg_properties}
        lines = "".join(f"    {name}: {value}\n" for name, value in catalog.items())
        (tmp_path / ".pyiceberg.yaml").write_text(f"catalog:\n  prod:\n{lines}")

    monkeypatch.setenv("PYICEBERG_HOME", str(tmp_path))
    write()
    return write


def live_through_expiries(lake, table, gate, scan):
    lake.create("i", table, ["id"], ["name"])
    table.append([1000])
    gate.expire()
    lake.check(table, "id IN (7, 1000)", "name", scan=scan, count=2, reads=1)
    gate.expire()
    assert lake.refresh().files == 1
    lake.check(table, "id IN (7, 1000)", "name", count=2, reads=0)
    assert gate.refusals >= 2 and lake.warnings() == []
    assert not any(b"-secret-" in path.read_bytes() for path in lake.home.rglob("*.*"))


def test_an_attached_catalog_gets_a_new_token(new_lake, table, gate, tmp_path):
    lake = new_lake(tmp_path / "home")
    login = f"CLIENT_ID '{CLIENT}', CLIENT_SECRET '{SECRET}', OAUTH2_SERVER_URI '{gate.url}/v1/oauth/tokens'"
    lake.con.execute(f"ATTACH '{WAREHOUSE}' AS prod (TYPE iceberg, ENDPOINT '{gate.url}', {login})")
    live_through_expiries(lake, table, gate, table.source)


def test_a_configured_catalog_gets_a_new_token_and_brings_the_keys(new_lake, table, gate, configure, tmp_path):
    lake = new_lake(tmp_path / "home", key=None)
    lakedex.load(lake.con)
    scan = f"lakedex_scan('{table.source}')"
    live_through_expiries(lake, table, gate, scan)
    with pytest.raises(duckdb.CatalogException, match=r"write lakedex_scan\('prod"):
        lake.con.execute(f"FROM {table.source} AT (VERSION => 1)")
    with pytest.raises(duckdb.CatalogException, match="no table"):
        lake.create("other", table.source + "s", ["id"])
    configure("a-wrong-secret-5")
    with pytest.raises(duckdb.IOException, match=r"OAuthError.*\.pyiceberg\.yaml") as raised:
        lake.refresh()
    assert "-secret-" not in str(raised.value)
    lake.con.execute("SET enable_external_access = false")
    refusals = gate.refusals
    with pytest.raises(duckdb.Error):
        lake.con.execute(f"FROM {scan}")
    assert gate.refusals == refusals


def test_the_command_line_and_watch_need_nothing_but_the_configuration(table, gate, configure, tmp_path):
    options = ["--home", tmp_path / "home", "--json"]

    def run(*arguments):
        done = subprocess.run([sys.executable, "-m", "lakedex", *arguments, *options], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    run("create", "i", table.source, "--key", "id")
    command = [sys.executable, "-m", "lakedex", "watch", "--interval", "0.2", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as watcher:
        try:
            for key in (1000, 1001):
                table.append([key])
                assert json.loads(watcher.stdout.readline()).get("operation") == "refresh"
                gate.expire()
        finally:
            watcher.kill()
    sql = f"SELECT name FROM lakedex_scan('{table.source}') WHERE id = 1001"
    assert run("sql", sql) == [{"name": "name-1001"}]
    assert run("explain", sql)["indexes_used"] == ["i"]
