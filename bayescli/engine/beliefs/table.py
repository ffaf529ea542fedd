"""Belief over a list of hypotheses, named or on a grid."""

import operator
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property, reduce
from math import inf, log, log2
from typing import NamedTuple

from bayescli.engine.beliefs.base import Belief, Beliefs, Branches, Listed, NoCase, Run, Truth, Update, weigh
from bayescli.engine.forecast import Forecasts
from bayescli.engine.hypotheses import Hypotheses, Named, Points, Product, axis_of, hypotheses_in, values_of
from bayescli.engine.likelihood import FamilyLikelihood, Likelihood, likelihood_of, weights_of
from bayescli.engine.marginal import Marginal, OnPoints, Quantity
from bayescli.engine.margins import margin
from bayescli.engine.numerics.column import (
    Column,
    ExactColumn,
    LogColumn,
    check_resolved,
    column_of,
    pick,
    probability_of,
    product,
)
from bayescli.engine.numerics.probability import Probability
from bayescli.engine.numerics.running_sums import RunningSums
from bayescli.engine.predictive import Predictive
from bayescli.engine.rules import bayes_table, log_bayes, log_total_probability
from bayescli.errors import Problems, counted
from bayescli.families.base import REAL
from bayescli.lazy import Array, Broadcastable, np
from bayescli.spec.formula import Formula, Term, name_of, substituted
from bayescli.spec.observations import Observations, Value
from bayescli.spec.types import NO_RESULT, ExperimentName, Parameter, Spec
from bayescli.spec.vectors import as_list

# A sum of doubles this small may have lost terms to underflow.
_UNDERFLOW = 1e-280
_HYPOTHESES_AT_ONCE = 4096
# The most likelihoods of counts to hold; and what a long list of counts may leave out.
_TABLED, _NEGLIGIBLE = 3_000_000, 1e-8


class Model(NamedTuple):
    """What does not change as data come in."""

    spec: Spec
    hypotheses: Hypotheses
    likelihoods: dict[str, Likelihood]
    evidence: dict[str, Column]
    # Tables of likelihoods that a run asks for again and again: by experiment, first count and number of counts.
    tables: dict[tuple[str, int, int], Array]
    # The parameters that have more values than are listed.
    endless: Sequence[Parameter] = ()
    # Of a grid, against which a likelihood that names predictors is checked once they are given.
    prior: Column | None = None

    def rows_where(self, claim: Formula, probabilities: Column) -> Sequence[int] | Array:
        """The hypotheses under which it is true."""
        size = self.hypotheses.size
        rows = {name: self.hypotheses.index(label) for name, label in hypotheses_in(claim).items()}
        if claim.names == rows.keys():
            # Only the hypotheses that it names differ from the rest, and no array is needed.
            def holds(row: int) -> bool:
                return bool(substituted(claim, {name: Fraction(own == row) for name, own in rows.items()}))

            named, others = {row: holds(row) for row in rows.values()}, holds(-1)
            return [row for row in (range(size) if others else sorted(named)) if named.get(row, others)]
        return np.flatnonzero(values_of(claim, self.points_for(claim, probabilities)))

    def points_for(self, term: Term, probabilities: Column) -> Product | Points:
        """It must have a value wherever a hypothesis is possible."""
        from bayescli.engine.beliefs.grid_priors import in_range
        from bayescli.engine.ranges import Demand

        assert isinstance(self.hypotheses, Product)
        demand = Demand(term, REAL, "this formula", "", "Look for a division by 0, or a log of what is not above 0.")
        return in_range([demand], self.hypotheses, probabilities)

    def likelihood(self, experiment: ExperimentName, counts: Observations) -> Column:
        if experiment is None:
            return product(zip(self._evidence(counts), counts.weights, strict=True))
        if experiment == NO_RESULT:
            return ExactColumn([1] * self.hypotheses.size, 1)
        if experiment in self.likelihoods:
            return self.likelihoods[experiment].joint(counts)
        from bayescli.engine.beliefs.grid_rows import joint_with_predictors

        assert isinstance(self.hypotheses, Product) and self.prior
        return joint_with_predictors(self.spec.experiments[experiment], counts, self.hypotheses, self.prior)

    def log_likelihoods(self, seen: Observations) -> tuple[Array, Array]:
        """A column for each distinct observation, and which of those each is."""
        distinct, codes = seen.distinct
        likelihoods = np.zeros((self.hypotheses.size, len(distinct)))
        for experiment, rows in distinct.rows_by_experiment().items():
            if experiment != NO_RESULT:
                likelihoods[:, rows] = self.log_columns(experiment, distinct.take(rows)).T
        return likelihoods, np.asarray(codes, np.intp)

    def log_columns(self, experiment: ExperimentName, seen: Observations) -> Array:
        if experiment is None:
            return np.array([column.logs for column in self._evidence(seen)])
        return self.likelihoods[experiment].log_columns(seen.outcome)

    def _evidence(self, seen: Observations) -> list[Column]:
        return [self.evidence[name] for name in as_list(seen.outcome)]


