"""Gathers one run's messages, read and sifted, before the model is locked to learn them."""

import struct
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from tempfile import SpooledTemporaryFile
from typing import IO, NamedTuple

import numpy as np

from spamnb.errors import ModelError
from spamnb.features.fields import FIELDS
from spamnb.features.vectoriser import Bags
from spamnb.labels import HAM, SPAM
from spamnb.model.reading import read_many
from spamnb.model.results import Summary
from spamnb.model.samples import Message, Samples
from spamnb.model.state import State
from spamnb.sources.item import Item

_SIZES = struct.Struct(f"<{FIELDS}I")
_SPOOL_IN_MEMORY = 1 << 25

Origin = tuple[str, str | None]
"""A message's source and label."""


class Pending(NamedTuple):
    label: str | None
    """None asks to forget."""
    source: str
    place: int
    sizes: bytes


class Batch:
    """Features wait in `spool`, a temporary file, since a large run's would not fit in memory."""

    def __init__(self, spool: IO[bytes], classes: list[str]) -> None:
        self.pending: dict[bytes, Pending] = {}
        self._skipped: list[tuple[str, str]] = []
        self._repeated = 0
        self._spool = spool
        self._spellings = {label.casefold(): label for label in [HAM, SPAM, *classes]}
        self._disputed: set[bytes] = set()

    @property
    def labels(self) -> set[str]:
        return {pending.label for pending in self.pending.values() if pending.label}

    def summary(self) -> Summary:
        """What reading alone found."""
        return Summary(Counter(), repeated=self._repeated, skipped=tuple(self._skipped))

    def bags(self, identities: Sequence[bytes]) -> Bags:
        chosen = [self.pending[identity] for identity in identities]
        sizes = np.frombuffer(b"".join(one.sizes for one in chosen), "<u4").reshape(-1, FIELDS)
        parts, seek, read = [], self._spool.seek, self._spool.read
        for one, length in zip(chosen, (4 * sizes.sum(axis=1)).tolist(), strict=True):
            seek(one.place)
            parts.append(read(length))
        return Bags(np.frombuffer(b"".join(parts), np.uint32), sizes.astype(np.intp))

    def take(self, samples: Samples, origins: Sequence[Origin]) -> None:
        place = self._spool.tell()
        self._spool.write(samples.bags.slots.data)
        rows = zip(samples.identities, samples.bags.sizes.tolist(), origins, strict=True)
        for row, (identity, sizes, (source, label)) in enumerate(rows):
            if row in samples.errors:
                self._skipped.append((source, samples.errors[row]))
            elif label is not None and not any(sizes):
                self._skipped.append((source, "it is empty"))
            else:
                spelled = None if label is None else self._spelled(label)
                self._add(identity, Pending(spelled, source, place, _SIZES.pack(*sizes)))
            place += 4 * sum(sizes)

    def _spelled(self, label: str) -> str:
        """Labels that differ only in case or outer spaces are one."""
        if not isinstance(label, str) or not label.strip() or not _is_unicode(label):
            raise ModelError(f"{label!r} cannot be a label. Give a word, such as 'spam'.")
        return self._spellings.setdefault(label.strip().casefold(), label.strip())

    def _add(self, identity: bytes, new: Pending) -> None:
        first = self.pending.get(identity)
        if first and first.label != new.label:
            self._disputed.add(identity)
            why = f"the same text is labelled both {first.label} and {new.label}"
            self._skipped += [(self.pending.pop(identity).source, why), (new.source, why)]
        elif first:
            self._repeated += 1
        elif identity in self._disputed:
            self._skipped.append((new.source, "the same text has two labels"))
        else:
            self.pending[identity] = new


def _is_unicode(label: str) -> bool:
    """A folder's name in another encoding comes with surrogates, which cannot be stored."""
    return label.isascii() or label.encode(errors="replace").decode() == label


@contextmanager
def gathered(pairs: Iterable[tuple[Message, str | None]], state: State) -> Iterator[Batch]:
    origins: deque[Origin] = deque()

    def messages() -> Iterator[Message]:
        for number, (message, label) in enumerate(pairs, 1):
            source = message.source if isinstance(message, Item) else f"message {number}"
            origins.append((source, label))
            yield message

    with SpooledTemporaryFile(_SPOOL_IN_MEMORY, buffering=512) as spool:
        batch = Batch(spool, state.classes)
        for samples in read_many(messages(), state.stem, keep_texts=False):
            batch.take(samples, [origins.popleft() for _ in samples.identities])
        yield batch
