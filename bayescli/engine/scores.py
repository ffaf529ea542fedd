"""Proper scores."""

from collections.abc import Sequence
from itertools import accumulate
from math import nan
from typing import Any, NamedTuple

from bayescli.engine.forecast import Forecasts
from bayescli.errors import BayesError, listed
from bayescli.lazy import Array, np
from bayescli.spec.observations import Observations
from bayescli.spec.types import UNNAMED, Scale

UNORDERED = "the models list their outcomes in different orders, so there is no RPS; give them one order"


class Predicted(NamedTuple):
    """Some cases, a column each: their forecasts and what happened."""

    # A row for each outcome. Endless counts have one more, for what happened if it is not listed.
    probabilities: Array
    happened: Array
    outcomes: Sequence[str] = ()
    experiment: str = UNNAMED
    # What was given to impossible values, below and above.
    leaked: tuple[Array, Array] | None = None
    # The log of the probability given to what happened, where a double may have rounded it to 0.
    logs: Array | None = None
    # Whether the outcomes are all there are, as the ranked probability score needs.
    complete: bool = True
    # For the Brier score of endless counts, the sum of the squared probabilities of those that have no row.
    unlisted_squares: Array | None = None
    # How many times each case was seen.
    weights: Array | None = None
    # Where outcomes are many and hypotheses few: a row for each outcome, to multiply `probabilities` by. Those then
    # have a row for each hypothesis.
    likelihoods: Array | None = None

    def spelt_out(self) -> "Predicted":
        """With a row for each outcome."""
        if self.likelihoods is None:
            return self
        return self._replace(probabilities=self.likelihoods @ self.probabilities, likelihoods=None)

    def take(self, cases: Array) -> "Predicted":
        fields: dict[str, Any] = self._asdict()
        arrays = {
            key: value[..., cases]
            for key, value in fields.items()
            if getattr(value, "ndim", 0) and key != "likelihoods"
        }
        return self._replace(**arrays, leaked=self.leaked and (self.leaked[0][cases], self.leaked[1][cases]))

    @classmethod
    def of(cls, forecasts: Forecasts, happened: Array, experiment: str = UNNAMED) -> "Predicted":
        issued = forecasts.issued()
        logs = issued.bins[happened, np.arange(len(happened))]
        leaked = issued.leaked()
        return cls(
            issued.probabilities(), happened, issued.scale.labels, experiment, (leaked.below, leaked.above), logs
        )


def given_to(p: Array, happened: Array) -> Array:
    return p.ravel().take(happened * p.shape[1] + np.arange(len(happened)))


def case_scores(predicted: Predicted) -> Array:
    """A row for each of `SCORES`."""
    p, happened = predicted.probabilities, predicted.happened
    if predicted.likelihoods is not None:
        return _factored_scores(predicted.likelihoods, predicted)
    scores = np.zeros((3, len(happened)))
    scores[0] = 0.0 - (np.log(given_to(p, happened)) if predicted.logs is None else predicted.logs)
    cumulative = np.zeros(len(happened))
    if predicted.leaked:
        below, above = predicted.leaked
        cumulative += below
        scores[1] += below**2 + above**2
    if predicted.unlisted_squares is not None:
        scores[1] += predicted.unlisted_squares
    given = given_to(p, happened)
    scores[1] += np.maximum(np.einsum("kn,kn->n", p, p) - given**2, 0) + (1 - given) ** 2
    if predicted.complete:
        misses = np.cumsum(p[:-1], axis=0) if len(p) > 30 else np.array(list(accumulate(p[:-1])))
        misses += cumulative
        misses -= happened <= np.arange(len(p) - 1)[:, None]
        scores[2] = np.einsum("kn,kn->n", misses, misses)
    scores[2] /= len(p) - 1 if predicted.complete else nan
    return scores


def _factored_scores(likelihoods: Array, predicted: Predicted) -> Array:
    """Each sum of squares over the outcomes is a quadratic form in the posterior."""
    weights, happened, size = predicted.probabilities, predicted.happened, len(likelihoods)
    cumulative = np.cumsum(likelihoods, axis=0)[:-1]
    onward = np.vstack([np.cumsum(cumulative[::-1], axis=0)[::-1], 0 * cumulative[0]])
    brier, rps = (
        ((own.T @ own @ weights - 2 * hits[happened].T) * weights).sum(axis=0)
        for own, hits in ((likelihoods, likelihoods), (cumulative, onward))
    )
    assert predicted.logs is not None
    return np.array([0.0 - predicted.logs, brier + 1, (rps + size - 1 - happened) / (size - 1)])


def laplace_scores(counts: Array, happened: Array) -> Array:
    """`case_scores` of (n_k + 1) / (n + K) as these come in turn. Each sum of squares follows from the one before."""
    size, steps, counts = len(counts), np.arange(len(happened)), counts + 1
    cumulative, earlier = np.cumsum(counts)[:-1], np.tri(len(happened), k=-1)
    total, later = counts.sum() + steps, size - 1 - happened
    own = counts[happened] + (earlier * (happened[:, None] == happened)).sum(axis=1)
    onward = np.append(np.cumsum(cumulative[::-1])[::-1], 0)[happened] + (
        earlier * np.minimum(later[:, None], later)
    ).sum(axis=1)
    squares = counts @ counts + earlier @ (2 * own + 1)
    cumulative_squares = cumulative @ cumulative + earlier @ (2 * onward + later)
    brier, rps = squares / total**2 - 2 * own / total + 1, cumulative_squares / total**2 - 2 * onward / total + later
    return np.array([np.log(total / own), brier, rps / (size - 1)])


def added(values: Array, weights: Array | None) -> Array:
    """Along each row."""
    return np.asarray(values.sum(axis=-1) if weights is None else values @ weights)


def level_counts(rows: Observations, scale: Scale) -> Array:
    return np.bincount(scale.position(rows.outcome), rows.weight, len(scale.labels)).astype(np.int64)


def same_order(orders: Sequence[Sequence[str]]) -> bool:
    """Read backwards, an order gives the same ranked probability score."""
    return all(list(orders[0]) in (list(order), list(order)[::-1]) for order in orders)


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
