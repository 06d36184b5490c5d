"""Writes a folder of small, valid inputs for each fuzz target."""

import gzip
import io
import json
import random
import re
import shutil
import struct
import sys
import tarfile
import tempfile
import zlib
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pyroaring import BitMap64

import lakedex
from stored.make_home import COLUMNS, INDEXES, rows
from support import Table
from support.other_tables import Delta
from support.pages import RARE_ENCODINGS, varied_rows
from support.public import FOLDER

LARGEST = 60_000
PARTITIONS = [
    None,
    {"id": "bucket[4]", "name": "truncate[2]"},
    {"day": "identity", "seen": "month", "price": "truncate[100]"},
]
TEXTS = [
    b"x<ListBucketResult><Contents><Key>a&amp;b&#x20AC;&#65;</Key></Contents><CommonPrefixes/></ListBucketResult>",
    b"x<Error><Code>SlowDown</Code></Error>",
    b"clower(place.city)",
    b"cplace.ids['it''s']",
    b'c"a.b"[-7]',
    b"t2024-02-29T23:59:59.123456-03:30",
    b"n-12.5e+3",
    b"z" + gzip.compress(b"{}" * 50, mtime=0),
    b"h/t/day=2024-02-29/n=7/city=a%20b/none=__HIVE_DEFAULT_PARTITION__/f.parquet",
]
SEARCHED = [
    "%Straße İSTANBUL\\%_ΟΔΌΣ ﬃ%",
    "!100!%_sure%",
    "*.[ch]pp?\\*name",
    r"(?i)\bfirst\s+(second|th[i-k]rd){2}\Q.*\E[^\s\]]$",
    r'{"a": [1, -2.5e3, "0x1F", true, null, "[\"b\", 1e999]"], "c": "\u00e9"}',
    '"quoted"',
    " +1_000.50d",
]


def read_long(stream):
    value = shift = 0
    while (byte := stream.read(1)[0]) > 127:
        value, shift = value | (byte & 127) << shift, shift + 7
    value |= byte << shift
    return value >> 1 ^ -(value & 1)


def long(value):
    value, out = value << 1 ^ value >> 63, b""
    while value > 127:
        value, out = value >> 7, out + bytes([value & 127 | 128])
    return out + bytes([value])


def sized(data):
    return long(len(data)) + data


def bare_avro(data):
    """Uncompressed, and without the comments and metadata that no reader needs, so that mutations meet the records."""
    stream, metadata = io.BytesIO(data[4:]), {}
    while count := read_long(stream):
        for _ in range(count):
            key = stream.read(read_long(stream))
            metadata[key] = stream.read(read_long(stream))
    sync = stream.read(16)
    schema = json.loads(metadata[b"avro.schema"], object_hook=lambda node: {**node, "doc": None})
    text = re.sub(r',"(doc|default)":null', "", json.dumps(schema, separators=(",", ":")))
    out = b"Obj\x01" + long(1) + sized(b"avro.schema") + sized(text.encode()) + long(0) + sync
    while stream.tell() < len(data) - 4:
        count, block = read_long(stream), stream.read(read_long(stream))
        out += long(count) + sized(zlib.decompress(block, -15) if metadata[b"avro.codec"] == b"deflate" else block)
        out += stream.read(16)
    return out


def bundle(root, paths, content=Path.read_bytes):
    return b"".join(b"\n==> %s\n%s" % (bytes(path.relative_to(root)), content(path)) for path in sorted(paths))


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def iceberg_seeds(work):
    for number, partition_by in enumerate(PARTITIONS):
        for how in ("position", "equality"):
            table = Table(work / f"{how}{number}", COLUMNS, partition_by, version=2 + number % 2)
            table.append(rows([1, 2]))
            table.tag("tag", table.snapshot)
            table.delete("id", [1], how)
            table.set_name_mapping()
            paths = [table.metadata_path, *table.root.rglob("*.avro"), *table.root.rglob("*.puffin")]
            yield bundle(
                table.root, paths, lambda p: bare_avro(p.read_bytes()) if p.suffix == ".avro" else p.read_bytes()
            )
            yield bundle(table.root, paths)
    table = Table(work / "empty", COLUMNS, PARTITIONS[2], version=3)
    with table.edited_metadata() as document:
        defaults = [7, "a", "1.50", 0.5, "2024-02-29", "2024-02-29T10:00:00.5+01:00"]
        for field, default in zip(document["schemas"][0]["fields"], defaults, strict=False):
            field["initial-default"] = default
    yield bundle(table.root, [table.metadata_path])


def delta_seeds(work):
    def log_of(root):
        return bundle(root, [*root.glob("_delta_log/*.json"), *root.rglob("deletion_vector*.bin")])

    schema = Table(work / "schema", COLUMNS).rows().schema
    for number, partition_by in enumerate([None, None, ["day", "seen", "ratio", "name"]]):
        table = Delta(work / f"delta{number}", schema, partition_by=partition_by)
        table.append(rows([1, 2]), rows([3]))
        if not partition_by:
            table.delete_by_vector(0, [1], inline=number == 0)
        yield log_of(table.root)
    first = table.log / f"{0:020}.json"
    first.rename(table.log / f"{0:020}.checkpoint.parquet")
    yield bundle(table.root, files_in(table.log))
    for name in ("type-widening-nested", "table-with-columnmapping-mode-id", "compacted-log-files-table"):
        if (FOLDER / "delta" / name).is_dir():
            yield log_of(FOLDER / "delta" / name)


