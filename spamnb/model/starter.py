"""The shipped starter: fixed counts of content features, shared by every model that uses it."""

import math
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spamnb.bayes.arithmetic import Floats
from spamnb.errors import ModelError
from spamnb.features.fields import FIELDS, OPENING_FIELD, SLOTS, WORD_FIELD
from spamnb.features.tokenizer import Hashes
from spamnb.features.vectoriser import Bags
from spamnb.model.scoring import Scores, field_scales, field_sums
from spamnb.paths import shipped

CURRENT = "starter-1"
"""A model names its starter, so a released one is never changed or dropped."""

STEPS = 16
"""A count is stored in seven bits, as this many times log(1 + count)."""
COMMON = 0x80
"""The eighth bit of the ham count: the feature is a usual English word or pair of words."""
LAYOUT = np.dtype([("totals", "<f8", 2), ("counts", "u1", (SLOTS, 2))])
"""Ham, then spam."""

CONTENT = np.isin(np.arange(FIELDS), [WORD_FIELD, OPENING_FIELD])
"""Headers and links would give away a corpus's age, so the starter has no counts for them."""
_ENGLISH, _PARTLY_ENGLISH = 0.165, 0.1
"""The share of a text's words and pairs that must be common English for the starter to judge."""
_BLATANT = 2.5
"""A score from which partly English will do: such spam is often half numbers and symbols."""


class Starter:
    def __init__(self, record: NDArray[Any]) -> None:
        self._cells = np.asarray(record["counts"][0]).view("<u2").ravel()
        ham_total, spam_total = record["totals"][0]
        self._unseen = math.log((ham_total + SLOTS) / (spam_total + SLOTS))

    def read(self, slots: Hashes) -> Floats:
        """Two rows: each slot's log likelihood ratio, and whether it is common English."""
        cells = self._cells.take(slots)
        values = np.empty((2, len(slots)), np.float32)
        values[0] = (cells >> 8).view(np.int16) - (cells & (COMMON - 1)).view(np.int16)
        values[0] /= STEPS
        values[0] += self._unseen
        values[1] = (cells & COMMON) != 0
        return values

    def scores(self, bags: Bags) -> tuple[Scores, NDArray[np.bool_]]:
        """Each document's score, and whether it is in a foreign language, and so scores 0."""
        ratios, common = field_sums(self.read(bags.slots), bags.sizes)
        scores = (ratios * field_scales(bags.sizes) * CONTENT).sum(axis=1)
        share = common[:, WORD_FIELD] / np.maximum(bags.sizes[:, WORD_FIELD], 1)
        foreign = share < np.where(scores < _BLATANT, _ENGLISH, _PARTLY_ENGLISH)
        return np.where(foreign, 0, scores), foreign


@cache
def load(name: str) -> Starter:
    try:
        return Starter(np.load(shipped(f"models/{name}.npy"), mmap_mode="r"))
    except (OSError, ValueError) as error:
        raise ModelError(f"cannot open {name}: {error}. Reinstall or upgrade spamnb.") from error
