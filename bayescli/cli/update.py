"""`bayes update`."""

import os
import shutil
import sys
from collections.abc import Sequence
from typing import Annotated

from typer import Option

from bayescli.api import update as api
from bayescli.api.models import Model, of_one
from bayescli.api.options import SHOWING, SUMMARISING, Options
from bayescli.api.worksheets import as_worksheet
from bayescli.cli.messages import is_terminal
from bayescli.cli.options import (
    At,
    By,
    Cases,
    Cutting,
    Data,
    Figures,
    Set,
    Showing,
    Specs,
    Vary,
    Writing,
    options_of,
)
from bayescli.cli.output import NOT_WHEN_SAVING, Output
from bayescli.cli.session import Command
from bayescli.data.files import STDIN
from bayescli.errors import BayesError


def update(
    session: Command,
    *,
    specs: Specs = None,
    data: Data,
    settings: Set = None,
    vary: Vary = None,
    by: By = None,
    against: Annotated[str | None, Option(metavar="GROUP", help="Add each other group's difference and lift.")] = None,
    at: At = None,
    cases: Cases = None,
    steps: Annotated[
        bool | None, Option("--steps/--no-steps", show_default=False, help="A step for each datum, or one for all.")
    ] = None,
    odds: Annotated[
        str | None, Option(metavar="CLAIM", help="Odds and Bayes factor of a hypothesis, or of 'p<0.2'.")
    ] = None,
    query: Annotated[
        list[str] | None, Option(metavar="FORMULA", help="The probability of 'b>a', or a summary of 'b-a'. Repeatable.")
    ] = None,
    showing: Showing,
    cutting: Cutting,
    figures: Figures,
    writing: Writing,
) -> None:
    """What should I believe now?

    Prints the Bayes table for each datum, between the prior and posterior predictive tables.
    Several specs stand side by side.

    \b
    Examples:
      bayes update example:coins --data H,H,T
      bayes update example:ab_test --query 'b>a'
      bayes update example:rate --data-file log.csv --column bought --by page
    """
    out = Output(session, writing, figures, "update")
    options = options_of(
        data,
        showing,
        cutting,
        figures,
        steps=steps,
        odds=odds,
        query=query,
        set=settings,
        vary=vary,
        by=by,
        against=against,
        at=at,
        cases=cases,
    )
    model, *others = models = session.models(specs, options)
    options = as_worksheet(models, options, "update")
    if vary is not None:
        out.report_sweep(of_one(api.update), models, options)
        return
    if others:
        _several(session, out, models, options)
        return
    if out.format == "spec":
        options.refuse(NOT_WHEN_SAVING, "steps", "odds", "query", "against", "at", "cases", *SHOWING)
        out.write([api.saved(session, model, options).encode()])
        return
    out.refuse_reasoning(options)
    if model.has_predictors:
        out.report(api.update(session, model, options, out.audience).record)
    elif cases is not None:
        out.report_cases(api.update(session, model, options, out.audience).record)
    elif model.has_groups:
        _groups(session, out, model, options)
    elif out.format == "jsonl":
        _stream(session, out, model, options)
    elif _is_typed_live(out, options):
        from bayescli.api.lesson import Lesson
        from bayescli.cli.conversing import converse

        converse(session, out, Lesson(session, model, options, out.audience, shutil.get_terminal_size().lines))
    else:
        updated = api.update(session, model, options, out.audience).record
        if out.for_documents and not (updated.summaries or updated.given):
            options.refuse("needs a parameter, or a table of a predicted count or measurement", *SUMMARISING)
        out.report(updated)


def _several(session: Command, out: Output, models: Sequence[Model], options: Options) -> None:
    from bayescli.api.several import update_each

    if out.format in ("spec", "jsonl"):
        raise BayesError(f"--format {out.format} takes one spec at a time", "Choose another format, such as json.")
    out.refuse_reasoning(options)
    out.report(update_each(session, models, options, out.audience).record)


def _is_typed_live(out: Output, options: Options) -> bool:
    from_keyboard = list(options.data_file or ())[-1:] == [STDIN] and is_terminal(sys.stdin)
    to_screen = out.format == "table" and not out.path
    return from_keyboard and to_screen and options.steps is not False and not any(options.file_options())


def _stream(session: Command, out: Output, model: Model, options: Options) -> None:
    from bayescli.render import jsonlines
    from bayescli.report.documents.stream import LINE

    short = "is not in a JSON Lines step, which is short: use --json"
    options.refuse(short, "fractions", "words", *SUMMARISING, "odds")
    out.refuse_plot(short)
    batches, view = api.stream(session, model, options), options.view(out.audience)
    if is_terminal(sys.stdout) or not all(os.path.isfile(str(path)) for path in session.inputs):
        session.go_live()
    out.write(jsonlines.render(LINE.of(lines, view)) for lines in batches)


def _groups(session: Command, out: Output, model: Model, options: Options) -> None:
    if out.format != "jsonl":
        out.report(api.update(session, model, options, out.audience).record)
        return
    from bayescli.api.groups import stream
    from bayescli.report.documents.groups import LINE

    out.refuse_plot("is not in a stream: use --json")
    lines = stream(session, model, options)
    session.go_live()
    out.write(out.json(LINE.of(line, line.grouped.view)) for line in lines)
