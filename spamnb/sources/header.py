"""Finds the row that names a table's columns, if there is one."""

from spamnb.sources.cells import LONGEST_NAME, Cells, column_at, is_number, is_prose, plain, repeats
from spamnb.sources.reading import Reading
from spamnb.sources.vocabulary import is_label_name, is_subject_name, is_text_name, spam_or_ham

_MAX_TITLE_ROWS = 20
_ROWS_A_CLASS = 4


def find_header(rows: list[Cells], reading: Reading) -> tuple[int, Cells]:
    """The number of rows that come before the data, and the header if there is one."""
    if reading.header is False:
        return 0, []
    asked = {plain(name) for name in (*reading.text_column, reading.label_column or "")}
    asked = {name for name in asked if name and not name.isdecimal()}
    for place, cells in enumerate(rows[:_MAX_TITLE_ROWS]):
        if asked & set(map(plain, cells)) or _names_columns(rows, place):
            return place + 1, cells
    titles = _title_rows(rows)
    if reading.header or _stands_out(rows[titles], rows[titles + 1 :]):
        return titles + 1, rows[titles]
    return titles if _are_titles(rows[:titles], rows[titles:]) else 0, []


def _are_titles(above: list[Cells], below: list[Cells]) -> bool:
    """Lone cells above a table are titles, unless they could be rows that lack a cell."""
    first = column_at(below, 0)
    labels_first = repeats(first) or all(map(spam_or_ham, first))
    return labels_first and not any(_is_value(cells[0], first) or not cells[0] for cells in above)


def _names_columns(rows: list[Cells], place: int) -> bool:
    """Whether this row has a usual column name that is not just a short text or a class."""
    cells = rows[place]
    if any(len(cell.strip()) > 2 * LONGEST_NAME for cell in cells):
        return False
    below = [row for row in rows[place + 1 :] if row != cells]
    names = [
        cell
        for at, cell in enumerate(cells)
        if is_text_name(cell) or is_subject_name(cell) or is_label_name(cell)
        if not _is_value(cell, column_at(below, at))
    ]
    if not names or any(_is_value(cell, column_at(below, at)) for at, cell in enumerate(cells)):
        return False
    if _filled(cells) == 1:
        # Alone, it heads a single column, unless a wider table follows: then it is a title.
        wider = [row for row in below[:1] if _filled(row) > 1]
        titled = any(_has_class(row) or _stands_out(row, below[1:]) for row in wider)
        notes = sum(row[0].startswith("#") for row in rows[:place])
        return place - notes <= 1 and not titled and _is_lone_name(names[0])
    if len(names) > 1:
        return not any(map(_has_class, rows[:place]))
    narrower_above = all(_filled(row) < _filled(cells) for row in rows[:place])
    return narrower_above and (_is_lone_name(names[0]) or _stands_out(cells, below))


def _is_lone_name(cell: str) -> bool:
    """`text` or `Email Text`, but not a short message such as `nice post!`."""
    words = cell.split()
    return cell.strip()[-1].isalpha() and (len(words) == 1 or all(map(is_text_name, words)))


def _is_value(cell: str, column: Cells) -> bool:
    """A heading neither recurs in its own column nor is one more of its spam and ham."""
    if spam_or_ham(cell):
        return not column or any(map(spam_or_ham, column))
    return bool(cell.strip()) and plain(cell) in map(plain, column)


def _title_rows(rows: list[Cells]) -> int:
    """How many rows of one cell stand above a wider table."""
    leading = rows[: min(_MAX_TITLE_ROWS, len(rows) - 1)]
    return next((place for place, cells in enumerate(leading) if _filled(cells) > 1), 0)


def _stands_out(cells: Cells, below: list[Cells]) -> bool:
    """Whether a row of unfamiliar words, such as `v1,v2`, heads the rows below it."""
    if _filled(cells) < 2 or not below:
        return False
    single_words = all(len(cell.split()) < 2 and not is_prose([cell]) for cell in cells)
    unlike = False
    for at, cell in enumerate(cells):
        column = column_at(below, at)
        if len(cell) > LONGEST_NAME or len(cell.split()) > 4 or _is_value(cell, column):
            return False
        if cell.strip() and column:
            numbers = all(map(is_number, column))
            if numbers and is_number(cell):
                return False
            few_classes = _ROWS_A_CLASS * len(set(column)) <= len(column)
            unlike |= numbers or few_classes or all(map(spam_or_ham, column))
            unlike |= single_words and (repeats(column) or is_prose(column))
    return unlike


def _filled(cells: Cells) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _has_class(cells: Cells) -> bool:
    return any(map(spam_or_ham, cells))
