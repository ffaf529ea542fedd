"""JSON Lines as a table whose columns are the fields seen so far."""

from collections.abc import Sequence
from itertools import chain

import orjson

from bayescli.data.blocks import Block, Layout
from bayescli.data.text import Chunk
from bayescli.errors import BayesError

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
        known = set(layout.header)
        layout.header += [key for key in dict.fromkeys(chain.from_iterable(self._records)) if key not in known]

    @property
    def lines(self) -> Sequence[int]:
        return self._lines

    def cells(self, column: int) -> list[str]:
        field = self.layout.header[column]
        values = (record.get(field) for record in self._records)
        return [v if isinstance(v, str) else "" if v is None else orjson.dumps(v).decode() for v in values]

    def _not_a_record(self, found: str) -> BayesError:
        remedy = "Put one whole object on each line. For an array of objects: jq -c '.[]' FILE"
        return BayesError(found, remedy, self.place(len(self._records)))
