"""Azurite: Microsoft's emulator of Azure Blob Storage."""

from __future__ import annotations

import base64
import os
import subprocess
from pathlib import Path

from azure.storage.blob import ContainerClient

from testbed.servers import await_port, free_ports

ACCOUNT, CONTAINER = "tester", "lake"
KEY = base64.b64encode(b"a key that only these tests know").decode()
PROGRAM = Path(__file__).parent.parent / "build/azurite/node_modules/.bin/azurite-blob"


def connection_string(port: int, key: str = KEY) -> str:
    endpoint = f"http://127.0.0.1:{port}/{ACCOUNT}"
    # Azurite has no DFS endpoint, but without one a client would ask Azure's.
    endpoints = f"BlobEndpoint={endpoint};DfsEndpoint={endpoint}"
    return f"DefaultEndpointsProtocol=http;AccountName={ACCOUNT};AccountKey={key};{endpoints};"


def secret_sql(port: int, key: str = KEY) -> str:
    return f"CREATE OR REPLACE SECRET lake (TYPE azure, CONNECTION_STRING '{connection_string(port, key)}')"


class Azurite:
    """Keeps the blobs in memory, and its log in `folder`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.port = free_ports(["blob"])["blob"]
        self.container = ContainerClient.from_connection_string(connection_string(self.port), CONTAINER)

    def __enter__(self) -> Azurite:
        flags = f"--blobHost 127.0.0.1 --blobPort {self.port} --inMemoryPersistence --silent --disableTelemetry"
        with (self._folder / "server.log").open("w") as log:
            self._process = subprocess.Popen(
                [str(PROGRAM), *flags.split(), "--skipApiVersionCheck"],
                cwd=self._folder,
                env=os.environ | {"AZURITE_ACCOUNTS": f"{ACCOUNT}:{KEY}"},
                stdout=log,
                stderr=log,
            )
        try:
            await_port(self._process, self.port, self._folder / "server.log")
            self.container.create_container()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.wait()

    def upload(self, key: str, content: bytes) -> None:
        self.container.upload_blob(key, content, overwrite=True)

    def objects(self, prefix: str) -> dict[str, bytes]:
        names = self.container.list_blob_names(name_starts_with=prefix)
        return {name: self.container.download_blob(name).readall() for name in names}
