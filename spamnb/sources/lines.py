"""A stream in which each line is a text, read as the lines arrive."""

import os
from collections.abc import Iterator

from spamnb.errors import SourceError
from spamnb.mail import MAX_MESSAGE_BYTES
from spamnb.sources.item import TOO_LARGE, Item

_CHUNK = 1 << 16
_WIDE_MARKS = (b"\xff\xfe", b"\xfe\xff")


def arriving_lines(descriptor: int) -> Iterator[list[Item]]:
    """Yield whatever whole lines have come, without waiting for more."""
    unfinished, done = bytearray(), 0
    while chunk := os.read(descriptor, _CHUNK):
        unfinished += chunk
        if not done and unfinished.startswith(_WIDE_MARKS):
            raise SourceError("--lines cannot split UTF-16 as it arrives. Save the text as UTF-8.")
        if len(unfinished) > MAX_MESSAGE_BYTES:
            raise SourceError(f"line {done + 1} is {TOO_LARGE}. Split it.")
        if b"\n" in chunk:
            *lines, unfinished = unfinished.split(b"\n")
            yield _items(lines, done)
            done += len(lines)
    if unfinished:
        yield _items([unfinished], done)


def _items(lines: list[bytearray], done: int) -> list[Item]:
    return [Item(f"-:{number}", None, bytes(line)) for number, line in enumerate(lines, done + 1)]
