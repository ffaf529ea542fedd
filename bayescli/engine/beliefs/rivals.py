"""Named hypotheses with parameters of their own: one Bayes table, whose likelihoods are each one's predictive."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from math import inf

from bayescli.engine.beliefs.base import (
    Belief,
    Beliefs,
    Branches,
    Listed,
    NoPrediction,
    OneByOne,
    Question,
    Run,
    Truth,
    Update,
)
from bayescli.engine.blend import blended
from bayescli.engine.forecast import Forecasts
from bayescli.engine.hypotheses import Axis, Named, hypotheses_in
from bayescli.engine.likelihood import Argument, FamilyLikelihood, RowLikelihood
from bayescli.engine.marginal import Marginal, OnPoints, Quantity
from bayescli.engine.mixture import Mixture
from bayescli.engine.numerical import Numerical
from bayescli.engine.numerics.column import Column, ExactColumn, LogColumn, column_of, pick
from bayescli.engine.numerics.probability import Probability, near_one, share
from bayescli.engine.predictive import Predictive
from bayescli.engine.rules import bayes_table, log_bayes, log_total_probability, total_probability
from bayescli.errors import BayesError, counted, quoted
from bayescli.families.base import Family
from bayescli.families.functions import log_sum
from bayescli.lazy import Array, Broadcastable, np
from bayescli.spec.formula import Formula, Term, applied, names_in, substituted
from bayescli.spec.formula_values import approximated
from bayescli.spec.observations import Observation, Observations, Value
from bayescli.spec.types import EVIDENCE, Spec


def rivals_prior(spec: Spec, priors: Sequence[Belief]) -> "Rivals":
    for hypothesis, prior in zip(spec.hypotheses, priors, strict=True):
        if not prior.proper:
            vague = next(
                each for each in hypothesis.parameters if each.points is None and not hasattr(each.prior, "family")
            )
            found = f"the prior of {quoted(vague.name)} is improper, so it gives the data no probability"
            raise BayesError(
                found, "Inside a named hypothesis give a proper prior, such as normal(0, 10).", vague.place
            )
    hypotheses = Named([each.name for each in spec.hypotheses])
    return Rivals(spec, hypotheses, column_of([each.prior for each in spec.hypotheses]), priors)


class Rivals(Belief):
    def __init__(self, spec: Spec, hypotheses: Named, probabilities: Column, beliefs: Sequence[Belief]) -> None:
        self.experiments = spec.experiments
        self.given = dict(zip(hypotheses.names, beliefs, strict=True))
        self.size = sum(each.size for each in beliefs)
        self.exact = isinstance(probabilities, ExactColumn)
        self.tolerance = max(each.tolerance for each in beliefs)
        self._spec = spec
        self._hypotheses = hypotheses
        self._probabilities = probabilities
        self._beliefs = beliefs
        self._possible = [i for i in range(len(beliefs)) if probabilities[i]]
        self._predictives: dict[str, Predictive] = {}

    @cached_property
    def listed(self) -> Listed:  # type: ignore[override]
        """The evidence is worked out only where there is nothing else to draw a tree of."""
        pieces = {k: Observations.of([Observation(EVIDENCE, k)]) for k in self._spec.evidence if not self.experiments}
        evidence = {k: column_of([each.update(seen).total for each in self._beliefs]) for k, seen in pieces.items()}
        return Listed(self._hypotheses, self._probabilities, evidence)

    def update(self, seen: Observations) -> Update:
        updates = [belief.update(seen) for belief in self._beliefs]
        table = bayes_table(self._probabilities, column_of([update.total for update in updates]))
        beliefs = [update.posterior or belief for update, belief in zip(updates, self._beliefs, strict=True)]
        return Update(self._with(table.posterior, beliefs) if table.posterior else None, table.total, table)

    def predictive(self, experiment: str, case: Observations | None = None) -> Predictive:
        if experiment not in self._predictives:
            own, every = self.experiments[experiment], self._each_predictive(experiment)

            def column(outcome: str) -> Column:
                return column_of([total_probability(each.weights, each.likelihood.column(outcome)) for each in every])

            likelihood: RowLikelihood | FamilyLikelihood = RowLikelihood(own, len(every), column)
            if own.kind != "labels":
                likelihood = FamilyLikelihood(own, len(every), list(map(_as_one, every)), list(range(len(every))))
            self._predictives[experiment] = Predictive(likelihood, self._probabilities)
        return self._predictives[experiment]

    def describe(self) -> list[str]:
        return [
            counted(len(self._beliefs), "hypothesis", "hypotheses")
            + " with parameters" * any(each.quantities() for each in self._beliefs)
        ]

    def at(self, case: Mapping[str, Term]) -> Belief:
        return Rivals(
            self._spec.at(case), self._hypotheses, self._probabilities, [each.at(case) for each in self._beliefs]
        )

    def conditionals(self, experiments: Sequence[str], question: Question) -> Mapping[str, Predictive]:
        raise AssertionError("results are not independent given one of these hypotheses: ask each belief in `given`")

    def quantities(self) -> list[Quantity]:
        """Those that every hypothesis has, unless it is one fixed number for all."""
        every = [
            [*belief.quantities(), *map(Quantity, own.definitions)]
            for own, belief in zip(self._spec.hypotheses, self._beliefs, strict=True)
        ]
        first, *others = (own.definitions for own in self._spec.hypotheses)
        fixed = [k for k, term in first.items() if not names_in(term) and all(own.get(k) == term for own in others)]
        predictors = set(self._spec.columns.predictors)
        fixed += [k for own in (first, *others) for k, term in own.items() if names_in(term) & predictors]
        return [each for each in every[0] if all(each in own for own in every) and each.parameter not in fixed]

    def marginal(self, quantity: Term) -> Marginal:
        marginals = []
        for i in self._possible:
            own = self.under(i, quantity)
            marginals.append(self._beliefs[i].marginal(own) if isinstance(own, Formula) else OnPoints.certain(own))
        return blended(marginals, self._probabilities.take(self._possible))

    def probability(self, claim: Formula) -> Probability:
        found = self._averaged(claim)
        return share(found, bool(self._averaged(applied("not", claim)))) if near_one(found) else found

    def under(self, index: int, term: Term) -> Term:
        """What it says if this hypothesis is true."""
        own = self._spec.hypotheses[index]
        truths = {name: Fraction(label == own.name) for name, label in hypotheses_in(term).items()}
        term = substituted(term, truths | dict(own.definitions))
        for name in sorted(names_in(term).difference(map(str, self._beliefs[index].quantities()))):
            remedy = f"Ask it only of the hypotheses that do, as in: not {own.name} and {name} > 0."
            raise BayesError(f"the hypothesis {quoted(own.name)} has no parameter {quoted(name)}", remedy)
        return term if names_in(term) else approximated(term)

    def draw(self, random: "np.random.Generator") -> Truth:
        row = pick(self._probabilities, random)
        return self._beliefs[row].draw(random)._replace(hypothesis=self._hypotheses.label(row))

    def doubts(self, cases: Observations | None = None) -> Iterator[str]:
        return (doubt for i in self._possible for doubt in self._beliefs[i].doubts())

    def run(self, seen: Observations) -> Run:
        runs = [belief.run(seen) for belief in self._beliefs]
        if any(isinstance(run.moments, OneByOne) for run in runs):
            return super().run(seen)
        steps = np.array([run.log_totals for run in runs])
        steps[np.logical_or.accumulate(~(steps > -inf), axis=1)] = -inf
        # What all share at a step is left out of the sums, where it would swamp their differences.
        shared = np.nan_to_num(steps[self._possible].max(axis=0), neginf=0.0)
        log_totals, logs = log_bayes(np.cumsum(np.column_stack([self._probabilities.logs, steps - shared]), axis=1))
        beliefs = [run.last if logs[i, -1] > -inf else self._beliefs[i] for i, run in enumerate(runs)]
        last = self._with(LogColumn(logs[:, -1].copy()), beliefs)
        return Run(_Rivalries(self, logs, [run.moments for run in runs]), np.diff(log_totals) + shared, last)

    def branch(self, experiment: str, results: Sequence[Value] | Array) -> Branches:
        every = [belief.branch(experiment, results) for belief in self._beliefs]
        likelihoods = np.array([each.log_totals for each in every])
        log_totals, logs = log_bayes(self._probabilities.logs[:, None] + likelihoods)
        moved = likelihoods - log_totals + np.array([each.divergence for each in every])
        divergence = np.where(logs > -700, np.exp(logs) * moved, 0.0).sum(axis=0)
        return Branches(_Rivalries(self, logs, [each.after for each in every]), log_totals, divergence)

    def _each_predictive(self, experiment: str) -> list[Predictive]:
        """One that has none, as when its urn is empty, gives every outcome probability 0."""
        own, found, errors = self.experiments[experiment], [], []
        for i, belief in enumerate(self._beliefs):
            try:
                found.append(belief.predictive(experiment))
            except NoPrediction as error:
                errors += [error] * (i in self._possible)
                if own.kind != "labels" or len(errors) == len(self._possible):
                    raise
                found.append(Predictive.of_row(own, dict.fromkeys(own.outcomes, Fraction(0))))
        return found

    def _with(self, probabilities: Column, beliefs: Sequence[Belief]) -> "Rivals":
        return Rivals(self._spec, self._hypotheses, probabilities, beliefs)

    def _averaged(self, claim: Term) -> Probability:
        chances: list[Probability] = [Fraction(0)] * len(self._beliefs)
        for i in self._possible:
            own = self.under(i, claim)
            chances[i] = self._beliefs[i].probability(own) if isinstance(own, Formula) else Fraction(bool(own))
        return total_probability(self._probabilities, column_of(chances))


class _Rivalries(Beliefs):
    def __init__(self, rivals: Rivals, log_posteriors: Array, moments: list[Beliefs]) -> None:
        self._rivals = rivals
        self._logs = log_posteriors
        self._moments = {i: each for i, each in enumerate(moments) if np.any(log_posteriors[i] > -inf)}

    def log_posteriors(self) -> Array:
        return self._logs

    def probabilities(self, experiment: str, counts: Array | None = None) -> Array:
        return self._averaged({i: each.probabilities(experiment, counts) for i, each in self._moments.items()})

    def binned(self, experiment: str) -> Forecasts:
        every = {i: each.binned(experiment) for i, each in self._moments.items()}
        terms = np.array([np.vstack([own.bins, own.below, own.above]) + self._logs[i] for i, own in every.items()])
        return Forecasts.of_rows(next(iter(every.values())).scale, log_sum(np.where(terms < inf, terms, -inf), axis=0))

    def probability(self, claim: Formula) -> Array | None:
        chances: dict[int, Broadcastable] = {}
        for i, each in self._moments.items():
            own = self._rivals.under(i, claim)
            found = each.probability(own) if isinstance(own, Formula) else float(bool(own))
            if found is None:
                return None
            chances[i] = found
        return np.minimum(self._averaged(chances), 1)

    def _averaged(self, values: Mapping[int, Broadcastable]) -> Array:
        """What a hypothesis says once it is ruled out has no meaning."""
        return np.sum(
            [np.where(self._logs[i] > -inf, np.exp(self._logs[i]) * own, 0) for i, own in values.items()], axis=0
        )


def _as_one(predictive: Predictive) -> tuple[type[Family], dict[str, Argument]]:
    """A hypothesis's predictive as a single distribution."""
    assert isinstance(predictive.likelihood, FamilyLikelihood)
    family, arguments = predictive.likelihood.parts[0]
    if not any(isinstance(each, Axis) for each in arguments.values()):
        return family, arguments
    return _OverGrid(predictive.mixture).known.family, {}


class _OverGrid(Numerical):
    def __init__(self, mixture: Mixture) -> None:
        super().__init__(mixture.likelihood.support, mixture.discrete)
        self._mixture = mixture

    def exact(self, x: Fraction) -> Fraction | None:
        column = self._mixture.likelihood.exact_column(x)
        total = total_probability(self._mixture.belief, column) if column else None
        return total if isinstance(total, Fraction) else None

    def density_at(self, x: Array) -> Array:
        return log_total_probability(self._mixture.belief.logs, self._mixture.likelihood.log_densities(x))

    def tails_at(self, x: Array, floor: float = -inf) -> Array:
        return np.array(self._mixture.log_tails(x))

    def moments(self) -> tuple[float, float]:
        return self._mixture.mean, self._mixture.sd**2

    def rough_quantile(self, below: Broadcastable, above: Broadcastable) -> Array:
        return np.asarray(np.interp(below, *self._table))

    @cached_property
    def _table(self) -> tuple[Array, Array]:
        x = self._mixture.probes(400)
        return self._mixture.cdf(x), x
