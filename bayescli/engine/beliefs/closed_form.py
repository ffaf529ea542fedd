"""Belief about continuous parameters, updated in closed form."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from operator import add
from typing import TYPE_CHECKING

from bayescli.engine.beliefs.base import Belief, Branches, NoCase, Question, Run, Truth, Update
from bayescli.engine.beliefs.closed_form_runs import ClosedForms, Integrating, Pairing
from bayescli.engine.beliefs.continuous import ContinuousBelief
from bayescli.engine.beliefs.pairs import (
    DirichletRow,
    State,
    first_state,
    is_conjugate,
)
from bayescli.engine.hypotheses import Points, Product
from bayescli.engine.likelihood import likelihood_of
from bayescli.engine.marginal import InFamily, Marginal, Quantity
from bayescli.engine.mixture import landmarks
from bayescli.engine.numerics.average import Density, averaging_rule
from bayescli.engine.numerics.column import Column, LogColumn, column_of
from bayescli.engine.numerics.probability import Log, Probability, times
from bayescli.engine.numerics.running_sums import RunningSums
from bayescli.engine.predictive import Known, Predictive
from bayescli.engine.ranges import demands_of, outside
from bayescli.errors import BayesError
from bayescli.families import FAMILIES
from bayescli.families.base import Family
from bayescli.families.compound import BetaBinomial
from bayescli.families.measurements import Beta
from bayescli.lazy import Array, ExactOrArray, np
from bayescli.results.parts import ClosedForm, Hyperparameters
from bayescli.spec.formula import Term, names_in
from bayescli.spec.observations import Observation, Observations, Value
from bayescli.spec.types import Distribution, Spec

if TYPE_CHECKING:
    from bayescli.engine.beliefs.integrated.joint import Joint

# Taken one at a time, up to this many observations have an exact probability.
_FEW = 100


class ClosedFormBelief(ContinuousBelief):
    def __init__(self, pairing: Pairing, states: dict[str, State], sums: RunningSums | None = None) -> None:
        """`sums` are the states in more digits, as a run left them."""
        self.experiments = pairing.experiments
        self.size = sum(map(len, states.values()))
        self.exact = all(isinstance(value, Fraction) for state in states.values() for value in state)
        self._pairing = pairing
        self._pairs = pairing.pairs
        self._states = states
        self._sums = sums
        self._predictives: dict[str, Predictive] = {}
        self._marginals: dict[object, Marginal] = {}

    def update(self, seen: Observations) -> Update:
        if seen.ranged or seen.has_predictors:
            return self._update_with_rows(seen.collapsed())
        belief = self
        total: Probability = Fraction(1)
        for experiment, counts in seen.collapsed().by_experiment().items():
            assert experiment is not None, "evidence has no closed form"
            parts = [counts]
            if 1 < counts.total <= _FEW:
                rows = zip(counts, counts.weights, strict=True)
                parts = [Observations.of([row]) for row, weight in rows for _ in range(weight)]
            for part in parts:
                total = times(total, belief._evidence(experiment, part))
                if not total:
                    return Update(None, total)
                belief = belief._after(experiment, part)
        return Update(belief, total)

    def predictive(self, experiment: str, case: Observations | None = None) -> Predictive:
        if self.experiments[experiment].predictors:
            raise NoCase(self.experiments[experiment])
        if experiment not in self._predictives:
            pair = self._pairs.get(experiment)
            predictive = pair.next_result(self._states[pair.parameter]) if pair else self._pairing.fixed(experiment)
            self._predictives[experiment] = predictive
        return self._predictives[experiment]

    def describe(self) -> list[str]:
        return ["closed form"]

    def at(self, case: Mapping[str, Term]) -> Belief:
        spec = self._pairing.spec.at(case)
        known = {name: np.ravel(self._known(each).in_doubles().moments()[0]) for name, each in self._quantities.items()}
        for demand in (demand for each in spec.experiments.values() for demand in demands_of(each.likelihoods[0])):
            outside(demand, Points(known, 1), np.zeros(1))
        if all(
            is_conjugate(each, [e for e in spec.experiments.values() if each.name in e.parameters])
            for each in spec.parameters
        ):
            return ClosedFormBelief(Pairing(spec, self._pairing.integrated), self._states)
        return self._as_integral(set()).at(case)

    def conditionals(self, experiments: Sequence[str], question: Question) -> Mapping[str, Predictive]:
        pair = self._pairs.get(experiments[0])
        if pair is None:
            return {name: self.predictive(name) for name in experiments}

        def at(points: Array, log_weights: Array) -> dict[str, Predictive]:
            grid, weights = Product({pair.parameter: points}), LogColumn(log_weights)
            return {name: Predictive(likelihood_of(self.experiments[name], grid), weights) for name in experiments}

        density = _density_of(self._known(Quantity(pair.parameter)).in_doubles())
        return at(*averaging_rule(density, lambda points: question(at(points, np.zeros(len(points))))))

    def unrelated(self, experiments: Sequence[str]) -> list[list[str]]:
        by_parameter: dict[str, list[str]] = {}
        for name in filter(self._pairs.__contains__, experiments):
            by_parameter.setdefault(self._pairs[name].parameter, []).append(name)
        return [*by_parameter.values(), *([name] for name in experiments if name not in self._pairs)]

    def count_ahead(self, result: Observation, trials: int) -> Column | None:
        pair = self._pairs.get(result.experiment or "")
        if not isinstance(pair, DirichletRow) or not isinstance(result.outcome, str):
            return None
        state = self._states[pair.parameter]
        a = state[pair.slot[str(result.outcome)]]
        b = sum(state) - a
        if self.exact and trials <= 300:
            family = BetaBinomial(trials=trials, a=a, b=b)
            masses = [mass for k in range(trials + 1) if (mass := family.exact(Fraction(k))) is not None]
            if len(masses) > trials:
                return column_of(masses)
        return LogColumn(BetaBinomial(trials=trials, a=float(a), b=float(b)).log_density(np.arange(trials + 1.0)))

    def quantities(self) -> list[Quantity]:
        return [
            Quantity(name, outcome)
            for name, own in self.hyperparameters().items()
            for outcome in (own.values if own.is_dirichlet else [None])
        ]

    def own_marginal(self, name: str) -> Marginal:
        known = self._known(self._quantities[name])
        # Many of a Dirichlet's shares may be alike.
        return self._marginals.setdefault((known.family, *known.arguments.values()), InFamily(known))

    def independent(self, term: Term) -> tuple[Term, list[Joint]]:
        from bayescli.engine.beliefs.integrated.joint import Joint
        from bayescli.engine.beliefs.shares import in_independent_parts

        named = [quantity for name, quantity in self._quantities.items() if name in names_in(term)]
        known = {each.parameter: self._known(each) for each in named if each.share is None}
        for name in dict.fromkeys(each.parameter for each in named if each.share is not None):
            term, parts = in_independent_parts(term, name, self.hyperparameters()[name].values)
            known |= parts
        return term, [Joint.of_one(name, each) for name, each in known.items()]

    def draw(self, random: np.random.Generator) -> Truth:
        values: dict[str, float] = {}
        for name, known in self.hyperparameters().items():
            if known.is_dirichlet:
                shares = random.dirichlet(np.array(list(known.values.values()), float)).tolist()
                values |= {
                    str(Quantity(name, outcome)): share for outcome, share in zip(known.values, shares, strict=True)
                }
            else:
                level = random.random()
                values[name] = float(
                    np.ravel(np.asarray(self._known(Quantity(name)).in_doubles().quantile(level, 1 - level)))[0]
                )
        return Truth(None, values)

    def hyperparameters(self) -> dict[str, Hyperparameters]:
        return self._hyperparameters

    def closed_form(self, experiment: str) -> ClosedForm | None:
        pair = self._pairs.get(experiment)
        return pair.explained(self._states[pair.parameter]) if pair and not pair.experiment.predictors else None

    def run(self, seen: Observations) -> Run:
        distinct, codes = seen.distinct
        codes = np.asarray(codes, np.intp)
        gains, x = self._pairing.gains(distinct)
        sums = (self._sums or RunningSums.of(self._stacked())).extended(gains, codes)
        moments = ClosedForms(self._pairing, sums.values())
        log_totals = np.empty(len(seen))
        for experiment, rows in distinct.rows_by_experiment().items():
            steps = np.flatnonzero(np.isin(codes, rows))
            log_totals[steps] = moments.log_density(experiment or "", steps, x[codes[steps]])
        last = ClosedFormBelief(self._pairing, self._pairing.states(sums.values()[:, -1].tolist()), sums.last())
        return Run(moments, log_totals, last)

    def branch(self, experiment: str, results: Sequence[Value] | Array) -> Branches:
        log_totals = self.predictive(experiment).likelihood.log_densities(results)[:, 0]
        gains, x = self._pairing.gains_of(experiment, results)
        after, pair = ClosedForms(self._pairing, self._stacked() + gains), self._pairs.get(experiment)
        if pair is None:
            return Branches(after, log_totals, np.zeros(len(results)))
        return Branches(after, log_totals, pair.expected_log_likelihood(after.states[pair.parameter], x) - log_totals)

    def _update_with_rows(self, seen: Observations) -> Update:
        from bayescli.engine.beliefs.closed_form_rows import stays_conjugate, updated

        every = {name or "": counts for name, counts in seen.by_experiment().items()}
        pairs = {name: self._pairs[name] for name in every if name in self._pairs}
        if lost := {pair.parameter for name, pair in pairs.items() if not stays_conjugate(pair, every[name])}:
            return self._as_integral(lost).update(seen)
        belief = self
        total: Probability = Fraction(1)
        for name, counts in every.items():
            pair = pairs.get(name)
            if pair is None or not (counts.ranged or pair.experiment.predictors):
                total = times(total, belief._evidence(name, counts))
                belief = belief._after(name, counts) if total else belief
                continue
            parameter = self._pairing.parameters[pair.parameter]
            state, log_evidence = updated(pair, parameter, belief._states[pair.parameter], counts)
            belief = ClosedFormBelief(self._pairing, belief._states | {pair.parameter: state})
            total = times(total, Log(log_evidence))
        return Update(belief if total else None, total)

    def _as_integral(self, names: set[str]) -> ContinuousBelief:
        """With the present belief as its prior, and these parameters integrated."""
        parameters, counts = [], self.hyperparameters()
        for each in self._pairing.parameters.values():
            if isinstance(each.prior, Distribution):
                arguments: dict[str, Term] = {k: Fraction(v) for k, v in counts[each.name].values.items()}
                parameters.append(each._replace(prior=each.prior._replace(arguments=arguments), low=None, high=None))
            elif each.name in names:
                raise BayesError("a range cannot be learned from under a dirichlet", "Give the outcome itself.")
            else:
                parameters.append(each._replace(prior={k: Fraction(v) for k, v in counts[each.name].values.items()}))
        return self._pairing.integrated(self._pairing.spec._replace(parameters=tuple(parameters)), names or set(counts))

    def _stacked(self) -> Array:
        return np.array([[value] for state in self._states.values() for value in state], float)

    def _known(self, quantity: Quantity) -> Known:
        name = quantity.parameter
        family, values = self._hyperparameters[name]
        if quantity.share is None:
            return Known(FAMILIES[family], values)
        return Known(Beta, {"a": values[quantity.share], "b": self._totals[name] - values[quantity.share]})

    @cached_property
    def _hyperparameters(self) -> dict[str, Hyperparameters]:
        return self._pairing.hyperparameters(self._states)

    @cached_property
    def _totals(self) -> dict[str, ExactOrArray]:
        return {name: sum(state) for name, state in self._states.items()}

    @cached_property
    def _quantities(self) -> dict[str, Quantity]:
        return {str(each): each for each in self.quantities()}

    def _evidence(self, experiment: str, counts: Observations) -> Probability:
        pair, predictive = self._pairs.get(experiment), self.predictive(experiment)
        if pair is None or counts.total == 1:
            return predictive.likelihood.joint(counts)[0]
        x, weights = pair.numbers(counts.outcome), np.asarray(counts.weight, float)
        if predictive.experiment.kind != "labels":
            low, high = predictive.mixture.likelihood.support
            if x.min() < low or x.max() > high:
                return Fraction(0)
        return Log(pair.log_evidence(tuple(map(float, self._states[pair.parameter])), x, weights))

    def _after(self, experiment: str, counts: Observations) -> ClosedFormBelief:
        pair = self._pairs.get(experiment)
        if pair is None:
            return self
        state = tuple(map(add, self._states[pair.parameter], pair.total_gain(counts)))
        return ClosedFormBelief(self._pairing, self._states | {pair.parameter: state})


def _density_of(family: Family) -> Density:
    low, high = family.support()
    mirrored = Beta(a=family.b, b=family.a).log_density if isinstance(family, Beta) else None
    return Density(family.log_density, family.log_tails, (float(low), float(high)), landmarks(family), False, mirrored)


def closed_form_prior(spec: Spec, integrated: Integrating) -> ClosedFormBelief:
    """Each of its parameters is conjugate to every likelihood that names it."""
    pairing = Pairing(spec, integrated)
    return ClosedFormBelief(pairing, {name: first_state(each) for name, each in pairing.parameters.items()})
