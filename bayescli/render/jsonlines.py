"""Many JSON lines of one shape, written a column at a time."""

from itertools import chain

import orjson

from bayescli.lazy import Array, np
from bayescli.report.blocks import Document
from bayescli.report.stream import Across, Each


def numbers(values: Array) -> list[bytes]:
    return orjson.dumps(np.ascontiguousarray(values).ravel(), option=orjson.OPT_SERIALIZE_NUMPY)[1:-1].split(b",")


def render(document: Document) -> bytes:
    columns: list[list[bytes]] = []

    def template(value: object) -> bytes:
        if isinstance(value, Across):
            cells = numbers(value.matrix)
            lines = len(cells) // len(value.labels)
            columns.extend(cells[at : at + lines] for at in range(0, len(cells), lines))
            return b"{" + b",".join(template(label) + b":%s" for label in value.labels) + b"}"
        if isinstance(value, Each):
            cells = list(map(orjson.dumps, value.values)) if isinstance(value.values, list) else numbers(value.values)
            columns.append(cells if value.codes is None else list(map(cells.__getitem__, value.codes.tolist())))
            return b"%s"
        if isinstance(value, dict):
            return b"{" + b",".join(template(key) + b":" + template(each) for key, each in value.items()) + b"}"
        return orjson.dumps(value).replace(b"%", b"%%")

    line = template(document) + b"\n"
    return line * len(columns[0]) % tuple(chain.from_iterable(zip(*columns, strict=True)))
