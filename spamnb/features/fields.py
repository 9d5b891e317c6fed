"""The four kinds of feature, each with its hash and its place in the text.

Every constant here is part of the model format.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from spamnb.features.texts import Texts
from spamnb.features.tokenizer import (
    BETWEEN_SPACES,
    WORDS,
    Classes,
    Hashes,
    Offsets,
    join,
    tokenize,
)

FIELDS = 4
WORD_FIELD, OPENING_FIELD, HEADER_FIELD, MARKUP_FIELD = range(FIELDS)
OPENING_BYTES = 600
GRAM = 4

SLOT_BITS = 22
SLOTS = 1 << SLOT_BITS
DROPPED = np.uint32(0xFFFFFFFF)
"""The key of a feature that would span two documents."""

_SALTS = np.array([0x243F6A88, 0x13198A2E, 0x03707344, 0x299F31D0], np.uint32)
_SPREAD = np.uint32(0x85EBCA6B)
_CHAIN = 0xC2B2AE35
_ZEROED = bytes.maketrans(b"123456789", b"0" * 9)


class Run(NamedTuple):
    """Features of one kind. A key is the number of a document's field, then a slot."""

    field: int
    keys: Hashes
    starts: Offsets
    ends: Offsets
    """Counted from 1 in a batch of one: in bytes for the opening, in characters for the rest."""


def runs(documents: Sequence[Texts]) -> Iterator[Run]:
    contents, _, headers, markups = zip(*documents, strict=True)
    yield from token_runs(contents, WORD_FIELD, WORDS, reach=1)
    yield _opening_run(contents)
    if any(headers):
        # Dates and serial numbers would tell old mail from new, not ham from spam.
        shapes = [text.encode(errors="replace").translate(_ZEROED).decode() for text in headers]
        yield from token_runs(shapes, HEADER_FIELD, BETWEEN_SPACES, reach=2)
    if any(markups):
        yield from token_runs(markups, MARKUP_FIELD, WORDS, reach=1)


def token_runs(texts: Sequence[str], field: int, classes: Classes, reach: int) -> Iterator[Run]:
    """The tokens, then each token paired with the one 1 to `reach` places on."""
    points, text_starts = join(texts)
    hashes, starts, ends = tokenize(points, classes)
    owners = _owners(starts.searchsorted(text_starts), field)
    hashes = _salted(hashes, field)
    yield Run(field, _keys(hashes, owners), starts, ends)
    for gap in range(1, reach + 1):
        pairs = hashes[:-gap] * np.uint32(_CHAIN + 2 * gap) + hashes[gap:]
        keys = _keys(pairs, owners[:-gap])
        np.putmask(keys, owners[:-gap] != owners[gap:], DROPPED)
        yield Run(field, keys, starts[:-gap], ends[gap:])


def _opening_run(contents: Sequence[str]) -> Run:
    """Every four bytes of UTF-8 in a row: parts of words, or one Chinese character and a bit."""
    openings = [b" %b " % text[:OPENING_BYTES].encode()[:OPENING_BYTES] for text in contents]
    data = b"".join(openings) + bytes(GRAM - 1)
    grams = np.ndarray(len(data) - GRAM + 1, "<u4", data, strides=1)
    bounds = np.array([0, *map(len, openings)]).cumsum()
    keys = _keys(_salted(grams, OPENING_FIELD), _owners(bounds, OPENING_FIELD))
    for past_the_end in range(1, GRAM):
        keys.put(bounds[1:] - past_the_end, DROPPED, mode="clip")
    places = np.arange(len(openings[0]) + GRAM)
    return Run(OPENING_FIELD, keys, places[:-GRAM], places[GRAM:])


def _owners(bounds: Offsets, field: int) -> Hashes:
    numbers = np.arange(field, (len(bounds) - 1) * FIELDS, FIELDS, dtype=np.uint32)
    numbers <<= SLOT_BITS
    return numbers.repeat(bounds[1:] - bounds[:-1])


def _salted(hashes: Hashes, field: int) -> Hashes:
    salted: Hashes = hashes + _SALTS[field]
    salted ^= salted >> 15
    return salted


def _keys(hashes: Hashes, owners: Hashes) -> Hashes:
    keys = hashes * _SPREAD
    keys >>= 32 - SLOT_BITS
    keys |= owners
    return keys
