"""The prior of a sampled regression, on standardised predictors. Parameters come as a row for each draw."""

from math import inf
from typing import NamedTuple

from bayescli.lazy import Array, Broadcastable, np

DF = 3
SLOPE_SCALE = 2.5


class Layout(NamedTuple):
    """The parameters are a block for each linear predictor: its intercepts, then a slope for each column."""

    blocks: int
    intercepts: int
    # The intercepts' scale where every slope is 0 and the rows are few.
    scale: float
    # 1 if the slopes' term is added to an intercept, -1 if it is taken from a cut.
    sign: int


def breadth(rows: Broadcastable, rarest: Broadcastable) -> Array:
    """A factor on the prior's scales. Few rows or a rare level need its restraint; clear data must outweigh it."""
    return np.clip(np.sqrt(np.minimum(rows, 10 * rarest) / 25), 1, 4)


class Prior:
    """Each column's slopes are multivariate Student-t, and given them, so are the intercepts.

    The intercepts widen with the slopes, since a steep slope needs cuts far apart to give the same levels.
    `counts` has, for each column, the number of rows in which it is not 0: those that tell of its slopes.
    `rarest` is the number of rows at the rarest level.
    """

    def __init__(self, layout: Layout, rows: int, counts: Array, rarest: Array) -> None:
        self.layout, self.rows = layout, rows
        self.size = layout.blocks * (layout.intercepts + len(counts))
        self._intercepts = layout.blocks * layout.intercepts
        # Scales are kept as their squares.
        self._slope_scales = (SLOPE_SCALE * breadth(counts, rarest)) ** 2
        self._least_scale = (layout.scale * breadth(rows, rarest)) ** 2
        self._widening = counts / rows / layout.blocks

    def log_density(self, theta: Array) -> Array:
        return self._logs(*self._squares(theta))

    def gradient(self, theta: Array) -> tuple[Array, Array]:
        """The log density of each draw, and its gradient."""
        squares = self._squares(theta)
        return self._logs(*squares), -self._precisions(*squares) * theta

    def curvature(self, theta: Array) -> tuple[float, Array, Array]:
        """At one point: the log density, its gradient, and a positive definite stand-in for minus its Hessian.

        The density is not log-concave, so the Hessian itself could send Newton's method downhill.
        """
        [value], [gradient] = self.gradient(theta[None])
        [precisions] = self._precisions(*self._squares(theta[None]), least_pull=0)
        return float(value), gradient, np.diag(precisions)

    def without_a_row(self, theta: Array, shift: Array, stretch: Array, counts: Array, rarest: Array) -> Array:
        """How the log density of each draw changes, up to a constant, for each of some rows left out.

        The other rows make x into (x - shift) / stretch, and have these counts; all three are by column and row.
        """
        layout = self.layout
        intercepts, slopes = self._squares(theta)
        blocks = theta.reshape(len(theta), layout.blocks, -1)
        totals = blocks[:, :, : layout.intercepts].sum(axis=2, keepdims=True)
        moved = layout.sign * blocks[:, :, layout.intercepts :] @ shift
        change = (moved * (2 * totals + layout.intercepts * moved)).sum(axis=1)
        others = Prior(layout, self.rows - 1, counts, rarest)
        after = others._logs(intercepts[:, None] + change, slopes[:, :, None] * stretch**2)
        return after - self._logs(intercepts, slopes)[:, None]

    def _squares(self, theta: Array) -> tuple[Array, Array]:
        """The sums of squares of the intercepts, and of each column's slopes."""
        blocks = theta.reshape(len(theta), self.layout.blocks, -1)
        squares = np.einsum("dbj,dbj->dj", blocks, blocks)
        return squares[:, : self.layout.intercepts].sum(axis=1), squares[:, self.layout.intercepts :]

    def _intercept_scale(self, slopes: Array) -> Array:
        return self._least_scale + np.einsum("dj...,j...->d...", slopes, self._widening)

    def _logs(self, intercepts: Array, slopes: Array) -> Array:
        scale = self._intercept_scale(slopes)
        of_slopes = (DF + self.layout.blocks) * np.log1p(slopes / (DF * self._slope_scales)).sum(axis=1)
        of_intercepts = (DF + self._intercepts) * np.log1p(intercepts / (DF * scale))
        return -(of_slopes + of_intercepts + self._intercepts * np.log(scale)) / 2

    def _precisions(self, intercepts: Array, slopes: Array, least_pull: float = -inf) -> Array:
        """Minus the gradient, divided by the parameters."""
        layout, scale = self.layout, self._intercept_scale(slopes)[:, None]
        of_intercepts = (DF + self._intercepts) / (DF * scale + intercepts[:, None])
        pull = np.maximum(DF * (of_intercepts - 1 / scale), least_pull)
        of_slopes = (DF + layout.blocks) / (DF * self._slope_scales + slopes) + pull * self._widening
        return np.tile(np.hstack([of_intercepts.repeat(layout.intercepts, axis=1), of_slopes]), layout.blocks)


class WithDispersion(Prior):
    """The last parameter is the log of a dispersion, whose inverse square root is exponential with mean 1."""

    def __init__(self, layout: Layout, rows: int, counts: Array, rarest: Array) -> None:
        super().__init__(layout, rows, counts, rarest)
        self._others = Prior(layout, rows, counts, rarest)
        self.size += 1

    def log_density(self, theta: Array) -> Array:
        return self._others.log_density(theta[:, :-1]) - np.exp(-theta[:, -1] / 2) - theta[:, -1] / 2

    def gradient(self, theta: Array) -> tuple[Array, Array]:
        own = (np.exp(-theta[:, -1:] / 2) - 1) / 2
        return self.log_density(theta), np.hstack([self._others.gradient(theta[:, :-1])[1], own])

    def curvature(self, theta: Array) -> tuple[float, Array, Array]:
        [value], [gradient] = self.gradient(theta[None])
        precisions = np.diag(self._others.curvature(theta[:-1])[2])
        # Where the data look Poisson nothing bends the tail, so a little is added to keep Newton's steps short.
        return float(value), gradient, np.diag(np.append(precisions, np.exp(-theta[-1] / 2) / 4 + 0.02))

    def without_a_row(self, theta: Array, shift: Array, stretch: Array, counts: Array, rarest: Array) -> Array:
        return self._others.without_a_row(theta[:, :-1], shift, stretch, counts, rarest)
