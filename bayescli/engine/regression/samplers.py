"""Seeded draws from a posterior, in independent chains whose disagreement measures the error."""

from math import isqrt, pi
from typing import NamedTuple

from bayescli.engine.regression.posterior import Posterior
from bayescli.lazy import Array, np, special

CHAINS = 32


class Draws(NamedTuple):
    """Parameters by chain and draw, with weights on a scale that all stages share."""

    theta: Array
    weights: Array


class Sampler:
    """Each stage doubles the draws so far."""

    stages: int

    def __init__(self, posterior: Posterior) -> None:
        self.posterior = posterior
        self.random = np.random.default_rng(2718)
        self.centre, self.factor = posterior.centre, posterior.factor
        self._drawn: list[Draws] = []

    def stage(self, number: int) -> Draws:
        while len(self._drawn) <= number:
            free, weights = self._draw(16 << max(len(self._drawn) - 1, 0))
            theta = self.posterior.link.bound(free)[0]
            self._drawn.append(Draws(theta.reshape(CHAINS, -1, theta.shape[1]), weights.reshape(CHAINS, -1)))
        return self._drawn[number]

    def _draw(self, each: int) -> tuple[Array, Array]:
        raise NotImplementedError

    def _adapt(self, free: Array, weights: Array, effective: float) -> None:
        """Move to the draws' mean and covariance, as far as their number warrants."""
        weights = weights / weights.sum()
        centre = weights @ free
        covariance = ((free - centre).T * weights) @ (free - centre)
        trust = effective / (effective + 3 * len(centre))
        self.centre = centre
        self.factor = np.linalg.cholesky(trust * covariance + (1 - trust) * self.factor @ self.factor.T)


class Importance(Sampler):
    """A Student-t proposal fitted to the posterior, on shifted lattices. Quick, but only in few dimensions."""

    stages = 12

    def __init__(self, posterior: Posterior) -> None:
        super().__init__(posterior)
        self._df = 10 + posterior.size
        primes = [n for n in range(2, 1300) if all(n % d for d in range(2, isqrt(n) + 1))]
        self._steps = np.sqrt(primes[: posterior.size + 1]) % 1
        self._shifts = self.random.random((CHAINS, 1, posterior.size + 1))
        self._used = 0
        self._top: float | None = None
        self.efficiency = 0.0
        for each in (16, 64, 64, 64):
            free, weights = self._draw(each)
            self._top = None
            effective = weights.sum() ** 2 / (weights @ weights)
            self.efficiency = effective / len(weights)
            if self.efficiency > 0.6 or not effective > posterior.size:
                break
            self._adapt(free, weights, effective)

    def _draw(self, each: int) -> tuple[Array, Array]:
        points = (self._shifts + np.arange(self._used, self._used + each // 2)[:, None] * self._steps) % 1
        self._used += each // 2
        points = np.clip(1 - np.abs(2 * points - 1), 1e-15, 1 - 1e-15)
        z = special.ndtri(points[..., 1:]) / np.sqrt(special.gammaincinv(self._df / 2, points[..., :1]) * 2 / self._df)
        z = np.concatenate([z, -z], axis=1).reshape(-1, len(self.centre))
        free = self.centre + z @ self.factor.T
        logs = self.posterior.log_density(free) + (self._df + z.shape[1]) / 2 * np.log1p((z * z).sum(axis=1) / self._df)
        self._top = logs.max() if self._top is None else self._top
        weights = np.nan_to_num(np.exp(logs - self._top))
        free[weights == 0] = self.centre
        return free, weights


class Hamiltonian(Sampler):
    """Hamiltonian Monte Carlo, preconditioned by the Hessian and then by its own draws."""

    def __init__(self, posterior: Posterior) -> None:
        super().__init__(posterior)
        # With few rows a step costs mostly Python's overhead, so each chain is several walkers.
        rows = len(posterior.sample.level)
        self.walkers = CHAINS * (8 if rows <= 64 else 2 if rows <= 256 else 1)
        self.stages = 12 if rows <= 64 else 10
        self.step = posterior.size**-0.25
        self.free = self.centre + 0.5 * self.random.standard_normal((self.walkers, posterior.size)) @ self.factor.T
        self.logs, self.slope = posterior.gradient(self.free)
        for length, refit in ((12, False), (20, True), (28, True), (12, False)):
            visited = []
            for turn in range(length):
                self.step *= np.exp((self._move() - 0.8) * 1.5 / (1 + turn / 4))
                visited.append(self.free)
            if refit:
                self._adapt(np.vstack(visited), np.ones(length * self.walkers), length * self.walkers / 2)

    def _draw(self, each: int) -> tuple[Array, Array]:
        visited = []
        for _ in range(each * CHAINS // self.walkers):
            self._move()
            visited.append(self.free)
        return np.stack(visited, axis=1).reshape(CHAINS * each, -1), np.ones(CHAINS * each)

    def _move(self) -> float:
        """One transition of every chain; returns the mean chance of acceptance."""
        # Steps of several sizes let a chain out of a place too tight for the usual one.
        step = self.step * self.random.uniform(0.5, 1.2, (self.walkers, 1))
        momentum = self.random.standard_normal(self.free.shape)
        energy = (momentum**2).sum(axis=1) / 2 - self.logs
        free, logs, slope = self.free, self.logs, self.slope
        for _ in range(min(int(0.7 * pi / self.step) + 1, 100)):
            momentum = momentum + step / 2 * slope @ self.factor
            free = free + step * momentum @ self.factor.T
            logs, slope = self.posterior.gradient(free)
            momentum = momentum + step / 2 * slope @ self.factor
        chance = np.nan_to_num(np.exp(np.minimum(energy + logs - (momentum**2).sum(axis=1) / 2, 0)))
        moved = self.random.random(self.walkers) < chance
        self.free = np.where(moved[:, None], free, self.free)
        self.logs, self.slope = np.where(moved, logs, self.logs), np.where(moved[:, None], slope, self.slope)
        return float(chance.mean())
