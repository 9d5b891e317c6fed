"""From a batch of samples to verdicts."""

from collections.abc import Iterator, Mapping

import numpy as np

from spamnb.bayes.arithmetic import log_posterior
from spamnb.features.vectoriser import Bags
from spamnb.labels import UNSURE
from spamnb.model import starter
from spamnb.model.counts import Counts
from spamnb.model.results import Verdict
from spamnb.model.samples import Samples
from spamnb.model.scoring import Scores, scores
from spamnb.model.state import State

HAM_THRESHOLD = 0.0

Doubts = dict[int, str]
"""For some rows, why the score deserves no verdict."""


def judge(
    samples: Samples, counts: Counts, state: State, learned_as: Mapping[bytes, str | None]
) -> Iterator[Verdict]:
    classes, is_spam_model = counts.classes, state.is_spam_model
    table, doubts = _scores(samples.bags, counts, state)
    probabilities = np.exp(log_posterior(state.calibration.slope * table))
    threshold, untrained = state.calibration.threshold, _untrained(state)
    cautious = f"too little evidence: keeping good mail safe takes a score of {threshold:.2f}"
    rows = zip(table.argmax(axis=1).tolist(), table.tolist(), probabilities.tolist(), strict=True)
    for row, (best, row_scores, chances) in enumerate(rows):
        shown = 1 if is_spam_model else best
        label, score = classes[best], row_scores[shown]
        reason, error = untrained or doubts.get(row), samples.errors.get(row)
        if error or reason:
            label, reason = UNSURE, None if error else reason
        elif (taught := learned_as.get(samples.identities[row])) and taught != label:
            # What the owner said of this very message outranks the score, but never changes it.
            label, reason = UNSURE, f"it was learned as {taught}, but does not score like it"
        elif is_spam_model and HAM_THRESHOLD <= score < threshold:
            label, reason = UNSURE, cautious
        by_class = dict(zip(classes, chances))  # noqa: B905
        yield Verdict(label, classes[best], score, chances[shown], by_class, reason, (), error)


def _scores(bags: Bags, counts: Counts, state: State) -> tuple[Scores, Doubts]:
    if counts.is_empty:
        table = np.zeros((len(bags.sizes), len(counts.classes)))
    else:
        table = scores(counts, bags)
        table -= table.mean(axis=1, keepdims=True)
    doubts = {}
    if state.starter:
        borrowed, foreign = starter.load(state.starter).scores(bags)
        spam = state.calibration.blend(table[:, 1], borrowed)
        table[:, 0], table[:, 1] = -spam, spam
        unknown = (foreign & (spam == 0)).nonzero()[0].tolist()
        doubts = dict.fromkeys(unknown, "too few familiar words: train it on this language")
    empty = (bags.sizes.sum(axis=1) == 0).nonzero()[0].tolist()
    return table, doubts | dict.fromkeys(empty, "there is no text to judge")


def _untrained(state: State) -> str | None:
    if state.starter or len(state.learned) > 1:
        return None
    return (
        f"only {min(state.learned)} has been learned" if state.learned else "nothing is learned yet"
    )
