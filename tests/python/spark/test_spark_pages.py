"""The Scala codec of pages, against the test vectors and properties that the core's is tested with."""

from pathlib import Path

import pytest

VECTORS = Path(__file__).parents[2] / "vectors/pages.txt"


@pytest.mark.parametrize(
    "check",
    [
        "goodVectorsDecode",
        "vectorsEncode",
        "malformedVectorsAreRefused",
        "randomPages",
        "aPageBeyondItsFileTakesNoMemory",
    ],
)
def test_pages(sessions, check):
    """PageTests.scala has the assertions."""
    getattr(sessions.get()._jvm.lakedex.spark.leaf.PageTests(str(VECTORS)), check)()
