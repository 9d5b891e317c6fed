"""Puts back what the last run that moved anything moved."""

import os
from collections import defaultdict
from contextlib import suppress
from os.path import basename, dirname

from spamnb.errors import MessageError
from spamnb.mail import Document, parse
from spamnb.mailbox.content import read_mail
from spamnb.mailbox.journal import File, Journal, Move, open_journal
from spamnb.mailbox.junk import create_directory
from spamnb.mailbox.layout import Mailbox
from spamnb.mailbox.moves import carry_out, recover, target_for
from spamnb.mailbox.names import Name
from spamnb.mailbox.report import Moved, Report, no_progress
from spamnb.mailbox.rules import RESTORED, SORTED
from spamnb.mailbox.survey import survey


def undo(mailbox: Mailbox, *, dry_run: bool = False) -> Report:
    report = Report()
    if not os.path.exists(mailbox.journal):
        return report
    with open_journal(mailbox, scratch=dry_run) as journal:
        recover(mailbox, journal)
        last_run = journal.moves(pending=False)
        moves = _reversed(mailbox, journal, last_run)
        report.absent = len(last_run) - len(moves)
        rows = {move: _describe(mailbox, move) for move in moves}
        if dry_run:
            done = set(moves)
        else:
            for directory in {dirname(move.target) for move in moves}:
                create_directory(mailbox, mailbox.path(directory))
            done = carry_out(mailbox, journal, moves, report)
        report.moved = [row for move, row in rows.items() if move in done]
        for move in set(moves) - done:
            report.problems.setdefault(rows[move].source, "was renamed meanwhile; run undo again")
        report.failed_moves = len(moves) - len(done)
        journal.commit()
    return report


def _reversed(mailbox: Mailbox, journal: Journal, last_run: list[Move]) -> list[Move]:
    junk = {mailbox.folder_of(dirname(move.target)) for move in last_run}
    directories = [directory for folder in junk for directory in mailbox.directories(folder)]
    survey(mailbox, journal, directories, Report(), no_progress)
    in_junk = defaultdict(list)
    for directory in directories:
        for file in journal.files(directory):
            in_junk[file.identity].append(file)

    moves: list[Move] = []
    taken: set[str] = set()
    for move in last_run:
        if found := _moved_file(journal, move, in_junk[move.identity]):
            in_junk[move.identity].remove(found)
            inbox = mailbox.folder_of(dirname(move.source))
            target = target_for(mailbox, found.path, inbox, taken, was=basename(move.source))
            moves.append(Move(target, found.path, move.identity, move.run, undoes=move.target))
        else:
            journal.drop_move(move.target)
    return moves


def _moved_file(journal: Journal, move: Move, files: list[File]) -> File | None:
    """Find a moved message by its name or, if a synchroniser has replaced that, by content."""
    live = [file for file in files if "T" not in Name.parse(file.name).flags]
    unique = Name.parse(basename(move.target)).unique
    matches = [file for file in live if Name.parse(file.name).unique == unique]
    if journal.history(move.identity).standing in (SORTED, RESTORED):
        matches += live
    return matches[0] if matches else None


def _describe(mailbox: Mailbox, move: Move) -> Moved:
    source, document = mailbox.path(move.source), Document("")
    with suppress(MessageError):
        document = parse(read_mail(source, mailbox.plain))
    return Moved(source, mailbox.path(move.target), document.sender, document.subject)
