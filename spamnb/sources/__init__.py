"""Anything on disk, as a stream of raw messages with their origins and labels."""

import os
import sys
from collections.abc import Iterable, Iterator

from spamnb.errors import SourceError
from spamnb.sources.item import Item
from spamnb.sources.reading import Reading

__all__ = ["Item", "Reading", "read_labelled", "read_sources"]

Paths = Iterable[str | os.PathLike[str]]


def read_sources(paths: Paths, reading: Reading | None = None) -> Iterator[Item]:
    for path in map(os.fspath, paths):
        if path == "-":
            yield Item(path, None, sys.stdin.buffer.read())
        elif os.path.isdir(path):
            yield from _folder(path, None)
        elif not os.path.exists(path):
            raise SourceError(f"{path} does not exist. Check the name.")
        elif os.path.basename(path) == "index":
            yield from _index(path)
        elif path.endswith(".csv"):
            yield from _table(path)
        else:
            yield Item(path)


def read_labelled(
    paths: Paths, reading: Reading | None = None, label: str | None = None
) -> Iterator[Item]:
    for item in read_sources(paths, reading):
        if not (label or item.label):
            raise SourceError(f"{item.source} has no label. Give it with --spam or --ham.")
        yield item._replace(label=label or item.label)


def _folder(path: str, label: str | None) -> Iterator[Item]:
    if os.path.isfile(index := os.path.join(path, "index")):
        yield from _index(index)
        return
    for entry in sorted(os.scandir(path), key=lambda entry: entry.name):
        if entry.name.startswith(".") or entry.name == "tmp":
            continue
        if entry.is_dir():
            yield from _folder(entry.path, label or entry.name)
        else:
            yield Item(entry.path, label)


def _index(path: str) -> Iterator[Item]:
    with open(path) as lines:
        for line in lines:
            label, name = line.strip().split(None, 1)
            yield Item(os.path.join(os.path.dirname(path), name), label)


def _table(path: str) -> Iterator[Item]:
    import csv

    with open(path, newline="") as lines:
        for number, row in enumerate(csv.DictReader(lines), 2):
            yield Item(f"{path}:{number}", row.get("label"), row["text"], None, number)
