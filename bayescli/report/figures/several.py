"""`bayes update` for several specs, on the same axes."""

from bayescli.errors import Note
from bayescli.report import figure_of
from bayescli.report.figures.forecasts import predictive_panel, together
from bayescli.report.figures.panels import Bars, Figure, Panel
from bayescli.results.several import Several


def figure(several: Several, note: Note) -> Figure:
    drawings = {name: each.drawing for name, each in several.alike.items() if each.drawing}
    if not drawings:
        every = [(name, panel) for name, each in several.records.items() for panel in figure_of(each, note).panels]
        return Figure("", [panel._replace(title=f"{name}: {panel.title}") for name, panel in every])
    panels: dict[str, Panel] = {}
    if tables := {name: each.hypotheses for name, each in drawings.items() if each.hypotheses}:
        columns = {name: dict(zip(own.labels, own.cells("posterior"), strict=True)) for name, own in tables.items()}
        labels = list(dict.fromkeys(label for column in columns.values() for label in column))
        series = {name: [column.get(label, 0.0) for label in labels] for name, column in columns.items()}
        panels["posterior"] = Bars("Posterior", "hypothesis", "probability", labels, series)
    for quantity in dict.fromkeys(quantity for each in drawings.values() for quantity in each.marginals):
        own = {name: each.marginals[quantity] for name, each in drawings.items() if quantity in each.marginals}
        last = {name: list(moments.values())[-1] for name, moments in own.items()}
        learned = {name: moments["prior"] for name, moments in own.items() if len(moments) == 2}
        panels[quantity] = together(f"{'Posterior' if learned else 'Belief'} of {quantity}", quantity, last, learned)
    for experiment in dict.fromkeys(name for each in drawings.values() for name in each.predictives):
        found = {
            name: list(each.predictives[experiment].values())[-1]
            for name, each in drawings.items()
            if experiment in each.predictives
        }
        if len({(each.experiment.kind, each.experiment.scale) for each in found.values()}) == 1:
            panels[f"{experiment} predictive".strip()] = predictive_panel(found, note)
    return Figure("", list(panels.values()), list(panels))
