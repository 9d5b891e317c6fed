"""Gives each folder its role, from the owner's options or else from its name."""

from collections.abc import Mapping

from spamnb.errors import MailboxError
from spamnb.mailbox.junk import folder_for
from spamnb.mailbox.layout import Mailbox, display_name
from spamnb.mailbox.rules import FILED, IGNORED, INBOX
from spamnb.sources.folder_names import JUNK, JUNK_OR_TRASH, TRASH, levels_of, role_of

Roles = dict[str, str]
"""Roles by folder."""

_NAMESPACES = {"inbox", "[gmail]", "[googlemail]"}


def with_choices(mailbox: Mailbox, remembered: Roles, choices: Mapping[str, str]) -> Roles:
    """Add this run's options to earlier ones, so that a forgotten option teaches nothing wrong."""
    folders = mailbox.folders()
    chosen = {folder: role for folder, role in remembered.items() if folder in folders}
    if JUNK in choices.values():
        chosen = {folder: IGNORED if role == JUNK else role for folder, role in chosen.items()}
    for name, role in choices.items():
        folder = mailbox.find_folder(name)
        if folder is None and role == JUNK:
            folder = folder_for(mailbox, name)
        if folder is None:
            names = ", ".join(map(display_name, folders))
            raise MailboxError(f"There is no folder called {name}. The folders are: {names}.")
        if folder == mailbox.inbox:
            raise MailboxError(f"{name} is the inbox, so it cannot be {role}. Name another folder.")
        chosen[folder] = role
    return chosen


def assign_roles(mailbox: Mailbox, chosen: Roles) -> Roles:
    """Exactly one folder is Junk. It may not exist yet."""
    others = [folder for folder in mailbox.folders() if folder != mailbox.inbox]
    junk = next((folder for folder, role in chosen.items() if role == JUNK), None)
    junk = junk or _junk_by_name([folder for folder in others if folder not in chosen])
    junk = junk or folder_for(mailbox, "Junk")
    if junk == mailbox.inbox or chosen.get(junk, JUNK) != JUNK:
        raise MailboxError("No folder is left for spam. Name one with --junk FOLDER.")
    roles = {mailbox.inbox: INBOX, junk: JUNK}
    if not mailbox.plain:
        for folder in others:
            roles.setdefault(folder, IGNORED if folder == mailbox.home else _role(folder, chosen))
    return roles


def _role(folder: str, chosen: Roles) -> str:
    levels = levels_of(folder)
    parents = [other for other in chosen if levels[: len(levels_of(other))] == levels_of(other)]
    role = chosen[max(parents, key=len)] if parents else role_of(folder) or FILED
    # A folder such as Lists/Spam may hold spam or talk of it.
    return IGNORED if role == JUNK else role


def _junk_by_name(folders: list[str]) -> str | None:
    top = [folder for folder in folders if len(set(levels_of(folder)) - _NAMESPACES) == 1]
    junk = [folder for folder in top if role_of(folder) == JUNK]
    if len(junk) > 1:
        raise MailboxError(
            f"{' and '.join(map(display_name, junk))} could each be the Junk folder. "
            "Say which with --junk FOLDER."
        )
    unclear = [folder for folder in top if JUNK_OR_TRASH in levels_of(folder)]
    if unclear and not junk and sum(role_of(folder) == TRASH for folder in top) == 1:
        raise MailboxError(
            f"{JUNK_OR_TRASH} could be Junk or Trash. "
            f"Say which with --junk {JUNK_OR_TRASH} or --ignore {JUNK_OR_TRASH}."
        )
    return next(iter(junk + unclear), None)
