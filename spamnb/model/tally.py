"""Keeps the counts in memory in step with the ledger, whoever wrote to it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from spamnb.model import snapshot
from spamnb.model.counts import Counts
from spamnb.model.ledger import Ledger
from spamnb.model.state import State, random_name

LONGEST_TAIL = 150_000
"""How many features a cold process may have to add to the snapshot."""


class _Held(NamedTuple):
    counts: Counts
    state: State
    mark: int | None
    """Of the last change. A copy of the model that was trained elsewhere has other marks."""


class Tally:
    """Call these inside one of the store's transactions."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._held: _Held | None = None

    def counts(self, ledger: Ledger, state: State) -> Counts:
        held = self._held
        if held and held.state is state:
            return held.counts
        self._held = None
        if held and _leads_to(held, ledger, state):
            counts, after = held.counts, held.state.last_change
        else:
            counts, after = self._at_snapshot(ledger, state), state.snapshot_change
        if after < state.last_change:
            _add(counts, ledger, after, state.last_change)
        self.keep(counts, ledger, state)
        return counts

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Drop the counts if the block fails, since they may hold lessons that were rolled back."""
        try:
            yield
        except BaseException:
            self._held = None
            raise

    def keep(self, counts: Counts, ledger: Ledger, state: State) -> None:
        """Take `counts` as the sum of the ledger in `state`."""
        mark = ledger.mark(state.last_change) if state.last_change else None
        self._held = _Held(counts, state, mark)

    def compact(self, ledger: Ledger, state: State) -> State:
        """Start a new snapshot if the tail has grown long."""
        if not self._path or ledger.features_after(state.snapshot_change) <= LONGEST_TAIL:
            return state
        counts = self.counts(ledger, state)
        if not counts.adds_up():  # Damage to one cache must not be handed down to the next.
            counts = _add(Counts(state.classes), ledger, 0, state.last_change)
        ledger.drop_undone()
        state = state._replace(snapshot=random_name(), snapshot_change=state.last_change)
        snapshot.save(self._path, state, counts)
        self.keep(counts, ledger, state)
        return state

    def _at_snapshot(self, ledger: Ledger, state: State) -> Counts:
        if not state.snapshot_change:
            return Counts(state.classes)
        if self._path and (cached := snapshot.load(self._path, state)):
            return cached
        counts = _add(Counts(state.classes), ledger, 0, state.snapshot_change)
        if self._path:
            snapshot.save(self._path, state, counts)
        return counts


def _leads_to(held: _Held, ledger: Ledger, state: State) -> bool:
    last = held.state.last_change
    same_start = held.state.snapshot == state.snapshot and held.counts.classes == state.classes
    return same_start and last <= state.last_change and (not last or held.mark == ledger.mark(last))


def _add(counts: Counts, ledger: Ledger, after: int, until: int) -> Counts:
    for change in ledger.changes(after, until):
        counts.add(change)
        counts.expect(len(change.bags.slots))
    return counts
