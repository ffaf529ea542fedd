"""`bayes schema`."""

from typing import Annotated, Literal

from typer import Argument, Option

from bayescli.cli.options import Writing
from bayescli.cli.output import Output
from bayescli.cli.session import Command
from bayescli.report.documents.schemas import SCHEMAS
from bayescli.spec.schema import SPEC_SCHEMA


def schema(
    session: Command,
    *,
    of: Annotated[
        Literal["spec", "update", "step", "predict", "prediction", "decide", "score", "simulate", "check"],
        Argument(help="Specs, a verb's JSON, or one line of update's or predict's JSON Lines."),
    ] = "spec",
    output: Annotated[str | None, Option("--output", "-o", metavar="PATH", help="Write here.")] = None,
) -> None:
    """Print a JSON Schema, for editors and for consumers.

    \b
    Example:
      bayes schema spec > bayes.schema.json
    """
    out = Output(session, Writing(json=True, output=output))
    head = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": f"bayes {of}"}
    out.write([out.json(head | (SPEC_SCHEMA if of == "spec" else SCHEMAS[of]))])
