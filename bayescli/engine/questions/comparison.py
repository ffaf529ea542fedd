"""Which of two models would score better on more cases like these: a Bayesian bootstrap.

A plain bootstrap knows nothing of outcomes that have not happened yet, so two heads would settle it. Its prior here
is two imaginary cases, one drawn from each model's own forecasts.
"""

from collections.abc import Sequence
from math import isnan, nan, sqrt
from typing import NamedTuple

from bayescli.engine.score_totals import ScoreTotals
from bayescli.engine.scores import Predicted
from bayescli.lazy import Array, np
from bayescli.results.score import SCORES, Comparison
from bayescli.spec.labels import folded

_DRAWS = 20_000
# In an imaginary case no outcome counts as less probable than this, so that a 0 cannot decide everything.
_LEAST_IMAGINED = 1e-9


def compare(first: ScoreTotals, second: ScoreTotals, mass: float) -> list[Comparison]:
    imagined, weights = _imaginary_cases(first, second)
    comparisons = []
    for i, (score, gaps) in enumerate(zip(SCORES, first.cases - second.cases, strict=True)):
        gaps[np.abs(gaps) < 1e-12] = 0.0
        difference = nan if isnan(first.means[i]) else float(np.average(gaps, weights=first.weights))
        interval, better = None, float(difference < 0) if np.isinf(difference) else None
        if np.isfinite(difference):
            means = _bootstrap(gaps, first.weights, np.where(np.abs(imagined[i]) < 1e-12, 0.0, imagined[i]), weights)
            low, high = np.quantile(means, [(1 - mass) / 2, (1 + mass) / 2]).tolist()
            # Draws that all agree do not make it certain.
            share = float(np.mean(means < 0) + np.mean(means == 0) / 2)
            interval, better = (low, high), min(max(share, 1 / _DRAWS), 1 - 1 / _DRAWS)
        comparisons.append(Comparison((first.name, second.name), score, difference, interval, better))
    return comparisons


def _imaginary_cases(first: ScoreTotals, second: ScoreTotals) -> tuple[Array, Array]:
    """For every outcome of the cases kept: the gap in each score had it happened, and weights adding up to 2."""
    gaps, weights, total = [], [], 0.0
    for experiment, batches in first.first_forecasts().items():
        theirs = second.first_forecasts()[experiment]
        outcomes = max((each.outcomes for each in (*batches, *theirs)), key=len)
        (a, leaked_a), (b, leaked_b) = _joined(batches, outcomes), _joined(theirs, outcomes)
        cases = slice(min(a.shape[1], b.shape[1]))
        a, b = a[:, cases], b[:, cases]
        gaps.append((_scores_if(a, leaked_a[:, cases]) - _scores_if(b, leaked_b[:, cases])).reshape(len(SCORES), -1))
        times = np.concatenate(
            [np.ones(len(each.happened)) if each.weights is None else each.weights for each in batches]
        )
        weights.append(((a + b) * times[cases]).ravel())
        total += times[cases].sum()
    return np.hstack(gaps), np.concatenate(weights) / total


def _joined(batches: list[Predicted], outcomes: Sequence[str]) -> tuple[Array, Array]:
    """A row for each of these outcomes; and the leakage below and above."""
    row_of = {folded(label): i for i, label in enumerate(outcomes)}
    p, leaked = [], []
    for batch in batches:
        size, labels = len(batch.happened), list(map(folded, batch.outcomes))
        # Words may come in another order. Levels that are numbers cannot, though they may be spelt another way.
        rows = [row_of[label] for label in labels] if sorted(labels) == sorted(row_of) else range(len(labels))
        p.append(np.zeros((len(outcomes), size)))
        p[-1][rows] = batch.probabilities[: len(labels)]
        leaked.append(np.array(batch.leaked) if batch.leaked else np.zeros((2, size)))
    return np.hstack(p), np.hstack(leaked)


def _scores_if(p: Array, leaked: Array) -> Array:
    """By score, outcome and case: what would have been scored had that outcome happened."""
    brier = (p**2).sum(axis=0) + (leaked**2).sum(axis=0) - 2 * p + 1
    cumulative = leaked[0] + p.cumsum(axis=0)[:-1]
    nothing = np.zeros((1, p.shape[1]))
    below = np.vstack([nothing, (cumulative**2).cumsum(axis=0)])
    onward = np.vstack([((1 - cumulative[::-1]) ** 2).cumsum(axis=0)[::-1], nothing])
    return np.array([-np.log(np.maximum(p, _LEAST_IMAGINED)), brier, (below + onward) / (len(p) - 1)])


def _bootstrap(gaps: Array, times: Array, imagined: Array, weights: Array) -> Array:
    """Means under Dirichlet weights. Near-equal gaps share one weight, and their spread is added back."""
    # Either order of the two models then gets the same draws.
    sign = -1.0 if gaps.sum() < 0 else 1.0
    real, unreal = _grouped(sign * gaps, times, 128), _grouped(sign * imagined, weights, 32)
    centres, sizes = np.append(real.centres, unreal.centres), np.append(real.sizes, unreal.sizes)
    spread = sqrt((real.squares + unreal.squares) / sizes.sum() / (sizes.sum() + 1))
    random = np.random.default_rng(1)
    drawn = random.standard_gamma(sizes, (_DRAWS, len(sizes)))
    return sign * (drawn @ centres / drawn.sum(axis=1) + spread * random.standard_normal(_DRAWS))


class _Groups(NamedTuple):
    centres: Array
    sizes: Array
    # The weighted sum of squares within the groups.
    squares: float


def _grouped(values: Array, weights: Array, count: int) -> _Groups:
    group = ((values - values.min()) / (np.ptp(values) or 1) * count).astype(np.intp)
    sizes = np.bincount(group, weights)
    centres = np.nan_to_num(np.bincount(group, weights * values) / sizes)
    return _Groups(centres[sizes > 0], sizes[sizes > 0], float(weights @ (values - centres[group]) ** 2))
