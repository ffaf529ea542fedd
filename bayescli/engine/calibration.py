"""Stated probabilities against what happened: in bins, and recalibrated."""

from collections.abc import Iterator, Sequence
from math import sqrt
from statistics import NormalDist

from bayescli.engine.numerics.isotonic import Tally, isotonic, pooled
from bayescli.engine.scores import Predicted
from bayescli.lazy import Array, np
from bayescli.results.score import CalibrationBin, Decomposition

_BINS = 10
# How many stated probabilities to hold before pooling them.
_MOST_HELD = 4_000_000


def _bin_of(probabilities: Array) -> Array:
    return (probabilities * (_BINS + 1e-9)).astype(np.intp)


class Calibration:
    """Of one experiment. Outcomes are never pooled: errors on "rain" would cancel those on "dry"."""

    def __init__(self) -> None:
        self.outcomes: Sequence[str] = ()
        self.complete = True
        self.cases = 0.0
        # By outcome and bin: how many forecasts, the sum of their probabilities, and how many came true.
        self.totals = np.zeros((3, 0, _BINS + 1))

    def add(self, predicted: Predicted) -> None:
        p, happened, size = predicted.probabilities, predicted.happened, len(predicted.outcomes)
        if size > len(self.outcomes):
            # Counts that were not listed before had next to no probability.
            more = np.zeros((3, size - len(self.outcomes), _BINS + 1))
            more[0, :, 0] = self.cases
            self.outcomes, self.totals = predicted.outcomes, np.hstack([self.totals, more])
        weights = predicted.weights
        self.cases += len(happened) if weights is None else float(weights.sum())
        self.complete &= predicted.complete
        rows = np.arange(size)
        if predicted.likelihoods is not None:
            # An outcome that no hypothesis makes likely is in the first bin every time.
            rare = predicted.likelihoods.max(axis=1) < 0.9 / _BINS
            first = [
                np.full(size, len(happened)),
                predicted.likelihoods @ p.sum(axis=1),
                np.bincount(happened, None, size),
            ]
            self.totals[:, :, 0] += np.multiply(first, rare)
            rows = rows[~rare]
            p = predicted.likelihoods[rows] @ p
        # Outcomes are taken a few at a time, or many where there are few cases.
        step = 100_000 // len(happened) + 1
        for start in range(0, len(rows), step):
            own, stated = rows[start : start + step], p[start : min(start + step, len(rows))]
            cells = _bin_of(stated)
            cells += np.arange(len(own))[:, None] * (_BINS + 1)
            times, hits = (
                None if weights is None else np.tile(weights, len(own)),
                np.flatnonzero(happened == own[:, None]),
            )
            cells, stated = cells.ravel(), stated.ravel()
            parts = [
                (cells, times),
                (cells, stated if times is None else stated * times),
                (cells[hits], None if times is None else times[hits]),
            ]
            self.totals[:, own] += np.reshape(
                [np.bincount(*part, len(own) * (_BINS + 1)) for part in parts], (3, len(own), -1)
            )

    def bins(self, experiment: str, mass: float) -> Iterator[CalibrationBin]:
        totals = self.totals[:, :, :-1].copy()
        totals[:, :, -1] += self.totals[:, :, -1]
        # Of endless counts, only those that happened or were expected to.
        telling = self.complete | (totals[1:].sum(axis=(0, 2)) >= 0.5)
        for k, i in np.argwhere(totals[0] * telling[:, None]).tolist():
            n, stated, hits = totals[:, k, i].tolist()
            outcome = f"{experiment}={self.outcomes[k]}" if experiment else self.outcomes[k]
            yield CalibrationBin(
                outcome, i / _BINS, (i + 1) / _BINS, stated / n, hits / n, int(n), _wilson(hits, n, mass)
            )


def _wilson(hits: float, n: float, mass: float) -> tuple[float, float]:
    z = NormalDist().inv_cdf((1 + mass) / 2)
    centre, half = hits + z * z / 2, z * sqrt(hits * (n - hits) / n + z * z / 4)
    return (centre - half) / (n + z * z) if hits else 0.0, (centre + half) / (n + z * z) if hits < n else 1.0


class Recalibration:
    """Of one outcome: Dimitriadis, Gneiting and Jordan's (2021) decomposition of its Brier score."""

    def __init__(self, outcomes: int) -> None:
        self._parts: list[Tally] = []
        self._held, self._room = 0, max(_MOST_HELD // outcomes, 200_000)
        self._squares = 0.0

    def add(self, stated: Array, happened: Array, weights: Array | None) -> None:
        misses = stated - happened
        self._squares += float(misses @ (misses if weights is None else misses * weights))
        self._parts.append(Tally(stated, weights, happened if weights is None else happened * weights))
        self._held += len(stated)
        if self._held > self._room:
            self._parts, self._held = [pooled(self._parts)], 0

    def decomposition(self) -> Decomposition:
        tally = pooled(self._parts)
        starts, blocks = isotonic(tally)
        cases, frequencies = float(blocks.weights.sum()), blocks.hits / blocks.weights
        share = float(blocks.hits.sum()) / cases
        brier, recalibrated = self._squares / cases, float(blocks.hits @ (1 - frequencies)) / cases
        discrimination = float(blocks.weights @ (frequencies - share) ** 2) / cases
        ends = np.column_stack([tally.stated[starts], tally.stated[np.append(starts[1:], 0) - 1]])
        curve = np.minimum(ends.ravel(), 1).tolist(), frequencies.repeat(2).tolist()
        return Decomposition(brier, max(brier - recalibrated, 0.0), discrimination, share * (1 - share), curve)
