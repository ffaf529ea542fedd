"""What has been observed under a spec: data, tallies of them, and rows of a table."""

from collections import Counter
from fractions import Fraction
from typing import NamedTuple

from bayescli.lazy import Array
from bayescli.spec.numbers import number_text

# An outcome's label, a count, or a measurement (a fraction only where no double reads back as typed).
Value = str | int | float | Fraction
# How often each value was seen, by experiment.
Tally = dict[str | None, Counter[Value]]


class Datum(NamedTuple):
    """`experiment` is empty for a spec's one unnamed experiment, and None for `evidence`."""

    experiment: str | None
    value: Value

    def __str__(self) -> str:
        return f"{self.experiment}={value_text(self.value)}" if self.experiment else value_text(self.value)


def value_text(value: Value) -> str:
    return value if isinstance(value, str) else number_text(value)


def exact_value(value: Value) -> Fraction:
    return Fraction(repr(value) if isinstance(value, float) else value)


def size_of(tally: Tally) -> int:
    return sum(counts.total() for counts in tally.values())


def add_to(tally: Tally, datum: Datum, times: int = 1) -> None:
    if times:
        if datum.experiment not in tally:
            tally[datum.experiment] = Counter()
        tally[datum.experiment][datum.value] += times


def tally_of(*data: Datum) -> Tally:
    tally: Tally = {}
    for datum, times in Counter(data).items():
        add_to(tally, datum, times)
    return tally


class Rows(NamedTuple):
    """Complete rows of a table: an array of doubles or of text for each predictor."""

    predictors: dict[str, Array]
    # The outcome as recorded (a word as its position among the levels), and the level it belongs to.
    outcome: Array
    level: Array
    files: tuple[str, ...]
    file: Array
    line: Array

    @property
    def size(self) -> int:
        return len(self.line)

    def place(self, row: int) -> str:
        name = self.files[self.file[row]]
        return f"{name}:{self.line[row]}" if self.line[row] else name

    def take(self, rows: Array) -> "Rows":
        return Rows(
            {name: column[rows] for name, column in self.predictors.items()},
            self.outcome[rows],
            self.level[rows],
            self.files,
            self.file[rows],
            self.line[rows],
        )
