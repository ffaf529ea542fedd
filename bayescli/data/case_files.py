"""A table in which each row is a case of its own: a patient with some tests, or some values of the predictors."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from bayescli.data.blocks import Block
from bayescli.data.files import Origin
from bayescli.data.outcome_column import OutcomeColumn
from bayescli.data.reading import Reading
from bayescli.data.table import open_columns, open_table
from bayescli.data.unnamed import UnnamedLocator, unnamed_columns
from bayescli.data.vocabulary import Vocabulary
from bayescli.data.wide_rows import WideRows, column_names
from bayescli.errors import BayesError, listed, quoted
from bayescli.lazy import Array, np
from bayescli.spec.labels import truth_of
from bayescli.spec.observations import Observations
from bayescli.spec.types import EVIDENCE
from bayescli.spec.vectors import Same


class CaseBlock(NamedTuple):
    block: Block
    # What was observed, each part with the row that each of its observations is of.
    parts: list[tuple[Observations, Array]]


class CaseFile:
    def __init__(self, origin: Origin, vocabulary: Vocabulary, reading: Reading) -> None:
        spec, column = vocabulary.spec, reading.options.column
        self._vocabulary = vocabulary
        self._denied: set[str] = set()
        others, names = column_names(vocabulary), [*vocabulary.names.labels, *spec.evidence]
        if column is not None or others:
            self.table = open_columns(origin, reading, [*filter(None, [column]), *others])
        else:
            locator = UnnamedLocator(origin, vocabulary, reading)
            locator.wanted = names
            self.table = open_table(origin, reading, locator)
        table = self.table
        if table.is_empty:
            raise BayesError("there are no rows in it", "Check what wrote it.", table.name)
        table.look_for(names)
        self._wide = WideRows(table, vocabulary)
        self._evidence = {name: at for name in spec.evidence if (at := table.find(name)) is not None}
        positions = self._outcome_positions(column)
        self._columns = [OutcomeColumn(table, at, name, vocabulary) for at, name in positions.items()]
        if absent := [name for name in names if name not in (*positions.values(), *self._evidence) and column is None]:
            reading.note(f"{table.name}: there is no column for {listed(absent)}")
        table.used = [*positions, *self._evidence.values(), *self._wide.positions.values()]
        table.numeric = [*(each.position for each in self._columns if each.may_hold_numbers), *self._wide.numeric]

    def blocks(self) -> Iterator[CaseBlock]:
        table, every = self.table, list(self.table.blocks)
        if not every:
            raise BayesError("there are no rows in it", "Check what wrote it.", table.name)
        for block in every:
            for position in table.numeric:
                table.learn(block.numbers(position), block.lines)
        if table.numerals.doubt:
            raise table.numerals.doubt
        for block in every:
            parts = [*self._wide.by_column(block, self._columns), *(self._seen(block, name) for name in self._evidence)]
            if self._wide.incomplete:
                found = f"a result here has no value for {listed(map(quoted, self._wide.positions), 'or')}"
                raise BayesError(found, "Fill it in, or leave the result empty too.", table.name)
            yield CaseBlock(block, [(seen, rows) for seen, rows in parts if len(seen)])

    def _outcome_positions(self, column: str | None) -> dict[int, str | None]:
        table, vocabulary = self.table, self._vocabulary
        if column is not None:
            return {table.index(column): vocabulary.names.find(column)}
        named = any(table.find(name) is not None for name in vocabulary.names.labels)
        if self._evidence and not named:
            return {}
        return unnamed_columns(table, vocabulary, [*self._evidence.values(), *self._wide.positions.values()])

    def _seen(self, block: Block, name: str) -> tuple[Observations, Array]:
        """A piece of evidence was seen, or was not. Not seeing it is no evidence, since it has no likelihood."""
        table, position = self.table, self._evidence[name]
        labels, codes = block.coded(position)
        for cell in labels:
            if truth_of(cell) is None and not table.missing(cell, False):
                error = BayesError(f"in column {quoted(name)}, {quoted(cell.strip())} is not yes or no", "Correct it.")
                raise table.unreadable(error, cell, block.first_line(position, cell))
        if name not in self._denied and any(truth_of(cell) == 0 for cell in labels):
            self._denied.add(name)
            table.reading.note(
                f"{table.name}: a no for the evidence {quoted(name)} changes nothing; "
                "for it to count, make that an experiment with the outcomes yes and no"
            )
        rows = np.flatnonzero(np.array([truth_of(cell) or 0 for cell in labels])[codes])
        size, predictors = len(rows), self._vocabulary.spec.columns
        columns = {
            k: np.full(size, "", object) if k in predictors.texts else np.full(size, np.nan)
            for k in predictors.predictors
        }
        return Observations(
            Same(EVIDENCE, size), Same(name, size), Same(table.name, size), block.line_numbers()[rows], None, columns
        ), rows
