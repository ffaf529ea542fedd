"""One model's scores, added up as its cases come."""

from collections.abc import Callable
from math import inf, nan

from bayescli import limits
from bayescli.engine.calibration import Calibration, Recalibration
from bayescli.engine.membership import Membership
from bayescli.engine.scores import Predicted, added, case_scores, frequency_baseline
from bayescli.errors import BayesError
from bayescli.lazy import Array, Broadcastable, np
from bayescli.results.score import CalibrationBin, Decomposition
from bayescli.spec.observations import Observation

# How many stated probabilities to keep, from which to imagine other cases.
_MOST_KEPT = 300_000


class ScoreTotals:
    """One model's running totals, and each case's scores if it will be compared."""

    def __init__(self, name: str, keep_cases: bool, ordered: bool = True) -> None:
        self.name = name
        # Whether the outcomes have an order that all the models agree on, as the ranked probability score needs.
        self.ordered = ordered
        self.n = 0
        self.sums = np.zeros(3)
        self.baseline = np.zeros(3)
        self._happened: Broadcastable = 0.0
        self.leaked = 0.0
        # The place of the first case that the model said could not happen.
        self.surprise: str | None = None
        self.keep_cases = keep_cases
        # By experiment, since models take the cases in batches of different sizes.
        self._cases: dict[str, list[Array]] = {}
        self._first_forecasts: dict[str, list[Predicted]] = {}
        self._calibration: dict[str, Calibration] = {}
        self._recalibration: dict[str, Recalibration] = {}
        self._weights: list[Array] = []
        self.groups: dict[str, ScoreTotals] = {}

    def add(
        self,
        predicted: Predicted,
        place: Callable[[int], str],
        baseline: Array | None,
        groups: Membership | None = None,
    ) -> None:
        """`baseline` is what `case_scores` gives a model that knows less. With None it is the outcomes' frequencies."""
        scores, weights = case_scores(predicted), predicted.weights
        self.n += scores.shape[1] if weights is None else int(weights.sum())
        self.sums += added(scores, weights)
        if baseline is None:
            self._happened = self._happened + np.bincount(predicted.happened, weights, len(predicted.outcomes))
            self.baseline = frequency_baseline(np.asarray(self._happened))
        else:
            self.baseline += added(baseline, weights)
        if self.surprise is None and self.sums[0] == inf:
            self.surprise = place(int(np.argmax(scores[0])))
        if predicted.leaked:
            self.leaked += float(added(predicted.leaked[0] + predicted.leaked[1], weights))
        self._calibrate(predicted)
        if self.keep_cases:
            self._cases.setdefault(predicted.experiment, []).append(scores)
            self._weights.append(np.ones(scores.shape[1]) if weights is None else weights)
            kept = self._first_forecasts.setdefault(predicted.experiment, [])
            if sum(each.probabilities.size for each in kept) < _MOST_KEPT:
                first = min(_MOST_KEPT // len(predicted.outcomes) + 1, len(predicted.happened))
                kept.append(
                    predicted if predicted.likelihoods is None else predicted.take(np.arange(first)).spelt_out()
                )
        for name, cases in groups.cases() if groups else ():
            own = self.groups.setdefault(name, ScoreTotals(self.name, False, self.ordered))
            own.add(predicted.take(cases), lambda _: "", None if baseline is None else baseline[:, cases])
            own.surprise = own.surprise or (place(cases[np.argmax(scores[0, cases])]) if own.sums[0] == inf else None)
            if len(self.groups) > limits.SCORED_GROUPS:
                raise BayesError(
                    f"there are more than {limits.SCORED_GROUPS:,} groups to score",
                    "Use a column with fewer.",
                    place(cases[0]),
                )

    def _calibrate(self, predicted: Predicted) -> None:
        experiment, outcomes = predicted.experiment, predicted.outcomes
        self._calibration.setdefault(experiment, Calibration()).add(predicted)
        for k, outcome in enumerate(outcomes if predicted.complete and len(outcomes) <= limits.DECOMPOSED else ()):
            own = self._recalibration.setdefault(str(Observation(experiment, outcome)), Recalibration(len(outcomes)))
            own.add(predicted.probabilities[k], predicted.happened == k, predicted.weights)

    def decomposition(self) -> dict[str, Decomposition]:
        return {outcome: each.decomposition() for outcome, each in self._recalibration.items()}

    @property
    def weights(self) -> Array:
        """Of the `cases`. They differ only where there is one experiment."""
        return np.concatenate(self._weights)

    @property
    def means(self) -> list[float]:
        return self._meaningful(self.sums / self.n)

    @property
    def skill(self) -> list[float]:
        return self._meaningful(1 - self.sums / self.baseline)

    def _meaningful(self, values: Array) -> list[float]:
        log_score, brier, rps = values.tolist()
        return [log_score, brier, rps if self.ordered else nan]

    @property
    def cases(self) -> Array:
        return np.hstack([scores for name in sorted(self._cases) for scores in self._cases[name]])

    def first_forecasts(self) -> dict[str, list[Predicted]]:
        return self._first_forecasts

    def calibration(self, mass: float) -> list[CalibrationBin]:
        """For each outcome, its stated probabilities in ten bins, with Wilson's interval for each frequency."""
        return [each for name, own in self._calibration.items() for each in own.bins(name, mass)]
