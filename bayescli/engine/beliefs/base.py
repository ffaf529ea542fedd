"""What every kind of belief provides. A belief never changes: learning gives a new one."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from math import inf, nan
from typing import TYPE_CHECKING, NamedTuple

from bayescli.engine.forecast import Forecast, Forecasts
from bayescli.engine.hypotheses import Hypotheses
from bayescli.engine.marginal import Marginal, Quantity
from bayescli.engine.numerics.column import Column
from bayescli.engine.numerics.probability import Probability, log_of
from bayescli.engine.predictive import Known, Predictive
from bayescli.engine.rules import BayesTable, log_bayes
from bayescli.engine.standings import Contrasts, Standings
from bayescli.engine.summary import IntervalKind, Summary
from bayescli.errors import BayesError, Progress, listed, quoted
from bayescli.lazy import Array, Positions, np
from bayescli.results.parts import ClosedForm, Coefficient, Hyperparameters
from bayescli.spec.formula import Formula, Term
from bayescli.spec.observations import Observation, Observations, Value, joined
from bayescli.spec.types import Experiment
from bayescli.spec.vectors import as_list

if TYPE_CHECKING:
    from bayescli.engine.scores import Predicted

# Given each experiment's likelihood at some trial hypotheses, rows of logarithms whose averages will be wanted.
Question = Callable[[Mapping[str, Predictive]], Array]


class NoPrediction(BayesError):
    """`why` is a few words, for where a prediction only accompanies the answer."""

    why = ""


class NoCase(NoPrediction):
    why = "it depends on the predictors"

    def __init__(self, experiment: Experiment) -> None:
        example = ",".join(f"{name}=..." for name in experiment.predictors)
        super().__init__(f"the next result depends on {listed(experiment.predictors)}", f"Give a case: {example}.")


class Improper(NoPrediction):
    why = "the belief is improper"

    def __init__(self, names: Sequence[str], place: str) -> None:
        super().__init__(
            f"the belief about {listed(map(quoted, names))} is still improper: it cannot be made to add up to 1",
            "Give more data, or a proper prior such as normal(0, 100).",
            place,
        )


class Update(NamedTuple):
    # None if the observations are impossible.
    posterior: "Belief | None"
    # Their probability or density beforehand; NaN if the belief was improper.
    total: Probability
    table: BayesTable | None = None


class Listed(NamedTuple):
    """Hypotheses that can be named one by one."""

    hypotheses: Hypotheses
    probabilities: Column
    evidence: Mapping[str, Column]


class CaseForecasts(NamedTuple):
    # None where there are no levels or cuts.
    forecasts: Forecasts | None
    # The density that they were cut from, if there is one.
    distribution: Known | None = None
    # How far out a sampled probability may be.
    tolerance: float | None = None
    # Where the outcome is a number: its summaries, each with a value for every case.
    summaries: Callable[[IntervalKind], dict[str, Array]] | None = None
    # Where it is a count that is not cut: one case's likely counts, unless they are too many.
    listing: Callable[[int], Forecast | None] | None = None


class Truth(NamedTuple):
    """A named hypothesis, if there are any, and a value for each unknown quantity."""

    hypothesis: str | None = None
    parameters: Mapping[str, Fraction | float] = {}


class Run(NamedTuple):
    """Along some observations in order. Nothing after an impossible one has a meaning."""

    # Before the first observation, and after each.
    moments: "Beliefs"
    log_totals: Array
    last: "Belief"


class Branches(NamedTuple):
    """For each of the results that one experiment could have next."""

    after: "Beliefs"
    log_totals: Array
    # How far the result would move the belief: the Kullback-Leibler divergence, in nats.
    divergence: Array


class Grouping(ABC):
    """Groups, in the order they first came. Those with the same data share one belief, and so share the work."""

    names: Sequence[str]
    observations: Sequence[int]
    # Each one's data alone, as a rate or a mean.
    raw: Array
    # Which of the beliefs is each one's.
    which: Array
    beliefs: "Sequence[Belief]"
    # About a group that has not been seen.
    new: "Belief"
    pooled = False

    @abstractmethod
    def own_quantities(self) -> list[Quantity]:
        """Those that each has of its own."""

    @abstractmethod
    def summaries(self, quantity: Term, kind: IntervalKind) -> Sequence[Summary | None]:
        """For each belief; None where it is improper."""

    @abstractmethod
    def new_summary(self, quantity: Term, kind: IntervalKind) -> Summary: ...

    @abstractmethod
    def standings(self, quantity: Term) -> Standings | None: ...

    def remarks(self) -> Iterator[str]:
        """On the accuracy of what it has been asked so far."""
        return iter(())

    @abstractmethod
    def contrasts(self, quantity: Term, against: int, kind: IntervalKind) -> Contrasts:
        """With the group whose belief is at this position."""


class Belief(ABC):
    """A new kind writes the abstract methods. The others have defaults: slow loops, or having nothing to say."""

    experiments: Mapping[str, Experiment]
    # About how many numbers describe it, for sizing work.
    size = 1
    # Whether those numbers are fractions.
    exact = False
    listed: Listed | None = None
    # Where listed hypotheses have parameters, the belief that each would leave if it were true.
    given: Mapping[str, "Belief"] = {}
    # Where there are groups. Then its own quantities are the shared ones, and only a group has a next result.
    grouping: Grouping | None = None
    # An improper belief can only be updated. Anything else raises `Improper`.
    proper = True
    # How far out its probabilities may be, if they come from a numerical integral.
    tolerance = 0.0

    @abstractmethod
    def update(self, seen: Observations) -> Update:
        """Bayes' rule."""

    @abstractmethod
    def predictive(self, experiment: str, case: Observations | None = None) -> Predictive:
        """The law of total probability. `case` is one row, whose columns are the predictors."""

    @abstractmethod
    def describe(self) -> list[str]:
        """A few words for `bayes check`."""

    def at(self, case: Mapping[str, Term]) -> "Belief":
        """The same belief, about results whose predictors have these values."""
        return self

    @property
    def ahead(self) -> "Belief":
        """At the time of the next result, which differs only if the hypothesis changes."""
        return self

    def each_alone(self, parts: Sequence[tuple[Observations, Array]], size: int) -> tuple["Beliefs", Array]:
        """After each of so many cases, and their log totals. Each part comes with the case that each row is of."""
        seen, case = joined([own for own, _ in parts]), np.concatenate([np.zeros(0, int), *(own for _, own in parts)])
        codes: list[list[int]] = [[] for _ in range(size)]
        distinct, rows = seen.distinct
        for at, row in zip(case.tolist(), as_list(rows), strict=True):
            codes[at].append(row)
        order = {own: i for i, own in enumerate(dict.fromkeys(map(tuple, codes)))}
        updates = [self.update(distinct.take(list(own))) if own else Update(self, Fraction(1)) for own in order]
        which = np.array([order[tuple(own)] for own in codes])
        log_totals = np.array([log_of(each.total) for each in updates])
        return OneByOne([each.posterior or self for each in updates], which), log_totals[which]

    def conditionals(self, experiments: Sequence[str], question: Question) -> Mapping[str, Predictive]:
        """The predictives over one list of hypotheses, given each of which all further results are independent.

        Where the unknowns are continuous, the hypotheses are points that suit the question.
        """
        if self.listed is None:
            raise BayesError("this model cannot look past the next result", "Ask for the next result alone.")
        return {name: self.predictive(name) for name in experiments}

    def unrelated(self, experiments: Sequence[str]) -> list[list[str]]:
        """These experiments in groups, of which none says anything about another."""
        return [list(experiments)]

    def drifted(self, seen: Observations) -> "Belief":
        """As it would be after the time that these took, had none of their results been seen."""
        return self

    def count_ahead(self, result: Observation, trials: int) -> Column | None:
        """How many of the next results will be this one, if that has a closed form."""
        return None

    def quantities(self) -> list[Quantity]:
        return []

    def marginal(self, quantity: Term) -> Marginal:
        """Of one of its quantities, or of a formula of them."""
        raise KeyError(quantity)

    def probability(self, claim: Formula) -> Probability:
        """Of a formula of its quantities and, as `hypothesis_term` writes them, its listed hypotheses."""
        raise KeyError(claim)

    def joint_log_density(self, values: Mapping[str, Array]) -> Array:
        """Of all its quantities, which are continuous, up to a constant. Here they are independent."""
        return np.asarray(
            sum(self.marginal(each.term).log_density(values[str(each)].ravel()) for each in self.quantities())
        ).reshape(next(iter(values.values())).shape)

    def draw(self, random: "np.random.Generator") -> Truth:
        """One way that things may be."""
        raise BayesError("this model cannot be simulated from", "Try another spec.")

    def hyperparameters(self) -> dict[str, Hyperparameters]:
        """By parameter, where its distribution has a closed form."""
        return {}

    def closed_form(self, experiment: str) -> ClosedForm | None:
        """How this experiment is predicted and learned from, for explaining."""
        return None

    def outcomes_listed(self, experiment: str) -> float:
        """How many there are, if each listed hypothesis gives each a fixed probability. Otherwise 0."""
        return 0

    def doubts(self, cases: Observations | None = None) -> Iterator[str]:
        """Reasons to distrust it once the data are in, or its forecasts of these cases. A fatal one is raised."""
        return iter(())

    def coefficients(self, mass: float) -> list[Coefficient]:
        return []

    def for_cases(self, cases: Observations) -> CaseForecasts:
        """`predictive` for many cases at once."""
        raise _no_predictors()

    def simulate(self, cases: Observations, random: "np.random.Generator") -> tuple[Truth, Array]:
        """Coefficients drawn from it, and given them an outcome for each case."""
        raise _no_predictors()

    def against(self, rows: Observations) -> "Predicted":
        """The same, beside what happened in them."""
        raise _no_predictors()

    def left_out(self, progress: Progress) -> "Predicted":
        """Each row that it learned from, as forecast from all the others."""
        raise _no_predictors()

    def run(self, seen: Observations) -> Run:
        """A quicker way must stay in logarithms, and is tested against this one."""
        beliefs: list[Belief] = [self]
        log_totals = np.full(len(seen), -inf)
        for row in range(len(seen)):
            after, total, _ = beliefs[-1].update(seen.take([row]))
            if after is None:
                break
            beliefs.append(after)
            log_totals[row] = log_of(total)
        last = beliefs[-1]
        if seen.has_predictors:
            from bayescli.engine.rows import case_of

            # Each predicts the row that comes next.
            beliefs = [each.at(case_of(seen, min(row, len(seen) - 1))) for row, each in enumerate(beliefs)]
        return Run(OneByOne(beliefs), log_totals, last)

    def branch(self, experiment: str, results: Sequence[Value] | Array) -> Branches:
        """The same is asked of a quicker way here."""
        updates = [self.update(Observations.of([Observation(experiment, result)])) for result in results]

        def log_likelihoods(conditionals: Mapping[str, Predictive]) -> Array:
            return conditionals[experiment].likelihood.log_densities(results)

        given = self.conditionals([experiment], log_likelihoods)
        log_totals, _, divergence = weigh(given[experiment].weights, log_likelihoods(given).T)
        return Branches(OneByOne([update.posterior or self for update in updates]), log_totals, divergence)


