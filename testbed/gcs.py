"""fake-gcs-server, an emulator of Google Cloud Storage, behind a gateway that adds what it lacks of the XML API."""

from __future__ import annotations

import hashlib
import hmac
import json
import re
import subprocess
import uuid
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import quote, unquote
from urllib.request import Request as UrlRequest
from urllib.request import urlopen

from testbed.proxy import Forward, Proxy, Request, Response, s3_error
from testbed.servers import await_port, free_ports

BUCKET = "lake"
KEY_ID, SECRET, TOKEN = "GOOGTESTER", "tester-secret-1", "token-secret-2"
PROGRAM = Path(__file__).parent.parent / "build/gcs/fake-gcs-server"

_SIGNED = re.compile(r"(AWS4|GOOG4)-HMAC-SHA256 Credential=(\w+)/(\S+), ?SignedHeaders=(\S+), ?Signature=(\w+)")


def secret_sql(port: int, credentials: str = f"KEY_ID '{KEY_ID}', SECRET '{SECRET}'") -> str:
    place = f"ENDPOINT '127.0.0.1:{port}', URL_STYLE 'path', USE_SSL false"
    return f"CREATE OR REPLACE SECRET lake (TYPE gcs, {credentials}, {place})"


class FakeGcs:
    """`port` is the gateway's, and `url` is that of the emulator's own JSON API. The objects are in memory."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._port = folder, free_ports(["json"])["json"]
        self.url = f"http://127.0.0.1:{self._port}"

    def __enter__(self) -> FakeGcs:
        flags = f"-scheme http -host 127.0.0.1 -port {self._port} -backend memory -log-level error"
        with ExitStack() as started, (self._folder / "server.log").open("w") as log:
            command = [str(PROGRAM), *flags.split(), "-public-host", "127.0.0.1", "-external-url", self.url]
            process = started.enter_context(subprocess.Popen(command, cwd=self._folder, stdout=log, stderr=log))
            started.callback(process.kill)
            await_port(process, self._port, self._folder / "server.log")
            self._ask("storage/v1/b", json.dumps({"name": BUCKET}).encode())
            gateway = started.enter_context(Proxy(self._port))
            gateway.rule, self.port = _as_xml_api, gateway.port
            self._started = started.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._started.close()

    def upload(self, key: str, content: bytes) -> None:
        self._ask(f"upload/storage/v1/b/{BUCKET}/o?uploadType=media&name={quote(key, safe='')}", content)

    def objects(self, prefix: str) -> dict[str, bytes]:
        listed = json.loads(self._ask(f"storage/v1/b/{BUCKET}/o?prefix={quote(prefix, safe='')}"))
        return {item["name"]: self._ask(f"{BUCKET}/{quote(item['name'])}") for item in listed.get("items", [])}

    def _ask(self, target: str, body: bytes | None = None) -> bytes:
        with urlopen(UrlRequest(f"{self.url}/{target}", body)) as answer:
            return bytes(answer.read())


def _as_xml_api(request: Request, forward: Forward) -> Response:
    """Checks the credentials. The emulator takes a write's condition only in its JSON API, and enforces it there."""
    if not _is_authorized(request):
        return s3_error(403, "SignatureDoesNotMatch")
    if {"x-amz", "x-goo"} <= {name[:5] for name in request.headers}:
        return s3_error(400, "ExcessHeaderValues")
    bucket, _, key = request.target.partition("?")[0][1:].partition("/")
    if bucket != BUCKET:
        return s3_error(404, "NoSuchBucket")
    if request.method == "PUT":
        request.method, request.target = "POST", f"/upload/storage/v1/b/{bucket}/o?uploadType=multipart"
        boundary, name = uuid.uuid4().hex.encode(), json.dumps({"name": unquote(key)}).encode()
        parts = b"".join(b"--%s\r\n\r\n%s\r\n" % (boundary, part) for part in (name, request.body))
        request.body = b"%s--%s--" % (parts, boundary)
        request.headers["content-type"] = f"multipart/related; boundary={boundary.decode()}"
        request.headers["content-length"] = str(len(request.body))
        if generation := request.headers.get("x-goog-if-generation-match"):
            request.target += f"&ifGenerationMatch={generation}"
    return forward()


def _is_authorized(request: Request) -> bool:
    authorization = request.headers.get("authorization", "")
    if not (signed := _SIGNED.fullmatch(authorization)):
        return authorization == f"Bearer {TOKEN}"
    version, key_id, scope, names, signature = signed.groups()
    own, ending = ("x-goog-", "storage/goog4_request") if version == "GOOG4" else ("x-amz-", "s3/aws4_request")
    path, _, query = request.target.partition("?")
    headers = "".join(f"{name}:{request.headers.get(name)}\n" for name in names.split(";"))
    canonical = "\n".join([request.method, path, query, headers, names, request.headers[f"{own}content-sha256"]])
    statement = [f"{version}-HMAC-SHA256", request.headers[f"{own}date"], scope]
    key = f"{version}{SECRET}".encode()
    for part in [*scope.split("/"), "\n".join([*statement, hashlib.sha256(canonical.encode()).hexdigest()])]:
        key = hmac.digest(key, part.encode(), "sha256")
    return key_id == KEY_ID and scope.endswith(ending) and key.hex() == signature
