"""The distribution of an experiment's next result: its likelihood, averaged over the hypotheses."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from bayescli import limits
from bayescli.engine.forecast import UNLISTED, Forecast, Forecasts, TooManyOutcomes
from bayescli.engine.hypotheses import Axis
from bayescli.engine.likelihood import BATCH, Argument, FamilyLikelihood, Likelihood, RowLikelihood
from bayescli.engine.numerics.column import Column, ExactColumn, LogColumn, column_of
from bayescli.engine.numerics.probability import Probability
from bayescli.engine.rules import total_probability
from bayescli.engine.summary import IntervalKind, Summary, summarise_points
from bayescli.errors import BayesError, Inaccurate, Note
from bayescli.families.base import Family
from bayescli.lazy import Array, ExactOrArray, np
from bayescli.spec.numbers import label_number
from bayescli.spec.observations import Value
from bayescli.spec.types import Experiment

if TYPE_CHECKING:
    from bayescli.engine.mixture import Mixture

TOO_VAGUE = "a prediction here, before or after the data, is too vague to be integrated quickly, and is left out"
_CERTAIN = ExactColumn([1], 1)


class Known(NamedTuple):
    """A family with all its arguments: numbers, or arrays for many distributions at once."""

    family: type[Family]
    arguments: Mapping[str, ExactOrArray]

    def in_doubles(self) -> Family:
        return self.family(**{name: np.asarray(value, float) for name, value in self.arguments.items()})

    def likelihood(self, experiment: Experiment, size: int = 1) -> FamilyLikelihood:
        arguments: dict[str, Argument] = {
            name: value if isinstance(value, Fraction | float) else Axis(value)
            for name, value in self.arguments.items()
        }
        return FamilyLikelihood(experiment, size, [(self.family, arguments)])


class Predictive:
    def __init__(self, likelihood: Likelihood, weights: Column) -> None:
        self.likelihood = likelihood
        self.weights = weights
        self.experiment = likelihood.experiment

    @classmethod
    def of_family(cls, experiment: Experiment, known: Known) -> "Predictive":
        """With nothing left to average over."""
        return cls(known.likelihood(experiment), _CERTAIN)

    @classmethod
    def of_row(cls, experiment: Experiment, row: Mapping[str, Probability]) -> "Predictive":
        return cls(RowLikelihood(experiment, 1, lambda outcome: column_of([row[outcome]])), _CERTAIN)

    @cached_property
    def mixture(self) -> "Mixture":
        """Of a count or measurement, uncut."""
        from bayescli.engine.mixture import Mixture

        assert isinstance(self.likelihood, FamilyLikelihood)
        return Mixture(self.likelihood, self.weights)

    @cached_property
    def forecast(self) -> Forecast | None:
        """None for a measurement with no levels or cuts."""
        if self.experiment.kind != "labels":
            return self.mixture.forecast()
        outcomes = self.experiment.outcomes
        totals = [total_probability(self.weights, self.likelihood.column(outcome)) for outcome in outcomes]
        return Forecast(outcomes, column_of(totals))

    def forecast_or_note(self, note: Note) -> Forecast | None:
        """For where a prediction accompanies the answer, and must not stand in its way."""
        try:
            forecast = self.forecast
        except TooManyOutcomes as error:
            note(f"{error.found}. {error.remedy}")
            return None
        except Inaccurate:
            note(TOO_VAGUE)
            return None
        if forecast and float(forecast.rest or 0) > 2 * UNLISTED:
            note(
                "a prediction here, before or after the data, has a tail too long to list; its rest holds what is left"
            )
        return forecast

    def summary(self, kind: IntervalKind) -> Summary | None:
        """None unless the outcome is a number."""
        if self.experiment.kind != "labels":
            return self.mixture.summary(kind)
        values = [value for label in self.experiment.outcomes if (value := label_number(label)) is not None]
        if self.forecast is None or len(set(values)) < len(self.forecast.outcomes):
            return None
        return summarise_points(np.array(values, float), self.forecast.probabilities, kind, values.__getitem__)

    def density(self, x: Array) -> Array:
        return np.exp(self.mixture.log_density(x))

    def likelihoods(self, labels: Sequence[str]) -> Iterator[Column]:
        """Of these outcomes of the forecast under each hypothesis, before any leakage is moved."""
        likelihood, scale = self.likelihood, self.experiment.scale
        if scale:
            position = {label: i for i, label in enumerate(scale.labels)}
            yield from (LogColumn(self.by_hypothesis.bins[position[label]]) for label in labels)
        elif self.experiment.kind == "labels":
            yield from map(likelihood.column, labels)
        elif len(labels) * likelihood.size <= 12_000:
            yield from map(likelihood.column, map(int, labels))
        else:
            step = BATCH // likelihood.size + 1
            for start in range(0, len(labels), step):
                yield from map(LogColumn, likelihood.log_columns(list(map(int, labels[start : start + step]))))

    @cached_property
    def by_hypothesis(self) -> Forecasts:
        """Each hypothesis's own bins and leakage."""
        assert self.experiment.scale
        return Forecasts.of_rows(self.experiment.scale, self.likelihood.log_table(slice(0, self.likelihood.size)))

    def chance(self, result: Value) -> Column:
        """Under each hypothesis, of an outcome, a count, or the label of a bin."""
        scale = self.experiment.scale
        if scale is None or not isinstance(result, str):
            return self.likelihood.column(result)
        if scale.leakage == "truncate":
            found = "looking further ahead has no meaning once leakage is rescaled away"
            raise BayesError(found, "Use leakage keep or fold.")
        return LogColumn(self.by_hypothesis.issued().bins[scale.labels.index(result)])

    def chance_against(self, result: Value) -> Column:
        others = [outcome for outcome in self.experiment.outcomes if outcome != result]
        return self.likelihood.column(others[0]) if len(others) == 1 else self.chance(result).complement()


def drawn_from(predictive: Predictive, levels: Array) -> Array:
    """The count or measurement at each of these levels of its distribution function."""
    mixture = predictive.mixture
    if not mixture.discrete:
        [(_, family)] = mixture.likelihood.families(slice(0, 1))
        found = family.quantile(levels, 1 - levels)
        return np.array([mixture.quantile(level, 1 - level) for level in levels]) if found is None else found
    counts = np.full(len(levels), np.nan)
    with suppress(TooManyOutcomes):
        first = int(mixture.listing.outcomes[0])
        sums = np.cumsum([mixture.cdf(np.array([first - 1.0]))[0], *mixture.listing.probabilities.doubles()])
        counts = np.where(
            (levels >= sums[0]) & (levels < sums[-1]), first - 1 + np.searchsorted(sums, levels, "right"), np.nan
        )
    for row in np.flatnonzero(np.isnan(counts)).tolist():
        counts[row] = min(mixture.quantile(levels[row], 1 - levels[row]), limits.COUNT)
    return counts.astype(np.int64)
