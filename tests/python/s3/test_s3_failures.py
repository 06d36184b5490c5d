"""Credentials, and a store that refuses, throttles, drops or hangs."""

import itertools
import socket
import ssl
import subprocess
import threading
import time

import duckdb
import pytest

from support import people
from support.bucket import objects_under
from testbed.proxy import Proxy, relay, s3_error
from testbed.seaweed import SECRETS, secret_sql

COVERED = "id, name, amount"


def is_commit(request):
    return request.method == "PUT" and "/log/" in request.target and request.target.endswith(".json")


def is_in_home(request):
    return "/home/" in request.target.replace("%2F", "/")


def lose_reply(forward):
    forward()


TROUBLES = {
    "throttled": lambda forward: s3_error(503, "SlowDown"),
    "server error": lambda forward: s3_error(500, "InternalError"),
    "conflict": lambda forward: s3_error(409, "ConditionalRequestConflict"),
    "dropped": lambda forward: None,
    "reply lost": lose_reply,
}


@pytest.mark.parametrize("trouble", TROUBLES)
def test_every_request_fails_once(lake, table, proxy, trouble):
    seen = set()

    def fail_first(request, forward):
        identity = (request.method, request.target, request.headers.get("range"))
        if identity in seen:
            return forward()
        seen.add(identity)
        return TROUBLES[trouble](forward)

    proxy.rule = fail_first
    assert lake.create("i", table, ["id"], ["name", "amount"]).version == 0
    table.append(people([1000]))
    assert lake.refresh().version == 1
    lake.check(table, "id IN (7, 1000)", COVERED, count=2, reads=0)
    assert lake.verify().ok and lake.warnings() == []
    assert len(lake.history()) == 2


def test_a_commit_that_lands_unanswered_is_found_by_reading_it_back(lake, indexed, proxy):
    proxy.rule = lambda request, forward: lose_reply(forward) if is_commit(request) else forward()
    indexed.append(people([1000]))
    assert lake.refresh().version == 1
    lake.check(indexed, "id = 1000", COVERED, reads=0)


def test_retries_end(lake, indexed, proxy):
    proxy.rule = lambda request, forward: s3_error(503, "SlowDown")
    proxy.take_requests()
    with pytest.raises(duckdb.IOException, match="503 SlowDown"):
        lake.refresh()
    assert 3 <= len(proxy.take_requests()) <= 8


def closed_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"secret": "a-wrong-secret"}, "403 SignatureDoesNotMatch.*Check the key"),
        ({"key": None}, "403 .*No credentials"),
        ({"home": "s3://no-such-bucket/home"}, "NoSuchBucket"),
        ({"port": closed_port}, "127.0.0.1.* did not answer.*endpoint"),
    ],
    ids=["wrong key", "no key", "no bucket", "no server"],
)
def test_an_operation_names_the_cause_and_a_query_reads_the_table(new_lake, new_table, options, message):
    lake = new_lake(**{name: value() if callable(value) else value for name, value in options.items()})
    table = new_table()
    table.append(people(range(10)))
    with pytest.raises(duckdb.IOException, match=message) as raised:
        lake.create("i", table, ["id"])
    lake.check(table, "id = 7", uses=None)
    lake.check(table, "id = 7", uses=None, scan=table.official_scan())
    (warning,) = lake.warnings()
    assert "-secret" not in warning + str(raised.value)


@pytest.mark.parametrize("trouble", ["error", "hang"])
@pytest.mark.parametrize("warm", [False, True])
def test_a_query_backs_off_from_a_failing_home(indexed, new_lake, proxy, trouble, warm):
    lake, ended = new_lake(), threading.Event()
    if warm:
        lake.con.execute(f"SELECT name FROM {indexed.scan()} WHERE id = 7").fetchall()

    def fail_home(request, forward):
        if not is_in_home(request):
            return forward()
        return s3_error(500, "InternalError") if trouble == "error" else ended.wait() and None

    proxy.rule = fail_home
    try:
        lake.con.execute(f"SELECT name FROM {indexed.scan()} WHERE id = 8").fetchall()
        proxy.take_requests()
        assert lake.con.execute(f"SELECT name FROM {indexed.scan()} WHERE id = 9").fetchall() == [("name-9",)]
        assert not any(map(is_in_home, proxy.take_requests()))
    finally:
        ended.set()
    (warning,) = lake.warnings()
    assert "cannot be read" in warning and "repair" not in warning


