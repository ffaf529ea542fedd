"""The best action, and what it would be worth to know more first."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from math import inf, log
from typing import NamedTuple

from bayescli import limits
from bayescli.engine.belief import Belief
from bayescli.engine.column import Column, expectation
from bayescli.engine.conjugate import Conjugate
from bayescli.engine.discrete import Discrete
from bayescli.engine.forecast import Forecast
from bayescli.engine.mixture import UNLISTED
from bayescli.engine.pairs import Shares
from bayescli.engine.probability import Probability, log_of
from bayescli.engine.rules import bayes_table
from bayescli.engine.summary import TIE, Real
from bayescli.errors import BayesError, listed, quoted
from bayescli.lazy import np, special
from bayescli.spec.labels import Labels
from bayescli.spec.observed import Datum, tally_of
from bayescli.spec.types import Decision

_CUT = "Give the spec levels or cuts, or add --cuts -inf,0,inf with the points that matter."


class Choice(NamedTuple):
    """The expected loss or payoff of each action."""

    expected: dict[str, Real]
    best: list[str]


class Result(NamedTuple):
    label: str
    probability: Probability
    choice: Choice


class Worth(NamedTuple):
    experiment: str
    bits: float
    value: Real | None = None
    cost: Fraction | None = None
    results: Sequence[Result] = ()

    @property
    def net(self) -> Real | None:
        if self.value is None or self.cost is None:
            return None
        return Fraction(0) if _tied(self.value, self.cost, self.cost) else self.value - self.cost


def _tied(a: Real, b: Real, scale: Real) -> bool:
    return a == b or (isinstance(a - b, float) and abs(float(a - b)) <= TIE * abs(float(scale)))


class Stakes:
    """A decision's amounts, lined up with the hypotheses or outcomes they depend on."""

    def __init__(self, decision: Decision, size: int, label: Callable[[int], str], index: Callable[[str], int]) -> None:
        self.measure = decision.measure
        self.label = label
        self.sign = 1 if decision.measure == "payoff" else -1
        self.amounts: dict[str, list[Fraction]] = {}
        for action, cells in decision.amounts.items():
            given: dict[int, Fraction] = {}
            for state, (amount, place) in cells.items():
                try:
                    if index(state) in given:
                        raise BayesError(f"{quoted(state)} is given twice", "Remove one of them.")
                except BayesError as error:
                    raise error.at(place) from None
                given[index(state)] = amount
            if len(given) < size:
                absent = [label(i) for i in range(min(size, len(given) + 4)) if i not in given]
                found = f"{quoted(action)} has no {self.measure} for {listed(absent[:3])}"
                raise BayesError(found, f"Give one for every {decision.depends_on}.", place)
            self.amounts[action] = [given[i] for i in range(size)]

    def choose(self, probabilities: Column) -> Choice:
        expected = {action: expectation(probabilities, amounts) for action, amounts in self.amounts.items()}
        top = max(expected.values(), key=lambda value: self.sign * value)
        return Choice(expected, [action for action, value in expected.items() if _tied(value, top, top)])

    def perfect_information(self, probabilities: Column, action: str) -> Real:
        """The expected regret of the action one would take now."""
        states = zip(self.amounts[action], *self.amounts.values(), strict=True)
        return expectation(probabilities, [max(self.sign * (x - mine) for x in every) for mine, *every in states])


class Problem:
    """A decision under one belief."""

    def __init__(self, decision: Decision, belief: Belief) -> None:
        self.decision = decision
        self.target: str | None = None
        if decision.depends_on == "outcome":
            self.target = _target(decision, belief)
            self.stakes = outcome_stakes(decision, belief.forecast(self.target))
        elif isinstance(belief, Discrete):
            hypotheses = belief.model.hypotheses
            self.stakes = Stakes(decision, hypotheses.size, hypotheses.label, hypotheses.index)
        else:
            remedy = "Write depends_on: outcome, or give the parameter a list of values."
            raise BayesError("a continuous parameter has no hypotheses for a loss to depend on", remedy, decision.place)

    def states(self, belief: Belief) -> Column:
        if self.target is None:
            assert isinstance(belief, Discrete)
            return belief.probabilities
        forecast = belief.forecast(self.target)
        assert forecast is not None
        return forecast.probabilities

    def worth(self, belief: Belief, experiment: str) -> Worth:
        now = self.stakes.choose(self.states(belief))
        value: Real = Fraction(0)
        results = []
        for label, probability, after in _results(belief, experiment):
            informed = self.target is None or self.target in after.experiments
            choice = self.stakes.choose(self.states(after)) if informed else now
            results.append(Result(label, probability, choice))
            if now.best[0] not in choice.best:
                gain = self.stakes.sign * (choice.expected[choice.best[0]] - choice.expected[now.best[0]])
                weight = probability if isinstance(probability, Fraction) else float(probability)
                value += gain * weight * self._kept(after) / self._kept(belief)
        cost = self.decision.costs.get(experiment, Fraction(0))
        return Worth(experiment, information(belief, experiment), value, cost, results)

    def _kept(self, belief: Belief) -> Real:
        """Truncating conditions on no leak, which also reweighs the results that could be seen first."""
        forecast = None if self.target is None else belief.forecast(self.target)
        if forecast and forecast.leakage and forecast.leakage.handling == "truncate":
            return 1 - float(forecast.leakage.total)
        return Fraction(1)


