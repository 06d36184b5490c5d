"""The examples of the pages about Spark, which find the tests' session running."""

from support.examples import ON_SPARK, runnable
from support.spark import FORMATS, people


def test_examples_run(lake):
    lake.sql(f"CREATE OR REPLACE TABLE lake.db.events USING iceberg AS {people()}")
    other = lake.table()
    lake.dex.disable()
    names = {"df": lake.spark.table(other)}
    for text in runnable()["docs/spark.md", "python"]:
        exec(text, names)
    assert names["spark"] is lake.spark and lake.dex.is_enabled()
    lake.check("SELECT name FROM lake.db.events WHERE id = 42", "by_id", expected=[("name-42",)])
    lake.check(f"SELECT name FROM {other} WHERE id = 42", "index01", expected=[("name-42",)])


def test_statements_run(lake):
    lake.sql(f"CREATE OR REPLACE TABLE lake.db.events USING {FORMATS['iceberg-v2-deletes']} AS {people()}")
    script = "".join(text for part in sorted(ON_SPARK) if part[1] == "sql" for text in runnable()[part])
    scans = [scan for statement in script.split(";")[:-1] for scan in lake.narrowed(statement)]
    assert len(scans) == 3
    rows = lake.sql("SELECT name, amount FROM lake.db.events WHERE id BETWEEN 7 AND 10 ORDER BY id").collect()
    assert rows == [("name-8", 0), ("name-9", 0), ("Ada", 15)]
