"""Finds the parts of a MIME message without copying or decoding their content."""

import re
from collections.abc import Iterator

from spamnb.errors import MessageError
from spamnb.mail.framing import fields_end
from spamnb.mail.headers import Header, file_name, parameters
from spamnb.mail.limits import MAX_NESTING, MAX_PARTS
from spamnb.mail.transfer import transfer_decode

PLAIN = "text/plain"
MESSAGE = "message/rfc822"
_TYPE = re.compile(rb"[\w.+-]{1,40}/[\w.+-]{1,100}")
# Browsers refuse to show any text under these three labels, so they are no use as a hint.
_LABEL = re.compile(rb"\W*+(?!hz-|(?:cs)?iso-?2022-?(?:kr|cn)|replacement)([\w-]++)", re.I)
_LONGEST_VALUE = 2_000


class Part:
    """A header, and the span of bytes that it describes."""

    __slots__ = ("charset", "data", "end", "header", "parameters", "start", "type")

    def __init__(self, fields: bytes, data: bytes, start: int, end: int, default: str = PLAIN):
        self.header = Header(fields)
        self.data, self.start, self.end = data, start, end
        content_type = self.header[b"content-type"][:_LONGEST_VALUE]
        named = _TYPE.search(content_type.partition(b";")[0])
        self.type = named[0].decode().lower() if named else default
        self.parameters = parameters(content_type)
        label = _LABEL.match(self.parameters.get(b"charset", b""))
        self.charset = label[1].decode() if label else None

    def encoding(self) -> bytes:
        return self.header[b"content-transfer-encoding"].lower()

    def content(self, limit: int) -> tuple[bytes, bytes]:
        """Decode up to `limit` bytes, and return them with any footer that was not encoded."""
        data = self.data[self.start : min(self.end, self.start + limit)]
        return transfer_decode(data, self.encoding())

    def disposition(self) -> tuple[bool, str]:
        """Say whether this is an attachment, and give its file name if it has one."""
        value = self.header[b"content-disposition"][:_LONGEST_VALUE]
        if not value and len(self.parameters) <= bool(self.charset):
            return False, ""
        name = file_name(self.parameters | parameters(value))
        return value.lower().startswith(b"attachment"), name


class Splitter:
    """Divides the multiparts of one message, and refuses it if they are too many or too deep."""

    _parts = 0

    def check_depth(self, depth: int) -> None:
        if depth > MAX_NESTING:
            raise MessageError(
                f"the message's parts nest deeper than the limit of {MAX_NESTING}; "
                "save the inner message by itself and try again"
            )

    def children(self, part: Part) -> list[Part]:
        """Return a multipart's parts: none if its boundary never appears."""
        default = MESSAGE if part.type == "multipart/digest" else PLAIN
        data, children = part.data, []
        for start, end in self._spans(part):
            body = fields_end(data, start, end)
            fields = b"\n" + data[start:body]
            if not data.startswith(b"\n", body) and b"\ncontent-" not in fields.lower():
                fields, body = b"", start
            children.append(Part(fields, data, body + data.startswith(b"\n", body), end, default))
        return children

    def _spans(self, part: Part) -> Iterator[tuple[int, int]]:
        data, end = part.data, part.end
        delimiter = b"--" + part.parameters.get(b"boundary", b"").replace(b"\n", b"").rstrip()
        if delimiter == b"--":
            return
        opened = None
        at = data.find(delimiter, part.start, end)
        while at >= 0:
            self.count_part()
            line_end = data.find(b"\n", at, min(end, at + len(delimiter) + 200))
            after = at + len(delimiter)
            tail = data[after : line_end if line_end >= 0 else min(end, after + 200)].strip()
            if (at == part.start or data[at - 1] == 10) and tail[:2] in (b"", b"--"):
                if opened is not None:
                    yield opened, max(opened, at - 1)
                if tail or line_end < 0:
                    return
                opened = line_end + 1
            at = data.find(delimiter, after, end)
        if opened is not None:
            yield opened, end

    def count_part(self) -> None:
        self._parts += 1
        if self._parts > MAX_PARTS:
            raise MessageError(
                f"the message has more than the limit of {MAX_PARTS:,} parts; "
                "save it without its attachments and try again"
            )
