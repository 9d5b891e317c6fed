"""List the messages in which spamnb reads fewer words than another parser does.

    python scripts/compare_parsers.py FOLDER...

The other parser is the standard library's, unless a .json file beside the message holds the
parse that the mail-parser crate expects. Either way the HTML alternative is preferred.
"""

import email
import json
import re
import sys
from collections import Counter
from collections.abc import Iterator
from email.message import Message
from html.parser import HTMLParser
from pathlib import Path

from spamnb.features.normalise import normalise
from spamnb.mail import is_message, parse


class Prose(HTMLParser):
    """Keeps hidden text, and parts words at every tag."""

    def __init__(self, html: str) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self.feed(html)
        self.close()

    def handle_data(self, data: str) -> None:
        if self.cdata_elem not in ("script", "style", "title") and self.lasttag != "title":
            self.pieces.append(data)


def standard_texts(part: Message) -> Iterator[str]:
    if part.is_multipart():
        children = [child for child in part.get_payload() if isinstance(child, Message)]
        if part.get_content_subtype() == "alternative":
            children = sorted(children, key=lambda child: child.get_content_type() != "text/plain")
            children = children[-1:]
        for child in children:
            yield from standard_texts(child)
    elif part.get_content_maintype() == "text" and part.get_content_disposition() != "attachment":
        data = part.get_payload(decode=True)
        assert isinstance(data, bytes)
        text = data.decode("ascii", "replace")
        yield " ".join(Prose(text).pieces) if part.get_content_subtype() == "html" else text


def expected_texts(path: Path) -> Iterator[str]:
    expected = json.loads(path.read_text())
    for index in expected["html_body"]:
        body = expected["parts"][index]["body"]
        yield " ".join(Prose(body["Html"]).pieces) if "Html" in body else body.get("Text", "")


def missed_words(path: Path, raw: bytes, body: str) -> list[str]:
    """Words of three letters or more. The standard library is asked for ASCII ones only."""
    beside = path.with_suffix(".json")
    texts = (
        expected_texts(beside) if beside.exists() else standard_texts(email.message_from_bytes(raw))
    )
    words = set(re.findall(r"[\w\ufffd]{3,}", normalise(" ".join(texts))))
    return sorted(word for word in words if "\ufffd" not in word and word not in body)


def main(folders: list[str]) -> None:
    tally: Counter[str] = Counter()
    for path in sorted(path for folder in folders for path in Path(folder).rglob("*")):
        if not path.is_file() or not is_message(raw := path.read_bytes()):
            continue
        document = parse(raw)
        missed = missed_words(path, raw, normalise(document.body))
        cause = "with hidden text" if "hidden-" in document.structure else "for another reason"
        tally[f"fewer words, {cause}" if missed else "every word"] += 1
        if missed:
            print(path, cause, len(missed), " ".join(missed[:12])[:100], sep="\t")
    print(dict(tally), file=sys.stderr)


if __name__ == "__main__":
    main(sys.argv[1:])
