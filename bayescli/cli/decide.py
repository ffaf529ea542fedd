"""`bayes decide`."""

from typing import Annotated, NamedTuple

from typer import Option

from bayescli import limits
from bayescli.api import decide as api
from bayescli.api.models import of_one
from bayescli.api.worksheets import as_worksheet
from bayescli.cli.options import At, By, Cases, Cutting, Data, Explain, Figures, OneSpec, Set, Vary, Writing, options_of
from bayescli.cli.output import NOT_WHEN_SAVING, Output
from bayescli.cli.session import Command


class Looking(NamedTuple):
    depth: Annotated[
        int | None, Option(metavar="N", min=1, max=limits.DEPTH, help="Plan up to N experiments ahead.")
    ] = None
    tree: Annotated[bool, Option("--tree", help="Draw the plan as a decision tree.")] = False
    next: Annotated[
        str | None, Option(metavar="SIZES", help="Value samples of these sizes, for each group: 100,1000.")
    ] = None
    experiment: Annotated[str | None, Option(metavar="NAME", help="Sample only this experiment.")] = None
    highest: Annotated[str | None, Option(metavar="FORMULA", help="Choose the group in which this is highest.")] = None
    lowest: Annotated[str | None, Option(metavar="FORMULA", help="Choose the group in which this is lowest.")] = None


def decide(
    session: Command,
    *,
    spec: OneSpec = None,
    data: Data,
    settings: Set = None,
    vary: Vary = None,
    by: By = None,
    at: At = None,
    cases: Cases = None,
    looking: Looking,
    explain: Explain = False,
    cutting: Cutting,
    figures: Figures,
    writing: Writing,
) -> None:
    """What should I do, and what should I test first?

    Prints each action's expected loss or payoff, and what each experiment is worth in bits and net of its cost.

    \b
    Examples:
      bayes decide example:next_test --data exam=abnormal
      bayes decide example:rate --by page -d a=4/90,b=9/90 --highest p --next 50
    """
    out = Output(session, writing, figures, "decide")
    options = options_of(
        data, looking, cutting, figures, at=at, explain=explain, set=settings, vary=vary, by=by, cases=cases
    )
    [model] = session.models([spec] if spec is not None else None, options)
    options = as_worksheet([model], options, "decide")
    out.refuse_reasoning(options)
    if vary is not None:
        out.report_sweep(of_one(api.decide), [model], options)
    elif out.format == "spec":
        from bayescli.api.update import saved

        if not model.has_predictors:
            options.refuse(NOT_WHEN_SAVING, "at", "cases")
        options.refuse(NOT_WHEN_SAVING, *Looking._fields)
        out.write([saved(session, model, options).encode()])
    elif cases is not None and not model.has_predictors:
        out.report_cases(api.decide(session, model, options, out.audience).record)
    else:
        out.report(api.decide(session, model, options, out.audience).record)
