"""From counts to scores: sums of log likelihood ratios, damped by each field's length."""

import numpy as np
from numpy.typing import NDArray

from spamnb.bayes.arithmetic import Floats, log_likelihood
from spamnb.features.tokenizer import Hashes, Offsets
from spamnb.features.vectoriser import Bags
from spamnb.model.counts import Counts

Scores = NDArray[np.float64]

ONE = 64
"""Counts are fixed point: this many make one, which is also the smoothing."""
FIELD_WEIGHTS = np.array([0.42, 0.27, 0.36, 0.15])
"""Words, opening, headers, markup."""
_CELLS_AT_ONCE = 1 << 17


def scores(counts: Counts, bags: Bags, without: Counts | None = None) -> Scores:
    """A row for each document: the log odds of each class against the rest, before calibration."""
    counts.expect(len(bags.slots))
    at_once = 1 + _CELLS_AT_ONCE * len(bags.sizes) // (1 + len(bags.slots) * counts.columns)
    parts = [bags] if at_once >= len(bags.sizes) else bags.split(at_once)
    by_column = [weighted_sums(log_likelihoods(counts, p.slots, without), p.sizes) for p in parts]
    return counts.for_minus_against(np.concatenate(by_column))


def log_likelihoods(counts: Counts, slots: Hashes, without: Counts | None = None) -> Floats:
    """A row for each column of the counts, an entry for each slot."""
    whole = counts.take(slots)
    if without and not without.is_empty:
        whole -= without.take(slots)
    found = whole.T.astype(np.float32, order="C")
    totals = counts.totals.astype(np.float32)[:, None]
    return log_likelihood(found, totals, counts.height, ONE)


def weighted_sums(values: Floats, sizes: Offsets) -> Scores:
    """Sum each row of values over each document's features. Returns a row for each document."""
    weighted: Scores = (field_sums(values, sizes) * field_scales(sizes)).sum(axis=-1).T
    return weighted


def field_sums(values: Floats, sizes: Offsets) -> Scores:
    """Indexed by row of values, document and field."""
    flat = sizes.ravel()
    used = flat.nonzero()[0]
    sums = np.zeros((len(values), len(flat)))
    sums[:, used] = np.add.reduceat(values, (flat.cumsum() - flat)[used], 1, np.float64)
    return sums.reshape(len(values), *sizes.shape)


def field_scales(sizes: Offsets) -> Scores:
    """Features are not independent, so n of them count as the square root of n."""
    scales: Scores = FIELD_WEIGHTS / np.sqrt(np.maximum(sizes, 1))
    return scales
