"""Scoring a model without predictors: each observation is predicted before it is learned from."""

from collections.abc import Mapping, Sequence
from math import inf
from typing import NamedTuple

from bayescli.engine.beliefs.base import Belief, Beliefs
from bayescli.engine.membership import Membership, rows_by_group
from bayescli.engine.questions.learn import Runner
from bayescli.engine.score_totals import ScoreTotals
from bayescli.engine.scores import Predicted, case_scores, differing_outcomes, laplace_forecasts, laplace_scores
from bayescli.errors import BayesError, quoted
from bayescli.families.counts import Bernoulli
from bayescli.lazy import Array, np
from bayescli.spec.observations import NOTHING, Observation, Observations
from bayescli.spec.types import NO_RESULT, Experiment, Scale
from bayescli.spec.vectors import Vector

_MOST_COUNTS = 20_000
# Above this many outcomes, a row for each of them is slow.
_MANY = 200


class Outcomes(NamedTuple):
    """What all the models are scored on, for one experiment: labels, bins, or a range of counts."""

    labels: Sequence[str]
    scale: Scale | None = None
    counts: range | None = None
    # Whether there are too many counts to list, so that `counts` is only where to start looking.
    open_ended: bool = False

    def positions(self, values: Vector) -> Array:
        """A count that is not listed comes after those that are."""
        if self.scale:
            return self.scale.position(np.asarray(values, float))
        if self.counts:
            at = np.asarray(values, int) - self.counts.start
            return np.where((at >= 0) & (at < len(self.counts)), at, len(self.counts))
        order = {label: i for i, label in enumerate(self.labels)}
        return np.fromiter(map(order.__getitem__, values), int, len(values))


def check_same_outcomes(models: Mapping[str, Mapping[str, Experiment]]) -> None:
    (first, mine), *others = ((name, _described(experiments)) for name, experiments in models.items())
    for name, theirs in others:
        if theirs != mine:
            raise differing_outcomes(first, mine, name, theirs)


def common_outcomes(beliefs: list[Belief]) -> dict[str, Outcomes]:
    return {name: _outcomes(name, beliefs) for name in beliefs[0].experiments}


def _described(experiments: Mapping[str, Experiment]) -> list[str]:
    return sorted(
        str(Observation(name, label))
        for name, each in experiments.items()
        for label in (map(str, each.scale.edges) if each.scale else each.outcomes or [each.kind])
    )


def _outcomes(name: str, beliefs: list[Belief]) -> Outcomes:
    experiment = beliefs[0].experiments[name]
    if experiment.scale or experiment.kind != "counts":
        return Outcomes(experiment.scale.labels if experiment.scale else experiment.outcomes, experiment.scale)
    if experiment.predictors:
        trial = all(getattr(belief.experiments[name].likelihoods[0], "family", None) is Bernoulli for belief in beliefs)
        return Outcomes(["0", "1"], None, range(2)) if trial else Outcomes([], None, range(32), open_ended=True)
    low, high = zip(*(belief.predictive(name).mixture.likelihood.support for belief in beliefs), strict=True)
    if max(high) - min(low) >= _MOST_COUNTS:
        return Outcomes([], None, range(int(min(low)), int(min(low)) + 32), open_ended=True)
    counts = range(int(min(low)), int(max(high)) + 1)
    return Outcomes([str(k) for k in counts], None, counts)


