"""Models with one linear predictor, eta. Each says how a row's log likelihood depends on it."""

from collections.abc import Sequence

from bayescli.engine.beliefs.regression.design import Units
from bayescli.engine.beliefs.regression.links import DISPERSION, INTERCEPT, Link, Sample
from bayescli.engine.beliefs.regression.prior import Layout, Prior, WithDispersion
from bayescli.families import functions as f
from bayescli.families.base import Family
from bayescli.families.counts import NegativeBinomial, Poisson
from bayescli.families.factorials import log_factorial_remainder
from bayescli.lazy import Array, Broadcastable, np, special

# Past this the negative binomial is Poisson for any count that a double can tell them apart at.
_MOST_LOG_DISPERSION = 28.0


class Response(Link):
    """The parameters are the intercept and the slopes. Arrays are by draw and row."""

    layout = Layout(blocks=1, intercepts=1, scale=2.5, sign=1)

    def logs(self, eta: Array, y: Array, theta: Array) -> Array:
        raise NotImplementedError

    def slope_and_bend(self, eta: Array, y: Array, theta: Array) -> tuple[Array, Array]:
        """The derivative of `logs` by eta, and minus the second."""
        raise NotImplementedError

    def eta(self, theta: Array, x: Array, offset: Broadcastable = 0.0) -> Array:
        return theta[:, 1 : self.columns + 1] @ x + theta[:, :1] + offset

    def row_logs(self, theta: Array, sample: Sample) -> Array:
        return self.logs(self.eta(theta, sample.x, sample.offset), sample.y, theta)

    def gradient(self, theta: Array, sample: Sample) -> tuple[Array, Array]:
        eta = self.eta(theta, sample.x, sample.offset)
        slope = self.slope_and_bend(eta, sample.y, theta)[0] * sample.weight
        return self.logs(eta, sample.y, theta) @ sample.weight, slope @ _with_ones(sample.x).T

    def curvature(self, theta: Array, sample: Sample) -> tuple[float, Array, Array]:
        [value], [gradient] = self.gradient(theta[None], sample)
        [bend] = self.slope_and_bend(self.eta(theta[None], sample.x, sample.offset), sample.y, theta[None])[1]
        x = _with_ones(sample.x)
        return float(value), gradient, (x * (bend * sample.weight)) @ x.T

    def in_units(self, theta: Array, units: Units, labels: Sequence[str]) -> dict[str, Array]:
        slopes = theta[:, 1 : self.columns + 1]
        return {INTERCEPT: theta[:, 0] + slopes @ units.origin} | dict(
            zip(units.names, units.changes @ slopes.T, strict=True)
        )


class Logit(Response):
    def start(self, sample: Sample) -> Array:
        no, yes = np.bincount(sample.y, sample.weight, 2)
        return np.append(np.log((yes + 1) / (no + 1)), np.zeros(self.columns))

    def logs(self, eta: Array, y: Array, theta: Array) -> Array:
        return -_softplus(eta * (1 - 2 * y))

    def slope_and_bend(self, eta: Array, y: Array, theta: Array) -> tuple[Array, Array]:
        yes, no = _logistic(eta), _logistic(-eta)
        return np.where(y == 1, no, -yes), yes * no

    def probabilities(self, theta: Array, x: Array) -> Array:
        eta = self.eta(theta, x)
        return np.array([_logistic(-eta), _logistic(eta)])


class PoissonLog(Response):
    # Counts may be of any size, where log odds are never far from 0.
    layout = Response.layout._replace(scale=10.0)
    family: type[Family] = Poisson

    def start(self, sample: Sample) -> Array:
        rate = (sample.weight @ sample.y + 0.5) / (sample.weight @ np.exp(sample.offset))
        return np.append(np.log(rate), np.zeros(self.columns))

    def logs(self, eta: Array, y: Array, theta: Array) -> Array:
        # About the count's own logarithm, so that large counts do not cancel.
        counts, which = np.unique(y, return_inverse=True)
        peak = np.where(counts > 0, -log_factorial_remainder(np.maximum(counts, 1)), 0)[which]
        return y * (eta - np.log(np.maximum(y, 1))) - (np.exp(eta) - y) + peak

    def slope_and_bend(self, eta: Array, y: Array, theta: Array) -> tuple[Array, Array]:
        mean = np.exp(eta)
        return y - mean, mean

    def log_dispersion(self, theta: Array) -> Array:
        return np.full((len(theta), 1), _MOST_LOG_DISPERSION)

    def arguments(self, mean: Array, dispersion: Array) -> dict[str, Array]:
        """Of its family."""
        return {"rate": mean}


