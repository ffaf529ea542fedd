"""A regression whose posterior is sampled, until each answer is accurate."""

from abc import abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cached_property
from math import isnan
from typing import NamedTuple

from bayescli import limits
from bayescli.engine.beliefs.regression.coordinates import Axial, Radial
from bayescli.engine.beliefs.regression.design import Design
from bayescli.engine.beliefs.regression.factors import Categories, Numeric
from bayescli.engine.beliefs.regression.fit import Fit, sampled_share, values_at
from bayescli.engine.beliefs.regression.links import DISPERSION, FAR, INTERCEPT, Link, Sample
from bayescli.engine.beliefs.regression.posterior import Posterior, distinct_rows, inaccurate
from bayescli.engine.beliefs.regression.samplers import (
    CHAINS,
    FAIR_EFFICIENCY,
    FEW_PARAMETERS,
    Draws,
    Hamiltonian,
    Importance,
    Sampler,
)
from bayescli.engine.beliefs.regression.scaling import Ranked, by_quartiles, count_off_centre
from bayescli.engine.scores import Predicted
from bayescli.errors import Progress
from bayescli.lazy import Array, np
from bayescli.results.parts import Coefficient
from bayescli.spec.formula import Formula
from bayescli.spec.observations import Observations
from bayescli.spec.types import RegressionSpec

# The share of its draws that importance sampling must make count, to be preferred to Hamiltonian Monte Carlo.
LEAST_EFFICIENCY = 0.25

# For some draws and some cases: the log of a factor by which to reweigh each; or first by outcome, its probability.
OfDraws = Callable[[Array, Array], Array]


class Settled(NamedTuple):
    """With a column for each case. The probabilities are NaN where they never became accurate."""

    probabilities: Array
    # How many stages of draws that took, and whether they were the fallback's.
    stages: Array
    by_fallback: Array


