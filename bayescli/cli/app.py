"""The verbs, put together as one command."""

import inspect
import os
import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Annotated, Any

import typer

from bayescli import __version__
from bayescli.cli.session import Session
from bayescli.errors import BayesError

VERBS = ("update", "predict", "decide", "score", "check", "example", "schema")
_HELP = """Bayes tables and predictive probabilities.

A spec is a model, data updates it, and each verb asks it one question.

\b
Try:
  bayes update example:coins --data H
"""


def build(arguments: Sequence[str] = ()) -> typer.Typer:
    """Only the verb that was asked for is loaded, if one was."""
    asked = [verb for verb in VERBS if verb in arguments[:1]]
    app = typer.Typer(
        help=_HELP,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        no_args_is_help=True,
        add_completion=not asked,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_top)
    for verb in asked or VERBS:
        app.command(verb)(_command(getattr(import_module(f"bayescli.cli.{verb}"), verb)))
    return app


def _version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"bayes {__version__}")
        raise typer.Exit


def _top(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


def _command(verb: Callable[..., None]) -> Callable[..., None]:
    """A verb takes a session, then options singly or in groups. Typer sees each group spread out."""
    own = list(inspect.signature(verb).parameters.values())[1:]
    groups = {each.name: each.annotation for each in own if hasattr(each.annotation, "_field_defaults")}
    keyword = inspect.Parameter.KEYWORD_ONLY
    spread = []
    for each in own:
        if group := groups.get(each.name):
            hints = group.__annotations__
            spread += [
                inspect.Parameter(k, keyword, default=v, annotation=hints[k]) for k, v in group._field_defaults.items()
            ]
        else:
            spread.append(each.replace(kind=keyword))

    def command(**options: Any) -> None:
        grouped = {name: group(*map(options.pop, group._fields)) for name, group in groups.items()}
        raise typer.Exit(_run(lambda session: verb(session, **grouped, **options)))

    command.__doc__ = verb.__doc__
    command.__annotations__ = {each.name: each.annotation for each in spread}
    vars(command)["__signature__"] = inspect.Signature(spread)
    return command


def _run(work: Callable[[Session], None]) -> int:
    sys.set_int_max_str_digits(0)
    session = Session()
    try:
        try:
            work(session)
        finally:
            session.finish()
    except BrokenPipeError:
        return 0
    except KeyboardInterrupt:
        return 130
    except BayesError as error:
        session.complain(error)
        return error.status
    except MemoryError:
        session.complain(BayesError("there is not enough memory for this", "Use a coarser grid, or fewer rows."))
        return 2
    except Exception as error:
        if os.environ.get("BAYES_DEBUG"):
            raise
        remedy = "This is a fault in bayes. Please report it, with the output of the same command under BAYES_DEBUG=1."
        session.complain(BayesError(f"{type(error).__name__}: {error}", remedy))
        return 1
    return 0
