"""What lakedex needs of every cloud's store, for a table and for a home."""

import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import duckdb
import pytest

import lakedex
from lakedex._secrets import secret_of
from support import PEOPLE, Lake, Table, connect, crowd, fetch, literal, load_official, people, spread
from support.clouds import S3, WRONG_KEY, Abfss, Azure, Gcs, started
from support.other_tables import Delta, Files
from testbed import azurite, gcs
from testbed.proxy import Proxy, Response

pytestmark = pytest.mark.slow
CLOUDS = {"s3": S3, "gs": Gcs, "az": Azure, "abfss": Abfss}
# The two spellings of Azure differ only until a URL is parsed.
each_service = pytest.mark.parametrize("name", ["s3", "gs", "az"])
each_spelling = pytest.mark.parametrize("name", CLOUDS)


@pytest.fixture(scope="module")
def server_of(tmp_path_factory):
    servers = {}

    def get(name):
        if name not in servers:
            servers[name] = running.enter_context(started(name, tmp_path_factory.mktemp(name)))
        return servers[name]

    with ExitStack() as running:
        yield get


class Place:
    """A folder of a cloud, which databases reach through a proxy."""

    def __init__(self, cloud, proxy, plain, closing):
        self.cloud, self.proxy, self._plain, self._closing = cloud, proxy, plain, closing
        self.key, self._copied = uuid.uuid4().hex, {}
        self.home = self.url("home")

    def url(self, name):
        return f"{self.cloud.root}/{self.key}/{name}"

    def lake(self, home=None, is_right=True):
        home = home or self.home
        con = lakedex.load(load_official(connect(home), (self.cloud.extension,)))
        con.execute(self.cloud.secret_sql(self.proxy.port, is_right))
        return self._closing.enter_context(Lake(home, self._plain, con))

    def publish(self, table, name="table"):
        """Copies what has changed. A version hint goes last."""
        table.source = self.url(name)
        for path in sorted(table.root.rglob("*"), key=lambda path: path.name == "version-hint.text"):
            if path.is_file() and self._copied.get(path) != path.read_bytes():
                self._copied[path] = path.read_bytes()
                self.cloud.upload(f"{self.key}/{name}/{path.relative_to(table.root)}", self._copied[path])
        return table

    def stored(self):
        return self.cloud.objects(f"{self.key}/home")


@pytest.fixture
def place(name, server_of, plain):
    cloud = CLOUDS[name](server_of("az" if name == "abfss" else name))
    with Proxy(cloud.port) as proxy, ExitStack() as closing:
        yield Place(cloud, proxy, plain, closing)


@pytest.fixture
def lake(place):
    return place.lake()


def is_commit(request):
    return request.method == "PUT" and "/log/" in request.target and request.target.endswith(".json")


def is_in_home(request):
    return "/home/" in request.target.replace("%2F", "/")


@each_spelling
def test_the_life_of_an_index(place, lake, table):
    lake.create("i", place.publish(table, "a table/é+1"), ["id"], ["name"])
    lake.check(table, "id = 7", "name", reads=0)
    lake.check(table, "id = 7", reads=1)
    table.append(people([1000]))
    table.delete("id", [8])
    place.publish(table, "a table/é+1")
    lake.check(table, "id IN (7, 8, 1000)", "name", count=2)
    assert lake.refresh().files >= 1 and lake.optimize(mode="full").changed
    lake.purge()
    assert lake.one("audit", table, "name = 'name-8'").matches == 0
    other = place.lake()
    other.check(table, "id IN (7, 8, 1000)", "name", count=2, reads=0)
    assert other.verify().ok
    assert not any(place.cloud.secret.encode() in content for content in place.stored().values())
    lake.delete()
    lake.vacuum()
    assert not any("/indexes/" in key for key in place.stored())
    assert lake.warnings() == other.warnings() == []


@each_service
@pytest.mark.parametrize("kind", ["delta", "parquet", "csv"])
def test_other_formats(place, lake, tmp_path, kind):
    table = Delta(tmp_path / "table") if kind == "delta" else Files(tmp_path / "table", kind)
    table.append(people(range(50)))
    lake.create("i", place.publish(table), ["id"], ["name"])
    table.append(people([1000]))
    place.publish(table)
    scan = f"lakedex_scan({literal(table.source)})" if kind == "delta" else literal(f"{table.source}/*.{kind}")
    lake.check(table, "id IN (7, 1000)", "name", count=2, reads=1, scan=scan)
    lake.refresh()
    lake.check(table, "id IN (7, 1000)", "name", count=2, reads=0, scan=scan)


