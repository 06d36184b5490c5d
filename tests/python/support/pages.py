"""Rows of every physical type and of many shapes, for files with many pages."""

import random
import re
from datetime import datetime, timedelta
from decimal import Decimal

import pyarrow as pa

SCHEMA = pa.schema(
    [
        pa.field("id", pa.int64(), nullable=False),
        ("small", pa.int32()),
        ("flag", pa.bool_()),
        ("real", pa.float32()),
        ("amount", pa.float64()),
        ("price", pa.decimal128(25, 2)),
        ("seen", pa.timestamp("us")),
        ("label", pa.string()),
        ("text", pa.string()),
        ("blob", pa.binary()),
        ("rare", pa.string()),
        ("tags", pa.list_(pa.int64())),
        ("grid", pa.list_(pa.list_(pa.string()))),
        ("ids", pa.map_(pa.string(), pa.list_(pa.struct([("id", pa.string()), ("main", pa.bool_())])))),
        ("place", pa.struct([("city", pa.string()), ("spot", pa.struct([("x", pa.int32()), ("y", pa.float64())]))])),
    ]
)
RARE_ENCODINGS = {
    "id": "DELTA_BINARY_PACKED",
    "small": "DELTA_BINARY_PACKED",
    "tags.list.element": "DELTA_BINARY_PACKED",
}
RARE_ENCODINGS |= {
    "text": "DELTA_BYTE_ARRAY",
    "price": "DELTA_BYTE_ARRAY",
    "blob": "DELTA_LENGTH_BYTE_ARRAY",
    "flag": "RLE",
}
RARE_ENCODINGS |= {"real": "BYTE_STREAM_SPLIT", "amount": "BYTE_STREAM_SPLIT"}


def id_at(position, count):
    return position * 7919 % count


def varied_rows(count, seed=0):
    """`id` is a permutation of the positions. All else is random, and often NULL or empty."""
    chance = random.Random(seed)

    def maybe(value):
        return None if chance.random() < 0.15 else value

    def some(make, most=3):
        return maybe([maybe(make()) for _ in range(chance.randrange(most + 1))])

    def word():
        return f"{chance.getrandbits(40):x}"[: chance.randrange(11)]

    def row(position):
        return {
            "id": id_at(position, count),
            "small": maybe(chance.randrange(-(2**31), 2**31)),
            "flag": maybe(chance.random() < 0.5),
            "real": maybe(chance.randrange(1000) / 8),
            "amount": maybe(chance.choice([chance.random(), float("nan"), float("inf"), 0.5])),
            "price": maybe(Decimal(chance.randrange(-(10**22), 10**22)) / 100),
            "seen": maybe(datetime(2024, 1, 1) + timedelta(microseconds=chance.getrandbits(44))),
            "label": maybe(f"Zoë-{chance.randrange(700)}"),
            "text": maybe(f"https://example.org/{word()}/{word()}"),
            "blob": maybe(chance.randbytes(chance.randrange(9))),
            "rare": word() if position % 997 == 0 else None,
            # Now and then longer than a page.
            "tags": some(lambda: chance.getrandbits(60), 3000 if position % 1499 == 5 else 3),
            "grid": some(lambda: some(word)),
            "ids": maybe(
                [(key, some(lambda: {"id": maybe(word()), "main": maybe(True)})) for key in "ab"[: position % 3]]
            ),
            "place": maybe({"city": maybe(word()), "spot": maybe({"x": maybe(position), "y": chance.random()})}),
        }

    return pa.Table.from_pylist([row(position) for position in range(count)], SCHEMA)


def fetch_lines(explanation):
    return re.findall(r"^(?:Fetched by page|Read by row group): .*", explanation.text, re.MULTILINE)


def assert_by_page(explanation):
    """Of a profile: it was planned so, and no row group was read in the pages' place."""
    (line,) = fetch_lines(explanation)
    assert line.startswith("Fetched by page") and "no stored" not in line, line
    assert "by row group" not in explanation.text
