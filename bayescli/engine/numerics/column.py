"""A column of a Bayes table. It is exact while that is cheap, and turns into logarithms when it is not."""

import math
from collections.abc import Iterable, Sequence
from decimal import Context, Decimal, localcontext
from fractions import Fraction
from functools import cached_property
from itertools import accumulate
from operator import mul

from bayescli.engine.numerics.probability import Log, Probability, as_double, log_of, log_ratio, near_one, share
from bayescli.errors import BayesError
from bayescli.families.functions import log_rest
from bayescli.lazy import Array, Positions, np

EXACT_ROWS = 2500
# Long columns are worked through in slices that stay in the processor's cache.
SLICE = 1 << 15
# A slice whose logarithms are all this far below a sum cannot reach its last digit.
NEGLIGIBLE = 48


def _affordable(bits: int, rows: int) -> bool:
    return bits <= 6000 and (bits + 64) * rows <= 6_000_000


class ExactColumn:
    """Fractions over one denominator."""

    def __init__(self, numerators: Sequence[int], denominator: int) -> None:
        self.numerators = numerators
        self.denominator = denominator

    def __len__(self) -> int:
        return len(self.numerators)

    def __getitem__(self, row: int) -> Probability:
        return Fraction(self.numerators[row], self.denominator)

    def __mul__(self, other: "Column") -> "Column":
        if isinstance(other, ExactColumn) and _affordable(self.bits + other.bits, len(self)):
            products = list(map(mul, self.numerators, other.numerators))
            return ExactColumn(products, self.denominator * other.denominator)
        return self.in_logs * other

    def total(self) -> Probability:
        return Fraction(sum(self.numerators), self.denominator)

    def normalised(self) -> "Column":
        common = math.gcd(*self.numerators)
        reduced = [n // common for n in self.numerators]
        return ExactColumn(reduced, sum(reduced))

    def take(self, rows: Sequence[int] | Array) -> "Column":
        return ExactColumn([self.numerators[i] for i in rows], self.denominator)

    def without(self, rows: Sequence[int] | Array) -> "Column":
        dropped = set(rows)
        return self.take([i for i in range(len(self)) if i not in dropped])

    def complement(self) -> "Column":
        return ExactColumn([self.denominator - n for n in self.numerators], self.denominator)

    def totals_onward(self) -> "Column":
        return ExactColumn(list(accumulate(reversed(self.numerators)))[::-1], self.denominator)

    def largest(self, count: int) -> list[int]:
        """The rows of the `count` greatest values, in the column's order."""
        return sorted(sorted(range(len(self)), key=lambda i: -self.numerators[i])[:count])

    def possible(self) -> int:
        return sum(map(bool, self.numerators))

    def doubles(self) -> list[float]:
        try:
            return [top / self.denominator for top in self.numerators]
        except OverflowError:
            return [as_double(self[row]) for row in range(len(self))]

    def log_doubles(self) -> list[float]:
        return [log_ratio(n, self.denominator) for n in self.numerators]

    @property
    def logs(self) -> Array:
        return self.in_logs.logs

    @cached_property
    def bits(self) -> int:
        return max(self.denominator, max(self.numerators, default=0)).bit_length()

    @cached_property
    def in_logs(self) -> "LogColumn":
        top = max(self.numerators) or 1
        return LogColumn(np.array([log_ratio(n, top) for n in self.numerators]), log_ratio(top, self.denominator))


class LogColumn:
    """exp(shift + relative). What the rows share stays in `shift`, where it cannot swamp their differences."""

    def __init__(self, relative: Array, shift: float = 0.0, blur: float = 0.0) -> None:
        self.relative = relative
        self.shift = shift
        # How much of their differences was already lost to rounding before the shift was taken out.
        self.blur = blur

    def __len__(self) -> int:
        return len(self.relative)

    def __getitem__(self, row: int) -> Probability:
        value = Log(self.relative[row] + self.shift)
        if near_one(value) and near_one(self.total()) and self.possible() > 1:
            return share(value, True)
        return value

    def __mul__(self, other: "Column") -> "Column":
        other = other.in_logs
        return LogColumn(self.relative + other.relative, self.shift + other.shift, self.blur + other.blur)

    def total(self) -> Probability:
        return Log(self.shift + self._sum[0] + self._sum[1])

    def normalised(self) -> "Column":
        top, excess = self._sum
        normalised = LogColumn(self.relative - top if top else self.relative, -excess)
        normalised._sum = 0.0, excess
        return normalised

    def take(self, rows: Positions) -> "Column":
        return LogColumn(self.relative[rows], self.shift)

    def without(self, rows: Sequence[int] | Array) -> "Column":
        return LogColumn(np.delete(self.relative, rows), self.shift)

    def complement(self) -> "Column":
        return LogColumn(log_rest(self.logs))

    def totals_onward(self) -> "Column":
        return LogColumn(np.minimum(np.logaddexp.accumulate(self.logs[::-1])[::-1], 0))

    def largest(self, count: int) -> list[int]:
        if count >= len(self):
            return list(range(len(self)))
        # Rounded, so that values which are equal as fractions tie here too.
        values = np.round(self.relative, 11)
        least = np.partition(values, -count)[-count]
        above = np.flatnonzero(values > least)
        return sorted([*above.tolist(), *np.flatnonzero(values == least)[: count - len(above)].tolist()])

    def possible(self) -> int:
        return int(np.count_nonzero(self.relative > -math.inf))

    def doubles(self) -> list[float]:
        return list(np.exp(self.logs).tolist())

    def log_doubles(self) -> list[float]:
        return list(self.logs.tolist())

    @property
    def logs(self) -> Array:
        return self.relative + self.shift if self.shift else self.relative

    @property
    def in_logs(self) -> "LogColumn":
        return self

    @cached_property
    def _sum(self) -> tuple[float, float]:
        """The log of the total in two parts: of the greatest row, and of the total over that."""
        if not len(self) or not np.isfinite(top := self.relative[row := int(np.argmax(self.relative))]):
            return (float(top) if len(self) else -math.inf), 0.0
        sides = (self.relative[:row], self.relative[row + 1 :])
        parts = [side[start : start + SLICE] for side in sides for start in range(0, len(side), SLICE)]
        peaks = [part.max() for part in parts]
        least = max(peaks, default=0) - NEGLIGIBLE
        others = sum(np.exp(part - top).sum() for part, peak in zip(parts, peaks, strict=True) if peak >= least)
        return float(top), math.log1p(others)


Column = ExactColumn | LogColumn


def column_of(values: Sequence[Probability]) -> Column:
    fractions = [value.as_integer_ratio() for value in values if not isinstance(value, Log)]
    if len(fractions) == len(values):
        common = 1
        for denominator in {denominator for _, denominator in fractions}:
            common = math.lcm(common, denominator)
            if not _affordable(common.bit_length(), len(values)):
                break
        else:
            return ExactColumn([top * (common // bottom) for top, bottom in fractions], common)
    return LogColumn(np.array([log_of(value) for value in values]))


def summed(columns: Sequence[Column], size: int) -> Column:
    """Row by row."""
    exact = [column for column in columns if isinstance(column, ExactColumn)]
    if len(exact) < len(columns):
        return LogColumn(np.logaddexp.reduce([column.logs for column in columns]))
    common = math.lcm(*(column.denominator for column in exact))
    scaled = ([top * (common // column.denominator) for top in column.numerators] for column in exact)
    return ExactColumn(list(map(sum, zip([0] * size, *scaled, strict=True))), common)


def probability_of(distribution: Column, rows: Sequence[int] | Array) -> Probability:
    """Of any of these rows."""
    total = distribution.take(rows).total()
    return share(total, distribution.without(rows).possible() > 0) if near_one(total) else total


def from_logs(logs: Array) -> LogColumn:
    """Takes over the array."""
    top = float(np.max(logs))
    if not math.isfinite(top):
        return LogColumn(logs)
    logs -= top
    return LogColumn(logs, top, abs(top) * 2e-16)


def check_resolved(logs: Array, blur: float) -> None:
    """Refuse a posterior that rounding may have decided."""
    if blur > 1e-5 and np.count_nonzero(logs > logs.max() - 50 - 10 * blur) > 1:
        raise BayesError(
            "these data are so improbable under every hypothesis that rounding would decide between them",
            "Check their units and the model's spread. For more than 1e10 observations, use a closed form.",
        )


def product(factors: Iterable[tuple[Column, int]]) -> Column:
    """The columns multiplied together, each to a power: the likelihood of counts."""
    powers = [(column, n) for column, n in factors if n]
    if len(powers) == 1 and powers[0][1] == 1:
        return powers[0][0]
    rows = len(powers[0][0])
    exact = [(column, n) for column, n in powers if isinstance(column, ExactColumn)]
    if len(exact) == len(powers):
        if _affordable(sum(column.bits * n for column, n in exact), rows):
            numerators = [math.prod(column.numerators[i] ** n for column, n in exact) for i in range(rows)]
            return ExactColumn(numerators, math.prod(column.denominator**n for column, n in exact))
        if sum(n for _, n in exact) > 10_000 and rows * len(exact) <= 4000:
            return _precise_product(exact, rows)
    logs = np.empty(rows)
    for start in range(0, rows, SLICE):
        part = slice(start, start + SLICE)
        logs[part] = sum(float(n) * column.in_logs.take(part).logs for column, n in powers)
    return from_logs(logs)


def _precise_product(powers: list[tuple[ExactColumn, int]], rows: int) -> LogColumn:
    """A billion times a double's logarithm has only seven good decimals, so take the logarithms to 34."""
    with localcontext(Context(prec=34)):
        logs = [
            sum((n * (Decimal(column.numerators[i]) / column.denominator).ln() for column, n in powers), Decimal(0))
            for i in range(rows)
        ]
        top = max(logs) if max(logs).is_finite() else Decimal(0)
        return LogColumn(np.array([float(log - top) for log in logs]), float(top))


def expectation(probabilities: Column, values: Sequence[Fraction] | Array) -> Fraction | float:
    """Values are signed, so this reads the probabilities out of the column."""
    if isinstance(probabilities, ExactColumn) and isinstance(values, Sequence):
        common = math.lcm(*(value.denominator for value in values))
        tops = (value.numerator * (common // value.denominator) for value in values)
        return Fraction(sum(map(mul, tops, probabilities.numerators)), common * probabilities.denominator)
    return weighted_sum(np.exp(probabilities.logs), np.asarray(values, float))


def weighted_sum(weights: Array, values: Array) -> float:
    """0 where the terms cancel to within their rounding, as they do exactly in fractions."""
    total = float(weights @ values)
    return 0.0 if abs(total) < 1e-13 * float(weights @ np.abs(values)) < math.inf else total


def largest_terms(column: Column) -> list[int]:
    """The rows to write out in a sum: all of a short one, or the greatest three."""
    return column.largest(len(column) if len(column) <= 5 else 3)


def pick(probabilities: Column, random: "np.random.Generator") -> int:
    """One row, at random."""
    sums = np.cumsum(np.exp(probabilities.logs))
    return int(np.searchsorted(sums, random.random() * sums[-1], side="right"))
