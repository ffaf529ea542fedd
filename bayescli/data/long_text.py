"""Long, regular blocks of text, parsed by Arrow. Anything irregular is left to the reader that can explain it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import pyarrow as pa
from pyarrow import csv

from bayescli.data.arrow import ArrowBlock, codes_of
from bayescli.data.blocks import Coded, Numbers
from bayescli.data.splitting import ONE_COLUMN
from bayescli.lazy import np

_DOUBLE, _STRING, _LABELS = pa.float64(), pa.string(), pa.dictionary(pa.int32(), pa.string())


class TextBlock(ArrowBlock):
    """Lines of text, each one whole row. A column is parsed when it is first needed, in the form that is needed."""

    def __init__(
        self, text: str, separator: str, width: int, row_names: bool, lines: range, as_labels: set[int]
    ) -> None:
        super().__init__(lines, text if separator == "," and not row_names else None)
        self._raw = pa.py_buffer(text.encode())
        self._separator = separator
        self._width = width
        # Columns of numbers that earlier blocks were asked for as labels. This one then parses them only once.
        self._as_labels = as_labels
        self._names = list(map(str, range(-row_names, width)))
        self._labelled: dict[int, Coded] = {}
        self._numeric: dict[int, Any] = {}
        self._used: Sequence[int] = ()
        self._marks_in_doubt = True

    def parse(self, used: Sequence[int], numeric: Sequence[int], marks_in_doubt: bool) -> bool:
        """False if some line is not a row of the right width, or is an empty one."""
        self._used, self._marks_in_doubt = used or range(self._width), marks_in_doubt
        numeric = [column for column in numeric if column not in self._as_labels]
        for kind in (_STRING,) if marks_in_doubt or not numeric else (_DOUBLE, _STRING):
            try:
                size = self._parse(dict.fromkeys(self._used, _LABELS) | dict.fromkeys(numeric, kind))
            except pa.ArrowInvalid:
                continue
            return size == len(self.lines) and not self._has_empty_row()
        return False

    def coded(self, column: int) -> Coded:
        if column not in self._labelled:
            self._as_labels.add(column)
            unused = [] if column in self._used else [i for i in range(self._width) if i not in self._used]
            self._parse(dict.fromkeys([column, *unused], _LABELS))
        return self._labelled[column]

    def plain_numbers(self, column: int) -> Numbers | None:
        """A few distinct cells, such as 0 and 1, are quicker to read one by one than the column is to parse again."""
        if column not in self._numeric and column in self._labelled and len(self._labelled[column].labels) < 100:
            return None
        return super().plain_numbers(column)

    def array(self, column: int) -> Any:
        if column not in self._numeric:
            self._as_labels.discard(column)
            try:
                self._parse({column: _STRING if self._marks_in_doubt else _DOUBLE})
            except pa.ArrowInvalid:
                self._parse({column: _STRING})
        return self._numeric[column]

    def _parse(self, kinds: dict[int, Any]) -> int:
        named = {str(column): kind for column, kind in kinds.items()}
        delimiter = "\x1f" if self._separator == ONE_COLUMN else self._separator
        table = csv.read_csv(
            pa.BufferReader(self._raw),
            csv.ReadOptions(column_names=self._names, block_size=1 << 17),
            csv.ParseOptions(delimiter=delimiter, ignore_empty_lines=False),
            csv.ConvertOptions(column_types=named, include_columns=named, null_values=["", "NA"], check_utf8=False),
        )
        for column, kind in kinds.items():
            array = pa.concat_arrays(table[str(column)].unify_dictionaries().chunks)
            if kind == _LABELS:
                self._labelled[column] = Coded(array.dictionary.to_pylist(), codes_of(array))
            else:
                self._numeric[column] = array
        return len(table)

    def _has_empty_row(self) -> bool:
        """Only the rows that are blank in the used columns of labels, or else in the first, are looked at."""
        blank = np.ones(len(self.lines), bool)
        for labels, codes in self._labelled.values():
            empty = np.array([not label.strip() for label in labels])
            if not empty.any():
                return False
            blank &= empty[codes]
        if not self._labelled and (numbers := self.plain_numbers(self._used[0])):
            blank = np.isnan(numbers.doubles)
        texts = self._raw.to_pybytes().decode().split("\n") if blank.any() else []
        rows = (texts[row].replace(self._separator, "").replace('"', "") for row in np.flatnonzero(blank).tolist())
        return not all(map(str.strip, rows))
