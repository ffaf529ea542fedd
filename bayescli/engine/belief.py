"""Starting from a spec's prior, and learning from data."""

from bisect import bisect_left
from typing import NamedTuple

from bayescli.engine.conjugate import Conjugate, conjugate_prior
from bayescli.engine.discrete import Discrete, discrete_prior
from bayescli.engine.probability import Probability, ratio
from bayescli.engine.rules import BayesTable
from bayescli.errors import ImpossibleData, quoted
from bayescli.spec.types import Datum, Spec, Tally, tally_of

Belief = Discrete | Conjugate


class Step(NamedTuple):
    """What some data did. `total` is their probability, or density, beforehand."""

    tally: Tally
    before: Belief
    after: Belief
    total: Probability
    table: BayesTable | None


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


def learn(belief: Belief, tally: Tally, first: Belief | None = None) -> Step:
    """`first` is the belief before any data, if that is not `belief`."""
    after, total, table = belief.update(tally)
    if after is None:
        raise ruled_out(_culprit(belief, tally), first or belief)
    return Step(tally, belief, after, total, table)


def ruled_out(datum: Datum, first: Belief) -> RuledOut:
    return RuledOut(datum, first.update(tally_of(datum))[0] is None)


def _culprit(belief: Belief, tally: Tally) -> Datum:
    """The first datum after which no hypothesis is left."""
    data = [Datum(experiment, value) for experiment, counts in tally.items() for value in counts]
    ends = range(1, len(data))
    return data[bisect_left(ends, True, key=lambda end: belief.update(tally_of(*data[:end]))[0] is None)]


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
