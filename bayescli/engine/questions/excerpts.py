"""Columns over many hypotheses, in few rows."""

from collections.abc import Mapping
from contextlib import suppress
from fractions import Fraction

from bayescli.engine.beliefs.base import Belief, Listed, NoPrediction
from bayescli.engine.forecast import TooManyOutcomes
from bayescli.engine.marginal import Marginal, OnPoints, round_edges
from bayescli.engine.margins import joint_margin, margin
from bayescli.engine.numerics.column import Column, column_of
from bayescli.engine.numerics.probability import ratio
from bayescli.engine.questions.queries import chance
from bayescli.engine.summary import IntervalKind
from bayescli.results.parts import Excerpt
from bayescli.results.update import Likelihoods, TwoWay
from bayescli.results.view import View
from bayescli.spec.formula import Term, applied, named
from bayescli.spec.numbers import number_text

_BANDS = 12


def excerpt(listed: Listed, columns: Mapping[str, Column], most: int) -> Excerpt:
    """The most probable."""
    rows = listed.probabilities.largest(most)
    omitted = listed.hypotheses.size - len(rows)
    labels = list(map(listed.hypotheses.label, rows))
    if not omitted:
        return Excerpt(labels, columns, 0, {}, bool(listed.hypotheses.axes))
    rest = {key: column.without(rows).total() for key, column in columns.items() if key != "likelihood"}
    return Excerpt(
        labels, {key: column.take(rows) for key, column in columns.items()}, omitted, rest, bool(listed.hypotheses.axes)
    )


def banded(listed: Listed, columns: Mapping[str, Column], most: int) -> Excerpt:
    """A grid, in ranges of its first parameter that show the posterior's shape."""
    name, axis = next(pair for pair in listed.hypotheses.axes.items() if pair[1].size > 1)
    bands = OnPoints(axis, margin(listed.probabilities, axis)).bands(min(most, _BANDS))
    margins = {key: margin(column, axis) for key, column in columns.items() if key != "likelihood"}
    sums = {key: [column.take(rows).total() for rows in bands.values()] for key, column in margins.items()}
    if "likelihood" in columns:
        pairs = zip(sums["numerator"], sums["prior"], strict=True)
        sums["likelihood"] = [ratio(numerator, prior) if prior else prior for numerator, prior in pairs]
    return Excerpt(
        [f"{name}={label}" for label in bands], {key: column_of(own) for key, own in sums.items()}, 0, {}, True, True
    )


def likelihoods(belief: Belief, view: View) -> list[Likelihoods]:
    """For each experiment, every hypothesis by every outcome; or of many, the most probable."""
    if belief.listed is None:
        return []
    hypotheses, prior, evidence = belief.listed
    rows = prior.largest(view.most(hypotheses.size))
    labels, found = list(map(hypotheses.label, rows)), []
    for name in belief.experiments:
        with suppress(NoPrediction, TooManyOutcomes):
            predictive = belief.predictive(name)
            if forecast := predictive.forecast:
                most = len(forecast.outcomes) if view.top == 0 else view.rows
                outcomes = [forecast.outcomes[i] for i in forecast.probabilities.largest(most)]
                columns = dict(
                    zip(outcomes, (each.take(rows) for each in predictive.likelihoods(outcomes)), strict=True)
                )
                whole = len(outcomes) == len(forecast.outcomes) and len(rows) == hypotheses.size
                found.append(Likelihoods(name, labels, prior.take(rows), columns, whole))
    if evidence:
        columns = {name: column.take(rows) for name, column in evidence.items()}
        found.append(Likelihoods("evidence", labels, prior.take(rows), columns, len(rows) == hypotheses.size))
    return found


def two_way(belief: Belief, view: View) -> TwoWay | None:
    """Of its first two parameters. Unless they are a grid's each cell is an integral, so it must be asked for."""
    names = [str(each) for each in belief.quantities() if belief.marginal(each.term).varies][:2]
    on_grid = belief.listed and belief.listed.hypotheses.axes
    if len(names) < 2 or not ("joint" in view.show or (on_grid and len(belief.quantities()) == 2)):
        return None
    if belief.listed and on_grid:
        probabilities, (down, across) = (
            belief.listed.probabilities,
            map(belief.listed.hypotheses.axes.__getitem__, names),
        )
        rows, columns = (
            OnPoints(axis, margin(probabilities, axis)).bands(most) for axis, most in ((down, 10), (across, 6))
        )
        joint = joint_margin(probabilities, down, across)
        cells = [
            [joint.take((r[:, None] * across.size + c).ravel()).total() for c in columns.values()]
            for r in rows.values()
        ]
        return TwoWay((names[0], names[1]), list(rows), list(columns), cells)
    first, second = (_ranges(name, belief.marginal(named(name))) for name in names)
    cells = [[chance(belief, applied("and", a, b)) for b in second.values()] for a in first.values()]
    return TwoWay((names[0], names[1]), list(first), list(second), cells)


def _ranges(name: str, marginal: Marginal) -> dict[str, Term]:
    """A few, with round edges, as claims."""
    [(low, high)] = marginal.summary(IntervalKind(0.9)).intervals
    edges = [Fraction(str(edge)) for edge in round_edges(float(low), float(high), 4)[1:-1] or [float(low + high) / 2]]
    below = [applied("<", named(name), edge) for edge in edges]
    above = [applied(">=", named(name), edge) for edge in edges]
    texts = list(map(number_text, edges))
    between = {f"{texts[i]} to {texts[i + 1]}": applied("and", above[i], below[i + 1]) for i in range(len(edges) - 1)}
    return {f"under {texts[0]}": below[0]} | between | {f"{texts[-1]} and over": above[-1]}
