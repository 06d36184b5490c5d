"""The examples of the README and the docs. Those that need a server are in s3/, and Spark's in spark/."""

import logging
import re
import subprocess
import sys
from pathlib import Path

import pytest

from support.docs import ROOT
from support.examples import NOT_RUN, ON_S3, ON_SPARK, Reader, all_blocks, replaced, runnable, write_tables

ASSUME_AN_INDEX = ("docs/maintenance.md",)
REPLACEMENTS = {("docs/maintenance.md", "sh"): {"lakedex watch": "lakedex watch --once"}}
LOCAL = [
    pytest.param(*part, marks=[pytest.mark.official] if "INSTALL" in "".join(texts) else [])
    for part, texts in runnable().items()
    if part not in ON_S3 | ON_SPARK
]


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    return write_tables(tmp_path_factory.mktemp("docs"))


@pytest.mark.slow
@pytest.mark.parametrize(("page", "language"), LOCAL)
@pytest.mark.usefixtures("no_guessing")
def test_examples_run(page, language, tables, tmp_path, monkeypatch, caplog):
    caplog.set_level(logging.WARNING, "lakedex")  # which also undoes an example's own level
    with Reader(tmp_path, tables, monkeypatch) as reader:
        if page in ASSUME_AN_INDEX:
            reader.dex.create_index("by_id", "lake/events", "id")
        reader.run(language, replaced(runnable()[page, language], REPLACEMENTS.get((page, language), {})))
    assert caplog.messages == []


@pytest.mark.parametrize(("page", "start"), NOT_RUN)
def test_a_block_that_is_not_run_has_another_test(page, start):
    assert len([text for its_page, _, text in all_blocks() if its_page == page and text.startswith(start)]) == 1
    _, test = NOT_RUN[page, start]
    file, name = test.split("::")
    assert f"def {name}(" in (Path(__file__).parent / file).read_text()


def test_make_has_the_targets():
    used = {target for *_, text in all_blocks() for target in re.findall(r"^make (\S+)", text, re.MULTILINE)}
    assert "demo" in used
    assert used <= set(re.findall(r"^([\w.-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE))


def anchors_of(page):
    headings = re.findall(r"^#+ (.+)$", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors_of(target), f"{path}#{anchor}"


@pytest.mark.slow
def test_the_tour():
    told = subprocess.run([sys.executable, ROOT / "examples/tour.py"], capture_output=True, text=True, check=True)
    assert told.stderr == ""
    assert re.findall(r"attempt (\d+): paid", told.stdout) == ["123456", "400000"]
    declined = re.findall(r"attempt (\d+): card declined", told.stdout)
    assert sorted(map(int, declined)) == list(range(500, 450_000, 99_991))
    plans = re.findall(r"Indexes: \['(\w+)'\]\. Data files: (\d) of (\d)", told.stdout)
    assert plans == [("by_order", "1", "8"), ("by_order", "1", "9"), ("find", "5", "9")]
    assert re.search(r"may be the customer's: [1-9]\d*\n   After the purge: 0\n", told.stdout)
