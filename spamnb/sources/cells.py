"""What a sample of a table's cells looks like."""

import re

Cells = list[str]
LONGEST_NAME = 40


def plain(cell: str) -> str:
    return cell.strip().casefold()


def column_at(rows: list[Cells], at: int) -> Cells:
    return [cell for row in rows if at < len(row) and (cell := row[at].strip())]


def is_number(cell: str) -> bool:
    return bool(re.fullmatch(r"[-+]?\d[\d.,:/ TZ+-]*|(?i:true|false)", cell.strip()))


def repeats(values: Cells) -> bool:
    distinct = len(set(map(plain, values)))
    short = sum(map(len, values)) <= 2 * LONGEST_NAME * len(values)
    return short and distinct < len(values) and distinct <= max(3, len(values) * 0.6)


def is_data(values: Cells) -> bool:
    """Numbers, dates and addresses, as under a heading such as `email`."""
    return all(is_number(value) or ("@" in value and " " not in value) for value in values)


def is_prose(values: Cells) -> bool:
    """Most cells have several words, or a run of a script that is written without spaces."""
    wordy = r"[^\W\d]\S*\s+\S*[^\W\d]|[\u0e00-\u0eff\u3040-\u9fff]{4}"
    return 2 * sum(bool(re.search(wordy, value[:200])) for value in values) > len(values)
