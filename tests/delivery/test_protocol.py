"""The bytes of the protocol, and the aiospamc client."""

import asyncio
import gzip
import re
import zlib

import aiospamc
import pytest
from delivery.harness import (
    HAM,
    SPAM,
    SPAM_TEXT,
    learned,
    lesson,
    mail,
    reply_on,
    request,
    status_of,
    untagged,
    wait_for,
)
from hypothesis import given
from hypothesis import strategies as st

from spamnb.mail import MAX_MESSAGE_BYTES

OK = rb"SPAMD/1\.1 0 EX_OK\r\n"
IS_SPAM = rb"Spam: True ; \d+\.\d / 5\.0\r\n"
IS_HAM = rb"Spam: False ; -\d+\.\d / 5\.0\r\n"
CHECKED = OK + IS_SPAM + rb"\r\n"
TAGGED = rb"X-Spam-.*" + re.escape(SPAM)

EXCHANGES = {
    "ping": (request("PING"), rb"SPAMD/1\.5 0 PONG\r\n"),
    "old ping": (b"PING SPAMC/1.2\r\n", rb"SPAMD/1\.5 0 PONG\r\n"),
    "skip": (b"SKIP SPAMC/1.5\r\n\r\n", rb""),
    "check": (request("CHECK", SPAM), CHECKED),
    "no length": (b"CHECK SPAMC/1.5\r\n\r\n" + SPAM, CHECKED),
    "bare newlines": (b"CHECK SPAMC/1.5\nCONTENT-LENGTH: %d\n\n" % len(SPAM) + SPAM, CHECKED),
    "unknown header": (request("CHECK", SPAM, "X-Whatever: 1"), CHECKED),
    "uncounted blank line": (request("CHECK", SPAM) + b"\r\n", CHECKED),
    "zlib": (request("CHECK", zlib.compress(SPAM), "Compress: zlib"), CHECKED),
    "gzip": (request("CHECK", gzip.compress(SPAM)), CHECKED),
    "large": (request("CHECK", SPAM + SPAM_TEXT.encode() * 9000), CHECKED),
    "symbols": (
        request("SYMBOLS", HAM),
        OK + rb"Content-length: 10\r\n" + IS_HAM + b"\r\nSPAMNB_HAM",
    ),
    "old symbols": (request("SYMBOLS", SPAM, version="1.2"), CHECKED + rb"SPAMNB_SPAM\r\n"),
    "old report": (request("REPORT", SPAM, version="1.2"), CHECKED + rb"spamnb: spam, [ -~]+\n"),
    "no report": (request("REPORT_IFSPAM", HAM), OK + rb"Content-length: 0\r\n" + IS_HAM + b"\r\n"),
    "old process": (
        request("PROCESS", SPAM, version="1.2"),
        OK + rb"Content-length: \d+\r\n\r\n" + TAGGED,
    ),
    "oldest process": (b"PROCESS SPAMC/1.0\r\n" + SPAM, rb"SPAMD/1\.0 0 EX_OK\r\n" + TAGGED),
    "remote only": (request("TELL", SPAM, "Message-class: spam", "Set: remote"), OK + b"\r\n"),
}
FAULTS = {
    "unknown verb": (request("EAT", SPAM), 76),
    "http": (b"POST / HTTP/1.1\r\n\r\n", 76),
    "unfinished": (b"CHECK SPAMC/1.5\r\nUser: a", 76),
    "endless line": (b"C" * 100_000, 76),
    "endless headers": (b"CHECK SPAMC/1.5\r\n" + b"A: b\r\n" * 20_000, 76),
    "no colon": (request("CHECK", SPAM, "nonsense"), 76),
    "short body": (request("PROCESS", SPAM)[:-1], 76),
    "long body": (request("PROCESS", SPAM) + b"more", 76),
    "negative length": (b"CHECK SPAMC/1.5\r\nContent-length: -1\r\n\r\n", 76),
    "two lengths": (request("CHECK", SPAM, "Content-length: 1"), 76),
    "not zlib": (request("CHECK", SPAM, "Compress: zlib"), 76),
    "cut zlib": (request("PROCESS", zlib.compress(SPAM)[:-9], "Compress: zlib"), 76),
    "other compression": (request("CHECK", SPAM, "Compress: lzma"), 76),
    "no target": (request("TELL", SPAM, "Message-class: spam"), 76),
    "unknown target": (request("TELL", SPAM, "Message-class: spam", "Set: all"), 76),
    "no class": (request("TELL", SPAM, "Set: local"), 76),
    "other class": (lesson(SPAM, "billing"), 76),
    "set and remove": (lesson(SPAM, "spam", "Remove: local"), 76),
    "endless header block": (request("PROCESS", b"A: b\n" * 500_000), 65),
    "unreadable": (request("CHECK", gzip.compress(SPAM)[:-20]), 65),
    "unreadable lesson": (lesson(gzip.compress(SPAM)[:-20], "spam"), 65),
    "NUL for HEADERS": (request("HEADERS", SPAM + b"\0more"), 65),
}