class Prequential:
    def __init__(
        self,
        belief: Belief,
        trained_on: Observations,
        outcomes: dict[str, Outcomes],
        totals: ScoreTotals,
        group: str | None = None,
    ) -> None:
        self._group = group
        self._outcomes = dict(outcomes)
        self._totals = totals
        self._runner = Runner(belief, max((len(each.labels) for each in outcomes.values()), default=1))
        # For the baseline: how often each outcome has happened, and then any other.
        self._seen = {name: np.zeros(len(each.labels) + 1) for name, each in outcomes.items()}
        for name, counts in trained_on.by_experiment().items():
            if name is None:
                raise self._unscorable(counts)
            counts = counts.points_and_ranges()[0]
            if name != NO_RESULT and outcomes[name].labels and not counts.ranged:
                np.add.at(self._seen[name], outcomes[name].positions(counts.outcome), counts.weights)

    @property
    def belief(self) -> Belief:
        return self._runner.belief

    def score(self, seen: Observations) -> None:
        if seen.ranged:
            found = f"{quoted(seen.label(seen.ranged[0]))} is a range, and a score needs the one thing that happened"
            raise BayesError(
                found, "Put censored data in the spec, where they only train it.", seen.place(seen.ranged[0])
            )
        done = 0
        while done < len(seen):
            for batch, run in self._runner.along(seen, done):
                self._add(batch, run.moments, run.log_totals)
                done += len(batch)
            if done < len(seen):
                # The model said this could not happen. That is an infinite log score, and it learns nothing.
                self._add(seen.take([done]), Belief.run(self.belief, seen.take([done])).moments, np.array([-inf]))
                done += 1

    def _add(self, batch: Observations, moments: Beliefs, log_totals: Array) -> None:
        for name, rows in batch.rows_by_experiment().items():
            if name == NO_RESULT:
                continue
            own, at = batch if len(rows) == len(batch) else batch.take(rows), np.array(rows)
            if name is None or (len(self._outcomes[name].labels) < 2 and not self._outcomes[name].open_ended):
                raise self._unscorable(own)
            if self._outcomes[name].scale:
                predicted = Predicted.of(
                    moments.binned(name).take(at), self._outcomes[name].positions(own.outcome), name
                )
            elif len(self.belief.experiments[name].outcomes) > _MANY and (factors := moments.factored(name)):
                outcomes = self._outcomes[name]
                likelihoods, happened = factors[0][self._own_order(name)], outcomes.positions(own.outcome)
                predicted = Predicted(
                    factors[1][:, at], happened, outcomes.labels, name, logs=log_totals[at], likelihoods=likelihoods
                )
                self._runner.expect(1 if len(self._outcomes) == 1 else len(outcomes.labels))
            else:
                predicted = self._listed(name, self._probabilities(moments, name, at), own, log_totals[at])
            baseline = (
                self._baseline(name, predicted.happened) if predicted.complete else np.full((3, len(own)), np.nan)
            )
            groups = None if self._group is None else Membership([self._group], np.zeros(len(own), int))
            self._totals.add(predicted, own.place, baseline, groups)

    def _probabilities(self, moments: Beliefs, name: str, at: Array) -> Array:
        """The forecast before each of these steps. Endless counts are listed until the rest cannot move a score."""
        while counts := self._outcomes[name].counts:
            p = moments.probabilities(name, np.array(counts, float))[:, at]
            rest, at_the_limit = 1 - p.sum(axis=0), len(counts) > _MOST_COUNTS
            spread_thin = at_the_limit & (rest < 0.05) & (rest * p[-1] < 1e-9)
            if not self._outcomes[name].open_ended or np.all((rest < 1e-5) | spread_thin):
                return p
            if at_the_limit:
                raise BayesError(f"there are more than {_MOST_COUNTS:,} counts to score", "Group them with cuts.")
            self._outcomes[name] = self._outcomes[name]._replace(counts=range(counts.start, counts.stop + len(counts)))
            self._runner.expect(2 * len(counts))
        return moments.probabilities(name)[self._own_order(name)][:, at]

    def _own_order(self, name: str) -> Array:
        return Outcomes(self.belief.experiments[name].outcomes).positions(self._outcomes[name].labels)

    def _listed(self, name: str, p: Array, seen: Observations, logs: Array) -> Predicted:
        outcomes = self._outcomes[name]
        happened = outcomes.positions(seen.outcome)
        labels = list(map(str, outcomes.counts)) if outcomes.open_ended and outcomes.counts else outcomes.labels
        complete = not outcomes.open_ended and happened.max() < len(p)
        if not complete:
            p = np.vstack([p, np.where(happened == len(p), np.exp(logs), 0.0)])
        return Predicted(p, happened, labels, name, logs=logs, complete=complete)

    def _baseline(self, name: str, happened: Array) -> Array:
        listed = self._seen[name][:-1]
        if len(listed) > _MANY:
            parts = []
            for part in np.array_split(happened, len(happened) // 200 + 1):
                parts.append(laplace_scores(listed, part))
                np.add.at(listed, part, 1)
            return np.hstack(parts)
        hits = np.arange(len(listed))[:, None] == happened
        before = listed[:, None] + hits.cumsum(axis=1) - hits
        listed += hits.sum(axis=1)
        return case_scores(Predicted(laplace_forecasts(before), happened))

    def _unscorable(self, seen: Observations) -> BayesError:
        first = next(iter(seen))
        if first.experiment is None:
            found = (
                f"{quoted(str(first))} is evidence, known only on a relative scale, so it has no probability to score"
            )
            remedy = "Give each hypothesis a full likelihood row for it."
        elif self.belief.experiments[first.experiment].kind == "measurements":
            found = "a measurement has a density, and scores need probabilities"
            remedy = "Cut it into two or more bins, with levels or cuts."
        else:
            found, remedy = "with only one outcome there is nothing to score", "List the other outcomes."
        return BayesError(found, remedy, seen.place(0))


class ByGroup:
    """The same, where each group has a belief of its own."""

    def __init__(
        self, belief: Belief, trained_on: Observations, outcomes: dict[str, Outcomes], totals: ScoreTotals
    ) -> None:
        self.belief, self._outcomes, self._totals = belief, outcomes, totals
        self._trained_on = dict(rows_by_group(trained_on))
        self._scorers: dict[str, Prequential] = {}

    def score(self, seen: Observations) -> None:
        assert self.belief.grouping
        for name, own in rows_by_group(seen):
            if name not in self._scorers:
                belief, earlier = self.belief.grouping.new, self._trained_on.get(name, NOTHING)
                belief = (belief.update(earlier).posterior or belief) if len(earlier) else belief
                self._scorers[name] = Prequential(belief, earlier, self._outcomes, self._totals, name)
            self._scorers[name].score(own)
