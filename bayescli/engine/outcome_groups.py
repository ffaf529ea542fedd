"""A long forecast in few rows: which outcomes share one, and what it holds."""

from collections.abc import Sequence
from itertools import islice, pairwise
from math import inf, isclose
from typing import NamedTuple

from bayescli.engine.forecast import Forecast
from bayescli.engine.numerics.column import column_of
from bayescli.engine.numerics.probability import Probability, near_one, share
from bayescli.engine.summary import TIE
from bayescli.spec.observations import Between, Value
from bayescli.spec.types import Scale

ROWS = 30
# A shorter list is clearer with a row for each outcome.
_FOLDED_FROM = 6


class Group(NamedTuple):
    """Outcomes that share a row: these labels, or the counts in this range."""

    label: str
    members: Sequence[str] | tuple[float, float]
    # Whether its members are equally likely, and the row has the probability of each.
    each: bool = False

    def holds(self, value: Value, scale: Scale | None) -> bool:
        if isinstance(value, Between):
            return False
        if scale and not isinstance(value, str):
            value = scale.labels[scale.position(float(value))]
        low, high = self.members[0], self.members[-1]
        if isinstance(value, str) or isinstance(low, str) or isinstance(high, str):
            return value in self.members
        return low <= value <= high


def groups_of(forecasts: Sequence[Forecast], counts: bool, most: int | None) -> list[Group]:
    if counts:
        return _count_groups(forecasts, most)
    labels = list(dict.fromkeys(label for forecast in forecasts for label in forecast.outcomes))
    last = forecasts[-1]
    if most is None or len(labels) <= most or last.scale:
        return [Group(label, [label]) for label in labels]
    shown = dict.fromkeys(last.outcomes[i] for i in last.probabilities.largest(most - (most < ROWS)))
    others = [label for label in labels if label not in shown]
    return [*(Group(label, [label]) for label in shown), Group(f"{len(others):,} others", others)]


def with_equal_runs(forecasts: Sequence[Forecast], counts: bool, most: int) -> list[Group]:
    """Neighbours that are equally likely share a row, if that leaves no more rows than any other way."""
    usual, size = groups_of(forecasts, counts, most), len(forecasts[0].outcomes)
    if not _FOLDED_FROM <= size <= 100_000 or any(
        each.rest or each.scale or each.outcomes != forecasts[0].outcomes for each in forecasts
    ):
        return usual
    logs, outcomes = [each.probabilities.log_doubles() for each in forecasts], forecasts[0].outcomes
    changes = (
        i for i in range(1, size) if not all(isclose(own[i], own[i - 1], rel_tol=0, abs_tol=TIE) for own in logs)
    )
    starts = [0, *islice(changes, most), size]
    if len(starts) - 1 > most or len(starts) - 1 == size:
        return usual
    runs = []
    for start, end in pairwise(starts):
        first, last = outcomes[start], outcomes[end - 1]
        label = first if end - start == 1 else f"{first} {'and' if end - start == 2 else 'to'} {last}, each"
        runs.append(Group(label, (int(first), int(last)) if counts else outcomes[start:end], each=True))
    return runs


def _count_groups(forecasts: Sequence[Forecast], most: int | None) -> list[Group]:
    first, last = min(int(f.outcomes[0]) for f in forecasts), max(int(f.outcomes[-1]) for f in forecasts)
    open_ended = any(forecast.rest is not None for forecast in forecasts)
    low, high, width = first, last, 1
    if most is not None and (open_ended or last - first >= most):
        bulks = [_bulk(forecast, most) for forecast in forecasts]
        low, high = min(start for start, _ in bulks), max(end for _, end in bulks)
        width = next(k * 10**e for e in range(16) for k in (1, 2, 5) if (high - low) // (k * 10**e) < max(most - 3, 2))
        low, high = max(low // width * width, first), min((high // width + 1) * width - 1, last)
        low = first if low == first + 1 and width == 1 else low
    starts = [low, *range((low // width + 1) * width, high + 1, width), high + 1]
    groups = [Group(str(a) if b == a + 1 else f"{a} to {b - 1}", (a, b - 1)) for a, b in pairwise(starts)]
    if low > first:
        groups.insert(0, Group(f"less than {low}", (-inf, low - 1)))
    if high < last or open_ended:
        groups.append(Group("rest" if most is None else f"more than {high}", (high + 1, inf)))
    return groups


def _bulk(forecast: Forecast, rows: int) -> tuple[int, int]:
    """The counts that hold all but a thousandth, or all but a hundredth if the tail is long or the rows are few."""
    onward = forecast.probabilities.totals_onward().doubles()
    rest, first = float(forecast.rest or 0), int(forecast.outcomes[0])
    low = max(sum(tail + rest > (0.9995 if rows >= ROWS else 0.99) for tail in onward) - 1, 0)
    near, far = (max(sum(tail + rest > left for tail in onward) - 1, low) for left in (0.01, 0.0005))
    return first + low, first + (far if rows >= ROWS and far - low < 3 * (near - low) + ROWS else near)


def masses(forecast: Forecast, groups: Sequence[Group]) -> list[Probability | None]:
    """None for outcomes that this forecast's model does not have."""
    column, order = forecast.probabilities, {label: i for i, label in enumerate(forecast.outcomes)}
    found: list[Probability | None] = []
    for group in groups:
        members = group.members[:1] if group.each else group.members
        low, high = members[0], members[-1]
        if isinstance(low, str) or isinstance(high, str):
            rows = [order[label] for label in members if label in order]
        else:
            first = int(forecast.outcomes[0])
            rows = list(range(int(max(low - first, 0)), int(min(high - first + 1, len(column)))))
        parts = [column[rows[0]] if len(rows) == 1 else column.take(rows).total()] if rows else []
        parts += [forecast.rest] if high == inf and forecast.rest is not None else []
        mass = column_of(parts).total() if len(parts) > 1 else next(iter(parts), None)
        if mass is not None and near_one(mass):
            unlisted = forecast.leaks or (high != inf and forecast.rest is not None and forecast.has_more)
            mass = share(mass, unlisted or column.without(rows).possible() > 0)
        found.append(mass)
    return found
