"""The predicted counts of many cases. Each is a Poisson or a negative binomial, averaged over some points."""

from collections.abc import Sequence
from math import inf
from typing import NamedTuple

from bayescli import limits
from bayescli.engine.beliefs.regression.responses import PoissonLog
from bayescli.engine.forecast import Forecast, log_bins
from bayescli.engine.numerics.column import LogColumn
from bayescli.engine.numerics.probability import Log
from bayescli.engine.predictive import Known, Predictive
from bayescli.engine.summary import IntervalKind, quantile_name, summarise_points
from bayescli.errors import BayesError
from bayescli.families.base import Family
from bayescli.families.logs import log_sum
from bayescli.lazy import Array, Positions, np, special
from bayescli.spec.types import Experiment, Scale

# Scores list the counts below this one by one.
LISTED = 32
# A prediction lists all but the first of these tails that leaves so few counts.
_LISTINGS = ((1e-9, 300), (1e-4, 10_000), (0.01, 10_000))


class CountMixtures(NamedTuple):
    """Arrays have a row for each point, and a column for each case. A case's weights add up to 1."""

    link: PoissonLog
    mean: Array
    dispersion: Array
    weights: Array

    @classmethod
    def side_by_side(cls, parts: "Sequence[CountMixtures]") -> "CountMixtures":
        return cls(parts[0].link, *(np.hstack([getattr(each, key) for each in parts]) for key in cls._fields[1:]))

    def take(self, cases: Positions) -> "CountMixtures":
        return CountMixtures(self.link, self.mean[:, cases], self.dispersion[:, cases], self.weights[:, cases])

    def thinned(self, points: int = 1024) -> "CountMixtures":
        """Evenly, in bands of the dispersion and then by the mean. It moves a probability by less than 0.001."""
        if len(self.weights) <= points:
            return self
        bands = np.searchsorted(np.quantile(self.dispersion[:, 0], np.linspace(0, 1, 33)[1:-1]), self.dispersion[:, 0])
        chosen = np.empty((points, self.mean.shape[1]), np.intp)
        for case, (mean, weights) in enumerate(zip(self.mean.T, self.weights.T, strict=True)):
            order = np.lexsort((mean * (-1) ** bands, bands))
            chosen[:, case] = order[np.searchsorted(np.cumsum(weights[order]), (np.arange(points) + 0.5) / points)]
        mean, dispersion = (np.take_along_axis(each, chosen, 0) for each in (self.mean, self.dispersion))
        return CountMixtures(self.link, mean, dispersion, np.full(chosen.shape, 1 / points))

    @property
    def family(self) -> Family:
        """With its arguments in one line."""
        return self.link.family(**self.link.arguments(self.mean.ravel(), self.dispersion.ravel()))

    def predictive(self, experiment: Experiment) -> Predictive:
        """Of its one case."""
        known = Known(self.link.family, self.link.arguments(self.mean[:, 0], self.dispersion[:, 0]))
        return Predictive(known.likelihood(experiment, len(self.mean)), LogColumn(np.log(self.weights[:, 0])))

    def log_bins(self, scale: Scale) -> Array:
        return log_sum(log_bins(self.family, scale).reshape(-1, *self.weights.shape) + np.log(self.weights), axis=1)

    def masses(self, counts: Array) -> Array:
        """`counts` has a column for each case, or one for all."""
        return self._averaged(
            self.family.log_density(counts if counts.shape[1] == 1 else np.tile(counts, len(self.mean)))
        )

    def cdf(self, counts: Array) -> Array:
        """`counts` has one for each case."""
        return self._averaged(self.family.log_tails(np.tile(counts, len(self.mean))[None])[0])[0]

    def moments(self) -> tuple[Array, Array]:
        """The mean and sd; NaN where a few draws decide them, as when the data leave a rate unbounded."""
        mean = (self.weights * self.mean).sum(axis=0)
        squares = self.weights * (self.mean + self.mean**2 / self.dispersion + (self.mean - mean) ** 2)
        sd = np.sqrt(squares.sum(axis=0))
        if len(self.weights) < 100:
            return mean, sd
        steady_mean = np.linalg.norm(self.weights * (self.mean - mean), axis=0) < 0.05 * mean
        steady_sd = steady_mean & (squares.max(axis=0) < 0.1 * sd**2)
        return np.where(steady_mean, mean, np.nan), np.where(steady_sd, sd, np.nan)

    def quantile(self, level: float) -> tuple[Array, Array, Array]:
        """With the distribution function just below it, and at it. It is found to a five-hundredth of the spread."""
        mean = (self.weights * self.mean).sum(axis=0)
        variance = (self.weights * (self.mean + self.mean**2 / self.dispersion + (self.mean - mean) ** 2)).sum(axis=0)
        typical = np.exp((self.weights * np.log(self.mean)).sum(axis=0))
        fine = np.maximum(np.floor(np.sqrt(typical) / 500), 1)
        trial = np.nan_to_num(np.rint(special.gammaincinv(mean**2 / variance, level) * variance / mean))
        trial, step = np.minimum(trial, float(limits.COUNT)), np.maximum(np.floor(trial / 50), 1)
        low, high = np.full(len(mean), -1.0), np.full(len(mean), inf)
        under, over, cases = np.zeros(len(mean)), np.ones(len(mean)), np.arange(len(mean))
        while len(cases):
            at = trial[cases]
            cdf = self.take(cases).cdf(at)
            short, enough = cases[cdf < level], cases[cdf >= level]
            low[short], under[short], high[enough], over[enough] = (
                trial[short],
                cdf[cdf < level],
                trial[enough],
                cdf[cdf >= level],
            )
            # Away from the last trial by steps that grow, until halving is the shorter step.
            middle = np.floor((low + high) / 2)
            trial = np.where(trial == low, np.minimum(low + step, middle), np.maximum(high - step, middle))
            step *= 3
            cases = cases[(high[cases] - low[cases] > fine[cases]) & (low[cases] < limits.COUNT) & ~np.isnan(cdf)]
        return high, under, over

    def summaries(self, kind: IntervalKind) -> dict[str, Array]:
        few, (mean, sd) = self.thinned(), self.moments()
        (low, under, _), (high, _, over) = few.quantile((1 - kind.mass) / 2), few.quantile((1 + kind.mass) / 2)
        found = {"mean": mean, "sd": sd, "median": few.quantile(0.5)[0], "interval_low": low, "interval_high": high}
        found["interval_mass"] = over - under
        for case in range(len(mean)) if kind.hdi else ():
            listing = few.take([case]).listing()
            if listing is None or float(listing.rest or 0) > (1 - kind.mass) / 2:
                raise BayesError(
                    "there are too many counts to find the most probable", "Ask for an equal-tailed interval."
                )
            counts = np.array(listing.outcomes, float)
            densest = summarise_points(counts, listing.probabilities, kind, counts.__getitem__)
            low[case], high[case], found["interval_mass"][case] = *densest.interval, densest.interval_mass
        return found | {quantile_name(level): few.quantile(level)[0] for level in kind.quantiles}

    def listing(self) -> Forecast | None:
        """Of its one case; None if too many counts are likely."""
        few = self.thinned()
        for tail, most in _LISTINGS:
            first, last = float(few.quantile(tail / 100)[0][0]), float(few.quantile(1 - tail)[0][0])
            if last - first < most:
                counts = np.arange(first * (first > 100), last + 1)
                p = np.concatenate(
                    [few.masses(part[:, None])[:, 0] for part in np.array_split(counts, len(counts) // 100 + 1)]
                )
                return Forecast(
                    [str(int(k)) for k in counts], LogColumn(np.log(p)), rest=Log(np.log(max(1 - p.sum(), 0)))
                )
        return None

    def for_scores(self) -> Array:
        """The probabilities of the listed counts; then the sum of the others' squares, from a sample of them."""
        few = self.thinned(256)
        spread = np.sqrt(1 / few.mean + 1 / few.dispersion)
        low = np.maximum((few.mean * (1 - 5 * spread)).min(axis=0), LISTED)
        high = np.maximum((few.mean * (1 + 5 * spread + 5 * spread**2)).max(axis=0), low + LISTED)
        counts = np.rint(np.geomspace(low, np.minimum(high, 1e30), LISTED))
        squares = few.masses(counts) ** 2
        beyond = ((squares[1:] + squares[:-1]) * np.diff(counts, axis=0)).sum(axis=0) + squares[0] + squares[-1]
        return np.vstack([self.thinned().masses(np.arange(float(LISTED))[:, None]), beyond / 2])

    def _averaged(self, logs: Array) -> Array:
        return np.asarray(np.einsum("kpc,pc->kc", np.exp(logs).reshape(-1, *self.weights.shape), self.weights))
