"""Recognises a message again after it has been delivered, tagged, synchronised or exported."""

import re

from spamnb.mail.charsets import decode
from spamnb.mail.framing import leading_fields, unwrap
from spamnb.mail.headers import without_subject_tag
from spamnb.mail.verdict_headers import REST_OF_FIELD

_ADDED_ON_DELIVERY = (
    rb"(?i)\n(?:Return-Path|Delivered-To|Delivery-Date|Envelope-To"
    rb"|X-(?:Envelope-[\w-]+|Original-To|Delivered-To|Sieve)):" + REST_OF_FIELD
)
_RECEIVED_BY_LMTP = rb"\nReceived:(?:.*+\n[ \t]){,4}?.*?with LMTP" + REST_OF_FIELD


def identity(message: bytes | str) -> bytes:
    """Return 16 bytes that stand for a message's content. Models and journals store them."""
    from hashlib import sha256

    raw, _ = unwrap(message)
    fields, end = leading_fields(raw)
    rest = raw[end:].strip()
    if fields:
        fields = re.sub(_ADDED_ON_DELIVERY, b"", fields)
        if b"with LMTP" in fields:
            fields = re.sub(_RECEIVED_BY_LMTP, b"", fields)
        fields = without_subject_tag(fields).strip()
    if not fields and not rest.isascii():
        rest = decode(rest + b"\n").encode().strip()  # As it would be in a table's row.
    content = fields + b"\n" + rest
    if b">From " in content:
        content = re.sub(rb"\n>++(?=From )", b"\n", content)
    return sha256(content).digest()[:16]
