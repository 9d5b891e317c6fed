"""From a batch of samples to verdicts."""

from collections.abc import Iterator, Mapping

import numpy as np

from spamnb.bayes.arithmetic import log_posterior
from spamnb.features.vectoriser import Bags
from spamnb.labels import HAM, SPAM, UNSURE
from spamnb.model import starter
from spamnb.model.counts import Counts
from spamnb.model.results import Lesson, Verdict
from spamnb.model.samples import Samples
from spamnb.model.scoring import Scores, scores
from spamnb.model.state import State

HAM_THRESHOLD = 0.0

Doubts = dict[int, str]
"""For some rows, why the score deserves no verdict."""


def judge(
    samples: Samples, counts: Counts, state: State, lessons: Mapping[bytes, Lesson]
) -> Iterator[Verdict]:
    classes, is_spam_model = counts.classes, state.is_spam_model
    table, doubts = _scores(samples.bags, counts, state)
    probabilities = np.exp(log_posterior(state.calibration.slope * table)).tolist()
    untrained = _untrained(state)
    bests = table.argmax(axis=1).tolist()
    for row, (identity, row_scores) in enumerate(
        zip(samples.identities, table.tolist(), strict=True)
    ):
        shown = 1 if is_spam_model else bests[row]
        best, score = classes[bests[row]], row_scores[shown]
        reason = None if row in samples.errors else untrained or doubts.get(row)
        if reason or row in samples.errors:
            label = UNSURE
        else:
            label = _spam_label(score, state) if is_spam_model else best
            label, reason = _corrected(label, lessons.get(identity))
        yield Verdict(
            label,
            best,
            score,
            probabilities[row][shown],
            dict(zip(classes, probabilities[row], strict=True)),
            reason or (_below_threshold(state) if label == UNSURE and score > 0 else None),
            error=samples.errors.get(row),
        )


def _scores(bags: Bags, counts: Counts, state: State) -> tuple[Scores, Doubts]:
    if counts.is_empty:
        table = np.zeros((len(bags.sizes), len(counts.classes)))
    else:
        table = scores(counts, bags)
    doubts = {}
    if state.starter:
        borrowed, foreign = starter.load(state.starter).scores(bags)
        spam = state.calibration.blend(table[:, 1], borrowed)
        table[:, 0], table[:, 1] = -spam, spam
        unknown = (foreign & (spam == 0)).nonzero()[0].tolist()
        doubts = dict.fromkeys(unknown, "too little mail in this language has been learned")
    empty = (bags.sizes.sum(axis=1) == 0).nonzero()[0].tolist()
    return table, doubts | dict.fromkeys(empty, "there is no text to judge")


def _untrained(state: State) -> str | None:
    if state.starter or len(state.learned) > 1:
        return None
    return (
        f"only {min(state.learned)} has been learned" if state.learned else "nothing is learned yet"
    )


def _spam_label(score: float, state: State) -> str:
    if score >= state.calibration.threshold:
        return SPAM
    return HAM if score < HAM_THRESHOLD else UNSURE


def _corrected(label: str, lesson: Lesson | None) -> tuple[str, str | None]:
    """What the owner said of this very message outranks the score, which it never changes."""
    if lesson and lesson.label not in (None, label):
        return UNSURE, f"it was learned as {lesson.label}, but does not score like it"
    return label, None


def _below_threshold(state: State) -> str:
    threshold = state.calibration.threshold
    return f"too little evidence: keeping good mail safe takes a score of {threshold:.2f}"
