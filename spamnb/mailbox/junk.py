"""Creates the Junk folder where the server, and so the mail program, will show it."""

import os
import stat
from contextlib import suppress
from os.path import basename, dirname, exists, join, realpath

from spamnb.errors import MailboxError
from spamnb.mailbox.layout import MAILDIR_PARTS, Mailbox, display_name
from spamnb.sources.folder_names import decode_name, encode_name

_DOVECOT_HEADER = b"V\t2\n\n"


def folder_for(mailbox: Mailbox, name: str) -> str:
    """Place a new folder as the mailbox's other folders are placed, unless given a path."""
    if os.path.isabs(name):
        return os.path.relpath(realpath(name), mailbox.root)
    if mailbox.plain or name.startswith("./"):
        return os.path.normpath(name)
    name = encode_name(decode_name(name)).strip("./")
    if not name:
        raise MailboxError("--junk needs the name of a folder, such as --junk Spam.")
    others = [folder for folder in mailbox.folders() if folder not in (mailbox.home, ".")]
    dotted = [folder for folder in others if basename(folder).startswith(".")]
    if dotted or (not others and mailbox.home == "."):
        return join(dirname(dotted[0]) if dotted else "", "." + name.replace("/", "."))
    if others and all(folder.startswith("INBOX.") for folder in others):
        return "INBOX." + name.removeprefix("INBOX.")
    return name


def check_junk(mailbox: Mailbox, junk: str) -> None:
    """Refuse a Junk folder that mail could not safely be renamed into."""
    inbox = os.stat(mailbox.path(mailbox.inbox))
    for directory in mailbox.directories(junk):
        path = realpath(mailbox.path(directory))
        while not exists(path):
            path = dirname(path)
        found = os.stat(path)
        if found.st_dev != inbox.st_dev:
            raise MailboxError(
                f"{path} is on another file system than the inbox, and a move between the two "
                "could leave a message in both. Name another folder with --junk FOLDER."
            )
        outside = os.path.commonpath([path, mailbox.root]) != mailbox.root
        if outside and found.st_uid != inbox.st_uid:
            raise MailboxError(
                f"{path} is outside the mailbox and is not its owner's. "
                "Name another folder with --junk FOLDER."
            )


def create_junk(mailbox: Mailbox, junk: str) -> None:
    """Create whatever is missing. Each step can be repeated after an interruption."""
    path = mailbox.path(junk)
    if not mailbox.plain and not exists(join(path, "cur")) and mailbox.home == ".":
        _subscribe(mailbox, junk)
    create_directory(mailbox, path)
    if mailbox.plain:
        return
    if basename(junk).startswith(".") and not exists(join(path, "cur")):
        _append(mailbox, join(path, "maildirfolder"), b"")
    for part in MAILDIR_PARTS:
        create_directory(mailbox, join(path, part))


def create_directory(mailbox: Mailbox, path: str) -> None:
    if not exists(dirname(path)):
        create_directory(mailbox, dirname(path))
    mode = stat.S_IMODE(os.stat(mailbox.path(mailbox.home)).st_mode)
    with suppress(FileExistsError):
        os.mkdir(path, mode)
        os.chmod(path, mode)
    mailbox.give_to_owner(path)


def _subscribe(mailbox: Mailbox, junk: str) -> None:
    levels = [os.fsencode(encode_name(level)) for level in display_name(junk).split("/")]
    dovecot, courier = mailbox.path("subscriptions"), mailbox.path("courierimapsubscribed")
    if exists(courier):
        _add_line(mailbox, courier, _read(courier), b".".join([b"INBOX", *levels]))
    if not (listed := _read(dovecot)):
        _append(mailbox, dovecot, listed := _DOVECOT_HEADER)
    old_separator = b"." if junk.startswith(".") else b"/"
    separator = b"\t" if listed.startswith(_DOVECOT_HEADER) else old_separator
    _add_line(mailbox, dovecot, listed, separator.join(levels))


def _add_line(mailbox: Mailbox, path: str, listed: bytes, line: bytes) -> None:
    if line not in listed.splitlines():
        unfinished = listed and not listed.endswith(b"\n")
        _append(mailbox, path, (b"\n" if unfinished else b"") + line + b"\n")


def _read(path: str) -> bytes:
    with suppress(FileNotFoundError), open(path, "rb") as file:
        return file.read()
    return b""


def _append(mailbox: Mailbox, path: str, data: bytes) -> None:
    mode = os.stat(mailbox.path(mailbox.home)).st_mode & 0o666
    flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NOFOLLOW
    with open(os.open(path, flags, mode), "ab") as file:
        mailbox.give_to_owner(path)
        file.write(data)
