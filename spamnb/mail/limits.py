"""Bounds on the work that one message can cause. docs/reading-mail.md states them for users."""

# Past these, the message is refused.
MAX_MESSAGE_BYTES = 64 * 2**20
MAX_NESTING = 32
MAX_PARTS = 1_000

# Past these, the rest is left unread.
MAX_HEADER_BYTES = 512 * 2**10
MAX_TEXT_BYTES = 4 * 2**20
MAX_HTML_TAGS = 20_000
MAX_STYLE_SHEET = 200_000
MAX_SUBJECT_BYTES = 16 * 2**10
MAX_LINKS = 100
MAX_LINK_LENGTH = 300
