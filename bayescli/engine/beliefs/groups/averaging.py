"""Averages over the shared parameters of pooled groups.

What is asked of every group is costly, but smooth. So it is taken at a few points, and then at more, until it settles.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from math import inf, log, nan

from bayescli.engine.beliefs.groups.comparing import levels_of, moments_over, summary_of
from bayescli.engine.beliefs.groups.owns import Numerical, Owns
from bayescli.engine.beliefs.integrated.joint import Joint
from bayescli.engine.beliefs.integrated.moments import moments_of
from bayescli.engine.numerics.few_points import few_points, lattice
from bayescli.engine.numerics.roots import quantiles_of
from bayescli.engine.rows import Values
from bayescli.engine.summary import IntervalKind, Summary
from bayescli.errors import Inaccurate
from bayescli.lazy import Array, np, special

TOLERANCE = 1e-4
# What is accepted, and said, where the most points do not reach that.
ROUGH = 2e-3
# By the number of shared parameters, the points along each.
_ORDERS = {1: (4, 7, 12, 20, 32), 2: (3, 4, 6, 8, 12, 17, 24), 3: (3, 5, 8, 11)}
_LATTICES, _FINER_LATTICES = (2584, 6765), (6765, 10_946, 28_657)
_GROUPS_AT_ONCE = 400


class Averaging:
    def __init__(self, joint: Joint) -> None:
        self._joint = joint
        self.is_rough = False
        self._rules: dict[int, tuple[Values, Array]] = {}

    def settled(self, compute: Callable[[Values, Array], Array], sizes: Array | Callable[[Array], Array]) -> Array:
        """What `compute` gives from points and their weights, once more points move it by little beside its size."""
        found = before = None
        for rule in self._each_rule():
            found, before = compute(*rule), found
            own = sizes(found) if callable(sizes) else sizes
            if self._is_listed or (before is not None and _agree(found, before, own).all()):
                return found
        assert found is not None and before is not None
        self._accept_as_rough(found, before, own)
        return found

    def summaries(self, owns: Owns, kind: IntervalKind, smooth: bool = True) -> list[Summary]:
        """Those that do not settle are integrated adaptively, as is one that need not be smooth."""
        levels, found = levels_of(kind), []
        # Where the groups have no closed form, the adaptive way would take minutes.
        adaptive = not any(isinstance(each, Numerical) for each in self._joint.factors)
        step = _GROUPS_AT_ONCE if adaptive else 4
        for start in range(0, len(owns.lots), step):
            part = owns.part(slice(start, start + step))
            table, left = np.full((len(part.lots), 2 + len(levels)), np.nan), np.arange(len(part.lots))
            rules = self._each_rule(3 if smooth else 1) if adaptive else chain(self._each_rule(5), self._lattices())
            if adaptive and smooth and self._joint.continuous == len(self._joint.names) == 2:
                rules = chain(rules, self._lattices(_FINER_LATTICES))
            for turn, rule in enumerate(rules):
                before = table.copy()
                for some in np.array_split(left, min(len(left) * len(rule[1]) // 50_000 + 1, len(left))):
                    table[some] = _summarised(part.part(some), *rule, levels, table[some, 2:] if turn else None)
                sizes = np.fmin(table[:, 1:2], table[:, 4:5] - table[:, 3:4])
                left = left[~_agree(table, before, sizes)[left].all(axis=1) & (not self._is_listed)]
                if not len(left):
                    break
            if len(left) and not adaptive:
                self._accept_as_rough(table[left, 2:], before[left, 2:], 3 * sizes[left])
                # A moment that goes on growing as the points reach further out does not exist.
                growing = ~_agree(table[left, :2], before[left, :2], sizes[left], 3 * ROUGH)
                table[left, :2] = np.where(growing, [inf if (table[left, 3] > 0).all() else nan, inf], table[left, :2])
            for some in (left[at : at + 8] for at in range(0, len(left) * adaptive, 8)):
                table[some] = self._adaptively(part.part(some), levels, table[some], smooth)
            found += [summary_of(mean, sd, quantiles, kind) for mean, sd, *quantiles in table.tolist()]
        return found

    def _accept_as_rough(self, found: Array, before: Array, sizes: Array) -> None:
        if not _agree(found, before, sizes, ROUGH).all():
            raise Inaccurate(ROUGH)
        self.is_rough = True

    @property
    def _is_listed(self) -> bool:
        """Whether some shared parameter has listed values, so that the integrator's own points are used as they are."""
        return self._joint.continuous < len(self._joint.names)

    def _each_rule(self, most: int | None = None) -> Iterator[tuple[Values, Array]]:
        coordinates, weights = self._fitted
        if self._is_listed:
            yield self._joint.values(coordinates), weights
            return
        for order in _ORDERS[len(coordinates)][:most]:
            if order not in self._rules:
                few, their_weights = few_points(coordinates, weights, order)
                matters = np.abs(their_weights) > 1e-9
                self._rules[order] = (
                    self._joint.values(few[:, matters]),
                    their_weights[matters] / their_weights[matters].sum(),
                )
            yield self._rules[order]

    def _lattices(self, sizes: Sequence[int] = _LATTICES) -> Iterator[tuple[Values, Array]]:
        """No two points share a coordinate, so they cope with a group that is pinned to a shared parameter."""
        for size in sizes:
            if size not in self._rules:
                coordinates, weights = self._fitted
                points, log_weights = lattice(coordinates, weights, size)
                logs = self._joint.log_density(points) + log_weights
                own = np.exp(logs - np.nanmax(logs))
                kept = own > 1e-9
                self._rules[size] = self._joint.values(points[:, kept]), own[kept] / own[kept].sum()
            yield self._rules[size]

    @cached_property
    def _fitted(self) -> tuple[Array, Array]:
        """The integrator's own coordinates, and their weights."""
        points = self._joint.integral.points()
        kept = points.logs > -25
        weights = np.exp(points.logs[kept])
        return np.array([np.broadcast_to(each, kept.shape)[kept] for each in points.at]), weights / weights.sum()

    def _adaptively(self, owns: Owns, levels: Array, rough: Array, smooth: bool) -> Array:
        joint, size = self._joint, len(owns.lots)
        first = owns.batch(next(self._each_rule())[0])
        line, rows = first.line, np.arange(size).repeat(len(levels))

        def cdf(y: Array) -> Array:
            def logs(values: Values) -> Array:
                return (
                    owns.batch(values)
                    .take(rows)
                    .log_tails(line.value(y)[:, None], np.arange(len(values[joint.names[0]])))[0]
                )

            return np.exp(joint.log_averages(logs, floor=log(min(levels.min(), 1 - levels.max())), aim=TOLERANCE / 3))

        start = np.clip(line.coordinate(rough[:, 2:]), *line.reach)
        scale = np.maximum((start[:, 2] - start[:, 1]) / (2 * special.ndtri(levels[2])), 1e-100).repeat(len(levels))
        quantiles = line.value(quantiles_of(cdf, np.tile(levels, size), start.ravel(), scale, TOLERANCE / 10)).reshape(
            size, -1
        )
        if smooth:
            values, logs = joint.points()
            batch = owns.batch({name: column[logs > -30] for name, column in values.items()})
            return np.column_stack([*moments_over(batch.mean, batch.variance, np.exp(logs[logs > -30])), quantiles])

        def conditional(values: Values) -> tuple[Array, Array]:
            own = owns.batch(values)
            return own.mean[0], own.variance[0]

        mean, variance = moments_of(joint, conditional, bounded=line.high - line.low < inf)
        return np.column_stack([[mean], [variance**0.5], quantiles])


