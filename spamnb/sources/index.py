"""The TREC spam toolkit's list of messages: `LABEL PATH` on each line, in arrival order."""

import os
from collections.abc import Iterator

from spamnb.errors import SourceError
from spamnb.sources.streams import Stream, text_blocks
from spamnb.sources.trees import Tree


def read_index(tree: Tree, path: str, stream: Stream) -> Iterator[tuple[str, str]]:
    """Yield each message's path and label."""
    folder = os.path.dirname(path)
    blocks = ("too-long" if block is None else block for block in text_blocks(stream))
    for number, line in enumerate((line for block in blocks for line in block.splitlines()), 1):
        fields = line.split(None, 1)
        if not fields or fields[0].startswith("#"):
            continue
        if len(fields) == 1 or "\0" in line:
            raise SourceError(
                f"{tree.prefix}{path}:{number} is not a label followed by a path. "
                "Correct the line, or rename the file if it is not an index."
            )
        yield tree.locate(folder, fields[1].strip().replace("\\", "/")), fields[0]