@each_service
def test_a_plain_file_that_is_replaced_at_once_by_one_as_long(place, lake, tmp_path):
    table = Files(tmp_path / "table", "csv")
    table.write("a", {"id": [1], "n": [1]})
    lake.create("i", place.publish(table), ["id"], ["n"])
    for n in (2, 3, 4):
        table.write("a", {"id": [1], "n": [n]})
        place.publish(table)
        assert fetch(lake.con, f"SELECT n FROM lakedex_scan({literal(table.source)}) WHERE id = 1").rows == [f"({n},)"]


@each_service
def test_a_warm_lookup_takes_few_requests_and_none_for_each_file(place, lake, tmp_path, name):
    hinted, files = Table(tmp_path / "hinted", PEOPLE), Files(tmp_path / "files")
    hinted.append(crowd(0, 100_000))
    files.append(*map(people, spread(range(300), 10)))
    lake.set(cache_size="16MB")  # too small to keep the larger run
    for number, table in enumerate((hinted, files)):
        lake.create(f"i{number}", place.publish(table, f"t{number}"), ["id"], ["name"])
        for key in (1, 2, 299):
            time.sleep(1.05 * (key == 299))  # so that the home is checked again
            place.proxy.take_requests()
            sql = f"SELECT name FROM lakedex_scan({literal(table.source)}) WHERE id = {key}"
            assert fetch(lake.con, sql).rows == [f"('name-{key}',)"]
        requests = [(request.method, request.target) for request in place.proxy.take_requests()]
        # Once a second, Azure is asked twice whether a table of another format has come into the folder.
        assert len(requests) <= (5 + (name == "az") if table is hinted else 8), requests
        assert not any(".parquet" in target and "/home/" not in target for _, target in requests)


@each_service
def test_a_long_log_is_followed_past_each_hundred(place, lake, table, name):
    lake.create("i", table, ["id"], ["name"])
    reader = place.lake()
    for _ in range(51 if name == "az" else 2):  # only Azure lists by hundreds
        lake.delete()
        lake.restore()
        assert reader.describe().state == "ACTIVE"
    lake.delete()
    assert [each.describe().state for each in (reader, place.lake())] == ["DELETED"] * 2


@each_service
def test_one_of_four_creates_wins(place, table):
    def create(lake):
        try:
            return lake.create("i", table, ["id"]).changed
        except duckdb.Error:
            return False

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(create, [place.lake() for _ in range(4)])) == [False, False, False, True]
    commits = [request for request in place.proxy.take_requests() if is_commit(request)]
    assert commits and all(place.cloud.condition in request.headers for request in commits)
    place.lake().check(table, "id = 7", "id", reads=0)


@each_service
def test_a_store_that_ignores_the_condition_is_refused(place, lake, table):
    def overwrite(request, forward):
        response = forward()
        return Response(201) if response.status in (409, 412) else response

    place.proxy.rule = overwrite
    with pytest.raises(duckdb.NotImplementedException, match="does not honour"):
        lake.create("i", table, ["id"])
    assert place.stored() == {}


@each_service
@pytest.mark.parametrize("trouble", ["throttled", "dropped", "reply lost"])
def test_requests_of_each_kind_fail_once(place, lake, table, trouble):
    seen = set()

    def fail_first(request, forward):
        kind = (request.method, "?" in request.target, is_commit(request))
        if kind in seen or (trouble != "throttled" and request.method == "HEAD"):
            return forward()
        seen.add(kind)
        if trouble == "reply lost":
            forward()
        return place.cloud.error(503, "ServerBusy") if trouble == "throttled" else None

    place.proxy.rule = fail_first
    assert lake.create("i", place.publish(table), ["id"], ["name"]).version == 0
    lake.check(table, "id = 7", "name", reads=0)
    assert len(seen) >= 5 and len(lake.history()) == 1 and lake.warnings() == []