class Sampled(Fit):
    link: Link

    def __init__(self, spec: RegressionSpec, rows: Observations) -> None:
        super().__init__(spec, rows)
        self.design = Design(spec, rows, first_category_is_base=False, standardise=by_quartiles)
        if self.design.size <= limits.SAMPLED_PARAMETERS:
            self.design.untangle(rows)

    @abstractmethod
    def outcomes(self, rows: Observations) -> Array:
        """As the link takes them."""

    @abstractmethod
    def rarest(self, without: Array | None = None) -> Array:
        """How many rows have the rarest kind of outcome; or how many of the rest, for each outcome left out."""

    @abstractmethod
    def table(self, rows: Observations, reweigh: OfDraws | None = None) -> Array:
        """What scores need, with a column for each row. NaN where that is not accurate."""

    @abstractmethod
    def predicted(self, table: Array, rows: Observations) -> Predicted: ...

    @abstractmethod
    def results(self, theta: Array, cases: Observations, random: "np.random.Generator") -> Array:
        """Drawn under one draw of the parameters."""

    def offsets(self, cases: Observations) -> Array:
        return np.zeros(len(cases))

    def sample_of(self, rows: Observations) -> Sample:
        weight = np.ones(len(rows)) if rows.weight is None else np.asarray(rows.weight, float)
        return Sample(self.design.matrix(rows), self.outcomes(rows), weight, self.offsets(rows))

    @cached_property
    def tolerance(self) -> float:
        return 0.005 if self.link.size <= 30 else 0.01

    def doubts(self) -> Iterator[str]:
        """The prior would hide collinear predictors, but they are still a mistake."""
        design = self.design
        if design.untangled or any(isinstance(factor, Categories) for factor in design.factors.values()):
            design = Design(self.spec, self.rows, first_category_is_base=True, standardise=by_quartiles)
        if len(self.rows) > design.size > 1:
            design.check_independent(
                design.triangle(self.rows, np.zeros(len(self.rows)), equalise=True), self.rows.origin
            )
        return iter(())

    def against(self, rows: Observations) -> Predicted:
        return self.predicted(self.accurate(self.table(rows), rows), rows)

    def accurate(self, table: Array, cases: Observations) -> Array:
        for case in np.flatnonzero(np.isnan(table).any(axis=0))[:1].tolist():
            raise inaccurate().at(cases.place(case))
        return table

    def leave_one_out(self, progress: Progress) -> Predicted:
        """By reweighing the draws to the posterior without each row, or where that is poor, by fitting again."""
        rows, sample = self.rows, self.sample_of(self.rows)
        # Without a row the predictors are standardised differently, which moves the prior.
        shift, stretch, counts, unsound = self._standardised_without(sample)
        rarest, prior = self.rarest(sample.y), self.sampler.posterior.prior

        def reweigh(theta: Array, cases: Array) -> Array:
            change = prior.without_a_row(theta, shift[:, cases], stretch[:, cases], counts[:, cases], rarest[cases])
            return change - self.link.row_logs(theta, sample.take(cases))

        def refitted(row: int) -> Array:
            others, alone = type(self)(self.spec, self.without(row)), rows.take([row])
            return others.accurate(others.table(alone), alone)[:, 0]

        # These come first, since one may be all there is of its category, which is an error.
        own = {row: refitted(row) for row in np.flatnonzero(unsound).tolist()}
        table = self.table(rows, reweigh)
        again = np.flatnonzero(unsound | self._walls(sample) | np.isnan(table).any(axis=0)).tolist()
        for done, row in enumerate(again):
            progress(done, len(again))
            table[:, row] = own[row] if row in own else refitted(row)
        return self.predicted(table, rows)

    def coefficients(self, mass: float) -> list[Coefficient]:
        named, weights = self.draws(())
        coefficients = []
        for name, values in named.items():
            order, levels = np.argsort(values), [(1 - mass) / 2, 0.5, (1 + mass) / 2]
            low, median, high = np.interp(levels, np.cumsum(weights[order]), values[order]).tolist()
            # A dispersion has no mean.
            estimate = median if name == DISPERSION else float(weights @ values)
            is_slope = name != DISPERSION and name.rpartition(": ")[2] != INTERCEPT
            coefficients.append(Coefficient(name, estimate, (low, high), is_slope and bool(self.spec.model.ratio)))
        return coefficients

    def draws(self, names: Collection[str]) -> tuple[Mapping[str, Array], Array]:
        draws = self.sampler.so_far(5 if len(self.rows) < 3000 else 4)
        return self._in_units(draws.flat), draws.weights.ravel() / draws.weights.sum()

    def probability(self, claim: Formula) -> float:
        def chances(theta: Array, _: Array) -> Array:
            holds = values_at(claim, self._in_units(theta))[:, None]
            return np.array([holds, 1 - holds])

        p = float(self.settle(1, chances).probabilities[0, 0])
        if isnan(p):
            raise inaccurate()
        return sampled_share(p)

    def simulate(self, cases: Observations, random: "np.random.Generator") -> tuple[dict[str, float], Array]:
        draws = self.sampler.so_far(5)
        theta = draws.flat[[random.choice(draws.weights.size, p=draws.weights.ravel() / draws.weights.sum())]]
        return {name: float(value[0]) for name, value in self._in_units(theta).items()}, self.results(
            theta, cases, random
        )

    def _in_units(self, theta: Array) -> dict[str, Array]:
        return self.link.in_units(theta, self.design.units(), self.spec.scale.labels if self.spec.scale else ())

    def _walls(self, sample: Sample) -> Array:
        """Which rows are far, and forbid a region near the mode. No draw goes there, so reweighing cannot either."""
        far = sample.reach() > FAR
        if far.any():
            logs = self.link.row_logs(self.sampler.posterior.around_mode(32, 2), sample.take(far))
            far[far] = ~(logs.min(axis=0) > -10)
        return far

    def _standardised_without(self, sample: Sample) -> tuple[Array, Array, Array, Array]:
        """By column and row left out: the other rows' centre and spread in the design's units, and their count.

        Then the rows for which those do not describe the change.
        """
        x, design = sample.x, self.design
        shift, stretch = np.zeros(x.shape), np.ones(x.shape)
        counts = ((x != 0) @ sample.weight)[:, None] - (x != 0)
        unsound = np.zeros(x.shape[1], bool)
        for (factor, *others), span in design.spans.items():
            if isinstance(factor, Numeric) and not others and span.start not in design.untangled:
                at, column = span.start, Ranked(x[span.start], self.rows.weight)
                shift[at], stretch[at] = by_quartiles(column, without=x[at])
                counts[at] = count_off_centre(column, shift[at], without=x[at])
                if any(len(effect) > 1 and factor in effect for effect in design.effects):
                    unsound |= np.abs(shift[at]) + np.abs(stretch[at] - 1) > 0.1
        told = (counts > 0) | ~x.any(axis=1, keepdims=True)
        return shift, stretch, counts, unsound | ~((stretch > 0.01) & told).all(axis=0)

    @cached_property
    def sampler(self) -> Sampler:
        sample = distinct_rows(self.sample_of(self.rows))
        prior = self.link.prior(self.rows.total, (sample.x != 0) @ sample.weight, self.rarest())
        posterior = Posterior(self.link, prior, sample)
        rows = max(1000, 30 * posterior.size)
        while True:
            thinned = posterior.thin(rows)
            sampler = _best_sampler(posterior)
            if not thinned:
                return sampler
            theta, weights = sampler.stage(0)
            typical = theta[np.arange(8), np.argsort(weights[:8], axis=1)[:, weights.shape[1] // 2]]
            if posterior.thinning_error(typical) < 0.04:
                return sampler
            rows *= 3

    @cached_property
    def fallback(self) -> Sampler:
        return Hamiltonian(self.sampler.posterior, self.sampler.coordinates)

    def settle(self, size: int, chances: OfDraws, reweigh: OfDraws | None = None) -> Settled:
        """Each of so many cases takes draws until its own error is small, so others asked with it change nothing."""
        outcomes = len(chances(self.sampler.posterior.mode[None], np.arange(1)))
        found = Settled(np.full((outcomes, size), np.nan), np.zeros(size, int), np.zeros(size, bool))
        self._average(self.sampler, np.arange(size), chances, reweigh, found)
        unsettled = np.flatnonzero(np.isnan(found.probabilities[0]))
        if len(unsettled) and not reweigh and isinstance(self.sampler, Importance):
            found.by_fallback[unsettled] = True
            self._average(self.fallback, unsettled, chances, None, found)
        return found

    def _average(
        self, sampler: Sampler, every: Array, chances: OfDraws, reweigh: OfDraws | None, into: Settled
    ) -> None:
        for start in range(0, len(every), 4096):
            cases = every[start : start + 4096]
            # By chain and case: the weighted probabilities of each outcome, then the sum of squared weights.
            sums = np.zeros((len(into.probabilities) + 1, CHAINS, len(cases)))
            for number in range(sampler.stages):
                _add_stage(sums, sampler.stage(number), cases, chances, reweigh)
                weights = sums[:-1].sum(axis=0)
                mean = sums[:-1].sum(axis=1) / weights.sum(axis=0)
                misses = (sums[:-1] - mean[:, None] * weights) / weights.mean(axis=0)
                error = np.sqrt((misses**2).mean(axis=1) / (CHAINS - 1)).max(axis=0)
                effective = weights.sum(axis=0) ** 2 / sums[-1].sum(axis=0)
                settled = (error < self.tolerance / 4) & (effective > (300 if len(self.rows) > 3000 else 1000))
                into.probabilities[:, cases[settled]], into.stages[cases[settled]] = mean[:, settled], number + 1
                going = ~settled
                if reweigh and number > 2:
                    # Fitting again is quicker than drawing far past this.
                    going &= (error * 2 ** ((number - 8) / 2) < self.tolerance / 4) & (number < 9)
                cases, sums = cases[going], sums[:, :, going]
                if not len(cases):
                    break


def weights_of(draws: Draws, cases: Array, reweigh: OfDraws | None) -> Array:
    """By chain, draw and case."""
    factors = draws.weights[:, :, None] * np.ones(len(cases))
    if reweigh:
        factors *= np.exp(np.minimum(reweigh(draws.flat, cases), 300)).reshape(factors.shape)
    return factors


def _add_stage(sums: Array, draws: Draws, cases: Array, chances: OfDraws, reweigh: OfDraws | None) -> None:
    step = max(32_768 // draws.weights.size, 1)
    for start in range(0, len(cases), step):
        some = cases[start : start + step]
        factors = weights_of(draws, some, reweigh)
        p = chances(draws.flat, some).reshape(-1, *factors.shape)
        sums[:-1, :, start : start + step] += np.einsum("kcdn,cdn->kcn", p, factors)
        sums[-1, :, start : start + step] += (factors**2).sum(axis=1)


def _best_sampler(posterior: Posterior) -> Sampler:
    laplace = posterior.link, posterior.mode, posterior.root
    best = Importance(posterior, Axial(*laplace))
    if not best.efficiency > FAIR_EFFICIENCY and posterior.size <= FEW_PARAMETERS:
        # Radial coordinates reach the origin poorly, so they are only for a posterior that is plainly a cone.
        radial = Importance(posterior, Radial(*laplace))
        if radial.efficiency > max(0.1, 1.5 * best.efficiency):
            best = radial
    if best.efficiency > LEAST_EFFICIENCY:
        return best
    cone = posterior.size > FEW_PARAMETERS and posterior.overfits()
    return Hamiltonian(posterior, Radial(*laplace) if cone else best.coordinates)