@pytest.mark.parametrize(("data", "expected"), EXCHANGES.values(), ids=EXCHANGES)
def test_replies(daemon, data, expected):
    reply = daemon.ask(data)
    assert re.fullmatch(expected, reply, re.DOTALL), reply


@pytest.mark.parametrize(("data", "status"), FAULTS.values(), ids=FAULTS)
def test_a_bad_request_gets_a_one_line_error(daemon, data, status):
    assert status_of(daemon.ask(data)) == status


def test_an_oversized_request_is_refused_before_its_body(daemon):
    head = b"CHECK SPAMC/1.5\r\nContent-length: %d\r\n\r\n" % (MAX_MESSAGE_BYTES + 1)
    assert status_of(reply_on(daemon.send(head))) == 65


def test_an_oversized_body_is_refused_however_it_comes(daemon):
    body = b"x" * (MAX_MESSAGE_BYTES + 1)
    assert status_of(daemon.ask(b"CHECK SPAMC/1.5\r\n\r\n" + body)) == 65
    assert status_of(daemon.ask(request("CHECK", zlib.compress(body, 1), "Compress: zlib"))) == 65


def test_a_request_may_arrive_a_byte_at_a_time_and_never_half_close(daemon):
    connection = daemon.send(b"")
    for byte in request("CHECK", SPAM):
        connection.sendall(bytes([byte]))
    assert re.fullmatch(CHECKED, reply_on(connection))


@given(st.integers(0, 60), st.binary(min_size=1, max_size=8))
def test_a_garbled_request_is_answered_or_refused(daemon, position, noise):
    data = request("CHECK", SPAM, "User: owner")
    reply = daemon.ask(data[:position] + noise + data[position:])
    assert re.match(OK, reply) or status_of(reply) == 76


def test_a_report_gives_evidence_in_text_that_is_safe_in_a_header(daemon):
    message = mail(f"免费 \x1b[2J\0 {SPAM_TEXT}")
    report = daemon.ask(request("REPORT", message)).partition(b"\r\n\r\n")[2]
    assert re.fullmatch(rb"spamnb: spam, [ -~]+\n([+-]\d+\.\d\d \w+: [ -~]+\n)+", report), report


def test_the_log_has_a_line_a_request_and_no_message_text(serve, model):
    daemon = serve("--model", model)
    secret = mail("a confidential diagnosis")
    daemon.ask(request("REPORT", secret, "User: a b\x1b"))
    daemon.ask(lesson(secret, "ham"))
    daemon.ask(b"confidential\r\n")
    daemon.ask(request("CHECK", secret, "confidential"))
    wait_for(lambda: daemon.log.count("\n") == 5)
    _, report, tell, *errors = daemon.log.splitlines()
    assert re.fullmatch(r"REPORT user=a%20b%1B bytes=\d+ ms=[\d.]+ \w+ -?\d+\.\d", report)
    assert tell.endswith("learned ham")
    assert all("error 76" in line for line in errors)
    assert "confidential" not in daemon.log


def test_aiospamc_classifies(daemon):
    def call(verb, *message, **options):
        return asyncio.run(verb(*message, socket_path=daemon.address, **options))

    assert call(aiospamc.ping).message == "PONG"
    spam = call(aiospamc.check, SPAM, compress=True).headers.spam
    assert (spam.value, spam.threshold) == (True, 5.0)
    assert not call(aiospamc.check, HAM).headers.spam.value
    assert call(aiospamc.symbols, SPAM).body == b"SPAMNB_SPAM"
    assert call(aiospamc.report, HAM).body.startswith(b"spamnb: ham")
    assert call(aiospamc.report_if_spam, SPAM).body.startswith(b"spamnb: spam")
    assert call(aiospamc.report_if_spam, HAM).body == b""
    assert untagged(call(aiospamc.process, SPAM).body) == SPAM
    assert untagged(call(aiospamc.headers, SPAM).body) == SPAM[: SPAM.index(b"\n\n") + 2]
    with pytest.raises(aiospamc.responses.DataErrorException):
        call(aiospamc.headers, SPAM + b"\0")


def test_aiospamc_teaches(serve, model):
    daemon = serve("--model", model)

    def tell(**actions):
        telling = aiospamc.tell(SPAM, "spam", socket_path=daemon.address, **actions)
        return asyncio.run(telling).headers

    assert tell(set_action="local, remote").did_set == aiospamc.ActionOption(True, False)
    assert tell(set_action="local").did_set is None
    assert learned(model) == {"spam": 201, "ham": 200}
    assert tell(remove_action="local").did_remove.local
    assert learned(model) == {"spam": 200, "ham": 200}
