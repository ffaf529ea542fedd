"""A regression as a belief: its case is its predictors, and its state is the rows that it has learned from."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from math import nan

from bayescli.engine.beliefs.base import Belief, CaseForecasts, Truth, Update
from bayescli.engine.beliefs.regression.categorical import Logistic, Multinomial, Ordinal
from bayescli.engine.beliefs.regression.counts import NegativeBinomialCounts, PoissonCounts
from bayescli.engine.beliefs.regression.fit import Fit, values_at
from bayescli.engine.beliefs.regression.linear import Linear
from bayescli.engine.marginal import Marginal, OnPoints
from bayescli.engine.numerics.column import LogColumn
from bayescli.engine.numerics.probability import Log, Probability
from bayescli.engine.predictive import Predictive
from bayescli.engine.scores import Predicted
from bayescli.errors import Progress, counted
from bayescli.lazy import Array, np
from bayescli.results.parts import Coefficient
from bayescli.spec.formula import Formula, Term, names_in
from bayescli.spec.observations import NOTHING, Observations, joined
from bayescli.spec.types import UNNAMED, Experiment, RegressionSpec

_FITS: dict[str, type[Fit]] = {
    "linear": Linear,
    "logistic": Logistic,
    "ordinal": Ordinal,
    "multinomial": Multinomial,
    "poisson": PoissonCounts,
    "negative_binomial": NegativeBinomialCounts,
}


class Regression(Belief):
    def __init__(self, spec: RegressionSpec, rows: Observations = NOTHING) -> None:
        self._spec = spec
        self._rows = rows
        predicts = spec.model.predicts
        if predicts == "measurements" or predicts == "counts":
            self.experiments = {UNNAMED: Experiment(UNNAMED, predicts, (), (), spec.scale)}
        else:
            self.experiments = {UNNAMED: Experiment(UNNAMED, "labels", spec.scale.labels if spec.scale else (), ())}

    def update(self, seen: Observations) -> Update:
        """The probability of the rows is not worked out: the linear model's prior is improper, so it has none."""
        return Update(Regression(self._spec, joined([self._rows, seen])), Log(nan))

    def predictive(self, experiment: str, case: Observations | None = None) -> Predictive:
        assert case is not None and len(case) == 1
        return self._fit.predictive(self.experiments[experiment], case)

    def describe(self) -> list[str]:
        rows = [counted(self._rows.total, "row")] if len(self._rows) else []
        return [self._spec.model.name, counted(len(self._spec.predictors), "predictor"), *rows]

    def doubts(self, cases: Observations | None = None) -> Iterator[str]:
        return self._fit.doubts() if cases is None else self._fit.design.outside(cases)

    def coefficients(self, mass: float) -> list[Coefficient]:
        return self._fit.coefficients(mass)

    def marginal(self, quantity: Term) -> Marginal:
        draws, weights = self._fit.draws(names_in(quantity))
        return OnPoints.of(values_at(quantity, draws), LogColumn(np.log(weights)))

    def probability(self, claim: Formula) -> Probability:
        return Log(np.log(self._fit.probability(claim)))

    def for_cases(self, cases: Observations) -> CaseForecasts:
        return self._fit.predict(cases)

    def simulate(self, cases: Observations, random: np.random.Generator) -> tuple[Truth, Array]:
        coefficients, outcomes = self._fit.simulate(cases, random)
        return Truth(None, coefficients), outcomes

    def against(self, rows: Observations) -> Predicted:
        return self._fit.against(rows)

    def left_out(self, progress: Progress) -> Predicted:
        return self._fit.leave_one_out(progress)

    @cached_property
    def _fit(self) -> Fit:
        return _FITS[self._spec.model.name](self._spec, self._rows)
