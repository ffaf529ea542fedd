"""Data that a belief expects: a truth drawn from it, and then results drawn from that."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from bayescli.engine.beliefs.base import Belief, Truth
from bayescli.engine.beliefs.kinds import prior_of
from bayescli.engine.membership import rows_by_group
from bayescli.engine.predictive import Known, Predictive, drawn_from
from bayescli.errors import BayesError
from bayescli.lazy import Array, np
from bayescli.results.simulate import Drawn
from bayescli.spec.formula import Term, names_in, substituted
from bayescli.spec.formula_values import approximated
from bayescli.spec.observations import NOTHING, Observations
from bayescli.spec.types import Distribution, Experiment, Parameter, ParameterRow, Row, Spec


class Schedule(NamedTuple):
    """What is to be observed, in order: so many rounds of these experiments, for each case."""

    experiments: Sequence[str]
    rounds: int
    cases: Sequence[Mapping[str, Term]]

    @property
    def size(self) -> int:
        return len(self.experiments) * self.rounds * len(self.cases)


def simulated(
    spec: Spec, belief: Belief, seen: Observations, given: str | None, schedule: Schedule, random: "np.random.Generator"
) -> tuple[Drawn, Array]:
    """`belief` has learned from `seen`. The results are in the order of the schedule."""
    truth = _truth(belief.ahead, given, random)
    values = {name: Fraction(value) for name, value in truth.parameters.items()}
    names = [each.name for each in spec.hypotheses]
    path = np.full(schedule.size, names.index(truth.hypothesis) if truth.hypothesis else 0)
    if spec.change:
        path = _chain(np.array(spec.change.transition, float), int(path[0]), schedule.size, random)

    results = np.empty(schedule.size, object)
    positions = np.arange(schedule.size).reshape(len(schedule.cases), schedule.rounds, -1)
    for case, own in zip(schedule.cases, positions, strict=True):
        for name, rows in zip(schedule.experiments, own.T, strict=True):
            for state in np.unique(path[rows]).tolist():
                experiment = (spec.given(state) if names else spec).experiments[name].at({**values, **case})
                at = rows[path[rows] == state]
                results[at] = _results(experiment, values, seen.by_experiment().get(name), len(at), random)
    states = [names[state] for state in path.tolist()] if spec.change else None
    return Drawn(truth.hypothesis, truth.parameters, states), results


def simulated_groups(
    spec: Spec,
    belief: Belief,
    seen: Observations,
    given: str | None,
    groups: Sequence[str],
    schedule: Schedule,
    random: "np.random.Generator",
) -> tuple[Drawn, Array]:
    """Given what they share, each group has a belief of its own."""
    shared = belief.draw(random).parameters if spec.columns.shared else {}
    one = _with_values(spec, {name: Fraction(value) for name, value in shared.items()})
    prior, truths, results = prior_of(one), {}, []
    earlier = dict(rows_by_group(seen))
    for name in groups:
        own = earlier.get(name, NOTHING)
        after = (prior.update(own).posterior or prior) if len(own) else prior
        truths[name], drawn = simulated(one, after, own, given, schedule, random)
        results.append(drawn)
    return Drawn(None, shared, None, truths), np.concatenate(results)


def _truth(belief: Belief, given: str | None, random: "np.random.Generator") -> Truth:
    if given is None:
        return belief.draw(random)
    assert belief.listed
    hypotheses = belief.listed.hypotheses
    row = hypotheses.index(given)
    if belief.given:
        return belief.given[hypotheses.label(row)].draw(random)._replace(hypothesis=hypotheses.label(row))
    values = {name: axis.at(row) for name, axis in hypotheses.axes.items()}
    return Truth(None if values else hypotheses.label(row), values)


def _with_values(spec: Spec, values: Mapping[str, Fraction]) -> Spec:
    """One group's spec, with these parameters fixed."""

    def fixed(parameter: Parameter) -> Parameter:
        prior, low, high = parameter.prior, parameter.low, parameter.high
        if isinstance(prior, Distribution):
            prior = prior._replace(arguments={key: _number(term, values) for key, term in prior.arguments.items()})
        return parameter._replace(prior=prior, low=low and _number(low, values), high=high and _number(high, values))

    parameters = tuple(fixed(each) for each in spec.parameters if each.name not in values)
    return spec.at(values)._replace(parameters=parameters, columns=spec.columns._replace(by=None, shared=()))


def _number(term: Term, values: Mapping[str, Fraction]) -> Term:
    term = substituted(term, values)
    return term if names_in(term) else approximated(term)


def _chain(transition: Array, state: int, size: int, random: "np.random.Generator") -> Array:
    sums, path = np.cumsum(transition, axis=1)[:, :-1].tolist(), []
    for level in random.random(size).tolist():
        path.append(state)
        state = bisect_right(sums[state], level)
    return np.array(path)


def _results(
    experiment: Experiment,
    values: Mapping[str, Fraction],
    seen: Observations | None,
    size: int,
    random: "np.random.Generator",
) -> Array:
    """Of an experiment in which nothing is unknown."""
    stated, outcomes = experiment.likelihoods[0], np.array(experiment.outcomes, object)
    if isinstance(stated, Distribution):
        known = Known(stated.family, {key: float(approximated(term)) for key, term in stated.arguments.items()})
        for key, allowed in stated.family.ranges.items():
            if not allowed.allows(np.float64(known.arguments[key]), on_grid=True):
                raise BayesError(
                    f"{key} would be {known.arguments[key]:g}, and must be {allowed.text}",
                    "Check the case, or narrow the prior.",
                    stated.place,
                )
        return drawn_from(Predictive.of_family(experiment._replace(scale=None), known), random.random(size))
    if isinstance(stated, ParameterRow):
        chances = [float(values[f"{stated.parameter}.{outcome}"]) for outcome in experiment.outcomes]
    else:
        chances = [float(approximated(stated.terms.get(outcome, Fraction(0)))) for outcome in experiment.outcomes]
        if stated.rest:
            chances[experiment.outcomes.index(stated.rest)] = max(1 - sum(chances), 0)
    if isinstance(stated, Row) and stated.urn:
        taken = dict(zip(seen.outcome, seen.weights, strict=True)) if seen else {}
        left = [max(round(count) - taken.get(outcome, 0), 0) for outcome, count in zip(outcomes, chances, strict=True)]
        if sum(left) < size:
            raise BayesError(f"the urn holds only {sum(left):,}", "Draw no more than that.", stated.place)
        return outcomes[np.searchsorted(np.cumsum(left), random.choice(sum(left), size, replace=False), side="right")]
    return outcomes[random.choice(len(outcomes), size, p=np.array(chances) / sum(chances))]
