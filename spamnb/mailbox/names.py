"""The state that a Maildir keeps in its files' names: flags, keywords, sizes and sync UIDs."""

import os
import re
import time
from string import ascii_lowercase
from typing import NamedTuple

from spamnb.labels import HAM, SPAM

_INFO = re.compile(r"([^\w=,.])2,([A-Za-z]*)(,.*)?$")
_OUR_HOST = ".spamnb"
_KEYWORD_LABELS = {"junk": SPAM, "notjunk": HAM, "nonjunk": HAM}

Keywords = dict[str, str]
"""A folder's keywords in lower case, by the letter that stands for each."""


class Name(NamedTuple):
    """`UNIQUE,S=1234,U=7:2,FSa` in its parts."""

    unique: str
    fields: list[str]
    delimiter: str
    """Usually a colon. Empty in a name that has no flags yet."""
    flags: str

    @classmethod
    def parse(cls, name: str) -> "Name":
        info = _INFO.search(name)
        unique, *fields = (name[: info.start()] if info else name).split(",")
        return cls(unique, fields, info[1] if info else "", info[2] if info else "")

    @property
    def synced(self) -> bool:
        return any(field.startswith("U=") for field in self.fields)

    @property
    def is_ours(self) -> bool:
        """A second witness to spamnb's moves, should the journal be lost."""
        return self.unique.endswith(_OUR_HOST)

    def keyword_label(self, keywords: Keywords) -> str | None:
        """Ham wins where a message has both the Junk and the NotJunk keyword."""
        labels = {_KEYWORD_LABELS.get(keywords.get(flag, "").lstrip("$")) for flag in self.flags}
        return HAM if HAM in labels else SPAM if SPAM in labels else None


def read_keywords(maildir: str) -> Keywords:
    try:
        with open(os.path.join(maildir, "dovecot-keywords"), errors="replace") as file:
            lines = re.findall(r"(?m)^([0-9]{1,2}) (\S+)", file.read())
    except FileNotFoundError:
        return {}
    return {ascii_lowercase[int(n)]: word.lower() for n, word in lines if int(n) < 26}


def name_after_move(name: str, source: Keywords, target: Keywords, regained: str = "") -> str:
    """Name a message in another folder: a new unique part, its sizes and flags, and no UID.

    A keyword takes the target folder's letter for it, and is dropped if there is none.
    """
    old = Name.parse(name)
    words = {source.get(flag) for flag in old.flags}
    flags = {flag for flag in old.flags if flag.isupper()} | set(regained)
    flags |= {letter for letter, word in target.items() if word in words}
    sizes = [field for field in old.fields if field.startswith(("S=", "W="))]
    info = f"{old.delimiter or ':'}2,{''.join(sorted(flags))}" if old.delimiter or flags else ""
    return ",".join([_new_unique(), *sizes]) + info


def _new_unique() -> str:
    seconds, microseconds = divmod(time.time_ns() // 1000, 1_000_000)
    return f"{seconds}.M{microseconds}P{os.getpid()}R{os.urandom(8).hex()}{_OUR_HOST}"
