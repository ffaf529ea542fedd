"""What `update` answers for a spec without predictors."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from bayescli.engine.forecast import Forecast
from bayescli.engine.marginal import Bin, Marginal, Quantity
from bayescli.engine.numerics.column import Column, column_of
from bayescli.engine.numerics.probability import Number, Probability
from bayescli.engine.predictive import Predictive
from bayescli.engine.summary import Summary
from bayescli.lazy import Array
from bayescli.results.mathematics import Expression
from bayescli.results.parts import ClosedForm, Excerpt, Hyperparameters, ProbabilityTree, Share, Sum, Summand
from bayescli.results.view import View
from bayescli.spec.formula import Term
from bayescli.spec.observations import Observation
from bayescli.spec.types import Experiment, Hypothesis

# What a total can be, from the most to the least meaningful. JSON calls this its scale.
TOTALS = ("probability", "density", "relative")


class Outlook(NamedTuple):
    """An experiment's next result."""

    experiment: Experiment
    forecast: Forecast | None
    summary: Summary | None = None
    # For explaining: a sum for each of the likeliest outcomes where hypotheses are listed, else any closed form.
    sums: Sequence[Sum] | None = None
    closed_form: ClosedForm | None = None
    shares: Sequence[Share] = ()
    # Why there is no prediction, if there is none.
    absent: str = ""


class Moment(NamedTuple):
    """Where the belief stood after so many observations."""

    observations: int
    outlooks: Mapping[str, Outlook]
    hyperparameters: Mapping[str, Hyperparameters]


class Odds(NamedTuple):
    """Of a claim, such as that one hypothesis is true."""

    hypothesis: str
    prior: Probability
    bayes_factor: Probability
    posterior: Probability


class BayesRule(NamedTuple):
    total: Sum
    posteriors: Sequence[tuple[Summand, Probability]]


class Step(NamedTuple):
    name: str
    size: int
    lone: Observation | None
    before: Moment
    after: Moment
    total: Probability
    total_is: str
    table: Excerpt | None
    # For each parameter in closed form that moved, what was added to each hyperparameter, if they change by adding.
    added: Mapping[str, Mapping[str, Number]]
    odds: Odds | None
    # For explaining: the one where hypotheses are listed, and the other where they are not.
    rule: BayesRule | None = None
    # By the rule that they follow, in words.
    closed_forms: Sequence[tuple[str, Sequence[Sequence[Expression]]]] = ()
    # The parameters that the total was integrated over; and those of each hypothesis.
    integrated: Sequence[str] = ()
    averaged: Mapping[str, Sequence[str]] = {}
    # Of a few different observations, how often each came.
    tally: Mapping[str, int] = {}
    # Whether its likelihoods are numbers that the spec states.
    stated: bool = False


class Course(NamedTuple):
    """How belief moved: a few hypotheses' probabilities, or else a few quantities' summaries, at each moment."""

    observations: Sequence[int]
    # What came just before each moment.
    names: Sequence[str]
    probabilities: Mapping[str, Sequence[Probability]]
    summaries: Mapping[str, Sequence[Summary]]


class Claim(NamedTuple):
    probability: Probability
    # None where the prior gives no answer.
    prior: Probability | None
    bayes_factor: Probability | None
    # That its two sides are equal, where that can be above 0.
    boundary: Probability | None


class Misfit(NamedTuple):
    """The hypothesis that fits best, and the outcome that it misses most."""

    hypothesis: str
    outcome: str
    observed: int
    of: int
    expected: float


class Summaries(NamedTuple):
    quantities: Mapping[Quantity, Summary]
    hyperparameters: Mapping[str, Hyperparameters]


class Likelihoods(NamedTuple):
    experiment: str
    hypotheses: Sequence[str]
    prior: Column
    by_outcome: Mapping[str, Column]
    # Whether no hypothesis or outcome is left out.
    whole: bool


class TwoWay(NamedTuple):
    """The probability of each pair of values, or of ranges, of two parameters."""

    names: tuple[str, str]
    rows: Sequence[str]
    columns: Sequence[str]
    cells: Sequence[Sequence[Probability]]

    def totals(self) -> tuple[list[Probability], list[Probability]]:
        return [column_of(row).total() for row in self.cells], [
            column_of(each).total() for each in zip(*self.cells, strict=True)
        ]


class JointDensity(NamedTuple):
    """Of two parameters, on any scale, with a row for each value of the second."""

    names: tuple[str, str]
    x: Array
    y: Array
    heights: Array
    listed: bool


class Drawing(NamedTuple):
    """For a figure. The inner mappings have the prior, and the posterior if anything was observed."""

    hypotheses: Excerpt | None
    marginals: Mapping[str, Mapping[str, Marginal]]
    predictives: Mapping[str, Mapping[str, Predictive]]
    course: Course | None
    # Quantities of one kind, which share an axis.
    comparable: Sequence[str] = ()
    joint: JointDensity | None = None
    # For a quantity, a claim about it alone, under its text.
    claims: Mapping[str, tuple[str, Term]] = {}
    # Whether the densities are accurate enough for their ratio to show the likelihood.
    smooth: bool = True


class Opening(NamedTuple):
    """What is known before any data."""

    view: View
    title: str
    description: str
    hypotheses: Sequence[Hypothesis]
    trees: Sequence[ProbabilityTree]
    prior: Moment
    # For a worksheet, or on request: the parameters and the likelihood as the spec states them.
    model: Sequence[str] = ()
    likelihoods: Sequence[Likelihoods] = ()


class Updated(NamedTuple):
    opening: Opening
    steps: Sequence[Step]
    posterior: Moment
    log_evidence: float
    total_is: str
    # The prior and the posterior.
    hypotheses: Excerpt | None
    summaries: Mapping[Quantity, Summary]
    # By hypothesis, of the parameters that it has.
    given: Mapping[str, Summaries]
    queries: Mapping[str, Claim]
    odds: Odds | None
    trees: Sequence[ProbabilityTree] = ()
    course: Course | None = None
    histograms: Mapping[str, Sequence[Bin]] = {}
    drawing: Drawing | None = None
    # How many observations were ranges.
    censored: int = 0
    misfit: Misfit | None = None
    two_way: TwoWay | None = None

    @property
    def view(self) -> View:
        return self.opening.view
