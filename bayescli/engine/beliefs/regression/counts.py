"""Models of counts: Poisson and negative binomial."""

from collections.abc import Iterator
from typing import ClassVar

from bayescli import limits
from bayescli.engine.beliefs.base import CaseForecasts
from bayescli.engine.beliefs.regression.count_mixtures import LISTED, CountMixtures
from bayescli.engine.beliefs.regression.links import INTERCEPT
from bayescli.engine.beliefs.regression.posterior import inaccurate
from bayescli.engine.beliefs.regression.responses import NegativeBinomialLog, PoissonLog
from bayescli.engine.beliefs.regression.sampled import OfDraws, Sampled, weights_of
from bayescli.engine.beliefs.regression.samplers import CHAINS, Draws
from bayescli.engine.beliefs.regression.scaling import Ranked
from bayescli.engine.forecast import Forecast, Forecasts
from bayescli.engine.predictive import Predictive
from bayescli.engine.scores import Predicted
from bayescli.engine.summary import IntervalKind
from bayescli.errors import BayesError, quoted
from bayescli.families.logs import log_sum
from bayescli.lazy import Array, np
from bayescli.spec.numbers import number_text
from bayescli.spec.observations import Observations
from bayescli.spec.types import Experiment, RegressionSpec

# The stages of draws from which a case's first moments come.
_FIRST_STAGES = 3
# Gauss-Hermite rules of three points and of two, crossed.
_ALONG, _ACROSS, _WEIGHTS = [-(3**0.5), 0, 3**0.5] * 2, [-1] * 3 + [1] * 3, [1 / 12, 1 / 3, 1 / 12] * 2


