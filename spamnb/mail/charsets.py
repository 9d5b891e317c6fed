"""The one place where bytes become text."""

import re

# The library takes a country's domain as its prior for unlabelled text, and fetches nothing.
# Without a Western one it reads a short Latin-1 "£500" as the Polish "Ł500".
_WESTERN = "https://example.uk"
_DECLARATION = rb"(?i)<(?=meta|\?xml)"
_ESCAPE = 0x1B
_EXTEND_ASCII = ("utf-8", "us-ascii", "iso-8859-", "windows-")


def decode(data: bytes, label: str | None = None) -> str:
    """Decode by byte-order mark, else by label, else by the bytes themselves. Never fails.

    >>> decode("優惠".encode("gbk"), "gb2312")
    '優惠'
    """
    if _is_ascii(data, label):
        return data.decode()
    # A <meta charset> quoted in prose or in a table's cell says nothing about the text around it.
    return decode_html(re.sub(_DECLARATION, b"<\0", data), label).replace("<\0", "<")


def decode_html(data: bytes, label: str | None) -> str:
    if _is_ascii(data, label):
        return data.decode()
    import w3lib.encoding

    return w3lib.encoding.html_to_unicode(label and f"charset={label}", data, url=_WESTERN)[1]


def _is_ascii(data: bytes, label: str | None) -> bool:
    """Seven-bit bytes may also be ISO-2022-JP, which has escapes, or UTF-16."""
    if label and not label.lower().startswith(_EXTEND_ASCII):
        return False
    return data.isascii() and _ESCAPE not in data and 0 not in data
