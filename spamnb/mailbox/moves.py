"""Moves messages so that a kill at any point loses nothing and confuses no later run.

Each move is one rename, so there is always exactly one copy. It is written to the journal as
pending beforehand and settled afterwards, if need be by the next run.
"""

import os
from collections.abc import Iterator
from itertools import count
from os.path import basename, dirname, lexists

from spamnb.mailbox.journal import Journal, Move
from spamnb.mailbox.layout import Mailbox
from spamnb.mailbox.names import Name, name_after_move, read_keywords
from spamnb.mailbox.report import Report
from spamnb.mailbox.rules import after_own_move
from spamnb.mailbox.survey import list_names

_MOVES_PER_COMMIT = 200


def target_for(mailbox: Mailbox, source: str, folder: str, taken: set[str], was: str = "") -> str:
    """Choose a free path in `folder`. `was` is the name that the message once had there."""
    directory, name = os.path.split(source)
    if mailbox.plain:
        paths = (f"{folder}/{variant}" for variant in _numbered(was or name))
        target = next(p for p in paths if p not in taken and not lexists(mailbox.path(p)))
        taken.add(target)
        return target
    keywords = [read_keywords(mailbox.path(each)) for each in (dirname(directory), folder)]
    regained = "".join(filter(str.islower, Name.parse(was).flags))
    new_name = name_after_move(name, keywords[0], keywords[1], regained)
    return f"{folder}/{basename(directory)}/{new_name}"


def _numbered(name: str) -> Iterator[str]:
    stem, extension = os.path.splitext(name)
    yield name
    yield from (f"{stem}-{number}{extension}" for number in count(2))


def carry_out(mailbox: Mailbox, journal: Journal, moves: list[Move], report: Report) -> set[Move]:
    """Make the moves, and return those that happened."""
    done: set[Move] = set()
    for start in range(0, len(moves), _MOVES_PER_COMMIT):
        batch = moves[start : start + _MOVES_PER_COMMIT]
        journal.intend(batch)
        journal.commit()
        done.update(move for move in batch if _rename(mailbox, move, report))
        _settle(mailbox, journal, batch, done)
    return done


def recover(mailbox: Mailbox, journal: Journal) -> None:
    """Settle the moves of a run that was cut short."""
    pending = journal.moves(pending=True)
    folders = {mailbox.folder_of(dirname(move.source)) for move in pending}
    waiting = {
        _unique(mailbox, os.fsdecode(name))
        for folder in folders
        for directory in mailbox.directories(folder)
        for name in list_names(mailbox.path(directory))
    }
    # A message that is in neither place may have been moved and then rescued.
    done = {
        move
        for move in pending
        if lexists(mailbox.path(move.target)) or _unique(mailbox, move.source) not in waiting
    }
    if pending:
        _settle(mailbox, journal, pending, done)


def _unique(mailbox: Mailbox, path: str) -> str:
    return basename(path) if mailbox.plain else Name.parse(basename(path)).unique


def _rename(mailbox: Mailbox, move: Move, report: Report) -> bool:
    source, target = mailbox.path(move.source), mailbox.path(move.target)
    if lexists(target):
        report.raced = True
        return False
    try:
        os.rename(source, target)
    except OSError as error:
        if lexists(source):
            report.problems[source] = f"cannot be moved to {dirname(target)}: {error.strerror}"
            report.failed_moves += 1
        else:
            report.raced = True
        return False
    return True


def _settle(mailbox: Mailbox, journal: Journal, moves: list[Move], done: set[Move]) -> None:
    # If a power cut undid a rename that the journal had settled, it would look like a rescue.
    for directory in {dirname(path) for move in moves for path in (move.source, move.target)}:
        _flush(mailbox.path(directory))
    for move in moves:
        if move in done:
            _record(journal, move)
        else:
            journal.drop_move(move.target)
    journal.keep_only_last_run()
    journal.commit()


def _record(journal: Journal, move: Move) -> None:
    old, new = (Name.parse(basename(path)).unique for path in (move.source, move.target))
    history = after_own_move(journal.history(move.identity), old, new, undoing=bool(move.undoes))
    journal.record([(move.identity, history, True)])
    if file := journal.remove_file(*os.path.split(move.source)):
        directory, name = os.path.split(move.target)
        journal.add_files([file._replace(directory=directory, name=name)])
    if move.undoes:
        journal.drop_move(move.undoes)
        journal.drop_move(move.target)
    else:
        journal.confirm_move(move)


def _flush(directory: str) -> None:
    if os.path.isdir(directory):
        descriptor = os.open(directory, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
