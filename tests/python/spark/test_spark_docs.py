"""The Python examples of docs/spark.md, which find the tests' session running."""

from support.examples import ON_SPARK, runnable
from support.spark import people


def test_examples_run(lake):
    lake.sql(f"CREATE OR REPLACE TABLE lake.db.events USING iceberg AS {people()}")
    other = lake.table()
    lake.dex.disable()
    names = {"df": lake.spark.table(other)}
    for text in (text for part in ON_SPARK for text in runnable()[part]):
        exec(text, names)
    assert names["spark"] is lake.spark and lake.dex.is_enabled()
    lake.check("SELECT name FROM lake.db.events WHERE id = 42", "by_id", expected=[("name-42",)])
    lake.check(f"SELECT name FROM {other} WHERE id = 42", "index01", expected=[("name-42",)])
