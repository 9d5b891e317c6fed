"""What a model answers with."""

from collections import Counter
from typing import NamedTuple


class Evidence(NamedTuple):
    """A word or phrase, and its share of the score."""

    token: str
    weight: float
    field: str
    """`subject`, `body`, `headers`, `links` or `structure`; empty for the remainder."""


class Verdict(NamedTuple):
    """With spam and ham, `score` and `probability` are those of spam; otherwise, of `best`."""

    label: str
    """A class, or `unsure`."""
    best: str
    """The likeliest class."""
    score: float
    probability: float
    reason: str | None = None
    """Why the label is `unsure`, where the score alone does not say."""
    evidence: tuple[Evidence, ...] = ()
    """Strongest first, then the remainder. The weights add up to the score."""
    error: str | None = None
    """Why the message could not be read. The label is then `unsure`."""


class Lesson(NamedTuple):
    """The last thing that a model was told about a message."""

    label: str | None
    """None once the message is forgotten."""
    explicit: bool
    """Whether someone said so, rather than a folder implying it."""
    time: float
    """Seconds since the epoch."""


class Summary(NamedTuple):
    """What one run of learning or forgetting changed."""

    learned: Counter[str]
    """Messages new to the model, by class."""
    relabelled: int = 0
    forgotten: int = 0
    unchanged: int = 0
    """Already learned with that label or, when forgetting, never learned."""
    repeated: int = 0
    """Further copies of a message within the run."""
    skipped: tuple[tuple[str, str], ...] = ()
    """The source of each message that was left out, and why."""

    @property
    def changed(self) -> bool:
        return bool(self.learned or self.relabelled or self.forgotten)
