"""Parameters that nothing ties together, each lot with a belief of its own."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING

from bayescli.engine.beliefs.base import Belief, Beliefs, Branches, Question, Run, Truth, Update
from bayescli.engine.beliefs.closed_form import closed_form_prior
from bayescli.engine.beliefs.continuous import ContinuousBelief
from bayescli.engine.beliefs.pairs import is_conjugate
from bayescli.engine.forecast import Forecasts
from bayescli.engine.marginal import Marginal, Quantity
from bayescli.engine.numerics.column import Column
from bayescli.engine.numerics.probability import Probability, times
from bayescli.engine.predictive import Predictive
from bayescli.errors import Problems
from bayescli.lazy import Array, np
from bayescli.results.parts import ClosedForm, Hyperparameters
from bayescli.spec.formula import Formula, Term, names_in
from bayescli.spec.observations import NOTHING, Observation, Observations, Value
from bayescli.spec.types import EVIDENCE, Spec

if TYPE_CHECKING:
    from bayescli.engine.beliefs.integrated.joint import Joint


def continuous_prior(spec: Spec, integrated: Collection[str] = ()) -> ContinuousBelief:
    """What is conjugate stays in closed form, and each lot of the others is integrated, as are those named."""
    lots, closed = [], set()
    for names in _tied_together(spec):
        lot = _only(spec, names)
        if (
            len(names) == 1
            and not lot.evidence
            and names.isdisjoint(integrated)
            and is_conjugate(lot.parameters[0], lot.experiments.values())
        ):
            closed |= names
        else:
            lots.append(lot)
    rest = _only(spec, closed)
    fixed = {k: each for k, each in spec.experiments.items() if not each.parameters}
    varying = any(each.predictors for each in fixed.values())
    if not lots and not spec.evidence and not varying:
        return closed_form_prior(spec, continuous_prior)
    from bayescli.engine.beliefs.integrated.kinds import integrated_prior

    constant = {name: each for name, each in spec.evidence.items() if not names_in(*each.terms)}
    if not lots:
        lots, rest = [rest], _only(spec, set())
    lots[0].evidence.update(constant)
    (lots[0] if varying else rest).experiments.update(fixed)
    parts: list[ContinuousBelief] = []
    problems = Problems()
    for lot in lots:
        with problems.gather():
            parts.append(integrated_prior(lot))
    problems.stop_if_any()
    if rest.parameters or rest.experiments:
        lots, parts = [*lots, rest], [*parts, closed_form_prior(rest, continuous_prior)]
    return parts[0] if len(parts) == 1 else Apart(spec, lots, parts)


def _tied_together(spec: Spec) -> list[set[str]]:
    lot_of = {parameter.name: {parameter.name} for parameter in spec.parameters}
    ties = [parameter.parents | {parameter.name} for parameter in spec.parameters]
    ties += [each.parameters for each in spec.experiments.values()]
    for tie in ties + [names_in(*each.terms) for each in spec.evidence.values()]:
        joined: set[str] = set().union(*(lot_of[name] for name in tie))
        lot_of |= dict.fromkeys(joined, joined)
    return list({id(lot): lot for lot in lot_of.values()}.values())


def _only(spec: Spec, names: set[str]) -> Spec:
    return spec._replace(
        parameters=tuple(each for each in spec.parameters if each.name in names),
        experiments={k: each for k, each in spec.experiments.items() if names & each.parameters},
        evidence={k: each for k, each in spec.evidence.items() if names & names_in(*each.terms)},
    )


class Apart(ContinuousBelief):
    def __init__(self, spec: Spec, lots: Sequence[Spec], parts: Sequence[ContinuousBelief]) -> None:
        self.experiments = spec.experiments
        self.size = sum(part.size for part in parts)
        self.tolerance = max(part.tolerance for part in parts)
        self._spec = spec
        self._lots = lots
        self._parts = parts

    @property
    def proper(self) -> bool:  # type: ignore[override]
        return all(part.proper for part in self._parts)

    def update(self, seen: Observations) -> Update:
        parts, seen = list(self._parts), seen.collapsed()
        total: Probability = Fraction(1)
        for at, rows in self._rows(seen).items():
            after, own, _ = parts[at].update(seen.take(rows))
            if not isinstance(after, ContinuousBelief):
                return Update(None, own)
            parts[at], total = after, times(total, own)
        return Update(Apart(self._spec, self._lots, parts), total)

    def predictive(self, experiment: str, case: Observations | None = None) -> Predictive:
        return self._parts[self._owner(experiment)].predictive(experiment, case)

    def describe(self) -> list[str]:
        return list(dict.fromkeys(word for part in self._parts for word in part.describe()))

    def at(self, case: Mapping[str, Term]) -> Belief:
        parts = [each for part in self._parts if isinstance(each := part.at(case), ContinuousBelief)]
        return Apart(self._spec.at(case), self._lots, parts)

    def conditionals(self, experiments: Sequence[str], question: Question) -> Mapping[str, Predictive]:
        return self._parts[self._owner(experiments[0])].conditionals(experiments, question)

    def unrelated(self, experiments: Sequence[str]) -> list[list[str]]:
        own = [(part, [name for name in experiments if name in part.experiments]) for part in self._parts]
        return [group for part, names in own if names for group in part.unrelated(names)]

    def count_ahead(self, result: Observation, trials: int) -> Column | None:
        return self._parts[self._owner(result.experiment or "")].count_ahead(result, trials)

    def quantities(self) -> list[Quantity]:
        order = {parameter.name: at for at, parameter in enumerate(self._spec.parameters)}
        return sorted((each for part in self._parts for each in part.quantities()), key=lambda q: order[q.parameter])

    def own_marginal(self, name: str) -> Marginal:
        return next(part for part in self._parts if name in map(str, part.quantities())).own_marginal(name)

    def independent(self, term: Term) -> tuple[Term, list[Joint]]:
        every = []
        for part in self._parts:
            if names_in(term).intersection(map(str, part.quantities())):
                term, own = part.independent(term)
                every += own
        return term, every

    def hyperparameters(self) -> dict[str, Hyperparameters]:
        return {name: each for part in self._parts for name, each in part.hyperparameters().items()}

    def closed_form(self, experiment: str) -> ClosedForm | None:
        return self._parts[self._owner(experiment)].closed_form(experiment)

    def draw(self, random: np.random.Generator) -> Truth:
        return Truth(
            None, {name: value for part in self._parts for name, value in part.draw(random).parameters.items()}
        )

    def doubts(self, cases: Observations | None = None) -> Iterator[str]:
        return (doubt for part in self._parts for doubt in part.doubts())

    def run(self, seen: Observations) -> Run:
        rows, log_totals = self._rows(seen), np.empty(len(seen))
        runs, columns = [], []
        for at, part in enumerate(self._parts):
            own = rows.get(at, [])
            runs.append(part.run(seen.take(own) if own else NOTHING))
            log_totals[own] = runs[-1].log_totals
            columns.append(np.searchsorted(own, np.arange(len(seen) + 1)))
        lasts = [run.last for run in runs if isinstance(run.last, ContinuousBelief)]
        moments = _Aparts(self._parts, [run.moments for run in runs], columns)
        return Run(moments, log_totals, Apart(self._spec, self._lots, lasts))

    def branch(self, experiment: str, results: Sequence[Value] | Array) -> Branches:
        at = self._owner(experiment)
        branches = self._parts[at].branch(experiment, results)
        moments = [branches.after if i == at else part.run(NOTHING).moments for i, part in enumerate(self._parts)]
        columns = [np.arange(len(results)) * (i == at) for i in range(len(moments))]
        return branches._replace(after=_Aparts(self._parts, moments, columns))

    def _owner(self, experiment: str) -> int:
        return next(at for at, lot in enumerate(self._lots) if experiment in lot.experiments)

    def _rows(self, seen: Observations) -> dict[int, list[int]]:
        """By the part that they bear on."""
        rows: dict[int, list[int]] = {}
        for experiment, own in seen.rows_by_experiment().items():
            if experiment is not EVIDENCE:
                rows.setdefault(self._owner(experiment or ""), []).extend(own)
                continue
            for row in own:
                at = next(at for at, lot in enumerate(self._lots) if seen.outcome[row] in lot.evidence)
                rows.setdefault(at, []).append(row)
        return {at: sorted(own) for at, own in rows.items()}


class _Aparts(Beliefs):
    """For each part, its own moments, and which of those stands in each column."""

    def __init__(self, parts: Sequence[Belief], moments: list[Beliefs], columns: list[Array]) -> None:
        self._each = list(zip(parts, moments, columns, strict=True))

    def probabilities(self, experiment: str, counts: Array | None = None) -> Array:
        return next(
            own.probabilities(experiment, counts)[:, at]
            for part, own, at in self._each
            if experiment in part.experiments
        )

    def binned(self, experiment: str) -> Forecasts:
        return next(own.binned(experiment).take(at) for part, own, at in self._each if experiment in part.experiments)

    def probability(self, claim: Formula) -> Array | None:
        for part, own, at in self._each:
            if claim.names.issubset(map(str, part.quantities())) and (found := own.probability(claim)) is not None:
                return found[at]
        return None

    def hyperparameters(self) -> dict[str, Hyperparameters]:
        return {
            name: known._replace(values={key: values[at] for key, values in known.values.items()})
            for _, own, at in self._each
            for name, known in own.hyperparameters().items()
        }
