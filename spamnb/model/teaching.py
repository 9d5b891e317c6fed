"""Takes a run's new messages through the learner, and writes down what each one did."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import repeat

import numpy as np

from spamnb.features.vectoriser import Bags
from spamnb.model import rehearsal, starter
from spamnb.model.batch import Batch
from spamnb.model.calibration import from_numbers
from spamnb.model.counts import Counts
from spamnb.model.learner import steps, teach
from spamnb.model.ledger import RIVALS, Change, Entry, Ledger
from spamnb.model.scoring import Scores, scores
from spamnb.model.state import State

_LARGEST_IN_ORDER = 20
_FAR = 1000

_Before = tuple[float | None, float | None, bytes | None]
"""The last fields of an `Entry`."""


class Teacher:
    def __init__(self, ledger: Ledger, counts: Counts, state: State) -> None:
        self._ledger, self._counts, self._state = ledger, counts, state

    def learn(self, batch: Batch, keys: list[bytes], explicit: bool, now: float) -> None:
        ledger, shuffled = self._ledger, len(keys) > _LARGEST_IN_ORDER
        label = {key: batch.pending[key].label or "" for key in keys}
        number = {key: place for place, key in enumerate(keys, self._state.last_entry + 1)}
        planned: list[int] | None = None
        done = rehearsed = 0
        for step in steps(keys):
            before, changes = self._teach(batch.bags(step), [label[key] for key in step])
            ledger.add_changes((change, [step[row]]) for row, change in changes.items())
            ledger.record(
                Entry(key, label[key], explicit, now, number[key], shuffled, *scored)
                for key, scored in zip(step, before, strict=False)
            )
            if changes and planned is None:
                new = Counter(label.values())
                planned = rehearsal.plan(ledger, self._state.learned, new, seed=keys[0])
            done += len(step)
            if planned:
                due = len(planned) * done // len(keys)
                for first in range(rehearsed, due, len(step)):
                    some = planned[first : min(first + len(step), due)]
                    self._rehearse(some, step[-1], number[step[-1]])
                rehearsed = due
        rehearsal.keep(ledger, batch, number, len(self._counts.classes))

    def _rehearse(self, numbers: list[int], cause: bytes, place: int) -> None:
        """Forgetting either the old message or the new one that led to it undoes a rehearsal."""
        keys, labels, bags = zip(*map(self._ledger.kept, numbers), strict=True)
        # A message known by heart scores well however badly its class is doing. Where no new
        # ones come to show that, it is scored without what it has itself taught.
        by_heart = Counts(self._counts.classes)
        for key, label in dict(zip(keys, labels, strict=True)).items():
            if rehearsal.is_overdue(self._ledger, label, self._state.learned[label], place):
                for change in self._ledger.changes_with_features_of(key):
                    by_heart.add(change)
        _, changes = self._teach(Bags.joined(bags), labels, without=by_heart)
        self._ledger.add_changes((change, [keys[row], cause]) for row, change in changes.items())

    def _teach(
        self, bags: Bags, labels: Sequence[str], without: Counts | None = None
    ) -> tuple[Iterator[_Before], dict[int, Change]]:
        counts, state = self._counts, self._state
        truths = list(map(counts.classes.index, labels))
        table = scores(counts, bags, without)
        if not state.is_spam_model:
            leads = _leads(table, truths)
            return zip(repeat(None), repeat(None), leads), teach(counts, bags, truths, table)
        own, borrowed = table[:, 1].copy(), np.zeros(len(table))
        if state.starter:
            borrowed, _ = starter.load(state.starter).scores(bags)
            # Good mail that the starter would junk must teach, however ordinary it looks otherwise.
            calibration = from_numbers(True, state.learned)
            blended = calibration.blend(own, borrowed)
            junked = (np.array(truths) == 0) & (blended > np.maximum(own, calibration.threshold))
            table[junked] = blended[junked, None] * [-1, 1]
        before = zip(own.tolist(), borrowed.tolist(), repeat(None))
        return before, teach(counts, bags, truths, table)


def _leads(table: Scores, truths: list[int]) -> list[bytes]:
    """How far each true class led its nearest rivals."""
    rows = np.arange(len(table))
    leads = np.pad(table[rows, truths, None] - table, [(0, 0), (0, RIVALS)], constant_values=_FAR)
    leads[rows, truths] = _FAR
    return [nearest.tobytes() for nearest in np.sort(leads)[:, :RIVALS].astype("<f2")]
