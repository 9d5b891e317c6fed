"""Reads a request of the spamd protocol from the bytes that a client sends."""

import re
import zlib
from enum import IntEnum
from typing import NamedTuple

from spamnb.mail import MAX_MESSAGE_BYTES

MAX_HEAD_BYTES = 8192
VERBS = (
    "CHECK", "SYMBOLS", "REPORT", "REPORT_IFSPAM", "PROCESS", "HEADERS", "TELL", "PING", "SKIP",
)  # fmt: skip

_REQUEST_LINE = re.compile(rf"({'|'.join(VERBS)}) SPAMC/(\d\.\d)\r?\n".encode())
_BLANK_LINE = re.compile(rb"\n\r?\n")
_LENGTH = re.compile(r"[0-9]{1,18}")


class Status(IntEnum):
    """The protocol borrows its numbers from sysexits.h."""

    DATAERR = 65
    NOUSER = 67
    UNAVAILABLE = 69
    SOFTWARE = 70
    TEMPFAIL = 75
    PROTOCOL = 76
    TIMEOUT = 79


class RequestError(Exception):
    """The reason is sent and logged, so it never quotes what the client sent."""

    def __init__(self, status: Status, reason: str) -> None:
        super().__init__(reason)
        self.status = status


class Request(NamedTuple):
    verb: str
    version: float
    headers: dict[str, str]
    """By lower-case name, and read as Latin-1, which keeps every byte."""
    body: bytes = b""

    @property
    def user(self) -> bytes:
        return self.headers.get("user", "").encode("latin-1")

    @property
    def wants_evidence(self) -> bool:
        """Exim (1.2) asks for a report on every message, and evidence would triple its cost."""
        return self.verb.startswith("REPORT") and self.version >= 1.3

    def message(self) -> bytes:
        """The body, decompressed."""
        if "compress" not in self.headers:
            return self.body
        message = self.start_of_message(MAX_MESSAGE_BYTES + 1)
        _check_size(len(message))
        return message

    def start_of_message(self, size: int) -> bytes:
        if "compress" not in self.headers:
            return self.body[:size]
        stream = zlib.decompressobj()
        try:
            start = stream.decompress(self.body, size)
        except zlib.error:
            raise RequestError(Status.PROTOCOL, "the body is not zlib data") from None
        if len(start) < size and (not stream.eof or stream.unused_data):
            raise RequestError(Status.PROTOCOL, "the zlib data does not end with the body")
        return start


class RequestReader:
    """Collects one request, and refuses a bad one as soon as that shows."""

    def __init__(self) -> None:
        self.head: Request | None = None
        self._buffer = bytearray()
        self._length: int | None = None

    def feed(self, data: bytes) -> Request | None:
        """Take more bytes, and return the request once it is whole."""
        self._buffer += data
        if self.head is None:
            self._read_head()
        if self.head is None:
            return None
        if self._length is None:
            _check_size(len(self._buffer))
            return None
        if len(self._buffer) < self._length:
            return None
        # Some clients put an uncounted blank line after the message's last line.
        if bytes(self._buffer[self._length - 1 :]) in (b"\n\r\n", b"\n\n"):
            del self._buffer[self._length :]
        return self.finish()

    def finish(self) -> Request:
        """Return the request, now that the client has no more to send."""
        if self.head is None:
            raise RequestError(Status.PROTOCOL, "the request ends before its headers do")
        if self._length not in (None, len(self._buffer)):
            raise RequestError(Status.PROTOCOL, "the body's size is not its Content-length")
        return self.head._replace(body=bytes(self._buffer))

    def release(self) -> None:
        self._buffer = bytearray()

    def _read_head(self) -> None:
        head, end = _parse_head(bytes(self._buffer[:MAX_HEAD_BYTES]))
        if head is None:
            if len(self._buffer) >= MAX_HEAD_BYTES:
                raise RequestError(Status.PROTOCOL, "the request's headers are too long")
            return
        self.head = head
        if head.verb in ("PING", "SKIP"):
            self._length = 0
            self.release()
        else:
            self._length = _body_length(head.headers)
            del self._buffer[:end]


def _parse_head(start: bytes) -> tuple[Request | None, int]:
    """The request without its body, and where the body begins; None while more is to come."""
    line = _REQUEST_LINE.match(start)
    if line is None:
        if b"\n" in start:
            raise RequestError(Status.PROTOCOL, "expected a line such as CHECK SPAMC/1.5")
        return None, 0
    verb, version = line[1].decode(), float(line[2])
    if version <= 1.0 or verb == "SKIP" or (verb == "PING" and version < 1.5):
        return Request(verb, version, {}), line.end()
    blank = _BLANK_LINE.search(start)
    if blank is None:
        return None, 0
    return Request(verb, version, _parse_headers(start[line.end() : blank.start()])), blank.end()


def _parse_headers(block: bytes) -> dict[str, str]:
    headers: dict[str, str] = {}
    for line in block.splitlines():
        raw_name, colon, raw_value = line.partition(b":")
        name, value = raw_name.lower().decode("latin-1"), raw_value.strip().decode("latin-1")
        if not colon:
            raise RequestError(Status.PROTOCOL, "a header line has no colon")
        if headers.setdefault(name, value) != value:
            raise RequestError(Status.PROTOCOL, "a header is given twice, with different values")
    return headers


def _body_length(headers: dict[str, str]) -> int | None:
    length = headers.get("content-length")
    if "compress" in headers and (headers["compress"].lower() != "zlib" or length is None):
        raise RequestError(Status.PROTOCOL, "Compress must be zlib, and needs a Content-length")
    if length is None:
        return None
    if not _LENGTH.fullmatch(length):
        raise RequestError(Status.PROTOCOL, "Content-length is not a size")
    _check_size(int(length))
    return int(length)


def _check_size(size: int) -> None:
    if size > MAX_MESSAGE_BYTES:
        raise RequestError(Status.DATAERR, f"the message is over {MAX_MESSAGE_BYTES} bytes")
