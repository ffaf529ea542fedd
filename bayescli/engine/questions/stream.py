"""An update as a line for each observation, worked out many lines at a time."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from bayescli.engine.beliefs.base import Belief, Beliefs, Listed, OneByOne
from bayescli.engine.forecast import UNLISTED
from bayescli.engine.numerics.column import LogColumn
from bayescli.engine.questions.formulas import Query
from bayescli.engine.questions.learn import Learner, RuledOut, Runner, total_is
from bayescli.engine.questions.queries import chance
from bayescli.errors import Note
from bayescli.families.functions import log_sum
from bayescli.lazy import Array, np
from bayescli.results.parts import Omitted
from bayescli.results.stream import Across, Each, Lines
from bayescli.results.view import View
from bayescli.spec.formula import Formula
from bayescli.spec.observations import Between, Observations
from bayescli.spec.types import Spec

_LISTED = 4096


class Stream:
    def __init__(self, learner: Learner, claims: Sequence[Query], view: View, note: Note) -> None:
        self._claims = claims
        self._learner = learner
        self._view = view
        self._note = note
        prior = learner.prior
        self._experiments = prior.experiments
        # Lines say what kind of number their total is, unless it can only be a probability.
        has_evidence = isinstance(learner.spec, Spec) and bool(learner.spec.evidence)
        self._says_total = has_evidence or total_is(prior.experiments, prior.experiments) != "probability"
        self._labels: list[str] = []
        self._listed: dict[str, int] = {}
        widths = (len(e.scale.edges) if e.scale else len(e.outcomes) or 100 for e in prior.experiments.values())
        self._runner = Runner(prior, sum(widths))

    def together(self, seen: Observations) -> Lines:
        """One line for them all."""
        learned = self._learner.learn(seen)
        kind = Each([learned.total_is]) if self._says_total else None
        head = Each([self._learner.observations]), Each([str(seen)]), kind, Each([float(learned.total)])
        after = learned.after.at(self._view.case) if self._view.case else learned.after
        if not learned.after.proper:
            unknown = {each.text: Each([None]) for each in self._claims}
            return Lines(*head, None, None, {}, dict.fromkeys(self._experiments), {}, unknown)
        queries = {each.text: Each([float(chance(learned.after, each.term))]) for each in self._claims}
        return self._lines(*head, OneByOne([after]), slice(None), queries)

    def each(self, seen: Observations) -> Iterator[Lines]:
        """The lines before an impossible observation, and then its error."""
        learner, runner, done = self._learner, self._runner, 0
        # The quick ways are for plain outcomes.
        one_by_one = seen.has_predictors or seen.distinct[0].ranged
        while done < len(seen) and (one_by_one or not learner.belief.proper):
            yield self.together(seen.take([done]))
            done += 1
        runner.belief = learner.belief
        for batch, run in runner.along(seen, done):
            distinct, codes = batch.distinct
            codes = np.asarray(codes)
            n = Each(
                learner.observations
                + (np.arange(1, len(batch) + 1) if batch.weight is None else np.cumsum(batch.weight))
            )
            kinds = [
                "probability" if isinstance(row.outcome, Between) else total_is(self._experiments, [row.experiment])
                for row in distinct
            ]
            head = n, Each(list(map(str, distinct)), codes), Each(kinds, codes) if self._says_total else None
            queries = self._queries(learner.belief, batch, run.moments)
            yield self._lines(*head, Each(np.exp(run.log_totals)), run.moments, slice(1, None), queries)
            learner.count(batch)
            learner.belief, learner.observations, done = run.last, learner.observations + batch.total, done + len(batch)
        if done < len(seen):
            raise RuledOut(seen, done, learner.prior)

    def _queries(self, before: Belief, batch: Observations, moments: Beliefs) -> dict[str, Each]:
        found, one_by_one = {}, None
        for text, term, _ in self._claims:
            if not isinstance(term, Formula) or not term.names:
                found[text] = Each([float(chance(before, term))] * len(batch))
                continue
            chances = moments.probability(term)
            if chances is None:
                one_by_one = one_by_one or Belief.run(before, batch).moments
                chances = one_by_one.probability(term)
            assert chances is not None
            found[text] = Each(chances[1:])
        return found

    def _lines(
        self,
        n: Each,
        datum: Each,
        kind: Each | None,
        total: Each,
        moments: Beliefs,
        lines: slice,
        queries: dict[str, Each],
    ) -> Lines:
        listed = self._learner.prior.listed
        posterior, omitted = None, None
        if listed:
            logs = moments.log_posteriors()
            assert logs is not None
            posterior, omitted = self._posterior(listed, logs[:, lines])
        hyperparameters = {
            name: own._replace(values={key: Each(values[lines]) for key, values in own.values.items()})
            for name, own in moments.hyperparameters().items()
        }
        predictive: dict[str, Each | Across | None] = {}
        leakage = {}
        for name, experiment in self._experiments.items():
            if experiment.predictors and not self._view.case:
                predictive[name] = None
            elif experiment.scale:
                forecasts = moments.binned(name).take(lines)
                leaked = forecasts.leaked()
                leakage[name] = Across(leaked._fields, np.array(leaked))
                predictive[name] = Across(experiment.scale.labels, forecasts.issued().probabilities())
            elif experiment.kind == "labels":
                predictive[name] = Across(experiment.outcomes, moments.probabilities(name)[:, lines])
            else:
                predictive[name] = self._counts(moments, name, lines) if experiment.kind == "counts" else None
        return Lines(n, datum, kind, total, posterior, omitted, hyperparameters, predictive, leakage, queries)

    def _posterior(self, listed: Listed, logs: Array) -> tuple[Each | Across, Omitted | None]:
        hypotheses = listed.hypotheses
        most = self._view.most(hypotheses.size)
        if most == hypotheses.size:
            self._labels = self._labels or list(map(hypotheses.label, range(most)))
            return Across(self._labels, np.exp(logs)), None
        kept, left = [], []
        for column in logs.T:
            rows = LogColumn(column).largest(most)
            kept.append(dict(zip(map(hypotheses.label, rows), np.exp(column[rows]).tolist(), strict=True)))
            left.append(float(np.exp(log_sum(np.delete(column, rows)))))
        return Each(kept), Omitted(hypotheses.size - most, Each(left))

    def _counts(self, moments: Beliefs, name: str, lines: slice) -> Each | Across:
        belief = self._learner.belief
        low, high = (
            (belief.at(self._view.case) if self._view.case else belief).predictive(name).mixture.likelihood.support
        )
        bounded = high - low < _LISTED
        size = int(high - low + 1) if bounded else self._listed.get(name, 32)
        while True:
            p = moments.probabilities(name, low + np.arange(size, dtype=float))[:, lines]
            enough = 1 - p.cumsum(axis=0) < UNLISTED
            if bounded or size == _LISTED or enough[-1].all():
                break
            size *= 2
        labels = [str(int(low) + i) for i in range(size)]
        if bounded:
            return Across(labels, p)
        ends = np.where(enough[-1], enough.argmax(axis=0) + 1, 0)
        # The next lines will need about as many as the last, or half as many if it had room to spare.
        self._listed[name] = size // 2 if size > 32 and 0 < ends[-1] < size // 2 else size
        if not ends.all():
            self._note(f"a line's predictive is null where {_LISTED:,} counts do not hold it; cuts would group them")
        columns = zip(p.T, ends.tolist(), strict=True)
        return Each([dict(zip(labels, column[:end].tolist(), strict=False)) or None for column, end in columns])
