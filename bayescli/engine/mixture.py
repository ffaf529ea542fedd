"""The predictive distribution of a count or measurement: a family averaged over the hypotheses."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache, cached_property, reduce
from math import inf, isfinite, log, sqrt

from bayescli import limits
from bayescli.engine.forecast import UNLISTED, Forecast, Forecasts, TooManyOutcomes, log_bins
from bayescli.engine.hypotheses import Axis
from bayescli.engine.likelihood import FamilyLikelihood
from bayescli.engine.numerics.average import Density, MissingMass, averaging_rule
from bayescli.engine.numerics.column import Column, ExactColumn, LogColumn, column_of, weighted_sum
from bayescli.engine.numerics.densest import densest_ranges, refined_ranges, tabulated_ranges
from bayescli.engine.numerics.exponential_sums import log_exponential_sums
from bayescli.engine.numerics.integrate import AIM, Integrand, Rule
from bayescli.engine.numerics.probability import Log, Probability
from bayescli.engine.numerics.roots import crossing, crossing_near
from bayescli.engine.rules import log_total_probability, total_probability
from bayescli.engine.summary import TIE, IntervalKind, Real, Summary, summarise_points
from bayescli.errors import BayesError
from bayescli.families.base import Family
from bayescli.families.counts import DiscreteUniform
from bayescli.families.functions import log_sum
from bayescli.lazy import Array, np
from bayescli.spec.vectors import codes_of, firsts_and_codes

# How many counts are listed where each is an integral, by its tolerance, which shows how costly that is.
_MOST_COSTLY = {1e-6: 40_000, 1e-5: 2000, 1e-4: 400, 0.005: 400}


def landmarks(family: Family) -> Array:
    """Points in the bulk and far into both tails, with a column for each distribution."""
    if family.discrete:
        mean, variance = family.moments()
        points = [family.support()[0], mean - 6 * variance**0.5, mean, mean + 6 * variance**0.5]
    else:
        points = [family.rough_quantile(p, 1 - p) for p in (1e-9, 0.1, 0.9, 1 - 1e-9)]
    return np.array(np.broadcast_arrays(*points), float).reshape(4, -1)


class Mixture:
    def __init__(self, likelihood: FamilyLikelihood, belief: Column) -> None:
        self.likelihood = likelihood
        self.belief = belief
        self.discrete = likelihood.parts[0][0].discrete
        self.tolerance = max(family.tolerance for family, _ in likelihood.parts)
        self._logs = belief.logs
        self._possible = np.flatnonzero(self._logs > -inf)

    def forecast(self) -> Forecast | None:
        if self.likelihood.experiment.scale:
            return self.binned().case(0)
        return self.listing if self.discrete else None

    def binned(self) -> Forecasts:
        scale = self.likelihood.experiment.scale
        assert scale
        rows = self._mixed(lambda family: log_bins(family, scale), len(scale.labels) + 2, self._possible)
        return Forecasts.of_rows(scale, rows[:, None])

    def summary(self, kind: IntervalKind) -> Summary:
        listing = None
        if self.discrete and (kind.hdi or not self.likelihood.experiment.scale):
            listing = self.listing
        unlisted = (1 - kind.mass) / 2 if self.tolerance else 2 * UNLISTED
        if listing and (kind.hdi or float(listing.rest or 0) < unlisted):
            if float(listing.rest or 0) > (1 - kind.mass) / 2:
                raise TooManyOutcomes
            first = int(listing.outcomes[0])
            x = np.arange(first, first + len(listing.outcomes), dtype=float)
            summary = summarise_points(x, listing.probabilities, kind, lambda i: Fraction(first + i))
            if not listing.rest:
                return summary
            listed = zip(kind.quantiles, summary.quantiles, strict=True)
            quantiles = [own if p < 1 - float(listing.rest) else self.quantile(p, 1 - p) for p, own in listed]
            return summary._replace(mean=self.mean, sd=self.sd, quantiles=quantiles)
        tail = (1 - kind.mass) / 2
        mass = kind.mass
        if kind.hdi and self.tolerance:
            found, mass = tabulated_ranges(self.log_density, self.cdf, self.probes(33), kind.mass)
        elif kind.hdi:
            rough = self._sketch or self
            found, mass = densest_ranges(rough.log_density, rough.cdf, rough.probes(2001), kind.mass)
            if self._sketch:
                found, mass = refined_ranges(self.log_density, self.cdf, found, kind.mass)
        else:
            found = [(self.quantile(tail, 1 - tail), self.quantile(1 - tail, tail))]
            if self.discrete:
                mass = float(np.diff(self.cdf(np.array([found[0][0] - 1, found[0][1]])))[0])
        intervals: list[tuple[Real, Real]] = list(found)
        quantiles = [self.quantile(level, 1 - level) for level in kind.quantiles]
        return Summary(self.mean, self.sd, self.quantile(0.5, 0.5), None, intervals, mass, quantiles)

    @cached_property
    def mean(self) -> float:
        means = self._moments[0]
        unbounded = means[~np.isfinite(means)]
        return float(unbounded.sum()) if len(unbounded) else weighted_sum(self._weights, means)

    @cached_property
    def sd(self) -> float:
        means, variances = self._moments
        if not isfinite(self.mean) or not np.isfinite(variances).all():
            return inf
        return sqrt(self._weights @ (variances + (means - self.mean) ** 2))

    def cdf(self, x: Array) -> Array:
        return np.exp(self._mixed(lambda family: family.log_tails(x[:, None])[0], len(x), self._weighty))

    def log_tails(self, x: Array) -> tuple[Array, Array]:
        logs = self._mixed(lambda family: np.vstack(family.log_tails(x[:, None])), 2 * len(x), self._possible)
        return logs[: len(x)], logs[len(x) :]

    def averaging_rule(
        self, functions: Integrand, floors: Array, breaks: Sequence[float] = (), aim: float = AIM
    ) -> Rule:
        """It starts from a few hypotheses' landmarks, and takes more until no probability is unaccounted for."""
        size = len(self._weighty)
        some = size if size <= 50 else 8
        while True:
            chosen = self._weighty[np.linspace(0, size - 1, some).astype(int)]
            points = np.append(self.likelihood.evaluate(landmarks, 4, chosen), breaks)
            density = Density(self.log_density, self.log_tails, self.likelihood.support, points, self.discrete)
            try:
                return averaging_rule(density, functions, floors, max(self.tolerance / 10, aim))
            except MissingMass:
                if some >= min(size, 1000):
                    raise
                some = min(5 * some, size)

    def quantile(self, below: float, above: float) -> float:
        """Both tails are given, so that either may be tiny."""
        chosen = self._weighty
        if len(chosen) == 1 and not self.discrete:
            [(_, family)] = self.likelihood.families(chosen)
            if (value := family.quantile(below, above)) is not None:
                return float(np.ravel(value)[0]) + 0.0
        side = int(above < below)

        @cache
        def reached(x: float) -> float:
            tail = float(self._mixed(lambda family: family.log_tails(np.full((1, 1), x))[side], 1, chosen)[0])
            gap = log(above) - tail if side else tail - log(below)
            return min(max(gap, -1e3), 1e3) + TIE * self.discrete

        if not self.discrete and self._sketch and min(below, above) > 1e-3:
            guess = self._sketch.quantile(below, above)
            slope = float(np.exp(self._sketch.log_density(np.array([guess]))[0])) / min(below, above)
            if 0 < slope < inf:
                # In these units the function rises at about 1.
                ends = ((end - guess) * slope for end in np.clip(self.likelihood.support, -1e100, 1e100).tolist())
                return (
                    guess
                    + crossing_near(lambda t: reached(guess + t / slope), 0, 1, (next(ends), next(ends)), 1e-7) / slope
                )

        most = float(limits.COUNT) if self.discrete else 1e300
        low, high = max(self.likelihood.support[0], -most), min(self.likelihood.support[1], most)
        if isfinite(self.sd):
            # By Cantelli's inequality no quantile lies further out than this.
            low = max(low, self.mean - self.sd * sqrt(above / below) * 1.01 - self.discrete)
            high = min(high, self.mean + self.sd * sqrt(below / above) * 1.01 + self.discrete)
        if self.discrete:
            low, high = float(np.floor(low)), float(np.ceil(high))
        found = crossing(reached, low, high, self.discrete)
        return inf if found >= most else found

    @cached_property
    def listing(self) -> Forecast:
        """Every count, or where there are too many, all but the unlikely ends."""
        low, high = self.likelihood.support
        if self.tolerance:
            return self._costly_listing()
        if high - low < limits.LISTED_OUTCOMES:
            return self._listed(int(low), self._log_masses(low, int(high - low) + 1), complete=True)
        lows = self.likelihood.evaluate(lambda family: family.support()[0], 1, self._possible)[0]
        finite = self._possible[lows < inf]
        if not len(finite):
            raise TooManyOutcomes
        within = float(np.exp(log_sum(self._logs[finite])))
        means, variances = self._moments[:, lows < inf]
        weights = self._weights[lows < inf]
        count = float(weights @ (means + 8 * np.sqrt(variances))) - low + 16
        logs = np.zeros(0)
        while count < 2 * limits.LISTED_OUTCOMES and len(logs) < limits.LISTED_OUTCOMES:
            logs = np.append(
                logs, self._log_masses(low + len(logs), int(min(count, limits.LISTED_OUTCOMES)) - len(logs))
            )
            enough = np.flatnonzero(within - np.cumsum(np.exp(logs)) < UNLISTED)
            if len(enough):
                return self._listed(int(low), logs[: enough[0] + 1])
            count *= 2
        try:
            first = self.quantile(UNLISTED / 2, 1 - UNLISTED / 2)
        except BayesError:
            raise TooManyOutcomes from None
        # A tail too long to follow to the end is followed a short way, and the rest says what is left.
        most = limits.LISTED_OUTCOMES
        for tail, room in ((UNLISTED / 2, most), (1e-6, most / 10), (1e-3, most / 10), (1e-2, most)):
            last = self.quantile(within - tail, 1 - within + tail) if within > tail else inf
            if last - first < room:
                return self._listed(int(first), self._log_masses(first, int(last - first) + 1))
        raise TooManyOutcomes

    def _costly_listing(self) -> Forecast:
        """Where each count is an integral, fewer are listed, and their range is found in few steps."""
        (low, high), most = self.likelihood.support, _MOST_COSTLY[self.tolerance]
        if high - low < most // 4:
            return self._listed(int(low), LogColumn(self._log_masses(low, int(high - low) + 1)).normalised().logs, True)
        for tail in (1e-3, 0.01, 0.04):
            levels = np.array([[tail], [1 - tail]])
            rough = self.likelihood.evaluate(lambda f: self._bulk(f, levels), 2, self._weighty)  # noqa: B023
            first, last = max(np.floor(rough.min()), low), min(np.ceil(rough.max()), high)
            if last - first < most / 4:
                break
        step, fitted = np.ceil((last - first) / 2) + 8, None
        while last - first < most:
            (below, _), (_, above) = self.log_tails(np.array([first - 1, last]))
            is_short = fitted is None or last - first < most / 10
            if below < log(UNLISTED / 2) and (above < log(UNLISTED / 2) or (is_short and above < log(0.1))):
                fitted = first, last, below, above
            if max(below, above) < log(UNLISTED / 2) or (above > log(1e-5) and fitted and not is_short):
                break
            first = max(first - step, low) if below >= log(UNLISTED / 2) else first
            last, step = min(last + step, high) if above >= log(UNLISTED / 2) else last, 2 * step
        if fitted is None:
            raise TooManyOutcomes
        first, last, below, above = fitted
        logs = LogColumn(
            np.append(self._log_masses(first, int(last - first) + 1), np.logaddexp(below, above))
        ).normalised()
        onward = logs.totals_onward().logs
        size = min(max(int(np.count_nonzero(onward >= log(UNLISTED))), 1), len(onward) - 1)
        return Forecast([str(int(first) + k) for k in range(size)], logs.take(range(size)), rest=Log(onward[size]))

    @staticmethod
    def _bulk(family: Family, levels: Array) -> Array:
        found = family.rough_quantile(levels, levels[::-1])
        return np.clip(landmarks(family)[[1, 3]], *family.support()) if found is None else found

    def _listed(self, first: int, logs: Array, complete: bool = False) -> Forecast:
        counts = range(first, first + len(logs))
        probabilities = self._exact_masses(counts) or LogColumn(logs)
        total = probabilities.total()
        rest: Probability = (
            1 - total if isinstance(total, Fraction) else LogColumn(np.array([total.log])).complement()[0]
        )
        return Forecast([str(k) for k in counts], probabilities, rest=None if complete else rest or Log(-inf))

    def masses(self, counts: range) -> Column:
        return self._exact_masses(counts) or LogColumn(self._log_masses(counts.start, len(counts)))

    def _exact_masses(self, counts: range) -> Column | None:
        if not isinstance(self.belief, ExactColumn) or len(counts) > 300 or len(counts) * len(self.belief) > 12_000:
            return None
        masses = []
        for k in reversed(counts):
            if not isinstance(column := self.likelihood.exact_column(k), ExactColumn):
                return None
            masses.append(total_probability(self.belief, column))
        return column_of(masses[::-1])

    def _log_masses(self, first: float, count: int) -> Array:
        x = first + np.arange(count, dtype=float)
        family, arguments = self.likelihood.parts[0]
        varying = {name for name, argument in arguments.items() if isinstance(argument, Axis)}
        varying = {name for name in varying if np.ptp(getattr(arguments[name], "doubles", 0))}
        plain = self._possible
        logs = np.full(count, -inf)
        if len(self.likelihood.parts) == 1 and len(plain) * count > 200_000:
            if family is DiscreteUniform and varying == {"high"}:
                return self._uniform_masses(x)
            if family.natural in varying and len(plain) * count <= 20 * limits.EVALUATIONS:
                others = [
                    each.take(plain)
                    for key, each in arguments.items()
                    if key != family.natural and isinstance(each, Axis)
                ]
                firsts, codes = firsts_and_codes([codes_of(each) for each in (*others, 0 * plain)])
                if len(firsts) * 8 <= len(plain):
                    parts = [self._exponential_family_masses(x, plain[codes == code]) for code in range(len(firsts))]
                    logs = reduce(np.logaddexp, (own for own, _ in parts))
                    plain = np.concatenate([left for _, left in parts])
        if len(plain) * count > limits.EVALUATIONS / 8:
            raise TooManyOutcomes
        return np.logaddexp(logs, self._mixed(lambda each: each.log_density(x[:, None]), count, plain))

    def _uniform_masses(self, x: Array) -> Array:
        """A count is as likely as all the hypotheses that reach it make it: one running sum from the top."""
        high, height = self.likelihood.evaluate(lambda f: [f.support()[1], f.log_density(x[0])], 2, self._possible)
        order = np.argsort(high, kind="stable")
        reaching = np.logaddexp.accumulate((self._logs[self._possible] + height)[order][::-1])[::-1]
        return np.append(reaching, -inf)[np.searchsorted(high[order], x)]

    def _exponential_family_masses(self, x: Array, alike: Array) -> tuple[Array, Array]:
        """The masses from hypotheses that differ only in the natural argument; and those at its edge, left over."""
        slopes, heights = self.likelihood.evaluate(lambda f: [f.log_ratio(), f.log_density(x[0])], 2, alike)
        inside = np.isfinite(slopes) & np.isfinite(heights)
        if not inside.any():
            return np.full(len(x), -inf), alike
        slopes, heights, chosen = slopes[inside], heights[inside], alike[inside]
        best = int(np.argmax(self._logs[chosen]))
        reference = self.likelihood.evaluate(lambda f: f.log_density(x[:, None]), len(x), chosen[best : best + 1])[:, 0]
        sums = log_exponential_sums(self._logs[chosen] + (heights - heights[best]), slopes - slopes[best], len(x))
        return reference + sums, alike[~inside]

    def _mixed(self, function: Callable[[Family], Array], rows: int, hypotheses: Array) -> Array:
        """The law of total probability, in logarithms, for several results at once."""
        logs = np.full(rows, -inf)
        for where, family in self.likelihood.families(hypotheses, rows):
            logs = np.logaddexp(logs, log_total_probability(self._logs[hypotheses[where]], function(family)))
        return logs

    def log_density(self, x: Array) -> Array:
        return self._mixed(lambda family: family.log_density(x[:, None]), len(x), self._weighty)

    def probes(self, count: int) -> Array:
        """Points spread over the whole distribution, and over some of its hypotheses in case they lie apart."""
        cumulative = np.cumsum(np.exp(self._logs[self._weighty]))
        some = self._weighty[np.unique(np.searchsorted(cumulative, np.linspace(0.002, 0.998, 250) * cumulative[-1]))]
        below = 1 / (1 + np.exp(np.sinh(np.linspace(3.6, -3.6, max(count // len(some), 9) | 1))))[:, None]

        def spread(family: Family) -> Array:
            values = family.rough_quantile(below, below[::-1])
            assert values is not None
            return np.vstack(np.broadcast_arrays(*family.support(), *values)).reshape(len(below) + 2, -1)

        points = self.likelihood.evaluate(spread, len(below) + 2, some).ravel()
        points = np.unique(points[np.isfinite(points)])
        return np.unique(np.concatenate([points, (points[1:] + points[:-1]) / 2]))

    @cached_property
    def _sketch(self) -> "Mixture | None":
        """Of very many hypotheses, an even sample, to find its quantiles and densest ranges roughly."""
        if len(self._weighty) < 20_000:
            return None
        cumulative = np.cumsum(np.exp(self._logs[self._weighty]))
        picks = np.searchsorted(cumulative, (np.arange(2000) + 0.5) / 2000 * cumulative[-1])
        counts = np.bincount(self._weighty[picks], minlength=len(self._logs))
        return Mixture(self.likelihood, LogColumn(np.log(counts / 2000)))

    @cached_property
    def _weights(self) -> Array:
        return np.exp(self._logs[self._possible])

    @cached_property
    def _weighty(self) -> Array:
        """The hypotheses that can move a quantile."""
        return np.flatnonzero(self._logs > self._logs.max() - 45)

    @cached_property
    def _moments(self) -> Array:
        def both(family: Family) -> Array:
            return np.array(np.broadcast_arrays(*family.moments()), float).reshape(2, -1)

        return self.likelihood.evaluate(both, 2, self._possible)
