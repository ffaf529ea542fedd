"""Parts that several results share."""

from collections.abc import Mapping, Sequence
from math import exp, inf
from typing import Any, NamedTuple

from bayescli.engine.numerics.column import Column
from bayescli.engine.numerics.probability import Number, Probability

DIRICHLET = "dirichlet"


class Hyperparameters(NamedTuple):
    """A distribution in closed form. A Dirichlet's values are its counts, by outcome."""

    family: str
    # Numbers; or for many beliefs at once, an array of each.
    values: Mapping[str, Any]

    @property
    def change_by_adding(self) -> bool:
        """A normal's mean and sd are averaged instead."""
        return self.family in ("beta", "gamma", DIRICHLET)

    @property
    def is_dirichlet(self) -> bool:
        return self.family == DIRICHLET


class ClosedForm(NamedTuple):
    parameter: str
    # How an observation changes the hyperparameters, in words.
    rule: str
    predictive: Hyperparameters
    # Of one measurement, under a normal likelihood; and whether the prior was flat.
    known_sd: Any = None
    from_flat: bool = False
    # Of a normal: the precision, and the precision times the mean.
    state: Sequence[Any] = ()


class Coefficient(NamedTuple):
    name: str
    estimate: float
    interval: tuple[float, float]
    # Whether it is the logarithm of an odds or rate ratio.
    has_ratio: bool = False

    @property
    def ratios(self) -> tuple[float, ...] | None:
        """Of the estimate, and of the two ends."""
        return tuple(exp(x) if x < 700 else inf for x in (self.estimate, *self.interval)) if self.has_ratio else None


class Excerpt(NamedTuple):
    """The most probable rows of some columns over the hypotheses."""

    labels: Sequence[str]
    columns: Mapping[str, Column]
    omitted: int
    # What those left out add up to, in the columns that have a sum.
    rest: Mapping[str, Probability]
    of_grid: bool = False
    # Whether each row is a range of a grid's values, and its likelihood an average over them.
    banded: bool = False

    def cells(self, key: str) -> list[Probability]:
        return [self.columns[key][i] for i in range(len(self.labels))]


class Omitted(NamedTuple):
    hypotheses: int
    # What they hold together: a probability, or in a stream one for each line.
    posterior: object


class Summand(NamedTuple):
    hypothesis: str
    likelihood: Probability
    weight: Probability


class Sum(NamedTuple):
    """The law of total probability for one event: its largest terms, and the others together."""

    event: str
    terms: Sequence[Summand]
    others: int
    rest: Probability
    total: Probability


class Share(NamedTuple):
    """An outcome's probability under a Dirichlet: its count, out of them all."""

    event: str
    count_for: Number
    count_of_all: Number
    probability: Probability


class Branch(NamedTuple):
    label: str
    # Given the branch before it, and of the whole path.
    probability: Probability
    joint: Number | None = None
    branches: "Sequence[Branch]" = ()


class ProbabilityTree(NamedTuple):
    # None where the leaves are pieces of evidence.
    experiment: str | None
    branches: Sequence[Branch]
