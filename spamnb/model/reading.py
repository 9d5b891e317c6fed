"""Reads any number of messages, in batches and in parallel."""

from collections.abc import Iterable, Iterator
from functools import partial

from spamnb.model.samples import Message, Samples, read_samples
from spamnb.sources.item import Item
from spamnb.workers import FILE_WEIGHT, map_batches

_LEAST_WEIGHT = 400
_NON_ASCII_WEIGHT = 400
"""Normalising such a text costs about as much again."""


def read_many(messages: Iterable[Message], stem: str | None, keep_texts: bool) -> Iterator[Samples]:
    read = partial(read_samples, stem=stem, keep_texts=keep_texts)
    return map_batches(read, map(_bare, messages), _weigh)


def _bare(message: Message) -> Message:
    """Content alone is several times cheaper to send to a worker."""
    if isinstance(message, Item) and not message.problem:
        return message.content or message
    return message


def _weigh(message: Message) -> int:
    if isinstance(message, Item):
        return FILE_WEIGHT
    non_ascii = isinstance(message, str) and not message.isascii()
    return _LEAST_WEIGHT + len(message) + _NON_ASCII_WEIGHT * non_ascii
