"""Telling a table of counts, such as good,950 and faulty,5, from a log of as many observations as it has rows."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from bayescli import limits
from bayescli.data.blocks import Block
from bayescli.data.layout import DataTable
from bayescli.data.numerals import is_numeral
from bayescli.data.outcome_column import OutcomeColumn
from bayescli.errors import BayesError, quoted
from bayescli.lazy import Array, np
from bayescli.spec.labels import folded
from bayescli.spec.numbers import number_text
from bayescli.spec.observations import Between, Observation, Value

# Past this many rows, outcomes that each appear once are taken as they are.
MOST_ROWS = 1000
NONE = "none"
_THINGS_COUNTED = r"people|persons|patients|passengers|respondents|cases|policies|n[_ ]\w+|num(ber)?([_ ]of.*)?"
_WHOLE = re.compile(r"\d+(\.0+)?|\d{1,3}([,.' \u00a0\u202f]\d{3})+")


def sounds_like_counts(name: str) -> bool:
    return bool(re.fullmatch(r"n|count(s| of .*)?|freq(uency)?", folded(name)))


def held_while_distinct(blocks: Iterator[Block], columns: Callable[[], list[OutcomeColumn]]) -> Iterator[Block]:
    """The blocks, once an outcome has come twice or the whole table has been looked at."""
    held: list[Block] = []
    found: list[Observation] = []
    for block in blocks:
        held.append(block)
        column, *others = columns()
        if others or (
            column.may_hold_numbers and (plain := block.plain_numbers(column.position)) and plain.plain > MOST_ROWS
        ):
            break
        for cell, times in islice(block.counted(column.position).items(), 2 * MOST_ROWS):
            if observation := column.meaning(block, cell):
                found += [observation] * min(times, 2)
        if len(set(found)) < len(found) or len(found) > MOST_ROWS:
            break
    else:
        if found:
            _refuse_counts(column, held, [each.outcome for each in found])
    yield from held
    yield from blocks


def _refuse_counts(outcomes: OutcomeColumn, blocks: Sequence[Block], values: Sequence[Value]) -> None:
    """The `values` are all different."""
    table, column = outcomes.table, outcomes.position
    rows = [
        (block, [row for cell, row in block.first_rows(column).items() if outcomes.meaning(block, cell)])
        for block in blocks
    ]
    numbers = [float(value) for value in values if not isinstance(value, str | Between)]
    # A table of counts lists labels, or a run of whole numbers. A few measurements all differ anyway.
    listing = not numbers or (
        len(values) > 1
        and all(isinstance(each, int) for each in values)
        and max(numbers) - min(numbers) < 2 * len(values)
    )
    for other, name in enumerate(table.header):
        if other == column or not name or not (listing or sounds_like_counts(name)):
            continue
        cells = []
        for block, kept in rows:
            own = block.cells(other) if kept else []
            cells += [own[row].strip() for row in kept]
        if not all(map(_WHOLE.fullmatch, cells)):
            continue
        counts = sorted(int(re.sub(r"\.0{1,2}$|\D", "", cell)) for cell in cells if len(cell) < 30)
        running = counts == list(range(counts[0], counts[0] + len(counts))) if len(counts) > 1 else counts == [0]
        if set(counts) - {1} and (sounds_like_counts(name) or not running):
            raise BayesError(
                f"each outcome appears once, beside whole numbers in column {quoted(name)} that may say how often",
                f"If they do, give --count-column {quoted(name)}. If each row is one datum, --count-column {NONE}.",
                table.name,
            )


class CountColumn(NamedTuple):
    """What was said of the column that weighs the rows of a regression or of forecasts."""

    name: str | None = None
    said_none: bool = False
    # Whether it was named for another file, so that this one may lack it.
    optional: bool = False

    @classmethod
    def of(cls, text: str | None, optional: bool = False) -> CountColumn:
        return cls(None, True) if folded(text or "") == NONE else cls(text, False, optional)

    def found_in(self, table: DataTable, others: Sequence[str]) -> str | None:
        if self.name is None:
            return None
        if self.optional and table.find(self.name) is None:
            table.reading.note(f"{table.name}: there is no column {quoted(self.name)}, so each row counts once")
            return None
        if table.index(self.name) in map(table.find, others):
            found = f"column {quoted(self.name)} cannot both count the rows and be a part of them"
            raise BayesError(found, "Name another count column.", table.name)
        return self.name


def whole_numbers(values: Array, column: str, place: Callable[[int], str], remedy: str) -> Array:
    for row in np.flatnonzero(~((values >= 0) & (values % 1 == 0) & (values <= limits.COUNT)))[:1].tolist():
        cell = "an empty cell" if np.isnan(values[row]) else number_text(float(values[row]))
        raise BayesError(f"in column {quoted(column)}, {cell} is not a whole number from 0 to 1e15", remedy, place(row))
    return values


def refuse_frequency_table(table: DataTable, block: Block, outcome: int) -> None:
    """It lists several outcomes once each for a setting of the other columns, beside unused whole numbers."""
    size = len(block.lines)
    if not 2 <= size <= 10 * MOST_ROWS or size * len(table.header) > 200_000:
        return
    spare = {
        i: [cell.strip() for cell in block.cells(i)]
        for i, name in enumerate(table.header)
        if name and i not in table.used
    }
    words = [cells for cells in spare.values() if not all(is_numeral(cell) for cell in set(cells) if cell)]
    settings = list(zip(*(block.cells(i) for i in table.used if i != outcome), *words, strict=True)) or [()] * size
    outcomes = block.cells(outcome)
    is_table = len(set(zip(settings, outcomes, strict=True))) == size and len(set(settings)) <= 0.75 * size
    for position, cells in spare.items():
        name, filled = table.header[position], set(cells) - {""}
        if not all(map(_WHOLE.fullmatch, filled)) or filled <= {"0", "1"} or _is_index(cells):
            continue
        named = sounds_like_counts(name) or bool(re.fullmatch(_THINGS_COUNTED, folded(name)))
        varies = len(set(zip(settings, cells, strict=True))) > len(set(settings))
        if is_table and (named or (varies and len(set(outcomes)) <= size / 2)):
            raise BayesError(
                f"this looks like a frequency table, in which column {quoted(name)} says how often each row was seen",
                f"If so, give --count-column {quoted(name)}. If each row is one datum, --count-column {NONE}; "
                "and if the column is a count's exposure, name it as that in the spec.",
                table.name,
            )
        if named:
            remedy = f"if it says how often each was seen, give --count-column {quoted(name)}"
            table.reading.note(f"{table.name}: each row counts once, and column {quoted(name)} is not used; {remedy}")


def _is_index(cells: Sequence[str]) -> bool:
    return any([cell.strip() for cell in cells] == list(map(str, range(at, at + len(cells)))) for at in (0, 1))
