"""For code that rewrites a header. Kept apart so that classifying does not compile it."""

import re

from spamnb.mail.marks import VERDICT_NAME

VERDICT_HEADER = re.compile(rb"^(?:%b)(?=[ \t]*:)" % VERDICT_NAME, re.I | re.M)
"""The name of any filter's verdict header, in any case, at the start of a line."""
