"""Random histories of table changes and index operations, with random queries compared with the model.

LAKEDEX_MODEL_SEEDS sets half the number of histories, and LAKEDEX_MODEL_STEPS their length. A failure prints the steps
that led to it.
"""

import os
import random

import pyarrow as pa
import pytest

from support import ANY, literal
from support.other_tables import Delta, Files

pytestmark = pytest.mark.slow

SEEDS = int(os.environ.get("LAKEDEX_MODEL_SEEDS", "8"))
STEPS = int(os.environ.get("LAKEDEX_MODEL_STEPS", "40"))
COLUMNS = {"id": "int", "name": "string", "score": "float", "zone": "int"}
DOMAINS = {
    "id": [*range(-5, 40), None],
    "name": ["", "a", "ab", "abc", "b", "é", "z" * 20, None],
    "score": [-1.5, -0.0, 0.0, 2.25, float("inf"), float("nan"), None],
    "zone": [0, 1, 2, None],
    "extra": [7, 8, None],
}
SQL_TYPES = {"id": "INT", "name": "VARCHAR", "score": "DOUBLE", "zone": "INT", "extra": "INT"}
DEFINITIONS = {"by_id": (["id"], ["name", "score"]), "by_name": (["name", "id"], []), "by_score": (["score"], ["zone"])}
KINDS = ["sorted", "sorted", "hash", "zorder", "minmax", "bloom", "values", "search", "search"]


class History:
    """Columns are known by their first names; a rename appends underscores."""

    def __init__(self, lake, table, rng):
        self.lake, self.table, self.rng = lake, table, rng
        self.active, self.deleted, self.purged = set(), set(), False

    def columns(self, snapshot=None):
        return {name.rstrip("_"): name for name in self.table.rows(snapshot).column_names}

    def rows(self):
        count = self.rng.randint(1, 25)
        return {name: self.rng.choices(DOMAINS[column], k=count) for column, name in self.columns().items()}

    def some_files(self):
        return [file for file in self.table.data_files if self.rng.random() < 0.4]

    # Changes of the table

    def append(self):
        self.table.append(*(self.rows() for _ in range(self.rng.randint(1, 2))), row_group_size=10)

    def overwrite(self):
        self.table.commit(self.table.write(self.rows()), remove=self.some_files(), operation="overwrite")

    def delete_rows(self):
        column, name = self.rng.choice([pair for pair in self.columns().items() if pair[0] != "score"])
        values = self.rng.sample(DOMAINS[column], 6 if column == "id" else 1)
        self.table.delete(name, values, self.rng.choice(["position", "equality", "copy"]))

    def compact(self):
        self.table.compact(self.some_files())

    def rewrite_manifests(self):
        self.table.rewrite_manifests()

    def roll_back(self):
        self.table.roll_back(self.rng.choice(self.table.snapshots))

    def expire(self):
        self.table.expire(
            [old for old in self.table.snapshots if old != self.table.snapshot and self.rng.random() < 0.5]
        )

    def change_schema(self):
        columns, action = self.columns(), self.rng.randrange(4)
        if action == 0:
            name = columns[self.rng.choice(["id", "name", "score"])]
            self.table.rename_column(name, f"{name}_")
        elif action == 1:
            column, wider = self.rng.choice([("id", "long"), ("score", "double"), ("zone", "long")])
            self.table.promote_column(columns[column], wider)
        elif "extra" in columns:
            self.table.drop_column("extra")
        else:
            self.table.add_column("extra", "int")

    def change_partitions(self):
        update = self.table.iceberg.update_spec()
        (update.remove_field if self.table.iceberg.spec().fields else update.add_identity)("zone").commit()

    # Operations on indexes

    def create(self, kind=None):
        kind = kind or self.rng.choice(KINDS)
        name, columns = self.rng.choice(list(DEFINITIONS)), self.columns()
        keys, include = ([columns[column] for column in part] for part in DEFINITIONS[name])
        self.lake.set(batch_rows=self.rng.choice([30, 1_000_000]))
        if name == "by_name" and self.rng.random() < 0.3:
            keys[0] = f"lower({keys[0]})"
        if kind in ("sorted", "hash", "zorder"):
            include += ["extra"] * ("extra" in columns)
            self.lake.create(name, self.table, keys, include, layout=kind, replace=True)
        elif kind == "search":
            self.lake.search(name, self.table, keys + include, [columns["name"]], replace=True)
        else:
            self.lake.sketch(name, self.table, dict.fromkeys(keys + include, kind), replace=True)
        self.active.add(name)
        self.deleted.discard(name)

    def refresh(self):
        mode = self.rng.choice(["incremental", "incremental", "quick", "full"])
        for name in self.one_of(self.active):
            self.lake.refresh(name, mode=mode)
            index = self.lake.describe(name)
            # A purge keeps files uncovered after a rollback to before their deletes.
            assert mode == "quick" or self.purged or index.appended_files == 0

    def optimize(self):
        for name in self.one_of(self.active):
            self.lake.optimize(name, mode=self.rng.choice(["quick", "full"]))

    def delete_or_restore(self):
        for name in self.one_of(self.active | self.deleted):
            (self.lake.delete if name in self.active else self.lake.restore)(name)
            self.active ^= {name}
            self.deleted ^= {name}

    def vacuum(self):
        for name in self.one_of(self.active | self.deleted):
            self.lake.vacuum(name, grace=self.rng.choice([0, 3600]))
            self.deleted.discard(name)

    def purge(self):
        for name in self.one_of(self.active | self.deleted):
            self.lake.purge(name)
            self.purged = True

    def verify(self):
        for name in self.one_of(self.active):
            assert self.lake.verify(name).problems == []

    def one_of(self, names):
        return self.rng.sample(sorted(names), min(1, len(names)))

    # Queries

    def comparison(self, columns, column):
        name = f"lower({columns[column]})" if column == "name" and self.rng.random() < 0.3 else columns[column]
        constants = (f"{literal(value)}::{SQL_TYPES[column]}" for value in DOMAINS[column] if value is not None)
        first, second, third = self.rng.choices(list(constants), k=3)
        shapes = [f"{name} {operator} {first}" for operator in ("=", "=", "<", "<=", ">", ">=", "!=")]
        shapes += [f"{name} IN ({first}, {second}, {third})", f"{name} BETWEEN {first} AND {second}"]
        shapes += [f"{name} IS NULL", f"{name} IS NOT NULL"] + [f"{name} LIKE 'a%'", f"{name} LIKE '%zzzzzz_'"] * (
            column == "name"
        )
        return self.rng.choice(shapes)

    def query(self, lake):
        """Returns whether an index served it."""
        snapshot = self.rng.choice([None, self.rng.choice(self.table.snapshots)])
        columns = self.columns(snapshot)
        key = self.rng.choice(["id", "id", "name", "score"])
        where = self.comparison(columns, key)
        while self.rng.random() < 0.4:
            other = self.comparison(columns, self.rng.choice([key, *columns]))
            where = f"({where}) {self.rng.choice(['AND', 'AND', 'OR', 'AND NOT'])} ({other})"
        select = self.rng.choice(["*", "count(*)", columns[key], f"{columns['id']}, {columns['name']}, zone"])
        lake.set(force=self.rng.random() < 0.6)
        others = ", ".join(f"({literal(value)}::{SQL_TYPES[key]})" for value in self.rng.sample(DOMAINS[key][:-1], 3))
        sql = self.rng.choice(
            [
                *[f"SELECT {select} FROM @t WHERE {where}"] * 6,
                f"SELECT {select} FROM @t JOIN (VALUES {others}) other(k) ON {columns[key]} = k",
                f"SELECT min({columns['id']}), max({columns['id']}) FROM @t",
                f"SELECT {columns['name']} FROM @t ORDER BY 1 {self.rng.choice(['DESC', 'NULLS FIRST'])} LIMIT 4",
            ]
        )
        used = lake.check_query(self.table, sql, snapshot=snapshot, count=ANY, uses=ANY).indexes_used
        assert set(used) <= self.active
        return bool(used)


