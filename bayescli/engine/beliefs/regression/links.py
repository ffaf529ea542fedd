"""The likelihoods of a sampled regression. Parameters have a row for each draw, predictors a column a case."""

from collections.abc import Sequence
from functools import cached_property
from math import inf, pi, sqrt
from typing import NamedTuple

from bayescli.engine.beliefs.regression.design import Units
from bayescli.engine.beliefs.regression.prior import Layout, Prior
from bayescli.families.functions import log_difference
from bayescli.lazy import Array, Positions, np, special

# A standardised predictor beyond this is far from the bulk of the data.
FAR = 30.0
INTERCEPT, DISPERSION = "intercept", "dispersion"


class Sample(NamedTuple):
    """Rows to learn from, each with a weight."""

    x: Array
    # The level's position, or the count.
    y: Array
    weight: Array
    # The log of each row's exposure.
    offset: Array

    def take(self, rows: Positions) -> "Sample":
        return Sample(self.x[:, rows], self.y[rows], self.weight[rows], self.offset[rows])

    def reach(self) -> Array:
        """How far each row is from the centre, in its farthest column."""
        return np.maximum(self.x.max(axis=0, initial=0), -self.x.min(axis=0, initial=0))


class Link:
    """A likelihood. Samplers move in a free space, where the parameters have no constraints."""

    layout: Layout

    def __init__(self, counts: Array, columns: int) -> None:
        self.levels = len(counts)
        self.columns = columns

    @property
    def size(self) -> int:
        """How many parameters it has."""
        return self.layout.blocks * (self.layout.intercepts + self.columns)

    def start(self, sample: Sample) -> Array:
        raise NotImplementedError

    def row_logs(self, theta: Array, sample: Sample) -> Array:
        raise NotImplementedError

    def log_likelihood(self, theta: Array, sample: Sample) -> Array:
        return self.row_logs(theta, sample) @ sample.weight

    def gradient(self, theta: Array, sample: Sample) -> tuple[Array, Array]:
        """The log likelihood of each draw, and its gradient."""
        raise NotImplementedError

    def curvature(self, theta: Array, sample: Sample) -> tuple[float, Array, Array]:
        """At one point: the log likelihood, its gradient, and minus its Hessian."""
        raise NotImplementedError

    def probabilities(self, theta: Array, x: Array) -> Array:
        """Indexed by level, draw and case."""
        raise NotImplementedError

    def in_units(self, theta: Array, units: Units, labels: Sequence[str]) -> dict[str, Array]:
        raise NotImplementedError

    def prior(self, rows: int, counts: Array, rarest: Array) -> Prior:
        return Prior(self.layout, rows, counts, rarest)

    def bound(self, free: Array) -> tuple[Array, Array]:
        """Parameters from points of the free space, and the log of the Jacobian."""
        return free, np.zeros(len(free))

    def pull_back(self, free: Array, gradient: Array) -> Array:
        return gradient

    def unbound(self, theta: Array) -> tuple[Array, Array]:
        """One point in the free space, and the derivative of the parameters there."""
        return theta, np.eye(len(theta))

    def barrier(self, theta: Array) -> tuple[float, Array, Array]:
        """`curvature` for the log Jacobian, as a function of the parameters."""
        return 0.0, np.zeros(len(theta)), np.zeros((len(theta), len(theta)))


