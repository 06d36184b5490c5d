import os

import pytest

pytest.register_assert_rewrite("support")
# Many tests read PyIceberg's tables by their folders. Those of the default take the fixture `no_guessing`.
os.environ["LAKEDEX_GUESS_VERSION"] = "1"

from support import PEOPLE, Lake, Table, Worker, people, plain_connection, spread  # noqa: E402


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.skipped and not hasattr(report, "wasxfail") and os.environ.get("CI") == "true":
        report.outcome = "failed"
        report.longrepr = f"CI must run every test. {report.longrepr[2]}"
    return report


@pytest.fixture(autouse=True)
def isolated_environment(tmp_path, monkeypatch):
    """Keeps tests away from the developer's own home and settings."""
    monkeypatch.setenv("LAKEDEX_HOME", str(tmp_path / "default-home"))
    for name in list(os.environ):
        if name.startswith(("AWS_", "AZURE_", "GOOGLE_", "PYICEBERG_")) or name.lower() in (
            "lakedex_enabled",
            "lakedex_record_usage",
            "http_proxy",
            "https_proxy",
            "all_proxy",
        ):
            monkeypatch.delenv(name)


@pytest.fixture
def no_guessing(monkeypatch):
    """It must come before the fixtures that connect."""
    monkeypatch.delenv("LAKEDEX_GUESS_VERSION")


@pytest.fixture(scope="session")
def plain():
    """DuckDB without lakedex, which computes the expected answers."""
    with plain_connection() as con:
        yield con


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home"


@pytest.fixture
def lake(home, plain):
    with Lake(home, plain) as opened:
        yield opened


@pytest.fixture(scope="module")
def module_lake(tmp_path_factory, plain):
    """For the tests of a module that only query one table and its indexes."""
    with Lake(tmp_path_factory.mktemp("home"), plain) as opened:
        yield opened


@pytest.fixture
def new_table(tmp_path):
    """Makes an empty Iceberg table; takes the arguments of `Table`, and a folder name."""

    def make(columns=PEOPLE, name="table", **options):
        return Table(tmp_path / name, columns, **options)

    return make


@pytest.fixture
def table(new_table):
    """People with ids 0 to 299, spread over three files so that bounds prune nothing."""
    made = new_table()
    made.append(*map(people, spread(range(300), 3)))
    return made


@pytest.fixture
def indexed(lake, table):
    """`table`, with the index `i` on `id` that includes `name` and `amount` but not `city`."""
    lake.create("i", table, ["id"], ["name", "amount"])
    return table


@pytest.fixture
def new_worker(home):
    """Starts other processes on the same home, and ends them after the test."""
    workers = []

    def start(**options):
        workers.append(Worker(options.pop("home", home), **options))
        return workers[-1]

    yield start
    for worker in workers:
        worker.kill()
