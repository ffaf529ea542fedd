"""A table as text, with its cells between separators."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import chain

from bayescli import limits
from bayescli.data.blocks import Block
from bayescli.data.few_lines import few_lines
from bayescli.data.header import SEARCHED, Header, Line, Locator, no_header
from bayescli.data.layout import SUMMARIES, DataTable, Row
from bayescli.data.numerals import Numerals
from bayescli.data.reading import Reading
from bayescli.data.splitting import (
    DELIMITERS,
    ONE_COLUMN,
    SPACES,
    quotes_close,
    split_line,
    split_plainly,
    split_record,
)
from bayescli.data.text import Chunk
from bayescli.errors import BayesError, counted, quoted

# A block of this many characters repays the import of a faster parser.
LONG = 300_000
# Of a run of comments, only the last few can be the header.
_COMMENTS_KEPT = 5
_LINE = re.compile(r'^(?!"" *$)[^\S\n]*\S.*', re.MULTILINE)
_SUMMARY_ROW = re.compile(rf'\n[ \t;,|"]*(?:{"|".join(SUMMARIES)})\b')


class DelimitedTable(DataTable):
    def __init__(self, name: str, reading: Reading, chunks: Iterator[Chunk], locator: Locator) -> None:
        super().__init__(name, reading)
        self._locator = locator
        seen: list[Chunk] = []
        header, lines = self._find_header(chunks, seen)
        self.take_header(header, lines)
        self.separator = header.separator
        self.numerals = Numerals(reading.options.decimal, semicolons=header.separator == ";")
        self._chunks = _from_line(chain(seen, chunks), header.body)
        self._quoted_header = any(line.number == header.line and line.text.startswith('"') for line in lines)
        # R's write.table names each row in a column that has no heading. The first row shows whether this does.
        self._row_names: bool | None = None if self._quoted_header and header.separator != ONE_COLUMN else False
        self._unfinished: Chunk | None = None
        self._known_lines: list[str] = []
        self._as_labels: set[int] = set()
        self._long_from = LONG

    def _find_header(self, chunks: Iterator[Chunk], seen: list[Chunk]) -> tuple[Header, list[Line]]:
        """A live stream is looked at after each line, so that it makes no difference how the lines arrive."""
        lines: list[Line] = []
        separators = [mark for mark in (*DELIMITERS, SPACES) if not self._is_decimal_mark(mark)]
        for line in self._first_lines_of(chunks, seen):
            if line.comment and len(lines) > _COMMENTS_KEPT and all(each.comment for each in lines[-_COMMENTS_KEPT:]):
                del lines[-_COMMENTS_KEPT]
            lines.append(line)
            if sum(not each.comment for each in lines) >= SEARCHED + 2:
                break
            if self.reading.live and (header := self._locator.locate(lines, True, separators)):
                return header, lines
        return (self._locator.locate(lines, False, separators) if lines else None) or no_header(), lines

    def _is_decimal_mark(self, mark: str) -> bool:
        options = self.reading.options
        return mark == "," and options.header is False and options.decimal == "comma"

    def _first_lines_of(self, chunks: Iterator[Chunk], seen: list[Chunk]) -> Iterator[Line]:
        for chunk in chunks:
            seen.append(chunk)
            number, at = chunk.line, 0
            for match in _LINE.finditer(chunk.text):
                number, at = number + chunk.text.count("\n", at, match.start()), match.start()
                yield Line(match[0], number, match[0].startswith("#") and not self._locator.is_outcome(match[0]))

    def read(self) -> Iterator[Block]:
        for chunk in self._chunks:
            if self._unfinished:
                chunk = Chunk(self._unfinished.text + chunk.text, range(self._unfinished.line, chunk.lines.stop))
                self._unfinished = None
            if chunk.text.isspace():
                self.left_out["empty row"] += len(chunk.lines)
            elif block := self._regular(chunk):
                yield block
            else:
                yield from self.block_of(self._rows(chunk), self._misshapen)
        if self._unfinished:
            raise self._unclosed(self._unfinished.line)

    def _regular(self, chunk: Chunk) -> Block | None:
        """All the rows at once, if each line is one whole row and nothing in them needs explaining."""
        text, separator = chunk.text, self.separator
        if self.skipping or separator == SPACES or self._row_names is None or ("#" in text and "\n#" in "\n" + text):
            return None
        if separator != ONE_COLUMN and _has_summary_row(text):
            return None
        lines = chunk.lines
        if len(text) >= self._long_from and (block := self._long(chunk, lines)):
            return block
        if '"' in text or self._row_names:
            return None
        if separator == ONE_COLUMN:
            columns, even = [text.split("\n")[:-1]], True
        else:
            width = len(self.header)
            cells = text.replace("\n", f"{separator}\n{separator}").split(separator)[:-1]
            columns = [cells[i :: width + 1] for i in range(width)]
            even = len(cells) == len(lines) * (width + 1) and cells[width :: width + 1].count("\n") == len(lines)
        # A row whose first cell is empty may be wholly empty.
        if even and all(map(str.strip, columns[0])):
            return Block(columns, lines, text if separator == "," else None)
        return None

    def _long(self, chunk: Chunk, lines: range) -> Block | None:
        text, separator = chunk.text, self.separator
        if separator == ONE_COLUMN and '"' in text:
            return None
        if separator == ONE_COLUMN and (few := few_lines(text, lines, self._known_lines)):
            return few
        if '"' in text and (' "' in text or not quotes_close(text)):
            return None
        if self._row_names and ("\n" + text).count('\n"') != len(lines):
            return None
        from bayescli.data.long_text import TextBlock

        # The import is paid for now.
        self._long_from = LONG // 30
        block = TextBlock(text, separator, len(self.header), bool(self._row_names), lines, self._as_labels)
        return block if block.parse(self.used, self.numeric, self.numerals.may_learn_from(text)) else None

    def _rows(self, chunk: Chunk) -> Iterator[Row]:
        """Up to a row that the chunk does not finish, which is kept for the next."""
        text, start, line = chunk.text, 0, chunk.line
        while start < len(text):
            end = text.index("\n", start) + 1
            raw = text[start : end - 1]
            if raw.startswith("#") and self._is_comment(raw):
                self.left_out["comment"] += 1
            elif '"' not in raw or self.separator == ONE_COLUMN:
                yield self._checked(split_line(raw, self.separator), raw, line)
            elif (record := split_record(text, start, self.separator)) is None:
                if len(text) - start > limits.LINE_CHARACTERS:
                    raise self._unclosed(line)
                self._unfinished = Chunk(text[start:], range(line, chunk.lines.stop))
                return
            else:
                if record.stray or (record.end > end and self._swallows_rows(text[start : record.end - 1])):
                    raise self._unclosed(line, closed_at=line + text.count("\n", start, record.end - 1))
                end = record.end
                yield self._checked(record.cells, raw, line)
            start, line = end, line + text.count("\n", start, end)

    def _is_comment(self, line: str) -> bool:
        if self.separator != ONE_COLUMN:
            return len(split_line(line, self.separator)) != len(self.header)
        return not self._locator.is_outcome(line) and (not self.has_header or line[1:2] in ("", " ", "#"))

    def _swallows_rows(self, record: str) -> bool:
        rows = [split_plainly(line, self.separator) for line in record.split("\n") if line.strip()]
        # A cell that merely breaks after a separator is no row.
        return all(len(row) == len(self.header) for row in rows) and (len(rows) > 2 or bool(rows[0][-1].strip()))

    def _checked(self, cells: list[str], raw: str, line: int) -> Row:
        row, width = Row(cells, line), len(self.header)
        if self.skipping or not any(map(str.strip, cells)):
            return row
        named = len(cells) == width + 1 and raw.lstrip().startswith('"')
        if self._row_names is None:
            self._row_names = named and bool(cells[-1].strip())
        # Short rows are read only where it is plain which cells they lack.
        even = self.separator == SPACES or not self.has_header
        if self._row_names and named:
            return Row(cells[1:], line)
        if self._row_names or (even and len(cells) < width):
            raise self._misshapen(row)
        return row

    def _misshapen(self, row: Row) -> BayesError:
        width = len(self.header) + bool(self._row_names)
        others = "the header has" if self.has_header and not self._row_names else "the first has"
        gap = "a space" if self.separator == SPACES else repr(self.separator)
        return BayesError(
            f"this row has {counted(len(row.cells), 'cell')}, but {others} {width}",
            f"Give every row the same columns, and put quotes round a cell that holds {gap}.",
            self.place(row.line),
        )

    def _unclosed(self, line: int, closed_at: int = 0) -> BayesError:
        ending = f"swallows the rows down to line {closed_at}" if closed_at else "never closes"
        remedy = f"Close it on this line, or write a {quoted(chr(34))} in a cell as two, inside quotes."
        return BayesError(f"a quote opens here and {ending}", remedy, self.place(line))


def _has_summary_row(text: str) -> bool:
    # Most files have none of these letters together, and the search for them is much the quicker.
    hints = ("otal", "OTAL", "um", "UM", "ean", "EAN", "verag", "VERAG")
    return any(all(map(text.__contains__, (*hint, hint))) for hint in hints) and bool(
        _SUMMARY_ROW.search("\n" + text.lower())
    )


def _from_line(chunks: Iterator[Chunk], first: int) -> Iterator[Chunk]:
    for chunk in chunks:
        if chunk.line >= first:
            yield chunk
        elif rest := chunk.text.split("\n", first - chunk.line)[-1]:
            yield Chunk(rest, range(first, chunk.lines.stop))