class TableBelief(Belief):
    def __init__(self, model: Model, probabilities: Column, sums: RunningSums | None = None) -> None:
        """`sums` are the logarithms in more digits, as a run left them."""
        self.experiments = model.spec.experiments
        self.size = len(probabilities)
        self.exact = isinstance(probabilities, ExactColumn)
        self.listed = Listed(model.hypotheses, probabilities, model.evidence)
        self._model = model
        self._probabilities = probabilities
        self._sums = sums
        self._predictives: dict[str, Predictive] = {}

    def update(self, seen: Observations) -> Update:
        counts = seen.collapsed().by_experiment()
        likelihood = reduce(operator.mul, (self._model.likelihood(name, own) for name, own in counts.items()))
        table = bayes_table(self._probabilities, likelihood)
        after = TableBelief(self._model, table.posterior)._checked() if table.posterior else None
        return Update(after, table.total, table)

    def predictive(self, experiment: str, case: Observations | None = None) -> Predictive:
        if self.experiments[experiment].predictors:
            raise NoCase(self.experiments[experiment])
        if experiment not in self._predictives:
            self._predictives[experiment] = Predictive(self._model.likelihoods[experiment], self._probabilities)
        return self._predictives[experiment]

    def describe(self) -> list[str]:
        return [counted(self.size, "hypothesis", "hypotheses")]

    def at(self, case: Mapping[str, Term]) -> Belief:
        spec, grid, prior = self._model.spec.at(case), self._model.hypotheses, self._model.prior
        assert isinstance(grid, Product) and prior
        return TableBelief(
            self._model._replace(spec=spec, likelihoods=_likelihoods(spec, grid, prior), tables={}), self._probabilities
        )

    def each_alone(self, parts: Sequence[tuple[Observations, Array]], size: int) -> tuple[Beliefs, Array]:
        if any(seen.has_predictors for seen, _ in parts):
            return super().each_alone(parts, size)
        numerators = self._probabilities.logs[:, None].repeat(size, axis=1)
        for seen, cases in parts:
            likelihoods, codes = self._model.log_likelihoods(seen)
            numerators[:, cases] += likelihoods[:, codes]
        log_totals, log_posteriors = log_bayes(numerators)
        return Tables(self._model, log_posteriors), log_totals

    def quantities(self) -> list[Quantity]:
        return [Quantity(name) for name in self._model.hypotheses.axes]

    def marginal(self, quantity: Term) -> Marginal:
        if name := name_of(quantity):
            axis = self._model.hypotheses.axes[name]
            return OnPoints(axis, self._margin(name))
        possible = np.flatnonzero(self._probabilities.logs > -inf)
        axis = axis_of(quantity, self._model.points_for(quantity, self._probabilities))
        values = [axis.value(i) for i in possible.tolist()] if axis.rational else axis.doubles[possible]
        last = np.zeros(len(possible), bool)
        for each in self._model.endless:
            counts = self._model.hypotheses.axes[each.name]
            last |= counts.take(possible) == counts.doubles[-1]
        own = self._probabilities.take(possible)
        return OnPoints.of(values, own).cut_off(np.asarray(values, float), own.logs, last)

    def probability(self, claim: Formula) -> Probability:
        return probability_of(self._probabilities, self._model.rows_where(claim, self._probabilities))

    def _margin(self, name: str) -> Column:
        return margin(self._probabilities, self._model.hypotheses.axes[name])

    def _checked(self) -> "TableBelief":
        for parameter in self._model.endless:
            from bayescli.engine.beliefs.grids import check_room

            check_room(parameter, self._model.hypotheses.axes[parameter.name], self._margin(parameter.name))
        return self

    def draw(self, random: "np.random.Generator") -> Truth:
        hypotheses, row = self._model.hypotheses, pick(self._probabilities, random)
        values = {name: axis.at(row) for name, axis in hypotheses.axes.items()}
        return Truth(hypotheses.label(row) if self._model.spec.hypotheses else None, values)

    def outcomes_listed(self, experiment: str) -> float:
        likelihood = self._model.likelihoods.get(experiment)
        if likelihood is None or likelihood.experiment.kind == "measurements" or self._model.endless:
            return 0
        if isinstance(likelihood, FamilyLikelihood):
            low, high = likelihood.support
            return high - low + 1
        return len(likelihood.experiment.outcomes)

    def doubts(self, cases: Observations | None = None) -> Iterator[str]:
        if self._model.spec.parameters:
            from bayescli.engine.beliefs.grids import grid_doubts

            yield from grid_doubts(self._model.spec, self._model.hypotheses, self._probabilities)

    def run(self, seen: Observations) -> Run:
        likelihoods, codes = self._model.log_likelihoods(seen)
        sums = (self._sums or RunningSums.of(self._probabilities.logs[:, None])).extended(likelihoods, codes)
        top = sums.coarse.max(axis=0)
        numerators = sums.coarse - top + sums.fine
        best = likelihoods.max(axis=0)[codes]
        for step in np.flatnonzero((best < -1e10) & (best > -inf)):
            check_resolved(numerators[:, step + 1], -2e-16 * best[step])
        log_totals, log_posteriors = log_bayes(numerators)
        last = TableBelief(self._model, LogColumn(log_posteriors[:, -1].copy()), sums.last(less=top[-1]))
        return Run(Tables(self._model, log_posteriors), np.diff(top) + np.diff(log_totals), last._checked())

    def branch(self, experiment: str, results: Sequence[Value] | Array) -> Branches:
        likelihoods = self._model.likelihoods[experiment].log_densities(results).T
        log_totals, log_posteriors, divergence = weigh(self._probabilities, likelihoods)
        return Branches(Tables(self._model, log_posteriors), log_totals, divergence)


