"""Takes out of a parsed page the text that its reader cannot see."""

from collections.abc import Mapping

from selectolax.lexbor import LexborHTMLParser, LexborNode

from spamnb.mail.sheet import Sheet
from spamnb.mail.styles import CLEAR, WHITE, Colour, Style, alike, colour, declared, shade

BREAK = "\f"
"""Stands before each tag that starts or ends a block. HTML takes it for white space."""
NO_BREAK = BREAK + "\v"
"""What a break becomes when its block is not displayed, and so does not part two words."""

PLAIN_PREFIX = "x-"
"""Put before the name of a tag that the parser should give no special treatment."""

_NEVER_SHOWN = ["script", "style", "title", "iframe", "noembed", "noframes"]
_STYLED = "[style],[hidden],[color],[text],[bgcolor]"
_PRESENTATIONAL = frozenset(("hidden", "color", "size", "text", "background", "bgcolor"))
# Links have a colour of their own, and in mail without a doctype tables have a size.
_BROWSER: dict[str, Style] = {"a": {"ink": None}, "table": {"tiny": False}}
_UNSTYLED: Style = {}


def remove_hidden(tree: LexborHTMLParser, sheet: Sheet) -> str:
    """Remove hidden text, and return it."""
    tree.strip_tags(_NEVER_SHOWN)
    page = _Page(sheet)
    # A bare list of selectors would give an element once for each that it matches.
    for node in tree.css(f":is({_STYLED}{sheet.selector()})"):
        page.examine(node)
    removed = [node.text_content or "" for node in page.hidden.values()]
    for node in page.hidden.values():
        node.decompose()
    return "".join(removed)


def _presentation(tag: str, attributes: Mapping[str, str | None]) -> Style:
    """Read the attributes that did the work of styles before CSS."""
    style: Style = {}
    if "hidden" in attributes:
        style["undisplayed"] = True
    if tag == "font":
        if "color" in attributes:
            style["ink"] = colour(attributes["color"] or "")
        if "size" in attributes:
            style["tiny"] = False
    elif tag == "body" and "text" in attributes:
        style["ink"] = colour(attributes["text"] or "")
    if "background" in attributes:
        style["paper"] = None
    elif paper := attributes.get("bgcolor"):
        style["paper"] = colour(paper)
    return style


class _Page:
    """Each element is visited a bounded number of times, however the page is nested."""

    def __init__(self, sheet: Sheet) -> None:
        self.hidden: dict[int, LexborNode] = {}
        self._sheet = sheet
        self._papers: dict[int, Colour | None] = {}
        self._gone: set[int] = set()
        self._ruled: dict[tuple[str, str | None, str | None], Style] = {}
        self._paper_shades = {shade(CLEAR)}
        self._note_paper(WHITE)
        for style in sheet.rules.values():
            self._note_paper(style.get("paper"))

    def _note_paper(self, paper: bool | Colour | None) -> None:
        """Ancestors are examined first, so ink unlike all paper so far needs no closer look."""
        if isinstance(paper, tuple):
            middle = shade(paper)
            self._paper_shades.update((middle - 1, middle, middle + 1))

    def examine(self, node: LexborNode) -> None:
        style = self._style(node)
        if not any(style.values()) or node.mem_id in self._gone:
            return
        get = style.get
        if paper := get("paper"):
            self._note_paper(paper)
        # Tables grow to fit their content, whatever size they are given.
        clipped = get("flat") and get("clipped") and node.tag not in ("table", "tr", "td", "th")
        if get("undisplayed") or get("transparent") or get("displaced") or clipped:
            self._hide_all(node)
            return
        if get("invisible"):
            self._hide_inheritors(node, "invisible")
        if get("tiny"):
            self._hide_inheritors(node, "tiny")
        if isinstance(ink := get("ink"), tuple) and shade(ink) in self._paper_shades:
            paper = self._paper(node)
            if ink == CLEAR or (paper and alike(ink, paper)):
                self._hide_inheritors(node, "ink", "paper")

    def _style(self, node: LexborNode) -> Style:
        """The result may be shared, and must not be changed."""
        attributes, tag = node.attributes, (node.tag or "").removeprefix(PLAIN_PREFIX)
        style = _BROWSER.get(tag, _UNSTYLED)
        if not _PRESENTATIONAL.isdisjoint(attributes):
            style = style | _presentation(tag, attributes)
        if self._sheet.rules:
            names = tag, attributes.get("class"), attributes.get("id")
            if (ruled := self._ruled.get(names)) is None:
                ruled = self._ruled[names] = self._sheet.style(*names)
            style = style | ruled
        if css := attributes.get("style"):
            return style | declared(css) if style else declared(css)
        return style

    def _paper(self, node: LexborNode | None) -> Colour | None:
        """Find the colour behind an element."""
        path = []
        paper: Colour | None = WHITE
        while node is not None and node.is_element_node:
            if node.mem_id in self._papers:
                paper = self._papers[node.mem_id]
                break
            path.append(node.mem_id)
            if (own := self._style(node).get("paper", False)) is not False:
                paper = own if isinstance(own, tuple) else None
                break
            node = node.parent
        self._papers.update(dict.fromkeys(path, paper))
        return paper

    def _hide_all(self, root: LexborNode) -> None:
        before = root.prev
        if before is not None and (before.text_content or "").endswith(BREAK):
            root.insert_before(NO_BREAK.removeprefix(BREAK))
        for node in root.traverse(include_text=True):
            if node.is_text_node:
                self.hidden[node.mem_id] = node
            else:
                self._gone.add(node.mem_id)

    def _hide_inheritors(self, root: LexborNode, *properties: str) -> None:
        """Hide the text below an element, except where a descendant sets one of `properties`."""
        waiting = [root]
        while waiting:
            for node in waiting.pop().iter(include_text=True):
                if node.is_text_node:
                    self.hidden[node.mem_id] = node
                elif node.is_element_node and self._style(node).keys().isdisjoint(properties):
                    waiting.append(node)
