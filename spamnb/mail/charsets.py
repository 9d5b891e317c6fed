"""The one place where bytes become text."""

from w3lib.encoding import html_to_unicode

# The library takes a country's domain as its prior for unlabelled text, and fetches nothing.
# Without a Western one it reads a short Latin-1 "£500" as the Polish "Ł500".
_WESTERN = "https://example.uk"


def decode(data: bytes, label: str | None = None) -> str:
    """Decode as a browser would: by byte-order mark, then by label, then by the bytes themselves.

    >>> decode("優惠".encode("gbk"), "gb2312")
    '優惠'
    """
    return html_to_unicode(label and f"charset={label}", data, url=_WESTERN)[1]
