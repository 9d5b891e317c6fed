"""Recognises a message again after it has been delivered, tagged, synchronised or exported."""

import re

from spamnb.mail.charsets import decode
from spamnb.mail.framing import is_header, leading_fields, unwrap
from spamnb.mail.headers import without_subject_tag
from spamnb.mail.limits import MAX_TEXT_BYTES
from spamnb.mail.marks import REST_OF_FIELD, without

_ADDED_ON_DELIVERY = re.compile(
    rb"\n(?:return-path|deliver(?:ed-to|y-date)|envelope-to"
    rb"|x-(?:envelope-[\w-]+|original-to|delivered-to|sieve)):" + REST_OF_FIELD
)
_DEEPEST_QUOTING = 8
_RECEIVED_BY_LMTP = rb"\nReceived:(?:.*+\n[ \t]){,4}?.*?with LMTP" + REST_OF_FIELD


def identity(message: bytes | str) -> bytes:
    """Return 16 bytes that stand for a message's content. Models and journals store them."""
    import hashlib  # Classifying never needs it, and it loads OpenSSL.

    raw, _ = unwrap(message)
    fields, end = leading_fields(raw)
    rest = raw[end:].strip()
    if fields:
        fields = without(_ADDED_ON_DELIVERY, fields)
        if b"with LMTP" in fields:
            fields = re.sub(_RECEIVED_BY_LMTP, b"", fields)
        fields = without_subject_tag(fields, decoded=True).strip()
    content = fields + b"\n" + rest
    if len(content) <= MAX_TEXT_BYTES and not content.isascii() and not is_header(b"\n" + fields):
        content = decode(content + b"\n").rstrip().encode()  # As it would be in a table's row.
    for _ in range(_DEEPEST_QUOTING):
        if b">From " not in content:
            break
        content = content.replace(b">From ", b"From ")
    return hashlib.sha256(content).digest()[:16]
