"""What the belief says about each parameter: summaries, queries, and doubts about a grid."""

import operator
import re
from collections.abc import Iterator
from fractions import Fraction
from math import inf, log
from typing import NamedTuple

from bayescli.engine.belief import Belief
from bayescli.engine.column import Column, ExactColumn, LogColumn
from bayescli.engine.conjugate import Conjugate, in_doubles, quadrature, summarise
from bayescli.engine.discrete import Discrete
from bayescli.engine.pairs import Predictive
from bayescli.engine.probability import Log, Probability
from bayescli.engine.summary import IntervalKind, Summary, summarise_points
from bayescli.errors import BayesError, quoted
from bayescli.families.functions import log_sum
from bayescli.families.measurements import Beta
from bayescli.lazy import Array, np
from bayescli.spec.arguments import uses_of
from bayescli.spec.labels import Labels
from bayescli.spec.numbers import label_number, number_text
from bayescli.spec.types import Grid, Spec

_COMPARE = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class Unknown(NamedTuple):
    """A parameter, or one share of a Dirichlet."""

    parameter: str
    share: str | None = None

    def __str__(self) -> str:
        return self.parameter if self.share is None else f"{self.parameter}.{self.share}"


def unknowns(belief: Belief) -> list[Unknown]:
    if isinstance(belief, Discrete):
        return [Unknown(name) for name in belief.model.hypotheses.axes]
    return [Unknown(name, share) for name in belief.parameters for share in belief.margins(name)]


