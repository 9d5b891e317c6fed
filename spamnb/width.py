"""How much of a terminal's line some text takes."""

from unicodedata import combining, east_asian_width


def width(text: str) -> int:
    """
    >>> width("spam"), width("垃圾")
    (4, 4)
    """
    return sum(2 if east_asian_width(each) in "WF" else 1 for each in text if not combining(each))
