"""The kinds of value that options take."""

from __future__ import annotations

import json
import re
from argparse import ArgumentTypeError

_NUMBER = r"(\d+\.?\d*|\.\d+)"
_TOKEN = re.compile(r'"[^"]*"|.', re.DOTALL)
_NESTED_TOKEN = re.compile(f"'[^']*'|{_TOKEN.pattern}", re.DOTALL)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_SECONDS_PER_UNIT = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}


def columns(text: str) -> list[str]:
    """Splits at the commas outside quotes, parentheses and brackets."""
    parts, closers = [""], list[str]()
    # Outside those, a single quote can only be part of a name.
    while token := (_NESTED_TOKEN if closers else _TOKEN).match(text, sum(map(len, parts)) + len(parts) - 1):
        if token[0] == '"' or (token[0] == "'" and closers):
            raise ArgumentTypeError(f"{text!r} has an unclosed quote")
        if token[0] in _CLOSERS:
            closers.append(_CLOSERS[token[0]])
        elif closers and token[0] == closers[-1]:
            closers.pop()
        if token[0] == "," and not closers:
            parts.append("")
        else:
            parts[-1] += token[0]
    if closers:
        raise ArgumentTypeError(
            f"{text!r} lacks a closing {closers[-1]}. If that is part of a name, put the name in double quotes"
        )
    found = [column.strip() for column in parts if column.strip()]
    if not found:
        raise ArgumentTypeError("expected a column, or several with commas between them")
    return found


def sketches(text: str) -> list[tuple[str, str]]:
    found = []
    for item in columns(text):
        column, equals, names = item.rpartition("=")
        if not equals:
            raise ArgumentTypeError(f"write COLUMN=SKETCH, as in email=bloom, not {item!r}")
        found += [(column.strip(), name.strip()) for name in names.split("+")]
    return found


def duration(text: str) -> float:
    match = re.fullmatch(_NUMBER + "([smhd]?)", text)
    if not match:
        raise ArgumentTypeError(f"{text!r} is not a duration: use seconds, or a unit as in 90s, 15m, 2h, 7d")
    return float(match[1]) * _SECONDS_PER_UNIT[match[2]]


def interval(text: str) -> float:
    seconds = duration(text)
    if seconds == 0:
        raise ArgumentTypeError("the interval must be longer than 0 seconds")
    return seconds


def share(text: str) -> float:
    match = re.fullmatch(_NUMBER + "(%?)", text)
    if not match or (value := float(match[1]) / (100 if match[2] else 1)) > 1:
        raise ArgumentTypeError(f"{text!r} is not a share: use 0 to 1, or a percentage as in 5%")
    return value


def count(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise ArgumentTypeError(f"{text!r} is not a whole number of at least 1")
    if int(text) >= 2**63:
        raise ArgumentTypeError(f"{text} is too large")
    return int(text)


def size(text: str) -> int:
    match = re.fullmatch(_NUMBER + r" ?(?:([kmgtp])(i?))?b?", text.lower())
    if not match:
        raise ArgumentTypeError(f"{text!r} is not a size: use bytes, or a unit as in 500MB, 2GB, 1TiB")
    power = 1 + "kmgtp".index(match[2]) if match[2] else 0
    return int(float(match[1]) * (1024 if match[3] else 1000) ** power)


def parameter(text: str) -> tuple[str | None, object]:
    """NAME=VALUE, or a value alone."""
    named = re.fullmatch(r"\$?(\w+)=(.*)", text, re.DOTALL)
    return (named[1], _json_or_text(named[2])) if named else (None, _json_or_text(text))


def reader_option(text: str) -> tuple[str, object]:
    name, equals, value = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"write NAME=VALUE, not {text!r}")
    return name, _json_or_text(value)


def _json_or_text(text: str) -> object:
    try:
        return json.loads(text)
    except ValueError:
        return text
