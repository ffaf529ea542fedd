"""Belief about parameters that are tied together, by numerical integration. It is its prior and all that was seen."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from functools import cached_property
from math import inf

from bayescli.engine.beliefs.base import Belief, Branches, NoCase, Question, Run, Truth, Update
from bayescli.engine.beliefs.continuous import ContinuousBelief
from bayescli.engine.beliefs.grids import check_room
from bayescli.engine.beliefs.integrated.factors import (
    Factor,
    Observed,
    edges_of,
    evidence_at,
    factors_of,
    likelihood_at,
)
from bayescli.engine.beliefs.integrated.joint import SAMPLED, Joint
from bayescli.engine.beliefs.integrated.marginals import marginal_in
from bayescli.engine.beliefs.integrated.model import Model
from bayescli.engine.beliefs.integrated.predictive import predictive_of
from bayescli.engine.beliefs.integrated.reweighted import Reweighted, SideBySide
from bayescli.engine.beliefs.integrated.variables import Continuous, Discrete
from bayescli.engine.marginal import Marginal, OnPoints, Quantity
from bayescli.engine.numerics.column import LogColumn
from bayescli.engine.numerics.probability import Log
from bayescli.engine.predictive import Predictive
from bayescli.engine.rows import Values, numbers_of
from bayescli.errors import counted, listed
from bayescli.lazy import Array, np
from bayescli.spec.formula import Term, edges_in, named
from bayescli.spec.formula_values import evaluated
from bayescli.spec.observations import NOTHING, Observations, Value, joined
from bayescli.spec.vectors import as_list

# By the number of continuous parameters, about how many points an average takes.
_POINTS = (100, 500, 10_000)
# A result whose log probability is below this has no weight in any average.
_NEGLIGIBLE = -750.0


class Integrated(ContinuousBelief):
    def __init__(self, model: Model, seen: Observations = NOTHING, others: Sequence[Factor] = ()) -> None:
        """`others` are what else has been learned from, such as other groups."""
        self.others = others
        self.experiments = model.spec.experiments
        # The predictors of the results that it is about, if it has been given them.
        self._case: Mapping[str, Term] = {}
        self.model = model
        self.seen = seen
        self.joint = Joint(model.variables, [*others, *factors_of(model.spec, seen)])
        self.size = _POINTS[self.joint.continuous] if self.joint.continuous < len(_POINTS) else 500_000
        self.tolerance = self.joint.tolerance
        self._predictives: dict[str, Predictive] = {}
        self._marginals: dict[str, Marginal] = {}

    @property
    def proper(self) -> bool:  # type: ignore[override]
        return self.joint.proper

    def update(self, seen: Observations) -> Update:
        for factor in factors_of(self.model.spec, seen) if seen.has_predictors else ():
            if isinstance(factor, Observed):
                factor.rows.check(*self.model.scan)
        after = self._after(seen)
        if after.log_total == -inf:
            return Update(None, Log(-inf))
        return Update(after, Log(after.log_total - self.log_total))

    @cached_property
    def log_total(self) -> float:
        """Of all that was seen; NaN while the belief is improper."""
        if self.joint.factors and self.joint.log_total > -inf:
            self.model.check(self.joint.draws, np.zeros(1))
            for each in self.model.endless:
                counts = self.own_marginal(each.name)
                assert isinstance(each, Discrete) and isinstance(counts, OnPoints)
                if counts.axis.doubles[-1] == each.axis.doubles[-1]:
                    check_room(each.parameter, counts.axis, counts.probabilities)
        return self.joint.log_total

    def predictive(self, experiment: str, case: Observations | None = None) -> Predictive:
        if experiment not in self._predictives:
            own = self.experiments[experiment]
            if own.predictors:
                raise NoCase(own)
            _ = self.joint.integral
            self._predictives[experiment] = predictive_of(self.joint, own, self.model.support(own))
        return self._predictives[experiment]

    def describe(self) -> list[str]:
        how = "sampled" if self.tolerance == SAMPLED else "integrated"
        return [f"{counted(len(self.joint.names), 'parameter')} {how}"]

    def at(self, case: Mapping[str, Term]) -> Belief:
        spec, own = self.model.spec.at(case), copy(self)
        self.model.check(*self.model.scan, spec)
        own.experiments, own._case, own._predictives = spec.experiments, case, {}
        return own

    def conditionals(self, experiments: Sequence[str], question: Question) -> Mapping[str, Predictive]:
        def at(values: Values, logs: Array | None = None) -> dict[str, Predictive]:
            every = {name: likelihood_at(self.experiments[name], values) for name in experiments}
            return {
                k: Predictive(own, LogColumn(np.zeros(own.size) if logs is None else logs)) for k, own in every.items()
            }

        own = (self.experiments[name] for name in experiments)
        edges = [edge for each in own for edge in edges_of(each, each.scale.edges if each.scale else ())]
        return at(*self.joint.points(lambda values: np.atleast_2d(question(at(values))), edges))

    def quantities(self) -> list[Quantity]:
        return [Quantity(parameter.name) for parameter in self.model.spec.parameters]

    def own_marginal(self, name: str) -> Marginal:
        if name not in self._marginals:
            joint = self.joint
            variable = joint.variables[joint.names.index(name)]
            # Before any data, one that has no parents is as its own prior says.
            alone = not joint.factors and not variable.parameter.parents
            self._marginals[name] = marginal_in(Joint([variable]) if alone else joint, named(name))
        return self._marginals[name]

    def independent(self, term: Term) -> tuple[Term, list[Joint]]:
        if self.joint.factors or any(each.parameter.parents for each in self.joint.variables):
            return term, [self.joint]
        return term, [Joint([each]) for each in self.joint.variables]

    def joint_log_density(self, values: Mapping[str, Array]) -> Array:
        lines = {each.name: each.line for each in self.joint.variables if isinstance(each, Continuous)}
        at = [line.coordinate(values[name]) for name, line in lines.items()]
        return np.asarray(
            self.joint.log_density(at) - sum(line.log_slope(values[name]) for name, line in lines.items())
        )

    def draw(self, random: np.random.Generator) -> Truth:
        return Truth(None, self.joint.draw(random))

    def doubts(self, cases: Observations | None = None) -> Iterator[str]:
        if self.tolerance == SAMPLED:
            yield (
                f"{listed(self.joint.names)} are tied together, so they are sampled, from a fixed seed: "
                f"probabilities are good to {SAMPLED}, and summaries to 0.02 of their sd"
            )

    def run(self, seen: Observations) -> Run:
        distinct, codes = seen.distinct
        by_experiment = [(name, distinct.take(rows), rows) for name, rows in distinct.rows_by_experiment().items()]

        def so_far(values: Values) -> Array:
            logs = np.zeros((len(distinct) + 1, len(values[self.joint.names[0]])))
            for name, own, rows in by_experiment:
                logs[rows] = self._log_columns(name, as_list(own.outcome), values)
            return np.cumsum(logs[np.append(-1, codes).astype(int)], axis=0)

        edges = [edge for name, own, _ in by_experiment for edge in self._edges(name, as_list(own.outcome))]
        moments = Reweighted(self.joint, self.experiments, so_far, edges)
        return Run(moments, np.diff(moments.log_totals), self._after(seen) if len(seen) else self)

    def branch(self, experiment: str, results: Sequence[Value] | Array) -> Branches:
        own, parts = self.experiments[experiment], []
        step = 128 if self.joint.continuous == 1 else 19
        for some in (results[start : start + step] for start in range(0, len(results), step)):

            def logs(values: Values, some: Sequence[Value] | Array = some) -> Array:
                return likelihood_at(own, values).log_densities(some)

            parts.append(
                Reweighted(self.joint, self.experiments, logs, self._edges(experiment, list(some)), _NEGLIGIBLE)
            )
        log_totals = np.concatenate([each.log_totals for each in parts])
        return Branches(SideBySide(parts), log_totals, np.concatenate([each.divergence() for each in parts]))

    def _after(self, seen: Observations) -> Integrated:
        if not self._case:
            return type(self)(self.model, joined([self.seen, seen]).collapsed(), self.others)
        seen = seen.with_columns(
            {name: np.full(len(seen), float(evaluated(term, {}))) for name, term in self._case.items()}
        )
        earlier = self.seen.with_columns({name: numbers_of(column) for name, column in self.seen.columns.items()})
        after = type(self)(self.model, joined([earlier, seen]).collapsed(), self.others)
        after.experiments, after._case = self.experiments, self._case
        return after

    def _log_columns(self, experiment: str | None, outcomes: list[Value], values: Values) -> Array:
        if experiment is None:
            return evidence_at(self.model.spec, list(map(str, outcomes)), values)
        return likelihood_at(self.experiments[experiment], values).log_columns(outcomes)

    def _edges(self, experiment: str | None, outcomes: list[Value]) -> list[Term]:
        if experiment is None:
            return [edge for name in outcomes for edge in edges_in(*self.model.spec.evidence[str(name)].terms)]
        own = self.experiments[experiment]
        return list(edges_of(own, () if own.kind == "labels" else np.array(outcomes, float)))