class DeltaHistory(History):
    def append(self):
        self.table.append(self.rows())

    def overwrite(self):
        self.table.overwrite(self.rows())

    def delete_rows(self):
        self.table.delete("id", self.rng.sample(DOMAINS["id"], 6))

    def compact(self):
        self.table.compact()

    def rewrite_manifests(self):
        self.table.checkpoint()

    def columns(self, snapshot=None):
        return {name: name for name in COLUMNS}

    expire = change_partitions = change_schema = rewrite_manifests


class FilesHistory(DeltaHistory):
    def overwrite(self):
        self.table.write(self.rng.choice(list(self.table.files)).stem, self.rows())

    def compact(self):
        rows, old = self.table.rows(), list(self.table.files)
        self.table.append(rows)
        for path in old[: self.rng.choice([1, None])]:
            self.table.remove(path)

    rewrite_manifests = roll_back = expire = change_partitions = change_schema = overwrite


def new_history(kind, lake, new_table, root, rng):
    schema = pa.schema({"id": pa.int32(), "name": pa.string(), "score": pa.float32(), "zone": pa.int32()})
    partitioned = rng.random() < 0.5
    if kind == "delta":
        return DeltaHistory(lake, Delta(root, schema, partition_by=["zone"] if partitioned else None), rng)
    if kind == "files":
        return FilesHistory(lake, Files(root, schema=schema), rng)
    partition_by = {"zone": "identity"} if partitioned else None
    return History(lake, new_table(COLUMNS, version=rng.choice([2, 3]), partition_by=partition_by), rng)


WEIGHTS = {
    History.append: 5,
    History.overwrite: 1,
    History.delete_rows: 5,
    History.compact: 2,
    History.rewrite_manifests: 1,
    History.roll_back: 2,
    History.expire: 1,
    History.change_schema: 3,
    History.change_partitions: 1,
    History.create: 3,
    History.refresh: 6,
    History.optimize: 3,
    History.delete_or_restore: 1,
    History.vacuum: 2,
    History.purge: 2,
    History.verify: 1,
}


@pytest.mark.parametrize(
    ("kind", "seed"),
    [
        (kind, seed)
        for kind in ("iceberg", "delta", "files")
        for seed in range(SEEDS if kind == "iceberg" else SEEDS // 2)
    ],
)
def test_random_history(lake, new_table, tmp_path, kind, seed):
    rng = random.Random(seed)
    history, served = new_history(kind, lake, new_table, tmp_path / "table", rng), 0
    table = history.table
    history.append()
    history.create("sorted")
    lake.set(force=True)
    lake.check_query(table, "SELECT count(*) FROM @t", uses=history.active)
    history.create()
    for step in rng.choices(list(WEIGHTS), list(WEIGHTS.values()), k=STEPS):
        print(step.__name__)
        getattr(history, step.__name__)()
        served += history.query(lake) + history.query(lake)
        if rng.random() < 0.15:
            with lake.reopened() as fresh:
                served += history.query(fresh)
    print(f"indexes served {served} queries")

    history.append()
    history.create("sorted")
    lake.set(force=True)
    assert lake.check_query(table, "SELECT count(*) FROM @t", uses=ANY).indexes_used
    assert [lake.verify(name).problems for name in history.active] == [[]] * len(history.active)
    assert lake.warnings() == []
