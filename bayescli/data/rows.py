"""Rows of predictors and outcomes: for training, for testing, and as cases to predict."""

from collections.abc import Sequence
from typing import NamedTuple

from bayescli import limits
from bayescli.data.blocks import Block, Coded, Numbers
from bayescli.data.categories import GroupNames
from bayescli.data.count_tables import CountColumn, refuse_frequency_table, whole_numbers
from bayescli.data.files import Origin
from bayescli.data.layout import DataTable, NotANumber
from bayescli.data.numerals import is_numeral
from bayescli.data.predictor_columns import columns_named
from bayescli.data.reading import Reading
from bayescli.data.table import open_columns
from bayescli.data.vocabulary import check_on_scale
from bayescli.errors import BayesError, Note, counted, listed, quoted
from bayescli.lazy import Array, np
from bayescli.spec.labels import Labels
from bayescli.spec.numbers import label_number, number_text
from bayescli.spec.observations import GROUP, Observations
from bayescli.spec.regression import possible_columns, with_two_levels
from bayescli.spec.types import UNNAMED, RegressionSpec, Scale
from bayescli.spec.vectors import Same

# A column with more distinct numbers than this holds numbers, whatever else is in it.
_MANY_NUMBERS = 1000


class FileRows(NamedTuple):
    rows: Observations
    skipped: int
    table: DataTable
    # Kept for cases alone, whose other columns are printed again.
    blocks: list[Block]


class _WholeColumn:
    """One column's parts. They stay text until the whole file has shown what they are."""

    def __init__(self, table: DataTable, name: str, is_text: bool | None) -> None:
        self.table = table
        self.position = table.index(name)
        self.is_text = is_text
        self.parts: list[tuple[Coded | Numbers, Sequence[int]]] = []

    def add(self, block: Block) -> None:
        numbers = block.plain_numbers(self.position) if self.position in self.table.numeric else None
        if numbers and self.is_text is None and len(np.unique(numbers.doubles)) > _MANY_NUMBERS + 1:
            self.is_text = False
        if numbers and self.is_text is False:
            self.table.learn(numbers, block.lines)
            self.parts.append((numbers, block.lines))
        else:
            cells = block.coded(self.position)
            if self.is_text is None and len(cells.labels) > _MANY_NUMBERS and _holds_many_numbers(cells.labels):
                self.is_text = False
            self.parts.append((cells, block.lines))

    def settle(self) -> bool:
        """Whether it is text: by most rows and by most distinct cells, so that a stray word is an error."""
        if self.is_text is None:
            rows: dict[str, int] = {}
            for part, _ in self.parts:
                assert isinstance(part, Coded)
                for cell, times in zip(part.labels, np.bincount(part.codes).tolist(), strict=True):
                    rows[cell] = rows.get(cell, 0) + times
            present = {cell: n for cell, n in rows.items() if not self.table.missing(cell, True)}
            numerals = [n for cell, n in present.items() if is_numeral(cell)]
            few = len(numerals) <= _MANY_NUMBERS and 2 * len(numerals) <= len(present)
            self.is_text = few and 2 * sum(numerals) < sum(present.values())
        for i, (part, lines) in enumerate(self.parts):
            if isinstance(part, Coded) and not self.is_text:
                numbers = Numbers.unread(part)
                self.table.learn(numbers, lines)
                self.parts[i] = numbers, lines
        return self.is_text

    def values(self, levels: Labels | None, as_typed: bool) -> Array:
        """Doubles with NaN where missing, or text that is empty where missing."""
        arrays = []
        for part, lines in self.parts:
            if isinstance(part, Numbers):
                arrays.append(self.table.doubles(part, lines, self.position))
            elif levels:
                found = np.nan_to_num(positions(part, lines, levels, self.table), nan=-1).astype(int)
                arrays.append(np.array([*levels.labels, ""], object)[found])
            else:
                arrays.append(self._categories(part, as_typed))
        self.parts.clear()
        return np.concatenate(arrays or [np.empty(0)])

    def groups(self) -> Array:
        names, arrays = GroupNames(), [np.empty(0, object)]
        for cells, _ in self.parts:
            assert isinstance(cells, Coded)
            arrays.append(np.array([names(cell, self.table.missing) for cell in cells.labels], object)[cells.codes])
        return np.concatenate(arrays)

    def _categories(self, part: Coded, as_typed: bool) -> Array:
        cells = ["" if self.table.missing(cell, False, as_typed) else cell.strip() for cell in part.labels]
        if not as_typed and "NA" in map(str.strip, part.labels):
            name = quoted(self.table.header[self.position])
            remedy = "if it is a category, list the column under categories"
            self.table.reading.note(f"{self.table.name}: in column {name}, took NA as missing; {remedy}")
        return np.array(cells, object)[part.codes]


