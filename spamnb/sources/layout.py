"""Finds which columns of a table hold its text and its labels."""

from collections.abc import Callable
from typing import NamedTuple

from spamnb.errors import SourceError
from spamnb.sources.cells import LONGEST_NAME, Cells, column_at, is_data, is_prose, plain, repeats
from spamnb.sources.reading import Reading
from spamnb.sources.vocabulary import (
    is_label_name,
    is_subject_name,
    is_text_name,
    question_asked,
    spam_or_ham,
)

_FEW_ROWS = 20


class Layout(NamedTuple):
    text: list[int]
    label: int | None
    width: int
    """Cells past this belong to no column: text has spilled into them."""


class Columns:
    """A sample of a table, column by column."""

    def __init__(self, source: str, header: Cells, rows: list[Cells]) -> None:
        self._source = source
        width = max(map(_width, [header, *rows]))
        self._names = [_heading(name) for name in header[:width]] + [""] * (width - len(header))
        self._values = [column_at(rows, at) for at in range(width)]
        # A nameless column that is mostly empty holds only text that spilled over.
        self._real = [
            at
            for at in range(width)
            if self._names[at]
            or (2 * len(self._values[at]) > len(rows) and (at < len(header) or not header))
        ]
        self._headed = bool(header)

    def layout(self, reading: Reading, needs_label: bool, guess_label: bool) -> Layout:
        text = [self._named(name, "--text-column") for name in reading.text_column]
        label = None
        if reading.label_column:
            label = self._named(reading.label_column, "--label-column")
        labels = [label] if label is not None else self._evident_labels(text)
        text = text or self._text([at for at in self._real if at not in labels])
        labels = labels or (self._likely_labels(text) if guess_label else [])
        if needs_label and len(labels) != 1:
            raise self._doubt("label", labels, "" if labels else ", or give it as --spam or --ham")
        width = max([*self._real, *text, *labels]) + 1
        return Layout(text, labels[0] if len(labels) == 1 else None, width)

    def _named(self, name: str, option: str) -> int:
        for spell in (str.strip, plain):
            if spell(name) in (names := list(map(spell, self._names))):
                return names.index(spell(name))
        if name.isdecimal() and 1 <= int(name) <= len(self._names):
            return int(name) - 1
        raise SourceError(
            f"{self._source} has no column {name!r}. "
            f"Give {option} one of: {self._listed(self._real)}."
        )

    def _evident_labels(self, text: list[int]) -> list[int]:
        others = [at for at in self._real if at not in text and self._values[at]]
        spam_and_ham = [
            at
            for at in others
            if 2 * sum(map(bool, map(spam_or_ham, self._values[at]))) > len(self._values[at])
        ]
        exact = self._where(others, lambda name: plain(name) in ("label", "labels"))
        named = self._where(others, is_label_name)
        asked = self._where(named, lambda name: bool(question_asked(name)))
        return exact or [at for at in named if at in spam_and_ham] or spam_and_ham or asked or named

    def _likely_labels(self, text: list[int]) -> list[int]:
        others = [at for at in self._real if at not in text and self._values[at]]
        repeating = [at for at in others if repeats(self._values[at])]
        if len(others) == 1 and not self._headed and not repeating:
            return [at for at in others if len(self._values[at]) < _FEW_ROWS]
        return [at for at in repeating if len(set(self._values[at])) > 1]

    def _text(self, others: list[int]) -> list[int]:
        subjects = self._where(others, is_subject_name)[:1]
        others = [at for at in others if at not in subjects]
        named = self._where(others, is_text_name)
        if not subjects and len(others) == 1:
            return others
        prose = [at for at in others if is_prose(self._values[at])]
        found = (
            [at for at in named if at in prose]
            or [at for at in named if not is_data(self._values[at]) and self._values[at]]
            or [at for at in prose if not repeats(self._values[at])]
            or prose
        )
        if len(found) > 1:
            found = self._where(found, lambda name: plain(name) == "text") or found
        if len(found) > 1 or not (found or subjects):
            raise self._doubt("text", found, "; repeat that to join several")
        return subjects + found

    def _where(self, places: list[int], test: Callable[[str], bool]) -> list[int]:
        return [at for at in places if test(self._names[at])]

    def _doubt(self, what: str, candidates: list[int], otherwise: str) -> SourceError:
        finding = "several columns that could be" if candidates else "no column that is clearly"
        return SourceError(
            f"{self._source} has {finding} the {what} (columns: "
            f"{self._listed(candidates or self._real)}). Name it with --{what}-column{otherwise}."
        )

    def _listed(self, places: list[int]) -> str:
        return ", ".join(self._names[at][:LONGEST_NAME] or str(at + 1) for at in places[:30])


def _heading(name: str) -> str:
    return "" if name.startswith("Unnamed: ") else name.strip()


def _width(cells: Cells) -> int:
    return max((at + 1 for at, cell in enumerate(cells) if cell.strip()), default=0)