class OrderedProbit(Link):
    """The parameters are the cuts, then the slopes. The free space has the middle cut and the logs of the gaps."""

    def __init__(self, counts: Array, columns: int) -> None:
        super().__init__(counts, columns)
        self.cuts = self.levels - 1
        # An end cut can be far out and vague, and the others would inherit that if they were measured from it.
        self._middle = int(np.abs(np.cumsum(counts)[:-1] - counts.sum() / 2).argmin())
        below = np.tri(self.cuts, self.cuts - 1, -1)
        # By cut and gap: 1 or -1 where the gap lies between the middle cut and that one.
        self._spans = below - below[self._middle]
        self.layout = Layout(blocks=1, intercepts=self.cuts, scale=1.0, sign=-1)

    def start(self, sample: Sample) -> Array:
        counts = np.bincount(sample.y, sample.weight, self.levels)
        return np.append(special.ndtri(np.cumsum(counts + 1)[:-1] / (counts + 1).sum()), np.zeros(self.columns))

    def row_logs(self, theta: Array, sample: Sample) -> Array:
        return self._interval(theta, sample.x, sample.y)[2]

    def gradient(self, theta: Array, sample: Sample) -> tuple[Array, Array]:
        low, high, logs = self._interval(theta, sample.x, sample.y)
        at_low, at_high = (self._ratio(end, logs) * sample.weight for end in (low, high))
        hits = (sample.y[:, None] == np.arange(self.levels)).astype(float)
        slopes = (at_low - at_high) @ sample.x.T
        return logs @ sample.weight, np.hstack([at_high @ hits[:, :-1] - at_low @ hits[:, 1:], slopes])

    def curvature(self, theta: Array, sample: Sample) -> tuple[float, Array, Array]:
        [low], [high], [logs] = self._interval(theta[None], sample.x, sample.y)
        at_low, at_high = self._ratio(low, logs), self._ratio(high, logs)
        # Each end of a row's interval is linear in the parameters, with these derivatives.
        cuts = np.arange(self.cuts)[:, None]
        d_low, d_high = (np.vstack([cuts == sample.y - below, -sample.x]) for below in (1, 0))
        score = at_high * d_high - at_low * d_low
        bend_low, bend_high = (np.where(at > 0, at * end, 0.0) for at, end in ((at_low, low), (at_high, high)))
        information = (score * sample.weight) @ score.T
        information += (d_high * (bend_high * sample.weight)) @ d_high.T - (
            d_low * (bend_low * sample.weight)
        ) @ d_low.T
        return float(logs @ sample.weight), score @ sample.weight, information

    def probabilities(self, theta: Array, x: Array) -> Array:
        z = theta[:, : self.cuts].T[:, :, None] - theta[:, self.cuts :] @ x
        # The distribution function less 1 on the upper side, so that differences come from the nearer tail.
        upper = z > 0
        tails = special.ndtr(-np.abs(z))
        np.negative(tails, out=tails, where=upper)
        return np.diff(tails, axis=0, prepend=0.0, append=0.0) + np.diff(upper, axis=0, prepend=False, append=True)

    def in_units(self, theta: Array, units: Units, labels: Sequence[str]) -> dict[str, Array]:
        slopes = theta[:, self.cuts :]
        cuts = {f"cut {labels[k]}|{labels[k + 1]}": theta[:, k] - slopes @ units.origin for k in range(self.cuts)}
        return dict(zip(units.names, units.changes @ slopes.T, strict=True)) | cuts

    def bound(self, free: Array) -> tuple[Array, Array]:
        theta, log_gaps = free.copy(), free[:, 1 : self.cuts]
        theta[:, : self.cuts] = free[:, :1] + np.exp(log_gaps) @ self._spans.T
        return theta, log_gaps.sum(axis=1)

    def pull_back(self, free: Array, gradient: Array) -> Array:
        pulled, of_cuts = gradient.copy(), gradient[:, : self.cuts]
        pulled[:, 0] = of_cuts.sum(axis=1)
        pulled[:, 1 : self.cuts] = of_cuts @ self._spans * np.exp(free[:, 1 : self.cuts]) + 1
        return pulled

    def unbound(self, theta: Array) -> tuple[Array, Array]:
        gaps, derivative = np.diff(theta[: self.cuts]), np.eye(len(theta))
        derivative[: self.cuts, 0] = 1
        derivative[: self.cuts, 1 : self.cuts] = self._spans * gaps
        return np.concatenate([theta[[self._middle]], np.log(gaps), theta[self.cuts :]]), derivative

    def barrier(self, theta: Array) -> tuple[float, Array, Array]:
        differences = np.diff(np.eye(len(theta))[: self.cuts], axis=0)
        gaps = differences @ theta
        scaled = differences / gaps[:, None]
        return float(np.log(gaps).sum()), scaled.sum(axis=0), scaled.T @ scaled

    def _interval(self, theta: Array, x: Array, level: Array) -> tuple[Array, Array, Array]:
        """The ends of each row's interval, less its linear predictor, and the log of the probability between."""
        edges = np.pad(theta[:, : self.cuts], ((0, 0), (1, 1)), constant_values=(-inf, inf))
        eta = theta[:, self.cuts :] @ x
        low, high = edges[:, level] - eta, edges[:, level + 1] - eta
        near, far = np.minimum(high, -low), np.minimum(low, -high)
        logs = np.log(special.ndtr(near) - special.ndtr(far))
        lost = near < -30
        if lost.any():
            logs[lost] = log_difference(special.log_ndtr(near[lost]), special.log_ndtr(far[lost]))
        return low, high, logs

    @staticmethod
    def _ratio(end: Array, logs: Array) -> Array:
        return np.exp(-0.5 * end * end - logs) / sqrt(2 * pi)


