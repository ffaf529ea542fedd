"""What is particular to a grid of hypotheses: its margins, and whether it suits the data."""

from __future__ import annotations

import math
from collections.abc import Iterator
from fractions import Fraction

from bayescli.engine.beliefs.grid_priors import is_endless
from bayescli.engine.hypotheses import Axis, Hypotheses
from bayescli.engine.margins import margin
from bayescli.engine.numerics.column import Column
from bayescli.engine.ranges import demands_of
from bayescli.errors import BayesError, quoted
from bayescli.lazy import np
from bayescli.spec.formula import substituted
from bayescli.spec.numbers import number_text
from bayescli.spec.types import Grid, Parameter, Spec


def check_room(parameter: Parameter, axis: Axis, probabilities: Column) -> None:
    """The list of an endless count's values stops somewhere, and the data must not press against that."""
    if is_endless(parameter) and float(probabilities[axis.size - 1]) > 1e-10:
        found = f"these data put {quoted(parameter.name)} past {axis.value(axis.size - 1)}, far out in its prior's tail"
        raise BayesError(found, "Check the data, widen the prior, or say with to how high it can be.", parameter.place)


def grid_doubts(spec: Spec, hypotheses: Hypotheses, posterior: Column) -> Iterator[str]:
    demands = [demand for each in spec.experiments.values() for demand in demands_of(each.likelihoods[0])]
    for parameter in spec.parameters:
        if not isinstance(parameter.points, Grid):
            continue
        name, step, axis = parameter.name, parameter.points.step, hypotheses.axes[parameter.name]
        own = [demand for demand in demands if getattr(demand.term, "names", None) == {name}]
        column = margin(posterior, axis)
        logs = column.in_logs.relative
        peak = int(np.argmax(logs))
        for side, end, outward in (("lower", 0, -step), ("upper", axis.size - 1, step)):
            beyond = [(substituted(each.term, {name: axis.value(end) + outward}), each.allowed) for each in own]
            could_pass = all(allowed.allows(value) for value, allowed in beyond if isinstance(value, Fraction))
            if logs[end] > logs[peak] - math.log(10) and could_pass:
                yield (
                    f"{parameter.place}: the posterior of {name} is piled against the {side} edge of its grid, "
                    f"{number_text(axis.value(end))}; widen the grid, unless {name} cannot pass that"
                )
        near = float(column.take(range(max(peak - 1, 0), min(peak + 2, axis.size))).total())
        if near > 0.9 and not (step == 1 and any(each.allowed.whole for each in own)):
            yield (
                f"{parameter.place}: the grid of {name} is too coarse: a few points hold the posterior; "
                f"leave the grid out if {name} is continuous"
            )
