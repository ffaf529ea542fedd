"""Seeded draws from a posterior, in independent chains whose disagreement measures the error."""

from functools import cache
from math import isqrt, pi
from typing import NamedTuple

from bayescli.engine.beliefs.regression.coordinates import Coordinates
from bayescli.engine.beliefs.regression.posterior import Posterior
from bayescli.lazy import Array, np, special

CHAINS = 32
# The share of its draws that a proposal must make count, for no better one to be sought: at first, and later.
GOOD_EFFICIENCY, FAIR_EFFICIENCY = 0.6, 0.4
# Up to here, a poor first proposal is worth improving.
FEW_PARAMETERS = 20
LATTICE_RUN = 256


class Draws(NamedTuple):
    """Parameters by chain and draw, with weights on a scale that all stages share."""

    theta: Array
    weights: Array

    @property
    def flat(self) -> Array:
        """The parameters, with a row for each draw."""
        return self.theta.reshape(-1, self.theta.shape[2])


class Sampler:
    """Each stage doubles the draws so far."""

    stages: int

    def __init__(self, posterior: Posterior, coordinates: Coordinates) -> None:
        self.posterior, self.coordinates = posterior, coordinates
        self.random = np.random.default_rng(2718)
        self.centre, self.factor = coordinates.centre, coordinates.factor
        self._drawn: list[Draws] = []

    def stage(self, number: int) -> Draws:
        while len(self._drawn) <= number:
            free, weights = self._draw(16 << max(len(self._drawn) - 1, 0))
            theta = self.coordinates.bound(free)[0]
            self._drawn.append(Draws(theta.reshape(CHAINS, -1, theta.shape[1]), weights.reshape(CHAINS, -1)))
        return self._drawn[number]

    def so_far(self, stages: int) -> Draws:
        theta, weights = zip(*map(self.stage, range(stages)), strict=True)
        return Draws(np.concatenate(theta, axis=1), np.concatenate(weights, axis=1))

    def _draw(self, each: int) -> tuple[Array, Array]:
        raise NotImplementedError

    def _adapt(self, free: Array, weights: Array, effective: float) -> bool:
        """Move to the draws' mean and covariance, as far as their number warrants. True if they are still spreading."""
        weights = weights / weights.sum()
        centre = weights @ free
        covariance = ((free - centre).T * weights) @ (free - centre)
        trust = effective / (effective + 3 * len(centre))
        before = self.factor
        self.centre = centre
        self.factor = np.linalg.cholesky(trust * covariance + (1 - trust) * before @ before.T)
        return bool(np.linalg.norm(np.linalg.solve(before, self.factor), 2) > 2)


