"""The rules in a page's <style> elements, as far as they bear on what can be seen."""

import re
from collections.abc import Iterator
from functools import lru_cache

from spamnb.mail.styles import COMMENT, Style, declared

_SIMPLE = re.compile(r"([a-z][a-z\d]*+)?+([.#][\w-]++)?")
_LAST_NAME = re.compile(r".*(\*|[.#][\w-]++|(?<![\w.#:-])[a-z][a-z\d]*+)")
_BREAKS = re.compile(r"([{}])")


class Sheet:
    """A rule for one class or id can hide text. Any other rule can only bring text to light."""

    def __init__(self, css: str) -> None:
        self.rules: dict[str, Style] = {}
        self._revealing: dict[str, Style] = {}
        self._names_may_hide = False
        for selectors, declarations, conditional in _rules(css):
            if style := declared(declarations):
                for selector in selectors.split(","):
                    self._add(selector.strip()[-100:].lower(), style, conditional)
        for name, style in self._revealing.items():
            self.rules[name] = self.rules.get(name, {}) | style

    def _add(self, selector: str, style: Style, conditional: bool) -> None:
        simple = not conditional and _SIMPLE.fullmatch(selector)
        if simple and simple[2]:
            self.rules[selector] = self.rules.get(selector, {}) | style
            self._names_may_hide = self._names_may_hide or any(style.values())
        elif last := _LAST_NAME.match(selector):
            revealing = _only_revealing(style, simple=bool(simple))
            self._revealing[last[1]] = self._revealing.get(last[1], {}) | revealing

    def selector(self) -> str:
        """What to add to a selector list so that it finds the elements that rules might hide."""
        return ",[class],[id]" if self._names_may_hide else ""

    def style(self, tag: str, classes: str | None, identifier: str | None) -> Style:
        rules, style = self.rules, Style()
        names = ["." + name for name in classes.lower().split()] if classes else []
        if identifier:
            names.append("#" + identifier.lower())
        style.update(rules.get("*", ()))
        style.update(rules.get(tag, ()))
        for name in names:
            style.update(rules.get(name, ()))
            style.update(rules.get(tag + name, ()))
        return style


read_sheet = lru_cache(maxsize=32)(Sheet)
"""A sender's messages tend to share one sheet."""


def _only_revealing(style: Style, simple: bool) -> Style:
    revealing: Style = {name: value for name, value in style.items() if value is False}
    if "ink" in style:
        revealing["ink"] = None
    if "paper" in style:
        revealing["paper"] = style["paper"] if simple else None
    return revealing


def _rules(css: str) -> Iterator[tuple[str, str, bool]]:
    """Yield each rule's selectors and declarations, and whether it lies under an at-rule."""
    if not css:
        return
    pieces = _BREAKS.split(re.sub(COMMENT, "", css).replace("<!--", "").replace("-->", ""))
    preludes: list[str] = []
    for text, brace in zip(pieces[::2], pieces[1::2], strict=False):
        if brace == "{":
            preludes.append(text.rpartition(";")[2])
        elif preludes:
            yield preludes.pop(), text, bool(preludes)
