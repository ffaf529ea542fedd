"""Rows of predictors and outcomes: for training, for testing, and as cases to predict."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from bayescli.data.blocks import Block, Coded, Layout, NotANumber
from bayescli.data.numerals import Numerals, is_missing
from bayescli.data.table import naming, open_table
from bayescli.data.text import Reading
from bayescli.data.vocabulary import check_on_scale
from bayescli.errors import BayesError, Note, counted, listed, quoted
from bayescli.lazy import Array, np
from bayescli.spec.labels import Labels
from bayescli.spec.numbers import label_number, number_text
from bayescli.spec.observed import Rows
from bayescli.spec.types import RegressionSpec, Scale


class FileRows(NamedTuple):
    rows: Rows
    skipped: int
    layout: Layout
    # Kept for cases alone, whose other columns are printed again.
    blocks: list[Block]


def read_rows(
    path: str, reading: Reading, spec: RegressionSpec, is_text: dict[str, bool], with_outcome: bool = True
) -> FileRows:
    """`is_text` says which predictors are categories; those it leaves out are settled here, and added."""
    names = [*spec.predictors, *([spec.outcome] if with_outcome else [])]
    layout, blocks = open_table(path, reading, naming(names))
    index = {name: layout.index(name) for name in names}
    words = Labels(spec.scale.labels, "level") if spec.scale and not spec.scale.edges else None
    parts: dict[str, list[Array]] = {name: [] for name in names}
    lines, kept = [], []
    for block in blocks:
        if unsettled := [name for name in spec.predictors if name not in is_text]:
            if not block.first_cells(0, 1):
                continue
            for name in unsettled:
                is_text[name] = name in spec.categories or _mostly_text(
                    block.first_cells(index[name], 200), layout.numerals
                )
        text = [name for name in names if is_text.get(name, words is not None)]
        numeric = [name for name in names if name not in text]
        try:
            numbers, cells, at = block.read([index[name] for name in numeric], [index[name] for name in text])
        except NotANumber as error:
            error.remedy += " A predictor that holds categories can be listed under categories." * with_outcome
            raise
        for name, values in zip(numeric, numbers, strict=True):
            parts[name].append(values)
        for name, column in zip(text, cells, strict=True):
            of_levels = words if name == spec.outcome else None
            parts[name].append(positions(column, of_levels, block) if of_levels else _stripped(column))
        lines.append(np.arange(at.start, at.stop) if isinstance(at, range) else np.array(at, int))
        if not with_outcome:
            kept.append(block)
    columns = {name: np.concatenate(parts.pop(name) or [np.empty(0)]) for name in names}
    line = np.concatenate(lines or [np.empty(0, int)])
    complete = np.ones(len(line), bool)
    for values in columns.values():
        complete &= values != "" if values.dtype == object else ~np.isnan(values)
    outcome = columns.pop(spec.outcome) if with_outcome else np.zeros(len(line))
    rows = Rows(columns, outcome, outcome, (layout.name,), np.zeros(len(line), np.int16), line)
    if skipped := len(line) - int(complete.sum()):
        where = listed(map(str, line[~complete][:7].tolist()[:6])) + (" and others" if skipped > 6 else "")
        reading.note(f"{layout.name}: skipped {counted(skipped, 'row')} with a missing value (line {where})")
        rows = rows.take(complete)
    if not rows.size:
        raise BayesError("there are no complete rows here", f"Each needs {listed(names)}.", layout.name)
    if with_outcome and spec.scale:
        rows = rows._replace(level=rows.outcome.astype(int) if words else _levels(rows, spec, spec.scale, reading.note))
    return FileRows(rows, skipped, layout, kept)


def _mostly_text(cells: list[str], numerals: Numerals) -> bool:
    """By majority, so that one typo is an error and does not turn numbers into categories."""
    present = Counter(cell for cell in cells if not is_missing(cell))
    numbers = 0
    for cell, times in present.items():
        try:
            numbers += times * (numerals.read(cell) is not None)
        except BayesError:
            numbers += times
    return numbers * 2 < present.total()


def _stripped(column: Coded) -> Array:
    return np.array([cell.strip() for cell in column.labels], object)[column.codes]


def positions(column: Coded, labels: Labels, block: Block) -> Array:
    """Each cell's position among the labels, or NaN for a missing one."""
    numeric = all(label_number(label) is not None for label in labels.labels)
    order = {label: float(i) for i, label in enumerate(labels.labels)}
    found = []
    for code, cell in enumerate(column.labels):
        try:
            missing = is_missing(cell) if numeric else not cell.strip()
            label = None if missing else labels.find(cell) or labels.require(block.layout.numerals.plain(cell))
        except BayesError as error:
            raise error.at(block.place(int(np.argmax(column.codes == code)))) from None
        found.append(np.nan if label is None else order[label])
    return np.array(found, float)[column.codes]


def _levels(rows: Rows, spec: RegressionSpec, scale: Scale, note: Note) -> Array:
    for row in np.flatnonzero((rows.outcome < scale.reach[0]) | (rows.outcome > scale.reach[1]))[:1]:
        try:
            check_on_scale(float(rows.outcome[row]), scale)
        except BayesError as error:
            error.found = f"in column {quoted(spec.outcome)}, {error.found}"
            raise error.at(rows.place(row)) from None
    return levels_of(rows.outcome, scale, rows.place, note)


def levels_of(values: Array, scale: Scale, place: Callable[[int], str], note: Note) -> Array:
    """The position of each value, with a note of those just past an end."""
    past = np.flatnonzero((values < scale.edges[0]) | (values > scale.edges[-1]))
    if len(past):
        more = f" (as do {len(past) - 1:,} more)" if len(past) > 1 else ""
        value = number_text(float(values[past[0]]))
        note(f"{place(int(past[0]))}: {value} is just past the end of the scale, and counts as the end{more}")
    return scale.position(values)


def joined(parts: Sequence[Rows]) -> Rows:
    if len(parts) == 1:
        return parts[0]
    return Rows(
        {name: np.concatenate([part.predictors[name] for part in parts]) for name in parts[0].predictors},
        np.concatenate([part.outcome for part in parts]),
        np.concatenate([part.level for part in parts]),
        tuple(part.files[0] for part in parts),
        np.concatenate([part.file + i for i, part in enumerate(parts)]),
        np.concatenate([part.line for part in parts]),
    )
