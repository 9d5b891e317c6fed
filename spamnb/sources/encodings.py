"""Decodes the lines of a table so that one damaged row does not garble the others."""

from collections import Counter

from w3lib.encoding import html_encoding, to_unicode

from spamnb.mail import decode

_SAMPLE_LINES = 31
# One invalid byte rules these out for the library, however much else speaks for them.
_MULTIBYTE = ("utf-8", "gbk", "gb18030", "big5hkscs", "cp932", "euc_jp", "cp949")


def decode_lines(block: bytes, encoding: str | None) -> str:
    """`encoding` may be any name that Python knows."""
    return to_unicode(block, encoding) if encoding else decode(block, _of_most_lines(block))


def _of_most_lines(block: bytes) -> str | None:
    lines = [line for line in block.splitlines(keepends=True) if not line.isascii()]
    sample = lines[:: len(lines) // _SAMPLE_LINES + 1]
    votes = Counter(html_encoding(None, line.replace(b"<", b" ")) for line in sample)
    return next((name for name in _MULTIBYTE if 2 * votes[name] > len(sample)), None)
