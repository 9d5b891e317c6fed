"""What `filter` and `undo` share: two options, and the table of moved messages."""

import sys
import unicodedata
from typing import TYPE_CHECKING

import click

from spamnb.cli.output import notice, print_json, printable
from spamnb.cli.verdicts import as_json_row
from spamnb.errors import MailboxError

if TYPE_CHECKING:
    from spamnb.mailbox.report import Moved, Report

_SENDER, _SUBJECT, _TOKEN = 28, 36, 20
_TOKENS_SHOWN = 3

dry_run_option = click.option(
    "--dry-run", "-n", is_flag=True, help="Show what would happen, and change nothing."
)
inbox_option = click.option(
    "--inbox", metavar="FOLDER", help="The folder to sort, where it is not the usual inbox."
)


def print_moves(report: "Report", summary: str, as_json: bool) -> None:
    if as_json:
        for moved in report.moved:
            print_json(_json_row(moved))
        if summary:
            notice(summary)
    else:
        if report.moved:
            why = "Probability  Evidence" if report.moved[0].verdict else ""
            _print_line("From", "Subject", why)
        for moved in report.moved:
            _print_line(moved.sender, moved.subject, _why(moved))
        click.echo(summary)
    sys.stdout.flush()


def print_problems(report: "Report", only_new: bool) -> None:
    for path, reason in report.problems.items():
        if not (only_new and path in report.known_problems):
            notice(printable(f"Left {path} alone: {reason}"))


def fail_if_stuck(report: "Report") -> None:
    if report.failed_moves:
        raise MailboxError(
            f"{report.failed_moves:,} could not be moved. Check the folders' permissions and "
            "free space, then run this again."
        )


def _json_row(moved: "Moved") -> dict[str, object]:
    row = as_json_row(moved.source, moved.verdict) if moved.verdict else {"source": moved.source}
    return {
        **row,
        "destination": moved.destination,
        "sender": moved.sender,
        "subject": moved.subject,
    }


def _why(moved: "Moved") -> str:
    if moved.verdict is None:
        return ""
    pieces = [piece for piece in moved.verdict.evidence if piece.field and piece.weight > 0]
    tokens = ", ".join(_fit(piece.token, _TOKEN).rstrip() for piece in pieces[:_TOKENS_SHOWN])
    return f"{moved.verdict.probability:11.3f}  {tokens}"


def _print_line(sender: str, subject: str, why: str) -> None:
    click.echo(f"{_fit(sender, _SENDER)}  {_fit(subject, _SUBJECT)}  {why}".rstrip())


def _fit(text: str, columns: int) -> str:
    """Cut or pad text to a number of terminal columns. Chinese characters take two."""
    text = printable(text[: 2 * columns])
    if _width(text) > columns:
        while _width(text) >= columns:
            text = text[:-1]
        text += "…"
    return text + " " * (columns - _width(text))


def _width(text: str) -> int:
    letters = [character for character in text if not unicodedata.combining(character)]
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in letters)
