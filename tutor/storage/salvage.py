"""Reads what is left of a damaged store.

SQLite keeps a table as a tree of pages, and a query gives up at the first bad one. So each page
that holds rows is opened here as a table of its own, and a bad page costs only the rows on it.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Any

PAGE = 4096
LEAF = 0x0D  # The first byte of a page that holds a table's rows.
# A page doesn't say whose it is, but no two tables have the same types of column.
TABLES: dict[tuple[type, ...], str] = {
    (str, str): "state",
    (str,): "history",
    (str, str, str, str, str, float): "attempts",
    (str, int, str, str, bytes): "runs",
    (str, int): "in_use",
    (str, bytes): "files",
}


def rows_on(database: sqlite3.Connection, page: int) -> Iterator[tuple[Any, ...]]:
    with suppress(sqlite3.DatabaseError):
        database.executescript(
            f"PRAGMA writable_schema = ON; UPDATE sqlite_master SET rootpage = {page};"
            "PRAGMA writable_schema = RESET;"
        )
        for (number,) in database.execute("SELECT rowid FROM page").fetchall():
            with suppress(sqlite3.DatabaseError):  # A long row goes on over other pages.
                yield from database.execute("SELECT rowid, * FROM page WHERE rowid = ?", (number,))


def readable_rows(content: bytes) -> Iterator[tuple[str, tuple[Any, ...]]]:
    """Each row that can still be read, with its table's name."""
    content += bytes(-len(content) % PAGE)
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as database:
        # The first page lists the tables. It may be the bad one, so a new one stands in for it.
        database.executescript(f"PRAGMA page_size = {PAGE}; CREATE TABLE page (a,b,c,d,e,f,g REAL)")
        first = bytearray(database.serialize()[:PAGE])
        first[28:32] = (len(content) // PAGE).to_bytes(4)  # The number of pages.
        database.deserialize(first + content[PAGE:])
        for start in range(PAGE, len(content), PAGE):
            if content[start] != LEAF:
                continue
            for number, *cells in rows_on(database, start // PAGE + 1):
                values = [cell for cell in cells if cell is not None]
                if table := TABLES.get(tuple(map(type, values))):
                    # A table's `id` is its row number, and is stored as a null.
                    yield table, (number, *values) if cells[0] is None else tuple(values)
