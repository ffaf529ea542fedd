"""JSON Lines as a table whose columns are the fields seen so far."""

from collections.abc import Sequence
from itertools import chain, repeat

import orjson

from bayescli.data.blocks import Block, Layout
from bayescli.data.text import Chunk
from bayescli.errors import BayesError
from bayescli.spec.labels import folded

# The one column of a file whose lines are bare values.
_VALUE = "value"


def is_record(line: str) -> bool:
    try:
        return isinstance(orjson.loads(line), dict)
    except orjson.JSONDecodeError:
        return line.lstrip().startswith('{"')


class JsonBlock(Block):
    def __init__(self, layout: Layout, chunk: Chunk) -> None:
        super().__init__(layout, chunk)
        texts = self.text.split("\n")[:-1]
        self._lines = [number for number, text in enumerate(texts, chunk.line) if text.strip()]
        layout.empty_rows += len(texts) - len(self._lines)
        self._records: list[dict[str, object]] = []
        for text in filter(str.strip, texts):
            try:
                value = orjson.loads(text)
            except orjson.JSONDecodeError as error:
                raise self._not_a_record(f"this line is not JSON: {error.msg}") from None
            if isinstance(value, list):
                raise self._not_a_record("this line is a JSON array")
            self._records.append(value if isinstance(value, dict) else {_VALUE: value})
        # A field spelt in another case on other lines is the same field, unless some line has both.
        self._spellings: dict[str, list[str]] = {}
        known, usual = set(layout.header), {folded(name): name for name in reversed(layout.header)}
        for key in dict.fromkeys(chain.from_iterable(self._records)):
            name = key if key in known else usual.setdefault(folded(key), key)
            if name != key and any(name in record and key in record for record in self._records):
                name = key
            if name not in known:
                known.add(name)
                layout.header.append(name)
            self._spellings.setdefault(name, []).append(key)

    @property
    def lines(self) -> Sequence[int]:
        return self._lines

    def cells(self, column: int) -> list[str]:
        values: list[object] = [None] * len(self._records)
        for key in self._spellings.get(self.layout.header[column], ()):
            values = list(map(dict.get, self._records, repeat(key), values))
        return [v if isinstance(v, str) else "" if v is None else orjson.dumps(v).decode() for v in values]

    def _not_a_record(self, found: str) -> BayesError:
        remedy = "Put one whole object on each line. For an array of objects: jq -c '.[]' FILE"
        return BayesError(found, remedy, self.place(len(self._records)))
