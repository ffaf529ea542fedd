"""`bayes predict` for specs without predictors."""

from bayescli.errors import Note
from bayescli.report.figures.forecasts import forecast_bars, predictive_panel
from bayescli.report.figures.panels import Figure, Panel
from bayescli.results.predict import Predictions


def figure(predictions: Predictions, note: Note) -> Figure:
    panels: list[Panel] = []
    predictions = predictions.by_name()
    for group in predictions.side_by_side():
        if predictions.several:
            shown = {each.model: each.predictives.get("posterior") or each.predictives["prior"] for each in group}
        else:
            shown = {f"{which} predictive": predictive for which, predictive in group[0].predictives.items()}
        panels.append(predictive_panel(shown, note))
        if counts := {each.model: each.how_many for each in group if each.how_many}:
            first = next(iter(counts.values()))
            forecasts = {model: count.as_forecast() for model, count in counts.items()}
            panels.append(forecast_bars(f"The next {first.trials:,}", f"how many are {first.outcome}", forecasts, True))
    return Figure(predictions.title, panels)
