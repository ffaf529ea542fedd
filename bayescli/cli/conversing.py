"""An update typed at the terminal, a datum at a time. A slip is reported and the lesson goes on."""

import io
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from importlib import import_module

from bayescli.api.lesson import Lesson
from bayescli.cli.messages import complain, is_terminal
from bayescli.cli.output import Output
from bayescli.cli.session import Command
from bayescli.errors import BayesError, listed
from bayescli.report.blocks import Block, Text
from bayescli.report.choosing import chosen
from bayescli.report.tables.steps import predictive_blocks, step_blocks
from bayescli.report.tables.update import closing_blocks, opening_blocks, prior_blocks
from bayescli.results.update import Step

_CTRL_Z = "\x1a"


def converse(session: Command, out: Output, lesson: Lesson) -> None:
    session.go_live()
    opening, view = lesson.opening, lesson.opening.view

    def write(blocks: Iterable[Block]) -> None:
        out.write([out.rendered(chosen(blocks, view))])

    def show(steps: Sequence[Step]) -> None:
        if steps:
            write([*step_blocks(steps, view), *predictive_blocks(steps[-1].after, view, steps[-1])])

    def undo() -> None:
        gone, last = lesson.undo()
        write([Text((f"Took back {gone}.",), strong=True)])
        if last:
            show([last])
        else:
            write(predictive_blocks(opening.prior, view))

    first = next(iter(lesson.first_steps), None)
    write([*opening_blocks(opening), *predictive_blocks(opening.prior, view, coming=first)])
    show(lesson.first_steps)
    ending = "Ctrl-Z then Enter" if sys.platform == "win32" else "Ctrl-D"
    print(
        f"\nType {listed(lesson.outcomes, 'or', 4) or 'a number'}; undo takes one back. {ending} finishes.",
        file=sys.stderr,
    )
    for number, line in enumerate(_typed_lines(), 1):
        try:
            if lesson.is_undo(line.strip()):
                undo()
            elif line.strip():
                show(lesson.take(line.strip(), number))
        except BayesError as error:
            complain(error)
    print(file=sys.stderr)
    updated = lesson.result()
    out.draw(updated)
    write([*(() if updated.steps else prior_blocks(updated)), *closing_blocks(updated)])


def _typed_lines() -> Iterator[str]:
    editing = is_terminal(sys.stdout)
    if editing:
        # Importing it gives input() arrow keys and history.
        with suppress(ImportError):
            import_module("readline")
    if isinstance(sys.stdin, io.TextIOWrapper):
        # Half a character, as Backspace can leave, is one more slip.
        sys.stdin.reconfigure(errors="replace")
    ended = ""
    with suppress(EOFError):
        while not ended:
            print("\n" if editing else "\nNext datum: ", end="", file=sys.stderr, flush=True)
            # Windows ends the input itself only when Ctrl-Z starts a line.
            line, ended, _ = input("Next datum: " if editing else "").partition(_CTRL_Z)
            yield line
