"""`bayes predict` for specs without predictors."""

from collections.abc import Iterator, Mapping, Sequence

from bayescli.engine.forecast import Forecast
from bayescli.engine.numerics.probability import Probability
from bayescli.engine.outcome_groups import groups_of, masses
from bayescli.errors import counted
from bayescli.report.blocks import Block, Cell, FormulaText, Table, Text, introduction
from bayescli.report.tables.explain import explain_forecast
from bayescli.report.tables.forecasts import forecast_table, most_rows, summary_table, tree_blocks
from bayescli.report.words import words_for
from bayescli.results.predict import CountForecast, Ordered, Prediction, Predictions
from bayescli.results.view import View
from bayescli.spec.observations import value_text


def blocks(predictions: Predictions) -> Iterator[Block]:
    predictions = predictions.by_name() if predictions.view.for_people else predictions
    view, every, several = predictions.view, predictions.predictions, predictions.several
    yield from introduction(predictions.title, predictions.description)
    for each in every:
        if each.now is None:
            yield Text((f"{each.model} has only evidence, so there is nothing to predict.",))
    for group in predictions.side_by_side():
        yield from _next_outcome(group, several, view) if view.for_people else _for_machines(group, view)
    for each in every:
        if each.how_many:
            tables = _count_tables(each.how_many, each.experiment, _whose(each, several), view)
            yield from (table._replace(keys=_keys(each)) for table in tables)
    if sequences := {predictions.name(each): each.sequence for each in every if each.sequence}:
        yield _sequences(sequences, view)
    if queries := {predictions.name(each): each.queries for each in every if each.queries}:
        yield _queries(queries, view)
    for each in every:
        yield from _reasoning(each, _whose(each, several), view)


def _whose(prediction: Prediction, several: bool) -> str:
    return f" ({prediction.model})" if several else ""


def _keys(prediction: Prediction) -> dict[str, Cell]:
    keys: dict[str, Cell] = {"model": prediction.model}
    if prediction.experiment:
        keys["experiment"] = prediction.experiment
    if prediction.group is not None:
        keys["group"] = prediction.group
    keys |= {f"at_{name}": value_text(value) for name, value in prediction.at.items()}
    return keys


def _columns(group: Sequence[Prediction], several: bool) -> dict[str, Forecast]:
    """Each forecast under its heading."""
    columns = {}
    for each in group:
        for which, outlook in each.outlooks.items():
            heading = f"{which} predictive"
            if several:
                heading = f"{each.model} {which}" if each.observations else each.model
            if outlook.forecast:
                columns[heading] = outlook.forecast
    return columns


def _next_outcome(group: Sequence[Prediction], several: bool, view: View) -> Iterator[Block]:
    first = group[0]
    title = f"Next result of {first.experiment}" if first.experiment else "Next outcome"
    if first.observations and not several:
        title += f", {'before and ' if first.before else ''}after {counted(first.observations, 'observation')}"
    if columns := _columns(group, several):
        yield forecast_table("predictive", title, columns, first.of_counts, view)
    if summaries := {each.model: each.summary for each in group if each.summary}:
        yield summary_table("summary", "" if columns else title.replace("before and ", ""), "model", summaries, view)


def _for_machines(group: Sequence[Prediction], view: View) -> Iterator[Block]:
    for each in group:
        for name, outlook in (("prior_predictive", each.before), ("predictive", each.now)):
            if outlook and outlook.forecast:
                yield forecast_table(name, "", {"": outlook.forecast}, each.of_counts, view)._replace(keys=_keys(each))
        if each.summary:
            yield summary_table("summary", "", "outcome", {"next": each.summary}, view)._replace(keys=_keys(each))


def _count_tables(count: CountForecast, experiment: str, whose: str, view: View) -> Iterator[Table]:
    forecast, outcome = count.as_forecast(), f"{experiment}={count.outcome}" if experiment else count.outcome
    groups = groups_of([forecast], True, most_rows(view))
    rows: list[list[Cell]] = []
    for group, mass in zip(groups, masses(forecast, groups), strict=True):
        words = [words_for(mass, view.words)] if view.words and mass is not None else []
        rows.append([group.label, mass, *words, count.chance_of_at_least(float(group.members[0]))])
    columns = ["count", "probability", *(["in words"] if view.words else []), "at least"]
    yield Table("count", f"How many of the next {count.trials:,} are {outcome}{whose}", columns, rows, bars=[1])
    yield summary_table("count_summary", "", "count", {f"{outcome} in {count.trials:,}": count.summary}, view)


def _sequences(sequences: Mapping[str, Ordered], view: View) -> Table:
    rows: list[list[Cell]] = []
    for model, (outcomes, probability) in sequences.items():
        words = [words_for(probability, view.words)] if view.words else []
        rows.append([model, ", ".join(outcomes), probability, *words])
    columns = ["model", "sequence", "probability", *(["in words"] if view.words else [])]
    return Table("sequence", "The next results, in this order", columns, rows, labels=2, bars=[2])


def _queries(queries: Mapping[str, Mapping[str, Probability]], view: View) -> Table:
    rows: list[list[Cell]] = []
    for model, own in queries.items():
        for text, probability in own.items():
            rows.append(
                [model, FormulaText(text), probability, *([words_for(probability, view.words)] if view.words else [])]
            )
    columns = ["model", "query", "probability", *(["in words"] if view.words else [])]
    return Table("queries", "Queries", columns, rows, labels=2, bars=[2])


def _reasoning(prediction: Prediction, whose: str, view: View) -> Iterator[Block]:
    for which, trees in prediction.trees.items():
        if view.explain and prediction.now:
            yield explain_forecast(prediction.outlooks[which], "data" if which == "posterior" else "")
        yield from tree_blocks(trees, f"{'after' if which == 'posterior' else 'before'} the data{whose}")