class Counts(Sampled):
    form: ClassVar[type[PoissonLog]]
    link: PoissonLog

    def __init__(self, spec: RegressionSpec, rows: Observations) -> None:
        super().__init__(spec, rows)
        self.link = self.form(np.zeros(0), self.design.size)
        self.check_size(self.link.size, limits.SAMPLED_PARAMETERS)
        # Exposures are measured against a usual one, so that their unit does not move the prior.
        self._usual = 0.0
        if spec.exposure:
            self._usual = float(Ranked(self.offsets(rows), rows.weight).quantile(0.5))

    def outcomes(self, rows: Observations) -> Array:
        return np.asarray(rows.outcome, float)

    def offsets(self, cases: Observations) -> Array:
        if self.spec.exposure is None:
            return np.zeros(len(cases))
        exposures = cases.columns[self.spec.exposure]
        for row in np.flatnonzero(~(exposures > 0))[:1].tolist():
            found = f"the exposure {quoted(self.spec.exposure)} is {number_text(float(exposures[row]))}"
            raise BayesError(
                found, "It must be above 0. A row with no exposure says nothing: remove it.", cases.place(row)
            )
        return np.log(exposures) - self._usual

    def rarest(self, without: Array | None = None) -> Array:
        events = np.asarray(self.rows.take(self.outcomes(self.rows) > 0).total)
        return events if without is None else events - (without > 0)

    def predict(self, cases: Observations) -> CaseForecasts:
        scale = self.spec.scale
        forecasts = scale and Forecasts.of_rows(scale, self.accurate(self.table(cases), cases))

        def summaries(kind: IntervalKind) -> dict[str, Array]:
            found: dict[str, Array] = {}
            for at, mixtures in self._accurate_mixtures(cases):
                for name, values in mixtures.summaries(kind).items():
                    found.setdefault(name, np.empty(len(cases)))[at] = values
            return found

        def listing(case: int) -> Forecast | None:
            return self._mixture_of(cases.take([case])).listing()

        return CaseForecasts(forecasts, None, self.tolerance, summaries, None if scale else listing)

    def predictive(self, experiment: Experiment, case: Observations) -> Predictive:
        return self._mixture_of(case).predictive(experiment)

    def _mixture_of(self, case: Observations) -> CountMixtures:
        [(_, mixture)] = self._accurate_mixtures(case)
        return mixture

    def table(self, rows: Observations, reweigh: OfDraws | None = None) -> Array:
        scale = self.spec.scale
        table = np.full((len(scale.labels) + 2 if scale else LISTED + 1, len(rows)), np.nan)
        for at, mixtures in self._mixtures(rows, reweigh):
            table[:, at] = mixtures.log_bins(scale) if scale else mixtures.for_scores()
        return table if scale else np.vstack([table, self._log_chances(rows, reweigh)])

    def results(self, theta: Array, cases: Observations, random: "np.random.Generator") -> Array:
        [mean] = np.exp(self.link.eta(theta, self.design.matrix(cases), self.offsets(cases)))
        dispersion = np.exp(self.link.log_dispersion(theta)).item()
        return random.poisson(
            np.minimum(mean * random.gamma(dispersion, 1 / dispersion, len(cases)), float(limits.COUNT))
        )

    def predicted(self, table: Array, rows: Observations) -> Predicted:
        if scale := self.spec.scale:
            return Predicted.of(Forecasts.of_rows(scale, table), scale.position(rows.outcome))
        listed, beyond, logs = table[:LISTED], table[LISTED], table[LISTED + 1]
        happened = np.minimum(rows.outcome, LISTED).astype(int)
        own = np.where(happened == LISTED, np.exp(logs), 0)
        labels, others = [str(k) for k in range(LISTED)], np.maximum(beyond - own**2, 0)
        return Predicted(np.vstack([listed, own]), happened, labels, logs=logs, complete=False, unlisted_squares=others)

    def _in_units(self, theta: Array) -> dict[str, Array]:
        named = super()._in_units(theta)
        return named | {INTERCEPT: named[INTERCEPT] - self._usual}

    def _accurate_mixtures(self, cases: Observations) -> Iterator[tuple[Array, CountMixtures]]:
        done = np.zeros(len(cases), bool)
        for at, mixtures in self._mixtures(cases):
            done[at] = True
            yield at, mixtures
        if not done.all():
            raise inaccurate().at(cases.place(int(np.argmin(done))))

    def _mixtures(self, cases: Observations, reweigh: OfDraws | None = None) -> Iterator[tuple[Array, CountMixtures]]:
        """Some cases at a time. Any that cannot be made accurate are left out."""
        x, offsets = self.design.matrix(cases), self.offsets(cases)

        def over(draws: Draws, some: Array) -> CountMixtures:
            weights = weights_of(draws, some, reweigh).reshape(-1, len(some))
            mean = np.exp(np.clip(self.link.eta(draws.flat, x[:, some], offsets[some]), -300, 300))
            dispersion = np.broadcast_to(np.exp(self.link.log_dispersion(draws.flat)), mean.shape)
            return CountMixtures(self.link, mean, dispersion, weights / weights.sum(axis=0))

        first, vague, centres = self.sampler.so_far(_FIRST_STAGES), [], []
        for batch in _batches(np.arange(len(cases)), 1024):
            parts, marks, counts = zip(
                *(self._few_points(over(first, some)) for some in _batches(batch, 32)), strict=True
            )
            narrow, edges = np.concatenate(marks), np.hstack(counts)
            if narrow.any():
                yield batch[narrow], CountMixtures.side_by_side(parts).take(narrow)
            vague.append(batch[~narrow])
            centres.append(edges[:, ~narrow])
        rest, edges = np.concatenate(vague), np.hstack(centres)
        if not len(rest):
            return

        def chances(theta: Array, some: Array) -> Array:
            """Of four ranges of counts. If those are accurate, so is any other."""
            mean = np.exp(np.clip(self.link.eta(theta, x[:, rest[some]], offsets[rest[some]]), -300, 300))
            family = self.link.family(**self.link.arguments(mean, np.exp(self.link.log_dispersion(theta))))
            return np.diff(np.exp(family.log_tails(edges[:, None, some])[0]), axis=0, prepend=0, append=1)

        settled = self.settle(len(rest), chances, reweigh and (lambda theta, some: reweigh(theta, rest[some])))
        ways = set(zip(settled.stages.tolist(), settled.by_fallback.tolist(), strict=True))
        for stages, by_fallback in (way for way in ways if way[0]):
            draws = (self.fallback if by_fallback else self.sampler).so_far(stages)
            alike = rest[(settled.stages == stages) & (settled.by_fallback == by_fallback)]
            for some in _batches(alike, 16_384 // draws.weights.size + 1):
                yield some, over(draws, some)

    def _few_points(self, drawn: CountMixtures) -> tuple[CountMixtures, Array, Array]:
        """Six points with the moments of the draws' log mean and log of variance over mean, and whether they will do.

        They do where the data leave little doubt about a case. Last come counts near its quartiles.
        """
        weights, eta, excess = drawn.weights, np.log(drawn.mean), np.log1p(drawn.mean / drawn.dispersion)
        centre, level = (weights * eta).sum(axis=0), (weights * excess).sum(axis=0)
        eta, excess = eta - centre, excess - level
        sd = np.sqrt((weights * eta**2).sum(axis=0))
        along = np.nan_to_num((weights * eta * excess).sum(axis=0) / sd)
        variance = (weights * excess**2).sum(axis=0)
        across = np.sqrt(np.maximum(variance - along**2, 0))
        mean = np.exp(centre + np.outer(_ALONG, sd))
        ratio = level + np.outer(_ALONG, along) + np.outer(_ACROSS, across)
        few = CountMixtures(
            self.link, mean, mean / np.expm1(np.maximum(ratio, 1e-12)), np.outer(_WEIGHTS, np.ones(len(sd)))
        )

        # How far one result would show the log mean to be out, and how far the draws may have put a probability out.
        sensitivity = np.exp((centre - level) / 2)
        misses = [(weights * each).reshape(CHAINS, -1, len(sd)).sum(axis=1) for each in (eta, excess)]
        error = 0.4 * (sensitivity * np.linalg.norm(misses[0], axis=0) + np.linalg.norm(misses[1], axis=0))
        narrow = (sd * sensitivity < 0.32) & (sd < 0.25) & (variance < 0.06) & (ratio.min(axis=0) > -0.01)
        narrow &= (error < self.tolerance / 4) & ((weights**2).sum(axis=0) < 1 / 300)
        spread = np.minimum(np.hypot(sd, 1 / sensitivity), 3)
        return few, narrow, np.floor(np.minimum(np.exp(centre + np.outer([-0.7, 0, 0.7], spread)), 1e15))

    def _log_chances(self, rows: Observations, reweigh: OfDraws | None) -> Array:
        """Of the count that each row has. Where few draws allow it, more are taken, and in the end none."""
        sample, logs, rough = self.sample_of(rows), np.empty(len(rows)), np.arange(len(rows))
        for stages in (_FIRST_STAGES, _FIRST_STAGES + 3):
            draws, good = self.sampler.so_far(stages), np.zeros(len(rows), bool)
            for some in _batches(rough, 65_536 // draws.weights.size):
                weights = weights_of(draws, some, reweigh).reshape(-1, len(some))
                terms = np.log(weights / weights.sum(axis=0)) + self.link.row_logs(draws.flat, sample.take(some))
                logs[some] = log_sum(terms, axis=0)
                shares = (
                    np.exp(2 * (terms - logs[some])).sum(axis=0) + (weights**2).sum(axis=0) / weights.sum(axis=0) ** 2
                )
                good[some] = shares < (1 / 500 if stages == _FIRST_STAGES else 1 / 30)
            rough = rough[~good[rough]]
            if not len(rough):
                break
        for row in rough.tolist():
            logs[row] = (
                np.nan
                if reweigh
                else self.sampler.posterior.log_chance_of(sample.take([row])._replace(weight=np.ones(1)))
            )
        return logs


class PoissonCounts(Counts):
    form = PoissonLog

    def doubts(self) -> Iterator[str]:
        """Dean and Lawless's score test, at the 1e-6 level, says whether the counts vary more than Poisson's do."""
        yield from super().doubts()
        sample, mode = self.sampler.posterior.everything, self.sampler.posterior.mode
        [mean] = np.exp(self.link.eta(mode[None], sample.x, sample.offset))
        squares, spare = (sample.y - mean) ** 2, self.rows.total - self.link.size
        z = sample.weight @ (squares - sample.y) / np.sqrt(2 * sample.weight @ mean**2)
        ratio = sample.weight @ np.nan_to_num(squares / mean) / max(spare, 1)
        if z > 4.75 and ratio > 1.2:
            yield (
                f"these counts vary {float(f'{ratio:.2g}'):,g} times as much as a Poisson model allows, "
                "so its intervals are too narrow; use model: negative_binomial"
            )


class NegativeBinomialCounts(Counts):
    form = NegativeBinomialLog


def _batches(cases: Array, size: int) -> Iterator[Array]:
    return (cases[start : start + size] for start in range(0, len(cases), size))
