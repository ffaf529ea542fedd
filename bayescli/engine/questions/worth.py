"""What an experiment would tell, and what it is worth before acting.

A result is the outcome or number that would be learned from. Cuts do not change it.
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise
from math import inf, log
from typing import NamedTuple

from bayescli import limits
from bayescli.engine.beliefs.base import Belief
from bayescli.engine.forecast import UNLISTED, TooManyOutcomes, log_probability_between
from bayescli.engine.likelihood import BATCH
from bayescli.engine.mixture import Mixture
from bayescli.engine.numerics.probability import Log
from bayescli.engine.numerics.roots import crossing
from bayescli.engine.predictive import Predictive
from bayescli.engine.questions.decision import DecisionProblem, tied
from bayescli.engine.summary import TIE, Real
from bayescli.errors import BayesError
from bayescli.lazy import Array, np
from bayescli.results.decide import Afterwards, Worth
from bayescli.spec.numbers import number_text
from bayescli.spec.observations import Observation, Observations, Value

_MOST_LISTED = 20_000
_MOST_ONE_BY_ONE = 300
# Bits below this, and gains below this share of perfect information, need only be as accurate as at this size.
_NEGLIGIBLE = 1e-6


class _Weighed(NamedTuple):
    """A column for each of many results."""

    log_totals: Array
    divergence: Array
    # Each action's expected amount, and its gain over the action that is best now. Both are times `kept`.
    expected: Array
    gains: Array
    kept: Array


def worth(belief: Belief, experiment: str, problem: DecisionProblem | None) -> Worth:
    """With no decision there are only the bits: the mutual information between the result and the unknowns."""
    predictive = belief.predictive(experiment)
    listed = every_result(predictive)
    if problem and problem.of_parameters and not 0 < len(listed) <= _MOST_ONE_BY_ONE:
        from bayescli.engine.questions.samples import sample_value

        nats, _, results = _Weigher(belief, experiment, None).integrated(predictive.mixture)
        value: Real = sample_value(belief, problem, [experiment], 1)
    else:
        weigher = _Weigher(belief, experiment, problem)
        nats, value, results = weigher.one_by_one(listed) if listed else weigher.integrated(predictive.mixture)
    bits = nats / log(2) if nats > 1e-14 else 0.0
    if problem is None:
        return Worth(experiment, bits)
    cost = problem.decision.costs.get(experiment, Fraction(0))
    return Worth(experiment, bits, value, cost, Fraction(0) if tied(value, cost, cost) else value - cost, results)


def every_result(predictive: Predictive) -> list[Value]:
    """Every result, unless there are too many."""
    if predictive.experiment.kind != "counts":
        return list(predictive.experiment.outcomes)
    try:
        listing = predictive.mixture.listing
    except TooManyOutcomes:
        return []
    size = len(listing.outcomes)
    costly = size > _MOST_LISTED or size * len(predictive.weights) > limits.EVALUATIONS / 8
    return [] if costly or float(listing.rest or 0) > 2 * UNLISTED else list(map(int, listing.outcomes))


@lru_cache(maxsize=1)
def _at_present(problem: DecisionProblem, belief: Belief) -> tuple[str, float, Array]:
    """For every experiment alike: the best action, the most that could be gained, and each action's gain by state."""
    now, stakes = problem.choice(belief).best[0], problem.stakes
    if problem.of_parameters:
        return now, 1.0, np.zeros((1, 1))
    most = float(stakes.perfect_information(problem.states(belief), now)) or 1.0
    return now, most, stakes.sign * (stakes.matrix - stakes.matrix[list(stakes.amounts).index(now)])


