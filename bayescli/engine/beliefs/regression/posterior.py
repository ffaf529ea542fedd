"""The posterior of a sampled regression: its mode, its shape there, and a stand-in that is quick on long data."""

from collections.abc import Iterator

from bayescli.engine.beliefs.regression.links import FAR, Link, Sample
from bayescli.engine.beliefs.regression.prior import Prior
from bayescli.errors import BayesError
from bayescli.lazy import Array, Broadcastable, np


def inaccurate() -> BayesError:
    return BayesError(
        "the posterior could not be averaged to the stated accuracy",
        "Use fewer predictors or levels, or cases nearer to the data.",
    )


def _slices(size: int, step: int) -> Iterator[slice]:
    return (slice(start, start + max(step, 1)) for start in range(0, size, max(step, 1)))


def distinct_rows(sample: Sample) -> Sample:
    """Equal rows as one, in an order of their own, so that the file's order cannot change a draw."""
    mix = np.random.default_rng(0).uniform(1, 2, len(sample.x) + 2)
    key = np.zeros(len(sample.y))
    for row, factor in zip([*sample.x, sample.y, sample.offset], mix, strict=True):
        # A huge value would round away the rest of the key.
        key += (row if np.ptp(row) < 1e4 else np.arcsinh(row)) * factor
    order = np.argsort(key)
    firsts = np.flatnonzero(np.diff(key[order], prepend=np.nan) != 0)
    return sample.take(order[firsts])._replace(weight=np.add.reduceat(sample.weight[order], firsts))


def curvature(link: Link, theta: Array, sample: Sample) -> tuple[float, Array, Array]:
    parts = [link.curvature(theta, sample.take(part)) for part in _slices(len(sample.y), 4096)]
    value, gradient, information = (sum(each) for each in zip(*parts, strict=True))
    return value, np.asarray(gradient), np.asarray(information)


