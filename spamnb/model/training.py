"""Applies a batch of lessons to a model, inside one of the store's write transactions."""

import time
from collections import Counter

from spamnb.errors import ModelError
from spamnb.labels import UNSURE
from spamnb.model.batch import Batch
from spamnb.model.calibration import calibrate_classes, calibrate_spam
from spamnb.model.ledger import Entry, Ledger
from spamnb.model.results import Summary
from spamnb.model.state import State, random_name
from spamnb.model.tally import Tally
from spamnb.model.teaching import Teacher

MOST_CLASSES = 100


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
    Teacher(ledger, counts, state).learn(batch, to_learn, explicit, now)
    last_entry = state.last_entry + len(to_learn)
    state = state._replace(last_change=ledger.last_change(), last_entry=last_entry)
    tally.keep(counts, ledger, state)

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
            " Train other labels into a model of their own, with --model PATH; or say which label"
            " means spam, with --spam-label."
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
