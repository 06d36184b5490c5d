"""pyarrow reads the good pages of tests/vectors/pages.txt, against which the C++ and the Scala codec are tested."""

import struct
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

# The numbers and the field ids are those of parquet.thrift.
TYPES = {"boolean": 0, "int32": 1, "int64": 2, "float": 4, "double": 5, "bytes": 6, "fixed16": 7}
ENCODINGS = {"int32": 5, "int64": 5, "bytes": 6}
REPETITIONS = {"required": 0, "optional": 1, "repeated": 2}
RLE, LZ4_RAW = 3, 7


def good_vectors():
    for paragraph in (Path(__file__).parents[1] / "vectors/pages.txt").read_text().split("\n\n"):
        if paragraph.startswith(("written:", "read:")):
            fields = {}
            for line in paragraph.splitlines():
                field, text = line.split(": ", 1)
                for count, _, word in (word.rpartition("*") for word in text.split()):
                    fields.setdefault(field, []).extend([word] * int(count or 1))
            yield pytest.param(fields, id=paragraph.splitlines()[0])


class Long(int):
    pass


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def thrift(value):
    """The type and the bytes in the compact protocol. A struct is a dictionary by field id."""
    if isinstance(value, int):
        return 6 if isinstance(value, Long) else 5, varint(2 * value)
    if isinstance(value, str):
        return 8, varint(len(value)) + value.encode()
    if isinstance(value, list):
        return 9, bytes([0xF0 | thrift(value[0])[0]]) + varint(len(value)) + b"".join(thrift(v)[1] for v in value)
    fields = ((number, *thrift(field)) for number, field in value.items())
    return 12, b"".join(bytes([kind]) + varint(2 * number) + data for number, kind, data in fields) + b"\0"


def parquet_file(vector):
    """With this one page. Every field is named c."""
    *path, physical = vector["column"]
    body, slots = bytes.fromhex("".join(vector["body"])), int(vector["slots"][0])
    plain_size = int(vector.get("plain_size", [len(body)])[0])
    rows = Long(vector.get("repetitions", ["0"] * slots).count("0"))
    encoding = ENCODINGS.get(physical, 0)
    page = thrift({1: 0, 2: plain_size, 3: len(body), 5: {1: slots, 2: encoding, 3: RLE, 4: RLE}})[1] + body
    schema = [{3: REPETITIONS[repetition], 4: "c", 5: 1} for repetition in ["required", *path[:-1]]]
    schema.append({1: TYPES[physical], 2: 16, 3: REPETITIONS[path[-1]], 4: "c"})
    codec, size = LZ4_RAW if plain_size > len(body) else 0, Long(len(page))
    chunk = {1: TYPES[physical], 2: [encoding], 3: ["c"] * len(path), 4: codec, 5: Long(slots), 6: size, 7: size}
    group = {1: [{2: Long(0), 3: chunk | {9: Long(4)}}], 2: size, 3: rows}
    footer = thrift({1: 1, 2: schema, 3: rows, 4: [group]})[1]
    return b"PAR1" + page + footer + struct.pack("<I", len(footer)) + b"PAR1"


def shred(value, path, repetition=0, definition=0, depth=0):
    """Gives the two levels and the value of each slot."""
    if not path or value["c"] in (None, []):
        yield repetition, definition, None if path else value
    elif path[0] == "repeated":
        for i, item in enumerate(value["c"]):
            yield from shred(item, path[1:], depth + 1 if i else repetition, definition + 1, depth + 1)
    else:
        yield from shred(value["c"], path[1:], repetition, definition + (path[0] == "optional"), depth)


def parse(word, physical):
    if word.startswith("x"):
        return bytes.fromhex(word[1:])
    return float(word) if physical in ("float", "double") else word == "1" if physical == "boolean" else int(word)


@pytest.mark.parametrize("vector", list(good_vectors()))
def test_pyarrow_reads_the_same_values(vector):
    *path, physical = vector["column"]
    rows = pq.ParquetFile(pa.BufferReader(parquet_file(vector))).read().to_pylist()
    repetitions, definitions, values = zip(*(slot for row in rows for slot in shred(row, path)), strict=True)
    zeros = ["0"] * int(vector["slots"][0])
    assert list(map(str, repetitions)) == vector.get("repetitions", zeros)
    assert list(map(str, definitions)) == vector.get("definitions", zeros)
    # As text, NaN equals itself and the two zeros differ.
    expected = [repr(parse(word, physical)) for word in vector.get("values", [])]
    assert [repr(value) for value in values if value is not None] == expected
