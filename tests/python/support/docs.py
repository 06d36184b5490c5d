"""The examples in the README and the docs."""

import re
import textwrap
from pathlib import Path

ROOT = Path(__file__).parents[3]
_FENCED = re.compile(r"^( *)```([^\n]*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)


def examples(page):
    """The language and the text of each fenced block of a page, such as `docs/usage.md`, in order."""
    found = _FENCED.findall((ROOT / page).read_text(encoding="utf-8"))
    return [(language, textwrap.dedent(text)) for _, language, text in found]


def blocks(page, language):
    """The texts of a page's blocks in one language. There must be some."""
    texts = [text for its_language, text in examples(page) if its_language == language]
    assert texts, f"{page} has no {language} block"
    return texts
