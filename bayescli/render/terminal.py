"""A report as text for a terminal. Colour only ever repeats what the text says."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

import typer

from bayescli.render.layout import GAP, Fitted, TextColumn, aligned, fit, padded, width_of, wrapped
from bayescli.render.numbers import Style, number_text
from bayescli.render.text import in_words, numeric_columns, visible, with_marks, written
from bayescli.report.blocks import Block, Cell, Heading, Phrase, Shown, Table, Text, Tree, Working
from bayescli.results.parts import Branch

_EIGHTHS = " ▏▎▍▌▋▊▉"
_PLAIN = {
    "×": "x",
    "÷": "/",
    "→": "->",
    "←": "<-",
    "²": "^2",
    "±": "+/-",
    "√": "sqrt ",
    "∝": "~",
    "─": "-",
    "├": "+",
    "└": "`",
    "│": "|",
}


class Screen(NamedTuple):
    width: int = 80
    colour: bool = False
    encoding: str = "utf-8"

    @property
    def unicode(self) -> bool:
        return self.encoding.lower().startswith("utf")

    def safe(self, text: str) -> str:
        text = visible(text)
        if self.unicode or text.isascii():
            return text
        return text.translate(str.maketrans(_PLAIN)).encode(self.encoding, "backslashreplace").decode(self.encoding)

    def paint(self, text: str, colour: str | None = None, bold: bool | None = None, dim: bool | None = None) -> str:
        return typer.style(text, colour, bold=bold, dim=dim) if self.colour and text.strip() else text


def render(blocks: Iterable[Block], style: Style, screen: Screen) -> Iterator[str]:
    """Each block as lines of text."""
    writer = _Writer(style, screen)
    for block in blocks:
        yield "".join(line.rstrip() + "\n" for line in writer.lines(block))


class _Writer:
    def __init__(self, style: Style, screen: Screen) -> None:
        self.style = style
        self.screen = screen

    def lines(self, block: Block) -> Iterator[str]:
        screen = self.screen
        if isinstance(block, Heading):
            *above, last = wrapped(screen.safe(block.text), screen.width)
            rule = screen.safe("─") * (screen.width - width_of(last) - 1) * (block.level > 1)
            yield from (screen.paint(line, "blue", bold=True) for line in above)
            yield f"{screen.paint(last, 'blue', bold=True)} {screen.paint(rule, dim=True)}"
        elif isinstance(block, Text):
            lines = wrapped(self._phrase(block.phrase), screen.width, whole_words=True)
            yield from (screen.paint(line, bold=block.strong or None) for line in lines)
        else:
            if block.title:
                yield from (screen.paint(line, bold=True) for line in wrapped(screen.safe(block.title), screen.width))
            if isinstance(block, Table):
                yield from self._table(with_marks(block, "←"))
            else:
                yield from self._tree(block) if isinstance(block, Tree) else self._working(block)

    def _number(self, value: Shown) -> str:
        return number_text(value, self.style)

    def _cells(self, cells: Sequence[Cell]) -> list[str]:
        return written(cells, self.screen.safe, self._number)

    def _phrase(self, phrase: Phrase) -> str:
        return self.screen.safe("".join(in_words(phrase, self._number)))

    def _working(self, working: Working) -> Iterator[str]:
        for i, group in enumerate(working.groups):
            yield from [""] * bool(i)
            for phrase in group:
                first, *terms = re.split(r" (?=[+=÷∝] )", self._phrase(phrase))
                line = "  " + first
                for term in terms:
                    if width_of(line) + 1 + width_of(term) > self.screen.width:
                        yield from self._indented(line)
                        line = "     "
                    line += " " + term
                yield from self._indented(line)

    def _indented(self, line: str) -> list[str]:
        indent = line[: len(line) - len(line.lstrip())]
        return [indent + text for text in wrapped(line.lstrip(), self.screen.width - len(indent), whole_words=True)]

    def _tree(self, tree: Tree) -> Iterator[str]:
        def rows(branches: Sequence[Branch], trunk: str) -> Iterator[list[Cell]]:
            for i, branch in enumerate(branches, 1):
                fork, below = ("└─ ", "   ") if i == len(branches) else ("├─ ", "│  ")
                yield [trunk + fork + branch.label, branch.probability, branch.joint if trunk or tree.amount else None]
                yield from rows(branch.branches, trunk + below)

        return self._table(Table("", "", ("", "branch", tree.amount or "whole path"), list(rows(tree.branches, ""))))

    def _table(self, table: Table) -> Iterator[str]:
        rows = [*table.rows, *table.footer]
        columns = []
        for i, (heading, numeric) in enumerate(zip(table.columns, numeric_columns(table), strict=True)):
            cells = self._cells([row[i] for row in rows])
            columns.append(
                TextColumn(self.screen.safe(heading), aligned(cells) if numeric else cells, numeric, i in table.bars)
            )
        for n, part in enumerate(fit(columns, table.labels, self.screen.width)):
            yield from [""] * bool(n)
            yield from self._part(table, columns, part)

    def _part(self, table: Table, columns: list[TextColumn], part: Fitted) -> Iterator[str]:
        screen, chosen = self.screen, [columns[i] for i in part.columns]
        rooms = [part.bar + 1 if column.has_bar and part.bar else 0 for column in chosen]
        rule = screen.paint(screen.safe("─") * (sum(part.widths) + sum(rooms) + GAP * (len(chosen) - 1)), dim=True)

        def line(texts: Iterable[str], bars: Sequence[str]) -> str:
            cells = zip(texts, chosen, part.widths, bars, rooms, strict=True)
            return (" " * GAP).join(
                padded(text, width, column.numeric) + screen.paint(padded(bar and " " + bar, room), "cyan")
                for text, column, width, bar, room in cells
            )

        blank = [""] * len(chosen)
        headings = [wrapped(column.heading, width)[::-1] for column, width in zip(chosen, part.widths, strict=True)]
        yield from reversed([line(texts, blank) for texts in zip_longest(*headings, fillvalue="")])
        yield rule
        longest = self._longest(table)
        for r in range(len(chosen[0].cells)):
            if r == len(table.rows):
                yield rule
            values = [
                table.rows[r][i] if room and r < len(table.rows) else None
                for i, room in zip(part.columns, rooms, strict=True)
            ]
            bars = ["" if isinstance(v, str | None) else self._bar(float(v) / longest * part.bar) for v in values]
            cells = [
                [c.cells[r]] if c.numeric else wrapped(c.cells[r], w) for c, w in zip(chosen, part.widths, strict=True)
            ]
            for n, texts in enumerate(zip_longest(*cells, fillvalue="")):
                text = line(texts, blank if n else bars)
                mark = texts[-1] if r in table.marks and part.columns[-1] == len(columns) - 1 else ""
                yield (text.rstrip().removesuffix(mark) + screen.paint(mark, "yellow", bold=True) if mark else text)

    @staticmethod
    def _longest(table: Table) -> float:
        """A full bar is 1, except in a long table, whose shape would be lost."""
        most = max(
            (float(v) for row in table.rows for i in table.bars if not isinstance(v := row[i], str | None)), default=1
        )
        return most if most > 0 and len(table.rows) > 8 and table.labels == 1 else 1.0

    def _bar(self, length: float) -> str:
        if not self.screen.unicode:
            return "#" * round(round(length, 9))
        whole, eighths = divmod(round(round(length * 8, 9)), 8)
        return "█" * whole + _EIGHTHS[eighths].strip()
