"""Malformed CSV and JSON give what Spark's reader gives in its mode."""

import pytest

import lakedex

SCHEMA = "id int, n int, name string, more int"
LINES = {
    "csv": ["1,10,a,0", "x,20,b,0", "3,x,c,0", "4,40,d,x", "5,50", "6,60,f,0,surplus", '7,70,"g,0', "", ",,,"],
    "json": [
        '{"id": 1, "n": 10, "name": "a"}',
        '{"id": "x", "n": 20, "name": "b"}',
        '{"id": 3, "n": [1, {"id": 9}], "name": "c"}',
        '{"id": 4, "n": 40, "name": {"d": 1}, "more": "x"}',
        '{"id": 5, "n": 50, "name": "cut sh',
        '{"id": 6 "n": 60}',
        "no JSON",
        "7",
        '[{"id": 8, "n": 80}, {"id": 8}]',
    ],
}
QUERIES = [("id > 0", ["id"]), ("id > 0", ["n", "name"]), ("id IS NULL", ["n"]), ("id IN (3, 4)", ["*"])]


def write(lake, kind, *files):
    folder = lake.folder / "files"
    folder.mkdir()
    for number, lines in enumerate(files):
        (folder / f"{number}.{kind}").write_text("\n".join(lines) + "\n")
    return lambda schema=SCHEMA, **options: lake.spark.read.load(str(folder), kind, schema, **options)


@pytest.mark.parametrize("kind", LINES)
def test_one_index_serves_permissive_and_dropping_readers(lake, kind):
    read = write(lake, kind, LINES[kind], LINES[kind][:1])
    lake.dex.create_index("i", read(mode="DROPMALFORMED"), "id", ["n", "name"])
    assert lake.dex.verify_index("i").ok
    for mode in ("PERMISSIVE", "DROPMALFORMED"):
        for where, columns in QUERIES:
            plan = lake.check(lambda m=mode, w=where, c=columns: read(mode=m).where(w).select(*c), "i")
            is_reread = mode == "DROPMALFORMED" or columns == ["*"] or (kind, where) == ("json", "id IS NULL")
            assert ("data files: 0" in plan) != is_reread
    assert "data files: 1" in lake.check(lambda: read(mode="DROPMALFORMED").where("id = 3"), "i", expected=[])
    lake.check(lambda: read().where("id = 3").select("n", "name"), "i", expected=[(None, "c")])
    with pytest.raises(Exception, match="FAILFAST"):
        read(mode="FAILFAST").where("id = 1").select("n").collect()


@pytest.mark.parametrize("kind", LINES)
def test_failfast_refuses_a_malformed_line_and_takes_sound_files(lake, kind):
    read = write(lake, kind, LINES[kind][:2])
    with pytest.raises(lakedex.StorageError, match=rf"0\.{kind}' has a malformed record.*Correct the file"):
        lake.dex.create_index("i", read(mode="FAILFAST"), "id", "name")
    assert lake.dex.indexes().count() == 0
    (lake.folder / f"files/0.{kind}").write_text(LINES[kind][0])
    lake.dex.create_index("i", read(mode="FAILFAST"), "id", "name")
    lake.check(lambda: read(mode="FAILFAST").where("id = 1").select("name"), "i", expected=[("a",)])


def test_an_inferred_column_of_corrupt_records_is_read_from_the_files(lake):
    read = write(lake, "json", [LINES["json"][0], "no JSON"])
    with pytest.raises(lakedex.UsageError, match="cannot hold '_corrupt_record'"):
        lake.dex.create_index("i", read(None), "id", "_corrupt_record")
    lake.dex.create_index("i", lake.folder / "files", "id", "name", format="json")
    assert "data files: 0" in lake.check(lambda: read(None).where("id = 1").select("name"), "i", expected=[("a",)])
    lake.check(lambda: read(None).where("id IS NULL"), "i", expected=[("no JSON", None, None, None)])


def test_json_whose_values_depend_on_the_query_is_refused(lake):
    read = write(lake, "json", ['{"id": 1, "s": {"a": tru}}'])
    table = read("id int, s struct<a: boolean>")
    assert [table.select(*columns).first().id for columns in (["id"], ["id", "s"])] == [None, 1]
    with pytest.raises(lakedex.StorageError, match="whose values depend on the columns"):
        lake.dex.create_index("i", table, "id")
