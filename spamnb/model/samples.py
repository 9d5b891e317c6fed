"""Reads raw messages into what a model needs of them. This is the work that runs in parallel."""

from collections.abc import Sequence
from typing import NamedTuple

from spamnb.errors import MessageError
from spamnb.features.texts import Texts, texts_of
from spamnb.features.vectoriser import Bags, vectorise
from spamnb.mail import read
from spamnb.sources.item import Item

Message = bytes | str | Item


class Samples(NamedTuple):
    bags: Bags
    identities: list[bytes]
    """Empty for a message that could not be read."""
    errors: dict[int, str]
    texts: list[Texts]
    """Kept only when asked for."""


def read_samples(messages: Sequence[Message], stem: str | None, keep_texts: bool) -> Samples:
    texts, identities, errors = [], [], {}
    for row, message in enumerate(messages):
        try:
            document, key = read(message.read() if isinstance(message, Item) else message)
            text = texts_of(document, stem)
        except MessageError as error:
            text, key, errors[row] = Texts(""), b"", str(error)
        texts.append(text)
        identities.append(key)
    return Samples(vectorise(texts), identities, errors, texts if keep_texts else [])
