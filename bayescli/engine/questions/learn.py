"""Starting from a spec's prior, and learning from observations."""

from bisect import bisect_left
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from bayescli.engine.beliefs.base import Belief, Run
from bayescli.engine.beliefs.kinds import prior_of
from bayescli.engine.likelihood import BATCH
from bayescli.engine.numerics.probability import Probability, log_of
from bayescli.engine.questions.misfit import misfit_of
from bayescli.engine.rules import BayesTable
from bayescli.errors import BayesError, ImpossibleData, Note, counted, quoted
from bayescli.lazy import np
from bayescli.results.update import TOTALS, Misfit
from bayescli.spec.observations import Observations, joined, tallied
from bayescli.spec.types import EVIDENCE, NO_RESULT, Experiment, ExperimentName, RegressionSpec, Spec


class Learned(NamedTuple):
    """What some observations did. `total` is their probability, or density, beforehand."""

    seen: Observations
    before: Belief
    after: Belief
    total: Probability
    table: BayesTable | None

    @property
    def total_is(self) -> str:
        if len(self.seen.ranged) == len(self.seen):
            return "probability"
        return total_is(self.before.experiments, self.seen.by_experiment())


class RuledOut(ImpossibleData):
    def __init__(self, seen: Observations, row: int, prior: Belief) -> None:
        one = seen.take([row])
        alone = Observations.of(list(one)).with_columns(one.columns)
        left = " left by the other data" if prior.update(alone).posterior else ""
        super().__init__(
            f"no hypothesis{left} allows the datum {quoted(str(alone))}: its probability is 0",
            "Check the datum, or give it some probability under a hypothesis whose prior is above 0.",
            seen.place(row),
        )


class Learner:
    """A spec's belief as observations arrive. What each lot did is handed back, not kept."""

    def __init__(self, spec: Spec | RegressionSpec) -> None:
        self.spec = spec
        self.prior = self.belief = prior_of(spec)
        saved = spec.change if isinstance(spec, Spec) else None
        self.observations = saved.observations if saved else 0
        self.log_evidence = saved.log_evidence if saved else 0.0
        # How many of them were ranges.
        self.censored = 0
        self.total_is = TOTALS[0]
        # The results that the hypotheses can be checked against.
        self._counted: list[Observations] = []

    def learn(self, seen: Observations) -> Learned:
        with placed(seen.origin):
            after, total, table = self.belief.update(seen)
        if after is None:
            raise RuledOut(seen, _first_impossible(self.belief, seen), self.prior)
        learned = Learned(seen, self.belief, after, total, table)
        self.belief = after
        self.observations += seen.total
        self.censored += seen.take(seen.ranged).total if seen.ranged else 0
        self.count(seen)
        self.log_evidence += log_of(total)
        self.total_is = max(self.total_is, learned.total_is, key=TOTALS.index)
        return learned

    def count(self, seen: Observations) -> None:
        if not self.prior.listed or seen.columns:
            return
        experiments = self.prior.experiments
        parts = (own for name, own in seen.by_experiment().items() if name in experiments)
        more = [own.collapsed() for own in parts if experiments[own.experiment[0]].kind != "measurements"]
        self._counted = [*self._counted, *more] if len(self._counted) < 100 else [tallied([*self._counted, *more])]

    def _misfit(self) -> Misfit | None:
        seen = tallied(self._counted)
        # Where some are ranges, those that are not are no fair sample.
        whole = joined(own for own in seen.by_experiment().values() if not own.ranged)
        return misfit_of(self.prior, whole, self.belief if whole.total == self.observations else None)

    def note_doubts(self, note: Note) -> Misfit | None:
        """Once the data are in. It gives the misfit that it noted, if any."""
        if misfit := self._misfit():
            note(
                "no hypothesis explains the proportions in these data, so do not trust the posterior or the predictions"
            )
        if self.censored:
            verb = "was" if self.censored == 1 else "were"
            note(f"{self.censored:,} of {counted(self.observations, 'observation')} {verb} censored")
        for doubt in self.belief.doubts() if self.observations or self.belief.tolerance > 1e-3 else ():
            note(doubt)
        return misfit


class Runner:
    """Takes a belief along many observations, in batches that suit the processor's cache."""

    def __init__(self, belief: Belief, width: int = 1) -> None:
        self.belief = belief
        self._size = 16
        self.expect(width)

    def expect(self, width: int) -> None:
        """`width` is how many numbers the caller will work out for each step."""
        self._most = min(max(2 * BATCH // (self.belief.size + width), 1), 8192)
        self._size = min(self._size, self._most)

    def along(self, seen: Observations, start: int = 0) -> Iterator[tuple[Observations, Run]]:
        """Each batch with its run, from this row up to the first that is impossible."""
        while start < len(seen):
            batch = seen.take(slice(start, start + self._size))
            with placed(batch.place(0)):
                run = self._run(batch)
            impossible = np.flatnonzero(~(run.log_totals > -np.inf))
            if len(impossible):
                batch = batch.take(slice(0, int(impossible[0])))
                run = self._run(batch)
            # Work past an impossible observation is wasted, so start small again in case there are many.
            self._size = 1 if len(impossible) else min(4 * self._size, self._most)
            if len(batch):
                self.belief = run.last
                yield batch, run
            if len(impossible):
                return
            start += len(batch)

    def _run(self, batch: Observations) -> Run:
        """The quick ways are for plain outcomes."""
        return Belief.run(self.belief, batch) if batch.has_predictors else self.belief.run(batch)


@contextmanager
def placed(place: str) -> Iterator[None]:
    """Gives an error the place of the data that caused it."""
    try:
        yield
    except BayesError as error:
        raise error.at(place) from None


def total_is(experiments: Mapping[str, Experiment], names: Collection[ExperimentName]) -> str:
    """What kind of number the likelihood of results of these experiments is."""
    if EVIDENCE in names:
        return "relative"
    return (
        "density"
        if any(experiments[name or ""].kind == "measurements" for name in names if name != NO_RESULT)
        else "probability"
    )


def _first_impossible(belief: Belief, seen: Observations) -> int:
    """The first row after which no hypothesis is left."""

    def impossible(rows: int) -> bool:
        return belief.update(seen.take(slice(0, rows))).posterior is None

    return bisect_left(range(1, len(seen)), True, key=impossible)