@each_service
@pytest.mark.parametrize("fault", ["wrong key", "no bucket"])
def test_an_operation_names_the_cause_and_a_query_reads_the_table(place, table, fault):
    home = place.home if fault == "wrong key" else place.home.replace("//lake", "//absent")
    lake = place.lake(home, is_right=fault != "wrong key")
    cause = "Check the (key|credentials)" if fault == "wrong key" else "Check the (bucket|container)'s name"
    with pytest.raises(duckdb.IOException, match=cause) as raised:
        lake.create("i", table, ["id"])
    place.proxy.take_requests()
    for _ in range(2):
        lake.check(table, "id = 7", uses=None)
    assert len(place.proxy.take_requests()) <= 2, "a home that has failed is left alone"
    (warning,) = lake.warnings()
    assert not any(secret in warning + str(raised.value) for secret in (WRONG_KEY, place.cloud.secret))


@each_service
def test_a_missing_table_is_not_a_failure_and_a_refusal_is_not_a_missing_table(place, lake, table):
    with pytest.raises(duckdb.CatalogException):
        lake.create("i", place.url("nothing"), ["id"])
    lake.create("i", place.publish(table), ["id"], ["name"])
    refusal = place.cloud.error(403, "AuthorizationFailure")
    place.proxy.rule = lambda request, forward: forward() if is_in_home(request) else refusal
    with pytest.raises(duckdb.IOException, match="AuthorizationFailure"):
        lake.purge()
    place.proxy.rule = lambda request, forward: forward()
    lake.check(table, "id = 7", "name", reads=0)


@each_service
def test_a_damaged_index_costs_only_speed(place, lake, table, name):
    lake.create("i", table, ["id"], ["name"])
    for key, content in place.stored().items():
        if key.endswith(".parquet"):
            # The emulator of GCS drops the connection for a range past the end.
            place.cloud.upload(key[key.index(place.key) :], bytes(len(content)) if name == "gs" else content[:10])
    other = place.lake()
    assert fetch(other.con, f"SELECT name FROM {table.scan()} WHERE id = 7").rows == ["('name-7',)"]
    assert other.verify(repair=True).repaired
    other.check(table, "id = 7", "name", reads=0)


@pytest.mark.parametrize("name", ["gs"])
def test_a_bearer_token_of_google(place, lake, table):
    lake.con.execute(gcs.secret_sql(place.proxy.port, f"BEARER_TOKEN '{gcs.TOKEN}'"))
    lake.create("i", place.publish(table), ["id"], ["name"])
    lake.check(table, "id = 7", "name", reads=0)


@pytest.mark.parametrize("name", ["abfss"])
def test_an_erasure_reaches_each_spelling_of_an_azure_folder(place, lake, tmp_path):
    table = Files(tmp_path / "table")
    table.append(people(range(10)))
    lake.create("i", place.publish(table), ["id"], ["name"])
    as_blob = f"az://{azurite.ACCOUNT}.blob.core.windows.net/{azurite.CONTAINER}/{place.key}/table"
    for url in (as_blob, f"az://{azurite.CONTAINER}/{place.key}/table"):
        assert lake.one("audit", url, "id = 7").matches == 1


@pytest.mark.parametrize("name", ["az"])
def test_the_folders_of_a_hierarchical_namespace_are_no_files(place, lake, tmp_path):
    table = Files(tmp_path / "table")
    table.append(people(range(10)))
    place.publish(table, "table/part.parquet").source = place.url("table")
    for folder in ("table", "table/part.parquet"):
        place.cloud.upload(f"{place.key}/{folder}", b"")
    lake.create("i", table, ["id"], ["name"])
    lake.check(table, "id = 7", "name", reads=0, scan=f"lakedex_scan({literal(table.source)})")


@pytest.mark.parametrize("name", ["az"])
def test_pyicebergs_properties_lead_to_their_own_endpoint(place, lake, table):
    properties = {"account-name": azurite.ACCOUNT, "account-key": azurite.KEY, "blob-storage-scheme": "http"}
    properties["blob-storage-authority"] = f"127.0.0.1:{place.proxy.port}"
    secret = secret_of(place.publish(table).source, {f"adls.{name}": value for name, value in properties.items()})
    assert "BlobEndpoint=http://127.0.0.1:" in secret.options["connection_string"]
    lake.con.execute("DROP SECRET lake")
    secret.share_with(lake.con)
    assert lake.con.execute(f"SELECT name FROM lakedex_scan('{table.source}') WHERE id = 7").fetchall() == [("name-7",)]
