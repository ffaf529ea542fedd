"""Which group is highest, and how one differs from another. Given the shared parameters they are independent."""

from collections.abc import Sequence
from itertools import pairwise
from math import inf, log, nan, sqrt

from bayescli.engine.beliefs.groups.batches import Batch, integrated
from bayescli.engine.marginal import OnPoints
from bayescli.engine.numerics.roots import quantiles_of
from bayescli.engine.standings import Contrast, Standings
from bayescli.engine.summary import IntervalKind, Summary
from bayescli.errors import Inaccurate
from bayescli.families.functions import log_rest
from bayescli.lazy import Array, np, special

# With more groups than this, only those that could be highest are followed.
_FEW = 50
_AT_ONCE = 12
# An integral is never certain.
NEARLY_ONE = 1 - 2e-12


def standings_of(batch: Batch, weights: Array, copies: Array) -> Array:
    """A row for each field of `Standings`. `copies` is how many groups have each distribution."""
    (highest, shortfall), (lowest, excess) = (_furthest(batch, weights, copies, sign) for sign in (1, -1))
    return np.array([highest, lowest, shortfall, excess])


def _furthest(batch: Batch, weights: Array, copies: Array, sign: int) -> tuple[Array, Array]:
    """The probability that each is furthest in one direction, and its expected gap to the one that is."""
    means = batch.mean @ weights
    have_means = bool(np.isfinite(means).all())
    best = int(np.argmax(sign * (means if have_means else batch.centre @ weights)))
    followed = np.union1d(_contenders(batch, weights, copies, sign), [best])
    own, times, first = batch.take(followed), copies[followed].astype(float), int(np.searchsorted(followed, best))
    others = times - (followed == best)

    def functions(x: Array, at: Array) -> Array:
        behind = np.maximum(own.log_tails(x, at)[sign < 0], -1e4)
        leads = own.log_density(x, at) + (times @ behind - behind)
        return np.vstack([leads, behind[first] + log_rest(others @ behind)]) if have_means else leads

    reach = sign * (sqrt(2 * log(copies.sum())) - 1) * own.scale
    leader, points = np.argmax(sign * (own.centre + reach), axis=0), np.arange(len(weights))
    frame = (own.centre + reach)[leader, points], own.scale[leader, points]
    floor = -700.0 if len(weights) == 1 and len(copies) <= _FEW and own.aim < 1e-7 else log(1e-2 / len(copies))
    floor = floor if len(weights) == 1 else log(0.1)
    floors = np.full(len(followed) + have_means, floor)
    floors[len(followed) :] += log(np.ptp(own.line.value(frame[0].mean() + frame[1].mean() * np.array([-1, 1]))) or 1)
    found = integrated(functions, own, frame, weights, floors)
    # Some of a beta or a gamma may lie nearer to the end than doubles reach.
    tails = own.log_tails(own.line.value(np.full((1, len(weights)), own.line.reach[sign > 0])), points)
    behind = np.maximum(tails[sign < 0], -1e4)
    found[: len(followed)] += np.exp(tails[sign > 0] + (times @ behind - behind)) @ weights
    chances = np.zeros(len(copies))
    chances[followed] = np.clip(found[: len(followed)], 0, NEARLY_ONE)
    if not abs(chances @ copies - 1) < (max(3 * own.aim, 1e-5) if len(weights) == 1 else 1e-3):
        raise Inaccurate(1e-5)
    gaps = max(found[-1], 0) + sign * (means[best] - means) if have_means else np.full(len(copies), nan)
    return chances, gaps


