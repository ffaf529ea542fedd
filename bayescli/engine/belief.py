"""Starting from a spec's prior, and learning from data."""

from bisect import bisect_left
from collections.abc import Collection, Mapping
from typing import NamedTuple

from bayescli.engine.conjugate import Conjugate, conjugate_prior
from bayescli.engine.discrete import Discrete, discrete_prior
from bayescli.engine.likelihood import FamilyLikelihood
from bayescli.engine.probability import Probability, log_of, ratio
from bayescli.engine.rules import BayesTable
from bayescli.errors import ImpossibleData, quoted
from bayescli.spec.observed import Datum, Tally, size_of, tally_of
from bayescli.spec.types import Experiment, Spec

Belief = Discrete | Conjugate
SCALES = ("probability", "density", "relative")


class Step(NamedTuple):
    """What some data did. `total` is their probability, or density, beforehand."""

    tally: Tally
    before: Belief
    after: Belief
    total: Probability
    table: BayesTable | None

    @property
    def scale(self) -> str:
        return scale_of(self.before.experiments, self.tally)


class RuledOut(ImpossibleData):
    def __init__(self, datum: Datum, from_the_start: bool) -> None:
        allowed = "no hypothesis allows" if from_the_start else "no hypothesis left by the other data allows"
        super().__init__(
            f"{allowed} the datum {quoted(str(datum))}: its probability is 0",
            "Check the datum, or give it some probability under a hypothesis whose prior is above 0.",
        )
        self.datum = datum


def prior_of(spec: Spec) -> Belief:
    return conjugate_prior(spec) if spec.continuous else discrete_prior(spec)


class Learner:
    """A spec's belief as data arrive. Steps are handed back, not kept."""

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.prior = self.belief = prior_of(spec)
        self.observations = 0
        self.log_evidence = 0.0
        self.scale = "probability"

    def learn(self, tally: Tally) -> Step:
        after, total, table = self.belief.update(tally)
        if after is None:
            raise ruled_out(_culprit(self.belief, tally), self.prior)
        step = Step(tally, self.belief, after, total, table)
        self.belief = after
        self.observations += size_of(tally)
        self.log_evidence += log_of(total)
        self.scale = max(self.scale, step.scale, key=SCALES.index)
        return step


def scale_of(experiments: Mapping[str, Experiment], names: Collection[str | None]) -> str:
    """What kind of number the likelihood of data from these experiments is."""
    if None in names:
        return "relative"
    return "density" if any(experiments[name or ""].kind == "measurements" for name in names) else "probability"


def ruled_out(datum: Datum, first: Belief) -> RuledOut:
    return RuledOut(datum, first.update(tally_of(datum))[0] is None)


def _culprit(belief: Belief, tally: Tally) -> Datum:
    """The first datum after which no hypothesis is left."""
    data = [Datum(experiment, value) for experiment, counts in tally.items() for value in counts]
    ends = range(1, len(data))
    return data[bisect_left(ends, True, key=lambda end: belief.update(tally_of(*data[:end]))[0] is None)]


def count_support(belief: Belief, experiment: str) -> tuple[float, float]:
    model = (belief.predictive(experiment) if isinstance(belief, Conjugate) else belief).model
    likelihood = model.likelihoods[experiment]
    assert isinstance(likelihood, FamilyLikelihood)
    return likelihood.support


class Odds(NamedTuple):
    prior: Probability
    bayes_factor: Probability
    posterior: Probability


def odds(before: Discrete, after: Discrete, hypothesis: int) -> Odds:
    """Of one hypothesis against all the rest."""
    prior, posterior = (
        ratio(each.probabilities[hypothesis], each.probabilities.without([hypothesis]).total())
        for each in (before, after)
    )
    return Odds(prior, ratio(posterior, prior), posterior)