class Tables(Beliefs):
    def __init__(self, model: Model, log_posteriors: Array) -> None:
        self._model = model
        self._log_posteriors = log_posteriors
        # By experiment, first count and column: the probabilities that have been listed so far.
        self._further: dict[tuple[str, int], dict[int, Array]] = {}

    def log_posteriors(self) -> Array:
        return self._log_posteriors

    def probability(self, claim: Formula) -> Array:
        possible = LogColumn(np.fmax.reduce(self._log_posteriors, axis=1))
        return np.minimum(self._posteriors[self._model.rows_where(claim, possible)].sum(axis=0), 1)

    def probabilities(self, experiment: str, counts: Array | None = None) -> Array:
        likelihood, tables = self._model.likelihoods[experiment], self._model.tables
        key = (experiment, 0, 0) if counts is None else (experiment, int(counts[0]), len(counts))
        if key in tables:
            return tables[key] @ self._posteriors
        if counts is not None and len(counts) > max(_TABLED // likelihood.size, 32):
            return self._of_many_counts(experiment, counts)
        total: Broadcastable = 0.0
        step = _HYPOTHESES_AT_ONCE if counts is None else _TABLED // len(counts)
        for start in range(0, likelihood.size, step):
            part = slice(start, min(start + step, likelihood.size))
            table = np.exp(likelihood.log_table(part, counts))
            total = total + table @ self._posteriors[part]
        if likelihood.size <= step:
            tables[key] = table
        return np.asarray(total)

    def _of_many_counts(self, experiment: str, counts: Array) -> Array:
        """The first few for all the beliefs at once. Those that need more have them from their likely hypotheses."""
        from bayescli.engine.mixture import Mixture

        likelihood = self._model.likelihoods[experiment]
        assert isinstance(likelihood, FamilyLikelihood)
        head = 1 << int(log2(max(_TABLED // likelihood.size, 32)))
        found = np.zeros((len(counts), self._log_posteriors.shape[1]))
        found[:head] = self.probabilities(experiment, counts[:head])
        first, done = int(counts[0]), self._further.setdefault((experiment, int(counts[0])), {})
        for column in np.flatnonzero(found[:head].sum(axis=0) < 1 - _NEGLIGIBLE).tolist():
            own, logs = done.get(column, found[:head, column]), self._log_posteriors[:, column]
            mixture = Mixture(likelihood, LogColumn(np.where(logs > log(_NEGLIGIBLE / 10 / len(logs)), logs, -inf)))
            while len(own) < len(counts) and own.sum() < 1 - _NEGLIGIBLE:
                own = np.append(
                    own, mixture.masses(range(first + len(own), first + min(4 * len(own), len(counts)))).doubles()
                )
            done[column], found[: len(own), column] = own, own[: len(counts)]
        return found

    def factored(self, experiment: str) -> tuple[Array, Array] | None:
        likelihood, key = self._model.likelihoods[experiment], (experiment, 0, 0)
        if likelihood.size > 100:
            return None
        if key not in self._model.tables:
            self._model.tables[key] = np.exp(likelihood.log_table(slice(0, likelihood.size)))
        return self._model.tables[key], self._posteriors

    def binned(self, experiment: str) -> Forecasts:
        """In doubles, which is quick; and again in logarithms wherever those underflow."""
        p, likelihood = self.probabilities(experiment), self._model.likelihoods[experiment]
        logs = np.log(p)
        if np.any(p < _UNDERFLOW):
            for row, log_likelihood in enumerate(likelihood.log_table(slice(0, likelihood.size))):
                allowed, lost = log_likelihood > -inf, p[row] < _UNDERFLOW
                beliefs = self._log_posteriors[allowed][:, lost].T
                logs[row, lost] = log_total_probability(beliefs, log_likelihood[allowed])
        assert likelihood.experiment.scale
        return Forecasts.of_rows(likelihood.experiment.scale, logs)

    @cached_property
    def _posteriors(self) -> Array:
        return np.exp(self._log_posteriors)


def model_of(spec: Spec) -> tuple[Model, Column]:
    """With its prior."""
    if not spec.hypotheses:
        return _grid_model(spec)
    hypotheses = Named([hypothesis.name for hypothesis in spec.hypotheses])
    likelihoods = {name: likelihood_of(experiment, hypotheses) for name, experiment in spec.experiments.items()}
    evidence = {
        name: column_of([term for term in each.terms if isinstance(term, Fraction)])
        for name, each in spec.evidence.items()
    }
    prior = column_of([hypothesis.prior for hypothesis in spec.hypotheses])
    return Model(spec, hypotheses, likelihoods, evidence, {}), prior


def _grid_model(spec: Spec) -> tuple[Model, Column]:
    from bayescli.engine.beliefs.grid_priors import grid_of, in_range, is_endless
    from bayescli.engine.ranges import demands_of

    (grid, prior), problems = grid_of(spec.parameters), Problems()
    likelihoods, evidence = {}, {}
    with problems.gather():
        likelihoods = _likelihoods(spec, grid, prior)
    for name, weighing in spec.evidence.items():
        with problems.gather():
            evidence[name] = weights_of(weighing.terms[0], in_range(list(demands_of(weighing)), grid, prior))
    problems.stop_if_any()
    return Model(spec, grid, likelihoods, evidence, {}, list(filter(is_endless, spec.parameters)), prior), prior


def _likelihoods(spec: Spec, grid: Product, prior: Column) -> dict[str, Likelihood]:
    """Of the experiments that name no predictor."""
    from bayescli.engine.beliefs.grid_rows import likelihood_on

    found, problems = {}, Problems()
    for name, experiment in spec.experiments.items():
        with problems.gather():
            if not experiment.predictors:
                found[name] = likelihood_on(experiment, grid, prior)
    problems.stop_if_any()
    return found
