"""The tables inside a model: what was learned, and the counts that each lesson added."""

import json
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from spamnb.features.vectoriser import Bags
from spamnb.model.results import Lesson

SCHEMA = (
    "CREATE TABLE state (json TEXT NOT NULL)",
    """CREATE TABLE messages (
        identity BLOB PRIMARY KEY,
        label TEXT,
        explicit INTEGER NOT NULL,
        time REAL NOT NULL,
        number INTEGER,
        change INTEGER,
        shuffled INTEGER,
        own_score REAL,
        starter_score REAL,
        leads BLOB
    ) WITHOUT ROWID""",
    """CREATE INDEX history ON messages (label, number, own_score, starter_score, shuffled)
        WHERE own_score NOT NULL""",
    "CREATE INDEX class_history ON messages (number, leads) WHERE leads NOT NULL",
    """CREATE TABLE changes (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        undoes INTEGER,
        weights TEXT NOT NULL,
        checksum INTEGER NOT NULL,
        features BLOB NOT NULL
    )""",
    "CREATE INDEX undoings ON changes (undoes) WHERE undoes IS NOT NULL",
)
RIVALS = 16
_KEYS_A_QUERY = 900

Weights = dict[str, list[int]]
"""For each class, the count given to each feature of each field. Negative counts against it."""


class Change(NamedTuple):
    bags: Bags
    weights: Weights
    undo: bool = False


class Entry(NamedTuple):
    """A message's row. The scores are those that it had just before it was learned."""

    identity: bytes
    label: str | None
    explicit: bool
    time: float
    number: int | None = None
    """Its place in the order of learning."""
    change: int | None = None
    shuffled: bool | None = None
    """Whether it came in a large batch, and so out of its order of arrival."""
    own_score: float | None = None
    starter_score: float | None = None
    leads: bytes | None = None
    """In place of those two, with other classes: its class's lead over the nearest `RIVALS`."""


class History(NamedTuple):
    """Columns of `Entry` for a class's latest messages."""

    own_scores: NDArray[np.float64]
    starter_scores: NDArray[np.float64]
    shuffled: NDArray[np.float64]


class Ledger:
    """Call these inside one of the store's transactions."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._sql = connection

    def lessons(self, identities: Iterable[bytes]) -> dict[bytes, Lesson]:
        rows = self._look_up("label, explicit, time", identities)
        return {key: Lesson(label, bool(explicit), time) for key, label, explicit, time in rows}

    def labels(self, identities: Iterable[bytes]) -> dict[bytes, str | None]:
        return dict(self._look_up("label", identities))

    def history(self, label: str, most: int) -> History:
        rows = self._sql.execute(
            "SELECT own_score, starter_score, shuffled FROM messages "
            " WHERE label = ? AND own_score NOT NULL ORDER BY number DESC LIMIT ?",
            (label, most),
        )
        return History(*np.fromiter(chain.from_iterable(rows), float).reshape(-1, 3).T)

    def leads(self, most: int) -> NDArray[np.float64]:
        query = "SELECT leads FROM messages WHERE leads NOT NULL ORDER BY number DESC LIMIT ?"
        latest = b"".join(chain.from_iterable(self._sql.execute(query, (most,))))
        return np.frombuffer(latest, "<f2").reshape(-1, RIVALS).astype(float)

    def changes(self, after: int, until: int) -> Iterator[Change]:
        rows = self._sql.execute(
            "SELECT undoes, weights, checksum, features FROM changes"
            " WHERE number > ? AND number <= ? ORDER BY number",
            (after, until),
        )
        for undoes, weights, checksum, features in rows:
            if _checksum(weights, features) != checksum:
                raise sqlite3.DatabaseError("a lesson fails its checksum")
            sizes, amounts = json.loads(weights)
            bags = Bags(np.frombuffer(features, "<u4"), np.array([sizes]))
            yield Change(bags, amounts, undoes is not None)

    def last_change(self) -> int:
        return self._sql.execute("SELECT max(seq) FROM sqlite_sequence").fetchone()[0] or 0

    def features_after(self, change: int) -> int:
        query = "SELECT total(length(features)) / 4 FROM changes WHERE number > ?"
        return int(self._sql.execute(query, (change,)).fetchone()[0])

    def add_change(self, change: Change) -> int | None:
        described = json.dumps([change.bags.sizes[0].tolist(), change.weights])
        features = change.bags.slots.astype("<u4", copy=False).tobytes()
        return self._sql.execute(
            "INSERT INTO changes (weights, checksum, features) VALUES (?, ?, ?)",
            (described, _checksum(described, features), features),
        ).lastrowid

    def record(self, entries: Iterable[Entry]) -> None:
        self._sql.executemany(
            "REPLACE INTO messages VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", entries
        )

    def confirm(self, identities: Iterable[bytes], time: float) -> None:
        """Note that someone has now said what a folder only implied."""
        self._sql.executemany(
            "UPDATE messages SET explicit = 1, time = ? WHERE identity = ? AND NOT explicit",
            ((time, identity) for identity in identities),
        )

    def undo(self, identities: Iterable[bytes]) -> None:
        """Append the opposite of each message's change, which open readers can follow."""
        self._sql.executemany(
            "INSERT INTO changes (undoes, weights, checksum, features)"
            " SELECT changes.number, weights, checksum, features"
            " FROM messages JOIN changes ON changes.number = change WHERE identity = ?",
            ((identity,) for identity in identities),
        )

    def drop_undone(self) -> None:
        self._sql.execute(
            "DELETE FROM changes WHERE number IN (SELECT undoes FROM changes WHERE undoes NOT NULL"
            " UNION ALL SELECT number FROM changes WHERE undoes NOT NULL)"
        )

    def clear(self) -> None:
        self._sql.execute("DELETE FROM messages")
        self._sql.execute("DELETE FROM changes")

    def _look_up(self, columns: str, identities: Iterable[bytes]) -> Iterator[Any]:
        keys = sorted(identities)
        for start in range(0, len(keys), _KEYS_A_QUERY):
            some = keys[start : start + _KEYS_A_QUERY]
            places = ",".join("?" * len(some))
            query = f"SELECT identity, {columns} FROM messages WHERE identity IN ({places})"
            yield from self._sql.execute(query, some).fetchall()


def _checksum(weights: str, features: bytes) -> int:
    return zlib.crc32(features, zlib.crc32(weights.encode()))
