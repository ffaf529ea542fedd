"""The rows of a table that arrived together."""

import csv
from collections import Counter
from collections.abc import Sequence
from copy import copy
from functools import cached_property, reduce
from importlib import import_module
from typing import NamedTuple

from bayescli import limits
from bayescli.data.numerals import Numerals, is_missing
from bayescli.data.text import Chunk
from bayescli.errors import BayesError, counted, listed, quoted
from bayescli.lazy import Array, np
from bayescli.spec.labels import Labels

# The separator of a file with one cell on each line.
ONE_COLUMN = "\n"
# A block of this many characters repays the import of a faster parser.
_LONG = 300_000


class NotANumber(BayesError):
    """Text in a column of numbers."""


class Coded(NamedTuple):
    """A column of text: its distinct cells, and which of them each row has."""

    labels: list[str]
    codes: Array


class Parsed(NamedTuple):
    numbers: list[Array]
    text: list[Coded]
    lines: Sequence[int]


class Layout:
    """What the blocks of one table share."""

    def __init__(self, name: str, numerals: Numerals) -> None:
        self.name = name
        self.numerals = numerals
        self.header: list[str] = []
        self.header_line = 1
        self.separator = ONE_COLUMN
        self.empty_rows = 0

    def find(self, column: str) -> int | None:
        place = f"{self.name}:{self.header_line}"
        try:
            found = Labels(filter(None, self.header), "column").find(column)
        except BayesError as error:
            raise error.at(place) from None
        if found is not None and self.header.count(found) > 1:
            raise BayesError(f"two columns are called {quoted(found)}", "Rename one of them.", place)
        return None if found is None else self.header.index(found)

    def index(self, column: str) -> int:
        index = self.find(column)
        if index is None:
            names = list(filter(None, self.header))
            near = Labels(names, "column").nearest(column)
            remedy = (f"Did you mean {quoted(near)}? " if near else "") + f"The header has {listed(names, most=30)}."
            remedy = remedy if names else "The file needs a header row that names it."
            raise BayesError(f"there is no column {quoted(column)}", remedy, f"{self.name}:{self.header_line}")
        return index


class Block:
    """Cells as text, without the empty rows. Subclasses know how to split their format."""

    def __init__(self, layout: Layout, chunk: Chunk) -> None:
        self.layout = layout
        self.text = chunk.text
        self.first_line = chunk.line

    def cells(self, column: int) -> list[str]:
        raise NotImplementedError

    @property
    def lines(self) -> Sequence[int]:
        raise NotImplementedError

    def place(self, row: int) -> str:
        return f"{self.layout.name}:{self.lines[row]}"

    def unsplit(self) -> "Block":
        """This block without what has been parsed from it, to keep."""
        return self

    def tallied(self, columns: Sequence[int], expected: Sequence[str]) -> list[dict[str, int]]:
        """How often each cell of each column occurs. `expected` are the cells that earlier blocks held."""
        if self.layout.separator != ONE_COLUMN and (parsed := self.read_regular([], columns)):
            return [dict(zip(labels, np.bincount(codes).tolist(), strict=True)) for labels, codes in parsed.text]
        return [Counter(self.cells(column)) for column in columns]

    def read(self, numeric: Sequence[int], text: Sequence[int]) -> Parsed:
        """Columns of doubles, with NaN where missing, and columns of text."""
        return self.read_regular(numeric, text) or Parsed(
            [self._doubles(column) for column in numeric], [self._coded(column) for column in text], self.lines
        )

    def read_regular(self, numeric: Sequence[int], text: Sequence[int]) -> Parsed | None:
        """The same, quickly, if the block is long and nothing in it needs explaining."""
        return None

    def first_cells(self, column: int, most: int) -> list[str]:
        return self.cells(column)[:most]

    def _coded(self, column: int) -> Coded:
        cells = self.cells(column)
        order = {cell: code for code, cell in enumerate(dict.fromkeys(cells))}
        return Coded(list(order), np.fromiter(map(order.__getitem__, cells), np.intp, len(cells)))

    def _doubles(self, column: int) -> Array:
        cells, numerals = self.cells(column), self.layout.numerals
        values = numerals.doubles(cells)
        if values is not None:
            return values
        known = {}
        for cell in dict.fromkeys(cells):
            try:
                value = np.nan if is_missing(cell) else numerals.read(cell)
                if value is None:
                    remedy = "Correct it, or empty the cell if the value is missing."
                    raise NotANumber(f"{quoted(cell.strip())} is not a number", remedy)
            except BayesError as error:
                error.found = f"in column {quoted(self.layout.header[column])}, {error.found}"
                raise error.at(self.place(cells.index(cell))) from None
            known[cell] = float(value)
        return np.array([known[cell] for cell in cells], float)


