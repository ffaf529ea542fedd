"""Anyone's forecasts: a column of probabilities for each outcome, and a column of what happened."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import partial
from itertools import chain
from typing import NamedTuple

from bayescli.data.blocks import Block, Coded
from bayescli.data.categories import GroupNames
from bayescli.data.count_tables import CountColumn, refuse_frequency_table, whole_numbers
from bayescli.data.files import Origin
from bayescli.data.forecasters import Forecaster, Naming, evident_forecaster, items_of, named_forecaster
from bayescli.data.layout import DataTable
from bayescli.data.numerals import Numerals, is_numeral
from bayescli.data.reading import Reading
from bayescli.data.rows import positions
from bayescli.data.table import open_columns
from bayescli.errors import BayesError, counted, listed, quoted
from bayescli.lazy import Array, np
from bayescli.spec.labels import Labels, code_of, truth_of
from bayescli.spec.numbers import label_number, rounding_slack
from bayescli.spec.probabilities import MOST_ROUNDING

# Of the implied probabilities of a market's odds, which come to a little over 1.
_LEAST_BOOK, _MOST_BOOK = 0.8, 2.0


# For a case: its place, and its cells by column.
RowText = Callable[[int], tuple[str, dict[str, str]]]


class StatedRows(NamedTuple):
    """Some rows of a file."""

    # For each forecaster, a row for each outcome and then for any leakage, and a column for each case.
    probabilities: list[Array]
    happened: list[Array]
    lines: Array
    # Each case's position in the file, counting those that were skipped.
    cases: Array
    weights: Array | None
    groups: Coded | None


class ForecastFile:
    def __init__(
        self, path: Origin, reading: Reading, column: str, namings: Sequence[Naming], from_odds: bool, by: str | None
    ) -> None:
        counts = CountColumn.of(reading.options.count_column)
        wanted = [item.rpartition("=")[2] for naming in namings for item in items_of(naming)]
        self._table = table = open_columns(path, reading, [column, *wanted, *filter(None, [by, counts.name])])
        table.numerals = Numerals(reading.options.decimal, below_thousands=True)
        if table.is_empty:
            raise BayesError("there are no forecasts here", "Check what wrote it.", table.name)
        self._observed, self._by = table.index(column), None if by is None else table.index(by)
        self._counts = table.index(counts.name) if counts.name and counts.found_in(table, [column, *wanted]) else None
        self._held: list[Block] = []
        self.forecasters = [named_forecaster(table, self._observed, naming) for naming in namings]
        self.forecasters = self.forecasters or [evident_forecaster(table, self._observed, self._held)]
        self._from_odds = from_odds
        if from_odds and any(len(each.columns) < 2 for each in self.forecasters):
            remedy = "Name a column for each: --outcomes H=B365H,D=B365D,A=B365A."
            raise BayesError("the margin can be removed only from the odds of all the outcomes", remedy, "--from-odds")
        self._groups = GroupNames()
        # The forecasters of one outcome, for whom it has happened.
        self._came_true: set[str] = set()
        self._all_else: dict[str, dict[Fraction, str]] = {}
        self._read = self._rescaled = self._used = self._skipped = 0

    def blocks(self) -> Iterator[StatedRows]:
        """The rows that every forecaster has a forecast in."""
        table, model = self._table, self.forecasters[0].model
        table.numeric = sorted({i for each in self.forecasters for i in (*each.columns.values(), *each.leakage)})
        others = (self._by, self._counts, model)
        table.used = list(dict.fromkeys([self._observed, *table.numeric, *(i for i in others if i is not None)]))
        models: dict[str, int] = {}
        seen: dict[str, None] = {}
        for block in chain(self._held, table.blocks):
            models |= block.counted(model) if model is not None and model != self._by else {}
            happened = block.coded(self._observed)
            if not self._read and table.reading.options.count_column is None:
                refuse_frequency_table(table, block, self._observed)
            seen |= dict.fromkeys(happened.labels[:100])
            if stated := self._stated(block, happened):
                yield stated

        note = table.reading.note
        if len(models) > 1:
            note(f"{table.name}: the forecasts of {listed(models)} are scored as one; --by model takes them apart")
        if self._skipped:
            lacking = "no forecast" if len(self.forecasters) == 1 else "a forecast missing"
            note(f"{table.name}: skipped {counted(self._skipped, 'row')} with {lacking} or no outcome")
        for outcome, pooled in self._all_else.items():
            if len(pooled) > 1:
                note(f"{table.name}: {listed(pooled.values(), most=8)} all count as not {outcome}")
        if self._rescaled:
            note(f"{table.name}: rescaled {counted(self._rescaled, 'row')} that only rounding kept from adding up to 1")
        if not self._used:
            raise BayesError("there are no forecasts here", "Each row needs probabilities and an outcome.", table.name)
        for outcome in (
            each.outcomes[0] for each in self.forecasters if each.name not in self._came_true and len(each.columns) == 1
        ):
            found = f"{quoted(outcome)} never happens in column {quoted(table.header[self._observed])}"
            remedy = f"It has {listed(filter(str.strip, seen), most=6)}. Name one of those, before the = in --outcomes."
            raise BayesError(found, remedy, table.name)

    def _stated(self, block: Block, outcomes: Coded) -> StatedRows | None:
        table, at = self._table, block.lines
        columns = [[*each.columns.values(), *each.leakage] for each in self.forecasters]
        stated = [np.array([table.doubles(block.numbers(i), at, i) for i in own]) for own in columns]
        happened = [self._happened(each, outcomes, at) for each in self.forecasters]
        absent = np.isnan(happened[0]) | np.any([np.isnan(each).all(axis=0) for each in stated], axis=0)
        weights = self._weights(block)
        rows = np.flatnonzero(~absent if weights is None else ~absent & (weights > 0))
        cases = rows + self._read
        self._read, self._used, self._skipped = (
            self._read + len(at),
            self._used + len(rows),
            self._skipped + int(absent.sum()),
        )
        if not len(rows):
            return None
        if len(rows) < len(at):
            stated, happened = [each[:, rows] for each in stated], [each[rows] for each in happened]
        for i, own in enumerate(columns):
            row_text = partial(_row_text, table, block, own, rows)
            if self._from_odds:
                stated[i] = _implied(stated[i], row_text)
                continue
            if len(own) == 1:
                stated[i] = np.vstack([stated[i], 1 - stated[i]])
                self._came_true |= {self.forecasters[i].name} if (happened[i] == 0).any() else set()
            self._rescaled += _validate(stated[i], row_text, table)
        groups = None
        if self._by is not None:
            cells = block.coded(self._by)
            names = [self._groups(cell, table.missing) for cell in cells.labels]
            groups = Coded(names, cells.codes[rows])
        weights = None if weights is None else weights[rows]
        return StatedRows(
            stated, [each.astype(int) for each in happened], block.line_numbers()[rows], cases, weights, groups
        )

    def _happened(self, forecaster: Forecaster, cells: Coded, lines: Sequence[int]) -> Array:
        """Each row's position among its outcomes, or NaN."""
        labels = Labels(forecaster.columns, "outcome")
        if len(forecaster.columns) > 1:
            return positions(cells, lines, labels, self._table)
        outcome, found = forecaster.outcomes[0], []
        numeric = label_number(outcome) is not None
        # N may be north, among several other outcomes.
        truth = truth_of(outcome) if numeric or len(outcome) > 1 else None
        for cell in cells.labels:
            plain = self._table.numerals.plain(cell)
            if labels.find(cell) or labels.find(plain) or (truth is not None and truth_of(plain) == truth):
                found.append(0.0)
            elif self._table.missing(cell, True):
                found.append(np.nan)
            elif (truth is not None and truth_of(plain) is not None) or (
                is_numeral(cell) if numeric else truth is None and any(map(str.isalnum, cell))
            ):
                found.append(1.0)
                self._all_else.setdefault(outcome, {}).setdefault(code_of(plain), plain)
            else:
                # It would pass for "anything else", though it may be a slip, or mean that the result is not in.
                error = BayesError(f"{quoted(cell.strip())} may or may not be {quoted(outcome)}", "Correct it.")
                raise self._table.unreadable(error, cell, lines[cells.first_row(cell)])
        return np.array(found)[cells.codes]

    def _weights(self, block: Block) -> Array | None:
        if self._counts is None:
            return None
        table, cells = self._table, block.coded(self._counts)
        # Here a mark may separate thousands, as it cannot in a probability.
        counts = [label_number(Numerals(table.reading.options.decimal).plain(cell)) for cell in cells.labels]
        values = np.array([np.nan if count is None else float(count) for count in counts])[cells.codes]
        remedy = "Write how many times the row was seen."
        return whole_numbers(values, table.header[self._counts], lambda row: table.place(block.lines[row]), remedy)


