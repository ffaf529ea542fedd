"""The belief about one of several pooled groups."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cached_property
from math import log

from bayescli.engine.beliefs.base import Belief, NoCase
from bayescli.engine.beliefs.groups.comparing import NEARLY_ONE
from bayescli.engine.beliefs.groups.conjugate import Conjugate
from bayescli.engine.beliefs.groups.owns import Numerical, Owns
from bayescli.engine.beliefs.groups.tabulated import Tabulated
from bayescli.engine.beliefs.integrated.belief import Integrated
from bayescli.engine.beliefs.integrated.claims import from_tails
from bayescli.engine.beliefs.integrated.factors import likelihood_at
from bayescli.engine.beliefs.integrated.joint import Joint
from bayescli.engine.beliefs.integrated.model import Model
from bayescli.engine.beliefs.integrated.predictive import Averaged
from bayescli.engine.beliefs.integrated.variables import Continuous
from bayescli.engine.numerics.column import LogColumn
from bayescli.engine.numerics.probability import Log, Probability
from bayescli.engine.predictive import Known, Predictive
from bayescli.engine.rows import Values, family_at
from bayescli.families.base import Family
from bayescli.families.counts import Bernoulli
from bayescli.families.functions import log_sum
from bayescli.lazy import Array, Broadcastable, np
from bayescli.spec.formula import Formula
from bayescli.spec.observations import NOTHING, Observations
from bayescli.spec.types import Distribution, Experiment, Row


class Member(Integrated):
    """It is an integral over the shared parameters and its own, in which the other groups are one factor.

    That answers any question. The next result, which is asked of every group, has a quicker way.
    """

    def __init__(self, model: Model, shared: Joint, owns: Owns, at: int | None, means: Callable[[], Array]) -> None:
        """`at` is its position among the lots; None for a group that has not been seen. `means` has that one last."""
        self.experiments = model.spec.experiments
        self.model = model
        self.seen = NOTHING if at is None else owns.lots[at]
        self.size, self.tolerance = 500_000, 1e-4
        self._case = {}
        self._predictives, self._marginals = {}, {}
        self._shared, self._owns, self._at, self._means = shared, owns, at, means

    @property
    def proper(self) -> bool:  # type: ignore[override]
        return self._shared.proper and (self._at is not None or self._owns.own.proper)

    @cached_property
    def others(self) -> list[Owns]:  # type: ignore[override]
        copies = self._owns.copies - (np.arange(len(self._owns.lots)) == self._at)
        return [self._owns.part(np.flatnonzero(copies), copies[copies > 0])] if copies.any() else []

    @cached_property
    def joint(self) -> Joint:  # type: ignore[override]
        return Integrated(self.model, self.seen, self.others).joint

    def predictive(self, experiment: str, case: Observations | None = None) -> Predictive:
        own = self.experiments[experiment]
        if own.predictors:
            raise NoCase(own)
        if experiment not in self._predictives and (quick := self._quickly(own)):
            self._predictives[experiment] = quick
        return super().predictive(experiment)

    def probability(self, claim: Formula) -> Probability:
        if not isinstance(self._owns, Conjugate) or self._at is None or claim.names != {self._owns.own.name}:
            return super().probability(claim)
        one = self._owns.part([self._at])

        def chances(values: Values) -> Array | None:
            return from_tails(claim, one.batch(values).known.in_doubles())

        if chances({name: column[:1] for name, column in self._shared.draws.items()}) is None:
            return super().probability(claim)
        logs = self._shared.log_averages(lambda values: np.log(np.asarray(chances(values))), floor=-7)
        return Log(min(logs[0], log(NEARLY_ONE)))

    def _after(self, seen: Observations) -> Integrated:
        plain: Belief = Integrated(self.model, self.seen, self.others)
        plain = plain.at(self._case) if self._case else plain
        assert isinstance(plain, Integrated)
        return plain._after(seen)

    def _quickly(self, experiment: Experiment) -> Predictive | None:
        stated, owns, at = experiment.likelihoods[0], self._owns, self._at
        if isinstance(owns, Conjugate) and (isinstance(stated, Row) or getattr(stated, "family", None) is Bernoulli):
            chance = float(self._means()[-1 if at is None else at])
            if not isinstance(stated, Row):
                return Predictive.of_family(experiment, Known(Bernoulli, {"p": chance}))
            row = {**dict.fromkeys(stated.terms, Log(np.log(chance))), stated.rest or "": Log(np.log1p(-chance))}
            return Predictive.of_row(experiment, row)
        if not isinstance(owns.own, Continuous):
            return None
        if isinstance(owns, Numerical) and (isinstance(stated, Row) or getattr(stated, "family", None) is Bernoulli):
            return self._of_few_outcomes(experiment, owns)
        if not isinstance(stated, Distribution):
            return None
        support = self.model.support(experiment)
        if isinstance(owns, Conjugate):
            one = owns.unseen() if at is None else owns.part([at])

            def family(values: Values) -> Family:
                return one.next_result(experiment, values)

        elif at is None:
            return None
        else:
            assert isinstance(owns, Numerical)
            part = owns.part([at])

            def family(values: Values) -> Family:
                return _OverNodes(stated, values, owns.own.name, part.table(values))

        return Predictive.of_family(experiment, Averaged(self._shared, family, stated.family.discrete, support).known)

    def _of_few_outcomes(self, experiment: Experiment, owns: Numerical) -> Predictive:
        outcomes = experiment.outcomes if experiment.kind == "labels" else (0, 1)
        one = (
            owns.part([self._at])
            if self._at is not None
            else Numerical(owns.spec, owns.own, [NOTHING], np.ones(1), True)
        )

        def logs(values: Values) -> Array:
            table = one.table(values)
            points, nodes = table.x[0].shape
            every = {**{k: column.repeat(nodes) for k, column in values.items()}, owns.own.name: table.x[0].ravel()}
            own = likelihood_at(experiment, every).log_columns(outcomes).reshape(-1, points, nodes)
            return log_sum(own + table.log_weights[0])

        row = LogColumn(self._shared.log_averages(logs, floor=-7)).normalised()
        if experiment.kind == "labels":
            return Predictive.of_row(experiment, {str(outcome): row[i] for i, outcome in enumerate(outcomes)})
        return Predictive.of_family(experiment, Known(Bernoulli, {"p": float(row[1])}))


class _OverNodes(Family):
    """A likelihood averaged over a group's own parameter, whose posterior is no wider than one result's likelihood."""

    def __init__(self, stated: Distribution, values: Mapping[str, Array], name: str, batch: Tabulated) -> None:
        self._family = family_at(stated, {**{k: v[:, None] for k, v in values.items()}, name: batch.x[0]})
        self._logs = batch.log_weights[0]

    def log_density(self, x: Broadcastable) -> Array:
        return log_sum(self._family.log_density(np.asarray(x)[..., None]) + self._logs)

    def log_tails(self, x: Array) -> tuple[Array, Array]:
        lower, upper = self._family.log_tails(x[..., None])
        return log_sum(lower + self._logs), log_sum(upper + self._logs)

    def moments(self) -> tuple[Array, Array]:
        (means, variances), weights = self._family.moments(), np.exp(self._logs)
        mean = np.where(weights > 0, weights * means, 0).sum(axis=-1)
        return mean, np.where(weights > 0, weights * (variances + (means - mean[:, None]) ** 2), 0).sum(axis=-1)