class DelimitedBlock(Block):
    def cells(self, column: int) -> list[str]:
        return self._split[0][column]

    @property
    def lines(self) -> Sequence[int]:
        return self._split[1]

    def unsplit(self) -> Block:
        bare = copy(self)
        bare.layout = copy(self.layout)
        vars(bare).pop("_split", None)
        return bare

    def first_cells(self, column: int, most: int) -> list[str]:
        if len(self.text) < _LONG or '"' in self.text:
            return super().first_cells(column, most)
        return self._head.cells(column)[:most] or super().first_cells(column, most)

    def tallied(self, columns: Sequence[int], expected: Sequence[str]) -> list[dict[str, int]]:
        plain = self.layout.separator == ONE_COLUMN and len(self.text) >= _LONG
        if columns and plain and len(known := dict.fromkeys(expected or self._head.cells(0))) <= 8:
            # Searching for a few known lines makes no string for each. It holds if they account for every byte.
            raw, counts = self.text.encode(), dict.fromkeys(known, 0)
            for cell in sorted(known, key=len, reverse=True):
                longer = sum(n for other, n in counts.items() if other.endswith(cell))
                counts[cell] = _occurrences(raw, f"{cell}\n".encode()) - longer
            if sum((len(cell.encode()) + 1) * n for cell, n in counts.items()) == len(raw):
                return [{cell: n for cell, n in counts.items() if n}]
        return super().tallied(columns, expected)

    def read_regular(self, numeric: Sequence[int], text: Sequence[int]) -> Parsed | None:
        layout = self.layout
        separator = "\x1f" if layout.separator == ONE_COLUMN else layout.separator
        awkward = layout.numerals.unsure or (layout.separator == ONE_COLUMN and '"' in self.text)
        if len(self.text) < _LONG or not (numeric or text) or awkward:
            return None
        parse = import_module("bayescli.data.arrow").parse
        parsed = parse(self.text, separator, len(layout.header), numeric, text, layout.numerals.comma)
        if parsed is None:
            return None
        numbers, coded = parsed[0], [Coded(*column) for column in parsed[1]]
        size = len(numbers[0] if numbers else coded[0].codes)
        return Parsed(numbers, coded, range(self.first_line, self.first_line + size))

    @cached_property
    def _head(self) -> "DelimitedBlock":
        """The first lines, for a look at what the columns hold without splitting them all."""
        text = self.text[: self.text.index("\n", _LONG // 10) + 1]
        return DelimitedBlock(copy(self.layout), Chunk(text, self.first_line))

    @cached_property
    def _split(self) -> tuple[list[list[str]], Sequence[int]]:
        separator, width = self.layout.separator, len(self.layout.header)
        size = self.text.count("\n")
        if '"' not in self.text:
            if separator == ONE_COLUMN:
                columns, even = [self.text.split("\n")[:-1]], True
            else:
                cells = self.text.replace("\n", f"{separator}\n{separator}").split(separator)[:-1]
                columns = [cells[i :: width + 1] for i in range(width)]
                even = len(cells) == size * (width + 1) and cells[width :: width + 1].count("\n") == size
            if even and all(map(str.strip, columns[0])):
                return columns, range(self.first_line, self.first_line + size)
        named = max((i + 1 for i, name in enumerate(self.layout.header) if name), default=1)
        rows, lines = [], []
        for row, line in split_rows(self.text, separator, self.first_line, self.layout.name):
            if not "".join(row).strip():
                self.layout.empty_rows += 1
                continue
            if len(row) < named or "".join(row[width:]).strip():
                raise BayesError(
                    f"this row has {counted(len(row), 'cell')}, but the header has {width}",
                    f"Give every row the same columns, and put quotes round a cell that holds {separator!r}.",
                    f"{self.layout.name}:{line}",
                )
            rows.append(row + [""] * (width - len(row)))
            lines.append(line)
        return [[row[i] for row in rows] for i in range(width)], lines


def _occurrences(raw: bytes, pattern: bytes) -> int:
    if len(pattern) > 8:
        return raw.count(pattern)
    # bytes.count is slow where matches are dense, as short labels are.
    values = np.frombuffer(raw, np.uint8)
    matches = [values[i : len(raw) - len(pattern) + 1 + i] == byte for i, byte in enumerate(pattern)]
    return int(np.count_nonzero(reduce(np.logical_and, matches)))


def split_rows(
    text: str, separator: str, first_line: int, name: str, closed: bool = True
) -> list[tuple[list[str], int]]:
    """Each row, with the line it starts on. Unless `closed`, the last may end inside quotes."""
    lines = text.split("\n")[:-1]
    if separator == ONE_COLUMN:
        return [([unquoted(line)], number) for number, line in enumerate(lines, first_line)]
    csv.field_size_limit(limits.LINE_CHARACTERS)
    reader = csv.reader((line + "\n" for line in lines), delimiter=separator, skipinitialspace=True)
    rows, line = [], first_line
    try:
        for row in reader:
            if first_line + reader.line_num > line + 1:
                # Read leniently, a stray quote swallows rows up to the next quote of any kind.
                list(
                    csv.reader(
                        lines[line - first_line : reader.line_num],
                        delimiter=separator,
                        skipinitialspace=True,
                        strict=closed,
                    )
                )
            rows.append((row, line))
            line = first_line + reader.line_num
    except csv.Error:
        raise unclosed_quote(name, line) from None
    return rows


def unclosed_quote(name: str, line: int) -> BayesError:
    return BayesError(
        "a quote opens here and never closes", 'Close it, or write a " in a cell as "".', f"{name}:{line}"
    )


def unquoted(line: str) -> str:
    cell = line.strip()
    return cell[1:-1].replace('""', '"') if len(cell) > 1 and cell[0] == cell[-1] == '"' else line