class _Weigher:
    def __init__(self, belief: Belief, experiment: str, problem: DecisionProblem | None) -> None:
        self.belief = belief
        self.experiment = experiment
        self.problem = problem
        self._evaluations = 0
        self._gains, self._most = np.zeros((1, 1)), 1.0
        if problem:
            self._now, self._most, self._gains = _at_present(problem, belief)

    def one_by_one(self, values: list[Value]) -> tuple[float, Real, list[Afterwards]]:
        """The nats, the value and the results. The last two are exact where the belief is."""
        weighed = self._weighed(values, None)
        possible = weighed.log_totals > -inf
        nats = float(np.exp(weighed.log_totals[possible]) @ weighed.divergence[possible])
        problem, results = self.problem, []
        value: Real = Fraction(0)
        for each in values if problem else ():
            after, probability, _ = self.belief.update(Observations.of([Observation(self.experiment, each)]))
            if problem is None or after is None:
                continue
            choice = problem.choice(after)
            results.append(Afterwards(str(each), probability, choice))
            if self._now not in choice.best:
                gain = problem.stakes.sign * (choice.expected[choice.best[0]] - choice.expected[self._now])
                weight = probability if isinstance(probability, Fraction) else float(probability)
                value += gain * weight * problem.kept(after) / problem.kept(self.belief)
        return nats, value, results

    def integrated(self, mixture: Mixture) -> tuple[float, Real, list[Afterwards]]:
        """The same for a measurement, or a count with too many values to list."""

        def functions(x: Array) -> Array:
            weighed = self._weighed(x, self.problem)
            return np.log(np.maximum([weighed.divergence, weighed.gains.max(axis=0) / self._most], 0))

        rule = mixture.averaging_rule(functions, log(_NEGLIGIBLE) + np.array([4.0, 0.0]))
        order = np.argsort(rule.points, kind="stable")
        order = order[rule.log_weights[order] > -700]
        x, weights = rule.points[order], np.exp(rule.log_weights[order])
        weighed = self._weighed(x, self.problem)
        nats = float(np.nansum(weights * weighed.divergence))
        if self.problem is None:
            return nats, 0.0, []
        value = float(np.nansum(weights * weighed.gains.max(axis=0))) / float(self.problem.kept(self.belief))
        known = weighed.kept > 0
        spans = self._spans(x[known], weighed.gains.argmax(axis=0)[known], mixture)
        results = [self._result(self.problem, mixture, low, high) for low, high in spans]
        return nats, value, results

    def _spans(self, x: Array, best: Array, mixture: Mixture) -> list[tuple[float, float]]:
        """Where each action is best, from the action at each of these rising points. A span holds its lower end."""
        low, high = mixture.likelihood.support
        ends = [low]
        for i in np.flatnonzero(best[1:] != best[:-1]).tolist():

            def lead(at: float, before: int = best[i], after: int = best[i + 1]) -> float:
                gains = self._weighed(np.array([at]), self.problem).gains[:, 0]
                return float(np.nan_to_num(gains[after] - gains[before], nan=-1.0))

            ends.append(crossing(lead, float(x[i]), float(x[i + 1]), mixture.discrete))
        return list(pairwise(dict.fromkeys([*ends, high + mixture.discrete])))

    def _result(self, problem: DecisionProblem, mixture: Mixture, low: float, high: float) -> Afterwards:
        [probability] = log_probability_between(mixture.log_tails, *np.array([[low], [high]]) - mixture.discrete)
        least = problem.stakes.matrix.min()

        def functions(x: Array) -> Array:
            weighed = self._weighed(x, problem)
            above_least = np.maximum(weighed.expected - least * weighed.kept, 0)
            return np.where((x >= low) & (x < high), np.log([weighed.kept, *above_least]), -inf)

        stake = np.ptp(problem.stakes.matrix) or 1.0
        floors = probability + np.log([1, *[_NEGLIGIBLE * stake] * len(problem.stakes.matrix)])
        rule = mixture.averaging_rule(functions, floors, [low, high])
        kept, *sums = rule.log_integral(functions(rule.points))
        choice = problem.stakes.best_of((least + np.exp(np.array(sums) - kept)).tolist())
        span = (low, high - mixture.discrete)
        return Afterwards(_span_label(*span, mixture.discrete), Log(float(probability)), choice, span)

    def _weighed(self, results: Sequence[Value] | Array, problem: DecisionProblem | None) -> _Weighed:
        self._evaluations += len(results) * self.belief.size
        if self._evaluations > limits.EVALUATIONS:
            found = "the hypotheses times the results to weigh are past the limit of 2e9"
            raise BayesError(found, "Use a coarser grid.")
        step = max(8 * BATCH // (self.belief.size + self._gains.shape[1]), 1)
        parts = [self._part(results[at : at + step], problem) for at in range(0, len(results), step)]
        return _Weighed(*map(np.hstack, zip(*parts, strict=True)))

    def _part(self, results: Sequence[Value] | Array, problem: DecisionProblem | None) -> _Weighed:
        after, log_totals, divergence = self.belief.branch(self.experiment, results)
        if problem is None:
            nothing = np.zeros((1, len(results)))
            return _Weighed(log_totals, divergence, nothing, nothing, np.ones(len(results)))
        states = problem.states_after(self.belief, after)
        gains = self._gains @ states
        gains[np.abs(gains) < TIE * (np.abs(self._gains) @ states)] = 0.0
        return _Weighed(log_totals, divergence, problem.stakes.matrix @ states, gains, states.sum(axis=0))


def _span_label(low: float, high: float, whole: bool) -> str:
    if whole:
        return f"{low:.0f} or more" if high == inf else f"{low:.0f}" if low == high else f"{low:.0f} to {high:.0f}"
    return f"[{number_text(float(f'{low:.10g}'))}, {number_text(float(f'{high:.10g}'))})"