def hudi_seeds(work):
    def is_wanted(path):
        return not re.search(r"/\.hoodie/(metadata|\.\w+)/|\.(crc|requested)$|inflight$|partition_metadata", str(path))

    with tarfile.open(Path(__file__).parents[1] / "python/stored/hudi.tar.gz") as archive:
        archive.extractall(work / "hudi", filter="data")
    for root in (*FOLDER.glob("hudi/*"), *work.glob("hudi/*/")):
        paths = filter(is_wanted, files_in(root))
        yield bundle(root, paths, lambda path: b"" if path.suffix == ".parquet" else path.read_bytes())


def index_seeds(work):
    table = Table(work / "indexed", COLUMNS)
    table.append(rows(range(12)), rows(range(12, 20)))
    table.delete("id", [3])
    for name, definition in INDEXES.items():
        dex = lakedex.Lakedex(lakedex.connect(home=work / name))
        dex.create_index(name, table.root, **definition)
        if name == "secondary":
            dex.purge_index(name)
        yield bundle(work / name, [path for path in files_in(work / name) if path.name != "definition.json"])


def mapped_index_seeds(work):
    """A data file gets a page map only if it is large."""
    folder, noise = work / "mapped", random.Random(0)
    folder.mkdir()
    for name in "ab":
        table = pa.table({"id": range(40), "blob": [[noise.randbytes(2000)] for _ in range(40)]})
        pq.write_table(table, folder / f"{name}.parquet", data_page_size=4000, write_batch_size=2, row_group_size=25)
    lakedex.Lakedex(lakedex.connect(home=work / "maps")).create_index("i", folder, "id")
    yield bundle(work / "maps", [path for path in files_in(work / "maps") if path.name != "definition.json"])


def search_index_seeds(work):
    """With short lists, long ones, and tokens that stand for a whole span."""
    for name, files, count in (("few", 1, 6), ("many", 3, 300)):
        folder, home = work / name, work / f"{name}-home"
        folder.mkdir()
        for file in range(files):
            lines = [f"request {key % 7} {'failed' if key % 3 else 'served'}" for key in range(count)]
            table = pa.table({"tags": [[key % 20, file] for key in range(count)], "line": lines})
            pq.write_table(table, folder / f"{file}.parquet")
        lakedex.Lakedex(lakedex.connect(home=home)).create_index("i", folder, "tags", text="line")
        yield bundle(home, [path for path in files_in(home) if path.name != "definition.json"])


def parquet_seeds(_work):
    def written(table, **options):
        file = io.BytesIO()
        pq.write_table(table, file, store_schema=False, write_statistics=False, **options)
        return file.getvalue()

    for codec in ("none", "snappy", "zstd", "gzip", "brotli", "lz4"):
        yield written(varied_rows(5), compression=codec, data_page_version="2.0" if codec == "zstd" else "1.0")
    yield written(varied_rows(5), compression="none", use_dictionary=False, column_encoding=RARE_ENCODINGS)
    # Only chunks of this size have their pages looked for.
    for column in ("text", "tags"):
        for has_index in (False, True):
            pages = {"data_page_size": 4500, "write_batch_size": 16, "dictionary_pagesize_limit": 5000}
            yield written(varied_rows(700).select([column]), compression="none", write_page_index=has_index, **pages)


def vector_seeds(_work):
    for positions in ([], [1, 5, 70_000], range(3, 900), range(0, 9000, 2), [7, 2**32 + 1, 2**40]):
        bitmap = BitMap64(positions)
        bitmap.run_optimize()
        body = struct.pack("<I", 1681511377) + bitmap.serialize()
        yield struct.pack(">I", len(body)) + body + struct.pack(">I", zlib.crc32(body))


def avro_seeds(work):
    table = Table(work / "avro", {"id": "long"}, {"id": "identity"})
    table.append(pa.table({"id": [1]}))
    for path in table.root.rglob("*.avro"):
        yield from (path.read_bytes(), bare_avro(path.read_bytes()))
    yield from (path.read_bytes() for path in FOLDER.glob("avro/*/*.avro"))


def main(folder):
    shutil.rmtree(folder, ignore_errors=True)
    makers = {"iceberg": iceberg_seeds, "delta": delta_seeds, "hudi": hudi_seeds, "parquet": parquet_seeds}
    makers |= {"index": lambda work: [*index_seeds(work), *mapped_index_seeds(work), *search_index_seeds(work)]}
    makers |= {"search": lambda _: map(str.encode, SEARCHED)}
    makers |= {"vector": vector_seeds, "avro": avro_seeds, "text": lambda _: TEXTS}
    with tempfile.TemporaryDirectory() as work:
        for target, make in makers.items():
            (folder / target).mkdir(parents=True)
            for number, seed in enumerate(make(Path(work))):
                if len(seed) <= LARGEST:
                    (folder / target / str(number)).write_bytes(seed)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
