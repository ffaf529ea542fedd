"""`bayes update` for several specs: side by side, or where that cannot be, one after another."""

from collections.abc import Iterator, Mapping

from bayescli.errors import counted, listed
from bayescli.report import every_block_of
from bayescli.report.blocks import Block, Cell, FormulaText, Heading, Table, Text
from bayescli.report.tables.forecasts import forecast_table, summary_table
from bayescli.results.several import Several
from bayescli.results.update import Outlook, Updated
from bayescli.results.view import View


def blocks(several: Several) -> Iterator[Block]:
    view, alike = several.view, several.alike
    in_full = view.explain or view.tree or view.odds or view.blank or {"bayes", "model", "likelihoods"} & set(view.show)
    if not alike or not view.for_people or in_full:
        for name, record in several.records.items():
            yield Heading(name, 1)
            for block in every_block_of(record):
                if not (isinstance(block, Heading) and block.level == 1):
                    yield block._replace(keys={"model": name, **block.keys}) if isinstance(block, Table) else block
    if alike and view.for_people:
        yield from [Heading("Side by side", 1)] if in_full else []
        yield from _side_by_side(alike, view)


def _side_by_side(models: Mapping[str, Updated], view: View) -> Iterator[Block]:
    which = "Posterior" if any(each.steps for each in models.values()) else "Prior"
    sizes = dict.fromkeys(counted(each.posterior.observations, "observation") for each in models.values())
    yield Text((f"After {listed(sizes, 'or')}.",))
    listing = {name: each.hypotheses for name, each in models.items() if each.hypotheses and not each.hypotheses.banded}
    if listing:
        columns = [dict(zip(own.labels, own.cells("posterior"), strict=True)) for own in listing.values()]
        labels = dict.fromkeys(label for column in columns for label in column)
        rows: list[list[Cell]] = [[label, *(column.get(label) for column in columns)] for label in labels]
        yield Table("posterior", which, ["hypothesis", *listing], rows, bars=range(1, len(listing) + 1))

    predictions: dict[object, dict[str, Outlook]] = {}
    for name, each in models.items():
        for own in each.posterior.outlooks.values():
            predictions.setdefault((own.experiment.name, own.experiment.kind, own.experiment.scale), {})[name] = own
    for outlooks in predictions.values():
        experiment = next(iter(outlooks.values())).experiment
        title = f"{which} predictive" + f": {experiment.name}" * bool(experiment.name)
        if forecasts := {name: own.forecast for name, own in outlooks.items() if own.forecast}:
            yield forecast_table("predictive", title, forecasts, experiment.kind == "counts", view)
        elif next_results := {name: own.summary for name, own in outlooks.items() if own.summary}:
            yield summary_table("predictive", title, "model", next_results, view)

    for quantity in dict.fromkeys(quantity for each in models.values() for quantity in each.summaries):
        summaries = {name: each.summaries[quantity] for name, each in models.items() if quantity in each.summaries}
        yield summary_table("parameters", f"{which} summary of {quantity}", "model", summaries, view)
    if queries := next(iter(models.values())).queries:
        rows = [[FormulaText(text), *(each.queries[text].probability for each in models.values())] for text in queries]
        yield Table("queries", "Queries", ["query", *models], rows)
    for name in (name for name, each in models.items() if each.misfit):
        yield Text((f"None of the hypotheses of {name} explains these data.",), strong=True)
