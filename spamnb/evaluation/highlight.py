"""Finds a mistake's evidence in the text of its message."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from spamnb.model import Evidence

# Scripts from Thai onwards may run words together, so a phrase can begin anywhere in them.
_SPACED_LETTER = r"[^\W\u0e00-\U0010ffff]"


class Span(NamedTuple):
    text: str
    weight: float | None = None


def highlight(text: str, field: str, evidence: Sequence[Evidence]) -> Iterator[Span]:
    """Split a field's text, as the classifier read it, into plain spans and weighted ones."""
    text = " ".join(text.split())
    weights = {
        " ".join(each.token.split()): each.weight for each in evidence if each.field == field
    }
    phrases = sorted(filter(None, weights), key=len, reverse=True)
    pieces = re.split(f"({'|'.join(map(_whole, phrases))})", text) if phrases else [text]
    for position, piece in enumerate(pieces):
        yield Span(piece, weights[piece] if position % 2 else None)


def _whole(phrase: str) -> str:
    """Match a phrase, but not inside a longer word."""
    before = f"(?<!{_SPACED_LETTER})" if re.match(_SPACED_LETTER, phrase[0]) else ""
    after = f"(?!{_SPACED_LETTER})" if re.match(_SPACED_LETTER, phrase[-1]) else ""
    return before + re.escape(phrase) + after