def margin(belief: Discrete, parameter: str) -> Column:
    axis, column = belief.model.hypotheses.axes[parameter], belief.probabilities
    if axis.size == len(column):
        return column
    if isinstance(column, ExactColumn):
        sums = [0] * axis.size
        for i, numerator in enumerate(column.numerators):
            sums[i // axis.stride % axis.size] += numerator
        return ExactColumn(sums, column.denominator)
    return LogColumn(log_sum(log_sum(column.relative.reshape(-1, axis.size, axis.stride)), axis=0), column.shift)


def summary_of(belief: Belief, unknown: Unknown, kind: IntervalKind) -> Summary:
    if isinstance(belief, Discrete):
        axis = belief.model.hypotheses.axes[unknown.parameter]
        return summarise_points(axis.doubles, margin(belief, unknown.parameter), kind, axis.value)
    family, arguments = distribution = belief.margins(unknown.parameter)[unknown.share]
    exact = family(**arguments)
    return summarise(distribution, kind)._replace(mean=exact.moments()[0], mode=exact.mode())


def histogram(belief: Belief, unknown: Unknown, most: int = 12) -> list[tuple[float, float, float]]:
    """Round-numbered bins over the bulk of the belief: lower edge, upper edge, probability."""
    [(low, high)] = summary_of(belief, unknown, IntervalKind(0.999)).intervals
    if not float(high) - float(low) > 1e-12 * max(abs(float(low)), abs(float(high)), 1e-280):
        return []
    least = Fraction(high - low) / most
    power = Fraction(10) ** int(np.floor(np.log10(float(least))))
    width = next(power * k for k in (1, 2, 5, 10) if power * k >= least)
    first, last = Fraction(low) // width, Fraction(high) // width + isinstance(belief, Discrete)
    last += last * width < high
    edges = np.array([float(i * width) for i in range(first, last + 1)])
    if isinstance(belief, Discrete):
        x = belief.model.hypotheses.axes[unknown.parameter].doubles
        weights = np.exp(margin(belief, unknown.parameter).logs)
        masses = np.bincount(np.searchsorted(edges, x, side="right"), weights, len(edges) + 1)[1:-1]
    else:
        family = in_doubles(belief.margins(unknown.parameter)[unknown.share])
        masses = np.diff(np.exp(family.log_tails(edges)[0]))
    return list(zip(edges[:-1].tolist(), edges[1:].tolist(), masses.tolist(), strict=True))


def grid_doubts(spec: Spec, belief: Discrete) -> Iterator[str]:
    for parameter in spec.parameters:
        if not isinstance(parameter.points, Grid):
            continue
        name, step, axis = parameter.name, parameter.points.step, belief.model.hypotheses.axes[parameter.name]
        uses = (use for each in spec.experiments.values() for use in uses_of(each.likelihoods[0]))
        ranges = [allowed for user, _, allowed in uses if user == name]
        column = margin(belief, name)
        logs = column.in_logs.relative
        peak = int(np.argmax(logs))
        for side, end, outward in (("lower", 0, -step), ("upper", axis.size - 1, step)):
            if logs[end] > logs[peak] - log(10) and all(r.allows(axis.value(end) + outward) for r in ranges):
                yield (
                    f"{parameter.place}: the posterior of {name} is piled against the {side} edge of its grid, "
                    f"{number_text(axis.value(end))}; widen the grid, unless {name} cannot pass that"
                )
        near = float(column.take(range(max(peak - 1, 0), min(peak + 2, axis.size))).total())
        if near > 0.9 and not (step == 1 and any(r.whole for r in ranges)):
            yield f"{parameter.place}: the grid of {name} is too coarse: a few points hold the posterior; use more"


def read_query(belief: Belief, text: str) -> tuple[Unknown | Fraction, str, Unknown | Fraction]:
    every = unknowns(belief)
    known = {str(each): each for each in every}
    if len({each.parameter for each in every}) == 1:
        known |= {each.share: each for each in every if each.share}
    parts = re.fullmatch(r"([^<>]+)(<=|>=|<|>)([^<>]+)", text)
    if not parts or all(label_number(side) is not None for side in (parts[1], parts[3])):
        raise BayesError(f"cannot read {quoted(text)}", f"Write one comparison, in quotes, such as '{every[0]}>0.5'.")

    def read(side: str) -> Unknown | Fraction:
        number = label_number(side)
        return known[Labels(known, "parameter").require(side.strip())] if number is None else number

    return read(parts[1]), parts[2], read(parts[3])


def query(belief: Belief, text: str) -> Probability:
    """The probability that one parameter exceeds, or falls short of, a number or another."""
    left, sign, right = read_query(belief, text)
    if isinstance(belief, Conjugate):
        if left == right:
            return Fraction("=" in sign)
        return _exceeds(belief, *((left, right) if ">" in sign else (right, left)))
    axes, every = belief.model.hypotheses.axes, slice(0, len(belief.probabilities))
    a, b = (axes[side.parameter].take(every) if isinstance(side, Unknown) else float(side) for side in (left, right))
    return belief.probabilities.take(np.flatnonzero(_COMPARE[sign](a, b))).total()


def _exceeds(belief: Conjugate, greater: Unknown | Fraction, lesser: Unknown | Fraction) -> Probability:
    def distribution(unknown: Unknown) -> Predictive:
        return belief.margins(unknown.parameter)[unknown.share]

    def log_tails(of: Predictive, x: Array) -> tuple[Array, Array]:
        return in_doubles(of).log_tails(np.atleast_1d(x))

    if isinstance(lesser, Fraction):
        assert isinstance(greater, Unknown)
        return Log(log_tails(distribution(greater), float(lesser))[1][0])
    if isinstance(greater, Fraction):
        return Log(log_tails(distribution(lesser), float(greater))[0][0])
    if greater.parameter == lesser.parameter:
        counts = belief.hyperparameters(greater.parameter)
        return Log(log_tails((Beta, {"a": counts[str(greater.share)], "b": counts[str(lesser.share)]}), 0.5)[1][0])
    # Integrating over the narrower keeps the integrand smooth.
    narrow, wide = sorted((greater, lesser), key=lambda each: float(in_doubles(distribution(each)).moments()[1]))
    x, log_weights = quadrature(in_doubles(distribution(narrow)))
    blur = np.abs(x) * 4e-16 + 1e-300
    below, above = (np.exp(log_tails(distribution(wide), x + side * blur)[0]) for side in (-1, 1))
    if np.exp(log_weights) @ (above - below) > 1e-7:
        found = f"{greater} and {lesser} are both too tightly piled on one value to compare"
        raise BayesError(found, "Give them priors whose arguments are not so near 0, such as 0.5.")
    return Log(min(float(log_sum(log_weights + log_tails(distribution(wide), x)[wide == greater])), 0.0))


def curve(belief: Belief, unknown: Unknown, x: Array) -> Array:
    """The density at these values; a grid's masses are spread over its spacing."""
    if isinstance(belief, Conjugate):
        logs = in_doubles(belief.margins(unknown.parameter)[unknown.share]).log_density(x)
        return np.where(logs < inf, np.exp(logs), np.nan)
    values = belief.model.hypotheses.axes[unknown.parameter].doubles
    order = np.argsort(values, kind="stable")
    masses = np.exp(margin(belief, unknown.parameter).logs)[order]
    return np.interp(x, values[order], masses / np.gradient(values[order]), 0, 0)
