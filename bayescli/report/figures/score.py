"""`bayes score`."""

from bayescli.errors import Note
from bayescli.report.figures.panels import PANELS, Figure, Reliability
from bayescli.results.score import Scored


def figure(scored: Scored, note: Note) -> Figure:
    panels = []
    for outcome in scored.calibrated_outcomes(PANELS):
        bins = {each.model: [own for own in each.calibration if own.outcome == outcome] for each in scored.models}
        curves = {
            each.model: each.decomposition[outcome].curve for each in scored.models if outcome in each.decomposition
        }
        panels.append(Reliability(outcome, bins, curves))
    return Figure(
        "Reliability: isotonic curves" + f", and bins with {scored.view.interval}s" * (len(scored.models) == 1), panels
    )
