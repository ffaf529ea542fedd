"""`bayes simulate`."""

from typing import Annotated, NamedTuple

from typer import Option

from bayescli import limits, report
from bayescli.api.simulate import simulate as ask
from bayescli.cli.messages import say
from bayescli.cli.options import At, By, Cases, Data, Figures, OneSpec, Set, Writing, options_of
from bayescli.cli.output import Output
from bayescli.cli.session import Command
from bayescli.errors import BayesError
from bayescli.render import data_lines
from bayescli.render.numbers import number_text
from bayescli.render.text import in_words
from bayescli.report.tables.simulate import truth_in_words


class Amount(NamedTuple):
    n: Annotated[
        int | None,
        Option(
            "--n",
            "-n",
            metavar="N",
            min=1,
            max=limits.SIMULATED,
            help="How many of each experiment, group and case.  [default: 10]",
        ),
    ] = None
    seed: Annotated[
        int | None, Option(metavar="N", min=0, max=limits.COUNT, help="The same seed gives the same data.")
    ] = None
    given_hypothesis: Annotated[str | None, Option("--given", metavar="NAME", help="Take this hypothesis as true.")] = (
        None
    )
    experiment: Annotated[str | None, Option(metavar="NAME", help="Draw only this experiment.")] = None
    groups: Annotated[str | None, Option(metavar="LIST", help="With --by: how many groups, or their names.")] = None


def simulate(
    session: Command,
    *,
    spec: OneSpec = None,
    amount: Amount,
    data: Data,
    settings: Set = None,
    by: By = None,
    at: At = None,
    cases: Cases = None,
    plot: Annotated[str | None, Option(metavar="PATH", help="Also draw a figure: .png, .svg or .pdf.")] = None,
    writing: Writing,
) -> None:
    """What might the data look like?

    Draws a truth from the present belief, and then observations from it, which --data-file - reads.

    \b
    Examples:
      bayes simulate example:coins --n 20 --seed 1
      bayes simulate example:coins --given C | bayes update example:coins --data-file -
    """
    out = Output(session, writing, Figures(plot=plot))
    if out.format not in ("table", "csv", "json", "jsonl"):
        raise BayesError(
            f"simulated data are not written as {out.format}", "Leave out --format, or choose csv, json or jsonl."
        )
    options = options_of(amount, data, set=settings, by=by, at=at, cases=cases)
    [model] = session.models([spec] if spec is not None else None, options)
    record = ask(session, model, options, out.audience).record
    out.draw(record)
    if out.format == "json":
        out.write([out.json(report.document_of(record, session.notes))])
        return
    out.write(data_lines.render(record.columns, as_json=out.format == "jsonl"))
    say("truth:", "green", "".join(in_words(truth_in_words(record), lambda value: number_text(value, out.style))))
