"""What a sample of any size is worth before acting.

A small one is enumerated. A large one tells only its total, so the belief is updated at some totals, and read between.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from fractions import Fraction
from math import asinh, lgamma, log, sqrt
from typing import NamedTuple

from bayescli.engine.beliefs.base import Belief
from bayescli.engine.numerics.probability import log_of
from bayescli.engine.questions.decision import DecisionProblem, mean_of
from bayescli.engine.questions.futures import Arm, can_be_listed, futures
from bayescli.engine.summary import TIE, IntervalKind
from bayescli.errors import BayesError, Inaccurate, quoted
from bayescli.families.functions import log_choose
from bayescli.lazy import Array, interpolate, np, special
from bayescli.spec.decision import NEXT
from bayescli.spec.formula import Term
from bayescli.spec.observations import Observations, joined
from bayescli.spec.types import Distribution

# From a belief, each action's expected amount.
Amounts = Callable[[Belief], Array]
_FINE = 40_001
# The argument that must be known, and the same under every hypothesis, for a total to tell all that the sample does.
_KNOWN = {"poisson": None, "exponential": None, "normal": "sd", "binomial": "trials"}


class _Gaps(BayesError):
    pass


class Prospects(NamedTuple):
    """For each way that a sample could turn out: its probability, and a column of expected amounts."""

    chances: Array
    amounts: Array


def sample_value(belief: Belief, problem: DecisionProblem, experiments: Sequence[str], size: int) -> float:
    def gains(own: Belief) -> Array:
        return problem.stakes.sign * np.array(list(problem.choice(own).expected.values()), float)

    if problem.kept(belief) != 1:
        raise BayesError("a sample is not valued once leakage is rescaled away", "Use leakage: fold.")
    arms, now = [Arm(belief.experiments[name], size) for name in experiments], gains(belief)
    if len(arms) == 1 or (can_be_listed(belief, arms) and size < 30):
        chances, after = prospects(belief, arms, gains)
        return _gain(chances, after, now)
    if len(arms) == 2 and len(belief.unrelated(experiments)) == 2 and _adds_up(belief, arms, gains):
        first, second = (_fewer(prospects(belief, [arm], gains)) for arm in arms)
        rows = zip(first.chances, first.amounts.T - now, strict=True)
        return sum(chance * _gain(second.chances, second.amounts + change[:, None], now) for chance, change in rows)
    if can_be_listed(belief, arms):
        return _gain(*prospects(belief, arms, gains), now)
    raise BayesError("so many results of several experiments cannot be valued together", "Pick one experiment.")


def value_among_groups(beliefs: Sequence[Belief], term: Term, arms: Sequence[Arm], sign: int) -> float:
    """The groups are independent, and the one whose mean is then best will be chosen."""

    def gain(own: Belief) -> Array:
        return np.array([sign * float(mean_of(own, term))])

    every = {each: prospects(each, arms, gain) for each in dict.fromkeys(beliefs)}
    x = np.unique(np.concatenate([each.amounts[0] for each in every.values()]))
    best, all_below, best_below = max(every, key=lambda each: gain(each)[0]), np.ones(len(x)), np.ones(len(x))
    for belief, (chances, [means]) in every.items():
        order = np.argsort(means)
        below = np.append(0, np.cumsum(chances[order]))[np.searchsorted(means[order], x, side="right")]
        all_below *= below ** beliefs.count(belief)
        best_below = below if belief is best else best_below
    value = float((best_below - all_below)[:-1] @ np.diff(x))
    return value if value > TIE * abs(gain(best)[0]) else 0.0


def prospects(belief: Belief, arms: Sequence[Arm], amounts: Amounts) -> Prospects:
    found, listable = None, can_be_listed(belief, arms)
    if not listable or (len(arms) == 1 and len(arms[0].outcomes) == 2 and arms[0].size >= 60):
        with suppress(*[_Gaps] * listable):
            found = _Totals(belief, arms[0], amounts).settled()
    if found is None:
        every = [(chance, amounts(after)) for _, chance, after in futures(belief, arms)]
        if not abs(sum(chance for chance, _ in every) - 1) < 1e-3:
            raise BayesError("so many more results may not be possible", "Value a smaller sample.")
        found = Prospects(np.array([chance for chance, _ in every]), np.array([own for _, own in every]).T)
    # What is expected afterwards must average to what is expected now.
    now = amounts(belief)
    spread = np.abs(found.amounts - now[:, None]) @ found.chances
    if not np.all(np.abs(found.amounts @ found.chances - now) <= 3e-3 * spread + 1e-6 * np.abs(now)):
        raise BayesError("this sample could not be valued to within 1%", "Value a smaller one, or narrow the prior.")
    return found


def _gain(chances: Array, after: Array, now: Array) -> float:
    gains = after.max(axis=0) - after[np.argmax(now)]
    return float(chances @ np.where(gains > TIE * np.abs(after).max(axis=0), gains, 0))


def _adds_up(belief: Belief, arms: Sequence[Arm], amounts: Amounts) -> bool:
    """Whether what two unrelated samples do to the amounts is the sum of what each does."""
    for shares in ((-1, 1), (1, 1), (-1, -1)):
        parts = [_Totals(belief, arm, amounts).typical(side) for arm, side in zip(arms, shares, strict=True)]
        a, b, both = (
            amounts(belief.update(seen).posterior or belief) - amounts(belief) for seen in (*parts, joined(parts))
        )
        if np.any(np.abs(a + b - both) > 1e-4 * (np.abs(a) + np.abs(b))):
            return False
    return True


def _fewer(found: Prospects) -> Prospects:
    """Neighbouring totals are taken together."""
    kept = found.chances > 1e-14
    chances, amounts = found.chances[kept], found.amounts[:, kept]
    starts = np.arange(0, len(chances), len(chances) // 1500 + 1)
    sums = np.add.reduceat(chances, starts)
    return Prospects(sums, np.add.reduceat(amounts * chances, starts, axis=1) / sums)


class _Totals:
    def __init__(self, belief: Belief, arm: Arm, amounts: Amounts) -> None:
        self._belief, self._arm, self._amounts, n = belief, arm, amounts, arm.size
        # One result is its own total, whatever its family.
        self._family, self._trials = (
            ("binomial", 1) if len(arm.outcomes) == 2 else _family_of(arm) if n > 1 else ("", 1)
        )
        predictive = belief.predictive(arm.experiment.name)
        if arm.outcomes:
            mean, sd = float(np.exp(predictive.weights.logs) @ np.exp(predictive.chance(arm.outcomes[0]).logs)), 0.5
        else:
            summary = predictive.mixture.summary(IntervalKind())
            mean, sd = float(summary.median), max(float(np.ptp(np.array(summary.intervals[0], float))) / 3, 1e-300)
        self._whole = arm.experiment.kind != "measurements"
        self._centre, self._scale = n * mean, sqrt(n) * (max(sd, 0.3) if self._whole else sd) / 2
        reach = (30 if self._family == "normal" else 1e4) * sqrt(n) * self._scale
        self._low = self._centre - reach if self._family == "normal" else 0 if self._whole else self._centre * 1e-9
        self._high = n * self._trials if self._family == "binomial" else self._centre + reach
        if not self._family:
            low, high = predictive.mixture.likelihood.support
            inset = 0 if self._whole else 1e-9 * self._scale
            self._low, self._high = max(low + inset, self._centre - reach), min(high - inset, self._centre + reach)
        self._known: dict[float, Array | None] = {}

    def typical(self, side: int) -> Observations:
        total = min(max(self._centre + 2 * side * self._scale, self._low), self._high)
        return self._sample(round(total) if self._whole else total)[0]

    def settled(self) -> Prospects:
        """With twice as many updates each time, until the amounts vary as they did."""
        before = None
        for nodes in (33, 65, 129, 257, 513, 1025, 2049):
            found = self._read_between(self._spread(nodes))
            leads = found.amounts - found.amounts[np.argmax(found.amounts @ found.chances)]
            moves = found.amounts - (found.amounts @ found.chances)[:, None]
            marks = np.vstack([leads.max(axis=0), np.abs(moves)]) @ found.chances
            if before is not None and np.all(np.abs(marks - before) <= 2e-3 * marks + 1e-9 * marks.max()):
                return found
            before = marks
        raise Inaccurate(0.01)

    def _spread(self, size: int) -> Array:
        low, high = (asinh((end - self._centre) / self._scale) for end in (self._low, self._high))
        totals = np.clip(self._centre + self._scale * np.sinh(np.linspace(low, high, size)), self._low, self._high)
        if not self._whole:
            return np.unique(totals)
        # A prior may be piled on either end.
        near = np.geomspace(1, self._high / 2 + 1, size // 2 + 1)
        return np.unique(np.rint(np.clip([*totals, *near, *(self._high - near)], self._low, self._high)))

    def _read_between(self, totals: Array) -> Prospects:
        for total in set(totals.tolist()) - self._known.keys():
            self._known[total] = self._after(total)
        possible = {total: own for total in totals.tolist() if (own := self._known[total]) is not None}
        nodes, table = np.array(list(possible)), np.array(list(possible.values()))
        if len(nodes) < len(totals) or len(nodes) < 2:
            found = "some totals of this sample are impossible, and it is too large to list"
            raise _Gaps(found, "Value a smaller sample, or give each action a row of amounts.")
        fine = self._spread(_FINE)
        table[:, 0] += self._log_ways(nodes)
        logs, *amounts = interpolate.CubicSpline(nodes, table)(fine).T
        logs = logs + np.log(np.gradient(fine))
        chances = np.exp(logs - logs.max())
        return Prospects(chances / chances.sum(), np.array(amounts))

    def _after(self, total: float) -> Array | None:
        """The log evidence of a sample with this total, less what no parameter changes; and the amounts."""
        seen, constant = self._sample(total)
        after, chance, _ = self._belief.update(seen)
        return None if after is None else np.append(log_of(chance) - constant, self._amounts(after))

    def _sample(self, total: float) -> tuple[Observations, float]:
        arm, n = self._arm, self._arm.size
        if arm.outcomes:
            return arm.seen(arm.outcomes, [int(total), n - int(total)]), 0.0
        if n == 1 or not self._whole:
            return arm.seen([int(total) if self._whole else total / n], [n]), 0.0
        each, more = divmod(int(total), n)
        counts, times = [each, each + 1], [n - more, more]
        logs = (
            -lgamma(k + 1) if self._family == "poisson" else float(log_choose(self._trials, min(k, self._trials)))
            for k in counts
        )
        return arm.seen(counts, times), sum(own * how_many for own, how_many in zip(logs, times, strict=True))

    def _log_ways(self, totals: Array) -> Array:
        n = self._arm.size
        if self._family == "binomial":
            return log_choose(n * self._trials, totals)
        if self._family == "poisson":
            return totals * log(n) - special.gammaln(totals + 1)
        return (n - 1) * np.log(totals) if self._family == "exponential" else np.zeros(len(totals))


def _family_of(arm: Arm) -> tuple[str, int]:
    stated = [each for each in arm.experiment.likelihoods if isinstance(each, Distribution)]
    names = {each.family.name for each in stated}
    name = names.pop() if len(names) == 1 and len(stated) == len(arm.experiment.likelihoods) else ""
    key = _KNOWN.get(name)
    known = {each.arguments[key] for each in stated} if key else {Fraction(1)}
    if name not in _KNOWN or len(known) > 1 or not isinstance(value := known.pop(), Fraction):
        raise BayesError(
            f"a large sample of {quoted(arm.experiment.name or NEXT)} is valued only if its total is all that matters",
            "That needs two outcomes, a binomial, poisson or exponential, or a normal with a known sd.",
        )
    return name, int(value)
