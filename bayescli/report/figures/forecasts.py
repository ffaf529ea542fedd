"""Panels of predictions, and where their axes run."""

from collections.abc import Iterable, Mapping
from math import isfinite

from bayescli.engine.forecast import Forecast
from bayescli.engine.marginal import Marginal
from bayescli.engine.numerics.probability import Number
from bayescli.engine.numerics.refine import TooCostly, allowing
from bayescli.engine.outcome_groups import ROWS, groups_of, masses
from bayescli.engine.predictive import Predictive
from bayescli.engine.summary import IntervalKind
from bayescli.errors import Inaccurate, Note
from bayescli.lazy import Array, np
from bayescli.report.figures.panels import BARS, Bars, Curves, Panel, Spikes
from bayescli.spec.types import Scale

_WIDE = IntervalKind(0.998)


def span(distributions: Iterable[Marginal | Predictive]) -> Array:
    """Points over all of these, but not so wide that the last becomes a hairline."""
    ends = np.array([summary.interval for each in distributions if (summary := each.summary(_WIDE))], float)
    ends = np.where(np.isfinite(ends), ends, ends[np.isfinite(ends)].max(initial=1.0))
    low, high = ends[-1]
    reach = 4 * (high - low) or abs(high) / 10 or 1.0
    return np.linspace(max(ends.min(), low - reach), min(ends.max(), high + reach), 400)


def predictive_panel(predictives: Mapping[str, Predictive], note: Note) -> Panel:
    """Of one experiment, each under its name in the legend."""
    experiment = next(iter(predictives.values())).experiment
    name, counts = experiment.name, experiment.kind == "counts"
    title, x_label = f"Next result of {name}" if name else "Next outcome", name or "outcome"
    forecasts = {key: forecast for key, each in predictives.items() if (forecast := each.forecast_or_note(note))}
    if forecasts and experiment.kind != "measurements":
        return forecast_bars(title, x_label, forecasts, counts and not experiment.scale)
    costly = any(each.mixture.tolerance > 1e-6 for each in predictives.values())
    x = span(predictives.values())[:: 5 if costly else 1]
    if experiment.scale:
        positions, x = scale_axis(experiment.scale, x[0], x[-1])
        densities = _densities(predictives, x, note)
        return Spikes(title, x_label, experiment.scale, positions, forecasts, x, densities)
    x = np.unique(np.rint(x)) if counts else x
    densities = _densities(predictives, x, note)
    return Curves(title, x_label, "probability" if counts else "density", x, densities)


def _densities(predictives: Mapping[str, Predictive], x: Array, note: Note) -> dict[str, Array]:
    found = {}
    for key, each in predictives.items():
        try:
            with allowing(30_000_000):
                found[key] = each.density(x)
        except (Inaccurate, TooCostly):
            note(f"the plot leaves out the density of the {key}, which is too vague to integrate quickly")
    return found


def forecast_bars(title: str, x_label: str, forecasts: Mapping[str, Forecast], counts: bool) -> Bars:
    groups = groups_of(list(forecasts.values()), counts, ROWS if counts else BARS)
    labels = [group.label for group in groups]
    series: dict[str, list[Number]] = {
        key: [p or 0.0 for p in masses(forecast, groups)] for key, forecast in forecasts.items()
    }
    if any(forecast.leaks for forecast in forecasts.values()):
        labels.append("leakage")
        for key, forecast in forecasts.items():
            series[key].append(float(forecast.leakage.total) if forecast.leakage else 0.0)
    return Bars(title, x_label, "probability", labels, series)


def scale_axis(scale: Scale, low: float, high: float) -> tuple[list[float], Array]:
    """Where each level stands, and points for a density that reach into both tails."""
    finite = [edge for edge in scale.edges if isfinite(edge)] or [(low + high) / 2]
    width = finite[-1] - finite[0] or high - low
    edges = np.clip(scale.edges, finite[0] - width / 3, finite[-1] + width / 3)
    start = max(min(low, edges[0] - width / 6), edges[0] - width / 2)
    end = min(max(high, edges[-1] + width / 6), edges[-1] + width / 2)
    x = np.union1d(np.linspace(start, end, 500), finite)
    return list(scale.levels) or ((edges[1:] + edges[:-1]) / 2).tolist(), x


def together(title: str, x_label: str, marginals: Mapping[str, Marginal], priors: Mapping[str, Marginal]) -> Panel:
    """On one axis, with any priors behind them."""
    if all(marginal.value_by_value for marginal in marginals.values()):
        bins = {name: dict(marginal.histogram()) for name, marginal in marginals.items()}
        labels = list(dict.fromkeys(label for own in bins.values() for label in own))
        return Bars(
            title,
            x_label,
            "probability",
            labels,
            {k: [own.get(each, 0.0) for each in labels] for k, own in bins.items()},
        )
    bulks = [each.bulk() for each in marginals.values()]
    low, high = min(start for start, _ in bulks), max(end for _, end in bulks)
    width = high - low or abs(high) or 1.0
    for start, end in (each.bulk() for each in priors.values()):
        low, high = min(low, max(start, bulks[0][0] - 1.5 * width)), max(high, min(end, bulks[0][1] + 1.5 * width))
    x = np.unique(np.concatenate([np.linspace(*ends, 300) for ends in ((low, high), *bulks)]))
    series = {name: each.density(x) for name, each in marginals.items()}
    return Curves(title, x_label, "density", x, series, behind={name: each.density(x) for name, each in priors.items()})
