"""Learns from a mailbox's folders and moves its new spam to Junk.

A run finds the folders (`layout`, `roles`), brings the `journal` up to date with the files in
them (`survey`), asks `rules` what the changes mean (`review`), then teaches the model and judges
the inbox (`sorting`). Only `moves` and `junk` change the mailbox.
"""

from spamnb.mailbox.layout import Mailbox, find_mailbox
from spamnb.mailbox.report import Report
from spamnb.mailbox.sorting import Options, sort
from spamnb.mailbox.undoing import undo

__all__ = ["Mailbox", "Options", "Report", "find_mailbox", "sort", "undo"]
