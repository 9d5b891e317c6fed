"""Naive Bayes over arrays, in log space."""

from spamnb.bayes.categorical import CategoricalNB
from spamnb.bayes.multinomial import MultinomialNB

__all__ = ["CategoricalNB", "MultinomialNB"]
