"""Each cloud's test server, behind one interface."""

import base64
from contextlib import contextmanager

import pytest

from testbed import azurite, gcs, seaweed
from testbed.proxy import Response, s3_error

from .bucket import objects_under

WRONG_KEY = base64.b64encode(b"a-wrong-secret").decode()


class S3:
    root, condition, extension = f"s3://{seaweed.BUCKET}", "if-none-match", "httpfs"
    secret = seaweed.SECRETS["owner"]
    error = staticmethod(s3_error)

    def __init__(self, server):
        self.port, self._server = server.port, server

    def secret_sql(self, port, is_right=True):
        return seaweed.secret_sql(port, secret=None if is_right else WRONG_KEY)

    def upload(self, key, content):
        with self._server.files.open_output_stream(f"{seaweed.BUCKET}/{key}", compression=None) as stream:
            stream.write(content)

    def objects(self, prefix):
        return objects_under(self._server, f"{self.root}/{prefix}")


class Gcs:
    root, condition, extension = f"gs://{gcs.BUCKET}", "x-goog-if-generation-match", "httpfs"
    secret = gcs.SECRET
    error = staticmethod(s3_error)

    def __init__(self, server):
        self.port, self.upload, self.objects = server.port, server.upload, server.objects

    def secret_sql(self, port, is_right=True):
        return gcs.secret_sql(port, f"KEY_ID '{gcs.KEY_ID}', SECRET '{gcs.SECRET if is_right else WRONG_KEY}'")


class Azure:
    root, condition, extension = f"az://{azurite.CONTAINER}", "if-none-match", "azure"
    secret = azurite.KEY

    def __init__(self, server):
        self.port, self.upload, self.objects = server.port, server.upload, server.objects

    def secret_sql(self, port, is_right=True):
        return azurite.secret_sql(port, azurite.KEY if is_right else WRONG_KEY)

    @staticmethod
    def error(status, code):
        return Response(status, headers={"x-ms-error-code": code, "retry-after-ms": "1"})


class Abfss(Azure):
    root = f"abfss://{azurite.CONTAINER}@{azurite.ACCOUNT}.dfs.core.windows.net"


@contextmanager
def started(name, folder):
    """The server of `s3`, `gs` or `az`. Without its program the test is skipped."""
    if name == "s3":
        if (weed := seaweed.find_weed()) is None:
            pytest.skip("the S3 tests need SeaweedFS, which `make test` installs with micromamba")
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
            server = seaweed.Seaweed(weed, folder)
    elif name == "gs":
        if not gcs.PROGRAM.exists():
            pytest.skip("the GCS tests need fake-gcs-server, which `make test` installs with Go")
        server = gcs.FakeGcs(folder)
    else:
        if not azurite.PROGRAM.exists():
            pytest.skip("the Azure tests need Azurite, which `make test` installs with npm")
        server = azurite.Azurite(folder)
    with server:
        yield server
