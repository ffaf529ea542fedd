"""What `predict` answers for specs with predictors."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from bayescli.engine.forecast import Forecast, Forecasts
from bayescli.engine.marginal import InFamily, Marginal
from bayescli.engine.predictive import Known
from bayescli.engine.summary import Summary, quantile_name
from bayescli.lazy import Array, np
from bayescli.results.view import View
from bayescli.spec.observations import Observations, value_text
from bayescli.spec.types import RegressionSpec

# So many cases, and their cells: as columns, or as lines between commas where no cell holds one.
OwnCells = tuple[int, list[list[str]] | str]


# Up to this many cases each get a table.
SIDE_BY_SIDE = 8


class ModelCases(NamedTuple):
    model: str
    spec: RegressionSpec
    cases: Observations
    # None for a number with no levels or cuts.
    forecasts: Forecasts | None
    # Of a linear model.
    distribution: Known | None
    # Of a number. Each has a value for every case.
    summaries: Mapping[str, Array]
    tolerance: float | None
    # Of a count that is not cut, for all the cases or the first few.
    listings: Sequence[Forecast | None] = ()

    def take(self, part: slice) -> "ModelCases":
        known = self.distribution and self.distribution._replace(
            arguments={k: each[part] for k, each in self.arguments().items()}
        )
        summaries = {name: values[part] for name, values in self.summaries.items()}
        forecasts = self.forecasts and self.forecasts.take(part)
        listings = self.listings[part] if len(self.listings) == len(self.cases) else ()
        return self._replace(
            cases=self.cases.take(part), forecasts=forecasts, distribution=known, summaries=summaries, listings=listings
        )

    def forecast(self, case: int) -> Forecast | None:
        return (
            self.forecasts.case(case) if self.forecasts else self.listings[case] if case < len(self.listings) else None
        )

    def summary(self, case: int, view: View) -> Summary:
        own = {name: float(values[case]) for name, values in self.summaries.items()}
        quantiles = [own[quantile_name(level)] for level in view.interval.quantiles]
        interval = own["interval_low"], own["interval_high"]
        mass = own.get("interval_mass", view.interval.mass)
        return Summary(own["mean"], own["sd"], own["median"], None, [interval], mass, quantiles)

    def arguments(self) -> dict[str, Array]:
        """Of the distribution, each with a value for every case."""
        given = self.distribution.arguments if self.distribution else {}
        return {name: np.broadcast_to(value, len(self.cases)) for name, value in given.items()}

    def uncut(self, case: int) -> Marginal:
        assert self.distribution
        own = {name: float(values[case]) for name, values in self.arguments().items()}
        return InFamily(self.distribution._replace(arguments=own))


class CasePredictions(NamedTuple):
    view: View
    models: Sequence[ModelCases]
    # The cases' own columns, to be printed again.
    header: Sequence[str]
    cells: Callable[[], Iterator[OwnCells]]

    @property
    def size(self) -> int:
        return len(self.models[0].cases)

    def name(self, case: int) -> str:
        values = {k: column[case : case + 1].tolist()[0] for m in self.models for k, column in m.cases.columns.items()}
        return ", ".join(f"{name}={value_text(value)}" for name, value in values.items()) or "any case"

    def by_scale(self) -> list[list[ModelCases]]:
        groups: dict[object, list[ModelCases]] = {}
        for each in self.models:
            if each.forecasts or each.listings:
                scale = each.spec.scale
                groups.setdefault((each.spec.outcome, scale and scale.labels), []).append(each)
        return list(groups.values())