def outcome_stakes(decision: Decision, forecast: Forecast | None) -> Stakes:
    if forecast is None or forecast.rest is not None:
        raise BayesError(f"the {decision.measure} depends on an outcome with endless values", _CUT, decision.place)
    if forecast.leaks:
        raise BayesError(
            f"some probability leaks past the levels or cuts, where no {decision.measure} is given",
            "Say where it goes with leakage: fold or leakage: truncate, or cut from -inf to inf.",
            decision.place,
        )
    return label_stakes(decision, forecast.outcomes)


def label_stakes(decision: Decision, outcomes: Sequence[str]) -> Stakes:
    labels, order = Labels(outcomes, "outcome"), {label: i for i, label in enumerate(outcomes)}
    return Stakes(decision, len(order), outcomes.__getitem__, lambda text: order[labels.require(text)])


def _target(decision: Decision, belief: Belief) -> str:
    """The experiment whose next outcome the decision depends on."""
    if decision.experiment is not None:
        return decision.experiment
    states = next(iter(decision.amounts.values()))
    fits = list(belief.experiments)
    if len(fits) > 1:
        named = {name: each.scale.labels if each.scale else each.outcomes for name, each in belief.experiments.items()}
        fits = [name for name in fits if all(Labels(named[name], "outcome").find(state) for state in states)]
    if len(fits) != 1:
        remedy = "Name it in the decision, as in experiment: scan." if belief.experiments else "Add likelihood rows."
        raise BayesError("it is not clear whose next outcome the decision depends on", remedy, decision.place)
    return fits[0]


def _possible(belief: Discrete, experiment: str) -> Iterator[tuple[str, Column]]:
    """Each result that could be seen, leaked ones too, and its likelihood."""
    forecast = belief.forecast(experiment)
    name = f"the result of {quoted(experiment)}" if experiment else "the next result"
    if forecast is None:
        raise BayesError(f"{name} is a measurement, and is valued by the bin it falls in", _CUT)
    costly = (
        len(forecast.outcomes) > 20_000 or len(forecast.outcomes) * len(belief.probabilities) > limits.EVALUATIONS / 8
    )
    if costly or float(forecast.rest or 0) > 2 * UNLISTED:
        raise BayesError(f"{name} can take too many values to weigh one by one", _CUT)
    labels = [*forecast.outcomes, *(["below the scale", "above the scale"] if forecast.scale else [])]
    return zip(labels, belief.columns(experiment, list(range(len(labels)))), strict=True)


def _results(belief: Belief, experiment: str) -> Iterator[tuple[str, Probability, Belief]]:
    if isinstance(belief, Conjugate) and belief.experiments[experiment].scale is None:
        for label, _ in _possible(belief.predictive(experiment), experiment):
            value = label if belief.experiments[experiment].kind == "labels" else int(label)
            after, total, _ = belief.update(tally_of(Datum(experiment, value)))
            if after:
                yield label, total, after
        return
    if isinstance(belief, Conjugate):
        belief = belief.on_grid(experiment)
    for label, likelihood in _possible(belief, experiment):
        table = bayes_table(belief.probabilities, likelihood)
        if table.posterior:
            yield label, table.total, Discrete(belief.model, table.posterior)


def information(belief: Belief, experiment: str) -> float:
    """The mutual information between the hypothesis and the result, in bits."""
    if isinstance(belief, Conjugate):
        pair = belief.pairs.get(experiment)
        if isinstance(pair, Shares):
            counts = np.array(belief.states[pair.parameter], float)
            excess = [special.digamma(each + 1) - np.log(each) for each in (counts, counts.sum())]
            return max(float(counts @ (excess[0] - excess[1]) / counts.sum()), 0.0) / log(2)
        belief = belief.on_grid(experiment)
    nats = 0.0
    for _, likelihood in _possible(belief, experiment):
        table = bayes_table(belief.probabilities, likelihood)
        joint = table.numerator.logs
        nats += float(np.exp(joint[joint > -inf]) @ (likelihood.logs[joint > -inf] - log_of(table.total)))
    return nats / log(2) if nats > 1e-14 else 0.0
