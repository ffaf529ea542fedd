"""A table of hypotheses where what is drawn is not put back, so that the likelihood changes too."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from math import inf

from bayescli.engine.beliefs.base import Belief, Beliefs, Branches, NoPrediction, Run, Update
from bayescli.engine.beliefs.table import TableBelief
from bayescli.engine.hypotheses import Axis
from bayescli.engine.likelihood import Argument, FamilyLikelihood
from bayescli.engine.mixture import Mixture
from bayescli.engine.numerics.column import Column, ExactColumn
from bayescli.engine.predictive import Predictive
from bayescli.engine.urn import UrnLikelihood
from bayescli.errors import BayesError
from bayescli.families.counts import Hypergeometric
from bayescli.lazy import Array, np
from bayescli.spec.formula import Term
from bayescli.spec.observations import Observation, Observations, Value


class Empty(NoPrediction):
    why = "the urn is empty"

    def __init__(self) -> None:
        super().__init__(
            "the urn is or may be empty, with no next result", "Ask about the hypotheses with bayes update."
        )


class Urns(TableBelief):
    def outcomes_listed(self, experiment: str) -> float:
        return 0

    def update(self, seen: Observations) -> Update:
        found, likelihoods = super().update(seen), dict(self._model.likelihoods)
        if found.posterior is None or found.posterior.listed is None:
            return found
        for name, counts in seen.collapsed().by_experiment().items():
            if name is not None and isinstance(urn := likelihoods.get(name), UrnLikelihood):
                likelihoods[name] = urn.after(counts)
        model = self._model._replace(likelihoods=likelihoods, tables={})
        return found._replace(posterior=Urns(model, found.posterior.listed.probabilities))

    def predictive(self, experiment: str, case: Observations | None = None) -> Predictive:
        urn = self._model.likelihoods.get(experiment)
        if isinstance(urn, UrnLikelihood) and not urn.total[self._probabilities.logs > -inf].any():
            raise Empty
        return super().predictive(experiment)

    def doubts(self, cases: Observations | None = None) -> Iterator[str]:
        yield from super().doubts(cases)
        for urn in (each for each in self._model.likelihoods.values() if isinstance(each, UrnLikelihood)):
            empty = float(np.exp(self._probabilities.logs) @ (urn.total == 0))
            if 0 < empty < 1 - 1e-12:
                yield f"the urn is empty with probability {empty:.4g}, by which the predictive falls short of 1"

    def at(self, case: Mapping[str, Term]) -> Belief:
        found = super().at(case)
        assert isinstance(found, TableBelief)
        likelihoods = found._model.likelihoods | self._model.likelihoods
        return Urns(found._model._replace(likelihoods=likelihoods), self._probabilities)

    def count_ahead(self, result: Observation, trials: int) -> Column | None:
        urn = self._model.likelihoods.get(result.experiment or "")
        if not isinstance(urn, UrnLikelihood):
            return None
        rows = np.flatnonzero(self._probabilities.logs > -inf)
        if (least := int(urn.total[rows].min())) < trials:
            raise BayesError(f"the urn may hold only {least:,} more", "Ask about no more results than that.")
        marked, weights = urn.left[str(result.outcome)][rows], self._probabilities.take(rows)
        exact = isinstance(weights, ExactColumn)
        population, marked_axis = (
            Axis(list(map(Fraction, x.tolist())) if exact else x) for x in (urn.total[rows], marked)
        )
        arguments: dict[str, Argument] = {"population": population, "marked": marked_axis, "draws": Fraction(trials)}
        return Mixture(FamilyLikelihood(urn.experiment, len(rows), [(Hypergeometric, arguments)]), weights).masses(
            range(trials + 1)
        )

    def run(self, seen: Observations) -> Run:
        return Belief.run(self, seen)

    def each_alone(self, parts: Sequence[tuple[Observations, Array]], size: int) -> tuple[Beliefs, Array]:
        return Belief.each_alone(self, parts, size)

    def branch(self, experiment: str, results: Sequence[Value] | Array) -> Branches:
        return Belief.branch(self, experiment, results)
