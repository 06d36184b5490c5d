"""SeaweedFS: a real S3 server with an Iceberg REST catalog."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
from pathlib import Path

from pyarrow.fs import S3FileSystem

from testbed.servers import STARTUP_SECONDS, await_port, free_ports

REGION = "us-east-1"
BUCKET = "lake"
PUBLIC_BUCKET = "public"
WAREHOUSE = "warehouse"
"""The catalog's bucket. It is open to all, since the catalog takes no tokens."""

SECRETS = {"owner": "owner-secret-1", "successor": "successor-secret-2", "reader": "reader-secret-3"}
"""By key id. The reader may not write."""

_PARTS = ("master", "volume", "filer", "s3")


def find_weed() -> Path | None:
    """The server's program: LAKEDEX_WEED, else the one that `make` installs, else one on the PATH."""
    installed = Path(__file__).parent.parent / "build/seaweedfs/bin/weed"
    candidates = (os.environ.get("LAKEDEX_WEED"), installed, shutil.which("weed"))
    return next((Path(path) for path in candidates if path and os.path.exists(path)), None)


def secret_sql(port: int, key: str = "owner", secret: str | None = None, tls: bool = False) -> str:
    return (
        f"CREATE OR REPLACE SECRET lake (TYPE s3, KEY_ID '{key}', SECRET '{secret or SECRETS[key]}', "
        f"REGION '{REGION}', ENDPOINT '127.0.0.1:{port}', URL_STYLE 'path', USE_SSL {tls})"
    )


class Seaweed:
    """Keeps all its files in `folder`."""

    def __init__(self, weed: Path, folder: Path) -> None:
        self._weed, self._folder = weed, folder
        self._environment = {"HOME": str(folder), "TMPDIR": str(folder)}
        self._ports = free_ports(
            [f"{part}.port{end}" for part in _PARTS for end in ("", ".grpc")] + ["s3.port.iceberg"]
        )
        self.port, self.catalog_port = self._ports["s3.port"], self._ports["s3.port.iceberg"]
        self.url = f"http://127.0.0.1:{self.port}"
        self.files = S3FileSystem(
            access_key="owner",
            secret_key=SECRETS["owner"],
            region=REGION,
            endpoint_override=self.url,
            allow_bucket_creation=True,
        )
        self.pyiceberg_properties = {
            "s3.endpoint": self.url,
            "s3.region": REGION,
            "s3.access-key-id": "owner",
            "s3.secret-access-key": SECRETS["owner"],
        }

    def __enter__(self) -> Seaweed:
        self._folder.mkdir(parents=True, exist_ok=True)
        (self._folder / "users.json").write_text(json.dumps({"identities": _identities()}))
        options = {
            **self._ports,
            "dir": ".",
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "master.telemetry": "false",
            "master.peers": "none",
            "master.volumeSizeLimitMB": 512,
            "volume.max": 64,
            "filer.localSocket": "filer.sock",
            "s3": "true",
            "s3.config": "users.json",
            "s3.iam": "false",
            "s3.localSocket": "s3.sock",
        }
        command = [str(self._weed), "server", *(f"-{name}={value}" for name, value in options.items())]
        with (self._folder / "server.log").open("w") as log:
            self._process = subprocess.Popen(command, cwd=self._folder, env=self._environment, stdout=log, stderr=log)
        try:
            await_port(self._process, self.catalog_port, self._folder / "server.log")
            self.shell(f"s3tables.bucket -create -name {WAREHOUSE} -account admin")
            for bucket in (BUCKET, PUBLIC_BUCKET):
                self.files.create_dir(bucket)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.wait()

    def shell(self, command: str) -> None:
        master = f"-master=127.0.0.1:{self._ports['master.port']}.{self._ports['master.port.grpc']}"
        subprocess.run(
            [self._weed, "shell", master],
            input=command.encode(),
            env=self._environment,
            capture_output=True,
            timeout=STARTUP_SECONDS,
            check=True,
        )


def _identities() -> list[dict[str, object]]:
    users: list[dict[str, object]] = [
        {
            "name": key,
            "credentials": [{"accessKey": key, "secretKey": secret}],
            "actions": ["Read", "List"] if key == "reader" else ["Admin"],
        }
        for key, secret in SECRETS.items()
    ]
    return [*users, {"name": "anonymous", "actions": [f"Admin:{WAREHOUSE}", f"Read:{PUBLIC_BUCKET}"]}]
