"""Sets the threshold and the probabilities from the scores that mail had before it was learned."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from spamnb.bayes.arithmetic import Floats
from spamnb.labels import HAM, SPAM
from spamnb.model.ledger import History, Ledger
from spamnb.model.scoring import Scores

DEFAULT_BUDGET = 0.001
STARTER_THRESHOLD = 0.9
"""The starter's own score at which, alone, it calls a message spam."""

_HAM_WINDOW, _OTHER_WINDOW = 4000, 1000
_FLOOR = 1.0
_SHUFFLING_ALLOWANCE = 0.4
_FLOOR_PER_TENFOLD_BUDGET = 0.6
_LOWEST_THRESHOLD = 0.1
_STARTER_HALF_LIFE = 100
_MOST_DISCOUNT = 5.5
_TAIL_SHARE, _SHORTEST_TAIL, _WIDEST_TAIL = 0.02, 5, 0.6
_MOST_MISLABELLED = 0.02
_USUAL_SLOPE, _SLOPE_INERTIA = 1.0, 5.0


class Calibration(NamedTuple):
    threshold: float
    estimated_loss: float | None = None
    slope: float = _USUAL_SLOPE
    """Multiplies the classes' scores into log probabilities."""
    starter_weight: float = 0.0
    doubted_from: float = 0.0
    doubted_to: float = 0.0
    """With a starter, own scores in this range count as nothing: see `_caution`."""

    def trusted(self, own: Scores) -> Scores:
        doubted: Scores = own.clip(self.doubted_from, self.doubted_to)
        return own - doubted

    def blend(self, own: Scores, starter: Scores) -> Scores:
        return self.trusted(own) + self.starter_weight * starter


def calibrate_untrained(starter: bool, learned: Mapping[str, int] = {}) -> Calibration:
    """What the numbers of messages alone call for."""
    return _from_numbers(starter, learned, _FLOOR + _SHUFFLING_ALLOWANCE)


def calibrate_spam(
    ledger: Ledger, starter: bool, learned: Mapping[str, int], budget: float
) -> Calibration:
    hams, spams = ledger.history(HAM, _HAM_WINDOW), ledger.history(SPAM, _OTHER_WINDOW)
    base = _from_numbers(starter, learned, _floor(hams))
    ham, spam = (base.blend(h.own_scores, h.starter_scores) for h in (hams, spams))
    threshold = base.threshold + _FLOOR_PER_TENFOLD_BUDGET * math.log10(DEFAULT_BUDGET / budget)
    threshold, loss = max(threshold, _LOWEST_THRESHOLD), None
    if len(ham) > 1:
        threshold, loss = _above_tail(_without_mislabelled(ham, spam), threshold, budget)
    # A probability of 0.99 is never given to a message that the model would not call spam.
    slope = min(_fit_slope(2 * np.concatenate([-ham, spam])), math.log(99) / (2 * threshold))
    return base._replace(threshold=threshold, estimated_loss=loss, slope=slope)


def calibrate_classes(ledger: Ledger, classes: list[str]) -> Calibration:
    most = max(20, _HAM_WINDOW // len(classes))
    margins = np.concatenate([ledger.history(label, most).own_scores for label in classes])
    return Calibration(_FLOOR, slope=_fit_slope(margins))


def _floor(hams: History) -> float:
    """Shuffling puts a message's near copies before it, which makes it look easier than it was."""
    return _FLOOR + _SHUFFLING_ALLOWANCE * float((hams.shuffled.sum() + 1) / (len(hams[0]) + 1))


def _from_numbers(starter: bool, learned: Mapping[str, int], floor: float) -> Calibration:
    hams, spams = learned.get(HAM, 0), learned.get(SPAM, 0)
    if not starter:
        return Calibration(floor + _caution(hams, spams))
    fading = _STARTER_HALF_LIFE / (_STARTER_HALF_LIFE + min(hams, spams))
    return Calibration(
        floor,
        starter_weight=fading * floor / STARTER_THRESHOLD,
        doubted_from=-min(_caution(spams, hams), _MOST_DISCOUNT),
        doubted_to=_caution(hams, spams),
    )


def _caution(few: int, others: int) -> float:
    """How far a message of a scarce class may score towards the other for being merely new.

    A model that has seen mostly one class credits it with whatever all mail has in common.
    """
    imbalance = max(0.0, math.log((others + 1) / (few + 1)))
    return (0.8 + imbalance) * 100 / (100 + few)


def _without_mislabelled(ham: Scores, spam: Scores) -> Scores:
    """Sort, highest first. Spam filed as ham shows itself: half of it outscores the median spam."""
    ranked = np.sort(ham)[::-1]
    if len(spam) < 10:
        return ranked
    typical_spam = max(np.sort(spam)[len(spam) // 2], 2)
    return ranked[min(2 * int((ranked > typical_spam).sum()), int(_MOST_MISLABELLED * len(ham))) :]


def _above_tail(ranked: Scores, floor: float, budget: float) -> tuple[float, float]:
    """Fit an exponential to the highest scores. Return a threshold, and the share above it."""
    count = min(max(_SHORTEST_TAIL, int(max(_TAIL_SHARE, budget) * len(ranked))), len(ranked) - 1)
    share, start = count / len(ranked), float(ranked[count])
    width = min(max(float(ranked[:count].mean()) - start, 0.01), _WIDEST_TAIL)
    threshold = max(floor, start + width * math.log(share / budget))
    fitted = share * math.exp((start - threshold) / width)
    return threshold, min(budget, max(fitted, 0.5 / len(ranked)))


def _fit_slope(margins: Floats) -> float:
    """Logistic regression on each true class's lead over its nearest rival, by Newton's method."""
    slope = _USUAL_SLOPE
    for _ in range(6):
        wrong = 0.5 - 0.5 * np.tanh(slope * margins / 2)
        gradient = (margins * wrong).sum() - _SLOPE_INERTIA * (slope - _USUAL_SLOPE)
        curvature = (margins**2 * wrong * (1 - wrong)).sum() + _SLOPE_INERTIA
        slope = min(max(slope + float(gradient / curvature), slope / 2), slope * 2)
    return slope
