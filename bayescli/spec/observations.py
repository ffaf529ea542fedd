"""What has been observed under a spec: one table, whether it was typed, counted or read from a file."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import compress
from math import nan
from typing import NamedTuple

from bayescli.lazy import Array, Positions, np
from bayescli.spec.numbers import number_text
from bayescli.spec.types import EVIDENCE, NO_RESULT, ExperimentName
from bayescli.spec.vectors import Same, Vector, as_list, codes_of, concatenated, firsts_and_codes, is_array, taken

# Columns that no predictor can be called: an observation's group, and whether time moves on after it.
GROUP, TICK = "=group", "=tick"


class Between:
    """A result known only to be above `low`, and at most `high`. `text` is how it is typed."""

    __slots__ = ("high", "low", "text")

    def __init__(self, low: float, high: float, text: str) -> None:
        self.low = low
        self.high = high
        self.text = text

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Between) and self.text == other.text

    def __hash__(self) -> int:
        return hash(self.text)

    def __str__(self) -> str:
        return self.text

    def __float__(self) -> float:
        """It is no one number."""
        return nan


# An outcome's label, a count, a measurement (a fraction only where no double reads back as typed), or a range.
Value = str | int | float | Fraction | Between

# How many distinct observations are spelt out in a name.
_NAMED = 12


class Observation(NamedTuple):
    experiment: ExperimentName
    outcome: Value

    def __str__(self) -> str:
        if self.experiment == NO_RESULT:
            return "(missing)"
        return f"{self.experiment}={value_text(self.outcome)}" if self.experiment else value_text(self.outcome)

    @property
    def is_evidence(self) -> bool:
        return self.experiment is EVIDENCE


def value_text(value: Value) -> str:
    return str(value) if isinstance(value, str | Between) else number_text(value)


def exact_value(value: Value) -> Fraction:
    assert not isinstance(value, Between)
    return Fraction(repr(value) if isinstance(value, float) else value)


class Observations:
    """A row for each observation, in order; or with `weight`, for each that was seen so many times, in no order.

    Short tables hold lists, so that a small problem needs no numpy. Long ones hold arrays.
    """

    def __init__(
        self,
        experiment: Vector,
        outcome: Vector,
        source: Vector,
        line: Vector,
        weight: Vector | None = None,
        columns: Mapping[str, Array] | None = None,
    ) -> None:
        self.experiment = experiment
        self.outcome = outcome
        # The file or option that each row came from, and its line there, or 0.
        self.source = source
        self.line = line
        self.weight = weight
        # Anything else that was recorded, such as predictors: doubles, or text.
        self.columns = columns or {}

    @classmethod
    def of(
        cls, rows: Sequence[Observation], source: str = "", line: Vector | None = None, weight: Vector | None = None
    ) -> "Observations":
        names = [row.experiment for row in rows]
        experiment = Same(names[0], len(rows)) if names and names.count(names[0]) == len(rows) else names
        lines = Same(0, len(rows)) if line is None else line
        return cls(experiment, [row.outcome for row in rows], Same(source, len(rows)), lines, weight)

    def __len__(self) -> int:
        return len(self.outcome)

    def __iter__(self) -> Iterator[Observation]:
        return map(Observation, as_list(self.experiment), as_list(self.outcome))

    def __str__(self) -> str:
        """The observation; or for several, their counts as they could be typed."""
        if len(self) == 1 and self.total <= 1:
            return self.label(0)
        counted = self.collapsed()
        if len(counted) > _NAMED or self.columns:
            return f"{self.total} observations"
        parts = counted.by_experiment().values()
        return ",".join(f"{row}={times}" for part in parts for row, times in zip(part, part.weights, strict=True))

    def label(self, row: int) -> str:
        """As it could be typed."""
        [observation], group = self.take([row]), f"{self.columns[GROUP][row]}=" if GROUP in self.columns else ""
        return f"{group}{observation}" + "".join(f"@{k}={value_text(v)}" for k, v in self.predictors(row).items())

    def predictors(self, row: int) -> dict[str, str | float]:
        """Those that its experiment does not name are empty or NaN, and are left out."""
        values = {name: column[row : row + 1].tolist()[0] for name, column in self.columns.items() if name[0] != "="}
        return {name: value for name, value in values.items() if value != "" and value == value}

    @property
    def has_predictors(self) -> bool:
        return any(name[0] != "=" for name in self.columns)

    def with_columns(self, columns: Mapping[str, Array]) -> "Observations":
        return Observations(self.experiment, self.outcome, self.source, self.line, self.weight, columns)

    def with_weights(self, weight: Array) -> "Observations":
        """A row that was seen no times is no row."""
        return Observations(self.experiment, self.outcome, self.source, self.line, weight, self.columns).take(
            weight > 0
        )

    @cached_property
    def ranged(self) -> list[int]:
        """The rows whose outcome is a range."""
        if (is_array(self.outcome) and self.outcome.dtype != object) or Between not in set(map(type, self.outcome)):
            return []
        return [row for row, outcome in enumerate(self.outcome) if isinstance(outcome, Between)]

    def points_and_ranges(self) -> "list[Observations]":
        """Apart, and without any that is empty."""
        if len(self.ranged) in (0, len(self)):
            return [self]
        return [self.take(np.setdiff1d(np.arange(len(self)), self.ranged)), self.take(self.ranged)]

    @property
    def weights(self) -> list[int]:
        return [1] * len(self) if self.weight is None else as_list(self.weight)

    @cached_property
    def total(self) -> int:
        """How many observations the rows stand for."""
        return len(self) if self.weight is None else sum(self.weights)

    @property
    def lone(self) -> Observation | None:
        return next(compress(self, self.weights)) if self.total == 1 else None

    def place(self, row: int) -> str:
        return f"{self.source[row]}:{self.line[row]}" if self.line[row] else str(self.source[row])

    @property
    def origin(self) -> str:
        """The place of the table as a whole."""
        return self.place(0) if self.total == 1 else str(self.source[0])

    def doubles(self) -> tuple[Array, Array]:
        """The outcomes, which must be numbers, and their weights."""
        weights = np.ones(len(self)) if self.weight is None else np.asarray(self.weight, float)
        return np.asarray(self.outcome, float), weights

    def take(self, rows: Positions) -> "Observations":
        """`rows` is a slice, positions, or a mask."""
        rows = np.flatnonzero(rows) if is_array(rows) and rows.dtype == bool else rows
        vectors = (taken(vector, rows) for vector in (self.experiment, self.outcome, self.source, self.line))
        experiment, outcome, source, line = vectors
        weight = None if self.weight is None else taken(self.weight, rows)
        columns = {name: column[rows] for name, column in self.columns.items()}
        return Observations(experiment, outcome, source, line, weight, columns)

    def by_experiment(self) -> "dict[ExperimentName, Observations]":
        if isinstance(self.experiment, Same):
            return {self.experiment[0]: self} if len(self) else {}
        return {name: self.take(rows) for name, rows in self.rows_by_experiment().items()}

    def rows_by_experiment(self) -> dict[ExperimentName, list[int]]:
        rows: dict[ExperimentName, list[int]] = {}
        for row, name in enumerate(as_list(self.experiment)):
            rows.setdefault(name, []).append(row)
        return rows

    @cached_property
    def distinct(self) -> "tuple[Observations, Vector]":
        """The first of each set of equal rows, and for every row which of those it equals."""
        keys = [self.outcome, *([] if isinstance(self.experiment, Same) else [self.experiment]), *self.columns.values()]
        if len(keys) == 1 and is_array(self.outcome) and self.outcome.dtype != object:
            _, firsts, codes = np.unique(self.outcome, return_index=True, return_inverse=True)
            return self.take(firsts), codes
        if self.columns:
            firsts, codes = firsts_and_codes([codes_of(key) for key in keys])
            return self.take(firsts), codes
        rows = as_list(keys[0]) if len(keys) == 1 else list(zip(*map(as_list, keys), strict=True))
        order = {row: code for code, row in enumerate(dict.fromkeys(rows))}
        first = dict(zip(reversed(rows), range(len(rows) - 1, -1, -1), strict=True))
        return self.take([first[row] for row in order]), list(map(order.__getitem__, rows))

    def collapsed(self) -> "Observations":
        """Equal rows as one, with their number as its weight. Each keeps the place of the first.

        Where time moves on between rows, their order matters, and they stay as they are.
        """
        if isinstance(self, _Collapsed) or TICK in self.columns:
            return self
        rows, codes = self.distinct
        weight: Vector = [0] * len(rows)
        if is_array(codes):
            weight = np.zeros(len(rows), np.int64)
            np.add.at(weight, codes, 1 if self.weight is None else self.weight)
        else:
            for code, times in zip(codes, self.weights, strict=True):
                weight[code] += times
        return _Collapsed(rows.experiment, rows.outcome, rows.source, rows.line, weight, rows.columns)


class _Collapsed(Observations):
    """Known to have no two rows alike."""


NOTHING = Observations.of([])


def joined(parts: Iterable[Observations]) -> Observations:
    tables = [part for part in parts if len(part)]
    if len(tables) < 2:
        return tables[0] if tables else NOTHING
    weight = None
    if any(table.weight is not None for table in tables):
        weight = concatenated([table.weights if table.weight is None else table.weight for table in tables])
    return Observations(
        concatenated([table.experiment for table in tables]),
        concatenated([table.outcome for table in tables]),
        concatenated([table.source for table in tables]),
        concatenated([table.line for table in tables]),
        weight,
        {name: concatenated([table.columns[name] for table in tables]) for name in tables[0].columns},
    )


def tallied(parts: Iterable[Observations]) -> Observations:
    """All of these, collapsed as they come, so that memory follows the distinct rows."""
    held: list[Observations] = []
    rows, room = 0, 100_000
    for part in parts:
        held.append(part)
        rows += len(part)
        if rows > room:
            held = [joined(held).collapsed()]
            rows = len(held[0])
            room = max(room, 3 * rows)
    return joined(held).collapsed()
