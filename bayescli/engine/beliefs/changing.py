"""Named hypotheses, of which the true one may change between observations: a hidden Markov model."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from math import fsum, inf

from bayescli.engine.beliefs.base import Belief, Beliefs, Branches, Question, Run, Update
from bayescli.engine.beliefs.table import Model, TableBelief, Tables, model_of
from bayescli.engine.forecast import Forecasts
from bayescli.engine.numerics.column import Column, LogColumn, column_of
from bayescli.engine.numerics.forward import forward
from bayescli.engine.numerics.probability import Log, Probability, times
from bayescli.engine.predictive import Predictive
from bayescli.engine.rules import bayes_table, total_probability
from bayescli.errors import BayesError
from bayescli.families.functions import log_sum
from bayescli.lazy import Array, np
from bayescli.spec.observations import TICK, Observation, Observations, Value
from bayescli.spec.types import NO_RESULT, Spec
from bayescli.spec.vectors import Same

# Up to this many observations are taken one by one, which keeps fractions.
_FEW = 60
_AT_ONCE = 1 << 17
_MOST_AHEAD = 5000


def changing_prior(spec: Spec) -> Changing:
    assert spec.change
    model, prior = model_of(spec)
    into = [column_of(column) for column in zip(*spec.change.transition, strict=True)]
    if spec.change.log_posterior:
        return Changing(model, into, LogColumn(np.array(spec.change.log_posterior)), moves=True)
    return Changing(model, into, prior, moves=False)


class Changing(TableBelief):
    """Its probabilities are about the time of the last observation."""

    def __init__(self, model: Model, into: Sequence[Column], probabilities: Column, moves: bool) -> None:
        """`into` has, for each hypothesis, the chance of changing to it from each. `moves` is whether that is due."""
        super().__init__(model, probabilities)
        self._into = into
        self._moves = moves

    @cached_property
    def ahead(self) -> TableBelief:
        now = self._probabilities
        return TableBelief(
            self._model, column_of([total_probability(now, each) for each in self._into]) if self._moves else now
        )

    def outcomes_listed(self, experiment: str) -> float:
        return 0

    def update(self, seen: Observations) -> Update:
        if len(seen) > _FEW:
            return self._update_with_many(seen)
        belief, moves = self, _moves(seen)
        total: Probability = Fraction(1)
        for row, (experiment, outcome) in enumerate(seen):
            likelihood = self._model.likelihood(experiment, Observations.of([Observation(experiment, outcome)]))
            table = bayes_table(belief.ahead._probabilities, likelihood)
            total = times(total, table.total)
            if table.posterior is None:
                return Update(None, total)
            belief = Changing(self._model, self._into, table.posterior, bool(moves[row]))
        return Update(belief, total, table if len(seen) == 1 else None)

    def drifted(self, seen: Observations) -> Belief:
        size = len(seen)
        blank = Observations(Same(NO_RESULT, size), Same("", size), seen.source, seen.line, None, seen.columns)
        return self.update(blank).posterior or self

    def predictive(self, experiment: str, case: Observations | None = None) -> Predictive:
        return self.ahead.predictive(experiment)

    def describe(self) -> list[str]:
        return [*super().describe(), "changing"]

    def conditionals(self, experiments: Sequence[str], question: Question) -> Mapping[str, Predictive]:
        raise BayesError(
            "a sequence of bins is not worked out where the hypothesis changes", "Count one bin among the next results."
        )

    def count_ahead(self, result: Observation, trials: int) -> Column:
        if trials > _MOST_AHEAD:
            raise BayesError(
                f"where the hypothesis changes, the limit is {_MOST_AHEAD:,} results ahead", "Ask about fewer."
            )
        own = self.predictive(result.experiment or "")
        hit, miss = own.chance(result.outcome).logs[:, None], own.chance_against(result.outcome).logs[:, None]
        # By hypothesis, and by the number of hits so far.
        logs, nothing = own.weights.logs[:, None], np.full((self.size, 1), -inf)
        for _ in range(trials):
            logs = np.logaddexp(np.hstack([logs + miss, nothing]), np.hstack([nothing, logs + hit]))
            logs = log_sum(logs[:, None] + self._log_transition[:, :, None], axis=0)
        return LogColumn(log_sum(logs, axis=0)).normalised()

    def run(self, seen: Observations) -> Run:
        moves, first = _moves(seen), self._probabilities.logs[:, None]
        if not len(seen):
            return Run(_Moments(self._model, self._log_transition, first, np.array([self._moves])), np.zeros(0), self)
        likelihoods, codes = self._model.log_likelihoods(seen)
        logs, log_totals = forward(self.ahead._probabilities.logs, self._log_transition, likelihoods[:, codes], moves)
        last = Changing(self._model, self._into, LogColumn(logs[:, -1].copy()), bool(moves[-1]))
        return Run(
            _Moments(self._model, self._log_transition, np.hstack([first, logs]), np.append(self._moves, moves)),
            log_totals,
            last,
        )

    def branch(self, experiment: str, results: Sequence[Value] | Array) -> Branches:
        return self.ahead.branch(experiment, results)

    def each_alone(self, parts: Sequence[tuple[Observations, Array]], size: int) -> tuple[Beliefs, Array]:
        return self.ahead.each_alone(parts, size)

    def _update_with_many(self, seen: Observations) -> Update:
        belief: Belief = self
        sums, step = [], _AT_ONCE // self.size + 1
        for start in range(0, len(seen), step):
            _, log_totals, belief = belief.run(seen.take(slice(start, start + step)))
            sums.append(float(log_totals.sum()))
            if sums[-1] == -inf:
                return Update(None, Log(-inf))
        return Update(belief, Log(fsum(sums)))

    @property
    def _log_transition(self) -> Array:
        """From each row to each column."""
        return np.array([column.logs for column in self._into]).T


def _moves(seen: Observations) -> Array:
    return seen.columns[TICK] if TICK in seen.columns else np.ones(len(seen), bool)


class _Moments(Tables):
    """They predict from after the transition, where one is due."""

    def __init__(self, model: Model, log_transition: Array, log_posteriors: Array, moves: Array) -> None:
        super().__init__(model, log_posteriors)
        self._log_transition = log_transition
        self._moves = moves

    def probabilities(self, experiment: str, counts: Array | None = None) -> Array:
        return self._ahead.probabilities(experiment, counts)

    def factored(self, experiment: str) -> tuple[Array, Array] | None:
        return self._ahead.factored(experiment)

    def binned(self, experiment: str) -> Forecasts:
        return self._ahead.binned(experiment)

    @cached_property
    def _ahead(self) -> Tables:
        logs = self._log_posteriors
        moved = np.array([log_sum(logs + column[:, None], axis=0) for column in self._log_transition.T])
        return Tables(self._model, np.where(self._moves, moved, logs))
