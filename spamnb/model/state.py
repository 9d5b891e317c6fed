"""A model's settings and tallies: the one small record that every call reads."""

import json
import os
from typing import NamedTuple, Self

from spamnb.labels import HAM, SPAM
from spamnb.model.calibration import DEFAULT_BUDGET, Calibration, from_numbers


class State(NamedTuple):
    token: str
    """Random, and new whenever the model starts from nothing."""
    starter: str | None
    """The name of the starter that the model leans on."""
    stem: str | None
    budget: float
    learned: dict[str, int]
    calibration: Calibration
    snapshot: str
    """Random: names the sum of the changes up to `snapshot_change`."""
    snapshot_change: int = 0
    last_change: int = 0
    last_entry: int = 0

    @classmethod
    def blank(cls, starter: str | None, stem: str | None) -> Self:
        calibration = from_numbers(bool(starter), {})
        return cls(random_name(), starter, stem, DEFAULT_BUDGET, {}, calibration, random_name())

    @classmethod
    def from_json(cls, text: str) -> Self:
        fields = json.loads(text)
        return cls(**fields | {"calibration": Calibration(**fields["calibration"])})

    def to_json(self) -> str:
        return json.dumps(self._asdict() | {"calibration": self.calibration._asdict()})

    @property
    def is_spam_model(self) -> bool:
        return self.learned.keys() <= {HAM, SPAM}

    @property
    def classes(self) -> list[str]:
        return [HAM, SPAM] if self.is_spam_model else sorted(self.learned)


def random_name() -> str:
    return os.urandom(8).hex()
