"""Each group's own parameter given the shared ones, and the probability of its data with that integrated out."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from math import inf

from bayescli.engine.beliefs.groups.batches import Batch, InFamilies, frame_of
from bayescli.engine.beliefs.groups.tabulated import Tabulated
from bayescli.engine.beliefs.integrated.variables import Continuous, Discrete, Variable
from bayescli.engine.predictive import Known
from bayescli.engine.rows import Rows, Values, family_at
from bayescli.families.functions import log_sum
from bayescli.lazy import Array, Positions, np
from bayescli.spec.formula import Term
from bayescli.spec.formula_values import evaluated
from bayescli.spec.observations import NOTHING, Observations, joined
from bayescli.spec.types import Distribution, Spec

_AT_ONCE = 1 << 18


class Owns(ABC):
    """As a factor of the shared parameters' posterior. Each lot of data stands for so many `copies`."""

    edges: Sequence[Term] = ()
    cost: int

    def __init__(self, spec: Spec, own: Variable, lots: Sequence[Observations], copies: Array) -> None:
        self.spec = spec
        self.own = own
        self.lots = lots
        self.copies = copies

    @abstractmethod
    def part(self, groups: Positions, copies: Array | None = None) -> Owns: ...

    @abstractmethod
    def batch(self, values: Values) -> Batch: ...

    @abstractmethod
    def _logs(self, values: Values) -> Array: ...

    def logs(self, values: Values) -> Array:
        """Runs of points that differ only in a group's own parameter are worked out once."""
        shared = {name: values[name] for name in self.spec.columns.shared}
        new = np.append(True, np.any([column[1:] != column[:-1] for column in shared.values()], axis=0))
        firsts, step = np.flatnonzero(new), _AT_ONCE // self.cost + 1
        parts = (
            {name: column[firsts[at : at + step]] for name, column in shared.items()}
            for at in range(0, len(firsts), step)
        )
        return np.concatenate(list(map(self._logs, parts)))[np.cumsum(new) - 1]

    @cached_property
    def _rows(self) -> list[tuple[Rows, Observations, Array]]:
        """Each kind of observation, with the lot that each row is of."""
        sizes, found = [len(lot) for lot in self.lots], []
        every = joined(self.lots)
        every = every.with_columns({**every.columns, "=lot": np.arange(len(sizes)).repeat(sizes)})
        for name, own in every.by_experiment().items():
            found += [
                (Rows(self.spec.experiments[name or ""], part), part, part.columns["=lot"])
                for part in own.points_and_ranges()
            ]
        return found

    def check(self, values: Values, log_priors: Array) -> None:
        for rows, _, _ in self._rows:
            rows.check(values, log_priors)

    def log_likelihoods(self, values: Values, x: Array) -> Array:
        """By lot, point and node, as `x` is. The values are by point."""
        logs = np.zeros(x.shape)
        for rows, _, lots in self._rows:
            own = rows.logs({**{k: v[:, None] for k, v in values.items()}, self.own.name: x[lots]}, dimensions=2)
            starts = np.flatnonzero(np.diff(lots, prepend=-1))
            logs[lots[starts]] += np.add.reduceat(own * rows.times[:, None, None], starts)
        return logs


class Unseen(Owns):
    """A group with no data, whose parameter is as its prior says."""

    def __init__(self, spec: Spec, own: Variable, prior: Distribution) -> None:
        super().__init__(spec, own, [NOTHING], np.ones(1))
        self._prior = prior

    def part(self, groups: Positions, copies: Array | None = None) -> Unseen:
        return self

    def batch(self, values: Values) -> InFamilies:
        shape, family = (1, len(next(iter(values.values())))), self._prior.family
        found = {
            key: family.ranges[key].nearest(evaluated(term, values), False)
            for key, term in self._prior.arguments.items()
        }
        arguments = {key: np.broadcast_to(each, shape) for key, each in found.items()}
        return InFamilies(Known(self._prior.family, arguments))

    def _logs(self, values: Values) -> Array:
        return np.zeros(len(next(iter(values.values()))))


class Numerical(Owns):
    def __init__(self, spec: Spec, own: Variable, lots: Sequence[Observations], copies: Array, fine: bool) -> None:
        super().__init__(spec, own, lots, copies)
        self.fine = fine
        nodes = own.axis.size if isinstance(own, Discrete) else 200 if fine else 60
        self.cost = sum(map(len, lots)) * nodes + 1

    def part(self, groups: Positions, copies: Array | None = None) -> Numerical:
        rows = np.arange(len(self.lots))[groups]
        return Numerical(
            self.spec,
            self.own,
            [self.lots[i] for i in rows],
            self.copies[rows] if copies is None else copies,
            self.fine,
        )

    def batch(self, values: Values) -> Tabulated:
        """Reading between the nodes takes more of them than adding them up does."""
        return self.table(values, fine=True)

    def table(self, values: Values, fine: bool = False) -> Tabulated:
        assert isinstance(self.own, Continuous)
        return Tabulated(
            lambda y, at: self._log_joint({k: v[at] for k, v in values.items()}, y),
            *self._frame(values),
            self.own.line,
            self.fine or fine,
        )

    def _frame(self, values: Values) -> tuple[Array, Array]:
        """The centre and the scale of the prior's coordinate, by lot and point."""
        own, prior, shape = self.own, self.own.parameter.prior, (len(self.lots), len(next(iter(values.values()))))
        assert isinstance(own, Continuous)
        centre, scale = frame_of(family_at(prior, values), own.line) if isinstance(prior, Distribution) else (0.0, 1.0)
        return np.broadcast_to(centre, shape), np.broadcast_to(scale, shape)

    def _log_joint(self, values: Values, y: Array) -> Array:
        x = self.own.value(y)
        every = {**{name: column[:, None] for name, column in values.items()}, self.own.name: x}
        return self.own.log_prior(y, every) + self.log_likelihoods(values, x)

    def _logs(self, values: Values) -> Array:
        if isinstance(self.own, Discrete):
            shape = len(self.lots), len(next(iter(values.values()))), self.own.axis.size
            return self.copies @ log_sum(self._log_joint(values, np.broadcast_to(np.arange(shape[2]), shape)))
        assert isinstance(self.own, Continuous)
        # A prior narrower than doubles can follow is one point.
        centre, scale = self._frame(values)
        logs = self.log_likelihoods(values, self.own.value(centre[..., None]))[..., 0]
        wide = scale[0] > 1e-9 * (np.abs(centre[0]) + (self.own.line.low > -inf))
        if wide.any():
            logs[:, wide] = self.table({name: column[wide] for name, column in values.items()}).log_evidence
        return self.copies @ logs
