import shutil

import pytest
from programs import built, run

from support import PEOPLE, Table, crowd, people, spread
from support.other_tables import Files


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """What a plain `cmake --install` gives, moved to another place."""
    build = built("cmake/native/liblakedex.so", "npm").parents[1]
    folder = tmp_path_factory.mktemp("installed")
    run("cmake", "--install", build, "--prefix", folder / "first")
    yield (folder / "first").rename(folder / "moved here")
    shutil.rmtree(folder)


@pytest.fixture(scope="session")
def libraries(prefix):
    return next(prefix.glob("lib*/**/liblakedex.so")).parent


@pytest.fixture(scope="session")
def crowd_files(tmp_path_factory):
    """Enough rows for the advisor to care."""
    files = Files(tmp_path_factory.mktemp("crowd"))
    rows = crowd(0, 400_000)
    files.append(*({name: values[part::20] for name, values in rows.items()} for part in range(20)))
    return files.root


@pytest.fixture
def folder(tmp_path, crowd_files):
    """A working folder with the tables `people` (Iceberg), `crowd` (Parquet) and `orc`."""
    Table(tmp_path / "people", PEOPLE).append(*map(people, spread(range(300), 3)))
    shutil.copytree(crowd_files, tmp_path / "crowd")
    Files(tmp_path / "orc", "orc").append(people(range(3)))
    return tmp_path


@pytest.fixture
def events(tmp_path):
    """A working folder with the table that the docs' examples read."""
    Table(tmp_path / "lake/events", PEOPLE).append(*map(people, spread(range(300), 3)))
    return tmp_path
