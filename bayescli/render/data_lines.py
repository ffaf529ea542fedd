"""Observations in a form that is read back as it stands."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import orjson

from bayescli.render.csv import field
from bayescli.render.text import visible

_AT_ONCE = 100_000


def render(columns: Mapping[str, list[Any]], as_json: bool) -> Iterator[bytes]:
    """One column with no name is a line for each. Otherwise it is CSV."""
    names, size = list(columns), len(next(iter(columns.values())))
    if names != [""] and not as_json:
        yield _csv([names])
    for start in range(0, size, _AT_ONCE):
        rows = zip(*(column[start : start + _AT_ONCE] for column in columns.values()), strict=True)
        if as_json:
            records = (dict(zip((name or "result" for name in names), row, strict=True)) for row in rows)
            yield b"".join(orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE) for record in records)
        else:
            yield _csv(rows) if names != [""] else "".join(f"{visible(str(value))}\n" for (value,) in rows).encode()


def _csv(rows: Iterable[Sequence[Any]]) -> bytes:
    lines = (
        ",".join(field(cell) if isinstance(cell, str) else repr(cell).removesuffix(".0") for cell in row)
        for row in rows
    )
    return "".join(f"{line}\n" for line in lines).encode()