def _contenders(batch: Batch, weights: Array, copies: Array, sign: int) -> Array:
    """Those with any chance of being furthest. To be so, one must pass a point that all the others fall short of."""
    if len(copies) <= _FEW:
        return np.arange(len(copies))
    at, most = np.arange(len(weights)), np.zeros(len(copies))
    # The log probabilities that all fall short of each of some points, and what those left out may hold together.
    levels, left_out = ((-25, 0), 1e-12) if len(weights) == 1 else ((-11, -5, -2, 0), 5e-5)
    for level, following in pairwise(levels):
        low, high = ((sign * batch.centre + far * batch.scale).max(axis=0) for far in (-12, 3))
        for _ in range(8):
            middle = (low + high) / 2
            behind = batch.log_tails(batch.line.value(sign * middle)[None], at)[sign < 0]
            sure = copies @ np.maximum(behind, -1e4) < level
            low, high = np.where(sure, middle, low), np.where(sure, high, middle)
        beyond = batch.log_tails(batch.line.value(sign * low)[None], at)[sign > 0]
        most += np.exp(beyond + following) @ np.abs(weights) * copies
    order = np.argsort(most)
    return np.sort(order[np.cumsum(most[order]) > left_out])


def standings_on_points(marginals: Sequence[OnPoints], copies: Array) -> Standings:
    """Where values can tie, a group is highest if none is above it."""
    x = np.unique(np.concatenate([each.axis.doubles for each in marginals]))
    masses = np.zeros((len(marginals), len(x)))
    for row, each in zip(masses, marginals, strict=True):
        row[np.searchsorted(x, each.axis.doubles)] = np.exp(each.probabilities.logs)
    found = []
    for values, own in ((x, masses), (-x[::-1], masses[:, ::-1])):
        behind = np.log(np.clip(own.cumsum(axis=1), 1e-300, 1))
        others = copies @ behind - behind
        found += [(own * np.exp(others)).sum(axis=1), (np.exp(behind) * -np.expm1(others))[:, :-1] @ np.diff(values)]
    return Standings(found[0], found[2], found[1], found[3])


def levels_of(kind: IntervalKind) -> Array:
    return np.array([0.5, (1 - kind.mass) / 2, (1 + kind.mass) / 2, *kind.quantiles])


def summary_of(
    mean: float, sd: float, quantiles: Sequence[float], kind: IntervalKind, mode: float | None = None
) -> Summary:
    """The quantiles are at `levels_of`."""
    return Summary(mean, sd, quantiles[0], mode, [(quantiles[1], quantiles[2])], kind.mass, quantiles[3:])


def contrasts_of(batch: Batch, control: Batch, weights: Array, kind: IntervalKind, as_lift: bool) -> Array:
    """A row for each group: the chance that it is above 0, the mean, the sd, and the quantiles at `levels_of`."""
    parts = (batch.take(slice(start, start + _AT_ONCE)) for start in range(0, len(batch.mean), _AT_ONCE))
    moments = _lift_moments(batch, control, weights) if as_lift else _difference_moments(batch, control, weights)
    found = np.vstack([_located(part, control, weights, levels_of(kind), as_lift) for part in parts])
    return np.column_stack([found[:, 0], *moments, found[:, 1:]])


def as_contrasts(table: Array, kind: IntervalKind) -> list[Contrast]:
    return [
        Contrast(summary_of(mean, sd, rest, kind), min(max(above, 0.0), NEARLY_ONE))
        for above, mean, sd, *rest in table.tolist()
    ]


