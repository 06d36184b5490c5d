"""A first index, a support lookup, a log search, and an erasure with its audit.

Run it with `python examples/tour.py`. It needs `pip install deltalake pyarrow`, and works in a temporary folder.
"""

import hashlib
import tempfile
from pathlib import Path

import pyarrow as pa
from deltalake import DeltaTable, write_deltalake

import lakedex

DAYS, ORDERS_PER_DAY, CUSTOMERS = 8, 50_000, 100_000


def order_id(number: int) -> str:
    return hashlib.sha256(b"%d" % number).hexdigest()[:16]


def orders_of(day: int) -> pa.Table:
    """Every day has order ids from the whole range, so no file can be skipped by its least and greatest value."""
    numbers = range(day * ORDERS_PER_DAY, (day + 1) * ORDERS_PER_DAY)
    outcomes = ("card declined by the issuer" if number % 99_991 == 500 else "paid" for number in numbers)
    return pa.table(
        {
            "order_id": [order_id(number) for number in numbers],
            "email": [f"customer{number * 7919 % CUSTOMERS}@example.com" for number in numbers],
            "total": [number % 9000 / 100 for number in numbers],
            "log": [f"attempt {number}: {outcome}" for number, outcome in zip(numbers, outcomes, strict=True)],
        }
    )


def tour(folder: Path) -> None:
    table = str(folder / "orders")
    for day in range(DAYS):
        write_deltalake(table, orders_of(day), mode="append")
    con = lakedex.connect(home=folder / "indexes")
    dex = lakedex.Lakedex(con)

    def show(where: str, value: str) -> None:
        query, values = f"SELECT * FROM lakedex_scan(?) WHERE {where} ORDER BY order_id", [table, value]
        for row in con.execute(query, values).fetchall():
            print("  ", row)
        plan = dex.explain(query, parameters=values)
        print(f"   Indexes: {plan.indexes_used}. Data files: {len(plan.data_files)} of {plan.files_without}.")

    print("1. A first index. It holds only the key, and a query fetches the rest of a row from the table.")
    print("  ", dex.create_index("by_order", table, keys="order_id").message)

    print("2. Support looks up an order. An order that came after the index is found too.")
    show("order_id = ?", order_id(123_456))
    write_deltalake(table, orders_of(DAYS), mode="append")
    show("order_id = ?", order_id(DAYS * ORDERS_PER_DAY))
    print("  ", dex.refresh_index("by_order").message)

    print("3. A search index finds a customer by value, and a line of the log by any part of it.")
    dex.create_index("find", table, kind="search", keys="email", text="log")
    show("log ILIKE ?", "%Card Declined%")

    print("4. A customer asks to be forgotten. The table's writer deletes the rows, and a purge erases the entries.")
    customer = "email = 'customer7@example.com'"
    print(f"   The customer is in {len(dex.files(table, customer))} data files.")
    DeltaTable(table).delete(customer)
    print("   Entries that may be the customer's:", sum(found.matches for found in dex.audit(table, customer)))
    dex.purge_table(table)
    print("   After the purge:", sum(found.matches for found in dex.audit(table, customer)))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        tour(Path(scratch))