def _agree(found: Array, before: Array, sizes: Array, within: float = TOLERANCE) -> Array:
    neither = ~np.isfinite(found) & ~np.isfinite(before) & ~np.isnan(sizes)
    return (np.abs(found - before) <= within * sizes) | neither


def _summarised(owns: Owns, values: Values, weights: Array, levels: Array, start: Array | None) -> Array:
    """A row for each lot: its mean, its sd and its quantiles."""
    batch, at = owns.batch(values), np.arange(len(weights))
    centre, scale = (each.repeat(len(levels)) for each in moments_over(batch.centre, batch.scale**2, weights))
    line, every, repeated = (
        batch.line,
        np.tile(levels, len(batch.mean)),
        batch.take(np.arange(len(batch.mean)).repeat(len(levels))),
    )
    scale = np.where(scale < inf, scale, repeated.scale.mean(axis=1))
    guess = (
        centre + scale * special.ndtri(every) if start is None else np.clip(line.coordinate(start.ravel()), *line.reach)
    )
    y = quantiles_of(
        lambda y: np.exp(repeated.log_tails(line.value(y)[:, None], at)[0]) @ weights, every, guess, scale, 1e-6
    )
    return np.column_stack([*moments_over(batch.mean, batch.variance, weights), line.value(y).reshape(-1, len(levels))])