def _implied(odds: Array, row_text: RowText) -> Array:
    """The probabilities of decimal odds, with the margin removed in proportion."""
    book = (1 / odds).sum(axis=0)
    for case in np.flatnonzero(~((odds >= 1).all(axis=0) & (book > _LEAST_BOOK) & (book < _MOST_BOOK)))[:1].tolist():
        place, cells = row_text(case)
        typed = listed(f"{name} {cell or 'empty'}" for name, cell in cells.items())
        remedy = "Decimal odds are each 1 or more, such as 2.5, and their inverses add up to about 1."
        raise BayesError(f"{typed} are not the decimal odds of all the outcomes", remedy, place)
    return np.asarray(1 / odds / book)


def _row_text(table: DataTable, block: Block, numeric: list[int], rows: Array, case: int) -> tuple[str, dict[str, str]]:
    row = int(rows[case])
    return table.place(block.lines[row]), {table.header[i]: block.cells(i)[row].strip() for i in numeric}


def _validate(stated: Array, row_text: RowText, table: DataTable) -> int:
    """Rescale in place the rows that only rounding keeps from 1, and count them."""
    valid = (stated >= 0) & (stated <= 1)
    if not valid.all():
        case, outcome = np.argwhere(~valid.T)[0]
        place, cells = row_text(case)
        name, cell = list(cells.items())[outcome]
        found = f"in column {quoted(name)}, {quoted(cell) if cell else 'an empty cell'} is not a probability"
        raise BayesError(
            found, "Write a number from 0 to 1, or a percentage with its % sign. For odds, give --from-odds.", place
        )
    totals = stated.sum(axis=0)
    miss = np.abs(totals - 1) - 1e-12
    off = np.flatnonzero(miss > 0)
    # Rounding explains at least this much: every cell to the last place that any in the row uses.
    slack = np.zeros(len(off))
    for places in range(12, 2, -1):
        scaled = stated[:, off] * 10.0**places
        slack[(np.abs(scaled - np.rint(scaled)) < 1e-3).all(axis=0)] = len(stated) / 2 * 10.0**-places
    # Single precision, as machine-learning libraries write, leaves sums this far out however many digits are printed.
    for case in off[miss[off] > np.clip(slack, 1e-6, float(MOST_ROUNDING))]:
        place, cells = row_text(case)
        typed = rounding_slack([table.numerals.plain(cell) for cell in cells.values()])
        if miss[case] > min(typed, MOST_ROUNDING):
            raise BayesError(
                f"the probabilities of {listed(cells)} add up to {totals[case]:.12g}, not 1",
                "Correct them, or if these are not the outcomes' columns, name those with --outcomes.",
                place,
            )
    stated[:, off] /= totals[off]
    return len(off)
