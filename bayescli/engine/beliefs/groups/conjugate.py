"""Pooled groups whose own parameter, given the shared ones, has a closed form."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from math import inf, pi

from bayescli.engine.beliefs.closed_form_rows import gains_of
from bayescli.engine.beliefs.groups.batches import InFamilies
from bayescli.engine.beliefs.groups.owns import Owns
from bayescli.engine.beliefs.integrated.variables import Continuous, Variable
from bayescli.engine.beliefs.pairs import forms_a_pair, pair_of
from bayescli.engine.predictive import Known
from bayescli.engine.rows import Values, family_at
from bayescli.families.base import Family
from bayescli.families.functions import log_rising
from bayescli.families.measurements import Beta, Gamma, Normal
from bayescli.lazy import Array, Positions, np
from bayescli.spec.formula import named, names_in
from bayescli.spec.formula_values import evaluated
from bayescli.spec.observations import NOTHING, Observations
from bayescli.spec.types import Distribution, Experiment, Spec


def conjugate_of(spec: Spec, own: Variable, lots: Sequence[Observations], copies: Array) -> Conjugate | None:
    prior = own.parameter.prior
    uncut = own.parameter.low is None and own.parameter.high is None and isinstance(own, Continuous)
    if not (isinstance(prior, Distribution) and prior.family in (Beta, Gamma, Normal) and uncut):
        return None
    if any(lot.ranged for lot in lots):
        return None
    if all(forms_a_pair(own.name, prior.family, each) for each in spec.experiments.values()):
        return Conjugate(spec, own, lots, copies)
    if prior.family is Normal and _shares_a_spread(spec, own.name):
        return SharedSpread(spec, own, lots, copies)
    return None


def _shares_a_spread(spec: Spec, name: str) -> bool:
    """Whether the one likelihood is normal about this parameter, with an sd that only shared ones settle."""
    stated, *others = (each.likelihoods[0] for each in spec.experiments.values())
    if others or not isinstance(stated, Distribution) or stated.family is not Normal:
        return False
    return stated.arguments["mean"] == named(name) and names_in(stated.arguments["sd"]) <= set(spec.columns.shared)


class Conjugate(Owns):
    def __init__(
        self, spec: Spec, own: Variable, lots: Sequence[Observations], copies: Array, gains: Array | None = None
    ) -> None:
        super().__init__(spec, own, lots, copies)
        assert isinstance(own.parameter.prior, Distribution)
        self._prior = own.parameter.prior
        self.gains = self._gains() if gains is None else gains
        self.cost = len(lots) + 1

    def part(self, groups: Positions, copies: Array | None = None) -> Conjugate:
        rows = np.arange(len(self.lots))[groups]
        return type(self)(
            self.spec,
            self.own,
            [self.lots[i] for i in rows],
            self.copies[rows] if copies is None else copies,
            self.gains[:, rows],
        )

    def states(self, values: Values) -> tuple[Array, Array]:
        """As a pair takes them."""
        family, size = family_at(self._prior, values), len(next(iter(values.values())))
        first, second = (np.broadcast_to(vars(family)[key], size) for key in self._prior.arguments)
        if self._prior.family is Normal:
            precision = np.clip(second, 1e-100, 1e100) ** -2
            first, second = precision, first * precision
        unit = self._unit(values)
        return first + unit * self.gains[0][:, None], second + unit * self.gains[1][:, None]

    def unseen(self) -> Conjugate:
        return type(self)(self.spec, self.own, [NOTHING], np.ones(1), np.zeros((len(self.gains), 1)))

    def next_result(self, experiment: Experiment, values: Values) -> Family:
        """Of the first lot, at each point."""
        state = tuple(each[0] for each in self.states(values))
        return pair_of(self.own.parameter, experiment).predictive(state).in_doubles()

    def batch(self, values: Values) -> InFamilies:
        first, second = self.states(values)
        if self._prior.family is Normal:
            first, second = second / first, first**-0.5
        return InFamilies(Known(self._prior.family, dict(zip(self._prior.arguments, (first, second), strict=True))))

    def _unit(self, values: Values) -> Array | float:
        """What the gains are multiplied by."""
        return 1.0

    def _gains(self) -> Array:
        gains = np.zeros((2, len(self.lots)))
        for rows, part, lots in self._rows:
            pair = pair_of(self.own.parameter, self.spec.experiments[part.experiment[0]])
            gains += [np.bincount(lots, each * rows.times, len(self.lots)) for each in gains_of(pair, rows, part)]
        return gains

    def _logs(self, values: Values) -> Array:
        return self._kernel(family_at(self._prior, values)) + self._constant

    def _kernel(self, prior: object) -> Array:
        """The part that depends on the prior. Equal counts are taken together, so many groups cost little more."""
        (first, second), (a, b) = (
            self.gains[:, :, None],
            (np.atleast_1d(vars(prior)[key]) for key in self._prior.arguments),
        )
        if self._prior.family is Normal:
            variance = b**2 + 1 / first
            return -self.copies @ (np.log(variance) + (second / first - a) ** 2 / variance) / 2
        (counts, times), (others, their_times), (sums, all_times) = self._tallies
        if self._prior.family is Beta:
            return (
                times @ log_rising(a, counts)
                + their_times @ log_rising(b, others)
                - all_times @ log_rising(a + b, sums)
            )
        return times @ log_rising(a, counts) - self.copies @ (a * np.log1p(second / b) + first * np.log(b + second))

    @cached_property
    def _tallies(self) -> list[tuple[Array, Array]]:
        every = (np.unique(each, return_inverse=True) for each in (*self.gains, self.gains.sum(axis=0)))
        return [(counts[:, None], np.bincount(codes, self.copies)) for counts, codes in every]

    @cached_property
    def _constant(self) -> float:
        """By Bayes' rule under any one prior, the evidence is prior times likelihood over posterior, anywhere."""
        family, keys, (first, second) = self._prior.family, list(self._prior.arguments), self.gains
        prior: Family
        after: Family
        if family is Normal:
            mean, sd = np.average(second / first), np.ptp(second / first) + np.max(first**-0.5)
            prior, precision = family(mean=mean, sd=sd), first + sd**-2
            after = family(mean=(second + mean / sd**2) / precision, sd=precision**-0.5)
        else:
            prior, after = (
                family(**dict.fromkeys(keys, np.float64(1))),
                family(**dict(zip(keys, self.gains + 1, strict=True))),
            )
        x = after.moments()[0]
        logs = prior.log_density(x) + self.log_likelihoods({}, x[:, None, None])[:, 0, 0] - after.log_density(x)
        return float(self.copies @ logs - self._kernel(prior)[0]) if np.all(logs > -inf) else -inf


