"""The hypotheses of a model, named or on a grid, and their prior."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property

from bayescli.engine.column import EXACT_ROWS, Column, ExactColumn, LogColumn, column_of
from bayescli.errors import BayesError, quoted
from bayescli.families.measurements import PowerLaw
from bayescli.lazy import Array, np
from bayescli.spec.labels import Labels
from bayescli.spec.numbers import label_number, number_text
from bayescli.spec.types import Distribution, Grid, Parameter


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

    def exact(self, hypotheses: int) -> list[Fraction]:
        return [self.fractions[i // self.stride % self.size] for i in range(hypotheses)]

    def take(self, hypotheses: Array) -> Array:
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

    def __init__(self, points: dict[str, Grid | Sequence[Fraction] | Array]) -> None:
        self.size = 1
        axes = []
        for name in reversed(points):
            axes.append((name, Axis(points[name], self.size)))
            self.size *= axes[-1][1].size
        self.axes = dict(reversed(axes))

    def label(self, index: int) -> str:
        return ",".join(
            f"{k}={number_text(axis.value(index // axis.stride % axis.size))}" for k, axis in self.axes.items()
        )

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


Hypotheses = Named | Product


def grid_prior(parameters: Sequence[Parameter], grid: Product) -> Column:
    if grid.size > EXACT_ROWS and all(parameter.prior is None for parameter in parameters):
        return LogColumn(np.broadcast_to(0.0, grid.size), -math.log(grid.size))
    margins = [_margin(each, grid.axes[each.name], grid.size <= EXACT_ROWS) for each in parameters]
    prior = margins[0]
    for margin in margins[1:]:
        rows = np.arange(len(prior) * len(margin))
        if len(rows) > EXACT_ROWS:
            prior, margin = prior.in_logs, margin.in_logs
        prior = prior.take(rows // len(margin)) * margin.take(rows % len(margin))
    return prior


def _margin(parameter: Parameter, axis: Axis, exact: bool) -> Column:
    prior = parameter.prior
    if isinstance(prior, tuple) and not isinstance(prior, Distribution):
        return column_of(prior)
    if not isinstance(prior, Distribution):
        return ExactColumn([1] * axis.size, axis.size) if exact else LogColumn(np.zeros(axis.size)).normalised()
    name, family = quoted(parameter.name), prior.family
    logs = np.array(family(**{k: np.float64(v) for k, v in prior.arguments.items()}).log_density(axis.doubles))
    faults = [(~(logs < math.inf), "is infinite", "Move the grid off that value: start at 0.001, say, not at 0.")]
    if family.discrete:
        faults.append((axis.doubles % 1 != 0, "has no value", "It is for whole numbers: give the grid step: 1."))
    if family is PowerLaw:
        faults.append((axis.doubles < 0, "has no value", "Keep the grid above 0."))
    for wrong, found, remedy in faults:
        if wrong.any():
            value = number_text(axis.value(int(np.argmax(wrong))))
            raise BayesError(f"the {family.name} prior {found} where {name} is {value}", remedy, prior.place)
    column: Column = LogColumn(logs)
    if exact:
        rational = family(**prior.arguments)
        values = [mass for x in axis.fractions if (mass := rational.exact(x)) is not None]
        column = column_of(values) if len(values) == axis.size else column
    if not column.total():
        found = f"the {family.name} prior is 0 at every value of {name}"
        raise BayesError(found, "Move the grid to where the prior lies.", prior.place)
    return column.normalised()
