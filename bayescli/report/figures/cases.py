"""`bayes predict` for specs with predictors."""

from collections.abc import Sequence
from math import isfinite

from bayescli.engine.forecast import TooManyOutcomes
from bayescli.engine.summary import IntervalKind
from bayescli.errors import Note
from bayescli.lazy import np
from bayescli.report.figures.forecasts import forecast_bars, scale_axis
from bayescli.report.figures.panels import PANELS, Curves, Figure, Panel, Spikes
from bayescli.results.cases import CasePredictions, ModelCases

_WIDE = IntervalKind(0.996)


def figure(predictions: CasePredictions, note: Note) -> Figure:
    groups = predictions.by_scale() + [[each] for each in predictions.models if not (each.forecasts or each.listings)]
    cases = range(min(predictions.size, PANELS + 1))
    panels = [_panel(group, case, predictions.name(case)) for case in cases for group in groups]
    return Figure(f"Predicted {predictions.models[0].spec.outcome}", panels)


def _panel(group: Sequence[ModelCases], case: int, title: str) -> Panel:
    outcome, scale = group[0].spec.outcome, group[0].spec.scale
    forecasts = {each.model: forecast for each in group if (forecast := each.forecast(case))}
    if group[0].listings and not forecasts:
        raise TooManyOutcomes
    if any(each.spec.model.predicts == "counts" or (each.spec.scale and not each.spec.scale.edges) for each in group):
        return forecast_bars(title, outcome, forecasts, scale is None)
    uncut = {each.model: each.uncut(case) for each in group if each.distribution}
    ends = [float(end) for each in uncut.values() for end in each.summary(_WIDE).interval]
    if scale is None:
        x = np.linspace(min(ends), max(ends), 400)
        return Curves(title, outcome, "density", x, {model: each.density(x) for model, each in uncut.items()})
    if not ends:
        ends = [edge for edge in scale.edges if isfinite(edge)]
        # A lone cut has no width of its own.
        ends.append(min(ends) - (1 if len(ends) == 1 else 1e-9))
    positions, x = scale_axis(scale, min(ends), max(ends))
    return Spikes(
        title, outcome, scale, positions, forecasts, x, {model: each.density(x) for model, each in uncut.items()}
    )