class SharedSpread(Conjugate):
    """Normal means, and measurements about them whose sd is unknown too. Given that sd they are a conjugate pair."""

    def next_result(self, experiment: Experiment, values: Values) -> Family:
        precision, weighted = (each[0] for each in self.states(values))
        return Normal(mean=weighted / precision, sd=np.sqrt(1 / precision + 1 / self._unit(values)))

    def _unit(self, values: Values) -> Array:
        """The precision of one measurement."""
        [stated] = (each.likelihoods[0] for each in self.spec.experiments.values())
        assert isinstance(stated, Distribution)
        return np.clip(evaluated(stated.arguments["sd"], values), 1e-100, 1e100) ** -2

    def _gains(self) -> Array:
        """Each lot's size, total, and sum of squares about its own mean."""
        gains = np.zeros((3, len(self.lots)))
        for rows, _, lots in self._rows:
            x = rows.ends[:, 0]
            sizes, totals = np.bincount(lots, rows.times), np.bincount(lots, rows.times * x)
            gains += sizes, totals, np.bincount(lots, rows.times * (x - (totals / sizes)[lots]) ** 2)
        return gains

    def _logs(self, values: Values) -> Array:
        prior, unit = vars(family_at(self._prior, values)), self._unit(values)
        sizes, totals, squares = self.gains[:, :, None]
        variance = prior["sd"] ** 2 + 1 / (sizes * unit)
        between = np.log(2 * pi * variance) + (totals / sizes - prior["mean"]) ** 2 / variance
        within = self.copies @ (sizes - 1) * np.log(2 * pi / unit) + self.copies @ squares * unit
        return -(self.copies @ between + within + self.copies @ np.log(sizes)) / 2
