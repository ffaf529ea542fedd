"""Groups that learn from each other, through parameters that they share.

Given those the groups are independent. So each one's own parameter is integrated out, and then the shared ones.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from math import inf

from bayescli.engine.beliefs.base import Truth, Update
from bayescli.engine.beliefs.groups import comparing
from bayescli.engine.beliefs.groups.averaging import ROUGH, Averaging
from bayescli.engine.beliefs.groups.batches import integrated
from bayescli.engine.beliefs.groups.conjugate import Conjugate, conjugate_of
from bayescli.engine.beliefs.groups.members import Member
from bayescli.engine.beliefs.groups.owns import Numerical, Owns, Unseen
from bayescli.engine.beliefs.groups.splitting import Groups, split
from bayescli.engine.beliefs.integrated.claims import cases_of, marginal_of, probability_of
from bayescli.engine.beliefs.integrated.joint import MOST_INTEGRATED, Joint
from bayescli.engine.beliefs.integrated.model import Model
from bayescli.engine.beliefs.integrated.variables import Continuous
from bayescli.engine.marginal import Marginal, Quantity
from bayescli.engine.numerics.probability import Log, Probability
from bayescli.engine.rows import Values
from bayescli.engine.standings import Contrast, Contrasts, Standings
from bayescli.engine.summary import IntervalKind, Summary
from bayescli.errors import BayesError, ImpossibleData, Inaccurate, quoted
from bayescli.families.measurements import Uniform
from bayescli.lazy import Array, np
from bayescli.spec.formula import Formula, Term, name_of
from bayescli.spec.observations import NOTHING, Observations, joined
from bayescli.spec.types import Distribution, Spec

_ONLY_RANKS = (
    "Compare their parameters directly, as in p[a] > max(p[b], p[c]). For a difference, name a group to be against."
)


class Pool:
    """What does not change as data come in."""

    def __init__(self, spec: Spec) -> None:
        self.spec, self.model = spec, Model(spec)
        self.shared = [each for each in self.model.variables if each.name in spec.columns.shared]
        [self.own] = (each for each in self.model.variables if each.name not in spec.columns.shared)
        # Each parameter's parents come first, and the group's own is innermost.
        self.model.variables = [*self.shared, self.own]
        if spec.evidence or sum(isinstance(each, Continuous) for each in self.shared) > MOST_INTEGRATED:
            found = f"pooled groups can have no evidence, and share at most {MOST_INTEGRATED} continuous parameters"
            raise BayesError(found, "Fix some of them, or leave out shared.", self.shared[0].parameter.place)


class Pooled(Groups):
    pooled = True
    tolerance = 1e-4

    def __init__(self, pool: Pool, seen: Observations = NOTHING, fine: bool = False) -> None:
        self.experiments = pool.spec.experiments
        self._pool = pool
        self._seen = seen
        plain, found = split(pool.spec, seen) if len(seen) else (seen, iter(()))
        lots = list(found)
        self.names, self.observations = [each.name for each in lots], [each.observations for each in lots]
        self.raw = np.divide(*np.array([each.raw for each in lots]).reshape(-1, 2).T)
        rows: dict[bytes, Array] = {}
        for each in lots:
            rows.setdefault(each.key, each.rows)
        order = {key: at for at, key in enumerate(rows)}
        self.which = np.array([order[each.key] for each in lots], int)
        given = pool.spec, pool.own, list(map(plain.take, rows.values())), np.bincount(self.which)
        self._owns: Owns = conjugate_of(*given) or Numerical(*given, fine)
        self._joint = Joint(
            pool.shared, [self._owns] if lots else [], aim=1e-5 if isinstance(self._owns, Numerical) else 0
        )
        self._summaries: dict[IntervalKind, list[Summary]] = {}

    @cached_property
    def beliefs(self) -> list[Member]:  # type: ignore[override]
        return [self._member(at) for at in range(len(self._owns.lots))]

    @cached_property
    def new(self) -> Member:  # type: ignore[override]
        return self._member(None)

    @property
    def proper(self) -> bool:  # type: ignore[override]
        return self._joint.proper

    def update(self, seen: Observations) -> Update:
        every = joined([self._seen, seen]).collapsed()
        after = Pooled(self._pool, every)
        after._check_possible()
        if not after._is_resolved():
            after = Pooled(self._pool, every, fine=True)
            if not after._is_resolved():
                found = f"each group's {quoted(self._pool.own.name)} cannot be integrated accurately here"
                remedy = "It needs one smooth peak: give it a prior with no cut, or leave out shared."
                raise BayesError(found, remedy, self._pool.own.parameter.place)
        log_total = (
            after._joint.log_total - self._joint.log_total
            if self._pool.own.proper or not set(after.names) - set(self.names)
            else np.nan
        )
        return Update(after if after._joint.log_total != -inf else None, Log(log_total))

    def describe(self) -> list[str]:
        return ["pooled groups"]

    def quantities(self) -> list[Quantity]:
        return list(map(Quantity, self._pool.spec.columns.shared))

    def marginal(self, quantity: Term) -> Marginal:
        if found := self.within_one(quantity):
            return found[0].marginal(found[1])
        if self.located(quantity):
            raise BayesError("a formula of several pooled groups is not summarised", _ONLY_RANKS)
        return marginal_of(quantity, [self._joint])

    def probability(self, claim: Formula) -> Probability:
        if (found := self.within_one(claim)) and isinstance(found[1], Formula):
            return found[0].probability(found[1])
        if not self.located(claim):
            return probability_of(claim, [self._joint])
        return Log(np.log(np.clip(sum(self._outermost(case, claim) for case in cases_of(claim)), 0, 1)))

    def draw(self, random: np.random.Generator) -> Truth:
        """Of what the groups share."""
        return Truth(None, self._joint.draw(random))

    def own_quantities(self) -> list[Quantity]:
        return [Quantity(self._pool.own.name)]

    def summaries(self, quantity: Term, kind: IntervalKind) -> Sequence[Summary | None]:
        if not self._has_batches or name_of(quantity) != self._pool.own.name or kind.hdi:
            return [each.marginal(quantity).summary(kind) for each in self.beliefs]
        if kind not in self._summaries:
            self._summaries[kind] = self._averaging.summaries(self._owns, kind)
        return self._summaries[kind]

    def new_summary(self, quantity: Term, kind: IntervalKind) -> Summary:
        owns = self._unseen
        if owns is None or name_of(quantity) != self._pool.own.name or kind.hdi:
            return self.new.marginal(quantity).summary(kind)
        return self._averaging.summaries(owns, kind, smooth=False)[0]

    def standings(self, quantity: Term) -> Standings | None:
        if len(self.names) < 2 or not self._has_batches:
            return None
        owns = self._owns

        def table(values: Values, weights: Array) -> Array:
            return comparing.standings_of(owns.batch(values), weights, owns.copies)

        sds = np.array([each.sd if each else inf for each in self.summaries(quantity, IntervalKind())])
        return Standings(*self._averaging.settled(table, np.array([1 + 0 * sds, 1 + 0 * sds, sds, sds])))

    def contrasts(self, quantity: Term, against: int, kind: IntervalKind) -> Contrasts:
        if not self._has_batches:
            raise BayesError("pooled groups are compared only by a continuous parameter", "Ask about each apart.")
        owns = self._owns

        def settled(lift: bool) -> list[Contrast]:
            def table(values: Values, weights: Array) -> Array:
                batch = owns.batch(values)
                return comparing.contrasts_of(batch, batch.take([against]), weights, kind, lift)

            def sizes(first: Array) -> Array:
                widths = np.tile(first[:, 5] - first[:, 4], (first.shape[1] - 1, 1)).T
                return np.column_stack([np.ones(len(first)), widths])

            return comparing.as_contrasts(self._averaging.settled(table, sizes), kind)

        lifts: Sequence[Contrast | None] = [None] * len(owns.lots)
        [control] = self._averaging.summaries(owns.part([against]), IntervalKind(0.99))
        (low, high), middle = control.intervals[0], control.median
        # A ratio to something that may well be 0 is too wild to integrate.
        if min(low / middle, high / middle) > 0.02 if middle else False:
            with suppress(Inaccurate):
                lifts = settled(lift=True)
        return Contrasts(settled(lift=False), lifts)

    def remarks(self) -> Iterator[str]:
        if self._averaging.is_rough:
            yield f"some of these pooled figures are good only to about {ROUGH:g}, or that share of their interval"

    @property
    def _has_batches(self) -> bool:
        return isinstance(self._pool.own, Continuous)

    @cached_property
    def _averaging(self) -> Averaging:
        return Averaging(self._joint)

    @cached_property
    def _unseen(self) -> Owns | None:
        """None if the range of the parameter is cut, or moves."""
        own = self._pool.own
        prior, uncut = own.parameter.prior, own.parameter.low is None and own.parameter.high is None
        if self._has_batches and uncut and isinstance(prior, Distribution) and prior.family is not Uniform:
            return Unseen(self._pool.spec, own, prior)
        return None

    @cached_property
    def _means(self) -> Array:
        """Of each lot's own parameter, and last of a new group's."""
        values, logs = self._joint.points()
        kept = logs > -30
        values, weights = {k: v[kept] for k, v in values.items()}, np.exp(logs[kept])
        parts = [self._owns.part(slice(at, at + 50)) for at in range(0, len(self._owns.lots), 50)]
        assert self._unseen
        return np.concatenate([part.batch(values).mean @ weights / weights.sum() for part in (*parts, self._unseen)])

    def _member(self, at: int | None) -> Member:
        return Member(self._pool.model, self._joint, self._owns, at, lambda: self._means)

    def _check_possible(self) -> None:
        """Under some of the prior's values, each group's data must have a probability."""
        (values, logs), owns = self._pool.model.scan, self._owns
        owns.check(values, logs)
        some = np.flatnonzero(logs > -inf)
        some = some[:: len(some) // max(300_000 // max(owns.cost, len(self._seen)), 20) + 1]
        shared = {each.name: values[each.name][some] for each in self._pool.shared}
        x = np.broadcast_to(values[self._pool.own.name][some, None], (len(owns.lots), len(some), 1))
        for at in np.flatnonzero(~np.any(owns.log_likelihoods(shared, x) > -inf, axis=(1, 2))).tolist():
            if isinstance(owns, Conjugate) or not np.any(owns.part([at]).logs(shared) > -inf):
                name, lot = self.names[int(np.argmax(self.which == at))], owns.lots[at]
                found = f"in the group {quoted(name)}, no value of the parameters allows the data"
                raise ImpossibleData(found, "Check them, or change the likelihood.", lot.origin)

    def _is_resolved(self) -> bool:
        owns = self._owns
        if not (isinstance(owns, Numerical) and self._has_batches) or not self._joint.log_total > -inf:
            return True
        draws = {name: column[:: len(column) // 100] for name, column in self._joint.draws.items()}
        parts = (owns.part(slice(at, at + 50)) for at in range(0, len(owns.lots), 50))
        return all(part.table(draws).error.mean(axis=1).max() < 2e-5 for part in parts)

    def _outermost(self, conditions: list[Term], claim: Formula) -> float:
        """The probability that one group is above some others, and below some more."""
        located = self.located(claim)
        pairs = [
            [name_of(side) for side in (each.parts if "<" in each.operation else each.parts[::-1])]
            for each in conditions
            if isinstance(each, Formula) and each.operation in ("<", "<=", ">", ">=")
        ]
        middle = next((name for name in located if all(name in pair for pair in pairs)), None)
        if (
            len(pairs) < len(conditions)
            or middle is None
            or not self._has_batches
            or any(k not in located for pair in pairs for k in pair)
        ):
            raise BayesError("this claim about several pooled groups cannot be worked out accurately", _ONLY_RANKS)
        others = dict.fromkeys(
            (located[low][1], 0) if high == middle else (located[high][1], 1) for low, high in pairs if low and high
        )
        groups = [located[middle][1], *(at for at, _ in others)]
        if len(set(groups)) < len(groups):
            return 0.0
        owns = self._owns.part(self.which[groups])

        def chance(values: Values, weights: Array) -> Array:
            batch = owns.batch(values)

            def functions(x: Array, at: Array) -> Array:
                tails = batch.log_tails(x, at)
                return (batch.log_density(x, at)[0] + sum(tails[side][row] for row, (_, side) in enumerate(others, 1)))[
                    None
                ]

            return integrated(functions, batch, (batch.centre[0], batch.scale[0]), weights, np.log(1e-2))

        return float(self._averaging.settled(chance, np.ones(1))[0])
