"""HTML as its reader sees it."""

import re
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser

from spamnb.mail.hidden import remove_hidden
from spamnb.mail.limits import MAX_LINK_LENGTH, MAX_LINKS

_BEFORE_BLOCK = re.compile(
    r"<(?=/?(?:t[dhr]|p|div|br|table|h[1-6r]|li|[uod]l|d[dt]|center|blockquote|pre|form|option"
    r"|button|section|article|header|footer|address|caption|aside|nav|main|fig\w+)[\s/>])",
    re.I | re.A,
)
_SHOWN_HOST = re.compile(r"\s*+(?:https?://(?:www\.)?|www\.)([\w.-]++)", re.I)
_TARGET_HOST = re.compile(r"https?://(?:[^/?#@]*+@)?(?:www\.)?([\w.-]++)", re.I)
_LONGEST_PREHEADER = 200


class Page(NamedTuple):
    text: str
    links: list[str]
    structure: list[str]
    tags: int


def render(html: str, max_tags: int) -> Page:
    tags = html.count("<")
    if tags > max_tags:
        html, tags = "<".join(html.split("<", max_tags + 1)[:-1]), max_tags
    tree = LexborHTMLParser(_BEFORE_BLOCK.sub("\f<", html))
    hidden = sum(map(str.isalnum, remove_hidden(tree)[:20_000]))
    links, structure = _links(tree)
    if hidden:
        structure.append("hidden-text" if hidden > _LONGEST_PREHEADER else "hidden-line")
    return Page(" ".join(tree.text().split()), links, structure, tags)


def _links(tree: LexborHTMLParser) -> tuple[list[str], list[str]]:
    links, misleading = [], False
    for node in tree.css("[href],[src]")[:MAX_LINKS]:
        attributes = node.attrs
        target = (attributes.get("href") or attributes.get("src") or "")[:MAX_LINK_LENGTH]
        if target and not target.startswith(("data:", "cid:", "#")):
            links.append("".join(target.split()))
            misleading = misleading or _misleads(node.text(), links[-1])
    return links, ["misleading-link"] if misleading else []


def _misleads(text: str, target: str) -> bool:
    """Does the link's text name one site while it leads to another?"""
    shown = _SHOWN_HOST.match(text)
    actual = shown and _TARGET_HOST.match(target)
    if not shown or not actual:
        return False
    return not f".{actual[1].lower()}".endswith("." + shown[1].lower().rstrip("."))
