"""The unpacked corpora that the starter and the measurements are made from.

docs/measurements.md describes the folder's layout.
"""

from pathlib import Path

from spamnb.sources import read_labelled, read_sources

Examples = list[tuple[bytes | str, str]]

OWN = Path(__file__).parent.parent / "corpora"
STREAMS = ("spamassassin", "enron1", "enron2", "enron3")


def labelled(*paths: Path) -> Examples:
    items = read_labelled(paths)
    return [(item.read(), item.label or "") for item in items if not item.problem]


def all_as(label: str, *paths: Path) -> Examples:
    return [(item.read(), label) for item in read_sources(paths)]


def modern_spam(corpora: Path, collection: str = "") -> Examples:
    """Undo what the collectors did to it, so that their marks do not become evidence."""
    files = sorted((corpora / "modern/spam").glob(f"{collection}*"))
    return [(_unmarked(file.read_bytes()), "spam") for file in files]


def _unmarked(raw: bytes) -> str:
    from spamnb.mail import parse

    document = parse(raw)
    text = f"Subject: {document.subject}\n\n{document.body}"
    for mark, original in [("hxxp", "http"), ("[.]", "."), ("redacted", ""), ("\ufffd", "")]:
        text = text.replace(mark, original)
    return text
