"""`bayes predict`."""

from typing import Annotated, NamedTuple

from typer import Option

from bayescli import report
from bayescli.api import predict as api
from bayescli.api.options import AHEAD, SHOWING, SUMMARISING, Options
from bayescli.api.worksheets import as_worksheet
from bayescli.cli.options import At, By, Cutting, Data, Figures, Set, Showing, Specs, Vary, Writing, options_of
from bayescli.cli.output import NOT_WHEN_SAVING, Output
from bayescli.cli.session import Command
from bayescli.results.cases import CasePredictions
from bayescli.results.predict import Predictions

# Past this many cases, JSON has each on one line, and is written as it is made.
_INDENTED = 1000


class Ahead(NamedTuple):
    next: Annotated[
        str | None,
        Option(metavar="N", help="How many of the next N results will be --of; or for P(...), old=50,new=60."),
    ] = None
    of: Annotated[str | None, Option(metavar="OUTCOME", help="The outcome that --next counts.")] = None
    sequence: Annotated[str | None, Option(metavar="DATA", help="The probability of these next, in order: H,H,T.")] = (
        None
    )
    experiment: Annotated[str | None, Option(metavar="NAME", help="Predict only this experiment.")] = None
    query: Annotated[
        list[str] | None, Option(metavar="CLAIM", help="The probability of 'next>=5' or 'home>away'. Repeatable.")
    ] = None


def predict(
    session: Command,
    *,
    specs: Specs = None,
    data: Data,
    settings: Set = None,
    vary: Vary = None,
    by: By = None,
    ahead: Ahead,
    at: At = None,
    cases: Annotated[str | None, Option(metavar="PATH", help="A table of cases to predict.")] = None,
    showing: Showing,
    cutting: Cutting,
    figures: Figures,
    writing: Writing,
) -> None:
    """What happens next?

    Prints the predictive probabilities before and after the data, for one spec or several side by side.

    \b
    Examples:
      bayes predict example:coins --data H --next 4 --of H
      bayes predict example:linear example:ordinal --at sat=400,hgpa=1
    """
    out = Output(session, writing, figures, "predict")
    options = options_of(data, ahead, showing, cutting, figures, at=at, cases=cases, set=settings, vary=vary, by=by)
    models = session.models(specs, options)
    options = as_worksheet(models, options, "predict")
    if vary is not None:
        out.report_sweep(api.predict, models, options)
        return
    if out.format == "spec":
        from bayescli.api.update import saved

        if len(models) > 1:
            out.without_spec("saves one spec at a time")
        if not models[0].has_predictors:
            options.refuse(NOT_WHEN_SAVING, "at", "cases")
            options.refuse(NOT_WHEN_SAVING, *AHEAD, "query", *SHOWING)
        out.write([saved(session, models[0], options).encode()])
        return
    out.refuse_reasoning(options)
    if not out.for_people:
        options.refuse("shortens a table for people; this format has every row", "top")
    record = api.predict(session, models, options, out.audience).record
    if isinstance(record, CasePredictions):
        _write_cases(out, record, options)
    elif isinstance(record, Predictions):
        _write_outcomes(out, record)
    else:
        out.report(record)


def _write_outcomes(out: Output, predictions: Predictions) -> None:
    if not predictions.view.tree and not any(each.now or each.queries for each in predictions.predictions):
        out.refuse_figures("has no numbers to act on: this spec has only evidence")
    if out.format == "jsonl":
        out.draw(predictions)
        out.write(map(out.json, report.lines_of(predictions)))
    else:
        out.report(predictions)


def _write_cases(out: Output, predictions: CasePredictions, options: Options) -> None:
    from bayescli.render import cases_csv, jsonlines

    if out.format == "csv":
        if all(each.forecasts for each in predictions.models):
            options.refuse("is not in CSV once there are levels: use --json", *SUMMARISING)
        out.draw(predictions)
        out.write(cases_csv.render(predictions, out.style))
    elif out.format == "jsonl":
        out.draw(predictions)
        out.write(map(jsonlines.render, report.lines_of(predictions)))
    elif out.format == "json" and predictions.size > _INDENTED:
        from bayescli.report.documents.cases import entries

        out.draw(predictions)
        whole = out.json(report.document_of(predictions._replace(models=[]), out.session.notes))
        out.write(jsonlines.inside(whole, "predictions", entries(predictions)))
    else:
        out.report(predictions)
