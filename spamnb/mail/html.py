"""HTML as its reader sees it."""

import re
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser

_BEFORE_BLOCK = re.compile(
    r"<(?=/?(?:t[dhr]|p|div|br|table|h[1-6r]|li|[uod]l|d[dt]|center|blockquote|pre|form|option"
    r"|button|section|article|header|footer|address|caption|aside|nav|main|fig\w+)[\s/>])",
    re.I | re.A,
)


class Page(NamedTuple):
    text: str
    links: list[str]
    structure: list[str]
    tags: int


def render(html: str, max_tags: int) -> Page:
    tree = LexborHTMLParser(_BEFORE_BLOCK.sub("\f<", html))
    tree.strip_tags(["script", "style", "title"])
    links = [node.attrs.get("href") or "" for node in tree.css("a[href]")]
    return Page(" ".join(tree.text().split()), links, [], 0)
