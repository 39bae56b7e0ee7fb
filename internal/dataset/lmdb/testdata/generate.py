"""Write LMDB files: a tree of three levels with stale pages, an empty one, and one with a sub-database."""

from pathlib import Path

import lmdb

HERE = Path(__file__).parent


def create(name: str) -> lmdb.Environment:
    (HERE / name).unlink(missing_ok=True)
    return lmdb.open(str(HERE / name), subdir=False, lock=False, max_dbs=1)


def key(number: int) -> bytes:
    """Long keys make a deep tree of few entries."""
    return str(number).encode().ljust(500, b".")


def value(number: int) -> bytes:
    """Every 25th value takes overflow pages."""
    return f"<{number}>".encode() * (number if number % 25 else 30 * number)


with create("tree.lmdb") as env:
    with env.begin(write=True) as txn:
        for number in range(0, 70, 10):
            txn.put(key(number), b"stale")
    with env.begin(write=True) as txn:
        for number in range(70):
            txn.put(key(number), value(number))
    assert env.stat()["depth"] == 3
    with env.begin(write=True) as txn:
        txn.delete(key(13))

create("empty.lmdb").close()

with create("nested.lmdb") as env:
    env.open_db(b"inner")
