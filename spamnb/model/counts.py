"""Each class's count of each feature, as whole numbers, so that adding and undoing are exact.

Every class has a column of counts for it and a column of counts against it. With two classes,
what counts for one counts against the other, so two columns serve instead of four.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spamnb.features.fields import SLOTS
from spamnb.features.tokenizer import Hashes
from spamnb.model.ledger import Change

Table = NDArray[np.uint32]

MAX_CELLS = 1 << 26
"""Many classes share fewer rows, which keeps a full table within 270 MB."""
_CELLS_BEFORE_DENSE = 2_000_000


class Sparse(NamedTuple):
    """The occupied rows of a table; or, with none listed, the whole of it."""

    rows: Hashes
    counts: Table

    def take(self, rows: Hashes) -> Table:
        if not len(self.rows):
            return self.counts.take(rows, axis=0)
        places = self.rows.searchsorted(rows)
        found = self.counts.take(places, axis=0, mode="clip")
        found *= (self.rows.take(places, mode="clip") == rows)[:, None]
        return found


class Counts:
    """Starts sparse, which costs nothing to open, and turns dense once that would pay."""

    def __init__(self, classes: list[str]) -> None:
        self.classes = classes
        self._number = {label: number for number, label in enumerate(classes)}
        self._mirrored = len(classes) == 2
        self.columns = 2 if self._mirrored else 2 * len(classes)
        self._fold = ((SLOTS * self.columns - 1) // MAX_CELLS).bit_length()
        self.height = SLOTS >> self._fold
        self.totals = np.zeros(self.columns, np.int64)
        self._snapshot: Sparse | None = None
        self._recent: Sparse | None = None
        self._unmerged: list[tuple[Hashes, int, Table]] = []
        self._dense: Table | None = None
        self._work = 0

    def start_from(self, snapshot: Sparse, totals: NDArray[np.int64]) -> None:
        self._snapshot, self.totals = snapshot, totals.copy()

    @property
    def is_empty(self) -> bool:
        return not self.totals.any()

    def for_minus_against(self, by_column: NDArray[np.float64]) -> NDArray[np.float64]:
        """Turn an entry for each column, along the last axis, into one for each class."""
        if self._mirrored:
            return by_column - by_column[..., ::-1]
        return by_column[..., : len(self.classes)] - by_column[..., len(self.classes) :]

    def take(self, slots: Hashes) -> Table:
        """A row of counts for each slot."""
        rows = self._rows(slots)
        if self._dense is not None:
            return self._dense.take(rows, axis=0)
        self._merge()
        found = np.zeros((len(rows), self.columns), np.uint32)
        for layer in self._layers():
            found += layer.take(rows)
        return found

    def add(self, change: Change) -> None:
        rows, sizes = self._rows(change.bags.slots), change.bags.sizes[0]
        for label, weights in change.weights.items():
            against = min(weights) < 0
            if label not in self._number or (against and self._mirrored):
                continue
            column = self._number[label] + against * len(self.classes)
            signed = np.array(weights if against == change.undo else [-w for w in weights])
            self.totals[column] += signed.dot(sizes)
            # Unsigned numbers wrap, so adding a negative one subtracts.
            amounts = signed.astype(np.uint32).repeat(sizes)
            if self._dense is None:
                self._unmerged.append((rows, column, amounts))
            else:
                np.add.at(self._dense[:, column], rows, amounts)

    def expect(self, features: int) -> None:
        """Note work done or to come."""
        self._work += features
        if self._work * self.columns > _CELLS_BEFORE_DENSE:
            self._make_dense()

    def adds_up(self) -> bool:
        return bool((np.einsum("ij->j", self._make_dense(), dtype=np.int64) == self.totals).all())

    def stored(self) -> Sparse:
        """The counts in the form that is smaller, or nearly so, to keep on disk."""
        table = self._make_dense()
        rows = np.einsum("ij->i", table, dtype=np.uint64).nonzero()[0].astype(np.uint32)
        if 3 * len(rows) > self.height:
            return Sparse(rows[:0], table)
        return Sparse(rows, table.take(rows, axis=0))

    def _rows(self, slots: Hashes) -> Hashes:
        return slots >> np.uint32(self._fold) if self._fold else slots

    def _layers(self) -> list[Sparse]:
        return [layer for layer in (self._snapshot, self._recent) if layer and len(layer.counts)]

    def _make_dense(self) -> Table:
        if self._dense is not None:
            return self._dense
        layers = self._layers()
        if layers and not len(layers[0].rows):
            table = layers.pop(0).counts
        else:
            table = np.zeros((self.height, self.columns), np.uint32)
        for layer in layers:
            for column, counts in zip(table.T, layer.counts.T, strict=True):
                np.add.at(column, layer.rows, counts)
        for rows, number, amounts in self._unmerged:
            np.add.at(table[:, number], rows, amounts)
        self._dense, self._snapshot, self._recent, self._unmerged = table, None, None, []
        return table

    def _merge(self) -> None:
        if not self._unmerged:
            return
        earlier = [self._recent.rows] if self._recent else []
        rows = np.concatenate(earlier + [rows for rows, _, _ in self._unmerged])
        rows, places = np.unique(rows, return_inverse=True)
        counts = np.zeros((len(rows), self.columns), np.uint32)
        start = 0
        if self._recent:
            start = len(self._recent.rows)
            counts[places[:start]] = self._recent.counts
        for _, column, amounts in self._unmerged:
            np.add.at(counts[:, column], places[start : start + len(amounts)], amounts)
            start += len(amounts)
        self._recent, self._unmerged = Sparse(rows, counts), []
        self._work += len(rows)
