"""Proper scores, calibration, and the comparison of two models."""

from collections.abc import Callable, Sequence
from math import inf, nan, sqrt
from statistics import NormalDist
from typing import NamedTuple

from bayescli.errors import BayesError, listed
from bayescli.lazy import Array, np

SCORES = ("log_score", "brier", "rps")
_BINS = 10


class Predicted(NamedTuple):
    """Some cases, a column each: their forecasts and what happened."""

    # A row for each outcome; with `leaks`, two more for leakage below and above.
    probabilities: Array
    happened: Array
    leaks: bool = False
    # The log of the probability given to what happened, where a double may have rounded it to 0.
    logs: Array = None
    # Whether the outcomes are all there are, as the ranked probability score needs.
    complete: bool = True


def _given(p: Array, happened: Array) -> Array:
    return p.ravel().take(happened * p.shape[1] + np.arange(len(happened)))


def _bin_of(probabilities: Array) -> Array:
    return (probabilities * (_BINS + 1e-9)).astype(np.intp)


def case_scores(predicted: Predicted) -> Array:
    """A row for each of `SCORES`."""
    p, happened = predicted.probabilities, predicted.happened
    outcomes = len(p) - 2 * predicted.leaks
    scores = np.zeros((3, len(happened)))
    scores[0] = 0.0 - (np.log(_given(p, happened)) if predicted.logs is None else predicted.logs)
    cumulative = p[-2].copy() if predicted.leaks else np.zeros(len(happened))
    for k, row in enumerate(p):
        scores[1] += (row - (happened == k)) ** 2
        if k < outcomes - 1:
            cumulative += row
            scores[2] += (cumulative - (happened <= k)) ** 2
    scores[2] /= outcomes - 1 if predicted.complete else nan
    return scores


class CalibrationBin(NamedTuple):
    low: float
    high: float
    stated: float
    observed: float
    forecasts: int
    interval: tuple[float, float]


class Card:
    """One model's running totals, and each case's scores if it will be compared."""

    def __init__(self, name: str, keep_cases: bool) -> None:
        self.name = name
        self.n = 0
        self.sums = np.zeros(3)
        self.baseline = np.zeros(3)
        self.leaked = 0.0
        # The place of the first case that the model said could not happen.
        self.surprise: str | None = None
        self._cases: list[Array] | None = [] if keep_cases else None
        self._bins = np.zeros((3, _BINS + 1))

    def add(self, predicted: Predicted, place: Callable[[int], str]) -> None:
        scores = case_scores(predicted)
        self.n += scores.shape[1]
        self.sums += scores.sum(axis=1)
        if self.surprise is None and self.sums[0] == inf:
            self.surprise = place(int(np.argmax(scores[0])))
        if self._cases is not None:
            self._cases.append(scores)
        p = predicted.probabilities
        if predicted.leaks:
            self.leaked += float(p[-2:].sum())
            p = p[:-2]
        for row in p:
            bins = _bin_of(row)
            self._bins[0] += np.bincount(bins, None, _BINS + 1)
            self._bins[1] += np.bincount(bins, row, _BINS + 1)
        self._bins[2] += np.bincount(_bin_of(_given(p, predicted.happened)), None, _BINS + 1)

    @property
    def means(self) -> list[float]:
        return list((self.sums / self.n).tolist())

    @property
    def skill(self) -> list[float]:
        return list((1 - self.sums / self.baseline).tolist())

    @property
    def cases(self) -> Array:
        return np.hstack(self._cases or [])

    def calibration(self, mass: float) -> list[CalibrationBin]:
        """Every probability stated for any outcome, in ten bins, with Wilson's interval for each frequency."""
        z = NormalDist().inv_cdf((1 + mass) / 2)
        totals = self._bins[:, :-1].copy()
        totals[:, -1] += self._bins[:, -1]
        bins = []
        for i, (n, stated, hits) in enumerate(totals.T.tolist()):
            if n:
                centre, half = hits + z * z / 2, z * sqrt(hits * (n - hits) / n + z * z / 4)
                low, high = ((centre + side * half) / (n + z * z) for side in (-1, 1))
                interval = (low if hits else 0.0, high if hits < n else 1.0)
                bins.append(CalibrationBin(i / _BINS, (i + 1) / _BINS, stated / n, hits / n, int(n), interval))
        return bins


def frequency_baseline(counts: Array) -> Array:
    """The total scores of always forecasting the outcomes' own frequencies."""
    seen = np.flatnonzero(counts)
    frequencies = np.repeat((counts / counts.sum())[:, None], len(seen), axis=1)
    return case_scores(Predicted(frequencies, seen)) @ counts[seen]


def laplace_forecasts(counts: Array) -> Array:
    """(n_k + 1) / (n + K), down each column."""
    return (counts + 1) / (counts.sum(axis=0) + len(counts))


def differing_outcomes(first: str, mine: Sequence[str], second: str, theirs: Sequence[str]) -> BayesError:
    return BayesError(
        f"these models predict different outcomes, so their scores do not compare: "
        f"{first} has {listed(mine)}; {second} has {listed(theirs)}",
        "Give them the same outcomes, levels or cuts, or score them one at a time.",
    )


class Comparison(NamedTuple):
    models: tuple[str, str]
    score: str
    difference: float
    interval: tuple[float, float] | None
    probability_better: float | None


def compare(first: Card, second: Card, mass: float) -> list[Comparison]:
    comparisons = []
    for score, gaps in zip(SCORES, first.cases - second.cases, strict=True):
        gaps[np.abs(gaps) < 1e-12] = 0.0
        difference = float(gaps.mean())
        interval, better = None, float(difference < 0) if np.isinf(difference) else None
        # One case says nothing of how cases vary.
        if np.isfinite(difference) and len(gaps) > 1:
            means = _bayesian_bootstrap(gaps)
            low, high = np.quantile(means, [(1 - mass) / 2, (1 + mass) / 2]).tolist()
            interval, better = (low, high), float(np.mean(means < 0) + np.mean(means == 0) / 2)
            if gaps.min() < 0 < gaps.max():
                # Draws that all agree do not make it certain.
                better = min(max(better, 1 / len(means)), 1 - 1 / len(means))
        comparisons.append(Comparison((first.name, second.name), score, difference, interval, better))
    return comparisons


def _bayesian_bootstrap(values: Array, draws: int = 20_000) -> Array:
    """Means under flat Dirichlet weights. Near-equal values share one gamma weight, and their spread is added back."""
    # Either order of the two models then gets the same draws.
    sign = -1.0 if values.sum() < 0 else 1.0
    values = sign * values
    group = ((values - values.min()) / (np.ptp(values) or 1) * 128).astype(np.intp)
    sizes = np.bincount(group)
    centres = np.bincount(group, values) / np.maximum(sizes, 1)
    spread = sqrt(((values - centres[group]) ** 2).sum() / len(values) / (len(values) + 1))
    random = np.random.default_rng(1)
    weights = random.standard_gamma(sizes[sizes > 0], (draws, np.count_nonzero(sizes)))
    return sign * (weights @ centres[sizes > 0] / weights.sum(axis=1) + spread * random.standard_normal(draws))
