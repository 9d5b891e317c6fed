"""Naive Bayes for rows of named attributes, each with a few possible values."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import Self

import numpy as np

from spamnb.bayes.arithmetic import Floats, log_likelihood, log_posterior

Row = Mapping[str, Hashable]


class CategoricalNB:
    """An attribute that is absent, None or NaN, or has a value never seen in training is skipped.

    >>> rows = [{"sky": "clear"}, {"sky": "clear"}, {"sky": "grey"}, {"sky": "grey"}]
    >>> model = CategoricalNB(smoothing=0).fit(rows, ["dry", "dry", "dry", "wet"])
    >>> model.posterior({"sky": "clear"})
    {'dry': 1.0, 'wet': 0.0}
    """

    def __init__(self, smoothing: float = 1.0) -> None:
        if smoothing < 0:
            raise ValueError("smoothing cannot be negative")
        self.smoothing = smoothing

    def fit(self, rows: Sequence[Row], labels: Sequence[str]) -> Self:
        self.classes = sorted(set(labels))
        sizes = self._in_class_order(Counter(labels))
        self._log_prior = log_likelihood(sizes, sizes.sum(), len(sizes), 0)
        seen: dict[str, dict[Hashable, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
        for row, label in zip(rows, labels, strict=True):
            for attribute, value in row.items():
                if value is not None and value == value:  # NaN is not equal to itself.
                    seen[attribute][value][label] += 1
        self._log_tables: dict[str, dict[Hashable, Floats]] = {}
        for attribute, values in seen.items():
            counts = np.array([self._in_class_order(tally) for tally in values.values()])
            logs = log_likelihood(counts, counts.sum(axis=0), len(values), self.smoothing)
            self._log_tables[attribute] = dict(zip(values, logs, strict=True))
        return self

    @property
    def priors(self) -> dict[str, float]:
        return self._probabilities(self._log_prior)

    @property
    def tables(self) -> dict[str, dict[Hashable, dict[str, float]]]:
        """P(value | class), as `tables[attribute][value][class]`."""
        return {
            attribute: {value: self._probabilities(logs) for value, logs in table.items()}
            for attribute, table in self._log_tables.items()
        }

    def likelihood(self, row: Row) -> dict[str, float]:
        """P(row | class)."""
        return self._probabilities(self._log_likelihood(row))

    def joint(self, row: Row) -> dict[str, float]:
        """P(class) × P(row | class)."""
        return self._probabilities(self._log_joint(row))

    def posterior(self, row: Row) -> dict[str, float]:
        """P(class | row)."""
        return self._probabilities(log_posterior(self._log_joint(row)))

    def predict(self, row: Row) -> str:
        return self.classes[self._log_joint(row).argmax()]

    def _log_joint(self, row: Row) -> Floats:
        return self._log_prior + self._log_likelihood(row)

    def _log_likelihood(self, row: Row) -> Floats:
        total = np.zeros(len(self.classes))
        for attribute, table in self._log_tables.items():
            total += table.get(row.get(attribute), 0)
        return total

    def _in_class_order(self, tally: Counter[str]) -> Floats:
        return np.array([tally[label] for label in self.classes], float)

    def _probabilities(self, logs: Floats) -> dict[str, float]:
        return dict(zip(self.classes, np.exp(logs).tolist(), strict=True))
