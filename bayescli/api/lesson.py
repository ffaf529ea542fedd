"""An update whose last source is typed a line at a time. A line that is refused changes nothing."""

from collections.abc import Sequence
from copy import copy

from bayescli import limits
from bayescli.api.models import Model
from bayescli.api.options import Options
from bayescli.api.session import Session
from bayescli.api.steps import SHORT, Parting, Portion, in_order, portions
from bayescli.api.update import begin
from bayescli.data.files import STDIN, display_name
from bayescli.data.sources import Source, typed
from bayescli.data.vocabulary import Vocabulary
from bayescli.engine.questions.learn import Learner
from bayescli.engine.questions.update import Account
from bayescli.errors import BayesError
from bayescli.results.update import Step, Updated
from bayescli.results.view import Audience
from bayescli.spec.nodes import Node
from bayescli.spec.types import Spec

UNDO = "undo"
# Besides its rows, a datum takes this many lines: its heading, two tables' frames, and the prompt.
_FRAME = 15


class Lesson:
    def __init__(self, session: Session, model: Model, options: Options, audience: Audience, height: int) -> None:
        """Each datum's tables are kept to a screen of this `height`."""
        assert isinstance(model.spec, Spec)
        learner, view, sources = begin(session, model, options, audience)
        options.require_exact(learner.belief.exact)
        self._session, self._spec = session, model.spec
        self._view = view._replace(rows=min(max((height - _FRAME) // 2 + 1, 5), view.rows - 1))
        self._vocabulary = Vocabulary(model.spec)
        self._account = Account(model.spec, learner, self._view, session.note)
        self._taken: list[Portion] = []
        self.outcomes = list(self._vocabulary.labels().labels)
        self.opening = self._account.opening
        self.first_steps = self._take(sources.every[:-1])

    def is_undo(self, line: str) -> bool:
        return line.lower() == UNDO and not self._vocabulary.labels().find(line)

    def take(self, line: str, number: int) -> list[Step]:
        source = typed([Node(line, display_name(STDIN), number)], self._vocabulary)
        copy(self._account.learner).learn(source.counts())
        return self._take([source])

    def undo(self) -> tuple[str, Step | None]:
        """What was taken back, and the step that is now the last."""
        if len(self._taken) == len(self.first_steps):
            raise BayesError("there is no typed datum to take back", "Type one.")
        gone = self._taken.pop()
        self._account = Account(self._spec, Learner(self._spec), self._view, self._session.note)
        steps = [self._account.step(portion.seen) for portion in self._taken]
        return str(gone.seen), steps[-1] if steps else None

    def result(self) -> Updated:
        return self._account.result(in_order(self._taken))

    def _take(self, sources: Sequence[Source]) -> list[Step]:
        more = portions(sources, None, self._session.note, limits.STEPS, Parting(), SHORT)
        self._taken += more
        return [self._account.step(portion.seen) for portion in more]
