"""What every model predicts, and the one way a continuous prediction is cut into bins."""

from collections.abc import Sequence
from math import inf
from typing import NamedTuple

from bayescli.engine.column import Column, LogColumn
from bayescli.engine.probability import Log, Probability
from bayescli.errors import BayesError
from bayescli.families.base import Family
from bayescli.families.functions import log_difference, log_sum
from bayescli.lazy import Array, np
from bayescli.spec.types import Scale


class Leakage(NamedTuple):
    """What the model gave to impossible values, before any `handling` moved it."""

    below: Probability
    above: Probability
    handling: str

    @property
    def total(self) -> Probability:
        return LogColumn(np.array([getattr(side, "log", -inf) for side in (self.below, self.above)])).total()


class Forecast(NamedTuple):
    outcomes: Sequence[str]
    probabilities: Column
    scale: Scale | None = None
    leakage: Leakage | None = None
    # What the counts that are not listed have between them.
    rest: Probability | None = None

    @property
    def leaks(self) -> bool:
        return bool(self.leakage and self.leakage.handling == "keep" and self.leakage.total)


class Forecasts(NamedTuple):
    """A column of logarithms for each of many cases: the outcomes, then leakage below and above."""

    scale: Scale
    logs: Array
    can_leak: bool = True

    def issued(self) -> Array:
        """With leakage kept, folded or truncated, as the scale asks."""
        return handle_leakage(self.logs, self.scale) if self.can_leak else self.logs

    def case(self, index: int) -> Forecast:
        logs = self.logs[:, index]
        issued = self._replace(logs=logs[:, None]).issued()[:-2, 0]
        leakage = Leakage(Log(logs[-2]), Log(logs[-1]), self.scale.leakage)
        return Forecast(self.scale.labels, LogColumn(issued), self.scale, leakage)


def log_bins(family: Family, scale: Scale) -> Array:
    """A row for each bin, then below and above. Each is a difference taken from the nearer tail."""
    edges = np.array(scale.edges)[:, None]
    if family.discrete:
        edges = np.vstack([np.ceil(edges[:-1]) - 1, np.floor(edges[-1:])])
    lower, upper = family.log_tails(edges)
    if scale.edges[-1] == inf:
        lower[-1], upper[-1] = 0.0, -inf
    high = upper[:-1] < lower[1:]
    bins = log_difference(np.where(high, upper[:-1], lower[1:]), np.where(high, upper[1:], lower[:-1]))
    return np.vstack([bins, lower[:1], upper[-1:]])


def handle_leakage(logs: Array, scale: Scale) -> Array:
    if scale.leakage == "keep":
        return logs
    handled = logs.copy()
    handled[-2:] = -inf
    if scale.leakage == "fold":
        handled[0] = np.logaddexp(handled[0], logs[-2])
        handled[-3] = np.logaddexp(handled[-3], logs[-1])
        return handled
    inside = log_sum(handled, axis=0)
    if np.any(inside == -inf):
        raise BayesError("all the probability leaks, so there is none to rescale", "Widen the levels or cuts.")
    return handled - inside