class Importance(Sampler):
    """A Student-t proposal fitted to the posterior, on shifted lattices. Quick, but only in few dimensions."""

    stages = 12

    def __init__(self, posterior: Posterior, coordinates: Coordinates) -> None:
        super().__init__(posterior, coordinates)
        self._df = 10 + posterior.size
        primes = [n for n in range(2, 1300) if all(n % d for d in range(2, isqrt(n) + 1))]
        self._steps = np.sqrt(primes[: posterior.size + 1]) % 1
        # Some sums of the steps are nearly whole, which leaves an error that a longer run would never average out.
        # So each run of LATTICE_RUN points has a shift of its own.
        runs = (4 << self.stages) // LATTICE_RUN + 2
        self._shifts = self.random.random((CHAINS, runs, posterior.size + 1))
        self._used = 0
        self._top: float | None = None
        self.efficiency = 0.0
        few = posterior.size <= FEW_PARAMETERS
        for turn, each in enumerate((16, 64, 64, 64, 128, 128, 128) if few else (16, 64, 64, 64)):
            free, weights = self._draw(each)
            self._top = None
            effective = weights.sum() ** 2 / (weights @ weights)
            self.efficiency = effective / len(weights)
            if self.efficiency > (GOOD_EFFICIENCY if turn < 2 else FAIR_EFFICIENCY):
                break
            if few:
                # The posterior is far from normal, so the proposal needs heavier tails.
                self._df = max(4, posterior.size)
                # A draw or two from those tails must not become the whole of the next proposal.
                weights = np.minimum(weights, np.sort(weights)[-3 * posterior.size])
                effective = weights.sum() ** 2 / (weights @ weights)
            if not effective > posterior.size:
                break
            self._adapt(free, weights, effective)

    def _draw(self, each: int) -> tuple[Array, Array]:
        index = np.arange(self._used, self._used + each // 2)
        points = (self._shifts[:, index // LATTICE_RUN] + index[:, None] * self._steps) % 1
        self._used += each // 2
        points = np.clip(1 - np.abs(2 * points - 1), 1e-15, 1 - 1e-15)
        z = special.ndtri(points)
        z = z[..., 1:] * np.exp(np.interp(z[..., :1], *_stretches(self._df)))
        z = np.concatenate([z, -z], axis=1).reshape(-1, len(self.centre))
        free = self.centre + z @ self.factor.T
        theta, jacobian = self.coordinates.bound(free)
        logs = np.nan_to_num(self.posterior.log_density(theta) + jacobian, nan=-np.inf, neginf=-np.inf)
        logs += (self._df + z.shape[1]) / 2 * np.log1p((z * z).sum(axis=1) / self._df)
        self._top = logs.max() if self._top is None else self._top
        weights = np.nan_to_num(np.exp(logs - self._top))
        free[weights == 0] = self.centre
        return free, weights


@cache
def _stretches(df: int) -> tuple[Array, Array]:
    """By normal score, the log of what makes a normal vector Student's t. The inverse is too slow for each draw."""
    scores = np.linspace(-8, 8, 2001)
    return scores, -np.log(special.gammaincinv(df / 2, special.ndtr(scores)) * 2 / df) / 2


class Hamiltonian(Sampler):
    """Hamiltonian Monte Carlo, preconditioned by the Hessian and then by its own draws."""

    def __init__(self, posterior: Posterior, coordinates: Coordinates) -> None:
        super().__init__(posterior, coordinates)
        # With few rows a step costs mostly Python's overhead, so each chain is several walkers.
        rows = len(posterior.sample.y)
        self.walkers = CHAINS * (8 if rows <= 64 else 2 if rows <= 256 else 1)
        self.stages = 12 if rows <= 64 else 10
        self.step = posterior.size**-0.25
        self.free = self.centre + 0.5 * self.random.standard_normal((self.walkers, posterior.size)) @ self.factor.T
        self.logs, self.slope = self._gradient(self.free)
        self._tune(12)
        for turn, length in enumerate([20] + [28] * 5):
            visited = self._tune(length)
            spreading = self._adapt(visited, np.ones(len(visited)), len(visited) / 2)
            if turn and not spreading:
                break
        self._tune(12)

    def _tune(self, moves: int) -> Array:
        """Adjust the step over some moves, and return the places visited."""
        visited = []
        for turn in range(moves):
            self.step *= np.exp((self._move() - 0.8) * 1.5 / (1 + turn / 4))
            visited.append(self.free)
        return np.vstack(visited)

    def _draw(self, each: int) -> tuple[Array, Array]:
        visited = []
        for _ in range(each * CHAINS // self.walkers):
            self._move()
            visited.append(self.free)
        return np.stack(visited, axis=1).reshape(CHAINS * each, -1), np.ones(CHAINS * each)

    def _gradient(self, free: Array) -> tuple[Array, Array]:
        theta, jacobian = self.coordinates.bound(free)
        logs, gradient = self.posterior.gradient(theta)
        return logs + jacobian, self.coordinates.pull_back(free, gradient)

    def _move(self) -> float:
        """One transition of every chain; returns the mean chance of acceptance."""
        # Steps of several sizes let a chain out of a place too tight for the usual one.
        step = self.step * self.random.uniform(0.5, 1.2, (self.walkers, 1))
        momentum = self.random.standard_normal(self.free.shape)
        energy = (momentum**2).sum(axis=1) / 2 - self.logs
        free, logs, slope = self.free, self.logs, self.slope
        for _ in range(min(int(0.7 * pi / self.step) + 1, 20)):
            momentum = momentum + step / 2 * slope @ self.factor
            free = free + step * momentum @ self.factor.T
            logs, slope = self._gradient(free)
            momentum = momentum + step / 2 * slope @ self.factor
        chance = np.nan_to_num(np.exp(np.minimum(energy + logs - (momentum**2).sum(axis=1) / 2, 0)))
        moved = self.random.random(self.walkers) < chance
        self.free = np.where(moved[:, None], free, self.free)
        self.logs, self.slope = np.where(moved, logs, self.logs), np.where(moved[:, None], slope, self.slope)
        return float(chance.mean())
