"""The one place where bytes become text."""

import re

from w3lib.encoding import html_to_unicode

# The library takes a country's domain as its prior for unlabelled text, and fetches nothing.
# Without a Western one it reads a short Latin-1 "£500" as the Polish "Ł500".
_WESTERN = "https://example.uk"
_DECLARATION = re.compile(rb"<(?=meta|\?xml)", re.I)


def decode(data: bytes, label: str | None = None) -> str:
    """Decode by byte-order mark, else by label, else by the bytes themselves. Never fails.

    >>> decode("優惠".encode("gbk"), "gb2312")
    '優惠'
    """
    # A <meta charset> quoted in prose or in a table's cell says nothing about the text around it.
    return decode_html(_DECLARATION.sub(b"<\0", data), label).replace("<\0", "<")


def decode_html(data: bytes, label: str | None) -> str:
    return html_to_unicode(label and f"charset={label}", data, url=_WESTERN)[1]
