"""One column of an observation file, and what its cells mean under the spec."""

from __future__ import annotations

from functools import partial

from bayescli import limits
from bayescli.data.blocks import Block, Cells
from bayescli.data.layout import DataTable
from bayescli.data.vocabulary import Vocabulary
from bayescli.errors import BayesError, quoted
from bayescli.lazy import Array, np
from bayescli.spec.labels import Labels
from bayescli.spec.observations import Between, Observation, Observations
from bayescli.spec.vectors import Same

_REMEMBERED = 10_000


class OutcomeColumn:
    def __init__(self, table: DataTable, position: int, experiment: str | None, vocabulary: Vocabulary) -> None:
        """With no `experiment`, each cell says which it belongs to."""
        self.table = table
        self.position = position
        self.experiment = experiment
        self.vocabulary = vocabulary
        self.may_hold_numbers = bool(vocabulary.numeric) and experiment in (None, *vocabulary.numeric)
        self.missing = 0
        # By position: the sum of this column's numbers, or of the counts beside it, to tell a row of totals by.
        self.sums: dict[int, float] = {}
        self._known: dict[str, Observation | None] = {}

    def meaning(self, block: Block, cell: str) -> Observation | None:
        """None for a missing observation."""
        if cell in self._known:
            return self._known[cell]
        table = self.table
        try:
            found = None if self._is_missing(cell) else self._read(block, cell)
        except BayesError as error:
            if table.is_one_column and not table.has_header and any(mark in cell.strip() for mark in ",;\t "):
                error.remedy += " If this is a table, name the column of outcomes with --column."
            raise table.unreadable(error, cell, block.first_line(self.position, cell)) from None
        if len(self._known) < _REMEMBERED:
            self._known[cell] = found
        return found

    def in_order(self, block: Block) -> tuple[list[Observation | None], BayesError | None]:
        """What each row holds, up to the first that cannot be read; and why that one cannot."""
        cells, meanings = block.cells(self.position), {}
        for cell, times in block.counted(self.position).items():
            try:
                meanings[cell] = self.meaning(block, cell)
            except BayesError as error:
                return list(map(meanings.get, cells[: cells.index(cell)])), error
            self._account_for(meanings[cell], times)
        return list(map(meanings.get, cells)), None

    def counted(self, block: Block, count_column: int | None) -> Observations:
        cells = block.counted(self.position) if count_column is None else self._weighed(block, count_column)
        first_rows = block.first_rows(self.position)
        rows, lines, weights = [], [], []
        for cell, times in cells.items():
            found = self.meaning(block, cell)
            self._account_for(found, times, count_column)
            if found and times:
                rows.append(found)
                lines.append(block.lines[first_rows[cell]])
                weights.append(times)
        return Observations.of(rows, self.table.name, lines, weights)

    def cells(self, block: Block, summed: bool) -> tuple[Array, Cells]:
        """The experiment of each distinct outcome, and those outcomes. `summed` is false beside a column of counts."""
        if summed and (seen := self.many_numbers(block)) is not None:
            values, codes = np.unique(seen.outcome, return_inverse=True)
            every = np.full(len(block.lines), len(values))
            every[np.searchsorted(block.line_numbers(), seen.line)] = codes
            cells = Cells(np.append(values, 0), np.arange(len(values) + 1) < len(values), every)
            return np.full(len(values) + 1, seen.experiment[0], object), cells
        labels, codes = block.coded(self.position)
        found = [self.meaning(block, cell) for cell in labels]
        for each, times in zip(found, np.bincount(codes).tolist(), strict=True):
            if summed or each is None:
                self._account_for(each, times)
        experiments, values = (np.array([each and each[part] for each in found], object) for part in (0, 1))
        return experiments, Cells(values, np.array([each is not None for each in found]), codes)

    def many_numbers(self, block: Block) -> Observations | None:
        """A long column of valid numbers, all at once. Anything else is left to be read, or refused, cell by cell."""
        every = self.vocabulary.experiments
        name = next(iter(every)) if self.experiment is None and len(every) == 1 else self.experiment
        numbers = block.plain_numbers(self.position) if name in self.vocabulary.numeric else None
        if name is None or numbers is None or self.table.reading.live or len(np.unique(numbers.doubles[:400])) < 200:
            return None
        try:
            doubles = self.table.doubles(numbers, block.lines, self.position)
            present = ~np.isnan(doubles)
            values = doubles[present]
            for end in (values.min(), values.max()):
                self.vocabulary.number(every[name], float(end))
        except BayesError:
            return None
        if every[name].kind == "counts":
            if np.any(values % 1) or any("/" in cell for cell in numbers.cells.labels):
                return None
            values = values.astype(np.int64)
        self.missing += len(doubles) - len(values)
        self.sums[self.position] = self.sums.get(self.position, 0) + float(doubles[present].sum())
        size = len(values)
        return Observations(Same(name, size), values, Same(self.table.name, size), block.line_numbers()[present])

    def _account_for(self, found: Observation | None, times: int, count_column: int | None = None) -> None:
        if found is None:
            self.missing += times
        elif count_column is not None:
            self.sums[count_column] = self.sums.get(count_column, 0) + times
        elif not isinstance(found.outcome, str | Between):
            self.sums[self.position] = self.sums.get(self.position, 0) + float(found.outcome) * times

    def _weighed(self, block: Block, count_column: int) -> dict[str, int]:
        """How many observations each distinct cell stands for."""
        outcomes, times = block.coded(self.position), self.how_often(block, count_column)
        absent = np.isnan(times)
        for code, rows in enumerate(np.bincount(outcomes.codes[absent]).tolist()):
            if rows and self.meaning(block, outcomes.labels[code]):
                self.missing += rows
        # Past 2^53 a sum of doubles would lose units.
        sums = np.zeros(len(outcomes.labels), np.int64 if np.nansum(times) < 2**62 else object)
        np.add.at(sums, outcomes.codes[~absent], times[~absent].astype(np.int64).astype(sums.dtype))
        return dict(zip(outcomes.labels, sums.tolist(), strict=True))

    def how_often(self, block: Block, position: int) -> Array:
        """With NaN where missing."""
        numbers = block.numbers(position)
        times = self.table.doubles(numbers, block.lines, position)
        wrong = (times < 0) | (times % 1 > 0) | (times > limits.COUNT)
        wrong[numbers.rows] |= np.array(["/" in cell for cell in numbers.cells.labels], bool)[numbers.cells.codes]
        for row in np.flatnonzero(wrong & ~np.isnan(times))[:1].tolist():
            cell, remedy = block.cells(position)[row], "Write how many times, as a whole number from 0 to 1e15."
            error = BayesError(f"{quoted(cell.strip())} is not a count", remedy)
            raise self.table.unreadable(error, cell, block.lines[row])
        return times

    def _read(self, block: Block, cell: str) -> Observation:
        numerals = self.table.numerals
        # A live stream learns from each cell as it is read, and so never from one further down.
        if self.table.reading.live and self.may_hold_numbers:
            numerals.learn([cell], partial(self.table.place_of, block, self.position))
            if numerals.doubt:
                raise numerals.doubt
        return self.vocabulary.require(cell, numerals, self.experiment)

    def _is_missing(self, cell: str) -> bool:
        na_is_a_value = False
        if cell.strip() == "NA":
            as_typed = Labels(self.table.reading.options.categories, "column").find(self.table.header[self.position])
            na_is_a_value = bool(as_typed or self.vocabulary.find("NA", None, self.experiment))
        return self.table.missing(cell, self.vocabulary.only_numbers(self.experiment), na_is_a_value)
