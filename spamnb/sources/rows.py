"""One row of a table, whatever its format."""

from typing import NamedTuple

from spamnb.sources.streams import MAX_ROW_BYTES

FENCE = "```"
"""Tables copied from a web page or a chat often come between two such lines."""
ROW_TOO_LONG = f"longer than the limit of {MAX_ROW_BYTES >> 20} MB for one row"


class Row(NamedTuple):
    number: int
    """The line on which it begins, or a spreadsheet's row number."""
    cells: list[str]
    problem: str | None = None
