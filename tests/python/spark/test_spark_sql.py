"""Indexes from Spark's SQL."""

import json

import pytest

from support.spark import people
from testbed.spark import LAKEDEX_EXTENSION


def test_an_index_lives_its_life_in_sql(lake):
    table = lake.table()

    def call(function):
        return lake.sql(f"SELECT * FROM lakedex_{function}").collect()

    lake.sql(f"CREATE INDEX by_id ON {table} USING lakedex (id) OPTIONS (include = 'name, `amount`')")
    lake.sql(f"CREATE INDEX IF NOT EXISTS by_id ON {table} USING lakedex (id)")
    [index] = call(f"indexes(source => '{table}')")
    assert (index.name, index["keys"], index.include, index.coverage) == ("by_id", ["id"], ["name", "amount"], 1.0)
    query = f"SELECT name FROM {table} WHERE id = 7"
    lake.check(query, "by_id", expected=[("name-7",)])
    assert call(f"explain('{query}')")[0].indexes_used == ["by_id"]

    lake.sql(f"DELETE FROM {table} WHERE id = 7")
    lake.sql("EXPLAIN SELECT * FROM lakedex_refresh_index('by_id')").collect()
    assert len(call("history('by_id')")) == 1
    refresh = lake.sql("SELECT changed FROM lakedex_refresh_index('by_id', mode => 'full')")
    assert len(call("history('by_id')")) == 2
    assert refresh.collect() == refresh.collect() == [(True,)]
    assert call(f"audit('{table}', 'id = 7')")[0].matches == 1
    call(f"purge_table('{table}')")
    assert call(f"audit('{table}', 'id = 7')")[0].matches == 0
    assert call("verify_index('by_id')")[0].ok
    assert call("status(max_age => INTERVAL 1 HOUR, max_uncovered => 0.5)")[0].ok

    lake.sql(f"DROP INDEX by_id ON {table}")
    lake.sql(f"DROP INDEX IF EXISTS by_id ON {table}")
    assert call("describe_index('by_id')")[0].state == "DELETED"
    assert [row.code for row in call(f"why_not('{query}')")] == ["DELETED"]
    call("restore_index('by_id')")
    lake.check(query, "by_id", expected=[])
    for spelling in ("INDEX", "INDEX IF NOT EXISTS"):
        lake.sql(f"DROP INDEX by_id ON {table}")
        assert lake.sql(f"CREATE {spelling} by_id ON {table} USING lakedex (id)").collect() == []
        lake.check(f"SELECT id FROM {table} WHERE id = 8", "by_id", expected=[(8,)])


def test_each_kind_and_the_advisor(lake):
    table = lake.table(rows=people(0, 30_000))
    query = f"SELECT name FROM {table} WHERE id = 7"
    assert lake.sql(f"FROM lakedex_what_if('{query}', '{table}', keys => 'id') SELECT *").first().estimated_bytes > 0
    for row in lake.sql(f"SELECT * FROM lakedex_advise(array('{query}'), budget => 1e9)").collect():
        assert json.loads(row.definition)["keys"] == ["id"]
    for name, rest in {
        "a": "(id, name OPTIONS (text = true)) OPTIONS (kind = 'search')",
        "b": "(id OPTIONS (sketches = 'bloom, minmax')) OPTIONS (kind = 'skipping', false_positive_rate = 0.1)",
        "c": "(city, id) OPTIONS (layout = 'hash', buckets = 3)",
    }.items():
        lake.sql(f"CREATE INDEX {name} ON {table} USING lakedex {rest}")
    lake.sql(
        f"SELECT * FROM lakedex_create_index('d', '{table}', kind => 'skipping', sketches => map('city', 'values'))"
    )
    a, b, c, d = lake.sql("SELECT * FROM lakedex_indexes() ORDER BY name").collect()
    assert (a["keys"], a.text, c["keys"], c.buckets) == (["id"], ["name"], ["city", "id"], 3)
    assert ("bloom" in b.sketches["id"], "minmax" in b.sketches["id"], d.sketches) == (True, True, {"city": "values"})


def test_mistakes_are_named(lake):
    table, other = lake.table(), lake.table()
    lake.dex.create_index("i", table, "id")
    for statement, message in {
        f"CREATE INDEX j ON {table} USING lakedex (id) OPTIONS (includes = 'name')": "no option 'includes'. It takes",
        f"CREATE INDEX j ON {table} USING lakedex (id) OPTIONS (buckets = 'many')": "'buckets' must be of type BIGINT",
        f"CREATE INDEX j ON {table} USING lakedex (id OPTIONS (order = 'asc'))": "either text or sketches",
        f"CREATE INDEX j ON {table} USING btree (id)": "CreateIndex is not supported",
        f"CREATE INDEX IF NOT EXISTS i ON {other} USING lakedex (id)": "Another table's index is named 'i'",
        f"DROP INDEX i ON {other}": "has no index 'i'",
        "SELECT * FROM lakedex_refresh_index()": "needs its 'name'",
        "SELECT * FROM lakedex_refresh_index('i', 'full')": "by its name",
        "SELECT * FROM lakedex_history(string(rand()))": "takes constants",
    }.items():
        with pytest.raises(Exception, match=message):
            lake.sql(statement)
    assert lake.dex.describe_index("i").state == "ACTIVE"


def test_the_extension_alone_gives_the_statements(lake):
    table = lake.table()
    with lake.session_with(LAKEDEX_EXTENSION) as spark:
        assert spark.sql("SELECT name FROM lakedex_indexes()").collect() == []
        spark.sql(f"CREATE INDEX i ON {table} USING lakedex (id)")
    lake.check(f"SELECT id FROM {table} WHERE id = 7", "i")


def test_a_delta_folder_with_checkpoints_by_sparks_name_for_it(lake):
    folder = lake.folder / "a b"
    lake.sql(people()).write.parquet(str(folder))
    table = f"delta.`{folder}`"
    lake.dex.create_index("plain", f"parquet.`{folder}`", "id")
    lake.sql(f"CONVERT TO DELTA parquet.`{folder}`")
    lake.sql(f"ALTER TABLE {table} SET TBLPROPERTIES ('delta.checkpointInterval' = 2)")
    lake.sql(f"CREATE INDEX i ON {table} USING lakedex (id)")
    assert lake.narrowed(f"UPDATE {table} SET name = 'x' WHERE id = 7")
    assert list(folder.glob("_delta_log/*.checkpoint.parquet"))
    lake.dex.refresh_index("i", source=table)
    lake.check(f"SELECT name FROM {table} WHERE id = 7", "i", expected=[("x",)])
    lake.sql(f"DROP INDEX i ON {table}")
    with pytest.raises(Exception, match="finds no table"):
        lake.dex.create_index("j", f"delta.`{folder}-none`", "id")
