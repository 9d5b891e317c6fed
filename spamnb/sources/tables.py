"""Turns the rows of any table into items."""

from collections.abc import Iterable, Iterator
from itertools import chain

from spamnb.sources import formats
from spamnb.sources.item import Item
from spamnb.sources.labelling import Labelling
from spamnb.sources.layout import Columns, Layout, find_header
from spamnb.sources.reading import Reading
from spamnb.sources.rows import Row
from spamnb.sources.streams import (
    BLOCK_BYTES,
    Allowance,
    DamagedError,
    Stream,
    text_blocks,
)

_JUDGED_COLUMNS = 1000
_SAMPLE_ROWS = 300


class Table:
    def __init__(
        self, source: str, kind: str, stream: Stream, reading: Reading, allowance: Allowance
    ) -> None:
        self.source = source
        self.header: list[str] = []
        self._kind, self._reading = kind, reading
        self._delimiter = ","
        rows = self._open(kind, stream, allowance)
        sample = _take_sample(rows)
        if kind != formats.JSON and (readable := [row for row in sample if not row.problem]):
            above, self.header = find_header(
                [row.cells[:_JUDGED_COLUMNS] for row in readable], reading
            )
            sample = sample[sample.index(readable[above - 1]) + 1 :] if above else sample
        self._sample = [row.cells[:_JUDGED_COLUMNS] for row in sample if not row.problem]
        self._rows = chain(sample, rows)

    def _open(self, kind: str, stream: Stream, allowance: Allowance) -> Iterator[Row]:
        if kind == formats.XLSX:
            from spamnb.sources.workbooks import read_workbook

            return read_workbook(self.source, stream, self._reading.sheet, allowance)
        blocks = _refuse_binary(text_blocks(stream, self._reading.encoding))
        if kind == formats.JSON:
            from spamnb.sources.json_lines import read_json

            return read_json(blocks, self.header)
        from spamnb.sources.delimited import read_delimited

        usual = "\t" if any(end in self.source.lower()[-8:] for end in (".tsv", ".tab")) else ","
        rows, self._delimiter = read_delimited(blocks, self._reading.delimiter, usual)
        return rows

    def read(self, labelling: Labelling, fallback: str | None) -> Iterator[tuple[Item, list[str]]]:
        """Each row's item and cells. `fallback` labels the rows of a table that has no labels."""
        needs_label = labelling.needs_own_labels
        layout = Layout([0], None, 1)
        if self._sample:
            columns = Columns(self.source, self.header[:_JUDGED_COLUMNS], self._sample)
            layout = columns.layout(self._reading, needs_label and not fallback, not fallback)
        text_at, label_at, width = layout
        heading = "".join(self.header[label_at : label_at + 1]) if label_at is not None else ""
        answers, class_of = labelling.answers(heading), labelling.class_of
        source, header, first = self.source, self.header, text_at[0]
        for number, cells, problem in self._rows:
            if len(cells) != width:
                cells, problem = self._fit(cells, layout, problem)
            text = cells[first] if len(text_at) == 1 else _join(cells, text_at)
            if not problem and (not text or text.isspace()):
                if not any(map(str.strip, cells)):
                    continue
                problem = "the row has no text"
            label = fallback
            if label_at is not None:
                if cells[label_at] == heading and cells == header[:width]:
                    continue  # Tables joined end to end repeat their header.
                label = class_of(cells[label_at]) or None
                if answers and label:
                    label = answers.get(label.casefold(), label)
                if needs_label and not label:
                    problem = problem or "the row has no label"
            yield Item(f"{source}:{number}", label, text, problem, number), cells

    def _fit(
        self, cells: list[str], layout: Layout, problem: str | None
    ) -> tuple[list[str], str | None]:
        """Pad a short row, and mend a long one whose text was split at unquoted delimiters."""
        width, at = layout.width, layout.text[-1]
        while len(cells) > width and not cells[-1].strip():
            cells.pop()
        extra = len(cells) - width
        if extra <= 0:
            return cells + [""] * -extra, problem
        if self._kind == formats.JSON or len(self.header) > _JUDGED_COLUMNS:
            return cells, problem
        if at == width - 1 or (width == 2 and self._kind == formats.DELIMITED):
            end = at + extra + 1
            return [*cells[:at], self._delimiter.join(cells[at:end]), *cells[end:]], problem
        if self._kind == formats.DELIMITED:
            problem = f"the row has {len(cells)} cells where the table has {width}; quote its text"
        return cells, problem


def _join(cells: list[str], places: list[int]) -> str:
    return "\n\n".join(cells[at] for at in places if cells[at])


def _take_sample(rows: Iterable[Row]) -> list[Row]:
    sample, size = [], 0
    for row in rows:
        if row.problem or any(map(str.strip, row.cells)):
            sample.append(row)
            size += sum(map(len, row.cells)) + len(row.cells)
            if len(sample) == _SAMPLE_ROWS or (size > BLOCK_BYTES and len(sample) > 3):
                break
    return sample


def _refuse_binary(blocks: Iterator[str | None]) -> Iterator[str | None]:
    first = next(blocks, "")
    if first and 4 * first.count("\0", 0, 100) > len(first[:100]):
        raise DamagedError("not plain text; if it is UTF-16, add --encoding utf-16-le")
    return chain([first], blocks)
