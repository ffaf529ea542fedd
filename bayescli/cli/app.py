"""The verbs, put together as one command."""

import inspect
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from types import FrameType
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperOption

from bayescli import __version__
from bayescli.cli.messages import complain
from bayescli.cli.session import Command
from bayescli.cli.writing import output_failure
from bayescli.errors import BayesError
from bayescli.lazy import logarithms_of_zero

VERBS = ("update", "predict", "decide", "score", "simulate", "check", "example", "schema")
_HELP = """Bayes tables and predictive probabilities.

A spec is a model, data updates it, and each verb asks it one question.

\b
Try:
  bayes update example:coins --data H
"""


def run(arguments: Sequence[str]) -> None:
    if arguments and (arguments[0].startswith("example:") or arguments[0].endswith((".yaml", ".yml"))):
        complain(BayesError("a verb comes first", f"Write: bayes update {' '.join(arguments)}"))
        sys.exit(2)
    try:
        # Left to fetch the arguments itself, typer on Windows expands $$, ~ and variables, even in quoted data.
        build(arguments)(arguments, prog_name="bayes")
    except OSError as error:
        # Typer prints the help and the version itself.
        failure = output_failure(error)
        if isinstance(failure, BayesError):
            complain(failure)
            sys.exit(failure.status)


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
        app.command(verb, cls=_Verb)(_command(getattr(import_module(f"bayescli.cli.{verb}"), verb)))
    return app


class _Verb(TyperCommand):
    """Refuses an option that is given two values, of which typer would keep the last, and groups its help."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        from bayescli.cli.help import write_options

        write_options(self.get_params(ctx), ctx, formatter)

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        rest = super().parse_args(ctx, list(args))
        if ctx.resilient_parsing:
            return rest
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option in given:
            if not isinstance(option, TyperOption) or option.multiple or given.count(option) == 1:
                continue
            name, opposites = option.opts[0], [flag for flag in option.secondary_opts if flag in args]
            if not option.is_flag:
                error = BayesError(f"{name} takes one value, and is given more than once", "Give it once.")
            elif opposites and name in args:
                error = BayesError(f"{name} and {opposites[0]} disagree", "Give one of them.")
            else:
                continue
            complain(error)
            raise typer.Exit(error.status)
        return rest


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
        if sys.platform == "win32" and options.get("specs"):
            # Its shells leave wildcards to the program.
            glob = import_module("glob").glob
            options["specs"] = [path for each in options["specs"] for path in sorted(glob(each)) or [each]]
        grouped = {name: group(*map(options.pop, group._fields)) for name, group in groups.items()}
        raise typer.Exit(_run(lambda session: verb(session, **grouped, **options)))

    command.__doc__ = verb.__doc__
    command.__annotations__ = {each.name: each.annotation for each in spread}
    vars(command)["__signature__"] = inspect.Signature(spread)
    return command


def _interrupt(number: int, frame: FrameType | None) -> None:
    """An exception inside an import may be ignored, or crash a compiled library, so there it is put off."""
    while frame and not frame.f_code.co_filename.startswith("<frozen importlib"):
        frame = frame.f_back
    if frame is None:
        raise KeyboardInterrupt
    # Only a signal to the whole process wakes a blocked read, but on Windows that would kill it.
    again = signal.raise_signal if sys.platform == "win32" else partial(os.kill, os.getpid())
    threading.Timer(0.01, again, [number]).start()


@contextmanager
def _unwinding_on_ctrl_c() -> Iterator[None]:
    """Before and after a verb's work Ctrl-C just ends the process. During it there are things to tidy."""
    outside = signal.getsignal(signal.SIGINT)
    if callable(outside):
        signal.signal(signal.SIGINT, _interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, outside)


def _run(work: Callable[[Command], None]) -> int:
    session = Command()
    try:
        try:
            with _unwinding_on_ctrl_c(), logarithms_of_zero():
                work(session)
        finally:
            session.finish()
    except BrokenPipeError:
        return 0
    except KeyboardInterrupt:
        return 130
    except BayesError as error:
        complain(error)
        return error.status
    except MemoryError:
        complain(BayesError("there is not enough memory for this", "Use a coarser grid, or fewer rows."))
        return 2
    except Exception as error:
        if os.environ.get("BAYES_DEBUG"):
            raise
        remedy = "This is a fault in bayes. Please report it, with the output of the same command under BAYES_DEBUG=1."
        complain(BayesError(f"{type(error).__name__}: {error}", remedy))
        return 1
    return 0
