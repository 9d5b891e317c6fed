"""Folders on disk and inside archives, behind one interface."""

import os
import posixpath
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from spamnb.errors import MessageError, SourceError
from spamnb.sources.item import unreadable
from spamnb.sources.streams import Stream

if TYPE_CHECKING:
    from spamnb.sources.archives import Tar, Zip

Listing = tuple[list[str], list[str]]
"""The sorted names of a folder's files, and of its folders."""


class Disk:
    prefix = ""

    def list(self, folder: str) -> Listing:
        files, folders = [], []
        try:
            with os.scandir(folder) as entries:
                for entry in entries:
                    if entry.is_file() or (entry.is_symlink() and not os.path.exists(entry)):
                        files.append(entry.name)
                    elif entry.is_dir() and not (entry.is_symlink() and _loops(entry.path)):
                        folders.append(entry.name)
        except OSError as error:
            raise SourceError(f"{folder} {unreadable(error)}. Check its permissions.") from error
        return sorted(files), sorted(folders)

    def locate(self, folder: str, path: str) -> str:
        return os.path.join(folder, path)

    @contextmanager
    def open(self, path: str) -> Iterator[Stream]:
        try:
            file = open(path, "rb")  # noqa: SIM115
        except OSError as error:
            raise MessageError(unreadable(error)) from error
        with file:
            yield Stream(file, file.seekable())


def _loops(link: str) -> bool:
    """Whether a link leads to a folder that the path to it has already passed through."""
    target, above = os.path.realpath(link), os.path.abspath(link)
    while above != (above := os.path.dirname(above)):
        if os.path.realpath(above) == target:
            return True
    return False


class Packed:
    def __init__(self, source: str, archive: "Tar | Zip") -> None:
        self.prefix = f"{source}:"
        self.archive = archive
        self._folders = _folders_of(archive.members)

    def list(self, folder: str) -> Listing:
        files, folders = self._folders[folder]
        return sorted(files), sorted(folders)

    def locate(self, folder: str, path: str) -> str:
        return posixpath.normpath(posixpath.join(folder, path))

    @contextmanager
    def open(self, path: str) -> Iterator[Stream]:
        if path not in self.archive.members:
            raise MessageError("not in the archive")
        yield self.archive.open(path)


def _folders_of(paths: Iterable[str]) -> dict[str, Listing]:
    listings: dict[str, Listing] = {"": ([], [])}
    for path in paths:
        side = 0
        while path:
            path, _, name = path.rpartition("/")
            known = path in listings
            listings.setdefault(path, ([], []))[side].append(name)
            path, side = "" if known else path, 1
    return listings


Tree = Disk | Packed
