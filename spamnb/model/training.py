"""Applies a batch of lessons to a model, inside one of the store's write transactions."""

import time
from collections import Counter
from collections.abc import Sequence
from itertools import count, repeat

import numpy as np

from spamnb.errors import ModelError
from spamnb.features.vectoriser import Bags
from spamnb.labels import UNSURE
from spamnb.model import starter
from spamnb.model.batch import Batch
from spamnb.model.calibration import calibrate_classes, calibrate_spam, from_numbers
from spamnb.model.counts import Counts
from spamnb.model.learner import steps, teach
from spamnb.model.ledger import RIVALS, Change, Entry, Ledger
from spamnb.model.results import Summary
from spamnb.model.scoring import Scores, scores
from spamnb.model.state import State, random_name
from spamnb.model.tally import Tally

MOST_CLASSES = 100
_LARGEST_IN_ORDER = 20
_FAR = 1000

_Learned = tuple[Sequence[tuple[float | None, float | None, bytes | None]], dict[int, Change]]
"""The last fields of each message's `Entry`, and the change that some of them made."""


def apply(
    batch: Batch, ledger: Ledger, tally: Tally, state: State, explicit: bool
) -> tuple[State, Summary]:
    now = time.time()
    wanted = {identity: pending.label for identity, pending in batch.pending.items()}
    held = {key: label for key, label in ledger.labels(wanted).items() if label}
    # The order of digests mixes the classes, and does not depend on the order of arguments.
    to_learn = sorted(key for key, label in wanted.items() if label and label != held.get(key))
    to_undo = [key for key, label in held.items() if label != wanted[key]]
    to_forget = [key for key, label in wanted.items() if not label]

    learned = Counter(state.learned)
    learned.subtract(held[key] for key in to_undo)
    learned.update(wanted[key] or "" for key in to_learn)
    state = _with_classes(state, dict(sorted((+learned).items())))

    ledger.undo(to_undo)
    ledger.record(Entry(key, None, explicit, now) for key in to_forget)
    if explicit:
        ledger.confirm((key for key, label in held.items() if label == wanted[key]), now)
    state = state._replace(last_change=ledger.last_change())
    counts = tally.counts(ledger, state)
    shuffled = len(to_learn) > _LARGEST_IN_ORDER
    places = count(state.last_entry + 1)
    for keys in steps(to_learn):
        labels = [wanted[key] or "" for key in keys]
        truths = list(map(counts.classes.index, labels))
        before, changes = _learn(batch.bags(keys), truths, counts, state)
        made = {row: ledger.add_change(change) for row, change in changes.items()}
        ledger.record(
            Entry(
                key, labels[row], explicit, now, next(places), made.get(row), shuffled, *before[row]
            )
            for row, key in enumerate(keys)
        )
    state = state._replace(last_change=ledger.last_change(), last_entry=next(places) - 1)
    tally.keep(counts, state)

    forgotten = sum(key in held for key in to_forget)
    return calibrated(ledger, tally.compact(ledger, state)), batch.summary()._replace(
        learned=Counter(wanted[key] or "" for key in to_learn if key not in held),
        relabelled=len(to_undo) - forgotten,
        forgotten=forgotten,
        unchanged=len(wanted) - len(to_learn) - forgotten,
    )


def calibrated(ledger: Ledger, state: State) -> State:
    if state.is_spam_model:
        calibration = calibrate_spam(ledger, bool(state.starter), state.learned, state.budget)
    else:
        calibration = calibrate_classes(ledger, state.learned)
    return state._replace(calibration=calibration)


def check_labels(state: State, labels: set[str]) -> None:
    """Refuse labels that the model cannot take."""
    new = sorted(labels.difference(state.classes))
    if new and state.is_spam_model and (state.learned or state.starter):
        raise ModelError(
            f"this model tells spam from ham, so it cannot learn {new[0]!r}. Nothing was learned."
            " Train other labels into a model of their own, with --model PATH."
        )
    if UNSURE in map(str.casefold, new):
        raise ModelError(f"{UNSURE!r} is a verdict, so it cannot be a label. Rename that class.")
    if len(classes := labels.union(state.learned)) > MOST_CLASSES:
        raise ModelError(
            f"{len(classes):,} labels are more than a model's limit of {MOST_CLASSES}."
            " Merge some, or check that --label-column names the right column."
        )


def _with_classes(state: State, learned: dict[str, int]) -> State:
    changed = state._replace(learned=learned)
    if changed.classes == state.classes:
        return changed
    # The counts have a column for each class, so they are summed afresh from the ledger.
    return changed._replace(snapshot=random_name(), snapshot_change=0)


def _learn(bags: Bags, truths: list[int], counts: Counts, state: State) -> _Learned:
    table = scores(counts, bags)
    if not state.is_spam_model:
        before = [(None, None, leads) for leads in _leads(table, truths)]
        return before, teach(counts, bags, truths, table)
    own, borrowed = table[:, 1].copy(), np.zeros(len(table))
    if state.starter:
        borrowed, _ = starter.load(state.starter).scores(bags)
        # Good mail that the starter would junk must teach, however ordinary it looks otherwise.
        calibration = from_numbers(True, state.learned)
        blended = calibration.blend(own, borrowed)
        suspected = (np.array(truths) == 0) & (blended > np.maximum(own, calibration.threshold))
        table[suspected] = blended[suspected, None] * [-1, 1]
    scored = zip(own.tolist(), borrowed.tolist(), repeat(None))
    return list(scored), teach(counts, bags, truths, table)


def _leads(table: Scores, truths: list[int]) -> list[bytes]:
    """How far each true class led its nearest rivals."""
    rows = np.arange(len(table))
    leads = np.pad(table[rows, truths, None] - table, [(0, 0), (0, RIVALS)], constant_values=_FAR)
    leads[rows, truths] = _FAR
    return [nearest.tobytes() for nearest in np.sort(leads)[:, :RIVALS].astype("<f2")]
