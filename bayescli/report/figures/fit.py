"""`bayes update` for a spec with predictors."""

from bayescli.errors import Note
from bayescli.report.figures.panels import Bars, Figure, Intervals, Panel
from bayescli.results.fit import Fitted


def figure(fitted: Fitted, note: Note) -> Figure:
    counts = fitted.counts or {}
    panels: list[Panel] = []
    if counts:
        panels.append(Bars("Rows by level", fitted.spec.outcome, "rows", list(counts), {"rows": list(counts.values())}))
    ratios = {each.name: each.ratios for each in fitted.coefficients if each.ratios}
    if ratios:
        name, legend = fitted.spec.model.ratio, f"estimate and {fitted.view.interval}"
        centres, ends = [own[0] for own in ratios.values()], [(own[1], own[2]) for own in ratios.values()]
        panels.append(Intervals(f"{name.capitalize()}s", name, legend, list(ratios), centres, ends, [], ratios=True))
    return Figure(fitted.spec.title, panels)