def test_queries_return_to_a_home_that_recovers(indexed, new_lake, proxy):
    lake = new_lake()
    proxy.rule = lambda request, forward: s3_error(500, "InternalError") if is_in_home(request) else forward()
    lake.check(indexed, "id = 7", COVERED, uses=None)
    proxy.rule = relay
    time.sleep(5.1)
    lake.check(indexed, "id = 7", COVERED, reads=0)


@pytest.mark.parametrize("revoked", ["table", "home"])
def test_the_cache_gives_no_rows_once_credentials_are_revoked(lake, published, proxy, revoked):
    lake.create("i", published, ["id"], ["name"])
    scan = f"lakedex_scan('{published.iceberg.metadata_location}')"
    for _ in range(3):
        lake.check(published, "id = 7", "name", scan=scan, reads=0)

    def refuse(request, forward):
        return s3_error(403, "AccessDenied") if is_in_home(request) == (revoked == "home") else forward()

    proxy.rule = refuse
    time.sleep(1.1)
    sql = f"SELECT name FROM {scan} WHERE id = 7"
    for _ in range(3):
        if revoked == "home":
            assert lake.indexes_run(sql) == []
        else:
            with pytest.raises(duckdb.IOException, match="AccessDenied"):
                lake.con.execute(sql)


def test_an_outage_is_not_repaired_as_damage(lake, indexed, proxy, server, home):
    before = objects_under(server, home)
    proxy.rule = lambda request, forward: s3_error(403, "AccessDenied") if ".run" in request.target else forward()
    with pytest.raises(duckdb.IOException, match="AccessDenied"):
        lake.verify(repair=True)
    assert objects_under(server, home) == before


def test_keys_from_the_environment(new_lake, table, monkeypatch):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "owner")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", SECRETS["owner"])
    lake = new_lake(key=None)
    lake.create("i", table, ["id"], ["name"])
    lake.check(table, "id = 7", reads=1)


def test_each_path_gets_the_secret_of_its_scope(new_lake, table, proxy, home, server):
    lake = new_lake(key="reader")
    lake.con.execute(secret_sql(proxy.port).replace("lake (", f"writer (SCOPE '{home}', "))
    lake.create("i", table, ["id"], ["name"])
    for request in proxy.take_requests():
        assert f"={'owner' if is_in_home(request) else 'reader'}/" in request.headers["authorization"]
    assert not any(b"-secret-" in content for content in objects_under(server, home).values())


def test_a_session_token_is_sent_and_signed(lake, proxy):
    lake.con.execute(secret_sql(proxy.port).replace("TYPE s3", "TYPE s3, SESSION_TOKEN 'temporary-token'"))
    proxy.rule = lambda request, forward: s3_error(400, "ExpiredToken")
    with pytest.raises(duckdb.IOException, match=r"ExpiredToken.*session token") as raised:
        lake.indexes()
    headers = proxy.take_requests()[0].headers
    assert headers["x-amz-security-token"] == "temporary-token"
    assert "x-amz-security-token" in headers["authorization"]
    assert "temporary-token" not in str(raised.value)


@pytest.mark.parametrize("expires_after", [3, 12])
def test_credentials_that_are_replaced_during_a_build(lake, table, proxy, expires_after):
    cursor, counter, lock = lake.con.cursor(), itertools.count(), threading.Lock()

    def expire(request, forward):
        with lock:
            if (number := next(counter)) == expires_after:
                cursor.execute(secret_sql(proxy.port, "successor"))
        if number >= expires_after and "=owner/" in request.headers["authorization"]:
            return s3_error(400, "ExpiredToken")
        return forward()

    proxy.rule = expire
    lake.create("i", table, ["id"], ["name"])
    assert next(counter) > expires_after + 1
    lake.check(table, "id = 7", "name", reads=0)


def test_credentials_in_a_url_are_refused_unseen(lake, table):
    for url in (f"{table.source}?s3_secret_access_key=hidden", table.source.replace("://", "://user:hidden@")):
        for attempt in (lambda url=url: lake.create("i", url, ["id"]), lambda url=url: lake.set(home=url)):
            with pytest.raises(duckdb.InvalidInputException, match="CREATE SECRET") as raised:
                attempt()
            assert "hidden" not in str(raised.value)


def test_tls_is_verified(new_lake, table, server, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*command.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with Proxy(server.port, tls=context) as secure:
        lake = new_lake(port=secure.port, tls=True)
        with pytest.raises(duckdb.IOException, match=r"(?i)certificate|SSL"):
            lake.indexes()
        assert secure.requests == []
        lake.con.execute(f"SET ca_cert_file = '{certificate}'")
        lake.create("i", table, ["id"], ["name"])
        lake.check(table, "id = 7", "name", reads=0)
