"""Many JSON lines of one shape, written a column at a time."""

from collections.abc import Iterable, Iterator
from itertools import chain

import orjson

from bayescli.render.json import number_rows
from bayescli.report.documents.shapes import Document
from bayescli.results.stream import Across, Each


def render(document: Document) -> bytes:
    columns: list[list[bytes]] = []
    line = _template(document, columns) + b"\n"
    return line * len(columns[0]) % tuple(chain.from_iterable(zip(*columns, strict=True)))


def _template(value: object, columns: list[list[bytes]]) -> bytes:
    """The value as JSON with a hole for whatever differs by line, whose texts are added to `columns`."""
    if isinstance(value, Across):
        cells = number_rows(value.matrix.ravel())
        lines = len(cells) // len(value.labels)
        columns += (cells[at : at + lines] for at in range(0, len(cells), lines))
        return b"{" + b",".join(_template(label, columns) + b":%s" for label in value.labels) + b"}"
    if isinstance(value, Each):
        cells = list(map(orjson.dumps, value.values)) if isinstance(value.values, list) else number_rows(value.values)
        columns.append(cells if value.codes is None else list(map(cells.__getitem__, value.codes.tolist())))
        return b"%s"
    if isinstance(value, dict):
        pairs = (_template(key, columns) + b":" + _template(each, columns) for key, each in value.items())
        return b"{" + b",".join(pairs) + b"}"
    if isinstance(value, list):
        return b"[" + b",".join(_template(each, columns) for each in value) + b"]"
    return orjson.dumps(value).replace(b"%", b"%%")


def inside(whole: bytes, key: str, documents: Iterable[Document]) -> Iterator[bytes]:
    """An indented document whose list under this key is empty, with these lines put there as they are made."""
    opening = b'\n  "%s": [' % key.encode()
    before, _, after = whole.partition(opening)
    gap = before + opening + b"\n    "
    for document in documents:
        yield gap + render(document)[:-1].replace(b"\n", b",\n    ")
        gap = b",\n    "
    yield b"\n  " + after
