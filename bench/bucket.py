"""An S3 server with a distant store's delay, and copies of tables on it."""

from __future__ import annotations

import copy
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pyiceberg.catalog.memory import InMemoryCatalog
from pyiceberg.table import StaticTable

from bench.engines import BenchError
from bench.iceberg import newest_metadata
from testbed.proxy import Proxy
from testbed.seaweed import BUCKET, Seaweed, find_weed

HOME = f"s3://{BUCKET}/home"
_DELAY_SECONDS = 0.02
_FILES_PER_COMMIT = 25
_COPY_BYTES = 16 << 20


@contextmanager
def delayed_server(folder: Path) -> Iterator[tuple[Seaweed, Proxy]]:
    """Only requests through the proxy are delayed."""
    if (weed := find_weed()) is None:
        raise BenchError("This needs SeaweedFS, which `make bench` installs with micromamba.")
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    with Seaweed(weed, folder) as server, Proxy(server.port, _DELAY_SECONDS) as proxy:
        yield server, proxy


def upload_table(server: Seaweed, root: Path) -> str:
    """Makes a table in the bucket of the same data files, and returns its metadata file."""
    local = StaticTable.from_metadata(str(newest_metadata(root)))
    catalog = InMemoryCatalog("bench", warehouse=f"s3://{BUCKET}", **server.pyiceberg_properties)
    catalog.create_namespace("bench")
    remote = catalog.create_table("bench.table", local.schema())
    files = [task.file for task in local.scan().plan_files()]
    for first in range(0, len(files), _FILES_PER_COMMIT):
        with remote.transaction() as transaction, transaction.update_snapshot().fast_append() as append:
            for file in files[first : first + _FILES_PER_COMMIT]:
                path, moved = Path(file.file_path), copy.deepcopy(file)
                moved[1] = f"{remote.location()}/data/{path.name}"  # file_path has no setter
                _upload(server, path, moved.file_path)
                append.append_data_file(moved)
    return remote.metadata_location


def upload_folder(server: Seaweed, folder: Path) -> str:
    """Returns its address."""
    address = f"s3://{BUCKET}/{folder.name}"
    for path in filter(Path.is_file, folder.rglob("*")):
        _upload(server, path, f"{address}/{path.relative_to(folder)}")
    return address


def _upload(server: Seaweed, path: Path, address: str) -> None:
    with path.open("rb") as file, server.files.open_output_stream(address.removeprefix("s3://")) as stream:
        shutil.copyfileobj(file, stream, _COPY_BYTES)