class MultinomialLogit(Link):
    """Adding the same vector to every level's coefficients changes nothing. So the parameters are K - 1
    orthonormal contrasts, on which a spherical prior treats all levels alike.
    """

    def __init__(self, counts: Array, columns: int) -> None:
        super().__init__(counts, columns)
        levels = self.levels
        self.layout = Layout(blocks=levels - 1, intercepts=1, scale=2.5, sign=1)

    @cached_property
    def contrasts(self) -> Array:
        return np.linalg.qr(np.eye(self.levels)[:, 1:] - 1 / self.levels)[0]

    def start(self, sample: Sample) -> Array:
        counts = np.bincount(sample.y, sample.weight, self.levels)
        theta = np.zeros((self.levels - 1, self.columns + 1))
        theta[:, 0] = np.log(counts + 1) @ self.contrasts
        return theta.ravel()

    def row_logs(self, theta: Array, sample: Sample) -> Array:
        return self._softmax(theta, sample.x, sample.y, np.float64)[0]

    def log_likelihood(self, theta: Array, sample: Sample) -> Array:
        return self._softmax(theta, sample.x, sample.y, _precision(sample))[0].astype(float) @ sample.weight

    def gradient(self, theta: Array, sample: Sample) -> tuple[Array, Array]:
        logs, gradient, _ = self._fitted(theta, sample, _precision(sample))
        return logs, gradient

    def curvature(self, theta: Array, sample: Sample) -> tuple[float, Array, Array]:
        [logs], [gradient], p = self._fitted(theta[None], sample, np.float64)
        x = np.vstack([np.ones(len(sample.y)), sample.x]) * np.sqrt(sample.weight)
        spread = p[:, 0, None] * x
        flat = spread.reshape(-1, len(sample.y))
        information = -(flat @ flat.T)
        for k, at in enumerate(range(0, len(flat), len(x))):
            # As a difference of two sums, a far row's terms would swallow the others' and then cancel.
            information[at : at + len(x), at : at + len(x)] = (spread[k] * (1 - p[k])) @ x.T
        basis = np.kron(self.contrasts, np.eye(len(x)))
        return float(logs), gradient, basis.T @ information @ basis

    def probabilities(self, theta: Array, x: Array) -> Array:
        p = np.exp(self._logits(theta, x))
        p /= p.sum(axis=0)
        return p

    def in_units(self, theta: Array, units: Units, labels: Sequence[str]) -> dict[str, Array]:
        full = self._by_level(theta)
        full = np.dstack([full[:, :, 0] + full[:, :, 1:] @ units.origin, full[:, :, 1:] @ units.changes.T])
        terms = list(enumerate([INTERCEPT, *units.names]))
        against_first = zip(labels[1:], full[1:] - full[0], strict=True)
        return {f"{label}: {name}": own[:, j] for label, own in against_first for j, name in terms}

    def _by_level(self, theta: Array) -> Array:
        blocks = theta.reshape(len(theta), self.levels - 1, -1).transpose(1, 0, 2).reshape(self.levels - 1, -1)
        return (self.contrasts @ blocks).reshape(self.levels, len(theta), -1)

    def _logits(self, theta: Array, x: Array, precision: type = float) -> Array:
        """Indexed by level, draw and case, with the greatest of each at 0."""
        full: Array = self._by_level(theta).reshape(-1, self.columns + 1).astype(precision)
        eta = (full @ np.vstack([np.ones(x.shape[1]), x], dtype=precision)).reshape(self.levels, len(theta), -1)
        eta -= eta.max(axis=0)
        return eta

    def _softmax(self, theta: Array, x: Array, level: Array, precision: type) -> tuple[Array, Array, Array]:
        """Each row's log likelihood; then the probabilities of all levels, and what they must be divided by."""
        eta = self._logits(theta, x, precision)
        own = np.einsum("kdn,kn->dn", eta, (np.arange(self.levels)[:, None] == level).astype(precision))
        totals = np.exp(eta, out=eta).sum(axis=0)
        return own - np.log(totals), eta, totals

    def _fitted(self, theta: Array, sample: Sample, precision: type) -> tuple[Array, Array, Array]:
        logs, p, totals = self._softmax(theta, sample.x, sample.y, precision)
        p /= totals
        x = np.vstack([np.ones(len(sample.y)), sample.x]) * sample.weight
        misses = (np.arange(self.levels)[:, None, None] == sample.y).astype(precision) - p
        residual = (misses.reshape(-1, x.shape[1]) @ x.T.astype(precision)).reshape(self.levels, len(theta), -1)
        gradient = (self.contrasts.T @ residual.transpose(1, 0, 2)).reshape(len(theta), -1)
        return logs.astype(float) @ sample.weight, gradient, p


def _precision(sample: Sample) -> type:
    """Single precision is three times as quick, and good enough for a sampler unless something magnifies its error."""
    return np.float32 if sample.weight.max() < 100 and np.abs(sample.x).max(initial=0) < 1000 else np.float64