def _holds_many_numbers(cells: list[str]) -> bool:
    return sum(map(is_numeral, cells[: 2 * _MANY_NUMBERS])) > _MANY_NUMBERS


def read_rows(
    path: Origin,
    reading: Reading,
    spec: RegressionSpec,
    is_text: dict[str, bool],
    counts: CountColumn | None,
    by: str | None = None,
) -> FileRows:
    """`is_text` has the columns that predictors name, and which are categories. If it is empty they are settled here.

    Rows have an outcome, and may have counts. With None for `counts` they are cases, which have neither.
    """
    own = [] if counts is None else [spec.outcome, *filter(None, [counts.name, by])]
    table = open_columns(path, reading, [*(is_text or possible_columns(spec.predictors)), *own])
    if table.is_empty:
        raise BayesError("there are no rows in it", "Check what wrote it.", table.name)
    known: dict[str, bool | None] = dict(is_text) or columns_named(spec, table)
    predictors, as_typed = list(known), spec.file_options.categories
    count_column = counts and counts.found_in(table, [*predictors, spec.outcome])
    if counts is not None:
        known[spec.outcome] = not (spec.scale.edges if spec.scale else spec.gives_number)
    if count_column:
        known[count_column] = False
    whole = {name: _WholeColumn(table, name, text) for name, text in known.items()}
    groups = [] if by is None else [_WholeColumn(table, by, True)]
    table.used = list(dict.fromkeys(column.position for column in (*whole.values(), *groups)))
    table.numeric = [column.position for column in whole.values() if not column.is_text]
    lines, kept = [], []
    for block in table.blocks:
        for column in (*whole.values(), *groups):
            column.add(block)
        table.numeric = [column.position for column in whole.values() if column.is_text is False]
        lines.append(block.line_numbers())
        if counts is None or len(lines) == 1:
            kept.append(block)

    settled = {name: column.settle() for name, column in whole.items()}
    is_text.update((name, settled[name]) for name in predictors)
    if table.numerals.doubt:
        raise table.numerals.doubt
    if counts is not None and counts.name is None and not counts.said_none and len(lines) == 1:
        refuse_frequency_table(table, kept[0], whole[spec.outcome].position)
    if counts is not None and settled[spec.outcome]:
        spec = _with_levels(spec, whole[spec.outcome])
    words = Labels(spec.scale.labels, "level") if spec.scale and not spec.scale.edges else None
    columns = {}
    for name, column in whole.items():
        try:
            columns[name] = column.values(words if name == spec.outcome else None, name in as_typed)
        except NotANumber as error:
            if counts is not None and known[name] is None:
                error.remedy += " If the column holds categories, list it under categories."
            raise
        if not settled[name]:
            table.refuse_totals(column.position, float(np.nansum(columns[name])))
    if groups:
        columns[GROUP] = groups[0].groups()
    rows, skipped = _complete(columns, np.concatenate(lines or [np.empty(0, int)]), spec.outcome, table)
    if count_column:
        rows = _weighted(rows, count_column)
    if counts is not None and spec.model.predicts == "counts":
        whole_numbers(rows.outcome, spec.outcome, rows.place, "Correct it. For rates, give the counts and an exposure.")
    if counts is not None and spec.scale and spec.scale.edges:
        check_scale(rows, spec.outcome, spec.scale, reading.note)
    return FileRows(rows, skipped, table, kept if counts is None else [])


def _with_levels(spec: RegressionSpec, outcome: _WholeColumn) -> RegressionSpec:
    for cells, lines in outcome.parts:
        assert isinstance(cells, Coded)
        for cell in cells.labels:
            if not outcome.table.missing(cell, True):
                try:
                    return with_two_levels(spec, cell)
                except BayesError as error:
                    raise outcome.table.unreadable(error, cell, lines[cells.first_row(cell)]) from None
    return with_two_levels(spec, "0")


