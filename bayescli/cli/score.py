"""`bayes score`."""

from typing import Annotated, NamedTuple

from typer import Option

from bayescli.api import score as api
from bayescli.api.worksheets import as_worksheet
from bayescli.cli.options import Cutting, Data, Figures, Interval, Set, Specs, Writing, options_of
from bayescli.cli.output import Output
from bayescli.cli.session import Command


class Holding(NamedTuple):
    test: Annotated[str | None, Option(metavar="PATH", help="Score these rows, which the model has not seen.")] = None
    folds: Annotated[int | None, Option(metavar="K", min=2, help="Cross-validate in K folds.")] = None
    loo: Annotated[bool, Option("--loo", help="Leave out one row at a time.")] = False


def score(
    session: Command,
    *,
    specs: Specs = None,
    holding: Holding,
    forecasts: Annotated[
        list[str] | None, Option(metavar="PATH", help="Score anyone's forecasts, with --column. Repeatable.")
    ] = None,
    outcomes: Annotated[
        list[str] | None,
        Option(metavar="LIST", help="A forecaster's columns: a,b,c, or H=home,A=away, or 1=prob. Repeatable."),
    ] = None,
    from_odds: Annotated[bool, Option("--from-odds", help="Those columns hold decimal odds.")] = False,
    by: Annotated[str | None, Option(metavar="COLUMN", help="Also score each group in this column.")] = None,
    data: Data,
    settings: Set = None,
    interval: Interval = None,
    cutting: Cutting,
    figures: Figures,
    writing: Writing,
) -> None:
    """How good were the predictions, on new data?

    Prints log, Brier and ranked probability scores, skill and calibration, and compares models.

    \b
    Examples:
      bayes score example:linear example:ordinal --loo
      bayes score example:coins example:coin_bias --data HHTHHHTH
      bayes score --forecasts games.csv --column won --outcomes 1=prob
    """
    out = Output(session, writing, figures, "score")
    out.without_spec("saves a belief, and scoring ends with none")
    options = options_of(
        holding,
        data,
        cutting,
        figures,
        forecasts=forecasts,
        outcomes=outcomes,
        from_odds=from_odds,
        by=by,
        interval=interval,
        set=settings,
    )
    models = session.models(specs, options) if specs or not forecasts else []
    out.report(api.score(session, models, as_worksheet(models, options, "score"), out.audience).record)
