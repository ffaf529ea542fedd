"""The posterior of a categorical model: its mode, its shape there, and a stand-in that is quick on long data."""

from collections.abc import Iterator

from bayescli.engine.regression.links import Link, Sample
from bayescli.errors import BayesError
from bayescli.lazy import Array, np


def inaccurate() -> BayesError:
    return BayesError(
        "the posterior could not be averaged to the stated accuracy",
        "Use fewer predictors or levels, or cases nearer to the data.",
    )


def _slices(size: int, step: int) -> Iterator[slice]:
    return (slice(start, start + max(step, 1)) for start in range(0, size, max(step, 1)))


def distinct_rows(x: Array, level: Array) -> Sample:
    """Equal rows as one, in an order of their own, so that the file's order cannot change a draw."""
    mix = np.random.default_rng(0).uniform(1, 2, len(x) + 1)
    key = level * mix[-1]
    for row, factor in zip(x, mix, strict=False):
        key += row * factor
    order = np.argsort(key)
    firsts = np.flatnonzero(np.diff(key[order], prepend=np.nan) != 0)
    return Sample(x.take(order[firsts], axis=1), level[order[firsts]], np.diff(firsts, append=len(key)).astype(float))


def curvature(link: Link, theta: Array, sample: Sample) -> tuple[float, Array, Array]:
    parts = [link.curvature(theta, sample.take(part)) for part in _slices(len(sample.level), 4096)]
    value, gradient, information = (sum(each) for each in zip(*parts, strict=True))
    return value, gradient, information


def row_logs(link: Link, theta: Array, sample: Sample) -> Array:
    parts = _slices(len(sample.level), 65_536 // len(theta))
    return np.hstack([link.row_logs(theta, sample.x[:, part], sample.level[part]) for part in parts])


class Posterior:
    def __init__(self, link: Link, sample: Sample) -> None:
        self.link = link
        self.everything = self.sample = sample
        self.size = len(link.precisions)
        theta = link.start(np.bincount(sample.level, sample.weight, link.levels))
        if len(sample.level) > 40_000:
            few = sample.take(slice(None, None, len(sample.level) // 20_000))
            theta = self._newton(theta, few._replace(weight=few.weight * (sample.weight.sum() / few.weight.sum())))[0]
        self.mode, information, self._at_mode = self._newton(theta, sample)
        self.centre, derivative = link.unbound(self.mode)
        root = np.linalg.inv(np.linalg.cholesky(information)).T
        # Laplace's approximation in the free space is centre + factor @ standard normal.
        self.factor = np.linalg.solve(derivative, root)
        self._slope, self._bend = np.zeros(self.size), np.zeros((self.size, self.size))

    def log_density(self, free: Array) -> Array:
        theta, jacobian = self.link.bound(free)
        logs = np.nan_to_num(self._log_likelihood(theta) + jacobian, nan=-np.inf, neginf=-np.inf)
        return logs - theta**2 @ self.link.precisions / 2

    def gradient(self, free: Array) -> tuple[Array, Array]:
        theta, jacobian = self.link.bound(free)
        logs, gradient = self._correction(theta)
        for part in _slices(len(self.sample.level), 32_768 // len(theta)):
            more = self.link.gradient(theta, self.sample.take(part))
            logs, gradient = logs + more[0], gradient + more[1]
        logs = logs + jacobian - theta**2 @ self.link.precisions / 2
        return logs, self.link.pull_back(free, gradient - theta * self.link.precisions)

    def thin(self, rows: int) -> bool:
        """Stand a weighted subsample in for the data, corrected to the whole data's slope and curvature at the mode.

        Rows that bend the likelihood most, such as a rare category's, are all kept. False if the data are few.
        """
        whole = self.everything
        self.sample, self._slope, self._bend = whole, 0 * self._slope, 0 * self._bend
        if len(whole.level) <= 2 * rows:
            return False
        offsets = np.random.default_rng(0).standard_normal((3, self.size)) @ self.factor.T
        theta = self.link.bound(np.vstack([self.centre, self.centre + offsets, self.centre - offsets]))[0]
        logs = row_logs(self.link, theta, whole)
        bend = np.abs(logs[1:4] + logs[4:] - 2 * logs[0]).sum(axis=0) * whole.weight
        chance = np.minimum(rows / 2 * (bend / bend.sum() + whole.weight / whole.weight.sum()), 1)
        kept = np.flatnonzero((np.diff(np.floor(np.cumsum(chance) + 0.5), prepend=0) > 0) | (chance == 1))
        self.sample = whole.take(kept)._replace(weight=whole.weight[kept] / chance[kept])
        _, slope, information = curvature(self.link, self.mode, self.sample)
        self._slope, self._bend = self._at_mode[0] - slope, self._at_mode[1] - information
        return True

    def thinning_error(self, theta: Array) -> float:
        """How far, at these draws, the stand-in's log density strays from the whole data's."""
        whole = row_logs(self.link, theta, self.everything) @ self.everything.weight
        return float(np.std(whole - self._log_likelihood(theta), ddof=1))

    def _log_likelihood(self, theta: Array) -> Array:
        parts = _slices(len(theta), 32_768 // len(self.sample.level))
        logs = np.concatenate([self.link.log_likelihood(theta[part], self.sample) for part in parts])
        return logs + self._correction(theta)[0]

    def _correction(self, theta: Array) -> tuple[Array, Array]:
        if self.sample is self.everything:
            return 0.0, 0.0
        offset = theta - self.mode
        bent = offset @ self._bend
        return offset @ self._slope - (offset * bent).sum(axis=1) / 2, self._slope - bent

    def _newton(self, theta: Array, sample: Sample) -> tuple[Array, Array, tuple[Array, Array]]:
        """The mode, the information there, and the likelihood's own slope and information."""
        best, step = -np.inf, np.zeros(self.size)
        for _ in range(200):
            value, slope, information = self.link.barrier(theta + step)
            likelihood = curvature(self.link, theta + step, sample) if np.isfinite(value) else (value, 0, 0)
            value += likelihood[0] - (theta + step) ** 2 @ self.link.precisions / 2
            if not value >= best - 1e-9 * abs(best):
                step /= 2
                continue
            theta, best = theta + step, value
            information = information + likelihood[2] + np.diag(self.link.precisions)
            slope = slope + likelihood[1] - theta * self.link.precisions
            step = np.linalg.solve(information, slope)
            if step @ slope < 0.01:
                return theta, information, likelihood[1:]
        raise inaccurate()
