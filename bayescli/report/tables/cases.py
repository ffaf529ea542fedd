"""`bayes predict` for specs with predictors."""

from collections.abc import Iterator

from bayescli.errors import listed
from bayescli.lazy import Array
from bayescli.report.blocks import Block, Cell, Table, Text, introduction
from bayescli.report.tables.forecasts import forecast_table, summary_table
from bayescli.report.words import words_of
from bayescli.results.cases import SIDE_BY_SIDE, CasePredictions, ModelCases
from bayescli.results.view import View


def blocks(predictions: CasePredictions) -> Iterator[Block]:
    view, models, size = predictions.view, predictions.models, predictions.size
    if len(models) == 1:
        yield from introduction(models[0].spec.title, models[0].spec.description)
    shown = view.most(size)
    if size <= SIDE_BY_SIDE:
        for case in range(shown):
            yield from _side_by_side(predictions, case)
    else:
        yield from (_row_each(predictions, each, shown) for each in models if each.forecasts)
    for each in models:
        if each.summaries and (size <= SIDE_BY_SIDE or not each.forecasts):
            summaries = {f"{i + 1}: {predictions.name(i)}": each.summary(i, view) for i in range(shown)}
            yield summary_table(
                "summary",
                f"{each.spec.outcome} under {each.model}{', uncut' * bool(each.forecasts or each.distribution)}",
                "case",
                summaries,
                view,
            )
    if any(each.forecasts and each.forecasts.leaked().total.any() for each in models):
        yield Text(("Leakage is probability that a model gives to values off the scale, which cannot happen.",))
    if sampled := {each.model: each.tolerance for each in models if each.tolerance}:
        yield Text((f"Sampled, to within {max(sampled.values())}: {listed(sampled)}.",))
    if shown < size:
        yield Text((f"These are the first {shown:,} of {size:,} cases. For all, use --format csv or --top all.",))


def added_columns(each: ModelCases, view: View) -> dict[str, Array | list[str]]:
    """What a row of CSV gains: an array of numbers, or a list of words, under each heading."""
    if each.forecasts is None:
        return dict(each.summaries)
    labels, issued = each.forecasts.scale.labels, each.forecasts.issued()
    columns = dict(zip(labels, issued.probabilities(), strict=True))
    columns["leakage_below"], columns["leakage_above"], _ = issued.leaked()
    if view.words:
        words = [words_of(each.forecasts.case(i), view.words) for i in range(len(each.cases))]
        columns |= {f"words_{label}": [case[label] for case in words] for label in labels}
    return columns


def _side_by_side(predictions: CasePredictions, case: int) -> Iterator[Table]:
    for group in predictions.by_scale():
        columns = {each.model: forecast for each in group if (forecast := each.forecast(case))}
        if not any(each.forecasts and each.forecasts.can_leak for each in group):
            columns = {model: forecast._replace(leakage=None) for model, forecast in columns.items()}
        outcome = group[0].spec.outcome
        title = f"{outcome} for {predictions.name(case)}"
        if columns:
            yield forecast_table(
                "predictive", title, columns, not group[0].forecasts, predictions.view, heading=outcome
            )


def _row_each(predictions: CasePredictions, each: ModelCases, shown: int) -> Table:
    """Each case's table, laid on its side."""
    assert each.forecasts
    rows: list[list[Cell]] = []
    headings: list[str] = []
    for case in range(shown):
        forecast = each.forecasts.case(case)
        forecast = forecast if each.forecasts.can_leak else forecast._replace(leakage=None)
        table = forecast_table("", "", {"": forecast}, False, predictions.view)
        cells = [(row[0], cell) for row in (*table.rows, *table.footer) for cell in row[1:] if cell is not None]
        headings = ["in words" if isinstance(cell, str) else str(label) for label, cell in cells]
        line = each.cases.line[case]
        rows.append([f"line {line}" if line else predictions.name(case), *(cell for _, cell in cells)])
    return Table("predictive", f"{each.spec.outcome} under {each.model}", ["case", *headings], rows)
