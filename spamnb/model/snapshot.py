"""A cache of the summed counts, beside the model, that a cold process maps into memory.

It may be deleted at any time: the ledger holds everything that it is made from.
"""

import mmap
import os
import struct
import zlib
from contextlib import suppress
from pathlib import Path

import numpy as np

from spamnb.model.counts import Counts, Sparse, Table
from spamnb.model.state import State

_HEADER = struct.Struct("<16sQQQ")
"""The snapshot's name, a checksum, and how many slots are listed and how many rows follow."""
_ROWS_CHECKED = 64


def load(model: Path, state: State) -> Counts | None:
    """None if the cache is missing or damaged, or was made for another state of the model."""
    counts = Counts(state.classes)
    try:
        with open(_beside(model), "rb") as file:
            data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
        name, checksum, listed, height = _HEADER.unpack_from(data)
        totals = np.frombuffer(data, "<i8", counts.columns, _HEADER.size)
        cells = np.frombuffer(data, "<u4", offset=_HEADER.size + totals.nbytes)
        stored = Sparse(cells[:listed], cells[listed:].reshape(height, counts.columns))
    except (OSError, ValueError, struct.error):
        return None
    if name != state.snapshot.encode() or checksum != _checksum(totals.tobytes(), stored):
        return None
    counts.start_from(stored, totals)
    return counts


def save(model: Path, state: State, counts: Counts) -> None:
    """Do nothing where the folder is read-only or full: opening is then merely slower."""
    import tempfile

    stored, totals, cache = counts.stored(), counts.totals.astype("<i8").tobytes(), _beside(model)
    header = state.snapshot.encode(), _checksum(totals, stored), *map(len, stored)
    with suppress(OSError), tempfile.NamedTemporaryFile(dir=cache.parent, prefix=".") as file:
        file.write(_HEADER.pack(*header) + totals)
        for cells in stored:
            file.write(_little_endian(cells).data)
        file.flush()
        os.fsync(file.fileno())
        if hasattr(os, "geteuid") and os.geteuid() == 0:
            owner = model.stat()
            os.fchown(file.fileno(), owner.st_uid, owner.st_gid)
        os.replace(file.name, cache)


def _checksum(totals: bytes, stored: Sparse) -> int:
    """Of a sample, since reading it all would cost more than the rest of a cold start."""
    checksum = zlib.crc32(totals)
    for cells in stored:
        sample = cells[:: -1 - len(cells) // _ROWS_CHECKED]
        checksum = zlib.crc32(_little_endian(sample).data, checksum)
    return checksum


def _little_endian(cells: Table) -> Table:
    return np.ascontiguousarray(cells, "<u4").ravel()


def _beside(model: Path) -> Path:
    return Path(f"{model}.cache")