def row_logs(link: Link, theta: Array, sample: Sample) -> Array:
    parts = _slices(len(sample.y), 65_536 // len(theta))
    return np.hstack([link.row_logs(theta, sample.take(part)) for part in parts])


class Posterior:
    def __init__(self, link: Link, prior: Prior, sample: Sample) -> None:
        self.link, self.prior = link, prior
        self.everything = self.sample = sample
        self.size = prior.size
        reach = sample.reach()
        far = np.flatnonzero(reach > FAR)
        self._farthest = far[np.argsort(reach[far])[-100:]]
        try:
            self.mode, information, self._at_mode = self._newton(self._start(), sample)
            # Laplace's approximation is mode + root @ standard normal.
            self.root = np.linalg.inv(np.linalg.cholesky(self._without_walls(information))).T
        except np.linalg.LinAlgError:
            raise inaccurate() from None
        self._slope, self._bend = np.zeros(self.size), np.zeros((self.size, self.size))

    def log_density(self, theta: Array) -> Array:
        return self._log_likelihood(theta) + self.prior.log_density(theta)

    def gradient(self, theta: Array) -> tuple[Array, Array]:
        logs, gradient = self._correction(theta)
        for part in _slices(len(self.sample.y), 32_768 // len(theta)):
            more = self.link.gradient(theta, self.sample.take(part))
            logs, gradient = logs + more[0], gradient + more[1]
        prior, pull = self.prior.gradient(theta)
        return logs + prior, gradient + pull

    def log_chance_of(self, row: Sample) -> float:
        """Of one more row, as the ratio of Laplace's approximations with it and without. No draw is needed."""
        whole = self.everything
        more = Sample(*(np.concatenate(pair, axis=-1) for pair in zip(whole, row, strict=True)))
        return self._log_evidence(more) - self._log_evidence(whole)

    def _log_evidence(self, sample: Sample) -> float:
        mode, information, _ = self._newton(self.mode, sample)
        peak = row_logs(self.link, mode[None], sample)[0] @ sample.weight + self.prior.log_density(mode[None])[0]
        return float(peak - np.linalg.slogdet(information)[1] / 2)

    def overfits(self) -> bool:
        """Whether there are parameters enough to separate the rows, and the mode nearly does."""
        rows = self.everything.weight.sum()
        return bool(rows < 5 * self.size and self._log_likelihood(self.mode[None])[0] > -0.5 * rows)

    def around_mode(self, pairs: int, width: float) -> Array:
        """The mode, then draws from Laplace's approximation made `width` times as wide, then their mirror images."""
        centre, derivative = self.link.unbound(self.mode)
        factor = width * np.linalg.solve(derivative, self.root)
        offsets = np.random.default_rng(0).standard_normal((pairs, self.size)) @ factor.T
        return self.link.bound(np.vstack([centre, centre + offsets, centre - offsets]))[0]

    def thin(self, rows: int) -> bool:
        """Stand a weighted subsample in for the data, corrected to the whole data's slope and curvature at the mode.

        Rows that bend the likelihood most, such as a rare category's, are all kept. False if the data are few.
        """
        whole = self.everything
        self.sample, self._slope, self._bend = whole, 0 * self._slope, 0 * self._bend
        if len(whole.y) <= 2 * rows:
            return False
        logs = row_logs(self.link, self.around_mode(3, 1), whole)
        bend = np.abs(logs[1:4] + logs[4:] - 2 * logs[0]).sum(axis=0) * whole.weight
        chance = np.minimum(rows / 2 * (bend / bend.sum() + whole.weight / whole.weight.sum()), 1)
        # A far row can be flat at the mode and a wall close by.
        chance[self._farthest] = 1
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
        parts = _slices(len(theta), 32_768 // len(self.sample.y))
        logs = np.concatenate([self.link.log_likelihood(theta[part], self.sample) for part in parts])
        return logs + self._correction(theta)[0]

    def _correction(self, theta: Array) -> tuple[Broadcastable, Broadcastable]:
        if self.sample is self.everything:
            return 0.0, 0.0
        offset = theta - self.mode
        bent = offset @ self._bend
        return offset @ self._slope - (offset * bent).sum(axis=1) / 2, self._slope - bent

    def _start(self) -> Array:
        """A point near the mode, from a subsample of long data.

        Far rows are let out by steps: at slopes of 0 their curvature is so great that Newton's method would stop.
        """
        whole = few = self.everything
        theta = self.link.start(whole)
        if len(whole.y) > 40_000:
            rows = np.union1d(np.arange(0, len(whole.y), len(whole.y) // 20_000), self._farthest)
            factor = whole.weight.sum() / whole.weight[rows].sum()
            few = whole.take(rows)._replace(
                weight=whole.weight[rows] * np.where(np.isin(rows, self._farthest), 1, factor)
            )
        reach, limit = few.reach(), FAR
        while limit < reach.max():
            theta = self._newton(theta, few._replace(x=few.x * (limit / np.maximum(reach, limit))))[0]
            limit *= 10
        return theta if few is whole else self._newton(theta, few)[0]

    def _without_walls(self, information: Array) -> Array:
        """A far row that the mode fits almost surely is a wall: flat on one side, and all but forbidding the other.

        If the mode rests against one, the curvature there says nothing of the width. The other rows set that.
        """
        whole = self.everything
        if not len(self._farthest):
            return information
        walls = self._farthest[row_logs(self.link, self.mode[None], whole.take(self._farthest))[0] > -0.05]
        if not len(walls):
            return information
        of_walls = curvature(self.link, self.mode, whole.take(walls))[2]
        if np.trace(np.linalg.solve(information, of_walls)) < 0.5:
            return information
        weight = whole.weight.copy()
        weight[walls] = 0
        _, slope, information = curvature(self.link, self.mode, whole._replace(weight=weight))
        for part in (self.link.barrier(self.mode), self.prior.curvature(self.mode)):
            slope, information = slope + part[1], information + part[2]
        return information + np.outer(slope, slope)

    def _newton(self, theta: Array, sample: Sample) -> tuple[Array, Array, tuple[Broadcastable, Broadcastable]]:
        """The mode, the information there, and the likelihood's own slope and information."""
        best = -np.inf
        step: Array = np.zeros(self.size)
        for _ in range(200):
            value, slope, information = self.link.barrier(theta + step)
            likelihood = curvature(self.link, theta + step, sample) if np.isfinite(value) else (value, 0, 0)
            prior = self.prior.curvature(theta + step)
            value += likelihood[0] + prior[0]
            if not value >= best - 1e-9 * abs(best):
                step /= 2
                continue
            theta, best = theta + step, value
            information = information + likelihood[2] + prior[2]
            slope = slope + likelihood[1] + prior[1]
            step = np.linalg.solve(information, slope)
            if step @ slope < 0.01:
                return theta, information, likelihood[1:]
        raise inaccurate()