class Beliefs(ABC):
    """Many beliefs of one kind. Every array has a column for each."""

    @abstractmethod
    def probabilities(self, experiment: str, counts: Array | None = None) -> Array:
        """A row for each outcome, or for each of these counts."""

    @abstractmethod
    def binned(self, experiment: str) -> Forecasts:
        """For an experiment that has levels or cuts."""

    def factored(self, experiment: str) -> tuple[Array, Array] | None:
        """Where hypotheses are few, `probabilities` of the outcomes as a product: likelihoods times posteriors."""
        return None

    def log_posteriors(self) -> Array | None:
        """A row for each hypothesis, where they are listed."""
        return None

    def probability(self, claim: Formula) -> Array | None:
        """None if there is no quicker way than to ask each belief."""
        return None

    def hyperparameters(self) -> dict[str, Hyperparameters]:
        return {}


class OneByOne(Beliefs):
    def __init__(self, beliefs: list[Belief], which: Positions = slice(None)) -> None:
        """`which` of them stands in each column."""
        self.beliefs = beliefs
        self.which = which

    def probabilities(self, experiment: str, counts: Array | None = None) -> Array:
        columns = []
        for belief in self.beliefs:
            try:
                own = belief.predictive(experiment)
                listing = own.forecast if counts is None else None
                columns.append(listing.probabilities.doubles() if listing else own.density(np.asarray(counts)))
            except NoPrediction:
                columns.append([nan] * len(belief.experiments[experiment].outcomes if counts is None else counts))
        return np.array(columns).T[:, self.which]

    def binned(self, experiment: str) -> Forecasts:
        every = [belief.predictive(experiment).mixture.binned() for belief in self.beliefs]
        return Forecasts.side_by_side(every).take(self.which)

    def log_posteriors(self) -> Array | None:
        columns = [belief.listed.probabilities.logs for belief in self.beliefs if belief.listed]
        return np.array(columns).T[:, self.which] if columns else None

    def probability(self, claim: Formula) -> Array:
        return np.array([float(belief.probability(claim)) for belief in self.beliefs])[self.which]

    def hyperparameters(self) -> dict[str, Hyperparameters]:
        every = [belief.hyperparameters() for belief in self.beliefs]
        return {
            name: first._replace(
                values={key: np.array([each[name].values[key] for each in every], float) for key in first.values}
            )
            for name, first in every[0].items()
        }


def weigh(weights: Column, log_likelihoods: Array) -> tuple[Array, Array, Array]:
    """For a column of likelihoods for each result: its total, the posterior, and that one's divergence."""
    log_totals, log_posteriors = log_bayes(weights.logs[:, None] + log_likelihoods)
    posteriors = np.exp(log_posteriors)
    terms = np.where(posteriors > 0, posteriors * (log_likelihoods - log_totals), 0.0)
    return log_totals, log_posteriors, terms.sum(axis=0)


def _no_predictors() -> BayesError:
    return BayesError("this model has no predictors, so it has no cases", "Ask for its next outcome instead.")
