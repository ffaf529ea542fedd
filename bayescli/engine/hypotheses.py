"""The hypotheses of a model, named or on a grid."""

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cached_property

from bayescli import limits
from bayescli.engine.numerics.column import EXACT_ROWS
from bayescli.errors import BayesError, quoted
from bayescli.families.base import REAL, Range
from bayescli.lazy import Array, np
from bayescli.spec.formula import Formula, Term, name_of, named, names_in, substituted
from bayescli.spec.labels import Labels
from bayescli.spec.numbers import label_number, number_text
from bayescli.spec.types import Grid


class Axis:
    """A number for each hypothesis. Each of its own values repeats `stride` times, and then the cycle does."""

    def __init__(self, points: Grid | Sequence[Fraction] | Array, stride: int = 1) -> None:
        self.points = points
        self.stride = stride
        self.size = points.points if isinstance(points, Grid) else len(points)
        self.rational = isinstance(points, Grid | Sequence)

    def value(self, position: int) -> Fraction:
        points = self.points
        return points.start + position * points.step if isinstance(points, Grid) else Fraction(points[position])

    def at(self, hypothesis: int) -> Fraction:
        return self.value(hypothesis // self.stride % self.size)

    def exact(self, hypotheses: int) -> list[Fraction]:
        return [self.fractions[i // self.stride % self.size] for i in range(hypotheses)]

    def take(self, hypotheses: slice | Array) -> Array:
        """`hypotheses` is an array of indices, or a slice with both ends given."""
        if isinstance(hypotheses, slice):
            if self.stride == 1 and hypotheses.stop <= self.size:
                return self.doubles[hypotheses]
            hypotheses = np.arange(hypotheses.start, hypotheses.stop)
        return self.doubles.take(hypotheses // self.stride % self.size)

    def position(self, value: Fraction) -> int | None:
        if not isinstance(self.points, Grid):
            return self.fractions.index(value) if value in self.fractions else None
        steps = (value - self.points.start) / self.points.step
        return int(steps) if steps.denominator == 1 and 0 <= steps < self.size else None

    @cached_property
    def fractions(self) -> list[Fraction]:
        return [self.value(i) for i in range(self.size)]

    @cached_property
    def doubles(self) -> Array:
        if not isinstance(self.points, Grid):
            return np.asarray(self.points, float)
        start, step, size = self.points
        common = math.lcm(start.denominator, step.denominator)
        if (max(start, -start) + size * step + 1) * common >= 2**53:
            return np.linspace(float(start), float(self.value(size - 1)), size)
        # One division of whole numbers gives the same double as typing the value, so data can equal it.
        values = np.arange(size, dtype=float)
        values *= float(step * common)
        values += float(start * common)
        values /= common
        return values


class Named:
    on_grid = True

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        self.size = len(names)
        self.axes: dict[str, Axis] = {}

    def label(self, index: int) -> str:
        return self.names[index]

    def index(self, label: str) -> int:
        return self._positions[self._labels.require(label)]

    @cached_property
    def _labels(self) -> Labels:
        return Labels(self.names, "hypothesis")

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: i for i, name in enumerate(self.names)}


class Product:
    """Every combination of the parameters' values, the last changing fastest."""

    on_grid = True

    def __init__(self, points: Mapping[str, Grid | Sequence[Fraction] | Array]) -> None:
        self.size = 1
        axes = []
        for name in reversed(list(points)):
            axes.append((name, Axis(points[name], self.size)))
            self.size *= axes[-1][1].size
        self.axes = dict(reversed(axes))
        self._labels: dict[int, str] = {}

    def label(self, index: int) -> str:
        if index not in self._labels:
            values = (f"{k}={number_text(axis.at(index))}" for k, axis in self.axes.items())
            self._labels[index] = ",".join(values)
        return self._labels[index]

    def index(self, label: str) -> int:
        names, positions = Labels(self.axes, "parameter"), {}
        pairs = label.split(",")
        for pair in pairs:
            name, equals, text = pair.rpartition("=")
            found, value = names.find(name) if equals else next(iter(self.axes)), label_number(text)
            if found and value is not None and (position := self.axes[found].position(value)) is not None:
                positions[found] = position * self.axes[found].stride
        if not len(positions) == len(pairs) == len(self.axes):
            raise BayesError(
                f"unknown hypothesis {quoted(label)}", f"Name a point, such as {self.label(self.size // 2)}."
            )
        return sum(positions.values())


class Points:
    """Any values of the parameters, such as an integrator's."""

    def __init__(self, values: Mapping[str, Sequence[Fraction] | Array], size: int, on_grid: bool = False) -> None:
        self.axes = {name: Axis(column) for name, column in values.items()}
        self.size = size
        self.on_grid = on_grid


Hypotheses = Named | Product
# No parameter's name has an equals sign.
_HYPOTHESIS = "hypothesis="


def hypothesis_term(label: str) -> Formula:
    """In a claim, 1 if this hypothesis is true and otherwise 0."""
    return named(_HYPOTHESIS + label)


def hypotheses_in(term: Term) -> dict[str, str]:
    """The label of each that it names."""
    return {name: name.removeprefix(_HYPOTHESIS) for name in names_in(term) if name.startswith(_HYPOTHESIS)}


def values_of(term: Term, hypotheses: Hypotheses | Points, in_logs: bool = False) -> Array:
    """Under each hypothesis, in doubles. NaN where it has no value."""
    from bayescli.spec.formula_values import evaluated, log_evaluated

    values = {name: hypotheses.axes[name].take(slice(0, hypotheses.size)) for name in names_in(term)}
    found = (log_evaluated if in_logs else evaluated)(term, values, hypotheses.on_grid)
    if not in_logs and not np.isfinite(found).all():
        # One factor may have overflowed, though the product is ordinary.
        found = np.where(np.isfinite(found) | (found < 0), found, np.exp(values_of(term, hypotheses, in_logs=True)))
    return np.broadcast_to(found, hypotheses.size)


def axis_of(term: Term, hypotheses: Hypotheses | Points, allowed: Range = REAL) -> Axis:
    """The same, as fractions if there are few and each is rational. It is known to be in the range allowed."""
    if hypotheses.on_grid and (name := name_of(term)):
        return hypotheses.axes[name]
    axes = {name: hypotheses.axes[name] for name in names_in(term)}
    if hypotheses.on_grid and hypotheses.size <= EXACT_ROWS and all(axis.rational for axis in axes.values()):
        columns, exact = {name: axis.exact(hypotheses.size) for name, axis in axes.items()}, []
        for i in range(hypotheses.size):
            value = substituted(term, {name: column[i] for name, column in columns.items()})
            if not isinstance(value, Fraction) or abs(value) > limits.MAGNITUDE:
                break
            exact.append(value)
        else:
            return Axis(exact)
    return Axis(allowed.nearest(values_of(term, hypotheses), hypotheses.on_grid))


def in_group(name: str, group: str) -> Formula:
    """One group's own parameter."""
    return named(f"{name}[{group}]")


def groups_in(term: Term) -> dict[str, tuple[str, str]]:
    """For each such name in it: the parameter, and the group."""
    parts = {name: name[:-1].partition("[") for name in names_in(term) if name.endswith("]")}
    return {name: (own, group) for name, (own, bracket, group) in parts.items() if bracket}
