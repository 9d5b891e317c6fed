"""A cache of the summed counts, beside the model, that a cold process maps into memory.

It may be deleted at any time: the ledger holds everything that it is made from.
"""

import mmap
import os
from contextlib import suppress
from pathlib import Path

import numpy as np

from spamnb.model.counts import Counts, Sparse
from spamnb.model.state import State

_NAME_BYTES = 16


def load(model: Path, state: State) -> Counts | None:
    """None if the cache is missing, cut short, or was made for another state of the model."""
    try:
        with open(_beside(model), "rb") as file:
            data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        if data[:_NAME_BYTES] != state.snapshot.encode():
            return None
        height, columns = np.frombuffer(data, "<i8", 2, _NAME_BYTES).tolist()
        totals = np.frombuffer(data, "<i8", columns, _NAME_BYTES + 16)
        cells = np.frombuffer(data, "<u4", offset=_NAME_BYTES + 16 + totals.nbytes)
        occupied = Sparse(cells[:height], cells[height:].reshape(height, columns))
    except (OSError, ValueError):
        return None
    counts = Counts(state.classes, occupied)
    counts.totals += totals
    return counts


def save(model: Path, state: State, counts: Counts) -> None:
    """Do nothing where the folder is read-only or full: opening is then merely slower."""
    import tempfile

    rows, table = counts.occupied()
    cache = _beside(model)
    with suppress(OSError), tempfile.NamedTemporaryFile(dir=cache.parent, prefix=".") as file:
        file.write(state.snapshot.encode())
        file.write(np.array([*table.shape, *counts.totals], "<i8").data)
        file.write(rows.astype("<u4", copy=False).data)
        file.write(table.astype("<u4", copy=False).ravel().data)
        file.flush()
        os.fsync(file.fileno())
        if hasattr(os, "geteuid") and os.geteuid() == 0:
            owner = model.stat()
            os.fchown(file.fileno(), owner.st_uid, owner.st_gid)
        os.replace(file.name, cache)


def _beside(model: Path) -> Path:
    return Path(f"{model}.cache")
