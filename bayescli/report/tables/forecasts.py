"""Forecasts, summaries and trees."""

from collections.abc import Iterator, Mapping, Sequence
from math import isnan

from bayescli.engine.forecast import Forecast
from bayescli.engine.outcome_groups import groups_of, masses, with_equal_runs
from bayescli.engine.summary import Summary, quantile_name
from bayescli.report.blocks import Cell, FormulaText, Table, Tree
from bayescli.report.tables.precision import beside_spread
from bayescli.report.words import words_for
from bayescli.results.parts import ProbabilityTree
from bayescli.results.view import View
from bayescli.spec.observations import Observation, Value

_HANDLED = {"keep": "", "fold": " (folded in)", "truncate": " (rescaled away)"}


def most_rows(view: View) -> int | None:
    return view.rows if view.for_people and view.top != 0 else None


def forecast_table(
    name: str,
    title: str,
    forecasts: Mapping[str, Forecast],
    counts: bool,
    view: View,
    observed: Value | None = None,
    heading: str = "outcome",
) -> Table:
    """One column of probabilities for each forecast, under its key."""
    every = list(forecasts.values())
    counts, most = counts and not every[0].scale, most_rows(view)
    groups = with_equal_runs(every, counts, most) if most else groups_of(every, counts, most)
    footer = _footer_labels(every, view)
    columns: list[list[Cell]] = [[*(group.label for group in groups), *footer]]
    headings, fields, bars = [heading], [heading], []
    for key, forecast in forecasts.items():
        probabilities, leakage = masses(forecast, groups), forecast.leakage
        totals = [forecast.total(), leakage and leakage.below, leakage and leakage.above] if footer else []
        bars.append(len(columns))
        headings.append(key)
        fields.append("probability")
        columns.append([*probabilities, *totals])
        if view.words:
            headings.append("in words")
            fields.append("words")
            words = [None if p is None else words_for(p, view.words) for p in probabilities]
            columns.append([*words, *[None] * len(footer)])
    rows = list(zip(*columns, strict=True))
    marks = {}
    if observed is not None and view.for_people:
        marks = {i: "observed" for i, group in enumerate(groups) if group.holds(observed, every[0].scale)}
    return Table(name, title, headings, rows[: len(groups)], rows[len(groups) :], 1, bars, marks, fields=fields)


def _footer_labels(forecasts: Sequence[Forecast], view: View) -> list[str]:
    leakages = [forecast.leakage for forecast in forecasts if forecast.leakage]
    if not leakages:
        return []
    greatest = max(leakages, key=lambda each: float(each.total))
    handled = _HANDLED[greatest.handling] if view.for_people else ""
    return ["total", f"leakage below{handled}", f"leakage above{handled}"]


def experiments_table(title: str, forecasts: Mapping[str, Forecast], view: View, observed: Observation | None) -> Table:
    """The outcomes of several experiments, one under another."""
    rows: list[list[Cell]] = []
    marks: dict[int, str] = {}
    for name, forecast in forecasts.items():
        seen = observed.outcome if observed and observed.experiment == name else None
        table = forecast_table("", "", {"probability": forecast}, False, view, seen)
        marks |= {len(rows) + i: mark for i, mark in table.marks.items()}
        rows += [[None if i else name, *row] for i, row in enumerate(table.rows)]
    return Table("", title, ["experiment", *table.columns], rows, labels=2, bars=[2], marks=marks)


def summary_table(name: str, title: str, heading: str, summaries: Mapping[str, Summary], view: View) -> Table:
    modes = any(summary.mode is not None for summary in summaries.values()) and heading == "parameter"
    rows: list[list[Cell]] = []
    for label, summary in summaries.items():
        shown = beside_spread(summary)
        moments: list[Cell] = ["none" if isnan(summary.mean) else shown(summary.mean), summary.sd]
        mode = None if summary.mode is None else shown(summary.mode)
        centre: list[Cell] = [*moments, shown(summary.median), *([mode] if modes else [])]
        for i, (low, high) in enumerate(summary.intervals):
            quantiles = [None if i else shown(each) for each in summary.quantiles]
            rows.append(
                [
                    FormulaText(label) if heading == "parameter" else label,
                    *([None] * len(centre) if i else centre),
                    shown(low),
                    shown(high),
                    *quantiles,
                ]
            )
    centres = ["mean", "sd", "median", *(["mode"] if modes else [])]
    levels = view.interval.quantiles
    columns = [heading, *centres, f"{view.interval} from", "to", *(f"{level * 100:.10g}%" for level in levels)]
    fields = [heading, *centres, "interval_low", "interval_high", *map(quantile_name, levels)]
    return Table(name, title, columns, rows, fields=fields)


def tree_blocks(trees: Sequence[ProbabilityTree], when: str) -> Iterator[Tree]:
    for experiment, branches in trees:
        if experiment is None:
            title = f"Tree {when}: hypotheses, then the likelihood of each piece of evidence on its own scale"
        else:
            title = f"Probability tree {when}: {experiment}" if experiment else f"Probability tree {when}"
        yield Tree(title, branches)
