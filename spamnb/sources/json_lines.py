"""Rows of JSON Lines, or of a JSON array of the same objects."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

from spamnb.sources.rows import FENCE, ROW_TOO_LONG, Row
from spamnb.sources.streams import MAX_ROW_BYTES, DamagedError

_NEXT_VALUE = re.compile(r"\S")
_DECODER = json.JSONDecoder(strict=False, parse_int=str, parse_float=str)


def read_json(blocks: Iterator[str | None], names: list[str]) -> Iterator[Row]:
    """Yield rows, adding each key to `names` when it is first met."""
    known: set[str] = set()
    first = next(blocks, "")
    read = _document if re.match(r"\s*(\[|\{ *[\r\n])", first or "") else _lines
    for number, record, problem in read(chain([first], blocks)):
        if isinstance(record, str):
            record = {"text": record}
        if not isinstance(record, dict):
            yield Row(number, [], problem or "not a JSON object")
            continue
        if not record.keys() <= known:
            names += [key for key in record if key not in known]
            known.update(record)
        yield Row(number, [_cell(record.get(name)) for name in names])


def _lines(blocks: Iterator[str | None]) -> Iterator[tuple[int, Any, str | None]]:
    number = 0
    for block in blocks:
        if block is None:
            number += 1
            yield number, None, ROW_TOO_LONG
            continue
        if block.isspace():
            number += block.count("\n")
            continue
        for line in block.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n").split("\n"):
            number += 1
            line = line.lstrip("\ufeff").strip().rstrip(",")
            if line and not line.startswith(("#", "//", FENCE)):
                try:
                    yield number, _DECODER.decode(line), None
                except (ValueError, RecursionError) as error:
                    yield number, None, f"not valid JSON ({error}); write one object on each line"


def _document(blocks: Iterator[str | None]) -> Iterator[tuple[int, Any, str | None]]:
    text = ""
    for block in blocks:
        if block is None or len(text := text + block) > MAX_ROW_BYTES:
            raise DamagedError(
                f"a JSON document of over {MAX_ROW_BYTES >> 20} MB; write one object on each line"
            )
    records: list[Any] = []
    at = 0
    try:
        while start := _NEXT_VALUE.search(text, at):
            value, at = _DECODER.raw_decode(text, start.start())
            records += value if isinstance(value, list) else [value]
    except (ValueError, RecursionError) as error:
        raise DamagedError(f"not valid JSON ({error}); write one object on each line") from error
    return ((number, record, None) for number, record in enumerate(records, 1))


def _cell(value: Any) -> str:
    if isinstance(value, str):
        # JSON can spell half of a surrogate pair, which no encoding can then write.
        return value if value.isascii() else value.encode(errors="replace").decode()
    if isinstance(value, list) and all(isinstance(part, str) for part in value):
        return _cell("\n".join(value))
    return "" if value is None else _cell(json.dumps(value, ensure_ascii=False))
