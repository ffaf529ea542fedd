"""`--vary`."""

from math import nan

from bayescli.errors import Note
from bayescli.lazy import np
from bayescli.report.figures.panels import Curves, Figure, Panel
from bayescli.report.tables.vary import figures
from bayescli.results.vary import Varied


def figure(varied: Varied, note: Note) -> Figure:
    x, panels = np.array([point.value for point in varied.points], float), list[Panel]()
    for kind, series in figures(varied).items():
        curves = {name: [nan if y is None else float(y) for y in own] for name, own in list(series.items())[:8]}
        panels.append(Curves(f"As {varied.name} varies", varied.name, kind, x, curves))
    return Figure(varied.title, panels)
