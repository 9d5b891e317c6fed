"""Multinomial naive Bayes with a weight for each document."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from spamnb.bayes.arithmetic import Floats, log_likelihood, log_posterior

Counts = Any
"""A NumPy array or SciPy sparse matrix: a row for each document, a column for each feature."""


class MultinomialNB:
    """With unit weights, the textbook model (Manning, Raghavan and Schütze, chapter 13).

    >>> counts = np.array([[3, 0], [2, 1], [0, 4]])
    >>> model = MultinomialNB().fit(counts, ["ham", "ham", "spam"])
    >>> model.predict(np.array([[0, 2]]))
    ['spam']
    """

    def __init__(self, smoothing: float = 1.0) -> None:
        if smoothing <= 0:
            raise ValueError("smoothing must be above 0")
        self.smoothing = smoothing
        self._start(classes=[], features=0)

    def fit(self, counts: Counts, labels: Sequence[Any], weights: ArrayLike | None = None) -> Self:
        """Learn from nothing. `classes` comes out sorted."""
        self._start(sorted(set(labels)), counts.shape[1])
        return self.partial_fit(counts, labels, weights)

    def partial_fit(
        self, counts: Counts, labels: Sequence[Any], weights: ArrayLike | None = None
    ) -> Self:
        """Add to what is known. New classes go to the end of `classes`."""
        if not self.classes:
            self._start(sorted(set(labels)), counts.shape[1])
        for label in sorted(set(labels).difference(self.classes)):
            self._add_class(label)
        number = {label: index for index, label in enumerate(self.classes)}
        credit = np.zeros((len(labels), len(self.classes)))
        credit[np.arange(len(labels)), [number[label] for label in labels]] = (
            1 if weights is None else weights
        )
        columns, used = _used_columns(counts)
        added = used.T @ credit
        self.feature_counts[columns] += added
        self._totals += added.sum(axis=0)
        self.class_counts += credit.sum(axis=0)
        return self

    def log_joint(self, counts: Counts) -> Floats:
        """Log P(class) + log P(document | class), with a column for each of `classes`."""
        features = len(self.feature_counts)
        if not self.classes or counts.shape[1] != features:
            raise ValueError(f"fit the model on {counts.shape[1]} features first")
        columns, used = _used_columns(counts)
        table = log_likelihood(self.feature_counts[columns], self._totals, features, self.smoothing)
        prior = log_likelihood(self.class_counts, self.class_counts.sum(), len(self.classes), 0)
        joint: Floats = used @ table + prior
        return joint

    def log_posterior(self, counts: Counts) -> Floats:
        return log_posterior(self.log_joint(counts))

    def predict(self, counts: Counts) -> list[Any]:
        return [self.classes[best] for best in self.log_joint(counts).argmax(axis=1)]

    def _start(self, classes: list[Any], features: int) -> None:
        self.classes = classes
        self.class_counts: Floats = np.zeros(len(classes))
        self.feature_counts: Floats = np.zeros((features, len(classes)))
        self._totals: Floats = np.zeros(len(classes))

    def _add_class(self, label: Any) -> None:
        self.classes.append(label)
        self.class_counts = np.append(self.class_counts, 0)
        self.feature_counts = np.pad(self.feature_counts, [(0, 0), (0, 1)])
        self._totals = np.append(self._totals, 0)


def _used_columns(counts: Counts) -> tuple[Any, Counts]:
    """Drop a sparse matrix's empty columns, so that cost follows the documents, not the table."""
    is_dense = isinstance(counts, np.ndarray)
    rows = counts if is_dense else counts.tocsr()
    if not ((rows if is_dense else rows.data) >= 0).all():
        raise ValueError("counts cannot be negative or NaN")
    if is_dense:
        return slice(None), counts
    columns, renumbered = np.unique(rows.indices, return_inverse=True)
    shape = (rows.shape[0], len(columns))
    return columns, type(rows)((rows.data, renumbered, rows.indptr), shape=shape)
