"""Keeps the counts in memory in step with the ledger, whoever wrote to it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from spamnb.model import snapshot
from spamnb.model.counts import Counts
from spamnb.model.ledger import Ledger
from spamnb.model.state import State, random_name

LONGEST_TAIL = 150_000
"""How many features a cold process may have to add to the snapshot."""


class Tally:
    """Call these inside one of the store's transactions."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._counts: Counts | None = None
        self._snapshot = ""
        self._last_change = 0

    def counts(self, ledger: Ledger, state: State) -> Counts:
        counts, self._counts = self._counts, None
        stale = self._snapshot != state.snapshot or self._last_change > state.last_change
        if counts is None or stale or counts.classes != state.classes:
            counts, self._last_change = self._at_snapshot(ledger, state), state.snapshot_change
        if self._last_change < state.last_change:
            for change in ledger.changes(self._last_change, state.last_change):
                counts.add(change)
        self.keep(counts, state)
        return counts

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Drop the counts if the block fails, since they may hold lessons that were rolled back."""
        try:
            yield
        except BaseException:
            self._counts = None
            raise

    def keep(self, counts: Counts, state: State) -> None:
        """Take `counts` as the sum of the ledger in `state`."""
        self._counts, self._snapshot, self._last_change = counts, state.snapshot, state.last_change

    def compact(self, ledger: Ledger, state: State) -> State:
        """Start a new snapshot if the tail has grown long."""
        if not self._path or ledger.features_after(state.snapshot_change) <= LONGEST_TAIL:
            return state
        counts = self.counts(ledger, state)
        ledger.drop_undone()
        state = state._replace(snapshot=random_name(), snapshot_change=state.last_change)
        snapshot.save(self._path, state, counts)
        self.keep(counts, state)
        return state

    def _at_snapshot(self, ledger: Ledger, state: State) -> Counts:
        counts = Counts(state.classes)
        if not state.snapshot_change:
            return counts
        if self._path and (cached := snapshot.load(self._path, state)):
            return cached
        for change in ledger.changes(0, state.snapshot_change):
            counts.add(change)
        if self._path:
            snapshot.save(self._path, state, counts)
        return counts
