"""What each verb does with a model, and the exact bytes that clients expect back."""

import re
from typing import NamedTuple

from spamnb.errors import MessageError, SpamnbError
from spamnb.labels import HAM, SPAM
from spamnb.model import Model
from spamnb.spamd.protocol import Request, RequestError, Status
from spamnb.spamd.rating import REQUIRED, Rating, rate, require_spam_model
from spamnb.spamd.tagging import tagged

REPORTED_PHRASES = 8
MAX_PHRASE_LENGTH = 60

_WHERE_SPAMC_SPLITS = re.compile(rb"\r\n\r\n|\n\n")


class Reply(NamedTuple):
    data: bytes
    outcome: str
    """For the log, so free of message text."""


FIXED_REPLIES = {"PING": Reply(b"SPAMD/1.5 0 PONG\r\n", "pong"), "SKIP": Reply(b"", "skipped")}


def refusal(error: BaseException) -> Reply:
    """One line and no more: spamc takes an error followed by a blank line for an empty message."""
    if isinstance(error, RequestError):
        status, reason, cause = error.status, str(error), str(error)
    elif isinstance(error, MessageError):
        status, reason, cause = Status.DATAERR, "the message cannot be read", str(error)
    elif isinstance(error, SpamnbError | OSError):
        status, reason, cause = Status.TEMPFAIL, "the model cannot be used; see the log", str(error)
    else:
        # An unforeseen error's text may quote the message.
        status, reason, cause = Status.SOFTWARE, "internal error", type(error).__name__
    return Reply(f"SPAMD/1.0 {status} {reason}\r\n".encode(), f"error {status}: {cause}")


def answer(model: Model, requests: list[Request]) -> list[Reply]:
    """The requests are alike: all lessons or none, and all wanting evidence or none."""
    if requests[0].verb == "TELL":
        return [_tell(model, request) for request in requests]
    messages = [request.message() for request in requests]
    ratings = rate(model, messages, explain=requests[0].wants_evidence)
    return list(map(_judgement, requests, messages, ratings))


def _judgement(request: Request, message: bytes, rating: Rating) -> Reply:
    body = _body(request, message, rating)
    outcome = f"{rating.verdict.label} {rating.points:.1f}"
    spam = f"Spam: {rating.is_spam} ; {rating.points:.1f} / {REQUIRED}"
    length = f"Content-length: {len(body)}"
    rewrites = request.verb in ("PROCESS", "HEADERS")
    if rewrites and request.version < 1.2:
        return Reply(b"SPAMD/1.0 0 EX_OK\r\n" + body, outcome)
    if request.verb == "CHECK" or request.version < 1.3:
        # Exim speaks 1.2, and defers the mail if Content-length comes before Spam.
        return Reply(_success([length if rewrites else spam]) + body, outcome)
    return Reply(_success([length, spam]) + body, outcome)


def _success(headers: list[str]) -> bytes:
    return "\r\n".join(["SPAMD/1.1 0 EX_OK", *headers, "", ""]).encode()


def _body(request: Request, message: bytes, rating: Rating) -> bytes:
    match request.verb:
        case "PROCESS":
            return tagged(message, rating)
        case "HEADERS":
            return _tagged_headers(message, rating)
        case "SYMBOLS":
            return rating.symbol.encode() + (b"\r\n" if request.version < 1.3 else b"")
        case "REPORT":
            return _report(rating)
        case "REPORT_IFSPAM" if rating.is_spam:
            return _report(rating)
    return b""


def _tagged_headers(message: bytes, rating: Rating) -> bytes:
    """The client appends its own copy of the body, so cut exactly where it does."""
    if b"\0" in message:
        raise RequestError(Status.DATAERR, "spamc --headers damages mail with NUL; use PROCESS")
    whole = tagged(message, rating)
    split = _WHERE_SPAMC_SPLITS.search(message)
    body_size = len(message) - split.end() if split else 0
    return whole[: len(whole) - body_size]


def _report(rating: Rating) -> bytes:
    """Printable ASCII in short lines, since mail servers copy a report into a header."""
    verdict = rating.verdict
    lines = [f"spamnb: {verdict.label}, {rating.points:.1f} points, {REQUIRED} required"]
    if verdict.reason:
        lines.append(_escaped(verdict.reason))
    phrases = [evidence for evidence in verdict.evidence if evidence.field]
    for token, weight, field in phrases[:REPORTED_PHRASES]:
        phrase = _escaped(token)[:MAX_PHRASE_LENGTH]
        lines.append(f"{weight * rating.points_per_score:+.2f} {field}: {phrase}")
    return "".join(f"{line}\n" for line in lines).encode()


def _escaped(text: str) -> str:
    return text.encode("unicode_escape").decode()


def _tell(model: Model, request: Request) -> Reply:
    """Only the `local` target exists: nothing is ever reported to anyone else."""
    setting, removing = _targets(request, "set"), _targets(request, "remove")
    label = request.headers.get("message-class", "").lower()
    if setting & removing or not setting | removing:
        raise RequestError(Status.PROTOCOL, "TELL needs Set or Remove, and not both for one target")
    if setting and label not in (SPAM, HAM):
        raise RequestError(Status.PROTOCOL, "Set needs a Message-class of spam or ham")
    require_spam_model(model)
    if "local" in setting and model.learn(request.message(), label).changed:
        return Reply(_success(["DidSet: local"]), f"learned {label}")
    if "local" in removing and model.forget(request.message()).changed:
        return Reply(_success(["DidRemove: local"]), "forgotten")
    return Reply(_success([]), "unchanged")


def _targets(request: Request, header: str) -> set[str]:
    targets = set(request.headers.get(header, "").lower().replace(",", " ").split())
    if not targets <= {"local", "remote"}:
        raise RequestError(Status.PROTOCOL, "the targets of TELL are local and remote")
    return targets
