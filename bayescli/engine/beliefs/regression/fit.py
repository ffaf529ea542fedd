"""What every model with predictors provides, once it has rows."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping

from bayescli.engine.beliefs.base import CaseForecasts
from bayescli.engine.beliefs.regression.design import Design
from bayescli.engine.predictive import Predictive
from bayescli.engine.scores import Predicted
from bayescli.errors import BayesError, Progress
from bayescli.lazy import Array, np
from bayescli.results.parts import Coefficient
from bayescli.spec.formula import Formula, Term
from bayescli.spec.formula_values import evaluated
from bayescli.spec.observations import Observations
from bayescli.spec.types import Experiment, RegressionSpec


class Fit(ABC):
    design: Design

    def __init__(self, spec: RegressionSpec, rows: Observations) -> None:
        self.spec, self.rows = spec, rows

    @abstractmethod
    def predict(self, cases: Observations) -> CaseForecasts: ...

    @abstractmethod
    def predictive(self, experiment: Experiment, case: Observations) -> Predictive: ...

    @abstractmethod
    def leave_one_out(self, progress: Progress) -> Predicted: ...

    @abstractmethod
    def coefficients(self, mass: float) -> list[Coefficient]:
        """In the predictors' own units."""

    @abstractmethod
    def draws(self, names: Collection[str]) -> tuple[Mapping[str, Array], Array]:
        """Of these coefficients, and weights that add up to 1."""

    @abstractmethod
    def probability(self, claim: Formula) -> float: ...

    @abstractmethod
    def simulate(self, cases: Observations, random: "np.random.Generator") -> tuple[dict[str, float], Array]: ...

    def doubts(self) -> Iterator[str]:
        return iter(())

    def against(self, rows: Observations) -> Predicted:
        forecasts = self.predict(rows).forecasts
        assert forecasts, "scores need levels or cuts"
        return Predicted.of(forecasts, forecasts.scale.position(rows.outcome))

    def without(self, row: int) -> Observations:
        """The rows, less one sighting of this one."""
        rows, own = self.rows, np.arange(len(self.rows)) == row
        if rows.weight is None:
            return rows.take(~own)
        return rows.with_weights(rows.weight - own)

    def check_size(self, parameters: int, most: int) -> None:
        if parameters > most:
            found = f"the model has {parameters:,} parameters; the limit is {most:,}"
            raise BayesError(found, "Use fewer levels, predictors or categories.", self.spec.source.file)


def values_at(term: Term, draws: Mapping[str, Array]) -> Array:
    values: Array = evaluated(term, draws)
    if np.isnan(values).any():
        remedy = "Look for a log or a root of a coefficient that may be below 0."
        raise BayesError("this formula has no value for some of the coefficients that the data allow", remedy)
    return values


def sampled_share(share: float) -> float:
    """Draws that all agree do not make a claim certain."""
    return min(max(share, 1e-4), 1 - 1e-4)
