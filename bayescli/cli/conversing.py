"""An update typed at the terminal, a datum at a time. A slip is reported and the lesson goes on."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib import import_module

from bayescli.cli.learning import is_exact, note_doubts
from bayescli.cli.messages import is_terminal
from bayescli.cli.output import Output
from bayescli.cli.session import Session
from bayescli.cli.stepping import Portion, figure_of, learn, portions
from bayescli.data.observations import Source, Typed
from bayescli.data.vocabulary import Vocabulary
from bayescli.engine.belief import Learner
from bayescli.errors import BayesError, listed
from bayescli.limits import STEPS
from bayescli.report.blocks import View
from bayescli.report.update import UpdateTables
from bayescli.spec.nodes import Node


def converse(session: Session, out: Output, learner: Learner, earlier: Sequence[Source], view: View) -> None:
    out.require_exact(is_exact(learner.belief))
    session.go_live()
    tables, vocabulary = UpdateTables(learner, view, session.note), Vocabulary(learner.spec)
    taken: list[Portion] = []

    def take(sources: Sequence[Source]) -> None:
        for portion in portions(sources, None, session.note, STEPS):
            out.write([out.rendered(tables.step(learn(learner, portion)))])
            taken.append(portion)
        out.write([out.rendered(tables.predictive(learner.belief))])

    out.write([out.rendered(tables.opening())])
    take(earlier)
    print(f"\nType {listed(vocabulary.labels().labels, 'or', 4) or 'a number'}. Ctrl-D finishes.", file=sys.stderr)
    for line in _typed_lines():
        try:
            take([Typed([Node(line.strip(), "")], vocabulary)] if line.strip() else [])
        except BayesError as error:
            session.complain(error)
    print(file=sys.stderr)
    note_doubts(session, learner)
    out.write([out.rendered(tables.closing())], lambda: figure_of(session, learner, taken, view))


def _typed_lines() -> Iterator[str]:
    editing = is_terminal(sys.stdout)
    if editing:
        # Importing it gives input() arrow keys and history.
        with suppress(ImportError):
            import_module("readline")
    with suppress(EOFError):
        while True:
            print("\n" if editing else "\nNext datum: ", end="", file=sys.stderr, flush=True)
            yield input("Next datum: " if editing else "")
