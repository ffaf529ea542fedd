"""`bayes example`."""

from typing import Annotated

from typer import Argument

from bayescli.cli.options import Writing
from bayescli.cli.output import Output
from bayescli.cli.session import Command
from bayescli.data.samples import PREFIX, sample, samples
from bayescli.errors import BayesError
from bayescli.report.blocks import Table, Text
from bayescli.report.documents.shapes import VERSION


def example(
    session: Command,
    *,
    name: Annotated[
        str | None, Argument(metavar="[NAME]", autocompletion=lambda: list(samples()), help="The sample to print.")
    ] = None,
    writing: Writing,
) -> None:
    """List the sample specs, or print one.

    Any verb also opens a sample directly, as example:NAME.

    \b
    Example:
      bayes example coins > coins.yaml
    """
    out = Output(session, writing)
    if name is not None:
        if writing.json or writing.format not in (None, "spec"):
            raise BayesError("a sample is printed as it is, in no other format", "Leave out --format and --json.")
        name = name.removeprefix(PREFIX)
        session.claim(PREFIX + name)
        out.write([sample(name).read_bytes()])
        return
    out.without_spec("needs the name of a sample")
    # A sample's first line is a comment that says what it is.
    about = {
        key: path.read_text("utf-8").partition("\n")[0].removeprefix("# ")
        for key, path in samples().items()
        if path.suffix == ".yaml"
    }
    data = ", ".join(key for key in samples() if key not in about)
    hint = Text((f"Print one with bayes example NAME, or use it as {PREFIX}NAME. Data for them: {data}.",))
    if out.for_documents:
        examples = [{"name": key, "about": text} for key, text in about.items()]
        out.write([out.json({"version": VERSION, "examples": examples, "notes": session.notes})])
    else:
        out.write([out.rendered([Table("examples", "", ("name", "about"), list(about.items())), hint])])
