"""`bayes update` where there are groups."""

from math import isnan

from bayescli.engine.marginal import Quantity
from bayescli.errors import Note
from bayescli.report.figures.panels import BARS, Bars, Figure, Intervals, Panel
from bayescli.results.groups import Grouped


def figure(grouped: Grouped, note: Note) -> Figure:
    panels: list[Panel] = [_intervals(grouped, quantity) for quantity in grouped.quantities]
    tables = {
        each.name: each.findings.hypotheses for each in grouped.ranked() if each.findings and each.findings.hypotheses
    }
    if tables and not panels:
        names, labels = list(tables)[:BARS], next(iter(tables.values())).labels[:6]
        if len(names) < len(tables):
            note(f"the plot has room for the first {BARS} groups")
        series = {label: [tables[name].columns["posterior"][i] for name in names] for i, label in enumerate(labels)}
        panels.append(Bars(f"Posterior, by {grouped.by}", grouped.by, "probability", names, series))
    return Figure(grouped.title, panels)


def _intervals(grouped: Grouped, quantity: Quantity) -> Intervals:
    groups = [each for each in grouped.ranked(quantity) if each.findings]
    summaries = [each.findings.quantities[quantity].summary for each in groups if each.findings]
    with_raw = grouped.new and quantity == grouped.quantities[0] and not isnan(groups[0].raw)
    return Intervals(
        f"{quantity}, by {grouped.by}",
        str(quantity),
        f"{'pooled ' * bool(grouped.new)}median and {grouped.view.interval}",
        [each.name for each in groups],
        [float(each.median) for each in summaries],
        [(float(each.interval[0]), float(each.interval[1])) for each in summaries],
        [each.raw for each in groups] if with_raw else [],
    )
