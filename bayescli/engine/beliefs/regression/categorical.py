"""Models of levels: logistic, ordinal and multinomial."""

from typing import ClassVar

from bayescli import limits
from bayescli.engine.beliefs.base import CaseForecasts
from bayescli.engine.beliefs.regression.links import Link, MultinomialLogit, OrderedProbit
from bayescli.engine.beliefs.regression.responses import Logit
from bayescli.engine.beliefs.regression.sampled import OfDraws, Sampled
from bayescli.engine.forecast import Forecasts
from bayescli.engine.numerics.probability import Log
from bayescli.engine.predictive import Predictive
from bayescli.engine.scores import Predicted, laplace_forecasts, level_counts
from bayescli.errors import Progress
from bayescli.lazy import Array, np
from bayescli.spec.observations import Observations
from bayescli.spec.types import Experiment, RegressionSpec


class Categorical(Sampled):
    form: ClassVar[type[Link]]

    def __init__(self, spec: RegressionSpec, rows: Observations) -> None:
        super().__init__(spec, rows)
        assert spec.scale is not None
        self.scale, self.counts = spec.scale, level_counts(rows, spec.scale)
        self.link = self.form(self.counts, self.design.size)
        self.check_size(self.link.size, limits.SAMPLED_PARAMETERS)

    def outcomes(self, rows: Observations) -> Array:
        return self.scale.position(rows.outcome)

    def rarest(self, without: Array | None = None) -> Array:
        return np.asarray(
            self.counts.min() if without is None else np.minimum(self.counts.min(), self.counts[without] - 1)
        )

    def predict(self, cases: Observations) -> CaseForecasts:
        return CaseForecasts(
            Forecasts.of_levels(self.scale, self.accurate(self.table(cases), cases)), None, self.tolerance
        )

    def predictive(self, experiment: Experiment, case: Observations) -> Predictive:
        logs = np.log(self.accurate(self.table(case), case)[:, 0])
        return Predictive.of_row(experiment, dict(zip(self.scale.labels, map(Log, logs), strict=True)))

    def table(self, rows: Observations, reweigh: OfDraws | None = None) -> Array:
        x = self.design.matrix(rows)
        return self.settle(
            len(rows), lambda theta, cases: self.link.probabilities(theta, x[:, cases]), reweigh
        ).probabilities

    def results(self, theta: Array, cases: Observations, random: "np.random.Generator") -> Array:
        sums = np.cumsum(self.link.probabilities(theta, self.design.matrix(cases))[:-1, 0], axis=0)
        # A bin stands for a number inside it.
        edges = np.array(self.scale.edges)
        inside = np.nan_to_num(
            (edges[1:] + edges[:-1]) / 2, nan=0.0, posinf=edges[-2:][:1].sum() + 1, neginf=edges[1:2].sum() - 1
        )
        outcomes = inside if len(edges) and not self.scale.levels else np.array(self.scale.labels, object)
        return np.asarray(outcomes[(sums < random.random(len(cases))).sum(axis=0)])

    def predicted(self, table: Array, rows: Observations) -> Predicted:
        return Predicted.of(Forecasts.of_levels(self.scale, table), self.outcomes(rows))


class Logistic(Categorical):
    form = Logit


class Multinomial(Categorical):
    form = MultinomialLogit


class Ordinal(Categorical):
    """With no predictors its predictive is Laplace's rule of succession, which needs no draws."""

    form = OrderedProbit

    def predict(self, cases: Observations) -> CaseForecasts:
        return super().predict(cases)._replace(tolerance=self.tolerance if self.design.size else None)

    def table(self, rows: Observations, reweigh: OfDraws | None = None) -> Array:
        if self.design.size:
            return super().table(rows, reweigh)
        return laplace_forecasts(self.counts[:, None]).repeat(len(rows), axis=1)

    def leave_one_out(self, progress: Progress) -> Predicted:
        if self.design.size:
            return super().leave_one_out(progress)
        own = np.arange(len(self.counts))[:, None] == self.outcomes(self.rows)
        return self.predicted(laplace_forecasts(self.counts[:, None] - own), self.rows)