def _weighted(rows: Observations, column: str) -> Observations:
    columns = dict(rows.columns)
    weight = whole_numbers(columns.pop(column), column, rows.place, "Write how many times the row was seen.")
    if not 0 < weight.sum() <= limits.COUNT:
        found = f"the counts in column {quoted(column)} add up to {number_text(float(weight.sum()))}"
        raise BayesError(found, "They must come to at least 1, and at most 1e15.", rows.origin)
    return rows.with_columns(columns).with_weights(weight.astype(np.int64))


def read_predictors(path: Origin, reading: Reading, is_text: dict[str, bool]) -> Observations:
    """Cases that are only values of these columns."""
    table = open_columns(path, reading, list(is_text))
    if table.is_empty:
        raise BayesError("there are no rows in it", "Check what wrote it.", table.name)
    whole = {name: _WholeColumn(table, name, text) for name, text in is_text.items()}
    table.used, lines = [column.position for column in whole.values()], [np.empty(0, int)]
    for block in table.blocks:
        lines.append(block.line_numbers())
        for column in whole.values():
            column.add(block)
    for column in whole.values():
        column.settle()
    if table.numerals.doubt:
        raise table.numerals.doubt
    return _complete(
        {name: each.values(None, False) for name, each in whole.items()}, np.concatenate(lines), "", table
    )[0]


def _complete(columns: dict[str, Array], line: Array, outcome_name: str, table: DataTable) -> tuple[Observations, int]:
    """The rows that lack no value, and how many do."""
    names, complete = list(columns), np.ones(len(line), bool)
    for values in columns.values():
        complete &= values != "" if values.dtype == object else ~np.isnan(values)
    outcome = columns.pop(outcome_name, np.zeros(len(line)))
    rows = Observations(Same(UNNAMED, len(line)), outcome, Same(table.name, len(line)), line, None, columns)
    if skipped := len(line) - int(complete.sum()):
        where = listed(map(str, line[~complete][:6].tolist())) + (" and others" if skipped > 6 else "")
        table.reading.note(f"{table.name}: skipped {counted(skipped, 'row')} with a missing value (line {where})")
        rows = rows.take(complete)
    if not len(rows):
        raise BayesError("there are no complete rows here", f"Each needs {listed(names)}.", table.name)
    return rows, skipped


def positions(column: Coded, lines: Sequence[int], labels: Labels, table: DataTable) -> Array:
    """Each cell's position among the labels, or NaN for a missing one."""
    numeric = all(label_number(label) is not None for label in labels.labels)
    order = {label: float(i) for i, label in enumerate(labels.labels)}
    found = []
    for cell in column.labels:
        try:
            if table.missing(cell, numeric, cell.strip() == "NA" and labels.find("NA") is not None):
                found.append(np.nan)
            else:
                found.append(order[labels.find(cell) or table.numerals.label(cell, labels) or labels.require(cell)])
        except BayesError as error:
            raise table.unreadable(error, cell, lines[column.first_row(cell)]) from None
    return np.array(found, float)[column.codes]


def check_scale(rows: Observations, column: str, scale: Scale, note: Note) -> None:
    for row in np.flatnonzero((rows.outcome < scale.reach[0]) | (rows.outcome > scale.reach[1]))[:1]:
        try:
            check_on_scale(float(rows.outcome[row]), scale)
        except BayesError as error:
            error.found = f"in column {quoted(column)}, {error.found}"
            raise error.at(rows.place(row)) from None
    note_past_the_end(rows, scale, note)


def note_past_the_end(seen: Observations, scale: Scale, note: Note) -> None:
    values, _ = seen.doubles()
    past = np.flatnonzero((values < scale.edges[0]) | (values > scale.edges[-1]))
    if len(past):
        more = f" (as do {len(past) - 1:,} more)" if len(past) > 1 else ""
        value = number_text(float(values[past[0]]))
        note(f"{seen.place(int(past[0]))}: {value} is just past the end of the scale, and counts as the end{more}")