def _located(batch: Batch, control: Batch, weights: Array, levels: Array, as_lift: bool) -> Array:
    frame, size, in_logs = (control.centre[0], control.scale[0]), len(batch.mean), as_lift and batch.line.low >= 0

    def beyond(own: Batch, y: Array, upper: bool, floor: float) -> Array:
        """`y` is a difference, a ratio, or for what is positive the logarithm of that."""

        def functions(x: Array, at: Array) -> Array:
            tails = own.log_tails(x * (np.exp(y) if in_logs else y)[:, None] if as_lift else x + y[:, None], at)
            return control.log_density(x, at) + np.where(as_lift & (x < 0), tails[not upper], tails[upper])

        return integrated(functions, control, frame, weights, floor)

    (middle, width), (base, base_width) = (_typical(each, weights, in_logs) for each in (batch, control))
    centre, scale = middle - base, np.hypot(width, base_width)
    if as_lift and not in_logs:
        centre, scale = (
            middle / base,
            np.hypot(width, base_width * middle / base) / np.maximum(np.abs(base), base_width),
        )
        centre = np.where(np.abs(base) > base_width, centre, 0.0)
    every = np.tile(levels, size)
    centre, scale, repeated = (
        centre.repeat(len(levels)),
        scale.repeat(len(levels)),
        batch.take(np.arange(size).repeat(len(levels))),
    )
    guess, floor = centre + scale * special.ndtri(every), log(min(levels.min(), 1 - levels.max()))
    y = quantiles_of(lambda y: beyond(repeated, y, False, floor), every, guess, scale, 10 * batch.aim)
    equal = np.full(size, float(as_lift and not in_logs))
    positive = beyond(batch, equal, True, -700 if batch.aim < 1e-7 and len(weights) == 1 else log(1e-2))
    return np.column_stack([positive, (np.expm1(y) if in_logs else y - as_lift).reshape(size, -1)])


def _typical(batch: Batch, weights: Array, in_logs: bool) -> tuple[Array, Array]:
    ends = batch.line.value(batch.centre + batch.scale * np.array([-1, 0, 1])[:, None, None])
    low, middle, high = (np.log(ends) if in_logs else ends) @ weights
    return middle, np.maximum((high - low) / 2, 1e-300)


def _difference_moments(batch: Batch, control: Batch, weights: Array) -> tuple[Array, Array]:
    return moments_over(batch.mean - control.mean, batch.variance + control.variance, weights)


def _lift_moments(batch: Batch, control: Batch, weights: Array) -> tuple[Array, Array]:
    """They exist only where the control cannot come near 0 too easily."""
    size, at, line = len(batch.mean), np.arange(len(weights)), control.line
    if line.low < 0:
        return np.full(size, nan), np.full(size, inf)
    # Near 0 the density goes as a power of x, and a moment of 1 / x needs that power to be high enough.
    near = line.value(control.centre - control.scale * np.array([[20], [24]]))
    near = np.where(np.isfinite(control.log_density(np.full((1, len(at)), 1e-60), at)), [[1e-50], [1e-60]], near)
    first, second = (control.log_density(row[None], at)[0] for row in near)
    power = (
        np.min(np.nan_to_num((first - second) / np.log(near[0] / near[1]), nan=inf)[np.abs(weights) > 1e-7])
        if line.low == 0
        else inf
    )
    exist = int(power > 0.1) + int(power > 1.1)
    if not exist:
        return np.full(size, inf), np.full(size, inf)
    means, squares = [], []
    for start in range(0, size, 50):
        own_mean, own_square = batch.mean[start : start + 50], (batch.variance + batch.mean**2)[start : start + 50]

        def functions(x: Array, at: Array, mean: Array = own_mean, square: Array = own_square) -> Array:
            logs = np.vstack([np.log(mean[:, at] / x), np.log(square[:, at]) - 2 * np.log(x)][:exist])
            return logs + control.log_density(x, at)

        found = integrated(functions, control, (control.centre[0], control.scale[0]), weights, -inf)
        means.append(found[: len(own_mean)])
        squares.append(found[len(own_mean) :] if exist == 2 else np.full(len(own_mean), inf))
    mean, square = np.concatenate(means), np.concatenate(squares)
    finite = np.isfinite(batch.variance).all(axis=1)
    return np.where(np.isfinite(batch.mean).all(axis=1), mean - 1, inf), np.where(
        finite, np.sqrt(np.maximum(square - mean**2, 0)), inf
    )


def moments_over(means: Array, variances: Array, weights: Array) -> tuple[Array, Array]:
    """The mean and the sd, by the law of total variance."""
    mean = means @ weights
    return mean, np.nan_to_num(np.sqrt((variances + (means - mean[:, None]) ** 2) @ weights), nan=inf, posinf=inf)
