"""What `score` answers."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from bayescli.engine.numerics.probability import Probability
from bayescli.engine.rules import BayesTable
from bayescli.results.view import View

SCORES = ("log_score", "brier", "rps")


class CalibrationBin(NamedTuple):
    outcome: str
    low: float
    high: float
    stated: float
    observed: float
    forecasts: int
    interval: tuple[float, float]


class Decomposition(NamedTuple):
    """brier = miscalibration - discrimination + uncertainty."""

    brier: float
    miscalibration: float
    discrimination: float
    uncertainty: float
    # The corners of the isotonic curve: stated probabilities, and the frequencies fitted to them.
    curve: tuple[list[float], list[float]]


class Comparison(NamedTuple):
    models: tuple[str, str]
    score: str
    difference: float
    interval: tuple[float, float] | None
    probability_better: float | None


class ModelScore(NamedTuple):
    model: str
    n: int
    # By the names in `SCORES`; NaN where one has no meaning.
    scores: Mapping[str, float]
    skill: Mapping[str, float]
    leakage: float
    calibration: Sequence[CalibrationBin]
    decomposition: Mapping[str, Decomposition]
    posterior: Probability | None
    # The place of the first case that the model said could not happen.
    impossible_at: str | None


class Scored(NamedTuple):
    view: View
    method: str
    posterior_is: str
    models: Sequence[ModelScore]
    over_models: BayesTable
    comparisons: Sequence[Comparison]
    by: str | None = None
    groups: Mapping[str, Sequence[ModelScore]] = {}

    def calibrated_outcomes(self, most: int) -> list[str]:
        """Those that happened most. Of two, one says all: the other is its mirror image."""
        happened: dict[str, float] = {}
        for each in (each for model in self.models for each in model.calibration):
            happened[each.outcome] = happened.get(each.outcome, 0) + each.observed * each.forecasts
        if len(happened) == 2 and not any(model.leakage for model in self.models):
            first, second = happened
            return [second if first.lower() in ("0", "no", "false") else first]
        commonest = sorted(happened, key=lambda outcome: -happened[outcome])[:most]
        return [outcome for outcome in happened if outcome in commonest]
