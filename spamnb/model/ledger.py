"""Reads and writes a model's tables: what was learned, and the counts that each lesson added."""

import json
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from spamnb.features.tokenizer import Hashes
from spamnb.features.vectoriser import Bags
from spamnb.model.results import Lesson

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
        return self._changes("number > ? AND number <= ?", after, until)

    def changes_with_features_of(self, identity: bytes) -> Iterator[Change]:
        own = "number IN (SELECT change FROM causes WHERE identity = ? AND own)"
        return self._changes(own, identity)

    def mark(self, change: int) -> int | None:
        query = "SELECT max(mark) FROM changes WHERE number = ?"
        mark: int | None = self._sql.execute(query, (change,)).fetchone()[0]
        return mark

    def last_change(self) -> int:
        return self._sql.execute("SELECT max(seq) FROM sqlite_sequence").fetchone()[0] or 0

    def features_after(self, change: int) -> int:
        query = "SELECT total(length(features)) / 4 FROM changes WHERE number > ?"
        return int(self._sql.execute(query, (change,)).fetchone()[0])

    def add_changes(self, changes: Iterable[tuple[Change, list[bytes]]]) -> None:
        """Each comes with the messages whose forgetting will undo it, its own first."""
        causes: list[tuple[bytes, int | None, bool]] = []
        for (bags, weights, _), identities in changes:
            number = self._sql.execute(
                "INSERT INTO changes (weights, checksum, features) VALUES (?, ?, ?)",
                _packed([bags.sizes[0].tolist(), weights], bags.slots),
            ).lastrowid
            causes += [(identity, number, identity == identities[0]) for identity in identities]
        self._sql.executemany("INSERT INTO causes VALUES (?, ?, ?)", causes)

    def record(self, entries: Iterable[Entry]) -> None:
        self._sql.executemany("REPLACE INTO messages VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", entries)

    def confirm(self, identities: Iterable[bytes], time: float) -> None:
        """Note that someone has now said what a folder only implied."""
        self._sql.executemany(
            "UPDATE messages SET explicit = 1, time = ? WHERE identity = ? AND NOT explicit",
            ((time, identity) for identity in identities),
        )

    def undo(self, identities: Iterable[bytes]) -> None:
        """Append the opposite of each message's changes, which open readers can follow."""
        caused = "(SELECT change FROM causes WHERE identity = ?)"
        for identity in identities:
            for statement in (
                "INSERT INTO changes (undoes, weights, checksum, features)"
                " SELECT number, weights, checksum, features FROM changes"
                f" WHERE number IN {caused}",
                f"DELETE FROM causes WHERE change IN {caused}",
                "DELETE FROM kept WHERE identity = ?",
            ):
                self._sql.execute(statement, (identity,))

    def drop_undone(self) -> None:
        self._sql.execute(
            "DELETE FROM changes WHERE number IN (SELECT undoes FROM changes WHERE undoes NOT NULL"
            " UNION ALL SELECT number FROM changes WHERE undoes NOT NULL)"
        )

    def clear(self) -> None:
        for table in ("messages", "changes", "causes", "kept"):
            self._sql.execute(f"DELETE FROM {table}")

    def keep(self, number: int, identity: bytes, label: str, bags: Bags) -> None:
        row = number, identity, label, *_packed(bags.sizes[0].tolist(), bags.slots)
        self._sql.execute("INSERT INTO kept VALUES (?, ?, ?, ?, ?, ?)", row)

    def keep_only_latest(self, label: str, most: int) -> None:
        self._sql.execute(
            "DELETE FROM kept WHERE number IN"
            " (SELECT number FROM kept WHERE label = ? ORDER BY number DESC LIMIT -1 OFFSET ?)",
            (label, most),
        )

    def kept_numbers(self, label: str) -> list[int]:
        query = "SELECT number FROM kept WHERE label = ? ORDER BY number"
        return list(chain.from_iterable(self._sql.execute(query, (label,))))

    def latest_kept(self, label: str) -> int:
        query = "SELECT max(number) FROM kept WHERE label = ?"
        return int(self._sql.execute(query, (label,)).fetchone()[0])

    def kept(self, number: int) -> tuple[bytes, str, Bags]:
        query = "SELECT identity, label, sizes, checksum, features FROM kept WHERE number = ?"
        identity, label, *packed = self._sql.execute(query, (number,)).fetchone()
        sizes, slots = _unpacked(*packed)
        return identity, label, Bags(slots, np.array([sizes]))

    def _changes(self, condition: str, *values: object) -> Iterator[Change]:
        query = f"SELECT undoes, weights, checksum, features FROM changes WHERE {condition}"
        for undoes, *packed in self._sql.execute(query, values):
            (sizes, weights), slots = _unpacked(*packed)
            yield Change(Bags(slots, np.array([sizes])), weights, undoes is not None)

    def _look_up(self, columns: str, identities: Iterable[bytes]) -> Iterator[Any]:
        keys = sorted(identities)
        for start in range(0, len(keys), _KEYS_A_QUERY):
            some = keys[start : start + _KEYS_A_QUERY]
            places = ",".join("?" * len(some))
            query = f"SELECT identity, {columns} FROM messages WHERE identity IN ({places})"
            yield from self._sql.execute(query, some).fetchall()


def _packed(description: object, slots: Hashes) -> tuple[str, int, bytes]:
    text, features = json.dumps(description), slots.astype("<u4", copy=False).tobytes()
    return text, _checksum(text, features), features


def _unpacked(text: str, checksum: int, features: bytes) -> tuple[Any, Hashes]:
    if (type(text), type(features)) != (str, bytes) or _checksum(text, features) != checksum:
        raise sqlite3.DatabaseError("a lesson fails its checksum")
    return json.loads(text), np.frombuffer(features, "<u4")


def _checksum(text: str, features: bytes) -> int:
    return zlib.crc32(features, zlib.crc32(text.encode()))
