"""The two steps that every naive Bayes model here shares."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]


def log_likelihood(counts: Floats, totals: Floats, outcomes: int, smoothing: float) -> Floats:
    """Log of (count + smoothing) / (total + smoothing × outcomes). A zero gives -inf, not NaN."""
    denominators = totals + smoothing * outcomes
    logs = counts + smoothing
    with np.errstate(divide="ignore"):
        np.log(logs, out=logs)
    logs -= np.log(np.where(denominators > 0, denominators, 1))
    return logs


def log_posterior(log_joint: Floats) -> Floats:
    """Apply Bayes' rule along the last axis. Where every class is ruled out, they all tie."""
    peak = log_joint.max(axis=-1, keepdims=True)
    possible = np.isfinite(peak)
    shifted = np.where(possible, log_joint - np.where(possible, peak, 0), 0)
    posterior: Floats = shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))
    return posterior
