"""The labelled messages of an evaluation: reading, ordering and splitting them."""

import random
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple, TypeVar

from spamnb.errors import MessageError, SourceError
from spamnb.mail import read
from spamnb.sources import Item

T = TypeVar("T")

# A mailbox may keep one class in a few folders that are not read one after another.
_BLOCKS_PER_CLASS = 3


class Example(NamedTuple):
    item: Item
    label: str
    identity: bytes
    subject: str
    body: str


class Corpus(NamedTuple):
    examples: list[Example]
    skipped: list[tuple[str, str]]
    """The source of each message that was left out, and why."""


def load(items: Iterable[Item]) -> Corpus:
    """Read labelled items, setting aside those that cannot be read."""
    corpus = Corpus([], [])
    for item in items:
        try:
            document, identity = read(item.read())
        except MessageError as error:
            corpus.skipped.append((item.source, str(error)))
        else:
            corpus.examples.append(
                Example(item, str(item.label), identity, document.subject, document.body)
            )
    if not corpus.examples:
        cause = "".join(f" ({source}: {reason})" for source, reason in corpus.skipped[:1])
        raise SourceError(f"There is no readable message to evaluate{cause}. Give another source.")
    return corpus


def count_repeats(examples: Sequence[Example]) -> int:
    """Count the copies of each message after its first."""
    return len(examples) - len({example.identity for example in examples})


def is_sorted_by_class(examples: Sequence[Example]) -> bool:
    """Tell whether the classes come in a few blocks, which an order of arrival would not do."""
    sizes = Counter(example.label for example in examples).values()
    changes = sum(one.label != following.label for one, following in pairwise(examples))
    by_chance = len(examples) - sum(size * size for size in sizes) / len(examples)
    one_block_each = 0 < changes < len(sizes) < len(examples)
    return one_block_each or changes < min(_BLOCKS_PER_CLASS * len(sizes), by_chance / 3)


def mixed(values: Sequence[T]) -> list[T]:
    """Shuffle, the same way every time."""
    return random.Random(0).sample(values, len(values))


def deal_folds(examples: Sequence[Example], folds: int) -> list[int]:
    """Give each example a fold, spreading every class evenly and keeping copies together."""
    ordered = sorted(examples, key=lambda example: (example.label, example.identity))
    distinct = dict.fromkeys(example.identity for example in ordered)
    if len(distinct) < folds:
        raise SourceError(
            f"{folds} folds need at least {folds} different messages, and the source has "
            f"{len(distinct)}. Give more messages, or use fewer folds or --online."
        )
    fold_of = {key: position % folds for position, key in enumerate(distinct)}
    return [fold_of[example.identity] for example in examples]
