"""Reduces the many ways of writing a word to one."""

from unicodedata import normalize


def normalise(text: str) -> str:
    return text.lower() if text.isascii() else normalize("NFKC", text).casefold()
