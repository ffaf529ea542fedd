"""An update typed at the terminal, a datum at a time. A slip is reported and the lesson goes on."""

import sys
from collections.abc import Sequence

from bayescli.cli.learning import is_exact, note_doubts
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
    choices = listed(vocabulary.labels().labels, "or", 4) or "a number"
    while True:
        print(f"\nNext datum ({choices}; Ctrl-D to finish): ", end="", file=sys.stderr, flush=True)
        line = sys.stdin.buffer.readline().decode(sys.stdin.encoding, "replace")
        if not line:
            break
        try:
            take([Typed([Node(line.strip(), "")], vocabulary)] if line.strip() else [])
        except BayesError as error:
            session.complain(error)
    print(file=sys.stderr)
    note_doubts(session, learner)
    out.write([out.rendered(tables.closing())], lambda: figure_of(session, learner, taken, view))
