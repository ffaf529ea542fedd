"""Many groups' distributions of one parameter, given each of some values of the shared ones.

Arrays have a row for each group, and a column for each of those points. With nothing shared there is one.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from math import inf

from bayescli.engine.numerics.lines import Line
from bayescli.engine.numerics.mesh import Coordinates, Dimension, Mesh
from bayescli.engine.numerics.refine import Density, refined
from bayescli.engine.predictive import Known
from bayescli.errors import Inaccurate
from bayescli.families.base import Family
from bayescli.lazy import Array, Broadcastable, Positions, np


class Batch(ABC):
    line: Line
    mean: Array
    variance: Array
    # Roughly where its coordinate lies, and how widely.
    centre: Array
    scale: Array
    # The relative error to aim for in integrals of it.
    aim = 1e-8

    @abstractmethod
    def log_density(self, x: Array, at: Array) -> Array:
        """`at` is the point that each column of `x` goes with. `x` has one row, or one for each group."""

    @abstractmethod
    def log_tails(self, x: Array, at: Array) -> tuple[Array, Array]: ...

    @abstractmethod
    def take(self, groups: Positions) -> Batch: ...


def frame_of(family: Family, line: Line) -> tuple[Array, Array]:
    """Roughly the centre and the sd of its coordinate."""
    mean, variance = family.moments()
    if family.name == "student_t":
        mean, variance = vars(family)["center"], vars(family)["scale"] ** 2
    if family.name == "lognormal":
        mean = np.exp(vars(family)["mean"])
        variance = (mean * vars(family)["sd"]) ** 2
    if not np.isfinite(mean).all():
        mean = np.where(np.isfinite(mean), mean, family.rough_quantile(0.5, 0.5))
    centre = np.clip(np.nan_to_num(line.coordinate(mean)), *line.reach)
    scale = np.sqrt(variance) / np.exp(line.log_slope(line.value(centre)))
    return centre, np.where(
        (scale > 0) & (scale < inf), scale if line[:2] == (-inf, inf) else np.minimum(scale, 5), 1.0
    )


class InFamilies(Batch):
    def __init__(self, known: Known) -> None:
        self.known = Known(
            known.family, dict(zip(known.arguments, np.broadcast_arrays(*known.arguments.values()), strict=True))
        )
        family = self.known.in_doubles()
        low, high = family.support()
        self.line = Line(float(np.min(low)), float(np.max(high)), 1e-300)
        self.mean, self.variance = np.broadcast_arrays(*family.moments())
        self.centre, self.scale = frame_of(family, self.line)

    def log_density(self, x: Array, at: Array) -> Array:
        return self._at(at).log_density(x)

    def log_tails(self, x: Array, at: Array) -> tuple[Array, Array]:
        return self._at(at).log_tails(x)

    def take(self, groups: Positions) -> InFamilies:
        return InFamilies(self.known._replace(arguments={k: each[groups] for k, each in self.known.arguments.items()}))

    def _at(self, at: Array) -> Family:
        alone = self.mean.shape[1] == 1
        return self.known.family(**{k: each if alone else each[:, at] for k, each in self.known.arguments.items()})


class OneByOne(Batch):
    """Distributions of any kind, with nothing shared."""

    aim = 1e-6

    def __init__(self, families: Sequence[Family]) -> None:
        self._families = families
        ends = np.array([family.support() for family in families], float)
        self.line = Line(ends.min(), ends.max())
        self.mean, self.variance = np.array([np.ravel(family.moments()) for family in families], float).T[:, :, None]
        levels = np.array([0.16, 0.5, 0.84])
        low, self.centre, high = self.line.coordinate(
            np.array([each.rough_quantile(levels, 1 - levels) for each in families])
        ).T[:, :, None]
        self.scale = np.maximum((high - low) / 2, 1e-100)

    def log_density(self, x: Array, at: Array) -> Array:
        return np.array([family.log_density(row) for family, row in self._with_rows(x)])

    def log_tails(self, x: Array, at: Array) -> tuple[Array, Array]:
        lower, upper = np.stack([family.log_tails(row) for family, row in self._with_rows(x)], axis=1)
        return lower, upper

    def take(self, groups: Positions) -> OneByOne:
        return OneByOne([self._families[i] for i in np.arange(len(self._families))[groups]])

    def _with_rows(self, x: Array) -> list[tuple[Family, Array]]:
        return list(zip(self._families, np.broadcast_to(x, (len(self._families), x.shape[-1])), strict=True))


def integrated(
    functions: Callable[[Array, Array], Array],
    batch: Batch,
    frame: tuple[Array, Array],
    weights: Array,
    floor: Broadcastable,
) -> Array:
    """Each function's integral over the parameter, averaged over the shared points. It gives logarithms of `x, at`.

    `frame` is where, at each point, the coordinate matters most.
    """
    (centre, scale), line = frame, batch.line
    ends = np.arcsinh((np.array(line.reach)[:, None] - centre) / scale).T
    marks = np.tile([-2.4, 0.0, 2.4], (len(centre), 1))
    if len(centre) == 1:
        some = slice(None, None, len(batch.centre) // 30 + 1)
        others = batch.centre[some] + batch.scale[some] * [-4, 0, 4]
        marks = np.append(marks, np.arcsinh((others - centre) / scale))[None]
    breaks = np.sort(np.clip(np.hstack([ends, marks]), ends[:, :1], ends[:, 1:]))
    log_weights = np.log(np.maximum(np.abs(weights), 1e-30))

    def integrand(coordinates: Coordinates) -> Array:
        point, t = coordinates
        at, flat = np.broadcast_to(point, t.shape).ravel().astype(int), t.ravel()
        x = line.value(centre[at] + scale[at] * np.sinh(flat))
        logs = functions(x[None], at) + (line.log_slope(x) + np.log(scale[at] * np.cosh(flat)))
        return logs.reshape(-1, *t.shape)

    dimensions = [
        Dimension(lambda _: np.arange(float(len(centre))), discrete=True),
        Dimension(lambda at: breaks[at[0][:, 0].astype(int)]),
    ]
    density = Density(lambda at: log_weights[at[0].astype(int)])
    # An average over shared parameters is only promised to 1e-4.
    aim = batch.aim if len(centre) == 1 else max(batch.aim, 3e-5)
    found = refined(Mesh.first(dimensions), density, integrand, aim, 200_000 + 1000 * len(centre), floors=floor)
    if not found.error < max(10 * batch.aim, 3 * aim, 1e-5):
        raise Inaccurate(max(10 * batch.aim, 3 * aim, 1e-5))
    return np.exp(found.outer_logs[:, :, 0] - log_weights) @ weights