class NegativeBinomialLog(PoissonLog):
    """The variance is mean + mean^2 / dispersion, and the last parameter is the log of the dispersion."""

    family = NegativeBinomial

    @property
    def size(self) -> int:
        return super().size + 1

    def prior(self, rows: int, counts: Array, rarest: Array) -> Prior:
        return WithDispersion(self.layout, rows, counts, rarest)

    def start(self, sample: Sample) -> Array:
        return np.append(super().start(sample), 0.0)

    def logs(self, eta: Array, y: Array, theta: Array) -> Array:
        u = self.log_dispersion(theta)
        counts, which = np.unique(y, return_inverse=True)
        ways = (f.log_rising(np.exp(u), counts) - f.log_gamma(counts + 1))[:, which]
        return ways - y * _softplus(u - eta) - np.exp(u) * _softplus(eta - u)

    def slope_and_bend(self, eta: Array, y: Array, theta: Array) -> tuple[Array, Array]:
        u = self.log_dispersion(theta)
        share, rest = _logistic(eta - u), _logistic(u - eta)
        return y * rest - np.exp(u) * share, (y + np.exp(u)) * share * rest

    def gradient(self, theta: Array, sample: Sample) -> tuple[Array, Array]:
        logs, slopes = super().gradient(theta, sample)
        return logs, np.column_stack([slopes, self._by_dispersion(theta, sample) @ sample.weight])

    def curvature(self, theta: Array, sample: Sample) -> tuple[float, Array, Array]:
        value, gradient, information = super().curvature(theta, sample)
        eta, [[u]], y = self.eta(theta[None], sample.x, sample.offset), self.log_dispersion(theta[None]), sample.y
        [slope], [bend] = self.slope_and_bend(eta, y, theta[None])
        size, [share] = np.exp(u), _logistic(eta - u)
        across = _with_ones(sample.x) @ ((size * share - bend) * sample.weight)
        own = size**2 * (special.zeta(2, size) - special.zeta(2, y + size)) - 2 * size * share + bend
        own = (own - self._by_dispersion(theta[None], sample)[0] - slope) @ sample.weight
        # Away from the mode the likelihood is not log-concave, and Newton's method must still go uphill.
        if not own > 1.1 * across @ np.linalg.pinv(information, hermitian=True) @ across:
            across, own = 0 * across, abs(own)
        return value, gradient, np.block([[information, across[:, None]], [across, own]])

    def _by_dispersion(self, theta: Array, sample: Sample) -> Array:
        """The derivative of `logs` by the last parameter."""
        eta, u = self.eta(theta, sample.x, sample.offset), self.log_dispersion(theta)
        counts, which = np.unique(sample.y, return_inverse=True)
        ways = (special.digamma(np.exp(u) + counts) - special.digamma(np.exp(u)))[:, which]
        return np.exp(u) * (ways - _softplus(eta - u)) - self.slope_and_bend(eta, sample.y, theta)[0]

    def in_units(self, theta: Array, units: Units, labels: Sequence[str]) -> dict[str, Array]:
        return super().in_units(theta, units, labels) | {DISPERSION: np.exp(theta[:, -1])}

    def log_dispersion(self, theta: Array) -> Array:
        return np.minimum(theta[:, -1:], _MOST_LOG_DISPERSION)

    def arguments(self, mean: Array, dispersion: Array) -> dict[str, Array]:
        # Nearer to Poisson than this, p would round to 1.
        dispersion = np.minimum(dispersion, 1e8 * np.maximum(mean, 1e-3))
        return {"successes": dispersion, "p": dispersion / (dispersion + mean)}


def _with_ones(x: Array) -> Array:
    return np.vstack([np.ones(x.shape[1]), x])


def _logistic(x: Array) -> Array:
    return 1 / (1 + np.exp(-x))


def _softplus(x: Array) -> Array:
    """log(1 + exp(x))"""
    return np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x)))
