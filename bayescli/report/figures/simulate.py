"""`bayes simulate`."""

from collections import Counter
from itertools import pairwise

from bayescli.engine.marginal import round_edges
from bayescli.errors import Note
from bayescli.lazy import np
from bayescli.report.figures.panels import BARS, Bars, Figure
from bayescli.results.simulate import Simulated
from bayescli.spec.numbers import number_text


def figure(simulated: Simulated, note: Note) -> Figure:
    name, values = list(simulated.columns.items())[-1]
    counts = Counter(values)
    if isinstance(values[0], str) or len(counts) <= BARS * (not isinstance(values[0], float)):
        shown = dict(sorted(counts.most_common(BARS)))
        labels, heights = list(map(str, shown)), list(shown.values())
    else:
        edges = round_edges(min(values), max(values)) or [min(values), max(values)]
        labels = [f"{number_text(low)} to {number_text(high)}" for low, high in pairwise(edges)]
        heights = np.histogram(values, edges)[0].tolist()
    return Figure("", [Bars("Simulated data", name or "result", "observations", labels, {"observations": heights})])
