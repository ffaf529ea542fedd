"""What a figure of an update needs."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from itertools import islice, product
from math import inf

from bayescli.engine.beliefs.base import Belief, NoPrediction
from bayescli.engine.marginal import Marginal, OnPoints
from bayescli.engine.numerics.column import LogColumn
from bayescli.engine.predictive import Predictive
from bayescli.engine.questions.course import Trace, one_by_one
from bayescli.engine.questions.excerpts import excerpt
from bayescli.engine.questions.formulas import Query
from bayescli.engine.questions.learn import Learner
from bayescli.lazy import Array, np
from bayescli.results.update import Drawing, JointDensity
from bayescli.results.view import View
from bayescli.spec.formula import name_of, names_in
from bayescli.spec.observations import Observations
from bayescli.spec.types import Spec, terms_of

_QUANTITIES, _HYPOTHESES, _JOINT_POINTS = 12, 12, 120


def drawing(
    spec: Spec, learner: Learner, view: View, parts: Sequence[Observations], queries: Sequence[Query]
) -> Drawing:
    """`parts` are all the observations in order; none if they have no order."""
    beliefs = {"prior": learner.prior} | ({"posterior": learner.belief} if learner.observations else {})
    beliefs = {which: belief for which, belief in beliefs.items() if belief.proper}
    hypotheses = None
    marginals: dict[str, dict[str, Marginal]] = {}
    if (listed := one_by_one(learner.belief)) and learner.prior.listed:
        size = listed.hypotheses.size
        most = view.most(size) if view.top else size if listed.hypotheses.axes else _HYPOTHESES
        prior, posterior = learner.prior.listed.probabilities, listed.probabilities
        columns = {"prior": prior, "posterior": posterior}
        if learner.observations and not spec.change and prior.possible() == size:
            columns["likelihood"] = LogColumn(posterior.logs - prior.logs).normalised()
        hypotheses = excerpt(listed, columns, most)
        for name in learner.belief.given:
            marginals |= _marginals({which: each.given[name] for which, each in beliefs.items()}, f" given {name}")
    else:
        marginals = _marginals(beliefs)
    predictives: dict[str, dict[str, Predictive]] = {}
    for name, (which, belief) in product(list(learner.prior.experiments)[:_QUANTITIES], beliefs.items()):
        with suppress(NoPrediction):
            found = (belief.at(view.case) if view.case else belief).predictive(name)
            predictives.setdefault(name, {})[which] = found

    belief, observations, trace = learner.prior, 0, Trace(learner.prior, view.interval)
    for part in parts:
        belief, observations = belief.update(part).posterior or belief, observations + part.total
        trace.add(belief, observations, str(part))
    about_one = (each for each in reversed(queries) if each.is_claim and len(names_in(each.term)) == 1)
    return Drawing(
        hypotheses,
        marginals,
        predictives,
        trace.course() if parts else None,
        _comparable(spec, learner.belief, marginals),
        _joint(learner.belief),
        {min(names_in(each.term)): (each.text, each.term) for each in about_one},
        learner.belief.tolerance < 1e-3,
    )


def _marginals(beliefs: Mapping[str, Belief], given: str = "") -> dict[str, dict[str, Marginal]]:
    first = next(iter(beliefs.values()))
    varying = (each for each in first.quantities() if first.marginal(each.term).varies)
    return {
        f"{quantity}{given}": {which: belief.marginal(quantity.term) for which, belief in beliefs.items()}
        for quantity in islice(varying, _QUANTITIES)
    }


def _comparable(spec: Spec, belief: Belief, drawn: Collection[str]) -> list[str]:
    """The shares of one Dirichlet; or parameters that play the same part in different experiments."""
    parts: dict[object, dict[str, None]] = {}
    for quantity in (each for each in belief.quantities() if each.share is not None):
        parts.setdefault(quantity.parameter, {})[str(quantity)] = None
    for stated in (each.likelihoods[0] for each in spec.experiments.values()):
        for position, term in enumerate(terms_of(stated)):
            if name := name_of(term):
                parts.setdefault((getattr(stated, "family", None), position), {})[name] = None
    names = max(([name for name in own if name in drawn] for own in parts.values()), key=len, default=[])
    return names if len(names) > 1 else []


def _joint(belief: Belief) -> JointDensity | None:
    quantities = belief.quantities()
    if len(quantities) != 2 or belief.given or any(each.share for each in quantities):
        return None
    names, marginals = (str(quantities[0]), str(quantities[1])), [belief.marginal(each.term) for each in quantities]
    if belief.listed:
        first, second = belief.listed.hypotheses.axes.values()
        heights = np.exp(belief.listed.probabilities.logs).reshape(first.size, second.size).T
        x, y = (_in_view(axis.doubles, each) for axis, each in zip((first, second), marginals, strict=True))
        return JointDensity(names, first.doubles[x], second.doubles[y], heights[np.ix_(y, x)], True)
    if any(isinstance(each, OnPoints) for each in marginals):
        return None
    x, y = map(_around, marginals)
    logs = belief.joint_log_density(dict(zip(names, np.meshgrid(x, y), strict=True)))
    return JointDensity(names, x, y, np.nan_to_num(np.exp(logs - np.nanmax(logs))), False)


def _around(marginal: Marginal) -> Array:
    low, high = marginal.bulk()
    x = np.linspace(low - (high - low) / 4, high + (high - low) / 4, _JOINT_POINTS)
    return x[marginal.log_density(x) > -inf]


def _in_view(values: Array, marginal: Marginal) -> Array:
    """The positions of a grid's values that are worth drawing, in rising order."""
    order, (low, high) = np.argsort(values), marginal.bulk()
    if len(order) > 30:
        start, stop = np.searchsorted(values[order], [low, high])
        order = order[max(start - 2, 0) : stop + 3]
    return order[:: len(order) // 400 + 1]
